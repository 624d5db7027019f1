//! Expressions compiled to a list of operations on registers.

use std::sync::Arc;

use crate::lower::lower;
use crate::node::{Binary, Id, Node, Unary};
use crate::{Expr, Graph, Machine};

/// Expressions compiled for evaluation over blocks of rows by a [`Machine`].
///
/// Whatever depends only on scalar inputs is computed once, not for each row.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Program {
    pub(crate) registers: usize,
    #[cfg_attr(feature = "serde", serde(with = "as_bits"))]
    pub(crate) constants: Vec<(f64, usize)>,
    /// Each input's position and register.
    pub(crate) scalars: Vec<(usize, usize)>,
    pub(crate) columns: Vec<(usize, usize)>,
    pub(crate) once: Vec<Step>,
    /// Registers that are the same for all rows and that the per-row steps or the outputs read.
    pub(crate) spread: Vec<usize>,
    pub(crate) averaging: Averaging,
    pub(crate) per_row: Vec<Step>,
    pub(crate) outputs: Vec<usize>,
}

/// A program's constants may be infinite, which JSON cannot hold.
#[cfg(feature = "serde")]
mod as_bits {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(constants: &[(f64, usize)], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(constants.iter().map(|&(value, at)| (value.to_bits(), at)))
    }

    pub fn deserialize<'d, D: Deserializer<'d>>(from: D) -> Result<Vec<(f64, usize)>, D::Error> {
        let all = Vec::<(u64, usize)>::deserialize(from)?.into_iter();
        Ok(all.map(|(bits, at)| (f64::from_bits(bits), at)).collect())
    }
}

/// The loop over points that computes a program's averages, ahead of its other per-row steps.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Averaging {
    pub(crate) points: Arc<[Vec<f64>]>,
    /// Each coordinate's position and register.
    pub(crate) coordinates: Vec<(usize, usize)>,
    pub(crate) before: Vec<Step>,
    pub(crate) per_point: Vec<Step>,
    /// The registers that the loop adds to.
    pub(crate) sums: Vec<usize>,
}

impl Averaging {
    /// The number of points.
    pub(crate) fn count(&self) -> usize {
        self.points.first().map_or(0, Vec::len)
    }
}

