//! A limit as offsets: each predictor that runs off in a row gets a number that acts as infinity.

use mle_dist::{Family, Role, Sample};
use mle_expr::{Expr, Graph};
use mle_optim::linalg::add_multiple;

use super::margins::Margins;
use super::moves::{Moves, Patterns};
use crate::Error;
use crate::estimate::limit::{Limit, StandIn};
use crate::row_sum::RowSum;
use crate::vector::{combination, scatter};

impl StandIn {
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
        for (part, stand_in) in self.stand_ins.iter().enumerate() {
            if let StandIn::AddedTo(whole) = *stand_in {
                predictors[whole] = predictors[whole] + predictors[part];
            }
        }
        let moves = Moves::of(&bare, &predictors, direction);
        let mut offsets: Offsets = vec![None; self.stand_ins.len()];
        let mut set = |predictor: usize, row: usize, offset: f64| {
            if offset != 0.0 {
                offsets[predictor].get_or_insert_with(|| vec![0.0; rows])[row] = offset;
            }
        };
        let mut compared = Vec::new();
        for row in 0..rows {
            compared.clear();
            for (predictor, stand_in) in self.stand_ins.iter().enumerate() {
                let value = moves.beyond(self.tolerance, predictor, row);
                match stand_in {
                    _ if value == 0.0 => {}
                    StandIn::Nowhere | StandIn::AddedTo(_) => {}
                    StandIn::Alone => set(predictor, row, FAR.copysign(value)),
                    StandIn::Boundary => set(predictor, row, StandIn::TO_BOUNDARY.copysign(value)),
                    StandIn::Compared => compared.push((value, predictor)),
                }
            }
            compared.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
            for sign in [1.0, -1.0] {
                let (mut last, mut last_size, mut rank) = (0.0, 0.0, 0.0);
                for &(value, predictor) in compared.iter().filter(|entry| sign * entry.0 > 0.0) {
                    let size = moves.size(predictor, row).max(value.abs());
                    rank += f64::from(sign * (value - last) > self.tolerance * (size + last_size));
                    (last, last_size) = (value, size);
                    set(predictor, row, sign * rank * StandIn::PER_RANK);
                }
            }
        }
        offsets
    }

    /// These rows, taken along the limit's direction for ever.
    pub(crate) fn shift<'a>(&self, sample: &Sample<'a>) -> Sample<'a> {
        shifted(sample, self.offsets(sample, &self.direction))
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
            let mut patterns = Patterns::new(&self.span, self.tolerance);
            let of_rows = patterns.classify(sample, functions, |_, _| 1.0);
            (patterns.distinct, of_rows)
        };
        let (distinct, alone) = patterns(&bare, bare.row(&graph).all_predictors());
        let has_sign = |pattern: &Vec<f64>| self.cone.sign_of(pattern).is_some();
        let signed: Vec<_> = distinct.iter().map(has_sign).collect();

        // Among categories it is enough that one of them never loses to another.
        let any_compared = self.stand_ins.contains(&StandIn::Compared);
        let mut has_winner = vec![!any_compared; sample.rows()];
        let with_response = bare.clone().with_column(Role::Response, 0.0);
        for outcome in (0..sample.shape().outcomes.len()).filter(|_| any_compared) {
            let row = with_response.row(&graph);
            let row = row.with_response(graph.constant(outcome as f64));
            let leads = Margins::of(family, row).comparisons(&self.stand_ins);
            let (distinct, leads) = patterns(&with_response, &leads);
            let safe = |pattern: &Vec<f64>| self.cone.never_lowers(pattern);
            let safe: Vec<_> = distinct.iter().map(safe).collect();
            for (row, has_winner) in has_winner.iter_mut().enumerate() {
                let mut own = leads.iter().filter_map(|patterns| patterns[row]);
                *has_winner |= own.all(|pattern| safe[pattern as usize]);
            }
        }

        (0..sample.rows()).find(|&row| {
            let is_open = |(stand_in, patterns): (&StandIn, &Vec<Option<u32>>)| {
                patterns[row].is_some_and(|pattern| match stand_in {
                    StandIn::Compared | StandIn::AddedTo(_) => false,
                    StandIn::Nowhere => offsets.iter().flatten().all(|own| own[row] == 0.0),
                    StandIn::Alone | StandIn::Boundary => !signed[pattern as usize],
                })
            };
            !has_winner[row] || self.stand_ins.iter().zip(&alone).any(is_open)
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
        let count = self.stand_ins.len();
        let are_compared =
            |pair: [usize; 2]| pair.map(|p| self.stand_ins[p]) == [StandIn::Compared; 2];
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

impl RowSum<'_> {
    /// Whether the stand-ins act as infinity at a point of this limiting model. They do not if a
    /// scale has grown to match them.
    pub(in crate::row_sum) fn stand_ins_hold(
        &self,
        limit: &Limit,
        at: &[f64],
    ) -> Result<bool, Error> {
        let graph = Graph::new();
        let (row, family) = (self.pattern().row(&graph), self.likelihood.family());
        let mut further = row.all_predictors().to_vec();
        for (predictor, stand_in) in further.iter_mut().zip(&limit.stand_ins) {
            if *stand_in == StandIn::Alone {
                *predictor = stand_in.further(*predictor);
            }
        }
        let change = family.log_density(&row.with_predictors(&further)) - family.log_density(&row);
        Ok(self.rows.sum(change.abs(), at)? < 1e-6)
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
