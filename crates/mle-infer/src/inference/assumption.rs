//! Score tests of whether a term acts alike where a model assumes that it does.

use faer::Mat;
use mle_data::{DesignColumns, Recipe};
use mle_dist::families::Mixture;
use mle_dist::{Graph, INTERCEPT, Order, ResponseKind, Role};
use mle_optim::linalg::{Cholesky, Symmetric, dot};
use serde::Serialize;

use super::chi_squared::upper_tail;
use crate::model::design;
use crate::{Error, Fit, Status};

/// The most slopes, over all cut points, that the test of parallel lines frees.
const MOST_SLOPES: usize = 3000;

/// A score test of an assumption about one term, or about all.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TermTest {
    /// The term, or `GLOBAL` for all at once.
    pub term: String,
    /// The statistic, which is chi-squared if the assumption holds.
    pub statistic: f64,
    /// Its degrees of freedom.
    pub df: usize,
    /// Its upper tail.
    pub p_value: f64,
}

impl TermTest {
    /// The name of the test of all terms.
    pub(crate) const GLOBAL: &str = "GLOBAL";

    /// The test of some scores with this variance, unless the data say nothing about one of them.
    pub(crate) fn of(term: String, scores: &[f64], variance: &Mat<f64>, df: usize) -> Option<Self> {
        let factor = Cholesky::of_scaled(&Symmetric::from(variance.clone()), 1.0);
        let factor = factor.filter(|own| df > 0 && own.smallest_pivot() > 1e-13)?;
        let statistic = dot(scores, &factor.solve(scores));
        Some(Self {
            term,
            statistic,
            df,
            p_value: upper_tail(statistic, df),
        })
    }
}

impl Fit {
    /// For each term of an ordered model and then for all, the score test that its slope is the
    /// same at every cut point, by the expected information. It is for plain maximum likelihood:
    /// there is none with constraints, infinite estimates, nominal terms, classes or groups.
    pub fn parallel_lines(&self) -> Result<Vec<TermTest>, Error> {
        let (family, frame, shape) = (self.family()?, self.frame()?, self.layout.shape());
        let is_plain = family.response() == ResponseKind::Ordered
            && Mixture::behind(&*family).is_none()
            && frame.has_independent_rows()
            && !(shape.nominal || self.is_limit())
            && self.constraints.is_empty()
            && self.likelihood_caveat().is_none();
        let Some(recipe) = self.layout.recipes().next().filter(|_| is_plain) else {
            return Ok(Vec::new());
        };
        let (width, cuts, fitted) = (
            recipe.names().len(),
            shape.outcomes.len() - 1,
            frame.likelihood.sample(),
        );
        if !(1..=MOST_SLOPES).contains(&(width * cuts)) || cuts < 2 {
            return Ok(Vec::new());
        }
        let mut columns: DesignColumns = recipe.build(&frame.table)?;
        columns.offset = None;
        let builder = self
            .layout
            .regressors(&family, &frame.table, Recipe::build)?;
        let builder = builder.nominal(design(recipe.names(), columns).constant(INTERCEPT));
        let response = fitted.column(&Role::Response).cloned().into_iter();
        let sample = response
            .fold(builder, |builder, own| builder.column(Role::Response, own))
            .sample()?;
        let sample = sample.with_weights(fitted.weights().cloned());

        // Each cut point now follows slopes of its own.
        let slope = |cut: usize, column: usize| width + cut * (width + 1) + column;
        let place = |own: usize| match own.checked_sub(width) {
            None => own,
            Some(cut) if cut < cuts => slope(cut, width),
            Some(_) => own + cuts * width,
        };
        let mut at = vec![0.0; sample.parameters()];
        (self.values.iter().enumerate()).for_each(|(own, &value)| at[place(own)] = value);
        let graph = Graph::new();
        let (row, by) = (sample.row(&graph), |own: usize| graph.input(own));
        let (density, chances) = (
            family.log_density(&row),
            family.probabilities(&row).unwrap_or_default(),
        );
        let expected = |a, b| {
            let terms = chances.iter().map(|&p| {
                (p.gt(1e-150)).select(p.derivative(by(a)) * p.derivative(by(b)) / p, 0.0)
            });
            graph.sum(terms)
        };
        let kernel = sample.kernel_of_parts(
            density,
            Order::Hessian,
            |a| density.derivative(by(a)),
            expected,
        );
        let totals = sample.total(&kernel, &at);

        let is_free = |own: &usize| self.status[*own] == Status::Estimated;
        let test = |(term, columns): (String, std::ops::Range<usize>)| {
            let freed = columns
                .filter(is_free)
                .flat_map(|own| (1..cuts).map(move |cut| slope(cut, own)));
            let mut all = Vec::from_iter(freed);
            let df = all.len();
            all.extend((0..self.values.len()).filter(is_free).map(place));
            let scores = Vec::from_iter(all.iter().map(|&own| totals.gradient[own]));
            let variance = Mat::from_fn(all.len(), all.len(), |i, j| {
                totals.hessian[(all[i], all[j])]
            });
            TermTest::of(term, &scores, &variance, df)
        };
        let terms = recipe
            .terms()
            .chain([(TermTest::GLOBAL.to_owned(), 0..width)]);
        Ok(terms.filter_map(test).collect())
    }
}
