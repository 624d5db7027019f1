use mle_infer::{Derived, Error, Fit, Level, Model, Role, Table, families::Logit};

/// The binomial fit, and the rate with its interval. Pass `Table::read("turnout.csv")`.
pub fn estimate(turnout: &Table) -> Result<(Fit, Derived), Error> {
    let binomial = Model::new(Logit, "votes ~ 1").with(Role::Trials, "voters");
    let fit = binomial.fit(turnout)?;
    // The library estimates the log of the odds, which has no bounds.
    let rate = fit.derive("plogis((Intercept))", Level::default())?;
    Ok((fit, rate))
}
