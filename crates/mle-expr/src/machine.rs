//! Runs a program one operation at a time over a block of rows.

use pulp::{Simd, WithSimd};

use crate::node::{Binary, Unary};
use crate::program::{Operation, Step};
use crate::registers::Registers;
use crate::simd::{
    BLOCK_ROWS, Block, InstructionSet, Lanes, WIDEST, bivariate, elementary, special,
};
use crate::{Expr, Program};

/// The registers on which a [`Program`] runs. Each thread needs its own.
///
/// Fill the [`columns`](Self::columns), [`run`](Self::run), and read each [`output`](Self::output).
#[derive(Debug)]
pub struct Machine<'p> {
    program: &'p Program,
    registers: Registers,
    instructions: InstructionSet,
}

impl<'p> Machine<'p> {
    pub(crate) fn new(program: &'p Program, scalar: impl Fn(usize) -> f64) -> Self {
        let mut machine = Self {
            program,
            registers: Registers::new(program.registers),
            instructions: InstructionSet::current(),
        };
        machine.set_scalars(scalar);
        machine
    }

    /// Changes the scalar inputs, and recomputes what depends on them alone.
    pub fn set_scalars(&mut self, scalar: impl Fn(usize) -> f64) {
        let program = self.program;
        let scalars = program
            .scalars
            .iter()
            .map(|&(index, register)| (scalar(index), register));
        for (value, register) in scalars.chain(program.constants.iter().copied()) {
            self.registers[register][..WIDEST].fill(value);
        }
        self.execute(&program.once, 1);
        for &register in &program.spread {
            let value = self.registers[register][0];
            self.registers[register].fill(value);
        }
    }

    /// Calls `fill` with the position and the register of each per-row input that is used.
    #[inline(always)] // so that `fill` keeps its caller's instruction set
    pub fn columns(&mut self, mut fill: impl FnMut(usize, &mut Block)) {
        for &(index, register) in &self.program.columns {
            fill(index, &mut self.registers[register]);
        }
    }

    /// Computes the outputs for the first `rows` rows of the block.
    pub fn run(&mut self, rows: usize) {
        if !self.program.averaging.sums.is_empty() {
            self.average(rows);
        }
        self.execute(&self.program.per_row, rows);
    }

    fn average(&mut self, rows: usize) {
        let averaging = &self.program.averaging;
        let (count, padded) = (averaging.count(), rows.next_multiple_of(WIDEST));
        self.execute(&averaging.before, rows);
        for &register in &averaging.sums {
            self.registers[register].fill(0.0);
        }
        for point in 0..count {
            for &(coordinate, register) in &averaging.coordinates {
                self.registers[register][..padded].fill(averaging.points[coordinate][point]);
            }
            self.execute(&averaging.per_point, rows);
        }
        for &register in &averaging.sums {
            let sums = self.registers[register].iter_mut();
            sums.for_each(|sum| *sum /= count as f64);
        }
    }

    /// An output of the last run. Rows past those that were run hold anything.
    pub fn output(&self, index: usize) -> &Block {
        &self.registers[self.program.outputs[index]]
    }

    fn execute(&mut self, steps: &[Step], rows: usize) {
        let rows = rows.next_multiple_of(WIDEST);
        self.instructions.dispatch(Execute {
            steps,
            registers: &mut self.registers,
            rows,
        });
    }
}

/// What an input stands for in [`evaluate`].
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// One value for all rows.
    Scalar(f64),
    /// A value for each row.
    Column(&'a [f64]),
}

impl Input<'_> {
    /// The value in a row.
    pub fn at(self, row: usize) -> f64 {
        match self {
            Self::Scalar(value) => value,
            Self::Column(values) => values[row],
        }
    }
}

impl From<f64> for Input<'_> {
    fn from(value: f64) -> Self {
        Self::Scalar(value)
    }
}

impl<'a, T: AsRef<[f64]> + ?Sized> From<&'a T> for Input<'a> {
    fn from(values: &'a T) -> Self {
        Self::Column(values.as_ref())
    }
}

/// The value of each of `outputs` in each of `rows` rows.
///
/// # Panics
/// If an input that is used is absent from `inputs`, or is a column with fewer than `rows` values.
pub fn evaluate(outputs: &[Expr<'_>], inputs: &[Input<'_>], rows: usize) -> Vec<Vec<f64>> {
    let program = Program::compile(outputs, |index| matches!(inputs[index], Input::Scalar(_)));
    let mut machine = program.machine(|index| inputs[index].at(0));
    let mut results: Vec<_> = outputs.iter().map(|_| Vec::with_capacity(rows)).collect();
    for start in (0..rows).step_by(BLOCK_ROWS) {
        let length = BLOCK_ROWS.min(rows - start);
        machine.columns(|index, register| {
            if let Input::Column(values) = inputs[index] {
                register[..length].copy_from_slice(&values[start..start + length]);
            }
        });
        machine.run(length);
        for (index, result) in results.iter_mut().enumerate() {
            result.extend_from_slice(&machine.output(index)[..length]);
        }
    }
    results
}

