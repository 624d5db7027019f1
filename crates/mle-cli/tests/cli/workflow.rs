//! From a survey's file to a paper. `fixtures/cases/workflow.json` has the numbers from R.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::Value;

use crate::run::{Folder, repository};

const DESIGN: &str = "--sampling-weights weight --strata region --psu district";

fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
fn assert_close(found: &Value, expected: f64, tolerance: f64) {
    let error = (number(found) - expected).abs();
    assert!(
        error <= tolerance * expected.abs(),
        "{found} is not {expected}"
    );
}

#[track_caller]
fn assert_same_fit(a: &Value, b: &Value) {
    let [a, b] = [a, b].map(|own| own["coefficients"].as_array().unwrap());
    assert_eq!(a.len(), b.len());
    for (a, b) in a.iter().zip(b) {
        for key in ["estimate", "std_error"] {
            assert_close(&a[key], number(&b[key]), 1e-7);
        }
    }
}

fn lines(file: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository().join("fixtures").join(file)).unwrap();
    text.lines().map(str::to_owned).collect()
}

#[test]
fn no_result_depends_on_the_order_of_rows() {
    let (folder, mut rows) = (Folder::new(), lines("panel.csv"));
    let model = format!(
        "fit poisson 'satisfaction ~ ns(age, df = 3) + lag(unemployed) + ave(log(income), person) + cut(income, 2)' \
         --panel person --time year {DESIGN} --fpc 25"
    );
    let sorted = folder.json(&format!("{model} fixtures/panel.csv"));
    for seed in 0..3 {
        rows[1..].shuffle(&mut rand_pcg::Pcg64::seed_from_u64(seed));
        folder.write("shuffled.csv", rows.join("\n"));
        assert_same_fit(&folder.json(&format!("{model} shuffled.csv")), &sorted);
    }
}

#[test]
fn knots_and_bins_count_frequency_weights_as_rows_and_survive_streaming() {
    let (folder, rows) = (Folder::new(), lines("mroz.csv"));
    let children = rows[0]
        .split(',')
        .position(|name| name == "kidsge6")
        .unwrap();
    let copies = |row: &String| {
        vec![
            row.clone();
            1 + row
                .split(',')
                .nth(children)
                .unwrap()
                .parse::<usize>()
                .unwrap()
        ]
    };
    let repeated = Vec::from_iter(
        rows[..1]
            .iter()
            .cloned()
            .chain(rows[1..].iter().flat_map(copies)),
    );
    folder.write("repeated.csv", repeated.join("\n"));
    let model = "fit logit 'inlf ~ bs(nwifeinc, df = 6) + cut(age, quantile(age), include.lowest = TRUE) + interaction(city, kidslt6 > 0)'";
    let whole = folder.json(&format!("{model} repeated.csv"));
    let weighted = format!("{model} fixtures/mroz.csv --frequency-weights 'kidsge6 + 1'");
    assert_same_fit(&folder.json(&weighted), &whole);
    let streamed = folder.json(&format!("{weighted} --memory 1K"));
    assert_eq!(streamed["streamed"], true);
    assert_same_fit(&streamed, &whole);
}

#[test]
fn every_later_command_uses_the_degrees_of_freedom_of_a_design() {
    // Student's t with 54 degrees of freedom, from R's qt(0.975, 54).
    const T: f64 = 2.004879288188;
    let folder = Folder::new();
    let fit = folder.json(&format!(
        "fit normal 'satisfaction ~ age' fixtures/panel.csv {DESIGN} --save m.json"
    ));
    let (slope, reach) = (&fit["coefficients"][1], |own: &Value| {
        (number(&own["conf_high"]) - number(&own["estimate"])) / number(&own["std_error"])
    });
    let table = folder.json("table m.json");
    for own in [
        slope,
        &folder.json("derive m.json 2*age"),
        &folder.json("effects m.json")["effects"][0],
        &table["blocks"][0]["terms"][1]["entries"][0],
    ] {
        assert_close(&reach(own).into(), T, 1e-9);
    }
    assert_close(
        &reach(&folder.json("predict m.json")["predictions"][0]).into(),
        T,
        1e-9,
    );
    let simulated =
        folder.json("sim m.json --set age=30 --versus age=31 --others mean --draws 400000");
    assert_close(&reach(&simulated["quantities"][2]).into(), T, 0.008);
}

