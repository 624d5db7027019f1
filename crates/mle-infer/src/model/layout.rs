//! How the rows of a table become a model's regressors and response, frozen at the time of the fit.

use std::collections::BTreeMap;
use std::sync::Arc;

use mle_data::{
    Block, Buffer, Constants, DesignColumns, FormulaError, Intercept, Recipe, Table, Terms,
};
use mle_dist::{
    Builder, Data, Design, Equation, Family, Likelihood, Regressors, Role, Shape, Simulation,
};
use mle_expr::syntax::Syntax;
use serde::{Deserialize, Serialize};

use self::value_labels::ValueLabels;
use super::known::Known;
use super::parsed::Parsed;
use super::rows::{finite_numbers, numbers};
use super::{Choosers, Coding, Given, LongForm, Model};
use crate::Error;
use crate::random::{LOADINGS, RandomTerm};

mod value_labels;

/// How the rows of a table become a model's regressors and response. It freezes the levels and
/// transforms of the fit, so that new data are read in the same way.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    /// One for each part of the formula.
    parts: Vec<Recipe>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    nominal: Option<Recipe>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    membership: Option<Recipe>,
    /// The right side of the second formula, whose left side is `selected`.
    selection: Option<Recipe>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    nests: Vec<mle_dist::Nest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    random: Vec<RandomTerm>,
    response: Option<(Syntax, Coding)>,
    selected: Option<(Syntax, Coding)>,
    long: Option<LongForm>,
    simulation: Option<Simulation>,
    /// The data file's descriptions of its columns.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    labels: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "ValueLabels::is_empty")]
    value_labels: ValueLabels,
    #[serde(
        default,
        rename = "constants",
        skip_serializing_if = "Known::has_no_constants"
    )]
    pub(super) known: Known,
}

impl Layout {
    /// Learns from the rows of a fit. `terms` has an entry for each part, the selection's last.
    /// The other parts learn only from the `selected` rows. Some parts' `constants` may be known.
    pub(super) fn learn(
        parsed: &Parsed<'_>,
        family: &dyn Family,
        terms: &[Terms],
        constants: &[Constants],
        table: &Table,
        selected: Option<&[bool]>,
    ) -> Result<Self, Error> {
        let model = parsed.model;
        let known = &parsed.known;
        let coded = |kind, syntax: &Syntax, constants| {
            Ok::<_, Error>((
                syntax.clone(),
                Coding::learn(kind, syntax, constants, model, table)?,
            ))
        };
        let response = (parsed.response())
            .map(|response| coded(family.response(), response, &known.response))
            .transpose()?;
        let indicator = (parsed.selection.as_ref())
            .map(|(indicator, _)| coded(parsed.second_kind(), indicator, &known.indicator))
            .transpose()?;

        let shape = shape(parsed.parts.len(), response.as_ref());
        let equations = family.equations(&shape);
        let mut parts = Vec::new();
        for (index, terms) in terms.iter().enumerate() {
            let forbids = |equation: &Equation| {
                equation.part() == Some(index)
                    && !matches!(equation.regressors, Regressors::Part(_))
            };
            let mut grouped = parsed.grouped.iter().filter(|own| own.0 == index);
            let is_absorbed =
                grouped.any(|own| crate::absorbed::Effects::replaces_intercept(&own.1));
            let intercept = if is_absorbed || index < shape.parts && equations.iter().any(forbids) {
                Intercept::Never
            } else {
                Intercept::AsWritten
            };
            let seen = selected
                .filter(|_| index < shape.parts && !terms.is_plain(table))
                .map(|selected| {
                    let names: Vec<_> = terms
                        .variables()
                        .into_iter()
                        .chain(model.weight_column())
                        .collect();
                    table.clone().select(&names).filter(selected)
                });
            let table = seen.as_ref().unwrap_or(table);
            let constants = constants.get(index).cloned().unwrap_or_default();
            parts.push(terms.learn_given(table, intercept, model.weights_in(table), constants)?);
        }
        let mut others = parts.split_off(shape.parts).into_iter();
        let [nominal, membership] = [&parsed.nominal, &parsed.membership]
            .map(|own| own.as_ref().and_then(|_| others.next()));
        let selection = others.next();
        if let Some(second) = &selection {
            parsed.check_second(&parts[0], second)?;
        }
        if let Some(nominal) = &nominal {
            super::beside::check_nominal(&parts[0], nominal)?;
        }
        let usual = Simulation::default();
        Ok(Self {
            simulation: family.is_simulated().then(|| Simulation {
                draws: model.spec.draws.unwrap_or(usual.draws),
                seed: model.spec.seed.unwrap_or(usual.seed),
            }),
            value_labels: ValueLabels::of(parts.iter().chain(&selection), response.as_ref(), table),
            long: LongForm::learn(model, family, &parts, table)?,
            parts,
            nominal,
            membership,
            random: RandomTerm::learn(&parsed.grouped, model, table)?,
            nests: model.spec.parsed_nests()?,
            selection,
            response,
            selected: indicator,
            known: known.clone(),
            labels: table
                .columns()
                .iter()
                .filter_map(|column| Some((column.name().into(), column.label()?.into())))
                .collect(),
        })
    }

