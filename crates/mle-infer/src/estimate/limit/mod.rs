//! Estimates at infinity: separation, and parameters that reach a boundary.
//!
//! A limit is finite parameters plus a cone of directions. The rows that the directions move get
//! offsets that act as infinity (`offsets`), one parameter is held for each direction, and the rest
//! are fitted as usual. `margins` says what a direction may do to each row, `find` looks for
//! directions, and `cone` solves the linear programmes.

mod cone;
mod describe;
mod find;
mod margins;
mod moves;
mod offsets;
mod unseen;

use std::fmt;

use mle_dist::{Family, Likelihood, Row, Sample};
use mle_optim::linalg::add_multiple;
use serde::{Deserialize, Serialize};

use self::cone::Cone;
pub(super) use self::describe::courses;
pub(super) use self::find::{Base, Found};
pub(super) use self::margins::{Boundaries, boundaries};
pub(super) use self::moves::Moves;
pub use self::offsets::FAR;
use self::offsets::{Reach, shifted};
pub(super) use self::unseen::unseen_steps;
use super::problem::Problem;
use super::space::Linear;
use crate::{Estimate, NoEstimate, Omission};

/// Where a parameter without a finite estimate goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Course {
    /// To plus infinity.
    #[serde(rename = "+Inf")]
    Up,
    /// To minus infinity.
    #[serde(rename = "-Inf")]
    Down,
    /// The likelihood reaches its limit with any value or either sign of it.
    #[serde(rename = "undetermined")]
    Undetermined,
}

impl fmt::Display for Course {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Up => "+Inf",
            Self::Down => "-Inf",
            Self::Undetermined => "undetermined",
        })
    }
}

/// Why and where a parameter runs off.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Runoff {
    pub(super) reason: Omission,
    course: Course,
}

/// The directions along which a likelihood rises to its limit, in the user's parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Limit {
    /// One direction that moves all that any does, and each such margin by 1 or more.
    pub(super) direction: Vec<f64>,
    /// A basis for the directions, which the limiting model cannot see.
    span: Vec<Vec<f64>>,
    /// The multiples of the basis that lower no margin.
    cone: Cone,
    /// The parameters that are held at zero, one for each vector of the basis.
    pins: Vec<usize>,
    /// One for each predictor.
    reaches: Vec<Reach>,
    /// A change in a row that is this small beside its terms is rounding error.
    tolerance: f64,
    /// How many margins move, and in how many rows.
    pub(super) margins: usize,
    rows: usize,
    /// One for each parameter.
    pub(super) runoffs: Vec<Option<Runoff>>,
}

impl Limit {
    /// The number of independent directions.
    pub(super) fn dimension(&self) -> usize {
        self.span.len()
    }

    /// A problem in which the directions are no longer free.
    pub(super) fn pinned<'a>(&self, mut problem: Problem<'a>) -> Problem<'a> {
        for &pin in &self.pins {
            let _ = problem.restrict(&Linear::fixing(pin, 0.0, self.direction.len()));
        }
        problem
    }

    /// Slides the user's parameters along the directions until the pinned ones are zero.
    pub(super) fn settle(&self, values: Vec<f64>) -> Vec<f64> {
        let mut vectors = self.span.clone();
        vectors.push(values);
        for (index, &pin) in self.pins.iter().enumerate() {
            let (vector, later) = vectors[index..].split_first_mut().expect("it is in range");
            for other in later {
                let multiple = other[pin] / vector[pin];
                if multiple != 0.0 {
                    add_multiple(other, -multiple, vector);
                }
            }
        }
        vectors.pop().expect("the values were pushed")
    }

    /// Whether a saved limit fits a model with these numbers of parameters and predictors.
    fn fits(&self, sample: &Sample<'_>) -> bool {
        let count = sample.parameters();
        let mut vectors = self.span.iter().chain([&self.direction]);
        vectors.all(|vector| vector.len() == count)
            && self.reaches.len() == sample.predictors()
            && self.reaches.iter().all(
                |reach| !matches!(*reach, Reach::AddedTo(whole) if whole >= sample.predictors()),
            )
            && (1..=count).contains(&self.span.len())
            && self.pins.iter().all(|&pin| pin < count)
            && self
                .cone
                .walls
                .iter()
                .all(|wall| wall.len() == self.span.len())
    }
}

impl Estimate {
    /// Where the parameter at a position goes, if it is omitted for separation or at a boundary.
    pub fn course(&self, position: usize) -> Option<Course> {
        let runoff = (*self.limit.as_ref()?.runoffs.get(position)?)?;
        Some(runoff.course)
    }

    /// Whether this estimate is a limit, in which some parameters are infinite.
    pub fn is_limit(&self) -> bool {
        self.limit.is_some()
    }

    /// The likelihood that was maximised, as it is in this estimate's limit. Its maximum is at the
    /// [values](Self::values). An ordinary estimate leaves it as it is.
    pub fn limiting<'a>(&self, likelihood: &Likelihood<'a>) -> Likelihood<'a> {
        let sample = likelihood.sample();
        match self.limit_for(sample) {
            Some(limit) => {
                likelihood.over(shifted(sample, limit.offsets(sample, &limit.direction)))
            }
            None => likelihood.clone(),
        }
    }

    /// A row of a limiting sample, with each number that stands for infinity made larger; none
    /// for an ordinary estimate. A quantity that differs between the two rows is not finite.
    pub fn further<'g>(&self, row: &Row<'g>) -> Option<Row<'g>> {
        let mut predictors = row.all_predictors().to_vec();
        for (predictor, reach) in predictors.iter_mut().zip(&self.limit.as_ref()?.reaches) {
            *predictor = reach.further(*predictor);
        }
        Some(row.with_predictors(&predictors))
    }

    pub(super) fn limit_for(&self, sample: &Sample<'_>) -> Option<&Limit> {
        self.limit.as_ref().filter(|limit| limit.fits(sample))
    }

    /// Any rows as they are in this estimate's limit, unless the limit of one is not determined.
    pub(crate) fn limiting_sample<'a>(
        &self,
        family: &dyn Family,
        sample: Sample<'a>,
    ) -> Result<Sample<'a>, NoEstimate> {
        let Some(limit) = &self.limit else {
            return Ok(sample);
        };
        if !limit.fits(&sample) {
            return Err(self.undetermined());
        }
        let offsets = limit.offsets(&sample, &limit.direction);
        match limit.first_undetermined(family, &sample, &offsets) {
            Some(_) => Err(self.undetermined()),
            None => Ok(shifted(&sample, offsets)),
        }
    }

    /// The slopes of some rows' predictors in this estimate's limit, unless one is infinite in a
    /// row where it would matter.
    pub(crate) fn limiting_slopes<'a>(
        &self,
        levels: &Sample<'_>,
        slopes: Sample<'a>,
        variable: &str,
    ) -> Result<Sample<'a>, NoEstimate> {
        let limit = self.limit_for(levels).ok_or_else(|| self.undetermined())?;
        match limit.first_infinite_slope(&slopes, &limit.offsets(levels, &limit.direction)) {
            Some(_) => Err(NoEstimate::InfiniteEffect {
                variable: variable.to_owned(),
            }),
            None => Ok(shifted(&slopes, limit.offsets(&slopes, &limit.direction))),
        }
    }
}
