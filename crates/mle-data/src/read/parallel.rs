//! Spreading a reader's work over cores without changing its result.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

/// Maps the items, on all cores only if their `rows` repay waking the thread pool.
pub(crate) fn map_sized<T: Send, U: Send>(
    items: Vec<T>,
    rows: usize,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    if rows.saturating_mul(items.len()) < 1 << 18 {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().with_max_len(1).map(&work).collect()
    }
}

/// More threads than this only queue for the file, while each holds buffers.
const MOST_THREADS: usize = 12;

/// Runs `fill`, `work` and `drain` on each piece of a stream, until `fill` returns false.
///
/// Pieces are filled in order and drained in order, and worked on in parallel. A few pieces are
/// reused throughout, which bounds memory. The error returned is the earliest in the stream.
pub(super) fn pipeline<P: Default + Send, E: Send>(
    fill: impl FnMut(&mut P) -> Result<bool, E> + Send,
    work: impl Fn(&mut P) + Sync,
    drain: impl FnMut(&mut P) -> Result<(), E> + Send,
) -> Result<(), E> {
    let threads = rayon::current_num_threads().min(MOST_THREADS);
    let source = Mutex::new((fill, 0));
    let sink = Mutex::new(drain);
    let line = Line {
        state: Mutex::new(State {
            free: std::iter::repeat_with(P::default)
                .take(threads + 4)
                .collect(),
            ready: BTreeMap::new(),
            next_to_drain: 0,
            outcome: None,
        }),
        changed: Condvar::new(),
    };
    let worker = || {
        let _guard = StopOnPanic(&line);
        while let Some(mut piece) = line.take_free() {
            let (filled, number) = {
                let (fill, count) = &mut *lock(&source);
                *count += 1;
                (fill(&mut piece), *count - 1)
            };
            let more = matches!(filled, Ok(true));
            if more {
                work(&mut piece);
            }
            line.hand_in(number, piece, filled, |piece| lock(&sink)(piece));
            if !more {
                break;
            }
        }
    };
    rayon::in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| worker()));
        worker();
    });
    lock(&line.state).outcome.take().unwrap_or(Ok(()))
}

struct Line<P, E> {
    state: Mutex<State<P, E>>,
    changed: Condvar,
}

struct State<P, E> {
    free: Vec<P>,
    /// Pieces that wait for their turn, by number, each with what `fill` said of it.
    ready: BTreeMap<usize, (P, Result<bool, E>)>,
    next_to_drain: usize,
    outcome: Option<Result<(), E>>,
}

impl<P, E> Line<P, E> {
    fn take_free(&self) -> Option<P> {
        let starved = |state: &mut State<P, E>| state.free.is_empty() && state.outcome.is_none();
        let mut state = (self.changed.wait_while(lock(&self.state), starved))
            .unwrap_or_else(PoisonError::into_inner);
        state.outcome.is_none().then(|| state.free.pop())?
    }

    /// Queues a piece, then drains every piece whose turn has come.
    fn hand_in(
        &self,
        number: usize,
        piece: P,
        filled: Result<bool, E>,
        drain: impl Fn(&mut P) -> Result<(), E>,
    ) {
        let mut state = lock(&self.state);
        state.ready.insert(number, (piece, filled));
        loop {
            let turn = state.next_to_drain;
            let Some((mut piece, filled)) = state.ready.remove(&turn) else {
                return;
            };
            drop(state);
            let outcome = match filled {
                Ok(true) => drain(&mut piece).err().map(Err),
                ended => Some(ended.map(drop)),
            };
            state = lock(&self.state);
            self.changed.notify_all();
            if outcome.is_some() {
                state.outcome = outcome;
                return;
            }
            state.next_to_drain += 1;
            state.free.push(piece);
        }
    }
}

/// Lets a panic reach the caller, where the other workers would wait for the lost piece for ever.
struct StopOnPanic<'a, P, E>(&'a Line<P, E>);

impl<P, E> Drop for StopOnPanic<'_, P, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(&self.0.state).outcome = Some(Ok(()));
            self.0.changed.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
