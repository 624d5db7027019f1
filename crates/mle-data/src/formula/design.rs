//! An equation's design matrix, in the form that is cheapest to hold and to multiply.

use crate::Buffer;

/// The columns of one equation, or their derivatives. The blocks' columns, in order, follow
/// [`Recipe::names`](super::Recipe::names).
#[derive(Clone, Debug)]
pub struct DesignColumns {
    /// Runs of adjacent columns.
    pub blocks: Vec<Block>,
    /// The sum of the `offset()` terms, unless that is zero.
    pub offset: Option<Buffer>,
}

/// One or more adjacent design columns.
#[derive(Clone, Debug)]
pub enum Block {
    /// A column of ones.
    Intercept,
    /// One column. A plain variable is the table's own, not a copy.
    Numeric(Buffer),
    /// Columns of which each row uses at most one, as a factor's do.
    Coded {
        /// The column that each row uses, or `width` for none.
        codes: Buffer<u32>,
        /// The number of columns.
        width: usize,
        /// What each row has in its column, if that is not 1.
        values: Option<Buffer>,
    },
    /// Columns of zeros, in a derivative.
    Zero {
        /// The number of columns.
        width: usize,
    },
}

impl Block {
    /// The number of columns.
    pub fn width(&self) -> usize {
        match self {
            Block::Intercept | Block::Numeric(_) => 1,
            Block::Coded { width, .. } | Block::Zero { width } => *width,
        }
    }
}

impl DesignColumns {
    /// The number of columns.
    pub fn width(&self) -> usize {
        self.blocks.iter().map(Block::width).sum()
    }

    /// One row of the matrix, zeros and all.
    pub fn row(&self, row: usize) -> Vec<f64> {
        let mut dense = vec![0.0; self.width()];
        let mut start = 0;
        for block in &self.blocks {
            let own = &mut dense[start..start + block.width()];
            start += own.len();
            match block {
                Block::Intercept => own[0] = 1.0,
                Block::Numeric(values) => own[0] = values[row],
                Block::Coded { codes, values, .. } => {
                    if let Some(cell) = own.get_mut(codes[row] as usize) {
                        *cell = values.as_ref().map_or(1.0, |values| values[row]);
                    }
                }
                Block::Zero { .. } => {}
            }
        }
        dense
    }
}
