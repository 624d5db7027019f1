//! Least squares against tobit on censored data: a Monte Carlo study from Rust.

use mle_infer::families::{Normal, Tobit};
use mle_infer::{Design, Estimator, Likelihood, Role};
use mle_sim::study::{Study, normals};

const LIMIT: f64 = 7.25;

fn main() -> Result<(), mle_sim::Error> {
    let results = Study::new(|rows, rng| {
        let x = normals(rng, rows, 2.0, 2.0);
        let errors = normals(rng, rows, 0.0, 1.0);
        let recorded = |(x, error): (&f64, f64)| (5.0 + 0.5 * x + error).max(LIMIT);
        let y: Vec<_> = x.iter().zip(errors).map(recorded).collect();
        (x, y)
    })
    .estimator("least squares", |(x, y)| {
        let design = Design::intercept().column("x", x);
        let model = Likelihood::of(Normal).response(y).regressors(design);
        Ok(Estimator::new().maximize(&model.build()?)?)
    })
    .estimator("tobit", |(x, y)| {
        let design = Design::intercept().column("x", x);
        let model = Likelihood::of(Tobit).response(y).regressors(design);
        Ok(Estimator::new().maximize(&model.column(Role::Left, LIMIT).build()?)?)
    })
    .truth("x", 0.5)
    .sizes([1000])
    .replicates(1000)
    .run()?;

    for estimator in &results.estimators {
        let slope = results.of(estimator, "x", 1000)?;
        if let (Some(bias), Some(coverage)) = (slope.bias, slope.coverage) {
            println!(
                "{estimator}: bias {:.4}, coverage {:.3}",
                bias.value, coverage.value
            );
        }
    }
    Ok(())
}
