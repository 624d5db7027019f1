use faer::Mat;

use crate::differences;
use crate::linalg::Symmetric;

/// A function to maximise.
///
/// Only [`value`](Self::value) is required; derivatives fall back on finite differences.
pub trait Objective: Sync {
    /// The number of coordinates.
    fn dimension(&self) -> usize;

    /// The value at `x`. NaN or minus infinity marks a bad point, which searches step back from.
    fn value(&self, x: &[f64]) -> f64;

    /// The value and gradient at `x`; by default from differences of values.
    fn slope(&self, x: &[f64]) -> Slope {
        differences::slope(self, x)
    }

    /// The value, gradient and Hessian at `x`; by default from differences of [`slope`](Self::slope).
    fn curvature(&self, x: &[f64]) -> Curvature {
        differences::curvature(self, x)
    }

    /// The [`curvature`](Self::curvature) as Newton's method asks for it. Supply it if much of a
    /// large Hessian is a diagonal block.
    fn compact_curvature(&self, x: &[f64]) -> Curvature<Symmetric> {
        self.curvature(x).convert()
    }

    /// For a sum of terms: the value, the gradient and, in place of the Hessian, minus the sum of
    /// the outer products of the terms' gradients. Only BHHH asks for it.
    fn outer_product(&self, _x: &[f64]) -> Option<Curvature> {
        None
    }
}

/// An objective's value and gradient at a point.
#[derive(Debug, Clone, PartialEq)]
pub struct Slope {
    /// The value.
    pub value: f64,
    /// The first derivatives.
    pub gradient: Vec<f64>,
}

impl Slope {
    pub(crate) fn is_finite(&self) -> bool {
        self.value.is_finite() && all_finite(&self.gradient)
    }
}

/// An objective's value, gradient and Hessian at a point.
#[derive(Debug, Clone, PartialEq)]
pub struct Curvature<Matrix = Mat<f64>> {
    /// The value.
    pub value: f64,
    /// The first derivatives.
    pub gradient: Vec<f64>,
    /// The second derivatives, both triangles filled.
    pub hessian: Matrix,
}

impl<Matrix> Curvature<Matrix> {
    /// The same with the Hessian in another form: dense, or [`Symmetric`].
    pub fn convert<Other: From<Matrix>>(self) -> Curvature<Other> {
        Curvature {
            value: self.value,
            gradient: self.gradient,
            hessian: self.hessian.into(),
        }
    }
}

impl Curvature<Symmetric> {
    pub(crate) fn is_finite(&self) -> bool {
        self.value.is_finite() && all_finite(&self.gradient) && self.hessian.is_finite()
    }
}

pub(crate) fn all_finite(numbers: &[f64]) -> bool {
    numbers.iter().all(|x| x.is_finite())
}

/// The objective whose value is the closure's, with derivatives by finite differences.
pub fn from_fn(dimension: usize, value: impl Fn(&[f64]) -> f64 + Sync) -> impl Objective {
    struct ValueOnly<F>(usize, F);

    impl<F: Fn(&[f64]) -> f64 + Sync> Objective for ValueOnly<F> {
        fn dimension(&self) -> usize {
            self.0
        }

        fn value(&self, x: &[f64]) -> f64 {
            self.1(x)
        }
    }

    ValueOnly(dimension, value)
}

/// The objective of a closure that returns the value and writes the gradient into its second
/// argument, which arrives filled with zeros.
pub fn with_gradient(
    dimension: usize,
    slope: impl Fn(&[f64], &mut [f64]) -> f64 + Sync,
) -> impl Objective {
    struct WithGradient<F>(usize, F);

    impl<F: Fn(&[f64], &mut [f64]) -> f64 + Sync> Objective for WithGradient<F> {
        fn dimension(&self) -> usize {
            self.0
        }

        fn value(&self, x: &[f64]) -> f64 {
            self.slope(x).value
        }

        fn slope(&self, x: &[f64]) -> Slope {
            let mut gradient = vec![0.0; self.0];
            let value = self.1(x, &mut gradient);
            Slope { value, gradient }
        }
    }

    WithGradient(dimension, slope)
}

/// An objective upside down: maximising `Negated(f)` minimises `f`.
///
/// The values in the outcome are those of the negated function.
#[derive(Debug, Clone)]
pub struct Negated<O>(pub O);

impl<O: Objective> Objective for Negated<O> {
    fn dimension(&self) -> usize {
        self.0.dimension()
    }

    fn value(&self, x: &[f64]) -> f64 {
        -self.0.value(x)
    }

    fn slope(&self, x: &[f64]) -> Slope {
        let Slope { value, gradient } = self.0.slope(x);
        Slope {
            value: -value,
            gradient: gradient.into_iter().map(|g| -g).collect(),
        }
    }

    fn curvature(&self, x: &[f64]) -> Curvature {
        let Curvature {
            value,
            gradient,
            hessian,
        } = self.0.curvature(x);
        Curvature {
            value: -value,
            gradient: gradient.into_iter().map(|g| -g).collect(),
            hessian: -hessian,
        }
    }
}
