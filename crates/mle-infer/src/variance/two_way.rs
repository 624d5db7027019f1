//! The repair of a two-way clustered covariance that is not positive semi-definite.
//!
//! Setting its negative eigenvalues to zero raises every variance. Dummies nested in the clusters
//! bring large negative ones, which must not reach the coefficients whose errors are reported.

use faer::Mat;
use mle_optim::linalg::{product, symmetric_eigen};

use super::sandwich::root_of;
use crate::inference::orthonormal::Orthonormal;
use crate::vector::length;
use crate::{Error, NoEstimate, Warning};

/// A root of the repaired covariance `inner`, in the bread's units. The functions with the
/// gradients `reported` get the covariance that a repair of theirs alone would give them.
pub(super) fn root_sparing(
    inner: &Mat<f64>,
    reported: impl Iterator<Item = Vec<f64>>,
    warnings: &mut Vec<Warning>,
) -> Result<Mat<f64>, Error> {
    let mut span = Orthonormal::default();
    for gradient in reported {
        let floor = 1e-12 * length(&gradient);
        span.push(gradient, floor);
    }
    let basis = Mat::from_fn(inner.nrows(), span.units.len(), |i, j| span.units[j][i]);
    let half = product(basis.transpose(), inner.as_ref());
    let own = root_of(&product(half.as_ref(), basis.as_ref()), warnings)?;
    let wanted = product(own.as_ref(), own.transpose());

    // The repair of the whole is shrunk within that span, and left as it is across it.
    let whole = root_of(inner, &mut Vec::new())?;
    let within = product(basis.transpose(), whole.as_ref());
    let raised = product(within.as_ref(), within.transpose());
    let shrink = product(
        power(&wanted, 0.5)?.as_ref(),
        power(&raised, -0.5)?.as_ref(),
    );
    let change = product(shrink.as_ref(), within.as_ref()) - within;
    Ok(whole + product(basis.as_ref(), change.as_ref()))
}

/// A power of a positive semi-definite matrix, which leaves its null space as it is.
fn power(matrix: &Mat<f64>, exponent: f64) -> Result<Mat<f64>, NoEstimate> {
    let (values, vectors) = symmetric_eigen(matrix.as_ref()).ok_or(NoEstimate::SingularScores)?;
    let noise = 1e-13 * values.last().copied().unwrap_or(0.0);
    let scaled = Mat::from_fn(values.len(), values.len(), |i, j| match values[j] > noise {
        true => vectors[(i, j)] * values[j].powf(exponent),
        false => 0.0,
    });
    Ok(product(scaled.as_ref(), vectors.transpose()))
}
