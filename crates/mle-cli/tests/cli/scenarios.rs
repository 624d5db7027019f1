//! What scenarios and averages take from the data.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::intervals::{assert_near, folder_of, noise};

#[test]
fn statistics_in_a_scenario_are_weighted_and_taken_before_the_means() {
    // Repeated, x is 0, 0, 0, 1, 5, 6: its mean is 2, its median 0.5 and its variance 7.6.
    let rows = [
        [1.0, 0.0, 3.0],
        [3.0, 1.0, 1.0],
        [4.0, 5.0, 1.0],
        [9.0, 6.0, 1.0],
    ];
    let folder = folder_of("y,x,w,v", 4, |row| {
        let [y, x, w] = rows[row];
        [y, x, w, 1e3 * w]
    });
    // Sampling weights leave four observations, so the divisor is 3/4 of their sum and not 5/6.
    for (weights, variance) in [
        ("--frequency-weights w", 7.6_f64),
        ("--sampling-weights v", 38.0 / 4.5),
    ] {
        let fit = folder.json(&format!("fit normal 'y ~ x' d.csv {weights} --save m.json"));
        let [level, slope] =
            [0, 1].map(|own| fit["coefficients"][own]["estimate"].as_f64().unwrap());
        let result = |flags: &str, index: usize| {
            folder.json(&format!("sim m.json {flags}"))["quantities"][index]["estimate"].clone()
        };
        for (value, x) in [
            ("mean", 2.0),
            ("mean(x)", 2.0),
            ("median", 0.5),
            ("median(x)", 0.5),
        ] {
            assert_near(&result(&format!("--set x={value}"), 0), level + slope * x);
        }
        let step = slope * variance.sqrt();
        assert_near(&result("--others mean --versus x=x+sd(x)", 2), step);
        assert_near(&result("--each", 0), step);
    }
}

#[test]
fn an_average_over_trials_is_that_of_the_expanded_data() {
    let cells = [
        [0.0, 0.0, 1.0, 10.0],
        [1.0, 0.0, 8.0, 10.0],
        [0.0, 1.0, 60.0, 90.0],
        [1.0, 1.0, 45.0, 90.0],
    ];
    let folder = folder_of("d,z,s,n", 4, |row| cells[row]);
    folder.text("fit logit 's ~ d*z' d.csv --trials n --save m.json");
    let changes = [0.7, 0.5 - 60.0 / 90.0];
    let (of_rows, of_trials) = (
        0.5 * (changes[0] + changes[1]),
        0.1 * changes[0] + 0.9 * changes[1],
    );
    let both = folder.json("effects m.json d");
    assert_near(&both["effects"][0]["estimate"], of_rows);
    assert_near(&both["effects_over_trials"][0]["estimate"], of_trials);
    assert_near(
        &folder.json("effects m.json d --over trials")["effects"][0]["estimate"],
        of_trials,
    );
    let results = folder.json("sim m.json --set d=0 --versus d=1 --over trials");
    assert_near(&results["quantities"][2]["estimate"], of_trials);

    folder.write("new.csv", "d,z\n1,0\n");
    assert_near(
        &folder.json("predict m.json --new new.csv")["predictions"][0]["estimate"],
        0.8,
    );
    folder.text("fit poisson 's ~ d' d.csv --save m.json");
    assert!(
        folder
            .refusal(2, "effects m.json --over trials")
            .contains("trials")
    );
}

#[test]
fn a_row_at_a_kink_gets_the_mean_of_its_two_slopes() {
    let folder = folder_of("y,k", 30, |row| [noise(row, 1), (row % 3) as f64]);
    let level = |k: usize| (k..30).step_by(3).map(|row| noise(row, 1)).sum::<f64>() / 10.0;
    for kink in ["pmax(k - 1, 0)", "pmax(0, k - 1)", "abs(k - 1)"] {
        folder.text(&format!("fit normal 'y ~ k + {kink}' d.csv --save m.json"));
        let effect = &folder.json("effects m.json")["effects"][0]["estimate"];
        assert_near(effect, 0.5 * (level(2) - level(0)));
    }
}

#[test]
fn a_scenario_may_move_a_full_set_of_dummies_together() {
    let folder = folder_of("y,a,b", 20, |row| {
        [noise(row, 1), f64::from(row < 8), f64::from(row >= 8)]
    });
    folder.text("fit normal 'y ~ a + b' d.csv --save m.json");
    let expected = (8..20).map(|row| noise(row, 1)).sum::<f64>() / 12.0;
    assert_near(
        &folder.json("sim m.json --set a=0,b=1")["quantities"][0]["estimate"],
        expected,
    );
    assert!(folder.json("sim m.json --set a=1,b=1")["quantities"][0]["estimate"].is_null());
}

#[test]
fn effects_by_group_read_standard_input_once() {
    let folder = folder_of("y,x,g", 40, |row| {
        [noise(row, 1), noise(row, 2), (row % 2) as f64]
    });
    folder.text("fit normal 'y ~ x + I(x^2)' d.csv --save m.json");
    let mut child = Command::new(env!("CARGO_BIN_EXE_mle"))
        .arg("effects")
        .arg(folder.path("m.json"))
        .args(["--by", "g", "--data", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let data = std::fs::read(folder.path("d.csv")).unwrap();
    child.stdin.take().unwrap().write_all(&data).unwrap();
    let piped = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(piped, folder.text("effects m.json --by g"));
}
