//! The row functions of an integral, each compiled when it is first needed.
//!
//! Their inputs are a sample's own, then the row's weight, and then numbers that belong to the
//! row's groups. With `f` the row's weighted log-density and `u` its effects, the Lagrangian
//! `own f - sum(m d2f/du2) + v df/du` has the derivatives of a value that depends on the mode and
//! on the curvature there: `m` is the derivative by that curvature, and `v` holds the mode at its
//! place.

use std::sync::{Arc, OnceLock};

use mle_dist::{Family, Order, Sample};
use mle_expr::{Expr, Graph, Program};

use super::hierarchy::pairs;

/// What a row function's input stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Input {
    Predictor(usize),
    Column(usize),
    Weight,
    /// One of the row's effects.
    Effect(usize),
    /// The multiple of the log-density itself: a group's weight, or a node's.
    Own,
    /// The multiplier of the slope by one effect.
    OfSlope(usize),
    /// The multiplier of the curvature between two effects.
    OfCurvature((usize, usize)),
}

/// What a row function's output is, and so where it goes. Curvatures are negated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Output {
    Value,
    /// The log-density's derivative by an effect.
    Slope(usize),
    /// Its curvature between two effects.
    Curvature((usize, usize)),
    /// Its derivative by a predictor.
    Score(usize),
    /// The derivative of the slope along an effect by a predictor.
    SlopeBy(usize, usize),
    /// The derivative of a curvature by a predictor.
    CurvatureBy((usize, usize), usize),
    /// The derivative of a curvature by an effect.
    CurvatureAlong((usize, usize), usize),
    /// The Lagrangian's derivative by an effect.
    Pull(usize),
    /// Its derivative by a predictor.
    Gradient(usize),
    /// Its second derivative by two predictors.
    Hessian(usize, usize),
    /// Its second derivative by an effect and a predictor.
    PullBy(usize, usize),
    /// Its second derivative by two effects.
    PullAlong((usize, usize)),
}

/// A pass over the rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pass {
    /// For Newton's steps to the modes.
    Modes,
    /// For the multipliers of the slopes.
    Pulls,
    /// For the way that the modes move with the parameters.
    Tangents,
    /// The Lagrangian's derivatives.
    Totals(Order),
    /// At each node of a rule.
    Nodes(Order),
}

#[derive(Debug)]
pub(super) struct Compiled {
    pub(super) program: Program,
    pub(super) outputs: Vec<Output>,
    /// Whether no curvature between effects depends on them.
    pub(super) is_quadratic: bool,
}

/// One of a row's effects, times one predictor, added to another.
#[derive(Clone, Copy, Debug)]
pub struct Loading {
    /// The predictor that the effect is multiplied by.
    pub predictor: usize,
    /// The family's predictor that the product is added to.
    pub target: usize,
    /// The position of the effect's grouping.
    pub grouping: usize,
    /// The position of the effect among those of a group.
    pub effect: usize,
}

#[derive(Debug)]
pub(super) struct Programs {
    pub(super) family: Arc<dyn Family>,
    /// Each with the position of its effect among a row's.
    pub(super) loadings: Vec<(Loading, usize)>,
    pub(super) inputs: Vec<Input>,
    effects: usize,
    compiled: [OnceLock<Compiled>; 9],
}

impl Programs {
    pub(super) fn new(
        family: Arc<dyn Family>,
        loadings: Vec<(Loading, usize)>,
        effects: usize,
        sample: &Sample<'_>,
    ) -> Self {
        let inputs = ((0..sample.predictors()).map(Input::Predictor))
            .chain((0..sample.data().len()).map(Input::Column))
            .chain([Input::Weight, Input::Own])
            .chain((0..effects).flat_map(|own| [Input::Effect(own), Input::OfSlope(own)]))
            .chain(pairs(effects).map(Input::OfCurvature));
        Self {
            family,
            loadings,
            inputs: inputs.collect(),
            effects,
            compiled: Default::default(),
        }
    }

    /// The same functions, to be compiled for other rows.
    pub(super) fn for_rows(&self, sample: &Sample<'_>) -> Self {
        Self::new(
            Arc::clone(&self.family),
            self.loadings.clone(),
            self.effects,
            sample,
        )
    }

    pub(super) fn get(&self, pass: Pass, sample: &Sample<'_>) -> &Compiled {
        let index = match pass {
            Pass::Modes => 0,
            Pass::Pulls => 1,
            Pass::Tangents => 2,
            Pass::Totals(order) => 3 + order as usize,
            Pass::Nodes(order) => 6 + order as usize,
        };
        self.compiled[index].get_or_init(|| self.compile(pass, sample))
    }

