//! Jobs that are refused before they run out of memory.

use std::fmt;

use mle_data::Format;
use mle_expr::setting::{DATA, MEMORY};

use crate::Memory;

/// A job that needs more memory than it may have.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum MemoryError {
    #[error("{job} {shortage}; make it smaller, or run it with more memory")]
    Short { job: String, shortage: Shortage },

    #[error("the fit {shortage}, and {obstacle} cannot be streamed; {}, or raise {MEMORY} or the system's limit", .obstacle.remedy())]
    CannotStream {
        obstacle: Obstacle,
        shortage: Shortage,
    },

    #[error("{obstacle} cannot be fitted to partitions, since it needs all the rows at once; {}, or gather the rows in one data frame", .obstacle.remedy())]
    CannotPartition { obstacle: Obstacle },

    #[error(
        "this needs all the rows at once, and they are in partitions; gather them in one data frame and pass it as {DATA}"
    )]
    Partitioned,
}

/// What a job needs, against what it may have. Both include what the program already holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    /// About what it needs, unless its data are of unknown length.
    pub needed: Option<Memory>,
    /// The budget, the process's limit or the machine's free memory, whichever leaves least.
    pub available: Memory,
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let available = self.available;
        match self.needed {
            Some(needed) => write!(
                f,
                "needs about {needed} of memory, but only {available} is available"
            ),
            None => write!(
                f,
                "needs more than the {available} of memory that is available"
            ),
        }
    }
}

/// What needs all the rows of a fit at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Obstacle {
    /// The data come through a pipe, which cannot be read again.
    Pipe,
    /// The file is of a format that is read whole.
    Format(Format),
    /// The data have a row for each chooser and alternative.
    LongData,
    /// Rows act together in groups.
    Groups,
    /// A column that is computed from other rows, as a lag is.
    OtherRows,
    /// A survey's design.
    Design,
    /// Stacked imputations.
    Imputations,
    /// Each failure is compared with all who were at risk.
    RiskSets,
    /// A selection equation, if the rows are in partitions.
    Selection,
    /// Firth's penalty.
    Firth,
    /// The bootstrap.
    Bootstrap,
}

impl Obstacle {
    fn remedy(self) -> &'static str {
        match self {
            Self::Pipe => "save the data as a file",
            Self::Format(_) => "save the data as Parquet or text",
            Self::LongData => "fit a sample of the choosers",
            Self::Groups => "fit a sample of the groups",
            Self::OtherRows => "save that column in the file",
            Self::Design => "cluster by the PSUs, which is conservative",
            Self::Imputations => "use fewer imputations",
            Self::RiskSets => "fit a sample of the rows, or a parametric family",
            Self::Selection => "fit a Parquet file, which can be streamed",
            Self::Firth => "leave the penalty out",
            Self::Bootstrap => "use robust standard errors",
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pipe => "input from a pipe",
            Self::Groups => "a model whose rows act together in groups",
            Self::Format(format) => return format.fmt(f),
            Self::LongData => "long data",
            Self::OtherRows => {
                "a lag, a group mean or another column that is computed from other rows"
            }
            Self::Design => "a survey's design",
            Self::Imputations => "multiple imputation",
            Self::RiskSets => "a Cox model",
            Self::Selection => "a selection model",
            Self::Firth => "a fit with Firth's penalty",
            Self::Bootstrap => "the bootstrap",
        })
    }
}
