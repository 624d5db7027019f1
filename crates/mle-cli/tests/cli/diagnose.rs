//! `mle diagnose`, and `mle table` on every family.

use mle_dist::{ResponseKind, families};

use crate::run::Folder;

#[test]
fn every_family_is_checked_and_tabulated() {
    let folder = Folder::new();
    let mut files = String::new();
    for family in families::all() {
        let (name, example) = (family.name(), crate::run::example(family.name()));
        let fit = folder.json(&format!("{example} --save {name}.json"));
        let found = folder.json(&format!("diagnose {name}.json --plot {name}.svg"));
        files += &format!(" {name}.json");
        // A partial likelihood has no law for a row.
        if family.is_partial() {
            assert!(found["survival"]["kaplan_meier"][0].is_object());
            continue;
        }

        let folds = &found["cross_validation"];
        let parts = folds["folds"].as_array().unwrap().iter();
        let total: f64 = parts
            .map(|fold| fold["loglik_in_sample"].as_f64().unwrap())
            .sum();
        assert!(
            (total / fit["loglik"].as_f64().unwrap() - 1.0).abs() < 1e-9,
            "{name}"
        );
        assert!(
            folds["loglik"].as_f64() <= folds["loglik_in_sample"].as_f64(),
            "{name}"
        );
        if family.response() == ResponseKind::Numeric {
            let sd = found["residuals"]["sd"].as_f64().unwrap();
            assert!((0.8..1.25).contains(&sd), "{name}: {sd}");
            assert!(
                found["coverage"]["expected"].as_f64() > Some(0.9499),
                "{name}"
            );
        } else {
            assert!(
                found["classification"]["correct"].as_f64() > Some(0.3),
                "{name}"
            );
        }
        let text = folder.text(&format!("diagnose {name}.json --folds 0"));
        assert!(!text.contains("n/a") && !text.contains("Fold"), "{text}");
    }
    let table = folder.text(&format!("table {files} --ratios --plot all.svg"));
    for ratio in ["odds", "rate", "time", "hazard"] {
        assert!(table.contains(ratio), "{table}");
    }
    assert!(!table.contains("n/a"), "{table}");
}

#[test]
fn only_the_seed_changes_the_digits() {
    let folder = Folder::new();
    let rows = (0..20_000).map(|row| format!("{},{}\n", row * 7 % 11 / 3, row % 13));
    folder.write("counts.csv", "y,x\n".to_owned() + &rows.collect::<String>());
    folder.text("fit poisson 'y ~ x' counts.csv --save a.json");
    let found = folder.json("diagnose a.json");
    assert_eq!(found, folder.json("diagnose a.json --threads 1"));
    let other = folder.json("diagnose a.json --seed 2");
    assert_ne!(found["residuals"]["mean"], other["residuals"]["mean"]);
    assert_ne!(
        found["cross_validation"]["loglik"],
        other["cross_validation"]["loglik"]
    );
    assert_eq!(found["coverage"], other["coverage"]);
    assert!(
        folder
            .refusal(2, "diagnose a.json --folds 1")
            .contains("--folds")
    );
}
