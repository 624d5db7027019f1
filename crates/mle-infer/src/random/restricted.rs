//! Restricted maximum likelihood: the likelihood of a linear model with the coefficients of its
//! mean integrated out too.

use faer::Mat;
use mle_dist::{Graph, LN_2PI, Sample, Totals};
use mle_groups::random::Wanted;
use mle_optim::linalg::{Cholesky, Symmetric, product};

use super::integrated::Integrated;

/// The share of its own scale by which a variance parameter moves in a difference.
const STEP: f64 = 3e-4;

/// The term `-log det(X' V^-1 X / (2 pi)) / 2` that restricts a likelihood.
///
/// It is smooth, and small beside the rest, so its derivatives are differences.
#[derive(Clone, Debug)]
pub(super) struct Restriction {
    /// The number of parameters of the mean, which come first.
    pub(super) of_mean: usize,
    /// The most rows that a group has on average, in any grouping.
    pub(super) rows_in_group: f64,
}

impl Restriction {
    fn value(&self, model: &Integrated, at: &[f64]) -> f64 {
        let hessian = model.integral.evaluate(at, Wanted::JointHessian).hessian;
        let used: Vec<_> = (0..self.of_mean)
            .filter(|&own| hessian[(own, own)] != 0.0)
            .collect();
        let information = Mat::from_fn(used.len(), used.len(), |i, j| -hessian[(used[i], used[j])]);
        let factor = Cholesky::new(information.as_ref());
        0.5 * (used.len() as f64 * LN_2PI - factor.map_or(f64::NAN, |own| own.log_determinant()))
    }

    /// The distance over which the term is smooth along each parameter that is not of the mean.
    fn scales(&self, model: &Integrated, at: &[f64]) -> Vec<f64> {
        let (sample, graph): (&Sample<'_>, _) = (model.rows.rows.pattern(), Graph::new());
        let (row, total) = (sample.row(&graph), sample.sum(graph.constant(1.0), at));
        let mean = |value| sample.sum(value, at) / total;
        let noise = mean(row.all_predictors()[1]).exp() / self.rows_in_group;
        let size = |own: usize| model.basis.as_ref().map_or(1.0, |basis| basis.size(own));
        let mut scales = vec![0.0; at.len()];
        for (predictor, own) in row.all_predictors().iter().enumerate().skip(1) {
            let reach = if predictor == 1 {
                1.0
            } else {
                (mean(own.square()) + noise).sqrt()
            };
            for parameter in sample.parameters_of(predictor) {
                scales[parameter] = reach / size(parameter);
            }
        }
        scales
    }

    /// Adds the term to as many derivatives as there are, or only to the gradient if `is_rough`.
    pub(super) fn add_to(
        &self,
        totals: &mut Totals,
        model: &Integrated,
        at: &[f64],
        is_rough: bool,
    ) {
        let centre = self.value(model, at);
        totals.value += centre;
        if totals.gradient.is_empty() {
            return;
        }
        let steps: Vec<_> = self
            .scales(model, at)
            .iter()
            .map(|own| STEP * own)
            .collect();
        // The change in the term a step ahead and a step behind.
        let around = |moved: &[usize]| {
            [1.0, -1.0].map(|sign| {
                let mut there = at.to_vec();
                moved
                    .iter()
                    .for_each(|&own| there[own] += sign * steps[own]);
                self.value(model, &there) - centre
            })
        };
        let mut bends: Vec<(usize, f64)> = Vec::new();
        for own in (0..at.len()).filter(|&own| steps[own].is_normal()) {
            let [ahead, behind] = around(&[own]);
            totals.gradient[own] += 0.5 * (ahead - behind) / steps[own];
            if totals.hessian.nrows() == 0 {
                continue;
            }
            totals.hessian[(own, own)] += (ahead + behind) / steps[own].powi(2);
            for &(other, bend) in bends.iter().filter(|_| !is_rough) {
                let both: f64 = around(&[own, other]).iter().sum();
                let cross = 0.5 * (both - bend - ahead - behind) / (steps[own] * steps[other]);
                totals.hessian[(own, other)] += cross;
                totals.hessian[(other, own)] += cross;
            }
            bends.push((own, ahead + behind));
        }
    }
}

/// The information in which the first `of_mean` coordinates are independent of the rest, whose own
/// is that of the likelihood with those integrated out.
pub(super) fn separated(
    information: &Cholesky,
    hessian: &Symmetric,
    of_mean: usize,
) -> Option<Cholesky> {
    let (mut matrix, rest) = (hessian.to_dense(), information.dimension() - of_mean);
    let inverse = Cholesky::of_negated(matrix.submatrix(0, 0, of_mean, of_mean))?.inverse();
    let between = matrix.submatrix(0, of_mean, of_mean, rest).to_owned();
    let explained = product(
        between.transpose(),
        product(inverse.as_ref(), between.as_ref()).as_ref(),
    );
    let mut own = matrix.submatrix_mut(of_mean, of_mean, rest, rest);
    own += explained;
    matrix.submatrix_mut(0, of_mean, of_mean, rest).fill(0.0);
    matrix.submatrix_mut(of_mean, 0, rest, of_mean).fill(0.0);
    Cholesky::of_negated(matrix.as_ref())
}
