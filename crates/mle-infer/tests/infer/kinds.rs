//! Likelihoods that are not sums over rows, through the estimator's one seam.
//!
//! The expected values are from R 4.5: `survival::coxph(ties = "breslow")` and `lme4::glmer(nAGQ = 25)`.

#[path = "../../examples/kinds/cox.rs"]
mod cox;
#[path = "../../examples/kinds/random_intercept.rs"]
mod random_intercept;

use mle_infer::{
    AtMaximum, Clusters, Error, Estimate, Estimator, Function, Level, Method, ModelError,
    NoEstimate, Spread, TestKind, Variance, Vcov,
};

use crate::common::{assert_close, fixture};
use cox::Cox;
use random_intercept::RandomIntercept;

fn cox() -> Cox {
    Cox::new(
        &fixture("recid.csv"),
        "durat",
        "returned",
        &["priors", "alcohol", "drugs"],
    )
}

fn by_education() -> Clusters {
    let table = fixture("recid.csv");
    let years = table.column("educ").unwrap().as_numbers().unwrap();
    Clusters::new("educ", years.iter().map(|own| own.to_bits()))
}

#[track_caller]
fn assert_errors(estimate: &Estimate, truth: [f64; 3], factor: f64, relative: f64) {
    for (position, truth) in truth.into_iter().enumerate() {
        assert_close(
            estimate.std_error(position),
            truth * factor.sqrt(),
            relative,
        );
    }
}

const ROBUST: [f64; 3] = [0.0134551560105, 0.1034388805671, 0.0963387351440];
const CLUSTERED: [f64; 3] = [0.0121263067826, 0.0609453862846, 0.0764100577304];

#[test]
fn a_partial_likelihood_gets_every_covariance_optimizer_and_test() {
    let cox = cox();
    let estimate = Estimator::new().maximize(&cox).unwrap();
    assert_close(estimate.loglik().unwrap(), -3879.772567, 1e-10);
    assert_close(estimate.values()[1], 0.171254654704, 1e-8);
    assert_errors(
        &estimate,
        [0.0111786587085, 0.102020240219, 0.0962369178909],
        1.0,
        1e-7,
    );
    let tests = estimate.test(&cox, "drugs = 0").unwrap();
    assert_close(
        tests.get(TestKind::Lr).unwrap().statistic,
        2.0 * (3881.21929561 - 3879.772567),
        1e-7,
    );

    let with = |vcov| Estimator::new().vcov(vcov);
    assert_errors(
        &with(Vcov::Robust).maximize(&cox).unwrap(),
        ROBUST,
        1445.0 / 1444.0,
        1e-7,
    );
    let clustered = Estimator::new().maximize_clustered(&cox, &[by_education()]);
    assert_errors(&clustered.unwrap(), CLUSTERED, 19.0 / 18.0, 1e-7);
    assert_errors(
        &with(Vcov::Bootstrap).replicates(50).maximize(&cox).unwrap(),
        ROBUST,
        1.0,
        0.3,
    );
    let by_bhhh = Estimator::new()
        .optimizer(Method::Bhhh)
        .maximize(&cox)
        .unwrap();
    assert_close(by_bhhh.searched().unwrap().loglik, -3879.772567, 1e-10);
}

#[test]
fn an_integrated_likelihood_is_fitted_and_tested() {
    let table = fixture("mroz.csv");
    let logit = RandomIntercept::logit(&table, "inlf", &["educ", "kidslt6"], "age").unwrap();
    let estimate = Estimator::new().maximize(&logit).unwrap();
    assert_close(estimate.loglik().unwrap(), -478.005774697, 1e-9);
    assert_close(estimate.values()[3].abs(), 0.324722454633, 1e-5);
    assert_errors(
        &estimate,
        [0.4569930608777, 0.0371943796903, 0.1892769002698],
        1.0,
        1e-4,
    );
    let tests = estimate.test(&logit, "kidslt6 = 0").unwrap();
    assert_close(tests.loglik_restricted.unwrap(), -501.317420112, 1e-7);
    let refusal = Estimator::new().vcov(Vcov::Bootstrap).maximize(&logit);
    assert!(matches!(
        refusal,
        Err(Error::Model(ModelError::NoResamples))
    ));
}

#[test]
fn a_closure_gets_a_covariance_tests_and_a_profile() {
    let loglik = |p: f64| 7.0 * p.ln() + 3.0 * (1.0 - p).ln();
    let binomial = Function::new(["p"], 10, |at| loglik(at[0]));
    let estimate = Estimator::new()
        .start("p = 0.5")
        .maximize(&binomial)
        .unwrap();
    assert_close(estimate.values()[0], 0.7, 1e-7);
    assert_close(estimate.std_error(0), (0.7 * 0.3 / 10.0_f64).sqrt(), 1e-6);
    let tests = estimate.test(&binomial, "p = 0.5").unwrap();
    assert_close(
        tests.get(TestKind::Lr).unwrap().statistic,
        2.0 * (loglik(0.7) - loglik(0.5)),
        1e-9,
    );
    assert_close(tests.get(TestKind::Lm).unwrap().statistic, 1.6, 1e-6);
    let profile = estimate
        .profile(&binomial, &["p"], Level::default())
        .unwrap();
    let interval = &profile.intervals[0];
    for end in [interval.conf_low, interval.conf_high] {
        assert_close(
            2.0 * (loglik(0.7) - loglik(end.unwrap())),
            3.841458820694,
            1e-5,
        );
    }

    let flat = Function::new(["a", "b"], 10, |at| -(at[0] + at[1] - 1.0).powi(2));
    let refusal = Estimator::new().maximize(&flat);
    assert!(
        matches!(
            refusal,
            Err(Error::NoEstimate(NoEstimate::NotIdentified { .. }))
        ),
        "{refusal:?}"
    );
}

struct FewClusters(Clusters);

impl Variance for FewClusters {
    fn name(&self) -> &str {
        "few clusters"
    }

    fn spread(&self, at: &AtMaximum<'_, '_>) -> Result<Spread, Error> {
        let scores = at.scores(&self.0)?;
        let filling = &scores * scores.transpose();
        Ok(at
            .sandwich(filling.as_ref())?
            .with_df(self.0.count() as f64 - 1.0))
    }
}

#[test]
fn a_covariance_of_ones_own_brings_its_degrees_of_freedom() {
    let estimate = Estimator::new()
        .maximize_with(&cox(), &FewClusters(by_education()))
        .unwrap();
    assert_errors(&estimate, CLUSTERED, 1.0, 1e-7);
    assert_eq!(
        estimate.covariance().to_string(),
        "few clusters, with 18 degrees of freedom"
    );
    let row = estimate.coefficient("alcohol").unwrap();
    let uncertainty = row.uncertainty.unwrap();
    // R's qt(0.975, 18) and 2 * pt(-0.171254654704 / 0.0609453862846, 18).
    assert_close(
        uncertainty.conf_high - row.estimate,
        2.10092204024 * CLUSTERED[1],
        1e-7,
    );
    assert_close(uncertainty.p_value, 0.01158644294, 1e-6);
    assert_close(
        estimate.wald("alcohol = 0").unwrap().tests[0].p_value,
        0.01158644294,
        1e-6,
    );
}
