//! Estimates at infinity: separation, and parameters that reach a boundary.
//!
//! A limit is finite parameters plus a recession cone: the directions along which the likelihood
//! never falls. The likelihood finds them and gives the limiting model. One parameter is then held
//! for each direction, and the rest are fitted as usual.

mod cone;
mod describe;
mod null_space;

use std::fmt;

use mle_optim::linalg::add_multiple;
use serde::{Deserialize, Serialize};

pub(crate) use self::cone::Cone;

pub(crate) use self::null_space::null_space;
use super::problem::Problem;
use super::space::Linear;
use crate::{Estimate, Omission};

/// The ways in which a likelihood can rise for ever and still have a limiting model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edges {
    /// None that it knows of.
    None,
    /// By separation, and in no other way at all.
    Separation,
    /// By separation or to a boundary, and perhaps in ways that have no limiting model.
    Several,
}

/// What suggests a limit.
#[derive(Clone, Copy)]
pub enum Clue<'c> {
    /// Single columns that no row objects to, such as a level without any success.
    Columns,
    /// The working parameters that a climb has reached.
    Climb(&'c [f64], Boundaries<'c>),
}

/// Which rows may go to an equation's boundary. Those that are there already always may.
#[derive(Clone, Copy)]
pub enum Boundaries<'s> {
    /// No others: only separation is looked for.
    Kept,
    /// Those that have as good as reached it.
    Reached,
    /// Also those that this step in the working parameters takes well towards it.
    Approached(&'s [f64]),
}

/// How a predictor stands in for infinity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StandIn {
    /// It does not: it only moves in rows that no longer depend on it.
    Nowhere,
    /// By a number that swallows its finite part, whatever the units.
    Alone,
    /// By a number whose exponential can still be squared.
    Boundary,
    /// By its rank among the predictors that it is compared with, so that ties keep their digits.
    Compared,
    /// As a part of the alternative at this position, whose attributes take the offset.
    AddedTo(usize),
}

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
pub(crate) struct Runoff {
    pub(crate) reason: Omission,
    pub(crate) course: Course,
}

/// The directions along which a likelihood rises to its limit, in the user's parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    /// One direction that moves all that any does, and each such margin by 1 or more.
    pub(crate) direction: Vec<f64>,
    /// A basis for the directions, which the limiting model cannot see.
    pub(crate) span: Vec<Vec<f64>>,
    /// The multiples of the basis that lower no margin.
    pub(crate) cone: Cone,
    /// The parameters that are held at zero, one for each vector of the basis.
    pub(crate) pins: Vec<usize>,
    /// One for each predictor.
    #[serde(rename = "reaches")]
    pub(crate) stand_ins: Vec<StandIn>,
    /// A change in a row that is this small beside its terms is rounding error.
    pub(crate) tolerance: f64,
    /// How many margins move, and in how many rows.
    pub(crate) margins: usize,
    pub(crate) rows: usize,
    /// One for each parameter.
    pub(crate) runoffs: Vec<Option<Runoff>>,
    /// The part of the direction that absorbed effects take, beside the working columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) effects: Vec<f64>,
}

impl Limit {
    /// The number of independent directions.
    pub(super) fn dimension(&self) -> usize {
        self.span.len()
    }

    /// A problem in which the directions are no longer free.
    pub(crate) fn pinned<'a>(&self, mut problem: Problem<'a>) -> Problem<'a> {
        for &pin in &self.pins {
            let _ = problem.restrict(&Linear::fixing(pin, 0.0, self.direction.len()));
        }
        problem
    }

    /// Slides the user's parameters along the directions until the pinned ones are zero.
    pub(crate) fn settle(&self, values: Vec<f64>) -> Vec<f64> {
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
}
