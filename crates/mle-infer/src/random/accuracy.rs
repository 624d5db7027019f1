//! How finely the integral is taken.

use std::fmt;

use mle_groups::random::Rule;
use serde::{Deserialize, Serialize};

/// The most effects of one group that a product of rules serves by default.
const MOST_IN_PRODUCT: usize = 3;
/// The most points at which one row is evaluated.
pub(super) const MOST_POINTS: usize = 1 << 18;
/// The most nodes of one rule. Beyond it the smallest weights underflow.
pub(crate) const MOST_NODES: usize = 500;

/// How the random effects were integrated out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Integration {
    /// In closed form, as for a normal mean.
    Exact,
    /// By Laplace's approximation, with the observed curvature.
    Laplace,
    /// By adaptive Gauss-Hermite quadrature.
    Quadrature {
        /// The nodes for each effect.
        nodes: usize,
    },
    /// By adaptive quasi-Monte Carlo.
    Simulation {
        /// The points for each group that has more than three effects.
        draws: usize,
        /// What scrambled them.
        seed: u64,
    },
}

impl Integration {
    /// The first that is tried for groups with these numbers of effects.
    pub(super) fn first(dimensions: &[usize], seed: u64) -> Self {
        let nodes = match dimensions.iter().sum() {
            _ if dimensions.iter().any(|&own| own > MOST_IN_PRODUCT) => {
                return Self::Simulation { draws: 256, seed };
            }
            1 => 8,
            2 => 7,
            3 => 5,
            _ => 4,
        };
        Self::Quadrature { nodes }
    }

    /// The next finer one, unless it would take too long.
    pub(super) fn finer(self, dimensions: &[usize]) -> Option<Self> {
        let finer = match (self, dimensions.iter().sum()) {
            (Self::Quadrature { nodes }, 1) => Self::Quadrature {
                nodes: (2 * nodes).min(MOST_NODES),
            },
            (Self::Quadrature { nodes }, _) => Self::Quadrature {
                nodes: (3 * nodes).div_ceil(2),
            },
            (Self::Simulation { draws, seed }, _) => Self::Simulation {
                draws: 4 * draws,
                seed,
            },
            _ => return None,
        };
        let is_in_reach = !matches!(finer, Self::Simulation { draws, .. } if draws > 1 << 16)
            && !matches!(finer, Self::Quadrature { nodes } if nodes > MOST_NODES);
        (finer != self && is_in_reach && finer.points(dimensions) <= MOST_POINTS).then_some(finer)
    }

    /// The rule for each grouping.
    pub(super) fn rules(self, dimensions: &[usize]) -> Vec<Rule> {
        let rule = |&dimension: &usize| match self {
            Self::Exact | Self::Laplace => None,
            Self::Quadrature { nodes } => Some(Rule::Quadrature(nodes)),
            Self::Simulation { draws, seed } if dimension > MOST_IN_PRODUCT => {
                Some(Rule::Simulation(draws, (seed ^ seed >> 32) as u32))
            }
            Self::Simulation { draws, .. } => Some(Rule::Quadrature(draws.ilog2() as usize - 3)),
        };
        dimensions.iter().filter_map(rule).collect()
    }

    /// The points at which each row is evaluated.
    pub(super) fn points(self, dimensions: &[usize]) -> usize {
        let each = self.rules(dimensions).into_iter().zip(dimensions);
        each.fold(1, |all, (rule, &own)| all.saturating_mul(rule.points(own)))
    }

    /// How far a finer one may move an estimate, in standard errors, and the log-likelihood. Each
    /// is a part of what is promised, for the finer one has an error too.
    pub(super) fn tolerances(self) -> [f64; 2] {
        match self {
            Self::Simulation { .. } => [0.03, f64::INFINITY],
            _ => [5e-4, 5e-3],
        }
    }
}

impl fmt::Display for Integration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact => f.write_str("exact"),
            Self::Laplace => f.write_str("by Laplace's approximation"),
            Self::Quadrature { nodes } => write!(f, "by adaptive quadrature with {nodes} nodes"),
            Self::Simulation { draws, seed } => {
                write!(
                    f,
                    "by adaptive quasi-Monte Carlo with {draws} points (seed {seed})"
                )
            }
        }
    }
}
