use std::fmt;
use std::ops::AddAssign;

use faer::Mat;

use crate::Curvature;

/// Where a search ended, and why.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(bound = ""))]
pub struct Outcome<Matrix = Mat<f64>> {
    /// The best point found.
    pub point: Vec<f64>,
    /// The objective's value there.
    pub value: f64,
    /// Why the search ended.
    pub stop: Stop,
    /// Iterations made: steps, zooms, generations or sweeps, as the method counts them.
    pub iterations: usize,
    /// Calls made to the objective.
    pub evaluations: Evaluations,
    /// The start and every iteration, if [`Search::record_path`](crate::Search::record_path) asked.
    pub path: Vec<Step>,
    /// The derivatives at `point`, if the method has them. Newton always does. They are not serialised.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub curvature: Option<Curvature<Matrix>>,
}

impl<Matrix> Outcome<Matrix> {
    /// The same outcome with other derivatives at its point.
    pub fn with_curvature<Other>(self, curvature: Option<Curvature<Other>>) -> Outcome<Other> {
        Outcome {
            point: self.point,
            value: self.value,
            stop: self.stop,
            iterations: self.iterations,
            evaluations: self.evaluations,
            path: self.path,
            curvature,
        }
    }
}

/// A precision, as in `{:.3}`, applies to the value and the coordinates.
impl<Matrix> fmt::Display for Outcome<Matrix> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_peak(f, self.value, &self.point)?;
        let plural = if self.iterations == 1 { "" } else { "s" };
        write!(
            f,
            ": {} after {} iteration{plural}",
            self.stop, self.iterations
        )
    }
}

/// `value at [point]`, with the formatter's precision.
pub(crate) fn write_peak(f: &mut fmt::Formatter<'_>, value: f64, point: &[f64]) -> fmt::Result {
    let digits = f.precision().unwrap_or(6);
    write!(f, "{value:.digits$} at {point:.digits$?}")
}

/// Why a search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
pub enum Stop {
    /// The method's own test of convergence was met.
    Converged,
    /// The point is as near a maximum as rounding in the value or the gradient allows.
    Rounding,
    /// The gradient vanishes and nothing curves upwards, but the Hessian is singular.
    Flat,
    /// The gradient points uphill but no step gains: a kink, a jump, or the edge of the good points.
    Stalled,
    /// The value rose without limit, or kept rising as the point ran off to infinity.
    Unbounded,
    /// The iterations ran out. For methods that run to a schedule this is the ordinary end.
    IterationLimit,
    /// The watcher asked to stop.
    Interrupted,
}

impl Stop {
    /// Whether the search came to rest at what it takes for a maximum, strict or not.
    pub fn is_converged(self) -> bool {
        matches!(self, Self::Converged | Self::Rounding | Self::Flat)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Converged => "converged",
            Self::Rounding => "converged as far as rounding allows",
            Self::Flat => "stopped where the objective is flat in some direction",
            Self::Stalled => "found no step that improves the objective",
            Self::Unbounded => "found the objective rising without limit",
            Self::IterationLimit => "reached the iteration limit",
            Self::Interrupted => "was interrupted",
        })
    }
}

/// The state of a search after an iteration.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Step {
    /// 0 for the start.
    pub iteration: usize,
    /// The current point.
    pub point: Vec<f64>,
    /// The objective's value there.
    pub value: f64,
    /// The Newton decrement `g' (-H)^-1 g` there, or the method's estimate of it.
    pub decrement: Option<f64>,
}

/// Calls to each method of the objective. The calls inside finite differences are not counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Evaluations {
    /// Calls for the value alone.
    pub values: usize,
    /// Calls for the value and gradient.
    pub slopes: usize,
    /// Calls for the value, the gradient and a Hessian or outer product.
    pub curvatures: usize,
}

impl Evaluations {
    /// Calls of every kind.
    pub fn total(self) -> usize {
        self.values + self.slopes + self.curvatures
    }
}

impl AddAssign for Evaluations {
    fn add_assign(&mut self, other: Self) {
        self.values += other.values;
        self.slopes += other.slopes;
        self.curvatures += other.curvatures;
    }
}
