use mle_infer::{Column, Fit, Model, Role, Table, WarningCode, Weighting};
use mle_sim::{Effects, Others, Predictions, Value};

use super::{ROWS, assert_close, data, fit, numbers};

/// The average prediction for each outcome.
fn averages(fit: &Fit, quantity: &str, table: &Table) -> Vec<f64> {
    let predictions = Predictions::of(fit)
        .quantity(quantity)
        .run_on(table)
        .unwrap();
    let mut sums = vec![0.0; predictions.outcomes().map_or(1, <[_]>::len)];
    let outcomes = sums.len();
    for (index, row) in predictions.iter().enumerate() {
        sums[index % outcomes] += row.estimate.unwrap() / table.rows() as f64;
    }
    sums
}

#[test]
fn effects_are_finite_differences_of_predictions() {
    const STEP: f64 = 1e-5;
    let terms = "poly(x, 2) + x:group + flag + z + log(size):flag";
    for seed in 0..3 {
        let table = data(seed);
        let named = |family, response, rest| {
            Model::named(family, format!("{response} ~ {terms} {rest}")).unwrap()
        };
        let cases = [
            (named("normal", "y", "| z"), "variance * size + mean"),
            (named("probit", "yes", "| z"), "expected"),
            (named("poisson", "count", "+ offset(log(size))"), "prob(1)"),
            (named("zip", "inflated", "| z"), "cdf(2)"),
            (
                named("tobit", "y", "| z").with(Role::Left, "limit"),
                "expected",
            ),
            (
                named("weibull", "time", "| z"),
                "survival(1.5) - quantile(0.25)",
            ),
            (named("oprobit", "grade", ""), "expected"),
            (named("mlogit", "grade", ""), "expected"),
        ];
        for (model, quantity) in cases {
            let fit = model.fit(&table).unwrap();
            let effects = Effects::of(&fit).quantity(quantity).run().unwrap().effects;
            assert!(effects.len() >= 6);
            for same in
                effects.chunk_by(|a, b| (&a.variable, &a.contrast) == (&b.variable, &b.contrast))
            {
                let name = &*same[0].variable;
                let (columns, width) = match same[0].contrast.split_once(" - ") {
                    Some((to, from)) if name == "group" => (
                        [from, to].map(|level| Column::text(name, [level; ROWS])),
                        1.0,
                    ),
                    Some(_) => (
                        [0.0, 1.0].map(|x| Column::numbers(name, vec![x; ROWS])),
                        1.0,
                    ),
                    None => {
                        let shifted = |by| numbers(&table, name).iter().map(|x| x + by).collect();
                        (
                            [-STEP, STEP].map(|by| Column::numbers(name, shifted(by))),
                            2.0 * STEP,
                        )
                    }
                };
                let [from, to] = columns
                    .map(|column| averages(&fit, quantity, &table.clone().with_column(column)));
                for ((effect, from), to) in same.iter().zip(from).zip(to) {
                    assert_close(effect.estimate, (to - from) / width, 1e-5);
                }
            }
        }
    }
}

#[test]
fn every_route_gives_the_same_standard_error() {
    let table = data(7);
    let of = |formula, quantity| {
        let fit = fit("lognormal", formula, &table);
        Effects::of(&fit)
            .quantity(quantity)
            .variable("z")
            .run()
            .unwrap()
            .effects
            .remove(0)
    };
    let exact = "pnorm((mean - log(2)) / exp(log_sigma))";
    let plain = of("time ~ x + z | z", exact);
    for other in [
        of("time ~ x + I(2 * z) | z", exact),
        of("time ~ x + z | z", "survival(2)"),
    ] {
        assert_close(other.estimate, plain.estimate, 1e-6);
        assert_close(other.std_error, plain.std_error, 1e-5);
    }
}

#[test]
fn groups_and_weights_average_the_right_rows() {
    let table = data(8);
    let model = Model::named("poisson", "count ~ x")
        .unwrap()
        .only_where("cell > 0");
    let fit = model
        .weights(Weighting::Frequency, "weight")
        .fit(&table)
        .unwrap();
    let effects = Effects::of(&fit)
        .by("flag")
        .columns_from(&table)
        .run()
        .unwrap()
        .effects;
    let [x, weight, flag, cell] = ["x", "weight", "flag", "cell"].map(|name| numbers(&table, name));
    let (a, b) = (fit.values()[0], fit.values()[1]);
    assert_eq!(effects.len(), 2);
    for (effect, group) in effects.iter().zip([0.0, 1.0]) {
        let rows = || (0..ROWS).filter(|&row| flag[row] == group && cell[row] > 0.0);
        let total: f64 = rows()
            .map(|row| weight[row] * b * (a + b * x[row]).exp())
            .sum();
        assert_eq!(effect.group, Some(Value::Number(group)));
        assert_close(
            effect.estimate,
            total / rows().map(|row| weight[row]).sum::<f64>(),
            1e-12,
        );
    }
}

#[test]
fn at_the_means_a_transform_is_of_the_mean_and_a_factor_has_its_shares() {
    let table = data(9);
    let fit = fit("poisson", "count ~ log(size) + group", &table);
    let effect = &Effects::of(&fit)
        .others(Others::Mean)
        .run()
        .unwrap()
        .effects[0];
    let (b, size) = (
        fit.values(),
        numbers(&table, "size").iter().sum::<f64>() / ROWS as f64,
    );
    let mean = (b[0] + b[1] * size.ln() + (b[2] + b[3]) / 3.0).exp();
    assert_close(effect.estimate, mean * b[1] / size, 1e-12);
}

#[test]
fn a_variable_without_a_derivative_is_never_a_silent_zero() {
    let table = data(10);
    let twice = Column::numbers(
        "twice",
        numbers(&table, "z").iter().map(|z| 2.0 * z).collect(),
    );
    let fit = fit(
        "normal",
        "y ~ I(cell > 2) + z + twice | size",
        &table.with_column(twice),
    );
    let effects = Effects::of(&fit).run().unwrap();
    let [step, _, collinear, unrelated] = &effects.effects[..] else {
        panic!("{effects:?}");
    };
    assert_eq!(step.contrast, "6 - 0");
    assert_close(step.estimate, fit.values()[1], 1e-12);
    assert_close(step.std_error, fit.std_error(1), 1e-12);
    assert_eq!(
        (collinear.estimate, unrelated.estimate, unrelated.p_value),
        (None, Some(0.0), None)
    );
    let codes = effects.warnings.iter().map(|warning| warning.code);
    assert!(codes.eq([
        WarningCode::NoDerivative,
        WarningCode::Collinear,
        WarningCode::Collinear,
        WarningCode::NoEffect
    ]));
}

#[test]
fn a_mean_that_does_not_exist_has_no_effects() {
    let table = data(11);
    let heavy = Column::numbers(
        "time",
        numbers(&table, "y")
            .iter()
            .map(|y| (4.0 * y).exp())
            .collect(),
    );
    let fit = fit("loglogistic", "time ~ x + flag", &table.with_column(heavy));
    let effects = Effects::of(&fit).run().unwrap();
    assert!(
        effects
            .effects
            .iter()
            .all(|effect| effect.estimate.is_none() && effect.std_error.is_none())
    );
    assert_eq!(effects.warnings[0].code, WarningCode::UndefinedQuantity);
    assert!(Effects::of(&fit).quantity("median").run().unwrap().effects[0].estimate > Some(0.0));
}
