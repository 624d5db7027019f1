//! Passes over a file or over partitions, one batch of rows at a time.

use std::time::SystemTime;

use mle_data::{Loan, Scan, Source, Table, Wanted};
use mle_dist::{Batches, PassError, Request, Sample};

use super::partitioned::{Frozen, Partitioned};
use crate::progress::Task;
use crate::{Error, Frame, Layout, Model, ModelError};

/// A file that is read again and again for one model.
#[derive(Debug)]
pub(super) struct Replay {
    pub(super) model: Model,
    store: Store,
    batch_rows: usize,
    stamp: Option<(u64, SystemTime)>,
    /// The layout of the whole file and the rows that it keeps, once the survey has found them.
    known: Option<(Layout, usize)>,
}

#[derive(Debug)]
enum Store {
    File(Scan),
    Partitions(Partitioned),
}

type Tables<'r> = Box<dyn Iterator<Item = Result<Table, Error>> + 'r>;

impl Replay {
    pub(super) fn new(
        model: &Model,
        source: &Source,
        wanted: &Wanted,
        batch_rows: usize,
    ) -> Result<Self, Error> {
        Ok(Self {
            model: model.clone(),
            stamp: stamp(source),
            store: match Loan::is_partitioned(&source.path) {
                true => {
                    Store::Partitions(Partitioned::new(Loan::partitions(&source.path, wanted)?))
                }
                false => Store::File(source.options.scan_by(&source.path, wanted, batch_rows)?),
            },
            batch_rows,
            known: None,
        })
    }

    /// The replay by the layout of the whole file, which keeps this many rows.
    pub(super) fn by(
        mut self,
        mut layout: Layout,
        rows: usize,
        batch_rows: usize,
    ) -> Result<Self, Error> {
        self.batch_rows = batch_rows;
        if self.model.spec.selection.is_some() {
            self.known = Some((layout.clone(), rows));
            for frame in self.frames()? {
                layout.known.needs_stand_ins = frame?.likelihood.sample().shape().stand_ins;
                if layout.known.needs_stand_ins {
                    break;
                }
            }
        }
        self.known = Some((layout, rows));
        Ok(self)
    }

    /// All the rows, whether the model keeps them or not.
    pub(super) fn rows(&self) -> usize {
        match &self.store {
            Store::File(scan) => scan.rows(),
            Store::Partitions(own) => own.rows(),
        }
    }

    pub(super) fn partitioned(&self) -> Option<&Partitioned> {
        match &self.store {
            Store::File(_) => None,
            Store::Partitions(own) => Some(own),
        }
    }

    /// Each batch as it is stored.
    pub(super) fn tables(&self) -> Result<Tables<'_>, Error> {
        Ok(match &self.store {
            Store::File(scan) => Box::new(scan.batches(self.batch_rows)?.map(|own| Ok(own?))),
            Store::Partitions(own) => Box::new(own.tables()),
        })
    }

    /// The frame of each batch that has rows to use.
    fn frames(&self) -> Result<impl Iterator<Item = Result<Frame, Error>>, Error> {
        let (layout, _) = self.known.as_ref().expect("the survey comes first");
        let frames = self
            .tables()?
            .map(move |table| Frame::of_batch(&self.model, table?, layout));
        Ok(frames.filter(|frame| !matches!(frame, Err(Error::Model(ModelError::NoRows(_))))))
    }

    pub(super) fn first_frame(&self) -> Result<Frame, Error> {
        self.frames()?
            .next()
            .unwrap_or(Err(ModelError::FileChanged.into()))
    }

    fn pass(&self, visit: &mut dyn FnMut(&Sample<'static>)) -> Result<(), Error> {
        let task = Task::new(
            "a pass over the data",
            self.known.as_ref().map(|(_, rows)| *rows),
        );
        for frame in self.frames()? {
            let likelihood = frame?.likelihood;
            visit(likelihood.sample());
            task.advance(likelihood.sample().rows());
        }
        match &self.store {
            Store::File(scan) if stamp(scan.source()) != self.stamp => {
                Err(ModelError::FileChanged.into())
            }
            _ => Ok(()),
        }
    }
}

impl Batches for Replay {
    fn replay(&self, visit: &mut dyn FnMut(&Sample<'static>)) -> Result<(), PassError> {
        self.pass(visit).map_err(|error| PassError(error.into()))
    }

    fn add_up(&self, request: &Request) -> Option<Result<Vec<f64>, PassError>> {
        let (partitioned, (layout, _)) = self.partitioned().zip(self.known.as_ref())?;
        let sums = partitioned.add_up(Frozen(self.model.clone(), layout.clone()), request);
        Some(sums.map_err(|error| PassError(error.into())))
    }

    fn thinned(&self, stride: usize) -> Option<Result<Sample<'static>, PassError>> {
        let (partitioned, (layout, _)) = self.partitioned().zip(self.known.as_ref())?;
        let sample = partitioned.thinned(&self.model, layout, stride)?;
        Some(sample.map_err(|error| PassError(error.into())))
    }
}

fn stamp(source: &Source) -> Option<(u64, SystemTime)> {
    let file = source.path.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
}
