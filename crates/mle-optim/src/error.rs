/// Why a search could not begin. How a search ended is a [`Stop`](crate::Stop), not an error.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A start, a box or a matrix does not fit the objective.
    #[error("the {what} has {found} coordinates, but the objective has {expected}")]
    Dimension {
        /// The input of the wrong size.
        what: &'static str,
        /// The size it should have.
        expected: usize,
        /// The size it has.
        found: usize,
    },
    /// A lower bound is above its upper bound, or one of them is NaN.
    #[error("no number lies between the bounds {lower} and {upper} of coordinate {coordinate}")]
    EmptyBounds {
        /// The coordinate, counted from 0.
        coordinate: usize,
        /// Its lower bound.
        lower: f64,
        /// Its upper bound.
        upper: f64,
    },
    /// The start is a bad point, and the method found no good one.
    #[error("the objective or its derivatives are not finite at the start; try another start")]
    BadStart,
    /// A setting is out of its range.
    #[error("{name} must be {requirement}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// The values it may take.
        requirement: &'static str,
    },
    /// BHHH was given an objective without [`outer_product`](crate::Objective::outer_product).
    #[error("BHHH needs an objective that is a sum of terms with their own gradients; try BFGS")]
    NoOuterProduct,
    /// A name is not that of a [`Method`](crate::Method).
    #[error("there is no optimizer called `{0}`; choose from {names}", names = crate::Method::ALL.map(crate::Method::name).join(", "))]
    UnknownMethod(String),
    /// A grid has more points than its limit allows.
    #[error(
        "a grid of {points} points on each of {dimension} axes takes {} evaluations per zoom, \
         and the limit is {}; use another optimizer or fewer parameters",
        power(*points, *dimension),
        with_commas(*limit)
    )]
    GridTooLarge {
        /// Points on each axis.
        points: usize,
        /// The number of axes.
        dimension: usize,
        /// The most evaluations allowed per zoom.
        limit: u64,
    },
}

/// `11^3 = 1,331`, or just the power when it is too large to spell out.
fn power(base: usize, exponent: usize) -> String {
    let size = u32::try_from(exponent).ok();
    match size.and_then(|exponent| (base as u64).checked_pow(exponent)) {
        Some(size) => format!("{base}^{exponent} = {}", with_commas(size)),
        None => format!("{base}^{exponent}"),
    }
}

fn with_commas(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), number % 1000),
    }
}

/// Refuses a setting unless it is `valid`.
pub(crate) fn require(
    valid: bool,
    name: &'static str,
    requirement: &'static str,
) -> Result<(), Error> {
    valid
        .then_some(())
        .ok_or(Error::Setting { name, requirement })
}

/// Refuses an input of the wrong size.
pub(crate) fn require_dimension(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), Error> {
    (expected == found).then_some(()).ok_or(Error::Dimension {
        what,
        expected,
        found,
    })
}
