//! The memory that a fit takes, known before its design is built. Each figure errs on the high side.

use mle_data::{Column, Format, GroupedKind, Source, Table};
use mle_dist::Family;

use super::Memory;
use crate::estimate::estimator::{MAX_PARAMETERS, matrices};
use crate::model::parsed::Parsed;
use crate::{Clusters, Layout, MemoryError, Model, Vcov};

const NUMBER: usize = size_of::<f64>();
const CODE: usize = size_of::<u32>();
/// A text or a key in a hash table that is growing.
const KEY: usize = 64;
/// The levels from which a factor's part of a matrix is kept as a diagonal.
const WIDE: usize = 64;
/// The most numbers in the sums of clusters that a sandwich holds at once, with their copies.
const CLUSTER_SUMS: usize = 3 << 22;
/// The rows that a stream joins its batches into.
const RUN_ROWS: usize = 1 << 16;

/// What the reader of a stream holds of so many columns: in Parquet, a page and a dictionary of each.
fn pages(source: Option<&Source>, columns: usize) -> Memory {
    let is_parquet = source.is_some_and(|own| matches!(own.format(), Ok(Some(Format::Parquet))));
    Memory::of_rows(columns, usize::from(is_parquet) * (2 << 20))
}

/// The parts of a fit that grow with its rows or its parameters.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    /// The bytes for each row in the columns that were read.
    table: usize,
    /// The same in the columns that are made of them.
    design: usize,
    /// The same in the search, which keeps offsets for a limit.
    search: usize,
    /// The same in the covariance.
    covariance: usize,
    /// The distinct texts of the table.
    levels: usize,
    parameters: usize,
    /// Those of them that are the levels of a wide factor.
    apart: usize,
}

impl Layout {
    /// The bytes that the regressors take for each row of a table, beside the table's own.
    pub fn design_bytes(&self) -> usize {
        let mut bytes = 0;
        for (part, recipe) in self.recipes().enumerate() {
            let size = recipe.size();
            bytes += size.bytes_per_row;
            if self.long_form().is_some() && part == 0 {
                // Each alternative gets its own copy, in which a factor has two codes and values.
                bytes +=
                    NUMBER * (size.numeric_blocks + 2) + 2 * (CODE + NUMBER) * size.coded_blocks;
            }
        }
        bytes
    }

    /// About how many linear predictors or outcomes a family has for each row of a table.
    pub fn predictors_per_row(&self, family: &dyn Family) -> usize {
        let shape = self.shape();
        match self.long_form() {
            Some(_) => 1,
            None => family.equations(&shape).len().max(shape.outcomes.len()),
        }
    }
}

impl Footprint {
    /// That of a model whose data have the columns of `table`.
    pub(crate) fn of(model: &Model, layout: &Layout, family: &dyn Family, table: &Table) -> Self {
        let factors = || table.columns().iter().filter_map(Column::as_factor);
        let table = NUMBER * table.columns().len() - (NUMBER - CODE) * factors().count();
        // Rows that are not selected get stand-ins for the outcome's variables.
        let stand_ins = if model.spec.selection.is_some() {
            table
        } else {
            0
        };
        let (how, predictors) = (&model.spec, layout.predictors_per_row(family));
        let is_bootstrap = how.vcov == Some(Vcov::Bootstrap);
        let has_scores = how.vcov.is_some_and(|vcov| vcov != Vcov::Hessian)
            || how.sampling_weights.is_some()
            || !model.spec.cluster.is_empty();
        let copies = match (is_bootstrap, has_scores || how.firth) {
            (true, _) => 1 + 2 * rayon::current_num_threads(),
            (false, true) => 1 + 2 * predictors,
            (false, false) => 0,
        };

        let equations = family.equations(&layout.shape());
        let recipes = || equations.iter().filter_map(|own| layout.recipe_of(own));
        let columns: usize = recipes().map(|recipe| recipe.names().len()).sum();
        let parameters = (columns + predictors).min(MAX_PARAMETERS);
        let is_compact =
            columns >= WIDE && !(is_bootstrap || how.firth || model.spec.cluster.len() > 1);
        let terms = recipes()
            .filter(|_| is_compact)
            .flat_map(|recipe| recipe.terms());
        // An absorbed term has codes and cells, and its levels have sums of each column.
        let grouped = Parsed::of(model).map_or(Vec::new(), |own| own.grouped);
        let absorbed = (grouped.iter())
            .filter(|own| matches!(own.1.kind, GroupedKind::Absorbed { .. }))
            .count();
        let effects = CODE * (2 * absorbed + absorbed.min(1) * columns);
        let widest = terms.map(|(_, span)| span.len()).max();
        Self {
            table,
            design: layout.design_bytes() + stand_ins + NUMBER * (1 + model.columns.len()),
            search: NUMBER * (1 + 2 * predictors) + effects,
            covariance: NUMBER * copies,
            levels: factors().map(|factor| factor.levels.len()).sum(),
            parameters,
            apart: widest
                .filter(|&levels| levels >= WIDE)
                .unwrap_or(0)
                .min(parameters),
        }
    }

