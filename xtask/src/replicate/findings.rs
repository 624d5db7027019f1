//! What a topic hands back.

use mle_report::{Figure, Report};
use mle_sim::study::Results;

use super::check::{Check, Expected, Ours, Source};

/// A topic's checks, and its tables and figures in the order of its page.
#[derive(Debug, Default)]
pub(super) struct Findings {
    pub exhibits: Vec<Exhibit>,
    pub checks: Vec<Check>,
}

/// A table or a figure.
#[derive(Debug)]
pub(super) struct Exhibit {
    /// The name of its files.
    pub name: &'static str,
    pub heading: &'static str,
    pub caption: &'static str,
    pub content: Content,
    /// Whether the page hides it until it is asked for.
    pub is_folded: bool,
    /// As [`Check::is_walk`].
    pub is_walk: bool,
}

#[derive(Debug)]
pub(super) enum Content {
    Table(Report),
    Figure(Figure),
}

impl Exhibit {
    pub(super) fn caption(&mut self, caption: &'static str) -> &mut Self {
        self.caption = caption;
        self
    }

    pub(super) fn folded(&mut self) -> &mut Self {
        self.is_folded = true;
        self
    }

    pub(super) fn walk(&mut self) -> &mut Self {
        self.is_walk = true;
        self
    }
}

impl Findings {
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
        self.check("Failed fits", lost, Source::Design.is(0.0));
    }

    pub(super) fn table(
        &mut self,
        name: &'static str,
        heading: &'static str,
        table: impl Into<Report>,
    ) -> &mut Exhibit {
        self.exhibit(name, heading, Content::Table(table.into()))
    }

    pub(super) fn figure(
        &mut self,
        name: &'static str,
        heading: &'static str,
        figure: impl Into<Figure>,
    ) -> &mut Exhibit {
        self.exhibit(name, heading, Content::Figure(figure.into()))
    }

    fn exhibit(
        &mut self,
        name: &'static str,
        heading: &'static str,
        content: Content,
    ) -> &mut Exhibit {
        self.exhibits.push_mut(Exhibit {
            name,
            heading,
            caption: "",
            content,
            is_folded: false,
            is_walk: false,
        })
    }
}
