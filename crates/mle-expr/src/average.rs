//! Averages over a fixed set of points, as in integration by simulation.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::node::{Id, Node, Unary};
use crate::{Expr, Graph};

/// What a graph knows about its averages.
#[derive(Debug, Default)]
pub(crate) struct Averages {
    /// Each coordinate of the points.
    pub(crate) points: Arc<[Vec<f64>]>,
    /// For a partial derivative of an integrand, the expression and the variable that it came from.
    origins: FxHashMap<Id, (Id, Id)>,
}

impl Graph {
    /// A symbol for each coordinate of some points, which are given as one vector for each
    /// coordinate. The symbols have a meaning only inside an [`average`](Expr::average).
    ///
    /// # Panics
    /// If the coordinates are empty or differ in length, or if the graph has other points already.
    pub fn coordinates(&self, points: Vec<Vec<f64>>) -> Vec<Expr<'_>> {
        let is_whole = |values: &Vec<f64>| !values.is_empty() && values.len() == points[0].len();
        assert!(points.iter().all(is_whole), "points need each coordinate");
        let known = &mut self.averages.borrow_mut().points;
        let is_new = known.is_empty();
        assert!(
            is_new || **known == *points,
            "a graph has one set of points"
        );
        *known = points.into();
        let symbols = (0..known.len()).map(|index| self.insert(Node::Coordinate(index)));
        symbols.collect()
    }

    /// Mixed partial derivatives of an integrand are always taken in one order, so that equal
    /// ones are one node and are averaged once.
    pub(crate) fn partial_of_integrand(&self, integrand: Id, by: Id) -> Id {
        let origin = self.averages.borrow().origins.get(&integrand).copied();
        let (of, by) = match origin {
            Some((parent, last)) if by < last => (self.partial_of_integrand(parent, by), last),
            _ => (integrand, by),
        };
        let partial = self.expr(of).partial_derivative(self.expr(by)).id;
        if partial > of {
            let origins = &mut self.averages.borrow_mut().origins;
            origins.entry(partial).or_insert((of, by));
        }
        partial
    }
}

impl Expr<'_> {
    /// The mean of this expression over its graph's [points](Graph::coordinates).
    ///
    /// Its derivatives are the means of the derivatives. Make each value that the points share an
    /// [`intermediate`](Self::intermediate), and the rest of the chain rule stays outside the loop
    /// over points. One average cannot enter another.
    ///
    /// ```
    /// let graph = mle_expr::Graph::new();
    /// let (x, u) = (graph.input(0), graph.coordinates(vec![vec![1.0, 3.0]]));
    /// let mean = (u[0] * x.square()).average();
    /// assert_eq!(mean.derivative(x).at(&[5.0]), 20.0);
    /// ```
    pub fn average(self) -> Self {
        if self.as_constant().is_some() || self.graph.averages.borrow().points.is_empty() {
            return self;
        }
        self.apply(Unary::Average)
    }

    /// Whether this reads a coordinate outside any average.
    pub(crate) fn differs_by_point(self) -> bool {
        let graph = self.graph;
        if graph.averages.borrow().points.is_empty() {
            return false;
        }
        let (mut seen, mut differs) = (FxHashSet::default(), false);
        let done =
            |id| !seen.insert(id) || matches!(graph.node(id), Node::Unary(Unary::Average, _));
        let visit = |id| differs |= matches!(graph.node(id), Node::Coordinate(_));
        graph.walk([self.id], done, visit);
        differs
    }
}
