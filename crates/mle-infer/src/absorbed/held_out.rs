//! Cross-validation, in which each fold has effects of its own.

use std::sync::Arc;

use mle_dist::{Graph, Likelihood, Sample};

use super::Effects;
use crate::model::Structure;
use crate::{Error, Estimator, Fit, FoldFailure};

impl Fit {
    /// A new fit to the `training` rows, and the `held_out` ones with its effects as an offset.
    pub(crate) fn held_out_with_effects(
        &self,
        effects: &Effects,
        estimator: &Estimator,
        training: Likelihood<'static>,
        held_out: Sample<'static>,
    ) -> Result<Result<(Self, Likelihood<'static>), FoldFailure>, Error> {
        let mut frame = self.frame()?.clone();
        (frame.likelihood, frame.structure) =
            (training, Structure::Absorbed(Arc::new(effects.anew())));
        let estimate = frame
            .log_likelihood(estimator.weighting)
            .and_then(|own| estimator.maximize(&own));
        let mut refit = Self {
            estimate: match estimate {
                Err(Error::NoEstimate(_)) => return Ok(Err(FoldFailure::NoEstimate)),
                estimate => estimate?,
            },
            frame: frame.clone().into(),
            ..self.clone()
        };
        refit.estimate.absorbed.clone_from(&self.absorbed);

        let (sample, graph) = (refit.sample(frame.table())?, Graph::new());
        let first = &sample.row(&graph).all_predictors()[..1].to_vec();
        let mut first = sample.evaluate(first, refit.sample_values()?).remove(0);
        let open = refit.open_predictors(&sample, &Vec::from_iter(refit.collinear()))?;
        let counts = |&row: &usize| held_out.weights().is_none_or(|weights| weights[row] > 0.0);
        let is_open = |row: usize| first[row].is_nan() || open.iter().any(|own| own.1[row]);
        if (0..first.len()).filter(counts).any(is_open) {
            return Ok(Err(FoldFailure::Unpredicted));
        }
        first
            .iter_mut()
            .filter(|own| own.is_nan())
            .for_each(|own| *own = 0.0);
        let likelihood = refit.limiting(&frame.likelihood.over(held_out));
        let sample = likelihood
            .sample()
            .clone()
            .with_zero(0)
            .with_offset(0, Some(first.into()));
        Ok(Ok((refit, likelihood.over(sample))))
    }
}
