//! The factorisation `A = L Q` of a few long rows, which never forms `A A'` and so keeps its digits.

use mle_optim::linalg::{add_multiple, dot};

use crate::vector::{combination, length};

/// Rows `A` as a lower triangle `L` times orthonormal rows `Q`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Orthonormal {
    lower: Vec<Vec<f64>>,
    pub(crate) units: Vec<Vec<f64>>,
}

impl Orthonormal {
    /// The factors of these rows, if each adds more than `share` of its length to those before it.
    pub(crate) fn of(rows: impl IntoIterator<Item = Vec<f64>>, share: f64) -> Option<Self> {
        let mut factors = Self::default();
        let independent = rows.into_iter().all(|row| {
            let floor = share * length(&row);
            factors.push(row, floor)
        });
        independent.then_some(factors)
    }

    /// What the rows leave of a vector, and its parts along the orthonormal ones.
    pub(crate) fn decompose(&self, mut vector: Vec<f64>) -> (Vec<f64>, Vec<f64>) {
        let mut parts = vec![0.0; self.units.len()];
        // A second round removes what rounding left of the first.
        for _ in 0..2 {
            for (unit, part) in self.units.iter().zip(&mut parts) {
                let along = dot(unit, &vector);
                add_multiple(&mut vector, -along, unit);
                *part += along;
            }
        }
        (vector, parts)
    }

    /// The multiples of the rows whose sum is nearest to a vector.
    pub(crate) fn regress(&self, vector: Vec<f64>) -> Vec<f64> {
        let mut multiples = self.decompose(vector).1;
        for (index, row) in self.lower.iter().enumerate().rev() {
            multiples[index] /= row[index];
            let solved = multiples[index];
            add_multiple(&mut multiples[..index], -solved, row);
        }
        multiples
    }

    /// Keeps only the first rows.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.lower.truncate(count);
        self.units.truncate(count);
    }

    /// Adds a row, unless the earlier ones leave no more of it than the length `floor`.
    pub(crate) fn push(&mut self, row: Vec<f64>, floor: f64) -> bool {
        let (row, mut parts) = self.decompose(row);
        let rest = length(&row);
        let is_new = rest > floor && rest.is_finite();
        if is_new {
            parts.push(rest);
            self.lower.push(parts);
            self.units.push(row.iter().map(|x| x / rest).collect());
        }
        is_new
    }

    /// `L^-1 values`: if `A A'` is the covariance of the values, independent standard scores.
    pub(crate) fn standardise(&self, values: &[f64]) -> Vec<f64> {
        let mut scores = Vec::with_capacity(values.len());
        for (index, (row, value)) in self.lower.iter().zip(values).enumerate() {
            scores.push((value - dot(&row[..index], &scores)) / row[index]);
        }
        scores
    }

    /// `Q' amounts`.
    pub(crate) fn combine(&self, amounts: &[f64]) -> Vec<f64> {
        combination(&self.units, amounts)
    }
}
