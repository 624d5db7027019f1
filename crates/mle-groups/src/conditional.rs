//! The logit that is conditional on each stratum's number of successes (Chamberlain, 1980).
//!
//! A constant added to a stratum's predictors changes nothing, so it is chosen to make the observed
//! number the expected one. The chance of that number is then never small, whatever the size of
//! the stratum, and a recursion over the rows gives it with the moments of the regressors' sum.
//! Only the counts near their expectation are carried, about the root of the rows in number.

use std::ops::Range;

use faer::Mat;
use mle_dist::law::{plogis, qlogis};
use mle_dist::{Order, Totals};
use mle_expr::InstructionSet;
use mle_optim::linalg::{add_multiple, dot};
use rayon::prelude::*;

/// A count with a smaller chance than this is no longer carried.
const NEGLIGIBLE: f64 = 1e-24;
/// The strata in one task.
const TASK_STRATA: usize = 256;

/// Some identical trials.
#[derive(Clone, Copy, Debug)]
pub struct Trials {
    /// How many there are.
    pub count: u32,
    /// How many of them succeeded.
    pub successes: u32,
    /// The offset in their predictor.
    pub offset: f64,
}

/// The strata in which both outcomes occur. The others add nothing to the likelihood.
#[derive(Clone, Debug)]
pub struct Strata {
    width: usize,
    /// The rows, stratum by stratum.
    rows: Vec<Trials>,
    /// Their regressors, row by row, less those of the stratum's first.
    regressors: Vec<f64>,
    /// Each stratum's number among all, and its rows.
    spans: Vec<(usize, Range<usize>)>,
}

/// Working memory for one stratum at a time.
#[derive(Default)]
struct Recursion {
    predictors: Vec<f64>,
    /// For each count: its chance, then that times the mean of the sum and of its products.
    moments: Vec<f64>,
    centre: Vec<f64>,
    step: Vec<f64>,
    mixed: Vec<f64>,
    /// The stratum's gradient.
    gradient: Vec<f64>,
}

impl Strata {
    /// Whether both outcomes occur in each of so many strata.
    pub fn varying(codes: &[u32], count: usize, rows: &[Trials]) -> Vec<bool> {
        let mut seen = vec![[false; 2]; count];
        for (&code, row) in codes.iter().zip(rows) {
            let [success, failure] = &mut seen[code as usize];
            *success |= row.successes > 0;
            *failure |= row.successes < row.count;
        }
        seen.into_iter().map(|own| own == [true; 2]).collect()
    }

    /// The strata of some rows, whose `column` of each of `width` regressors is asked for once.
    pub fn new(
        codes: &[u32],
        count: usize,
        rows: &[Trials],
        width: usize,
        column: impl Fn(usize) -> Vec<f64>,
    ) -> Self {
        let varying = Self::varying(codes, count, rows);
        let counts = |&row: &usize| varying[codes[row] as usize] && rows[row].count > 0;
        let mut order: Vec<_> = (0..rows.len()).filter(counts).collect();
        order.sort_by_key(|&row| codes[row]);
        let (mut spans, mut end) = (Vec::new(), 0);
        for own in order.chunk_by(|&a, &b| codes[a] == codes[b]) {
            end += own.len();
            spans.push((codes[own[0]] as usize, end - own.len()..end));
        }
        let mut regressors = vec![0.0; order.len() * width];
        for (position, values) in (0..width).map(column).enumerate() {
            for (_, span) in &spans {
                for at in span.clone() {
                    regressors[at * width + position] =
                        values[order[at]] - values[order[span.start]];
                }
            }
        }
        Self {
            width,
            rows: order.into_iter().map(|row| rows[row]).collect(),
            regressors,
            spans,
        }
    }

    /// The log-likelihood and its derivatives, with each stratum's weight if they have any.
    pub fn evaluate(&self, at: &[f64], order: Order, weights: Option<&[f64]>) -> Totals {
        let width = self.width;
        let parts = self.in_tasks(|spans, recursion| {
            let (mut sums, mut products) =
                (vec![0.0; 1 + width], vec![0.0; width * (width + 1) / 2]);
            for (stratum, span) in spans {
                let weight = weights.map_or(1.0, |weights| weights[*stratum]);
                if weight > 0.0 {
                    sums[0] +=
                        weight * self.stratum(span, at, order, recursion, (weight, &mut products));
                    add_multiple(&mut sums[1..], weight, &recursion.gradient);
                }
            }
            [sums, products].concat()
        });
        let total = |own: usize| parts.iter().map(|part| part[own]).sum::<f64>();
        let size = |least| if order >= least { width } else { 0 };
        let entry =
            |i: usize, j: usize| -total(1 + width + i.max(j) * (i.max(j) + 1) / 2 + i.min(j));
        Totals {
            value: total(0),
            gradient: (1..=size(Order::Gradient)).map(total).collect(),
            hessian: Mat::from_fn(size(Order::Hessian), size(Order::Hessian), entry),
        }
    }

