//! The maximum under nonlinear restrictions.
//!
//! The points that meet them may lie on several branches, as for `a*b = 1`. So the search is first
//! made from many starts on the likelihood's quadratic approximation, which needs no data, and only
//! the best few answers are followed up on the likelihood itself.

use faer::Mat;
use mle_expr::Expr;
use mle_optim::linalg::{add_multiple, dot, product};
use mle_optim::{Curvature, Objective};

use super::penalty::{Curves, Solution};
use super::restricted::{NoMaximum, RestrictedMaximum};
use crate::InferenceError;
use crate::inference::optimum::Optimum;
use crate::orthonormal::Orthonormal;
use crate::vector::{length, mix_rows};

/// The most parameters in nonlinear restrictions, whose second derivatives grow as its square.
const MOST_INVOLVED: usize = 200;
/// Only this many of them are moved to make other starts.
const MOST_MOVED: usize = 8;
const MOST_BRANCHES: usize = 3;
/// A curvature this small beside the optimum's is none.
const FLAT: f64 = 1e-10;

pub(super) fn maximum(
    optimum: &Optimum<'_>,
    differences: &[Expr<'_>],
) -> Result<RestrictedMaximum, NoMaximum> {
    let mut involved: Vec<_> = differences.iter().flat_map(|each| each.inputs()).collect();
    involved.sort_unstable();
    involved.dedup();
    if involved.len() > MOST_INVOLVED {
        return Err(NoMaximum::Refused(InferenceError::TooManyInvolved {
            count: involved.len(),
            limit: MOST_INVOLVED,
        }));
    }
    let values = optimum.values();
    let estimates: Vec<_> = involved.iter().map(|&position| values[position]).collect();
    let spreads: Vec<_> = involved
        .iter()
        .map(|&position| optimum.spread_along(&optimum.parameter(position)))
        .collect();
    // Only these directions move the parameters that are involved.
    let mut span = Orthonormal::default();
    for spread in &spreads {
        span.push(spread.clone(), 1e-12 * length(spread));
    }
    let in_span: Vec<Vec<_>> = spreads
        .iter()
        .map(|spread| span.units.iter().map(|unit| dot(unit, spread)).collect())
        .collect();

    let curves = Curves::compile(differences, &involved);
    let no_multipliers = vec![0.0; differences.len()];
    let (mut branches, mut failure) = (Vec::<Solution>::new(), NoMaximum::Unattainable);
    for start in starts(&estimates, &in_span) {
        let paraboloid = Paraboloid(span.units.len());
        match curves
            .placed(&estimates, &in_span)
            .maximize(&paraboloid, start, &no_multipliers)
        {
            Ok(found)
                if branches
                    .iter()
                    .any(|known| is_same(&known.point, &found.point)) => {}
            Ok(found) => branches.push(found),
            Err(NoMaximum::Irregular) => failure = NoMaximum::Irregular,
            Err(_) => {}
        }
    }
    branches.sort_by(|a, b| b.value.total_cmp(&a.value));
    let Some(best) = branches.first().map(|branch| branch.value) else {
        return Err(failure);
    };

    let placed = curves.placed(&estimates, &spreads);
    let plausible = branches
        .iter()
        .take(MOST_BRANCHES)
        .filter(|branch| branch.value > 10.0 * (best - 1.0));
    let found = plausible
        .filter_map(|branch| {
            placed
                .maximize(
                    &Standardised(optimum, optimum.maximum.information.inverse_root()),
                    span.combine(&branch.point),
                    &branch.multipliers,
                )
                .ok()
        })
        .max_by(|a, b| a.value.total_cmp(&b.value));
    // Far away the approximation may point to where the likelihood is not even defined.
    let from_peak = || {
        placed.maximize(
            &Standardised(optimum, optimum.maximum.information.inverse_root()),
            vec![0.0; optimum.maximum.coordinates.len()],
            &no_multipliers,
        )
    };
    let found = found.map_or_else(from_peak, Ok)?;
    if found.least_curvature < -FLAT {
        return Err(NoMaximum::NotFound);
    } else if found.least_curvature < FLAT {
        return Err(NoMaximum::Unidentified);
    }
    Ok(RestrictedMaximum {
        coordinates: optimum.away(&found.point),
        value: found.value,
        is_interior: true,
    })
}

/// The estimate itself, then with each parameter in turn moved up, moved down and of opposite sign.
fn starts(estimates: &[f64], spreads: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mut starts = vec![vec![0.0; spreads[0].len()]];
    for (estimate, spread) in estimates.iter().zip(spreads).take(MOST_MOVED) {
        let error = length(spread);
        for score in [3.0, -3.0, -2.0 * estimate / error] {
            starts.push(spread.iter().map(|part| score * part / error).collect());
        }
    }
    starts
}

fn is_same(a: &[f64], b: &[f64]) -> bool {
    let mut gap = a.to_vec();
    add_multiple(&mut gap, -1.0, b);
    length(&gap) < 1e-3
}

/// The quadratic approximation of any log-likelihood, in standard scores.
struct Paraboloid(usize);

impl Objective for Paraboloid {
    fn dimension(&self) -> usize {
        self.0
    }

    fn value(&self, scores: &[f64]) -> f64 {
        -0.5 * dot(scores, scores)
    }

    fn curvature(&self, scores: &[f64]) -> Curvature {
        Curvature {
            value: self.value(scores),
            gradient: scores.iter().map(|score| -score).collect(),
            hessian: -Mat::<f64>::identity(self.0, self.0),
        }
    }
}

/// The log-likelihood as a function of standard scores around its optimum, with their root.
struct Standardised<'p, 'a>(&'p Optimum<'a>, Mat<f64>);

impl Objective for Standardised<'_, '_> {
    fn dimension(&self) -> usize {
        self.1.ncols()
    }

    fn value(&self, scores: &[f64]) -> f64 {
        self.0.problem.value(&self.0.away(scores))
    }

    fn curvature(&self, scores: &[f64]) -> Curvature {
        let (at, root) = (
            self.0.problem.curvature(&self.0.away(scores)),
            self.1.as_ref(),
        );
        Curvature {
            value: at.value,
            gradient: mix_rows(&at.gradient, root),
            hessian: product(
                product(root.transpose(), at.hessian.as_ref()).as_ref(),
                root,
            ),
        }
    }
}
