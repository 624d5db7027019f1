//! The report of a model's checks.

mod csv;
#[cfg(feature = "plots")]
mod figure;

use mle_infer::setting::FOLDS;
use mle_sim::diagnose::{
    Calibration, Classification, Coverage, CoverageGroup, CrossValidation, Diagnosis, Frequency,
    Grouping, Residuals, Survival,
};

use crate::{Cell, Column, Report, Table};

#[cfg(feature = "plots")]
pub use figure::diagnosis_figure;

/// The most folds that are listed one by one, failures aside.
const FOLDS_SHOWN: usize = 20;

/// A table for each check that suits the model.
pub fn diagnosis(found: &Diagnosis) -> Report {
    let mut report = Report::new().heading(format!(
        "Checks of a {} model, {} observations",
        found.family, found.nobs
    ));
    let tables = [
        term_tests(
            &found.proportional_hazards,
            "Proportional hazards",
            "A small p says that a term's effect changes with time. Score tests, on the Kaplan-Meier scale of time.",
        ),
        found.survival.as_ref().map(kaplan_meier),
        term_tests(
            &found.parallel_lines,
            "Parallel lines",
            "A small p says that a term's slope differs between cut points. Score tests.",
        ),
        found.residuals.as_ref().map(residuals),
        found.coverage.as_ref().map(coverage),
        found.classification.as_ref().map(confusion),
        accuracy(found),
        match &found.calibration[..] {
            [only] => Some(calibration(only)),
            _ => None,
        },
        (!found.frequencies.is_empty()).then(|| frequencies(&found.frequencies)),
        found.influence.as_ref().map(influence),
        found.cross_validation.as_ref().map(folds),
    ];
    if tables.iter().all(Option::is_none) {
        report = report.paragraph(format!(
            "This family offers no check but cross-validation; see {FOLDS}."
        ));
    }
    let report = tables.into_iter().flatten().fold(report, Report::table);
    report.csv_table(csv::table(found))
}

/// A number of observations, which weights may have made fractional.
fn count(value: f64) -> Cell {
    let is_whole = (value - value.round()).abs() < 1e-6;
    Cell::Fixed(value, u8::from(!is_whole))
}

fn percent(share: f64) -> Cell {
    Cell::Fixed(100.0 * share, 1)
}

fn term_tests(tests: &[mle_infer::TermTest], title: &str, note: &str) -> Option<Table> {
    let mut table = Table::new(["Term", "Chi-squared", "df", "p"]).title(title);
    for own in tests {
        let (statistic, df) = (Cell::Fixed(own.statistic, 2), own.df as u64);
        table.row([
            own.term.as_str().into(),
            statistic,
            df.into(),
            Cell::PValue(own.p_value),
        ]);
    }
    table.footnote(note);
    (!tests.is_empty()).then_some(table)
}

/// A few steps of the first few curves.
fn kaplan_meier(survival: &Survival) -> Table {
    const SHOWN: usize = 6;
    let interval = format!("{} interval", survival.level);
    let mut table = Table::new(["Time", "At risk", "Survival", &interval]).title("Kaplan-Meier");
    for curve in survival.kaplan_meier.iter().take(SHOWN) {
        if let Some(stratum) = &curve.stratum {
            table.section(stratum);
        }
        let every = curve.steps.len().div_ceil(SHOWN).max(1);
        for step in curve.steps.iter().rev().step_by(every).rev() {
            let interval =
                (step.conf_low.zip(step.conf_high)).map(|(low, high)| Cell::Interval(low, high));
            table.row([
                step.time.into(),
                count(step.at_risk),
                Cell::Fixed(step.survival, 3),
                interval.into(),
            ]);
        }
    }
    if survival.kaplan_meier.len() > SHOWN {
        table.footnote(format!(
            "These are the first {SHOWN} of {} strata.",
            survival.kaplan_meier.len()
        ));
    }
    table
}

fn influence(influence: &mle_infer::Influence) -> Table {
    let columns = [
        "Row",
        "Cook's distance",
        "Leverage",
        "Moves most",
        "DFBETAS",
    ];
    let mut table = Table::new(columns).title("The most influential rows");
    for own in &influence.rows {
        table.row([
            own.row.into(),
            own.cooks_distance.into(),
            own.leverage.into(),
            (&own.term).into(),
            own.dfbetas.into(),
        ]);
    }
    table.footnote(format!(
        "The mean leverage is {}. DFBETAS is what the row adds to that coefficient, in standard errors.",
        Cell::from(influence.mean_leverage)
    ));
    table
}

fn residuals(residuals: &Residuals) -> Table {
    let moments = residuals.moments;
    let mut table = Table::new(["", "Observed", "Expected"]).title("Quantile residuals");
    for (name, value, normal) in [
        ("Mean", moments.mean, 0.0),
        ("Standard deviation", moments.sd, 1.0),
        ("Skewness", moments.skewness, 0.0),
        ("Excess kurtosis", moments.excess_kurtosis, 0.0),
    ] {
        table.row([name.into(), Cell::Fixed(value, 3), Cell::Fixed(normal, 0)]);
    }
    table
}

