//! Fits of files larger than memory, which are read again for each pass.
//!
//! A first pass (`survey`) counts the rows and finds every level. The likelihood's sample then
//! replays the file (`replay`), and the ordinary estimator runs on it unchanged.

mod budget;
mod replay;
mod survey;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use mle_data::{Part, ReadOptions, Source, Table, Wanted, whole_column_call};

use super::frame::Usable;
use super::parsed::Parsed;
use crate::{Error, Fit, Model, ModelError, Vcov, Warning, WarningCode};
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
        let (path, wanted) = (path.as_ref(), Parsed::of(self)?.wanted());
        let Some(memory) = memory.or_else(|| Memory::free_if_short_for(path)) else {
            return Ok(Rows::Loaded(options.read(path, &wanted)?));
        };
        // The file's table, unless it has more than about this many rows; then its first rows.
        let read = |rows| -> Result<Result<Table, Table>, Error> {
            let mut batches = options.batches(path, &wanted, rows)?;
            let first = batches.next().expect("a file has at least one batch")?;
            let mut rest = batches.of_rows(1);
            let more = rest.find(|rest| !rest.as_ref().is_ok_and(|rest| rest.rows() == 0));
            Ok(match more.transpose()? {
                None => Ok(first),
                Some(_) => Err(first),
            })
        };
        let columns = match &wanted {
            Wanted::Named(names) => names.iter().collect::<HashSet<_>>().len(),
            // A format that can only be read whole is not read twice.
            Wanted::All if path.is_file() => match read(1)? {
                Ok(whole) => return Ok(Rows::Loaded(whole)),
                Err(first) => first.header().len(),
            },
            Wanted::All => 1,
        };
        let streamed = |_| {
            Rows::Streamed(Source {
                path: path.to_owned(),
                options: options.clone(),
            })
        };
        Ok(read(memory.rows_of(columns))?.map_or_else(streamed, Rows::Loaded))
    }

    /// Fits the model to [opened](Self::open) data. A streamed fit has the digits of one in memory.
    pub fn fit_rows(&self, rows: Rows) -> Result<Fit, Error> {
        match rows {
            Rows::Loaded(table) => self.fit(table),
            Rows::Streamed(source) => self.fit_streamed(source),
        }
    }

    fn fit_streamed(&self, source: Source) -> Result<Fit, Error> {
        let parsed = Parsed::of(self)?;
        if let Some(what) = obstacle(&parsed, &source) {
            return Err(ModelError::CannotStream { what }.into());
        }
        let replay = Replay::new(self, source, parsed.wanted())?;
        let survey = Survey::of(&replay)?;
        let layout = Usable::of(&parsed, survey.witnesses, None)?.layout(&parsed)?;
        let replay = Arc::new(replay.by(layout, survey.rows));
        let mut frame = replay.first_frame()?;
        let known = frame.table.notes().to_vec();
        let rows = mle_dist::Rows::streamed(frame.likelihood.sample(), survey.rows, replay.clone());
        let likelihood = frame.likelihood.clone();
        frame.dropped = survey.dropped;

        let mut fit = Fit::new(self, frame, &rows)?;
        // The null model needs the rows too, so it is fitted while they can be replayed.
        fit.loglik_null = fit.null_loglik_over(&likelihood, &rows)?.into();
        let notes = survey
            .notes
            .iter()
            .filter(|note| !known.contains(note))
            .map(|note| Warning::new(WarningCode::FileLayout, note.to_string()));
        fit.estimate.warnings.splice(..0, notes);
        Ok(fit.left_in(&replay.source, survey.rows, survey.checksums))
    }
}

/// What a model needs all its rows at once for, if anything.
fn obstacle(parsed: &Parsed<'_>, source: &Source) -> Option<String> {
    let (model, how) = (parsed.model, &parsed.model.estimator);
    let options = [
        ("input from a pipe", !source.path.is_file()),
        ("--id", model.id.is_some()),
        ("--selection", model.selection.is_some()),
        ("--cluster", !model.clusters.is_empty()),
        ("--firth", how.firth),
        ("--vcov bootstrap", how.vcov == Some(Vcov::Bootstrap)),
    ];
    let mut expressions = parsed
        .all_parts()
        .map(Part::syntax)
        .chain(parsed.outcomes())
        .chain(&parsed.filter);
    let option = options
        .into_iter()
        .find(|(_, given)| *given)
        .map(|(name, _)| name.to_owned());
    option.or_else(|| {
        expressions
            .find_map(whole_column_call)
            .map(|call| format!("`{call}`"))
    })
}
