//! A limit as offsets: each predictor that runs off in a row gets a number that acts as infinity.

use mle_dist::{Family, Role, Sample};
use mle_expr::{Expr, Graph};
use mle_optim::linalg::add_multiple;
use serde::{Deserialize, Serialize};

use super::Limit;
use super::margins::Margins;
use super::moves::{Moves, Patterns};
use crate::estimate::problem::Problem;
use crate::estimate::scatter;
use crate::vector::combination;

/// How a predictor stands in for infinity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reach {
    /// It does not: it only moves in rows that no longer depend on it.
    Nowhere,
    /// By a number that swallows its finite part, whatever the units.
    Alone,
    /// By a number whose exponential can still be squared.
    Boundary,
    /// By its rank among the predictors that it is compared with, so that ties keep their digits.
    Compared,
    /// As a part of the alternative at this position, whose attributes take the offset.
    AddedTo(usize),
}

impl Reach {
    pub(super) const TO_BOUNDARY: f64 = 80.0;
    const PER_RANK: f64 = 131_072.0;

    /// A predictor with its stand-in for infinity, if it holds one, made larger.
    pub(super) fn further(self, predictor: Expr<'_>) -> Expr<'_> {
        let past = |far: f64| predictor.gt(0.5 * far) - predictor.lt(-0.5 * far);
        match self {
            Self::Nowhere | Self::AddedTo(_) => predictor,
            Self::Alone => predictor + FAR * past(FAR),
            Self::Boundary => predictor + 0.5 * Self::TO_BOUNDARY * past(Self::TO_BOUNDARY),
            Self::Compared => predictor + Self::PER_RANK * past(Self::PER_RANK),
        }
    }
}

/// A predictor this large stands for infinity.
pub const FAR: f64 = 1e30;

/// For each predictor, each row's offset, unless all are zero.
pub(super) type Offsets = Vec<Option<Vec<f64>>>;

impl Limit {
    /// The offsets that take these rows along a direction for ever.
    pub(super) fn offsets(&self, sample: &Sample<'_>, direction: &[f64]) -> Offsets {
        let graph = Graph::new();
        let (bare, rows) = (sample.without_offsets(), sample.rows());
        let mut predictors = sample.row(&graph).all_predictors().to_vec();
        for (part, reach) in self.reaches.iter().enumerate() {
            if let Reach::AddedTo(whole) = *reach {
                predictors[whole] = predictors[whole] + predictors[part];
            }
        }
        let moves = Moves::of(&bare, &predictors, direction);
        let mut offsets: Offsets = vec![None; self.reaches.len()];
        let mut set = |predictor: usize, row: usize, offset: f64| {
            if offset != 0.0 {
                offsets[predictor].get_or_insert_with(|| vec![0.0; rows])[row] = offset;
            }
        };
        let mut compared = Vec::new();
        for row in 0..rows {
            compared.clear();
            for (predictor, reach) in self.reaches.iter().enumerate() {
                let value = moves.beyond(self.tolerance, predictor, row);
                match reach {
                    _ if value == 0.0 => {}
                    Reach::Nowhere | Reach::AddedTo(_) => {}
                    Reach::Alone => set(predictor, row, FAR.copysign(value)),
                    Reach::Boundary => set(predictor, row, Reach::TO_BOUNDARY.copysign(value)),
                    Reach::Compared => compared.push((value, predictor)),
                }
            }
            compared.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
            for sign in [1.0, -1.0] {
                let (mut last, mut last_size, mut rank) = (0.0, 0.0, 0.0);
                for &(value, predictor) in compared.iter().filter(|entry| sign * entry.0 > 0.0) {
                    let size = moves.size(predictor, row).max(value.abs());
                    rank += f64::from(sign * (value - last) > self.tolerance * (size + last_size));
                    (last, last_size) = (value, size);
                    set(predictor, row, sign * rank * Reach::PER_RANK);
                }
            }
        }
        offsets
    }

    /// Whether the stand-ins act as infinity at a point of the limiting problem. They do not if a
    /// scale has grown to match them.
    pub(in crate::estimate) fn is_reached(
        &self,
        problem: &Problem<'_>,
        coordinates: &[f64],
    ) -> bool {
        let (sample, graph) = (problem.working.sample(), Graph::new());
        let (row, family) = (sample.row(&graph), problem.working.family());
        let mut further = row.all_predictors().to_vec();
        for (predictor, reach) in further.iter_mut().zip(&self.reaches) {
            if *reach == Reach::Alone {
                *predictor = reach.further(*predictor);
            }
        }
        let change = family.log_density(&row.with_predictors(&further)) - family.log_density(&row);
        sample.sum(change.abs(), &problem.space.point(coordinates)) < 1e-6
    }

