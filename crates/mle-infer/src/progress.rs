//! Reports of how far long work has got. Nothing is reported unless a program asks.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// Work that ends sooner than this is not worth a progress bar.
const QUIET: Duration = Duration::from_secs(1);

/// Shows one task's progress until it is dropped.
pub trait Indicator: Send + Sync {
    /// `done` steps are finished.
    fn show(&self, done: u64);
}

/// Makes the indicator for a task with this label and number of steps, if that is known.
pub type MakeIndicator = fn(label: &'static str, steps: Option<u64>) -> Box<dyn Indicator>;

static MAKE_INDICATOR: OnceLock<MakeIndicator> = OnceLock::new();

/// Has every task that takes over a second shown by an indicator. Only the first call counts.
pub fn show_with(make: MakeIndicator) {
    MAKE_INDICATOR.get_or_init(|| make);
}

static CHECKPOINT: OnceLock<fn()> = OnceLock::new();

/// Has `check` called before each evaluation of a likelihood and each step of a task, on whichever
/// thread does the work. It stops that work by [unwinding](std::panic::resume_unwind), which the
/// program then catches. Only the first call counts.
pub fn interrupt_with(check: fn()) {
    CHECKPOINT.get_or_init(|| check);
}

/// A place where long work may be [stopped](interrupt_with).
pub(crate) fn checkpoint() {
    CHECKPOINT.get().inspect(|check| check());
}

/// A piece of long work, which any thread may advance.
pub struct Task {
    label: &'static str,
    steps: Option<u64>,
    began: Instant,
    done: AtomicU64,
    indicator: OnceLock<Box<dyn Indicator>>,
}

impl std::fmt::Debug for Task {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Task")
            .field("label", &self.label)
            .finish_non_exhaustive()
    }
}

impl Task {
    /// Starts a task of this many steps, if that is known.
    pub fn new(label: &'static str, steps: impl Into<Option<usize>>) -> Self {
        let steps = steps.into().map(|steps| steps as u64);
        Self {
            label,
            steps,
            began: Instant::now(),
            done: AtomicU64::new(0),
            indicator: OnceLock::new(),
        }
    }

    /// Records that some more steps are finished.
    pub fn advance(&self, steps: usize) {
        checkpoint();
        let Some(make) = MAKE_INDICATOR.get() else {
            return;
        };
        let done = self.done.fetch_add(steps as u64, Ordering::Relaxed) + steps as u64;
        if self.began.elapsed() > QUIET {
            self.indicator
                .get_or_init(|| make(self.label, self.steps))
                .show(done);
        }
    }
}
