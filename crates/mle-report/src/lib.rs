//! Tables and figures of results. This crate computes no statistics.

pub mod layout;
mod output;

pub use layout::{Align, Cell, Column, Format, Page, Report, Table};
pub use output::{WriteError, write_whole, write_whole_with};
