//! Average effects of variables, through every term and equation that they enter.

use mle_data::Table;
use mle_infer::progress::Task;
use mle_infer::{Extras, Fit, Level, Warning, WarningCode};

use super::average::{Average, IntervalMethod, Withheld};
use super::differences::{Between, Differences, Pairing};
use super::error::listed;
use super::partitioned::{self, Gathered};
use super::population::{Others, Over, Population, fixed_in};
use super::scenario::{Scenario, Setting, Target, Value};
use super::simulate::varied;
use super::slopes::{Plan, Work};
use super::subject::Subject;
use super::variables::levels_in;
use super::{Effect, Effects, MAX_GRID_POINTS, QuantityError, Slope, pooling, read};
use crate::Error;

/// The most groups that effects can be given by.
const MAX_GROUPS: usize = 200;

/// Asks for average effects. [`Effects::of`] starts one.
#[derive(Clone, Debug)]
#[must_use]
pub struct EffectsQuery<'f> {
    fit: &'f Fit,
    quantity: Option<String>,
    variables: Vec<String>,
    set: Vec<String>,
    by: Option<String>,
    vary: Option<String>,
    slope: Slope,
    pairing: Option<Pairing>,
    others: Others,
    over: Option<Over>,
    level: Level,
    whole: Option<&'f Table>,
}

impl Effects {
    /// Starts to ask for the effects of every variable on the expected value.
    pub fn of(fit: &Fit) -> EffectsQuery<'_> {
        EffectsQuery {
            fit,
            quantity: None,
            variables: Vec::new(),
            set: Vec::new(),
            by: None,
            vary: None,
            slope: Slope::default(),
            pairing: None,
            others: Others::default(),
            over: None,
            level: Level::default(),
            whole: None,
        }
    }
}

impl<'f> EffectsQuery<'f> {
    /// Asks about another quantity: one that the family names, or an expression.
    pub fn quantity(self, quantity: impl Into<String>) -> Self {
        Self {
            quantity: Some(quantity.into()),
            ..self
        }
    }

    /// Asks for this variable's effects, and no longer for those of every variable.
    pub fn variable(mut self, name: impl Into<String>) -> Self {
        self.variables.push(name.into());
        self
    }

    /// Gives variables the same value in every row first, as in `"age=40, region=north"`.
    pub fn set(mut self, settings: impl Into<String>) -> Self {
        self.set.push(settings.into());
        self
    }

    /// Averages within each group of rows that share a value of this column.
    pub fn by(self, column: impl Into<String>) -> Self {
        Self {
            by: Some(column.into()),
            ..self
        }
    }

    /// Gives the effects at each value of a variable, as in `"age=20:60"`, `"age=20,40"`, or for
    /// `"age"` alone its whole range.
    pub fn vary(self, grid: impl Into<String>) -> Self {
        let vary = Some(grid.into());
        Self { vary, ..self }
    }

    /// Chooses the units, as for elasticities. A factor has no proportional change, so units that
    /// need one leave it out.
    pub fn slope(self, slope: Slope) -> Self {
        Self { slope, ..self }
    }

    /// Also asks for differences between the effects: between groups if there are such, or else
    /// between the values of the varied variable, or else between the variables.
    pub fn differences(self, pairing: Pairing) -> Self {
        let pairing = Some(pairing);
        Self { pairing, ..self }
    }

    /// Chooses what happens to the variables that are not set.
    pub fn others(self, others: Others) -> Self {
        Self { others, ..self }
    }

    /// Chooses whether rows or their trials count equally. By default both averages are given,
    /// where they differ.
    pub fn over(self, over: Over) -> Self {
        let over = Some(over);
        Self { over, ..self }
    }

    /// Sets the level of the intervals.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Gives the table that was fitted, as the source of columns that the model does not use.
    /// A model that was fitted to a file needs none.
    pub fn columns_from(self, table: &'f Table) -> Self {
        Self {
            whole: Some(table),
            ..self
        }
    }

