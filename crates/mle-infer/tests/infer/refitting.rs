//! Restricted fits, profile points and folds find their own limits and ranks.

use mle_dist::stream;
use mle_infer::families::{Logit, Normal, Poisson};
use mle_infer::{
    Column, Course, Fit, FoldFailure, Hypothesis, Level, Model, Table, TestKind, Tests, WarningCode,
};
use rand::RngExt;

use crate::common::assert_close;

fn table<const N: usize>(columns: [(&str, Vec<f64>); N]) -> Table {
    let columns = columns.map(|(name, values)| Column::numbers(name, values));
    Table::new(columns.into()).unwrap()
}

fn ratio(tests: &Tests) -> (f64, usize) {
    let test = tests.get(TestKind::Lr).unwrap();
    (test.statistic, test.df)
}

fn gain(larger: &Fit, smaller: &Fit) -> f64 {
    2.0 * (larger.loglik().unwrap() - smaller.loglik().unwrap())
}

/// Two groups of counts, each less spread than Poisson's, and together more.
fn counts(formula: &str, constraint: Option<String>) -> Fit {
    let y = [1, 2, 2, 3, 1, 2, 3, 2, 9, 11, 10, 12, 8, 10, 13, 7].map(f64::from);
    let d = (0..16).map(|row| f64::from(row >= 8)).collect();
    let model = Model::named("negbin", formula).unwrap();
    let model = model.estimated(|how| constraint.into_iter().fold(how, |how, c| how.constrain(c)));
    model.fit(table([("y", y.into()), ("d", d)])).unwrap()
}

#[test]
fn a_restricted_fit_comes_back_from_the_boundary() {
    let (full, without) = (counts("y ~ d", None), counts("y ~ 1", None));
    assert!(full.is_limit() && !without.is_limit());
    for hypothesis in ["d = 0", "exp(d) = 1", "d + d^3 = 0"] {
        let tests = full.test(hypothesis).unwrap();
        assert_close(ratio(&tests).0, gain(&full, &without), 1e-6);
    }
}

#[test]
fn a_profile_comes_back_from_the_boundary_and_bounds_it() {
    let full = counts("y ~ d", None);
    let level = Level::try_from(0.999_99).unwrap();
    let profile = full.profile(&[], level).unwrap();
    let dispersion = &profile.intervals[2];
    assert_eq!(
        (dispersion.limit, dispersion.conf_low),
        (Some(Course::Down), None)
    );
    let mut has_left = false;
    for interval in &profile.intervals {
        for end in interval.conf_low.into_iter().chain(interval.conf_high) {
            let held = counts("y ~ d", Some(format!("{} = {end}", interval.name)));
            assert_close(gain(&full, &held), level.z().powi(2), 1e-6);
            has_left |= interval.limit.is_none() && !held.is_limit();
        }
    }
    assert!(has_left && dispersion.conf_high.is_some());
}

#[test]
fn the_last_finite_parameter_of_a_limit_is_tested_and_profiled() {
    // The base level has only zeros, and the other is less spread than Poisson counts.
    let data = || {
        let y = [0, 0, 0, 0, 4, 5, 6, 5, 6, 7, 8, 7].map(f64::from).into();
        let from = |first: usize| (0..12).map(|row| f64::from(row >= first)).collect();
        table([("y", y), ("g", from(4)), ("x", from(8))])
    };
    let limit = Model::named("negbin", "y ~ g + x")
        .unwrap()
        .fit(data())
        .unwrap();
    let rest = Model::new(Poisson, "y ~ x")
        .only_where("g == 1")
        .fit(data())
        .unwrap();
    let of = |fit: &Fit| {
        let profile = fit.profile(&["x"], Level::try_from(0.8).unwrap()).unwrap();
        [
            ratio(&fit.test("x = 0").unwrap()).0,
            profile.intervals[0].conf_high.unwrap(),
        ]
    };
    for (found, expected) in of(&limit).into_iter().zip(of(&rest)) {
        assert_close(found, expected, 1e-6);
    }
}

