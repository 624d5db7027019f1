//! The optimizers on problems whose maxima are known in closed form.

mod damping;
mod every_method;
mod global;
mod linalg;
mod line_search;
mod mechanisms;
mod multi_start;
mod newton;
mod problems;
mod quasi_newton;
mod settings;
mod symmetric;
