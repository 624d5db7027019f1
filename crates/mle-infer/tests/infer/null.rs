//! The null model of many rows, which takes short cuts.

use mle_dist::stream;
use mle_infer::families::{Heckman, Poisson};
use mle_infer::{Model, Weighting};
use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::function::gamma::ln_gamma;

use crate::common::{assert_close, table};

#[test]
fn a_poisson_null_has_its_closed_form_whether_or_not_the_counts_can_be_tallied() {
    for (last, weight) in [(3.0, 1.0), (3.0, 4.0), (1023.0, 1.0), (1024.0, 4.0)] {
        let by_row = |value: fn(u32) -> u32| (0..9000).map(value).map(f64::from).collect();
        let [mut y, x, mut w]: [Vec<f64>; 3] =
            [|row| row * row % 13, |row| row % 3, |_| 1].map(by_row);
        y[8999] = last;
        w.iter_mut().step_by(5).for_each(|w| *w = weight);
        let total = |value: &dyn Fn(f64) -> f64| -> f64 {
            y.iter().zip(&w).map(|(&y, w)| w * value(y)).sum()
        };
        let mean = total(&|y| y) / total(&|_| 1.0);
        let truth = total(&|y| y * mean.ln() - mean - ln_gamma(y + 1.0));
        let mut model = Model::new(Poisson, "y ~ x");
        if weight != 1.0 {
            model = model.weights(Weighting::Frequency, "w");
        }
        let fit = model.fit(table([("y", y), ("x", x), ("w", w)])).unwrap();
        assert_close(fit.loglik_null().unwrap(), truth, 1e-12);
    }
}

/// A correlation of zero is a stationary point of this null model, but not its maximum.
#[test]
fn a_large_selection_model_has_the_null_that_many_starts_find() {
    for (seed, rho, offset) in [
        (1, 0.6, ""),
        (2, -0.6, ""),
        (3, 0.8, ""),
        (4, -0.7, " + offset(o)"),
    ] {
        let mut random = stream(seed, 0);
        let mut normal =
            || -> Vec<f64> { (0..20_000).map(|_| random.sample(StandardNormal)).collect() };
        let (x, w, e, other) = (normal(), normal(), normal(), normal());
        let skewed = |z: &f64| if offset.is_empty() { 0.0 } else { z * z };
        let o: Vec<_> = normal().iter().map(skewed).collect();
        let y = (0..x.len())
            .map(|row| 0.3 * x[row] + o[row] + e[row])
            .collect();
        let seen = |row: usize| 0.3 + 0.5 * w[row] + rho * e[row] + 0.7 * other[row] > 0.0;
        let s = (0..x.len()).map(|row| f64::from(seen(row))).collect();
        let data = table([("y", y), ("s", s), ("x", x), ("w", w), ("o", o)]);
        let fit = Model::new(Heckman, format!("y ~ x{offset}"))
            .selection("s ~ w")
            .fit(&data);
        let from = |start: f64| {
            let start = format!("[atanh_rho](Intercept) = {start}");
            let null = Model::new(Heckman, format!("y ~ 1{offset}")).selection("s ~ 1");
            null.estimated(|how| how.start(start))
                .fit(&data)
                .ok()?
                .loglik()
        };
        let heights = [-1.0, -0.5, 0.5, 1.0].into_iter().filter_map(from);
        let highest = heights.fold(f64::NEG_INFINITY, f64::max);
        assert_close(fit.unwrap().loglik_null().unwrap(), highest, 1e-9);
    }
}
