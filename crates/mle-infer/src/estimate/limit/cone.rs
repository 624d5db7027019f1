//! The directions that lower none of some linear functions, and the linear programmes about them.
//!
//! By Farkas' lemma each programme is settled by one projection on the cone. That is a
//! non-negative least-squares problem, which an active set of at most one wall for each dimension
//! solves to rounding error. A simplex code's tolerance of 1e-8 would call overlapping rows separated.

use mle_optim::linalg::{add_multiple, dot};
use serde::{Deserialize, Serialize};

use crate::orthonormal::Orthonormal;
use crate::vector::{length, scaled};

/// A product of unit vectors that is smaller than this is rounding error.
const ROUNDING: f64 = 1e-12;
/// A function this near the walls' combinations is one of them.
const IMPLIED: f64 = 1e-8;
/// The multiplications that may be spent on finding which walls matter.
const PRUNING_WORK: usize = 1 << 28;

/// The vectors whose product with each wall is zero or more. Walls have unit length.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cone {
    pub(crate) walls: Vec<Vec<f64>>,
}

impl Cone {
    /// A vector of the cone that is clear of as many walls as any is, and which walls those are.
    pub(crate) fn interior(&self, dimension: usize) -> (Vec<f64>, Vec<bool>) {
        let (mut total, mut clear) = (vec![0.0; dimension], vec![false; self.walls.len()]);
        loop {
            let mut pull = vec![0.0; dimension];
            let touched = self.walls.iter().zip(&clear).filter(|(_, clear)| !**clear);
            let count = touched.clone().count() as f64;
            touched.for_each(|(wall, _)| add_multiple(&mut pull, 1.0 / count, wall));
            let (vector, noise) = self.project(&pull);
            let mut gained = false;
            for (wall, clear) in self.walls.iter().zip(&mut clear) {
                if !*clear && dot(wall, &vector) > 10.0 * noise {
                    (*clear, gained) = (true, true);
                }
            }
            if !gained {
                return (total, clear);
            }
            add_multiple(&mut total, 1.0 / length(&vector), &vector);
        }
    }

    /// Whether no vector of the cone makes a linear function negative.
    pub(crate) fn never_lowers(&self, function: &[f64]) -> bool {
        length(&self.project(&scaled(function, -1.0 / length(function))).0) < IMPLIED
    }

    /// The sign that a linear function other than zero has all over the inside of the cone, if any.
    pub(crate) fn sign_of(&self, function: &[f64]) -> Option<f64> {
        [1.0, -1.0]
            .into_iter()
            .find(|&sign| self.never_lowers(&scaled(function, sign)))
    }

    /// The same cone without most walls that others imply. If there are too many to check, those
    /// furthest from `inside` are left out, which can only make signs look less certain.
    pub(crate) fn pruned(mut self, inside: &[f64]) -> Self {
        self.walls
            .sort_by(|a, b| dot(a, inside).total_cmp(&dot(b, inside)));
        let (mut kept, mut work) = (Self::default(), 0);
        for wall in self.walls {
            work += kept.walls.len() * inside.len() * inside.len().min(16) + 256;
            if work > PRUNING_WORK && kept.walls.len() > 4 * inside.len() {
                break;
            } else if !kept.never_lowers(&wall) {
                kept.walls.push(wall);
            }
        }
        kept
    }

    /// The vector of the cone nearest to `target`, whose length is at most 1, and its rounding
    /// error. It is the target plus positive multiples of the walls that it touches.
    fn project(&self, target: &[f64]) -> (Vec<f64>, f64) {
        let mut active = Active::default();
        let mut vector = target.to_vec();
        for _ in 0..100 + 30 * target.len() {
            let products = self.walls.iter().map(|wall| (dot(wall, &vector), wall));
            let worst = products.min_by(|a, b| a.0.total_cmp(&b.0));
            match worst.filter(|(product, _)| *product < -active.noise()) {
                Some((_, wall)) if active.admit(wall, target) => {
                    vector = active.factors.decompose(target.to_vec()).0
                }
                _ => break,
            }
        }
        (vector, active.noise())
    }
}

/// The walls that a projection touches, with their multiples and their QR factors.
#[derive(Default)]
struct Active<'w> {
    walls: Vec<&'w [f64]>,
    multiples: Vec<f64>,
    factors: Orthonormal,
}

impl<'w> Active<'w> {
    fn noise(&self) -> f64 {
        ROUNDING + 1e-15 * self.multiples.iter().sum::<f64>()
    }

    fn push(&mut self, wall: &'w [f64], multiple: f64) -> bool {
        let is_new = self.factors.push(wall.to_vec(), ROUNDING);
        if is_new {
            self.walls.push(wall);
            self.multiples.push(multiple);
        }
        is_new
    }

    /// Lawson and Hanson's step: adds a wall, then drops those whose multiples would turn negative.
    fn admit(&mut self, wall: &'w [f64], target: &[f64]) -> bool {
        if !self.push(wall, 0.0) {
            return false;
        }
        loop {
            let wanted = self.factors.regress(scaled(target, -1.0));
            let pairs = self.multiples.iter().zip(&wanted).enumerate();
            let first_to_vanish = pairs
                .filter(|(_, (_, wanted))| **wanted < 0.0)
                .map(|(index, (now, wanted))| (now / (now - wanted), index))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            let Some((share, dropped)) = first_to_vanish else {
                self.multiples = wanted;
                return true;
            };
            for (now, wanted) in self.multiples.iter_mut().zip(wanted) {
                *now = (*now + share * (wanted - *now)).max(0.0);
            }
            let walls = self.walls.split_off(dropped);
            let multiples = self.multiples.split_off(dropped);
            self.factors.truncate(dropped);
            for (wall, multiple) in walls.into_iter().zip(multiples).skip(1) {
                self.push(wall, multiple);
            }
        }
    }
}
