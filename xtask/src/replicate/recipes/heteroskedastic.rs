use mle_infer::{Error, Fit, Model, Scores, Table, families::Normal};
use mle_optim::Mat;

/// The fit and its information; `fit.vcov()` is the inverse.
/// Pass `Study::load("heteroskedastic.toml")?.data(1500, 1)`.
pub fn fit(sample: &Table) -> Result<(Fit, Mat<f64>), Error> {
    // The part after the bar is the equation of the log of the variance.
    let fit = Model::new(Normal, "y ~ x | x").fit(sample)?;
    let information = Scores::at(&fit.likelihood()?, fit.values())?.observed_information();
    Ok((fit, information))
}