    /// The first of these rows whose limit depends on which of the directions is taken.
    pub(super) fn first_undetermined(
        &self,
        family: &dyn Family,
        sample: &Sample<'_>,
        offsets: &Offsets,
    ) -> Option<usize> {
        if self.span.len() == 1 {
            return None;
        }
        let (graph, bare) = (Graph::new(), sample.without_offsets());
        let patterns = |sample: &Sample<'_>, functions: &[_]| {
            Patterns::of(sample, functions, &self.span, self.tolerance, |_, _| 1.0)
        };
        let alone = patterns(&bare, bare.row(&graph).all_predictors());
        let has_sign = |pattern: &Vec<f64>| self.cone.sign_of(pattern).is_some();
        let signed: Vec<_> = alone.distinct.iter().map(has_sign).collect();

        // Among categories it is enough that one of them never loses to another.
        let any_compared = self.reaches.contains(&Reach::Compared);
        let mut has_winner = vec![!any_compared; sample.rows()];
        let with_response = bare.clone().with_column(Role::Response, 0.0);
        for outcome in (0..sample.shape().outcomes.len()).filter(|_| any_compared) {
            let row = with_response.row(&graph);
            let row = row.with_response(graph.constant(outcome as f64));
            let leads = Margins::of(family, row).comparisons(&self.reaches);
            let leads = patterns(&with_response, &leads);
            let safe = |pattern: &Vec<f64>| self.cone.never_lowers(pattern);
            let safe: Vec<_> = leads.distinct.iter().map(safe).collect();
            for (row, has_winner) in has_winner.iter_mut().enumerate() {
                let mut own = leads.of_rows.iter().filter_map(|patterns| patterns[row]);
                *has_winner |= own.all(|pattern| safe[pattern as usize]);
            }
        }

        (0..sample.rows()).find(|&row| {
            let is_open = |(reach, patterns): (&Reach, &Vec<Option<u32>>)| {
                patterns[row].is_some_and(|pattern| match reach {
                    Reach::Compared | Reach::AddedTo(_) => false,
                    Reach::Nowhere => offsets.iter().flatten().all(|own| own[row] == 0.0),
                    Reach::Alone | Reach::Boundary => !signed[pattern as usize],
                })
            };
            !has_winner[row] || self.reaches.iter().zip(&alone.of_rows).any(is_open)
        })
    }

    /// The first row in which a predictor stays finite while its slope does not.
    pub(super) fn first_infinite_slope(
        &self,
        slopes: &Sample<'_>,
        levels: &Offsets,
    ) -> Option<usize> {
        let mixture = combination(&self.span, &scatter(self.span.len(), 2));
        let moved = self.offsets(slopes, &mixture);
        let at = |offsets: &Offsets, predictor: Option<usize>, row: usize| {
            let own = predictor.and_then(|predictor| offsets[predictor].as_ref());
            own.map_or(0.0, |own| own[row])
        };
        let count = self.reaches.len();
        let are_compared = |pair: [usize; 2]| pair.map(|p| self.reaches[p]) == [Reach::Compared; 2];
        let rivals = |a| (0..a).filter(move |&b| are_compared([a, b])).map(Some);
        let pairs: Vec<_> = (0..count)
            .flat_map(|a| rivals(a).chain([None]).map(move |b| (Some(a), b)))
            .collect();
        (0..slopes.rows()).find(|&row| {
            pairs.iter().any(|&(a, b)| {
                at(levels, a, row) == at(levels, b, row) && at(&moved, a, row) != at(&moved, b, row)
            })
        })
    }
}

/// A sample with these offsets added to its own.
pub(super) fn shifted<'a>(sample: &Sample<'a>, offsets: Offsets) -> Sample<'a> {
    let mut sample = sample.clone();
    for (predictor, offset) in offsets.into_iter().enumerate() {
        let Some(mut offset) = offset else { continue };
        if let Some(own) = sample.offset_of(predictor) {
            add_multiple(&mut offset, 1.0, own);
        }
        sample = sample.with_offset(predictor, Some(offset.into()));
    }
    sample
}
