//! Each level's absorbed effect.
//!
//! The first intercept term's levels stand for the intercept. Those of any later one are measured
//! from the first level that rows link them to, as `factor()` measures them from its base.

use mle_dist::INTERCEPT;
use mle_groups::absorbed::{Point, Targets, columns_of};

use super::concentrated::no_effects;
use super::errors::Errors;
use super::{Effects, EffectsError, Fitted};
use crate::{Error, Fit, GroupEffect};

/// Sums of a few effects each.
struct Contrasts<'c> {
    entries: Vec<Vec<(usize, f64)>>,
    origin: &'c Point,
}

impl Targets for Contrasts<'_> {
    fn count(&self) -> usize {
        self.entries.len()
    }

    fn changes(&self, direction: &Point) -> Vec<f64> {
        let change =
            |own: &Vec<(usize, f64)>| own.iter().map(|&(at, by)| by * direction.effects[at]).sum();
        self.entries.iter().map(change).collect()
    }

    fn gradient(&self, target: usize) -> Point {
        let mut gradient = self.origin.clone();
        (self.entries[target].iter()).for_each(|&(at, by)| gradient.effects[at] += by);
        gradient
    }

    fn effects(&self, target: usize) -> Vec<(usize, f64)> {
        self.entries[target].clone()
    }
}

impl Fitted {
    /// What each level of each term stands for, in the formula's order.
    fn contrasts(&self, effects: &Effects) -> Vec<Vec<(usize, f64)>> {
        let (levels, terms) = (self.model.levels(), &effects.terms);
        let of_term = |own: usize| {
            let count = effects.groups[terms[own].groups].count();
            Vec::from_iter((0..count).map(|level| levels.coefficient(own, level)))
        };
        let mut all: Vec<_> = (0..terms.len()).map(of_term).collect();
        let mut intercepts = (0..terms.len()).filter(|&own| terms[own].slope.is_none());
        let first = intercepts.next().unwrap_or(0);
        for later in intercepts {
            let references = self.model.references([first, later]);
            for ((term, sign), references) in
                [(first, 1.0), (later, -1.0)].into_iter().zip(references)
            {
                for (entries, reference) in all[term].iter_mut().zip(references) {
                    let own = reference
                        .iter()
                        .flat_map(|&own| levels.coefficient(later, own));
                    entries.extend(own.map(|(at, by)| (at, sign * by)));
                }
            }
        }
        all.concat()
    }

    /// Each level's effect, which is infinite if it separates. Its standard error is NaN if that is
    /// withheld, or if the data leave the effect open even so, as with three large terms they do.
    pub(crate) fn group_effects(
        &self,
        fit: &Fit,
        effects: &Effects,
    ) -> Result<Vec<GroupEffect>, Error> {
        let (listed, names) = (self.listed(), self.names(effects, fit.frame()?.table())?);
        let origin = Point::new(vec![0.0; listed], vec![0.0; self.values.len() - listed]);
        let mut contrasts = Contrasts {
            entries: self.contrasts(effects),
            origin: &origin,
        };
        let estimates = contrasts.changes(&self.split(&self.values));
        let drifts = contrasts.changes(self.drift.as_ref().unwrap_or(&origin));
        let blind =
            (self.model).blind_direction(vec![0.0; listed], columns_of(&[], listed).as_ref());
        let moves = contrasts.changes(&blind.ok_or_else(no_effects)?);
        let is_open = |own: usize| moves[own].abs() > 1e-6 || drifts[own].abs() > 0.5;
        (0..moves.len())
            .filter(|&own| is_open(own))
            .for_each(|own| contrasts.entries[own].clear());
        let errors = Errors::of(fit, self)?.of_all(&contrasts)?;

        let equation = &self.model.likelihood().equations()[0].name;
        let levels = effects
            .terms
            .iter()
            .flat_map(|term| (0..names[term.groups].count()).map(move |level| (term, level)));
        let effect = |(own, (term, level)): (usize, (&super::terms::Written, usize))| GroupEffect {
            group: names[term.groups].grouping().to_string(),
            level: names[term.groups].name(level),
            equation: equation.clone(),
            term: (term.slope.as_ref())
                .map_or(INTERCEPT, |recipe| &recipe.names()[0])
                .to_owned(),
            estimate: match drifts[own].abs() > 0.5 {
                true => f64::INFINITY.copysign(drifts[own]),
                false => estimates[own] + 0.0,
            },
            std_error: match errors[own] {
                EffectsError::Delta(error) if !is_open(own) => error,
                _ => f64::NAN,
            },
        };
        Ok(levels.enumerate().map(effect).collect())
    }
}
