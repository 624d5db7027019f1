//! What the estimator knows of a model: a log-likelihood, and nothing of how it comes about.

mod differences;
mod function;

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use faer::Mat;
use mle_dist::{Equation, Likelihood, Order, Parameter, Totals};
use mle_optim::linalg::{Symmetric, from_root};

pub use self::function::Function;
use crate::estimate::basis::Basis;
use crate::estimate::limit::{Clue, Edges, Limit};
use crate::estimate::space::Space;
use crate::row_sum::RowSum;
use crate::{Error, Names, Weighting};

/// A log-likelihood of any kind: a sum over rows, an integral over groups, a product over risk sets.
///
/// The first three methods bring estimates, constraints, every optimizer, tests and profiles. The
/// others add covariances, starts and speed. `examples/kinds` has a Cox model and a random intercept.
pub trait LogLikelihood: Send + Sync {
    /// The names of the parameters, in the order of every vector and matrix.
    fn parameters(&self) -> &[Parameter];

    /// What kind of function it is.
    fn traits(&self) -> Traits;

    /// The value at some parameters, with its derivatives up to `order`. It may leave out what
    /// [`loglik`](Self::loglik) puts back. The value is NaN where the model is undefined.
    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error>;

    /// The log-likelihood, with every constant, for a value that [`evaluate`](Self::evaluate) gave.
    fn loglik(&self, value: f64) -> Result<f64, Error> {
        Ok(value)
    }

    /// The number of observations that the independent units stand for.
    fn observations(&self) -> Result<f64, Error> {
        Ok(self.traits().units as f64)
    }

    /// The equations that the parameters belong to, for their natural scales and boundaries.
    fn equations(&self) -> Vec<Equation> {
        Vec::new()
    }

    /// Where the search begins.
    fn start(&self) -> Result<Start<'_>, Error> {
        Ok(Start::At(vec![0.0; self.parameters().len()]))
    }

    /// Where to look for a higher maximum than the best so far, unless there is [only one](Modality).
    fn other_starts(&self, _best: &Incumbent<'_>) -> Result<Vec<Start<'_>>, Error> {
        Ok(vec![Start::Random(4)])
    }

    /// For each group in `wanted`, as a column, the total score of its units. `groups` gives each
    /// unit's group. It brings the outer-product, robust and clustered covariances.
    fn scores(
        &self,
        _at: &[f64],
        _groups: &[u32],
        _wanted: Range<usize>,
    ) -> Result<Option<Mat<f64>>, Error> {
        Ok(None)
    }

    /// The sum of the outer products of the observations' [scores](Self::scores).
    fn score_products(&self, at: &[f64]) -> Result<Option<Symmetric>, Error> {
        let units = self.traits().units;
        let scores = self.scores(at, &Vec::from_iter(0..units as u32), 0..units)?;
        Ok(scores.map(|scores| from_root(scores.as_ref()).into()))
    }

    /// The frequency weight of each unit, if a unit can stand for several observations.
    fn frequencies(&self) -> Option<&[f64]> {
        None
    }

    /// The same model with each unit's weight multiplied. It brings the bootstrap.
    fn reweighted<'s>(&self, _multiples: Vec<f64>) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        None
    }

    /// The same model over any one in `stride` of the units. It only saves time.
    fn thinned<'s>(&self, _stride: usize) -> Result<Option<Shared<'s>>, Error>
    where
        Self: 's,
    {
        Ok(None)
    }

    /// The same model over about so many units, chosen by their contents and with the outlying ones
    /// among them, and the share of the information that they hold. Other maxima are sought on it.
    fn subsample<'s>(&self, _units: usize) -> Result<Option<(Shared<'s>, f64)>, Error>
    where
        Self: 's,
    {
        Ok(None)
    }

    /// The same function with a Hessian that is cheaper and only near its own. It only saves time.
    fn with_rough_hessian<'s>(&self) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        None
    }

    /// What constraints and starts may call its parameters.
    #[doc(hidden)]
    fn names(&self) -> Names {
        Names::of(self.parameters())
    }

    /// The conventional one of several mirror images of a point, unless it is this one.
    #[doc(hidden)]
    fn mirrored(&self, _values: &[f64]) -> Option<Vec<f64>> {
        None
    }

    /// A well-conditioned basis for the parameters. One that is found on a `pilot` is given only if
    /// it holds for all the units.
    #[doc(hidden)]
    fn basis(&self, _pilot: Option<&dyn LogLikelihood>) -> Result<Option<Basis>, Error> {
        Ok(Some(Basis::identity(self.parameters().len())))
    }

    /// The same model in the working parameters of its basis, unless they are the user's.
    #[doc(hidden)]
    fn rebased<'s>(&self, _basis: &Arc<Basis>) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        None
    }

    /// The effective number of units that a step in the parameters moves.
    #[doc(hidden)]
    fn units_moved(&self, _step: &[f64]) -> Result<f64, Error> {
        Ok(1.0)
    }

    /// The ways in which it can rise for ever.
    #[doc(hidden)]
    fn edges(&self) -> Edges {
        Edges::None
    }

    /// The limit within a `space` that a clue points to, and the model there.
    #[doc(hidden)]
    fn limit<'s>(&self, _: &Space, _: Clue<'_>) -> Result<Option<(Limit, Shared<'s>)>, Error>
    where
        Self: 's,
    {
        Ok(None)
    }

    /// The model in a limit that was found before, if that suits it.
    #[doc(hidden)]
    fn limiting<'s>(&self, _: &Limit) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        None
    }

    /// Whether this limiting model's stand-ins for infinity still act as such at a point.
    #[doc(hidden)]
    fn is_at_limit(&self, _: &Limit, _at: &[f64]) -> Result<bool, Error> {
        Ok(true)
    }

    /// The expected information, where it is not a sum over rows and yet has one.
    #[doc(hidden)]
    fn information(&self, _at: &[f64]) -> Result<Option<Symmetric>, Error> {
        Ok(None)
    }

    /// Itself, if it has absorbed effects.
    #[doc(hidden)]
    fn concentrated(&self) -> Option<&crate::absorbed::ConcentratedLikelihood> {
        None
    }

    /// Rows whose curvatures are about each unit's part of the information at a point, for a
    /// likelihood that is no sum over rows. They tell which robust errors the scores cannot estimate.
    #[doc(hidden)]
    fn information_rows(&self, _at: &[f64]) -> Result<Option<RowSum<'static>>, Error> {
        Ok(None)
    }

    /// The rows behind it, for the methods that only a sum over rows has.
    #[doc(hidden)]
    fn row_sum(&self) -> Option<&RowSum<'_>> {
        None
    }
}

