//! Fits of files larger than memory, which are read again for each pass.
//!
//! The reader settles the file's column types in a first pass. Further ones learn the constants of
//! statistics (`constants`), and count the rows and find every level (`survey`). The likelihood's
//! sample then replays the file (`replay`), and the ordinary estimator runs on it unchanged.

mod budget;
mod constants;
mod replay;
mod survey;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use mle_data::{ReadOptions, Source, Table};

use super::frame::Usable;
use super::parsed::Parsed;
use crate::{Error, Fit, Model, ModelError, Vcov};
use replay::Replay;
use survey::Survey;

pub use budget::Memory;

/// The data of a model: in memory if they fit, and otherwise still in their file.
#[derive(Debug)]
pub enum Rows {
    /// The columns that the model uses.
    Loaded(Table),
    /// The file, which is too large to hold.
    Streamed(Source),
}

impl Model {
    /// Reads the columns of a file that this model uses, unless a fit of them would need more than
    /// `memory`. By default that is what the machine has free.
    pub fn open(
        &self,
        path: impl AsRef<Path>,
        options: &ReadOptions,
        memory: Option<Memory>,
    ) -> Result<Rows, Error> {
        let (path, parsed) = (path.as_ref(), Parsed::of(self)?);
        let options = parsed.reading(options);
        let memory = memory.or_else(|| Memory::free_if_short_for(path));
        let most = |columns| memory.map_or(usize::MAX, |memory| memory.rows_of(columns));
        Ok(match options.read_at_most(path, &parsed.wanted(), most)? {
            Some(table) => Rows::Loaded(table),
            None => Rows::Streamed(Source {
                path: path.to_owned(),
                options,
            }),
        })
    }

    /// Fits the model to [opened](Self::open) data. A streamed fit has the digits of one in memory.
    pub fn fit_rows(&self, rows: Rows) -> Result<Fit, Error> {
        match rows {
            Rows::Loaded(table) => self.fit(table),
            Rows::Streamed(source) => self.fit_streamed(source),
        }
    }

    fn fit_streamed(&self, source: Source) -> Result<Fit, Error> {
        let mut parsed = Parsed::of(self)?;
        if let Some(what) = obstacle(self, &source) {
            return Err(ModelError::CannotStream {
                what: crate::setting::worded(what),
            }
            .into());
        }
        let replay = Replay::new(self, &source, &parsed.wanted())?;
        let (of_parts, constants) = constants::learn(&replay)?;
        let survey = Survey::of(&replay, &of_parts, &constants)?;
        parsed.known = of_parts.known;
        parsed.known.selected_row = survey.selected_row;
        let layout =
            Usable::of(&mut parsed, survey.witnesses, None)?.layout(&parsed, &constants)?;
        let replay = Arc::new(replay.by(layout, survey.rows)?);
        let mut frame = replay.first_frame()?;
        let rows = mle_dist::Rows::streamed(frame.likelihood.sample(), survey.rows, replay.clone());
        let likelihood = frame.likelihood.clone();
        frame.dropped = survey.dropped;

        let mut fit = Fit::new(self, frame, &rows)?;
        // The null model needs the rows too, so it is fitted while they can be replayed.
        fit.loglik_null = fit.null_loglik_over(&likelihood, &rows)?.into();
        Ok(fit.left_in(&source, survey.rows, survey.checksums))
    }
}

/// What a model needs all its rows at once for, if anything.
fn obstacle(model: &Model, source: &Source) -> Option<&'static str> {
    let how = &model.spec;
    let options = [
        (
            "input from a pipe",
            !source.path.is_file() && !source.path.is_dir(),
        ),
        ("{id}", model.spec.id.is_some()),
        ("{cluster}", !model.spec.cluster.is_empty()),
        ("{firth}", how.firth),
        ("{vcov} bootstrap", how.vcov == Some(Vcov::Bootstrap)),
    ];
    options
        .into_iter()
        .find(|(_, given)| *given)
        .map(|(name, _)| name)
}