/// Five counts of zero against a known rate of 1 have the log-likelihood `-5 exp(b)`.
#[test]
fn a_separated_term_has_a_likelihood_ratio_and_one_end_in_any_units() {
    for unit in [1.0, -1e-9, 1e9] {
        let s = (0..8).map(|row| f64::from(row < 5) * unit).collect();
        let x = (0..8).map(|row| f64::from(row >= 5)).collect();
        let y = vec![0.0, 0.0, 0.0, 0.0, 0.0, 2.0, 3.0, 1.0];
        let data = table([("y", y), ("x", x), ("s", s)]);
        let fit = Model::new(Poisson, "y ~ 0 + x + s").fit(data).unwrap();
        let tests = fit.test(Hypothesis::term("s")).unwrap();
        assert_eq!(tests.get(TestKind::Wald), None);
        assert_close(ratio(&tests).0, 10.0, 1e-9);
        assert_close(tests.get(TestKind::Lm).unwrap().statistic, 5.0, 1e-7);
        assert!(fit.wald("s = 0").is_err() && fit.test("exp(s) = 2").is_err());

        let level = Level::default();
        let interval = fit.profile(&["s"], level).unwrap().intervals.remove(0);
        let mut ends = [interval.conf_low, interval.conf_high];
        ends.rotate_left(usize::from(unit < 0.0));
        assert_eq!(ends[0], None);
        assert_close(
            ends[1].unwrap() * unit,
            (level.z().powi(2) / 10.0).ln(),
            1e-8,
        );
    }
}

/// Firms 0 to 5, of which the first three are in the north, and a dose that group 1 never gets.
fn firms(formula: &str) -> Fit {
    let mut rng = stream(3, 0);
    let of = |value: fn(u32) -> u32| (0..60).map(|row| f64::from(value(row))).collect();
    let data = table([
        ("y", (0..60).map(|_| rng.random()).collect()),
        ("firm", of(|row| row % 6)),
        ("north", of(|row| u32::from(row % 6 < 3))),
        ("dose", of(|row| row % 5 % 3)),
        ("g", of(|row| u32::from(row % 5 > 2))),
    ]);
    Model::new(Normal, formula).fit(data).unwrap()
}

#[test]
fn a_term_is_tested_by_the_rank_that_it_adds_in_any_order() {
    for (term, without, df, formulas) in [
        (
            "firm",
            "y ~ north",
            4,
            ["y ~ north + factor(firm)", "y ~ factor(firm) + north"],
        ),
        (
            "g",
            "y ~ factor(dose)",
            2,
            ["y ~ g*factor(dose)", "y ~ g:factor(dose) + factor(dose)"],
        ),
        (
            "dose",
            "y ~ g",
            3,
            ["y ~ g*factor(dose)", "y ~ factor(dose)*g"],
        ),
    ] {
        for formula in formulas {
            let (fit, without) = (firms(formula), firms(without));
            let tests = fit.test(Hypothesis::term(term)).unwrap();
            assert_eq!(ratio(&tests).1, df, "{term} in {formula}");
            let expected = gain(&fit, &without);
            assert_close(ratio(&tests).0, expected, 1e-8);
            // In a normal model, Wald's statistic is a function of the likelihood ratio.
            assert_close(
                tests.tests[0].statistic,
                60.0 * (expected / 60.0).exp_m1(),
                1e-8,
            );
        }
    }
    for formula in ["y ~ north + factor(firm)", "y ~ factor(firm) + north"] {
        let refusal = firms(formula).wald(Hypothesis::term("north")).unwrap_err();
        assert!(refusal.to_string().contains("nothing to test"), "{refusal}");
    }
    let written = firms("y ~ north + factor(firm)").test("north = 0").unwrap();
    assert_eq!(written.warnings[0].code, WarningCode::Collinear);
}

#[test]
fn held_out_rows_are_scored_by_a_fit_that_has_not_seen_them() {
    // Groups: mixed, two successes, a lone success, and two successes with a failure.
    let y = vec![0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0];
    let g = vec![0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 3.0, 3.0, 3.0];
    let model = Model::new(Logit, "y ~ factor(g)");
    let fit = model.fit(table([("y", y), ("g", g)])).unwrap();
    let without = |held: usize| {
        let weights = |is_held: bool| {
            (0..10)
                .map(|row| f64::from((row == held) == is_held))
                .collect()
        };
        fit.held_out_loglik(weights(false), weights(true)).unwrap()
    };
    assert_close(without(0).unwrap(), (1.0_f64 / 3.0).ln(), 1e-8);
    assert_eq!(without(4), Ok(0.0));
    assert_eq!(without(6), Err(FoldFailure::Unpredicted));
    assert_eq!(without(9), Err(FoldFailure::Impossible));
}
