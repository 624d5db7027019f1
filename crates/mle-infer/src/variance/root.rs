//! A root of the covariance, which for a wide factor is far smaller than the covariance itself.

use std::fmt;
use std::sync::OnceLock;

use faer::{Mat, MatRef};
use mle_dist::{Expr, Sample};
use mle_optim::linalg::{Cholesky, add_multiple, from_root, product};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::vector::{mix_columns, mix_rows};

/// A matrix `R` with `R R'` equal to a covariance.
#[derive(Clone, Debug)]
pub(crate) enum Root {
    Dense(Mat<f64>),
    Wide(Box<Wide>),
}

/// A root of a covariance, in whichever form is smallest.
#[derive(Clone, Copy, Debug)]
pub struct CompactRoot<'r>(pub(crate) &'r Root);

impl<'r> CompactRoot<'r> {
    /// Every entry, which for a wide factor is the square of its levels.
    pub fn whole(self) -> MatRef<'r, f64> {
        self.0.whole()
    }

    /// The standard error of an expression in each row of a sample, at some parameters.
    pub fn std_errors(self, sample: &Sample<'_>, value: Expr<'_>, at: &[f64]) -> Vec<f64> {
        self.0.std_errors(sample, value, at)
    }

    /// A draw with this covariance and mean zero, from a source of standard normal ones.
    pub fn draw(self, normal: impl FnMut() -> f64) -> Vec<f64> {
        let normals = std::iter::repeat_with(normal).take(self.0.columns());
        self.0.times(&Vec::from_iter(normals))
    }
}

/// The matrix `[sparse + left right', dense]`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Wide {
    /// The row, column and value of each entry, in increasing order.
    sparse: Vec<(usize, usize, f64)>,
    #[serde(with = "crate::matrix")]
    left: Mat<f64>,
    #[serde(with = "crate::matrix")]
    right: Mat<f64>,
    #[serde(with = "crate::matrix")]
    dense: Mat<f64>,
    #[serde(skip)]
    square: OnceLock<Square>,
    #[serde(skip)]
    whole: OnceLock<Mat<f64>>,
}

/// The covariance is `sparse sparse' + (mixed left' + left mixed') + dense dense'`.
#[derive(Clone, Debug)]
struct Square {
    mixed: Mat<f64>,
    /// The rows and values in each of the sparse columns.
    columns: Vec<Vec<(usize, f64)>>,
}

impl Root {
    /// The matrix `[sparse + left right', dense]`, with the row, column and value of each sparse entry.
    pub(crate) fn wide(
        mut sparse: Vec<(usize, usize, f64)>,
        [left, right]: [Mat<f64>; 2],
        dense: Mat<f64>,
    ) -> Self {
        if right.nrows() == 0 {
            return Self::Dense(dense);
        }
        sparse.sort_unstable_by_key(|&(row, column, _)| (row, column));
        Self::Wide(Box::new(Wide {
            sparse,
            left,
            right,
            dense,
            square: OnceLock::new(),
            whole: OnceLock::new(),
        }))
    }

    /// A root of the inverse of a factorised matrix.
    pub(crate) fn of_inverse(factor: &Cholesky) -> Self {
        let (lone, dense) = factor.inverse_root_in_parts();
        let nothing = [dense.nrows(), lone.len()].map(|rows| Mat::zeros(rows, 0));
        let entries = lone.into_iter().enumerate();
        let sparse = entries.map(|(column, (row, value))| (row, column, value));
        Self::wide(sparse.collect(), nothing, dense)
    }

    /// The root after a linear `map` of each column. `moved` says where a row goes, if the map
    /// does no more than move it.
    pub(crate) fn mapped(
        self,
        map: impl Fn(&Mat<f64>) -> Mat<f64>,
        moved: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let wide = match self {
            Self::Dense(dense) => return Self::Dense(map(&dense)),
            Self::Wide(wide) => wide,
        };
        let entries = wide.sparse.iter();
        match entries
            .map(|&(row, column, value)| Some((moved(row)?, column, value)))
            .collect()
        {
            Some(sparse) => Self::wide(sparse, [map(&wide.left), wide.right], map(&wide.dense)),
            None => Self::Dense(map(&wide.to_dense())),
        }
    }

    /// A root of this covariance plus the outer products of some more columns.
    pub(crate) fn beside(mut self, more: &Mat<f64>) -> Self {
        let dense = match &mut self {
            Self::Dense(dense) => dense,
            Self::Wide(wide) => {
                wide.whole = OnceLock::new();
                &mut wide.dense
            }
        };
        let first = dense.ncols();
        dense.resize_with(dense.nrows(), first + more.ncols(), |i, j| {
            more[(i, j - first)]
        });
        self
    }

