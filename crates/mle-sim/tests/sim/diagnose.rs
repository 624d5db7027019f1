//! Model checks against statsmodels, SciPy and closed forms.

use mle_dist::stream;
use mle_infer::{Column, Fit, Model, Role, Table, WarningCode, Weighting};
use mle_sim::diagnose::{Checks, Diagnosis, Grouping};
use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};

fn model(family: &str, formula: &str) -> Model {
    Model::named(family, formula).unwrap()
}

fn on_mroz(model: Model) -> Fit {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/mroz.csv");
    model.fit_file(path).unwrap()
}

fn on<const N: usize>(model: Model, columns: [(&str, &[f64]); N]) -> Fit {
    let columns = columns.map(|(name, values)| Column::numbers(name, values.to_vec()));
    model.fit(Table::new(columns.into()).unwrap()).unwrap()
}

fn check(fit: &Fit) -> Diagnosis {
    Checks::new().run(fit).unwrap()
}

#[track_caller]
fn assert_near(ours: f64, truth: f64, within: f64) {
    assert!((ours - truth).abs() <= within, "{ours} against {truth}");
}

/// statsmodels' `pred_table`, and SciPy's Mann-Whitney statistic over the number of pairs. Most of
/// the probabilities are tied.
#[test]
fn a_logit_matches_statsmodels() {
    let found = check(&on_mroz(model("logit", "inlf ~ educ + kidslt6")));
    let (table, roc) = (found.classification.unwrap(), found.discrimination.unwrap());
    assert_eq!(table.confusion, [[122.0, 203.0], [67.0, 361.0]]);
    assert_eq!(
        (table.correct, table.modal_correct),
        (483.0 / 753.0, 428.0 / 753.0)
    );
    assert_near(table.error_reduction.unwrap(), 55.0 / 325.0, 1e-12);
    assert_near(roc.auc, 0.6613371675053918, 1e-12);
    assert_near(roc.brier, 0.2231616182802279, 1e-9);
    assert_eq!(
        (roc.roc[0], roc.roc[roc.roc.len() - 1]),
        ([0.0; 2], [1.0; 2])
    );
    assert!(found.residuals.is_none() && found.coverage.is_none());
}

#[test]
fn categories_match_statsmodels() {
    let model = model("mlogit", "kidsge6 ~ age + educ").only_where("kidsge6 <= 2");
    let found = check(&on_mroz(model));
    assert_eq!(
        found.classification.unwrap().confusion,
        [[201.0, 12.0, 45.0], [102.0, 39.0, 44.0], [63.0, 42.0, 57.0]]
    );
    // The intercepts' scores say that each outcome is expected as often as it occurs.
    for (bin, count) in found.frequencies.iter().zip([258.0, 185.0, 162.0]) {
        assert_near(bin.observed, count, 0.0);
        assert_near(bin.expected, count, 1e-5);
    }
}

/// From `scipy.stats.poisson` at statsmodels' fitted means.
#[test]
fn counts_match_scipy() {
    let fit = on_mroz(model("poisson", "kidsge6 ~ age + educ"));
    let checks = Checks::new().level(0.8.try_into().unwrap());
    let found = checks.run(&fit).unwrap();
    let truth = [
        (258.0, 221.858845034),
        (185.0, 245.307650023),
        (162.0, 158.036707331),
    ];
    for (index, (observed, expected)) in truth.into_iter().enumerate() {
        assert_eq!(found.frequencies[index].observed, observed);
        assert_near(found.frequencies[index].expected, expected, 1e-5);
    }
    let overall = found.coverage.unwrap().overall;
    assert_near(overall.observed, 695.0 / 753.0, 1e-12);
    assert_near(overall.expected, 0.94024913369404, 1e-8);

    let wide = check(&on_mroz(model("poisson", "exper ~ age + educ"))).frequencies;
    let bin = wide.iter().find(|bin| bin.outcome == "5-9").unwrap();
    assert_eq!((wide[0].outcome.as_str(), bin.observed), ("0", 187.0));
    assert_near(bin.expected, 291.262396485, 1e-5);
}

