use mle_infer::families::{Normal, Tobit};
use mle_infer::{Error, Fit, Model, Role, Table};

/// Both fits to one sample, such as `Study::load("censoring.toml")?.data(1000, 1)`.
/// That study's `run()` makes them in every sample.
pub fn fits(sample: &Table) -> Result<[Fit; 2], Error> {
    let least_squares = Model::new(Normal, "y ~ x");
    let tobit = Model::new(Tobit, "y ~ x").with(Role::Left, 7.25);
    Ok([least_squares.fit(sample)?, tobit.fit(sample)?])
}
