//! What is asked of each row: the expected value, or any other quantity.

mod range;
mod wording;

use std::sync::Arc;

use mle_data::{Recipe, Table, Values, VariableKind};
use mle_dist::law::Law;
use mle_dist::{Equation, Expr, Family, Graph, Order, Role, Row, Sample};
use mle_expr::syntax::Syntax;
use mle_infer::{Fit, Given, Random, RandomError, RandomView, Warning};

use super::QuantityError;
use super::columns::head;
use super::law_term::{LawTerm, Points, is_isolated, law_at};
use super::open::{self, OpenTerms};
use super::scope::{Distribution, EXPECTED, FUNCTIONS, Names, predictor_names};
use crate::Error;

pub(super) use range::Range;

/// A quantity, as an expression in a model's row.
pub(super) struct Measure<'f> {
    pub fit: &'f Fit,
    /// The fitted parameters of its samples, with any absorbed effects.
    pub sample_values: &'f [f64],
    pub family: Arc<dyn Family>,
    /// What it makes of random effects, if the model has any.
    pub random: Option<RandomView<'f>>,
    /// Whether it names an equation, and so is a function of given random effects.
    names_predictor: bool,
    pub equations: Vec<Equation>,
    pub written: Syntax,
    /// The columns of the data that it names.
    pub columns: Vec<String>,
    /// The outcomes, if it has a value for each.
    pub outcomes: Option<Vec<String>>,
    pub distribution: Distribution,
    pub range: Range,
    /// What it is, in words.
    pub label: String,
    /// As written, with a name in place of each comparison with text.
    numeric: Syntax,
    law_terms: Vec<LawTerm>,
    /// Whether it depends on each equation.
    pub uses_equation: Vec<bool>,
    /// The family's columns that it depends on.
    roles: Vec<Role>,
    /// Whether it depends on what was observed in a row, as a posterior class does.
    pub observes: bool,
    open_terms: OpenTerms,
}

/// The syntax of a quantity, which is the expected value unless one is given.
pub(super) fn parse(quantity: Option<&str>) -> Result<Syntax, Error> {
    Ok(Syntax::parse(quantity.unwrap_or(EXPECTED))?)
}

/// The columns of the data that a model needs to give a row's distribution.
pub(super) fn model_columns(fit: &Fit) -> impl Iterator<Item = &str> {
    let variables = fit.layout().recipes().flat_map(Recipe::variables);
    let given = given_columns(fit).map(|(_, name)| name);
    variables
        .map(|variable| variable.name.as_str())
        .chain(absorbed_columns(fit))
        .chain(given)
}

/// The columns that name absorbed levels, and those in their slopes.
pub(super) fn absorbed_columns(fit: &Fit) -> impl Iterator<Item = &str> {
    let terms = fit.absorbed().into_iter().flat_map(|own| &own.terms);
    terms
        .flat_map(|own| own.columns.iter().chain(&own.slope_columns))
        .map(String::as_str)
}

/// The columns that tell the chooser and the alternative of a row of long data.
pub(super) fn placing_columns(fit: &Fit) -> impl Iterator<Item = &str> {
    let long = fit.layout().long_form().into_iter();
    long.flat_map(|long| [long.id()].into_iter().chain(long.alt()))
}

/// The columns that were given to the family, but for those that are part of the response.
pub(super) fn given_columns(fit: &Fit) -> impl Iterator<Item = (&Role, &str)> {
    fit.model().given().iter().filter_map(|given| match given {
        (_, Given::Number(_)) => None,
        (role, _) if role.is_outcome() => None,
        (role, Given::Column(name)) => Some((role, name.as_str())),
    })
}

impl<'f> Measure<'f> {
    /// Reads a quantity over the model's equations and the columns of `table`.
    pub fn new(fit: &'f Fit, written: Syntax, table: &Table) -> Result<Self, Error> {
        Self::under(None, fit, written, table)
    }

