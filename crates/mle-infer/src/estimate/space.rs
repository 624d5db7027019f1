//! Linear restrictions, solved so that some parameters follow from the others.

use mle_expr::{Expr, Input, evaluate};
use mle_optim::linalg::{Symmetric, dot};
use serde::{Deserialize, Serialize};

use crate::vector::unit;

/// What is left of a multiple after elimination, relative to its parts, when it should be zero.
const CANCELLED: f64 = 1e-11;

/// The restriction that a linear function of the parameters has a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Linear {
    pub(crate) multiples: Vec<f64>,
    pub(crate) value: f64,
}

impl Linear {
    /// The restriction that one of `count` parameters has a value.
    pub(crate) fn fixing(parameter: usize, value: f64, count: usize) -> Self {
        Self {
            multiples: unit(parameter, count),
            value,
        }
    }

    /// The restriction `difference = 0`, with `difference` replaced by its tangent at a point.
    pub(crate) fn tangent(difference: Expr<'_>, at: &[f64]) -> Self {
        let used = difference.inputs();
        let slopes = used
            .iter()
            .map(|&input| difference.derivative(difference.graph().input(input)));
        let inputs: Vec<_> = at.iter().copied().map(Input::Scalar).collect();
        let results = evaluate(&slopes.chain([difference]).collect::<Vec<_>>(), &inputs, 1);
        let mut multiples = vec![0.0; at.len()];
        used.iter()
            .zip(&results)
            .for_each(|(&input, slope)| multiples[input] = slope[0]);
        Self {
            value: dot(&multiples, at) - results[used.len()][0],
            multiples,
        }
    }

    /// The restriction `difference = 0` on `count` parameters, if it is linear in them.
    pub(crate) fn exactly(difference: Expr<'_>, count: usize) -> Option<Self> {
        let linear = Self::tangent(difference, &vec![0.0; count]);
        let is_finite = linear
            .multiples
            .iter()
            .chain([&linear.value])
            .all(|x| x.is_finite());
        (difference.is_linear() && is_finite).then_some(linear)
    }

    /// Removes `parameter`, by subtracting a multiple of the restriction that is solved for it.
    fn eliminate(&mut self, parameter: usize, solved: &Self) {
        let amount = self.multiples[parameter];
        if amount == 0.0 {
            return;
        }
        let pairs = self
            .multiples
            .iter_mut()
            .zip(&solved.multiples)
            .chain([(&mut self.value, &solved.value)]);
        for (own, other) in pairs {
            let rest = *own - amount * other;
            *own = if rest.abs() < CANCELLED * own.abs() {
                0.0
            } else {
                rest
            };
        }
    }
}

/// Why a restriction adds nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dependent {
    Redundant,
    Contradictory,
}

/// The parameter vectors that meet some linear restrictions. Its coordinates are the free parameters.
#[derive(Clone, Debug)]
pub struct Space {
    count: usize,
    free: Vec<usize>,
    tied: Vec<Tie>,
}

/// A parameter that follows from the free ones.
#[derive(Clone, Debug)]
struct Tie {
    parameter: usize,
    /// Its restriction, in which it has the multiple 1 and the rest are free.
    linear: Linear,
    /// The free parameters in that restriction. Most have none.
    leaders: Vec<usize>,
}

impl Tie {
    fn find_leaders(&mut self) {
        let multiples = &self.linear.multiples;
        let leads = |&other: &usize| other != self.parameter && multiples[other] != 0.0;
        self.leaders = (0..multiples.len()).filter(leads).collect();
    }
}

impl Space {
    /// All vectors of `count` parameters.
    pub(crate) fn whole(count: usize) -> Self {
        Self {
            count,
            free: (0..count).collect(),
            tied: Vec::new(),
        }
    }

