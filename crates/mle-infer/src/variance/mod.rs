//! The covariance of an estimate. Each way to find it is a [`Variance`], and the set is open.

mod bootstrap;
mod bread;
mod choice;
mod clusters;
pub(crate) mod root;
pub(crate) mod sandwich;
pub(crate) mod shortfall;
pub(crate) mod survey;
mod two_way;

use faer::{Mat, MatRef};
use mle_optim::linalg::Cholesky;

pub use self::bootstrap::Bootstrap;
pub use self::choice::{Covariance, Vcov, Weighting};
pub use self::clusters::Clusters;
pub(crate) use self::clusters::crossings;
use self::root::Root;
use self::shortfall::Shortfall;
use crate::estimate::problem::Problem;
use crate::estimate::search::Solution;
use crate::{Error, ModelError, NoEstimate, Warning};

/// A way to find the covariance of an estimate, such as a sandwich or a survey's design.
///
/// ```
/// use mle_infer::{AtMaximum, Clusters, Error, Spread, Variance};
///
/// /// Clustered errors with t intervals on one less than the number of clusters.
/// struct FewClusters(Clusters);
///
/// impl Variance for FewClusters {
///     fn name(&self) -> &str {
///         "clustered, with t intervals"
///     }
///     fn spread(&self, at: &AtMaximum<'_, '_>) -> Result<Spread, Error> {
///         let (scores, count) = (at.scores(&self.0)?, self.0.count() as f64);
///         let filling = &scores * scores.transpose() * (count / (count - 1.0));
///         Ok(at.sandwich(filling.as_ref())?.with_df(count - 1.0))
///     }
/// }
/// ```
pub trait Variance: Sync {
    /// What a table calls it.
    fn name(&self) -> &str;

    /// The covariance at a maximum.
    fn spread(&self, at: &AtMaximum<'_, '_>) -> Result<Spread, Error>;
}

/// A likelihood at its maximum, in coordinates of the estimator's own choice.
#[derive(Debug)]
pub struct AtMaximum<'m, 'a> {
    /// The problem that was posed, which the solution's may be a limit of.
    pub(crate) posed: &'m Problem<'a>,
    pub(crate) solution: &'m Solution<'a>,
    pub(crate) weighting: Weighting,
}

/// A covariance, and what a reader should know of it.
#[derive(Clone, Debug)]
pub struct Spread {
    /// In the coordinates.
    pub(crate) root: Root,
    pub(crate) df: Option<f64>,
    pub(crate) shortfall: Option<Shortfall>,
    pub(crate) bootstrap: Option<Bootstrap>,
    pub(crate) warnings: Vec<Warning>,
}

impl<'a> AtMaximum<'_, 'a> {
    /// The inverse of the observed information.
    pub fn inverse_information(&self) -> Spread {
        Root::of_inverse(self.information()).into()
    }

    /// The total score of each cluster, as a column.
    pub fn scores(&self, clusters: &Clusters) -> Result<Mat<f64>, Error> {
        let problem = self.problem();
        let scores = problem
            .working
            .scores(&self.point(), &clusters.codes, 0..clusters.count)?;
        let scores = scores.ok_or(ModelError::NoScores)?;
        let mut reduced = Mat::zeros(problem.space.free().len(), clusters.count);
        for cluster in 0..clusters.count {
            let own: Vec<_> = scores.col(cluster).iter().copied().collect();
            (reduced.col_as_slice_mut(cluster)).copy_from_slice(&problem.space.gradient(&own));
        }
        Ok(reduced)
    }

    /// The sandwich round an estimate of the covariance of the total [score](Self::scores).
    pub fn sandwich(&self, filling: MatRef<'_, f64>) -> Result<Spread, Error> {
        sandwich::around(self, filling)
    }

    fn problem(&self) -> &Problem<'a> {
        &self.solution.problem
    }

    fn information(&self) -> &Cholesky {
        &self.solution.maximum.information
    }

    /// The working parameters.
    fn point(&self) -> Vec<f64> {
        (self.problem().space).point(&self.solution.maximum.coordinates)
    }
}

impl Spread {
    /// Makes tests and intervals use t and F with these degrees of freedom.
    #[must_use]
    pub fn with_df(self, df: f64) -> Self {
        let df = Some(df);
        Self { df, ..self }
    }
}

impl From<Root> for Spread {
    fn from(root: Root) -> Self {
        Self {
            root,
            df: None,
            shortfall: None,
            bootstrap: None,
            warnings: Vec::new(),
        }
    }
}

/// The inverse of the observed information.
struct Information;

impl Variance for Information {
    fn name(&self) -> &str {
        "observed information"
    }

    fn spread(&self, at: &AtMaximum<'_, '_>) -> Result<Spread, Error> {
        Ok(at.inverse_information())
    }
}

/// The inverse of the outer product of the scores.
struct OuterProduct;

impl Variance for OuterProduct {
    fn name(&self) -> &str {
        "outer product of scores"
    }

    fn spread(&self, at: &AtMaximum<'_, '_>) -> Result<Spread, Error> {
        let products = match at.problem().working.concentrated() {
            Some(model) => Some(model.outer_product(&at.point())?),
            None => at.problem().working.score_products(&at.point())?,
        };
        let products = at
            .problem()
            .space
            .hessian(products.ok_or(ModelError::NoScores)?);
        let factor = Cholesky::of_scaled(&products, 1.0).filter(|own| own.smallest_pivot() > 1e-13);
        Ok(Spread {
            shortfall: Shortfall::of(at, &[], |_| 1.0)?,
            ..Root::of_inverse(&factor.ok_or(NoEstimate::SingularScores)?).into()
        })
    }
}
