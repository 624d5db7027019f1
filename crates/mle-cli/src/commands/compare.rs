use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use mle_infer::{Candidate, Comparison, Fit};
use tempfile::NamedTempFile;

use crate::output::warn;
use crate::{Failure, Output};

/// Compare saved models: AIC, BIC, and a likelihood-ratio or Vuong test for each pair
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mle compare poisson.json negbin.json zip.json")]
pub struct Arguments {
    /// Two or more models of the same response in the same rows
    #[arg(value_name = "MODEL", num_args = 2.., required = true)]
    models: Vec<PathBuf>,

    /// Where the models' data are now, if they have moved
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let fits = self.models.iter().map(crate::input::load);
        let fits = fits.collect::<Result<Vec<_>, _>>()?;
        let comparison = match self.data.as_deref() {
            Some(stream) if is_stream(stream) => {
                let name = stream.display().to_string();
                let copy = copy_of(stream).map_err(|error| {
                    Failure::bad_input("unreadable_file", format!("cannot read {name}: {error}"))
                })?;
                self.compare(fits, Some(copy.path()))
                    .map_err(|failure| Failure {
                        message: (failure.message)
                            .replace(&copy.path().display().to_string(), &name),
                        ..failure
                    })?
            }
            data => self.compare(fits, data)?,
        };
        warn(&comparison.warnings);
        output.print(
            || Ok(&comparison),
            || Ok(mle_report::comparison(&comparison)),
        )
    }

    fn compare(&self, fits: Vec<Fit>, data: Option<&Path>) -> Result<Comparison, Failure> {
        let moved = |fit| data.into_iter().fold(fit, Fit::with_data_at);
        let fits: Vec<_> = fits.into_iter().map(moved).collect();
        let named = self.models.iter().zip(&fits);
        let candidates = named.map(|(path, fit)| Candidate::of(path.display().to_string(), fit));
        Ok(Comparison::of(&candidates.collect::<Result<Vec<_>, _>>()?)?)
    }
}

/// Whether the data can be read only once, as standard input and pipes can.
fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || (path.exists() && !path.is_file() && !path.is_dir())
}

/// A stream's bytes in a file, from which each model can read its own columns in its own way.
fn copy_of(stream: &Path) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::new()?;
    match stream.to_str() {
        Some("-") => io::copy(&mut io::stdin().lock(), &mut copy)?,
        _ => io::copy(&mut File::open(stream)?, &mut copy)?,
    };
    Ok(copy)
}
