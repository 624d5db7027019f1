//! Where results go: a table or JSON on stdout, warnings on stderr, and files.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::Path;

use mle_report::{Format, Report};
use serde::Serialize;

use crate::Failure;
use crate::embedded::session::{self, Asked};

/// The options that every command shares.
#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print one JSON object in place of the table
    #[arg(long, global = true)]
    pub json: bool,

    /// The table's format: text, markdown, latex, html or csv
    #[arg(long, global = true, default_value = "text", conflicts_with = "json")]
    format: Format,
}

impl Output {
    pub fn in_format(format: Format) -> Self {
        let json = false;
        Self { json, format }
    }

    /// Shows a result by `showing`. Another program that has made the call keeps that, and has
    /// each form made when it is asked for, which spares a loop of calls the cost of them all.
    pub fn show(
        &self,
        showing: impl Fn(&Output) -> Result<(), Failure> + Send + Sync + 'static,
    ) -> Result<(), Failure> {
        session::with(|session| session.asked = Asked::Nothing);
        showing(self)?;
        session::with(|session| session.showing = Some(Box::new(showing)));
        Ok(())
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether the result is printed in full, as JSON or CSV.
    pub fn is_for_programs(&self) -> bool {
        self.json || self.format == Format::Csv || session::is_open()
    }

    /// Prints a result as JSON or as a report, making only the one that is asked for.
    pub fn print<J: Serialize>(
        &self,
        json: impl FnOnce() -> Result<J, Failure>,
        report: impl FnOnce() -> Result<Report, Failure>,
    ) -> Result<(), Failure> {
        if session::is_open() {
            let text = |value| serde_json::to_string(&value).map_err(Failure::usage);
            let json = session::wants(Asked::Json).then(|| json().and_then(text));
            let report = session::wants(Asked::Report).then(report);
            session::with(|session| (session.json, session.report) = (json, report));
            return Ok(());
        }
        let written = if self.json {
            let (value, mut out) = (
                json()?,
                BufWriter::with_capacity(1 << 16, io::stdout().lock()),
            );
            serde_json::to_writer(&mut out, &value)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(out))
                .and_then(|()| out.flush())
        } else {
            report()?
                .colour(use_colour(&io::stdout()))
                .whole_names(!io::stdout().is_terminal())
                .write(self.format, io::stdout().lock())
        };
        finish_writing(written)
    }

    /// Prints a file that has a format of its own.
    pub fn print_verbatim(&self, bytes: &[u8]) -> Result<(), Failure> {
        if self.json {
            return Err(Failure::usage("this command has no JSON form"));
        } else if session::with(|session| session.verbatim = Some(bytes.to_vec())).is_some() {
            return Ok(());
        }
        let mut out = io::stdout().lock();
        finish_writing(out.write_all(bytes).and_then(|()| out.flush()))
    }
}

/// A reader that has closed the pipe, as `head` does, has simply seen enough.
pub fn finish_writing(written: io::Result<()>) -> Result<(), Failure> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Failure::bad_input(
            "unwritable_file",
            format!("cannot write the output: {error}"),
        )),
        _ => Ok(()),
    }
}

pub fn warn(warnings: impl IntoIterator<Item: Display>) {
    for warning in warnings {
        if session::with(|session| session.warnings.push(warning.to_string())).is_some() {
            continue;
        }
        let _ = writeln!(
            io::stderr(),
            "warning: {}",
            warning.to_string().replace(char::is_control, " ")
        );
    }
}

pub fn use_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Refuses to write to a file that is one of the command's inputs, under any name. Its
/// [kind](mle_infer::FileKind) protects it unless the command reads what it can also write.
pub fn protect_inputs<'p>(
    target: &Path,
    inputs: impl IntoIterator<Item = &'p Path>,
) -> Result<(), Failure> {
    let is_target = |input: &Path| match input.to_str() {
        Some("-") => same_file::Handle::stdin().is_ok_and(|stdin| {
            same_file::Handle::from_path(target).is_ok_and(|target| target == stdin)
        }),
        _ => same_file::is_same_file(input, target).unwrap_or(false),
    };
    if target.is_file() && inputs.into_iter().any(is_target) {
        return Err(Failure::usage(format!(
            "`{}` is an input of this command and would be overwritten; choose another name",
            target.display()
        )));
    }
    Ok(())
}
