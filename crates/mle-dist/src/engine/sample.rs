//! The rows of a model, ready for passes.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use mle_expr::{BLOCK_ROWS, Expr, Graph};

use super::{Combination, Predictor};
use crate::{Data, Role, Row, Shape, Values};

/// The rows of a model: its linear predictors, its other columns and its weights.
///
/// It sums or evaluates any expression in a [`row`](Self::row), not only a log-density, and so
/// also serves least squares, average predictions and their gradients.
#[derive(Clone, Debug)]
pub struct Sample<'a> {
    pub(super) shape: Arc<Shape>,
    pub(super) rows: usize,
    pub(super) parameters: usize,
    pub(super) predictors: Vec<Predictor<'a>>,
    /// One for each of the shape's roles.
    pub(super) columns: Vec<Data<'a>>,
    pub(super) weights: Option<Data<'a>>,
    /// Only every `stride`th block takes part.
    pub(super) stride: usize,
}

/// All that a kernel's code depends on in a sample.
#[derive(PartialEq)]
pub(crate) struct Signature {
    shape: Arc<Shape>,
    is_weighted: bool,
    has_parameters: Vec<bool>,
    is_scalar: Vec<bool>,
}

/// What an expression's input stands for.
pub(super) enum Source<'s, 'a> {
    Predictor(usize),
    Data(&'s Data<'a>),
}

impl<'a> Sample<'a> {
    pub(crate) fn new(
        shape: Shape,
        rows: usize,
        predictors: Vec<Predictor<'a>>,
        parameters: usize,
        columns: Vec<Data<'a>>,
    ) -> Self {
        Self {
            shape: Arc::new(shape),
            rows,
            parameters,
            predictors,
            columns,
            weights: None,
            stride: 1,
        }
    }

    /// The symbols from which to write a function of a row.
    pub fn row<'g>(&'g self, graph: &'g Graph) -> Row<'g> {
        Row::new(graph, &self.shape, self.predictors.len())
    }

    /// The model's shape.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The number of rows that take part.
    pub fn rows(&self) -> usize {
        self.blocks()
            .checked_sub(1)
            .map_or(0, |last| last * BLOCK_ROWS + self.block(last).len())
    }

    /// The number of parameters.
    pub fn parameters(&self) -> usize {
        self.parameters
    }

    /// The number of columns, over all predictors, that are not levels of a wide factor.
    pub fn dense_columns(&self) -> usize {
        self.predictors
            .iter()
            .map(|predictor| predictor.dense.len())
            .sum()
    }

    /// The number of factors, over all predictors, that are too wide to be taken as columns.
    pub fn coded_factors(&self) -> usize {
        self.predictors.iter().map(|own| own.coded.len()).sum()
    }

    /// The number of linear predictors.
    pub fn predictors(&self) -> usize {
        self.predictors.len()
    }

    /// The position of the equation that a predictor belongs to.
    pub fn equation_of(&self, predictor: usize) -> usize {
        self.predictors[predictor].equation
    }

    /// The parameters that enter a predictor, in increasing order.
    pub fn parameters_of(&self, predictor: usize) -> Vec<usize> {
        let mut parameters: Vec<_> = self.predictors[predictor].parameters().collect();
        parameters.sort_unstable();
        parameters.dedup();
        parameters
    }

    /// The parameter of a predictor's column of ones, if it has one.
    pub fn intercept_of(&self, predictor: usize) -> Option<usize> {
        self.predictors[predictor].intercept()
    }

    /// The parameter and the values of each of a predictor's regressors, but for its intercept and
    /// the levels of [coded factors](Self::coded_factors).
    pub fn regressors_of(&self, predictor: usize) -> impl Iterator<Item = (usize, Cow<'_, [f64]>)> {
        let columns = self.predictors[predictor].dense.iter();
        columns.filter_map(|(parameter, column)| Some((*parameter, column.values()?)))
    }

