use mle_infer::families::{Heckman, Logit, Normal, Probit, Tobit, Truncated};
use mle_infer::{Error, Fit, Model, Role, Table};

/// Six models of the women's work. Pass `Table::read("mroz.csv")`.
pub fn fits(mroz: &Table) -> Result<[Fit; 6], Error> {
    let causes = "nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6";
    let (works, hours) = (&format!("inlf ~ {causes}"), &format!("hours ~ {causes}"));
    let wage = "lwage ~ educ + exper + I(exper^2)";
    let fit = |model: Model| model.fit(mroz);
    Ok([
        fit(Model::new(Probit, works))?,
        fit(Model::new(Logit, works))?,
        fit(Model::new(Normal, hours))?,
        fit(Model::new(Tobit, hours).with(Role::Left, 0.0))?,
        fit(Model::new(Truncated, hours).with(Role::Left, 0.0))?,
        fit(Model::new(Heckman, wage).selection(works))?,
    ])
}
