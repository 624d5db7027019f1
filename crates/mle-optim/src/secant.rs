//! An estimate of the Hessian from past steps, applied by the two-loop recursion.

use std::collections::VecDeque;

use crate::Error;
use crate::ascent::{Compass, Heading};
use crate::linalg::{Cholesky, add_multiple, dot};
use crate::run::Run;

/// The estimate that the past steps correct.
pub(crate) enum Base<'a> {
    /// A given Hessian, negated and factorised.
    Given(&'a Cholesky),
    /// A multiple of the identity, fitted to the first step.
    FirstStep,
    /// A multiple of the identity, fitted to the latest step.
    LatestStep,
}

struct Pair {
    step: Vec<f64>,
    fall: Vec<f64>,
    /// `step . fall`, which is positive.
    bend: f64,
}

pub(crate) struct Secants<'a> {
    base: Base<'a>,
    multiple: Option<f64>,
    memory: usize,
    pairs: VecDeque<Pair>,
}

impl<'a> Secants<'a> {
    /// An estimate that remembers up to `memory` steps.
    pub fn new(base: Base<'a>, memory: usize) -> Self {
        Self {
            base,
            multiple: None,
            memory,
            pairs: VecDeque::new(),
        }
    }
}

impl Compass for Secants<'_> {
    fn heading(
        &mut self,
        _: &mut Run,
        _: &[f64],
        gradient: &[f64],
        _: &[usize],
    ) -> Result<Heading, Error> {
        let mut step = gradient.to_vec();
        let mut shares = Vec::with_capacity(self.pairs.len());
        for pair in self.pairs.iter().rev() {
            let share = dot(&pair.step, &step) / pair.bend;
            add_multiple(&mut step, -share, &pair.fall);
            shares.push(share);
        }
        if let Base::Given(factor) = self.base {
            step = factor.solve(&step);
        } else {
            // With nothing to go on, move no coordinate by more than 1.
            let largest = || {
                gradient
                    .iter()
                    .fold(f64::MIN_POSITIVE, |most, g| g.abs().max(most))
            };
            let multiple = self.multiple.unwrap_or_else(|| largest().recip());
            step.iter_mut().for_each(|s| *s *= multiple);
        }
        for (pair, share) in self.pairs.iter().zip(shares.into_iter().rev()) {
            let correction = share - dot(&pair.fall, &step) / pair.bend;
            add_multiple(&mut step, correction, &pair.step);
        }
        let is_scaled = self.multiple.is_some() || matches!(self.base, Base::Given(_));
        Ok(Heading { step, is_scaled })
    }

    fn learn(&mut self, step: Vec<f64>, fall: Vec<f64>) {
        let bend = dot(&step, &fall);
        let multiple = bend / dot(&fall, &fall);
        // A step over which the objective did not curve downwards would spoil definiteness.
        if !(multiple > 0.0 && multiple.is_finite()) {
            return;
        }
        if self.multiple.is_none() || matches!(self.base, Base::LatestStep) {
            self.multiple = Some(multiple);
        }
        self.pairs.push_back(Pair { step, fall, bend });
        if self.pairs.len() > self.memory {
            self.pairs.pop_front();
        }
    }

    fn forget(&mut self) -> bool {
        self.pairs.clear();
        self.multiple.take().is_some()
    }
}
