//! The unit of work: one value for each of a block of rows.

use std::ops::{Deref, DerefMut};

/// The rows in a block: enough to hide the cost of interpreting, few enough to stay in cache.
pub const BLOCK_ROWS: usize = 256;

/// The doubles in the widest vector of any instruction set.
pub const WIDEST: usize = 8;

/// A value for each row of a block, aligned for vector loads.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub struct Block([f64; BLOCK_ROWS]);

impl Block {
    /// A block with `value` in every row.
    pub const fn filled(value: f64) -> Self {
        Self([value; BLOCK_ROWS])
    }

    /// `count` blocks of zeros.
    pub fn zeros(count: usize) -> Vec<Self> {
        vec![Self::filled(0.0); count]
    }
}

impl Deref for Block {
    type Target = [f64; BLOCK_ROWS];
    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Block {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
