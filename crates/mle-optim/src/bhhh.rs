use crate::ascent::{Compass, Heading, climb};
use crate::newton::model::{Model, update_weights};
use crate::run::{Limits, Run};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// The method of Berndt, Hall, Hall and Hausman: Newton's step, with the objective's
/// [`outer_product`](Objective::outer_product) in place of the Hessian, and a line search.
///
/// It needs no second derivatives, and is quick when the objective is the log-likelihood of a
/// model that fits. It stops when the decrement under the outer product is below the tolerance
/// (1e-16), or after 2,000 iterations.
#[derive(Debug, Clone, Copy, Default)]
pub struct Bhhh;

impl Compass for Bhhh {
    fn heading(
        &mut self,
        run: &mut Run,
        point: &[f64],
        gradient: &[f64],
        held: &[usize],
    ) -> Result<Heading, Error> {
        let outer = run.outer_product(point).ok_or(Error::NoOuterProduct)?;
        let mut weights = vec![0.0; point.len()];
        update_weights(&mut weights, &outer);
        // The outer product is never indefinite, but it can be singular.
        let model = Model::new(&outer.hessian, gradient, held);
        Ok(match model.propose(1e-12, &weights) {
            Some(proposal) => Heading {
                step: proposal.step,
                is_scaled: true,
            },
            None => Heading {
                step: gradient.to_vec(),
                is_scaled: false,
            },
        })
    }
}

impl Optimizer for Bhhh {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        let run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 2000,
                tolerance: 1e-16,
            },
        )?;
        climb(run, &mut Self, None)
    }
}
