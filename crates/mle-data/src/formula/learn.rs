//! From terms to a recipe: what each component is, and how each factor is coded in each term.

use mle_expr::{Graph, Syntax};
use rustc_hash::{FxHashMap, FxHashSet};

use super::compute::{Computer, bare, column, column_name, is_logical};
use super::factor::{FactorCall, crossed_columns};
use super::levels::levels_in;
use super::recipe::{Component, Member, Plan};
use super::text::TextTest;
use super::transform::{Lessons, Memory, Scrutiny};
use super::{
    Constants, FormulaError, FormulaErrorKind, Level, Population, Recipe, Terms, Variable,
    VariableKind, dates,
};
use crate::{Column, Table, Values, Weights};

/// Whether an equation can have an intercept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intercept {
    /// It has one unless the formula removes it.
    AsWritten,
    /// Something else plays its part, such as cut points. There is no intercept column, but
    /// factors still drop their base level.
    Never,
}

impl Terms {
    /// Freezes levels, `poly()` and `scale()` on the rows that a fit uses.
    pub fn learn(&self, table: &Table, intercept: Intercept) -> Result<Recipe, FormulaError> {
        self.learn_weighted(table, intercept, None)
    }

    /// As [`learn`](Self::learn), with each row counted as often as its frequency weight says.
    ///
    /// # Panics
    /// If there is not one weight for each row.
    pub fn learn_weighted(
        &self,
        table: &Table,
        intercept: Intercept,
        frequencies: Option<&[f64]>,
    ) -> Result<Recipe, FormulaError> {
        let weights = frequencies.map_or(Weights::Equal, Weights::Frequency);
        self.learn_given(table, intercept, weights, Constants::default())
    }

    /// As [`learn`](Self::learn), with weights of any kind and the constants that are already known.
    pub fn learn_given(
        &self,
        table: &Table,
        intercept: Intercept,
        weights: Weights<'_>,
        known: Constants,
    ) -> Result<Recipe, FormulaError> {
        for syntax in self.components.iter().chain(&self.offsets) {
            if syntax.as_name().is_none() {
                dates::check(table, syntax.root())?;
            }
        }
        let mut learner = Learner {
            table,
            weights,
            lessons: known.0,
        };
        let components = self
            .components
            .iter()
            .map(|syntax| learner.component(syntax));
        let components = components.collect::<Result<Vec<_>, _>>()?;
        for offset in &self.offsets {
            learner.compute(|computer| computer.expr(offset.root()).map(drop))?;
        }
        let constant_is_there = self.intercept || intercept == Intercept::Never;
        Recipe::try_from(Plan {
            intercept: self.intercept && intercept == Intercept::AsWritten,
            variables: self.describe_variables(table, &components)?,
            terms: self.members(&components, constant_is_there),
            components,
            offsets: self.offsets.clone(),
            constants: learner.lessons,
            dates: (table.columns().iter().filter(|column| column.is_date()))
                .map(|column| column.name().to_owned())
                .filter(|name| self.variables.contains(name))
                .collect(),
        })
    }

    /// Whether every term is made of plain numeric columns, so that any rows give the same recipe.
    pub fn is_plain(&self, table: &Table) -> bool {
        let is_numeric = |syntax: &Syntax| {
            let column = column_name(table, syntax.root()).and_then(|name| table.column(name).ok());
            column.is_some_and(|column| {
                matches!(column.values(), Values::Numbers(_)) && !column.is_date()
            })
        };
        self.offsets.is_empty() && self.components.iter().all(is_numeric)
    }

