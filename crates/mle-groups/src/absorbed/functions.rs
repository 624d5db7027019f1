//! The functions of a row that passes need. Each is compiled when it is first used.

use std::sync::OnceLock;

use mle_dist::{Likelihood, Order, Row, Sample};
use mle_expr::Expr;

use super::pass::{Mode, RowFunction};

#[derive(Debug)]
pub(super) struct Functions {
    likelihood: Likelihood<'static>,
    compiled: [OnceLock<RowFunction>; 8],
}

/// The second derivative itself.
fn exact<'g>([_, second]: [usize; 2], [slope, _]: [Expr<'g>; 2]) -> Expr<'g> {
    slope.derivative(slope.graph().input(second))
}

fn square<'g>(row: &Row<'g>, is_live: Expr<'g>) -> Expr<'g> {
    is_live.select(-0.5 * row.all_predictors()[0].square(), 0.0)
}

impl Functions {
    pub fn of(likelihood: &Likelihood<'static>) -> Self {
        Self {
            likelihood: likelihood.clone(),
            compiled: Default::default(),
        }
    }

    /// The log-density without its constant.
    fn density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let (graph, shifted) = (row.graph(), row.all_predictors());
        let plain: Vec<_> = (0..shifted.len()).map(|own| graph.input(own)).collect();
        let density = self
            .likelihood
            .family()
            .log_density(&row.with_predictors(&plain));
        let (varying, _) = density.partition_terms(|input| input < shifted.len());
        varying.substitute(|input| (input == 0).then_some(shifted[0]))
    }

    /// The log-likelihood with its information.
    pub fn newton(&self) -> &RowFunction {
        self.compiled[0].get_or_init(|| self.with_curvature(exact))
    }

    /// The same with an information that is positive in the effects, and keeps the equations apart.
    pub fn concave(&self) -> &RowFunction {
        self.compiled[1].get_or_init(|| {
            self.with_curvature(|pair, slopes| match pair {
                [0, 0] => -exact(pair, slopes).abs().max(slopes[0].square()),
                [0, _] => slopes[0].graph().constant(0.0),
                _ => exact(pair, slopes),
            })
        })
    }

    /// The same with the outer product of the scores as its information.
    pub fn outer_product(&self) -> &RowFunction {
        self.compiled[2].get_or_init(|| self.with_curvature(|_, [a, b]| -(a * b)))
    }

    fn with_curvature(
        &self,
        curvature: impl for<'g> Fn([usize; 2], [Expr<'g>; 2]) -> Expr<'g>,
    ) -> RowFunction {
        let sample = self.likelihood.sample();
        RowFunction::for_newton(
            sample,
            Mode::Limiting,
            |row, _| self.density(row),
            curvature,
        )
    }

    /// The log-likelihood with the effects' scores.
    pub fn gradient(&self) -> &RowFunction {
        self.compiled[3].get_or_init(|| self.with_outputs(|slope, _| vec![slope(0)]))
    }

    /// The same, with their information and its derivative.
    pub fn sweep(&self) -> &RowFunction {
        self.compiled[4].get_or_init(|| {
            self.with_outputs(|slope, inputs| {
                let weight = -slope(0).derivative(inputs[0]);
                vec![slope(0), weight, weight.derivative(inputs[0])]
            })
        })
    }

    /// Each predictor's score.
    pub fn scores(&self) -> &RowFunction {
        self.compiled[5].get_or_init(|| {
            self.with_outputs(|slope, inputs| (0..inputs.len()).map(slope).collect())
        })
    }

    /// The first predictor's score, and then the information of each pair of predictors, by rows.
    pub fn information(&self) -> &RowFunction {
        self.compiled[6].get_or_init(|| {
            self.with_outputs(|slope, inputs| {
                let row = |own| inputs.iter().map(move |&by| -slope(own).derivative(by));
                [slope(0)]
                    .into_iter()
                    .chain((0..inputs.len()).flat_map(row))
                    .collect()
            })
        })
    }

    fn with_outputs(
        &self,
        outputs: impl for<'g> FnOnce(&dyn Fn(usize) -> Expr<'g>, &[Expr<'g>]) -> Vec<Expr<'g>>,
    ) -> RowFunction {
        RowFunction::of_outputs(
            self.likelihood.sample(),
            Mode::Limiting,
            Order::Value,
            |row, _| {
                let (value, count) = (self.density(row), row.all_predictors().len());
                let inputs: Vec<_> = (0..count).map(|own| row.graph().input(own)).collect();
                (
                    value,
                    outputs(&|own| value.derivative(inputs[own]), &inputs),
                )
            },
        )
    }

    /// The rows without offsets or weights, so that the first predictor is a change in it.
    pub fn bare(&self) -> Sample<'static> {
        self.likelihood
            .sample()
            .without_offsets()
            .with_weights(None)
    }

    /// Minus half the sum of the squares of the first predictor in the live rows of a sample: with
    /// its information, and with its gradient alone.
    pub fn squares(sample: &Sample<'static>) -> [RowFunction; 2] {
        [
            RowFunction::for_newton(sample, Mode::Masked, square, exact),
            RowFunction::of_outputs(sample, Mode::Masked, Order::Gradient, |row, is_live| {
                let value = square(row, is_live);
                (value, vec![value.derivative(row.graph().input(0))])
            }),
        ]
    }

    /// The change in the first predictor.
    pub fn change(&self) -> &RowFunction {
        self.compiled[7].get_or_init(|| {
            RowFunction::of_outputs(&self.bare(), Mode::Plain, Order::Value, |row, _| {
                (row.constant(0.0), vec![row.all_predictors()[0]])
            })
        })
    }
}
