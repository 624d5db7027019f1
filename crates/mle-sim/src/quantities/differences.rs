//! Differences between average effects, with their tests.

use mle_infer::{Fit, Level, Test};
use serde::Serialize;

use super::average::{Average, Withheld};
use super::{Effect, QuantityError, Value};
use crate::Error;

/// The most differences that are taken.
const MAX_DIFFERENCES: usize = 5000;

/// Which effects are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pairing {
    /// Each with the first.
    #[default]
    First,
    /// Each with the one before it.
    Previous,
    /// Each with every earlier one.
    All,
}

impl std::str::FromStr for Pairing {
    type Err = QuantityError;

    fn from_str(name: &str) -> Result<Self, QuantityError> {
        match name {
            "first" => Ok(Self::First),
            "previous" => Ok(Self::Previous),
            "all" => Ok(Self::All),
            _ => Err(QuantityError::UnknownPairing),
        }
    }
}

impl Pairing {
    /// The positions that the effect at a position is compared with.
    fn partners(self, position: usize) -> std::ops::Range<usize> {
        match self {
            Self::First => 0..position.min(1),
            Self::Previous => position.saturating_sub(1)..position,
            Self::All => 0..position,
        }
    }
}

/// What the effects that are compared differ in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Between {
    /// Their groups of rows.
    Groups,
    /// The values of the varied variable.
    Values,
    /// Their variables, or the levels that they compare.
    Variables,
}

impl Between {
    /// Whether two effects differ in nothing else.
    fn compares(self, a: &Effect, b: &Effect) -> bool {
        a.outcome == b.outcome
            && (self == Self::Groups || a.group == b.group)
            && (self == Self::Values || a.at == b.at)
            && (self == Self::Variables || (&a.variable, &a.contrast) == (&b.variable, &b.contrast))
    }

    /// What sets an effect apart from those that it is compared with.
    pub fn name(self, effect: &Effect) -> Option<Value> {
        match self {
            Self::Groups => effect.group.clone(),
            Self::Values => effect.at.clone(),
            Self::Variables if effect.is_derivative() => Some(Value::Text(effect.variable.clone())),
            Self::Variables => Some(Value::Text(format!(
                "{} ({})",
                effect.variable, effect.contrast
            ))),
        }
    }
}

/// The test that three or more effects are equal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EqualityTest {
    /// The positions of the effects in their list.
    pub effects: Vec<usize>,
    /// Wald's test; none if the model has too few parameters to move them all apart, or if they
    /// depend on absorbed effects.
    #[serde(flatten)]
    pub test: Option<Test>,
    /// The value and the gradient of each one's difference from the first.
    #[serde(skip)]
    functions: Vec<(f64, Vec<f64>)>,
}

impl EqualityTest {
    pub(super) fn pooled<'t>(
        &self,
        fit: &Fit,
        sets: impl Iterator<Item = &'t Self> + Clone,
    ) -> Self {
        let of_sets = |at: usize| {
            sets.clone()
                .filter_map(|set| set.functions.get(at).cloned())
                .collect()
        };
        let functions = Vec::from_iter((0..self.functions.len()).map(of_sets));
        Self {
            test: self.test.and(fit.wald_along(&functions)),
            ..self.clone()
        }
    }
}

/// The differences between effects, their joint tests, and why any standard error is withheld.
#[derive(Default)]
pub(super) struct Differences {
    pub list: Vec<Effect>,
    pub tests: Vec<EqualityTest>,
    pub withheld: Vec<(Withheld, String)>,
}

impl Differences {
    pub fn of(
        fit: &Fit,
        (effects, averages): (&[Effect], &[Average]),
        (between, pairing): (Between, Pairing),
        level: Level,
    ) -> Result<Self, Error> {
        let mut sets: Vec<Vec<usize>> = Vec::new();
        for (position, effect) in effects.iter().enumerate() {
            match sets
                .iter_mut()
                .find(|set| between.compares(&effects[set[0]], effect))
            {
                Some(set) => set.push(position),
                None => sets.push(vec![position]),
            }
        }
        let pairs = |set: &Vec<usize>| {
            (0..set.len())
                .map(|at| pairing.partners(at).len())
                .sum::<usize>()
        };
        match sets.iter().map(pairs).sum() {
            0 => return Err(QuantityError::NothingToCompare.into()),
            1..=MAX_DIFFERENCES => {}
            _ => {
                return Err(QuantityError::TooManyDifferences {
                    most: MAX_DIFFERENCES,
                }
                .into());
            }
        }
        let mut all = Self::default();
        let minus = |a: usize, b: usize| difference(fit, &averages[a], &averages[b]);
        for set in sets {
            for (at, &own) in set.iter().enumerate() {
                for &other in &set[pairing.partners(at)] {
                    all.add(
                        fit,
                        [&effects[own], &effects[other]],
                        between,
                        minus(own, other),
                        level,
                    )?;
                }
            }
            if set.len() > 2 {
                let each = Vec::from_iter(set[1..].iter().map(|&own| minus(own, set[0])));
                // The covariance of the parameters says nothing of absorbed effects.
                let count = fit.parameters().len();
                let is_of_parameters =
                    |own: &Average| own.gradient.iter().skip(count).all(|&x| x == 0.0);
                let is_sound = each
                    .iter()
                    .all(|own| !own.is_separated && is_of_parameters(own));
                let functions =
                    Vec::from_iter(each.into_iter().map(|own| (own.value, own.gradient)));
                let alone = Vec::from_iter(functions.iter().map(|own| vec![own.clone()]));
                let test = fit.wald_along(&alone).filter(|_| is_sound);
                all.tests.push(EqualityTest {
                    effects: set,
                    test,
                    functions,
                });
            }
        }
        Ok(all)
    }

    fn add(
        &mut self,
        fit: &Fit,
        [own, other]: [&Effect; 2],
        between: Between,
        average: Average,
        level: Level,
    ) -> Result<(), Error> {
        let verdict = average.std_error(fit, None)?;
        self.withheld
            .extend(verdict.err().map(|why| (why, own.variable.clone())));
        let value = own
            .estimate
            .and(other.estimate)
            .map_or(f64::NAN, |_| average.value);
        let error = verdict
            .ok()
            .filter(|found| found.0 > 0.0 && own.std_error.and(other.std_error).is_some());
        let effect = Effect {
            minus: between.name(other),
            method: error.map(|found| found.1),
            ..own.clone()
        };
        let uncertainty = fit.uncertainty(value, error.map_or(f64::NAN, |found| found.0), level);
        self.list.push(effect.with(value, uncertainty));
        Ok(())
    }
}

/// One average less another. Where the model makes them equal, as a linear one without
/// interactions does, what is left is rounding, and must not be tested.
fn difference(fit: &Fit, own: &Average, other: &Average) -> Average {
    const ROUNDING: f64 = 1e-9;
    let difference = own.combined(other, own.value - other.value, [1.0, -1.0]);
    let is_rounding = fit.std_error_along(&difference.gradient)
        <= ROUNDING * fit.std_error_along(&own.gradient)
        && difference.value.abs() <= ROUNDING * own.value.abs();
    match is_rounding {
        true => Average::constant(0.0, own.gradient.len()),
        false => difference,
    }
}