    /// Adds a restriction, solved for the parameter that meets it with the least change in the
    /// model: the one whose multiple is largest beside the `length` of its column.
    pub(crate) fn restrict(
        &mut self,
        mut linear: Linear,
        length: impl Fn(usize) -> f64,
    ) -> Result<(), Dependent> {
        for tie in &self.tied {
            linear.eliminate(tie.parameter, &tie.linear);
        }
        let ease = |&parameter: &usize| linear.multiples[parameter].abs() / length(parameter);
        let involved = self
            .free
            .iter()
            .copied()
            .filter(|&parameter| linear.multiples[parameter] != 0.0);
        let Some(parameter) = involved.max_by(|a, b| ease(a).total_cmp(&ease(b))) else {
            return Err(if linear.value == 0.0 {
                Dependent::Redundant
            } else {
                Dependent::Contradictory
            });
        };
        let pivot = linear.multiples[parameter];
        linear
            .multiples
            .iter_mut()
            .chain([&mut linear.value])
            .for_each(|entry| *entry /= pivot);
        for earlier in &mut self.tied {
            if earlier.linear.multiples[parameter] != 0.0 {
                earlier.linear.eliminate(parameter, &linear);
                earlier.find_leaders();
            }
        }
        self.free.retain(|&other| other != parameter);
        let mut tie = Tie {
            parameter,
            linear,
            leaders: Vec::new(),
        };
        tie.find_leaders();
        self.tied.push(tie);
        Ok(())
    }

    /// The number of parameters.
    pub(crate) fn parameters(&self) -> usize {
        self.count
    }

    /// The parameter behind each coordinate.
    pub(crate) fn free(&self) -> &[usize] {
        &self.free
    }

    /// Each parameter that the restrictions leave only one value, with that value.
    pub(crate) fn fixed(&self) -> impl Iterator<Item = (usize, f64)> {
        let alone = self.tied.iter().filter(|tie| tie.leaders.is_empty());
        alone.map(|tie| (tie.parameter, tie.linear.value))
    }

    /// For each parameter, whether it is a free one that some other follows.
    pub(crate) fn leading(&self) -> Vec<bool> {
        let mut leading = vec![false; self.count];
        for &leader in self.tied.iter().flat_map(|tie| &tie.leaders) {
            leading[leader] = true;
        }
        leading
    }

    /// The change in all parameters for a change in the coordinates.
    pub(crate) fn direction(&self, step: &[f64]) -> Vec<f64> {
        let mut all = vec![0.0; self.count];
        self.free
            .iter()
            .zip(step)
            .for_each(|(&parameter, &value)| all[parameter] = value);
        for tie in &self.tied {
            let terms = tie.leaders.iter();
            all[tie.parameter] =
                terms.fold(0.0, |sum, &own| sum - tie.linear.multiples[own] * all[own]);
        }
        all
    }

    /// All parameters at a point.
    pub(crate) fn point(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut all = self.direction(coordinates);
        self.tied
            .iter()
            .for_each(|tie| all[tie.parameter] += tie.linear.value);
        all
    }

    /// The coordinates of the point that shares its free parameters with `all`.
    pub(crate) fn coordinates(&self, all: &[f64]) -> Vec<f64> {
        self.free.iter().map(|&parameter| all[parameter]).collect()
    }

    /// A gradient by all parameters as one by the coordinates.
    pub(crate) fn gradient(&self, by_all: &[f64]) -> Vec<f64> {
        let mut gradient = by_all.to_vec();
        for tie in &self.tied {
            for &leader in &tie.leaders {
                gradient[leader] -= tie.linear.multiples[leader] * by_all[tie.parameter];
            }
        }
        self.coordinates(&gradient)
    }

    /// A symmetric matrix of second derivatives by all parameters as one by the coordinates.
    pub(crate) fn hessian<Matrix: From<Symmetric> + Into<Symmetric>>(
        &self,
        by_all: Matrix,
    ) -> Matrix {
        if self.tied.is_empty() {
            return by_all;
        }
        let (by_all, leading, count) = (by_all.into(), self.leading(), self.free.len());
        let stays_apart = |&i: &usize| by_all.is_apart(self.free[i]) && !leading[self.free[i]];
        let apart: Vec<_> = (0..count).filter(stays_apart).collect();
        let column = |j: usize, cells: &mut [f64]| {
            cells[j] = 1.0;
            cells.copy_from_slice(&self.gradient(&by_all.times(&self.direction(cells))));
        };
        let diagonal = |i: usize| by_all[(self.free[i], self.free[i])];
        Symmetric::from_parts(count, &apart, diagonal, column).into()
    }
}
