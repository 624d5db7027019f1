use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mle_optim::{Error, Method, Search, from_fn};

/// One run: the height that a method reaches, and how often it calls the function.
pub fn attempt(
    method: Method,
    problem: fn(&[f64]) -> f64,
    dimension: usize,
    search: &Search,
) -> Result<(f64, usize), Error> {
    let calls = AtomicUsize::new(0);
    let counted = from_fn(dimension, |x| {
        calls.fetch_add(1, Relaxed);
        problem(x)
    });
    let outcome = method.optimizer().maximize(&counted, search)?;
    Ok((outcome.value, calls.load(Relaxed)))
}
