//! One row of a model: as symbols for expressions, and as numbers for distributions.

use mle_expr::{Expr, Graph};

use crate::{Role, Shape};

/// One row of a model, as the symbols from which a family writes its expressions.
///
/// The predictors are the values of the equations, in order.
#[derive(Clone, Debug)]
pub struct Row<'g> {
    graph: &'g Graph,
    shape: &'g Shape,
    predictors: Vec<Expr<'g>>,
    /// One for each of the shape's roles.
    columns: Vec<Expr<'g>>,
}

impl<'g> Row<'g> {
    /// A row whose inputs are first its `predictors`, then a column for each of the shape's roles.
    pub fn new(graph: &'g Graph, shape: &'g Shape, predictors: usize) -> Self {
        let inputs = |first: usize, count: usize| {
            (first..first + count)
                .map(|index| graph.input(index))
                .collect()
        };
        Self {
            graph,
            shape,
            predictors: inputs(0, predictors),
            columns: inputs(predictors, shape.roles.len()),
        }
    }

    /// The response, or NaN where the data have none.
    pub fn response(&self) -> Expr<'g> {
        self.column(&Role::Response)
            .unwrap_or_else(|| self.constant(f64::NAN))
    }

    /// The column in this role, if it is given.
    pub fn column(&self, role: &Role) -> Option<Expr<'g>> {
        self.shape
            .roles
            .iter()
            .position(|given| given == role)
            .map(|index| self.columns[index])
    }

    /// The first `N` predictors, as in `let [mean, log_sigma] = row.predictors()`.
    pub fn predictors<const N: usize>(&self) -> [Expr<'g>; N] {
        std::array::from_fn(|index| self.predictors[index])
    }

    /// Every predictor, for families whose number of them depends on the model.
    pub fn all_predictors(&self) -> &[Expr<'g>] {
        &self.predictors
    }

    /// This row with another response, so that a log-density gives the probability of any outcome.
    pub fn with_response(&self, response: Expr<'g>) -> Self {
        let mut row = self.clone();
        if let Some(index) = self
            .shape
            .roles
            .iter()
            .position(|role| *role == Role::Response)
        {
            row.columns[index] = response;
        }
        row
    }

    /// This row with other expressions as its predictors.
    pub fn with_predictors(&self, predictors: &[Expr<'g>]) -> Self {
        Self {
            predictors: predictors.to_vec(),
            ..self.clone()
        }
    }

    /// A fixed number.
    pub fn constant(&self, value: f64) -> Expr<'g> {
        self.graph.constant(value)
    }

    /// The graph that the expressions live in.
    pub fn graph(&self) -> &'g Graph {
        self.graph
    }

    /// The model's shape.
    pub fn shape(&self) -> &'g Shape {
        self.shape
    }
}

/// One row of a model, as numbers.
#[derive(Clone, Copy, Debug)]
pub struct Point<'a> {
    /// The model's shape.
    pub shape: &'a Shape,
    /// The values of the equations, in order.
    pub all_predictors: &'a [f64],
    /// A value for each of the shape's roles.
    pub columns: &'a [f64],
}

impl Point<'_> {
    /// The first `N` predictors.
    pub fn predictors<const N: usize>(&self) -> [f64; N] {
        std::array::from_fn(|index| self.all_predictors[index])
    }

    /// The value of the column in this role, if it is given.
    #[inline]
    pub fn column(&self, role: &Role) -> Option<f64> {
        self.shape
            .roles
            .iter()
            .position(|given| given == role)
            .map(|index| self.columns[index])
    }
}

/// What chance decides in one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// The response; NaN if it is not seen.
    pub response: f64,
    /// The value of another column that goes with it, such as the indicator of selection.
    pub companion: Option<(Role, f64)>,
}

impl Observation {
    /// A response together with the value of another column.
    pub fn with(response: f64, role: Role, value: f64) -> Self {
        Self {
            response,
            companion: Some((role, value)),
        }
    }

    /// A law's nodes as observations of the response alone.
    pub(crate) fn weighted(nodes: Vec<(f64, f64)>) -> Vec<(Self, f64)> {
        nodes
            .into_iter()
            .map(|(y, weight)| (y.into(), weight))
            .collect()
    }

    /// The value that this gives to the column in a role, if it gives one.
    pub fn column(&self, role: &Role) -> Option<f64> {
        match &self.companion {
            _ if *role == Role::Response => Some(self.response),
            Some((own, value)) if own == role => Some(*value),
            _ => None,
        }
    }
}

impl From<f64> for Observation {
    fn from(response: f64) -> Self {
        Self {
            response,
            companion: None,
        }
    }
}
