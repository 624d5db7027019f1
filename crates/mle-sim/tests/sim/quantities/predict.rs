use mle_infer::{Column, Level, Model, Table, WarningCode};
use mle_sim::Predictions;

use super::{ROWS, assert_close, data, fit, numbers};

#[test]
fn standard_errors_match_the_full_quadratic_form_with_wide_factors() {
    let table = data(1);
    let fit = fit(
        "poisson",
        "count ~ x * factor(cell) + offset(log(size))",
        &table,
    );
    let (vcov, design) = (
        fit.vcov(),
        fit.layout()
            .recipes()
            .next()
            .unwrap()
            .build(&table)
            .unwrap(),
    );
    for (row, found) in Predictions::of(&fit).run().unwrap().iter().enumerate() {
        let x = design.row(row);
        let index: f64 = x.iter().zip(fit.values()).map(|(x, b)| x * b).sum();
        let mean = index.exp() * numbers(&table, "size")[row];
        let pairs = (0..x.len()).flat_map(|a| (0..x.len()).map(move |b| (a, b)));
        let spread = pairs
            .map(|(a, b)| x[a] * vcov[(a, b)] * x[b])
            .sum::<f64>()
            .sqrt();
        assert_close(found.estimate, mean, 1e-12);
        assert_close(found.std_error, mean * spread, 1e-10);
        assert_close(
            found.conf_low,
            mean * (-Level::default().z() * spread).exp(),
            1e-10,
        );
    }
}

#[test]
fn quantities_from_the_distribution_match_their_expressions_in_any_units() {
    for unit in [1e-6, 1.0, 1e6] {
        let table = data(2);
        let scaled = Column::numbers("y", numbers(&table, "y").iter().map(|y| y * unit).collect());
        let fit = fit("normal", "y ~ x + group | z", &table.with_column(scaled));
        let pairs = [
            (
                "quantile(0.9)".to_owned(),
                "mean + qnorm(0.9) * exp(log_variance / 2)".to_owned(),
                unit,
            ),
            (
                format!("survival({unit})"),
                format!("pnorm((mean - {unit}) / sqrt(variance))"),
                1.0,
            ),
        ];
        for (numerical, exact, unit) in pairs {
            let [numerical, exact] =
                [numerical, exact].map(|text| Predictions::of(&fit).quantity(text).run().unwrap());
            for (found, expected) in numerical.iter().zip(exact.iter()) {
                assert_close(
                    found.estimate.unwrap() / unit,
                    expected.estimate.unwrap() / unit,
                    1e-9,
                );
                assert_close(
                    found.std_error.unwrap() / unit,
                    expected.std_error.unwrap() / unit,
                    1e-5,
                );
            }
        }
    }
}

#[test]
fn the_probability_of_a_count_is_poissons() {
    let fit = fit("poisson", "count ~ x", &data(3));
    let (means, twos) = (
        Predictions::of(&fit).run().unwrap(),
        Predictions::of(&fit).quantity("prob(2)").run().unwrap(),
    );
    for (mean, two) in means.iter().zip(twos.iter()) {
        let mean = mean.estimate.unwrap();
        assert_close(two.estimate, (-mean).exp() * mean * mean / 2.0, 1e-12);
    }
    let medians = Predictions::of(&fit).quantity("median").run().unwrap();
    assert!(
        medians
            .iter()
            .all(|row| row.estimate.is_some() && row.std_error.is_none())
    );
    assert_eq!(medians.warnings[0].code, WarningCode::NoDerivative);
}

#[test]
fn rows_with_missing_values_keep_their_places() {
    let fit = fit("normal", "y ~ x + group | z", &data(4));
    let new = Table::new(vec![
        Column::numbers("x", vec![f64::NAN, 1.0, 1.0, 1.0]),
        Column::text("group", [Some("e f"), None, Some("e f"), Some("e f")]),
        Column::numbers("z", vec![0.0, 0.0, f64::NAN, 0.0]),
    ])
    .unwrap();
    let predictions = Predictions::of(&fit).run_on(&new).unwrap();
    let known = predictions
        .iter()
        .map(|row| (row.row, row.estimate.is_some(), row.pred_low.is_some()));
    assert!(known.eq([
        (1, false, false),
        (2, false, false),
        (3, true, false),
        (4, true, true)
    ]));
    let values = fit.values();
    assert_close(
        predictions.iter().last().unwrap().estimate,
        values[0] + values[1] + values[3],
        1e-12,
    );
    assert_eq!(predictions.warnings[0].code, WarningCode::DroppedRows);
}

#[test]
fn a_custom_model_predicts_an_expression_without_its_response() {
    let model = Model::custom("log_dnorm((y - mu - (group == 'e f'))/exp(ls)) - ls");
    let fitted = model
        .equation("mu ~ x")
        .equation("ls ~ 1")
        .fit(data(5))
        .unwrap();
    let fit = mle_infer::Fit::from_json(&fitted.to_json()).unwrap();
    let new = Table::new(vec![
        Column::numbers("x", vec![2.0]),
        Column::text("group", ["e f"]),
    ])
    .unwrap();
    let refusal = Predictions::of(&fit).run_on(&new).unwrap_err().to_string();
    assert!(
        refusal.contains("`quantity`") && refusal.contains("`mu`, `ls`"),
        "{refusal}"
    );
    let predictions = Predictions::of(&fit)
        .quantity("mu + (group == 'e f')")
        .run_on(&new)
        .unwrap();
    let expected = fit.values()[0] + 2.0 * fit.values()[1] + 1.0;
    assert_close(predictions.iter().next().unwrap().estimate, expected, 1e-12);
}

#[test]
fn probabilities_of_categories_add_to_one() {
    let predictions = Predictions::of(&fit("ologit", "grade ~ x + z", &data(6)))
        .run()
        .unwrap();
    assert_eq!(predictions.iter().len(), 4 * ROWS);
    assert_close(
        predictions
            .iter()
            .filter_map(|row| row.estimate)
            .sum::<f64>(),
        ROWS as f64,
        1e-12,
    );
    assert!(
        predictions
            .iter()
            .all(|row| row.conf_low > Some(0.0) && row.conf_high < Some(1.0))
    );
}
