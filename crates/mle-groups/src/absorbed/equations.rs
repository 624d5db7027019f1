//! The normal equations of the effects, `D'WD x = b`.
//!
//! The widest term's block is diagonal, and is eliminated exactly. What that leaves of the other
//! terms, the *reduced* equations, is applied cell by cell and never stored.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use mle_expr::InstructionSet;
use rayon::prelude::*;

use super::cells::Cells;
use super::direct::Factor;
use super::lanes::{Lanes, vectorised};
use super::levels::Levels;

/// A diagonal entry this small beside its terms is rounding error: the widest term explains it.
const EXPLAINED: f64 = 1e-12;
/// A weight below this has no reciprocal worth the name.
const VANISHED: f64 = 1e-250;
/// The fewest cells in one task of a product, and the most tasks.
const TASK_CELLS: usize = 1 << 15;
const MOST_TASKS: usize = 8;

/// The equations for some weights of the cells. They may be singular.
#[derive(Debug)]
pub(super) struct Equations {
    pub levels: Arc<Levels>,
    pub weights: Vec<f64>,
    /// The reciprocal of the widest term's diagonal, and then of the reduced equations' own. It is
    /// zero for an effect that stays at zero.
    pub inverse: Vec<f64>,
    /// Each task's stretch of the levels [by size](Cells::by_size) that link other effects.
    tasks: Vec<Range<usize>>,
    pub factor: OnceLock<Option<Factor>>,
    pub instructions: InstructionSet,
}

/// Calls a function that is generic over the number of other terms and whether there are slopes.
macro_rules! specialised {
    ($cells:expr, $function:ident($($argument:expr),*)) => {
        match ($cells.values.is_some(), $cells.width) {
            (false, 1) => $function::<1, false>($($argument),*),
            (false, 2) => $function::<2, false>($($argument),*),
            (false, _) => $function::<0, false>($($argument),*),
            (true, _) => $function::<0, true>($($argument),*),
        }
    };
}

impl Equations {
    /// The equations with the `pinned` effects held at zero, unless they are plainly indefinite.
    pub fn new(levels: &Arc<Levels>, weights: Vec<f64>, pinned: &[usize]) -> Option<Self> {
        let (cells, leading) = (&levels.cells, levels.leading());
        let mut inverse = vec![0.0; levels.count()];
        for &level in &cells.by_size {
            let own = cells.of_level(level as usize);
            let sum: f64 = own.map(|at| weights[at] * cells.value(at, 0).powi(2)).sum();
            if sum < -VANISHED || !sum.is_finite() {
                return None;
            }
            inverse[level as usize] = if sum > VANISHED { sum.recip() } else { 0.0 };
        }
        let pin = |inverse: &mut [f64]| pinned.iter().for_each(|&own| inverse[own] = 0.0);
        pin(&mut inverse);

        // A level with one cell explains it, and so adds nothing to the reduced equations.
        let all_link = cells.values.is_some() || pinned.iter().any(|&own| own < leading);
        let is_lone = |&level: &u32| !all_link && cells.of_level(level as usize).len() < 2;
        let linking = cells.by_size.partition_point(is_lone)..leading;
        let mut equations = Self {
            tasks: tasks(cells, linking, levels.count() - leading),
            levels: Arc::clone(levels),
            weights,
            inverse,
            factor: OnceLock::new(),
            instructions: InstructionSet::current(),
        };
        for (effect, [own, size]) in (leading..).zip(equations.diagonal()) {
            if own < -1e3 * EXPLAINED * size || own.is_nan() {
                return None;
            }
            let is_left = own > (EXPLAINED * size).max(VANISHED);
            equations.inverse[effect] = if is_left { own.recip() } else { 0.0 };
        }
        pin(&mut equations.inverse);
        Some(equations)
    }

    /// The levels of the widest term that add to the reduced equations.
    pub fn linking(&self) -> &[u32] {
        &self.levels.cells.by_size[self.tasks[0].start..]
    }

    /// The reciprocal of the reduced equations' diagonal.
    pub fn scales(&self) -> &[f64] {
        &self.inverse[self.levels.leading()..]
    }

