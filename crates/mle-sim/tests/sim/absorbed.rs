//! `fe(g)` is `factor(g)`: in every family, under every covariance, and in every later command.

use mle_dist::stream;
use mle_infer::{
    Candidate, Column, Comparison, Fit, Level, Model, Omission, Spec, Status, Table, TestKind, Vcov,
};
use mle_sim::diagnose::Checks;
use mle_sim::{Effects, Predictions, Simulation};
use rand::RngExt;
use rand_distr::{Distribution, Gamma, Poisson, StandardNormal};

/// A panel of 32 units in uneven numbers of rows, so that `factor(g)` is corrected as `fe(g)` is.
fn panel(seed: u64) -> Table {
    const ROWS: usize = 560;
    let mut rng = stream(seed, 0);
    let mut draws =
        |count| Vec::<f64>::from_iter((0..count).map(|_| rng.sample::<f64, _>(StandardNormal)));
    let [x, z, noise, luck, of_g, of_h] = [ROWS; 6].map(&mut draws);
    let g = Vec::from_iter((0..ROWS).map(|row| {
        if row < 320 {
            row % 32
        } else {
            rng.random_range(0..32)
        }
    }));
    let h = Vec::from_iter((0..ROWS).map(|row| if row < 32 { 0 } else { rng.random_range(0..4) }));
    let each = |value: &dyn Fn(usize) -> f64| Vec::from_iter((0..ROWS).map(value));
    let x = each(&|row| x[row] + 0.5 * of_g[g[row]]);
    let index = each(&|row| 0.4 * (x[row] - z[row] + of_g[g[row]] + of_h[h[row]]));
    let y = each(&|row| index[row] + noise[row]);
    let mut count = |mean: &f64| {
        let frailty = Gamma::new(2.0, 0.5).unwrap().sample(&mut rng);
        Poisson::new(frailty * (1.0 + mean).exp())
            .unwrap()
            .sample(&mut rng)
    };
    let counts = Vec::from_iter(index.iter().map(&mut count));
    // Each unit's first rows have every outcome, so that none separates.
    let yes = |row: usize| if row < 64 { row >= 32 } else { y[row] > 0.0 };
    Table::new(vec![
        Column::numbers("g", each(&|row| g[row] as f64)),
        Column::text("h", h.iter().map(|&own| ["a", "b", "c", "d"][own])),
        Column::numbers("c", each(&|row| (row * 7 % 41) as f64)),
        Column::numbers("k", each(&|row| (row * 5 % 37) as f64)),
        Column::numbers("w", each(&|row| 1.0 + f64::from(row % 9 == 0))),
        Column::numbers("fixed", each(&|row| of_g[g[row]])),
        Column::numbers("year", each(&|row| 2000.0 + (row % 11) as f64)),
        Column::numbers(
            "treated",
            each(&|row| f64::from(g[row] == 3 && row % 5 < 2)),
        ),
        Column::numbers("yes", each(&|row| f64::from(yes(row)))),
        Column::numbers(
            "mostly",
            each(&|row| f64::from(yes(row) && g[row] != 5 || g[row] == 9)),
        ),
        Column::numbers("grade", each(&|row| y[row].round().clamp(-1.0, 2.0))),
        Column::numbers("time", each(&|row| (0.5 * y[row]).exp())),
        Column::numbers("ended", each(&|row| f64::from(luck[row] < 0.7))),
        Column::numbers("floor", each(&|row| y[row].max(-0.5))),
        Column::numbers("share", each(&|row| (0.4 + 0.2 * y[row]).clamp(0.0, 1.0))),
        Column::numbers(
            "even",
            each(&|row| (2.0 + index[row].exp() + 0.5 * luck[row]).round()),
        ),
        Column::numbers(
            "rare",
            each(&|row| f64::from(counts[row] == 0.0 && row % 3 == 0)),
        ),
        Column::numbers("count", counts),
        Column::numbers("x", x),
        Column::numbers("z", z),
        Column::numbers("y", y),
    ])
    .unwrap()
}

