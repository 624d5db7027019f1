//! The variance that many functions owe to the effects alone, if the model is right.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::{Mat, Par};
use mle_optim::linalg::Cholesky;
use rayon::prelude::*;

use super::equations::Equations;
use super::influence::{Influence, Targets};
use super::lanes::{LANES, Lanes};

/// The most levels outside the widest term for which the reduced equations are inverted.
pub const MOST_INVERTED: usize = 5000;
/// A squared pivot below this, on a unit diagonal, belongs to a direction that moves no row.
const UNSEEN: f64 = 1e-11;

impl Equations {
    /// A generalised inverse of the reduced equations.
    fn dense_inverse(&self) -> Option<Mat<f64>> {
        let (roots, count) = (
            Vec::from_iter(self.scales().iter().map(|own| own.sqrt())),
            self.scales().len(),
        );
        let (mut scaled, mut workspace) = (Mat::zeros(count, count), self.workspace());
        for first in (0..count).step_by(LANES) {
            let unit =
                |own: usize| Lanes::from_fn(|lane| f64::from(own == first + lane) * roots[own]);
            self.multiply(&Vec::from_iter((0..count).map(unit)), &mut workspace);
            for (lane, column) in (first..count).take(LANES).enumerate() {
                let entries = workspace[0]
                    .iter()
                    .zip(&roots)
                    .map(|(own, root)| own.0[lane] * root);
                (scaled.col_as_slice_mut(column).iter_mut().zip(entries))
                    .for_each(|(cell, own)| *cell = own);
            }
        }
        let kept = independent(scaled.clone())?;
        let among = Mat::from_fn(kept.len(), kept.len(), |i, j| scaled[(kept[i], kept[j])]);
        let inverse = Cholesky::new(among.as_ref())?.inverse();
        scaled.fill(0.0);
        for (j, &column) in kept.iter().enumerate() {
            for (i, &row) in kept.iter().enumerate() {
                scaled[(row, column)] = inverse[(i, j)] * roots[row] * roots[column];
            }
        }
        Some(scaled)
    }

    /// `b'A⁻¹b` for a sparse `b`, given the inverse of the reduced equations.
    fn quadratic_form(&self, entries: Vec<(usize, f64)>, inverse: &Mat<f64>) -> f64 {
        let (cells, leading) = (&self.levels.cells, self.levels.leading());
        let (mut sum, mut reduced) = (0.0, Vec::new());
        for (effect, value) in merged(entries) {
            if effect >= leading {
                reduced.push((effect - leading, value));
                continue;
            }
            let mean = value * self.inverse[effect];
            sum += value * mean;
            for cell in cells.of_level(effect).filter(|_| cells.width > 0) {
                let amount = mean * self.weights[cell] * cells.value(cell, 0);
                let others = cells.entries(effect, cell).skip(1);
                reduced.extend(others.map(|(other, value)| (other - leading, -amount * value)));
            }
        }
        let reduced = merged(reduced);
        for &(column, by) in &reduced {
            let column = inverse.col_as_slice(column);
            sum += by
                * reduced
                    .iter()
                    .map(|&(row, own)| column[row] * own)
                    .sum::<f64>();
        }
        sum.max(0.0)
    }
}

/// Entries with each position once.
fn merged(mut entries: Vec<(usize, f64)>) -> Vec<(usize, f64)> {
    entries.sort_by_key(|own| own.0);
    entries.dedup_by(|later, earlier| {
        earlier.1 += if later.0 == earlier.0 { later.1 } else { 0.0 };
        later.0 == earlier.0
    });
    entries
}

/// The largest set of independent rows of a matrix with ones and zeros on its diagonal.
fn independent(mut matrix: Mat<f64>) -> Option<Vec<usize>> {
    let count = matrix.nrows();
    (0..count).for_each(|own| matrix[(own, own)] = matrix[(own, own)].max(f64::MIN_POSITIVE));
    let (mut order, mut ranks) = (vec![0_usize; count], vec![0; count]);
    let mut room = MemBuffer::new(cholesky_in_place_scratch::<usize, f64>(
        count,
        Par::Seq,
        Default::default(),
    ));
    let stack = MemStack::new(&mut room);
    let done = cholesky_in_place(
        matrix.as_mut(),
        &mut order,
        &mut ranks,
        Par::Seq,
        stack,
        Default::default(),
    );
    let rank = done.ok()?.0.rank;
    order.truncate(
        (0..rank)
            .take_while(|&own| matrix[(own, own)].powi(2) > UNSEEN)
            .count(),
    );
    Some(order)
}

impl Influence {
    /// The number of levels outside the widest term.
    pub fn other_levels(&self) -> usize {
        self.at.system.equations.scales().len()
    }

    /// For each target, its variance if the coefficients were known. There is none if the
    /// [other levels](Self::other_levels) are more than [`MOST_INVERTED`].
    pub fn variances_of_effects(&self, targets: &dyn Targets) -> Option<Vec<f64>> {
        let equations = &self.at.system.equations;
        let inverse = match self.other_levels() {
            0 => Mat::new(),
            1..=MOST_INVERTED => equations.dense_inverse()?,
            _ => return None,
        };
        let variance = |own| equations.quadratic_form(targets.effects(own), &inverse);
        Some((0..targets.count()).into_par_iter().map(variance).collect())
    }
}
