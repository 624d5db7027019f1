//! The partial likelihood's value, derivatives and scores.

use std::sync::Arc;

use faer::{Mat, MatMut, MatRef};
use mle_dist::{Data, Graph, Order, Role, Sample, Totals};
use mle_optim::linalg::product;
use rayon::prelude::*;

use super::sweep::{MOST_REGRESSORS, Swept};
use super::ties::Steps;
use super::{Ties, Timeline};

/// A running total this many times what is left of it has lost too many digits.
const CANCELLED: f64 = 1e7;
/// Fewer rows than this look up their exposures on one thread.
const PARALLEL_ROWS: usize = 1 << 16;

/// Cox's partial log-likelihood of a sample, whose one predictor is the log of a hazard ratio.
///
/// It keeps most digits if the regressors are centred.
#[derive(Clone, Debug)]
pub struct PartialLikelihood<'a> {
    pub(super) sample: Sample<'a>,
    pub(super) timeline: Arc<Timeline>,
    pub(super) failures: Arc<Failures>,
}

/// Who fails at each time.
///
/// Sums by *slot* have a column for each time, and then one for the failures of each tie.
#[derive(Debug)]
pub(super) struct Failures {
    /// Their total weight at each time.
    pub(super) weights: Vec<f64>,
    /// The position and the number of failures of each time at which Efron's rule applies.
    pub(super) ties: Vec<(usize, f64)>,
    pub(super) slots: Vec<u32>,
}

/// The risk sets at some parameters.
pub(super) struct Risks {
    /// Each row's weight times its hazard ratio. A sweep keeps none.
    pub(super) of_rows: Vec<f64>,
    /// By slot, the sum of those over the rows at risk, or over the tied failures.
    pub(super) totals: Vec<f64>,
    /// One for each tie.
    pub(super) steps: Vec<Steps>,
    /// Whether running totals would lose too many digits.
    needs_care: bool,
}

impl<'a> PartialLikelihood<'a> {
    /// `copies` is the number of identical rows that each stands for, if not one. Their weights are
    /// the sample's, and tied failures share their mean weight.
    pub fn new(
        sample: Sample<'a>,
        timeline: Arc<Timeline>,
        ties: Ties,
        copies: Option<&[f64]>,
    ) -> Self {
        let times = timeline.times.len();
        let (mut sums, given) = (vec![[0.0; 2]; times], sample.weights().map(|own| &**own));
        for (row, (&exit, &failed)) in timeline.exits.iter().zip(&timeline.failed).enumerate() {
            let failed = f64::from(failed);
            let [weight, count] = &mut sums[exit as usize];
            *weight += failed * given.map_or(1.0, |own| own[row]);
            *count += failed * copies.map_or(1.0, |own| own[row]);
        }
        let counts = sums.iter().map(|[_, count]| count.round()).enumerate();
        let ties = Vec::from_iter(counts.filter(|&(_, count)| ties == Ties::Efron && count > 1.0));
        let mut slots = timeline.exits.clone();
        if !ties.is_empty() {
            let mut of_times = Vec::from_iter((0..times as u32).map(|time| [time; 2]));
            for (slot, &(time, _)) in (times as u32..).zip(&ties) {
                of_times[time][1] = slot;
            }
            for (slot, &failed) in slots.iter_mut().zip(&timeline.failed) {
                *slot = of_times[*slot as usize][usize::from(failed)];
            }
        }
        let failures = Arc::new(Failures {
            weights: sums.into_iter().map(|[weight, _]| weight).collect(),
            ties,
            slots,
        });
        Self {
            sample,
            timeline,
            failures,
        }
    }

    /// The same rows with other regressors.
    #[must_use]
    pub fn over(&self, sample: Sample<'a>) -> Self {
        Self {
            sample,
            ..self.clone()
        }
    }

