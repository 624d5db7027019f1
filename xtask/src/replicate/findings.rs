//! What a replication hands back.

use mle_report::{Cell, Column, Figure, Report, Table};
use mle_sim::study::Results;

use super::check::{Check, Expected, Ours};

/// A replication's verdicts, and the prose, tables and figures that show them.
#[derive(Debug)]
pub struct Findings {
    pub(super) introduction: Report,
    pub(super) exhibits: Vec<Exhibit>,
    checks: Vec<Check>,
}

/// A table or a figure, with the name of its file.
#[derive(Debug)]
pub(super) enum Exhibit {
    Table(&'static str, Report),
    Figure(&'static str, Figure, &'static str),
}

impl Findings {
    /// Starts with a few paragraphs on what is done.
    pub(super) fn about(paragraphs: &[&str]) -> Self {
        Self {
            introduction: paragraphs.iter().fold(Report::new(), Report::paragraph),
            exhibits: Vec::new(),
            checks: Vec::new(),
        }
    }

    pub(super) fn check(
        &mut self,
        what: impl Into<String>,
        ours: impl Into<Ours>,
        expected: Expected,
    ) -> &mut Check {
        self.checks
            .push_mut(Check::new(what.into(), ours.into(), expected))
    }

    /// A study's figures describe only the fits that succeeded, so all of them must.
    pub(super) fn check_complete(&mut self, results: &Results) {
        let used = results.performance.iter().map(|row| row.used).min();
        let failed: usize = results.failures.iter().map(|cause| cause.count).sum();
        let lost = used.map(|used| failed.max(results.replicates - used));
        self.check("Failed fits", lost, Expected::Theory(0.0));
    }

    pub(super) fn table(&mut self, name: &'static str, table: impl Into<Report>) {
        self.exhibits.push(Exhibit::Table(name, table.into()));
    }

    pub(super) fn figure(
        &mut self,
        name: &'static str,
        figure: impl Into<Figure>,
        caption: &'static str,
    ) {
        let figure = Exhibit::Figure(name, figure.into(), caption);
        self.exhibits.push(figure);
    }

    /// Every result that was judged.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    pub(super) fn verdicts(&self) -> Table {
        let column = |header: &str| Column::new(header).csv_name(header.to_lowercase());
        let mut table = Table::new(["Result", "Basis", "Expected", "Ours", "Verdict"].map(column));
        for check in &self.checks {
            table.row(check.columns().map(Cell::from));
        }
        table
    }
}