#[test]
fn one_stratum_is_clustering_and_identical_imputations_are_one_fit() {
    let (folder, rows) = (Folder::new(), lines("panel.csv"));
    let model = "fit ologit 'satisfaction ~ unemployed + scale(age)' --sampling-weights weight";
    let clustered = folder.json(&format!("{model} fixtures/panel.csv --cluster district"));
    assert_same_fit(
        &folder.json(&format!("{model} fixtures/panel.csv --psu district")),
        &clustered,
    );

    let set =
        |set: usize| Vec::from_iter(rows[1..].iter().map(|row| format!("{set},{row}\n"))).concat();
    folder.write("sets.csv", format!("set,{}\n{}{}", rows[0], set(1), set(2)));
    let model =
        "fit logit 'volunteers ~ lag(unemployed) + ave(age, district)' --panel person --time year";
    let pooled = folder.json(&format!("{model} sets.csv --imputation set --save m.json"));
    assert_same_fit(
        &pooled,
        &folder.json(&format!("{model} fixtures/panel.csv --save one.json")),
    );
    assert_eq!(pooled["coefficients"][1]["missing_information"], 0.0);
    for (command, list) in [("effects", "effects"), ("predict", "predictions")] {
        let [pooled, one] =
            ["m", "one"].map(|model| folder.json(&format!("{command} {model}.json")));
        assert_close(
            &pooled[list][1]["conf_low"],
            number(&one[list][1]["conf_low"]),
            1e-9,
        );
    }
    for command in [
        "profile m.json",
        "diagnose m.json",
        "posterior m.json",
        "compare m.json one.json",
    ] {
        assert!(
            folder.refusal(2, command).contains("imputations"),
            "{command}"
        );
    }
}

#[test]
fn a_computed_column_is_a_variable_of_its_own_and_is_computed_for_new_data() {
    let folder = Folder::new();
    let fit = folder.json("fit normal 'satisfaction ~ age + lag(age^2)' fixtures/panel.csv --panel person --time year --save m.json");
    let b = |at: usize| number(&fit["coefficients"][at]["estimate"]);
    let effects = folder.json("effects m.json");
    assert_eq!(effects["effects"][1]["variable"], "lag(age^2)");
    assert_close(&effects["effects"][0]["estimate"], b(1), 1e-9);
    folder.write(
        "new.csv",
        "person,year,age,satisfaction\n7,2001,31,5\n7,2000,30,5\n",
    );
    let new = folder.json("predict m.json --new new.csv --keep year,residual");
    let expected = b(0) + 31.0 * b(1) + 900.0 * b(2);
    assert_close(&new["predictions"][0]["estimate"], expected, 1e-12);
    assert_close(
        &new["predictions"][0]["kept"]["residual"],
        5.0 - expected,
        1e-9,
    );
    assert_eq!(new["predictions"][1]["estimate"], Value::Null);
}

#[test]
fn what_cannot_apply_is_refused_with_its_reason() {
    let folder = Folder::new();
    folder.text("fit logit 'volunteers ~ age + sex' fixtures/panel.csv --save m.json");
    let fit = |rest: &str| format!("fit normal {rest} fixtures/panel.csv");
    for (command, words) in [
        (fit("'age ~ lag(income)'"), "--time"),
        (fit("'age ~ income' --panel person --time year"), "lag()"),
        (fit("'age ~ lag(income)' --time year"), "line --panel"),
        (
            fit("'age ~ lag(age)' --panel person --time income"),
            "whole line",
        ),
        (
            fit("'age ~ lag(scale(income))' --panel person --time year"),
            "outside",
        ),
        (
            fit("'age ~ lag(log(unemployed))' --panel person --time year"),
            "infinite line",
        ),
        (fit("'age ~ ns(unemployed, df = 3)'"), "knot tied"),
        (fit("'age ~ ns(income, knots = 900)'"), "900 boundary"),
        (fit("'age ~ bs(income, df = 1e9)'"), "limit"),
        (fit("'age ~ cut(income, seq(0, 1e12))'"), "limit"),
        (
            fit("'age ~ cut(satisfaction, quantile(satisfaction))'"),
            "include.lowest line",
        ),
        (fit("'age ~ income' --strata region"), "--sampling-weights"),
        (
            fit(&format!("'age ~ income' {DESIGN} --cluster person")),
            "--cluster",
        ),
        (fit(&format!("'age ~ income' {DESIGN} --fpc 5")), "10 PSUs"),
        (
            fit(&format!("'age ~ income' {DESIGN} --fpc weight")),
            "differs line",
        ),
        (
            fit("'age ~ income' --sampling-weights 1 --strata district --psu district"),
            "PSUs",
        ),
        (fit("'age ~ sex' --imputation year"), "imputation rows"),
        (
            "fit logit 'volunteers ~ age' fixtures/panel.csv --precision-weights weight".into(),
            "normal",
        ),
        ("effects m.json age --differences".into(), "two effects"),
        ("effects m.json --plot a.pdf --rug".into(), "rug"),
        (
            "effects m.json --plot a.pdf --ylim 0:1".into(),
            "categories",
        ),
        ("effects m.json --plot a.pdf --log x".into(), "zero"),
        (
            "effects m.json --plot a.pdf --plot-size 1x0.5".into(),
            "room",
        ),
        (
            "predict m.json --keep residual --quantity mean+1".into(),
            "expected value",
        ),
        ("table m.json --elasticity".into(), "--effects"),
        (
            "describe fixtures/panel.csv age --by person".into(),
            "limit",
        ),
        (
            "describe fixtures/panel.csv 'log(unemployed)'".into(),
            "infinite line",
        ),
    ] {
        let message = folder.refusal(2, &command);
        assert!(
            words.split(' ').all(|word| message.contains(word)),
            "{command}: {message}"
        );
    }
}

