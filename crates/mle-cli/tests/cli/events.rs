//! Event history beyond its reference cases: limits, hard numbers, curves and refusals.

use std::fmt::Write;

use rand::RngExt;
use serde_json::Value;

use crate::run::Folder;

const SPELLS: &str = "fixtures/spells.csv --entry start --event failed";

fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
pub fn assert_near(ours: &Value, truth: &Value, tolerance: f64) {
    let (ours, truth) = (number(ours), number(truth));
    assert!(
        (ours - truth).abs() <= tolerance * (1.0 + truth.abs()),
        "{ours} against {truth}"
    );
}

/// The same log-likelihood, and the same first `count` coefficients.
#[track_caller]
pub fn assert_same(ours: &Value, truth: &Value, count: usize) {
    assert_near(&ours["loglik"], &truth["loglik"], 1e-9);
    for (index, key) in (0..count).flat_map(|own| [(own, "estimate"), (own, "std_error")]) {
        assert_near(
            &ours["coefficients"][index][key],
            &truth["coefficients"][index][key],
            1e-5,
        );
    }
}

/// Rows of `start,stop,failed,x,z,row`, in which `z` is drawn by the row's stop and whether it fails.
fn spells(seed: u64, z: impl Fn(f64, bool, f64) -> f64) -> String {
    let (mut rng, mut text) = (
        mle_dist::stream(seed, 0),
        "start,stop,failed,x,z,row\n".to_owned(),
    );
    for row in 0..150 {
        let (start, x) = (f64::from(rng.random_range(0..20)), rng.random::<f64>());
        let (stop, failed) = (
            start + (1.0 + 8.0 * rng.random::<f64>() * (1.5 - x)).floor(),
            rng.random_bool(0.7),
        );
        writeln!(
            text,
            "{start},{stop},{},{x},{},{row}",
            u8::from(failed),
            z(stop, failed, rng.random())
        )
        .unwrap();
    }
    text
}

