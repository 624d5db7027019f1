//! Rubin's rules for one quantity.

use crate::{Level, Uncertainty};

/// One quantity, pooled over imputations by Rubin's rules.
///
/// ```
/// use mle_infer::Pooled;
///
/// let pooled = Pooled::of([(1.0, 2.0), (3.0, 2.0)], None);
/// assert_eq!((pooled.estimate, pooled.std_error), (2.0, 7_f64.sqrt())); // 4 + (1 + 1/2) 2
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pooled {
    /// The mean of the estimates.
    pub estimate: f64,
    /// The root of the variance within the imputations and between them.
    pub std_error: f64,
    /// The degrees of freedom of its t distribution, unless they are infinite.
    pub df: Option<f64>,
    /// The share of the information about it that the missing values cost.
    pub missing_information: f64,
}

impl Pooled {
    /// From each imputation's estimate and standard error. `complete_df` are the degrees of freedom
    /// that complete data would have, as under a survey's design.
    pub fn of(
        each: impl IntoIterator<Item = (f64, f64), IntoIter: Clone>,
        complete_df: Option<f64>,
    ) -> Self {
        let each = each.into_iter();
        let count = each.clone().count() as f64;
        let estimate = mean(each.clone().map(|own| own.0));
        let within = mean(each.clone().map(|own| own.1 * own.1));
        let squares: f64 = each.map(|own| (own.0 - estimate).powi(2)).sum();
        let between = (1.0 + count.recip()) * squares / (count - 1.0);
        let share = if between == 0.0 {
            0.0
        } else {
            between / (within + between)
        };
        let df = within_complete((count - 1.0) / (share * share), share, complete_df);
        Self {
            estimate,
            std_error: (within + between).sqrt(),
            df: Some(df).filter(|df| df.is_finite()),
            missing_information: share + (1.0 - share) * 2.0 / (df + 3.0),
        }
    }

    /// Its test and its interval.
    pub fn uncertainty(&self, level: Level) -> Uncertainty {
        Uncertainty {
            df: self.df,
            missing_information: Some(self.missing_information),
            ..Uncertainty::with_df(self.estimate, self.std_error, level, self.df)
        }
    }
}

/// Taken about the first value, so that equal values are their own mean.
pub(super) fn mean(mut values: impl Iterator<Item = f64>) -> f64 {
    let first = values.next().unwrap_or(f64::NAN);
    let (sum, count) = values.fold((0.0, 1.0), |(sum, count), x| {
        (sum + (x - first), count + 1.0)
    });
    first + sum / count
}

/// Barnard and Rubin's (1999) degrees of freedom, which never exceed those of complete data.
/// `share` is the part of the variance that lies between the imputations.
pub(super) fn within_complete(df: f64, share: f64, complete: Option<f64>) -> f64 {
    complete.map_or(df, |complete| {
        let observed = (complete + 1.0) / (complete + 3.0) * complete * (1.0 - share);
        (df.recip() + observed.recip()).recip()
    })
}
