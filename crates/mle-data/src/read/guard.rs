//! Decoders of other libraries, which may assert what a damaged file makes untrue.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread would be caught, and reported as a damaged file. A program's
/// panic hook can ask, so as to print nothing then.
pub fn is_decoding() -> bool {
    DECODING.get()
}

/// What `decode` gives, unless it panics.
#[allow(dead_code, reason = "only the binary formats need it")]
pub(super) fn caught<T>(decode: impl FnOnce() -> T) -> Option<T> {
    let was_decoding = DECODING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    DECODING.set(was_decoding);
    outcome.ok()
}
