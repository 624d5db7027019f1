//! Tests that put a variance on the edge of its range, or whose estimate is there.

use mle_expr::Graph;

use super::{Hypothesis, Test, TestKind, Tests};
use crate::estimate::space::Linear;
use crate::likelihood::Shared;
use crate::random::Component;
use crate::warning::listed;
use crate::{BoundaryTest, ComponentKind, Error, Estimate, InferenceError, RandomError};

/// Restrictions for which only the likelihood ratio has a known distribution.
pub(super) struct OnEdge {
    texts: Vec<String>,
    restrictions: Vec<Linear>,
    /// Whether some of them take an effect away.
    removes: bool,
}

impl OnEdge {
    /// Those of a hypothesis, if it concerns an edge.
    pub(super) fn of(hypothesis: &Hypothesis, estimate: &Estimate) -> Result<Option<Self>, Error> {
        let (names, graph, values) = (estimate.names(), Graph::new(), estimate.values());
        let mut edge = Self {
            texts: Vec::new(),
            restrictions: Vec::new(),
            removes: false,
        };
        let (mut is_on_edge, mut is_linear) = (false, !hypothesis.has_terms());
        for equations in hypothesis.equations() {
            for (text, difference) in names.equations(equations, &graph)? {
                let named = names.components_in(&text);
                // The restriction with the one component that it names at some value.
                let at = |value: f64| {
                    let only = named
                        .first()
                        .filter(|own| named.iter().all(|other| other.name() == own.name()))?;
                    let difference = names
                        .with_value(only, value)
                        .equations(&text, &graph)
                        .ok()?
                        .pop()?
                        .1;
                    difference
                        .inputs()
                        .is_empty()
                        .then(|| (*only, difference.at(&[])))
                };
                is_on_edge |= named.iter().any(|own| own.is_at_boundary(values));
                match at(0.0) {
                    Some((own, 0.0)) if own.kind() == ComponentKind::Sd => {
                        edge.restrictions.extend(own.removal(values.len()));
                        (edge.removes, is_on_edge) = (true, true);
                    }
                    Some((own, _)) if is_out_of_range(own, |value| at(value).map(|own| own.1)) => {
                        return Err(RandomError::OutOfRange { restriction: text }.into());
                    }
                    _ => match Linear::exactly(difference, values.len()) {
                        Some(linear) => edge.restrictions.push(linear),
                        None => is_linear = false,
                    },
                }
                edge.texts.push(text);
            }
        }
        match (is_on_edge, is_linear) {
            (true, false) => Err(RandomError::CurvedOnEdge {
                restrictions: listed(&edge.texts),
            }
            .into()),
            _ => Ok(is_on_edge.then_some(edge)),
        }
    }

    /// The likelihood ratio.
    pub(super) fn test(
        self,
        estimate: &Estimate,
        likelihood: Option<Shared<'_>>,
    ) -> Result<Tests, Error> {
        let restrictions = listed(&self.texts);
        let likelihood = likelihood.ok_or(RandomError::NoWaldOnEdge { restrictions })?;
        let moved = self
            .restrictions
            .iter()
            .flat_map(|own| (0..own.multiples.len()).filter(|&at| own.multiples[at] != 0.0));
        if let Some(caveat) = estimate.caveat_for(moved) {
            return Err(InferenceError::NoLikelihood(caveat).into());
        }
        let mut space = estimate.free_space();
        let df = (self.restrictions.iter())
            .filter(|&own| space.restrict(own.clone(), |_| 1.0).is_ok())
            .count();
        if df == 0 {
            return Err(InferenceError::Constant {
                text: self.texts.join(", "),
            }
            .into());
        }
        let optimum = estimate.optimum(&likelihood)?;
        let drop = optimum.maximum.value
            - estimate
                .refitter(&likelihood)
                .under(&self.restrictions)?
                .value;
        let BoundaryTest {
            statistic, p_value, ..
        } = BoundaryTest::new(2.0 * drop, df);
        let mut tests = Tests {
            restrictions: self.texts,
            tests: vec![Test {
                denominator_df: None,
                test: TestKind::Lr,
                statistic,
                df,
                p_value: if self.removes {
                    p_value
                } else {
                    super::upper_tail(statistic, df)
                },
                information: None,
            }],
            loglik_restricted: Some(optimum.loglik() - drop),
            warnings: Vec::new(),
        };
        let why = match self.removes {
            true => {
                "a variance of zero is on the edge of its range; the likelihood ratio's p-value allows for that"
            }
            false => "the estimate is on the edge of its range",
        };
        tests.withhold("Wald's test and the Lagrange-multiplier test are", why);
        Ok(tests)
    }
}

/// Whether a restriction, as a function of one component, is met nowhere inside its range.
fn is_out_of_range(component: &Component, difference: impl Fn(f64) -> Option<f64>) -> bool {
    let points = match component.kind() {
        ComponentKind::Sd => [0.0, 1.0, 1e100],
        ComponentKind::Cor => [-1.0 + 1e-9, 0.0, 1.0 - 1e-9],
    };
    let signs = points.map(|own| difference(own).map(|own| own.partial_cmp(&0.0)));
    signs.iter().all(|own| *own == signs[0])
}
