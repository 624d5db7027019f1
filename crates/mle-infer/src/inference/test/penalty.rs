//! A local maximum under nonlinear restrictions, by the augmented Lagrangian.
//!
//! The coordinates are standard scores. Each round measures the restrictions in their own standard
//! errors at the present point, so neither their units nor the way they are written matter much.

use faer::{Mat, Scale};
use mle_expr::{Expr, Program};
use mle_optim::linalg::{add_multiple, dot, product, symmetric_eigen};
use mle_optim::{Curvature, Newton, Objective, Search};

use super::restricted::NoMaximum;
use crate::estimate::newton::{Maximum, TOLERANCE};
use crate::orthonormal::Orthonormal;
use crate::vector::{length, mix_rows};

/// The distance from the restrictions, in standard errors, at which they are met.
const MET: f64 = 1e-8;
const WEAKEST: f64 = 1e1;
const STRONGEST: f64 = 1e6;
const MOST_ROUNDS: usize = 60;
const MOST_ITERATIONS: usize = 100;
/// A restriction that bends this much within a standard error has, in effect, no slope.
const SHARPEST_BEND: f64 = 1e5;

/// Restrictions and their derivatives, compiled as functions of the parameters that they involve.
pub(super) struct Curves {
    program: Program,
    /// What each output of the program is.
    outputs: Vec<(usize, Part)>,
    restrictions: usize,
}

#[derive(Clone, Copy)]
enum Part {
    Value,
    First(usize),
    Second(usize, usize),
}

impl Curves {
    /// `involved` lists the inputs of the `differences`, in increasing order.
    pub(super) fn compile(differences: &[Expr<'_>], involved: &[usize]) -> Self {
        let (mut outputs, mut expressions) = (Vec::new(), Vec::new());
        for (index, difference) in differences.iter().enumerate() {
            let graph = difference.graph();
            let value = difference
                .substitute(|input| Some(graph.input(involved.binary_search(&input).ok()?)));
            let mut keep = |part, expression| {
                outputs.push((index, part));
                expressions.push(expression);
            };
            keep(Part::Value, value);
            for a in value.inputs() {
                let first = value.derivative(graph.input(a));
                keep(Part::First(a), first);
                for b in first.inputs().into_iter().filter(|&b| b >= a) {
                    keep(Part::Second(a, b), first.derivative(graph.input(b)));
                }
            }
        }
        Self {
            program: Program::compile(&expressions, |_| true),
            outputs,
            restrictions: differences.len(),
        }
    }

    /// The restrictions as functions of scores, which move each parameter by its spread.
    pub(super) fn placed<'c>(&'c self, estimates: &'c [f64], spreads: &[Vec<f64>]) -> Placed<'c> {
        Placed {
            curves: self,
            estimates,
            spreads: Mat::from_fn(spreads.len(), spreads[0].len(), |i, j| spreads[i][j]),
        }
    }
}

/// Restrictions as functions of standard scores.
pub(super) struct Placed<'c> {
    curves: &'c Curves,
    estimates: &'c [f64],
    spreads: Mat<f64>,
}

/// The restrictions at a point.
struct Local {
    values: Vec<f64>,
    /// Their gradients by the scores, as rows.
    gradients: Mat<f64>,
    /// Second derivatives by two parameters, each with its restriction.
    seconds: Vec<(usize, usize, usize, f64)>,
}

/// A maximum under the restrictions.
pub(super) struct Solution {
    pub(super) point: Vec<f64>,
    pub(super) value: f64,
    pub(super) multipliers: Vec<f64>,
    /// The least curvature along the restrictions there, on a scale on which the optimum's is 1.
    pub(super) least_curvature: f64,
}

