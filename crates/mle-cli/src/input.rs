//! The arguments that name what a command reads.

use std::path::{Path, PathBuf};

use mle_data::{DateOrder, ReadOptions};
use mle_infer::Fit;

use crate::Failure;

/// Settles what a data file leaves ambiguous.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading the data")]
pub struct Reading {
    /// The character between cells, or `tab` or `space` [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<char>,

    /// The decimal mark, `.` or `,` [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal: Option<char>,

    /// A text or number that also means a missing value; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,

    /// The number of lines above the header [default: detected]
    #[arg(long, value_name = "N")]
    skip: Option<usize>,

    /// The sheet of a workbook, by name or position
    #[arg(long)]
    sheet: Option<String>,

    /// The encoding of the text, such as `windows-1252` [default: guessed]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// The order in dates such as 01/02/2024: `dmy`, `mdy` or `ymd` [default: detected]
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,

    /// Read this column as text, not as numbers or dates; may be repeated
    #[arg(long, value_name = "COLUMN")]
    text: Vec<String>,

    /// Pass over the weights that an SPSS file has switched on
    #[arg(long)]
    unweighted: bool,
}

impl From<Reading> for ReadOptions {
    fn from(reading: Reading) -> Self {
        Self {
            delimiter: reading.delimiter,
            decimal: reading.decimal,
            missing: reading.missing,
            skip: reading.skip,
            sheet: reading.sheet,
            encoding: reading.encoding,
            dates: reading.dates,
            text: reading.text,
            unweighted: reading.unweighted,
            ..Self::default()
        }
    }
}

/// Keeps the panic of another library's decoder off the terminal: it is reported as a damaged file.
pub fn hush_decoders() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !mle_data::is_decoding() {
            report(panic);
        }
    }));
}

fn delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => text
            .parse()
            .map_err(|_| "expected one character, `tab` or `space`"),
    }
}

/// The model in a file, or that which another program passed under this name.
pub fn load(path: impl AsRef<Path>) -> Result<Fit, mle_infer::Error> {
    crate::embedded::session::model(path.as_ref()).map_or_else(|| Fit::load(path), Ok)
}

/// A saved model and the place of its data.
#[derive(clap::Args)]
pub struct SavedModel {
    /// A model saved by `mle fit --save`
    pub model: PathBuf,

    /// Where the model's data are now, if they have moved
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
}

impl SavedModel {
    pub fn load(&self) -> Result<Fit, Failure> {
        let fit = load(&self.model)?;
        Ok(self.data.iter().fold(fit, Fit::with_data_at))
    }

    /// The files that a command on this model reads.
    pub fn inputs<'p>(&'p self, fit: &'p Fit) -> impl Iterator<Item = &'p Path> {
        [self.model.as_path()].into_iter().chain(fit.data_path())
    }
}