fn grouping(coverage: &Coverage) -> &'static str {
    match coverage.grouped_by {
        Grouping::Spread => "Spread",
        Grouping::Fitted => "Fitted value",
    }
}

/// The groups of a coverage if there are several, and then the whole.
fn named_groups(coverage: &Coverage) -> impl Iterator<Item = (&'static str, &CoverageGroup)> {
    let names: &[_] = match coverage.groups.len() {
        3 => &["Low", "Middle", "High"],
        2 => &["Low", "High"],
        _ => &[],
    };
    let groups = names.iter().copied().zip(&coverage.groups);
    groups.chain([("All", &coverage.overall)])
}

fn coverage(coverage: &Coverage) -> Table {
    let mut table = Table::new([
        grouping(coverage),
        "Observations",
        "Mean width",
        "Inside, %",
        "Expected, %",
    ])
    .title(format!(
        "Coverage of {} prediction intervals",
        coverage.level
    ));
    for (name, group) in named_groups(coverage) {
        table.row([
            name.into(),
            count(group.count),
            group.width.into(),
            percent(group.observed),
            percent(group.expected),
        ]);
    }
    if coverage.overall.expected > coverage.level.get() + 5e-4 {
        table.footnote("More is expected than the level, since an interval's ends have probability of their own.");
    }
    table
}

fn confusion(found: &Classification) -> Table {
    let predicted = found.outcomes.iter();
    let predicted = predicted.map(|outcome| Column::new("Predicted").subtitle(outcome));
    let columns = [Column::new("Observed")].into_iter().chain(predicted);
    let mut table = Table::new(columns).title("Outcomes against the likeliest");
    for (outcome, counts) in found.outcomes.iter().zip(&found.confusion) {
        table.row(
            [outcome.into()]
                .into_iter()
                .chain(counts.iter().copied().map(count)),
        );
    }
    table
}

fn accuracy(found: &Diagnosis) -> Option<Table> {
    let shares = found.classification.as_ref()?;
    let mut table = Table::new(["", "Value"]).title("Accuracy");
    let guess = format!("Correct by always guessing {}, %", shares.modal_outcome);
    table.row(["Correctly predicted, %".into(), percent(shares.correct)]);
    table.row([guess.into(), percent(shares.modal_correct)]);
    if let Some(reduction) = shares.error_reduction {
        table.row(["Reduction in error, %".into(), percent(reduction)]);
    }
    if let Some(roc) = &found.discrimination {
        table.row(["Area under the ROC curve".into(), Cell::Fixed(roc.auc, 3)]);
        table.row(["Brier score".into(), Cell::Fixed(roc.brier, 3)]);
    }
    Some(table)
}

fn calibration(curve: &Calibration) -> Table {
    let mut table = Table::new(["Group", "Size", "Fitted probability", "Observed share"])
        .title(format!("Calibration of the outcome {}", curve.outcome));
    for (group, number) in curve.groups.iter().zip(1_u64..) {
        let (expected, observed) = (group.expected.into(), group.observed.into());
        table.row([number.into(), count(group.count), expected, observed]);
    }
    table
}

fn frequencies(bins: &[Frequency]) -> Table {
    let mut table = Table::new(["Outcome", "Observed", "Expected"]).title("Frequencies");
    for bin in bins {
        let outcome = bin.outcome.as_str().into();
        table.row([outcome, count(bin.observed), Cell::Fixed(bin.expected, 1)]);
    }
    table
}

fn folds(found: &CrossValidation) -> Table {
    let folds = found.folds.len();
    let mut table = Table::new(["Fold", "Size", "Out of sample", "In sample"])
        .title(format!("Log-likelihood in {folds} folds"));
    let fixed = |value: Option<f64>, decimals| value.map(|x| Cell::Fixed(x, decimals)).into();
    for (fold, number) in found.folds.iter().zip(1_u64..) {
        let outcome = match fold.failure {
            Some(why) => format!("failed: {why}").into(),
            None if folds > FOLDS_SHOWN => continue,
            None => fixed(fold.loglik, 2),
        };
        let in_sample = Cell::Fixed(fold.loglik_in_sample, 2);
        table.row([
            number.to_string().into(),
            count(fold.size),
            outcome,
            in_sample,
        ]);
    }
    if found.loglik.is_some() {
        if table.row_count() > 0 {
            table.rule();
        }
        let (outside, inside) = (found.mean_loglik, found.mean_loglik_in_sample);
        table.row([
            "Total".into(),
            Cell::Empty,
            fixed(found.loglik, 2),
            fixed(found.loglik_in_sample, 2),
        ]);
        table.row([
            "Per observation".into(),
            Cell::Empty,
            fixed(outside, 4),
            fixed(inside, 4),
        ]);
    }
    if let Some(column) = &found.clustered_by {
        table.footnote(format!("Each cluster of {column} is in one fold."));
    }
    table
}
