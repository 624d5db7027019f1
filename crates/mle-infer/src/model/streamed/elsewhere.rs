//! What a fit to partitions can still ask of them.

use std::sync::Arc;

use mle_data::Table;
use mle_dist::Rows;

use super::replay::Replay;
use crate::{Error, Fit, Frame, Layout, Model, ModelError};

/// The rows of a fit, which other processes hold.
#[derive(Clone, Debug)]
pub(crate) struct Elsewhere {
    /// A few of them, among which is every level.
    pub(crate) witnesses: Frame,
    pub(crate) rows: Rows<'static>,
    pub(super) replay: Arc<Replay>,
}

/// The frame of a partition, unless the model keeps none of its rows.
pub(super) fn frame_of(
    model: &Model,
    layout: &Layout,
    table: Table,
) -> Result<Option<Frame>, Error> {
    match Frame::of_batch(model, table, layout) {
        Err(Error::Model(ModelError::NoRows(_))) => Ok(None),
        frame => frame.map(Some),
    }
}

impl Fit {
    /// If its rows are in partitions, the same estimates over a few that have every level. Those
    /// are no sample: they serve to plan a [question](Self::ask_partitions).
    pub fn over_witnesses(&self) -> Option<Self> {
        Some(self.over_frame(self.elsewhere()?.witnesses.clone()))
    }

    /// The same estimates over one partition's rows, unless the model keeps none of them.
    pub fn over_partition(&self, table: Table) -> Result<Option<Self>, Error> {
        Ok(frame_of(&self.model, &self.layout, table)?.map(|frame| self.over_frame(frame)))
    }

    fn over_frame(&self, frame: Frame) -> Self {
        Self {
            frame: frame.into(),
            origin: None,
            ..self.clone()
        }
    }

    /// Each partition's answer to a question of the caller's own; none if there are no partitions.
    pub fn ask_partitions(&self, question: &str) -> Result<Vec<Vec<u8>>, Error> {
        let partitioned = self.elsewhere().and_then(|own| own.replay.partitioned());
        partitioned.map_or(Ok(Vec::new()), |own| own.ask_all(question))
    }
}
