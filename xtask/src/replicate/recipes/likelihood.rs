use mle_infer::{Error, Fit, Model, Table, families::Normal};

/// The library's normal, and step 3 typed out. Pass `Table::read("homework.csv")`.
pub fn fits(homework: &Table) -> Result<[Fit; 2], Error> {
    let whole = Model::new(Normal, "hours ~ 1");
    let kernel = Model::custom("-0.5*(lv + (hours - mu)^2/exp(lv))")
        .equation("mu ~ 1")
        .equation("lv ~ 1");
    Ok([whole.fit(homework)?, kernel.fit(homework)?])
}
