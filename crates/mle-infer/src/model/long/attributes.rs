//! A long table's design columns as one design for each alternative.
//!
//! Only differences of utility matter, so each alternative's attributes are measured from those of
//! a reference in the same choice set. An attribute that never varies within a set then becomes
//! exactly zero, and a large common level costs no digits.

use mle_data::{Block, Buffer, DesignColumns};
use mle_dist::{Design, Values};
use rayon::prelude::*;

use super::Choosers;
use super::choosers::ABSENT;

/// With fewer values than this to gather, threads cost more than they save.
const PARALLEL_VALUES: usize = 1 << 17;

impl Choosers {
    /// A design for each alternative, measured from the `base` if one is given. A chooser who lacks
    /// the base uses another alternative.
    pub(crate) fn attribute_designs(
        &self,
        base: Option<usize>,
        names: &[String],
        columns: &DesignColumns,
    ) -> Vec<Design<'static>> {
        designs(self, base, names, columns)
    }
}

fn designs(
    choosers: &Choosers,
    base: Option<usize>,
    all_names: &[String],
    columns: &DesignColumns,
) -> Vec<Design<'static>> {
    let reference_of = |chooser| {
        base.map_or(ABSENT, |base| {
            (choosers.row(chooser, base)).unwrap_or_else(|| choosers.first_row(chooser)) as u32
        })
    };
    let references: Vec<_> = (0..choosers.len()).map(reference_of).collect();
    let others = (0..choosers.rows.len()).filter(|&alternative| Some(alternative) != base);
    let pairs: Vec<_> = others
        .map(|alternative| Pairs {
            rows: &choosers.rows[alternative],
            references: &references,
        })
        .collect();

    // All alternatives of one block make a task, since they read the same stretch of memory.
    let gather = |block| pairs.iter().map(|pairs| pairs.block(block)).collect();
    let work = choosers.len() * pairs.len() * columns.blocks.len();
    let gathered: Vec<Vec<_>> = if work < PARALLEL_VALUES {
        columns.blocks.iter().map(gather).collect()
    } else {
        columns.blocks.par_iter().map(gather).collect()
    };

    let mut designs = vec![Design::empty(); pairs.len()];
    let mut names = all_names;
    for (block, terms) in columns.blocks.iter().zip(gathered) {
        let own;
        (own, names) = names.split_at(block.width());
        let add = |(design, term): (_, Term)| term.add_to(design, own);
        designs = designs.into_iter().zip(terms).map(add).collect();
    }
    if let Some(offset) = &columns.offset {
        let add = |(design, pairs): (Design<'static>, &Pairs<'_>)| {
            design.offset(pairs.differences(offset).into_parts())
        };
        designs = designs.into_iter().zip(&pairs).map(add).collect();
    }
    if let Some(base) = base {
        designs.insert(base, Design::empty().zeros(all_names));
    }
    designs
}

/// Each chooser's row for one alternative, and the row that it is measured from.
struct Pairs<'c> {
    rows: &'c [u32],
    references: &'c [u32],
}

/// One alternative's share of a block.
enum Term {
    Zero,
    Numeric(Buffer),
    /// A factor's own level, and the reference's with a negative sign, each as codes and values.
    Coded([(Vec<u32>, Vec<f64>); 2]),
}

impl Pairs<'_> {
    fn iter(&self) -> impl Iterator<Item = (usize, usize)> {
        let pairs = self.rows.iter().zip(self.references);
        pairs.map(|(&row, &reference)| (row as usize, reference as usize))
    }

    fn differences(&self, values: &[f64]) -> Buffer {
        let difference = |(row, reference): (usize, usize)| {
            let from = values.get(reference).copied().unwrap_or(0.0);
            values.get(row).map_or(0.0, |own| own - from)
        };
        self.iter().map(difference).collect()
    }

    fn block(&self, block: &Block) -> Term {
        match block {
            Block::Intercept | Block::Zero { .. } => Term::Zero,
            Block::Numeric(values) => Term::Numeric(self.differences(values)),
            Block::Coded {
                codes,
                width,
                values,
            } => {
                let none = (*width as u32, 0.0);
                let cell = |row: usize| {
                    let code = *codes.get(row)?;
                    Some((code, values.as_ref().map_or(1.0, |values| values[row])))
                };
                let both = |(row, reference)| match (cell(row), cell(reference)) {
                    (Some((own, x)), Some((other, y))) if own == other => ((own, x - y), none),
                    (Some(own), Some((other, y))) => (own, (other, -y)),
                    (own, _) => (own.unwrap_or(none), none),
                };
                let (own, reference) = self.iter().map(both).unzip();
                Term::Coded([own, reference])
            }
        }
    }
}

impl Term {
    fn add_to(self, design: Design<'static>, names: &[String]) -> Design<'static> {
        match self {
            Self::Zero => design.zeros(names),
            Self::Numeric(values) => design.column(&names[0], values.into_parts()),
            Self::Coded([(codes, values), (other_codes, other_values)]) => design
                .factor(names, codes, Some(Values::from(values)))
                .add_to_factor(other_codes, other_values),
        }
    }
}
