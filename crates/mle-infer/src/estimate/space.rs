//! Linear restrictions, solved so that some parameters follow from the others.

use faer::Mat;
use mle_expr::{Expr, Input, evaluate};
use mle_optim::linalg::dot;
use serde::{Deserialize, Serialize};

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
            multiples: (0..count)
                .map(|index| f64::from(index == parameter))
                .collect(),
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
pub(crate) struct Space {
    count: usize,
    free: Vec<usize>,
    /// Each other parameter with its restriction, in which it has the multiple 1 and the rest are free.
    tied: Vec<(usize, Linear)>,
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
        for (parameter, solved) in &self.tied {
            linear.eliminate(*parameter, solved);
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
        self.tied
            .iter_mut()
            .for_each(|(_, earlier)| earlier.eliminate(parameter, &linear));
        self.free.retain(|&other| other != parameter);
        self.tied.push((parameter, linear));
        Ok(())
    }

    /// The parameter behind each coordinate.
    pub(crate) fn free(&self) -> &[usize] {
        &self.free
    }

    /// Each parameter that the restrictions leave only one value, with that value.
    pub(crate) fn fixed(&self) -> impl Iterator<Item = (usize, f64)> {
        let alone = self.tied.iter().filter(|(_, linear)| {
            self.free
                .iter()
                .all(|&other| linear.multiples[other] == 0.0)
        });
        alone.map(|(parameter, linear)| (*parameter, linear.value))
    }

    /// The change in all parameters for a change in the coordinates.
    pub(crate) fn direction(&self, step: &[f64]) -> Vec<f64> {
        let mut all = vec![0.0; self.count];
        self.free
            .iter()
            .zip(step)
            .for_each(|(&parameter, &value)| all[parameter] = value);
        for (parameter, linear) in &self.tied {
            all[*parameter] = -dot(&linear.multiples, &all);
        }
        all
    }

    /// All parameters at a point.
    pub(crate) fn point(&self, coordinates: &[f64]) -> Vec<f64> {
        let mut all = self.direction(coordinates);
        self.tied
            .iter()
            .for_each(|(parameter, linear)| all[*parameter] += linear.value);
        all
    }

    /// The coordinates of the point that shares its free parameters with `all`.
    pub(crate) fn coordinates(&self, all: &[f64]) -> Vec<f64> {
        self.free.iter().map(|&parameter| all[parameter]).collect()
    }

    /// A gradient by all parameters as one by the coordinates.
    pub(crate) fn gradient(&self, by_all: &[f64]) -> Vec<f64> {
        let mut gradient = self.coordinates(by_all);
        for (tied, linear) in &self.tied {
            gradient
                .iter_mut()
                .zip(&self.free)
                .for_each(|(slope, &free)| *slope -= linear.multiples[free] * by_all[*tied]);
        }
        gradient
    }

    /// A symmetric matrix of second derivatives by all parameters as one by the coordinates.
    pub(crate) fn hessian(&self, by_all: Mat<f64>) -> Mat<f64> {
        if self.tied.is_empty() {
            return by_all;
        }
        let half: Vec<_> = (0..self.count)
            .map(|column| self.gradient(by_all.col_as_slice(column)))
            .collect();
        let mut hessian = Mat::zeros(self.free.len(), self.free.len());
        for index in 0..self.free.len() {
            let row: Vec<_> = half.iter().map(|column| column[index]).collect();
            hessian
                .col_as_slice_mut(index)
                .copy_from_slice(&self.gradient(&row));
        }
        hessian
    }
}
