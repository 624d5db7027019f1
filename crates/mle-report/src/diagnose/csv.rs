//! Every check in one long table, for other programs.

use mle_sim::diagnose::Diagnosis;

use super::named_groups;
use crate::{Cell, Table};

/// A row for each number. `expected` is what it should be, or what it is to be compared with.
pub(super) fn table(found: &Diagnosis) -> Table {
    let mut table = Table::new(["check", "item", "size", "observed", "expected"]);
    let mut add = |check: &str, item: &str, numbers: [Option<f64>; 3]| {
        let names = [check, item].map(Cell::from);
        table.row(names.into_iter().chain(numbers.map(Cell::from)));
    };
    if let Some(residuals) = &found.residuals {
        let moments = residuals.moments;
        for (name, value, normal) in [
            ("mean", moments.mean, 0.0),
            ("sd", moments.sd, 1.0),
            ("skewness", moments.skewness, 0.0),
            ("excess_kurtosis", moments.excess_kurtosis, 0.0),
        ] {
            add(
                "residuals",
                name,
                [residuals.count, value, normal].map(Some),
            );
        }
    }
    for (name, group) in found.coverage.iter().flat_map(named_groups) {
        let numbers = [group.count, group.observed, group.expected];
        add("coverage", &name.to_lowercase(), numbers.map(Some));
    }
    if let Some(shares) = &found.classification {
        for (observed, counts) in shares.outcomes.iter().zip(&shares.confusion) {
            for (predicted, &count) in shares.outcomes.iter().zip(counts) {
                let item = format!("{observed} predicted as {predicted}");
                add("confusion", &item, [None, Some(count), None]);
            }
        }
        add("accuracy", "correct", [None, Some(shares.correct), None]);
        add(
            "accuracy",
            "modal_correct",
            [None, Some(shares.modal_correct), None],
        );
        add(
            "accuracy",
            "error_reduction",
            [None, shares.error_reduction, None],
        );
    }
    if let Some(roc) = &found.discrimination {
        add("accuracy", "auc", [None, Some(roc.auc), None]);
        add("accuracy", "brier", [None, Some(roc.brier), None]);
    }
    for curve in &found.calibration {
        for group in &curve.groups {
            let numbers = [group.count, group.observed, group.expected];
            add("calibration", &curve.outcome, numbers.map(Some));
        }
    }
    for bin in &found.frequencies {
        add(
            "frequencies",
            &bin.outcome,
            [None, Some(bin.observed), Some(bin.expected)],
        );
    }
    for (check, tests) in [
        ("proportional_hazards", &found.proportional_hazards),
        ("parallel_lines", &found.parallel_lines),
    ] {
        for own in tests {
            add(
                check,
                &own.term,
                [None, Some(own.statistic), Some(own.df as f64)],
            );
            add(
                check,
                &format!("{} p_value", own.term),
                [None, Some(own.p_value), None],
            );
        }
    }
    for curve in found.survival.iter().flat_map(|own| &own.kaplan_meier) {
        let stratum = (curve.stratum.as_ref()).map_or_else(String::new, |own| format!("{own} at "));
        for step in &curve.steps {
            add(
                "kaplan_meier",
                &format!("{stratum}{}", step.time),
                [Some(step.at_risk), Some(step.survival), None],
            );
        }
    }
    for (own, all) in found
        .influence
        .iter()
        .flat_map(|all| all.rows.iter().map(move |own| (own, all)))
    {
        let row = own.row.to_string();
        add(
            "cooks_distance",
            &row,
            [None, Some(own.cooks_distance), None],
        );
        add(
            "leverage",
            &row,
            [None, Some(own.leverage), Some(all.mean_leverage)],
        );
    }
    let folds = found.cross_validation.iter().flat_map(|all| &all.folds);
    for (fold, number) in folds.zip(1_u64..) {
        let item = match fold.failure {
            Some(_) => format!("{number} (failed)"),
            None => number.to_string(),
        };
        add(
            "folds",
            &item,
            [Some(fold.size), fold.loglik, Some(fold.loglik_in_sample)],
        );
    }
    table
}
