//! Firth's penalised likelihood as a log-likelihood of its own, for likelihood ratios and profiles.
//!
//! The penalty stays that of the whole model under any restriction, as in Heinze and Schemper (2002).

use std::borrow::Cow;
use std::sync::Arc;

use faer::Mat;
use mle_dist::{Order, Parameter, Totals};
use mle_optim::Objective;
use mle_optim::linalg::{Symmetric, product};

use super::firth::Penalised;
use crate::estimate::basis::Basis;
use crate::estimate::problem::Problem;
use crate::vector::{mix_rows, unit};
use crate::{Caveat, Error, Estimate, LogLikelihood, Modality, Shared, Start, Traits};

struct WithPenalty<'a> {
    whole: Problem<'a>,
    /// The derivatives of that problem's coordinates, in rows, by this one's parameters.
    to_coordinates: Mat<f64>,
    /// The estimate, in this one's parameters.
    start: Vec<f64>,
}

impl<'a> WithPenalty<'a> {
    fn new(whole: Problem<'a>, start: Vec<f64>, coordinates: impl Fn(&[f64]) -> Vec<f64>) -> Self {
        let columns =
            Vec::from_iter((0..start.len()).map(|own| coordinates(&unit(own, start.len()))));
        let to_coordinates = Mat::from_fn(whole.dimension(), start.len(), |i, j| columns[j][i]);
        Self {
            whole,
            to_coordinates,
            start,
        }
    }

    /// The likelihood's own Hessian is exact, and the penalty's comes from differences of its gradient.
    fn hessian(&self, objective: &Penalised<'_, '_>, at: &[f64]) -> Mat<f64> {
        let column = |own: usize| {
            let step = 1e-4 / self.whole.basis.size(self.whole.space.free()[own]);
            let [below, above] = [-step, step].map(|step| {
                let mut point = at.to_vec();
                point[own] += step;
                objective.slope_of_penalty(&point)
            });
            Vec::from_iter(
                above
                    .iter()
                    .zip(below)
                    .map(|(above, below)| (above - below) / (2.0 * step)),
            )
        };
        let columns = Vec::from_iter((0..at.len()).map(column));
        let plain = self.whole.curvature(at).hessian;
        Mat::from_fn(at.len(), at.len(), |i, j| {
            plain[(i, j)] + columns[i][j].midpoint(columns[j][i])
        })
    }
}

impl LogLikelihood for WithPenalty<'_> {
    fn parameters(&self) -> &[Parameter] {
        self.whole.working.parameters()
    }

    fn traits(&self) -> Traits {
        Traits::new(self.whole.traits.units, Modality::Single)
    }

    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error> {
        let (objective, map) = (Penalised::new(&self.whole)?, self.to_coordinates.as_ref());
        let coordinates = mix_rows(at, map.transpose());
        let (value, gradient) = match order {
            Order::Value => (objective.value(&coordinates), Vec::new()),
            _ => {
                let slope = objective.slope(&coordinates);
                (slope.value, mix_rows(&slope.gradient, map))
            }
        };
        let hessian = match order {
            Order::Hessian => {
                let half = product(
                    map.transpose(),
                    self.hessian(&objective, &coordinates).as_ref(),
                );
                product(half.as_ref(), map)
            }
            _ => Mat::zeros(0, 0),
        };
        Ok(Totals {
            value,
            gradient,
            hessian: hessian.into(),
        })
    }

    fn loglik(&self, value: f64) -> Result<f64, Error> {
        self.whole.working.loglik(value)
    }

    fn start(&self) -> Result<Start<'_>, Error> {
        Ok(Start::At(self.start.clone()))
    }

    fn basis(&self, _: Option<&dyn LogLikelihood>) -> Result<Option<Basis>, Error> {
        Ok(Some(Basis::clone(&self.whole.basis)))
    }

    fn rebased<'s>(&self, basis: &Arc<Basis>) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        let mut start = self.start.clone();
        basis.to_working(&mut start);
        let coordinates = |working: &[f64]| self.whole.space.coordinates(working);
        Some(Shared::new(Self::new(
            self.whole.clone(),
            start,
            coordinates,
        )))
    }
}

impl Estimate {
    /// This estimate as the plain maximum of what it maximises, which may have Firth's penalty.
    pub(crate) fn with_its_objective<'a>(
        &self,
        likelihood: &Shared<'a>,
    ) -> Result<(Cow<'_, Self>, Shared<'a>), Error> {
        if self.likelihood_caveat() != Some(Caveat::Firth) {
            return Ok((Cow::Borrowed(self), likelihood.clone()));
        }
        self.check_is_of(likelihood)?;
        let whole = self.problem(likelihood)?;
        let objective = WithPenalty::new(whole.clone(), self.values.clone(), |values| {
            whole.coordinates(values)
        });
        let value = objective.evaluate(&self.values, Order::Value)?.value;
        let plain = Self {
            is_penalised: false,
            loglik: Some(objective.loglik(value)?),
            ..self.clone()
        };
        Ok((Cow::Owned(plain), Shared::new(objective)))
    }
}
