//! The run-time choice of vector instructions.

use std::cell::Cell;
use std::sync::LazyLock;

use pulp::{Arch, WithSimd};

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    name: &'static str,
    arch: Arch,
}

thread_local! {
    static CHOSEN: Cell<Option<InstructionSet>> = const { Cell::new(None) };
}

impl InstructionSet {
    /// Those that this processor has, widest first.
    pub fn available() -> Vec<Self> {
        let candidates = [
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("avx512", pulp::x86::V4::try_new().map(Arch::V4)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("avx2", pulp::x86::V3::try_new().map(Arch::V3)),
            #[cfg(target_arch = "aarch64")]
            ("neon", pulp::aarch64::Neon::try_new().map(Arch::Neon)),
            ("scalar", Some(Arch::Scalar)),
        ];
        candidates
            .into_iter()
            .filter_map(|(name, arch)| Some(Self { name, arch: arch? }))
            .collect()
    }

    /// The one in use: the widest, unless `MLE_INSTRUCTIONS` in the environment names another.
    pub fn current() -> Self {
        static DEFAULT: LazyLock<InstructionSet> = LazyLock::new(|| {
            let (available, wanted) = (
                InstructionSet::available(),
                std::env::var("MLE_INSTRUCTIONS"),
            );
            let named = available
                .iter()
                .find(|set| wanted.as_deref() == Ok(set.name));
            *named.unwrap_or(&available[0])
        });
        CHOSEN.get().unwrap_or(*DEFAULT)
    }

    /// Runs `work` with this as the [current](Self::current) set of the calling thread.
    pub fn install<T>(self, work: impl FnOnce() -> T) -> T {
        let previous = CHOSEN.replace(Some(self));
        let result = work();
        CHOSEN.set(previous);
        result
    }

    /// `avx512`, `avx2`, `neon` or `scalar`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Runs vector code with these instructions.
    #[inline]
    pub fn dispatch<W: WithSimd>(self, work: W) -> W::Output {
        self.arch.dispatch(work)
    }
}
