//! Starts from which a climb may reach another maximum.

use std::ops::ControlFlow;

use mle_optim::{Newton, Objective, Search, Step};

use super::ascent::Top;
use super::method::Whitened;
use crate::estimate::compact::Outcome;
use crate::estimate::problem::Problem;
use crate::estimate::scatter_from;
use crate::estimate::space::Linear;
use crate::vector::scaled;

/// The fewest rows that stand in for large data, and the standard error of the equation in
/// question below which they can tell one maximum from another.
const FEWEST_ROWS: usize = 4096;
const SHARP: f64 = 0.15;
/// Rough climbs that end this close in height have found the same maximum.
const SAME_HEIGHT: f64 = 0.01;
/// The decrement of a climb on thousands of rows that is within a few standard errors of its end.
const NEARLY_OVER: f64 = 16.0;

/// Working parameters, each with the value at which to hold it.
pub(super) type Hold = Vec<(usize, f64)>;

impl Problem<'_> {
    /// A quick climb to near the top.
    fn rough_climb(&self, search: Search) -> Option<Outcome> {
        let search = search.max_iterations(40);
        Newton::default().maximize_compact(self, &search).ok()
    }

    /// Where a quick climb from `start` ends, unless that is at one of the `known` heights, to
    /// which it is then added.
    pub(super) fn new_ground(&self, start: Vec<f64>, known: &mut Vec<f64>) -> Option<Vec<f64>> {
        let end = self.rough_climb(Search::from(start).tolerance(0.1 * SAME_HEIGHT))?;
        let is_lost = !end.stop.is_converged() && known.iter().any(|&height| height > end.value);
        if is_lost
            || known
                .iter()
                .any(|height| (height - end.value).abs() < SAME_HEIGHT)
        {
            return None;
        }
        known.push(end.value);
        Some(end.point)
    }

    /// Starts that lead away from the `best` maximum so far. Each is found by holding an equation
    /// at one of the levels that its family suggests, and then letting it go.
    pub(super) fn looks(
        &self,
        start: &[f64],
        best: Option<&Top<'_>>,
        known: &mut Vec<f64>,
    ) -> Vec<Vec<f64>> {
        let (sample, equations) = (self.working.sample(), self.working.equations());
        let ordinary = best.filter(|top| top.limit.is_none());
        let start = ordinary.map_or(start, |top| &top.summit.coordinates);
        let mut starts = Vec::new();
        for predictor in 0..sample.predictors() {
            let equation = &equations[sample.equation_of(predictor)];
            let levels = equation.looks;
            let own = sample.parameters_of(predictor);
            let watched = self.space.free().iter().position(|free| own.contains(free));
            let Some(watched) = watched else { continue };
            let variance = |top: &Top<'_>| {
                let unit: Vec<_> = (0..start.len()).map(|i| f64::from(i == watched)).collect();
                top.summit.information.solve(&unit)[watched]
            };
            if sample.rows() < 4 * FEWEST_ROWS || best.is_none() {
                let mut holds: Vec<_> = levels
                    .iter()
                    .map(|&level| self.level(predictor, level))
                    .collect();
                if let Some(boundary) = equation.boundary {
                    let near = best.map(|top| self.coordinates(&top.values_at(20.0)));
                    let at = self.space.point(near.as_deref().unwrap_or(start));
                    holds.extend(self.tilts(
                        predictor,
                        boundary.sign,
                        &at,
                        ordinary.map_or(f64::INFINITY, variance),
                    ));
                }
                for hold in holds {
                    let held = self.held_at(&hold, start, 1.0);
                    starts.extend(held.and_then(|held| self.new_ground(held, known)));
                }
                continue;
            }

            // Large data try two levels, on as few rows as can tell where a climb has ended.
            let Some(top) = ordinary.filter(|_| !levels.is_empty()) else {
                continue;
            };
            let variance = variance(top) * sample.rows() as f64;
            let spread = self.spread_of(self.space.free()[watched]);
            let needed = (variance * (spread / SHARP).powi(2)) as usize;
            let some = self.thinned_to(needed.max(FEWEST_ROWS).max(100 * start.len()));
            let error = (variance / some.working.sample().rows() as f64).sqrt();
            for index in [levels.len() / 4, levels.len() - 1 - levels.len() / 4] {
                let is_new = |point: &[f64]| {
                    let mut others = starts.iter().map(Vec::as_slice).chain([start]);
                    others.all(|other| (point[watched] - other[watched]).abs() > 4.0 * error)
                };
                // A climb that is nearly over, and at a known place, need not be finished.
                let watch = |step: &Step| match step.decrement {
                    Some(decrement) if decrement < NEARLY_OVER && !is_new(&step.point) => {
                        ControlFlow::Break(())
                    }
                    _ => ControlFlow::Continue(()),
                };
                let held = some.held_at(&self.level(predictor, levels[index]), start, NEARLY_OVER);
                let end = held.and_then(|held| {
                    some.rough_climb(Search::from(held).tolerance(0.5).watch(&watch))
                });
                let new = end.map(|end| end.point).filter(|point| is_new(point));
                starts.extend(new);
            }
        }
        starts
    }

    /// About the size of a working column's entries.
    fn spread_of(&self, parameter: usize) -> f64 {
        let sample = self.working.sample();
        if (0..sample.predictors()).any(|p| sample.intercept_of(p) == Some(parameter)) {
            return 1.0;
        }
        let gram = &self.basis.gram;
        let count = sample
            .intercept_of(0)
            .map_or(sample.rows() as f64, |ones| gram[(ones, ones)]);
        (gram[(parameter, parameter)] / count).sqrt()
    }

    /// The working parameters that give a predictor a level, or without an intercept, that make
    /// it about so large.
    fn level(&self, predictor: usize, level: f64) -> Hold {
        let sample = self.working.sample();
        let own = sample.parameters_of(predictor);
        let value = |parameter| match sample.intercept_of(predictor) {
            Some(intercept) => level * f64::from(parameter == intercept),
            None => level / self.spread_of(parameter) / own.len() as f64,
        };
        own.iter()
            .map(|&parameter| (parameter, value(parameter)))
            .collect()
    }

    /// Roughly the best coordinates at which some working parameters have given values.
    fn held_at(&self, hold: &Hold, start: &[f64], tolerance: f64) -> Option<Vec<f64>> {
        let mut held = self.clone();
        for &(parameter, value) in hold {
            let fixing = Linear::fixing(parameter, value, self.working.parameters().len());
            let _ = held.space.restrict(fixing, |_| 1.0);
        }
        let start = held.space.coordinates(&self.space.point(start));
        let end = held.rough_climb(Search::from(start).tolerance(tolerance))?;
        Some(self.space.coordinates(&held.space.point(&end.point)))
    }

    /// Random starts round a point, some near and some far, at which the likelihood is finite.
    pub(super) fn scattered(&self, centre: &[f64], count: usize, seed: u64) -> Vec<Vec<f64>> {
        if count == 0 {
            return Vec::new();
        }
        let whitened = Whitened::by_effects(self, centre.to_vec());
        let start = |index: usize| {
            let direction = scatter_from(seed, centre.len(), index as u64);
            let reach = [1.0, 2.0, 0.5, 4.0][index % 4];
            let lengths = (0..20).map(|halvings| reach * 0.5_f64.powi(halvings));
            let mut points =
                lengths.map(|length| whitened.coordinates(&scaled(&direction, length)));
            points.find(|point| self.value(point).is_finite())
        };
        (0..count).filter_map(start).collect()
    }
}