/// The model with its effects absorbed, and with dummies. They come first, as their collinearity does.
fn both(spec: &str, table: &Table) -> [Fit; 2] {
    ["fe(", "factor("].map(|call| {
        let spec: Spec = serde_json::from_str(&spec.replace("fe(", call)).unwrap();
        let fit = spec.clone().model().unwrap().fit(table);
        fit.unwrap_or_else(|error| panic!("{spec:?}: {error}"))
    })
}

#[track_caller]
fn assert_same(what: &str, ours: impl Into<Option<f64>>, theirs: impl Into<Option<f64>>) {
    let [ours, theirs] = [ours.into(), theirs.into()].map(|own| own.filter(|own| !own.is_nan()));
    let agree = match ours.zip(theirs) {
        Some((ours, theirs)) => (ours - theirs).abs() <= 2e-6 * theirs.abs() + 1e-8,
        None => ours == theirs,
    };
    assert!(agree, "{what}: {ours:?} against {theirs:?}");
}

fn assert_same_fit(spec: &str, [absorbed, dummies]: &[Fit; 2]) {
    assert_same(spec, absorbed.loglik(), dummies.loglik());
    assert_same(spec, absorbed.loglik_null(), dummies.loglik_null());
    assert_eq!(
        (absorbed.df(), absorbed.nobs()),
        (dummies.df(), dummies.nobs()),
        "{spec}"
    );
    for (own, parameter) in absorbed.parameters().iter().enumerate() {
        let other = dummies
            .parameters()
            .iter()
            .position(|other| other == parameter)
            .unwrap();
        let what = format!("{parameter} in {spec}");
        assert_eq!(absorbed.status()[own], dummies.status()[other], "{what}");
        if absorbed.status()[own] == Status::Estimated {
            assert_same(&what, absorbed.values()[own], dummies.values()[other]);
            assert_same(&what, absorbed.std_error(own), dummies.std_error(other));
        }
    }
}

fn assert_same_quantities(spec: &str, fits: &[Fit; 2]) {
    let [ours, theirs] = fits
        .each_ref()
        .map(|fit| Effects::of(fit).variable("x").variable("z").run().unwrap());
    for (ours, theirs) in ours.effects.iter().zip(&theirs.effects) {
        assert_same(
            &format!("an effect in {spec}"),
            ours.estimate,
            theirs.estimate,
        );
        assert_same(
            &format!("its error in {spec}"),
            ours.std_error,
            theirs.std_error,
        );
    }
    let [ours, theirs] = fits
        .each_ref()
        .map(|fit| Predictions::of(fit).run().unwrap());
    let mut differ = 0;
    for (ours, theirs) in ours.iter().zip(theirs.iter()) {
        assert_same(
            &format!("a prediction in {spec}"),
            ours.estimate,
            theirs.estimate,
        );
        // Which errors are withheld is simulated, so those near the limit may go either way.
        match ours.std_error.zip(theirs.std_error) {
            Some((ours, theirs)) => assert_same(&format!("its error in {spec}"), ours, theirs),
            None => differ += usize::from(ours.std_error != theirs.std_error),
        }
    }
    assert!(
        differ * 10 <= ours.iter().len(),
        "{differ} rows are withheld in only one of {spec}"
    );
}

