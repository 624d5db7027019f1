//! The formulas that options give beside the main one: that of a second outcome, an ordered model's
//! nominal terms, and the terms of a mixture's shares.

use std::sync::Arc;

use mle_data::{Formula, Part, Recipe, Table};
use mle_dist::families::Mixture;
use mle_dist::{Family, INTERCEPT, Nest, ResponseKind, Role, Sample};
use mle_expr::syntax::Syntax;

use super::Model;
use super::parsed::Parsed;
use crate::{Error, ModelError, Spec};

impl Spec {
    /// The second formulas that are given, each after the role of its left side.
    pub(crate) fn second_formulas(&self) -> impl Iterator<Item = (Role, &str)> {
        let all = [
            (Role::Selected, &self.selection),
            (Role::Second, &self.second),
            (Role::Endogenous, &self.endogenous),
        ];
        (all.into_iter()).filter_map(|(role, text)| Some((role, text.as_deref()?)))
    }

    /// Whether it asks for two or more classes.
    pub(crate) fn is_mixture(&self) -> bool {
        self.classes.is_some_and(|classes| classes != 1)
    }

    pub(super) fn parsed_nests(&self) -> Result<Vec<Nest>, Error> {
        Ok((self.nests.as_deref()).map_or(Ok(Vec::new()), Nest::parse_all)?)
    }
}

impl Model {
    /// Gives the formula of a second binary outcome, as in `"insured ~ age"`.
    pub fn second(mut self, formula: impl Into<String>) -> Self {
        self.spec.second = Some(formula.into());
        self
    }

    /// Gives the formula of an endogenous regressor, as in `"income ~ age + instrument"`.
    pub fn endogenous(mut self, formula: impl Into<String>) -> Self {
        self.spec.endogenous = Some(formula.into());
        self
    }

    /// Gives terms on which each cut point of an ordered model has a slope of its own.
    pub fn nominal(mut self, terms: impl Into<String>) -> Self {
        self.spec.nominal = Some(terms.into());
        self
    }

    /// Groups the alternatives of a nested logit, as in `"public: bus, train; own: car"`.
    pub fn nests(mut self, nests: impl Into<String>) -> Self {
        self.spec.nests = Some(nests.into());
        self
    }

    /// Makes the model a finite mixture of so many classes.
    pub fn classes(mut self, classes: usize) -> Self {
        self.spec.classes = Some(classes);
        self
    }

    /// Gives the terms that a mixture's shares depend on.
    pub fn membership(mut self, terms: impl Into<String>) -> Self {
        self.spec.membership = Some(terms.into());
        self
    }

    /// Says how a Cox model counts failures at the same time.
    pub fn ties(mut self, ties: crate::Ties) -> Self {
        self.spec.ties = Some(ties);
        self
    }

    /// The model's family, given that of one class.
    pub(super) fn of_classes(&self, family: Arc<dyn Family>) -> Result<Arc<dyn Family>, Error> {
        Ok(match self.spec.classes {
            None | Some(1) => family,
            Some(classes) => Arc::new(Mixture::new(family, classes)?),
        })
    }
}

/// The terms that an option gives, with or without a `~` before them.
pub(super) fn terms(text: Option<&str>) -> Result<Option<Part>, Error> {
    let Some(text) = text else { return Ok(None) };
    let formula = Formula::parse(&format!("~ {}", text.trim().trim_start_matches('~')))?;
    match formula.parts() {
        [part] => Ok(Some(part.clone())),
        _ => Err(ModelError::OnePartOnly {
            formula: text.to_owned(),
        }
        .into()),
    }
}

impl Parsed<'_> {
    /// How the left side of the second formula is read.
    pub(super) fn second_kind(&self) -> ResponseKind {
        match self.model.spec.endogenous {
            Some(_) => ResponseKind::Numeric,
            None => ResponseKind::Binary,
        }
    }

    /// The indicator of selection, if that is what the second formula explains.
    pub(super) fn indicator(&self) -> Option<&Syntax> {
        let (left, _) = self.selection.as_ref()?;
        self.model.spec.selection.is_some().then_some(left)
    }

    /// Refuses formulas that do not go together. `main` and `second` are their right sides.
    pub(super) fn check_second(&self, main: &Recipe, second: &Recipe) -> Result<(), ModelError> {
        let (Some((left, _)), Some(response)) = (&self.selection, self.response()) else {
            return Ok(());
        };
        let uses = |recipe: &Recipe, left: &Syntax| {
            (left.names().iter()).all(|name| recipe.usage(name).any())
        };
        let (column, spec) = (left.to_string(), &self.model.spec);
        if spec.second.is_some() && uses(main, left) {
            return Err(match uses(second, response) {
                true => ModelError::Simultaneous { column },
                false => ModelError::SecondComesFirst { column },
            });
        } else if spec.endogenous.is_none() {
            return Ok(());
        }
        let is_excluded = |name: &String| name != INTERCEPT && !main.names().contains(name);
        match (uses(main, left), second.names().iter().any(is_excluded)) {
            _ if uses(second, response) => Err(ModelError::Simultaneous { column }),
            (false, _) => Err(ModelError::NotARegressor { column }),
            (true, false) => Err(ModelError::NoInstrument { column }),
            (true, true) => Ok(()),
        }
    }
}

/// Refuses nominal terms that leave the cut points or the slopes without a meaning.
pub(super) fn check_nominal(main: &Recipe, nominal: &Recipe) -> Result<(), ModelError> {
    if nominal
        .names()
        .first()
        .is_none_or(|first| first != INTERCEPT)
    {
        return Err(ModelError::NominalWithoutIntercept);
    }
    match (nominal.names().iter()).find(|name| main.names().contains(name)) {
        Some(term) => Err(ModelError::NominalTwice { term: term.clone() }),
        None => Ok(()),
    }
}

impl crate::Fit {
    /// The columns of the data that tell what was observed in a row, and that it cannot do without.
    pub fn outcome_columns(&self) -> Vec<&str> {
        let given = self.model.given().iter().filter_map(|own| match own {
            (role, crate::Given::Column(name)) if role.is_outcome() => Some(name.as_str()),
            _ => None,
        });
        self.layout
            .left_sides()
            .flat_map(Syntax::names)
            .chain(given)
            .collect()
    }

    /// A table's [sample](Self::sample) with what was observed in each row.
    pub fn with_outcomes(
        &self,
        mut sample: Sample<'static>,
        table: &Table,
    ) -> Result<Sample<'static>, Error> {
        let roles = self.family()?.roles().into_iter().filter(Role::is_outcome);
        for role in roles.chain([Role::Response]) {
            let Some(mut data) = self.layout.column(&role, &self.model, table)? else {
                continue;
            };
            if let Some((choosers, (response, _))) =
                self.layout.choosers(table)?.zip(self.layout.response())
            {
                let marks = Vec::from_iter((0..table.rows()).map(|row| data.at(row)));
                data = choosers.choices(table, response, &marks)?.into();
            }
            sample = sample.with_column(role, data);
        }
        Ok(sample)
    }
}
