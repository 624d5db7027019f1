//! Intervals that would mislead are withheld, and the others have the values of closed forms.

use serde_json::Value;

use crate::run::Folder;

/// A number in (-1, 1) that has no pattern in its arguments.
pub fn noise(row: usize, salt: usize) -> f64 {
    (((row * 7 + salt * 100_003) as f64 * 12.9898).sin() * 43_758.545_3).fract()
}

/// A folder with `d.csv`, whose rows come from their numbers.
pub fn folder_of<const N: usize>(
    header: &str,
    rows: usize,
    row: impl Fn(usize) -> [f64; N],
) -> Folder {
    let lines = (0..rows).map(|own| row(own).map(|x| x.to_string()).join(",") + "\n");
    let folder = Folder::new();
    folder.write("d.csv", format!("{header}\n{}", String::from_iter(lines)));
    folder
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64) {
    let is_near = |found: f64| (found - expected).abs() <= 1e-6 * expected.abs();
    assert!(
        found.as_f64().is_some_and(is_near),
        "{found}, not {expected}"
    );
}

fn term<'f>(fit: &'f Value, name: &str) -> &'f Value {
    let mut rows = fit["coefficients"].as_array().unwrap().iter();
    rows.find(|row| row["term"] == name).unwrap()
}

fn warns(result: &Value, code: &str) -> bool {
    (result["warnings"].as_array().unwrap().iter()).any(|own| own["code"] == code)
}

