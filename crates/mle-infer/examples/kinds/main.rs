//! Two likelihoods that are not sums over rows, each fitted through the `LogLikelihood` trait alone.

mod cox;
mod random_intercept;

use mle_infer::{Estimator, Table, Vcov};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");
    let prisoners = Table::read(format!("{fixtures}/recid.csv"))?;
    let cox = cox::Cox::new(
        &prisoners,
        "durat",
        "returned",
        &["priors", "alcohol", "drugs"],
    );
    println!("{}\n", Estimator::new().vcov(Vcov::Robust).maximize(&cox)?);

    let women = Table::read(format!("{fixtures}/mroz.csv"))?;
    let logit =
        random_intercept::RandomIntercept::logit(&women, "inlf", &["educ", "kidslt6"], "age")?;
    println!("{}", Estimator::new().maximize(&logit)?);
    Ok(())
}