    /// Computes the effects.
    pub fn run(&self) -> Result<Effects, Error> {
        let (quantity, by) = (self.quantity.as_deref(), self.by.as_deref());
        if let Some(witnesses) = self.fit.over_witnesses() {
            let is_plain = (self.others, self.over, self.slope) == Default::default()
                && (self.set.is_empty() && by.is_none() && self.vary.is_none());
            partitioned::vet(self.fit, quantity, is_plain)?;
            let subject = Subject::new(&witnesses, quantity, None, None, Over::Rows)?;
            let gathered = Gathered::of(self.fit, &subject, quantity, &self.variables)?;
            return self.of(&subject, Some(&gathered));
        }
        let sets = self.fit.imputations(Extras {
            names: &[],
            codes: by.as_slice(),
        })?;
        if !sets.is_empty() {
            let each = sets.iter().map(|fit| {
                Self {
                    fit,
                    ..self.clone()
                }
                .run()
            });
            return pooling::effects(self.fit, &each.collect::<Result<Vec<_>, _>>()?);
        }
        let over = self.over.unwrap_or_default();
        let extended = super::curves::with_baseline(self.fit, quantity)?;
        let fit = extended.as_ref().unwrap_or(self.fit);
        let mut subject = Subject::new(fit, quantity, by, self.whole, over)?;
        let mut effects = self.of(&subject, None)?;
        if self.over.is_none() && subject.trials_differ() {
            subject.over = Over::Trials;
            let of_trials = self.of(&subject, None)?;
            effects.effects_over_trials = of_trials.effects;
            effects.warnings = super::distinct([effects.warnings, of_trials.warnings].concat());
        }
        Ok(effects)
    }

    /// If the averages have been `gathered` from partitions, the subject's rows only name them.
    fn of(&self, subject: &Subject<'_>, gathered: Option<&Gathered>) -> Result<Effects, Error> {
        let (scenario, mut warnings) = (read::scenario(subject, &self.set)?, Vec::new());
        let grid = (self.vary.iter().map(|text| read::grid(subject, text)))
            .next()
            .transpose()?;
        let points = points(&scenario, grid.as_deref())?;
        subject.vet(
            scenario.0.iter().chain(grid.iter().flatten()),
            &mut warnings,
        )?;
        let mut targets = if self.variables.is_empty() {
            // A moderator's own effect is given only on request.
            let is_varied =
                |own: &Target<'_>| grid.iter().any(|grid| grid[0].target.name() == own.name());
            let (varied, others): (Vec<_>, Vec<_>) =
                subject.targets().into_iter().partition(is_varied);
            if others.is_empty() { varied } else { others }
        } else {
            Vec::new()
        };
        for name in &self.variables {
            targets.extend(subject.each_alternative(read::target(subject, name)?));
        }
        let has_levels = |own: &Target<'_>| {
            self.slope.logs_variable()
                && (own.at_each_level().is_some() || subject.bins(own.variable).is_some())
        };
        if let Some(own) = targets.iter().find(|own| has_levels(own))
            && (!self.variables.is_empty() || targets.iter().all(has_levels))
        {
            return Err(QuantityError::NoElasticity {
                variable: own.name(),
            }
            .into());
        }
        targets.retain(|own| !has_levels(own));
        if targets.is_empty() {
            return Err(QuantityError::NoVariables.into());
        }
        let plans: Vec<_> = targets
            .into_iter()
            .map(|target| (target, Plan::of(subject, target, &mut warnings)))
            .collect();
        let fixed = fixed_in(&Vec::from_iter(points.iter().map(|own| own.1.clone())));
        let rows = subject.complete(&fixed, &mut warnings)?;
        let groups = self.groups(&rows, &mut warnings)?;
        let task = Task::new(
            "effects",
            groups.len() * points.len() * plans.iter().map(|(_, plan)| plan.steps()).sum::<usize>(),
        );

