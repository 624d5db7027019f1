use mle_infer::families::{Logit, Normal};
use mle_infer::{Error, Fit, Model, Role, Table};

/// Two likelihoods for the same turnout. Pass `Table::read("counties.csv")`.
pub fn fits(counties: &Table) -> Result<[Fit; 2], Error> {
    let binomial = Model::new(Logit, "votes ~ 1").with(Role::Trials, "voters");
    let normal = Model::new(Normal, "share ~ 1");
    Ok([binomial.fit(counties)?, normal.fit(counties)?])
}
