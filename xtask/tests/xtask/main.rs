//! Tests of the workspace as a whole.

mod layers;
mod replicate;
mod wording;
