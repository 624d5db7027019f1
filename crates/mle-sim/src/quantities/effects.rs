//! Average effects of variables, through every term and equation that they enter.

use mle_data::Table;
use mle_infer::progress::Task;
use mle_infer::{Fit, Level, Uncertainty, Warning, WarningCode};
use serde::Serialize;

use super::average::{Average, IntervalMethod, Withheld};
use super::elasticity::{ELASTICITY, Elasticity};
use super::error::listed;
use super::population::{Others, Over, Population, fixed_in};
use super::scenario::{Settings, Target, Value};
use super::slopes::{DERIVATIVE, Plan, Work};
use super::subject::Subject;
use super::variables::levels_in;
use super::{QuantityError, finite, read};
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
    elasticity: Option<Elasticity>,
    others: Others,
    over: Option<Over>,
    level: Level,
    whole: Option<&'f Table>,
}

/// The average effects of a model's variables on a quantity.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Effects {
    /// The quantity, in words.
    pub label: String,
    /// The kind of elasticity that the effects are, if they are such.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elasticity: Option<Elasticity>,
    /// The values that were set.
    pub at: Settings,
    /// What happened to the other variables.
    pub others: Others,
    /// What counts equally in `effects`, if rows differ in their trials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub over: Option<Over>,
    /// The column that groups the rows, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The level of the intervals.
    pub level: Level,
    /// The effects, by group, variable, contrast and outcome.
    pub effects: Vec<Effect>,
    /// The same over trials, if rows differ in those and neither average was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects_over_trials: Vec<Effect>,
    /// What a reader should know.
    pub warnings: Vec<Warning>,
}

/// One average effect. What does not exist is `None`, and a warning says why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The variable, or one alternative's attribute as in `cost[air]`.
    pub variable: String,
    /// The data's description of the variable, or else its name.
    #[serde(skip)]
    pub label: String,
    /// `dydx` for a derivative, `eyex` for an elasticity, or the two values compared, as in `male - female`.
    pub contrast: String,
    /// The outcome, where the quantity has a value for each.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<String>,
    /// The group of rows, if there are groups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<Value>,
    /// The effect.
    pub estimate: Option<f64>,
    /// Its standard error.
    pub std_error: Option<f64>,
    /// The estimate over its standard error.
    pub statistic: Option<f64>,
    /// The two-sided p-value.
    pub p_value: Option<f64>,
    /// The lower end of the interval.
    pub conf_low: Option<f64>,
    /// The upper end of the interval.
    pub conf_high: Option<f64>,
    /// How the standard error was found, if there is one.
    pub method: Option<IntervalMethod>,
}

impl Effect {
    /// Whether it is a derivative, and not a contrast of two values.
    pub fn is_derivative(&self) -> bool {
        self.contrast == DERIVATIVE || self.contrast == ELASTICITY
    }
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
            elasticity: None,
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

    /// Asks for the elasticities of the numeric variables in place of their derivatives.
    pub fn elasticity(self, elasticity: Elasticity) -> Self {
        let elasticity = Some(elasticity);
        Self { elasticity, ..self }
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
        let over = self.over.unwrap_or_default();
        let extended = super::curves::with_baseline(self.fit, quantity)?;
        let fit = extended.as_ref().unwrap_or(self.fit);
        let mut subject = Subject::new(fit, quantity, by, self.whole, over)?;
        let mut effects = self.of(&subject)?;
        if self.over.is_none() && subject.trials_differ() {
            subject.over = Over::Trials;
            let of_trials = self.of(&subject)?;
            effects.effects_over_trials = of_trials.effects;
            effects.warnings = super::distinct([effects.warnings, of_trials.warnings].concat());
        }
        Ok(effects)
    }

    fn of(&self, subject: &Subject<'_>) -> Result<Effects, Error> {
        let (scenario, mut warnings) = (read::scenario(subject, &self.set)?, Vec::new());
        subject.vet(&scenario.0, &mut warnings)?;
        let mut targets = if self.variables.is_empty() {
            subject.targets()
        } else {
            Vec::new()
        };
        for name in &self.variables {
            targets.extend(subject.each_alternative(read::target(subject, name)?));
        }
        let has_levels =
            |own: &Target<'_>| self.elasticity.is_some() && own.at_each_level().is_some();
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
        let fixed = fixed_in(std::slice::from_ref(&scenario));
        let rows = subject.complete(&fixed, &mut warnings)?;
        let groups = self.groups(&rows, &mut warnings)?;
        let task = Task::new(
            "effects",
            groups.len() * plans.iter().map(|(_, plan)| plan.steps()).sum::<usize>(),
        );

        let (mut effects, mut undefined, mut withheld) = (Vec::new(), Vec::new(), Vec::new());
        for group in &groups {
            let table = group
                .as_ref()
                .map_or_else(|| rows.clone(), |group| self.rows_in(&rows, group));
            let population = Population::new(subject, table, &fixed, self.others)?;
            let mut work = Work::new(subject, &population, &scenario, &task)?;
            for (target, plan) in &plans {
                for (contrast, averages) in work.contrasts(*target, plan, self.elasticity)? {
                    for (outcome, average) in
                        subject.measure.outcome_names().into_iter().zip(averages)
                    {
                        if !average.value.is_finite() && !matches!(plan, Plan::Unknown(_)) {
                            undefined.push(target.name());
                        }
                        let error = population.std_error(&average)?;
                        if let (Err(why), true) = (error, average.value.is_finite()) {
                            withheld.push((why, target.name()));
                        }
                        effects.push(Effect {
                            contrast: contrast.clone(),
                            outcome,
                            group: group.as_ref().map(Value::from),
                            ..self.effect(subject, *target, &average, error.ok())
                        });
                    }
                }
            }
        }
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
            elasticity: self.elasticity,
            at: scenario.shown(),
            others: self.others,
            over: subject.trials_differ().then_some(subject.over),
            by: self.by.clone(),
            level: self.level,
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
        let estimate = finite(average.value).filter(|_| !is_placeholder);
        let uncertainty = Uncertainty::new(average.value, std_error, self.level);
        let known =
            |value| finite(value).filter(|_| estimate.is_some() && !subject.measure.jumps());
        Effect {
            variable: target.name(),
            label: subject.label(target),
            contrast: String::new(),
            outcome: None,
            group: None,
            estimate,
            std_error: known(std_error),
            statistic: known(uncertainty.statistic),
            p_value: known(uncertainty.statistic).map(|_| uncertainty.p_value),
            conf_low: known(uncertainty.conf_low),
            conf_high: known(uncertainty.conf_high),
            method: known(std_error).and(error).map(|own| own.1),
        }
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
