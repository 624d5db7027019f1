//! Passes whose Hessian keeps no zeros for the levels of a wide factor.

use mle_dist::{Assemble, Kernel, Sample, Totals};
use mle_optim::linalg::Symmetric;

/// How a search ended, with its last Hessian in compact form.
pub(crate) type Outcome = mle_optim::Outcome<Symmetric>;

/// A kernel's [total](Sample::total) over a sample.
pub(crate) fn total(sample: &Sample<'_>, kernel: &Kernel, parameters: &[f64]) -> Totals<Symmetric> {
    let totals = sample.total_as::<Assembly>(kernel, parameters);
    Totals {
        value: totals.value,
        gradient: totals.gradient,
        hessian: totals.hessian.0,
    }
}

struct Assembly(Symmetric);

impl Assemble for Assembly {
    fn zeros(size: usize, apart: &[usize]) -> Self {
        Self(Symmetric::zeros(size, apart))
    }

    #[inline]
    fn add(&mut self, row: usize, column: usize, value: f64) {
        self.0.add_at(row, column, value);
    }
}