    /// R's rule of marginality: a factor drops its base level in a term if an earlier term holds
    /// the rest of that term. Without an intercept, the first factor of all keeps its base.
    fn members(&self, components: &[Component], mut constant_is_there: bool) -> Vec<Vec<Member>> {
        let mut earlier: FxHashSet<&[usize]> = FxHashSet::default();
        let mut coded = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            let mut keeps_base = |factor: usize| {
                let rest: Vec<_> = term.iter().copied().filter(|&c| c != factor).collect();
                let holds_rest = |other: &&[usize]| rest.iter().all(|c| other.contains(c));
                let covered =
                    rest.is_empty() || earlier.contains(&*rest) || earlier.iter().any(holds_rest);
                !std::mem::replace(&mut constant_is_there, true) || !covered
            };
            let member = |&component: &usize| Member {
                component,
                with_base: components[component].levels.is_some() && keeps_base(component),
            };
            coded.push(term.iter().map(member).collect());
            earlier.insert(term);
        }
        coded
    }

    fn describe_variables(
        &self,
        table: &Table,
        components: &[Component],
    ) -> Result<Vec<Variable>, FormulaError> {
        let mut factors = FxHashMap::default();
        let mut categorical = FxHashSet::default();
        for Component { expression, levels } in components {
            let node = expression.root();
            let values = FactorCall::of(node)?.map_or(node, |call| call.values);
            if let (Some(name), Some(levels)) = (bare(values).as_name(), levels) {
                factors.entry(name).or_insert(levels);
            }
            categorical.extend(crossed_columns(node));
            for test in node
                .descendants()
                .filter(|node| TextTest::of(table, *node).is_some())
            {
                categorical.extend(test.descendants().filter_map(|node| node.as_name()));
            }
        }
        let describe = |name: &String| {
            let column = table.categories(name).map_err(FormulaErrorKind::Column)?;
            let levels = match (column.values(), factors.get(&**name)) {
                (Values::Logical(_), _) => None,
                (_, Some(&levels)) => Some(levels.clone()),
                (Values::Numbers(_), _) if column.is_date() || !categorical.contains(&**name) => {
                    None
                }
                _ => levels_in(column),
            };
            let kind = match (levels, column.values()) {
                (Some(levels), _) => VariableKind::Factor { levels },
                (None, Values::Logical(_)) => VariableKind::Logical,
                (None, _) => VariableKind::Numeric,
            };
            let name = name.clone();
            Ok(Variable { name, kind })
        };
        self.variables.iter().map(describe).collect()
    }
}

struct Learner<'a> {
    table: &'a Table,
    weights: Weights<'a>,
    lessons: Lessons,
}

impl Learner<'_> {
    fn compute<T>(&mut self, work: impl FnOnce(&mut Computer<'_, '_>) -> T) -> T {
        let memory = Memory::Learning {
            lessons: &mut self.lessons,
            population: Population::Table(self.weights),
            scrutiny: Scrutiny::Strict,
        };
        work(&mut Computer::new(self.table, &Graph::new(), memory))
    }

    fn component(&mut self, syntax: &Syntax) -> Result<Component, FormulaError> {
        let (table, node) = (self.table, syntax.root());
        let truths = || vec![Level::logical(false), Level::logical(true)];
        let levels = if let Some(call) = FactorCall::of(node)? {
            Some(self.compute(|computer| call.levels(&*call.column(computer)?, Scrutiny::Strict))?)
        } else if let Some(name) = column_name(table, node) {
            let column = column(table, node, name)?;
            match column.values() {
                Values::Numbers(_) if !column.is_date() => None,
                Values::Logical(_) => Some(truths()),
                _ => Some(self.text_levels(syntax, column)?),
            }
        } else {
            // Translating learns the constants, and finds what is wrong with the expression.
            self.compute(|computer| computer.exprs(node).map(drop))?;
            is_logical(table, node).then(truths)
        };
        if let Some(few @ ([] | [_])) = levels.as_deref() {
            let kind = FormulaErrorKind::OneLevel {
                term: syntax.to_string(),
                level: few.first().map(|level| level.name.clone()),
            };
            return Err(FormulaError::at(node, kind));
        }
        let expression = syntax.clone();
        Ok(Component { expression, levels })
    }

    /// The levels of a column of text or dates that nobody asked to be a factor.
    fn text_levels(&self, syntax: &Syntax, column: &Column) -> Result<Vec<Level>, FormulaError> {
        let found = levels_in(column);
        let rows = match self.weights {
            Weights::Frequency(weights) => weights.iter().sum::<f64>() as usize,
            _ => column.len() - column.missing(),
        };
        let levels = found.as_ref().map_or(0, Vec::len);
        if (levels >= 10 && 2 * levels > rows) || (levels >= 5 && levels == rows) {
            let (is_date, column, term) =
                (column.is_date(), column.name().into(), syntax.to_string());
            let kind = match is_date {
                true => FormulaErrorKind::ManyDates {
                    column,
                    term,
                    levels,
                    rows,
                },
                false => FormulaErrorKind::LooksLikeId {
                    column,
                    term,
                    levels,
                    rows,
                },
            };
            return Err(FormulaError::at(syntax.root(), kind));
        }
        FactorCall::implied(syntax.root()).arrange(found, column, Scrutiny::Strict)
    }
}