    /// Each stratum's number and its unweighted score.
    pub fn scores(&self, at: &[f64]) -> Vec<(usize, Vec<f64>)> {
        let parts = self.in_tasks(|spans, recursion| {
            let score = |(stratum, span): &(usize, Range<usize>)| {
                self.stratum(span, at, Order::Gradient, recursion, (0.0, &mut []));
                (*stratum, recursion.gradient.clone())
            };
            spans.iter().map(score).collect::<Vec<_>>()
        });
        parts.into_iter().flatten().collect()
    }

    fn in_tasks<T: Send>(
        &self,
        work: impl Fn(&[(usize, Range<usize>)], &mut Recursion) -> T + Sync,
    ) -> Vec<T> {
        let each = (self.spans.len() / 16).clamp(1, TASK_STRATA);
        let tasks = self.spans.par_chunks(each);
        tasks
            .map(|spans| work(spans, &mut Recursion::default()))
            .collect()
    }

    /// One stratum's log-likelihood. It leaves the gradient in the `recursion`, and adds a multiple
    /// of the information to a packed lower triangle.
    fn stratum(
        &self,
        span: &Range<usize>,
        at: &[f64],
        order: Order,
        recursion: &mut Recursion,
        (weight, information): (f64, &mut [f64]),
    ) -> f64 {
        let rows = &self.rows[span.clone()];
        let regressors =
            |row: usize| &self.regressors[(span.start + row) * self.width..][..self.width];
        let predictor = |(row, own): (usize, &Trials)| own.offset + dot(regressors(row), at);
        recursion.predictors.clear();
        recursion
            .predictors
            .extend(rows.iter().enumerate().map(predictor));
        if !tilt(&mut recursion.predictors, rows) {
            return f64::NAN;
        }
        let width = if order == Order::Value { 0 } else { self.width };
        let size = 1 + width + usize::from(order == Order::Hessian) * width * (width + 1) / 2;
        recursion.begin(size, width, rows, regressors);

        let wanted: usize = rows.iter().map(|own| own.successes as usize).sum();
        let mut left: usize = rows.iter().map(|own| own.count as usize).sum();
        let (mut lowest, mut value) = (0, 0.0);
        crate::absorbed::lanes::dispatch(
            InstructionSet::current(),
            #[inline(always)]
            || {
                for (row, own) in rows.iter().enumerate() {
                    let index = recursion.predictors[row];
                    let tail = (-index.abs()).exp();
                    let [likely, unlikely] = [1.0, tail].map(|odds| odds / (1.0 + tail));
                    let [p, q] = if index > 0.0 {
                        [likely, unlikely]
                    } else {
                        [unlikely, likely]
                    };
                    let [successes, failures] =
                        [own.successes, own.count - own.successes].map(f64::from);
                    value += successes * index.min(0.0) - failures * index.max(0.0);
                    value -= f64::from(own.count) * tail.ln_1p();
                    let centred = regressors(row).iter().zip(&recursion.centre);
                    (recursion.step.iter_mut().zip(centred))
                        .for_each(|(step, (x, centre))| *step = x - centre);
                    add_multiple(
                        &mut recursion.gradient,
                        successes * q - failures * p,
                        &recursion.step,
                    );
                    for _ in 0..own.count {
                        left -= 1;
                        recursion.add_trial(size, p, q);
                        lowest += recursion.keep(
                            size,
                            wanted.saturating_sub(left + lowest),
                            wanted - lowest,
                        );
                    }
                }
            },
        );
        let (chance, rest) = (recursion.moments[0], &recursion.moments[1..size]);
        let (mean, products) = rest.split_at(width);
        add_multiple(&mut recursion.gradient, -chance.recip(), mean);
        let pairs = (0..width).flat_map(|i| (0..=i).map(move |j| mean[i] * mean[j]));
        for ((sum, product), pair) in information.iter_mut().zip(products).zip(pairs) {
            *sum += weight * (product - pair / chance) / chance;
        }
        value - chance.ln()
    }
}