const FAMILIES: [&str; 12] = [
    r#""family": "normal", "formula": "y ~ fe(g) + x + z + factor(h)""#,
    r#""family": "normal", "formula": "y ~ fe(g) + x + z | z""#,
    r#""family": "poisson", "formula": "count ~ fe(g) + fe(h) + x + z + fixed + offset(log(w))""#,
    r#""family": "logit", "formula": "yes ~ fe(g) + fe(h) + x * z""#,
    r#""family": "probit", "formula": "yes ~ fe(g) + x + z + year + I(year^2)""#,
    r#""family": "negbin", "formula": "count ~ fe(g) + fe(h) + x + z""#,
    r#""family": "tobit", "formula": "floor ~ fe(g) + fe(h) + x + z", "left": -0.5"#,
    r#""family": "ologit", "formula": "grade ~ fe(g) + fe(h) + x + z + year""#,
    r#""family": "weibull", "formula": "time ~ fe(g) + fe(h) + x + z", "event": "ended""#,
    r#""family": "gamma", "formula": "time ~ fe(g) + fe(h) + fe(h):x + z""#,
    r#""family": "hurdle-poisson", "formula": "count ~ fe(h) + x + z | x""#,
    r#""family": "poisson", "formula": "count ~ fe(g) + fe(h) + fe(year) + x + z""#,
];

const COVARIANCES: [&str; 7] = [
    "",
    r#", "vcov": "robust", "frequency_weights": "w""#,
    r#", "cluster": ["c"]"#,
    r#", "sampling_weights": "w""#,
    r#", "cluster": ["g"]"#,
    r#", "vcov": "opg""#,
    r#", "cluster": ["c", "k"]"#,
];

#[test]
fn absorbed_effects_are_dummies_in_every_family_and_covariance() {
    for (seed, family) in FAMILIES.iter().enumerate() {
        let table = panel(seed as u64);
        for (position, covariance) in COVARIANCES.iter().enumerate() {
            let spec = format!("{{{family}{covariance}}}");
            let fits = both(&spec, &table);
            // An indefinite covariance is repaired among whichever terms are listed.
            let is_repaired = |fit: &Fit| {
                fit.warnings()
                    .iter()
                    .any(|own| own.message.contains("semi-definite"))
            };
            if !fits.iter().any(is_repaired) {
                assert_same_fit(&spec, &fits);
                if position == 0 || position == 1 + seed % 5 {
                    assert_same_quantities(&spec, &fits);
                }
            }
        }
    }
}

#[test]
fn tests_profiles_and_comparisons_are_those_of_dummies() {
    for (seed, family) in FAMILIES.iter().enumerate().take(8) {
        let (spec, table) = (format!("{{{family}}}"), panel(20 + seed as u64));
        let fits = both(&spec, &table);
        let [ours, theirs] = fits
            .each_ref()
            .map(|fit| fit.test("[mean]x = 0.3").unwrap());
        for kind in [TestKind::Wald, TestKind::Lr, TestKind::Lm] {
            let [ours, theirs] = [&ours, &theirs].map(|own| own.get(kind).unwrap().statistic);
            assert_same(&format!("{kind:?} in {spec}"), ours, theirs);
        }
        let [ours, theirs] = fits
            .each_ref()
            .map(|fit| fit.profile(&["[mean]x"], Level::default()).unwrap());
        assert_same(
            &spec,
            ours.intervals[0].conf_low,
            theirs.intervals[0].conf_low,
        );

        let smaller = both(
            &spec.replace("fe(g) + ", "").replace(" + fixed", ""),
            &table,
        );
        let [ours, theirs] = [0, 1].map(|own| {
            let pair = [&smaller[own], &fits[own]].map(|fit| Candidate::of("model", fit).unwrap());
            Comparison::of(&pair).unwrap().tests.remove(0)
        });
        assert_eq!((ours.test, ours.df), (TestKind::Lr, theirs.df), "{spec}");
        assert_same(&spec, ours.statistic, theirs.statistic);
    }
}

