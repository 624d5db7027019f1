use mle_infer::{Error, Fit, Model, Table, Tests, families::Poisson};

/// All three tests that the mean is 1.5. Pass `Table::read("counts.csv")`.
pub fn test(counts: &Table) -> Result<(Fit, Tests), Error> {
    let fit = Model::new(Poisson, "count ~ 1").fit(counts)?;
    let tests = fit.test("(Intercept) = log(1.5)")?;
    Ok((fit, tests))
}