/// Adds the constant at which about as many successes are expected as there are, if all is finite.
fn tilt(predictors: &mut [f64], rows: &[Trials]) -> bool {
    let total = |of: fn(&Trials) -> u32| rows.iter().map(|own| f64::from(of(own))).sum::<f64>();
    let (wanted, range) = (
        total(|own| own.successes),
        [f64::INFINITY, f64::NEG_INFINITY],
    );
    let [least, most] = predictors
        .iter()
        .fold(range, |[a, b], &own| [a.min(own), b.max(own)]);
    if !predictors.iter().all(|own| own.is_finite()) {
        return false;
    }
    let level = qlogis(wanted / total(|own| own.count));
    let [mut low, mut high] = [level - most, level - least];
    let mut shift = 0.5 * (low + high);
    for _ in 0..2000 {
        let expected = |(own, row): (&f64, &Trials)| f64::from(row.count) * plogis(own + shift);
        let excess = predictors.iter().zip(rows).map(expected).sum::<f64>() - wanted;
        match excess {
            0.4.. => high = shift,
            ..-0.4 => low = shift,
            _ => break,
        }
        shift = 0.5 * (low + high);
    }
    predictors.iter_mut().for_each(|own| *own += shift);
    true
}

impl Recursion {
    /// Starts with no trials. The regressors are taken about their mean where the outcome is in
    /// doubt, so that the moments do not cancel.
    fn begin<'r>(
        &mut self,
        size: usize,
        width: usize,
        rows: &[Trials],
        regressors: impl Fn(usize) -> &'r [f64],
    ) {
        for own in [
            &mut self.centre,
            &mut self.step,
            &mut self.mixed,
            &mut self.gradient,
        ] {
            own.clear();
            own.resize(width, 0.0);
        }
        self.moments.clear();
        self.moments.resize(size, 0.0);
        self.moments[0] = 1.0;
        let mut total = f64::MIN_POSITIVE;
        for (row, (own, index)) in rows
            .iter()
            .zip(&self.predictors)
            .enumerate()
            .filter(|_| width > 0)
        {
            let weight = f64::from(own.count) * (-index.abs()).exp();
            add_multiple(&mut self.centre, weight, regressors(row));
            total += weight;
        }
        self.centre.iter_mut().for_each(|own| *own /= total);
    }

    /// Adds a trial with these chances of success and failure. It adds `q` steps to the sum in the
    /// one case and `-p` in the other.
    #[inline(always)]
    fn add_trial(&mut self, size: usize, p: f64, q: f64) {
        let width = self.step.len();
        self.moments.resize(self.moments.len() + size, 0.0);
        for count in (0..self.moments.len() / size).rev() {
            let (earlier, own) = self.moments[..(count + 1) * size].split_at_mut(count * size);
            let before = &earlier[earlier.len().saturating_sub(size)..];
            let at = |position: usize| before.get(position).copied().unwrap_or(0.0);
            let (shift, spread) = (p * q * (at(0) - own[0]), p * q * (q * at(0) + p * own[0]));
            for (i, mixed) in self.mixed.iter_mut().enumerate() {
                *mixed = p * q * (at(1 + i) - own[1 + i]) + 0.5 * spread * self.step[i];
            }
            own.iter_mut().for_each(|own| *own *= q);
            (own.iter_mut().zip(before)).for_each(|(own, before)| *own += p * before);
            let (mean, mut products) = own[1..].split_at_mut(width);
            (mean.iter_mut().zip(&self.step)).for_each(|(mean, step)| *mean += shift * step);
            for i in 0..width {
                let Some(row) = products.split_off_mut(..=i) else {
                    break;
                };
                for (product, (step, mixed)) in
                    row.iter_mut().zip(self.step.iter().zip(&self.mixed))
                {
                    *product += self.mixed[i] * step + self.step[i] * mixed;
                }
            }
        }
    }

    /// Keeps the counts from the `first` to the `last` of those carried, but for negligible ones at
    /// either end, and says how many were dropped below.
    #[inline(always)]
    fn keep(&mut self, size: usize, mut first: usize, last: usize) -> usize {
        let mut last = last.min(self.moments.len() / size - 1);
        first = first.min(last);
        while first < last && self.moments[first * size] < NEGLIGIBLE {
            first += 1;
        }
        while first < last && self.moments[last * size] < NEGLIGIBLE {
            last -= 1;
        }
        self.moments.truncate((last + 1) * size);
        self.moments.drain(..first * size);
        first
    }
}
