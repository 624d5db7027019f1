//! The pool of threads. Unless it is started here, it starts when it is first needed.

use std::num::NonZeroUsize;
use std::path::Path;

use rayon::ThreadPoolBuilder;

/// Starts the pool with at most this many threads.
pub fn limit(most: NonZeroUsize) {
    let cores = std::thread::available_parallelism().unwrap_or(most);
    start(ThreadPoolBuilder::new().num_threads(most.min(cores).get()));
}

/// Starts the pool if a file is large enough to need it.
pub fn prepare_for(data: &Path) {
    const LARGE: u64 = 1 << 20;
    if data.metadata().is_ok_and(|file| file.len() > LARGE) {
        start(ThreadPoolBuilder::new());
    }
}

/// With the main thread as one of its own, a fit reuses the memory that reading has freed. That
/// takes up to a tenth off a fit of a few milliseconds.
fn start(pool: ThreadPoolBuilder) {
    // It may be running already. If threads cannot be started, the first parallel step says so.
    let _ = pool.use_current_thread().build_global();
}
