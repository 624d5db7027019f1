//! Survival curves and hazards over time, by scenario.

use std::fmt;

use mle_dist::{Order, Role};
use mle_infer::progress::Task;
use mle_infer::{Extras, Fit, Level, Warning, WarningCode};
use serde::Serialize;

use super::average::Withheld;
use super::population::{Others, Over, Population, fixed_in};
use super::read::{self, MAX_GRID_POINTS};
use super::scenario::rounded;
use super::subject::Subject;
use super::{QuantityError, Settings, finite};
use crate::Error;

/// The most times that are chosen for a step function, and the least for a smooth curve.
const MOST_STEPS: usize = 100;
const FEWEST_INTERVALS: f64 = 24.0;

/// What a curve shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Curve {
    /// The probability of outlasting each time.
    #[default]
    Survival,
    /// The probability of having failed by it.
    Cdf,
    /// The rate at which those who have lasted until then fail.
    Hazard,
    /// The integral of that rate.
    CumulativeHazard,
}

impl Curve {
    pub(super) const ALL: [Self; 4] = [
        Self::Survival,
        Self::Cdf,
        Self::Hazard,
        Self::CumulativeHazard,
    ];

    /// The name of its function of time in a quantity.
    pub fn name(self) -> &'static str {
        match self {
            Self::Survival => "survival",
            Self::Cdf => "cdf",
            Self::Hazard => "hazard",
            Self::CumulativeHazard => "cumulative_hazard",
        }
    }

    /// What it is, in words.
    pub fn label(self) -> &'static str {
        match self {
            Self::Survival => "Survival probability",
            Self::Cdf => "Probability of failure",
            Self::Hazard => "Hazard",
            Self::CumulativeHazard => "Cumulative hazard",
        }
    }
}

impl std::str::FromStr for Curve {
    type Err = QuantityError;

    fn from_str(name: &str) -> Result<Self, QuantityError> {
        let found = Self::ALL.into_iter().find(|own| own.name() == name);
        found.ok_or_else(|| QuantityError::Malformed {
            text: name.to_owned(),
            expected: "a curve is survival, cdf, hazard or cumulative_hazard",
        })
    }
}

/// A Cox model with its baseline at the times that a quantity asks about, if it asks about any.
pub(super) fn with_baseline(fit: &Fit, quantity: Option<&str>) -> Result<Option<Fit>, Error> {
    let written = super::measure::parse(quantity)?;
    let time_of = |node: mle_expr::syntax::Node<'_>| {
        let call = Curve::ALL
            .into_iter()
            .find_map(|own| node.as_call(own.name()))?;
        call.only_argument().ok()?.as_number()
    };
    let times = Vec::from_iter(written.root().descendants().filter_map(time_of));
    if times.is_empty() || !fit.family()?.is_partial() {
        return Ok(None);
    }
    fit.frame_with(Extras::named(&written.names()))?;
    let extended = (fit.baseline(&times)?).map(|own| own.fit_at(0..own.times().len()));
    Ok(extended.transpose()?)
}

/// Asks for curves over time. [`SurvivalCurves::of`] starts one.
#[derive(Clone, Debug)]
#[must_use]
pub struct SurvivalQuery<'f> {
    fit: &'f Fit,
    curve: Curve,
    times: Option<String>,
    set: Vec<String>,
    vary: Option<String>,
    others: Others,
    level: Level,
}

/// A duration model's average survival or hazard over time, with pointwise intervals by the delta method.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SurvivalCurves {
    /// What they show.
    pub curve: Curve,
    /// The time, as the formula has it.
    pub time: String,
    /// Whether each value holds until the next time, as a Cox model's do.
    pub is_stepped: bool,
    /// The values that were set in every scenario.
    pub set: Settings,
    /// What happened to the other variables.
    pub others: Others,
    /// The level of the intervals.
    pub level: Level,
    /// The points, scenario by scenario and then by time.
    pub points: Vec<CurvePoint>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// One scenario at one time. What does not exist is `None`, and a warning says why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The value of the variable that is varied, if one is.
    pub at: Settings,
    /// The time.
    pub time: f64,
    /// The average over the rows.
    pub estimate: Option<f64>,
    /// Its standard error.
    pub std_error: Option<f64>,
    /// The lower end of its interval.
    pub conf_low: Option<f64>,
    /// The upper end of its interval.
    pub conf_high: Option<f64>,
}

impl SurvivalCurves {
    /// Starts to ask for the average survival curve of the rows of the fit.
    pub fn of(fit: &Fit) -> SurvivalQuery<'_> {
        SurvivalQuery {
            fit,
            curve: Curve::default(),
            times: None,
            set: Vec::new(),
            vary: None,
            others: Others::default(),
            level: Level::default(),
        }
    }
}

