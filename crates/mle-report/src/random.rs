//! Random effects: their variances in a fit's table, and each group's own.

use mle_infer::{Fit, Integration, Level};

use crate::{Cell, Table};

/// Adds a row for each standard deviation and correlation.
pub(crate) fn add_components(table: &mut Table, fit: &Fit, level: Level) {
    for (index, own) in fit.variance_components(level).into_iter().enumerate() {
        if index == 0 {
            table.section("random effects");
        }
        let error = match (own.std_error, own.boundary) {
            (Some(error), _) => error.into(),
            (None, true) => "boundary".into(),
            (None, false) => "fixed".into(),
        };
        let interval = own
            .conf_low
            .map(|low| Cell::Interval(low, own.conf_high.unwrap_or(f64::INFINITY)));
        table.row([
            own.name.into(),
            own.estimate.map_or("undefined".into(), Cell::from),
            error,
            Cell::Empty,
            Cell::Empty,
            interval.unwrap_or(Cell::Empty),
        ]);
    }
}

/// The groups, the integral, and the test against the model without random effects.
pub(crate) fn notes(fit: &Fit) -> Vec<String> {
    let Some(random) = fit.random_summary() else {
        return Vec::new();
    };
    let groups = random
        .groupings
        .iter()
        .map(|own| format!("{} of {}", own.levels, own.group));
    let integral = match (random.reml, random.integration) {
        (true, _) => "The likelihood is the restricted one (REML).".to_owned(),
        (_, Integration::Exact) => "The integral is exact.".to_owned(),
        (_, integration) => format!("The integral is {integration}."),
    };
    let test = random.pooled_test.map(|test| {
        let p = match test.p_value {
            ..0.001 => "p < 0.001".to_owned(),
            p => format!("p {} {p:.3}", if test.df == 1 { "=" } else { "≤" }),
        };
        format!(
            "Against no random effects, the likelihood ratio is {:.2} on {} df, {p}.",
            test.statistic, test.df
        )
    });
    let first = format!("Groups: {}. {integral}", Vec::from_iter(groups).join(", "));
    let logs = "A log_coef() is the mean of the log of a coefficient's size, and that term's sd() is of the log too.";
    let logs = (!fit.model().spec().lognormal.is_empty()).then(|| logs.to_owned());
    [first].into_iter().chain(logs).chain(test).collect()
}
