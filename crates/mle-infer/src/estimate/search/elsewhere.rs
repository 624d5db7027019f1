//! Starts from which a climb may reach another maximum.

use std::ops::ControlFlow;

use mle_dist::{DEFAULT_SEED, Equation, ResponseKind};
use mle_optim::{Newton, Objective, Search, Step};
use rayon::prelude::*;

use super::ascent::Top;
use super::method::Whitened;
use crate::estimate::climb::Summit;
use crate::estimate::compact::Outcome;
use crate::estimate::problem::Problem;
use crate::estimate::scatter_from;
use crate::estimate::space::Linear;
use crate::vector::scaled;

/// The fewest rows that stand in for large data, and the standard error of the equation in
/// question below which they can tell one maximum from another.
const FEWEST_ROWS: usize = 2048;
const SHARP: f64 = 0.15;
/// Rough climbs that end this close in height have found the same maximum.
const SAME_HEIGHT: f64 = 0.01;
/// The decrement of a climb on thousands of rows that is within a few standard errors of its end.
const NEARLY_OVER: f64 = 16.0;
/// Wild rows make many maxima, so data with any get this many random starts.
const WILD_STARTS: usize = 6;

/// Working parameters, each with the value at which to hold it.
pub(super) type Hold = Vec<(usize, f64)>;