    /// The reduced equations' diagonal, with the size of each entry's terms.
    fn diagonal(&self) -> Vec<[f64; 2]> {
        let (cells, count) = (&self.levels.cells, self.scales().len());
        let of_task = |task: &Range<usize>| {
            let (mut sums, levels) = (vec![[0.0; 3]; count], &cells.by_size[task.clone()]);
            specialised!(cells, add_diagonal(self, levels, &mut sums));
            sums
        };
        if count == 0 {
            return Vec::new();
        }
        let parts: Vec<_> = self.tasks.par_iter().map(of_task).collect();
        let total = |own: usize| [0, 1].map(|at| parts.iter().map(|part| part[own][at]).sum());
        (0..count).map(total).collect()
    }

    /// Room for the [product](Self::multiply) of each task.
    pub fn workspace(&self) -> Vec<Vec<Lanes>> {
        vec![vec![Lanes::ZERO; self.scales().len()]; self.tasks.len()]
    }

    /// Leaves the reduced equations times a vector in the first of a workspace.
    pub fn multiply(&self, vector: &[Lanes], workspace: &mut [Vec<Lanes>]) {
        let cells = &self.levels.cells;
        let task = |(task, sums): (&Range<usize>, &mut Vec<Lanes>)| {
            sums.fill(Lanes::ZERO);
            let levels = &cells.by_size[task.clone()];
            vectorised!(
                self.instructions,
                specialised!(cells, add_product(self, levels, vector, sums))
            );
        };
        if let [only] = workspace {
            return task((&self.tasks[0], only));
        }
        self.tasks.par_iter().zip(&mut *workspace).for_each(task);
        let (total, rest) = workspace.split_at_mut(1);
        for part in rest {
            (total[0].iter_mut().zip(part)).for_each(|(sum, part)| *sum += *part);
        }
    }

    /// The right-hand side of the reduced equations.
    pub fn reduce(&self, right: &[Lanes]) -> Vec<Lanes> {
        let mut reduced = right[self.levels.leading()..].to_vec();
        if !reduced.is_empty() {
            vectorised!(
                self.instructions,
                specialised!(self.levels.cells, eliminate(self, right, &mut reduced))
            );
        }
        reduced
    }

    /// The whole solution, given that of the reduced equations.
    pub fn complete(&self, right: &[Lanes], others: &[Lanes]) -> Vec<Lanes> {
        let mut all = [&right[..self.levels.leading()], others].concat();
        vectorised!(
            self.instructions,
            specialised!(self.levels.cells, substitute(self, others, &mut all))
        );
        all
    }
}

/// Stretches of the `linking` levels with about equal numbers of cells.
fn tasks(cells: &Cells, linking: Range<usize>, others: usize) -> Vec<Range<usize>> {
    let size = |at: usize| cells.of_level(cells.by_size[at] as usize).len();
    let total: usize = linking.clone().map(size).sum();
    let count = (total / TASK_CELLS.max(4 * others)).clamp(1, MOST_TASKS);
    // Any even number of threads shares a power of two evenly.
    let count = 1 << count.ilog2();
    let (mut tasks, mut start, mut done) = (Vec::new(), linking.start, 0);
    for at in linking.clone() {
        done += size(at);
        if tasks.len() + 1 < count && done * count >= total * (tasks.len() + 1) {
            tasks.push(start..at + 1);
            start = at + 1;
        }
    }
    tasks.push(start..linking.end);
    tasks
}

/// The cells as slices, with `WIDTH` other terms, or any number if that is zero.
#[derive(Clone, Copy)]
struct View<'c, const WIDTH: usize, const SLOPES: bool> {
    width: usize,
    others: &'c [u32],
    values: &'c [f64],
}

impl<'c, const WIDTH: usize, const SLOPES: bool> View<'c, WIDTH, SLOPES> {
    #[inline(always)]
    fn of(cells: &'c Cells) -> Self {
        Self {
            width: if WIDTH > 0 { WIDTH } else { cells.width },
            others: &cells.others,
            values: cells.values.as_deref().unwrap_or_default(),
        }
    }

