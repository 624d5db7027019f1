//! The shortfall of a model with absorbed effects, which lose what a dummy for each level would.

use faer::Mat;
use mle_optim::linalg::{product, symmetric_eigen};

use super::{LEAST_SHARE, Shortfall, Way};
use crate::absorbed::ConcentratedLikelihood;
use crate::likelihood::LogLikelihood;
use crate::variance::AtMaximum;
use crate::variance::root::Root;
use crate::vector::scatter;
use crate::{Clusters, Error, NoEstimate};

/// Each direction costs a pass. Beyond this many, as many random ones first show whether the loss
/// comes within a tenth of mattering.
const MOST_DIRECTIONS: usize = 12;

impl Shortfall {
    pub(super) fn with_effects(
        model: &ConcentratedLikelihood,
        at: &AtMaximum<'_, '_>,
        clusters: &[Clusters],
        factor: fn(f64) -> f64,
    ) -> Result<Option<Self>, Error> {
        let (problem, point, bread) = (at.problem(), at.point(), at.information().inverse_root());
        let count = bread.ncols();
        let steps: Vec<_> = (0..count)
            .map(|own| problem.space.direction(bread.col_as_slice(own)))
            .collect();
        let root = Mat::from_fn(point.len(), count, |i, j| steps[j][i]);
        let mut ways = Vec::new();
        for way in 0..clusters.len().max(1) * usize::from(count > 0) {
            let clusters = clusters.get(way);
            let factor =
                factor(clusters.map_or(model.observations()?.round(), |own| own.count as f64));
            let loss_along = |directions: &Mat<f64>| -> Result<_, Error> {
                let lost = model.lost_products(&point, directions, clusters)?;
                let lost = product(
                    product(root.transpose(), lost.as_ref()).as_ref(),
                    root.as_ref(),
                );
                Ok(symmetric_eigen(lost.as_ref()).ok_or(NoEstimate::SingularScores)?)
            };
            let allowed = 1.0 - LEAST_SHARE / factor;
            if count > MOST_DIRECTIONS {
                let (draws, unit) = (
                    scatter(count * MOST_DIRECTIONS, 0),
                    (MOST_DIRECTIONS as f64).sqrt(),
                );
                let draws =
                    Mat::from_fn(count, MOST_DIRECTIONS, |i, j| draws[j * count + i] / unit);
                if loss_along(&product(root.as_ref(), draws.as_ref()))?.0[count - 1] < 0.1 * allowed
                {
                    continue;
                }
            }
            let (values, vectors) = loss_along(&root)?;
            if values[count - 1] > allowed {
                let inner = Mat::from_fn(count, count, |i, j| {
                    vectors[(i, j)] * values[j].clamp(0.0, 1.0).sqrt()
                });
                ways.push(Way {
                    clustering: clusters.map(|_| way),
                    factor,
                    lost: problem
                        .root_for_user(Root::Dense(product(bread.as_ref(), inner.as_ref()))),
                });
            }
        }
        Ok((!ways.is_empty()).then(|| Self {
            model: problem.root_for_user(Root::of_inverse(at.information())),
            ways,
        }))
    }
}
