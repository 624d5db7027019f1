//! How much memory a fit may use.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::ModelError;

/// An amount of memory, in bytes. It parses from text such as `500M` or `8G`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Memory(pub u64);

impl Memory {
    /// The memory that this process could still get, unless the file is too small for it to matter.
    pub(super) fn free_if_short_for(path: &Path) -> Option<Self> {
        const SMALL_FILE: u64 = 4 << 20;
        path.metadata()
            .ok()
            .filter(|file| file.is_dir() || file.len() > SMALL_FILE)?;
        Self::free()
    }

    /// The memory that this many numbers take.
    pub fn of_numbers(count: usize) -> Self {
        Self((count as u64).saturating_mul(size_of::<f64>() as u64))
    }

    /// Refuses a `job` that needs this much memory, if less is free. A small job never asks.
    pub fn require(self, job: impl FnOnce() -> String) -> Result<(), ModelError> {
        const SMALL_JOB: Memory = Memory(128 << 20);
        match (self > SMALL_JOB).then(Self::free).flatten() {
            Some(free) if free < self => Err(ModelError::OutOfMemory {
                job: job(),
                needed: self,
                free,
            }),
            _ => Ok(()),
        }
    }

    fn free() -> Option<Self> {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let container = system.cgroup_limits().map(|limits| limits.total_memory);
        #[cfg(unix)]
        let address_space = rlimit::getrlimit(rlimit::Resource::AS)
            .ok()
            .map(|(soft, _)| soft);
        #[cfg(not(unix))]
        let address_space = None;
        [Some(system.available_memory()), container, address_space]
            .into_iter()
            .flatten()
            .filter(|&bytes| bytes > 0)
            .min()
            .map(Self)
    }

    /// The rows of this many columns that may be held. Half is left for reading and fitting them.
    pub(super) fn rows_of(self, columns: usize) -> usize {
        usize::try_from(self.0 / 2).unwrap_or(usize::MAX) / (size_of::<f64>() * columns.max(1))
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 >> 20 {
            megabytes @ ..1024 => write!(f, "{megabytes} MB"),
            megabytes => write!(f, "{:.1} GB", megabytes as f64 / 1024.0),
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
        assert!(refusal.starts_with("the job needs about 1048576.0 GB"));
    }
}
