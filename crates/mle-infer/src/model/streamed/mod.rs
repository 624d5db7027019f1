//! Fits of files larger than memory, which are read again for each pass.
//!
//! The reader settles the file's column types in a first pass. Further ones learn the constants of
//! statistics (`constants`), and count the rows, find every level and number the clusters (`survey`).
//! The likelihood's sample then replays the file (`replay`), and the ordinary estimator runs on it.
//! Rows that other processes hold (`partitioned`) take the same steps.

mod constants;
mod elsewhere;
mod partitioned;
mod question;
mod replay;
mod survey;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use mle_data::{Constants, Loan, ReadOptions, Source, Table};
use mle_dist::Rows;

use super::frame::Usable;
use super::memory::{Budget, Footprint, Oversize};
use super::parsed::Parsed;
use crate::{Error, Fit, Frame, Memory, MemoryError, Model, Obstacle, Vcov};
pub(crate) use elsewhere::Elsewhere;
use replay::Replay;
use survey::Survey;

/// The data of a model: in memory if their columns fit, and otherwise still in their file.
#[derive(Debug)]
pub struct Opened {
    source: Source,
    budget: Budget,
    /// There is none if other processes hold the rows.
    table: Option<Result<Table, Oversize>>,
}

impl Model {
    /// Opens a file for a fit that is to take at most `memory`, and at most what is free. The
    /// columns that this model uses are read, unless they alone would take more.
    pub fn open(
        &self,
        path: impl AsRef<Path>,
        options: &ReadOptions,
        memory: Option<Memory>,
    ) -> Result<Opened, Error> {
        let (budget, parsed) = (Budget(memory), Parsed::of(self)?);
        let source = Source {
            path: path.as_ref().to_owned(),
            options: parsed.reading(options),
        };
        // The outcome's terms are learnt from a copy of the selected rows.
        let copies = 1 + usize::from(self.spec.selection.is_some());
        let read = || budget.read(&source, &parsed.wanted(), copies);
        let table = (!Loan::is_partitioned(&source.path))
            .then(read)
            .transpose()?;
        Ok(Opened {
            source,
            budget,
            table,
        })
    }

    /// Fits the model to [opened](Self::open) data, and streams them if the fit would not stay
    /// within its memory. A streamed fit has the digits of one in memory.
    pub fn fit_rows(&self, data: Opened) -> Result<Fit, Error> {
        let Opened {
            source,
            budget,
            table,
        } = data;
        let Some(table) = table else {
            let selection = self.spec.selection.as_ref().map(|_| Obstacle::Selection);
            return match self.obstacle_in_model()?.or(selection) {
                Some(obstacle) => Err(MemoryError::CannotPartition { obstacle }.into()),
                None => self.fit_streamed(&source, budget, 0),
            };
        };
        let Oversize {
            columns,
            rows,
            shortage,
        } = match table {
            Err(oversize) => oversize,
            Ok(table) if self.spec.imputation.is_some() => return self.fit(table),
            Ok(table) => {
                let (columns, rows) = (table.columns().len(), Some(table.rows()));
                match Frame::within(budget, self, table, None) {
                    Err(Error::Memory(MemoryError::Short { shortage, .. })) => Oversize {
                        columns,
                        rows,
                        shortage,
                    },
                    frame => return Fit::in_memory(self, frame?),
                }
            }
        };
        if let Some(obstacle) = self.obstacle(&source)? {
            return Err(MemoryError::CannotStream { obstacle, shortage }.into());
        }
        Footprint::require_for_columns(&source, columns, rows)?;
        self.fit_streamed(&source, budget, columns)
    }

    fn fit_streamed(&self, source: &Source, budget: Budget, columns: usize) -> Result<Fit, Error> {
        let mut parsed = Parsed::of(self)?;
        // Choosing a batch's rows copies them, and computes its factors.
        let batch_rows = budget.batch_rows(size_of::<f64>() * (2 * columns + 2));
        let replay = Replay::new(self, source, &parsed.wanted(), batch_rows)?;
        let (of_parts, constants) = constants::learn(&replay)?;
        let is_plain = of_parts.selection.is_none()
            && of_parts.known.has_no_constants()
            && constants.iter().all(Constants::is_empty);
        let survey = match replay.partitioned().filter(|_| is_plain) {
            Some(partitioned) => partitioned.survey(&of_parts)?,
            None => Survey::of(&replay, &of_parts, &constants)?,
        };
        let at_hand = replay.partitioned().map(|_| survey.witnesses.clone());
        parsed.known = of_parts.known;
        parsed.known.selected_row = survey.selected_row;
        let witnesses = Usable::of(&mut parsed, survey.witnesses, None)?;
        let (layout, footprint) = witnesses.layout(&parsed, &constants)?;
        footprint.require_for_stream(Some(source), survey.rows, [0, 0], &survey.clusters)?;
        let batch_rows = budget.batch_rows(footprint.row_bytes());
        let witnesses = at_hand
            .map(|table| Frame::of_batch(self, table, &layout))
            .transpose()?;
        let replay = Arc::new(replay.by(layout, survey.rows, batch_rows)?);
        let mut frame = (witnesses.clone()).map_or_else(|| replay.first_frame(), Ok)?;
        let rows = Rows::streamed(frame.likelihood.sample(), survey.rows, replay.clone());
        let likelihood = frame.likelihood.clone();
        (frame.dropped, frame.clusters) = (survey.dropped, survey.clusters);

        let mut fit = Fit::new(self, frame, &rows)?;
        // The null model needs the rows too, so it is fitted while they can be replayed.
        fit.loglik_null = fit.null_loglik_over(&likelihood, &rows)?.into();
        let fit = fit.left_in(source, survey.rows, survey.checksums);
        Ok(match witnesses {
            Some(witnesses) => fit.with_elsewhere(Elsewhere {
                witnesses,
                rows,
                replay,
            }),
            None => fit,
        })
    }

    /// What needs all the rows at once, if anything does.
    fn obstacle(&self, source: &Source) -> Result<Option<Obstacle>, Error> {
        Ok(self.obstacle_in_model()?.or(match source.format()? {
            None => Some(Obstacle::Pipe),
            Some(format) => (!format.has_batches()).then_some(Obstacle::Format(format)),
        }))
    }

    fn obstacle_in_model(&self) -> Result<Option<Obstacle>, Error> {
        Ok(Some(match () {
            _ if self.spec.id.is_some() => Obstacle::LongData,
            _ if !Parsed::of(self)?.grouped.is_empty() => Obstacle::Groups,
            _ if Parsed::of(self)?.reach().any() => Obstacle::OtherRows,
            _ if self.spec.has_design() => Obstacle::Design,
            _ if self.spec.imputation.is_some() => Obstacle::Imputations,
            _ if self.family()?.is_partial() => Obstacle::RiskSets,
            _ if self.spec.firth => Obstacle::Firth,
            _ if self.spec.vcov == Some(Vcov::Bootstrap) => Obstacle::Bootstrap,
            _ => return Ok(None),
        }))
    }
}