#[test]
fn limits_are_those_of_dummies_and_survive_saving() {
    let table = panel(40);
    for spec in [
        r#"{"family": "logit", "formula": "mostly ~ fe(g) + fe(h) + x + z"}"#,
        r#"{"family": "poisson", "formula": "count ~ fe(g) + fe(h) + x + z + rare"}"#,
        r#"{"family": "negbin", "formula": "even ~ fe(g) + fe(h) + x + z"}"#,
        r#"{"family": "poisson", "formula": "count ~ fe(g) + x + z", "constrain": "x = -z"}"#,
        r#"{"family": "ologit", "formula": "grade ~ fe(g) + x + z", "constrain": "z = 0.2"}"#,
    ] {
        let fits = both(spec, &table);
        assert_same_fit(spec, &fits);
        let [ours, theirs] = fits
            .each_ref()
            .map(|fit| Predictions::of(fit).run().unwrap());
        (ours.iter().zip(theirs.iter()))
            .for_each(|(ours, theirs)| assert_same(spec, ours.estimate, theirs.estimate));
        let loaded = Fit::from_json(&fits[0].to_json()).unwrap();
        assert_eq!(loaded.estimate(), fits[0].estimate());
    }
    let fits = both(
        r#"{"family": "poisson", "formula": "count ~ fe(g) + x + rare"}"#,
        &table,
    );
    assert_eq!(fits[0].status()[1], Status::Omitted(Omission::Separation));
    let [ours, theirs] = fits.each_ref().map(|fit| {
        fit.test("rare = 0")
            .unwrap()
            .get(TestKind::Lr)
            .unwrap()
            .statistic
    });
    assert_same("the ratio for a separated term", ours, theirs);
}

#[test]
fn one_treated_cluster_has_no_standard_error() {
    let spec = r#"{"family": "normal", "formula": "y ~ fe(g) + x + treated", "cluster": "g"}"#;
    let fits = both(spec, &panel(50));
    assert_same_fit(spec, &fits);
    assert!(fits[0].std_error(0) > 0.0 && fits[0].std_error(1).is_nan());
}

#[test]
fn scenarios_folds_and_levels_are_those_of_dummies() {
    let fits = both(
        r#"{"family": "poisson", "formula": "count ~ fe(g) + fe(h) + x"}"#,
        &panel(60),
    );
    let [ours, theirs] = fits.each_ref().map(|fit| {
        Simulation::of(fit)
            .set("x=0, h=b")
            .versus("x=1")
            .run()
            .unwrap()
    });
    for (ours, theirs) in ours.quantities.iter().zip(&theirs.quantities) {
        assert_same("a scenario", ours.estimate, theirs.estimate);
        assert!((ours.std_error.unwrap() / theirs.std_error.unwrap() - 1.0).abs() < 0.1);
    }
    let [ours, theirs] = fits.each_ref().map(|fit| {
        Checks::default()
            .run(fit)
            .unwrap()
            .cross_validation
            .unwrap()
    });
    assert_same("the folds", ours.loglik.unwrap(), theirs.loglik);

    for effect in fits[0].group_effects().unwrap().groups {
        let name = match (&*effect.group, &*effect.level) {
            ("h", "a") => continue,
            ("h", level) => format!("`factor(h){level}`"),
            (_, "0") => "`(Intercept)`".to_owned(),
            (_, level) => format!("`(Intercept)` + `factor(g){level}`"),
        };
        let theirs = fits[1].derive(&name, Level::default()).unwrap();
        assert_same(&name, effect.estimate, theirs.estimate);
        assert_same(&name, effect.std_error, theirs.uncertainty.std_error);
    }
}

#[test]
fn the_bootstrap_resamples_the_effects_too() {
    let table = panel(70);
    let [absorbed, dummies] = ["fe", "factor"].map(|call| {
        let model = Model::named("poisson", format!("count ~ x + z + {call}(h)")).unwrap();
        let model = model
            .vcov(Vcov::Bootstrap)
            .estimated(|how| how.replicates(40));
        model
            .fit(&table)
            .unwrap()
            .coefficient("x")
            .unwrap()
            .uncertainty
            .unwrap()
            .std_error
    });
    assert_same("the bootstrap", absorbed, dummies);
}
