//! Dates, codes, weights and old saved models, as a user meets them.

use serde_json::Value;

use crate::run::Folder;

fn estimates(fit: &Value) -> Vec<f64> {
    let rows = fit["coefficients"].as_array().unwrap().iter();
    rows.map(|row| row["estimate"].as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        assert!((a - b).abs() < 1e-7, "{found:?} is not {expected:?}");
    }
}

#[test]
fn dates_compare_by_the_calendar_in_every_form() {
    let folder = Folder::new();
    for dates in [
        [
            "2019-12-25",
            "2020-01-02",
            "2020-01-31 23:59:59",
            "2020-02-01",
        ],
        ["25.12.2019", "2.1.2020", "31.01.2020 18:30", "01.02.2020"],
        ["12/25/19", "1/2/20", "1/31/20 6:30 PM", "2/1/20"],
        [
            "25dec2019",
            "2 January 2020",
            "\"Jan 31, 2020\"",
            "01-Feb-20",
        ],
        [
            "2019年12月25日",
            "2020/1/2",
            "2020-01-31T23:30:00-05:00",
            "2020.02.01",
        ],
    ] {
        let rows = dates
            .iter()
            .zip([1, 2, 4, 8])
            .map(|(date, y)| format!("{y},{date}\n"));
        folder.write("d.csv", format!("y,date\n{}", String::from_iter(rows)));
        let fit = folder.json(
            r#"fit normal 'y ~ 1' d.csv --where 'date > "2019-12-31" & date <= "2020-01-31"'"#,
        );
        assert_close(&estimates(&fit)[..1], &[3.0]);
    }
    for (condition, advice) in [
        ("date > 2020-01-01", "quotes"),
        ("date > 18000", "as.numeric"),
        ("date > \"01/02/2020\"", "one day"),
    ] {
        let message = folder.refusal(
            2,
            &format!("fit normal 'y ~ 1' d.csv --where '{condition}'"),
        );
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn an_order_of_dates_is_asked_for_and_remembered() {
    let folder = Folder::new();
    folder.write(
        "d.csv",
        "y,date\n1,02/01/2020\n3,02/01/2020\n5,01/02/2020\n9,01/02/2020\n",
    );
    folder.write("new.csv", "date\n01/02/2020\n");
    assert!(
        folder
            .refusal(2, "fit normal 'y ~ date' d.csv")
            .contains("--dates dmy")
    );
    let fit = folder.json("fit normal 'y ~ date' d.csv --dates dmy --save m.json");
    assert_eq!(fit["coefficients"][1]["term"], "date2020-02-01");
    let predicted = folder.json("predict m.json --new new.csv");
    assert_close(
        &[predicted["predictions"][0]["estimate"].as_f64().unwrap()],
        &[7.0],
    );

    let trend = folder.json("fit normal 'y ~ as.numeric(date)' d.csv --dates dmy --save m.json");
    assert_close(&estimates(&trend)[1..2], &[5.0 / 30.0]);
    let simulated = folder.json("sim m.json --set date=2020-01-17");
    assert_close(
        &[simulated["quantities"][0]["estimate"].as_f64().unwrap()],
        &[4.5],
    );
}

#[test]
fn codes_stay_apart_in_new_data_too() {
    let folder = Folder::new();
    folder
        .write("d.csv", "y,code\n1,250.1\n3,250.1\n5,250.10\n9,250.10\n")
        .write("new.csv", "code\n250.10\n");
    folder.json("fit normal 'y ~ factor(code)' d.csv --save m.json");
    let predicted = folder.json("predict m.json --new new.csv");
    assert_close(
        &[predicted["predictions"][0]["estimate"].as_f64().unwrap()],
        &[7.0],
    );
}

#[test]
fn codes_stay_apart_as_groups_and_in_conditions() {
    let folder = Folder::new();
    let rows = "1,0,250.1\n3,1,250.1\n6,2,250.10\n9,3,250.10\n17,4,250.10\n";
    folder.write("d.csv", format!("y,x,code\n{rows}"));
    let sizes = |command: &str| {
        let groups = folder.json(command)["groups"].as_array().unwrap().clone();
        Vec::from_iter(
            groups
                .iter()
                .map(|own| own["observations"].as_f64().unwrap()),
        )
    };
    assert_eq!(sizes("describe d.csv y --by code"), [5.0, 2.0, 3.0]);
    assert_eq!(
        sizes("describe d.csv y --where 'code == \"250.10\"'"),
        [3.0]
    );

    // The slope of b x^2 averages 2 b x, and the groups' means of x are 1/2 and 3.
    let b = estimates(&folder.json("fit normal 'y ~ I(x^2)' d.csv --save m.json"))[1];
    let effects = folder.json("effects m.json x --by code");
    let found = effects["effects"].as_array().unwrap().iter();
    let found = Vec::from_iter(found.map(|own| own["estimate"].as_f64().unwrap()));
    assert_close(&found, &[b, 6.0 * b]);

    // A model that took the codes for numbers still finds its data unchanged.
    folder.json("fit normal 'y ~ x' d.csv --where 'code > 0' --save n.json");
    let effects = folder.json("effects n.json x --by code");
    assert_eq!(effects["effects"].as_array().unwrap().len(), 1);
}

#[test]
fn codes_stay_apart_beside_predictions() {
    let folder = Folder::new();
    let rows = "1,0,250.1\n3,1,250.10\n6,2.5,01\n9,2.50,1\n";
    folder.write("d.csv", format!("y,x,code\n{rows}"));
    folder.json("fit normal 'y ~ x' d.csv --save m.json");
    for data in ["", "--new d.csv"] {
        let kept = |names: &str, name: &str| {
            let found = folder.json(&format!("predict m.json --keep '{names}' {data}"));
            let rows = found["predictions"].as_array().unwrap().iter();
            serde_json::Value::from_iter(rows.map(|own| own["kept"][name].clone()))
        };
        let codes = serde_json::json!(["250.1", "250.10", "01", "1"]);
        assert_eq!(kept("code,x", "code"), codes);
        // What is computed with stays a number.
        assert_eq!(kept("code,x", "x"), serde_json::json!([0.0, 1.0, 2.5, 2.5]));
        assert_eq!(kept("code,code * 2", "code * 2")[1], 500.2);
    }
}

#[test]
fn statistics_count_frequencies_and_ignore_the_scale_of_sampling_weights() {
    let (mut table, mut repeated) = ("y,x,w,v\n".to_owned(), "y,x\n".to_owned());
    for row in 0..30 {
        let (y, x, w) = (row * row % 17, row * 7 % 31, row % 5);
        table += &format!("{y},{x},{w},{}\n", w as f64 / 977.0);
        repeated += &format!("{y},{x}\n").repeat(w);
    }
    let folder = Folder::new();
    folder.write("t.csv", table).write("r.csv", repeated);
    let fit = |rest: &str| {
        let model = "'scale(y) ~ poly(x, 2) + I(x > median(x))' --where 'x > mean(x) - sd(x)'";
        estimates(&folder.json(&format!("fit normal {model} {rest}")))
    };
    assert_close(&fit("t.csv --frequency-weights w"), &fit("r.csv"));
    assert_close(
        &fit("t.csv --sampling-weights w"),
        &fit("t.csv --sampling-weights v"),
    );
}

#[test]
fn parquet_keeps_ranked_levels_and_local_days() {
    let folder = Folder::new();
    for file in ["ranked_pandas", "ranked_polars"] {
        let fit = folder.json(&format!(r#"fit normal 'y ~ g' fixtures/formats/{file}.parquet --where 'g >= "mid" & t < "2020-01-02"'"#));
        assert_eq!(fit["coefficients"][1]["term"], "ghigh");
        assert_close(&estimates(&fit)[..2], &[2.0, 5.0]);
    }
}

/// Each file's values now read differently. `predictions.json` is what release 0.1.0 printed.
#[test]
fn models_of_the_first_edition_give_their_results() {
    let folder = Folder::new();
    let path = crate::run::repository().join("fixtures/real/predictions.json");
    let then: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    for (name, expected) in then.as_object().unwrap() {
        let now = folder.json(&format!("predict fixtures/real/{name}.json"));
        let numbers = |rows: &Value, key: &str| {
            Vec::from_iter(
                rows.as_array()
                    .unwrap()
                    .iter()
                    .map(|row| row[key].as_f64().unwrap()),
            )
        };
        for key in ["row", "estimate"] {
            assert_close(&numbers(&now["predictions"], key), &numbers(expected, key));
        }
    }
}
