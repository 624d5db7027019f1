//! The likelihood times the priors, in the likelihood's coordinates.

use mle_infer::{FreeLikelihood, Status, listed, short_name};
use mle_optim::linalg::{add_multiple, dot};
use mle_optim::{Curvature, Objective, Slope};

use super::BayesError;
use super::prior::{Prior, Shape};
use super::whiten::Affine;

/// A likelihood and the priors on its parameters.
#[derive(Clone, Debug)]
pub(super) struct Target<'a> {
    pub(super) likelihood: FreeLikelihood<'a>,
    /// One for each parameter that varies.
    pub(super) unknowns: Vec<Unknown>,
}

/// A parameter that varies. It is a linear function of the coordinates.
#[derive(Clone, Debug)]
pub(super) struct Unknown {
    pub(super) position: usize,
    pub(super) name: String,
    pub(super) prior: Option<Prior>,
    at_zero: f64,
    pub(super) slopes: Vec<f64>,
}

impl Unknown {
    pub(super) fn at(&self, coordinates: &[f64]) -> f64 {
        self.at_zero + dot(&self.slopes, coordinates)
    }

    /// Its standard deviation under a normal approximation, and the unit vector in the
    /// approximation's standard coordinates along which it grows.
    pub(super) fn spread(&self, approximation: &Affine) -> (f64, Vec<f64>) {
        let slopes = approximation.pull_back(&self.slopes);
        let sd = dot(&slopes, &slopes).sqrt();
        (sd, slopes.iter().map(|slope| slope / sd).collect())
    }
}

impl<'a> Target<'a> {
    pub(super) fn new(likelihood: FreeLikelihood<'a>, priors: Vec<Option<Prior>>) -> Self {
        let jacobian = likelihood.jacobian();
        let at_zero = likelihood.values_at(&vec![0.0; likelihood.dimension()]);
        let unknowns = (priors.into_iter().enumerate())
            .filter(|&(position, _)| likelihood.status()[position] == Status::Estimated)
            .map(|(position, prior)| Unknown {
                position,
                name: short_name(likelihood.parameters(), position),
                prior,
                at_zero: at_zero[position],
                slopes: jacobian.row(position).iter().copied().collect(),
            })
            .collect();
        Self {
            likelihood,
            unknowns,
        }
    }

    /// The log-likelihood plus the log-density of the shape that `choose` takes for each prior.
    pub(super) fn with_shapes(
        &self,
        choose: impl Fn(&Unknown, &Prior) -> Option<Shape>,
    ) -> Penalised<'_> {
        let shapes = (self.unknowns.iter())
            .filter_map(|unknown| Some((unknown, choose(unknown, unknown.prior.as_ref()?)?)));
        Penalised {
            likelihood: &self.likelihood,
            shapes: shapes.collect(),
        }
    }

    /// The log-posterior, with a smooth stand-in for each prior that has bounds.
    pub(super) fn smoothed(&self) -> Penalised<'_> {
        self.with_shapes(|_, prior| Some(prior.shape.stand_in()))
    }

    /// The normal approximation at the [smoothed](Self::smoothed) posterior's mode.
    pub(super) fn approximate(&self, maximum: Option<&[f64]>) -> Result<Affine, BayesError> {
        let mut central = self.likelihood.start().to_vec();
        for unknown in &self.unknowns {
            if let Some(prior) = &unknown.prior {
                central[unknown.position] = prior.shape.centre_and_scale().0;
            }
        }
        let smoothed = self.smoothed();
        let starts = maximum
            .into_iter()
            .chain([self.likelihood.start(), &central]);
        let modes = starts
            .filter_map(|values| Affine::at_mode(&smoothed, self.likelihood.coordinates_of(values)))
            .map(|mode| (smoothed.value(&mode.origin), mode));
        // A later start replaces an earlier one only if it leads to another, higher mode.
        let highest = modes.reduce(|best, next| if next.0 > best.0 + 0.01 { next } else { best });
        highest.map(|(_, mode)| mode).ok_or_else(|| self.no_mode())
    }

    pub(super) fn flat(&self) -> impl Iterator<Item = &Unknown> {
        (self.unknowns.iter()).filter(|unknown| unknown.prior.is_none())
    }

    pub(super) fn no_mode(&self) -> BayesError {
        let advice = match listed(self.flat().map(|unknown| &unknown.name)) {
            flat if flat.is_empty() => {
                "check that the likelihood is finite and bounded where the priors put their weight"
                    .into()
            }
            flat => format!(
                "it may be improper, since the prior is flat for {flat}; give proper priors"
            ),
        };
        BayesError::NoMode { advice }
    }
}

/// A log-likelihood plus the log-densities of some of its parameters.
pub(super) struct Penalised<'t> {
    likelihood: &'t FreeLikelihood<'t>,
    shapes: Vec<(&'t Unknown, Shape)>,
}

impl Penalised<'_> {
    fn priors_at(&self, x: &[f64]) -> impl Iterator<Item = (&[f64], [f64; 3])> {
        (self.shapes.iter())
            .map(|(unknown, shape)| (&unknown.slopes[..], shape.log_density(unknown.at(x))))
    }
}

impl Objective for Penalised<'_> {
    fn dimension(&self) -> usize {
        self.likelihood.dimension()
    }

    fn value(&self, x: &[f64]) -> f64 {
        self.likelihood.value(x) + self.priors_at(x).map(|(_, [value, ..])| value).sum::<f64>()
    }

    fn slope(&self, x: &[f64]) -> Slope {
        let mut sum = self.likelihood.slope(x);
        for (slopes, [value, slope, _]) in self.priors_at(x) {
            sum.value += value;
            add_multiple(&mut sum.gradient, slope, slopes);
        }
        sum
    }

    fn curvature(&self, x: &[f64]) -> Curvature {
        let mut sum = self.likelihood.curvature(x);
        for (slopes, [value, slope, bend]) in self.priors_at(x) {
            sum.value += value;
            add_multiple(&mut sum.gradient, slope, slopes);
            for (column, entry) in slopes
                .iter()
                .enumerate()
                .filter(|(_, entry)| **entry != 0.0)
            {
                add_multiple(sum.hessian.col_as_slice_mut(column), bend * entry, slopes);
            }
        }
        sum
    }
}
