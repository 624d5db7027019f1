//! Expressions compiled to a list of operations on registers.

use crate::lower::lower;
use crate::node::{Binary, Id, Node, Unary};
use crate::{Expr, Machine};

/// Expressions compiled for evaluation over blocks of rows by a [`Machine`].
///
/// Whatever depends only on scalar inputs is computed once, not for each row.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(crate) registers: usize,
    pub(crate) constants: Vec<(f64, usize)>,
    /// Each input's position and register.
    pub(crate) scalars: Vec<(usize, usize)>,
    pub(crate) columns: Vec<(usize, usize)>,
    pub(crate) once: Vec<Step>,
    /// Registers that are the same for all rows and that the per-row steps or the outputs read.
    pub(crate) spread: Vec<usize>,
    pub(crate) per_row: Vec<Step>,
    pub(crate) outputs: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub(crate) target: usize,
    pub(crate) operation: Operation,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Select(usize, usize, usize),
}

/// What compilation knows about a node.
#[derive(Clone, Copy, Default)]
struct Plan {
    per_row: bool,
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
        let mut order = graph.operands_first(outputs.iter().copied());

        let mut plans = vec![Plan::default(); graph.len()];
        for &id in &order {
            let node = graph.node(id);
            let per_row = match node {
                Node::Input(index) => !is_scalar(index),
                _ => node
                    .operands()
                    .any(|operand| plans[operand.index()].per_row),
            };
            plans[id.index()].per_row = per_row;
            for operand in node.operands() {
                let operand = &mut plans[operand.index()];
                operand.readers += 1;
                operand.kept |= per_row && !operand.per_row;
            }
        }
        for output in &outputs {
            plans[output.index()].kept = true;
        }
        order.sort_by_key(|id| plans[id.index()].per_row);

        let mut program = Self::default();
        let mut free = Vec::new();
        for id in order {
            program.emit(id, graph.node(id), &mut plans, &mut free);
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
        let reused = if is_leaf { None } else { free.pop() };
        let target = reused.unwrap_or_else(|| {
            self.registers += 1;
            self.registers - 1
        });
        let plan = &mut plans[id.index()];
        plan.register = target;
        let per_row = plan.per_row;
        if plan.kept && !per_row {
            self.spread.push(target);
        }
        plan.kept |= is_leaf;

        let register = |operand: Id| plans[operand.index()].register;
        let operation = match node {
            Node::Constant(bits) => return self.constants.push((f64::from_bits(bits), target)),
            Node::Input(index) if per_row => return self.columns.push((index, target)),
            Node::Input(index) => return self.scalars.push((index, target)),
            Node::Unary(op, x) => Operation::Unary(op, register(x)),
            Node::Binary(op, a, b) => Operation::Binary(op, register(a), register(b)),
            Node::Select(condition, yes, no) => {
                Operation::Select(register(condition), register(yes), register(no))
            }
        };
        if per_row {
            &mut self.per_row
        } else {
            &mut self.once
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
        self.per_row.len()
    }

    /// A machine that runs this program, with `scalar` giving each scalar input by position.
    pub fn machine(&self, scalar: impl Fn(usize) -> f64) -> Machine<'_> {
        Machine::new(self, scalar)
    }
}
