//! The optimizers on problems whose maxima are known in closed form.

mod every_method;
mod global;
mod linalg;
mod mechanisms;
mod newton;
mod problems;
mod quasi_newton;
mod symmetric;
