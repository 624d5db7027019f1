//! The variables that a scenario can change, and what the fitted rows say about them.

use mle_data::{Column, Level, Recipe, Table, Usage, Values, VariableKind};
use mle_expr::Syntax;
use mle_infer::{Omission, Status};

use super::QuantityError;
use super::error::hint;
use super::measure::{Measure, model_columns};
use crate::Error;
use crate::statistics::sorted;

/// A column of the data that the model or the quantity uses.
#[derive(Clone, Debug)]
pub(super) struct Variable {
    /// Its values in the rows of the fit.
    pub column: Column,
    /// Its levels with the base first, if it is used as categories.
    pub levels: Option<Vec<Level>>,
    /// How the quantity's equations and its own expression use it.
    pub usage: Usage,
    /// Whether it only names absorbed levels, which are too many to ask about unbidden.
    pub is_absorbed: bool,
    /// Whether the quantity depends on it at all.
    pub matters: bool,
    /// Whether one of its terms is omitted as collinear, or helps to explain one that is.
    pub is_confounded: bool,
    /// What became of the parameters through which the quantity depends on it.
    statuses: Vec<Status>,
    /// Whether it can also act through no parameter, as an offset does.
    acts_directly: bool,
}

impl Variable {
    /// Every variable, in order of appearance.
    pub fn all(measure: &Measure<'_>, table: &Table) -> Result<Vec<Self>, Error> {
        let mut variables: Vec<Self> = Vec::new();
        for name in model_columns(measure.fit).chain(measure.columns.iter().map(String::as_str)) {
            if variables.iter().all(|earlier| earlier.name() != name) {
                variables.push(Self::new(measure, table.categories(name)?));
            }
        }
        Ok(variables)
    }

    fn new(measure: &Measure<'_>, column: &Column) -> Self {
        let (name, fit) = (column.name(), measure.fit);
        let uses = fit.layout().recipes().flat_map(Recipe::variables);
        let learnt = uses
            .filter(|own| own.name == name)
            .find_map(|own| match &own.kind {
                VariableKind::Factor { levels } => Some(levels.clone()),
                _ => None,
            });
        let is_named = measure.columns.iter().any(|own| own == name);
        let mut usage = match is_named {
            true => Usage::in_expression(&measure.written, name),
            false => Usage::default(),
        };
        usage.curved |= !is_named && !measure.roles_of(name).is_empty();
        let (mut positions, mut acts_directly) = (Vec::new(), usage.any());
        for (equation, _) in measure
            .equations
            .iter()
            .zip(&measure.uses_equation)
            .filter(|(_, used)| **used)
        {
            let first = fit
                .parameters()
                .iter()
                .position(|own| own.equation == equation.name);
            let Some(recipe) = fit.layout().recipe_of(equation) else {
                continue;
            };
            let (own, columns) = (recipe.usage(name), recipe.columns_of(name));
            if own.any() {
                usage = usage | own;
                acts_directly |= columns.is_empty();
                positions.extend(columns.iter().filter_map(|column| Some(first? + column)));
            }
        }
        let terms = || fit.absorbed().into_iter().flat_map(|own| &own.terms);
        let is_grouping = terms().any(|term| term.columns.iter().any(|own| own == name));
        let slopes = terms().filter(|term| term.slope_columns.iter().any(|own| own == name));
        let slopes: Vec<_> = slopes
            .filter_map(|term| Syntax::parse(term.slope.as_ref()?).ok())
            .collect();
        let is_absorbed = is_grouping && !usage.any() && slopes.is_empty();
        if measure.uses_equation[0] {
            for slope in &slopes {
                // Each level has a slope of its own, as if the variable's term were curved.
                usage = usage | Usage::in_expression(slope, name);
                (usage.curved, acts_directly) = (true, true);
            }
            usage.stepped |= is_grouping;
            acts_directly |= is_grouping;
        }
        Self {
            is_absorbed,
            levels: learnt.or_else(|| {
                (is_absorbed || !matches!(column.values(), Values::Numbers(_)))
                    .then(|| levels_in(column))
            }),
            column: column.clone(),
            matters: usage.any(),
            usage,
            is_confounded: positions.iter().any(|&own| fit.is_confounded(own)),
            statuses: positions
                .iter()
                .filter_map(|&own| fit.status().get(own).copied())
                .collect(),
            acts_directly,
        }
    }

    pub fn name(&self) -> &str {
        self.column.name()
    }

    /// The variable of this name.
    pub fn named<'v>(variables: &'v [Self], name: &str) -> Result<&'v Self, QuantityError> {
        variables
            .iter()
            .find(|own| own.name() == name)
            .ok_or_else(|| QuantityError::UnknownVariable {
                name: name.to_owned(),
                hint: hint(name, variables.iter().map(Self::name)),
            })
    }

    fn numbers(&self) -> impl Iterator<Item = f64> {
        self.column
            .as_numbers()
            .unwrap_or_default()
            .iter()
            .copied()
            .filter(|x| !x.is_nan())
    }

    /// The least and the greatest value.
    pub fn range(&self) -> (f64, f64) {
        let widen = |(low, high): (f64, f64), x: f64| (low.min(x), high.max(x));
        self.numbers()
            .fold((f64::INFINITY, f64::NEG_INFINITY), widen)
    }

    pub fn is_whole(&self) -> bool {
        self.numbers().all(|x| x.fract() == 0.0)
    }

    /// Whether it is a number that is always 0 or 1.
    pub fn is_indicator(&self) -> bool {
        self.levels.is_none() && self.numbers().all(|x| x == 0.0 || x == 1.0)
    }

    /// Whether every term that it enters was omitted as collinear.
    pub fn is_left_out(&self) -> bool {
        self.matters
            && !self.acts_directly
            && self.statuses.iter().all(|&status| status == COLLINEAR)
    }

    /// Whether some term that it enters was omitted as collinear.
    pub fn is_partly_left_out(&self) -> bool {
        self.statuses.contains(&COLLINEAR)
    }

    /// Whether some term that it enters has an infinite coefficient.
    pub fn is_at_limit(&self) -> bool {
        self.statuses
            .iter()
            .any(|&status| matches!(status, Status::Omitted(_)) && status != COLLINEAR)
    }
}

const COLLINEAR: Status = Status::Omitted(Omission::Collinear);

/// The values that occur in a column, in order.
pub(super) fn levels_in(column: &Column) -> Vec<Level> {
    let numbers = match column.values() {
        Values::Numbers(numbers) | Values::Logical(numbers) => numbers,
        Values::Text(factor) => {
            let mut present = vec![false; factor.levels.len()];
            for &code in factor
                .codes
                .iter()
                .filter(|&&code| code != mle_data::Factor::MISSING)
            {
                present[code as usize] = true;
            }
            let levels = factor
                .levels
                .iter()
                .zip(present)
                .filter(|(_, present)| *present);
            return levels
                .map(|(name, _)| Level {
                    name: name.clone(),
                    value: None,
                })
                .collect();
        }
    };
    let mut values = sorted(numbers.iter().filter(|x| !x.is_nan()).map(|x| x + 0.0));
    values.dedup();
    values
        .into_iter()
        .map(|value| Level::number(column, value))
        .collect()
}
