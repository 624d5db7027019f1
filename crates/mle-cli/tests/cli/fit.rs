//! `mle fit`: its table, its JSON and its refusals.

use crate::run::Folder;

const PROBIT: &str = "fit probit 'inlf ~ nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6' fixtures/mroz.csv";

#[test]
fn the_mroz_probit_matches_wooldridge() {
    // Wooldridge, Introductory Econometrics, table 17.1.
    let fit = Folder::new().json(PROBIT);
    let educ = &fit["coefficients"][2];
    assert_eq!(
        (&educ["equation"], &educ["term"]),
        (&"mean".into(), &"educ".into())
    );
    assert!((educ["estimate"].as_f64().unwrap() - 0.131).abs() < 5e-4);
    assert!((educ["std_error"].as_f64().unwrap() - 0.025).abs() < 5e-4);
    assert!((fit["loglik"].as_f64().unwrap() + 401.30).abs() < 5e-3);
    assert!((fit["pseudo_r2"].as_f64().unwrap() - 0.221).abs() < 5e-4);
}

#[test]
fn the_table_reads_well() {
    insta::assert_snapshot!(Folder::new().text("fit tobit 'hours ~ educ + exper + I(exper^2) + kidslt6' fixtures/mroz.csv --left 0 --vcov robust"));
}

#[test]
fn bad_input_is_named_and_underlined() {
    let folder = Folder::new();
    let refusals = [
        "fit probti 'inlf ~ educ' fixtures/mroz.csv",
        "fit probit 'inlf ~ edcu + age' fixtures/mroz.csv",
        "fit probit 'inlff ~ educ' fixtures/mroz.csv",
        "fit probit 'inlf ~ educ + (age' fixtures/mroz.csv",
        "fit probit 'hours ~ educ' fixtures/mroz.csv",
        "fit probit 'inlf ~ educ' nowhere.csv",
        "fit probit 'inlf ~ educ' fixtures/mroz.csv --left 0",
        "fit probit 'inlf ~ educ' fixtures/mroz.csv --weights age",
        "fit probit 'inlf ~ educ' fixtures/mroz.csv --frequency-weights mtr",
        "fit probit 'inlf ~ educ' fixtures/mroz.csv --where 'age > 99'",
        "fit probit 'inlf ~ educ' fixtures/mroz.csv --where age",
        "fit probit 'inlf ~ educ' fixtures/mroz.csv --constrain 'educ = 1, educ = 2'",
        "fit poisson 'kidslt6 ~ educ | age' fixtures/mroz.csv",
        "fit tobit 'hours ~ educ' fixtures/mroz.csv",
        "fit custom '-(hours - muu)^2 - mu' fixtures/mroz.csv --eq 'mu ~ 1'",
    ];
    let shown: String = refusals
        .iter()
        .map(|command| format!("$ mle {command}\n{}\n", folder.refusal(2, command)))
        .collect();
    insta::assert_snapshot!(shown);
}

#[test]
fn a_failure_under_json_is_json_too() {
    for command in [
        "fit probit 'inlf ~ edcu' fixtures/mroz.csv --json",
        "fit probit --json",
    ] {
        let ended = Folder::new().run(command);
        let error = &serde_json::from_str::<serde_json::Value>(&ended.stdout).unwrap()["error"];
        assert!(ended.status == 2 && error["code"].is_string() && error["message"].is_string());
    }
}

#[test]
fn the_data_are_never_overwritten() {
    let (folder, data) = (Folder::new(), "y,x\n1,1\n3,2\n2,3\n5,4\n");
    assert!(
        folder
            .write("d.csv", data)
            .refusal(2, "fit normal 'y ~ x' d.csv --save ./d.csv")
            .contains("overwritten")
    );
    assert_eq!(std::fs::read_to_string(folder.path("d.csv")).unwrap(), data);
}
