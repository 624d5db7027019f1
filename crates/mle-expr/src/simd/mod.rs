//! Vector arithmetic, written once for every instruction set.

pub(crate) mod bivariate;
mod block;
mod coefficients;
pub(crate) mod elementary;
mod instruction_set;
mod lanes;
pub(crate) mod special;

pub use block::{BLOCK_ROWS, Block, WIDEST};
pub use instruction_set::InstructionSet;
pub(crate) use lanes::Lanes;
