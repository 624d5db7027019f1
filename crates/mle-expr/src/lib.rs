//! Expression graphs.