    /// Multiplies every standard error by a factor.
    pub(crate) fn scale(&mut self, factor: f64) {
        match self {
            Self::Dense(dense) => *dense *= faer::Scale(factor),
            Self::Wide(wide) => {
                wide.sparse.iter_mut().for_each(|entry| entry.2 *= factor);
                wide.left *= faer::Scale(factor);
                wide.dense *= faer::Scale(factor);
                (wide.square, wide.whole) = Default::default();
            }
        }
    }

    /// The number of columns.
    pub(crate) fn columns(&self) -> usize {
        match self {
            Self::Dense(dense) => dense.ncols(),
            Self::Wide(wide) => wide.right.nrows() + wide.dense.ncols(),
        }
    }

    /// `R vector`.
    pub(crate) fn times(&self, vector: &[f64]) -> Vec<f64> {
        let wide = match self {
            Self::Dense(dense) => return mix_columns(vector, dense),
            Self::Wide(wide) => wide,
        };
        let (first, rest) = vector.split_at(wide.right.nrows());
        let mut sum = mix_columns(&mix_rows(first, wide.right.as_ref()), &wide.left);
        add_multiple(&mut sum, 1.0, &mix_columns(rest, &wide.dense));
        for &(row, column, value) in &wide.sparse {
            sum[row] += value * first[column];
        }
        sum
    }

    /// Sets a row to zero.
    pub(crate) fn clear_row(&mut self, row: usize) {
        match self {
            Self::Dense(dense) => dense.row_mut(row).fill(0.0),
            Self::Wide(wide) => {
                wide.sparse.retain(|entry| entry.0 != row);
                wide.left.row_mut(row).fill(0.0);
                wide.dense.row_mut(row).fill(0.0);
                (wide.square, wide.whole) = Default::default();
            }
        }
    }

    /// Whether a saved root suits a model with this many parameters.
    pub(crate) fn fits(&self, count: usize) -> bool {
        match self {
            Self::Dense(dense) => dense.nrows() == count,
            Self::Wide(wide) => {
                let mut entries = wide.sparse.iter();
                [wide.left.nrows(), wide.dense.nrows()] == [count; 2]
                    && wide.left.ncols() == wide.right.ncols()
                    && entries.all(|&(row, column, _)| row < count && column < wide.right.nrows())
            }
        }
    }

    /// Every entry. A wide root is written out when it is first asked for.
    pub(crate) fn whole(&self) -> MatRef<'_, f64> {
        match self {
            Self::Dense(dense) => dense.as_ref(),
            Self::Wide(wide) => wide.whole.get_or_init(|| wide.to_dense()).as_ref(),
        }
    }

    /// `gradient' R`, whose length is the standard error of a function with that gradient.
    pub(crate) fn spread_along(&self, gradient: &[f64]) -> Vec<f64> {
        let wide = match self {
            Self::Dense(dense) => return mix_rows(gradient, dense.as_ref()),
            Self::Wide(wide) => wide,
        };
        let inner = mix_rows(gradient, wide.left.as_ref());
        let mut spread = mix_rows(&inner, wide.right.transpose());
        for &(row, column, value) in &wide.sparse {
            spread[column] += gradient[row] * value;
        }
        spread.extend(mix_rows(gradient, wide.dense.as_ref()));
        spread
    }

    /// The length of a row.
    pub(crate) fn std_error(&self, row: usize) -> f64 {
        let wide = match self {
            Self::Dense(dense) => return dense.row(row).norm_l2(),
            Self::Wide(wide) => wide,
        };
        let sparse: f64 = wide.row(row).iter().map(|entry| entry.2 * entry.2).sum();
        let mixed = wide.square().mixed.row(row);
        let mixed: f64 = (mixed.iter().zip(wide.left.row(row).iter()))
            .map(|(a, b)| a * b)
            .sum();
        let first = (sparse + 2.0 * mixed).max(0.0).sqrt();
        first.hypot(wide.dense.row(row).norm_l2())
    }

    /// The standard error of an expression in each row of a sample, at some parameters.
    pub(crate) fn std_errors(&self, sample: &Sample<'_>, value: Expr<'_>, at: &[f64]) -> Vec<f64> {
        let (Self::Wide(wide), levels) = (self, sample.levels_apart()) else {
            return sample.std_errors(value, at, self.whole());
        };
        if !(wide.sparse.iter()).all(|entry| levels.binary_search(&entry.0).is_ok()) {
            return sample.std_errors(value, at, self.whole());
        }
        // With orthonormal columns Q that span `right`, the sparse part is S Q Q' + S (I - Q Q').
        let units = match wide.right.ncols() {
            0 => wide.right.clone(),
            _ => wide.right.qr().compute_thin_Q(),
        };
        let mut within = Mat::zeros(wide.dense.nrows(), units.ncols());
        let mut squares = vec![0.0; wide.dense.nrows()];
        for &(row, column, entry) in &wide.sparse {
            squares[row] += entry * entry;
            (0..units.ncols()).for_each(|own| within[(row, own)] += entry * units[(column, own)]);
        }
        for (row, square) in squares.iter_mut().enumerate() {
            *square -= within.row(row).squared_norm_l2();
        }
        let turned = product(wide.right.transpose(), units.as_ref());
        within += product(wide.left.as_ref(), turned.as_ref());
        let narrow = Self::Dense(within).beside(&wide.dense);

        let inputs = sample.row(value.graph()).all_predictors().to_vec();
        let slopes = sample.evaluate(&value.gradient(&inputs), at);
        let mut errors = sample.std_errors(value, at, narrow.whole());
        for (row, error) in errors.iter_mut().enumerate() {
            // A row has one of these levels, however many of its predictors that enters.
            let (mut slope, mut square) = (0.0, 0.0);
            for (predictor, slopes) in slopes.iter().enumerate() {
                for (level, by) in sample.levels_in(predictor, row) {
                    if squares[level] > 0.0 {
                        (slope, square) = (slope + by * slopes[row], squares[level]);
                    }
                }
            }
            *error = error.hypot(slope * square.sqrt());
        }
        errors
    }

    /// One row of the covariance.
    pub(crate) fn covariances(&self, row: usize) -> Vec<f64> {
        let times_row = |matrix: &Mat<f64>, other: &Mat<f64>| {
            let mut sum = vec![0.0; matrix.nrows()];
            for (column, &multiple) in other.row(row).iter().enumerate() {
                add_multiple(&mut sum, multiple, matrix.col_as_slice(column));
            }
            sum
        };
        let wide = match self {
            Self::Dense(dense) => return times_row(dense, dense),
            Self::Wide(wide) => wide,
        };
        // Each part is summed on its own, which keeps the matrix exactly symmetric.
        let Square { mixed, columns } = wide.square();
        let mut sum = times_row(mixed, &wide.left);
        add_multiple(&mut sum, 1.0, &times_row(&wide.left, mixed));
        add_multiple(&mut sum, 1.0, &times_row(&wide.dense, &wide.dense));
        for &(_, column, own) in wide.row(row) {
            for &(other, value) in &columns[column] {
                sum[other] += own * value;
            }
        }
        sum
    }

    /// The covariance.
    pub(crate) fn squared(&self) -> Mat<f64> {
        let count = match self {
            Self::Dense(dense) => return from_root(dense.as_ref()),
            Self::Wide(wide) => wide.dense.nrows(),
        };
        let mut square = Mat::zeros(count, count);
        for row in 0..count {
            (square.col_as_slice_mut(row)).copy_from_slice(&self.covariances(row));
        }
        square
    }
}

