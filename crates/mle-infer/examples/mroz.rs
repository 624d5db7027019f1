//! A tobit for married women's hours of work, with robust standard errors.
//!
//! Run it from the top of the repository, or give the path of `mroz.csv`.

use mle_infer::families::Tobit;
use mle_infer::{Model, Role, Vcov};

fn main() -> Result<(), mle_infer::Error> {
    let path = std::env::args()
        .nth(1)
        .unwrap_or("fixtures/mroz.csv".to_owned());
    let fit = Model::new(Tobit, "hours ~ educ + exper + I(exper^2) + age + kidslt6")
        .with(Role::Left, 0.0)
        .vcov(Vcov::Robust)
        .fit_file(path)?;
    println!("{fit}");
    Ok(())
}
