//! Any rows of a model, as they are in an estimate's limit.

use mle_dist::{Family, Likelihood, Row, Rows, Sample};

use super::offsets::shifted;
use crate::estimate::limit::{Limit, StandIn};
use crate::{Estimate, NoEstimate};

impl Limit {
    /// Any rows, taken along the limit's direction for ever.
    pub(crate) fn shift_all<'a>(&self, rows: &Rows<'a>) -> Rows<'a> {
        let limit = self.clone();
        let description = || serde_json::to_string(self).expect("a limit has only text keys");
        rows.map_as(description, move |sample| limit.shift(&sample))
    }

    /// Whether a saved limit fits a model with these numbers of parameters and predictors.
    pub(crate) fn fits(&self, sample: &Sample<'_>) -> bool {
        let count = sample.parameters();
        let mut vectors = self.span.iter().chain([&self.direction]);
        vectors.all(|vector| vector.len() == count)
            && self.stand_ins.len() == sample.predictors()
            && self
                .stand_ins
                .iter()
                .all(|own| !matches!(*own, StandIn::AddedTo(whole) if whole >= sample.predictors()))
            && (1..=count).contains(&self.span.len())
            && self.pins.iter().all(|&pin| pin < count)
            && self
                .cone
                .walls
                .iter()
                .all(|wall| wall.len() == self.span.len())
    }
}

impl Estimate {
    /// The likelihood that was maximised, as it is in this estimate's limit. Its maximum is at the
    /// [values](Self::values). An ordinary estimate leaves it as it is.
    pub fn limiting<'a>(&self, likelihood: &Likelihood<'a>) -> Likelihood<'a> {
        let sample = likelihood.sample();
        match self.limit_for(sample) {
            Some(limit) => likelihood.over(limit.shift(sample)),
            None => likelihood.clone(),
        }
    }

    /// A row of a limiting sample, with each number that stands for infinity made larger; none
    /// for an ordinary estimate. A quantity that differs between the two rows is not finite.
    pub fn further<'g>(&self, row: &Row<'g>) -> Option<Row<'g>> {
        let mut predictors = row.all_predictors().to_vec();
        let stand_ins = self.limit.as_ref().map(|limit| &limit.stand_ins[..]);
        for (predictor, stand_in) in predictors
            .iter_mut()
            .zip(stand_ins.or(self.absorbed.as_ref().and(Some(&[])))?)
        {
            *predictor = stand_in.further(*predictor);
        }
        if self.absorbed.is_some() {
            predictors[0] = StandIn::Alone.further(predictors[0]);
        }
        Some(row.with_predictors(&predictors))
    }

    pub(crate) fn limit_for(&self, sample: &Sample<'_>) -> Option<&Limit> {
        self.limit.as_ref().filter(|limit| limit.fits(sample))
    }

    /// Any rows as they are in this estimate's limit, unless the limit of one is not determined.
    pub(crate) fn limiting_sample<'a>(
        &self,
        family: &dyn Family,
        sample: Sample<'a>,
    ) -> Result<Sample<'a>, NoEstimate> {
        let Some(limit) = &self.limit else {
            return Ok(sample);
        };
        if !limit.fits(&sample) {
            return Err(self.undetermined());
        }
        let offsets = limit.offsets(&sample, &limit.direction);
        match limit.first_undetermined(family, &sample, &offsets) {
            Some(_) => Err(self.undetermined()),
            None => Ok(shifted(&sample, offsets)),
        }
    }

    /// The slopes of some rows' predictors in this estimate's limit, unless one is infinite in a
    /// row where it would matter.
    pub(crate) fn limiting_slopes<'a>(
        &self,
        levels: &Sample<'_>,
        slopes: Sample<'a>,
        variable: &str,
    ) -> Result<Sample<'a>, NoEstimate> {
        let limit = self.limit_for(levels).ok_or_else(|| self.undetermined())?;
        match limit.first_infinite_slope(&slopes, &limit.offsets(levels, &limit.direction)) {
            Some(_) => Err(NoEstimate::InfiniteEffect {
                variable: variable.to_owned(),
            }),
            None => Ok(shifted(&slopes, limit.offsets(&slopes, &limit.direction))),
        }
    }
}
