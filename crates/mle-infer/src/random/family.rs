//! A family with random effects, as one row sees it: averaged over the effects, or at given ones.

use std::sync::Arc;

use mle_dist::law::{Law, mixture};
use mle_dist::{
    Caution, Equation, Error, Expr, Family, Implied, Manual, Margin, Observation, Point, Quantity,
    Regressors, Requirement, ResponseKind, Role, Row, Shape, SpecialCase, Start,
};
use mle_groups::random::{Loading, Nodes};
use rand::{Rng, RngExt};

use super::terms::{Effects, LOADINGS};

/// A family whose predictors are another's, then a loading for each way that an effect enters them.
#[derive(Clone, Debug)]
pub(crate) struct Mixed {
    inner: Arc<dyn Family>,
    /// Each with the position of its effect among all of a row's.
    loadings: Vec<(Loading, usize)>,
    /// For each axis of the nodes, the loadings that it stands for; none without averaging.
    axes: Vec<Vec<usize>>,
    /// Whether each axis is all the effects on one predictor, and not one effect on several.
    is_by_predictor: bool,
    nodes: Arc<Nodes>,
}

impl Mixed {
    /// With every effect at zero.
    pub(super) fn at_zero(inner: &Arc<dyn Family>, effects: &Effects) -> Self {
        Self {
            inner: effects.lognormals.in_family(inner),
            loadings: effects.placed_loadings().collect(),
            axes: Vec::new(),
            is_by_predictor: false,
            nodes: Arc::new(Nodes::gauss_hermite(1, 0)),
        }
    }

    /// Averaged over all the effects.
    pub(crate) fn marginal(inner: &Arc<dyn Family>, effects: &Effects) -> Self {
        let own = Self::at_zero(inner, effects);
        let sets = |key: fn(&(Loading, usize)) -> usize| {
            let last = own.loadings.iter().map(key).max().unwrap_or(0);
            let set = |wanted| {
                Vec::from_iter(
                    (0..own.loadings.len()).filter(|&at| key(&own.loadings[at]) == wanted),
                )
            };
            Vec::from_iter((0..=last).map(set).filter(|set| !set.is_empty()))
        };
        let by_effect = sets(|own| own.1);
        let is_by_predictor = by_effect.iter().all(|set| set.len() == 1);
        let axes = if is_by_predictor {
            sets(|own| own.0.target)
        } else {
            by_effect
        };
        let nodes = match axes.len() {
            size if inner.is_simulated() => Nodes::simulated(16.max(4 * size), size, 0),
            1 => Nodes::evenly_spaced(),
            2 => Nodes::gauss_hermite(24, 2),
            3 => Nodes::gauss_hermite(12, 3),
            size => Nodes::simulated(2048, size, 0),
        };
        Self {
            axes,
            is_by_predictor,
            nodes: Arc::new(nodes),
            ..own
        }
    }

    pub(super) fn inner(&self) -> &dyn Family {
        &*self.inner
    }

    /// The number of the inner family's predictors.
    fn own(&self) -> usize {
        self.loadings[0].0.predictor
    }

    /// The inner family's predictors, and each axis's loadings as the predictor that each moves and
    /// by how much. `T` is a number or an expression.
    fn parts<T>(&self, all: &[T], root: impl Fn(T) -> T) -> (Vec<T>, Vec<Vec<(usize, T)>>)
    where
        T: Copy + std::ops::Add<Output = T> + std::ops::Mul<Output = T>,
    {
        let centre = all[..self.own()].to_vec();
        let loadings: Vec<_> = self
            .loadings
            .iter()
            .map(|(own, _)| (own.target, all[own.predictor]))
            .collect();
        let axis = |set: &Vec<usize>| match set[..] {
            [first, _, ..] if self.is_by_predictor => {
                let squares = set.iter().map(|&own| loadings[own].1 * loadings[own].1);
                Vec::from_iter(
                    squares
                        .reduce(|a, b| a + b)
                        .map(|sum| (loadings[first].0, root(sum))),
                )
            }
            _ => set.iter().map(|&own| loadings[own]).collect(),
        };
        (centre, self.axes.iter().map(axis).collect())
    }

    /// The deviation of the effects, if they only add to the variance of a normal response.
    fn normal_spread<T: Copy>(&self, axes: &[Vec<(usize, T)>]) -> Option<T> {
        match axes {
            [only] if self.inner.is_linear() && only[0].0 == 0 => Some(only[0].1),
            _ => None,
        }
    }

