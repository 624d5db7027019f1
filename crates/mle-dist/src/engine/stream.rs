//! Rows that do not fit in memory, and are read again for each pass.
//!
//! Batches are cut again into runs of exactly [`RUN_BLOCKS`] blocks. Each run is then a subtree of
//! the fixed order in which blocks are added, so the sums have the same bits as in memory.

use std::collections::HashMap;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use mle_expr::BLOCK_ROWS;

use super::predictor::Dense;
use super::{Combination, Sample};
use crate::design::Coded;
use crate::{Data, Values};

/// No task of a pass has more blocks than this.
pub(super) const RUN_BLOCKS: usize = 256;

/// A source that can give the same rows of one model again and again, in batches of any size.
pub trait Batches: Debug + Send + Sync {
    /// Passes each batch to `visit`, in order. Returns false if it could not give them all, which
    /// makes the pass's sums NaN; the source is expected to keep the reason.
    fn replay(&self, visit: &mut dyn FnMut(&Sample<'static>)) -> bool;
}

/// What stands behind a streamed sample, whose own columns only show its structure.
#[derive(Clone, Debug)]
pub(super) struct Stream {
    source: Arc<dyn Batches>,
    /// What has been done to the sample, and so must be done to each batch.
    pub(super) changes: Vec<Change>,
    /// The unchanged rows of every so many blocks, by that stride.
    thinned: Arc<Mutex<HashMap<usize, Sample<'static>>>>,
}

#[derive(Clone, Debug)]
pub(super) enum Change {
    Rebased(Vec<Combination>),
    WithoutSlopes(Vec<usize>),
    WithIntercept(usize),
    WithoutOffsets,
    SquaredWeights,
}

impl Stream {
    fn changed(&self, sample: Sample<'static>) -> Sample<'static> {
        self.changes
            .iter()
            .fold(sample, |sample, change| match change {
                Change::Rebased(combinations) => sample.rebased(combinations),
                Change::WithoutSlopes(kept) => sample.without_slopes(kept),
                Change::WithIntercept(predictor) => sample.with_intercept(*predictor),
                Change::WithoutOffsets => sample.without_offsets(),
                Change::SquaredWeights => sample.with_squared_weights(),
            })
    }

    /// The sums of all runs, added in the order that a pass in memory would add them.
    pub(super) fn sum(&self, of_run: impl Fn(&Sample<'_>) -> Vec<f64>) -> Option<Vec<f64>> {
        let add = |mut earlier: Vec<f64>, later: Vec<f64>| {
            earlier
                .iter_mut()
                .zip(later)
                .for_each(|(sum, part)| *sum += part);
            earlier
        };
        // Like a binary counter: the sums of finished subtrees, the largest first.
        let (mut subtrees, mut runs) = (Vec::new(), 0_usize);
        let mut finish = |pieces: Vec<Piece>| {
            let mut sums = of_run(&self.changed(gather(pieces)));
            for _ in 0..runs.trailing_ones() {
                sums = add(subtrees.pop().expect("a subtree for each set bit"), sums);
            }
            subtrees.push(sums);
            runs += 1;
        };
        let (mut pieces, mut room) = (Vec::new(), RUN_BLOCKS * BLOCK_ROWS);
        let is_whole = self.source.replay(&mut |batch| {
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
        });
        if !pieces.is_empty() {
            finish(pieces);
        }
        subtrees
            .into_iter()
            .rev()
            .reduce(|later, earlier| add(earlier, later))
            .filter(|_| is_whole)
    }

    /// One in every `stride` blocks, in memory.
    pub(super) fn thinned(&self, stride: usize) -> Option<Sample<'static>> {
        let known = || self.thinned.lock().expect("nothing panics under the lock");
        if let Some(sample) = known().get(&stride).cloned() {
            return Some(self.changed(sample));
        }
        let (mut kept, mut before, period) = (Vec::new(), 0, stride * BLOCK_ROWS);
        let is_whole = self.source.replay(&mut |batch| {
            let (start, end) = (before, before + batch.rows);
            let blocks = (start / period * period..end)
                .step_by(period)
                .filter(|first| first + BLOCK_ROWS > start);
            let pieces: Vec<_> = blocks
                .map(|first| {
                    (
                        batch.clone(),
                        first.max(start) - start..end.min(first + BLOCK_ROWS) - start,
                    )
                })
                .collect();
            // A copy of the few rows lets the batch go.
            let few = (!pieces.is_empty()).then(|| gather(pieces));
            kept.extend(few.map(|few| (few.clone(), 0..few.rows)));
            before = end;
        });
        let sample = (is_whole && !kept.is_empty()).then(|| gather(kept))?;
        known().insert(stride, sample.clone());
        Some(self.changed(sample))
    }
}

impl Sample<'static> {
    /// The `rows` rows of a source, of which this sample is any one batch.
    ///
    /// The result can be summed, thinned, rebased and reduced to a null model. Whatever gives or
    /// takes a value for each row is not for a [streamed](Self::is_streamed) sample.
    #[must_use]
    pub fn streamed(&self, rows: usize, source: Arc<dyn Batches>) -> Self {
        let mut sample = gather(vec![(self.clone(), 0..1)]);
        sample.rows = rows;
        sample.stream = Some(Stream {
            source,
            changes: Vec::new(),
            thinned: Arc::default(),
        });
        sample
    }
}

/// Some rows of a batch.
type Piece = (Sample<'static>, Range<usize>);

/// The pieces' rows, one after another, as one sample.
fn gather(mut pieces: Vec<Piece>) -> Sample<'static> {
    let mut whole = pieces[0].0.clone();
    let ranges: Vec<_> = pieces.iter().map(|(_, rows)| rows.clone()).collect();
    whole.rows = ranges.iter().map(Range::len).sum();
    let (numbers, codes): (Vec<_>, Vec<_>) =
        pieces.iter_mut().map(|(sample, _)| columns(sample)).unzip();
    let targets = columns(&mut whole);
    join(targets.0, &numbers, &ranges);
    join(targets.1, &codes, &ranges);
    whole
}

/// Replaces each target by the same column of each piece, joined. Columns that were shared stay so.
fn join<T: Copy>(
    targets: Vec<&mut Values<'static, T>>,
    pieces: &[Vec<&mut Values<'static, T>>],
    ranges: &[Range<usize>],
) {
    let mut joined = HashMap::new();
    for (index, target) in targets.into_iter().enumerate() {
        let parts = || {
            pieces
                .iter()
                .zip(ranges)
                .map(|(columns, rows)| &columns[index][rows.clone()])
                .collect::<Vec<_>>()
        };
        *target = joined
            .entry(target.as_ptr())
            .or_insert_with(|| Values::from(parts().concat()))
            .clone();
    }
}

type Columns<'s> = (
    Vec<&'s mut Values<'static>>,
    Vec<&'s mut Values<'static, u32>>,
);

/// Every column of numbers and of codes, in an order that depends only on the model.
fn columns<'s>(sample: &'s mut Sample<'static>) -> Columns<'s> {
    let (mut numbers, mut factors) = (Vec::new(), Vec::new());
    for predictor in &mut sample.predictors {
        numbers.extend(&mut predictor.offset);
        factors.extend(predictor.coded.iter_mut().map(|(_, factor)| factor));
        for (_, column) in &mut predictor.dense {
            match column {
                Dense::Numeric(values) => numbers.push(values),
                Dense::Indicator(factor, _) => factors.push(factor),
                Dense::Ones | Dense::Combined(..) => {}
            }
        }
    }
    for data in sample.columns.iter_mut().chain(&mut sample.weights) {
        if let Data::Column(values) = data {
            numbers.push(values);
        }
    }
    let mut all_codes = Vec::new();
    for Coded { codes, values, .. } in factors {
        all_codes.push(codes);
        numbers.extend(values);
    }
    (numbers, all_codes)
}
