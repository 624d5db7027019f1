//! Passes as plain data, for rows that another process holds.

use super::sums::Layout;
use super::{Combination, Kernel, Sample};

/// A change that treats each row by itself, and that can be described to another process.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum View {
    /// [`Sample::without_offsets`].
    WithoutOffsets,
    /// [`Sample::without_slopes`], but for these.
    WithoutSlopes(Vec<usize>),
    /// [`Sample::with_intercept`] in this predictor.
    WithIntercept(usize),
    /// One offset for all rows in a predictor.
    Offset(usize, f64),
    /// [`Sample::rebased`].
    Rebased(Vec<Combination>),
    /// No weights.
    Unweighted,
    /// A weight of 1 for each row that has any.
    Counted,
    /// The weights divided by this.
    WeightsOver(f64),
    /// [`Sample::with_squared_weights`].
    SquaredWeights,
}

impl View {
    pub(super) fn of<'a>(&self, sample: Sample<'a>) -> Sample<'a> {
        match *self {
            Self::WithoutOffsets => sample.without_offsets(),
            Self::WithoutSlopes(ref kept) => sample.without_slopes(kept),
            Self::WithIntercept(predictor) => sample.with_intercept(predictor),
            Self::Offset(predictor, level) => {
                let offset = vec![level; sample.rows()];
                sample.with_offset(predictor, Some(offset.into()))
            }
            Self::Rebased(ref changes) => sample.rebased(changes),
            Self::Unweighted => sample.with_weights(None),
            Self::Counted => sample.map_weights(|weight| f64::from(weight > 0.0)),
            Self::WeightsOver(unit) => sample.map_weights(|weight| weight / unit),
            Self::SquaredWeights => sample.with_squared_weights(),
        }
    }
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Described {
    View(View),
    /// A change of the caller's own, in its own words.
    Own(String),
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Job {
    /// The parameters are bits, since a search may try values that JSON cannot hold.
    Total(Box<Kernel>, Vec<u64>),
    /// The weight of each small whole number in the column at this position.
    Tally(usize),
}

/// One pass: a compiled row function, the parameters, and how to change the rows first.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Request {
    pub(super) changes: Vec<Described>,
    pub(super) job: Job,
}

impl Request {
    /// Its sums over a part of the rows. Those of all the parts add up to the pass's. `own` makes
    /// a change from the description that [`Rows::map_as`](super::Rows::map_as) was given.
    pub fn over<'a, E>(
        &self,
        part: Sample<'a>,
        own: impl Fn(&str, Sample<'a>) -> Result<Sample<'a>, E>,
    ) -> Result<Vec<f64>, E> {
        let part = (self.changes.iter()).try_fold(part, |part, change| match change {
            Described::View(view) => Ok(view.of(part)),
            Described::Own(description) => own(description, part),
        })?;
        Ok(match &self.job {
            Job::Total(kernel, bits) => {
                let parameters = Vec::from_iter(bits.iter().copied().map(f64::from_bits));
                part.sums_among(
                    part.rows(),
                    kernel,
                    &parameters,
                    &Layout::new(&part, kernel),
                )
            }
            Job::Tally(column) => part.tally_all(*column),
        })
    }
}