    /// The same, where random effects need not be averaged over.
    pub fn under(
        random: Option<Random>,
        fit: &'f Fit,
        written: Syntax,
        table: &Table,
    ) -> Result<Self, Error> {
        for variable in fit.layout().recipes().flat_map(Recipe::variables) {
            match variable.kind {
                VariableKind::Factor { .. } => table.categories(&variable.name)?,
                _ => table.column(&variable.name)?,
            };
        }
        for name in placing_columns(fit).chain(absorbed_columns(fit)) {
            table.categories(name)?;
        }
        for (_, name) in given_columns(fit) {
            table.column(name)?;
        }
        let (random, empty) = (fit.random_view(random, table)?, head(table, 0));
        let family = random
            .as_ref()
            .map_or_else(|| fit.family(), |own| Ok(own.family()))?;
        let (bare, graph) = (fit.sample(&empty)?, Graph::new());
        let (equations, row) = (family.equations(bare.shape()), bare.row(&graph));
        let predictors = predictor_names(&equations, bare.shape().outcomes.len());
        let quantities = family.quantities(&row);
        let is_column = |name: &&str| {
            let is_models = predictors.iter().any(|(own, _)| own == name)
                || quantities.iter().any(|own| own.name == *name)
                || *name == EXPECTED;
            !is_models && table.header().iter().any(|column| column == name)
        };
        let columns: Vec<_> = written
            .names()
            .into_iter()
            .filter(is_column)
            .map(str::to_owned)
            .collect();
        let typical = typical_law(&*family, &bare);
        let distribution = match &typical {
            _ if family.probabilities(&row).is_some() => Distribution::Categories,
            Some(law) if is_isolated(&**law, law.quantile(0.5)) => Distribution::Counts,
            Some(_) => Distribution::Continuous,
            None => Distribution::Unknown,
        };
        let mut measure = Self {
            fit,
            sample_values: fit.sample_values()?,
            family: Arc::clone(&family),
            random,
            names_predictor: (written.names().iter())
                .any(|name| predictors.iter().any(|own| own.0 == *name)),
            numeric: mle_data::hoist_text_in_new_data(&written, &empty)?.0,
            uses_equation: vec![false; equations.len()],
            equations: equations.clone(),
            written,
            columns,
            outcomes: None,
            distribution,
            range: Range::Any,
            label: String::new(),
            law_terms: Vec::new(),
            roles: Vec::new(),
            observes: false,
            open_terms: OpenTerms::default(),
        };
        measure.range = measure.find_range(&bare, &quantities, typical.as_deref());
        measure.label = measure.describe(&row, table);
        measure.survey(&measure.sample(&empty)?)?;
        Ok(measure)
    }

    /// Translates the quantity once, to find its faults and what it depends on.
    fn survey(&mut self, sample: &Sample<'_>) -> Result<(), Error> {
        let graph = Graph::new();
        let row = sample.row(&graph);
        let mut names = self.names(&row, 0);
        let translated = self.numeric.root().to_expr_in(&graph, &mut names);
        translated.map_err(|error| self.explain(error, &row))?;
        let outcomes = names.is_by_outcome.then(|| row.shape().outcomes.clone());
        (self.law_terms, self.outcomes) = (names.law_terms, outcomes);
        if self.random.is_some() && self.names_predictor && self.is_numerical() {
            let what = "a quantity of both an equation and the response's distribution";
            let why =
                "they are averaged over the effects in different ways; ask for each by itself";
            return Err(mle_infer::Error::from(RandomError::Unsupported { what, why }).into());
        }
        let inputs = match self.law_terms[..] {
            [] => self
                .values(&row)
                .into_iter()
                .flat_map(Expr::inputs)
                .collect(),
            _ => Vec::from_iter(0..sample.predictors() + row.shape().roles.len()),
        };
        for input in inputs {
            match input.checked_sub(sample.predictors()) {
                None => self.uses_equation[sample.equation_of(input)] = true,
                Some(column) => self.roles.push(row.shape().roles[column].clone()),
            }
        }
        self.observes = self.law_terms.is_empty() && self.roles.contains(&Role::Response);
        Ok(())
    }

    fn names<'s, 'g>(&'s self, row: &'s Row<'g>, outcome: usize) -> Names<'s, 'g> {
        Names {
            family: &*self.family,
            equations: &self.equations,
            distribution: self.distribution,
            row,
            is_alone: self.written.as_name().is_some(),
            outcome,
            is_by_outcome: false,
            law_terms: Vec::new(),
        }
    }

