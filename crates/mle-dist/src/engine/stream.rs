//! Rows that do not fit in memory, and are read again for each pass.
//!
//! Batches are cut again into runs of exactly [`RUN_BLOCKS`] blocks. Each run is then a subtree of
//! the fixed order in which blocks are added, so the sums have the same bits as in memory.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use mle_expr::BLOCK_ROWS;

use super::request::{Described, Job, Request};
use super::{PassError, Sample};

/// No task of a pass has more blocks than this.
pub(super) const RUN_BLOCKS: usize = 256;

/// A source that can give the same rows of one model again and again, in batches of any size.
pub trait Batches: Send + Sync {
    /// Passes each batch to `visit`, in order.
    fn replay(&self, visit: &mut dyn FnMut(&Sample<'static>)) -> Result<(), PassError>;

    /// The sum of what the request gives [over](Request::over) each batch, if that can be had
    /// without bringing the rows here.
    fn add_up(&self, _request: &Request) -> Option<Result<Vec<f64>, PassError>> {
        None
    }

    /// One in every `stride` blocks of the rows, if they can be had without the others.
    fn thinned(&self, _stride: usize) -> Option<Result<Sample<'static>, PassError>> {
        None
    }
}

type Change = Arc<dyn for<'s> Fn(Sample<'s>) -> Sample<'s> + Send + Sync>;

/// A source, and what must be done to each run of its rows.
#[derive(Clone)]
pub(super) struct Stream {
    source: Arc<dyn Batches>,
    rows: usize,
    changes: Vec<Change>,
    /// The same, unless one of them has no description.
    described: Option<Vec<Described>>,
    /// The unchanged rows of every so many blocks, by that stride.
    thinned: Arc<Mutex<HashMap<usize, Sample<'static>>>>,
}

impl Stream {
    pub(super) fn new(source: Arc<dyn Batches>, rows: usize) -> Self {
        Self {
            source,
            rows,
            changes: Vec::new(),
            described: Some(Vec::new()),
            thinned: Arc::default(),
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    /// The same stream with one more change.
    pub(super) fn then(&self, change: Change, described: Option<Described>) -> Self {
        let mut stream = self.clone();
        stream.changes.push(change);
        stream.described = stream.described.zip(described).map(|(mut all, last)| {
            all.push(last);
            all
        });
        stream
    }

    pub(super) fn elsewhere(&self, job: Job) -> Option<Result<Vec<f64>, PassError>> {
        let changes = self.described.clone()?;
        self.source.add_up(&Request { changes, job })
    }

    fn changed(&self, sample: Sample<'static>) -> Sample<'static> {
        (self.changes.iter()).fold(sample, |sample, change| change(sample))
    }

    pub(super) fn for_each_run(&self, visit: &mut dyn FnMut(&Sample<'_>)) -> Result<(), PassError> {
        let mut finish = |pieces: Vec<(Sample<'static>, _)>| {
            let slices: Vec<_> = (pieces.iter())
                .map(|(batch, rows): &(_, std::ops::Range<usize>)| batch.slice(rows.clone()))
                .collect();
            let run = Sample::stack(&slices);
            drop(slices);
            drop(pieces);
            visit(&self.changed(run));
        };
        let (mut pieces, mut room) = (Vec::new(), RUN_BLOCKS * BLOCK_ROWS);
        self.source.replay(&mut |batch| {
            let mut taken = 0;
            while taken < batch.rows {
                let count = room.min(batch.rows - taken);
                pieces.push((batch.clone(), taken..taken + count));
                (taken, room) = (taken + count, room - count);
                if room == 0 {
                    finish(std::mem::take(&mut pieces));
                    room = RUN_BLOCKS * BLOCK_ROWS;
                }
            }
        })?;
        if !pieces.is_empty() {
            finish(pieces);
        }
        Ok(())
    }

    /// The sums of all runs, added in the order that a pass in memory would add them.
    pub(super) fn add_up(
        &self,
        sums_of: impl Fn(&Sample<'_>) -> Vec<f64>,
    ) -> Result<Vec<f64>, PassError> {
        let add = |mut earlier: Vec<f64>, later: Vec<f64>| {
            (earlier.iter_mut().zip(later)).for_each(|(sum, part)| *sum += part);
            earlier
        };
        // Like a binary counter: the sums of finished subtrees, the largest first.
        let (mut subtrees, mut runs) = (Vec::new(), 0_usize);
        self.for_each_run(&mut |run| {
            let mut sums = sums_of(run);
            for _ in 0..runs.trailing_ones() {
                sums = add(subtrees.pop().expect("a subtree for each set bit"), sums);
            }
            subtrees.push(sums);
            runs += 1;
        })?;
        let total = (subtrees.into_iter().rev()).reduce(|later, earlier| add(earlier, later));
        total.ok_or_else(no_rows)
    }

    /// One in every `stride` blocks, in memory.
    pub(super) fn thinned(&self, stride: usize) -> Result<Sample<'static>, PassError> {
        let known = || self.thinned.lock().expect("nothing panics under the lock");
        if let Some(sample) = known().get(&stride).cloned() {
            return Ok(self.changed(sample));
        }
        let sample = (self.source.thinned(stride)).unwrap_or_else(|| self.sift(stride))?;
        known().insert(stride, sample.clone());
        Ok(self.changed(sample))
    }

    fn sift(&self, stride: usize) -> Result<Sample<'static>, PassError> {
        let (mut kept, mut before) = (Vec::new(), 0);
        self.source.replay(&mut |batch| {
            let is_kept = |row: &usize| ((before + row) / BLOCK_ROWS).is_multiple_of(stride);
            kept.push(batch.select(&(0..batch.rows).filter(is_kept).collect::<Vec<_>>()));
            before += batch.rows;
        })?;
        kept.first().ok_or_else(no_rows)?;
        Ok(Sample::stack(&kept))
    }
}

fn no_rows() -> PassError {
    PassError("the source gave no rows".into())
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a stream of {} rows", self.rows)
    }
}
