//! Values given to variables: `educ=16, region=north`.

use std::fmt;

use mle_data::{Constants, Formula, Intercept, Level, Recipe, Table, Weights};
use mle_expr::syntax::{Syntax, format_number};
use serde::{Serialize, Serializer};

use super::QuantityError;
use super::variables::Variable;
use crate::Error;

/// A variable's value in a scenario.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// A number.
    Number(f64),
    /// A level, or the expression that gave each row its own value.
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                write!(f, "{}", *number as i64)
            }
            Self::Number(number) => f.write_str(&format_number(rounded(*number, 7))),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl From<&Level> for Value {
    fn from(level: &Level) -> Self {
        // A label may be a number other than its code.
        let is_named = |value: f64| {
            (level.name.parse()).is_ok_and(|name: f64| (name - value).abs() <= 1e-12 * value.abs())
        };
        match level.value {
            Some(value) if is_named(value) => Self::Number(value),
            _ => Self::Text(level.name.clone()),
        }
    }
}

pub(super) fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1)
        .parse()
        .unwrap_or(number)
}

/// The variables that a scenario sets, in order. It displays as `a = 1, b = x`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings(pub Vec<(String, Value)>);

impl Settings {
    /// The value of a variable, if it is set.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0
            .iter()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value)
    }

    /// Whether nothing is set.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<_> = self
            .0
            .iter()
            .map(|(name, value)| format!("{name} = {value}"))
            .collect();
        f.write_str(&items.join(", "))
    }
}

/// A variable, or its values for one alternative of a choice.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target<'v> {
    pub variable: &'v Variable,
    /// The alternative's position and name.
    pub alternative: Option<(usize, &'v str)>,
}

impl<'v> Target<'v> {
    /// The name, as in `cost` or `cost[air]`.
    pub fn name(self) -> String {
        match self.alternative {
            Some((_, alternative)) => format!("{}[{alternative}]", self.variable.name()),
            None => self.variable.name().to_owned(),
        }
    }

    pub fn at(self, number: f64) -> Setting<'v> {
        Setting {
            target: self,
            to: To::Number(number),
        }
    }

    pub fn at_level(self, level: &Level) -> Setting<'v> {
        Setting {
            target: self,
            to: To::Level(level.clone()),
        }
    }

    /// A setting for each level, if it has levels or is always 0 or 1.
    pub fn at_each_level(self) -> Option<Vec<Setting<'v>>> {
        match &self.variable.levels {
            Some(levels) => Some(levels.iter().map(|level| self.at_level(level)).collect()),
            None => self
                .variable
                .is_indicator()
                .then(|| vec![self.at(0.0), self.at(1.0)]),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum To {
    Number(f64),
    Level(Level),
    /// Each row's own value of an expression, such as `income * 1.1`.
    Formula(Box<Frozen>),
}

/// An expression whose statistics, such as `sd(x)`, are those of the fitted rows wherever it is
/// evaluated.
#[derive(Clone, Debug)]
pub(super) struct Frozen {
    pub syntax: Syntax,
    /// It has the expression as its offset, and nothing else.
    recipe: Recipe,
}

impl Frozen {
    pub fn new(syntax: Syntax, table: &Table, weights: Weights<'_>) -> Result<Self, Error> {
        // Alone, the expression shows its faults as the user wrote it.
        if mle_data::evaluate(&syntax, table)?.as_numbers().is_none() {
            return Err(QuantityError::NumberSetToText.into());
        }
        let formula = Formula::parse(&format!("~ 0 + offset({syntax})"))?;
        let terms = formula.parts()[0].expand(table.header(), &[])?;
        let recipe =
            terms.learn_given(table, Intercept::AsWritten, weights, Constants::default())?;
        Ok(Self { syntax, recipe })
    }

    pub fn values(&self, table: &Table) -> Result<Vec<f64>, Error> {
        let offset = self.recipe.build(table)?.offset;
        Ok(offset.map_or_else(|| vec![0.0; table.rows()], |offset| offset.to_vec()))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Setting<'v> {
    pub target: Target<'v>,
    pub to: To,
}

impl Setting<'_> {
    pub fn value(&self) -> Value {
        match &self.to {
            To::Number(number) => Value::Number(*number),
            To::Level(level) => level.into(),
            To::Formula(formula) => Value::Text(formula.syntax.to_string()),
        }
    }
}

/// Settings that apply together, in order.
#[derive(Clone, Debug, Default)]
pub(super) struct Scenario<'v>(pub Vec<Setting<'v>>);

impl<'v> Scenario<'v> {
    pub fn refuse_repeat(&self, target: Target<'_>) -> Result<(), QuantityError> {
        let variable = target.name();
        match self
            .0
            .iter()
            .any(|earlier| earlier.target.name() == variable)
        {
            true => Err(QuantityError::SetTwice { variable }),
            false => Ok(()),
        }
    }

    /// This scenario with some settings added or replaced.
    pub fn with(&self, changes: &[Setting<'v>]) -> Self {
        let mut settings = self.0.clone();
        for change in changes {
            let is_replaced = |old: &Setting<'_>| match change.target.alternative {
                Some(_) => old.target.name() == change.target.name(),
                None => old.target.variable.name() == change.target.variable.name(),
            };
            // One alternative's value goes last, where no value for all of them can undo it.
            let place = settings.iter().position(is_replaced);
            let place = place.filter(|_| change.target.alternative.is_none());
            settings.retain(|old| !is_replaced(old));
            settings.insert(place.unwrap_or(settings.len()), change.clone());
        }
        Self(settings)
    }

    pub fn shown(&self) -> Settings {
        Settings(
            self.0
                .iter()
                .map(|setting| (setting.target.name(), setting.value()))
                .collect(),
        )
    }
}
