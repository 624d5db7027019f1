//! The bootstrap against the sandwich, which it estimates too.

use mle_infer::families::{Logit, Normal};
use mle_infer::{Column, Model, Table, Vcov, WarningCode, Weighting};

use crate::common::assert_close;
use crate::testing::on_mroz;

#[test]
fn it_resamples_rows_observations_or_clusters() {
    let model = || Model::new(Normal, "faminc ~ 1");
    // For a mean the two agree but for simulation error, whose standard deviation is 2.2%.
    for model in [
        model(),
        model().weights(Weighting::Frequency, "age"),
        model().weights(Weighting::Sampling, "age"),
        model().cluster("huswage"),
        model()
            .cluster("huswage")
            .weights(Weighting::Frequency, "age"),
    ] {
        let [bootstrap, robust] =
            [Vcov::Bootstrap, Vcov::Robust].map(|vcov| on_mroz(model.clone().vcov(vcov)));
        assert_close(bootstrap.std_error(0), robust.std_error(0), 0.07);
    }
}

#[test]
fn copies_of_a_row_add_nothing_when_clustered() {
    let (y, id): (Vec<_>, Vec<_>) = (0..400)
        .map(|row| f64::from(row / 4))
        .map(|id| (id.sin(), id))
        .unzip();
    let table = Table::new(vec![Column::numbers("y", y), Column::numbers("id", id)]).unwrap();
    let model = Model::new(Normal, "y ~ 1").vcov(Vcov::Bootstrap);
    let error = |model: Model| model.fit(&table).unwrap().std_error(0);
    assert_close(error(model.clone().cluster("id")), 2.0 * error(model), 0.1);
}

#[test]
fn the_seed_decides_the_digits_and_the_threads_do_not() {
    let errors = |threads, seed| {
        let model = Model::new(Logit, "inlf ~ educ")
            .estimated(|how| how.vcov(Vcov::Bootstrap).replicates(50).seed(seed));
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| on_mroz(model).vcov())
    };
    assert_eq!(errors(1, 7), errors(3, 7));
    assert_ne!(errors(1, 7), errors(1, 8));
}

#[test]
fn separated_replicates_are_counted_as_failures() {
    // The group has two failures, and a resample misses both with chance (1 - 2/200)^200 = 0.134.
    let (y, x): (Vec<_>, Vec<_>) = (0..200)
        .map(|row| {
            (
                f64::from(if row < 40 { row > 1 } else { row % 2 == 0 }),
                f64::from(row < 40),
            )
        })
        .unzip();
    let table = Table::new(vec![Column::numbers("y", y), Column::numbers("x", x)]).unwrap();
    let fit = Model::new(Logit, "y ~ x")
        .vcov(Vcov::Bootstrap)
        .fit(table)
        .unwrap();
    let failed = fit.covariance().bootstrap.unwrap().failed;
    assert!((100..170).contains(&failed), "{failed}");
    assert!(fit.std_error(1) < 1.0);
    assert_eq!(fit.warnings()[0].code, WarningCode::FailedReplicates);
}
