//! Under a true null, each test rejects about 5% of the time.

use mle_dist::stream;
use mle_infer::{Design, Estimator, Likelihood, Role, families};
use rand::{Rng, RngExt};
use rand_distr::{Gamma, Poisson, StandardNormal};
use rayon::prelude::*;

const ROWS: usize = 400;
const SAMPLES: u64 = 1000;

/// A count with this mean, and the variance `mean + alpha mean^2`.
pub fn negative_binomial(mean: f64, alpha: f64, rng: &mut impl Rng) -> f64 {
    let rate = rng.sample(Gamma::new(1.0 / alpha, mean * alpha).unwrap());
    rng.sample(Poisson::new(rate).unwrap())
}

/// The Wald, likelihood-ratio and Lagrange-multiplier tests' verdicts on one sample.
fn rejections(family: &str, index: u64) -> [bool; 3] {
    let mut rng = stream(5, index);
    let [x, z, noise] = [(); 3].map(|()| {
        (0..ROWS)
            .map(|_| rng.sample(StandardNormal))
            .collect::<Vec<f64>>()
    });
    let response = |(x, noise): (&f64, f64)| match (family, 0.3 + 0.5 * x) {
        ("probit", index) => f64::from(index + noise > 0.0),
        ("tobit", index) => (index + noise).max(0.0),
        (_, index) => negative_binomial(index.exp(), 0.6, &mut rng),
    };
    let y: Vec<f64> = x.iter().zip(noise).map(response).collect();
    let design = Design::intercept().column("x", &x).column("z", &z);
    let builder = Likelihood::of(families::by_name(family).unwrap())
        .response(&y)
        .regressors(design);
    let likelihood = if family == "tobit" {
        builder.column(Role::Left, 0.0)
    } else {
        builder
    }
    .build()
    .unwrap();
    let tests = Estimator::new()
        .maximize(&likelihood)
        .unwrap()
        .test(&likelihood, "x = 0.5, z = 0")
        .unwrap();
    [0, 1, 2].map(|test| tests.tests[test].p_value < 0.05)
}

/// With `--nocapture` this prints the rates.
#[test]
fn each_test_has_its_size() {
    for family in ["probit", "tobit", "negbin"] {
        let verdicts: Vec<_> = (0..SAMPLES)
            .into_par_iter()
            .map(|index| rejections(family, index))
            .collect();
        let rates = [0, 1, 2].map(|test| {
            verdicts.iter().filter(|rejects| rejects[test]).count() as f64 / SAMPLES as f64
        });
        println!("{family}: Wald, LR and LM reject {rates:?}");
        // Three standard errors of the simulation.
        let allowed = 3.0 * (0.05 * 0.95 / SAMPLES as f64).sqrt();
        assert!(
            rates.iter().all(|rate| (rate - 0.05).abs() < allowed),
            "{family}: {rates:?}"
        );
    }
}