    /// The inner family's row with every effect at zero.
    fn inner_row<'g>(&self, row: &Row<'g>) -> Row<'g> {
        row.with_predictors(&row.all_predictors()[..self.own()])
    }

    /// The mean of any function of the inner family's row.
    pub(super) fn mean_of<'g>(&self, row: &Row<'g>, of: impl Fn(&Row<'g>) -> Expr<'g>) -> Expr<'g> {
        let mean = self.over_nodes(row, |row| Some(vec![of(row)]));
        mean.map_or(row.constant(f64::NAN), |own| own[0])
    }

    /// The mean of some properties of the response's distribution.
    fn average<'g>(
        &self,
        row: &Row<'g>,
        of: impl Fn(&Row<'g>) -> Option<Vec<Expr<'g>>>,
    ) -> Option<Vec<Expr<'g>>> {
        let (centre, axes) = self.parts(row.all_predictors(), root);
        match self.normal_spread(&axes) {
            Some(spread) => {
                of(&row.with_predictors(&[centre[0], (centre[1].exp() + spread.square()).ln()]))
            }
            None => self.over_nodes(row, of),
        }
    }

    fn over_nodes<'g>(
        &self,
        row: &Row<'g>,
        of: impl Fn(&Row<'g>) -> Option<Vec<Expr<'g>>>,
    ) -> Option<Vec<Expr<'g>>> {
        let (graph, nodes) = (row.graph(), &*self.nodes);
        let (centre, axes) = self.parts(row.all_predictors(), root);
        let at = |point: &dyn Fn(usize) -> Expr<'g>| {
            let mut predictors = centre.clone();
            for (axis, loadings) in axes.iter().enumerate() {
                for &(target, loading) in loadings {
                    predictors[target] = predictors[target] + loading * point(axis);
                }
            }
            of(&row.with_predictors(&predictors))
        };
        if axes.is_empty() {
            return at(&|_| row.constant(0.0));
        }
        // One average cannot hold another, so a simulated family's is written out.
        if self.inner.is_simulated() {
            let weighted = |node: usize| {
                let values = at(&|axis| row.constant(nodes.points[axis][node]))?;
                Some(Vec::from_iter(
                    values
                        .into_iter()
                        .map(|own| own * nodes.log_weights[node].exp()),
                ))
            };
            let add = |a: Vec<Expr<'g>>, b: Vec<Expr<'g>>| {
                a.into_iter().zip(b).map(|(a, b)| a + b).collect()
            };
            return (0..nodes.count())
                .map(weighted)
                .reduce(|a, b| Some(add(a?, b?)))?;
        }
        let weights = nodes
            .log_weights
            .iter()
            .map(|own| own.exp() * nodes.count() as f64);
        let point = graph.coordinates([nodes.points.clone(), vec![weights.collect()]].concat());
        let mean = |(own, centre): (Expr<'g>, Expr<'g>)| match own.inputs() == centre.inputs() {
            // No effect enters it.
            true => centre,
            false => (own * point[axes.len()]).average(),
        };
        let centres = of(&row.with_predictors(&centre))?;
        Some(
            at(&|axis| point[axis])?
                .into_iter()
                .zip(centres)
                .map(mean)
                .collect(),
        )
    }

    /// The log of the mean of a function whose log this is.
    fn log_of_average<'g>(
        &self,
        row: &Row<'g>,
        log: impl Fn(&Row<'g>) -> Option<Expr<'g>>,
    ) -> Option<Expr<'g>> {
        match self.axes.is_empty()
            || self.inner.is_linear() && self.loadings.iter().all(|own| own.0.target == 0)
        {
            true => Some(self.average(row, |row| Some(vec![log(row)?]))?[0]),
            false => Some(self.average(row, |row| Some(vec![log(row)?.exp()]))?[0].ln()),
        }
    }

    /// Calls `visit` with the inner family's point at each node, and with the node's weight.
    fn at_nodes<T>(
        &self,
        at: &Point<'_>,
        mut visit: impl FnMut(&Point<'_>, f64) -> Option<T>,
    ) -> Option<Vec<T>> {
        let (centre, axes) = self.parts(at.all_predictors, f64::sqrt);
        if let Some(spread) = self.normal_spread(&axes) {
            let all_predictors = &[centre[0], (centre[1].exp() + spread * spread).ln()];
            return Some(vec![visit(
                &Point {
                    all_predictors,
                    ..*at
                },
                1.0,
            )?]);
        }
        let is_still = axes.iter().flatten().all(|own| own.1 == 0.0);
        let at_node = |node: usize| {
            let predictors = moved(&centre, &axes, |axis| self.nodes.points[axis][node]);
            let weight = if is_still {
                1.0
            } else {
                self.nodes.log_weights[node].exp()
            };
            visit(
                &Point {
                    all_predictors: &predictors,
                    ..*at
                },
                weight,
            )
        };
        (0..if is_still { 1 } else { self.nodes.count() })
            .map(at_node)
            .collect()
    }
}

