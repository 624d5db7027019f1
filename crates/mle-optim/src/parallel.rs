use std::time::{Duration, Instant};

use rayon::prelude::*;

/// Less work than this is done before the thread pool would have woken.
const WORTH_SHARING: Duration = Duration::from_micros(200);

/// Maps `work` over `items` in order, sharing them among threads if the first proves slow.
///
/// The clock only chooses the threads; the results are the same either way.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let Some((first, rest)) = items.split_first() else {
        return Vec::new();
    };
    let mut results = Vec::with_capacity(items.len());
    let began = Instant::now();
    results.push(work(first));
    if began.elapsed().mul_f64(rest.len() as f64) > WORTH_SHARING {
        results.par_extend(rest.par_iter().map(&work));
    } else {
        results.extend(rest.iter().map(&work));
    }
    results
}
