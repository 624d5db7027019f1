//! One parameter's prior, likelihood and posterior, ready to draw.

use faer::Mat;
use mle_optim::linalg::product;
use mle_optim::{Newton, Objective, Optimizer, Search};
use serde::Serialize;

use super::Posterior;
use super::target::Unknown;
use super::whiten::{Affine, Mapped};
use crate::density::evenly;
use crate::{Density, Error};

/// The points at which the likelihood is profiled. Each costs a few passes over the rows.
const PROFILE_POINTS: usize = 81;

/// One parameter's prior, likelihood and posterior.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Curves {
    /// The parameter's name.
    pub parameter: String,
    /// The prior density, unless it is flat.
    pub prior: Option<Density>,
    /// The likelihood, scaled to an area of one over the range shown.
    pub likelihood: Density,
    /// The posterior density.
    pub posterior: Density,
}

impl Posterior<'_> {
    /// The curves of the parameter that `name` spells. The likelihood is a profile: at each value
    /// the other parameters are at their most probable, so that it exists wherever the posterior does.
    pub fn curves(&self, name: &str) -> Result<Curves, Error> {
        let index = self.index_of(name)?;
        let (unknown, marginal) = (
            &self.target.unknowns[index],
            &self.summary().parameters[index],
        );
        let prior = unknown.prior.as_ref();
        let (lower, upper) =
            prior.map_or((f64::NEG_INFINITY, f64::INFINITY), |p| (p.lower, p.upper));
        let posterior = Density::within(&marginal.draws, lower, upper);
        let (low, high) = self.window(unknown, &posterior);
        Ok(Curves {
            parameter: marginal.name.clone(),
            prior: prior
                .map(|prior| Density::tabulate(evenly(low, high, 400), |x| prior.density(x))),
            likelihood: self.profile(unknown, low, high),
            posterior,
        })
    }

    /// The posterior's range, widened towards the prior and the likelihood, but not so far as to
    /// leave the posterior a spike.
    fn window(&self, unknown: &Unknown, posterior: &Density) -> (f64, f64) {
        let (first, last) = (posterior.x[0], posterior.x[posterior.x.len() - 1]);
        let Some(prior) = &unknown.prior else {
            return (first, last);
        };
        let (centre, scale) = prior.shape.centre_and_scale();
        let mut wanted = vec![
            (centre - 3.0 * scale).max(prior.lower),
            (centre + 3.0 * scale).min(prior.upper),
        ];
        // Dividing the posterior's normal approximation by the prior's leaves the likelihood's.
        let (mode, sd) = (
            unknown.at(&self.approximation.origin),
            unknown.spread(&self.approximation).0,
        );
        let [_, slope, bend] = prior.shape.stand_in().log_density(mode);
        let precision = sd.powi(-2) + bend;
        wanted.extend([-3.0, 3.0].map(|z| mode - slope / precision + z / precision.sqrt()));
        let reach = 0.75 * (last - first);
        let (low, high) =
            (wanted.iter()).fold((first, last), |(low, high), &x| (low.min(x), high.max(x)));
        (low.max(first - reach), high.min(last + reach))
    }

    fn profile(&self, unknown: &Unknown, low: f64, high: f64) -> Density {
        let others = (self.target).with_shapes(|other, prior| {
            (other.position != unknown.position).then(|| prior.shape.stand_in())
        });
        let (sd, along) = unknown.spread(&self.approximation);
        let mode = unknown.at(&self.approximation.origin);
        let mut slice = Mapped {
            inner: &others,
            map: Affine {
                origin: Vec::new(),
                matrix: product(
                    self.approximation.matrix.as_ref(),
                    perpendicular(&along).as_ref(),
                ),
            },
        };
        let still = vec![0.0; slice.dimension()];
        let mut start = still.clone();
        let mut curve = Density::tabulate(evenly(low, high, PROFILE_POINTS), |value| {
            let standard: Vec<_> = along
                .iter()
                .map(|entry| entry * (value - mode) / sd)
                .collect();
            slice.map.origin = self.approximation.apply(&standard);
            let search = Search::from(std::mem::replace(&mut start, still.clone())).tolerance(1e-4);
            match Newton::default().maximize(&slice, &search) {
                Ok(outcome) if outcome.stop.is_converged() => {
                    start = outcome.point;
                    outcome.value
                }
                _ if still.is_empty() => slice.value(&still),
                _ => f64::NAN,
            }
        });
        let top = curve.y.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        curve.y.iter_mut().for_each(|y| *y = (*y - top).exp());
        let step = (high - low) / (PROFILE_POINTS - 1) as f64;
        let areas = curve
            .y
            .windows(2)
            .map(|pair| step * pair[0].midpoint(pair[1]));
        let area: f64 = areas.filter(|area| area.is_finite()).sum();
        curve.y.iter_mut().for_each(|y| *y /= area);
        curve
    }
}

/// An orthonormal basis of the directions at right angles to a unit vector, by Householder's reflection.
fn perpendicular(unit: &[f64]) -> Mat<f64> {
    let mut mirror = unit.to_vec();
    mirror[0] += unit[0].signum();
    Mat::from_fn(unit.len(), unit.len() - 1, |row, column| {
        f64::from(row == column + 1) - mirror[row] * mirror[column + 1] / mirror[0].abs()
    })
}