#[test]
fn cutting_spells_in_two_changes_no_fit() {
    let (folder, whole) = (Folder::new(), spells(1, |_, _, noise| noise));
    let mut halves = "start,stop,failed,x,z,row\n".to_owned();
    for line in whole.lines().skip(1) {
        let [start, stop, failed, rest] = line.splitn(4, ',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let middle = 0.5 * (start.parse::<f64>().unwrap() + stop.parse::<f64>().unwrap());
        writeln!(
            halves,
            "{middle},{stop},{failed},{rest}\n{start},{middle},0,{rest}"
        )
        .unwrap();
    }
    folder
        .write("whole.csv", &whole)
        .write("halves.csv", halves);
    for family in [
        "cox",
        "exponential",
        "weibull",
        "lognormal",
        "loglogistic",
        "gompertz",
    ] {
        let [whole, halves] = ["whole", "halves"].map(|file| {
            folder.json(&format!(
                "fit {family} 'stop ~ x + z' {file}.csv --entry start --event failed --cluster row"
            ))
        });
        assert_same(&halves, &whole, 2);
    }
}

#[test]
fn many_rows_in_any_unit_of_time_fit_as_their_frequencies() {
    let (folder, copies) = (Folder::new(), 500);
    let mut few = "start,stop,failed,x,z,row,early,late,n\n".to_owned();
    let mut many = few.clone();
    for line in spells(3, |_, _, noise| noise.round()).lines().skip(1) {
        let mut tenths = line.split(',').map(|own| 0.1 * own.parse::<f64>().unwrap());
        let (early, late) = (tenths.next().unwrap(), tenths.next().unwrap());
        let line = format!("{line},{early},{late},{copies}\n");
        few += &line;
        many += &line.repeat(copies);
    }
    folder.write("few.csv", few).write("many.csv", many);
    let fit = |time: &str, rest: &str| {
        folder.json(&format!(
            "fit cox '{time} ~ x + strata(z)' --event failed {rest}"
        ))
    };
    let truth = fit("stop", "few.csv --entry start --frequency-weights n");
    assert_same(&fit("stop", "many.csv --entry start"), &truth, 1);
    assert_same(&fit("late", "many.csv --entry early"), &truth, 1);
}

#[test]
fn risks_that_differ_hugely_over_time_cost_no_digits() {
    // One row for each unit of time, so that an offset can depend on the time alone.
    let (folder, mut text) = (Folder::new(), "start,stop,failed,x,row\n".to_owned());
    for line in spells(2, |_, _, _| 0.0).lines().skip(1) {
        let cells = Vec::from_iter(line.split(',').map(|own| own.parse::<f64>().unwrap()));
        for stop in cells[0] as u32 + 1..=cells[1] as u32 {
            let failed = cells[2] * f64::from(f64::from(stop) == cells[1]);
            writeln!(
                text,
                "{},{stop},{failed},{},{}",
                stop - 1,
                cells[3],
                cells[5]
            )
            .unwrap();
        }
    }
    folder.write("d.csv", text);
    let fit = |terms| {
        folder.json(&format!(
            "fit cox 'stop ~ {terms}' d.csv --entry start --event failed --cluster row"
        ))
    };
    let plain = fit("x");
    for terms in [
        "x + offset(4 * stop)",
        "x + offset(-4 * stop)",
        "I(x + 1e6)",
        "x + start",
    ] {
        assert_same(&fit(terms), &plain, 1);
    }
    assert_eq!(fit("x + start")["omitted"][0]["reason"], "collinear");
}

#[test]
fn a_monotone_likelihood_gives_the_stratified_limit() {
    let folder = Folder::new();
    for seed in 0..4 {
        // Rows with z = 1 never fail.
        folder.write(
            "d.csv",
            spells(seed, |_, failed, noise| f64::from(!failed && noise < 0.5)),
        );
        let fit = |terms| {
            folder.json(&format!(
                "fit cox 'stop ~ {terms}' d.csv --entry start --event failed --save m.json"
            ))
        };
        let (truth, limit) = (fit("x + strata(z)"), fit("x + z"));
        assert_same(&limit, &truth, 1);
        assert_eq!(limit["omitted"][0]["reason"], "separation");
    }
    let points = &folder.json("survival m.json --vary z=0,1 --times 10")["points"];
    assert_eq!(
        (number(&points[1]["estimate"]), &points[1]["std_error"]),
        (1.0, &Value::Null)
    );
    folder.text(
        "fit cox 'stop ~ x' d.csv --entry start --event failed --where 'z == 0' --save m.json",
    );
    let truth = folder.json("predict m.json --quantity 'survival(10)'");
    folder.text("fit cox 'stop ~ x + z' d.csv --entry start --event failed --save m.json");
    let (ours, first) = (
        folder.json("predict m.json --quantity 'survival(10)'"),
        &truth["predictions"][0],
    );
    for key in ["estimate", "std_error"] {
        assert_near(
            &ours["predictions"][number(&first["row"]) as usize - 1][key],
            &first[key],
            1e-6,
        );
    }
}

#[test]
fn a_tie_of_many_failures_is_summed_as_a_few_are() {
    let (folder, count) = (Folder::new(), 30_000);
    folder.write(
        "d.csv",
        format!("t,d,x,n\n1,1,1,{count}\n1,1,0,{count}\n2,0,0,{count}\n2,0,1,5\n"),
    );
    let fit = folder.json("fit cox 't ~ x' d.csv --event d --frequency-weights n");
    let (slope, count) = (
        number(&fit["coefficients"][0]["estimate"]),
        f64::from(count),
    );
    let (failing, others) = (count * (1.0 + slope.exp()), count + 5.0 * slope.exp());
    let logs = (0..60_000).map(|step| (others + failing * (1.0 - f64::from(step) / 6e4)).ln());
    assert_near(
        &fit["loglik"],
        &(count * slope - logs.sum::<f64>()).into(),
        1e-13,
    );
}

#[test]
fn curves_are_the_quantities_at_each_time() {
    let folder = Folder::new();
    for (family, curve) in [
        ("cox", "survival"),
        ("cox", "cumulative_hazard"),
        ("weibull", "hazard"),
    ] {
        folder.text(&format!(
            "fit {family} 'stop ~ treated + age' {SPELLS} --save m.json"
        ));
        folder.write("new.csv", "treated,age\n1,60\n");
        let curves = folder.json(&format!(
            "survival m.json --curve {curve} --set age=60 --vary treated=0,1 --times 3,7"
        ));
        let alone = folder.json(&format!(
            "predict m.json --new new.csv --quantity '{curve}(7)'"
        ));
        for key in ["estimate", "std_error", "conf_low"] {
            assert_near(
                &curves["points"][3][key],
                &alone["predictions"][0][key],
                1e-10,
            );
        }
    }
    let [hazard, formula] = [
        "hazard(7)",
        "(7 / exp(mean))^exp(-log_sigma) / 7 / exp(log_sigma)",
    ]
    .map(|quantity| folder.json(&format!("predict m.json --quantity '{quantity}'")));
    assert_near(
        &hazard["predictions"][0]["estimate"],
        &formula["predictions"][0]["estimate"],
        1e-12,
    );
}

#[test]
fn a_baseline_shares_its_earlier_jumps() {
    // With no terms the baseline is Nelson and Aalen's: jumps of 1/4, 1/3 and 1/2, each with its square as variance.
    let folder = Folder::new();
    folder.write("d.csv", "t,d\n1,1\n2,1\n3,1\n4,0\n");
    folder.text("fit cox 't ~ 1' d.csv --event d --save m.json");
    let later =
        folder.json("predict m.json --quantity 'cumulative_hazard(3) - cumulative_hazard(1)'");
    assert_near(
        &later["predictions"][0]["estimate"],
        &(5.0 / 6.0).into(),
        1e-12,
    );
    assert_near(
        &later["predictions"][0]["std_error"],
        &(13_f64.sqrt() / 6.0).into(),
        1e-12,
    );
}

#[test]
fn one_treated_cluster_has_no_standard_error() {
    let fit = Folder::new().json(&format!(
        "fit cox 'stop ~ age + I(subject <= 12)' {SPELLS} --cluster subject"
    ));
    assert!(fit["coefficients"][1]["std_error"].is_number());
    let fit = Folder::new().json(&format!(
        "fit cox 'stop ~ age + I(site == \"A\")' {SPELLS} --cluster site"
    ));
    assert!(fit["coefficients"][1]["std_error"].is_null());
}

#[test]
fn the_score_test_of_one_dummy_is_the_log_rank_test() {
    // Failures at risk sets of 2:2, 1:2 and 1:1 give (2 - 4/3)^2 / (1/4 + 2/9 + 1/4).
    let folder = Folder::new();
    folder.write("d.csv", "t,d,x\n1,1,1\n2,1,0\n3,1,1\n4,0,0\n");
    folder.text("fit cox 't ~ x' d.csv --event d --save m.json");
    let tests = folder.json("test m.json 'x = 0'");
    assert_near(&tests["tests"][2]["statistic"], &(8.0 / 13.0).into(), 1e-9);
}

#[test]
fn what_cox_cannot_do_is_refused() {
    let folder = Folder::new();
    folder.text(&format!("fit cox 'stop ~ age' {SPELLS} --save cox.json"));
    folder.text(&format!(
        "fit cox 'stop ~ age + strata(site)' {SPELLS} --save strata.json"
    ));
    folder.text(&format!(
        "fit weibull 'stop ~ age' {SPELLS} --save weibull.json"
    ));
    folder.text("fit weibull 'stop ~ age' fixtures/spells.csv --event failed --save early.json");
    folder.text("fit normal 'stop ~ age' fixtures/spells.csv --save normal.json");
    for (command, words) in [
        (
            format!("fit cox 'stop ~ age + (1 | site)' {SPELLS}"),
            "random effects",
        ),
        (
            format!("fit cox 'stop ~ age' {SPELLS} --classes 2"),
            "--classes",
        ),
        (
            format!("fit cox 'stop ~ age' {SPELLS} --where 'failed == 0'"),
            "failure",
        ),
        (
            format!("fit weibull 'stop ~ age' {SPELLS} --ties breslow"),
            "--ties",
        ),
        (
            "fit gompertz 'start + 1 ~ age' fixtures/spells.csv --entry stop".into(),
            "line",
        ),
        (
            "predict cox.json --quantity 'hazard(2)'".into(),
            "step function",
        ),
        (
            "predict cox.json --quantity 'survival(200)'".into(),
            "followed past",
        ),
        ("diagnose cox.json --folds 3".into(), "--folds"),
        ("compare cox.json weibull.json".into(), "partial"),
        ("compare cox.json strata.json".into(), "risk sets"),
        ("compare early.json weibull.json".into(), "censor"),
        ("survival normal.json".into(), "duration"),
    ] {
        let message = folder.refusal(2, &command);
        assert!(message.contains(words), "{command}: {message}");
    }
}

#[test]
fn a_term_that_the_baseline_absorbs_changes_no_survival() {
    let folder = Folder::new();
    let survival = |terms: &str| {
        folder.text(&format!("fit cox 'stop ~ {terms}' {SPELLS} --save m.json"));
        folder.json("predict m.json --quantity 'survival(6)'")["predictions"][2].clone()
    };
    for (needed, more) in [
        ("age + treated", "I(2 - treated)"),
        ("age + strata(site)", "site"),
    ] {
        let (truth, ours) = (survival(needed), survival(&format!("{needed} + {more}")));
        for key in ["estimate", "std_error"] {
            assert_near(&ours[key], &truth[key], 1e-8);
        }
    }
}

#[test]
fn regressors_far_from_zero_change_no_test_and_give_no_ratio_of_zero() {
    let folder = Folder::new();
    let [truth, ours] = ["age", "I(age + 1e6)"].map(|age| {
        folder.text(&format!(
            "fit cox 'stop ~ treated + {age}' {SPELLS} --save m.json"
        ));
        folder.json("test m.json treated=0")["tests"][1]["statistic"].clone()
    });
    assert_near(&ours, &truth, 1e-7);
    assert!(folder.json("predict m.json")["predictions"][0]["estimate"].is_null());
}

#[test]
fn late_entry_with_a_frailty_leaves_standard_residuals() {
    let folder = Folder::new();
    folder.text(&format!(
        "fit weibull 'stop ~ age + (1 | site)' {SPELLS} --save m.json"
    ));
    let checks = folder.json("diagnose m.json --folds 0");
    assert_near(&checks["residuals"]["sd"], &1.0.into(), 0.05);
}