/// What kind of function a log-likelihood is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Traits {
    /// The number of independent units, such as rows or groups.
    pub units: usize,
    /// How many maxima it may have.
    pub modality: Modality,
    /// The cost of a Hessian, in gradients.
    pub hessian_cost: f64,
    /// Whether no two evaluations should run at once, as when each reads a file.
    pub is_streamed: bool,
    /// Whether its units may be too few for their scores to estimate the information.
    pub has_few_units: bool,
}

impl Traits {
    /// A function of this many units in memory.
    pub fn new(units: usize, modality: Modality) -> Self {
        Self {
            units,
            modality,
            hessian_cost: 2.0,
            is_streamed: false,
            has_few_units: false,
        }
    }
}

/// How many maxima a log-likelihood may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modality {
    /// One at most, as when it is concave in some parameters.
    Single,
    /// Several. It is smooth, and bounded unless a scale vanishes.
    Several,
    /// Nothing is known: it may also have kinks, or no upper bound.
    Unknown,
}

/// Where a search may begin.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Start<'a> {
    /// At these values.
    At(Vec<f64>),
    /// At the best point where the parameters at these positions have these values.
    Holding(Vec<(usize, f64)>),
    /// At the maximum of a simpler likelihood with the same parameters.
    MaximumOf(Shared<'a>),
    /// At so many random points round the best so far.
    Random(usize),
}

/// The best maximum so far.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Incumbent<'i> {
    /// The parameters there, or on the way there if it is a limit.
    pub values: &'i [f64],
    /// The variance of the parameter at a position; infinite if the maximum is not an ordinary one.
    pub variance: &'i dyn Fn(usize) -> f64,
}

impl std::fmt::Debug for Incumbent<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Incumbent")
            .field("values", &self.values)
            .finish_non_exhaustive()
    }
}

/// A log-likelihood that is borrowed or shared.
#[derive(Clone)]
pub enum Shared<'a> {
    /// The caller's own.
    Borrowed(&'a dyn LogLikelihood),
    /// One that was derived from another.
    Owned(Arc<dyn LogLikelihood + 'a>),
}

impl<'a> Shared<'a> {
    /// Takes a log-likelihood over.
    pub fn new(likelihood: impl LogLikelihood + 'a) -> Self {
        Self::Owned(Arc::new(likelihood))
    }
}

impl<'a> Deref for Shared<'a> {
    type Target = dyn LogLikelihood + 'a;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Borrowed(likelihood) => *likelihood,
            Self::Owned(likelihood) => &**likelihood,
        }
    }
}

impl fmt::Debug for Shared<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.parameters()).finish()
    }
}

/// A reference to any [`LogLikelihood`], or to a family's [`Likelihood`].
pub trait Estimable<'a>: Copy {
    /// The log-likelihood, if its weights stand for this.
    fn log_likelihood(self, weighting: Weighting) -> Result<Shared<'a>, Error>;
}

impl<'a, L: LogLikelihood> Estimable<'a> for &'a L {
    fn log_likelihood(self, _: Weighting) -> Result<Shared<'a>, Error> {
        Ok(Shared::Borrowed(self))
    }
}

impl<'a> Estimable<'a> for &Shared<'a> {
    fn log_likelihood(self, _: Weighting) -> Result<Shared<'a>, Error> {
        Ok(self.clone())
    }
}

impl<'a> Estimable<'a> for &Likelihood<'a> {
    fn log_likelihood(self, weighting: Weighting) -> Result<Shared<'a>, Error> {
        RowSum::new(self, self.sample().clone().into(), weighting).map(Shared::new)
    }
}
