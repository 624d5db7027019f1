//! The rows of a fit as the checks see them, and ways to walk and group them.

use std::cell::OnceCell;
use std::cmp::Ordering;

use mle_dist::{Data, Expr, Family, Graph, Likelihood, Point, Role, Row, Shape};
use mle_infer::progress::Task;
use mle_infer::{Fit, Weighting};
use rayon::prelude::*;

/// The rows in one task. Work on fewer never touches the thread pool.
const CHUNK: usize = 4096;

/// The rows of a fit, at its estimate.
pub(super) struct Rows<'f> {
    likelihood: &'f Likelihood<'static>,
    values: &'f [f64],
    weights: Option<&'f [f64]>,
    weighting: Weighting,
    /// Turns a weight into a number of observations.
    scale: f64,
    response: Option<&'f Data<'static>>,
    trials: Option<&'f Data<'static>>,
    predictors: OnceCell<Vec<Vec<f64>>>,
}

impl<'f> Rows<'f> {
    pub fn new(fit: &'f Fit, likelihood: &'f Likelihood<'static>) -> Self {
        let sample = likelihood.sample();
        let weights = sample.weights().map(|weights| &**weights);
        Self {
            likelihood,
            values: fit.values(),
            weights,
            weighting: fit.covariance().weighting,
            scale: weights.map_or(1.0, |all| fit.nobs() as f64 / all.iter().sum::<f64>()),
            response: sample.column(&Role::Response),
            trials: sample.column(&Role::Trials),
            predictors: OnceCell::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.likelihood.sample().rows()
    }

    pub fn family(&self) -> &'f dyn Family {
        &**self.likelihood.family()
    }

    pub fn shape(&self) -> &'f Shape {
        self.likelihood.sample().shape()
    }

    /// The number of observations that a row counts as.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |all| all[row] * self.scale)
    }

    /// The number of identical observations that a row really is.
    pub fn repeats(&self, row: usize) -> f64 {
        match self.weighting {
            Weighting::Frequency => self.weight(row),
            Weighting::Sampling => 1.0,
        }
    }

    pub fn response(&self, row: usize) -> f64 {
        self.response.map_or(f64::NAN, |data| data.at(row))
    }

    /// Whether a row's response was seen, as it is unless the row is not selected.
    pub fn is_seen(&self, row: usize) -> bool {
        let selected = self.likelihood.sample().column(&Role::Selected);
        selected.is_none_or(|own| own.at(row) != 0.0)
    }

    pub fn trials(&self, row: usize) -> f64 {
        self.trials.map_or(1.0, |data| data.at(row))
    }

    /// Each of some expressions in each row, if the family has them.
    pub fn evaluate(
        &self,
        write: impl for<'g> FnOnce(&Row<'g>) -> Option<Vec<Expr<'g>>>,
    ) -> Option<Vec<Vec<f64>>> {
        let (graph, sample) = (Graph::new(), self.likelihood.sample());
        Some(sample.evaluate(&write(&sample.row(&graph))?, self.values))
    }

    /// The sum of an expression over the observations.
    pub fn total(&self, write: impl for<'g> FnOnce(&Row<'g>) -> Expr<'g>) -> f64 {
        let (graph, sample) = (Graph::new(), self.likelihood.sample());
        self.scale * sample.sum(write(&sample.row(&graph)), self.values)
    }

    /// A function of each row's numbers.
    pub fn map<T: Send>(&self, label: &'static str, of: impl Fn(&Point<'_>) -> T + Sync) -> Vec<T> {
        let push = |results: &mut Vec<T>, _, at: &Point<'_>| results.push(of(at));
        let chunks = self.fold(label, || Vec::with_capacity(CHUNK), push);
        chunks.into_iter().flatten().collect()
    }

    /// Folds fixed chunks of rows, each with its weight, and gives the chunks' results in order.
    pub fn fold<S: Send>(
        &self,
        label: &'static str,
        begin: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, f64, &Point<'_>) + Sync,
    ) -> Vec<S> {
        let predictors = self.predictors.get_or_init(|| {
            let all = self.evaluate(|row| Some(row.all_predictors().to_vec()));
            all.unwrap_or_default()
        });
        let (sample, shape, rows) = (self.likelihood.sample(), self.shape(), self.len());
        let roles = shape.roles.iter();
        let columns: Vec<_> = roles.filter_map(|role| sample.column(role)).collect();
        let (weights, scale, task) = (self.weights, self.scale, Task::new(label, rows));
        let chunk = |index: usize| {
            let (mut state, mut numbers) = (begin(), Vec::new());
            let range = index * CHUNK..rows.min((index + 1) * CHUNK);
            for row in range.clone() {
                numbers.clear();
                numbers.extend(predictors.iter().map(|predictor| predictor[row]));
                numbers.extend(columns.iter().map(|column| column.at(row)));
                let (all_predictors, columns) = numbers.split_at(predictors.len());
                let at = Point {
                    shape,
                    all_predictors,
                    columns,
                };
                visit(&mut state, weights.map_or(1.0, |all| all[row] * scale), &at);
            }
            task.advance(range.len());
            state
        };
        match rows.div_ceil(CHUNK) {
            chunks @ ..=1 => (0..chunks).map(chunk).collect(),
            chunks => (0..chunks).into_par_iter().map(chunk).collect(),
        }
    }
}

/// A stable sort, so that its result does not depend on the threads that large work uses.
pub(super) fn sort<T: Send>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering + Sync) {
    if items.len() > CHUNK {
        items.par_sort_by(order);
    } else {
        items.sort_by(order);
    }
}

/// Cuts sorted items into at most `count` groups of about equal weight.
///
/// Ties stay together. Their order is the file's, which may well follow the response.
pub(super) fn groups<T>(
    sorted: &[T],
    count: usize,
    weight: impl Fn(&T) -> f64,
    tied: impl Fn(&T, &T) -> bool,
) -> Vec<&[T]> {
    let total: f64 = sorted.iter().map(&weight).sum();
    let (mut groups, mut start, mut end) = (Vec::new(), 0, 0);
    let (mut before, mut current) = (0.0, 0);
    for run in sorted.chunk_by(tied) {
        let own: f64 = run.iter().map(&weight).sum();
        let group = (((before + 0.5 * own) / total * count as f64) as usize).min(count - 1);
        if group > current && end > start {
            groups.push(&sorted[start..end]);
            start = end;
        }
        (current, before, end) = (group, before + own, end + run.len());
    }
    groups.extend((end > start).then(|| &sorted[start..end]));
    groups
}

/// The weighted mean of pairs of a weight and a value.
pub(super) fn average(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let add =
        |(weights, sum), (weight, value): (f64, f64)| (weights + weight, sum + weight * value);
    let (weights, sum) = pairs.into_iter().fold((0.0, 0.0), add);
    sum / weights
}
