//! The posterior in coordinates that have no bounds, since a sampler diverges at a wall.
//!
//! The coordinates are those in which the smoothed posterior is about standard normal. Each bounded
//! parameter is linear in them; that line is bent so as to stay inside the bounds, and the other
//! parameters follow it as their regression on it would.

use faer::Mat;
use mle_infer::listed;
use mle_optim::linalg::{Cholesky, add_multiple, dot};
use mle_optim::{Objective, Slope};

use super::BayesError;
use super::prior::Prior;
use super::target::{Penalised, Target, Unknown};
use super::whiten::{Affine, Mapped};

/// The log-posterior over the whole space, with the Jacobian of the bends.
pub(super) struct Unbounded<'t> {
    target: &'t Target<'t>,
    approximation: &'t Affine,
    /// The likelihood and the priors that have no bounds.
    rest: Penalised<'t>,
    bends: Vec<Bend<'t>>,
}

struct Bend<'t> {
    position: usize,
    prior: &'t Prior,
    /// Unbent, the parameter is `centre + sd * (along . x)`.
    centre: f64,
    sd: f64,
    along: Vec<f64>,
    /// The step that adds one to `along . x` and nothing to that of any other bend.
    step: Vec<f64>,
    /// Bent, the parameter is the link's inverse at `origin + rate * (along . x)`.
    origin: f64,
    rate: f64,
    /// The parameter at the origin, and its derivative there by `along . x`.
    inside: f64,
    margin: f64,
}

impl<'t> Bend<'t> {
    fn new(unknown: &Unknown, prior: &'t Prior, approximation: &Affine) -> Self {
        let (centre, (sd, along)) = (
            unknown.at(&approximation.origin),
            unknown.spread(approximation),
        );
        let margin = sd.min((prior.upper - prior.lower) / 4.0);
        let inside = centre.max(prior.lower + margin).min(prior.upper - margin);
        let log_gap = |gap: f64| if gap.is_finite() { gap.ln() } else { 0.0 };
        let origin = log_gap(inside - prior.lower) - log_gap(prior.upper - inside);
        Self {
            position: unknown.position,
            prior,
            centre,
            sd,
            along,
            step: Vec::new(),
            origin,
            rate: margin / inverse_link(prior, origin)[1],
            inside,
            margin,
        }
    }

    /// [`inverse_link`] at a point.
    fn at(&self, x: &[f64]) -> [f64; 3] {
        let shift = self.rate * dot(&self.along, x);
        let mut at = inverse_link(self.prior, self.origin + shift);
        // Between bounds far wider than the posterior, a value measured from them has few digits.
        // Simpson's rule from the origin keeps them all.
        if shift.abs() < 1e-3 {
            let midway = inverse_link(self.prior, self.origin + 0.5 * shift)[1];
            at[0] = self.inside + shift * (self.margin / self.rate + 4.0 * midway + at[1]) / 6.0;
        }
        at
    }
}

/// The value inside the prior's bounds that `v` stands for, its derivative, and the derivative of
/// that derivative's logarithm.
fn inverse_link(prior: &Prior, v: f64) -> [f64; 3] {
    match (prior.lower, prior.upper) {
        (lower, f64::INFINITY) => [lower + v.exp(), v.exp(), 1.0],
        (f64::NEG_INFINITY, upper) => [upper - (-v).exp(), (-v).exp(), -1.0],
        (lower, upper) => {
            let (p, q) = (1.0 / (1.0 + (-v).exp()), 1.0 / (1.0 + v.exp()));
            [lower * q + upper * p, (upper - lower) * p * q, q - p]
        }
    }
}

impl<'t> Unbounded<'t> {
    pub(super) fn new(
        target: &'t Target<'t>,
        approximation: &'t Affine,
    ) -> Result<Self, BayesError> {
        let bounded = (target.unknowns.iter()).filter_map(|unknown| {
            let prior = unknown.prior.as_ref().filter(|prior| prior.is_bounded())?;
            Some((unknown, prior))
        });
        let mut bends: Vec<_> = (bounded.clone())
            .map(|(unknown, prior)| Bend::new(unknown, prior, approximation))
            .collect();
        let count = bends.len();
        let correlation = Mat::from_fn(count, count, |i, j| dot(&bends[i].along, &bends[j].along));
        let inverse = Cholesky::new(correlation.as_ref())
            .filter(|factor| factor.smallest_pivot() > 1e-13)
            .ok_or_else(|| BayesError::TiedBounds(listed(bounded.map(|(one, _)| &one.name))))?
            .inverse();
        for own in 0..count {
            let mut step = vec![0.0; approximation.origin.len()];
            for (other, bend) in bends.iter().enumerate() {
                add_multiple(&mut step, inverse[(other, own)], &bend.along);
            }
            bends[own].step = step;
        }
        Ok(Self {
            target,
            approximation,
            rest: target.with_shapes(|_, prior| (!prior.is_bounded()).then_some(prior.shape)),
            bends,
        })
    }

    /// The same in coordinates that make it about standard normal. Bends may have moved the mode.
    pub(super) fn whitened(&self) -> Result<Mapped<'_, Self>, BayesError> {
        let map = if self.bends.is_empty() {
            Affine::identity(self.dimension())
        } else {
            Affine::at_mode(self, vec![0.0; self.dimension()])
                .ok_or_else(|| self.target.no_mode())?
        };
        Ok(Mapped { inner: self, map })
    }

    /// The likelihood's coordinates.
    fn coordinates(&self, x: &[f64]) -> Vec<f64> {
        let mut bent = x.to_vec();
        for bend in &self.bends {
            let wanted = (bend.at(x)[0] - bend.centre) / bend.sd;
            add_multiple(&mut bent, wanted - dot(&bend.along, x), &bend.step);
        }
        self.approximation.apply(&bent)
    }

    /// Every parameter's value.
    pub(super) fn values_at(&self, x: &[f64]) -> Vec<f64> {
        let mut values = self.target.likelihood.values_at(&self.coordinates(x));
        // Rounding on the way through the coordinates must not carry a value past its bound.
        for bend in &self.bends {
            values[bend.position] = bend.at(x)[0];
        }
        values
    }
}

impl Objective for Unbounded<'_> {
    fn dimension(&self) -> usize {
        self.rest.dimension()
    }

    fn value(&self, x: &[f64]) -> f64 {
        self.slope(x).value
    }

    fn slope(&self, x: &[f64]) -> Slope {
        let mut sum = self.rest.slope(&self.coordinates(x));
        let by_bent = self.approximation.pull_back(&sum.gradient);
        sum.gradient.clone_from(&by_bent);
        for bend in &self.bends {
            let [value, stretch, log_stretch_slope] = bend.at(x);
            let [log_prior, prior_slope, _] = bend.prior.shape.log_density(value);
            let straight = dot(&bend.step, &by_bent);
            let by_link = (straight / bend.sd + prior_slope) * stretch + log_stretch_slope;
            sum.value += log_prior + stretch.ln();
            add_multiple(
                &mut sum.gradient,
                bend.rate * by_link - straight,
                &bend.along,
            );
        }
        sum
    }
}
