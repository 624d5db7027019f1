use mle_infer::{Design, Estimator, Likelihood, families::Normal};
use mle_sim::study::{Measures, Study, normals};

/// Its `run()` gives each estimate's bias, spread and coverage at each size.
pub fn study() -> Study<'static, Vec<f64>> {
    Study::new(|rows, rng| normals(rng, rows, 5.0, 2.0))
        .estimator("ML", |y| {
            let normal = Likelihood::of(Normal).response(y);
            let fit =
                Estimator::new().maximize(&normal.regressors(Design::intercept()).build()?)?;
            let variance = fit.values()[1].exp();
            Ok(Measures::new()
                .estimate("μ", fit.values()[0], fit.std_error(0))
                .estimate("σ²", variance, variance * fit.std_error(1)))
        })
        .truth("μ", 5.0)
        .truth("σ²", 4.0)
        .sizes([10, 40, 200, 1000])
        .replicates(10_000)
}
