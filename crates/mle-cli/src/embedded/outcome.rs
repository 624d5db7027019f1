//! What a command would have printed.

use std::sync::Arc;

use clap::{Args, FromArgMatches};
use mle_infer::Fit;
use mle_report::figure::Figure;
use mle_report::{Format, Report};

use super::Call;
use super::session::{Asked, Session};
use crate::plot::Plot;
use crate::{Failure, Output};

/// A command's result, in each of its forms.
pub struct Outcome(Session);

impl Outcome {
    pub(super) fn new(session: Session) -> Self {
        Self(session)
    }

    /// That of `show` for a model.
    pub fn of_fit(fit: Fit) -> Result<Self, Failure> {
        let call = Call::parse(&["show", "model"].map(str::to_owned))?;
        call.run(vec![("model".to_owned(), Arc::new(fit))])
    }

    /// The warnings, in words.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// The model, if the command fitted one.
    pub fn fit(&self) -> Option<&Arc<Fit>> {
        self.0.fit.as_ref()
    }

    /// The text of a command that prints a file, and has no other form.
    pub fn verbatim(&self) -> Option<&[u8]> {
        self.0.verbatim.as_deref()
    }

    /// What `--json` prints.
    pub fn json(&self) -> Result<String, Failure> {
        self.form(Asked::Json, Format::Text, "JSON form", |own| &own.json)
    }

    /// The report, as it is made for a format: a long text table is cut short.
    pub fn report(&self, format: Format) -> Result<Report, Failure> {
        self.form(Asked::Report, format, "table", |own| &own.report)
    }

    /// The figure, finished by the arguments of a plot. These name a file, whose extension gives
    /// the format of the bytes. It is written only if `is_saved`.
    pub fn plot(&self, arguments: &[String], is_saved: bool) -> Result<Vec<u8>, Failure> {
        let parser = Plot::augment_args(clap::Command::new("plot").no_binary_name(true));
        let plot = Plot::from_arg_matches(&parser.try_get_matches_from(arguments)?)?;
        let figure: Figure = self.form(Asked::Figure, Format::Text, "plot", |own| &own.figure)?;
        match is_saved {
            true => plot.draw(|| Ok(figure)).map(|()| Vec::new()),
            false => plot.render(figure),
        }
    }

    fn form<T: Clone>(
        &self,
        asked: Asked,
        format: Format,
        name: &str,
        part: impl Fn(&Session) -> &Option<Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let made = (self.0.showing.as_ref()).map(|showing| {
            Session::new(asked, Vec::new()).record(|| showing(&Output::in_format(format)))
        });
        let found = part(made.transpose()?.as_ref().unwrap_or(&self.0)).clone();
        found.unwrap_or_else(|| Err(Failure::usage(format!("this result has no {name}"))))
    }
}
