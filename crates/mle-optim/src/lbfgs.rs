use crate::ascent::climb;
use crate::error::require;
use crate::run::{Limits, Run};
use crate::secant::{Base, Secants};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// Limited-memory BFGS: it estimates the Hessian from the last few steps only, so time and memory
/// per iteration grow in proportion to the dimension.
///
/// It stops when its estimate of the decrement is below the tolerance (1e-16), or after 10,000
/// iterations.
#[derive(Debug, Clone, Copy)]
pub struct Lbfgs {
    /// How many steps to remember (10).
    pub memory: usize,
}

impl Default for Lbfgs {
    fn default() -> Self {
        Self { memory: 10 }
    }
}

impl Optimizer for Lbfgs {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        require(self.memory > 0, "the memory of L-BFGS", "at least 1")?;
        let run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 10_000,
                tolerance: 1e-16,
            },
        )?;
        climb(run, &mut Secants::new(Base::LatestStep, self.memory), None)
    }
}
