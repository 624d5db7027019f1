//! A partial likelihood that keeps rising: some terms put every failure ahead of all who were at risk.
//!
//! That is separation in a logit of pairs of a failure and another row. In the limit a failure is
//! compared only with rows that are level with it, so each level becomes a stratum.

use mle_dist::{Equation, Expr, Family, Graph, Margin, Row, Shape};
use mle_optim::linalg::add_multiple;

use super::{CoxLikelihood, timeline};
use crate::estimate::limit::{Boundaries, Clue, Limit, StandIn};
use crate::estimate::space::Space;
use crate::likelihood::{LogLikelihood, Shared};
use crate::row_sum::RowSum;
use crate::vector::{combination, scatter};
use crate::{Error, Weighting};

/// Each round adds the pairs that object to a direction, and few are ever needed.
const MOST_ROUNDS: usize = 60;
/// Rows whose moves differ by this share of the largest are level.
const LEVEL: f64 = 1e-10;
/// How far a direction is turned within its cone, to find the pairs that bound that.
const TURN: f64 = 1e-3;

/// The probability that the first of two rows fails first.
struct Pair;

impl Family for Pair {
    fn name(&self) -> &str {
        "pair"
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![Equation::mean()]
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let [failure, other] = row.predictors();
        (failure - other).log_plogis()
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        let [failure, other] = row.predictors();
        vec![Margin::open(failure - other)]
    }
}

fn largest(values: &[f64]) -> f64 {
    values
        .iter()
        .fold(0.0, |largest, own| own.abs().max(largest))
}

/// A stratum of a limit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tier {
    /// The model's own stratum, of which it is a part.
    pub(super) stratum: usize,
    /// How far the limit's direction moves its rows.
    pub(super) level: f64,
    rows: usize,
}

impl CoxLikelihood {
    /// What a direction in the user's parameters adds to each row's predictor.
    fn moves(&self, direction: &[f64]) -> Vec<f64> {
        let (bare, graph) = (self.given.sample().without_offsets(), Graph::new());
        bare.evaluate(&[graph.input(0)], direction).remove(0)
    }

    /// The model in the limit along a direction, and its strata in order.
    pub(super) fn along(&self, direction: &[f64]) -> (Self, Vec<Tier>) {
        let moves = self.moves(direction);
        let stratum = |row: usize| {
            self.strata
                .as_ref()
                .map_or(0, |(codes, _)| codes[row] as usize)
        };
        let (mut rows, noise) = (Vec::from_iter(0..moves.len()), LEVEL * largest(&moves));
        rows.sort_unstable_by(|&a, &b| {
            (stratum(a).cmp(&stratum(b))).then(moves[a].total_cmp(&moves[b]))
        });
        let (mut codes, mut tiers) = (vec![0; moves.len()], Vec::new());
        for level in
            rows.chunk_by(|&a, &b| stratum(a) == stratum(b) && moves[b] - moves[a] <= noise)
        {
            level
                .iter()
                .for_each(|&row| codes[row] = tiers.len() as u32);
            tiers.push(Tier {
                stratum: stratum(level[0]),
                level: moves[level[0]],
                rows: level.len(),
            });
        }
        let timeline = timeline(self.given.sample(), Some(&(codes.into(), tiers.len())));
        let model = Self {
            partial: self.partial_over(&timeline),
            direction: Some(direction.to_vec()),
            ..self.clone()
        };
        (model, tiers)
    }

    /// The limit that a climb to the working parameters `at` points to, and the model there.
    pub(super) fn monotone(
        &self,
        space: &Space,
        at: &[f64],
    ) -> Result<Option<(Limit, Self)>, Error> {
        let (graph, mut at) = (Graph::new(), at.to_vec());
        let index = |at: &[f64]| {
            self.whole
                .sample()
                .evaluate(&[graph.input(0)], at)
                .remove(0)
        };
        if let Some(mut direction) = self.direction.clone() {
            (self.basis.iter()).for_each(|basis| basis.to_working(&mut direction));
            let far = 40.0 + 4.0 * largest(&index(&at));
            add_multiple(&mut at, far, &direction);
        }
        let mut pairs = self.whole.closest_pairs(&index(&at));
        for _ in 0..MOST_ROUNDS {
            let Some(mut limit) = self.separation_of(&pairs, space, &at)? else {
                break;
            };
            let objections = self.objections(&limit);
            if !objections.is_empty() {
                pairs.extend(objections);
                continue;
            }
            let (model, tiers) = self.along(&limit.direction);
            let strata = tiers.chunk_by(|a, b| a.stratum == b.stratum);
            let usual = strata.filter_map(|own| own.iter().map(|tier| tier.rows).max());
            limit.rows = self.given.sample().rows() - usual.sum::<usize>();
            (limit.margins, limit.stand_ins) = (tiers.len(), vec![StandIn::Alone]);
            return Ok(Some((limit, model)));
        }
        Ok(None)
    }

    /// The directions that put the first of no pair behind the second.
    fn separation_of(
        &self,
        pairs: &[[usize; 2]],
        space: &Space,
        at: &[f64],
    ) -> Result<Option<Limit>, Error> {
        if pairs.is_empty() {
            return Ok(None);
        }
        let [failures, others] = [0, 1].map(|side| {
            let rows = Vec::from_iter(pairs.iter().map(|pair| pair[side]));
            self.given.sample().select(&rows)
        });
        let sample = failures.beside(&others).with_weights(None);
        let logit = self.given.extended(Pair, sample.clone(), &[]);
        let logit = RowSum::new(&logit, sample.into(), Weighting::Frequency)?;
        let rebased = self.basis.as_ref().and_then(|basis| logit.rebased(basis));
        let found = (rebased.unwrap_or_else(|| Shared::new(logit)))
            .limit(space, Clue::Climb(at, Boundaries::Kept))?;
        Ok(found.map(|(limit, _)| limit))
    }

    /// Pairs that would be put out of order by a limit's direction, or by one beside it.
    fn objections(&self, limit: &Limit) -> Vec<[usize; 2]> {
        let ahead = self.moves(&limit.direction);
        let aside = self.moves(&combination(&limit.span, &scatter(limit.span.len(), 1)));
        let (turn, noise) = (TURN / largest(&aside), LEVEL * largest(&ahead));
        let against = |turn: f64| {
            let mut moves = ahead.clone();
            add_multiple(&mut moves, turn, &aside);
            let mut pairs = self.whole.closest_pairs(&moves);
            pairs.retain(|&[failure, other]| moves[failure] < moves[other] - noise);
            pairs
        };
        [turn, -turn].into_iter().flat_map(against).collect()
    }
}
