//! Symmetric matrices that store nothing for a large diagonal block.

use std::ops::{Add, Index};

use faer::{Mat, MatRef};

use super::{add_multiple, dot};

/// A symmetric matrix in which some rows are set *apart*: they are zero among themselves but for
/// the diagonal, as the levels of a factor are. Only the other rows' columns are stored, so 5,000
/// levels beside 20 slopes take 1 MB and not 200. Any dense matrix is one with no rows apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Symmetric {
    /// The whole column of each row that is not apart.
    border: Mat<f64>,
    /// Each row's place; empty if none is apart.
    places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Border { column: usize },
    Apart { diagonal: f64 },
}

impl From<Mat<f64>> for Symmetric {
    /// Takes a matrix with both triangles filled.
    fn from(border: Mat<f64>) -> Self {
        Self {
            border,
            places: Vec::new(),
        }
    }
}

impl From<Symmetric> for Mat<f64> {
    fn from(matrix: Symmetric) -> Self {
        if matrix.places.is_empty() {
            matrix.border
        } else {
            matrix.to_dense()
        }
    }
}

impl Index<(usize, usize)> for Symmetric {
    type Output = f64;

    #[inline]
    fn index(&self, (i, j): (usize, usize)) -> &f64 {
        match (self.places.get(i), self.places.get(j)) {
            (_, None) => &self.border[(i, j)],
            (_, Some(Place::Border { column })) => &self.border[(i, *column)],
            (Some(Place::Border { column }), _) => &self.border[(j, *column)],
            (_, Some(Place::Apart { diagonal })) if i == j => diagonal,
            _ => &0.0,
        }
    }
}

impl Add for Symmetric {
    type Output = Self;

    /// The sum, with those rows apart that are so in both.
    fn add(self, other: Self) -> Self {
        let mut apart = self.split().0;
        apart.retain(|&row| other.is_apart(row));
        let entry = |i, j| self[(i, j)] + other[(i, j)];
        let column = |j, cells: &mut [f64]| {
            (cells.iter_mut().enumerate()).for_each(|(i, cell)| *cell = entry(i, j))
        };
        Self::from_parts(self.dimension(), &apart, |i| entry(i, i), column)
    }
}

impl Symmetric {
    /// A matrix of zeros with these rows `apart`.
    pub fn zeros(dimension: usize, apart: &[usize]) -> Self {
        let count = if apart.is_empty() { 0 } else { dimension };
        let mut places = vec![Place::Border { column: 0 }; count];
        for &row in apart {
            places[row] = Place::Apart { diagonal: 0.0 };
        }
        let mut columns = 0..;
        for place in &mut places {
            if let Place::Border { column } = place {
                *column = columns.next().unwrap_or_default();
            }
        }
        Self {
            border: Mat::zeros(dimension, dimension - apart.len()),
            places,
        }
    }

    /// The matrix with these rows `apart`. It asks for their `diagonal` entries, and has `column`
    /// write each of the other columns over zeros.
    pub fn from_parts(
        dimension: usize,
        apart: &[usize],
        diagonal: impl Fn(usize) -> f64,
        mut column: impl FnMut(usize, &mut [f64]),
    ) -> Self {
        let mut matrix = Self::zeros(dimension, apart);
        for row in 0..dimension {
            match matrix.places.get_mut(row) {
                None => column(row, matrix.border.col_as_slice_mut(row)),
                Some(Place::Border { column: own }) => {
                    column(row, matrix.border.col_as_slice_mut(*own))
                }
                Some(Place::Apart { diagonal: own }) => *own = diagonal(row),
            }
        }
        matrix
    }

    /// The number of rows.
    pub fn dimension(&self) -> usize {
        self.border.nrows()
    }

    /// Whether a row is apart.
    #[inline]
    pub fn is_apart(&self, row: usize) -> bool {
        matches!(self.places.get(row), Some(Place::Apart { .. }))
    }

    /// The rows that are apart, and the others, each in increasing order.
    pub fn split(&self) -> (Vec<usize>, Vec<usize>) {
        (0..self.dimension()).partition(|&row| self.is_apart(row))
    }

    /// The columns of the rows that are not apart.
    pub fn border(&self) -> MatRef<'_, f64> {
        self.border.as_ref()
    }

    /// Adds to one entry. Its mirror image must be given the same by another call, and an entry
    /// between two rows that are apart is ignored.
    #[inline]
    pub fn add_at(&mut self, i: usize, j: usize, value: f64) {
        match self.places.get_mut(j) {
            None => self.border[(i, j)] += value,
            Some(Place::Border { column }) => self.border[(i, *column)] += value,
            Some(Place::Apart { diagonal }) if i == j => *diagonal += value,
            Some(Place::Apart { .. }) => {}
        }
    }

    /// Makes a row and its column those of the identity.
    pub(crate) fn cut_loose(&mut self, row: usize) {
        self.border.row_mut(row).fill(0.0);
        match self.places.get_mut(row) {
            None => self.border.col_mut(row).fill(0.0),
            Some(Place::Border { column }) => self.border.col_mut(*column).fill(0.0),
            Some(Place::Apart { diagonal }) => *diagonal = 0.0,
        }
        self.add_at(row, row, 1.0);
    }

    /// This matrix times a number.
    #[must_use]
    pub fn scaled(mut self, factor: f64) -> Self {
        self.border *= faer::Scale(factor);
        for place in &mut self.places {
            if let Place::Apart { diagonal } = place {
                *diagonal *= factor;
            }
        }
        self
    }

    /// The matrix of these rows and columns, in this order.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let apart: Vec<_> = (0..rows.len())
            .filter(|&i| self.is_apart(rows[i]))
            .collect();
        let column = |j: usize, cells: &mut [f64]| {
            for (cell, &row) in cells.iter_mut().zip(rows) {
                *cell = self[(row, rows[j])];
            }
        };
        Self::from_parts(rows.len(), &apart, |i| self[(rows[i], rows[i])], column)
    }

    /// This matrix times a vector.
    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.dimension()];
        let on_apart: Vec<_> = (0..self.places.len())
            .map(|row| if self.is_apart(row) { vector[row] } else { 0.0 })
            .collect();
        for (row, &multiple) in vector.iter().enumerate() {
            let column = match self.places.get(row) {
                None => self.border.col_as_slice(row),
                Some(&Place::Border { column }) => {
                    product[row] += dot(self.border.col_as_slice(column), &on_apart);
                    self.border.col_as_slice(column)
                }
                Some(Place::Apart { diagonal }) => {
                    product[row] += diagonal * multiple;
                    continue;
                }
            };
            if multiple != 0.0 {
                add_multiple(&mut product, multiple, column);
            }
        }
        product
    }

    /// `vector' * self * vector`.
    pub fn quadratic_form(&self, vector: &[f64]) -> f64 {
        dot(&self.times(vector), vector)
    }

    /// Whether every entry is finite.
    pub fn is_finite(&self) -> bool {
        let mut columns = (0..self.border.ncols()).map(|j| self.border.col_as_slice(j));
        columns.all(crate::objective::all_finite)
            && (0..self.places.len()).all(|row| self[(row, row)].is_finite())
    }

    /// Every entry.
    pub fn to_dense(&self) -> Mat<f64> {
        Mat::from_fn(self.dimension(), self.dimension(), |i, j| self[(i, j)])
    }
}