impl Placed<'_> {
    fn at(&self, scores: &[f64]) -> Local {
        let (curves, mut parameters) = (self.curves, mix_rows(scores, self.spreads.transpose()));
        add_multiple(&mut parameters, 1.0, self.estimates);
        let mut machine = curves.program.machine(|input| parameters[input]);
        machine.run(1);
        let (mut values, mut seconds) = (Vec::new(), Vec::new());
        let mut firsts = Mat::zeros(curves.restrictions, parameters.len());
        for (output, &(restriction, part)) in curves.outputs.iter().enumerate() {
            let number = machine.output(output)[0];
            match part {
                Part::Value => values.push(number),
                Part::First(a) => firsts[(restriction, a)] = number,
                Part::Second(a, b) => seconds.push((restriction, a, b, number)),
            }
        }
        Local {
            values,
            gradients: product(firsts.as_ref(), self.spreads.as_ref()),
            seconds,
        }
    }

    /// The Hessian, by the scores, of the sum of the restrictions times `multiples`.
    fn bend(&self, local: &Local, multiples: &[f64]) -> Mat<f64> {
        let mut sum = Mat::zeros(self.estimates.len(), self.estimates.len());
        for &(restriction, a, b, second) in &local.seconds {
            sum[(a, b)] += multiples[restriction] * second;
            sum[(b, a)] = sum[(a, b)];
        }
        product(
            product(self.spreads.transpose(), sum.as_ref()).as_ref(),
            self.spreads.as_ref(),
        )
    }

    /// The maximum of `objective` under the restrictions that a search from `point` reaches.
    pub(super) fn maximize(
        &self,
        objective: &dyn Objective,
        mut point: Vec<f64>,
        multipliers: &[f64],
    ) -> Result<Solution, NoMaximum> {
        let mut local = self.at(&point);
        let mut lagrangian = Lagrangian {
            objective,
            placed: self,
            multipliers: multipliers.to_vec(),
            standardiser: local.standardiser().ok_or(NoMaximum::NotFound)?,
            strength: WEAKEST,
        };
        for _ in 0..MOST_ROUNDS {
            let before = length(&lagrangian.misses(&local));
            let search = Search::from(point)
                .tolerance(TOLERANCE)
                .max_iterations(MOST_ITERATIONS);
            let outcome = Newton::default()
                .maximize_compact(&lagrangian, &search)
                .map_err(|_| NoMaximum::NotFound)?;
            point = Maximum::reached_by(&outcome, TOLERANCE)
                .map_or(outcome.point, |maximum| maximum.coordinates);
            local = self.at(&point);
            let after = length(&lagrangian.misses(&local));
            lagrangian.multipliers = lagrangian.pull(&local);
            lagrangian.standardiser = local.standardiser().ok_or(if after < 1e-4 {
                NoMaximum::Irregular
            } else {
                NoMaximum::NotFound
            })?;

            let distance = length(&lagrangian.misses(&local));
            let bends = |row: faer::RowRef<'_, f64>| {
                self.bend(&local, &row.iter().copied().collect::<Vec<_>>())
                    .norm_max()
                    > SHARPEST_BEND
            };
            if distance < 1e-4 && lagrangian.standardiser.row_iter().any(bends) {
                return Err(NoMaximum::Irregular);
            } else if distance < MET && outcome.stop.is_converged() {
                return lagrangian
                    .solution(point, &local)
                    .ok_or(NoMaximum::NotFound);
            } else if lagrangian.strength == STRONGEST && after > 0.9 * before {
                break;
            }
            lagrangian.strength = STRONGEST.min(10.0 * lagrangian.strength);
        }
        Err(NoMaximum::NotFound)
    }
}

impl Local {
    /// The matrix that turns the restrictions' values into independent standard scores.
    fn standardiser(&self) -> Option<Mat<f64>> {
        let rows = self
            .gradients
            .row_iter()
            .map(|row| row.iter().copied().collect());
        let (factors, count) = (Orthonormal::of(rows, 1e-12)?, self.values.len());
        let mut matrix = Mat::identity(count, count);
        for column in 0..count {
            let scores = factors.standardise(matrix.col_as_slice(column));
            matrix.col_as_slice_mut(column).copy_from_slice(&scores);
        }
        Some(matrix)
    }
}

/// The objective, less each restriction times its multiplier, less a penalty for missing them.
struct Lagrangian<'l, 'c> {
    objective: &'l dyn Objective,
    placed: &'l Placed<'c>,
    multipliers: Vec<f64>,
    standardiser: Mat<f64>,
    strength: f64,
}

impl Lagrangian<'_, '_> {
    fn misses(&self, local: &Local) -> Vec<f64> {
        mix_rows(&local.values, self.standardiser.transpose())
    }

    fn solution(mut self, point: Vec<f64>, local: &Local) -> Option<Solution> {
        self.strength = 0.0;
        let at = self.curvature(&point);
        let normals = product(self.standardiser.as_ref(), local.gradients.as_ref());
        let across = product(normals.transpose(), normals.as_ref());
        let along = Mat::<f64>::identity(point.len(), point.len()) - &across;
        let curvature = across
            - product(
                product(along.as_ref(), at.hessian.as_ref()).as_ref(),
                along.as_ref(),
            );
        Some(Solution {
            least_curvature: symmetric_eigen(curvature.as_ref())?.0[0],
            point,
            value: at.value,
            multipliers: self.multipliers,
        })
    }

    fn cost(&self, local: &Local) -> f64 {
        dot(&self.multipliers, &local.values)
            + 0.5 * self.strength * length(&self.misses(local)).powi(2)
    }

    /// The derivative of the cost by each restriction's value: the next round's multipliers.
    fn pull(&self, local: &Local) -> Vec<f64> {
        let mut pull = self.multipliers.clone();
        add_multiple(
            &mut pull,
            self.strength,
            &mix_rows(&self.misses(local), self.standardiser.as_ref()),
        );
        pull
    }
}

impl Objective for Lagrangian<'_, '_> {
    fn dimension(&self) -> usize {
        self.objective.dimension()
    }

    fn value(&self, scores: &[f64]) -> f64 {
        self.objective.value(scores) - self.cost(&self.placed.at(scores))
    }

    fn curvature(&self, scores: &[f64]) -> Curvature {
        let (mut at, local) = (self.objective.curvature(scores), self.placed.at(scores));
        let pull = self.pull(&local);
        let normals = product(self.standardiser.as_ref(), local.gradients.as_ref());
        at.value -= self.cost(&local);
        add_multiple(
            &mut at.gradient,
            -1.0,
            &mix_rows(&pull, local.gradients.as_ref()),
        );
        at.hessian -= self.placed.bend(&local, &pull)
            + product(normals.transpose(), normals.as_ref()) * Scale(self.strength);
        at
    }
}
