//! Factors with many levels and few rows in each, whose parameters are *incidental*: more data
//! would bring more of them, so their noise never leaves the other estimates.

use std::ops::Range;

use mle_data::{Recipe, VariableKind};
use mle_dist::{Graph, Likelihood, Role, Rows};

use crate::estimate::space::{Linear, Space};
use crate::{Error, Estimate, Layout, Status, Vcov, Warning, WarningCode};

const MANY_LEVELS: usize = 30;
const FEW_ROWS: f64 = 20.0;

/// A term of a model with a parameter for each of many levels.
struct Effects {
    label: String,
    levels: usize,
    equation: usize,
    positions: Range<usize>,
}

impl Effects {
    fn all(layout: &Layout, likelihood: &Likelihood<'_>) -> Vec<Self> {
        let mut all = Vec::new();
        for (index, equation) in likelihood.equations().iter().enumerate() {
            let first = equation.positions(likelihood.parameters()).next();
            let Some((recipe, first)) = layout.recipe_of(equation).zip(first) else {
                continue;
            };
            all.extend(wide_terms(recipe).map(|(label, levels, columns)| Self {
                label,
                levels,
                equation: index,
                positions: first + columns.start..first + columns.end,
            }));
        }
        all
    }
}

/// The label, levels and columns of each term that has many levels.
fn wide_terms(recipe: &Recipe) -> impl Iterator<Item = (String, usize, Range<usize>)> {
    let wide = (recipe.terms()).filter(|(_, columns)| columns.len() + 1 >= MANY_LEVELS);
    wide.filter_map(|(label, columns)| {
        let factors = recipe.variables().iter().filter_map(|own| match &own.kind {
            _ if !recipe.columns_of(&own.name).contains(&columns.start) => None,
            VariableKind::Factor { levels } => Some(levels.len()),
            // As in `factor(floor(x))`, whose levels only the columns tell.
            _ => recipe.usage(&own.name).stepped.then_some(columns.len() + 1),
        });
        let levels = factors.reduce(usize::saturating_mul)?;
        let levels = levels.min(columns.len() + 1);
        (levels >= MANY_LEVELS).then_some((label, levels, columns))
    })
}

/// The warning for a term whose levels share so many `observations`, if those are too few.
pub(crate) fn short_groups(term: &str, levels: usize, observations: f64) -> Option<Warning> {
    let each = observations / levels as f64;
    let message = format!(
        "`{term}` has {levels} levels with {each:.1} observations each, too few to estimate a parameter for each without bias in the other estimates, which their intervals do not allow for. Condition on the groups with strata() in a logit, or treat them as random effects, as in (1 | g)"
    );
    let warning = Warning::new(WarningCode::IncidentalParameters, message);
    (levels >= MANY_LEVELS && each < FEW_ROWS).then(|| warning.terms([term]).count(levels))
}

impl Estimate {
    /// For a `normal` model with a factor of 30 levels or more and under 20 rows a level, `n / (n - A)`,
    /// where `A` is the rank of such factors; otherwise 1. The maximum's variance is too small by this
    /// factor, and likelihood-ratio and score statistics are too large by it.
    pub fn variance_factor(&self) -> f64 {
        self.nobs as f64 / (self.nobs - self.incidental as u64) as f64
    }

    /// Corrects a linear regression for its incidental parameters, and warns where they bias.
    pub(crate) fn allow_for_incidental(
        &mut self,
        layout: &Layout,
        likelihood: &Likelihood<'_>,
        rows: &Rows<'_>,
    ) -> Result<(), Error> {
        let mut effects = Effects::all(layout, likelihood);
        if effects.is_empty() {
            return Ok(());
        }
        let (sample, graph, family) = (likelihood.sample(), Graph::new(), likelihood.family());
        let rows = match sample.row(&graph).column(&Role::Trials) {
            Some(trials) => {
                let [trials, weight] = rows.sum_each([trials, graph.constant(1.0)], &[])?;
                self.nobs as f64 * trials / weight
            }
            None => self.nobs as f64,
        };
        effects.retain(|own| rows < FEW_ROWS * own.levels as f64);
        let is_harmless = family.tolerates_incidental_parameters();
        let (harmless, biasing): (Vec<_>, Vec<_>) = effects
            .into_iter()
            .partition(|own| is_harmless && own.equation == 0);
        if family.is_linear() && !harmless.is_empty() {
            self.correct_variance(self.rank_of(&harmless, sample.intercept_of(0)));
        }
        if let Some(worst) = biasing.iter().max_by_key(|own| own.levels) {
            (self.warnings).extend(short_groups(&worst.label, worst.levels, rows));
        }
        Ok(())
    }

    /// The rank of the effects' columns with the intercept, wherever they stand in the formula.
    fn rank_of(&self, effects: &[Effects], intercept: Option<usize>) -> usize {
        let count = self.parameters.len();
        let mut is_inside = vec![false; count];
        for position in effects
            .iter()
            .flat_map(|own| own.positions.clone())
            .chain(intercept)
        {
            is_inside[position] = self.status[position] != Status::Fixed;
        }
        // A dependence lowers their rank only if other terms play no part in it.
        let mut outside = Space::whole(count);
        let within = self.relations.iter().filter(|relation| {
            let mut multiples = vec![0.0; count];
            for &(moved, step) in relation.steps.iter().filter(|own| !is_inside[own.0]) {
                multiples[moved] = step;
            }
            let value = 0.0;
            (outside.restrict(Linear { multiples, value }, |_| 1.0)).is_err()
        });
        let within = within.count();
        let inside = is_inside.iter().filter(|&&inside| inside).count();
        inside.saturating_sub(within).min(self.df)
    }

    /// Allows for effects of this rank in a linear regression.
    pub(crate) fn correct_variance(&mut self, rank: usize) {
        if rank as u64 >= self.nobs {
            return;
        }
        self.incidental = rank;
        // A cluster's score, like a bootstrap's refit, does not rest on the rows' residuals.
        if !self.covariance.clusters.is_empty() || self.covariance.method == Vcov::Bootstrap {
            return;
        }
        let factor = self.variance_factor();
        self.root.scale(factor.sqrt());
        for way in self.shortfall.iter_mut().flat_map(|own| &mut own.ways) {
            way.factor *= factor;
        }
        self.warn_of_withheld();
    }
}
