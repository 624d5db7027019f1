//! `mle table`, and the coefficient plot.

use serde_json::Value;

use crate::run::Folder;

fn with_models(models: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    for (name, model) in models {
        folder.text(&format!("fit {model} fixtures/mroz.csv --save {name}.json"));
    }
    folder
}

/// A field of each of a block's terms.
fn column<'v>(block: &'v Value, field: &str) -> Vec<&'v str> {
    let terms = block["terms"].as_array().unwrap().iter();
    terms.map(|term| term[field].as_str().unwrap()).collect()
}

#[test]
fn ratios_match_a_two_by_two_table_and_spare_other_equations() {
    let folder = Folder::new();
    folder.write("cells.csv", "y,x,n\n1,1,30\n0,1,10\n1,0,20\n0,0,40\n");
    for family in ["logit", "probit"] {
        folder.text(&format!(
            "fit {family} 'y ~ x' cells.csv --frequency-weights n --save {family}.json"
        ));
    }
    std::fs::remove_file(folder.path("cells.csv")).unwrap();
    let table = folder.json("table logit.json probit.json --ratios");
    let block = &table["blocks"][0];
    assert_eq!(block["ratios"], serde_json::json!(["odds", null]));

    // Woolf's standard error of the log of the cross ratio.
    let error = [30.0, 10.0, 20.0, 40.0]
        .map(f64::recip)
        .iter()
        .sum::<f64>()
        .sqrt();
    let reach = (1.959963984540054 * error).exp();
    let entries = &block["terms"][1]["entries"];
    for (model, field, truth) in [
        (0, "estimate", 6.0),
        (0, "std_error", 6.0 * error),
        (0, "conf_low", 6.0 / reach),
        (0, "conf_high", 6.0 * reach),
        (1, "estimate", 0.6744897501960817 + 0.4307272992954576),
    ] {
        let ours = entries[model][field].as_f64().unwrap();
        assert!((ours / truth - 1.0).abs() < 1e-6, "{field}: {ours}");
    }
}

#[test]
fn a_varying_scale_leaves_no_odds_ratio() {
    let folder = with_models(&[
        ("a", "logit 'inlf ~ educ + exper | exper'"),
        ("b", "logit 'inlf ~ educ'"),
    ]);
    let table = folder.json("table a.json b.json --ratios");
    assert!(table["blocks"][0]["ratios"][0].is_null());
}

#[test]
fn terms_and_scales_line_up_across_families() {
    let folder = with_models(&[
        ("a", "normal 'hours ~ educ + age'"),
        ("b", "tobit 'hours ~ educ + exper + age + city' --left 0"),
        ("c", "normal 'hours ~ educ | age'"),
    ]);
    let blocks = &folder.json("table a.json b.json c.json")["blocks"];
    assert_eq!(
        column(&blocks[0], "term"),
        ["(Intercept)", "educ", "exper", "age", "city"]
    );
    assert_eq!(blocks[1]["equation"], "log_variance");
    assert!(blocks[1]["terms"][0]["entries"][0].is_object());
    assert_eq!(column(&blocks[2], "term"), ["sigma"]);
    let sigma = &folder
        .json("fit tobit 'hours ~ educ + exper + age + city' fixtures/mroz.csv --left 0")["natural"]
        [0];
    let entry = &blocks[2]["terms"][0]["entries"][1];
    assert_eq!(entry["std_error"], sigma["std_error"]);
    assert!(entry["p_value"].is_null());
}

#[test]
fn labels_reach_inside_terms_and_lists_pick_them() {
    let formula =
        "inlf ~ educ*factor(city) + I(exper^2) + log(faminc) + poly(age, 2) + I(kidslt6 == 1)";
    let folder = with_models(&[("a", &format!("logit '{formula}'"))]);
    let labels = "--label educ=School --label city=Town --label exper=Work --label 'faminc=Pay = $' \
                  --label 'I(kidslt6 == 1)TRUE=Infant' --label '(Intercept)=Constant'";
    let table = folder.json(&format!("table a.json {labels}"));
    assert_eq!(
        column(&table["blocks"][0], "label"),
        [
            "Constant",
            "School",
            "Town: 1",
            "Work²",
            "log(Pay = $)",
            "poly(age, 2)1",
            "poly(age, 2)2",
            "Infant",
            "School × Town: 1"
        ]
    );
    let table = folder.json("table a.json --keep 'poly(age,2),educ' --drop 'educ:factor(city)'");
    assert_eq!(
        column(&table["blocks"][0], "term"),
        ["educ", "poly(age, 2)1", "poly(age, 2)2"]
    );
    assert_eq!(table["models"][0]["hidden"], 6);
    for option in ["--keep edcu", "--drop age,edcu", "--label edcu=x"] {
        let message = folder.refusal(2, &format!("table a.json {option}"));
        assert!(
            message.contains("`edcu`") && message.contains("did you mean `educ`"),
            "{message}"
        );
    }
    assert!(
        folder
            .refusal(2, "table a.json --names a,b")
            .contains("--names")
    );
}

#[test]
fn the_labels_of_the_data_are_saved_with_the_model() {
    use mle_infer::{Column, Model, Table, families::Poisson};
    let data = Table::new(vec![
        Column::numbers("y", vec![1.0, 3.0, 2.0, 6.0]).with_label("Visits"),
        Column::numbers("x", vec![0.0, 0.0, 1.0, 1.0]).with_label("R&D <5%"),
    ]);
    let fit = Model::new(Poisson, "y ~ x").fit(data.unwrap()).unwrap();
    let folder = Folder::new();
    folder.write("a.json", fit.to_json());
    assert!(folder.text("table a.json").contains("Response: Visits."));
    assert!(folder.text("table a.json --format latex").contains(r"R\&D"));
    assert!(
        folder
            .text("table a.json --format html")
            .contains("R&amp;D &lt;5%")
    );
    assert!(!folder.text("table a.json --no-data-labels").contains("R&D"));
}

#[test]
fn fixed_and_omitted_terms_are_words_in_every_format() {
    let folder = with_models(&[
        (
            "a",
            "probit 'inlf ~ educ + age + I(2*age)' --constrain 'educ = 0.1'",
        ),
        ("b", "probit 'inlf ~ educ + age' --vcov robust"),
    ]);
    for format in ["text", "markdown", "latex", "html", "csv"] {
        let text = folder.text(&format!("table a.json b.json --format {format}"));
        assert!(
            ["fixed", "omitted", "collinear"]
                .iter()
                .all(|word| text.contains(word)),
            "{text}"
        );
    }
    let text = folder.text("table a.json b.json");
    assert!(
        text.contains("***") && text.contains("robust (b)"),
        "{text}"
    );
    let text = folder.text("table a.json b.json --no-stars --intervals --level 0.9");
    assert!(
        !text.contains("**") && text.contains("90% intervals"),
        "{text}"
    );
}

#[test]
fn plots_show_the_slopes() {
    let folder = with_models(&[("a", "logit 'inlf ~ educ + age' --plot fit.svg")]);
    folder.text("table a.json a.json --ratios --plot table.svg");
    let [fit, table] =
        ["fit.svg", "table.svg"].map(|name| std::fs::read_to_string(folder.path(name)).unwrap());
    assert!(fit.contains("educ") && !fit.contains("Intercept"));
    assert!(table.contains("Odds ratio") && table.contains("a (2)"));
}