/// A normal model's quantile residuals are its standardised residuals; the moments are SciPy's.
#[test]
fn normal_residuals_match_scipy() {
    let found = check(&on_mroz(model("normal", "hushrs ~ huseduc + city")));
    let (moments, coverage) = (found.residuals.unwrap().moments, found.coverage.unwrap());
    assert_near(moments.mean, 0.0, 1e-7);
    assert_near(moments.sd, 1.0, 1e-7);
    assert_near(moments.skewness, 0.570598599, 1e-6);
    assert_near(moments.excess_kurtosis, 1.809618733, 1e-6);
    assert_near(coverage.overall.observed, 701.0 / 753.0, 1e-12);
    assert_near(coverage.overall.expected, 0.95, 1e-12);
    assert_eq!(coverage.grouped_by, Grouping::Fitted);
    assert!(found.frequencies.is_empty());
}

#[test]
fn a_residual_past_the_limit_is_reported() {
    let found = check(&on_mroz(model("normal", "huswage ~ huseduc + city")));
    assert!(found.residuals.unwrap().extreme > 0);
    assert_eq!(found.warnings[0].code, WarningCode::ExtremeResiduals);
}

#[test]
fn true_models_pass_and_a_wrong_spread_shows() {
    const ROWS: usize = 12_000;
    let mut rng = stream(3, 0);
    let mut normals = || -> Vec<f64> { (0..ROWS).map(|_| rng.sample(StandardNormal)).collect() };
    let (x, noise, limit) = (normals(), normals(), normals());
    let of = |f: &dyn Fn(usize) -> f64| (0..ROWS).map(f).collect::<Vec<_>>();
    let latent = of(&|i| x[i] + noise[i]);
    let count = x
        .iter()
        .map(|x| rng.sample(Poisson::new((0.5 * x).exp()).unwrap()));
    let count: Vec<f64> = count.collect();
    let time = of(&|i| latent[i].min(limit[i]).exp());
    let event = of(&|i| f64::from(latent[i] < limit[i]));
    let spread = of(&|i| x[i] + noise[i] * (0.4 * x[i]).exp());
    let (low, high) = (of(&|i| latent[i].floor()), of(&|i| latent[i].ceil()));
    let columns = [
        ("x", &x[..]),
        ("low", &low),
        ("high", &high),
        ("latent", &latent),
        ("count", &count),
        ("time", &time),
        ("event", &event),
        ("spread", &spread),
    ];
    let run = |model| Checks::new().folds(0).run(&on(model, columns)).unwrap();
    for model in [
        model("poisson", "count ~ x"),
        model("tobit", "latent ~ x").with(Role::Left, 0.0),
        model("lognormal", "time ~ x").with(Role::Event, "event"),
        model("interval", "low ~ x").with(Role::Upper, "high"),
        model("normal", "spread ~ x | x"),
    ] {
        let found = run(model);
        // Each bound is about four standard errors.
        let moments = found.residuals.unwrap().moments;
        assert_near(moments.mean, 0.0, 0.037);
        assert_near(moments.sd, 1.0, 0.026);
        assert_near(moments.skewness, 0.0, 0.09);
        assert_near(moments.excess_kurtosis, 0.0, 0.18);
        let groups = found.coverage.unwrap().groups;
        assert_eq!(groups.len(), 3);
        for group in groups {
            assert_near(group.observed, group.expected, 0.014);
        }
    }
    let groups = run(model("normal", "spread ~ x")).coverage.unwrap().groups;
    assert!(groups[0].observed > 0.99 && groups[2].observed < 0.9);
}

#[test]
fn weights_and_trials_equal_repeated_rows() {
    let (x, y) = (
        [0.0, 0.0, 1.0, 1.0, 2.0, 2.0],
        [0.0, 1.0, 0.0, 1.0, 0.0, 1.0],
    );
    let n = [40.0, 10.0, 25.0, 20.0, 5.0, 30.0];
    let repeat = |values: [f64; 6]| -> Vec<f64> {
        (0..6)
            .flat_map(|i| vec![values[i]; n[i] as usize])
            .collect()
    };
    let logit = || model("logit", "y ~ x");
    let long = check(&on(logit(), [("x", &repeat(x)), ("y", &repeat(y))]));
    let weighted = logit().weights(Weighting::Frequency, "n");
    let weighted = check(&on(weighted, [("x", &x), ("y", &y), ("n", &n)]));
    let cells = [
        ("x", &[0.0, 1.0, 2.0][..]),
        ("y", &[10.0, 20.0, 30.0]),
        ("n", &[50.0, 45.0, 35.0]),
    ];
    let binomial = check(&on(logit().with(Role::Trials, "n"), cells));
    let pairs = 10.0 * 20.0 + 20.0 * (40.0 + 12.5) + 30.0 * (65.0 + 2.5);
    for found in [&long, &weighted, &binomial] {
        assert_near(
            found.discrimination.as_ref().unwrap().auc,
            pairs / (60.0 * 70.0),
            1e-12,
        );
        assert_eq!(
            found.classification.as_ref().unwrap().confusion,
            [[65.0, 5.0], [30.0, 30.0]]
        );
        let shares: Vec<_> = found.calibration[0]
            .groups
            .iter()
            .map(|g| g.observed)
            .collect();
        assert_eq!(shares, [10.0 / 50.0, 20.0 / 45.0, 30.0 / 35.0]);
    }
    // Folds share out the observations, so none of them takes a whole cell away.
    let folds = weighted.cross_validation.unwrap();
    assert_eq!(folds.folds.iter().map(|fold| fold.size).sum::<f64>(), 130.0);
    assert_near(
        folds.mean_loglik.unwrap(),
        folds.mean_loglik_in_sample.unwrap(),
        0.06,
    );
}