#[track_caller]
fn is_withheld(row: &Value) -> bool {
    assert!(row["estimate"].is_number(), "{row}");
    let nulls =
        ["std_error", "conf_low", "conf_high"].map(|key| row.get(key) == Some(&Value::Null));
    assert!(nulls == [nulls[0]; 3], "{row}");
    nulls[0]
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

fn response(row: usize) -> f64 {
    noise(row / 6, 1) + noise(row, 2)
}

/// Clusters `g` of six rows, crossed with `t`. `one`, `two` and `ten` treat that many of them.
fn panel(clusters: usize) -> Folder {
    folder_of("y,x,z,g,t,one,two,ten,first,w,tiny", 6 * clusters, |row| {
        let (g, w) = (row / 6, (40 + row % 5) as f64);
        let [one, two, ten] = [1, 2, 10].map(|treated| f64::from(g < treated));
        let (x, z, first) = (noise(row, 3), 9.0 + noise(row, 4), f64::from(row == 0));
        let (g, t) = (g as f64, (row % 6) as f64);
        [response(row), x, z, g, t, one, two, ten, first, w, 1e-9 * w]
    })
}

#[test]
fn one_or_two_treated_clusters_are_withheld_and_ten_are_not() {
    let folder = panel(40);
    for flags in [
        "",
        "--sampling-weights w",
        "--sampling-weights tiny",
        "--frequency-weights w",
    ] {
        for (name, withheld) in [("one", true), ("two", true), ("ten", false)] {
            let fit = folder.json(&format!(
                "fit normal 'y ~ x + {name}' d.csv --cluster g {flags}"
            ));
            assert_eq!(is_withheld(term(&fit, name)), withheld, "{name} {flags}");
            assert_eq!(warns(&fit, "interval_withheld"), withheld);
            assert_eq!(fit["vcov"][2][1].is_null(), withheld);
            assert!(!is_withheld(term(&fit, "x")));
        }
    }
    let variance = |clusters: std::ops::Range<usize>| {
        let means = Vec::from_iter(clusters.map(|g| mean((6 * g..6 * g + 6).map(response))));
        let centre = mean(means.clone());
        mean(means.iter().map(|own| (own - centre).powi(2))) / means.len() as f64
    };
    let fit = folder.json("fit normal 'y ~ ten' d.csv --cluster g");
    let expected = ((variance(0..10) + variance(10..40)) * 40.0 / 39.0).sqrt();
    assert_near(&term(&fit, "ten")["std_error"], expected);
}

#[test]
fn a_dummy_on_one_row_is_withheld_by_every_method_that_uses_scores() {
    let folder = panel(80);
    for (flags, withheld) in [
        ("", false),
        ("--vcov robust", true),
        ("--vcov robust --memory 1KB", true),
        ("--sampling-weights w", true),
        ("--vcov bootstrap --replicates 60", true),
        // The row is forty observations, though none differs from the others.
        ("--vcov robust --frequency-weights w", false),
    ] {
        let fit = folder.json(&format!("fit normal 'y ~ x + first' d.csv {flags}"));
        assert_eq!(is_withheld(term(&fit, "first")), withheld, "{flags}");
        assert!(!is_withheld(term(&fit, "x")), "{flags}");
    }
    let fit = folder.json("fit normal 'y ~ x + first + factor(g)' d.csv --vcov robust");
    assert!(is_withheld(term(&fit, "first")) && !is_withheld(term(&fit, "factor(g)7")));
}

#[test]
fn curvatures_that_cancel_between_rows_withhold_nothing() {
    for model in [
        "probit 'inlf ~ age + I(faminc/1e4) + educ + kidslt6 | kidslt6 + I(faminc/1e4)'",
        "heckman 'lwage ~ educ + exper + I(exper^2)' --selection 'inlf ~ nwifeinc + educ + exper + age + kidslt6'",
    ] {
        for flags in ["--vcov robust", "--cluster age"] {
            let fit = Folder::new().json(&format!("fit {model} fixtures/mroz.csv {flags}"));
            assert!(!warns(&fit, "interval_withheld"), "{model} {flags}");
        }
    }
}

#[test]
fn later_commands_withhold_what_the_fit_does() {
    let folder = panel(40);
    folder.text("fit normal 'y ~ x + one' d.csv --cluster g --save m.json");
    assert!(is_withheld(&folder.json("derive m.json 2*one")));
    assert!(!is_withheld(&folder.json("derive m.json 2*x")));
    let effects = &folder.json("effects m.json")["effects"];
    assert!(!is_withheld(&effects[0]) && is_withheld(&effects[1]));
    let predictions = &folder.json("predict m.json")["predictions"];
    assert!(is_withheld(&predictions[0]) && !is_withheld(&predictions[6]));
    let results = &folder.json("sim m.json --set one=0 --versus one=1")["quantities"];
    assert_eq!(
        [0, 1, 2].map(|own| is_withheld(&results[own])),
        [false, true, true]
    );
    folder.text("test m.json x=0");
    // Each of these passes alone, and their difference does not.
    folder.text("test m.json 'one + 20*x = 0'");
    let refusal = folder.refusal(2, "test m.json 'one + 20*x = 0, x = 0'");
    assert!(refusal.contains("clusters of `g`"), "{refusal}");
}

#[test]
fn an_average_with_nested_dummies_has_the_error_of_a_mean_of_cluster_means() {
    // The larger factor is kept apart from the other terms.
    for clusters in [40, 90] {
        let folder = panel(clusters);
        let fit = folder.json("fit normal 'y ~ factor(g)' d.csv --cluster g --save m.json");
        assert!(is_withheld(term(&fit, "factor(g)7")));
        let means = Vec::from_iter((0..clusters).map(|g| mean((6 * g..6 * g + 6).map(response))));
        let centre = mean(means.clone());
        let variance = mean(means.iter().map(|own| (own - centre).powi(2))) / (clusters - 1) as f64;
        let average = &folder.json("sim m.json")["quantities"][0];
        assert_eq!(average["method"], "unconditional");
        assert_near(&average["std_error"], variance.sqrt());
        assert!(is_withheld(
            &folder.json("sim m.json --set g=7")["quantities"][0]
        ));
        assert!(is_withheld(&folder.json("effects m.json g")["effects"][3]));
    }
}

#[test]
fn dummies_for_the_clusters_are_withheld_beside_a_wide_factor_that_crosses_them() {
    let fit = panel(90).json("fit normal 'y ~ x + factor(g) + factor(t)' d.csv --cluster t");
    assert!(is_withheld(term(&fit, "factor(t)3")));
    assert!(!is_withheld(term(&fit, "factor(g)3")) && !is_withheld(term(&fit, "x")));
}

#[test]
fn a_two_way_error_is_that_of_the_data_with_the_effects_taken_out() {
    let (clusters, rows) = (40, 240);
    // Shocks by period keep the variance positive, and a mean of 9 leaves the intercept reported.
    let z = |row| 9.0 + noise(row, 4);
    let y = |row| response(row) + 3.0 * z(row) * noise(row % 6, 5);
    let folder = folder_of("y,z,g,t", rows, |row| {
        [y(row), z(row), (row / 6) as f64, (row % 6) as f64]
    });
    let within = |of: &dyn Fn(usize) -> f64| {
        let (all, unit) = (mean((0..rows).map(of)), |row: usize| row / 6 * 6);
        Vec::from_iter((0..rows).map(|row| {
            of(row) + all
                - mean((unit(row)..unit(row) + 6).map(of))
                - mean((row % 6..rows).step_by(6).map(of))
        }))
    };
    let (y, z) = (within(&y), within(&z));
    let squares: f64 = z.iter().map(|z| z * z).sum();
    let slope = z.iter().zip(&y).map(|(z, y)| z * y).sum::<f64>() / squares;
    let filling = |count: usize, group: fn(usize) -> usize| {
        let mut sums = vec![0.0; count];
        (0..rows).for_each(|row| sums[group(row)] += z[row] * (y[row] - slope * z[row]));
        sums.iter().map(|sum| sum * sum).sum::<f64>() * count as f64 / (count - 1) as f64
    };
    let filling =
        filling(clusters, |row| row / 6) + filling(6, |row| row % 6) - filling(rows, |row| row);
    let fit = folder.json("fit normal 'y ~ z + factor(g) + factor(t)' d.csv --cluster g,t");
    assert_near(&term(&fit, "z")["std_error"], filling.sqrt() / squares);
}

#[test]
fn pairs_have_the_errors_of_a_regression_of_their_differences() {
    let (x, y) = (|row| noise(row, 1), |row| noise(row, 1) + noise(row, 2));
    let folder = folder_of("y,x,g,half,b", 200, |row| {
        let (g, b) = ((row / 2) as f64, f64::from(y(row) > y(row ^ 1)));
        [y(row), x(row), g, f64::from(row < 100), b]
    });
    let changes =
        Vec::from_iter((0..100).map(|g| [x(2 * g) - x(2 * g + 1), y(2 * g) - y(2 * g + 1)]));
    let sum = |a: usize, b: usize| changes.iter().map(|own| own[a] * own[b]).sum::<f64>();
    let residual = sum(1, 1) - sum(0, 1).powi(2) / sum(0, 0);
    // A term that the levels explain leaves their rank as it is, wherever it stands.
    for formula in [
        "x + factor(g)",
        "x + half + factor(g)",
        "factor(g) + half + x",
    ] {
        let fit = folder.json(&format!("fit normal 'y ~ {formula}' d.csv --save m.json"));
        assert_near(
            &term(&fit, "x")["std_error"],
            (residual / 100.0 / sum(0, 0)).sqrt(),
        );
        assert_near(&fit["natural"][0]["estimate"], (residual / 200.0).sqrt());
        assert!(!warns(&fit, "incidental_parameters"));
    }
    let ratio = 100.0 * (sum(1, 1) / residual).ln();
    assert_near(
        &folder.json("test m.json x=0")["tests"][1]["statistic"],
        ratio,
    );
    folder.text("fit normal 'y ~ factor(g)' d.csv --save small.json");
    assert_near(
        &folder.json("compare small.json m.json")["tests"][0]["statistic"],
        ratio,
    );
    let variance = &folder.json("predict m.json --quantity variance")["predictions"][0];
    assert_near(&variance["estimate"], residual / 200.0);
    assert!(warns(
        &folder.json("fit logit 'b ~ x + factor(g)' d.csv"),
        "incidental_parameters"
    ));
}

#[test]
fn draws_that_are_off_centre_give_way_to_the_delta_method() {
    // The last level is all zeros, and stands only for itself in the average.
    let count = |row: usize| (3.0 * noise(row, 1).abs()).ceil() * f64::from(row < 447);
    let folder = folder_of("y,g", 450, |row| [count(row), (row / 3) as f64]);
    let fit = folder.json("fit poisson 'y ~ factor(g)' d.csv --save m.json");
    assert!(warns(&fit, "separation") && !warns(&fit, "incidental_parameters"));
    let average = &folder.json("sim m.json")["quantities"][0];
    assert_eq!(average["method"], "delta");
    assert_near(
        &average["std_error"],
        (mean((0..450).map(count)) / 450.0).sqrt(),
    );
    assert!(folder.text("sim m.json").contains("delta method"));

    let separated = folder.json("sim m.json --set g=149");
    assert!(is_withheld(&separated["quantities"][0]) && warns(&separated, "separation"));
    let predictions = &folder.json("predict m.json")["predictions"];
    assert!(is_withheld(&predictions[449]) && predictions[449]["pred_high"].is_null());
    assert!(!is_withheld(&predictions[3]));
}

#[test]
fn measures_of_fit_are_shown_where_they_apply() {
    let folder = panel(40);
    let (x, y) = (|row| noise(row, 3), response);
    let weight = |row| (40 + row % 5) as f64;
    let average = |of: &dyn Fn(usize) -> f64| {
        mean((0..240).map(|row| weight(row) * of(row))) / mean((0..240).map(weight))
    };
    let covariance = |a: &dyn Fn(usize) -> f64, b: &dyn Fn(usize) -> f64| {
        average(&|row| a(row) * b(row)) - average(a) * average(b)
    };
    let share = covariance(&x, &y).powi(2) / covariance(&x, &x) / covariance(&y, &y);
    for (weights, has_aic) in [
        ("--frequency-weights w", true),
        ("--sampling-weights tiny", false),
    ] {
        let fit = folder.json(&format!("fit normal 'y ~ x' d.csv {weights} --save m.json"));
        assert_near(&fit["r_squared"], share);
        assert_eq!(
            [fit["aic"].is_number(), fit["bic"].is_number()],
            [has_aic; 2]
        );
        assert_eq!(folder.text("table m.json").contains("AIC"), has_aic);
    }
    for (model, is_shown) in [
        ("normal 'y ~ x'", false),
        ("gamma 'z ~ x'", false),
        ("logit 'ten ~ x'", true),
        ("poisson 't ~ x'", true),
        ("tobit 't ~ x' --left 0", true),
    ] {
        let text = folder.text(&format!("fit {model} d.csv --save m.json"));
        assert_eq!(text.contains("McFadden"), is_shown, "{model}");
        assert_eq!(folder.text("table m.json").contains("McFadden"), is_shown);
    }
}
