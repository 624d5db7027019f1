//! Runs a job without the GIL, while the caller's thread watches for Ctrl-C and shows progress.
//!
//! Each running call has a pool of its own, so stopping one leaves those of other Python threads
//! alone. A forked process, which inherits no threads, starts its own.

use std::any::Any;
use std::cell::OnceCell;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

use mle_cli::Failure;
use mle_infer::progress::{self, Indicator};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::failure::{exception, raise};

/// A small fit ends sooner than a sleeping thread would wake.
const SPIN: Duration = Duration::from_micros(500);
const TICK: Duration = Duration::from_millis(50);
/// Work that ends sooner than this shows no progress.
const QUIET: Duration = Duration::from_secs(1);
/// A stopped job that is still in one step after so long is left to end by itself.
const GRACE: Duration = Duration::from_secs(1);
/// That of a main thread, for which the limits on nesting in formulas are set.
const STACK_BYTES: usize = 8 << 20;

/// A task's label, the steps that are done, and all its steps.
type Progress = (&'static str, u64, Option<u64>);

/// What a pool's threads share with their caller.
#[derive(Default)]
struct Watch {
    is_stopped: AtomicBool,
    /// That of the outermost task.
    progress: Mutex<Option<Progress>>,
}

thread_local! {
    static WATCH: OnceCell<Arc<Watch>> = const { OnceCell::new() };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Unwinds if this thread's job has been told to stop.
pub fn checkpoint() {
    let is_stopped = |watch: &Arc<Watch>| watch.is_stopped.load(Ordering::Relaxed);
    if WATCH.with(|watch| watch.get().is_some_and(is_stopped)) {
        resume_unwind(Box::new("stopped"));
    }
}

struct Shown(Option<Arc<Watch>>);

fn indicator(label: &'static str, steps: Option<u64>) -> Box<dyn Indicator> {
    let is_first = |watch: &Arc<Watch>| {
        let mut progress = lock(&watch.progress);
        progress.is_none() && progress.replace((label, 0, steps)).is_none()
    };
    Box::new(Shown(WATCH.with(|own| own.get().cloned()).filter(is_first)))
}

impl Indicator for Shown {
    fn show(&self, done: u64) {
        if let Some(watch) = &self.0
            && let Some(progress) = &mut *lock(&watch.progress)
        {
            progress.1 = done;
        }
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        (self.0.iter()).for_each(|watch| *lock(&watch.progress) = None);
    }
}

struct Crew {
    pool: ThreadPool,
    watch: Arc<Watch>,
    /// The process that started it, and the limit on its threads.
    key: (u32, Option<NonZeroUsize>),
}

static IDLE: Mutex<Vec<Crew>> = Mutex::new(Vec::new());

impl Crew {
    fn hire(most: Option<NonZeroUsize>) -> PyResult<Self> {
        static HOOKS: Once = Once::new();
        HOOKS.call_once(|| {
            progress::interrupt_with(checkpoint);
            progress::show_with(indicator);
            mle_cli::hush_decoders();
        });
        let key = (std::process::id(), most);
        if let Some(crew) = lock(&IDLE).extract_if(.., |own| own.key == key).next() {
            return Ok(crew);
        }
        let cores = |most| std::thread::available_parallelism().map_or(most, |own| own.min(most));
        let watch = Arc::new(Watch::default());
        let shared = Arc::clone(&watch);
        let pool = ThreadPoolBuilder::new()
            .num_threads(most.map_or(0, |most| cores(most).get()))
            .stack_size(STACK_BYTES)
            .start_handler(move |_| WATCH.with(|own| drop(own.set(Arc::clone(&shared)))))
            .build()
            .map_err(|error| PyOSError::new_err(format!("cannot start threads: {error}")))?;
        Ok(Self { pool, watch, key })
    }

    /// The job's result, or the exception that a signal's handler raised first.
    fn wait<T: Send>(&self, py: Python<'_>, ended: &mut Receiver<T>) -> PyResult<T> {
        let (began, mut display) = (Instant::now(), None);
        let result = loop {
            if let Some(result) = receive(py, ended, began, TICK) {
                break Ok(result);
            } else if let Err(error) = py.check_signals() {
                break Err(error);
            } else if began.elapsed() > QUIET {
                let (label, done, steps) = lock(&self.watch.progress).unwrap_or(("", 0, None));
                let shown = py.import("mle._progress").and_then(|module| {
                    let seconds = began.elapsed().as_secs_f64();
                    (display.insert(module)).call_method1("show", (label, done, steps, seconds))
                });
                // Ctrl-C may arrive while that runs.
                if let Err(error) = shown {
                    break Err(error);
                }
            }
        };
        let cleared = display.map(|module| module.call_method0("clear"));
        cleared.transpose().and(result)
    }
}

fn receive<T: Send>(
    py: Python<'_>,
    ended: &mut Receiver<T>,
    began: Instant,
    patience: Duration,
) -> Option<T> {
    py.detach(move || {
        while began.elapsed() < SPIN {
            match ended.try_recv() {
                Ok(result) => return Some(result),
                Err(_) => std::thread::yield_now(),
            }
        }
        ended.recv_timeout(patience).ok()
    })
}

fn message(panic: &(dyn Any + Send)) -> &str {
    let owned = panic.downcast_ref::<String>().map(String::as_str);
    (owned.or(panic.downcast_ref::<&str>().copied())).unwrap_or("a panic")
}

/// Runs a job on at most so many threads. Its failure or panic becomes an exception.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    threads: Option<NonZeroUsize>,
    job: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    let (crew, (end, mut ended)) = (Crew::hire(threads)?, mpsc::channel());
    (crew.pool).spawn(move || drop(end.send(catch_unwind(AssertUnwindSafe(job)))));
    let result = crew.wait(py, &mut ended).inspect_err(|_| {
        crew.watch.is_stopped.store(true, Ordering::Relaxed);
        receive(py, &mut ended, Instant::now(), GRACE);
    });
    if result.is_ok() {
        lock(&IDLE).push(crew);
    }
    match result? {
        Ok(result) => result.map_err(|failure| raise(py, failure)),
        Err(panic) => Err(exception(py, "InternalError", (message(&*panic),))),
    }
}
