//! Tests of the workspace as a whole.

mod architecture;
mod layers;
mod replicate;
mod wording;
