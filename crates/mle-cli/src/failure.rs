//! How a command ends when it has no result.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::output::use_colour;
use crate::translate;

/// The exit statuses other than success.
#[derive(Clone, Copy, Debug)]
pub enum Status {
    /// The arguments or the data are at fault.
    BadInput = 2,
    /// The data have no estimate.
    NoEstimate = 3,
}

/// Why a command has no result.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Its kind.
    pub status: Status,
    /// Its name, for programs.
    pub code: &'static str,
    /// What is wrong, for people.
    pub message: String,
    /// The text at fault, and the bytes of it to underline.
    pub location: Option<(String, Range<usize>)>,
}

impl Failure {
    pub(crate) fn bad_input(code: &'static str, message: impl Display) -> Self {
        Self {
            status: Status::BadInput,
            code,
            message: message.to_string(),
            location: None,
        }
    }

    pub(crate) fn usage(message: impl Display) -> Self {
        Self::bad_input("usage", message)
    }

    /// Prints the failure for people on stderr, and under `--json` for programs on stdout too.
    pub(crate) fn report(&self, json: bool) -> u8 {
        let title = Level::ERROR.primary_title(&self.message);
        let group = match &self.location {
            Some((text, span)) => title.element(
                Snippet::source(text).annotation(AnnotationKind::Primary.span(span.clone())),
            ),
            None => annotate_snippets::Group::with_title(title),
        };
        let renderer = if use_colour(&io::stderr()) {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        // There is nowhere left to report a failure to write.
        let _ = writeln!(io::stderr(), "{}", renderer.render(&[group]));
        if json {
            self.print_json();
        }
        self.status as u8
    }

    fn print_json(&self) {
        let _ = writeln!(
            io::stdout(),
            "{}",
            serde_json::json!({"error": {"code": self.code, "message": self.message}})
        );
    }
}

/// Prints help, the version, or what was wrong with the arguments.
pub fn report_usage(error: clap::Error, arguments: &[OsString]) -> u8 {
    if let Some(advice) = translate::usage(&error) {
        return Failure::usage(advice)
            .report(arguments.iter().any(|argument| argument == "--json"));
    }
    let _ = error.print();
    if !error.use_stderr() {
        return 0;
    }
    if arguments.iter().any(|argument| argument == "--json") {
        Failure::from(error).print_json();
    }
    Status::BadInput as u8
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        let text = error.to_string();
        let mut paragraphs = text.trim_start_matches("error: ").split("\n\n");
        Self::usage(paragraphs.next().unwrap_or_default())
    }
}

impl From<mle_infer::Error> for Failure {
    fn from(error: mle_infer::Error) -> Self {
        Self {
            status: if matches!(error, mle_infer::Error::NoEstimate(_)) {
                Status::NoEstimate
            } else {
                Status::BadInput
            },
            code: error.code(),
            message: translate::message(&error),
            location: error.location().map(|(text, span)| (text.to_owned(), span)),
        }
    }
}

impl From<mle_sim::Error> for Failure {
    fn from(error: mle_sim::Error) -> Self {
        let location = error.location().map(|(text, span)| (text.to_owned(), span));
        match error {
            mle_sim::Error::Infer(error) => error.into(),
            _ => Self {
                status: if error.is_no_estimate() {
                    Status::NoEstimate
                } else {
                    Status::BadInput
                },
                location,
                ..Self::bad_input(error.code(), error)
            },
        }
    }
}

impl From<mle_report::WriteError> for Failure {
    fn from(error: mle_report::WriteError) -> Self {
        Self::bad_input("unwritable_file", error)
    }
}