    fn compile(&self, pass: Pass, sample: &Sample<'_>) -> Compiled {
        let graph = Graph::new();
        let input =
            |wanted| graph.input(self.inputs.iter().take_while(|&&own| own != wanted).count());
        let (effect, predictor) = (
            |own| input(Input::Effect(own)),
            |own| input(Input::Predictor(own)),
        );
        let f = self.log_density(sample, &graph, &input);
        let slope = |own| f.derivative(effect(own));
        let curvature = |(a, b)| -slope(a).derivative(effect(b));
        let lagrangian = || {
            let slopes = (0..self.effects).map(|own| input(Input::OfSlope(own)) * slope(own));
            let curvatures =
                pairs(self.effects).map(|own| input(Input::OfCurvature(own)) * curvature(own));
            input(Input::Own) * f + graph.sum(slopes.chain(curvatures))
        };
        let value = |output| match output {
            Output::Value => f,
            Output::Slope(own) => slope(own),
            Output::Curvature(own) => curvature(own),
            Output::Score(by) => f.derivative(predictor(by)),
            Output::SlopeBy(own, by) => slope(own).derivative(predictor(by)),
            Output::CurvatureBy(own, by) => curvature(own).derivative(predictor(by)),
            Output::CurvatureAlong(own, by) => curvature(own).derivative(effect(by)),
            // A node's weight multiplies these as they are summed.
            Output::Hessian(a, b) if matches!(pass, Pass::Nodes(_)) => {
                f.derivative(predictor(a)).derivative(predictor(b))
            }
            Output::Pull(own) => lagrangian().derivative(effect(own)),
            Output::Gradient(by) => lagrangian().derivative(predictor(by)),
            Output::Hessian(a, b) => lagrangian()
                .derivative(predictor(a))
                .derivative(predictor(b)),
            Output::PullBy(own, by) => lagrangian()
                .derivative(effect(own))
                .derivative(predictor(by)),
            Output::PullAlong((a, b)) => lagrangian().derivative(effect(a)).derivative(effect(b)),
        };
        let weight = sample.weights().map(|_| input(Input::Weight));
        let weighted = |value| weight.map_or(value, |own| own.select(own * value, 0.0));
        let all = self
            .outputs(pass, sample)
            .into_iter()
            .map(|own| (own, value(own)));
        let (outputs, values): (Vec<_>, Vec<_>) = all
            .filter(|(_, value)| !value.is_zero())
            .map(|(own, value)| (own, weighted(value)))
            .unzip();
        let own_inputs = sample.predictors() + sample.data().len();
        Compiled {
            program: Program::compile(&values, |own| own < own_inputs && sample.is_scalar(own)),
            outputs,
            is_quadratic: pass == Pass::Pulls
                && (0..self.effects)
                    .all(|own| value(Output::CurvatureAlong((own, own), own)).is_zero()),
        }
    }

    /// The family's log-density at the effects, without the terms that no parameter enters.
    fn log_density<'g>(
        &self,
        sample: &'g Sample<'_>,
        graph: &'g Graph,
        input: &impl Fn(Input) -> Expr<'g>,
    ) -> Expr<'g> {
        let row = sample.row(graph);
        let count = sample.predictors() - self.loadings.len();
        let own = row.with_predictors(&row.all_predictors()[..count]);
        let (varying, _) = (self.family.log_density(&own)).partition_terms(|input| input < count);
        varying.substitute(|target| {
            let loadings = self.loadings.iter().filter(|(own, _)| own.target == target);
            let terms = loadings.map(|(own, effect)| {
                input(Input::Predictor(own.predictor)) * input(Input::Effect(*effect))
            });
            let shift = Some(graph.sum(terms)).filter(|own| !own.is_zero())?;
            Some((graph.input(target) + shift).intermediate())
        })
    }

    fn outputs(&self, pass: Pass, sample: &Sample<'_>) -> Vec<Output> {
        let (effects, entries) = (0..self.effects, pairs(self.effects));
        let active: Vec<_> = (0..sample.predictors())
            .filter(|&own| !sample.span_of(own).is_empty())
            .collect();
        let each = |output: &dyn Fn(usize) -> Output| {
            active.iter().map(|&by| output(by)).collect::<Vec<_>>()
        };
        let hessian = pairs(active.len()).map(|(a, b)| Output::Hessian(active[a], active[b]));
        let mut outputs = Vec::new();
        match pass {
            Pass::Modes => {
                outputs.push(Output::Value);
                outputs.extend(
                    effects
                        .map(Output::Slope)
                        .chain(entries.map(Output::Curvature)),
                );
            }
            Pass::Pulls => outputs.extend(effects.map(Output::Pull)),
            Pass::Tangents => {
                outputs.extend(effects.clone().map(Output::Pull));
                outputs.extend(effects.flat_map(|own| each(&|by| Output::SlopeBy(own, by))));
            }
            Pass::Totals(order) => {
                outputs.extend(each(&Output::Gradient));
                if order == Order::Hessian {
                    outputs.extend(hessian.chain(entries.clone().map(Output::PullAlong)));
                    outputs.extend(
                        effects
                            .clone()
                            .flat_map(|own| each(&|by| Output::PullBy(own, by))),
                    );
                    for own in entries {
                        outputs.extend(each(&|by| Output::CurvatureBy(own, by)));
                        outputs.extend(effects.clone().map(|by| Output::CurvatureAlong(own, by)));
                    }
                }
            }
            Pass::Nodes(Order::Value) => outputs.push(Output::Value),
            Pass::Nodes(order) => {
                outputs.extend(effects.map(Output::Slope).chain(each(&Output::Score)));
                // Those of loadings are these times effects, which is quicker done outside.
                let own = pairs(sample.predictors() - self.loadings.len());
                outputs.extend(
                    own.filter(|_| order == Order::Hessian)
                        .map(|(a, b)| Output::Hessian(a, b)),
                );
            }
        }
        outputs
    }
}
