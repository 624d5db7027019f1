//! The log-likelihood, score and information of a probit at a point of one's choosing.

use mle_dist::families::Probit;
use mle_dist::{Design, Likelihood, Order};

fn main() -> Result<(), mle_dist::Error> {
    let voted = [0.0, 0.0, 1.0, 0.0, 1.0, 1.0];
    let schooling = [8.0, 10.0, 11.0, 12.0, 14.0, 16.0];
    let likelihood = Likelihood::of(Probit)
        .response(&voted)
        .regressors(Design::intercept().column("schooling", &schooling))
        .build()?;

    let totals = likelihood.evaluate(&[-6.0, 0.5], Order::Hessian);
    println!("log-likelihood {:.4}", totals.value);
    for (index, parameter) in likelihood.parameters().iter().enumerate() {
        let information = -totals.hessian[(index, index)];
        println!(
            "{parameter}: score {:.4}, information {information:.4}",
            totals.gradient[index]
        );
    }
    Ok(())
}
