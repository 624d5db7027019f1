//! Numbering the clusters of a column, whole or a batch at a time.

use std::hash::Hash;

use foldhash::HashMap;
use mle_data::{Grouping, Groups, Table, Values};

use crate::{Clusters, Error, Memory, MemoryError};

/// The rows that are numbered between two looks at the room for keys.
const STRETCH: usize = 4096;

/// The clusters of a column or of `a:b`, numbered in order of appearance.
pub(super) struct Numbering {
    name: String,
    rows: usize,
    /// One for each column, from the first batch on.
    columns: Vec<OfColumn>,
}

struct OfColumn {
    clusters: Clusters,
    numbers: HashMap<u64, u32>,
    texts: HashMap<String, u32>,
}

/// The columns of a clustering: those of `a:b`, unless one has that very name.
pub(super) fn cluster_columns<'n>(name: &'n str, header: &[String]) -> Vec<&'n str> {
    match header.iter().any(|own| own == name) {
        true => vec![name],
        false => name.split(':').map(str::trim).collect(),
    }
}

/// The clusters of a whole table.
pub(super) fn clusters(table: &Table, name: &str) -> Result<Clusters, Error> {
    let columns = cluster_columns(name, table.header()).into_iter();
    let groups = Groups::of(table, &Grouping(columns.map(str::to_owned).collect()))?;
    Ok(Clusters::of_codes(name, groups.codes(), groups.count()))
}

impl Numbering {
    /// With room for so many rows.
    pub(super) fn new(name: &str, rows: usize) -> Result<Self, MemoryError> {
        Memory::of_rows(rows, size_of::<u32>()).require(|| job(name))?;
        Ok(Self {
            name: name.to_owned(),
            rows,
            columns: Vec::new(),
        })
    }

    /// Adds the next rows.
    pub(super) fn add(&mut self, table: &Table) -> Result<(), Error> {
        if self.columns.is_empty() {
            let columns = cluster_columns(&self.name, table.header()).into_iter();
            self.columns =
                (columns.map(|own| OfColumn::new(own, self.rows))).collect::<Result<_, _>>()?;
        }
        self.columns.iter_mut().try_for_each(|own| own.add(table))
    }

    pub(super) fn finish(self) -> Clusters {
        let all = self.columns.into_iter().map(OfColumn::finish);
        let crossed = all.reduce(|outer, inner| outer.crossed(&inner));
        Clusters {
            name: self.name,
            ..crossed.unwrap_or_else(|| Clusters::of_codes("", &[], 0))
        }
    }
}

impl OfColumn {
    /// With room for so many rows.
    fn new(name: &str, rows: usize) -> Result<Self, MemoryError> {
        Memory::of_rows(rows, size_of::<u32>()).require(|| job(name))?;
        Ok(Self {
            clusters: Clusters {
                name: name.to_owned(),
                codes: Vec::with_capacity(rows),
                count: 0,
            },
            numbers: HashMap::default(),
            texts: HashMap::default(),
        })
    }

    /// Adds the next rows. A batch's own codes for texts mean nothing in another.
    fn add(&mut self, table: &Table) -> Result<(), Error> {
        let Clusters { name, codes, .. } = &mut self.clusters;
        match table.categories(name)?.values() {
            Values::Numbers(keys) | Values::Logical(keys) => {
                for keys in keys.chunks(STRETCH) {
                    require_room(&self.numbers, keys.len(), 0, name)?;
                    let keys = keys.iter().map(|key| (key + 0.0).to_bits());
                    codes.extend(keys.map(|key| number(&mut self.numbers, key)));
                }
            }
            Values::Text(factor) => {
                let longest = factor.levels.iter().map(String::len).max().unwrap_or(0);
                require_room(&self.texts, factor.levels.len(), longest + 32, name)?;
                let mut of_levels = vec![None; factor.levels.len()];
                codes.extend(factor.codes.iter().map(|&level| {
                    let text = || factor.levels[level as usize].clone();
                    *of_levels[level as usize]
                        .get_or_insert_with(|| number(&mut self.texts, text()))
                }));
            }
        }
        Ok(())
    }

    fn finish(self) -> Clusters {
        Clusters {
            count: self.numbers.len() + self.texts.len(),
            ..self.clusters
        }
    }
}

fn number<K: Hash + Eq>(known: &mut HashMap<K, u32>, key: K) -> u32 {
    let next = known.len() as u32;
    *known.entry(key).or_insert(next)
}

/// Asks for the memory of a map that may double for `more` keys, each with `own_bytes` outside it.
fn require_room<K>(
    known: &HashMap<K, u32>,
    more: usize,
    own_bytes: usize,
    name: &str,
) -> Result<(), MemoryError> {
    if known.len() + more <= known.capacity() {
        return Ok(());
    }
    let bytes = size_of::<(K, u32)>() * 5 / 4 + own_bytes;
    Memory::of_rows(2 * (known.len() + more), bytes).require(|| job(name))
}

fn job(name: &str) -> String {
    format!("clustering by `{name}`")
}