    /// The rows.
    pub fn sample(&self) -> &Sample<'a> {
        &self.sample
    }

    /// The failure times.
    pub fn timeline(&self) -> &Arc<Timeline> {
        &self.timeline
    }

    /// The total weight of the failures.
    pub fn failures(&self) -> f64 {
        self.failures.weights.iter().sum()
    }

    /// How many sums of each regressor a Hessian holds at once.
    pub fn slots(&self) -> usize {
        self.timeline.times.len() + self.failures.ties.len()
    }

    /// Turns sums by slot into sums over those at risk, which the tied failures are among.
    fn at_risk(&self, mut sums: MatMut<'_, f64>, entered: Option<MatRef<'_, f64>>) {
        for (slot, &(time, _)) in (self.timeline.times.len()..).zip(&self.failures.ties) {
            (0..sums.nrows()).for_each(|row| sums[(row, time)] += sums[(row, slot)]);
        }
        self.timeline.accumulate(sums, entered);
    }

    pub(super) fn risks(&self, at: &[f64]) -> Risks {
        let (graph, timeline) = (Graph::new(), &*self.timeline);
        let ratio = self.sample.row(&graph).all_predictors()[0].exp();
        let mut of_rows = self.sample.evaluate(&[ratio], at).remove(0);
        if let Some(weights) = self.sample.weights() {
            for (risk, &weight) in of_rows.iter_mut().zip(weights.iter()) {
                *risk = if weight == 0.0 { 0.0 } else { *risk * weight };
            }
        }
        let sum_by = |groups: &[u32], count: usize| {
            let mut sums = vec![0.0; count + 1];
            for (&group, risk) in groups.iter().zip(&of_rows) {
                sums[count.min(group as usize)] += risk;
            }
            sums.truncate(count);
            sums
        };
        let (times, mut totals) = (
            timeline.times.len(),
            sum_by(&self.failures.slots, self.slots()),
        );
        let entered = timeline.entries.as_ref().map(|own| sum_by(own, times));
        self.at_risk(as_row_mut(&mut totals), entered.as_deref().map(as_row));
        let needs_care = entered.is_some_and(|entered| self.has_cancelled(&totals, &entered));
        if needs_care {
            let sum_by = |groups: &[u32], count| as_row(&sum_by(groups, count)).to_owned();
            timeline.accumulate_exactly(as_row_mut(&mut totals), sum_by);
        }
        Risks {
            of_rows,
            steps: self.steps(&totals),
            totals,
            needs_care,
        }
    }

    fn steps(&self, totals: &[f64]) -> Vec<Steps> {
        (self
            .failures
            .ties
            .iter()
            .zip(&totals[self.timeline.times.len()..]))
        .map(|(&(time, count), failing)| Steps::of(count, failing / totals[time]))
        .collect()
    }

    /// The risk sets from one sweep, with its sums over each, if that is quick and loses few digits.
    fn swept(&self, at: &[f64], with_regressors: bool) -> Option<(Risks, Swept)> {
        if at.len() > MOST_REGRESSORS {
            return None;
        }
        let mut swept = self.sweep(at, with_regressors);
        let (mut sums, entered) = swept.as_mut().split_at_col_mut(self.slots());
        let entered = self.timeline.entries.as_ref().map(|_| entered.as_ref());
        self.at_risk(sums.as_mut(), entered);
        let alone = |all: MatRef<'_, f64>| Vec::from_iter(all.row(all.nrows() - 1).iter().copied());
        let totals = alone(sums.as_ref());
        if entered.is_some_and(|own| self.has_cancelled(&totals, &alone(own))) {
            return None;
        }
        let risks = Risks {
            of_rows: Vec::new(),
            steps: self.steps(&totals),
            totals,
            needs_care: false,
        };
        Some((risks, swept))
    }

    /// Whether some risk set is far smaller than a later one, or than an earlier one.
    fn has_cancelled(&self, totals: &[f64], entered: &[f64]) -> bool {
        self.timeline.strata.iter().any(|stratum| {
            let (mut gone, mut largest) = (0.0, 0.0_f64);
            (stratum.start + 1..stratum.end).rev().any(|time| {
                (gone, largest) = (gone + entered[time], largest.max(totals[time]));
                let is_sound = gone.max(largest) <= CANCELLED * totals[time];
                !is_sound && self.failures.weights[time] > 0.0
            })
        })
    }

    /// By slot, the total risk times the regressors, as a share of the whole risk set's risk.
    pub(super) fn means(&self, risks: &Risks) -> Mat<f64> {
        let (multipliers, timeline) = (std::slice::from_ref(&risks.of_rows), &*self.timeline);
        let sum_by = |groups: &[u32], count| self.sample.group_sums(multipliers, groups, 0..count);
        let mut sums = sum_by(&self.failures.slots, self.slots());
        if risks.needs_care {
            timeline.accumulate_exactly(sums.as_mut(), sum_by);
        } else {
            let entered = (timeline.entries.as_ref()).map(|own| sum_by(own, timeline.times.len()));
            self.at_risk(sums.as_mut(), entered.as_ref().map(Mat::as_ref));
        }
        self.as_shares(sums.as_mut(), risks);
        sums
    }

    fn as_shares(&self, mut sums: MatMut<'_, f64>, risks: &Risks) {
        let tied = self.failures.ties.iter().map(|tie| tie.0);
        for (slot, time) in (0..self.timeline.times.len()).chain(tied).enumerate() {
            let (is_used, scale) = (
                self.failures.weights[time] > 0.0,
                risks.totals[time].recip(),
            );
            for sum in column(&mut sums, slot) {
                *sum = if is_used { *sum * scale } else { 0.0 };
            }
        }
    }

    /// Each tie's time, slot and steps.
    pub(super) fn ties<'r>(
        &'r self,
        risks: &'r Risks,
    ) -> impl Iterator<Item = (usize, usize, Steps)> {
        let ties = self.failures.ties.iter().zip(self.timeline.times.len()..);
        (ties.zip(&risks.steps)).map(|((tie, slot), &steps)| (tie.0, slot, steps))
    }

    /// By slot, the jump in the baseline hazard that a row meets, if failures have these `weights`.
    pub(super) fn jumps(&self, risks: &Risks, weights: &[f64]) -> Vec<f64> {
        let mut jumps = Self::breslow_jumps(risks, weights);
        for (time, _, Steps { first, .. }) in self.ties(risks) {
            jumps.push(jumps[time] * (first[0] - first[1]));
            jumps[time] *= first[0];
        }
        jumps
    }

    fn breslow_jumps(risks: &Risks, weights: &[f64]) -> Vec<f64> {
        let jump = |(&weight, total): (&f64, &f64)| if weight > 0.0 { weight / total } else { 0.0 };
        weights.iter().zip(&risks.totals).map(jump).collect()
    }

    /// By slot, that jump times the risk set's mean of one regressor.
    pub(super) fn jumps_times(
        &self,
        risks: &Risks,
        means: &Mat<f64>,
        regressor: usize,
    ) -> Vec<f64> {
        let plain = Self::breslow_jumps(risks, &self.failures.weights);
        let mut jumps =
            Vec::from_iter((plain.iter().zip(means.row(regressor).iter())).map(|(a, b)| a * b));
        for (time, slot, steps) in self.ties(risks) {
            let ([a, b, c], all, failing) = (
                steps.second,
                means[(regressor, time)],
                means[(regressor, slot)],
            );
            jumps[time] = plain[time] * (a * all - b * failing);
            jumps.push(plain[time] * ((a - b) * all - (b - c) * failing));
        }
        jumps
    }

    /// For each row, the sum of the `jumps` that it meets.
    pub(super) fn exposures(&self, risks: &Risks, jumps: &[f64]) -> Vec<f64> {
        let (timeline, slots) = (&*self.timeline, &self.failures.slots);
        if risks.needs_care {
            let earlier = timeline.before_exit_exactly(jumps).into_iter().zip(slots);
            return earlier
                .map(|(sum, &slot)| sum + jumps[slot as usize])
                .collect();
        }
        let mut totals = timeline.running(jumps);
        for (time, slot, _) in self.ties(risks) {
            totals.push(totals[time - 1] + jumps[slot]);
        }
        let (mut sums, entries) = (vec![0.0; slots.len()], timeline.entries.as_ref());
        let fill = |(part, sums): (usize, &mut [f64])| {
            let first = part * PARALLEL_ROWS;
            for (sum, &slot) in sums.iter_mut().zip(&slots[first..]) {
                *sum = totals[slot as usize];
            }
            for (sum, &entry) in sums
                .iter_mut()
                .zip(entries.map_or(&[][..], |own| &own[first..]))
            {
                *sum -= totals[entry as usize];
            }
        };
        match sums.len() > PARALLEL_ROWS {
            true => sums
                .par_chunks_mut(PARALLEL_ROWS)
                .enumerate()
                .for_each(fill),
            false => fill((0, &mut sums)),
        }
        sums
    }

    /// The value, with its derivatives up to `order`.
    pub fn evaluate(&self, at: &[f64], order: Order) -> Totals {
        let failed = self.sample.column(&Role::Event).cloned();
        self.totals(
            at,
            order,
            &self.failures.weights,
            failed.unwrap_or(Data::Scalar(1.0)),
        )
    }

    /// The same with each failure's term multiplied by a function of its time, which is not negative.
    pub fn evaluate_over_time(&self, at: &[f64], order: Order, of: impl Fn(f64) -> f64) -> Totals {
        let multiples = Vec::from_iter(self.timeline.times.iter().copied().map(of));
        let weights =
            Vec::from_iter((self.failures.weights.iter().zip(&multiples)).map(|(a, b)| a * b));
        let rows = self.timeline.exits.iter().zip(&self.timeline.failed);
        let failed = rows.map(|(&exit, &failed)| f64::from(failed) * multiples[exit as usize]);
        self.totals(at, order, &weights, Vec::from_iter(failed).into())
    }

    fn totals(&self, at: &[f64], order: Order, weights: &[f64], failed: Data<'a>) -> Totals {
        let (risks, swept) = match self.swept(at, order == Order::Hessian) {
            Some((risks, swept)) => (risks, Some(swept)),
            None => (self.risks(at), None),
        };
        let (graph, mut sample) = (Graph::new(), self.sample.clone());
        let (index, failed) = (graph.input(0), sample.add_scratch(&graph, failed));
        let exposure = match order {
            Order::Value => graph.constant(0.0),
            _ => sample.add_scratch(&graph, self.exposures(&risks, &self.jumps(&risks, weights))),
        };
        let expected = exposure.select(exposure * index.exp(), 0.0);
        let kernel = sample.kernel_of_parts(
            failed * index,
            order,
            |_| failed - expected,
            |_, _| -expected,
        );
        let mut totals = sample.total(&kernel, at);

        let used = weights
            .iter()
            .zip(&risks.totals)
            .filter(|(weight, _)| **weight > 0.0);
        let logs = used.map(|(weight, &total)| match total.is_normal() {
            true => weight * total.ln(),
            false => f64::NAN,
        });
        let tied = self
            .ties(&risks)
            .map(|(time, _, steps)| weights[time] * steps.log);
        totals.value -= compensated_sum(logs.chain(tied));
        if order == Order::Hessian {
            totals.hessian += match swept {
                Some(mut swept) => {
                    let mut sums = swept.as_mut().submatrix_mut(0, 0, at.len(), self.slots());
                    self.as_shares(sums.as_mut(), &risks);
                    self.products_of_means(sums, &risks, weights)
                }
                None => self.products_of_means(self.means(&risks).as_mut(), &risks, weights),
            };
        }
        totals
    }

    /// The sum, over failures, of the outer products of the risk sets' means, which become its root.
    fn products_of_means(
        &self,
        mut root: MatMut<'_, f64>,
        risks: &Risks,
        weights: &[f64],
    ) -> Mat<f64> {
        for (time, slot, steps) in self.ties(risks) {
            let [a, b, c] = steps.second;
            let rest = (weights[time] * (c - b * b / a)).max(0.0).sqrt();
            for row in 0..root.nrows() {
                root[(row, time)] = a.sqrt() * (root[(row, time)] - b / a * root[(row, slot)]);
                root[(row, slot)] *= rest;
            }
        }
        for (time, weight) in weights.iter().enumerate().filter(|own| *own.1 != 1.0) {
            (column(&mut root, time).iter_mut()).for_each(|entry| *entry *= weight.sqrt());
        }
        product(root.as_ref(), root.as_ref().transpose())
    }
}

#[inline]
fn column<'m>(matrix: &'m mut MatMut<'_, f64>, index: usize) -> &'m mut [f64] {
    let column = matrix.as_mut().col_mut(index).try_as_col_major_mut();
    column.expect("sums are stored by column").as_slice_mut()
}

fn as_row(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(values, 1, values.len())
}

fn as_row_mut(values: &mut [f64]) -> MatMut<'_, f64> {
    let length = values.len();
    MatMut::from_row_major_slice_mut(values, 1, length)
}

/// Kahan's sum. A plain one of a million terms would hide the gain of a last Newton step.
fn compensated_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let add = |(sum, lost): (f64, f64), term: f64| {
        let next = sum + (term - lost);
        (next, (next - sum) - (term - lost))
    };
    terms.fold((0.0, 0.0), add).0
}
