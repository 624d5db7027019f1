use mle_infer::{Fit, Model, Table, Tests, families::Normal};
use mle_sim::{Error, Simulation};

/// The fit, the joint test, and expected values along x.
/// Pass `Study::load("normal.toml")?.data(100, 1)`.
pub fn analyse(sample: &Table) -> Result<(Fit, Tests, Simulation), Error> {
    let fit = Model::new(Normal, "y ~ x + z").fit(sample)?;
    let no_slopes = fit.test("x = 0, z = 0")?;
    let scenario = Simulation::of(&fit).set("z=0").vary("x=0:4:0.25");
    let along = scenario.draws(10_000).run()?;
    Ok((fit, no_slopes, along))
}
