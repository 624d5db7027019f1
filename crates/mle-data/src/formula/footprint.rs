//! The memory that a recipe's design takes, known before it is built.

use super::Recipe;
use super::compute::bare;
use super::factor::FactorCall;
use super::recipe::{Component, Member};
use super::transform::width;

const NUMBER: usize = size_of::<f64>();
const CODE: usize = size_of::<u32>();

/// The size of the columns that [`Recipe::build`] makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DesignSize {
    /// The bytes that are allocated for each row. A plain variable is shared, and takes none.
    pub bytes_per_row: usize,
    /// The number of [numeric](super::Block::Numeric) blocks, with one for an offset.
    pub numeric_blocks: usize,
    /// The number of [coded](super::Block::Coded) blocks.
    pub coded_blocks: usize,
}

impl Component {
    /// The numeric columns that it gives; one for a factor.
    fn degree(&self) -> usize {
        width(self.expression.root()).unwrap_or(1)
    }

    fn bytes_per_row(&self) -> usize {
        let node = self.expression.root();
        let values = (FactorCall::of(node).ok().flatten()).map_or(node, |call| call.values);
        let is_computed = bare(values).as_name().is_none();
        usize::from(is_computed) * NUMBER * self.degree()
            + usize::from(self.levels.is_some()) * CODE
    }
}

impl Recipe {
    /// What [`build`](Self::build) will take for any table.
    pub fn size(&self) -> DesignSize {
        let plan = &self.plan;
        let mut members = plan.terms.concat();
        members.sort_unstable();
        members.dedup();
        let of_member = |member: &Member| plan.components[member.component].bytes_per_row();
        let mut size = DesignSize {
            bytes_per_row: members.iter().map(of_member).sum::<usize>()
                + NUMBER * plan.offsets.len(),
            numeric_blocks: usize::from(self.has_offset()),
            coded_blocks: 0,
        };
        for term in &plan.terms {
            let factors = (plan.components_of(term).filter(|own| own.levels.is_some())).count();
            let blocks: usize = plan.components_of(term).map(Component::degree).product();
            size.bytes_per_row += usize::from(factors > 1) * CODE;
            size.bytes_per_row += usize::from(term.len() - factors > 1) * NUMBER * blocks;
            match factors {
                0 => size.numeric_blocks += blocks,
                _ => size.coded_blocks += blocks,
            }
        }
        size
    }
}
