//! `mle predict`, `mle effects` and `mle sim`.

use mle_dist::families::{self, Custom};
use serde_json::Value;

use crate::run::Folder;

const WORK: &str = r#"fit probit "inlf ~ educ + exper + I(exper^2) + kidslt6 + city" fixtures/mroz.csv --save m.json"#;

fn rows(result: &Value, key: &str) -> Vec<Value> {
    result[key].as_array().unwrap().clone()
}

fn number(row: &Value, key: &str) -> f64 {
    row[key]
        .as_f64()
        .unwrap_or_else(|| panic!("no {key} in {row}"))
}

fn of_kind(result: &Value, kind: &str) -> Vec<Value> {
    rows(result, "quantities")
        .into_iter()
        .filter(|row| row["quantity"] == kind)
        .collect()
}

#[test]
fn every_family_predicts_has_effects_and_simulates() {
    let folder = Folder::new();
    let built_in = families::all().into_iter().map(|family| {
        // These examples have no mean, at the estimates or at some draws.
        let quantity = match family.name() {
            "loglogistic" => "median",
            "gompertz" | "cox" => "survival(6)",
            _ => "expected",
        };
        (family.name().to_owned(), quantity)
    });
    for (family, quantity) in built_in.chain([(Custom::NAME.to_owned(), "exp(mu)")]) {
        folder.text(&format!("{} --save m.json", crate::run::example(&family)));
        let run = |command: &str| folder.json(&format!("{command} m.json --quantity '{quantity}'"));
        let (predictions, effects) = (
            rows(&run("predict"), "predictions"),
            rows(&run("effects"), "effects"),
        );
        let first = effects
            .iter()
            .find(|row| row["contrast"] == "dydx")
            .unwrap();
        let (variable, effect) = (
            first["variable"].as_str().unwrap(),
            number(first, "estimate"),
        );
        let name = variable.split('[').next().unwrap();
        let simulated = run(&format!(
            "sim --draws 200 --versus '{variable}={name}+1e-6'"
        ));

        for row in predictions
            .iter()
            .chain(&effects)
            .chain(&of_kind(&simulated, "expected"))
        {
            let [low, estimate, high] =
                ["conf_low", "estimate", "conf_high"].map(|key| number(row, key));
            assert!(low <= estimate && estimate <= high, "{family}: {row}");
        }
        let slope = number(&of_kind(&simulated, "difference")[0], "estimate") / 1e-6;
        assert!(
            (slope / effect - 1.0).abs() < 1e-4,
            "{family}: {slope} and {effect}"
        );
        if quantity == "expected" {
            assert!(
                !of_kind(&run("sim --draws 20"), "predicted").is_empty(),
                "{family}"
            );
        }
    }
}

#[test]
fn predictions_of_long_data_belong_to_their_rows() {
    let folder = Folder::new();
    folder.text(r#"fit clogit "chosen ~ cost | 0" fixtures/commute.csv --id person --alt mode --save m.json"#);
    let slope = number(&folder.json("derive m.json cost"), "estimate");
    folder.write(
        "new.csv",
        "person,mode,cost\n7,car,3\n8,bus,\n7,bus,1\n8,car,2\n",
    );
    let found = rows(&folder.json("predict m.json --new new.csv"), "predictions");
    assert_eq!(
        (&found[0]["outcome"], &found[2]["outcome"]),
        (&"car".into(), &"bus".into())
    );
    assert!((number(&found[0], "estimate") - 1.0 / (1.0 + (-2.0 * slope).exp())).abs() < 1e-12);
    assert!(found[1]["estimate"].is_null() && found[3]["estimate"].is_null());
}

#[test]
fn new_data_are_read_as_the_models_were() {
    let folder = Folder::new();
    folder
        .write("old.csv", "y,x\n1,1\n2,2\n4,3\n3,4\n9,-99\n")
        .write("new.csv", "x\n-99\n2.5\n");
    folder.text("fit normal 'y ~ x' old.csv --missing -99 --save m.json");
    let csv = folder.text("predict m.json --new new.csv --format csv");
    let lines: Vec<_> = csv.lines().collect();
    assert_eq!(
        lines[..2],
        [
            "row,estimate,std_error,conf_low,conf_high,pred_low,pred_high",
            "1,,,,,,"
        ]
    );
    let estimate: f64 = lines[2].split(',').nth(1).unwrap().parse().unwrap();
    assert!((estimate - 2.5).abs() < 1e-12);
}

#[test]
fn groups_may_come_from_a_column_that_the_model_does_not_use() {
    let folder = Folder::new();
    folder.text("fit normal 'lwage ~ educ' fixtures/mroz.csv --save m.json");
    let effects = rows(&folder.json("effects m.json --by kidslt6"), "effects");
    // No woman with three young children has a wage.
    assert_eq!(
        Vec::from_iter(effects.iter().map(|row| number(row, "group"))),
        [0.0, 1.0, 2.0]
    );
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::new();
    folder.text(WORK);
    for (arguments, expected) in [
        ("sim m.json --set edcu=12", "did you mean `educ`"),
        ("sim m.json --set educ", "NAME=VALUE"),
        ("sim m.json --set educ=many", "educ=many"),
        ("sim m.json --across city=1", "--versus"),
        ("effects m.json --by town", "town"),
        ("predict m.json --quantity odds", "latent"),
        ("predict m.json --quantity 'quantile(2)'", "between 0 and 1"),
    ] {
        let message = folder.refusal(2, arguments);
        assert!(message.contains(expected), "{arguments}: {message}");
    }
}

#[test]
fn every_kind_of_plot_has_its_labels() {
    let folder = Folder::new();
    folder.text(WORK);
    for (arguments, label) in [
        ("predict m.json", "in order of their estimates"),
        ("effects m.json --by city", "kidslt6"),
        ("sim m.json --vary educ --vary city", "educ"),
        ("sim m.json --each", "city: 0 to 1"),
    ] {
        folder.text(&format!("{arguments} --plot p.svg"));
        let svg = std::fs::read_to_string(folder.path("p.svg")).unwrap();
        assert!(
            svg.contains(label) && svg.contains("Pr(inlf = 1)"),
            "{arguments}"
        );
    }
}

#[test]
fn a_selection_model_says_which_rows_it_averages() {
    let folder = Folder::new();
    // `hours` is zero for every woman who is not selected, so its logarithm does not exist there.
    folder.text(r#"fit heckman "lwage ~ educ + log(hours)" fixtures/mroz.csv --selection "inlf ~ educ + age + kidslt6" --save m.json"#);
    let wage = folder.json("effects m.json hours");
    assert_eq!(wage["warnings"][0]["code"], "dropped_rows");
    let selected = folder.json("sim m.json --quantity selected --draws 2");
    assert_eq!(rows(&selected, "warnings").len(), 0);
    assert!((number(&of_kind(&selected, "expected")[0], "estimate") - 428.0 / 753.0).abs() < 0.005);
    let predictions = rows(&folder.json("predict m.json"), "predictions");
    assert_eq!(
        predictions
            .iter()
            .filter(|row| row["estimate"].is_null())
            .count(),
        325
    );
}
