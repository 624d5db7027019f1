use mle_optim::{Error, GradientAscent, Optimizer, Outcome, Search, with_gradient};

/// Climbs the log-likelihood per voter at a fixed rate, and keeps every step.
pub fn climb(turnout: f64, start: f64, rate: f64) -> Result<Outcome, Error> {
    let loglik = with_gradient(1, |point, slope| {
        let p = point[0];
        slope[0] = turnout / p - (1.0 - turnout) / (1.0 - p);
        turnout * p.ln() + (1.0 - turnout) * (1.0 - p).ln()
    });
    let search = Search::from(vec![start]).record_path(true);
    GradientAscent { rate: Some(rate) }.maximize(&loglik, &search)
}