    /// A predictor's offset, if it has one.
    pub fn offset_of(&self, predictor: usize) -> Option<&Values<'a>> {
        self.predictors[predictor].offset.as_ref()
    }

    /// The column in a role, if it is given.
    pub fn column(&self, role: &Role) -> Option<&Data<'a>> {
        self.shape
            .roles
            .iter()
            .position(|given| given == role)
            .map(|index| &self.columns[index])
    }

    /// The weights, if there are any.
    pub fn weights(&self) -> Option<&Values<'a>> {
        match &self.weights {
            Some(Data::Column(weights)) => Some(weights),
            _ => None,
        }
    }

    /// These rows with other weights, or none.
    #[must_use]
    pub fn with_weights(self, weights: Option<Values<'a>>) -> Self {
        Self {
            weights: weights.map(Data::Column),
            ..self
        }
    }

    /// These rows with another offset in one predictor, or none.
    #[must_use]
    pub fn with_offset(mut self, predictor: usize, offset: Option<Values<'a>>) -> Self {
        self.predictors[predictor].offset = offset;
        self
    }

    /// These rows with one predictor always zero.
    #[must_use]
    pub fn with_zero(mut self, predictor: usize) -> Self {
        self.predictors[predictor] = self.predictors[predictor].without_slopes(None);
        self.with_offset(predictor, None)
    }

    /// These rows with a column added or replaced.
    #[must_use]
    pub fn with_column(mut self, role: Role, data: impl Into<Data<'a>>) -> Self {
        match self.shape.roles.iter().position(|given| *given == role) {
            Some(index) => self.columns[index] = data.into(),
            None => {
                Arc::make_mut(&mut self.shape).roles.push(role);
                self.columns.push(data.into());
            }
        }
        self
    }

    /// Adds a column that only a computation needs, and returns its symbol.
    pub fn add_scratch<'g>(&mut self, graph: &'g Graph, data: impl Into<Data<'a>>) -> Expr<'g> {
        let position = self.columns.len();
        (Arc::make_mut(&mut self.shape).roles).push(Role::scratch("added", position));
        self.columns.push(data.into());
        graph.input(self.predictors.len() + position)
    }

    /// These rows with a column of ones for one more parameter, the last, in a predictor.
    #[must_use]
    pub fn with_intercept(mut self, predictor: usize) -> Self {
        self.predictors[predictor]
            .dense
            .push((self.parameters, super::predictor::Dense::Ones));
        self.parameters += 1;
        self
    }

    /// These rows with `other`'s predictors after their own, sharing the parameters. One
    /// expression can then compare two scenarios.
    #[must_use]
    pub fn beside(mut self, other: &Self) -> Self {
        assert_eq!(
            (self.rows, self.parameters),
            (other.rows, other.parameters),
            "samples of one model and length"
        );
        self.predictors.extend_from_slice(&other.predictors);
        self
    }

    /// These rows with only the offsets, and a new intercept in each of the `kept` predictors.
    #[must_use]
    pub fn without_slopes(&self, kept: &[usize]) -> Self {
        let predictors = self.predictors.iter().enumerate();
        let predictors = predictors
            .map(|(index, predictor)| {
                predictor.without_slopes(kept.iter().position(|&k| k == index))
            })
            .collect();
        Self {
            predictors,
            parameters: kept.len(),
            ..self.clone()
        }
    }

    /// These rows with some parameters' columns replaced by combinations of the present ones.
    /// The combinations are formed block by block, so nothing is copied.
    #[must_use]
    pub fn rebased(&self, changes: &[Combination]) -> Self {
        let predictors = self
            .predictors
            .iter()
            .map(|predictor| predictor.rebased(changes, self.parameters))
            .collect();
        Self {
            predictors,
            ..self.clone()
        }
    }

    /// One in every `stride` blocks of these rows.
    #[must_use]
    pub fn thinned(&self, stride: usize) -> Self {
        Self {
            stride: self.stride * stride.max(1),
            ..self.clone()
        }
    }

    /// These rows with no offsets, so that the predictors are linear in the parameters.
    #[must_use]
    pub fn without_offsets(&self) -> Self {
        let mut sample = self.clone();
        sample
            .predictors
            .iter_mut()
            .for_each(|predictor| predictor.offset = None);
        sample
    }

    /// These rows with a function of each weight in its place.
    #[must_use]
    pub fn map_weights(self, change: impl Fn(f64) -> f64) -> Self {
        let changed =
            |weights: &Values<'_>| weights.iter().copied().map(change).collect::<Vec<_>>();
        let weights = self.weights().map(changed);
        self.with_weights(weights.map(Into::into))
    }

    /// These rows with each weight squared, as a sandwich needs them.
    #[must_use]
    pub fn with_squared_weights(self) -> Self {
        self.map_weights(|weight| weight * weight)
    }

    pub(super) fn blocks(&self) -> usize {
        self.rows.div_ceil(BLOCK_ROWS).div_ceil(self.stride)
    }

    /// The rows of a block, as positions in the columns.
    pub(super) fn block(&self, index: usize) -> Range<usize> {
        let start = (index * self.stride * BLOCK_ROWS).min(self.rows);
        start..self.rows.min(start + BLOCK_ROWS)
    }

    /// The input that follows the row's own: its weight.
    pub(super) fn weight_input(&self) -> Option<usize> {
        self.weights
            .as_ref()
            .map(|_| self.predictors.len() + self.columns.len())
    }

    pub(super) fn source(&self, input: usize) -> Source<'_, 'a> {
        match input.checked_sub(self.predictors.len()) {
            None => Source::Predictor(input),
            Some(column) => Source::Data(
                self.columns
                    .get(column)
                    .or(self.weights.as_ref())
                    .expect("the input is one of this sample's"),
            ),
        }
    }

    /// Whether one of a [row's](Self::row) inputs is the same in every row.
    pub fn is_scalar(&self, input: usize) -> bool {
        match self.source(input) {
            Source::Predictor(predictor) => self.predictors[predictor].is_scalar(),
            Source::Data(data) => matches!(data, Data::Scalar(_)),
        }
    }

    /// Whether code compiled for `other` is right for this sample too.
    pub fn runs_kernels_of(&self, other: &Self) -> bool {
        let (own, other) = (self.signature(), other.signature());
        let suits = |(&own, &other): (&bool, &bool)| own || !other;
        (&own.shape, own.is_weighted, &own.has_parameters)
            == (&other.shape, other.is_weighted, &other.has_parameters)
            && own.is_scalar.iter().zip(&other.is_scalar).all(suits)
    }

    pub(crate) fn signature(&self) -> Signature {
        Signature {
            shape: Arc::clone(&self.shape),
            is_weighted: self.weights.is_some(),
            has_parameters: self
                .predictors
                .iter()
                .map(Predictor::has_parameters)
                .collect(),
            is_scalar: (0..self.predictors.len() + self.columns.len())
                .map(|input| self.is_scalar(input))
                .collect(),
        }
    }
}
