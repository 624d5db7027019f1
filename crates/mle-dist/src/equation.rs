//! The systematic components of a model, and the names of their parameters.

use std::fmt;

use crate::Boundary;

/// The name of an equation's constant term.
pub const INTERCEPT: &str = "(Intercept)";

/// One systematic component: a linear predictor for one of the family's parameters.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Equation {
    /// The name in tables and in `[equation]term`.
    pub name: String,
    /// Where its terms come from.
    pub regressors: Regressors,
    /// How to show it on a natural scale, when it is an intercept alone.
    pub natural: Option<Natural>,
    /// The end of its range at which the family becomes a simpler one, if there is one.
    pub boundary: Option<Boundary>,
    /// The values, in increasing order, from which to look for other maxima.
    pub looks: &'static [f64],
    /// What the exponential of one of its coefficients means, if anything.
    pub ratio: Option<Ratio>,
    /// The multiple of it that is the log of the response's spread, if that can shrink to nothing.
    pub spread: Option<f64>,
}

/// What one more unit of a term multiplies by the exponential of its coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Ratio {
    /// The odds of an event.
    Odds,
    /// The expected count.
    Rate,
    /// A duration.
    Time,
    /// The hazard of an event.
    Hazard,
    /// The expected value of a positive response.
    Mean,
    /// The probability of an outcome over that of the base.
    RelativeRisk,
}

impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Odds => "odds ratio",
            Self::Rate => "rate ratio",
            Self::Time => "time ratio",
            Self::Hazard => "hazard ratio",
            Self::Mean => "mean ratio",
            Self::RelativeRisk => "relative risk ratio",
        })
    }
}

/// Where an equation's terms come from. Parts of the formula count from zero.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Regressors {
    /// A part of the formula as written, or an intercept alone if it is left out.
    Part(usize),
    /// A part of the formula whose intercept the model could not identify.
    PartWithoutIntercept(usize),
    /// The right-hand side of a second formula: that of selection, of another outcome, or of an
    /// endogenous regressor.
    Selection,
    /// The regressors of a mixture's shares, or an intercept alone.
    Membership,
    /// An intercept alone.
    Constant,
    /// The first part, without an intercept, over the attributes of alternatives. The equation
    /// has one predictor for each alternative, all with the same parameters.
    Attributes,
    /// Named parameters, each a predictor of its own.
    Scalars(Vec<String>),
    /// Scalars that the first equation is subtracted from, and that stand in for its intercept. Each
    /// has slopes of its own on any [nominal](crate::Builder::nominal) regressors.
    CutPoints(Vec<String>),
}

/// A parameter's natural scale, such as sigma for `log_sigma`.
#[derive(Clone, Copy, Debug)]
pub struct Natural {
    /// The name on that scale.
    pub name: &'static str,
    /// The increasing function that leads there.
    pub transform: fn(f64) -> f64,
}

impl Natural {
    /// The transform's derivative, for the delta method.
    pub fn slope(&self, at: f64) -> f64 {
        // These transforms are smooth on a scale of one, so this has ten digits.
        ((self.transform)(at + 1e-5) - (self.transform)(at - 1e-5)) / 2e-5
    }
}

impl Equation {
    /// An equation whose terms come from `regressors`.
    pub fn new(name: impl Into<String>, regressors: Regressors) -> Self {
        Self {
            name: name.into(),
            regressors,
            natural: None,
            boundary: None,
            looks: &[],
            ratio: None,
            spread: None,
        }
    }

    /// Equations that take the formula's parts in order.
    pub fn in_order<const N: usize>(names: [&str; N]) -> Vec<Self> {
        names
            .iter()
            .enumerate()
            .map(|(part, &name)| Self::new(name, Regressors::Part(part)))
            .collect()
    }

    /// The first equation, named `mean`.
    pub fn mean() -> Self {
        Self::new("mean", Regressors::Part(0))
    }

    /// The equation `log_NAME` for a positive parameter, from a part of the formula.
    pub fn log_of(name: &'static str, part: usize) -> Self {
        Self::new(format!("log_{name}"), Regressors::Part(part)).shown_as(name, f64::exp)
    }

    /// The equation `log_sigma` for the response's spread, from the formula's second part.
    pub fn log_sigma() -> Self {
        Self::log_of("sigma", 1).as_spread(1.0)
    }

    /// The equation `atanh_rho` for a correlation.
    pub fn atanh_rho(regressors: Regressors) -> Self {
        Self::new("atanh_rho", regressors).shown_as("rho", f64::tanh)
    }

    /// Says that this multiple of the equation is the log of the response's [spread](Self::spread).
    pub fn as_spread(self, multiple: f64) -> Self {
        let spread = Some(multiple);
        Self { spread, ..self }
    }

    /// Gives the equation a natural scale.
    pub fn shown_as(self, name: &'static str, transform: fn(f64) -> f64) -> Self {
        Self {
            natural: Some(Natural { name, transform }),
            ..self
        }
    }

    /// Says what the exponential of one of its coefficients means.
    pub fn with_ratio(self, ratio: impl Into<Option<Ratio>>) -> Self {
        Self {
            ratio: ratio.into(),
            ..self
        }
    }

    /// How many predictors the equation has in a model of this shape.
    pub fn predictors(&self, shape: &crate::Shape) -> usize {
        match &self.regressors {
            Regressors::Scalars(names) | Regressors::CutPoints(names) => names.len(),
            Regressors::Attributes => shape.outcomes.len(),
            _ => 1,
        }
    }

    /// Gives the equation a boundary, at which a fit may end.
    pub fn ending_at(self, boundary: Boundary) -> Self {
        let boundary = Some(boundary);
        Self { boundary, ..self }
    }

    /// Says that the likelihood may have several maxima along this equation, and where to look.
    pub fn looking_from(self, looks: &'static [f64]) -> Self {
        Self { looks, ..self }
    }

    /// The positions of this equation's own among a model's parameters.
    pub fn positions(&self, parameters: &[Parameter]) -> impl Iterator<Item = usize> {
        (0..parameters.len()).filter(move |&position| parameters[position].equation == self.name)
    }

    /// The position of its one parameter, and its natural scale, if it has such a scale and is an
    /// intercept alone.
    pub fn natural_parameter(&self, parameters: &[Parameter]) -> Option<(usize, Natural)> {
        let (natural, mut own) = (self.natural?, self.positions(parameters));
        let first = own.next()?;
        (own.next().is_none() && parameters[first].term == INTERCEPT).then_some((first, natural))
    }

    /// The part of the formula that this equation reads, if any.
    pub fn part(&self) -> Option<usize> {
        match self.regressors {
            Regressors::Part(part) | Regressors::PartWithoutIntercept(part) => Some(part),
            Regressors::Attributes => Some(0),
            _ => None,
        }
    }
}

/// The name of a parameter. It displays as `[equation]term`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Parameter {
    /// The equation that it belongs to.
    pub equation: String,
    /// The term that it multiplies.
    pub term: String,
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]{}", self.equation, self.term)
    }
}
