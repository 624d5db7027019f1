//! What the commands after a fit must not hide, ignore or destroy.

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::events::assert_near;
use crate::run::{Folder, repository};

const POISSON_STUDY: &str = r#"
sizes = [100]
replicates = 60
regressors.x = "normal(0, 1)"
truth = { family = "poisson", formula = "y ~ x", values = { "(Intercept)" = 1, x = 0.3 } }
fit = [{ family = "negbin" }]
"#;

#[test]
fn an_output_replaces_its_own_kind_and_no_other() {
    let folder = Folder::new();
    folder.write("s.toml", POISSON_STUDY);
    folder.text("fit logit 'inlf ~ educ' fixtures/mroz.csv --save m.json");
    let commands = [
        "fit logit 'inlf ~ age' fixtures/mroz.csv --save",
        "table m.json --plot",
        "posterior m.json --draws 200 --warmup 200 --write-draws",
        "study s.toml --replicates 4 --write-estimates",
        "study s.toml --write-data",
        "study s.toml --replicates 4 --shard 1/2 --save",
    ];
    let mut kinds = vec![b"x,y,z\n1,2,3\n".to_vec()];
    for command in commands {
        folder.write("out.svg", "");
        folder.text(&format!("{command} out.svg"));
        folder.text(&format!("{command} out.svg"));
        kinds.push(fs::read(folder.path("out.svg")).unwrap());
    }
    for (own, command) in (1..).zip(commands) {
        for (_, contents) in kinds.iter().enumerate().filter(|&(kind, _)| kind != own) {
            folder.write("out.svg", contents);
            let refusal = folder.refusal(2, &format!("{command} out.svg"));
            assert!(refusal.contains("would be overwritten"), "{refusal}");
            assert_eq!(&fs::read(folder.path("out.svg")).unwrap(), contents);
        }
    }
}

#[test]
fn draws_spare_the_data_of_a_copied_model() {
    let folder = Folder::new();
    let data = ".chain,.iteration,y\n1,1,0.5\n1,2,1.5\n1,3,4\n1,4,2\n1,5,3\n";
    folder.write("d.csv", data);
    folder.text("fit normal 'y ~ 1' d.csv --save m.json");
    fs::create_dir(folder.path("copy")).unwrap();
    fs::copy(folder.path("m.json"), folder.path("copy/m.json")).unwrap();
    folder.write("copy/d.csv", "other\n1\n");
    folder.refusal(2, "posterior copy/m.json --write-draws d.csv");
    assert_eq!(fs::read_to_string(folder.path("d.csv")).unwrap(), data);
}

