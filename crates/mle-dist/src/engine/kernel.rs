//! A function of a row and its derivatives by the predictors, compiled.

use mle_expr::{Expr, Program};

use super::Sample;

/// How far to differentiate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Order {
    /// The value alone.
    Value,
    /// The value and the gradient.
    Gradient,
    /// The value, the gradient and the Hessian.
    Hessian,
}

/// A weighted function of a row and its derivatives, compiled for [`Sample::total`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Kernel {
    /// Its outputs are the values, then the first derivatives, then the second.
    pub(super) program: Program,
    /// How many values there are. A kernel with derivatives has one.
    pub(super) values: usize,
    pub(super) order: Order,
    /// Its value, if that is its only output and the same in every row. It then needs no pass.
    pub(super) constant: Option<f64>,
    /// The predictor of each first derivative that is not zero.
    pub(super) first: Vec<usize>,
    /// The predictors of each second derivative that is not zero, the lower first.
    pub(super) second: Vec<(usize, usize)>,
}

impl Kernel {
    /// Whether its total needs no pass over the rows.
    pub(crate) fn is_constant(&self) -> bool {
        self.constant.is_some()
    }
}

impl Sample<'_> {
    /// Compiles `value`, an expression in this sample's [`row`](Self::row), and its derivatives.
    pub fn kernel(&self, value: Expr<'_>, order: Order) -> Kernel {
        let graph = value.graph();
        let predictors = Vec::from_iter((0..self.predictors.len()).map(|own| graph.input(own)));
        let gradient = (order == Order::Gradient).then(|| value.gradient(&predictors));
        let first = |a: usize| {
            (gradient.as_ref()).map_or_else(|| value.derivative(predictors[a]), |all| all[a])
        };
        self.kernel_of_parts(value, order, first, |a, b| {
            first(a).derivative(predictors[b])
        })
    }

    /// Compiles a kernel whose parts need not be derivatives of one another. The total's gradient
    /// sums `first(a)` times predictor `a`'s columns, and its Hessian sums `second(a, b)`, which is
    /// asked for `a <= b`, times the outer product of the two predictors' columns.
    pub fn kernel_of_parts<'g>(
        &self,
        value: Expr<'g>,
        order: Order,
        first: impl Fn(usize) -> Expr<'g>,
        second: impl Fn(usize, usize) -> Expr<'g>,
    ) -> Kernel {
        self.kernel_beside(value, order, first, second, &[])
    }

    /// As [`kernel_of_parts`](Self::kernel_of_parts), with `extras` that are weighted but not
    /// summed. A [walk](Self::walk) shows their values in each row.
    pub fn kernel_beside<'g>(
        &self,
        value: Expr<'g>,
        order: Order,
        first: impl Fn(usize) -> Expr<'g>,
        second: impl Fn(usize, usize) -> Expr<'g>,
        extras: &[Expr<'g>],
    ) -> Kernel {
        let active: Vec<_> = (0..self.predictors.len())
            .filter(|&index| self.predictors[index].has_parameters())
            .collect();
        let mut outputs = vec![value];
        let mut keep = |output: Expr<'g>| {
            outputs.extend((!output.is_zero()).then_some(output));
            !output.is_zero()
        };
        let first = active
            .iter()
            .copied()
            .filter(|&a| order >= Order::Gradient && keep(first(a)))
            .collect();
        let pairs = active.iter().flat_map(|&a| {
            active
                .iter()
                .filter(move |&&b| a <= b)
                .map(move |&b| (a, b))
        });
        let second = pairs
            .filter(|&(a, b)| order == Order::Hessian && keep(second(a, b)))
            .collect();
        outputs.extend(extras);
        let outputs: Vec<_> = outputs.into_iter().map(|x| self.weighted(x)).collect();
        Kernel {
            program: self.compile(&outputs),
            values: 1,
            order,
            constant: outputs[0].as_constant().filter(|_| outputs.len() == 1),
            first,
            second,
        }
    }

    /// Compiles several values, without derivatives.
    pub(super) fn kernel_of_values(&self, values: &[Expr<'_>]) -> Kernel {
        let outputs: Vec<_> = values.iter().map(|&value| self.weighted(value)).collect();
        Kernel {
            program: self.compile(&outputs),
            values: values.len(),
            order: Order::Value,
            constant: None,
            first: Vec::new(),
            second: Vec::new(),
        }
    }

    /// `value` times the row's weight. A row of weight zero counts for nothing, even where its
    /// value is infinite.
    pub(crate) fn weighted<'g>(&self, value: Expr<'g>) -> Expr<'g> {
        self.weight_input().map_or(value, |input| {
            let weight = value.graph().input(input);
            weight.select(weight * value, 0.0)
        })
    }

    pub(super) fn compile(&self, outputs: &[Expr<'_>]) -> Program {
        Program::compile(outputs, |input| self.is_scalar(input))
    }
}
