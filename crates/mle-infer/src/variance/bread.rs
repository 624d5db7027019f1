//! The bread of a sandwich: a root of the inverse information, in whose units sums are taken.
//!
//! There the information is the identity, so eigenvalues are comparable, and the levels of a wide
//! factor stay apart from one another.

use std::ops::Range;

use faer::{Mat, Scale};
use mle_dist::GroupSums;
use mle_optim::linalg::{Cholesky, Symmetric, product};

use super::root::Root;
use super::sandwich::root_of;
use crate::Error;
use crate::estimate::problem::Problem;
use crate::estimate::space::Space;

/// The most of the groups' sums that are held at once, however many groups there are.
const BATCH: usize = 1 << 22;

/// A root of the inverse information.
pub(super) struct Bread {
    /// The coordinate and entry of each column that has only one: the levels of a wide factor.
    pub(super) lone: Vec<(usize, f64)>,
    pub(super) others: Mat<f64>,
}

/// A filling in the bread's units, in which no two lone columns meet.
pub(super) struct Filling {
    pub(super) lone: Vec<f64>,
    /// A row for each lone column.
    links: Mat<f64>,
    others: Mat<f64>,
}

/// Sums within some groups of rows, in the bread's units.
pub(super) struct Sums {
    /// The group, the column and the sum wherever a group meets a lone column, in increasing order.
    pub(super) lone: Vec<(usize, usize, f64)>,
    /// A row for each group.
    pub(super) others: Mat<f64>,
}

impl Bread {
    /// With the levels of a wide factor as lone columns, if no row depends on two of them.
    pub(super) fn of(problem: &Problem<'_>, information: &Cholesky) -> Self {
        let levels = problem
            .working
            .row_sum()
            .map_or(Vec::new(), |own| own.rows.pattern().levels_apart());
        let (lone, others) = information.inverse_root_in_parts();
        let (free, leading) = (problem.space.free(), problem.space.leading());
        let is_level = |own: usize| levels.binary_search(&own).is_ok() && !leading[own];
        match lone.iter().all(|&(row, _)| is_level(free[row])) {
            true => Self { lone, others },
            false => Self {
                lone: Vec::new(),
                others: information.inverse_root(),
            },
        }
    }

    pub(super) fn standardise(&self, filling: &Symmetric) -> Filling {
        let mut half = self.others.clone();
        for column in 0..half.ncols() {
            let cells = half.col_as_slice_mut(column);
            cells.copy_from_slice(&filling.times(cells));
        }
        let own = |&(row, entry): &(usize, f64)| entry * filling[(row, row)] * entry;
        Filling {
            lone: self.lone.iter().map(own).collect(),
            links: Mat::from_fn(self.lone.len(), half.ncols(), |i, j| {
                self.lone[i].1 * half[(self.lone[i].0, j)]
            }),
            others: product(self.others.transpose(), half.as_ref()),
        }
    }

    /// This bread times a matrix whose rows stand for its lone columns and then for the others.
    pub(super) fn times(&self, matrix: &Mat<f64>) -> Mat<f64> {
        let rest = matrix.subrows(self.lone.len(), self.others.ncols());
        let mut result = product(self.others.as_ref(), rest);
        for column in 0..matrix.ncols() {
            for (own, &(row, entry)) in self.lone.iter().enumerate() {
                result[(row, column)] += entry * matrix[(own, column)];
            }
        }
        result
    }

    /// This bread times the Cholesky factor of a filling that takes the lone columns first.
    pub(super) fn around(&self, filling: Filling) -> Result<Root, Error> {
        let Filling {
            lone,
            mut links,
            others,
        } = filling;
        let mut sparse = Vec::new();
        for (column, (&(row, entry), square)) in self.lone.iter().zip(lone).enumerate() {
            let pivot = square.sqrt();
            sparse.push((row, column, entry * pivot));
            let mut link = links.row_mut(column);
            link *= Scale(if pivot > 0.0 { pivot.recip() } else { 0.0 });
        }
        let rest = others - product(links.transpose(), links.as_ref());
        // A sum of squares has no negative eigenvalue but by rounding, so there is nothing to warn of.
        let dense = product(
            self.others.as_ref(),
            root_of(&rest, &mut Vec::new())?.as_ref(),
        );
        Ok(Root::wide(sparse, [self.others.clone(), links], dense))
    }

    /// The working parameter of each lone column.
    pub(super) fn levels(&self, space: &Space) -> Vec<usize> {
        self.lone.iter().map(|own| space.free()[own.0]).collect()
    }

    /// A function that puts sums by the working parameters into this bread's units, times `unit`.
    pub(super) fn standardising(
        &self,
        space: &Space,
        unit: f64,
    ) -> impl Fn(GroupSums) -> Sums + use<'_> {
        let levels = self.levels(space);
        let steps: Vec<_> = (0..self.others.ncols())
            .map(|column| space.direction(self.others.col_as_slice(column)))
            .collect();
        let rest: Vec<_> = (0..space.parameters())
            .filter(|own| levels.binary_search(own).is_err())
            .collect();
        let of_rest = Mat::from_fn(rest.len(), steps.len(), |i, j| unit * steps[j][rest[i]]);
        move |sums| {
            let mut others = product(sums.others.transpose(), of_rest.as_ref());
            let lone = sums.apart.into_iter().map(|(group, level, sum)| {
                for (j, step) in steps.iter().enumerate() {
                    others[(group, j)] += unit * sum * step[level];
                }
                let column = levels.partition_point(|&other| other < level);
                (group, column, unit * sum * self.lone[column].1)
            });
            Sums {
                lone: lone.collect(),
                others,
            }
        }
    }
}

impl Filling {
    pub(super) fn zeros(bread: &Bread) -> Self {
        let (count, width) = (bread.lone.len(), bread.others.ncols());
        Self {
            lone: vec![0.0; count],
            links: Mat::zeros(count, width),
            others: Mat::zeros(width, width),
        }
    }

    /// Adds the outer product of each group's sums, none of which may meet two lone columns.
    pub(super) fn add_products(&mut self, Sums { lone, others }: &Sums) {
        for &(group, column, sum) in lone {
            self.lone[column] += sum * sum;
            (0..others.ncols()).for_each(|j| self.links[(column, j)] += sum * others[(group, j)]);
        }
        self.others += product(others.transpose(), others.as_ref());
    }

    pub(super) fn add(&mut self, other: &Self) {
        mle_optim::linalg::add_multiple(&mut self.lone, 1.0, &other.lone);
        self.links += &other.links;
        self.others += &other.others;
    }
}

/// Runs of the `count` groups that may be held at once, at this many numbers for each.
pub(super) fn batches(count: usize, numbers: usize) -> impl Iterator<Item = Range<usize>> {
    let size = (BATCH / numbers.max(1)).max(1);
    (0..count)
        .step_by(size)
        .map(move |first| first..count.min(first + size))
}
