//! The quadratic form `v' (A A')^-1 v` of a Wald test, from the rows `A` of a covariance's root.

use faer::Mat;
use mle_optim::linalg::dot;

use crate::orthonormal::Orthonormal;

/// A factorisation that never forms `A A'`, and so keeps its digits.
pub(super) enum Metric {
    /// The triangle `R` of `A' = Q R`.
    Triangle(Mat<f64>),
    /// Each row has columns to itself, as a wide factor's levels do, and shares only a few. The form
    /// is then what a ridge regression on those few leaves.
    Ridge {
        /// The length of each row in its own columns.
        own: Vec<f64>,
        shared: Orthonormal,
        count: usize,
    },
}

impl Metric {
    /// That of some rows, or the position of one that adds no more than its floor to the earlier ones.
    pub(super) fn of(rows: Vec<Vec<f64>>, floors: &[f64]) -> Result<Self, usize> {
        let width = rows.first().map_or(0, Vec::len);
        if let Some(ridge) = Self::ridge(&rows, width, floors) {
            return Ok(ridge);
        }
        let entry = |i: usize, j: usize| rows[j].get(i).copied().unwrap_or(0.0);
        let factors = Mat::from_fn(width.max(rows.len()), rows.len(), entry).qr();
        let triangle = factors.thin_R();
        let is_new =
            |at: usize| triangle[(at, at)].abs() > floors[at] && triangle[(at, at)].is_finite();
        match (0..rows.len()).find(|&at| !is_new(at)) {
            Some(position) => Err(position),
            None => Ok(Self::Triangle(triangle.to_owned())),
        }
    }

    fn ridge(rows: &[Vec<f64>], width: usize, floors: &[f64]) -> Option<Self> {
        let mut users = vec![0; width];
        for row in rows {
            (users.iter_mut().zip(row)).for_each(|(count, &own)| *count += usize::from(own != 0.0));
        }
        let length = |(row, &floor): (&Vec<f64>, &f64)| {
            let alone = row.iter().zip(&users).filter(|own| *own.1 == 1);
            let length = alone.map(|own| own.0 * own.0).sum::<f64>().sqrt();
            (length > floor && length.is_normal()).then_some(length)
        };
        let own: Vec<_> = rows.iter().zip(floors).map(length).collect::<Option<_>>()?;
        let columns = Vec::from_iter((0..width).filter(|&column| users[column] > 1));
        let count = Some(columns.len()).filter(|count| 4 * count < rows.len())?;
        let stacked = columns.iter().enumerate().map(|(position, &column)| {
            let scaled = rows.iter().zip(&own).map(|(row, own)| row[column] / own);
            scaled.chain(crate::vector::unit(position, count)).collect()
        });
        let shared = Orthonormal::of(stacked, 0.0)?;
        Some(Self::Ridge { own, shared, count })
    }

    pub(super) fn squared_length(&self, values: &[f64]) -> f64 {
        let mut scores = Vec::with_capacity(values.len());
        match self {
            Self::Triangle(triangle) => {
                for (at, value) in values.iter().enumerate() {
                    let column = triangle.col_as_slice(at);
                    scores.push((value - dot(&column[..at], &scores)) / column[at]);
                }
            }
            Self::Ridge { own, shared, count } => {
                scores.extend(values.iter().zip(own).map(|(value, own)| value / own));
                scores.resize(values.len() + count, 0.0);
                scores = shared.decompose(scores).0;
            }
        }
        dot(&scores, &scores)
    }
}

#[cfg(test)]
mod tests {
    use mle_optim::linalg::{Cholesky, from_root};

    use super::*;
    use crate::vector::scatter;

    #[test]
    fn both_forms_invert_the_covariance() {
        let (count, values) = (12, scatter(12, 0));
        for shared in [2, 7] {
            let row = |at: usize| {
                let mut row =
                    crate::vector::scaled(&crate::vector::unit(at, count), 0.1 + at as f64);
                row.extend(scatter(shared, 1 + at as u64));
                row
            };
            let rows = Vec::from_iter((0..count).map(row));
            let covariance =
                from_root(Mat::from_fn(count, count + shared, |i, j| rows[i][j]).as_ref());
            let truth = dot(
                &values,
                &Cholesky::new(covariance.as_ref()).unwrap().solve(&values),
            );
            let metric = Metric::of(rows, &vec![0.0; count]).unwrap();
            assert_eq!(matches!(metric, Metric::Ridge { .. }), shared == 2);
            assert!((metric.squared_length(&values) / truth - 1.0).abs() < 1e-12);
        }
    }
}