/// An exponential mean fitted without some rows is the weighted mean of the others.
#[test]
fn leaving_out_rows_or_clusters_has_a_closed_form() {
    let (y, w) = (
        [1.0, 3.0, 2.0, 7.0, 4.0, 0.5],
        [1.0, 2.5, 1.0, 0.5, 3.0, 2.0],
    );
    let (own, group) = (
        [0.0, 1.0, 2.0, 3.0, 4.0, 5.0],
        [1.0, 2.0, 1.0, 3.0, 2.0, 1.0],
    );
    let truth = |unit: [f64; 6]| -> f64 {
        let loglik = |row: usize| {
            let others = || (0..6).filter(|&other| unit[other] != unit[row]);
            let mean =
                others().map(|i| w[i] * y[i]).sum::<f64>() / others().map(|i| w[i]).sum::<f64>();
            w[row] * (-mean.ln() - y[row] / mean)
        };
        (0..6).map(loglik).sum()
    };
    let custom = Model::custom("-m - y/exp(m)")
        .equation("m ~ 1")
        .weights(Weighting::Sampling, "w");
    for (model, unit, folds) in [(custom.clone(), own, 6), (custom.cluster("g"), group, 3)] {
        let fit = on(model, [("y", &y), ("w", &w), ("g", &group)]);
        let found = Checks::new()
            .folds(folds)
            .run(&fit)
            .unwrap()
            .cross_validation
            .unwrap();
        assert_near(found.loglik.unwrap(), truth(unit), 1e-6);
        assert_near(found.loglik_in_sample.unwrap(), fit.loglik().unwrap(), 1e-9);
        for refused in [1, folds + 1] {
            let error = Checks::new().folds(refused).run(&fit).unwrap_err();
            assert!(error.to_string().contains("`folds`"));
        }
    }
}

#[test]
fn folds_without_an_estimate_are_counted() {
    // Without the third row, or the fourth, the rest are separated.
    let (y, x) = (
        [0.0, 0.0, 1.0, 0.0, 1.0, 1.0],
        [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
    );
    let overlapping = on(model("logit", "y ~ x"), [("y", &y), ("x", &x)]);
    let found = Checks::new().folds(6).run(&overlapping).unwrap();
    assert_eq!(found.cross_validation.unwrap().failed, 2);
    assert_eq!(found.warnings[0].code, WarningCode::FailedFolds);

    // Without the last row its level is empty.
    let (y, rare) = (
        [1.0, 3.0, 2.0, 5.0, 4.0, 2.0],
        [0.0, 0.0, 0.0, 0.0, 0.0, 1.0],
    );
    let empty = on(model("poisson", "y ~ rare"), [("y", &y), ("rare", &rare)]);
    let found = Checks::new().folds(6).run(&empty).unwrap();
    assert_eq!(found.cross_validation.unwrap().failed, 1);
    assert_eq!(found.warnings[0].code, WarningCode::FailedFolds);
}

/// Firth's estimate of one probability adds half a success and half a failure.
#[test]
fn folds_keep_the_penalty() {
    let model = model("logit", "y ~ 1").estimated(|how| how.firth());
    let fit = on(model, [("y", &[1.0, 0.0, 0.0, 0.0])]);
    let found = Checks::new().folds(4).run(&fit).unwrap().cross_validation;
    let truth = (0.5_f64 / 4.0).ln() + 3.0 * (2.5_f64 / 4.0).ln();
    assert_near(found.unwrap().loglik.unwrap(), truth, 1e-6);
}
