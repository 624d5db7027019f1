//! `bs()` and `ns()`: the B-spline and natural cubic spline bases of R's `splines` package.

use mle_expr::syntax::{Call, Kind, Node};
use mle_expr::{Expr, Graph};

use super::compute::{Computed, Computer, bare};
use super::transform::{Lesson, forgotten};
use super::{FormulaError, FormulaErrorKind, list};
use crate::Weighted;

/// The most columns of one spline.
const MAX_DF: usize = 100;

/// What a call of `bs()` or `ns()` asks for.
#[derive(Clone, Copy)]
pub(super) struct Spline<'n> {
    call: Call<'n>,
    x: Node<'n>,
    knots: Option<Node<'n>>,
    boundary: Option<Node<'n>>,
    /// The number of interior knots.
    interior: usize,
    degree: usize,
    has_intercept: bool,
    /// Whether it is linear beyond its boundary knots.
    is_natural: bool,
}

impl<'n> Spline<'n> {
    pub fn of(node: Node<'n>) -> Computed<Option<Self>> {
        let Kind::Call(call) = bare(node).kind() else {
            return Ok(None);
        };
        let ([x], [df, knots, degree, intercept, boundary]) = match call.name() {
            "bs" => call.bind(
                ["x"],
                ["df", "knots", "degree", "intercept", "Boundary.knots"],
            )?,
            "ns" => {
                let (x, [df, knots, intercept, boundary]) =
                    call.bind(["x"], ["df", "knots", "intercept", "Boundary.knots"])?;
                (x, [df, knots, None, intercept, boundary])
            }
            _ => return Ok(None),
        };
        let of_degree =
            |node| list::whole(node, 1..=10, "the degree is a whole number from 1 to 10");
        let mut spline = Spline {
            call,
            x,
            knots,
            boundary,
            interior: 0,
            degree: degree.map_or(Ok(3), of_degree)?,
            has_intercept: intercept.map_or(Ok(false), Node::flag)?,
            is_natural: call.name() == "ns",
        };
        spline.interior = match (df, knots) {
            (Some(df), Some(_)) => {
                return Err(FormulaError::misplaced(
                    df,
                    "give `df` or `knots`, not both",
                ));
            }
            (Some(df), None) => {
                let advice = "`df` is a whole number up to the limit of 100, and for bs() at least \
                    the degree; an intercept takes one more";
                list::whole(df, spline.width()..=MAX_DF, advice)? - spline.width()
            }
            (None, Some(knots)) => list::length(knots)?,
            (None, None) => 0,
        };
        if spline.width() > MAX_DF {
            let advice = "this spline has too many columns; the limit is 100";
            return Err(FormulaError::misplaced(node, advice));
        }
        Ok(Some(spline))
    }

    /// The number of its columns.
    pub fn width(&self) -> usize {
        let without_knots = if self.is_natural { 1 } else { self.degree };
        without_knots + self.interior + usize::from(self.has_intercept)
    }

    /// The boundary knots, and interior ones at evenly spaced quantiles of the values between them.
    fn place_knots(&self, sample: &Weighted<'_>, given: &Given) -> Vec<f64> {
        let [low, high] = given.boundary.unwrap_or([sample.min(), sample.max()]);
        let interior = given.interior.clone().unwrap_or_else(|| {
            let shares = (1..=self.interior).map(|at| at as f64 / (self.interior + 1) as f64);
            let mut knots = sample.interpolated(&Vec::from_iter(shares), low..=high);
            // As in R, a knot on a boundary moves an eighth of the way to the next one.
            if let Some(&next) = knots.iter().find(|&&knot| knot > low) {
                let on_boundary = knots.iter_mut().filter(|knot| **knot == low);
                on_boundary.for_each(|knot| *knot += (next - low) / 8.0);
            }
            if let Some(&next) = knots.iter().rfind(|&&knot| knot < high) {
                let on_boundary = knots.iter_mut().filter(|knot| **knot == high);
                on_boundary.for_each(|knot| *knot -= (high - next) / 8.0);
            }
            knots
        });
        [&[low], &interior[..], &[high]].concat()
    }

    /// The columns at `x`, given all the knots.
    fn columns<'g>(&self, x: Expr<'g>, knots: &[f64]) -> Vec<Expr<'g>> {
        let basis =
            |x| b_splines(x, knots, self.degree).split_off(usize::from(!self.has_intercept));
        if !self.is_natural {
            return basis(x);
        }
        let (graph, low, high) = (x.graph(), knots[0], knots[knots.len() - 1]);
        let (slopes, curvatures) = self.derivatives_at_ends(knots);
        let inside = x.lt(low).select(low, x.gt(high).select(high, x));
        let beyond = [
            x.lt(low).select(x - low, 0.0),
            x.gt(high).select(x - high, 0.0),
        ];
        let splines = basis(inside);
        let column = |mix: Vec<f64>| {
            let parts = splines.iter().zip(&mix).filter(|(_, share)| **share != 0.0);
            let lines = beyond
                .iter()
                .zip(&slopes)
                .map(|(&by, slope)| by * dot(slope, &mix));
            graph.sum(parts.map(|(&spline, &share)| spline * share).chain(lines))
        };
        null_space(curvatures).into_iter().map(column).collect()
    }

    /// The first and the second derivative of each B-spline at the two boundary knots.
    fn derivatives_at_ends(&self, knots: &[f64]) -> ([Vec<f64>; 2], [Vec<f64>; 2]) {
        let graph = Graph::new();
        let x = graph.input(0);
        let splines = b_splines(x, knots, self.degree).split_off(usize::from(!self.has_intercept));
        let slopes = Vec::from_iter(splines.iter().map(|own| own.derivative(x)));
        let curvatures = Vec::from_iter(slopes.iter().map(|own| own.derivative(x)));
        let at_ends = |all: &[Expr<'_>]| {
            [knots[0], knots[knots.len() - 1]]
                .map(|end| all.iter().map(|own| own.at(&[end])).collect())
        };
        (at_ends(&slopes), at_ends(&curvatures))
    }
}