impl SurvivalQuery<'_> {
    /// Asks for another curve than survival.
    pub fn curve(self, curve: Curve) -> Self {
        Self { curve, ..self }
    }

    /// Chooses the times, as in `"12,24,52"` or `"0:52:4"`. By default they cover the follow-up.
    pub fn times(self, times: impl Into<String>) -> Self {
        let times = Some(times.into());
        Self { times, ..self }
    }

    /// Gives variables the same value in every row, as in `"age=40, region=north"`.
    pub fn set(mut self, settings: impl Into<String>) -> Self {
        self.set.push(settings.into());
        self
    }

    /// Asks for a curve for each value of a variable, as in `"arm"` or `"age=20,40"`.
    pub fn vary(self, grid: impl Into<String>) -> Self {
        let vary = Some(grid.into());
        Self { vary, ..self }
    }

    /// Chooses what happens to the variables that are not set.
    pub fn others(self, others: Others) -> Self {
        Self { others, ..self }
    }

    /// Sets the level of the intervals.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Computes the curves.
    pub fn run(&self) -> Result<SurvivalCurves, Error> {
        let sets = self.fit.imputations(Extras::default())?;
        let family = self.fit.family()?;
        if !family.roles().contains(&Role::Event) {
            let family = family.name().to_owned();
            return Err(QuantityError::NoDuration { family }.into());
        }
        let mut times = match &self.times {
            Some(text) => read_times(text)?,
            None => Self {
                fit: sets.first().unwrap_or(self.fit),
                ..self.clone()
            }
            .usual_times(family.is_partial())?,
        };
        times.sort_by(f64::total_cmp);
        times.dedup();
        if sets.is_empty() {
            return self.at(&times);
        }
        let each = sets.iter().map(|fit| {
            Self {
                fit,
                ..self.clone()
            }
            .at(&times)
        });
        super::pooling::curves(self.fit, &each.collect::<Result<Vec<_>, _>>()?)
    }

    /// The curves of one data set, at increasing times.
    fn at(&self, times: &[f64]) -> Result<SurvivalCurves, Error> {
        let (baseline, task) = (self.fit.baseline(times)?, Task::new("times", times.len()));
        let mut curves = SurvivalCurves {
            curve: self.curve,
            time: (self.fit.layout().response()).map_or_else(String::new, |own| own.0.to_string()),
            is_stepped: baseline.is_some(),
            set: Settings::default(),
            others: self.others,
            level: self.level,
            points: Vec::new(),
            warnings: Vec::new(),
        };
        let mut by_time = Vec::new();
        for (position, &time) in times.iter().enumerate() {
            let extended = (baseline.as_ref())
                .map(|own| own.fit_at(position..position + 1))
                .transpose()?;
            by_time.push(self.points_at(
                extended.as_ref().unwrap_or(self.fit),
                time,
                &mut curves,
            )?);
            task.advance(1);
        }
        let scenarios = 0..by_time[0].len();
        curves.points = Vec::from_iter(
            scenarios.flat_map(|own| by_time.iter().map(move |all| all[own].clone())),
        );
        curves.warnings = super::distinct(curves.warnings);
        Ok(curves)
    }

    /// A Cox model's failure times, thinned if they are many, or else round times up to the last.
    fn usual_times(&self, is_stepped: bool) -> Result<Vec<f64>, Error> {
        let last = self.fit.last_time()?;
        if !is_stepped {
            let unit = 10_f64.powf((last / FEWEST_INTERVALS).log10().floor());
            let mut steps = [5.0, 2.0, 1.0].into_iter().map(|multiple| multiple * unit);
            let step = steps
                .find(|step| last / step >= FEWEST_INTERVALS)
                .unwrap_or(unit);
            let counts = usize::from(self.curve == Curve::Hazard)..=(last / step + 1e-9) as usize;
            return Ok(counts
                .map(|count| rounded(count as f64 * step, 12))
                .collect());
        }
        let curves = self.fit.kaplan_meier(self.level)?;
        let mut all = Vec::from_iter(
            curves
                .iter()
                .flat_map(|own| &own.steps)
                .map(|step| step.time),
        );
        all.sort_by(f64::total_cmp);
        all.dedup();
        let start = (all[0] > 0.0).then_some(0.0);
        let some = all.iter().copied().step_by(all.len().div_ceil(MOST_STEPS));
        Ok(some.chain(start).chain([last]).collect())
    }

    /// Each scenario's point at one time.
    fn points_at(
        &self,
        fit: &Fit,
        time: f64,
        curves: &mut SurvivalCurves,
    ) -> Result<Vec<CurvePoint>, Error> {
        let (quantity, warnings) = (
            format!("{}({time:?})", self.curve.name()),
            &mut curves.warnings,
        );
        let subject = Subject::new(fit, Some(&quantity), None, None, Over::Rows)?;
        let (measure, set) = (&subject.measure, read::scenario(&subject, &self.set)?);
        let grid =
            (self.vary.as_ref()).map_or(Ok(Vec::new()), |text| read::grid(&subject, text))?;
        (grid.iter().take(1)).try_for_each(|own| set.refuse_repeat(own.target))?;
        if grid.len() > MAX_GRID_POINTS / 10 {
            return Err(QuantityError::TooManyCurves {
                most: MAX_GRID_POINTS / 10,
            }
            .into());
        }
        subject.vet(set.0.iter().chain(&grid), warnings)?;
        curves.set = set.shown();
        let changes = match grid.is_empty() {
            true => vec![&[][..]],
            false => grid.chunks(1).collect(),
        };
        let scenarios = Vec::from_iter(changes.iter().map(|change| set.with(change)));
        let fixed = fixed_in(&scenarios);
        let population = Population::new(
            &subject,
            subject.complete(&fixed, warnings)?,
            &fixed,
            self.others,
        )?;

        let mut points = Vec::new();
        for (scenario, change) in scenarios.iter().zip(changes) {
            let table = population.under(scenario)?;
            let sample =
                measure.expanded(&population.sample(&table)?, fit.values(), Order::Gradient);
            let mut average = population
                .averages(&sample, |row| measure.values(row))
                .remove(0);
            average.is_separated = population.is_separated(&table)?;
            let estimate = finite(average.value);
            let error = population.std_error(&average)?.map(|(error, _)| error);
            let why = |why: Withheld| why.warning(fit, "some points of the curves");
            warnings.extend(error.err().map(why));
            warnings.extend(estimate.is_none().then(|| {
                let message = "the curves are infinite or do not exist at some times";
                (measure.open_warning("some points have no estimate"))
                    .unwrap_or_else(|| Warning::new(WarningCode::UndefinedQuantity, message))
            }));
            let std_error = estimate.and(error.ok()).and_then(finite);
            let bounds = std_error.map(|own| {
                measure
                    .range
                    .interval(average.value, self.level.t(self.fit.covariance().df) * own)
            });
            points.push(CurvePoint {
                at: super::scenario::Scenario(change.to_vec()).shown(),
                time,
                estimate,
                std_error,
                conf_low: bounds.and_then(|[low, _]| finite(low)),
                conf_high: bounds.and_then(|[_, high]| finite(high)),
            });
        }
        Ok(points)
    }
}

