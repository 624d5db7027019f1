//! The blocks that a machine works in, which each thread keeps for its next machine.
#![allow(
    clippy::vec_box,
    reason = "single blocks change hands without a copy, and fit in memory that has been freed"
)]

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use crate::Block;

/// A thread keeps no more blocks than this: half a megabyte.
const MOST_KEPT: usize = 256;

thread_local! {
    static SPARE: RefCell<Vec<Box<Block>>> = const { RefCell::new(Vec::new()) };
}

/// Blocks that hold anything at first. Fresh ones for each pass would be a tenth of a small fit.
#[derive(Debug)]
pub(crate) struct Registers(Vec<Box<Block>>);

impl Registers {
    pub(crate) fn new(count: usize) -> Self {
        let mut blocks =
            SPARE.with_borrow_mut(|spare| spare.split_off(spare.len().saturating_sub(count)));
        blocks.resize_with(count, || Box::new(Block::filled(0.0)));
        Self(blocks)
    }
}

impl Drop for Registers {
    fn drop(&mut self) {
        // A thread that is ending has no next machine.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            spare.append(&mut self.0);
            spare.truncate(MOST_KEPT);
        });
    }
}

impl Deref for Registers {
    type Target = [Box<Block>];
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Registers {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