/// The knots that a call gives itself.
struct Given {
    interior: Option<Vec<f64>>,
    boundary: Option<[f64; 2]>,
}

impl<'g> Computer<'_, 'g> {
    pub(super) fn spline(&mut self, spline: Spline<'_>) -> Computed<Vec<Expr<'g>>> {
        let mut ends = |node| {
            let advice = "the boundary knots are two numbers, as in c(0, 100)";
            (self.sorted_list(node)?.try_into()).map_err(|_| FormulaError::misplaced(node, advice))
        };
        let given = Given {
            boundary: spline.boundary.map(&mut ends).transpose()?,
            interior: spline
                .knots
                .map(|node| self.sorted_list(node))
                .transpose()?,
        };
        let learn = |sample: &Weighted<'_>| Lesson::Knots {
            knots: spline.place_knots(sample, &given),
        };
        let (x, knots) = match self.lesson(spline.call, spline.x, 2, learn)? {
            (x, Lesson::Knots { knots }) if knots.len() == spline.interior + 2 => (x, knots),
            _ => return Err(forgotten(spline.call)),
        };
        let (low, high) = (knots[0], knots[knots.len() - 1]);
        let is_inside = |knot: &&f64| low < **knot && **knot < high;
        let stray = knots[1..knots.len() - 1]
            .iter()
            .find(|knot| !is_inside(knot));
        if let Some(&knot) = stray.or((low >= high).then_some(&low)) {
            let (term, is_given) = (spline.call.node().to_string(), spline.knots.is_some());
            let kind = FormulaErrorKind::KnotOutside {
                term,
                knot,
                low,
                high,
                is_given,
            };
            return Err(FormulaError::at(
                spline.knots.unwrap_or(spline.call.node()),
                kind,
            ));
        }
        let columns = spline.columns(x, &knots).into_iter();
        Ok(columns
            .map(|own| x.is_nan().select(f64::NAN, own))
            .collect())
    }
}

/// Cox and de Boor's recursion. The outer intervals have no end, so the outer polynomials go on.
fn b_splines<'g>(x: Expr<'g>, knots: &[f64], degree: usize) -> Vec<Expr<'g>> {
    let (graph, last) = (x.graph(), knots.len() - 1);
    let knot = |at: usize| knots[at.saturating_sub(degree).min(last)];
    let step = |at: usize| {
        let (from, to) = (knot(at), knot(at + 1));
        let after = if from == knots[0] {
            graph.constant(1.0)
        } else {
            x.ge(from)
        };
        let before = if to == knots[last] {
            graph.constant(1.0)
        } else {
            x.lt(to)
        };
        (from < to).then(|| after * before)
    };
    let mut splines: Vec<_> = (0..last + 2 * degree).map(step).collect();
    for order in 1..=degree {
        let raised = |at: usize| {
            let (from, to) = (knot(at), knot(at + order + 1));
            let rising =
                splines[at].map(|own| own * ((x - from) * (knot(at + order) - from).recip()));
            let falling = splines[at + 1].map(|own| own * ((to - x) * (to - knot(at + 1)).recip()));
            rising.into_iter().chain(falling).reduce(|a, b| a + b)
        };
        splines = (0..splines.len() - 1).map(raised).collect();
    }
    splines
        .into_iter()
        .map(|own| own.unwrap_or(graph.constant(0.0)))
        .collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// An orthonormal basis of the vectors at right angles to two. Any basis gives the same fit, but
/// only that of LINPACK's reflections, signs included, gives R's coefficients.
fn null_space([first, mut second]: [Vec<f64>; 2]) -> Vec<Vec<f64>> {
    let reflector = |mut column: Vec<f64>, at: usize| {
        column[..at].fill(0.0);
        let length = column.iter().fold(0.0, |length: f64, &x| length.hypot(x));
        let length = if column[at] < 0.0 { -length } else { length };
        column.iter_mut().for_each(|x| *x /= length);
        column[at] += 1.0;
        column
    };
    let reflect = |vector: &mut Vec<f64>, by: &[f64], at: usize| {
        let multiple = dot(by, vector) / by[at];
        vector
            .iter_mut()
            .zip(by)
            .for_each(|(x, by)| *x -= multiple * by);
    };
    let first = reflector(first, 0);
    reflect(&mut second, &first, 0);
    let second = reflector(second, 1);
    let column = |at: usize| {
        let mut unit = Vec::from_iter((0..first.len()).map(|own| f64::from(own == at)));
        reflect(&mut unit, &second, 1);
        reflect(&mut unit, &first, 0);
        unit
    };
    (2..first.len()).map(column).collect()
}
