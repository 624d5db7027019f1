//! The tables of tests, derived quantities and comparisons.

use mle_infer::{Comparison, Derived, Information, Reference, TestKind, Tests};

use crate::{Cell, Column, Report, Table};

/// A heading lists this many restrictions at most.
const MOST_LISTED: usize = 12;

fn name(test: TestKind) -> Cell {
    match test {
        TestKind::Wald => "Wald",
        TestKind::Lr => "Likelihood ratio",
        TestKind::Lm => "Lagrange multiplier",
        TestKind::Vuong => "Vuong",
    }
    .into()
}

/// The tests of one hypothesis, side by side.
pub fn tests(tests: &Tests) -> Report {
    let denominator = tests.tests.iter().find_map(|test| test.denominator_df);
    let mut table = Table::new([
        Column::new("Test").csv_name("test"),
        Column::new(if denominator.is_some() {
            "F"
        } else {
            "Chi-squared"
        })
        .csv_name("statistic"),
        Column::new("df"),
        Column::new("p").csv_name("p_value"),
    ]);
    for test in &tests.tests {
        table.row([
            name(test.test),
            test.statistic.into(),
            Cell::Count(test.df as u64),
            Cell::PValue(test.p_value),
        ]);
        match test.information {
            Some(Information::Expected) => table.footnote("The Lagrange multiplier uses the expected information."),
            Some(Information::OuterProduct) => table.footnote(
                "The Lagrange multiplier uses the outer product of scores, because the model defines no expected information. It tends to reject too often in small samples.",
            ),
            Some(Information::Observed) => table.footnote("The Lagrange multiplier uses the observed information."),
            None => &mut table,
        };
    }
    if let Some(df) = denominator {
        let df = if df.is_finite() {
            ((df * 10.0).round() / 10.0).to_string()
        } else {
            "infinite".to_owned()
        };
        table.footnote(format!("The denominator has {df} degrees of freedom."));
    }
    let (listed, rest) = tests
        .restrictions
        .split_at(tests.restrictions.len().min(MOST_LISTED));
    let more = if rest.is_empty() {
        String::new()
    } else {
        format!(" and {} more", rest.len())
    };
    let report = Report::new()
        .heading(format!("Test of {}{more}", listed.join(", ")))
        .table(table);
    match tests.loglik_restricted {
        Some(loglik) => report.facts([("Restricted log-likelihood", Cell::Fixed(loglik, 3))]),
        None => report,
    }
}

/// A function of the parameters with its standard error.
pub fn derived(derived: &Derived) -> Report {
    let Derived {
        expression,
        estimate,
        uncertainty,
        level,
        ..
    } = derived;
    let mut table = Table::new([
        Column::new("").csv_name("expression"),
        Column::new("Estimate").csv_name("estimate"),
        Column::new("Std. error").csv_name("std_error"),
        Column::new(if uncertainty.df.is_some() { "t" } else { "z" })
            .csv_name("statistic")
            .decimals(2),
        Column::new("p").csv_name("p_value"),
        Column::new(format!("{level} interval")).csv_name("conf"),
    ]);
    table.row([
        expression.into(),
        (*estimate).into(),
        uncertainty.std_error.into(),
        uncertainty.statistic.into(),
        Cell::PValue(uncertainty.p_value),
        Cell::Interval(uncertainty.conf_low, uncertainty.conf_high),
    ]);
    table.footnote("Standard error by the delta method. The test is against zero.");
    table.into()
}

/// Models' information criteria, then the tests between them.
pub fn comparison(comparison: &Comparison) -> Report {
    let mut table = Table::new([
        Column::new("Model").csv_name("file"),
        Column::new("Family").csv_name("family"),
        Column::new("Log-likelihood").csv_name("loglik").decimals(3),
        Column::new("df"),
        Column::new("AIC").csv_name("aic").decimals(2),
        Column::new("BIC").csv_name("bic").decimals(2),
    ])
    .title("Models");
    for model in &comparison.models {
        table.row([
            (&model.file).into(),
            (&model.family).into(),
            model.loglik.into(),
            Cell::Count(model.df as u64),
            model.aic.unwrap_or(f64::NAN).into(),
            model.bic.unwrap_or(f64::NAN).into(),
        ]);
    }
    table.footnote("Lower AIC and BIC are better.");
    let report = Report::new().table(table);
    if comparison.tests.is_empty() {
        report
    } else {
        report.table(pair_tests(comparison))
    }
}

fn pair_tests(comparison: &Comparison) -> Table {
    let mut table = Table::new([
        Column::new("First").csv_name("first"),
        Column::new("Second").csv_name("second"),
        Column::new("Test").csv_name("test"),
        Column::new("Statistic").csv_name("statistic").decimals(3),
        Column::new("df"),
        Column::new("p").csv_name("p_value"),
        Column::new("Distribution").csv_name("reference"),
    ])
    .title("Tests");
    let mut notes = Vec::new();
    for test in &comparison.tests {
        let (reference, note) = explain(test.reference);
        let [first, second] = test
            .models
            .map(|position| (&comparison.models[position].file).into());
        table.row([
            first,
            second,
            name(test.test),
            test.statistic.into(),
            test.df.map_or(Cell::Empty, |df| Cell::Count(df as u64)),
            test.p_value.map_or(Cell::Empty, Cell::PValue),
            reference.into(),
        ]);
        if !notes.contains(&note) {
            notes.push(note);
            table.footnote(note);
        }
    }
    table
}

fn explain(reference: Reference) -> (&'static str, &'static str) {
    match reference {
        Reference::ChiSquared => (
            "chi-squared",
            "Chi-squared: the first model is a special case of the second, and a small p rejects it.",
        ),
        Reference::Mixture => (
            "mixture",
            "Mixture: the first model lies on an edge of the second, so p averages chi-squared with df and df - 1. A small p rejects the first.",
        ),
        Reference::MixtureBound => (
            "bound",
            "Bound: the first model lies on several edges of the second, and the true p is at most the one shown.",
        ),
        Reference::Unknown => (
            "unknown",
            "Unknown: some parameters of the second model are not identified where it becomes the first.",
        ),
        Reference::Normal => (
            "normal",
            "Normal: the models are not nested. A positive statistic favours the first. It is not corrected for the number of parameters.",
        ),
    }
}