    /// The bytes for each row of a batch, with its design.
    pub(in crate::model) fn row_bytes(&self) -> usize {
        self.table + self.design
    }

    /// What the table and the codes of its clusters hold already.
    pub(in crate::model) fn held(&self, rows: usize, clusters: &[Clusters]) -> Memory {
        Memory::of_rows(rows, self.table + CODE * clusters.len())
            + Memory::of_rows(self.levels, KEY)
    }

    /// What more it takes to build the likelihood and search it.
    pub(in crate::model) fn of_search(&self, rows: usize) -> Memory {
        Memory::of_rows(rows, self.design + self.search)
    }

    /// What more it takes to fit the rows in memory.
    pub(in crate::model) fn of_fit(&self, rows: usize, clusters: &[Clusters]) -> Memory {
        self.of_search(rows)
            + Memory::of_rows(rows, self.covariance)
            + self.of_estimate(rows, clusters)
    }

    /// The matrices, and what a sandwich keeps of clusters, wherever the rows are.
    fn of_estimate(&self, rows: usize, clusters: &[Clusters]) -> Memory {
        let matrices = matrices(self.parameters, self.apart);
        if clusters.is_empty() {
            return matrices;
        }
        // Two clusterings are crossed with each other, and one with a wide factor.
        let counts = clusters.iter().map(Clusters::count);
        let cells = counts
            .fold(self.apart.max(1), usize::saturating_mul)
            .min(rows);
        let sums = (4 * cells * (self.parameters - self.apart + 1)).min(CLUSTER_SUMS);
        let (sums, keys) = (Memory::of_numbers(sums), Memory::of_rows(cells, KEY));
        matrices + Memory::of_rows(rows, 2 * CODE) + sums.max(keys)
    }

    /// Refuses a stream of so many rows, with `pilots` of these lengths, if even that cannot be held.
    pub(crate) fn require_for_stream(
        &self,
        source: Option<&Source>,
        rows: usize,
        [first, second]: [usize; 2],
        clusters: &[Clusters],
    ) -> Result<(), MemoryError> {
        // A run and a pilot are each held twice while they are joined.
        let run = RUN_ROWS.min(rows);
        let held = (first + second).max(run) + (2 * run).max(first).max(second);
        let needed = Memory::of_rows(held, self.row_bytes())
            + Memory::of_rows(run, self.search + self.covariance)
            + Memory::of_rows(rows, CODE)
            + pages(source, self.table.div_ceil(NUMBER))
            + self.of_estimate(rows, clusters);
        needed.require(|| format!("a streamed fit of {rows} rows"))
    }

    /// Refuses a stream of this many columns if a run of them cannot be held.
    pub(in crate::model) fn require_for_columns(
        source: &Source,
        columns: usize,
        rows: Option<usize>,
    ) -> Result<(), MemoryError> {
        let run = RUN_ROWS.min(rows.unwrap_or(RUN_ROWS));
        let needed =
            Memory::of_rows(3 * run, NUMBER * (columns + 1)) + pages(Some(source), columns);
        needed.require(|| "a streamed fit".to_owned())
    }
}