impl Problem<'_> {
    /// A quick climb to near the top.
    pub(super) fn rough_climb(&self, search: Search) -> Option<Outcome> {
        let search = search.max_iterations(40);
        Newton::default().maximize_compact(self, &search).ok()
    }

    /// Where a quick climb from `start` ends, unless that is at one of the `known` heights, to
    /// which it is then added.
    pub(super) fn new_ground(&self, start: Vec<f64>, known: &mut Vec<f64>) -> Option<Vec<f64>> {
        Self::if_new(self.ground(start)?, known)
    }

    fn ground(&self, start: Vec<f64>) -> Option<Outcome> {
        self.rough_climb(Search::from(start).tolerance(0.1 * SAME_HEIGHT))
    }

    fn if_new(end: Outcome, known: &mut Vec<f64>) -> Option<Vec<f64>> {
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
    /// where its family or the data suggest, and then letting it go.
    pub(super) fn looks(
        &self,
        start: &[f64],
        best: Option<&Top<'_>>,
        known: &mut Vec<f64>,
    ) -> Vec<Vec<f64>> {
        let (sample, equations) = (self.working.sample(), self.working.equations());
        let ordinary = best.filter(|top| top.limit.is_none());
        let start = ordinary.map_or(start, |top| &top.summit.coordinates);
        // Data whose pilot led straight to the top get a quick look on some of their rows.
        let plain = ordinary.filter(|_| self.pilot_stride > 1);
        let (mut starts, mut holds) = (Vec::new(), Vec::new());
        for predictor in 0..sample.predictors() {
            let equation = &equations[sample.equation_of(predictor)];
            let Some(watched) = self.watched(predictor) else {
                continue;
            };
            if let Some(top) = plain {
                starts.extend(self.ends_from_afar(predictor, &top.summit));
            } else {
                let levels = equation.looks.iter();
                holds.extend(levels.map(|&level| self.level(predictor, level)));
                holds.extend(self.without_slopes(predictor, equation));
            }
            if let Some(boundary) = equation.boundary {
                let near = best.map(|top| self.coordinates(&top.values_at(20.0)));
                let at = self.space.point(near.as_deref().unwrap_or(start));
                let variance = ordinary.map_or(f64::INFINITY, |top| top.summit.variance(watched));
                holds.extend(self.tilts(predictor, boundary.sign, &at, variance));
            }
        }
        let tame = (plain.is_none() && self.may_mislead())
            .then(|| self.top_of_tame_rows())
            .flatten();
        let bases = [start].into_iter().chain(tame.as_deref());
        let trials: Vec<_> = bases
            .flat_map(|base| holds.iter().map(move |hold| (hold, base)))
            .collect();
        let end_from =
            |&(hold, base): &(&Hold, &[f64])| self.ground(self.held_at(hold, base, 1.0)?);
        // Passes over a file at the same time would each need the memory of one.
        let mut ends: Vec<_> = if trials.len() > 2 && !sample.is_streamed() {
            trials.par_iter().filter_map(end_from).collect()
        } else {
            trials.iter().filter_map(end_from).collect()
        };
        if let Some(tame) = tame {
            let others = self.scattered(start, WILD_STARTS, DEFAULT_SEED);
            ends.par_extend(
                (others.into_par_iter().chain([tame])).filter_map(|other| self.ground(other)),
            );
        }
        starts.extend(ends.into_iter().filter_map(|end| Self::if_new(end, known)));
        starts
    }

    /// The first of a predictor's coordinates.
    fn watched(&self, predictor: usize) -> Option<usize> {
        let own = self.working.sample().parameters_of(predictor);
        self.space.free().iter().position(|free| own.contains(free))
    }

    /// Where climbs from a predictor's two outermost levels end, unless at the `top`. They use as
    /// few rows as can tell.
    fn ends_from_afar(&self, predictor: usize, top: &Summit) -> Vec<Vec<f64>> {
        let (sample, start) = (self.working.sample(), &top.coordinates);
        let levels = self.working.equations()[sample.equation_of(predictor)].looks;
        let (&[lowest, .., highest], Some(watched)) = (levels, self.watched(predictor)) else {
            return Vec::new();
        };
        let variance = top.variance(watched) * sample.rows() as f64;
        let spread = self.spread_of(self.space.free()[watched]);
        let needed = (variance * (spread / SHARP).powi(2)) as usize;
        let some = self.thinned_to(needed.max(FEWEST_ROWS).max(100 * start.len()));
        let error = (variance / some.working.sample().rows() as f64).sqrt();
        let is_apart = |a: &[f64], b: &[f64]| (a[watched] - b[watched]).abs() > 4.0 * error;
        // A climb that is nearly over, and back at the top, need not be finished.
        let watch = |step: &Step| match step.decrement {
            Some(decrement) if decrement < NEARLY_OVER && !is_apart(&step.point, start) => {
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        };
        let end_from = |level| {
            let held = some.held_at(&self.level(predictor, level), start, NEARLY_OVER)?;
            let end = some.rough_climb(Search::from(held).tolerance(0.5).watch(&watch))?;
            let end = Some(end.point).filter(|point| is_apart(point, start))?;
            // Few rows have maxima that all the rows lack. The pilot's tell that more cheaply.
            let pilot = self.pilot();
            if pilot.working.sample().rows() <= some.working.sample().rows() {
                return Some(end);
            }
            let end = pilot.rough_climb(Search::from(end).tolerance(0.5))?;
            Some(end.point).filter(|point| is_apart(point, start))
        };
        let mut ends: Vec<_> = [lowest, highest]
            .into_par_iter()
            .with_min_len(if sample.is_streamed() { 2 } else { 1 })
            .filter_map(end_from)
            .collect();
        ends.dedup_by(|a, b| !is_apart(a, b));
        ends
    }

    /// The slopes of a second equation at zero, if it has any. A climb from there cannot end below
    /// the simpler model.
    fn without_slopes(&self, predictor: usize, equation: &Equation) -> Option<Hold> {
        let (slopes, family) = (self.slopes_of(predictor).into_iter(), self.working.family());
        let hold: Hold = slopes.map(|slope| (slope, 0.0)).collect();
        let is_second = equation.part().is_some_and(|part| part > 0);
        (is_second && !hold.is_empty() && family.response() != ResponseKind::Choice).then_some(hold)
    }

    /// Whether a start that suits only some rows could end at a lower maximum, or on a plateau.
    pub(in crate::estimate) fn may_mislead(&self) -> bool {
        let (sample, equations) = (self.working.sample(), self.working.equations());
        self.lacks_start()
            || (0..sample.predictors()).any(|predictor| {
                let equation = &equations[sample.equation_of(predictor)];
                !equation.looks.is_empty()
                    || equation.boundary.is_some()
                    || self.without_slopes(predictor, equation).is_some()
            })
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