    /// The function of the response's distribution that is the whole quantity, if one is.
    fn called(&self) -> Option<&'static str> {
        FUNCTIONS
            .into_iter()
            .find(|name| self.written.root().as_call(name).is_some())
    }

    fn outcome_is_category(&self) -> bool {
        self.distribution == Distribution::Categories
    }

    /// Whether it is the default quantity.
    pub fn is_expected(&self) -> bool {
        self.written.as_name() == Some(EXPECTED)
    }

    /// Whether it asks something of the distribution that has no expression.
    pub fn is_numerical(&self) -> bool {
        !self.law_terms.is_empty()
    }

    /// Whether it moves in jumps, so that derivatives say nothing about it.
    pub fn jumps(&self) -> bool {
        let is_quantile = |term: &LawTerm| matches!(term, LawTerm::Quantile(_));
        self.distribution == Distribution::Counts && self.law_terms.iter().any(is_quantile)
    }

    /// The name of each of its values: one for each outcome, or a single one without a name.
    pub fn outcome_names(&self) -> Vec<Option<String>> {
        let named = |outcomes: &Vec<String>| outcomes.iter().cloned().map(Some).collect();
        self.outcomes.as_ref().map_or_else(|| vec![None], named)
    }

    /// The recipes of the equations that it depends on.
    pub fn recipes(&self) -> impl Iterator<Item = &'f Recipe> {
        let used = self
            .equations
            .iter()
            .zip(&self.uses_equation)
            .filter(|(_, used)| **used);
        used.flat_map(|(equation, _)| self.fit.layout().recipes_of(equation))
    }

    /// The roles through which it depends on a column directly, and not by way of an equation.
    pub fn roles_of(&self, column: &str) -> Vec<Role> {
        let given = given_columns(self.fit).filter(|(_, name)| *name == column);
        let roles = given
            .map(|(role, _)| role.clone())
            .chain([Role::Named(column.to_owned())]);
        roles.filter(|role| self.roles.contains(role)).collect()
    }

    /// The columns of the data that it depends on.
    pub fn needs(&self) -> Vec<&str> {
        let variables = self
            .recipes()
            .flat_map(Recipe::variables)
            .map(|own| own.name.as_str());
        let given = given_columns(self.fit).filter(|(role, _)| self.roles.contains(role));
        let own = self.columns.iter().map(String::as_str);
        // An open interval or a row that is not selected lacks some of them, and is none the worse.
        let is_whole =
            self.family.bounds().is_none() && !self.family.roles().contains(&Role::Selected);
        let observed =
            (self.fit.outcome_columns().into_iter()).filter(|_| self.observes && is_whole);
        variables
            .chain(observed)
            .chain(given.map(|(_, name)| name))
            .chain(absorbed_columns(self.fit).filter(|_| self.uses_equation[0]))
            .chain(own)
            .collect()
    }

    /// A table's rows under the model, with the columns that the quantity names.
    pub fn sample(&self, table: &Table) -> Result<Sample<'static>, Error> {
        let is_logsum = self.fit.layout().long_form().is_some()
            && self.written.names().contains(&mle_dist::Quantity::LOGSUM);
        let sample = match is_logsum {
            true => (self.fit.sample_of_levels(table)?).ok_or(QuantityError::NoLogsum)?,
            false => self.fit.sample(table)?,
        };
        // A log-density gives the probability of a count only if the row has a place for one.
        let mut sample = sample.with_column(Role::Response, f64::NAN);
        if self.observes {
            sample = self.fit.with_outcomes(sample, table)?;
        }
        // A linear regression's variance is taken with the correction that its errors have.
        let shift = self.fit.variance_factor().ln();
        if shift > 0.0 {
            let own = sample.offset_of(1);
            let offset = (0..table.rows()).map(|row| shift + own.map_or(0.0, |own| own[row]));
            let offset = Vec::from_iter(offset);
            sample = sample.with_offset(1, Some(offset.into()));
        }
        let mut columns = mle_data::hoist_text_in_new_data(&self.written, table)?.1;
        for name in self
            .numeric
            .names()
            .into_iter()
            .filter(|name| self.columns.iter().any(|own| own == name))
        {
            columns.push(table.column(name)?.clone());
        }
        for column in columns {
            let (Values::Numbers(numbers) | Values::Logical(numbers)) = column.values() else {
                let expected = "it is text, so compare it with a level, as in x == \"a\"";
                return Err(QuantityError::Malformed {
                    text: column.name().to_owned(),
                    expected,
                }
                .into());
            };
            sample = sample.with_column(
                Role::Named(column.name().to_owned()),
                numbers.clone().into_parts(),
            );
        }
        let sample = self.open_terms.mark(self.fit, sample)?;
        Ok(match self.random.as_ref().filter(|_| table.rows() > 0) {
            Some(random) => random.sample(sample, table)?,
            None => sample,
        })
    }

    /// The values of the parameters of its [samples](Self::sample).
    pub fn parameters(&self) -> Vec<f64> {
        (self.random.as_ref()).map_or_else(|| self.sample_values.to_vec(), RandomView::values)
    }

    /// A value's standard error in each row, from a root of the fit's covariance and this share of
    /// the errors of the groups' own effects.
    pub fn std_errors(
        &self,
        sample: &Sample<'_>,
        value: Expr<'_>,
        root: mle_infer::CompactRoot<'_>,
        share: f64,
    ) -> Vec<f64> {
        let at = self.parameters();
        match &self.random {
            Some(own) => sample.std_errors(value, &at, own.root(root.whole(), share).as_ref()),
            None => root.std_errors(sample, value, &at),
        }
    }

    /// Explains why a result is `lacking`, if some sample had rows that the fit leaves open.
    pub fn open_warning(&self, lacking: &str) -> Option<Warning> {
        self.open_terms.warning(self.fit, lacking)
    }

    /// The sample, made ready for [`values`](Self::values) and their derivatives by the predictors
    /// up to `order`. If the quantity [is numerical](Self::is_numerical), that holds only at
    /// these parameters.
    pub fn expanded(
        &self,
        sample: &Sample<'static>,
        parameters: &[f64],
        order: Order,
    ) -> Sample<'static> {
        if !self.is_numerical() {
            return sample.clone();
        }
        let points = Points::of(sample, parameters);
        let order = if self.jumps() { Order::Value } else { order };
        let columns = self
            .law_terms
            .iter()
            .flat_map(|term| term.coefficients(&*self.family, &points, order));
        columns.fold(sample.clone(), |sample, (role, values)| {
            sample.with_column(role, values)
        })
    }

    /// The quantity in a row of an [expanded](Self::expanded) sample, for each of its outcomes.
    pub fn values<'g>(&self, row: &Row<'g>) -> Vec<Expr<'g>> {
        let values = self.finite_values(row);
        match self.is_open(row) {
            Some(is_open) => Vec::from_iter(
                values
                    .into_iter()
                    .map(|value| value * is_open.select(f64::NAN, 1.0)),
            ),
            None => values,
        }
    }

    /// Whether the quantity in a row rests on the placeholder of a collinear term; none if it does
    /// in no row.
    pub fn is_open<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let mut flags = open::flags(row);
        flags.retain(|&(predictor, _)| self.uses_predictor(row, predictor));
        let is_open = flags.iter().map(|own| own.1).reduce(Expr::max)?;
        if !self.fit.is_limit() || self.is_numerical() {
            return Some(is_open);
        }
        // An infinite predictor can make an open one irrelevant, as a hurdle that none clear does.
        let (values, mut changes) = (self.translate(row), Vec::new());
        for step in [-4.0, 4.0] {
            for &(predictor, flag) in &flags {
                let mut predictors = row.all_predictors().to_vec();
                predictors[predictor] = predictors[predictor] + step * flag;
                let moved = self.translate(&row.with_predictors(&predictors));
                changes.extend(
                    moved
                        .into_iter()
                        .zip(&values)
                        .map(|(moved, &value)| (moved - value).abs().gt(1e-12 * value.abs())),
                );
            }
        }
        changes.into_iter().reduce(Expr::max)
    }

    /// As [`is_open`](Self::is_open), for the response's distribution as well as the quantity.
    pub fn is_law_open<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        let others = open::flags(row).into_iter();
        let others = others.filter(|&(predictor, _)| !self.uses_predictor(row, predictor));
        others
            .map(|own| own.1)
            .chain(self.is_open(row))
            .reduce(Expr::max)
    }

    fn uses_predictor(&self, row: &Row<'_>, predictor: usize) -> bool {
        let uses = |value: Expr<'_>| value.inputs().into_iter().any(|own| own == predictor);
        self.is_numerical() || self.translate(row).into_iter().any(uses)
    }

    fn finite_values<'g>(&self, row: &Row<'g>) -> Vec<Expr<'g>> {
        let values = self.translate(row);
        let Some(further) = self.fit.further(row) else {
            return values;
        };
        // In a limit, a value that grows with the stand-in for infinity is no estimate.
        let settled = |(value, further): (Expr<'g>, Expr<'g>)| {
            value
                * (further - value)
                    .abs()
                    .le(1e-6 * (1.0 + value.abs()))
                    .select(1.0, f64::NAN)
        };
        values
            .into_iter()
            .zip(self.translate(&further))
            .map(settled)
            .collect()
    }

    fn translate<'g>(&self, row: &Row<'g>) -> Vec<Expr<'g>> {
        let under = |family: &dyn Family, row: &Row<'g>, outcome| {
            let mut names = Names {
                family,
                ..self.names(row, outcome)
            };
            let value = self.numeric.root().to_expr_in(row.graph(), &mut names);
            value.expect("the quantity has been translated before")
        };
        let translate = |outcome| match self.random.as_ref().filter(|_| self.names_predictor) {
            Some(random) => random.average(row, |row| under(random.inner_family(), row, outcome)),
            None => under(&*self.family, row, outcome),
        };
        (0..self.outcomes.as_ref().map_or(1, Vec::len))
            .map(translate)
            .collect()
    }
}

/// The family's distribution at harmless inputs, which shows what kind of values it has.
fn typical_law(family: &dyn Family, sample: &Sample<'_>) -> Option<Box<dyn Law>> {
    let columns = sample.shape().roles.iter().map(|role| match role {
        Role::Left => f64::NEG_INFINITY,
        Role::Right => f64::INFINITY,
        _ => 1.0,
    });
    let inputs: Vec<_> = vec![0.0; sample.predictors()]
        .into_iter()
        .chain(columns)
        .collect();
    law_at(family, sample.shape(), &inputs)
}