impl Expr<'_> {
    /// The value at one point. To evaluate many, use [`evaluate`] or a [`Program`].
    ///
    /// # Panics
    /// If an input that is used is absent from `inputs`.
    pub fn at(self, inputs: &[f64]) -> f64 {
        let program = Program::compile(&[self], |_| true);
        let mut machine = program.machine(|index| inputs[index]);
        machine.run(1);
        machine.output(0)[0]
    }
}

struct Execute<'a> {
    steps: &'a [Step],
    registers: &'a mut [Box<Block>],
    rows: usize,
}

/// Sets each vector of `$target` to `$body` of the same vector of the named operands.
///
/// A macro and not a closure, which would not inherit the instruction set unless inlined.
macro_rules! each_vector {
    ($simd:ident, $target:ident, |$($operand:ident),+| $body:expr) => {{
        let target = S::as_mut_simd_f64s($target).0;
        $(let $operand = &S::as_simd_f64s($operand).0[..target.len()];)+
        for (index, target) in target.iter_mut().enumerate() {
            $(let $operand = Lanes::new($simd, $operand[index]);)+
            *target = $body.raw();
        }
    }};
}

impl WithSimd for Execute<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for step in self.steps {
            let (before, rest) = self.registers.split_at_mut(step.target);
            let (target, after) = rest.split_first_mut().expect("the target is a register");
            let target = &mut target[..self.rows];
            let read = |register: usize| match register.checked_sub(step.target + 1) {
                Some(later) => &after[later][..],
                None => &before[register][..],
            };
            match step.operation {
                Operation::Unary(op, x) => unary(simd, op, target, read(x)),
                Operation::Binary(op, a, b) => binary(simd, op, target, read(a), read(b)),
                Operation::Select(condition, yes, no) => {
                    let (condition, yes, no) = (read(condition), read(yes), read(no));
                    each_vector!(simd, target, |condition, yes, no| condition
                        .equals(0.0)
                        .select(no, yes));
                }
                Operation::LogPbinorm(operands) => {
                    bivariate::log_pbinorm(simd, target, operands.map(read));
                }
            }
        }
    }
}

#[inline(always)]
fn unary<S: Simd>(simd: S, op: Unary, target: &mut [f64], x: &[f64]) {
    match op {
        Unary::Negate => each_vector!(simd, target, |x| (-x)),
        Unary::Abs => each_vector!(simd, target, |x| x.abs()),
        Unary::Sqrt => each_vector!(simd, target, |x| x.sqrt()),
        Unary::Exp => each_vector!(simd, target, |x| elementary::exp(x)),
        Unary::ExpM1 => each_vector!(simd, target, |x| elementary::exp_m1(x)),
        Unary::Ln => each_vector!(simd, target, |x| elementary::ln(x)),
        Unary::Ln1p => each_vector!(simd, target, |x| elementary::ln_1p(x)),
        Unary::Dnorm => each_vector!(simd, target, |x| special::dnorm(x)),
        Unary::TailExcess => each_vector!(simd, target, |x| special::tail_excess(x)),
        Unary::LogGamma(order) => {
            let gamma = special::LogGamma::derivative(order);
            each_vector!(simd, target, |x| gamma.value(x));
        }
        Unary::StirlingError(order) => {
            let gamma = special::LogGamma::derivative(order);
            each_vector!(simd, target, |x| gamma.stirling_error(x));
        }
        Unary::Sin => each_value(target, x, f64::sin),
        Unary::Cos => each_value(target, x, f64::cos),
        Unary::Atan => each_value(target, x, f64::atan),
        Unary::Qnorm => each_vector!(simd, target, |x| special::qnorm(x)),
        Unary::Average => target.iter_mut().zip(x).for_each(|(sum, x)| *sum += x),
        Unary::Composite(_) => unreachable!("compilation spells composite functions out"),
    }
}

#[inline(always)]
fn binary<S: Simd>(simd: S, op: Binary, target: &mut [f64], a: &[f64], b: &[f64]) {
    match op {
        Binary::Add => each_vector!(simd, target, |a, b| (a + b)),
        Binary::Subtract => each_vector!(simd, target, |a, b| (a - b)),
        Binary::Multiply => each_vector!(simd, target, |a, b| (a * b)),
        Binary::Divide => each_vector!(simd, target, |a, b| (a / b)),
        Binary::Less => each_vector!(simd, target, |a, b| a.lt(b).select(1.0, 0.0)),
        Binary::LessOrEqual => each_vector!(simd, target, |a, b| a.le(b).select(1.0, 0.0)),
        Binary::Equal => each_vector!(simd, target, |a, b| a.equals(b).select(1.0, 0.0)),
        Binary::Power => {
            for ((target, a), b) in target.iter_mut().zip(a).zip(b) {
                *target = a.powf(*b);
            }
        }
        Binary::FreePower => {
            each_vector!(simd, target, |a, b| elementary::exp(b * elementary::ln(a)));
            for ((target, a), b) in target
                .iter_mut()
                .zip(a)
                .zip(b)
                .filter(|((_, a), _)| **a <= 0.0)
            {
                *target = a.powf(*b);
            }
        }
    }
}

fn each_value(target: &mut [f64], x: &[f64], function: fn(f64) -> f64) {
    for (target, x) in target.iter_mut().zip(x) {
        *target = function(*x);
    }
}
