//! Matrices in JSON, as lists of rows.

use faer::Mat;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A matrix that can be serialised.
pub trait ByRows {
    /// Serialises it as a list of rows.
    fn by_rows<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
}

impl ByRows for Mat<f64> {
    fn by_rows<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(self, serializer)
    }
}

pub(crate) fn serialize<S: Serializer>(
    matrix: &Mat<f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    struct Row<'m>(faer::RowRef<'m, f64>);
    impl Serialize for Row<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq(self.0.iter())
        }
    }
    serializer.collect_seq(matrix.row_iter().map(Row))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Mat<f64>, D::Error> {
    let rows = Vec::<Vec<f64>>::deserialize(deserializer)?;
    let width = rows.first().map_or(0, Vec::len);
    if rows.iter().any(|row| row.len() != width) {
        return Err(de::Error::custom("the rows of a matrix differ in length"));
    }
    Ok(Mat::from_fn(rows.len(), width, |i, j| rows[i][j]))
}
