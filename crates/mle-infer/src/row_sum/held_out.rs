//! The log-likelihood of rows that a new fit has not seen, as cross-validation needs it.

use mle_dist::{Likelihood, Order, Sample};
use mle_expr::Graph;

use crate::estimate::search::Log;
use crate::{Error, Estimator, Fit, NoEstimate};

/// Why rows that a fit has not seen have no log-likelihood under it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FoldFailure {
    /// The other rows give no estimate.
    #[error("the other folds give no estimate")]
    NoEstimate,
    /// The fit to the other rows rules out what happened in one of these.
    #[error("a held-out row is impossible")]
    Impossible,
    /// One of these rows depends on a term that the others leave open, such as a level that they lack.
    #[error("a held-out row has no prediction")]
    Unpredicted,
}

impl Fit {
    /// The log-likelihood of the rows weighted by `held_out`, under a new fit to the same rows
    /// weighted by `training`. That fit has this one's settings, levels and transforms, and its own
    /// collinear terms and limit. No data are copied.
    ///
    /// # Panics
    /// If there is not one weight of each kind for each row.
    pub fn held_out_loglik(
        &self,
        training: Vec<f64>,
        held_out: Vec<f64>,
    ) -> Result<Result<f64, FoldFailure>, Error> {
        let (likelihood, random) = (self.frame()?.likelihood(), self.frame()?.random());
        let weighted = |weights: Vec<f64>| {
            let sample = likelihood.sample().clone();
            assert_eq!(weights.len(), sample.rows(), "one weight for each row");
            sample.with_weights(Some(weights.into()))
        };
        let estimator = Estimator {
            vcov: None,
            replicates: None,
            log: Log::default(),
            ..self.model.estimator()
        };
        let training = likelihood.over(weighted(training));
        if let Some((effects, _)) = self.fitted()? {
            let fold =
                self.held_out_with_effects(effects, &estimator, training, weighted(held_out))?;
            return Ok(fold.and_then(|(refit, rows)| refit.loglik_of(&rows)));
        }
        let estimate = match random {
            Some(grouped) => grouped.refit(self, &training, estimator),
            None => estimator.maximize(&training),
        };
        let estimate = match estimate {
            Ok(estimate) => estimate,
            Err(Error::NoEstimate(_)) => return Ok(Err(FoldFailure::NoEstimate)),
            Err(error) => return Err(error),
        };
        let refit = Self {
            estimate,
            ..self.clone()
        };
        let held_out = weighted(held_out);
        if refit.leaves_open(&held_out)? {
            return Ok(Err(FoldFailure::Unpredicted));
        }
        let of_rows = match refit.limiting_sample(&**likelihood.family(), held_out.clone()) {
            Ok(sample) => refit.loglik_of(&likelihood.over(sample)),
            Err(NoEstimate::Undetermined { .. }) => Err(FoldFailure::Unpredicted),
            Err(error) => return Err(error.into()),
        };
        Ok(match (random, of_rows) {
            (Some(grouped), Ok(_)) => Ok(grouped.loglik_of(&likelihood.over(held_out), &refit)?),
            _ => of_rows,
        })
    }

    /// The log-likelihood at this fit of its own rows under other weights. With random effects,
    /// each group's rows are all in or all out.
    pub fn loglik_in_sample(&self, weights: Vec<f64>) -> Result<f64, Error> {
        let weighted = |own: &Likelihood<'static>| {
            own.over(own.sample().clone().with_weights(Some(weights.into())))
        };
        match self.frame()?.random() {
            Some(grouped) => grouped.loglik_of(&weighted(self.frame()?.likelihood()), self),
            None => Ok(weighted(&self.likelihood()?)
                .evaluate(self.values(), Order::Value)
                .value),
        }
    }

    /// Whether the density of a row with any weight rests on the placeholder of a collinear term.
    fn leaves_open(&self, sample: &Sample<'_>) -> Result<bool, Error> {
        let (family, graph) = (self.family()?, Graph::new());
        let open = self.open_predictors(sample, &self.collinear().collect::<Vec<_>>())?;
        Ok(open.into_iter().any(|(predictor, is_open)| {
            let informs = family.informs(&sample.row(&graph), predictor);
            let informs = informs.unwrap_or(graph.constant(1.0));
            let informs = sample.evaluate(&[informs], self.values()).remove(0);
            let counts = |row: usize| sample.weights().is_none_or(|weights| weights[row] > 0.0);
            (0..sample.rows()).any(|row| is_open[row] && informs[row] != 0.0 && counts(row))
        }))
    }

    /// The value of a likelihood that is already in this fit's limit.
    fn loglik_of(&self, likelihood: &Likelihood<'_>) -> Result<f64, FoldFailure> {
        let (family, sample, graph) = (likelihood.family(), likelihood.sample(), Graph::new());
        let row = sample.row(&graph);
        // A row that the limit rules out is as unlikely as the stand-in for infinity is large.
        let is_ruled_out = self.further(&row).is_some_and(|further| {
            let kept = (family.log_density(&further) - family.log_density(&row)).gt(-1.0);
            sample.sum(kept.select(graph.constant(0.0), 1.0), self.values()) > 0.0
        });
        let loglik = likelihood.evaluate(self.values(), Order::Value).value;
        (loglik.is_finite() && !is_ruled_out)
            .then_some(loglik)
            .ok_or(FoldFailure::Impossible)
    }
}