/// A square root that has a slope at zero.
fn root(square: Expr<'_>) -> Expr<'_> {
    square.select(square.sqrt(), 0.0)
}

fn moved(
    centre: &[f64],
    axes: &[Vec<(usize, f64)>],
    mut point: impl FnMut(usize) -> f64,
) -> Vec<f64> {
    let mut predictors = centre.to_vec();
    for (axis, loadings) in axes.iter().enumerate() {
        let coordinate = point(axis);
        (loadings.iter()).for_each(|&(target, loading)| predictors[target] += loading * coordinate);
    }
    predictors
}

impl Family for Mixed {
    fn name(&self) -> &str {
        self.inner.name()
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        let mut equations = self.inner.equations(shape);
        equations.push(Equation::new(LOADINGS, Regressors::Scalars(Vec::new())));
        equations
    }

    /// That of one row by itself. Rows of one group are not independent, so these do not add up.
    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let own = self.log_of_average(row, |row| Some(self.inner.log_density(row)));
        own.unwrap_or(row.constant(f64::NAN))
    }

    fn manual(&self) -> Manual {
        self.inner.manual()
    }

    fn response(&self) -> ResponseKind {
        self.inner.response()
    }

    fn roles(&self) -> Vec<Role> {
        self.inner.roles()
    }

    fn is_simulated(&self) -> bool {
        self.inner.is_simulated()
    }

    fn is_nested(&self) -> bool {
        self.inner.is_nested()
    }

    fn has_pseudo_r2(&self) -> bool {
        false
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        self.inner.check(shape)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        self.inner.support(&self.inner_row(row))
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        let loading = self
            .loadings
            .iter()
            .find(|own| own.0.predictor == predictor);
        (self.inner).informs(
            &self.inner_row(row),
            loading.map_or(predictor, |own| own.0.target),
        )
    }

    fn special_cases(&self) -> Vec<SpecialCase> {
        self.inner.special_cases()
    }

    fn bounds(&self) -> Option<[Role; 2]> {
        self.inner.bounds()
    }

    fn observable<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        self.inner.observable(&self.inner_row(row))
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        self.inner.margins(&self.inner_row(row))
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        self.inner.start(&self.inner_row(row))
    }

    fn rough_log_density<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        self.inner.rough_log_density(&self.inner_row(row))
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Some(self.average(row, |row| Some(vec![self.inner.mean(row)?]))?[0])
    }

    fn fitted<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Some(self.average(row, |row| Some(vec![self.inner.fitted(row)?]))?[0])
    }

    fn log_survival<'g>(&self, row: &Row<'g>, time: Expr<'g>) -> Option<Expr<'g>> {
        self.log_of_average(row, |row| self.inner.log_survival(row, time))
    }

    fn cautions<'g>(&self, row: &Row<'g>) -> Vec<Caution<'g>> {
        self.inner.cautions(&self.inner_row(row))
    }

    fn probabilities<'g>(&self, row: &Row<'g>) -> Option<Vec<Expr<'g>>> {
        self.average(row, |row| self.inner.probabilities(row))
    }

    /// Each is averaged, and a variance gains that of the mean. The median is left to the law.
    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let (mean, is_averaged) = (self.mean(row), !self.axes.is_empty());
        let value =
            |row: &Row<'g>, own: Quantity<'g>| match (own.name, self.inner.mean(row).zip(mean)) {
                ("variance", Some((given, _))) if is_averaged => own.value + given.square(),
                _ => own.value,
            };
        let values = self.average(row, |row| {
            Some(
                self.inner
                    .quantities(row)
                    .into_iter()
                    .map(|own| value(row, own))
                    .collect(),
            )
        });
        let averaged = |(own, value): (Quantity<'g>, Expr<'g>)| match (own.name, mean) {
            ("variance", Some(mean)) if is_averaged => {
                Some(Quantity::variance(value - mean.square()))
            }
            ("variance" | "median", _) if is_averaged => None,
            _ => Some(Quantity { value, ..own }),
        };
        let all = self.inner.quantities(&self.inner_row(row)).into_iter();
        all.zip(values.unwrap_or_default())
            .filter_map(averaged)
            .collect()
    }

    fn implied<'g>(&self, shape: &Shape, parameters: &[Expr<'g>]) -> Vec<Implied<'g>> {
        self.inner.implied(shape, parameters)
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        let mut laws = self.at_nodes(at, |at, weight| Some((self.inner.law(at)?, weight)))?;
        match laws.len() {
            1 => laws.pop().map(|own| own.0),
            _ => Some(mixture(laws)),
        }
    }

    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        let (centre, axes) = self.parts(at.all_predictors, f64::sqrt);
        let predictors = moved(&centre, &axes, |_| rng.sample(rand_distr::StandardNormal));
        self.inner.draw(
            &Point {
                all_predictors: &predictors,
                ..*at
            },
            rng,
        )
    }

    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        let ranges = self.at_nodes(at, |at, weight| {
            Some(self.inner.probability_range(at)?.map(|own| weight * own))
        })?;
        Some([0, 1].map(|side| ranges.iter().map(|own| own[side]).sum::<f64>().min(1.0)))
    }

    fn possibilities(&self, at: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        let weighted = |at: &Point<'_>, weight: f64| {
            Some(
                self.inner
                    .possibilities(at)?
                    .into_iter()
                    .map(move |(own, share)| (own, weight * share)),
            )
        };
        Some(self.at_nodes(at, weighted)?.into_iter().flatten().collect())
    }
}
