//! Centred columns, and the verdict on terms that do not vary within any risk set.

use std::sync::Arc;

use mle_dist::{Combination, Graph, Order};
use mle_optim::linalg::Symmetric;

use super::CoxLikelihood;
use crate::Error;
use crate::estimate::basis::Basis;
use crate::likelihood::LogLikelihood;
use crate::row_sum::regressions::Regressions;
use crate::vector::unit;

/// A column is centred if its mean is this share of its root mean square, or more.
const OFF_CENTRE: f64 = 0.995;
/// Information that is this small beside the terms that it is the difference of is their rounding.
const ROUNDING: f64 = 1e-11;

impl CoxLikelihood {
    pub(super) fn in_basis(&self, basis: &Arc<Basis>) -> Self {
        let mut other = Self {
            basis: Some(Arc::clone(basis)),
            ..self.clone()
        };
        let sample = other.working(self.given.sample());
        (other.partial, other.whole) = (self.partial.over(sample.clone()), self.whole.over(sample));
        other
    }

    pub(super) fn own_basis(&self) -> Result<Basis, Error> {
        let (sample, count, graph) = (self.given.sample(), self.parameters().len(), Graph::new());
        let (columns, zeros) = (self.columns(sample)?, vec![0.0; count]);
        let mut basis = columns
            .basis(None)?
            .expect("rows have a basis of their own");

        let sums = sample.total(&sample.kernel(graph.input(0), Order::Gradient), &zeros);
        let weight = columns.observations()?;
        for (parameter, mean) in sums.gradient.iter().map(|sum| sum / weight).enumerate() {
            let size = basis.sizes[parameter];
            if !basis.is_replaced(parameter) && mean.abs() > OFF_CENTRE * size {
                basis.sizes[parameter] = (size * size - mean * mean).max(0.0).sqrt();
                basis.replace_column(parameter, unit(parameter, count), -mean);
            }
        }

        // The baseline explains whatever depends only on the stratum and the time.
        let centred = self.in_basis(&Arc::new(basis.clone())).whole;
        let hessian = centred
            .over(centred.sample().without_offsets())
            .evaluate(&zeros, Order::Hessian)
            .hessian;
        let (information, failures) = (Symmetric::from(-hessian), centred.failures());
        let (mut earlier, mut relations) = (Regressions::new(&information), Vec::new());
        for parameter in (0..count).filter(|&own| !basis.collinear[own]) {
            let (regression, size) = (earlier.of(parameter), basis.sizes[parameter]);
            if regression.unexplained > ROUNDING * failures * size * size {
                earlier.take(regression);
                continue;
            }
            let mut relation = unit(parameter, count);
            for (other, slope) in earlier.slopes(&regression) {
                if (slope * basis.sizes[other]).abs() > 1e-7 * size {
                    relation[other] = -slope;
                }
            }
            basis.to_user(&mut relation);
            relations.push((parameter, relation));
        }
        for (parameter, relation) in relations {
            basis.replace_column(parameter, relation, 0.0);
            basis.collinear[parameter] = true;
        }
        Ok(basis)
    }
}

impl Basis {
    /// Makes a working column these multiples of the user's, plus a constant.
    fn replace_column(&mut self, parameter: usize, multiples: Vec<f64>, shift: f64) {
        self.changes.retain(|own| own.parameter != parameter);
        let place = self
            .changes
            .partition_point(|own| own.parameter < parameter);
        let change = Combination {
            parameter,
            multiples: Some(multiples.into()),
            shift,
        };
        self.changes.insert(place, change);
    }
}