        let (mut effects, mut undefined, mut withheld) = (Vec::new(), Vec::new(), Vec::new());
        let mut averages = Vec::new();
        for group in &groups {
            let table = group
                .as_ref()
                .map_or_else(|| rows.clone(), |group| self.rows_in(&rows, group));
            let population = Population::new(subject, table, &fixed, self.others)?;
            for (at, scenario) in &points {
                let mut work = Work::new(subject, &population, scenario, self.slope, &task)?;
                for (target, plan) in &plans {
                    for (contrast, outcome, average) in work.effects(*target, plan)? {
                        let key = || (target.name(), contrast.clone(), outcome.clone());
                        let whole = gathered.map(|all| all.average(&key(), average.gradient.len()));
                        let average = whole.unwrap_or(Ok(average))?;
                        if !average.value.is_finite() && !matches!(plan, Plan::Unknown(_)) {
                            undefined.push(target.name());
                        }
                        let error = population.std_error(&average)?;
                        if let (Err(why), true) = (error, average.value.is_finite()) {
                            withheld.push((why, target.name()));
                        }
                        effects.push(Effect {
                            compared: plan.compared(&contrast),
                            contrast,
                            outcome,
                            group: group.as_ref().map(Value::from),
                            at: at.clone(),
                            ..self.effect(subject, *target, &average, error.ok())
                        });
                        averages.extend(self.pairing.map(|_| average));
                    }
                }
            }
        }
        let between = self.pairing.map(|_| match (&self.by, &grid) {
            (Some(_), _) => Between::Groups,
            (None, Some(_)) => Between::Values,
            (None, None) => Between::Variables,
        });
        let compare =
            |how| Differences::of(subject.measure.fit, (&effects, &averages), how, self.level);
        let differences = between
            .zip(self.pairing)
            .map(compare)
            .transpose()?
            .unwrap_or_default();
        withheld.extend(differences.withheld);
        undefined.sort_unstable();
        undefined.dedup();
        if !undefined.is_empty() {
            let lacking = format!("there is no average effect of {}", listed(&undefined));
            let message =
                format!("the quantity is infinite or does not exist in some rows, so {lacking}");
            let open = subject.measure.open_warning(&lacking);
            warnings.push(open.unwrap_or(
                Warning::new(WarningCode::UndefinedQuantity, message).columns(undefined),
            ));
        }
        for why in Withheld::ALL {
            let mut names =
                Vec::from_iter(withheld.iter().filter(|own| own.0 == why).map(|own| &own.1));
            names.sort_unstable();
            names.dedup();
            let what = format!("effects of {}", listed(&names));
            warnings
                .extend((!names.is_empty()).then(|| why.warning(self.fit, &what).columns(&names)));
        }
        Ok(Effects {
            label: subject.measure.label.clone(),
            at: scenario.shown(),
            others: self.others,
            over: subject.trials_differ().then_some(subject.over),
            by: self.by.clone(),
            varied: grid.as_ref().map(|grid| varied(subject, grid)),
            slope: self.slope,
            level: self.level,
            uses_t: self.fit.covariance().df.is_some()
                || self.fit.model().spec().imputation.is_some(),
            between,
            differences: differences.list,
            tests: differences.tests,
            effects,
            effects_over_trials: Vec::new(),
            warnings: super::distinct(warnings),
        })
    }

    fn effect(
        &self,
        subject: &Subject<'_>,
        target: Target<'_>,
        average: &Average,
        error: Option<(f64, IntervalMethod)>,
    ) -> Effect {
        let std_error = error.map_or(f64::NAN, |own| own.0);
        // The placeholder of an omitted term gives exactly zero, which is no estimate.
        let is_placeholder =
            average.value == 0.0 && std_error == 0.0 && target.variable.is_partly_left_out();
        let estimate = if is_placeholder {
            f64::NAN
        } else {
            average.value
        };
        let std_error = if subject.measure.jumps() {
            f64::NAN
        } else {
            std_error
        };
        let effect = Effect {
            variable: target.name(),
            label: subject.label(target),
            method: error.map(|own| own.1),
            ..Effect::default()
        };
        effect.with(
            estimate,
            self.fit.uncertainty(estimate, std_error, self.level),
        )
    }

    fn groups(
        &self,
        rows: &Table,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<Option<mle_data::Level>>, Error> {
        let Some(name) = &self.by else {
            return Ok(vec![None]);
        };
        let column = rows.categories(name)?;
        if let Some(choosers) = self.fit.layout().choosers(rows)? {
            choosers.table(rows, &[name])?;
        }
        let levels = levels_in(column);
        if levels.len() > MAX_GROUPS {
            return Err(QuantityError::TooManyGroups {
                column: name.clone(),
                most: MAX_GROUPS,
            }
            .into());
        } else if levels.is_empty() {
            return Err(QuantityError::NoRows {
                columns: listed([name]),
            }
            .into());
        } else if column.missing() > 0 {
            let message = format!(
                "{} rows lack a value in `{name}`, and are in no group",
                column.missing()
            );
            warnings.push(
                Warning::new(WarningCode::DroppedRows, message)
                    .columns([name])
                    .count(column.missing()),
            );
        }
        Ok(levels.into_iter().map(Some).collect())
    }

    fn rows_in(&self, rows: &Table, group: &mle_data::Level) -> Table {
        let column = rows
            .categories(self.by.as_deref().unwrap_or_default())
            .expect("the groups came from it");
        let keep: Vec<_> = match column.as_factor() {
            Some(factor) => (0..rows.rows())
                .map(|row| factor.get(row) == Some(&group.name))
                .collect(),
            None => column
                .as_numbers()
                .unwrap_or_default()
                .iter()
                .map(|&x| Some(x) == group.value)
                .collect(),
        };
        rows.clone().filter(&keep)
    }
}

/// The scenario at each value of a grid, or by itself.
fn points<'v>(
    scenario: &Scenario<'v>,
    grid: Option<&[Setting<'v>]>,
) -> Result<Vec<(Option<Value>, Scenario<'v>)>, QuantityError> {
    let Some(grid) = grid else {
        return Ok(vec![(None, scenario.clone())]);
    };
    scenario.refuse_repeat(grid[0].target)?;
    let point = |own: &[Setting<'v>]| (Some(own[0].value()), scenario.with(own));
    match grid.len() {
        ..=MAX_GRID_POINTS => Ok(grid.chunks(1).map(point).collect()),
        _ => Err(QuantityError::GridTooLarge),
    }
}
