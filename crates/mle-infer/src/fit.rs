//! A fitted model.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use mle_data::Table;
use mle_dist::{Family, Likelihood, ResponseKind, Rows, Sample};

use crate::cox::AtTimes;
use crate::estimate::search::pilot_rows;
use crate::model::{Extras, Footprint, Structure, columns};
use crate::names::short_name;
use crate::random::{KnownGroups, Mixed};
use crate::saved::Origin;
use crate::warning::listed;
use crate::{
    Dropped, Error, Estimate, Frame, Layout, Model, Omission, Status, Warning, WarningCode,
};

/// A fitted model. It dereferences to its [`Estimate`].
#[derive(Clone, Debug)]
pub struct Fit {
    pub(crate) model: Model,
    pub(crate) layout: Layout,
    pub(crate) estimate: Estimate,
    /// Found when it is first asked for, which a loop of fits never does.
    pub(crate) loglik_null: OnceLock<Option<f64>>,
    /// Found when they are first asked for, or when the model is saved.
    pub(crate) known_groups: OnceLock<KnownGroups>,
    pub(crate) dropped: Dropped,
    pub(crate) is_streamed: bool,
    /// Where a loaded model's data are, and what they were.
    pub(crate) origin: Option<Origin>,
    /// A loaded model reads its data when they are first needed.
    pub(crate) frame: OnceLock<Frame>,
    /// Each imputation's fit, if this one pools them and so has no frame of its own.
    pub(crate) imputations: OnceLock<Vec<Fit>>,
}

impl Fit {
    /// Fits a frame's model to its own rows.
    pub(crate) fn in_memory(model: &Model, frame: Frame) -> Result<Self, Error> {
        let rows = frame.likelihood.sample().clone().into();
        Self::new(model, frame, &rows)
    }

    /// Fits a frame's model to its `rows`. If those are streamed, the frame holds only the first few.
    pub(crate) fn new(model: &Model, frame: Frame, rows: &Rows<'static>) -> Result<Self, Error> {
        let (likelihood, estimator) = (&frame.likelihood, &model.estimator());
        let whole = || frame.log_likelihood_over(rows, estimator.weighting);
        let is_streamed = rows.resident().is_none();
        if is_streamed {
            Footprint::of(model, &frame.layout, &**likelihood.family(), &frame.table)
                .require_for_stream(
                    frame.table.source(),
                    rows.count(),
                    pilot_rows(&*whole()?),
                    &frame.clusters,
                )?;
        }
        let mut estimate = match (&frame.structure, &frame.design) {
            (Structure::Random(grouped), _) => grouped.estimate(model, &frame)?,
            (Structure::Conditional(strata), _) => {
                strata.estimate(estimator, &model.spec, &frame)?
            }
            (_, Some(design)) => design.estimate(estimator, &whole()?)?,
            (_, None) => estimator.maximize_clustered(&whole()?, &frame.clusters)?,
        };
        if let Structure::Absorbed(effects) = &frame.structure {
            effects.complete(&mut estimate, likelihood)?;
        }
        if frame.has_independent_rows() {
            estimate.allow_for_incidental(&frame.layout, likelihood, rows)?;
            estimate.heed_cautions(&**likelihood.family(), rows)?;
            estimate.measure_fit(likelihood, rows)?;
        } else if frame.random().is_some() {
            estimate.heed_cautions(&**likelihood.family(), rows)?;
        }
        estimate.tally = crate::Tally::of(likelihood, rows, estimator.weighting)?;
        let notes = frame.table.notes().iter().map(Warning::from);
        let dropped = (frame.dropped.rows > 0).then(|| {
            Warning::new(WarningCode::DroppedRows, frame.dropped.to_string())
                .count(frame.dropped.rows)
                .columns(frame.dropped.missing.iter().map(|own| &own.0))
        });
        estimate.warnings.splice(
            ..0,
            notes
                .chain(dropped)
                .chain(collinear_warning(&estimate))
                .chain(frame.groups_in_scale())
                .chain(frame.doubts_of_first_stage())
                .collect::<Vec<_>>(),
        );
        Ok(Self {
            model: model.clone(),
            layout: frame.layout.clone(),
            loglik_null: OnceLock::new(),
            known_groups: OnceLock::new(),
            estimate,
            dropped: frame.dropped.clone(),
            is_streamed,
            origin: None,
            frame: frame.into(),
            imputations: OnceLock::new(),
        })
    }

