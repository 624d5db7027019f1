//! Least squares of each column on the earlier ones, from their cross products.

use mle_optim::linalg::{Symmetric, dot};

/// The columns taken so far. The levels of a wide factor are kept out of the triangular factor,
/// so each costs only as much as the other columns.
pub(crate) struct Regressions<'g> {
    gram: &'g Symmetric,
    levels: Vec<usize>,
    others: Vec<usize>,
    /// The rows of a Cholesky factor of what the `levels` leave of the `others`.
    factor: Vec<Vec<f64>>,
}

/// One column beside those taken so far.
pub(crate) struct Regression {
    column: usize,
    /// Its parts along the factor's columns.
    parts: Vec<f64>,
    /// Its residual sum of squares.
    pub(crate) unexplained: f64,
}

impl<'g> Regressions<'g> {
    pub(crate) fn new(gram: &'g Symmetric) -> Self {
        Self {
            gram,
            levels: Vec::new(),
            others: Vec::new(),
            factor: Vec::new(),
        }
    }

    pub(crate) fn of(&self, column: usize) -> Regression {
        let gram = self.gram;
        // No level explains any of another.
        let levels = if gram.is_apart(column) {
            &[][..]
        } else {
            &self.levels
        };
        let beyond_levels = |other: usize| {
            let explained = |&level: &usize| {
                gram[(level, other)] * gram[(level, column)] / gram[(level, level)]
            };
            gram[(other, column)] - levels.iter().map(explained).sum::<f64>()
        };
        let mut parts = Vec::with_capacity(self.factor.len() + 1);
        for (row, &other) in self.factor.iter().zip(&self.others) {
            let known = parts.len();
            parts.push((beyond_levels(other) - dot(&row[..known], &parts)) / row[known]);
        }
        Regression {
            column,
            unexplained: beyond_levels(column) - dot(&parts, &parts),
            parts,
        }
    }

    /// The slope on each column taken so far.
    pub(crate) fn slopes(&self, regression: &Regression) -> Vec<(usize, f64)> {
        let (gram, mut solved) = (self.gram, regression.parts.clone());
        for (index, row) in self.factor.iter().enumerate().rev() {
            let slope = solved[index] / row[index];
            mle_optim::linalg::add_multiple(&mut solved[..index], -slope, row);
            solved[index] = slope;
        }
        let others = self.others.iter().copied().zip(solved.iter().copied());
        let of_level = |&level: &usize| {
            let terms = others.clone();
            let explained: f64 = terms
                .map(|(other, slope)| gram[(level, other)] * slope)
                .sum();
            let rest = gram[(level, regression.column)] - explained;
            (level, rest / gram[(level, level)])
        };
        let levels = self.levels.iter().map(of_level);
        others.clone().chain(levels).collect()
    }

    /// Takes a column of which something is unexplained.
    pub(crate) fn take(&mut self, regression: Regression) {
        let Regression {
            column,
            mut parts,
            unexplained,
        } = regression;
        if !self.gram.is_apart(column) {
            parts.push(unexplained.sqrt());
            self.factor.push(parts);
            return self.others.push(column);
        }
        self.levels.push(column);
        // A rank-one downdate. `rest[j]` is the length of what the first `j` parts leave of the
        // level, summed from the far end so that rounding cannot make it vanish.
        let mut rest = vec![unexplained.sqrt(); parts.len() + 1];
        for (j, part) in parts.iter().enumerate().rev() {
            rest[j] = rest[j + 1].hypot(*part);
        }
        for row in &mut self.factor {
            let mut later = 0.0;
            for (j, entry) in row.iter_mut().enumerate().rev() {
                let old = *entry;
                *entry = (old * rest[j + 1] - later * parts[j] / rest[j + 1]) / rest[j];
                later += old * parts[j];
            }
        }
    }
}