#[test]
fn names_from_stata_and_r_lead_to_those_here() {
    let folder = Folder::new();
    let formula = |terms: &str| format!("fit normal 'hours ~ {terms}' fixtures/mroz.csv");
    for (command, advice) in [
        ("margins".to_owned(), "`mle effects`"),
        ("esttab".to_owned(), "`mle table`"),
        ("nbreg".to_owned(), "`mle fit negbin`"),
        ("ols".to_owned(), "`mle fit normal`"),
        ("probit".to_owned(), "`mle fit probit`"),
        (
            "fit hetprobit y~x a.csv".to_owned(),
            "`mle fit probit \"y ~ x | z\"`",
        ),
        (formula("educ") + " --robust", "--vcov robust"),
        (formula("i.city"), "factor(x)"),
        (formula("L2.educ"), "lag(x)"),
        (formula("educ##age"), "a * b"),
        (formula("rcs(age, 4)"), "ns(x"),
        (
            "fit poisson 'hours ~ educ | age' fixtures/mroz.csv".to_owned(),
            "fe(age)",
        ),
    ] {
        let message = folder.refusal(2, &command);
        assert!(message.contains(advice), "{command}: {message}");
    }
    assert!(
        folder
            .run(&formula("educ | age"))
            .stderr
            .contains("fe(age)")
    );
    assert_eq!(folder.run(&formula("educ + age | age")).stderr, "");
}

#[test]
fn tables_follow_their_options() {
    let folder = Folder::new();
    folder.text("fit tobit 'hours ~ educ * age' fixtures/mroz.csv --left 0 --where 'age < 55' --save a.json");
    let logit = folder.json("fit logit 'inlf ~ age * educ' fixtures/mroz.csv --save b.json");
    let text = folder.text("table a.json b.json --stars 0.5 --stats counts,nobs --decimals 1");
    assert!(
        text.contains("educ:age") && !text.contains("age:educ"),
        "{text}"
    );
    for part in [
        "* p < 0.5\n",
        "Rows: age < 55 (a).",
        "left = 0",
        "Left-censored",
    ] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(!text.contains("**") && !text.contains("AIC"), "{text}");
    let latex = folder.text("table b.json --caption 'Work & age' --format latex");
    assert!(
        latex.contains(r"\caption{Work \& age}") && !latex.contains("phantom"),
        "{latex}"
    );

    let (table, effects) = (
        folder.json("table b.json --effects"),
        folder.json("effects b.json"),
    );
    assert_eq!(
        table["blocks"][0]["terms"][1]["entries"][0]["std_error"],
        effects["effects"][1]["std_error"]
    );
    let odds = number(&logit["coefficients"][2]["estimate"]).exp();
    let csv = folder.text("show b.json --ratios --keep educ --drop age --format csv");
    assert!(
        csv.lines().count() == 2 && csv.contains(&odds.to_string()),
        "{csv}"
    );
    let sigma = number(&folder.json("show a.json")["natural"][0]["estimate"]);
    assert_close(
        &folder.json("derive a.json 1/sigma")["estimate"],
        sigma.recip(),
        1e-12,
    );
}

