//! How a command ends when it has no result.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;
use std::process::ExitCode;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::output::use_colour;

/// The exit statuses other than success.
#[derive(Clone, Copy, Debug)]
pub enum Status {
    BadInput = 2,
    NoEstimate = 3,
}

#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    pub code: &'static str,
    pub message: String,
    /// The text at fault, and the bytes of it to underline.
    pub location: Option<(String, Range<usize>)>,
}

impl Failure {
    pub fn bad_input(code: &'static str, message: impl Display) -> Self {
        Self {
            status: Status::BadInput,
            code,
            message: message.to_string(),
            location: None,
        }
    }

    pub fn usage(message: impl Display) -> Self {
        Self::bad_input("usage", message)
    }

    /// Prints the failure for people on stderr, and under `--json` for programs on stdout too.
    pub fn report(&self, json: bool) -> ExitCode {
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
        ExitCode::from(self.status as u8)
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
pub fn report_usage(error: &clap::Error) -> ExitCode {
    let _ = error.print();
    if !error.use_stderr() {
        return ExitCode::SUCCESS;
    }
    if std::env::args_os().any(|argument| argument == "--json") {
        let text = error.to_string();
        let message = text
            .trim_start_matches("error: ")
            .split("\n\n")
            .next()
            .unwrap_or_default();
        Failure::usage(message).print_json();
    }
    ExitCode::from(Status::BadInput as u8)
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
            message: error.to_string(),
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
