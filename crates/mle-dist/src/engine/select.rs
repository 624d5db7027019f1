//! Samples made of the rows of others: a slice, a selection, or several one after another.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::predictor::Dense;
use super::{Predictor, Sample};
use crate::design::Coded;
use crate::{Data, Values};

/// What becomes of each column of numbers, and of each column of codes.
struct Mapping<'f, 's, 'b> {
    numbers: &'f dyn Fn(&'s [f64]) -> Values<'b>,
    codes: &'f dyn Fn(&'s [u32]) -> Values<'b, u32>,
}

impl Sample<'_> {
    /// Neighbouring rows, without a copy.
    pub(super) fn slice(&self, rows: Range<usize>) -> Sample<'_> {
        let mapping = Mapping {
            numbers: &|column| column[rows.clone()].into(),
            codes: &|column| column[rows.clone()].into(),
        };
        mapping.sample(self, rows.len())
    }

    /// A copy of the rows at these positions.
    pub fn select(&self, rows: &[usize]) -> Sample<'static> {
        self.select_by(rows.len(), |at| rows[at])
    }

    /// A copy with `count` rows, each from the row that `source` gives for its position.
    pub fn select_by(
        &self,
        count: usize,
        source: impl Fn(usize) -> usize + Sync,
    ) -> Sample<'static> {
        let positions = || (0..count).into_par_iter().with_min_len(1 << 15);
        let mapping = Mapping {
            numbers: &once_each(|column| positions().map(|at| column[source(at)]).collect()),
            codes: &once_each(|column| positions().map(|at| column[source(at)]).collect()),
        };
        Sample {
            stride: 1,
            ..mapping.sample(self, count)
        }
    }

    /// The rows of some samples of one model, one after another.
    pub(super) fn stack(parts: &[Sample<'_>]) -> Sample<'static> {
        // Each part's columns come in the same order, which matches them with the first part's.
        fn joiner<'s, T: Copy + 'static>(
            parts: Vec<Vec<&'s [T]>>,
        ) -> impl Fn(&'s [T]) -> Values<'static, T> {
            let (position, joined) = (RefCell::new(0..), RefCell::new(HashMap::new()));
            move |_| {
                let position = position.borrow_mut().next().unwrap_or_default();
                let pieces: Vec<_> = parts.iter().map(|columns| columns[position]).collect();
                let places: Vec<_> = pieces.iter().map(|piece| piece.as_ptr()).collect();
                let mut joined = joined.borrow_mut();
                let column = joined.entry(places);
                Values::clone(column.or_insert_with(|| pieces.concat().into()))
            }
        }
        let (numbers, codes) = parts.iter().map(Sample::all_columns).unzip();
        let mapping = Mapping {
            numbers: &joiner(numbers),
            codes: &joiner(codes),
        };
        mapping.sample(&parts[0], parts.iter().map(|part| part.rows).sum())
    }

    /// Every column of numbers and of codes, in the order in which a mapping meets them.
    fn all_columns(&self) -> (Vec<&[f64]>, Vec<&[u32]>) {
        fn note<'s, T>(met: &RefCell<Vec<&'s [T]>>, column: &'s [T]) -> Values<'s, T> {
            met.borrow_mut().push(column);
            Values::Borrowed(column)
        }
        let (numbers, codes) = (RefCell::default(), RefCell::default());
        let mapping = Mapping {
            numbers: &|column| note(&numbers, column),
            codes: &|column| note(&codes, column),
        };
        mapping.sample(self, self.rows);
        (numbers.into_inner(), codes.into_inner())
    }
}

/// A function that copies each column once, so that columns that were shared stay so.
fn once_each<'s, T: Clone + 'static>(
    copy: impl Fn(&'s [T]) -> Vec<T>,
) -> impl Fn(&'s [T]) -> Values<'static, T> {
    let copies = RefCell::new(HashMap::new());
    move |column| {
        let mut copies = copies.borrow_mut();
        let entry = copies.entry(column.as_ptr());
        Values::clone(entry.or_insert_with(|| copy(column).into()))
    }
}

impl<'s, 'b> Mapping<'_, 's, 'b> {
    fn sample(&self, sample: &'s Sample<'_>, rows: usize) -> Sample<'b> {
        let data = |data: &'s Data<'_>| match data {
            Data::Scalar(value) => Data::Scalar(*value),
            Data::Column(values) => Data::Column((self.numbers)(values)),
        };
        let predictors = sample.predictors.iter().map(|own| self.predictor(own));
        Sample {
            shape: Arc::clone(&sample.shape),
            rows,
            parameters: sample.parameters,
            predictors: predictors.collect(),
            columns: sample.columns.iter().map(data).collect(),
            weights: sample.weights.as_ref().map(data),
            stride: sample.stride,
        }
    }

    fn predictor(&self, predictor: &'s Predictor<'_>) -> Predictor<'b> {
        // A predictor's combinations are all of one source.
        let mut source = None;
        let dense = predictor.dense.iter().map(|(parameter, column)| {
            let column = match column {
                Dense::Ones => Dense::Ones,
                Dense::Numeric(values) => Dense::Numeric((self.numbers)(values)),
                Dense::Indicator(factor, level) => Dense::Indicator(self.factor(factor), *level),
                Dense::Combined(of, multiples) => Dense::Combined(
                    Arc::clone(source.get_or_insert_with(|| Arc::new(self.predictor(of)))),
                    Arc::clone(multiples),
                ),
            };
            (*parameter, column)
        });
        Predictor {
            equation: predictor.equation,
            dense: dense.collect(),
            coded: (predictor.coded.iter())
                .map(|(first, factor)| (*first, self.factor(factor)))
                .collect(),
            offset: predictor.offset.as_deref().map(self.numbers),
        }
    }

    fn factor(&self, factor: &'s Coded<'_>) -> Coded<'b> {
        Coded {
            codes: (self.codes)(&factor.codes),
            width: factor.width,
            values: factor.values.as_deref().map(self.numbers),
        }
    }
}
