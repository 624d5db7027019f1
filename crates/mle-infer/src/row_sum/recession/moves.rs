//! What directions do to linear functions of each row, told apart from rounding error.

use std::collections::HashMap;

use mle_dist::Sample;
use mle_expr::Expr;

use crate::vector::{combination, length, scaled, scatter};

/// The change in some linear functions of each row along one direction.
pub(crate) struct Moves {
    /// For each function, each row's change.
    pub(super) values: Vec<Vec<f64>>,
    /// About the size of the terms that were added, unless there is only one.
    sizes: Option<Vec<Vec<f64>>>,
}

impl Moves {
    /// `sample` must have no offsets.
    pub(crate) fn of(sample: &Sample<'_>, functions: &[Expr<'_>], direction: &[f64]) -> Self {
        // Terms that cancel along the direction do not once each has a random multiple.
        let shaken = |salt| {
            let multiples = scatter(direction.len(), salt).into_iter().zip(direction);
            let direction: Vec<_> = multiples.map(|(a, b)| a * b).collect();
            sample.evaluate(functions, &direction)
        };
        let terms = direction.iter().filter(|&&entry| entry != 0.0).count();
        let sizes = (terms > 1).then(|| {
            let (mut sizes, others) = (shaken(0), shaken(1));
            for (size, other) in sizes.iter_mut().flatten().zip(others.iter().flatten()) {
                *size = size.abs() + other.abs();
            }
            sizes
        });
        Self {
            values: sample.evaluate(functions, direction),
            sizes,
        }
    }

    pub(super) fn size(&self, function: usize, row: usize) -> f64 {
        self.sizes.as_ref().unwrap_or(&self.values)[function][row].abs()
    }

    /// A change, or zero if it is within `tolerance` of the size of its terms.
    pub(crate) fn beyond(&self, tolerance: f64, function: usize, row: usize) -> f64 {
        let value = self.values[function][row];
        if value.abs() > tolerance * self.size(function, row) {
            value
        } else {
            0.0
        }
    }
}

/// The distinct ways in which rows' functions depend on a few directions.
pub(super) struct Patterns<'d> {
    directions: &'d [Vec<f64>],
    tolerance: f64,
    /// The position of each way, by its angle between two mixtures of the directions.
    seen: HashMap<i64, u32, foldhash::fast::FixedState>,
    /// Each way so far, as the changes along the directions, scaled to unit length.
    pub(super) distinct: Vec<Vec<f64>>,
}

impl<'d> Patterns<'d> {
    pub(super) fn new(directions: &'d [Vec<f64>], tolerance: f64) -> Self {
        Self {
            directions,
            tolerance,
            seen: HashMap::default(),
            distinct: Vec::new(),
        }
    }

    /// For each function, each row's pattern, unless no direction moves it. Each function of each
    /// row is first multiplied by its `sign`, which may be zero.
    pub(super) fn classify(
        &mut self,
        sample: &Sample<'_>,
        functions: &[Expr<'_>],
        sign: impl Fn(usize, usize) -> f64,
    ) -> Vec<Vec<Option<u32>>> {
        // Two random mixtures of the directions tell patterns apart, whatever their number.
        let directions = self.directions;
        let mixture = |salt| combination(directions, &scatter(directions.len(), salt));
        let several = directions.len() > 1;
        let first = if several {
            mixture(2)
        } else {
            directions[0].clone()
        };
        let first = Moves::of(sample, functions, &first);
        let second = several.then(|| sample.evaluate(functions, &mixture(3)));

        let mut examples = Vec::new();
        let mut classify = |function: usize, row: usize| {
            let sign = sign(function, row);
            let along = sign * first.beyond(self.tolerance, function, row);
            (along != 0.0).then(|| {
                let across = second.as_ref().map_or(0.0, |second| second[function][row]);
                let angle = (sign * across + 0.0).atan2(along);
                let next = self.seen.len() as u32;
                *self
                    .seen
                    .entry((angle * 1e12).round() as i64)
                    .or_insert_with(|| {
                        examples.push((function, row, sign));
                        next
                    })
            })
        };
        let of_rows = (0..functions.len())
            .map(|function| {
                (0..sample.rows())
                    .map(|row| classify(function, row))
                    .collect()
            })
            .collect();

        let mut new = vec![Vec::new(); examples.len()];
        let mut extend = |values: &[Vec<f64>]| {
            for (pattern, &(function, row, sign)) in new.iter_mut().zip(&examples) {
                pattern.push(sign * values[function][row]);
            }
        };
        if !several {
            extend(&first.values);
        } else if !examples.is_empty() {
            for direction in directions {
                extend(&sample.evaluate(functions, direction));
            }
        }
        (self.distinct).extend(new.into_iter().map(|own| scaled(&own, 1.0 / length(&own))));
        of_rows
    }
}