    /// What a part of the data must be told about the whole.
    pub(super) fn known(&self) -> Known {
        Known {
            indicator_coding: self.selected.as_ref().map(|(_, coding)| coding.clone()),
            ..self.known.clone()
        }
    }

    /// The columns whose levels would not survive being read as numbers, as `01` and `250.10`.
    pub(crate) fn coded_columns(&self) -> impl Iterator<Item = &str> {
        let is_code = |level: &mle_data::Level| {
            let number = level
                .name
                .parse::<f64>()
                .ok()
                .filter(|_| level.value.is_none());
            number.is_some_and(|number| number.to_string() != level.name)
        };
        let variables = self.recipes().flat_map(Recipe::variables);
        variables
            .filter_map(move |variable| match &variable.kind {
                mle_data::VariableKind::Factor { levels } if levels.iter().any(is_code) => {
                    Some(&*variable.name)
                }
                _ => None,
            })
            .chain(self.group_columns())
    }

    /// The data file's description of each column that has one, as Stata and SPSS keep them.
    pub fn labels(&self) -> &BTreeMap<String, String> {
        &self.labels
    }

    /// The shape from which the family makes its equations.
    pub fn shape(&self) -> Shape {
        let mut shape = shape(self.parts.len(), self.response.as_ref());
        if let Some((alternatives, base)) = self.long.as_ref().map(LongForm::outcomes) {
            (shape.outcomes, shape.base) = (alternatives.to_vec(), base);
        }
        shape.simulation = self.simulation.unwrap_or_default();
        (shape.nominal, shape.nests) = (self.nominal.is_some(), self.nests.clone());
        shape
    }

    /// How probabilities are simulated, if they are.
    pub fn simulation(&self) -> Option<Simulation> {
        self.simulation
    }

    /// How long data are read, if the model is of a choice among alternatives.
    pub fn long_form(&self) -> Option<&LongForm> {
        self.long.as_ref()
    }

    /// A table's rows by chooser and alternative, if the model reads long data. Each chooser is
    /// then one row of that table's [sample](crate::Fit::sample).
    pub fn choosers(&self, table: &Table) -> Result<Option<Choosers>, Error> {
        let arrange = |form| Choosers::arrange(form, table);
        self.long.as_ref().map(arrange).transpose()
    }

    /// The recipe of each part of the formula, then of each random term, and the selection's last.
    pub fn recipes(&self) -> impl Iterator<Item = &Recipe> {
        let random = self.random.iter().map(|own| &own.recipe);
        (self.parts.iter().chain(random)).chain(self.fixed_recipes().skip(self.parts.len()))
    }

