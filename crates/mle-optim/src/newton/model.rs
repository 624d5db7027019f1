//! The quadratic model of the objective round a point.

use faer::Mat;

use crate::Curvature;
use crate::linalg::{Cholesky, Symmetric, dot, symmetric_eigen};
use crate::run::without;

/// Weights fade slowly, so that a coordinate whose curvature has just vanished does not bolt.
const WEIGHT_MEMORY: f64 = 0.9;

/// The model in the coordinates that no bound holds.
pub(crate) struct Model<'a> {
    hessian: &'a Symmetric,
    held: &'a [usize],
    /// Zero at the held coordinates.
    pub gradient: Vec<f64>,
}

/// The maximum of the model under some damping.
pub(crate) struct Proposal {
    pub damping: f64,
    pub factor: Cholesky,
    pub step: Vec<f64>,
    /// `gradient . step`: with no damping, the Newton decrement.
    pub decrement: f64,
}

impl<'a> Model<'a> {
    pub fn new(hessian: &'a Symmetric, gradient: &[f64], held: &'a [usize]) -> Self {
        Self {
            hessian,
            held,
            gradient: without(held, gradient.to_vec()),
        }
    }

    /// Minus the Hessian, with each held coordinate cut loose from the others.
    fn information(&self) -> Symmetric {
        let mut matrix = self.hessian.clone().scaled(-1.0);
        self.held.iter().for_each(|&i| matrix.cut_loose(i));
        matrix
    }

    /// The step with `damping * weights` added to the diagonal of minus the Hessian, if that makes
    /// it positive definite.
    pub fn propose(&self, damping: f64, weights: &[f64]) -> Option<Proposal> {
        let factor = if weights.is_empty() && self.held.is_empty() {
            Cholesky::of_scaled(self.hessian, -1.0)?
        } else {
            let mut matrix = self.information();
            for (i, weight) in weights.iter().enumerate() {
                matrix.add_at(i, i, damping * weight);
            }
            Cholesky::of_scaled(&matrix, 1.0)?
        };
        let step = factor.solve(&self.gradient);
        let decrement = dot(&self.gradient, &step);
        decrement.is_finite().then_some(Proposal {
            damping,
            factor,
            step,
            decrement,
        })
    }

    /// What `proposal`'s decrement would be with another gradient.
    pub fn decrement_with(&self, proposal: &Proposal, gradient: &[f64]) -> f64 {
        let gradient = without(self.held, gradient.to_vec());
        dot(&gradient, &proposal.factor.solve(&gradient))
    }

    /// The gain that the model predicts for `step`.
    pub fn gain(&self, step: &[f64]) -> f64 {
        dot(&self.gradient, step) + 0.5 * self.hessian.quadratic_form(step)
    }

    /// The direction, of weighted length 1, in which the model curves upwards most.
    pub fn upward_direction(&self, weights: &[f64]) -> Option<Vec<f64>> {
        let n = weights.len();
        let scale: Vec<f64> = weights.iter().map(|w| w.sqrt().recip()).collect();
        let information = self.information();
        let scaled = Mat::from_fn(n, n, |i, j| information[(i, j)] * scale[i] * scale[j]);
        let (values, vectors) = symmetric_eigen(scaled.as_ref())?;
        (*values.first()? < 0.0).then(|| (0..n).map(|i| vectors[(i, 0)] * scale[i]).collect())
    }
}

/// Updates how strongly damping restrains each coordinate.
///
/// Every term scales as a diagonal entry of the Hessian does, which makes the steps independent of
/// units. The gradient's term restrains a coordinate that slopes but has next to no curvature.
pub(crate) fn update_weights(weights: &mut [f64], at: &Curvature<Symmetric>) {
    let plausible_gain = at.value.abs().max(1.0);
    for (i, weight) in weights.iter_mut().enumerate() {
        let by_slope = at.gradient[i] / plausible_gain * at.gradient[i];
        *weight = at.hessian[(i, i)]
            .abs()
            .max(by_slope)
            .max(WEIGHT_MEMORY * *weight)
            .min(f64::MAX);
    }
    for i in 0..weights.len() {
        if weights[i] < f64::MIN_POSITIVE {
            let by_coupling = (0..weights.len())
                .filter(|&j| weights[j] >= f64::MIN_POSITIVE)
                .map(|j| at.hessian[(j, i)].powi(2) / weights[j])
                .fold(0.0, f64::max);
            weights[i] = if by_coupling.is_normal() {
                by_coupling
            } else {
                1.0
            };
        }
    }
}
