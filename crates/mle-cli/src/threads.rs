//! The pool of threads. Unless it is started here, it starts when it is first needed.

use std::num::NonZeroUsize;
use std::path::Path;

use mle_infer::Memory;
use rayon::ThreadPoolBuilder;

/// Under a limit on memory, there is a further thread for each so many bytes that are left.
const BYTES_FOR_A_THREAD: u64 = 128 << 20;

/// Starts the pool with at most as many threads as are `wanted` or can be afforded, if either is limited.
pub fn limit(wanted: Option<NonZeroUsize>) {
    let affordable = Memory::left_under_limit().map(|left| {
        keep_one_heap();
        NonZeroUsize::MIN.saturating_add((left.0 / BYTES_FOR_A_THREAD) as usize)
    });
    if let Some(most) = wanted.into_iter().chain(affordable).min() {
        let cores = std::thread::available_parallelism().unwrap_or(most);
        start(ThreadPoolBuilder::new().num_threads(most.min(cores).get()));
    }
}

/// Left alone, the C library reserves 64 MB of addresses for each thread whenever it likes, and
/// keeps freed columns. Then no job could tell how much room it has.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn keep_one_heap() {
    // SAFETY: these only set the allocator's options, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn keep_one_heap() {}

/// Starts the pool if a file is large enough to need it.
pub fn prepare_for(data: &Path) {
    const LARGE: u64 = 1 << 20;
    // A program that embeds the command has its own pool.
    if !crate::embedded::session::is_open() && data.metadata().is_ok_and(|file| file.len() > LARGE)
    {
        start(ThreadPoolBuilder::new());
    }
}

/// With the main thread as one of its own, a fit reuses the memory that reading has freed. That
/// takes up to a tenth off a fit of a few milliseconds.
fn start(pool: ThreadPoolBuilder) {
    // It may be running already. If threads cannot be started, the first parallel step says so.
    let _ = pool.use_current_thread().build_global();
}
