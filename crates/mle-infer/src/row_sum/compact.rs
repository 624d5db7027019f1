//! Passes whose Hessian keeps no zeros for the levels of a wide factor.

use mle_dist::{Assemble, Kernel, Rows, Sample, Totals};
use mle_optim::linalg::Symmetric;

use crate::Error;

/// A kernel's [total](Sample::total) over a sample, without the zeros between a wide factor's levels.
pub fn total(sample: &Sample<'_>, kernel: &Kernel, parameters: &[f64]) -> Totals<Symmetric> {
    assembled(sample.total_as(kernel, parameters))
}

/// The same over any rows.
pub(crate) fn total_over(
    rows: &Rows<'_>,
    kernel: &Kernel,
    parameters: &[f64],
) -> Result<Totals<Symmetric>, Error> {
    Ok(assembled(rows.total(kernel, parameters)?))
}

fn assembled(totals: Totals<Assembly>) -> Totals<Symmetric> {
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