    /// The specification.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The family. With random effects, it is averaged over them.
    pub fn family(&self) -> Result<Arc<dyn Family>, Error> {
        match self.frame.get() {
            Some(frame) => Ok(Arc::clone(frame.likelihood.family())),
            None => {
                let family = self.model.family()?;
                Ok(match self.effects(&*family)? {
                    Some(effects) => Arc::new(Mixed::marginal(&family, &effects)),
                    None => family,
                })
            }
        }
    }

    /// The frozen levels and transforms.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The estimates and their covariance.
    pub fn estimate(&self) -> &Estimate {
        &self.estimate
    }

    /// The log-likelihood with intercepts and offsets alone, on the same rows, if it has a maximum.
    pub fn loglik_null(&self) -> Option<f64> {
        *self.loglik_null.get_or_init(|| {
            if let Some((_, cox)) = self.frame.get().and_then(|_| self.cox().ok()?) {
                return cox.null_loglik().ok();
            }
            let frame = self.frame.get()?;
            match &frame.structure {
                Structure::Independent => self.null_loglik(&frame.likelihood),
                Structure::Absorbed(effects) => effects.null_loglik(self, &frame.likelihood),
                Structure::Conditional(strata) => {
                    strata.null_loglik(&frame.likelihood, self.covariance.weighting)
                }
                _ => None,
            }
        })
    }

    /// McFadden's `1 - loglik / loglik_null`, whether or not it [applies](Self::mcfadden_r2).
    pub fn pseudo_r2(&self) -> Option<f64> {
        Some(1.0 - self.loglik()? / self.loglik_null()?).filter(|share| share.is_finite())
    }

    /// [Akaike's criterion](Estimate::aic). A pseudo-likelihood has none: its size depends on the response's units.
    pub fn aic(&self) -> Option<f64> {
        self.estimate.aic().filter(|_| !self.model.spec.quasi)
    }

    /// [Schwarz's criterion](Estimate::bic), where there is [Akaike's](Self::aic).
    pub fn bic(&self) -> Option<f64> {
        self.aic().and(self.estimate.bic())
    }

    /// The rows that were left out.
    pub fn dropped(&self) -> &Dropped {
        &self.dropped
    }

    /// Whether the file was read again for each pass, to save memory. No digit depends on it, so
    /// a saved model does not keep it.
    pub fn is_streamed(&self) -> bool {
        self.is_streamed
    }

    /// The rows that were used, and their likelihood. A loaded model reads them again, and refuses
    /// data that have changed.
    pub fn frame(&self) -> Result<&Frame, Error> {
        self.frame_with(Extras::default())
    }

    /// As [`frame`](Self::frame). If the rows have yet to be read, any `others` among the data's
    /// columns are read with them, since a pipe can be read only once.
    pub fn frame_with(&self, others: Extras<'_>) -> Result<&Frame, Error> {
        if let Some(frame) = self.frame.get() {
            return Ok(frame);
        }
        self.require_one_data_set()?;
        let frame = self.reread(others)?.swap_remove(0);
        Ok(self.frame.get_or_init(|| frame))
    }

