//! How much memory a job needs, and how much it may have.
//!
//! A failed allocation aborts the process, so each large job asks first.

mod budget;
mod ceiling;
mod footprint;

use std::fmt;
use std::ops::Add;
use std::str::FromStr;

use crate::{MemoryError, ModelError};
use ceiling::Ceiling;

pub use budget::read_within_memory;
pub(super) use budget::{Budget, Oversize};
pub(crate) use footprint::Footprint;

/// An amount of memory, in bytes. It parses from text such as `500M` or `8G`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Memory(pub u64);

impl Memory {
    /// The memory that this many numbers take.
    pub fn of_numbers(count: usize) -> Self {
        Self::of_rows(count, size_of::<f64>())
    }

    /// The memory of so many rows, at so many bytes for each.
    pub fn of_rows(rows: usize, bytes: usize) -> Self {
        Self((rows as u64).saturating_mul(bytes as u64))
    }

    /// Refuses a `job` that needs this much more memory, if the process could not get it.
    pub fn require(self, job: impl FnOnce() -> String) -> Result<(), MemoryError> {
        let verdict = Budget::default().admit(Self(0), self);
        verdict.map_err(|shortage| MemoryError::Short {
            job: job(),
            shortage,
        })
    }

    /// What the process may still take, if it has a limit such as that of `ulimit -v`.
    pub fn left_under_limit() -> Option<Self> {
        Ceiling::of_process().map(Ceiling::left)
    }
}

impl Add for Memory {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.div_ceil(1 << 10), self.0.div_ceil(1 << 20)) {
            (kilobytes @ ..1024, _) => write!(f, "{kilobytes} KB"),
            (_, megabytes @ ..10_240) => write!(f, "{megabytes} MB"),
            (_, megabytes) => write!(f, "{:.1} GB", megabytes as f64 / 1024.0),
        }
    }
}

impl FromStr for Memory {
    type Err = ModelError;

    fn from_str(text: &str) -> Result<Self, ModelError> {
        let text = text.to_ascii_uppercase();
        let text = text.trim_end_matches("IB").trim_end_matches('B');
        let bytes = ["K", "M", "G", "T"]
            .iter()
            .zip(1..)
            .find_map(|(unit, power)| {
                Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * 1024_f64.powi(power))
            });
        let bytes = bytes
            .filter(|&bytes| bytes >= 1.0)
            .ok_or(ModelError::BadMemory)?;
        Ok(Self(bytes as u64))
    }
}

#[cfg(test)]
mod tests {
    use super::Memory;

    #[test]
    fn only_a_job_that_cannot_fit_is_refused() {
        let job = || "the job".to_owned();
        assert!(Memory::of_numbers(1000).require(job).is_ok());
        let refusal = Memory(1 << 50).require(job).unwrap_err().to_string();
        assert!(
            refusal.starts_with("the job needs about 10485"),
            "{refusal}"
        );
    }
}