/// When a node is computed, in order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    #[default]
    Once,
    BeforePoints,
    PerPoint,
    PerRow,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Step {
    pub(crate) target: usize,
    pub(crate) operation: Operation,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Operation {
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Select(usize, usize, usize),
    LogPbinorm([usize; 3]),
}

/// What compilation knows about a node.
#[derive(Clone, Copy, Default)]
struct Plan {
    phase: Phase,
    /// Whether its register must outlive a run.
    kept: bool,
    readers: usize,
    register: usize,
}

impl Program {
    /// Compiles `outputs`. The inputs for which `is_scalar` holds have one value for all rows.
    pub fn compile(outputs: &[Expr<'_>], is_scalar: impl Fn(usize) -> bool) -> Self {
        let Some(graph) = outputs.first().map(|output| output.graph) else {
            return Self::default();
        };
        let outputs: Vec<Id> = graph
            .rewrite(outputs, lower)
            .iter()
            .map(|output| output.id)
            .collect();
        let order = graph.operands_first(outputs.iter().copied());

        let mut plans = plan(graph, &order, is_scalar);
        for output in &outputs {
            plans[output.index()].kept = true;
        }

        let mut program = Self::default();
        program.averaging.points = Arc::clone(&graph.averages.borrow().points);
        let mut free = Vec::new();
        for phase in [
            Phase::Once,
            Phase::BeforePoints,
            Phase::PerPoint,
            Phase::PerRow,
        ] {
            for &id in &order {
                if plans[id.index()].phase == phase {
                    program.emit(id, graph.node(id), &mut plans, &mut free);
                }
            }
        }
        program.outputs = outputs
            .iter()
            .map(|output| plans[output.index()].register)
            .collect();
        program
    }

    /// Gives `node` a register, reusing a `free` one so that the working set stays in cache.
    fn emit(&mut self, id: Id, node: Node, plans: &mut [Plan], free: &mut Vec<usize>) {
        let is_leaf = node.operands().next().is_none();
        // A sum lives through the whole loop, so it cannot share with any step in it.
        let is_sum = matches!(node, Node::Unary(Unary::Average, _));
        let reused = if is_leaf || is_sum { None } else { free.pop() };
        let target = reused.unwrap_or_else(|| {
            self.registers += 1;
            self.registers - 1
        });
        let plan = &mut plans[id.index()];
        plan.register = target;
        let (phase, per_row) = (plan.phase, plan.phase != Phase::Once);
        if plan.kept && !per_row {
            self.spread.push(target);
        }
        plan.kept |= is_leaf || is_sum;
        self.averaging.sums.extend(is_sum.then_some(target));

        let register = |operand: Id| plans[operand.index()].register;
        let operation = match node {
            Node::Constant(bits) => return self.constants.push((f64::from_bits(bits), target)),
            Node::Input(index) if per_row => return self.columns.push((index, target)),
            Node::Input(index) => return self.scalars.push((index, target)),
            Node::Coordinate(index) => return self.averaging.coordinates.push((index, target)),
            Node::Unary(op, x) => Operation::Unary(op, register(x)),
            Node::Binary(op, a, b) => Operation::Binary(op, register(a), register(b)),
            Node::Select(condition, yes, no) => {
                Operation::Select(register(condition), register(yes), register(no))
            }
            Node::LogPbinorm(h, k, atanh) => Operation::LogPbinorm([h, k, atanh].map(register)),
        };
        match phase {
            Phase::Once => &mut self.once,
            Phase::BeforePoints => &mut self.averaging.before,
            Phase::PerPoint => &mut self.averaging.per_point,
            Phase::PerRow => &mut self.per_row,
        }
        .push(Step { target, operation });
        for operand in node.operands() {
            let operand = &mut plans[operand.index()];
            operand.readers -= 1;
            if operand.readers == 0 && !operand.kept {
                free.push(operand.register);
            }
        }
    }

    /// How many values the program gives for each row.
    pub fn outputs(&self) -> usize {
        self.outputs.len()
    }

    /// How many operations each row costs.
    pub fn cost(&self) -> usize {
        let averaging = &self.averaging;
        self.per_row.len() + averaging.before.len() + averaging.count() * averaging.per_point.len()
    }

    /// A machine that runs this program, with `scalar` giving each scalar input by position.
    pub fn machine(&self, scalar: impl Fn(usize) -> f64) -> Machine<'_> {
        Machine::new(self, scalar)
    }
}

/// The phase and the readers of each node. `order` has operands first.
fn plan(graph: &Graph, order: &[Id], is_scalar: impl Fn(usize) -> bool) -> Vec<Plan> {
    let mut plans = vec![Plan::default(); graph.len()];
    let is_average = |id| matches!(graph.node(id), Node::Unary(Unary::Average, _));
    for &id in order {
        let node = graph.node(id);
        let passed_on = node
            .operands()
            .map(|operand| match plans[operand.index()].phase {
                Phase::PerPoint if is_average(operand) => Phase::PerRow,
                phase => phase,
            });
        plans[id.index()].phase = match node {
            Node::Input(index) if !is_scalar(index) => Phase::PerRow,
            Node::Coordinate(_) | Node::Unary(Unary::Average, _) => Phase::PerPoint,
            _ if passed_on.clone().any(|phase| phase == Phase::PerPoint) => Phase::PerPoint,
            _ => passed_on.max().unwrap_or(Phase::Once),
        };
    }
    // Whatever the loop reads, however indirectly, must be ready before it.
    for &id in order.iter().rev() {
        let phase = plans[id.index()].phase;
        let is_early = matches!(phase, Phase::BeforePoints | Phase::PerPoint);
        for operand in graph.node(id).operands() {
            assert!(!(is_early && is_average(operand)), "averages cannot nest");
            let operand = &mut plans[operand.index()];
            if is_early && operand.phase == Phase::PerRow {
                operand.phase = Phase::BeforePoints;
            }
            operand.readers += 1;
            operand.kept |= match phase {
                Phase::Once => false,
                Phase::PerPoint => operand.phase != phase,
                _ => operand.phase == Phase::Once,
            };
        }
    }
    plans
}