    /// The likelihood whose maximum is at this fit's [values](Estimate::values): the limiting one,
    /// if some estimates are infinite. Absorbed effects are an offset in it.
    pub fn likelihood(&self) -> Result<Likelihood<'static>, Error> {
        if self.model.is_conditional() {
            return Err(crate::AbsorbedError::NoIntercepts.into());
        }
        let limiting = self.estimate.limiting(&self.frame()?.likelihood);
        Ok(match self.fitted()? {
            Some((_, fitted)) => fitted.likelihood(&limiting),
            None => limiting,
        })
    }

    /// Any table's rows under this model, for prediction: the regressors by the frozen layout, and
    /// such other columns as the table has. There is no response, and there are no weights.
    ///
    /// Where estimates are infinite the rows are in their limit, or refused if it is not determined.
    /// Absorbed effects are further parameters, with these [values](Self::sample_values).
    pub fn sample(&self, table: &Table) -> Result<Sample<'static>, Error> {
        if let Some(sample) = self.sample_with_effects(table, None)? {
            return Ok(sample);
        }
        let (sample, family) = (self.sample_by(table, None)?, self.family()?);
        Ok(AtTimes::limiting(
            &*family,
            self.limiting_sample(&*family, sample)?,
        ))
    }

    /// As [`sample`](Self::sample), with each predictor replaced by its derivative by a variable.
    /// In long data, an alternative's predictor has the derivative by that alternative's own value.
    pub fn sample_of_slopes(
        &self,
        table: &Table,
        variable: &str,
    ) -> Result<Sample<'static>, Error> {
        if let Some(slopes) = self.sample_with_effects(table, Some(variable))? {
            return Ok(slopes);
        }
        let slopes = self.sample_by(table, Some(variable))?;
        if !self.is_limit() {
            return Ok(slopes);
        }
        Ok(self.limiting_slopes(&self.sample_by(table, None)?, slopes, variable)?)
    }

    pub(crate) fn sample_by(
        &self,
        table: &Table,
        by: Option<&str>,
    ) -> Result<Sample<'static>, Error> {
        let family = self.family_given_effects()?;
        let mut builder = match self.layout.choosers(table)? {
            Some(choosers) => choosers.regressors(&self.layout, &family, table, by)?,
            None => self
                .layout
                .regressors(&family, table, |recipe, table| columns(recipe, table, by))?,
        };
        for role in family.roles().into_iter().filter(|role| !role.is_outcome()) {
            let data = match self.layout.column(&role, &self.model, table) {
                // A custom likelihood's own columns hold its response, which new data need not have.
                Ok(None) | Err(_) if family.response() == ResponseKind::Absent => None,
                found => found?,
            };
            if let Some(data) = data {
                builder = builder.column(role, data);
            }
        }
        let sample = builder.sample()?;
        // An equation that has no recipe is a constant, whose slope is zero.
        let equations = family.equations(sample.shape());
        let is_constant = |&predictor: &usize| {
            let equation = &equations[sample.equation_of(predictor)];
            by.is_some() && self.layout.recipe_of(equation).is_none()
        };
        let constants: Vec<_> = (0..sample.predictors()).filter(is_constant).collect();
        let sample = constants.into_iter().fold(sample, Sample::with_zero);
        match self.effects(&*family)? {
            Some(effects) => effects.extend(sample, &self.layout, table, by),
            None => Ok(sample),
        }
    }
}

fn collinear_warning(estimate: &Estimate) -> Option<Warning> {
    let omitted = (0..estimate.status.len())
        .filter(|&index| estimate.status[index] == Status::Omitted(Omission::Collinear));
    let names: Vec<_> = omitted
        .map(|index| short_name(&estimate.parameters, index))
        .collect();
    let others = match estimate.absorbed {
        Some(_) => "the absorbed effects and earlier terms",
        None => "earlier terms",
    };
    let verb = if names.len() == 1 { "is" } else { "are" };
    let message = || {
        format!(
            "{} {verb} omitted as collinear: constant or a combination of {others} in the rows used",
            listed(&names)
        )
    };
    (!names.is_empty()).then(|| Warning::new(WarningCode::Collinear, message()).terms(&names))
}

impl Deref for Fit {
    type Target = Estimate;

    fn deref(&self) -> &Estimate {
        &self.estimate
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}\n{}",
            self.model.family_name(),
            self.model.formula(),
            self.estimate
        )
    }
}
