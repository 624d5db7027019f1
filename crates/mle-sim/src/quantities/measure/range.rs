//! The values that a quantity can take, and intervals that stay among them.

use mle_dist::families::QuasiRange;
use mle_dist::law::Law;
use mle_dist::{Data, Quantity, ResponseKind, Role, Sample};

use super::Measure;

/// The values that a quantity can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::quantities) enum Range {
    Any,
    Positive,
    Share,
}

impl Range {
    /// An interval that is symmetric on the log or logit scale, and so stays in range.
    pub fn interval(self, estimate: f64, reach: f64) -> [f64; 2] {
        [-reach, reach].map(|reach| match self {
            Self::Positive if estimate > 0.0 => estimate * (reach / estimate).exp(),
            Self::Share if estimate > 0.0 && estimate < 1.0 => {
                let rest = 1.0 - estimate;
                estimate / (estimate + rest * (-reach / (estimate * rest)).exp())
            }
            Self::Share => (estimate + reach).clamp(0.0, 1.0),
            _ => estimate + reach,
        })
    }
}

impl Measure<'_> {
    pub(super) fn find_range(
        &self,
        sample: &Sample<'_>,
        offered: &[Quantity<'_>],
        typical: Option<&dyn Law>,
    ) -> Range {
        let limit = |role| match sample.column(&role) {
            Some(Data::Scalar(limit)) => Some(*limit),
            _ => None,
        };
        let named = offered
            .iter()
            .find(|own| Some(own.name) == self.written.as_name());
        let is_probability = self
            .called()
            .is_some_and(|name| matches!(name, "prob" | "cdf" | "survival"));
        let is_hazard = self.called().is_some_and(|name| name.ends_with("hazard"));
        let is_ratio = self.family.is_partial() && (self.is_expected() || named.is_some());
        match typical.filter(|law| law.below(0.0) == 0.0) {
            _ if is_probability => Range::Share,
            _ if is_hazard || is_ratio => Range::Positive,
            _ if named.is_some_and(|own| own.meaning.starts_with("probability")) => Range::Share,
            _ if named.is_some_and(|own| own.name == "variance") => Range::Positive,
            _ if !self.is_expected() => Range::Any,
            _ if (limit(Role::Left), limit(Role::Right)) == (Some(0.0), Some(1.0)) => Range::Share,
            _ if limit(Role::Left) >= Some(0.0) => Range::Positive,
            _ if self.family.response() == ResponseKind::Binary || self.outcome_is_category() => {
                Range::Share
            }
            Some(law) if law.cdf(1.0) == 1.0 => Range::Share,
            Some(_) => Range::Positive,
            None => match self.family.quasi_range() {
                Some(QuasiRange::NonNegative) => Range::Positive,
                Some(QuasiRange::Share) => Range::Share,
                None => Range::Any,
            },
        }
    }
}
