//! A model that is valid, but probably not what its author meant.

use mle_data::{Partition, Recipe};
use mle_dist::Regressors;

use super::Frame;
use crate::{Warning, WarningCode};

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
}
