//! The profile of a standard deviation or a correlation of random effects.
//!
//! These are curved functions of the parameters. The likelihood less a penalty on one's distance
//! from a target has its maximum exactly on the profile, whatever the penalty's weight, and the
//! penalty's slope is the profile's. So no constraint need be met exactly.

use faer::Mat;
use mle_expr::{Graph, Input, evaluate};
use mle_optim::linalg::{add_multiple, dot, product};
use mle_optim::{Curvature, Newton, Objective, Optimizer, Search, Slope};

use super::interval::{Interval, ProfilePoint};
use crate::inference::optimum::Optimum;
use crate::random::Component;
use crate::vector::length;
use crate::{ComponentKind, Warning, WarningCode};

/// The penalty's curvature, in units of the profile's own.
const STIFFNESS: f64 = 30.0;
/// The signed roots that are visited before the one at the end of the interval, as shares of it.
const ON_THE_WAY: [f64; 3] = [0.25, 0.5, 0.75];
const MOST_POINTS: usize = 40;

struct Penalised<'p, 'a> {
    optimum: &'p Optimum<'a>,
    component: &'p Component,
    /// The change in the parameters of the component's block along each coordinate.
    directions: Mat<f64>,
    target: f64,
    weight: f64,
}

impl Penalised<'_, '_> {
    /// The component at a point, with its derivatives by the coordinates.
    fn component(&self, coordinates: &[f64]) -> Curvature {
        let (graph, own) = (Graph::new(), self.component.block.parameters());
        let value = self.component.value(&graph);
        let slopes: Vec<_> = own
            .clone()
            .map(|by| value.derivative(graph.input(by)))
            .collect();
        let bends = slopes
            .iter()
            .flat_map(|slope| own.clone().map(|by| slope.derivative(graph.input(by))));
        let outputs: Vec<_> = [value]
            .into_iter()
            .chain(slopes.clone())
            .chain(bends)
            .collect();
        let values = self.optimum.problem.parameters(coordinates).into_iter();
        let numbers = evaluate(&outputs, &Vec::from_iter(values.map(Input::Scalar)), 1).concat();
        let bends = Mat::from_fn(own.len(), own.len(), |i, j| {
            numbers[1 + (i + 1) * own.len() + j]
        });
        let along = |column| {
            dot(
                self.directions.col_as_slice(column),
                &numbers[1..=own.len()],
            )
        };
        Curvature {
            value: numbers[0],
            gradient: (0..coordinates.len()).map(along).collect(),
            hessian: product(
                self.directions.transpose(),
                product(bends.as_ref(), self.directions.as_ref()).as_ref(),
            ),
        }
    }

    /// The point of the profile that a climb reaches.
    fn climb(&self, start: &mut Vec<f64>) -> Option<ProfilePoint> {
        let search = Search::from(start.clone())
            .tolerance(1e-11)
            .max_iterations(60);
        let top = Newton::default()
            .maximize(self, &search)
            .ok()
            .filter(|own| own.stop.is_converged())?;
        let value = self.component(&top.point).value;
        *start = top.point;
        Some(ProfilePoint {
            value,
            loglik: self
                .optimum
                .problem
                .loglik(top.value + 0.5 * self.weight * (value - self.target).powi(2)),
            slope: self.weight * (value - self.target),
        })
    }

    /// The points on one side of the estimate, and the end of the interval unless it is lost.
    fn explore(
        &mut self,
        (estimate, error): (f64, f64),
        side: f64,
        z: f64,
        mut point: Vec<f64>,
    ) -> (Vec<ProfilePoint>, Option<f64>) {
        let (top, mut points) = (self.optimum.loglik(), Vec::<ProfilePoint>::new());
        let edge = match (self.component.kind(), side > 0.0) {
            (ComponentKind::Sd, true) => f64::INFINITY,
            (ComponentKind::Sd, false) => 0.0,
            (ComponentKind::Cor, _) => side,
        };
        // The signed root where the last climb ended, and the distance over which it grows by one.
        let (mut value, mut root, mut unit) = (estimate, 0.0, error);
        for _ in 0..MOST_POINTS {
            if (value - edge).abs() < 1e-7 * error && root <= z {
                return (points, Some(edge));
            }
            let wanted = ON_THE_WAY
                .iter()
                .map(|own| own * z)
                .find(|&own| own > root + 0.1)
                .unwrap_or(z);
            let aim = value + side * (wanted - root) * unit;
            self.weight = STIFFNESS / unit.powi(2);
            self.target = aim + side * wanted / unit / self.weight;
            if edge == 0.0 && aim <= 0.0 {
                (self.target, self.weight) = (0.0, self.weight.max(1e4 / value.powi(2)));
            }
            let Some(reached) = self.climb(&mut point) else {
                break;
            };
            (value, root) = (
                reached.value,
                (2.0 * (top - reached.loglik)).max(0.0).sqrt(),
            );
            points.push(reached);
            if (root - z).abs() < 1e-6 {
                return (points, Some(value));
            }
            // A correlation at its edge has a slope that is the penalty's alone.
            let is_stopped = (value - edge).abs() < 1e-7 * error;
            unit = match root / reached.slope.abs() {
                _ if is_stopped && root > z => 0.5 * (value - estimate).abs() / root,
                own if own.is_normal() => own.min(4.0 * unit),
                _ => 2.0 * unit,
            };
        }
        (points, None)
    }
}

