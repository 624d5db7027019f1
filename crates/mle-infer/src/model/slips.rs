//! A model that is valid, but probably not what its author meant.

use mle_data::{Partition, Recipe};
use mle_dist::{Data, Regressors, Role};

use super::Frame;
use crate::setting::ENDOGENOUS;
use crate::{Warning, WarningCode, listed};

/// A column with this many values, each in a few rows, may well name groups.
const MANY_VALUES: usize = 10;

impl Frame {
    /// In fixest, `y ~ x | firm` has fixed effects. Here it lets a scale depend on `firm`.
    pub(crate) fn groups_in_scale(&self) -> Option<Warning> {
        let equations = self.likelihood.equations();
        let is_scale = |own: &&mle_dist::Equation| {
            own.regressors == Regressors::Part(1) && own.name.starts_with("log_")
        };
        let scale = equations.iter().find(is_scale)?;
        let (mean, recipe) = (self.layout.recipes().next()?, self.layout.recipe_of(scale)?);
        let names = Vec::from_iter(recipe.variables().iter().map(|own| own.name.as_str()));
        let is_bare = |recipe: &Recipe| recipe.terms().all(|(label, _)| names.contains(&&*label));
        let names_groups = |name: &&str| {
            let Ok(column) = self.table.categories(name) else {
                return false;
            };
            let is_whole =
                (column.as_numbers()).is_none_or(|all| all.iter().all(|x| x.fract() == 0.0));
            is_whole && (MANY_VALUES..=column.len() / 2).contains(&Partition::of([column]).count())
        };
        let is_likely = is_bare(recipe)
            && !recipe.has_offset()
            && names.iter().all(|name| !mean.usage(name).any())
            && names.iter().any(names_groups);
        let effects = Vec::from_iter(names.iter().map(|name| format!("fe({name})"))).join(" + ");
        let message = format!(
            "the terms after `|` are those of the equation `{}`; for fixed effects, as in fixest, write + {effects} instead. To keep this model without the warning, wrap a term in I()",
            scale.name
        );
        is_likely.then(|| Warning::new(WarningCode::GroupsInScale, message).columns(names))
    }

    /// Stata adds the exogenous regressors to a first stage, which here has only what is written.
    pub(crate) fn doubts_of_first_stage(&self) -> Vec<Warning> {
        let equations = self.likelihood.equations();
        let stage = equations
            .iter()
            .find(|own| own.regressors == Regressors::Selection);
        let (Some(Data::Column(values)), Some(main), Some(stage)) = (
            self.likelihood.sample().column(&Role::Endogenous),
            self.layout.recipes().next(),
            stage.and_then(|own| self.layout.recipe_of(own)),
        ) else {
            return Vec::new();
        };
        let explained = Vec::from_iter(self.layout.left_sides().flat_map(|own| own.names()));
        let names = main.variables().iter().map(|own| own.name.as_str());
        let lacking =
            Vec::from_iter(names.filter(|own| !explained.contains(own) && !stage.usage(own).any()));
        let mut doubts = Vec::new();
        if !lacking.is_empty() {
            let message = format!(
                "the first stage lacks {}; the estimates are biased unless the endogenous regressor is unrelated to what it lacks. Add every exogenous regressor to {ENDOGENOUS}, as Stata does",
                listed(&lacking)
            );
            doubts.push(Warning::new(WarningCode::FirstStage, message).columns(lacking));
        }
        if values.iter().all(|&own| own == 0.0 || own == 1.0) {
            let message = "the endogenous regressor is 0 or 1, so its error cannot be normal and the estimates are biased; `biprobit` suits a binary one";
            doubts.push(Warning::new(WarningCode::FirstStage, message));
        }
        doubts
    }
}