#[test]
fn models_are_compared_on_data_that_can_be_read_only_once() {
    let folder = Folder::new();
    folder.text("fit logit 'inlf ~ educ' fixtures/mroz.csv --save a.json");
    folder.text("fit logit 'inlf ~ educ + age' fixtures/mroz.csv --save b.json");
    let data = fs::read(repository().join("fixtures/mroz.csv")).unwrap();
    for stream in ["-"].into_iter().chain(cfg!(unix).then_some("/dev/stdin")) {
        let mut child = Command::new(env!("CARGO_BIN_EXE_mle"))
            .args(["compare", "a.json", "b.json", "--json", "--data", stream])
            .current_dir(folder.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        std::io::Write::write_all(&mut child.stdin.take().unwrap(), &data).unwrap();
        let piped: Value =
            serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(piped, folder.json("compare a.json b.json"));
    }
}

#[test]
fn options_that_cannot_apply_are_refused() {
    let folder = Folder::new();
    let heckman =
        "fit heckman 'lwage ~ educ' fixtures/mroz.csv --selection 'inlf ~ educ + kidslt6'";
    for option in ["--optimizer bfgs", "--starts 3", "--trace", "--firth"] {
        let refusal = folder.refusal(2, &format!("{heckman} --two-step {option}"));
        assert!(
            refusal.contains(option.split(' ').next().unwrap()),
            "{refusal}"
        );
    }
    folder.text("fit probit 'inlf ~ educ' fixtures/mroz.csv --save m.json");
    for (command, reason) in [
        ("table m.json --ratios", "ratios"),
        ("table m.json --level 0.9", "--intervals"),
        ("diagnose m.json --level 0.9", "--level"),
        (
            "test m.json 'educ = 0' --wald --data fixtures/mroz.csv",
            "--data",
        ),
    ] {
        assert!(folder.refusal(2, command).contains(reason), "{command}");
    }
}

#[test]
fn contrasts_with_different_bases_do_not_share_a_row() {
    let folder = Folder::new();
    let fit = "fit normal 'hours ~ factor(kidslt6)' fixtures/mroz.csv";
    folder.text(&format!("{fit} --save a.json"));
    folder.text(&format!("{fit} --where 'kidslt6 > 0' --save b.json"));
    let table = folder.json("table a.json b.json");
    let terms = table["blocks"][0]["terms"].as_array().unwrap().iter();
    let rows: Vec<_> = terms
        .filter(|term| term["term"] == "factor(kidslt6)2")
        .map(|term| {
            json!([
                term["base"],
                term["entries"][0].is_null(),
                term["entries"][1].is_null()
            ])
        })
        .collect();
    assert_eq!(rows, [json!(["0", false, true]), json!(["1", true, false])]);
    assert_eq!(table["warnings"][0]["code"], "different_bases");
    assert!(
        folder
            .text("table a.json")
            .contains("Base levels: kidslt6 = 0.")
    );

    let fit = "fit mlogit 'kidslt6 ~ age' fixtures/mroz.csv --where 'kidslt6 < 3'";
    folder.text(&format!("{fit} --save a.json"));
    folder.text(&format!("{fit} --base 1 --save b.json"));
    for format in ["text", "csv"] {
        let table = folder.text(&format!("table a.json b.json --format {format}"));
        for expected in ["2 (vs 0)", "2 (vs 1)", "Base outcome"] {
            assert!(table.contains(expected), "{table}");
        }
    }
}

#[test]
fn a_study_makes_no_test_of_a_scale_and_keeps_its_estimates_of_zero() {
    let folder = Folder::new();
    folder.write("s.toml", POISSON_STUDY);
    let study = folder.json("study s.toml");
    let mut rows = study["performance"].as_array().unwrap().iter();
    let alpha = rows.find(|row| row["parameter"] == "alpha").unwrap();
    assert_eq!(
        (&alpha["rejection"], &alpha["used"]),
        (&Value::Null, &json!(60))
    );
    assert_eq!(study["performance"][2]["rejection"], Value::Null);
    // A little over half of Poisson samples are less spread than their mean implies.
    assert_eq!(alpha["withheld"][0]["cause"], "boundary");
    assert!((25..50).contains(&alpha["withheld"][0]["count"].as_u64().unwrap()));
}

#[test]
fn a_ratio_that_absorbed_effects_leave_has_its_coefficients_error() {
    let folder = Folder::new();
    folder.text("fit poisson 'absences ~ tenure + trained + fe(firm) + fe(year)' fixtures/workers.csv --save m.json");
    let ratio = &folder.json("sim m.json --set trained=0 --versus trained=1")["quantities"][3];
    let truth = folder.json("derive m.json 'exp(trained)'");
    for key in ["estimate", "std_error"] {
        assert_near(&ratio[key], &truth[key], 1e-6);
    }
}

#[test]
fn a_wide_factor_predicts_as_absorbed_effects_do() {
    let folder = Folder::new();
    for errors in ["", "--cluster year:firm"] {
        let [dummies, absorbed] = ["factor", "fe"].map(|call| {
            folder.text(&format!("fit poisson 'absences ~ tenure + {call}(worker)' fixtures/workers.csv {errors} --save m.json"));
            folder.json("predict m.json")["predictions"].as_array().unwrap().clone()
        });
        let pairs = dummies
            .iter()
            .zip(&absorbed)
            .map(|(a, b)| (&a["conf_high"], &b["conf_high"]));
        let (both, rest): (Vec<_>, Vec<_>) = pairs.partition(|(a, b)| a.is_f64() && b.is_f64());
        both.iter().for_each(|(a, b)| assert_near(a, b, 1e-6));
        // A level of zeros has no interval either way. Which others are withheld is simulated.
        assert!(both.len() > 100 && (!errors.is_empty() || rest.iter().all(|(a, b)| a == b)));
    }
}

#[test]
fn one_named_parameter_is_profiled_after_firth_as_all_are() {
    let folder = Folder::new();
    folder.text("fit logit 'inlf ~ educ' fixtures/mroz.csv --firth --save m.json");
    assert_eq!(
        folder.json("profile m.json educ")["intervals"][0],
        folder.json("profile m.json")["intervals"][1]
    );
}

#[test]
fn a_singular_covariance_is_simulated_as_quadrature_finds_it() {
    let folder = Folder::new();
    let command = "fit logit 'passed ~ ses + (ses + female + I(ses^2) | town)' fixtures/pupils.csv";
    let [ours, truth] = ["", "--nodes 4"].map(|rule| folder.json(&format!("{command} {rule}")));
    assert_eq!(ours["warnings"][0]["code"], "boundary");
    assert_eq!(ours["df"], truth["df"]);
    assert_near(&ours["loglik"], &truth["loglik"], 1e-4);
    for key in ["estimate", "std_error"] {
        assert_near(
            &ours["coefficients"][1][key],
            &truth["coefficients"][1][key],
            1e-3,
        );
    }
}

#[test]
fn a_pseudo_likelihood_has_no_information_criteria() {
    let folder = Folder::new();
    let fit = folder.json("fit poisson 'faminc ~ educ' fixtures/mroz.csv --quasi");
    assert!(fit["loglik"].is_f64() && fit["aic"].is_null() && fit["bic"].is_null());
}

#[test]
fn the_probability_of_a_count_is_its_mass() {
    let folder = Folder::new();
    folder.write("d.csv", "y\n0\n1\n4\n7\n");
    folder.text("fit poisson 'y ~ 1' d.csv --save m.json");
    let two = &folder.json("predict m.json --quantity 'prob(2)'")["predictions"][0];
    assert_near(&two["estimate"], &json!(4.5 * (-3.0_f64).exp()), 1e-9);
}

#[test]
fn the_probability_of_an_upper_limit_is_that_of_the_tail() {
    let folder = Folder::new();
    // The rows are symmetric, so the two tails are equal.
    folder.write("d.csv", "y\n-2\n-1\n1\n2\n");
    folder.text("fit tobit 'y ~ 1' d.csv --left=-2 --right 2 --save m.json");
    let [upper, lower] = ["prob(2)", "cdf(-2)"].map(|own| {
        folder.json(&format!("predict m.json --quantity '{own}'"))["predictions"].take()
    });
    assert_near(&upper[0]["estimate"], &lower[0]["estimate"], 1e-9);
}

const COMMUTE: &str = "'chosen ~ cost + time | income' fixtures/commute.csv --id person --alt mode";

#[test]
fn each_alternative_has_its_own_linear_predictor() {
    let folder = Folder::new();
    let fit = folder.json(&format!("fit clogit {COMMUTE} --save m.json"));
    let [cost, time] = [0, 1].map(|at| fit["coefficients"][at]["estimate"].as_f64().unwrap());
    let rows = &folder.json("predict m.json --quantity mean")["predictions"];
    // The first person's bus costs 1.2 and takes 50 minutes.
    for (row, (own_cost, own_time)) in [(1.2, 50.0), (5.5, 20.0), (4.2, 37.0)]
        .into_iter()
        .enumerate()
    {
        let expected = cost * (own_cost - 1.2) + time * (own_time - 50.0);
        assert_near(&rows[row]["estimate"], &json!(expected), 1e-9);
    }
}

#[test]
fn a_lambda_is_warned_of_only_above_one() {
    let folder = Folder::new();
    for (nests, is_above) in [
        ("a: bus, car; b: train", true),
        ("a: train, car; b: bus", false),
    ] {
        let fit = folder.json(&format!("fit nlogit {COMMUTE} --nests '{nests}'"));
        let lambda = fit["coefficients"][6]["estimate"].as_f64().unwrap();
        let is_warned = fit["warnings"].to_string().contains("a lambda is above 1");
        assert_eq!([lambda > 1.0, is_warned], [is_above; 2], "{nests}");
    }
}

#[test]
fn a_limit_hinders_a_comparison_only_if_it_censors_a_row() {
    let folder = Folder::new();
    folder.text("fit tobit 'hours ~ age' fixtures/mroz.csv --left 0 --save open.json");
    let larger = "fit tobit 'hours ~ age + educ' fixtures/mroz.csv --left 0 --save m.json --right";
    folder.text(&format!("{larger} 9000"));
    folder.text("compare open.json m.json");
    folder.text(&format!("{larger} 3000"));
    let refusal = folder.refusal(2, "compare open.json m.json");
    assert!(
        refusal.contains("censor the response differently"),
        "{refusal}"
    );
}

#[test]
fn a_separating_regressor_runs_off_its_own_way_beside_absorbed_effects() {
    let folder = Folder::new();
    for (response, limit) in [(1, "+Inf"), (0, "-Inf")] {
        let row = |i: u32| {
            let separates = i.is_multiple_of(10);
            let y = if separates { response } else { i * i / 7 % 2 };
            format!("{y},{},{},{}\n", u8::from(separates), i % 11, i % 3)
        };
        folder.write(
            "d.csv",
            format!("y,d,x,g\n{}", String::from_iter((0..120).map(row))),
        );
        let omitted = &folder.json("fit logit 'y ~ d + x + fe(g)' d.csv")["omitted"][0];
        assert_eq!([&omitted["term"], &omitted["limit"]], ["d", limit]);
    }
}

#[test]
fn absorbed_effects_give_many_predictions_the_robust_errors_of_dummies() {
    let folder = Folder::new();
    let row = |i: u32| {
        let (x, group) = (f64::from(i).sin(), i % 60);
        let y = x + f64::from(group % 7) + f64::from(i * i).cos();
        format!("{y},{x},{group},{}\n", i / 60)
    };
    folder.write(
        "d.csv",
        format!("y,x,g,wave\n{}", String::from_iter((0..3000).map(row))),
    );
    let [absorbed, dummies] = ["fe", "factor"].map(|call| {
        folder.text(&format!(
            "fit normal 'y ~ x + {call}(g)' d.csv --cluster wave --save m.json"
        ));
        folder.json("predict m.json")["predictions"].take()
    });
    for row in (0..3000).step_by(77) {
        assert_near(
            &absorbed[row]["std_error"],
            &dummies[row]["std_error"],
            1e-8,
        );
    }
}
