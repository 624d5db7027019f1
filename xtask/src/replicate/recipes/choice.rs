use mle_infer::families::{Clogit, Mprobit};
use mle_infer::{Error, Fit, Model, Table};

/// Each model, fitted to choices made under its own errors. Pass `Table::read("firms.csv")`.
pub fn fits(firms: &Table) -> Result<[Fit; 2], Error> {
    // There is a row for each firm and site. `| 0` leaves out the sites' constants.
    let logit = Model::new(Clogit, "gumbel ~ cost | 0");
    let probit = Model::new(Mprobit, "normal ~ cost | 0").base("Coast");
    let fit = |model: Model| model.id("firm").alt("site").fit(firms);
    Ok([fit(logit)?, fit(probit)?])
}
