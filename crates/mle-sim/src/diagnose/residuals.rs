//! Randomised quantile residuals, which are standard normal if the model is right.

use mle_dist::law::qnorm;
use mle_dist::stream;
use mle_infer::{Warning, WarningCode};
use rand::RngExt;
use rand::distr::Open01;
use serde::Serialize;

use super::rows::{Rows, average, groups, sort};

/// The largest size of a residual. Past it, an upper tail's probability is lost to rounding.
const LIMIT: f64 = 8.0;
/// How many residuals the repeated observations of frequency weights may come to.
const MOST_REPEATS: usize = 1_000_000;
/// The least gap between the normal quantiles kept for a Q-Q plot.
const QQ_STEP: f64 = 0.01;
const GROUPS: usize = 10;
/// The fewest residuals for each group by fitted value.
const GROUP_SIZE: usize = 30;

/// The normal quantile of each response's place in its fitted distribution. Where a response is
/// discrete or censored, its place is drawn from the range of probability that it occupies.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Residuals {
    /// The observations that have one: all whose response was seen.
    pub count: f64,
    /// Their moments.
    #[serde(flatten)]
    pub moments: Moments,
    /// The rows that are more than 8 from zero, and are counted as 8.
    pub extreme: usize,
    /// Pairs of a normal quantile and the residual of that rank, thinned where they are dense.
    pub qq: Vec<[f64; 2]>,
    /// Up to ten groups of equal size by fitted value.
    pub by_fitted: Vec<ResidualGroup>,
    /// Pairs of a fitted value and a residual, in the order of the rows. JSON leaves them out.
    #[serde(skip)]
    pub points: Vec<[f64; 2]>,
}

/// The first four moments of a distribution, without corrections for small samples.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Moments {
    /// 0 for a standard normal.
    pub mean: f64,
    /// 1 for a standard normal.
    pub sd: f64,
    /// 0 for a standard normal.
    pub skewness: f64,
    /// 0 for a standard normal.
    pub excess_kurtosis: f64,
}

/// The residuals of observations with similar fitted values.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct ResidualGroup {
    /// Their mean fitted value.
    pub fitted: f64,
    /// The mean of their residuals.
    pub mean: f64,
    /// The standard deviation of their residuals.
    pub sd: f64,
}

struct Residual {
    value: f64,
    fitted: f64,
    weight: f64,
}

/// The residuals, if any row has a range of probability.
pub(super) fn of(
    rows: &Rows<'_>,
    ranges: &[Option<[f64; 2]>],
    fitted: &[f64],
    seed: u64,
    warnings: &mut Vec<Warning>,
) -> Option<Residuals> {
    let (mut all, extreme, unknown) = draw(rows, ranges, fitted, seed);
    let mut warn = |count: usize, what: &str| {
        let message = || format!("in {count} of {} rows {what}", rows.len());
        warnings.extend((count > 0).then(|| {
            Warning::new(WarningCode::ExtremeResiduals, message()).share(count, rows.len())
        }));
    };
    warn(
        extreme,
        "the response is all but impossible under the model; their residuals are counted as 8 in size, which understates the misfit",
    );
    warn(
        unknown,
        "the fitted distribution could not be computed; the residuals and the coverage leave them out",
    );
    if all.is_empty() {
        return None;
    }
    let points = all.iter().map(|r| [r.fitted, r.value]).collect();
    let count = all.iter().map(|residual| residual.weight).sum();

    sort(&mut all, |a, b| a.fitted.total_cmp(&b.fitted));
    let wanted = (all.len() / GROUP_SIZE).clamp(1, GROUPS);
    let group = |members: &[Residual]| {
        let Moments { mean, sd, .. } = moments(members);
        let fitted = average(members.iter().map(|r| (r.weight, r.fitted)));
        ResidualGroup { fitted, mean, sd }
    };
    let by_fitted = groups(&all, wanted, |r| r.weight, |a, b| a.fitted == b.fitted);
    let by_fitted = by_fitted.into_iter().map(group).collect();

    sort(&mut all, |a, b| a.value.total_cmp(&b.value));
    Some(Residuals {
        count,
        moments: moments(&all),
        extreme,
        qq: against_normal(&all, count),
        by_fitted,
        points,
    })
}

/// The residuals, the number of rows past the limit, and the number that have no probability.
fn draw(
    rows: &Rows<'_>,
    ranges: &[Option<[f64; 2]>],
    fitted: &[f64],
    seed: u64,
) -> (Vec<Residual>, usize, usize) {
    let mut rng = stream(seed, 0);
    let most_copies = (MOST_REPEATS / rows.len()).max(1);
    let (mut all, mut extreme, mut unknown) = (Vec::with_capacity(rows.len()), 0, 0);
    for (row, (range, &fitted)) in ranges.iter().zip(fitted).enumerate() {
        let Some([low, high]) = *range else { continue };
        if (low + high).is_nan() {
            unknown += 1;
            continue;
        }
        // Repeated observations share the range evenly; one draw for all would be a lump of noise.
        let copies = (rows.repeats(row) as usize).clamp(1, most_copies);
        let mut is_extreme = false;
        for copy in 0..copies {
            let share = (copy as f64 + rng.sample::<f64, _>(Open01)) / copies as f64;
            let value = qnorm((low + share * (high - low)).clamp(0.0, 1.0));
            is_extreme |= value.abs() > LIMIT;
            all.push(Residual {
                value: value.clamp(-LIMIT, LIMIT),
                fitted,
                weight: rows.weight(row) / copies as f64,
            });
        }
        extreme += usize::from(is_extreme);
    }
    (all, extreme, unknown)
}

fn moments(residuals: &[Residual]) -> Moments {
    let about = |centre: f64, power: i32| {
        average(
            residuals
                .iter()
                .map(|r| (r.weight, (r.value - centre).powi(power))),
        )
    };
    let mean = about(0.0, 1);
    let variance = about(mean, 2);
    Moments {
        mean,
        sd: variance.sqrt(),
        skewness: about(mean, 3) / variance.powf(1.5),
        excess_kurtosis: about(mean, 4) / variance.powi(2) - 3.0,
    }
}

fn against_normal(sorted: &[Residual], total: f64) -> Vec<[f64; 2]> {
    let (mut kept, mut before) = (Vec::<[f64; 2]>::new(), 0.0);
    for (index, residual) in sorted.iter().enumerate() {
        let quantile = qnorm(((before + 0.5 * residual.weight) / total).min(1.0 - f64::EPSILON));
        before += residual.weight;
        let is_apart = kept.last().is_none_or(|last| quantile - last[0] >= QQ_STEP);
        if is_apart || index + 1 == sorted.len() {
            kept.push([quantile, residual.value]);
        }
    }
    kept
}
