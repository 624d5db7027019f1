//! The repair of a two- or three-way clustered covariance that is not positive semi-definite.
//!
//! Setting its negative eigenvalues to zero raises every variance. Dummies nested in the clusters
//! bring large negative ones, which must not reach the other coefficients.

use faer::Mat;
use mle_optim::linalg::{product, symmetric_eigen};

use super::root::Root;
use super::sandwich::root_of;
use super::shortfall::Shortfall;
use super::{AtMaximum, Spread};
use crate::orthonormal::Orthonormal;
use crate::vector::length;
use crate::{Error, NoEstimate, Warning};

/// A sum of squared scores this small beside another clustering's is zero but for rounding.
const VANISHED: f64 = 1e-8;

/// The sandwich, from the signed fillings of so many `ways` to cluster, and then of their crossings.
pub(super) fn spread(
    at: &AtMaximum<'_, '_>,
    fillings: &[Mat<f64>],
    ways: usize,
    shortfall: &Shortfall,
) -> Result<Spread, Error> {
    let (problem, information) = (at.problem(), at.information());
    // A term that the clusters' dummies explain has no score in any of them.
    let is_absorbed = |&own: &usize| {
        let squares = fillings.iter().map(|filling| filling[(own, own)].abs());
        let least = squares.clone().take(ways).fold(f64::INFINITY, f64::min);
        least < VANISHED * squares.fold(0.0, f64::max)
    };
    let reported = (0..fillings[0].nrows()).filter(|&own| !shortfall.withholds_at(own));
    let (absorbed, spared): (Vec<_>, Vec<_>) = reported.partition(is_absorbed);

    let whole = (fillings[1..].iter()).fold(fillings[0].clone(), |sum, own| sum + own);
    let (filling, bread) = (problem.space.hessian(whole), information.inverse_root());
    let half = product(bread.transpose(), filling.as_ref());
    let inner = product(half.as_ref(), bread.as_ref());
    let gradients = problem.directions(&bread);
    let gradient = |own: usize| Vec::from_iter(gradients.row(own).iter().copied());
    let (mut of_whole, mut warnings) = (Vec::new(), Vec::new());
    let whole = root_of(&inner, &mut of_whole)?;
    let root = sparing(
        &inner,
        whole,
        spared.into_iter().map(gradient),
        &mut warnings,
    )?;
    if warnings.is_empty() && !absorbed.is_empty() {
        warnings = of_whole;
    }
    Ok(Spread {
        warnings,
        ..Root::Dense(product(bread.as_ref(), root.as_ref())).into()
    })
}

/// `whole` is a root of the repaired covariance `inner`, in the bread's units. It is changed so that
/// the functions with the gradients `spared` get the covariance of a repair of theirs alone.
fn sparing(
    inner: &Mat<f64>,
    whole: Mat<f64>,
    spared: impl Iterator<Item = Vec<f64>>,
    warnings: &mut Vec<Warning>,
) -> Result<Mat<f64>, Error> {
    let mut span = Orthonormal::default();
    for gradient in spared {
        let floor = 1e-12 * length(&gradient);
        span.push(gradient, floor);
    }
    let basis = Mat::from_fn(inner.nrows(), span.units.len(), |i, j| span.units[j][i]);
    let half = product(basis.transpose(), inner.as_ref());
    let own = root_of(&product(half.as_ref(), basis.as_ref()), warnings)?;
    let wanted = product(own.as_ref(), own.transpose());

    // The repair of the whole is shrunk within that span, and left as it is across it.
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