    #[inline(always)]
    fn times(self, lanes: Lanes, cell: usize, term: usize) -> Lanes {
        match SLOPES {
            true => lanes * self.values[cell * (self.width + 1) + term],
            false => lanes,
        }
    }

    /// What the other terms' effects add to a cell.
    #[inline(always)]
    fn gather(self, cell: usize, vector: &[Lanes]) -> Lanes {
        let mut sum = Lanes::ZERO;
        for term in 0..self.width {
            let own = vector[self.others[cell * self.width + term] as usize];
            let own = self.times(own, cell, term + 1);
            sum = if term == 0 { own } else { sum + own };
        }
        sum
    }

    #[inline(always)]
    fn scatter(self, cell: usize, amount: Lanes, sums: &mut [Lanes]) {
        for term in 0..self.width {
            let effect = self.others[cell * self.width + term] as usize;
            sums[effect] += self.times(amount, cell, term + 1);
        }
    }
}

/// Each effect has its diagonal entry, the size of that entry's terms, and room for its link to
/// one level of the widest term.
fn add_diagonal<const WIDTH: usize, const SLOPES: bool>(
    equations: &Equations,
    levels: &[u32],
    sums: &mut [[f64; 3]],
) {
    let cells = &equations.levels.cells;
    let View { width, others, .. } = View::<WIDTH, SLOPES>::of(cells);
    let value = |cell, term| if SLOPES { cells.value(cell, term) } else { 1.0 };
    for &level in levels {
        let own = cells.of_level(level as usize);
        for cell in own.clone() {
            for term in 0..width {
                let [diagonal, size, link] = &mut sums[others[cell * width + term] as usize];
                let amount = equations.weights[cell] * value(cell, term + 1);
                *diagonal += amount * value(cell, term + 1);
                *size += (amount * value(cell, term + 1)).abs();
                *link += amount * value(cell, 0);
            }
        }
        let inverse = equations.inverse[level as usize];
        for &effect in &others[own.start * width..own.end * width] {
            let [diagonal, _, link] = &mut sums[effect as usize];
            (*diagonal, *link) = (*diagonal - *link * inverse * *link, 0.0);
        }
    }
}

#[inline(always)]
fn add_product<const WIDTH: usize, const SLOPES: bool>(
    equations: &Equations,
    levels: &[u32],
    vector: &[Lanes],
    sums: &mut [Lanes],
) {
    let (cells, weights) = (&equations.levels.cells, &equations.weights[..]);
    let view = View::<WIDTH, SLOPES>::of(cells);
    for &level in levels {
        let (own, mut mean) = (cells.of_level(level as usize), Lanes::ZERO);
        for cell in own.clone() {
            mean += view.times(view.gather(cell, vector), cell, 0) * weights[cell];
        }
        mean = mean * equations.inverse[level as usize];
        for cell in own {
            let left = view.gather(cell, vector) - view.times(mean, cell, 0);
            view.scatter(cell, left * weights[cell], sums);
        }
    }
}

#[inline(always)]
fn eliminate<const WIDTH: usize, const SLOPES: bool>(
    equations: &Equations,
    right: &[Lanes],
    reduced: &mut [Lanes],
) {
    let cells = &equations.levels.cells;
    let view = View::<WIDTH, SLOPES>::of(cells);
    for &level in &cells.by_size {
        let mean = right[level as usize] * -equations.inverse[level as usize];
        for cell in cells.of_level(level as usize) {
            let amount = view.times(mean, cell, 0) * equations.weights[cell];
            view.scatter(cell, amount, reduced);
        }
    }
}

#[inline(always)]
fn substitute<const WIDTH: usize, const SLOPES: bool>(
    equations: &Equations,
    others: &[Lanes],
    all: &mut [Lanes],
) {
    let cells = &equations.levels.cells;
    let view = View::<WIDTH, SLOPES>::of(cells);
    for &level in &cells.by_size {
        let mut left = all[level as usize];
        for cell in cells.of_level(level as usize) {
            left -= view.times(view.gather(cell, others), cell, 0) * equations.weights[cell];
        }
        all[level as usize] = left * equations.inverse[level as usize];
    }
}
