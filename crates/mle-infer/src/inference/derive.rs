//! Functions of the parameters, by the delta method.

use mle_dist::Natural;
use mle_expr::{Expr, Graph};
use serde::Serialize;

use crate::estimate::space::{Linear, Space};
use crate::names::Tangent;
use crate::{
    Error, Estimate, Fit, InferenceError, Level, Status, Uncertainty, Warning, WarningCode, listed,
};

/// A variance is rounding error if its root is this small beside the terms that cancel in it.
const CANCELLED: f64 = 1e-13;

/// A function of the parameters at the estimates. It serialises as the JSON of `mle derive`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Derived {
    /// The function as it was written.
    pub expression: String,
    /// Its value.
    pub estimate: f64,
    /// Its standard error, its test against zero and its interval.
    #[serde(flatten)]
    pub uncertainty: Uncertainty,
    /// The level of the interval.
    pub level: Level,
    /// Why the standard error is withheld, if it is.
    pub warnings: Vec<Warning>,
}

/// A function of the parameters, to first order around the estimates.
pub(super) struct Expansion {
    pub(super) value: f64,
    pub(super) gradient: Vec<f64>,
    /// Its gradient times the covariance root, whose length is its standard error.
    pub(super) spread: Vec<f64>,
    /// The length up to which a part of the spread is only rounding error.
    pub(super) floor: f64,
}

impl Estimate {
    /// Any function of the parameters, such as `-exper/(2*I(exper^2))`, with a standard error from
    /// its exact gradient.
    pub fn derive(&self, expression: &str, level: Level) -> Result<Derived, Error> {
        self.derive_with(expression, level, &[])
    }

    /// The same, where the parameters at some positions may be named on their natural scales.
    fn derive_with(
        &self,
        expression: &str,
        level: Level,
        scales: &[(usize, Natural)],
    ) -> Result<Derived, Error> {
        if !self.sets.is_empty() {
            let each = self
                .sets
                .iter()
                .map(|set| set.derive_with(expression, level, scales));
            return Ok(self.pooled_derived(each.collect::<Result<_, _>>()?));
        }
        let (graph, text) = (Graph::new(), expression.trim().to_owned());
        let tangent = |&(position, natural): &(usize, Natural)| {
            let (at, shown) = (
                self.values[position],
                self.values[position] + self.variance_factor().ln(),
            );
            let (name, value, slope) = (
                natural.name.to_owned(),
                (natural.transform)(shown),
                natural.slope(shown),
            );
            Tangent {
                name,
                position,
                at,
                value,
                slope,
            }
        };
        let names = self
            .names()
            .with_tangents(scales.iter().map(tangent).collect());
        let function = names.expression(expression, &graph)?;
        for position in function.inputs() {
            // A fixed parameter is simply a known number.
            if self.status()[position] != Status::Fixed {
                self.check_estimated(position)?;
            }
        }
        let expansion = self.expand(function, &text)?;
        let on_edge = names
            .components_in(&text)
            .into_iter()
            .find(|own| own.is_at_boundary(self.values()));
        if let Some(component) = on_edge {
            let message = format!(
                "the standard error is withheld: `{}` is at the end of its range, where the delta method does not hold; profile it",
                component.name()
            );
            return Ok(Derived {
                warnings: vec![
                    Warning::new(WarningCode::IntervalWithheld, message).terms([component.name()]),
                ],
                expression: text,
                estimate: expansion.value,
                uncertainty: self.uncertainty(expansion.value, f64::NAN, level),
                level,
            });
        }
        let std_error = self.std_error_along(&expansion.gradient);
        if std_error <= expansion.floor {
            let gradient = Linear::tangent(function, self.values());
            return Err(match self.free_space().restrict(gradient, |_| 1.0) {
                Ok(()) => InferenceError::LowRank { text },
                Err(_) => InferenceError::Constant { text },
            }
            .into());
        }
        let warning =
            (std_error.is_nan()).then(|| self.withheld_warning(&listed([&text])).terms([&text]));
        Ok(Derived {
            warnings: warning.into_iter().collect(),
            expression: text,
            estimate: expansion.value,
            uncertainty: self.uncertainty(expansion.value, std_error, level),
            level,
        })
    }

    /// The expansion of a function that was written as `text`.
    pub(super) fn expand(
        &self,
        function: Expr<'_>,
        text: &str,
    ) -> Result<Expansion, InferenceError> {
        let gradient = Linear::tangent(function, self.values()).multiples;
        let parts = function
            .inputs()
            .into_iter()
            .filter(|&at| self.status()[at] == Status::Estimated)
            .map(|at| gradient[at].abs() * self.root.std_error(at));
        let expansion = Expansion {
            value: function.at(self.values()),
            spread: self.root.spread_along(&gradient),
            floor: CANCELLED * parts.sum::<f64>(),
            gradient,
        };
        if expansion.value.is_finite() && expansion.floor.is_finite() {
            Ok(expansion)
        } else {
            Err(InferenceError::NotFinite {
                text: text.to_owned(),
            })
        }
    }

    /// The parameter values that meet the model's constraints.
    pub(super) fn free_space(&self) -> Space {
        let mut space = Space::whole(self.parameters().len());
        for constraint in &self.constraints {
            // They were checked against each other when the model was fitted.
            let _ = space.restrict(constraint.clone(), |_| 1.0);
        }
        space
    }
}

impl Fit {
    /// As [`Estimate::derive`], and a parameter may be named on its natural scale, as in `1/sigma`.
    pub fn derive(&self, expression: &str, level: Level) -> Result<Derived, Error> {
        let equations = self.family()?.equations(&self.layout.shape());
        let scales = equations
            .iter()
            .filter_map(|own| own.natural_parameter(self.parameters()));
        self.derive_with(expression, level, &Vec::from_iter(scales))
    }
}
