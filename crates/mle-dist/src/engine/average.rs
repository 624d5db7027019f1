//! The average row of a sample.

use mle_expr::Graph;

use super::predictor::Dense;
use super::{Order, Predictor, Sample};
use crate::Data;

impl Sample<'_> {
    /// One row that holds the weighted mean of every design column, offset and other column.
    pub fn averaged(&self) -> Sample<'static> {
        let graph = Graph::new();
        let (row, zeros) = (self.row(&graph), vec![0.0; self.parameters()]);
        let weight = self.sum(row.constant(1.0), &zeros);
        let mean = |sum: f64| vec![sum / weight].into();
        let predictors = self.predictors.iter().enumerate().map(|(index, own)| {
            // A predictor is linear, so its gradient sums its columns and its value at zero its offset.
            let kernel = self.kernel(row.all_predictors()[index], Order::Gradient);
            let sums = self.total(&kernel, &zeros);
            let column =
                |parameter: usize| (parameter, Dense::Numeric(mean(sums.gradient[parameter])));
            Predictor {
                equation: own.equation,
                dense: self.parameters_of(index).into_iter().map(column).collect(),
                coded: Vec::new(),
                offset: own.offset.as_ref().map(|_| mean(sums.value)),
            }
        });
        let columns = self.shape().roles.iter().filter_map(|role| {
            Some(Data::Scalar(match self.column(role)? {
                Data::Scalar(value) => *value,
                Data::Column(_) => self.sum(row.column(role)?, &zeros) / weight,
            }))
        });
        let (predictors, columns) = (predictors.collect(), columns.collect());
        Sample::new(self.shape().clone(), 1, predictors, zeros.len(), columns)
    }
}