#[test]
fn a_pdf_has_the_size_asked_for_and_replaces_no_paper() {
    let folder = Folder::new();
    folder.text("fit logit 'volunteers ~ age * sex' fixtures/panel.csv --save m.json");
    for _ in 0..2 {
        folder.text("effects m.json sex --vary age --rug --plot-size 5x3 --plot a.pdf");
    }
    let pdf = String::from_utf8_lossy(&std::fs::read(folder.path("a.pdf")).unwrap()).into_owned();
    assert!(pdf.contains("/MediaBox [0 0 360 216]") && pdf.contains("/FontFile2"));
    folder.write("paper.pdf", "%PDF-1.7\n%abcd\n");
    assert!(
        folder
            .refusal(2, "effects m.json --plot paper.pdf")
            .contains("overwritten")
    );
}

#[test]
fn value_labels_are_shown_to_readers_and_programs_get_codes() {
    let folder = Folder::new();
    let fit = "fit ologit 'kidslt6 ~ educ + city' fixtures/formats/value_labels.dta --save m.json";
    for (command, labels) in [
        (fit, &["city (Urban)", "none|one"][..]),
        (
            "table m.json",
            &["Residence: Urban", "Residence = Rural", "one|more"],
        ),
        ("effects m.json", &["Urban - Rural", "more"]),
        ("sim m.json --set city=0", &["city = Rural"]),
        ("predict m.json", &["more"]),
    ] {
        let text = folder.text(command);
        assert!(labels.iter().all(|own| text.contains(own)), "{text}");
    }
    let effects = folder.json("effects m.json city");
    assert_eq!(effects["effects"][0]["contrast"], "1 - 0");
    assert_eq!(effects["effects"][0]["outcome"], "0");
}

#[test]
fn differences_allow_for_absorbed_effects_or_are_not_tested() {
    let folder = Folder::new();
    let differences = |years: &str| {
        folder.text(&format!(
            "fit logit 'volunteers ~ unemployed * age + {years}' fixtures/panel.csv --save m.json"
        ));
        folder.json("effects m.json unemployed --vary age=20,40,60 --differences")
    };
    let (absorbed, dummies) = (differences("fe(year)"), differences("factor(year)"));
    let expected = number(&dummies["differences"][1]["std_error"]);
    assert_close(&absorbed["differences"][1]["std_error"], expected, 1e-6);
    assert!(absorbed["tests"][0]["p_value"].is_null(), "{absorbed}");
}

#[test]
fn survival_curves_are_pooled_by_rubins_rules() {
    let folder = Folder::new();
    let point = |option: &str| {
        folder.text(&format!(
            "fit cox 'I(exper + 1) ~ educ' fixtures/imputed.csv --event inlf {option} --save m.json"
        ));
        let point = &folder.json("survival m.json --times 10 --set educ=16")["points"][0];
        (number(&point["estimate"]), number(&point["std_error"]))
    };
    let sets = [1, 2, 3, 4].map(|set| point(&format!("--where '.imp == {set}'")));
    let (expected, found) = (
        mle_infer::Pooled::of(sets, None),
        point("--imputation .imp"),
    );
    assert_close(&found.0.into(), expected.estimate, 1e-8);
    assert_close(&found.1.into(), expected.std_error, 1e-8);
}

#[test]
fn new_rows_are_predicted_with_each_imputations_absorbed_effects() {
    let folder = Folder::new();
    folder.write("new.csv", "educ,city\n12,1\n");
    let [ours, truth] = ["fe", "factor"].map(|call| {
        folder.text(&format!(
            "fit logit 'inlf ~ educ + {call}(city)' fixtures/imputed.csv --imputation .imp --save m.json"
        ));
        folder.json("predict m.json --new new.csv")["predictions"][0].clone()
    });
    for key in ["estimate", "std_error"] {
        assert_close(&ours[key], number(&truth[key]), 1e-6);
    }
}

/// The expected values are those of `mitml::testModels` 0.4.5 on four fits by `glm`.
#[test]
fn a_wald_test_pools_imputations_as_mitml_does() {
    let folder = Folder::new();
    folder.text("fit logit 'inlf ~ educ + exper + city' fixtures/imputed.csv --imputation .imp --save m.json");
    for (restrictions, expected) in [
        ("educ = 0", [3.472920897, 104.7910267, 0.06518083966]),
        (
            "educ = 0, city = 0",
            [2.101093807, 111.6192047, 0.1271346203],
        ),
    ] {
        let test = &folder.json(&format!("test m.json '{restrictions}'"))["tests"][0];
        for (key, expected) in ["statistic", "denominator_df", "p_value"]
            .into_iter()
            .zip(expected)
        {
            assert_close(&test[key], expected, 1e-6);
        }
    }
}
