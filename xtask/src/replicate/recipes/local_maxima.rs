use mle_optim::{Bounds, Error, MultiStart, Newton, Search, Survey, from_fn};

/// The Cauchy log-likelihood of a centre, without its constant.
pub fn loglik(values: &[f64], centre: f64) -> f64 {
    values.iter().map(|y| -(y - centre).powi(2).ln_1p()).sum()
}

/// Every peak that Newton's method reaches from twenty starts.
pub fn peaks(values: &[f64]) -> Result<Survey, Error> {
    let objective = from_fn(1, |centre| loglik(values, centre[0]));
    let search = Search::from(vec![1.0]).within(Bounds::cube(1, -5.0, 5.0)?);
    MultiStart::new(Newton::default(), 20).survey(&objective, &search)
}