    /// The recipes that an equation's predictors are built by.
    pub fn recipes_of(&self, equation: &Equation) -> impl Iterator<Item = &Recipe> + use<'_> {
        let is_random = equation.name == LOADINGS && equation.part().is_none();
        let random = self.random.iter().filter(move |_| is_random);
        (self.recipe_of(equation).into_iter()).chain(random.map(|own| &own.recipe))
    }

    /// The columns that name the groups of random effects.
    pub fn group_columns(&self) -> impl Iterator<Item = &str> {
        self.random
            .iter()
            .flat_map(|own| &own.grouping.0)
            .map(String::as_str)
    }

    pub(crate) fn random_terms(&self) -> &[RandomTerm] {
        &self.random
    }

    pub(super) fn fixed_recipes(&self) -> impl Iterator<Item = &Recipe> {
        let others = [&self.nominal, &self.membership, &self.selection];
        self.parts.iter().chain(others.into_iter().flatten())
    }

    /// The recipe that gives an equation its terms, if one does.
    pub fn recipe_of(&self, equation: &Equation) -> Option<&Recipe> {
        match equation.regressors {
            Regressors::Selection => self.selection.as_ref(),
            Regressors::CutPoints(_) => self.nominal.as_ref(),
            Regressors::Membership => self.membership.as_ref(),
            _ => self.parts.get(equation.part()?),
        }
    }

    /// The response as it was written and how it was coded, unless the family has none.
    pub fn response(&self) -> Option<(&Syntax, &Coding)> {
        self.response
            .as_ref()
            .map(|(syntax, coding)| (syntax, coding))
    }

    /// The response, and the left side of any second formula.
    pub(super) fn left_sides(&self) -> impl Iterator<Item = &Syntax> {
        self.response
            .iter()
            .chain(&self.selected)
            .map(|(syntax, _)| syntax)
    }

    /// What a message should call the column in a role.
    pub(super) fn name_of(&self, role: &Role, model: &Model) -> String {
        let given = model.columns.iter().find(|(given, _)| given == role);
        match (role, given, &self.response, &self.selected) {
            (_, Some((_, Given::Column(name))), ..) => name.clone(),
            (Role::Response, _, Some((syntax, _)), _) => syntax.to_string(),
            (_, _, _, Some((syntax, _))) if role.has_formula() => syntax.to_string(),
            _ => format!("{role:#}"),
        }
    }

    /// Starts a likelihood over `table` with the regressors that `columns` makes of each recipe.
    pub(crate) fn regressors(
        &self,
        family: &Arc<dyn Family>,
        table: &Table,
        columns: impl Fn(&Recipe, &Table) -> Result<DesignColumns, FormulaError>,
    ) -> Result<Builder<'static>, Error> {
        let mut builder = Likelihood::of(Arc::clone(family)).rows(table.rows());
        for recipe in &self.parts {
            builder = builder.regressors(design(recipe.names(), columns(recipe, table)?));
        }
        self.completed(builder, |recipe| {
            Ok(design(recipe.names(), columns(recipe, table)?))
        })
    }

    /// Adds a part after the formula's own.
    pub(crate) fn add_part(&mut self, recipe: Recipe) {
        self.parts.push(recipe);
    }

    /// The number of the formula's own parts, which come first among the [recipes](Self::recipes).
    pub(super) fn parts(&self) -> usize {
        self.parts.len()
    }

    /// Gives a builder all but the formula's own parts and the columns.
    pub(super) fn completed(
        &self,
        mut builder: Builder<'static>,
        design: impl Fn(&Recipe) -> Result<Design<'static>, Error>,
    ) -> Result<Builder<'static>, Error> {
        if let Some(recipe) = &self.nominal {
            builder = builder.nominal(design(recipe)?);
        }
        if let Some(recipe) = &self.membership {
            builder = builder.membership(design(recipe)?);
        }
        if let Some(recipe) = &self.selection {
            builder = builder.selection(design(recipe)?);
        }
        let shape = self.shape();
        Ok(builder
            .outcomes(shape.outcomes, shape.base)
            .nests(shape.nests)
            .simulation(shape.simulation))
    }

    /// The column in a role, from `table`.
    pub(crate) fn column(
        &self,
        role: &Role,
        model: &Model,
        table: &Table,
    ) -> Result<Option<Data<'static>>, Error> {
        let given = model
            .columns
            .iter()
            .find(|(given, _)| given == role)
            .map(|(_, given)| given);
        Ok(Some(match (role, given, &self.response, &self.selected) {
            (_, Some(given), ..) => given_column(role, given, table)?,
            (Role::Response, _, Some((syntax, coding)), _) => coding
                .apply(syntax, &self.known.response, table)?
                .into_parts()
                .into(),
            (_, _, _, Some((syntax, coding))) if role.has_formula() => coding
                .apply(syntax, &self.known.indicator, table)?
                .into_parts()
                .into(),
            (Role::Named(name), ..) if table.header().contains(name) => finite_numbers(
                table,
                table.column(name)?,
                "a log-likelihood needs numbers; compare it with a level, as in x == \"a\"",
            )?
            .into_parts()
            .into(),
            _ => return Ok(None),
        }))
    }
}

/// The column or number that an option gives to a role.
pub(super) fn given_column(
    role: &Role,
    given: &Given,
    table: &Table,
) -> Result<Data<'static>, Error> {
    Ok(match (role, given) {
        (_, Given::Number(number)) => (*number).into(),
        // An infinite limit or bound is simply an open one.
        (Role::Left | Role::Right | Role::Upper, Given::Column(name)) => {
            numbers(table.column(name)?, "a limit is a number")?
                .into_parts()
                .into()
        }
        (_, Given::Column(name)) => {
            finite_numbers(table, table.column(name)?, "a number is needed")?
                .into_parts()
                .into()
        }
    })
}

fn shape(parts: usize, response: Option<&(Syntax, Coding)>) -> Shape {
    let mut shape = Shape::default();
    shape.parts = parts;
    if let Some((outcomes, base)) = response.and_then(|(_, coding)| coding.outcomes()) {
        (shape.outcomes, shape.base) = (outcomes.to_vec(), base);
    }
    shape
}

/// A recipe's columns, or their derivatives `by` a variable.
pub(crate) fn columns(
    recipe: &Recipe,
    table: &Table,
    by: Option<&str>,
) -> Result<DesignColumns, FormulaError> {
    match by {
        None => recipe.build(table),
        Some(variable) => recipe.derivative(table, variable),
    }
}

pub(crate) fn design(names: &[String], columns: DesignColumns) -> Design<'static> {
    let design = columns
        .blocks
        .into_iter()
        .fold(Design::empty(), |design, block| {
            let names = &names[design.names().len()..][..block.width()];
            match block {
                Block::Intercept => design.constant(&names[0]),
                Block::Numeric(values) => design.column(&names[0], values.into_parts()),
                Block::Coded { codes, values, .. } => {
                    let slopes = values.map(|values| values.into_parts().into());
                    design.factor(names, codes.into_parts(), slopes)
                }
                Block::Zero { .. } => design.zeros(names),
            }
        });
    let offset = columns.offset.map(Buffer::into_parts);
    offset.into_iter().fold(design, Design::offset)
}
