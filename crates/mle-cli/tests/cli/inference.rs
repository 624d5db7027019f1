//! `test`, `derive`, `profile`, `compare` and the bootstrap, on saved models.

use serde_json::Value;

use crate::run::Folder;

fn with_models() -> Folder {
    let folder = Folder::new();
    let terms = "nwifeinc + educ + exper + I(exper^2) + age + kidslt6 + kidsge6";
    folder.text(&format!(
        "fit probit 'inlf ~ {terms}' fixtures/mroz.csv --save work.json"
    ));
    folder.text("fit probit 'inlf ~ educ' fixtures/mroz.csv --save small.json");
    folder
}

#[track_caller]
fn assert_near(ours: &Value, truth: f64) {
    assert!(
        (ours.as_f64().unwrap() / truth - 1.0).abs() < 1e-7,
        "{ours} against {truth}"
    );
}

/// The expected values are from JAX, confirmed in R.
#[test]
fn the_json_has_the_documented_keys() {
    let folder = with_models();
    let tests = folder.json("test work.json '-exper/(2*I(exper^2)) = 25'");
    assert_eq!(tests["tests"][2]["test"], "lm");
    assert_near(&tests["tests"][2]["p_value"], 0.0528851760587);
    assert_eq!(
        folder.json("test work.json 'age = 0' --term exper")["tests"][1]["df"],
        3
    );
    assert_near(
        &folder.json("derive work.json '-exper/(2*I(exper^2))'")["conf_high"],
        44.7845040749,
    );
    assert_near(
        &folder.json("profile work.json educ")["intervals"][0]["conf_low"],
        0.081859604964,
    );
    let comparison = folder.json("compare work.json small.json");
    assert_eq!(comparison["models"][1]["file"], "small.json");
    assert_eq!(
        (
            &comparison["tests"][0]["test"],
            &comparison["tests"][0]["df"]
        ),
        (&"lr".into(), &6.into())
    );
}

#[test]
fn profiles_are_drawn_but_never_over_an_input() {
    let folder = with_models();
    folder.text("profile small.json --plot curves.svg");
    let grid = folder
        .text("profile work.json educ age --surface --points 9 --plot region.svg --format csv");
    assert_eq!(grid.lines().count(), 1 + 81);
    for (file, label) in [("curves.svg", "95% cutoff"), ("region.svg", "99%")] {
        assert!(
            std::fs::read_to_string(folder.path(file))
                .unwrap()
                .contains(label)
        );
    }
    std::fs::copy(folder.path("small.json"), folder.path("model.svg")).unwrap();
    assert!(
        folder
            .refusal(2, "profile model.svg --plot model.svg")
            .contains("overwritten")
    );
    assert!(
        folder
            .refusal(2, "profile work.json educ --surface")
            .contains("two parameters")
    );
}

#[test]
fn invalid_requests_are_refused() {
    let folder = with_models();
    folder.text("fit probit 'inlf ~ educ' fixtures/mroz.csv --cluster age --save grouped.json");
    assert!(
        folder
            .refusal(2, "profile grouped.json")
            .contains("clustered")
    );
    assert!(
        folder
            .refusal(2, "test work.json 'educc = 0'")
            .contains("did you mean `educ`")
    );
    assert!(
        folder
            .refusal(2, "test fixtures/mroz.csv 'educ = 0'")
            .contains("not a saved model")
    );
    assert!(
        folder
            .refusal(2, "test work.json 'educ = 0' --data gone.csv")
            .contains("gone.csv")
    );
    folder.refusal(2, "test work.json 'educ = 0' --data gone.csv --wald");
    let fit = "fit probit 'inlf ~ educ' fixtures/mroz.csv";
    assert!(
        folder
            .refusal(2, &format!("{fit} --replicates 50"))
            .contains("--vcov bootstrap")
    );
    assert!(
        folder
            .refusal(2, &format!("{fit} --vcov bootstrap --cluster age,city"))
            .contains("one way")
    );
    let table = folder.text(&format!("{fit} --vcov bootstrap --replicates 50 --seed 3"));
    assert!(table.contains("50 replicates, 0 failed, seed 3"), "{table}");
}
