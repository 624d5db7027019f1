//! The crates as a program that imports them sees them.

mod exports;
mod together;
mod traits;
