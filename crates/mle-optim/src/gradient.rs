use crate::ascent::{Compass, Heading, climb};
use crate::error::require;
use crate::run::{Limits, Run};
use crate::secant::{Base, Secants};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// Gradient ascent: every step goes straight uphill.
///
/// It zigzags along ridges, and is slow when the coordinates differ in scale. It stops when the
/// step times the gradient is below the tolerance (1e-14), or after 20,000 iterations.
#[derive(Debug, Clone, Copy, Default)]
pub struct GradientAscent {
    /// The textbook's fixed rate: each step is this multiple of the gradient, shortened only if it
    /// would go downhill. By default the curvature met on one step sets the rate of the next.
    pub rate: Option<f64>,
}

struct FixedRate(f64);

impl Compass for FixedRate {
    fn heading(
        &mut self,
        _: &mut Run,
        _: &[f64],
        gradient: &[f64],
        _: &[usize],
    ) -> Result<Heading, Error> {
        Ok(Heading {
            step: gradient.iter().map(|g| self.0 * g).collect(),
            is_scaled: true,
        })
    }

    fn lengthens_steps(&self) -> bool {
        false
    }
}

impl Optimizer for GradientAscent {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        let run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 20_000,
                tolerance: 1e-14,
            },
        )?;
        match self.rate {
            Some(rate) => {
                require(
                    rate > 0.0 && rate.is_finite(),
                    "the rate of ascent",
                    "positive",
                )?;
                climb(run, &mut FixedRate(rate), None)
            }
            None => climb(run, &mut Secants::new(Base::LatestStep, 0), None),
        }
    }
}
