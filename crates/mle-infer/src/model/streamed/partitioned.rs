//! Fits to rows that other processes hold, in partitions.
//!
//! It is a streamed fit whose survey and sums are made where the rows are: a [`Question`] goes to
//! each partition, and the answers are joined in the partitions' order. So no digit depends on who
//! holds which. A step that has no question reads the partitions one at a time, as it would a file.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use mle_data::{Partitions, Table};
use mle_dist::{PassError, Request, Sample};
use mle_optim::linalg::add_multiple;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::question::{Question, Surveyed};
use super::survey::{Survey, Surveyor};
use crate::model::parsed::Parsed;
use crate::progress::Task;
use crate::{Clusters, Dropped, Error, Frame, Layout, Model, ModelError};

pub(super) struct Partitioned {
    partitions: Arc<dyn Partitions>,
    /// How many rows the model keeps of each, if they were surveyed where they are.
    kept: OnceLock<Vec<usize>>,
    task: Task,
}

/// A failure of the cluster, or an answer that cannot be read.
pub(super) fn lost(error: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::Pass(PassError(error.into()))
}

fn parsed<T: DeserializeOwned>(answer: &[u8]) -> Result<T, Error> {
    serde_json::from_slice(answer).map_err(lost)
}

/// A model with the layout of all the rows, by which each partition makes its own frame.
#[derive(Serialize, Deserialize)]
pub(super) struct Frozen(pub(super) Model, pub(super) Layout);

impl Partitioned {
    pub(super) fn new(partitions: Arc<dyn Partitions>) -> Self {
        Self {
            partitions,
            kept: OnceLock::new(),
            task: Task::new("passes over the partitions", None),
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.partitions.lengths().iter().sum()
    }

    /// Those that have rows.
    fn all(&self) -> Vec<usize> {
        let lengths = self.partitions.lengths();
        (0..lengths.len()).filter(|&own| lengths[own] > 0).collect()
    }

    /// Each partition, brought here when its turn comes.
    pub(super) fn tables(&self) -> impl Iterator<Item = Result<Table, Error>> {
        let fetch = |own| {
            Ok(self
                .partitions
                .rows(&[(own, None)])
                .map_err(lost)?
                .remove(0))
        };
        self.all().into_iter().map(fetch)
    }

    /// Puts one question to some partitions.
    fn ask(&self, some: &[usize], question: &Question) -> Result<Vec<Vec<u8>>, Error> {
        let text = serde_json::to_string(question).map_err(lost)?;
        self.partitions.ask(some, &text).map_err(lost)
    }

    pub(super) fn ask_all(&self, question: &str) -> Result<Vec<Vec<u8>>, Error> {
        self.partitions.ask(&self.all(), question).map_err(lost)
    }

    /// Some rows of each of some partitions.
    fn pick(&self, picks: impl Iterator<Item = (usize, Vec<usize>)>) -> Result<Vec<Table>, Error> {
        let picks = picks.filter(|(_, rows)| !rows.is_empty());
        let picks = Vec::from_iter(picks.map(|(own, rows)| (own, Some(rows))));
        self.partitions.rows(&picks).map_err(lost)
    }

    /// The survey of a model that has no constants to learn. The first partitions give the leading
    /// witnesses, and the others only rows with a value that those lacked.
    pub(super) fn survey(&self, model: &Parsed<'_>) -> Result<Survey, Error> {
        let constants = vec![Default::default(); model.all_parts().count()];
        let mut witnesses = Surveyor::new(model, &constants, Vec::new());
        let mut kept = vec![0; self.partitions.lengths().len()];
        let mut ways = Vec::from_iter(model.model.spec.cluster.iter().map(|own| Way::new(own)));
        let (all, mut dropped, mut done) = (self.all(), Dropped::default(), 0);
        while done < all.len() {
            let count = match witnesses.has_leading_rows() {
                true => all.len(),
                false => done.max(1),
            };
            let some = &all[done..all.len().min(done + count)];
            let question = Question::Survey(Box::new(model.model.clone()), witnesses.seen());
            let mut picks = Vec::new();
            for (&partition, answer) in some.iter().zip(self.ask(some, &question)?) {
                let own: Surveyed = parsed(&answer)?;
                kept[partition] = own.rows;
                dropped.add(&own.dropped);
                (ways.iter_mut().zip(own.clusters)).for_each(|(way, own)| way.add(own));
                picks.push((partition, own.witnesses));
            }
            for table in self.pick(picks.into_iter())? {
                witnesses.add(table)?;
            }
            done += some.len();
        }
        let rows = kept.iter().sum();
        self.kept.get_or_init(|| kept);
        Ok(Survey {
            clusters: ways.into_iter().map(|way| way.clusters).collect(),
            // A checksum runs through the rows in order, so it cannot be made in parts.
            checksums: Default::default(),
            ..witnesses.finish_with(rows, dropped)?
        })
    }

    pub(super) fn add_up(&self, frozen: Frozen, request: &Request) -> Result<Vec<f64>, Error> {
        let question = Question::Sums(Box::new(frozen), request.clone());
        let answers = self.ask(&self.all(), &question)?;
        self.task.advance(1);
        let numbers = |answer: &Vec<u8>| {
            Vec::from_iter((answer.as_chunks().0.iter()).map(|&own| f64::from_le_bytes(own)))
        };
        let mut parts = answers.iter().filter(|own| !own.is_empty()).map(numbers);
        let first = parts.next().ok_or(ModelError::FileChanged)?;
        parts.try_fold(first, |mut total, part| match part.len() == total.len() {
            true => {
                add_multiple(&mut total, 1.0, &part);
                Ok(total)
            }
            false => Err(ModelError::FileChanged.into()),
        })
    }

    /// One in every `stride` blocks of the rows that are kept, if it is known where they are.
    pub(super) fn thinned(
        &self,
        model: &Model,
        layout: &Layout,
        stride: usize,
    ) -> Option<Result<Sample<'static>, Error>> {
        let (kept, all) = (self.kept.get()?, self.all());
        let question = Question::Thin {
            frozen: Box::new(Frozen(model.clone(), layout.clone())),
            kept: kept.clone(),
            stride,
        };
        let gather = || {
            let answers = self.ask(&all, &question)?;
            let rows = answers.iter().map(|own| parsed(own));
            let rows: Vec<Vec<usize>> = rows.collect::<Result<_, _>>()?;
            let tables = self.pick(all.iter().copied().zip(rows))?;
            tables.first().ok_or(ModelError::FileChanged)?;
            let frame = Frame::of_batch(model, Table::stack(&tables), layout)?;
            Ok(frame.likelihood.sample().clone())
        };
        Some(gather())
    }
}

/// One clustering, numbered across the partitions.
struct Way {
    clusters: Clusters,
    numbers: HashMap<Vec<String>, u32>,
}

impl Way {
    fn new(name: &str) -> Self {
        Self {
            clusters: Clusters::of_codes(name, &[], 0),
            numbers: HashMap::new(),
        }
    }

    fn add(&mut self, (keys, codes): (Vec<Vec<String>>, Vec<u32>)) {
        let number = |key| {
            let next = self.numbers.len() as u32;
            *self.numbers.entry(key).or_insert(next)
        };
        let numbers = Vec::from_iter(keys.into_iter().map(number));
        (self.clusters.codes).extend(codes.iter().map(|&own| numbers[own as usize]));
        self.clusters.count = self.numbers.len();
    }
}

impl fmt::Debug for Partitioned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} partitions", self.partitions.lengths().len())
    }
}