/// Reads `low:high:step`, `low:high` or `one,two,three`.
fn read_times(text: &str) -> Result<Vec<f64>, QuantityError> {
    let is_range = text.contains(':');
    let parts = text.split(if is_range { ':' } else { ',' });
    let numbers: Option<Vec<_>> = parts.map(|own| finite(own.trim().parse().ok()?)).collect();
    let (low, high, step) = match numbers.as_deref() {
        Some(times) if !is_range && times.len() <= MAX_GRID_POINTS => return Ok(times.to_vec()),
        Some(_) if !is_range => return Err(QuantityError::GridTooLarge),
        Some(&[low, high]) if low < high => (low, high, (high - low) / 50.0),
        Some(&[low, high, step]) if low <= high && step > 0.0 => (low, high, step),
        _ => {
            return Err(QuantityError::Malformed {
                text: text.to_owned(),
                expected: "times are a list such as 12,24,52, or a range LOW:HIGH[:STEP]",
            });
        }
    };
    match ((high - low) / step + 1e-9).floor() {
        count if count < MAX_GRID_POINTS as f64 => Ok(Vec::from_iter(
            (0..=count as usize).map(|own| rounded(low + own as f64 * step, 12)),
        )),
        _ => Err(QuantityError::GridTooLarge),
    }
}

impl fmt::Display for SurvivalCurves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.points.iter().map(|own| {
            let name = format!("{} {} = {}", own.at, self.time, own.time);
            let numbers = [own.estimate, own.std_error, own.conf_low, own.conf_high];
            (name.trim_start().to_owned(), numbers)
        });
        mle_infer::listing::write_estimates(
            f,
            (self.curve.label(), self.level),
            rows,
            &self.warnings,
        )
    }
}
