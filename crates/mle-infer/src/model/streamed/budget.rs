//! How much memory a fit may use.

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
            .filter(|file| file.len() > SMALL_FILE)?;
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
            .ok_or(ModelError::Conflict(
                "an amount of memory is a number with a unit, such as 500M or 8G",
            ))?;
        Ok(Self(bytes as u64))
    }
}
