//! What the holder of a partition is asked, and how it answers. It keeps nothing between questions,
//! so any process that can make the partition again can take its place.

use mle_data::{Table, Values};
use mle_dist::{Request, Sample};
use mle_expr::BLOCK_ROWS;
use serde::{Deserialize, Serialize};

use super::elsewhere::frame_of;
use super::partitioned::{Frozen, lost};
use super::survey::{Seen, Surveyor};
use crate::estimate::limit::Limit;
use crate::model::clusters::{cluster_columns, clusters};
use crate::model::known::Known;
use crate::model::parsed::Parsed;
use crate::{Dropped, Error, Frame, Model};

#[derive(Serialize, Deserialize)]
pub(super) enum Question {
    /// What it has, beyond the values that have been seen among all rows and those that are kept.
    Survey(Box<Model>, [Seen; 2]),
    /// The positions of its rows in one of every `stride` blocks, given how many each partition keeps.
    Thin {
        frozen: Box<Frozen>,
        kept: Vec<usize>,
        stride: usize,
    },
    /// The bytes of its sums; none if it keeps no row.
    Sums(Box<Frozen>, Request),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Surveyed {
    pub(super) rows: usize,
    pub(super) dropped: Dropped,
    /// The positions of its witnesses.
    pub(super) witnesses: Vec<usize>,
    /// For each clustering, the key of each of its clusters, and each row's cluster.
    pub(super) clusters: Vec<(Vec<Vec<String>>, Vec<u32>)>,
}

impl Model {
    /// The answer of the partition at this position to a question from [`Partitions::ask`](mle_data::Partitions::ask).
    pub fn answer(question: &str, partition: usize, table: Table) -> Result<Vec<u8>, Error> {
        match serde_json::from_str(question).map_err(lost)? {
            Question::Survey(model, seen) => {
                serde_json::to_vec(&Surveyed::of(&model, seen, table)?).map_err(lost)
            }
            Question::Thin {
                frozen,
                kept,
                stride,
            } => {
                let (first, before) =
                    (table.row_number(0), kept[..partition].iter().sum::<usize>());
                let is_chosen = |row: &usize| ((before + row) / BLOCK_ROWS).is_multiple_of(stride);
                let positions = |Frame { table, .. }| {
                    let rows = (0..table.rows()).filter(is_chosen);
                    Vec::from_iter(rows.map(|row| table.row_number(row) - first))
                };
                let positions = frozen.frame(table)?.map(positions);
                serde_json::to_vec(&positions.unwrap_or_default()).map_err(lost)
            }
            Question::Sums(frozen, request) => {
                let Some(frame) = frozen.frame(table)? else {
                    return Ok(Vec::new());
                };
                let in_limit = |limit: &str, sample: Sample<'static>| {
                    serde_json::from_str(limit).map(|limit: Limit| limit.shift(&sample))
                };
                let sums = request.over(frame.likelihood.sample().clone(), in_limit);
                Ok((sums.map_err(lost)?.iter().flat_map(|sum| sum.to_le_bytes())).collect())
            }
        }
    }
}

impl Frozen {
    fn frame(&self, table: Table) -> Result<Option<Frame>, Error> {
        frame_of(&self.0, &self.1, table)
    }
}

impl Surveyed {
    fn of(model: &Model, seen: [Seen; 2], table: Table) -> Result<Self, Error> {
        let parsed = Parsed::of(model)?.for_part_of_data(Known::default());
        let constants = vec![Default::default(); parsed.all_parts().count()];
        let mut surveyor = Surveyor::new(&parsed, &constants, Vec::new()).after(seen);
        let (chosen, kept) = surveyor.add(table)?;
        let ways = kept
            .iter()
            .flat_map(|kept| (model.spec.cluster.iter()).map(|way| keyed(kept, way)));
        Ok(Self {
            rows: kept.as_ref().map_or(0, Table::rows),
            dropped: surveyor.dropped,
            witnesses: (0..chosen.len()).filter(|&row| chosen[row]).collect(),
            clusters: ways.collect::<Result<_, _>>()?,
        })
    }
}

fn keyed(table: &Table, way: &str) -> Result<(Vec<Vec<String>>, Vec<u32>), Error> {
    let names = cluster_columns(way, table.header()).into_iter();
    let columns: Vec<_> = (names.map(|name| table.categories(name))).collect::<Result<_, _>>()?;
    let (codes, mut keys) = (clusters(table, way)?.codes, Vec::new());
    // Clusters are numbered in order of appearance.
    for (row, &code) in codes.iter().enumerate() {
        if code as usize == keys.len() {
            let values = columns.iter().map(|column| match column.values() {
                Values::Numbers(all) | Values::Logical(all) => (all[row] + 0.0).to_string(),
                Values::Text(factor) => factor.get(row).unwrap_or_default().to_owned(),
            });
            keys.push(values.collect());
        }
    }
    Ok((keys, codes))
}