impl Objective for Penalised<'_, '_> {
    fn dimension(&self) -> usize {
        self.optimum.problem.dimension()
    }

    fn value(&self, coordinates: &[f64]) -> f64 {
        let gap = self.component(coordinates).value - self.target;
        self.optimum.problem.value(coordinates) - 0.5 * self.weight * gap * gap
    }

    fn slope(&self, coordinates: &[f64]) -> Slope {
        let Curvature {
            value, gradient, ..
        } = self.curvature(coordinates);
        Slope { value, gradient }
    }

    fn curvature(&self, coordinates: &[f64]) -> Curvature {
        let (mut all, own) = (
            self.optimum.problem.curvature(coordinates),
            self.component(coordinates),
        );
        let (gap, size) = (own.value - self.target, coordinates.len());
        all.value -= 0.5 * self.weight * gap * gap;
        add_multiple(&mut all.gradient, -self.weight * gap, &own.gradient);
        all.hessian -= Mat::from_fn(size, size, |i, j| {
            self.weight * (own.gradient[i] * own.gradient[j] + gap * own.hessian[(i, j)])
        });
        all
    }
}

/// A component's interval. An effect that does not vary has no correlation, so all are allowed.
pub(super) fn interval(
    optimum: &Optimum<'_>,
    component: &Component,
    values: &[f64],
    z: f64,
) -> (Interval, Vec<Warning>) {
    let is_at_boundary = component.is_at_boundary(values);
    let (problem, own) = (&optimum.problem, component.block.parameters());
    let directions = problem.directions(&Mat::identity(problem.dimension(), problem.dimension()));
    let mut penalised = Penalised {
        optimum,
        component,
        directions: directions.subrows(own.start, own.len()).to_owned(),
        target: 0.0,
        weight: 0.0,
    };
    // From a boundary the way leads through the likelihood's own start, which lies off it.
    let (at, inside) = (&optimum.maximum.coordinates, problem.start());
    let (there, near) = (penalised.component(at), penalised.component(&inside));
    let std_error = length(&optimum.spread_along(&there.gradient));
    let (estimate, error) = match (component.kind(), is_at_boundary) {
        (_, false) => (there.value, std_error),
        (ComponentKind::Sd, true) => (0.0, near.value.abs()),
        (ComponentKind::Cor, true) => (there.value.round(), 0.1),
    };
    let mut interval = Interval::of_component(
        component,
        estimate,
        if is_at_boundary { f64::NAN } else { std_error },
        z,
    );
    [interval.wald_low, interval.wald_high] =
        component.kind().interval(estimate, z * interval.std_error);
    if component.is_undefined(values) {
        (interval.estimate, interval.conf_low, interval.conf_high) =
            (f64::NAN, Some(-1.0), Some(1.0));
        return (interval, Vec::new());
    }
    let [(below, low), (above, high)] =
        [-1.0, 1.0].map(|side| penalised.explore((estimate, error), side, z, inside.clone()));
    let top = ProfilePoint {
        value: estimate,
        loglik: optimum.loglik(),
        slope: 0.0,
    };
    interval.curve = below.into_iter().chain([top]).chain(above).collect();
    interval.curve.sort_by(|a, b| a.value.total_cmp(&b.value));
    interval
        .curve
        .dedup_by(|a, b| (a.value - b.value).abs() < 1e-3 * error);
    (interval.conf_low, interval.conf_high) = (low, high);
    let lost = [(low, "below"), (high, "above")]
        .into_iter()
        .filter(|own| own.0.is_none());
    let warning = |(_, side)| {
        let message = format!(
            "the interval for `{}` is open {side}: the likelihood could not be followed until it had fallen far enough",
            interval.name
        );
        Warning::new(WarningCode::OpenBound, message).terms([&interval.name])
    };
    let warnings = lost.map(warning).collect();
    (interval, warnings)
}
