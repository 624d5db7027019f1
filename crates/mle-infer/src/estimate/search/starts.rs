//! From the likelihood's starts to points, and from those to the ones that lead somewhere new.

use mle_optim::{Newton, Objective, Search};
use rayon::prelude::*;

use super::ascent::Solution;
use super::method::Whitened;
use crate::estimate::newton::Outcome;
use crate::estimate::problem::Problem;
use crate::estimate::space::Linear;
use crate::likelihood::{Incumbent, Start};
use crate::vector::{scaled, scatter_from};

/// Rough climbs that end this close in height have found the same maximum.
const SAME_HEIGHT: f64 = 0.01;

impl Problem<'_> {
    /// The coordinates of the likelihood's own first start.
    pub(crate) fn start(&self) -> Vec<f64> {
        let origin = vec![0.0; self.dimension()];
        let start = self.attempt(|| self.working.start());
        start
            .and_then(|start| self.locate(&start, &origin))
            .unwrap_or(origin)
    }

    /// The coordinates of a start. A search for them begins at `near`.
    fn locate(&self, start: &Start<'_>, near: &[f64]) -> Option<Vec<f64>> {
        match start {
            Start::At(values) => Some(self.space.coordinates(values)),
            Start::Holding(held) => self.holding(held, near),
            Start::MaximumOf(simpler) => {
                let simpler = self.over(simpler.clone());
                let start = simpler.start();
                Some(
                    simpler
                        .rough_climb(start.clone())
                        .map_or(start, |end| end.point),
                )
            }
            Start::Random(_) => None,
        }
    }

    /// Roughly the best coordinates at which some working parameters have given values, if any of
    /// those is free.
    fn holding(&self, held: &[(usize, f64)], near: &[f64]) -> Option<Vec<f64>> {
        let (mut problem, near) = (self.clone(), self.space.point(near));
        for &(parameter, value) in held {
            let _ = (problem.space).restrict(Linear::fixing(parameter, value, near.len()), |_| 1.0);
        }
        if problem.dimension() == self.dimension() {
            return None;
        }
        let end = problem.climb_to(1.0, problem.space.coordinates(&near))?;
        Some(self.space.coordinates(&problem.space.point(&end.point)))
    }

    /// A quick climb to near the top.
    pub(crate) fn rough_climb(&self, start: Vec<f64>) -> Option<Outcome> {
        self.climb_to(0.1 * SAME_HEIGHT, start)
    }

    pub(crate) fn climb_to(&self, tolerance: f64, start: Vec<f64>) -> Option<Outcome> {
        let search = Search::from(start).tolerance(tolerance).max_iterations(40);
        let end = Newton::default().maximize_compact(self, &search).ok();
        end.filter(|end| !self.has_collapsed(&end.point))
    }

    /// Where rough climbs from the likelihood's other starts end, unless at one of the `known`
    /// heights. These units hold a `share` of the information.
    pub(super) fn contenders(
        &self,
        first_start: &[f64],
        best: Option<&Solution<'_>>,
        mut known: Vec<f64>,
        share: f64,
        seed: u64,
    ) -> Vec<Outcome> {
        let ordinary = best.and_then(Solution::if_ordinary);
        let centre = ordinary.map_or(first_start, |maximum| &maximum.coordinates);
        let near = best.map_or_else(|| centre.to_vec(), |best| self.coordinates(&best.near()));
        let variance = |parameter| match (self.space.free().binary_search(&parameter), ordinary) {
            (Ok(coordinate), Some(maximum)) => share * maximum.variance(coordinate),
            (Ok(_), None) => f64::INFINITY,
            (Err(_), _) => 0.0,
        };
        let incumbent = Incumbent {
            values: &self.space.point(&near),
            variance: &variance,
        };
        let starts = self
            .attempt(|| self.working.other_starts(&incumbent))
            .unwrap_or_default();

        // Values are held from the best maximum, and from that of each simpler likelihood.
        let (mut bases, mut trials, mut random) = (vec![centre.to_vec()], Vec::new(), 0);
        let (held, others): (Vec<_>, Vec<_>) = starts
            .iter()
            .partition(|own| matches!(own, Start::Holding(_)));
        let mut points = Vec::new();
        for start in others {
            let point = self.locate(start, centre);
            match start {
                Start::Random(count) => random += count,
                Start::MaximumOf(_) => bases.extend(point.clone()),
                _ => {}
            }
            points.extend(point);
        }
        points.extend(self.scattered(centre, random, seed));
        for base in &bases {
            trials.extend(held.iter().map(|&start| (Some(start), base)));
        }
        trials.extend(points.iter().map(|point| (None, point)));
        let end_of = |&(start, point): &(Option<&Start<'_>>, &Vec<f64>)| {
            self.rough_climb(
                start.map_or_else(|| Some(point.clone()), |own| self.locate(own, point))?,
            )
        };
        // Passes over a file at the same time would each need the memory of one.
        let mut ends: Vec<_> = match self.traits.is_streamed || trials.len() <= 2 {
            true => trials.iter().filter_map(end_of).collect(),
            false => trials.par_iter().filter_map(end_of).collect(),
        };
        ends.retain(|end| {
            let is_lost = !end.stop.is_converged() && known.iter().any(|&own| own > end.value);
            let is_new = !is_lost
                && known
                    .iter()
                    .all(|own| (own - end.value).abs() >= SAME_HEIGHT);
            known.extend(is_new.then_some(end.value));
            is_new
        });
        ends
    }

    /// Random starts round a point, some near and some far, at which the likelihood is finite.
    pub(super) fn scattered(&self, centre: &[f64], count: usize, seed: u64) -> Vec<Vec<f64>> {
        if count == 0 {
            return Vec::new();
        }
        let whitened = Whitened::by_effects(self, centre.to_vec());
        let start = |index: usize| {
            let direction = scatter_from(seed, centre.len(), index as u64);
            let radius = [1.0, 2.0, 0.5, 4.0][index % 4];
            let lengths = (0..20).map(|halvings| radius * 0.5_f64.powi(halvings));
            let mut points =
                lengths.map(|length| whitened.coordinates(&scaled(&direction, length)));
            points.find(|point| self.value(point).is_finite())
        };
        (0..count).filter_map(start).collect()
    }
}