impl Wide {
    fn row(&self, row: usize) -> &[(usize, usize, f64)] {
        let start = |row| self.sparse.partition_point(|entry| entry.0 < row);
        self.sparse.get(start(row)..start(row + 1)).unwrap_or(&[])
    }

    fn square(&self) -> &Square {
        self.square.get_or_init(|| {
            let inner = product(self.right.transpose(), self.right.as_ref()) * faer::Scale(0.5);
            let mut mixed = product(self.left.as_ref(), inner.as_ref());
            let mut columns = vec![Vec::new(); self.right.nrows()];
            for &(row, column, value) in &self.sparse {
                columns[column].push((row, value));
                for inner in 0..mixed.ncols() {
                    mixed[(row, inner)] += value * self.right[(column, inner)];
                }
            }
            Square { mixed, columns }
        })
    }

    fn to_dense(&self) -> Mat<f64> {
        let (first, rest) = (self.right.nrows(), self.dense.ncols());
        let mut whole = Mat::zeros(self.dense.nrows(), first + rest);
        for column in 0..first {
            for (inner, &multiple) in self.right.row(column).iter().enumerate() {
                let part = self.left.col_as_slice(inner);
                add_multiple(whole.col_as_slice_mut(column), multiple, part);
            }
        }
        for &(row, column, value) in &self.sparse {
            whole[(row, column)] += value;
        }
        whole.subcols_mut(first, rest).copy_from(&self.dense);
        whole
    }
}

impl PartialEq for Root {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dense(a), Self::Dense(b)) => a == b,
            (Self::Wide(a), Self::Wide(b)) => {
                (&a.sparse, &a.left, &a.right, &a.dense) == (&b.sparse, &b.left, &b.right, &b.dense)
            }
            _ => false,
        }
    }
}

/// A dense root is a list of rows, and a wide one an object with its parts.
impl Serialize for Root {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Dense(dense) => crate::matrix::serialize(dense, serializer),
            Self::Wide(wide) => wide.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Root {
    // An untagged enum would first copy every number into a tree four times the size.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Root;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a root of the covariance")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, rows: A) -> Result<Root, A::Error> {
                crate::matrix::deserialize(SeqAccessDeserializer::new(rows)).map(Root::Dense)
            }

            fn visit_map<A: MapAccess<'de>>(self, parts: A) -> Result<Root, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(parts)).map(Root::Wide)
            }
        }
        deserializer.deserialize_any(Either)
    }
}
