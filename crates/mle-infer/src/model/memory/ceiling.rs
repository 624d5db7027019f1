//! The limits on memory: a user's budget, the process's own and the machine's.

use super::Memory;
use crate::Shortage;

/// What no job counts: the reader's and the passes' buffers, and small allocations.
const BUFFERS: u64 = 16 << 20;
/// What the program's own code and stacks keep in memory.
const PROGRAM: u64 = 24 << 20;

/// A limit, and how much of it is taken.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ceiling {
    total: u64,
    used: u64,
    /// What is set aside, though never more than half.
    spare: u64,
}

impl Ceiling {
    /// A user's budget, of which the data already take some.
    pub fn of_budget(Memory(total): Memory, Memory(used): Memory) -> Self {
        let spare = PROGRAM + BUFFERS;
        Self { total, used, spare }
    }

    /// One that must never be reached. A larger one has more threads, each with buffers.
    fn strict(total: u64, used: u64) -> Self {
        let spare = BUFFERS + total / 32;
        Self { total, used, spare }
    }

    /// The limit on the process's address space or data, if there is one.
    #[cfg(unix)]
    pub fn of_process() -> Option<Self> {
        use rlimit::Resource;
        let ceiling = |(resource, field): (Resource, &str)| {
            let total = resource
                .get_soft()
                .ok()
                .filter(|&soft| soft < rlimit::INFINITY)?;
            Some(Self::strict(total, bytes_in_use(field).unwrap_or(0)))
        };
        let limits = [(Resource::AS, "VmSize:"), (Resource::DATA, "VmData:")];
        Self::lowest(limits.map(ceiling))
    }

    #[cfg(not(unix))]
    pub fn of_process() -> Option<Self> {
        None
    }

    /// The memory that is free, within any container's limit. Asking takes a while.
    pub fn of_machine() -> Option<Self> {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let free = Some(system.available_memory()).filter(|&bytes| bytes > 0);
        let container = system.cgroup_limits().filter(|own| own.total_memory > 0);
        Self::lowest([
            free.map(|free| Self::strict(free, 0)),
            container.map(|own| Self::strict(own.total_memory, own.rss)),
        ])
    }

    /// The one that leaves least.
    pub fn lowest(all: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        all.into_iter().flatten().min_by_key(|own| own.left())
    }

    pub fn left(self) -> Memory {
        Memory((self.total).saturating_sub(self.used + self.spare.min(self.total / 2)))
    }

    /// The refusal of so much `more` memory, or of an unknown amount.
    pub fn shortage(self, more: Option<Memory>) -> Shortage {
        let all = more.map(|more| more + Memory(self.used));
        Shortage {
            needed: all.map(|all| all + all.min(Memory(self.spare))),
            available: Memory(self.total),
        }
    }
}

/// A size in Linux's account of this process, which counts the program, its stacks and its heaps.
#[cfg(unix)]
fn bytes_in_use(field: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(size.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}
