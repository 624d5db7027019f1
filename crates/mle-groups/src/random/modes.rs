//! The effects at which a batch's joint density is highest, and its curvature there.

use mle_optim::linalg::{add_multiple, dot};

use super::programs::{Output, Pass};
use super::walk::{Gathered, Walk, sum};
use crate::sparse::{Definiteness, Factor};

/// A step no longer than this, in the effects' own standard deviations, is not worth taking.
const AT_MODE: f64 = 1e-9;
/// A step this short that has stopped shrinking is rounding error.
const IN_NOISE: f64 = 1e-5;
const MOST_STEPS: usize = 200;

/// What a batch keeps from one evaluation for the next. It saves time, and chooses no answer.
#[derive(Clone, Debug, Default)]
pub(super) struct Modes {
    pub(super) effects: Vec<f64>,
    /// The entries of the curvature that the factor is of.
    pub(super) curvature: Vec<f64>,
    pub(super) factor: Factor,
    /// The derivatives of half its log-determinant by them; empty until they are needed.
    slopes: Vec<f64>,
    /// The parameters that the effects are the modes at.
    at: Vec<f64>,
    /// How each mode lately moved with each parameter; empty if that is not known.
    pub(super) tangents: Vec<f32>,
}

impl Modes {
    /// Climbs to the modes, and gives the log-density there of each group of the last tier. There are none if the
    /// log-density is undefined or has no maximum.
    pub(super) fn find(&mut self, walk: &mut Walk<'_, '_>) -> Option<Vec<f64>> {
        let zeros = vec![0.0; walk.batch.pattern.size()];
        let warm = (!self.effects.is_empty()).then(|| self.climb(walk, self.predicted(walk.at)));
        warm.flatten().or_else(|| self.climb(walk, zeros))
    }

    /// The modes at other parameters, to the first order while that is a small change.
    fn predicted(&self, at: &[f64]) -> Vec<f64> {
        let (mut effects, mut step) = (self.effects.clone(), at.to_vec());
        add_multiple(&mut step, -1.0, &self.at);
        for (effect, tangent) in effects.iter_mut().zip(self.tangents.chunks_exact(at.len())) {
            let change: f64 = tangent
                .iter()
                .zip(&step)
                .map(|(&own, step)| f64::from(own) * step)
                .sum();
            *effect += change.clamp(-0.5, 0.5);
        }
        effects
    }

    fn climb(&mut self, walk: &mut Walk<'_, '_>, mut effects: Vec<f64>) -> Option<Vec<f64>> {
        let (batch, diagonal) = (walk.batch, walk.batch.diagonal());
        let (mut step, mut height, mut last) =
            (vec![0.0; effects.len()], f64::NEG_INFINITY, f64::INFINITY);
        // An old factor guides steps well enough while it is dear and they shrink quickly.
        // Where the curvature is the same at any effects, the new factor is needed anyway.
        let spares_factors = batch.is_dear() && !walk.is_quadratic();
        let mut keeps_factor = spares_factors && !self.curvature.is_empty();
        for steps in 0..MOST_STEPS {
            let (values, slopes, curvature) = joint(walk, &effects, &diagonal);
            let own = sum(&values) - 0.5 * dot(&effects, &effects);
            if !own.is_finite() || own < height - 1e-11 * (1.0 + height.abs()) {
                if steps == 0 {
                    return None;
                }
                step.iter_mut().for_each(|own| *own *= 0.5);
                add_multiple(&mut effects, -1.0, &step);
                keeps_factor = false;
                continue;
            }
            let mut is_exact = self.curvature == curvature;
            if !is_exact && !keeps_factor {
                is_exact = self.refactor(walk, &curvature, &diagonal)?;
            }
            step.copy_from_slice(&slopes);
            self.factor.solve(&batch.pattern, &mut step, 1);
            let lengths = step
                .iter()
                .zip(&diagonal)
                .map(|(own, &at)| own * own * curvature[at].abs());
            let length = lengths.fold(0.0, f64::max).sqrt();
            if length < AT_MODE || length < IN_NOISE && length > 0.5 * last && is_exact {
                let is_maximum = is_exact || self.refactor(walk, &curvature, &diagonal)?;
                (self.effects, self.at) = (effects, walk.at.to_vec());
                return is_maximum.then_some(values);
            }
            keeps_factor = spares_factors && length < 0.2 * last && !self.curvature.is_empty();
            (height, last) = (own, length);
            add_multiple(&mut effects, 1.0, &step);
        }
        None
    }

    /// Whether a curvature is positive. If not, the factor is of one that leads uphill.
    fn refactor(
        &mut self,
        walk: &Walk<'_, '_>,
        curvature: &[f64],
        diagonal: &[usize],
    ) -> Option<bool> {
        let pattern = &walk.batch.pattern;
        self.slopes.clear();
        self.curvature.clear();
        match self.factor.compute(pattern, curvature) {
            Definiteness::Positive => {
                self.curvature.extend_from_slice(curvature);
                Some(true)
            }
            Definiteness::Repaired => Some(false),
            Definiteness::Failed => {
                let mut alone = vec![0.0; curvature.len()];
                diagonal
                    .iter()
                    .for_each(|&at| alone[at] = curvature[at].abs() + 1.0);
                (self.factor.compute(pattern, &alone) == Definiteness::Positive).then_some(false)
            }
        }
    }

    /// The derivatives of half the log-determinant of the curvature by its entries.
    pub(super) fn slopes(&mut self, walk: &Walk<'_, '_>) -> &[f64] {
        if self.slopes.is_empty() {
            self.slopes = self.factor.log_determinant_slopes(&walk.batch.pattern);
        }
        &self.slopes
    }

    /// Keeps only what is dear to find again.
    pub(super) fn lighten(&mut self) {
        (self.curvature, self.factor, self.slopes) = Default::default();
    }
}

/// The log-density of each group of the last tier, and the slope and curvature of their sum with that of the effects.
pub(super) fn joint(
    walk: &mut Walk<'_, '_>,
    effects: &[f64],
    diagonal: &[usize],
) -> (Vec<f64>, Vec<f64>, Vec<f64>) {
    let batch = walk.batch;
    let (mut values, mut curvature) = (
        vec![0.0; batch.tiers[batch.tiers.len() - 1].codes.len()],
        vec![0.0; batch.entries],
    );
    let mut slopes: Vec<_> = effects.iter().map(|own| -own).collect();
    diagonal.iter().for_each(|&at| curvature[at] = 1.0);
    let gathered = Gathered {
        effects,
        ..Gathered::default()
    };
    walk.run(Pass::Modes, gathered, |output, own, block| match output {
        Output::Slope(effect) => block.add(own, batch.effect(effect), &mut slopes),
        Output::Curvature(pair) => block.add(own, batch.entry(pair), &mut curvature),
        _ => block.add(own, batch.group(batch.tiers.len() - 1), &mut values),
    });
    (values, slopes, curvature)
}
