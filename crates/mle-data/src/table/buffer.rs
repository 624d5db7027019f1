//! The storage of a column, placed where vector loads are quickest.
//!
//! The C library starts every large block 16 bytes into a page. Each vector load then straddles two
//! cache lines, and a row's values in all columns compete for one cache set. So a long column
//! starts on a cache line, and each on another line of its page.

use std::collections::TryReserveError;
use std::fmt;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

const LINE: usize = 64;
const PAGE: usize = 4096;
/// The bytes from which a column is placed. The page that this wastes is then of no account.
const LONG: usize = 64 << 10;

/// The values of a column, which read as a slice. Clones share them.
///
/// `into()` takes a `Vec` as it is, without a copy. `collect()` also chooses the values' place in
/// memory, as the readers do, which makes a fit to many long columns faster.
///
/// ```
/// use mle_data::{Buffer, Column, Values};
///
/// let squares: Buffer = (0..4).map(|x| f64::from(x * x)).collect();
/// assert_eq!(*squares, [0.0, 1.0, 4.0, 9.0]);
/// let column = Column::new("square", Values::Numbers(squares));
/// ```
#[derive(Clone)]
pub struct Buffer<T = f64> {
    storage: Arc<Vec<T>>,
    start: usize,
}

impl<T> Buffer<T> {
    /// The shared vector, and the position from which it holds the values. A family's design
    /// takes this pair as a column.
    pub fn into_parts(self) -> (Arc<Vec<T>>, usize) {
        (self.storage, self.start)
    }

    /// The values to change, unless they are shared.
    pub(crate) fn get_mut(&mut self) -> Option<&mut [T]> {
        Some(&mut Arc::get_mut(&mut self.storage)?[self.start..])
    }
}

impl<T: Copy + Default> Buffer<T> {
    /// The values to change, which are first copied if they are shared.
    pub(crate) fn make_mut(&mut self) -> &mut [T] {
        if self.get_mut().is_none() {
            *self = self.iter().copied().collect();
        }
        self.get_mut().expect("a copy is not shared")
    }

    /// Keeps the `kept` values marked in `keep`, without a branch that depends on the data.
    pub(crate) fn compact(&mut self, keep: &[bool], kept: usize) {
        let mut next = 0;
        // A few values left in a large block would keep the heap from reusing it.
        let own = Arc::get_mut(&mut self.storage).filter(|_| 2 * kept > keep.len());
        let mut draft = match own {
            Some(storage) => {
                let (storage, start) = (std::mem::take(storage), self.start);
                let mut draft = Draft { storage, start };
                let own = &mut *draft;
                for (row, &keep) in keep.iter().enumerate() {
                    own[next] = own[row];
                    next += usize::from(keep);
                }
                draft
            }
            None => {
                let mut draft = Draft::with_room(kept + 1);
                draft.extend(std::iter::repeat_n(T::default(), kept + 1));
                let copy = &mut *draft;
                for (&value, &keep) in self.iter().zip(keep) {
                    copy[next] = value;
                    next += usize::from(keep);
                }
                draft
            }
        };
        draft.truncate(kept);
        draft.storage.shrink_to_fit();
        *self = draft.finish();
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];
    #[inline]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T> From<Arc<Vec<T>>> for Buffer<T> {
    fn from(storage: Arc<Vec<T>>) -> Self {
        Self { storage, start: 0 }
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        Arc::new(values).into()
    }
}

impl<T: Copy + Default> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let values = values.into_iter();
        let mut draft = Draft::with_room(values.size_hint().0);
        draft.extend(values);
        draft.finish()
    }
}

impl<T: fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: PartialEq> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Eq> Eq for Buffer<T> {}

/// A [`Buffer`] that is still being written.
#[derive(Default)]
pub(crate) struct Draft<T = f64> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Copy + Default> Draft<T> {
    /// An empty column with room for `rows` values. The room is only a hint: memory that is never
    /// written costs nothing, and a refusal shows when the values come.
    pub fn with_room(rows: usize) -> Self {
        let mut draft = Self::default();
        let slack = Self::slack(rows);
        let has_room = (draft.storage).try_reserve_exact(rows.saturating_add(slack));
        if has_room.is_ok() && slack > 0 {
            draft.start = draft.next_start();
            draft.storage.resize(draft.start, T::default());
        }
        draft
    }

    /// The further room that it takes to place so many values.
    fn slack(rows: usize) -> usize {
        match rows >= LONG / size_of::<T>() {
            true => PAGE / size_of::<T>(),
            false => 0,
        }
    }

    /// The position in the storage of the cache line whose turn it is.
    fn next_start(&self) -> usize {
        static PLACED: AtomicUsize = AtomicUsize::new(0);
        let line = 5 * (PLACED.fetch_add(1, Ordering::Relaxed) % (PAGE / LINE));
        (line * LINE).wrapping_sub(self.storage.as_ptr().addr()) % PAGE / size_of::<T>()
    }

    #[inline(always)]
    pub fn push(&mut self, value: T) {
        self.storage.push(value);
    }

    pub fn extend(&mut self, values: impl IntoIterator<Item = T>) {
        self.storage.extend(values);
    }

    pub fn extend_from_slice(&mut self, values: &[T]) {
        self.storage.extend_from_slice(values);
    }

    /// Makes room for more rows, failing rather than aborting when memory runs out.
    pub fn try_reserve(&mut self, rows: usize) -> Result<(), TryReserveError> {
        match self.room().len() < rows {
            // Doubling would ask for address space that a limit may not leave.
            true => self.storage.try_reserve_exact(rows.max(self.len() / 4)),
            false => Ok(()),
        }
    }

    pub fn room(&mut self) -> &mut [MaybeUninit<T>] {
        self.storage.spare_capacity_mut()
    }

    pub fn truncate(&mut self, rows: usize) {
        self.storage.truncate(self.start + rows);
    }

    /// The column as it stands. One that moved as it grew is placed again.
    pub fn finish(mut self) -> Buffer<T> {
        let (rows, slack) = (self.len(), Self::slack(self.len()));
        if self.room().len() > rows / 8 + slack {
            self.storage.shrink_to_fit();
        }
        let is_placed = self.as_ptr().addr().is_multiple_of(LINE);
        if slack > 0 && !is_placed && self.storage.try_reserve_exact(slack).is_ok() {
            let (old, new) = (self.start, self.next_start());
            self.storage.resize(old.max(new) + rows, T::default());
            self.storage.copy_within(old..old + rows, new);
            self.start = new;
            self.truncate(rows);
        }
        Buffer {
            storage: Arc::new(self.storage),
            start: self.start,
        }
    }
}

impl<T> Deref for Draft<T> {
    type Target = [T];
    #[inline]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Draft<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
