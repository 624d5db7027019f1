//! The derivatives and contrasts that make up one variable's effects.

use std::collections::HashMap;

use mle_data::Table;
use mle_dist::{Expr, Order, Regressors, Row, Sample};
use mle_infer::progress::Task;
use mle_infer::{Warning, WarningCode};

use super::columns::head;
use super::population::{Average, Population};
use super::scenario::{Scenario, Setting, Target};
use super::subject::Subject;
use crate::Error;

/// The contrast of a derivative.
pub(super) const DERIVATIVE: &str = "dydx";

/// What an effect of one variable is.
pub(super) enum Plan<'v> {
    Derivative,
    /// Each later setting against the first.
    Contrasts(Vec<Setting<'v>>),
    /// There is no answer for these contrasts, and a warning says why.
    Unknown(Vec<String>),
}

pub(super) fn contrast(base: &Setting<'_>, other: &Setting<'_>) -> String {
    format!("{} - {}", other.value(), base.value())
}

impl<'v> Plan<'v> {
    pub fn of(subject: &Subject<'_>, target: Target<'v>, warnings: &mut Vec<Warning>) -> Self {
        let (variable, measure) = (target.variable, &subject.measure);
        let (name, usage) = (variable.name(), variable.usage);
        warnings.extend(subject.caveat(variable));
        let mut warn =
            |message: String| warnings.push(Warning::new(WarningCode::NoDerivative, message));
        if measure.jumps() {
            warn("a quantile of counts moves in jumps, so it has no derivatives or standard errors; `mle sim` gives its differences with intervals".to_owned());
        }
        let plan = match target.at_each_level() {
            Some(levels) => Self::Contrasts(levels),
            None if usage.stepped && !usage.plain && !usage.curved => {
                let (low, high) = variable.range();
                warn(format!(
                    "`{name}` acts only in steps, which have no derivative, so its greatest value is compared with its least; `mle sim` compares any others"
                ));
                Self::Contrasts(vec![target.at(low), target.at(high)])
            }
            None if measure.jumps() => Self::Unknown(vec![DERIVATIVE.to_owned()]),
            None if variable.is_at_limit()
                || (measure.is_numerical()
                    && super::measure::given_columns(measure.fit)
                        .any(|(_, given)| given == name)) =>
            {
                warn(format!(
                    "the quantity has no derivative by `{name}` that can be given; `mle sim` compares any two of its values"
                ));
                Self::Unknown(vec![DERIVATIVE.to_owned()])
            }
            None => {
                if usage.stepped {
                    warn(format!(
                        "`{name}` also acts in steps, which its derivative leaves out; `mle sim` compares two values with the steps included"
                    ));
                }
                Self::Derivative
            }
        };
        match plan {
            Self::Derivative if variable.is_left_out() => {
                Self::Unknown(vec![DERIVATIVE.to_owned()])
            }
            Self::Contrasts(levels) if variable.is_left_out() => Self::Unknown(
                levels
                    .iter()
                    .skip(1)
                    .map(|other| contrast(&levels[0], other))
                    .collect(),
            ),
            plan => plan,
        }
    }

    pub fn steps(&self) -> usize {
        match self {
            Self::Contrasts(settings) => settings.len(),
            _ => 1,
        }
    }
}

/// The effects within one population.
pub(super) struct Work<'w> {
    subject: &'w Subject<'w>,
    population: &'w Population<'w>,
    scenario: &'w Scenario<'w>,
    task: &'w Task,
    table: Table,
    /// The sample for derivatives, made when the first is needed.
    sample: Option<Sample<'static>>,
    /// For a predictor, the average derivative by it of each outcome's quantity.
    by_predictor: HashMap<usize, Vec<Average>>,
}

/// The derivative of `value`, which like the value itself does not exist where that does not.
fn derivative<'g>(value: Expr<'g>, slope: Expr<'g>) -> Expr<'g> {
    value.abs().lt(f64::INFINITY).select(slope, f64::NAN)
}

impl<'w> Work<'w> {
    pub fn new(
        subject: &'w Subject<'w>,
        population: &'w Population<'w>,
        scenario: &'w Scenario<'w>,
        task: &'w Task,
    ) -> Result<Self, Error> {
        let table = population.under(scenario)?;
        Ok(Self {
            subject,
            population,
            scenario,
            task,
            table,
            sample: None,
            by_predictor: HashMap::new(),
        })
    }

    /// Each contrast's name, and its average for each outcome.
    pub fn contrasts(
        &mut self,
        target: Target<'w>,
        plan: &Plan<'w>,
    ) -> Result<Vec<(String, Vec<Average>)>, Error> {
        let Plan::Contrasts(settings) = plan else {
            self.task.advance(1);
            return Ok(match plan {
                Plan::Unknown(contrasts) => contrasts
                    .iter()
                    .map(|own| (own.clone(), self.filled(f64::NAN)))
                    .collect(),
                _ => vec![(DERIVATIVE.to_owned(), self.derivatives(target)?)],
            });
        };
        let base = self.average_at(&settings[0])?;
        let against_base = |other| {
            let mut averages = self.average_at(other)?;
            for (average, base) in averages.iter_mut().zip(&base) {
                average.value -= base.value;
                add(&mut average.gradient, -1.0, &base.gradient);
            }
            Ok((contrast(&settings[0], other), averages))
        };
        settings[1..].iter().map(against_base).collect()
    }

    fn filled(&self, value: f64) -> Vec<Average> {
        let (measure, gradient) = (&self.subject.measure, vec![0.0; self.parameters().len()]);
        vec![Average { value, gradient }; measure.outcome_names().len()]
    }

    fn parameters(&self) -> &'w [f64] {
        self.subject.measure.fit.values()
    }

    fn average_at(&self, setting: &Setting<'w>) -> Result<Vec<Average>, Error> {
        let table = self
            .population
            .under(&self.scenario.with(std::slice::from_ref(setting)))?;
        let (measure, parameters) = (&self.subject.measure, self.parameters());
        let sample = measure.expanded(
            &self.population.sample(&table)?,
            parameters,
            Order::Gradient,
        );
        self.task.advance(1);
        Ok(Average::of(&sample, parameters, |row| measure.values(row)))
    }

    fn derivatives(&mut self, target: Target<'_>) -> Result<Vec<Average>, Error> {
        let (measure, parameters, name) = (
            &self.subject.measure,
            self.parameters(),
            target.variable.name(),
        );
        let sample = match &self.sample {
            Some(sample) => sample.clone(),
            None => measure.expanded(
                &self.population.sample(&self.table)?,
                parameters,
                Order::Hessian,
            ),
        };
        self.sample = Some(sample.clone());
        if !target.variable.usage.curved && self.subject.long.is_none() {
            return self.constant_slopes(&sample, name);
        }
        let count = sample.predictors();
        let is_moved = |&predictor: &usize| {
            let is_attribute = measure.equations[sample.equation_of(predictor)].regressors
                == Regressors::Attributes;
            target
                .alternative
                .is_none_or(|(own, _)| is_attribute && predictor == own)
        };
        let both = sample
            .clone()
            .beside(&self.population.slopes(&self.table, name)?);
        Ok(Average::of(&both, parameters, |row: &Row<'_>| {
            let (predictors, slopes) = row.all_predictors().split_at(count);
            let columns: Vec<_> = measure
                .roles_of(name)
                .iter()
                .filter_map(|role| row.column(role))
                .collect();
            let chain = |value| {
                let by = |input| Expr::derivative(value, input);
                let indirect = (0..count)
                    .filter(is_moved)
                    .filter(|&index| !by(predictors[index]).is_zero());
                let indirect = indirect.map(|index| by(predictors[index]) * slopes[index]);
                derivative(
                    value,
                    row.graph()
                        .sum(indirect.chain(columns.iter().copied().map(by))),
                )
            };
            measure
                .values(&row.with_predictors(predictors))
                .into_iter()
                .map(chain)
                .collect()
        }))
    }

    /// A variable that is only a term by itself has the same slopes in every row, so all such
    /// variables share one pass over the rows.
    fn constant_slopes(
        &mut self,
        sample: &Sample<'_>,
        variable: &str,
    ) -> Result<Vec<Average>, Error> {
        let (measure, parameters) = (&self.subject.measure, self.parameters());
        let slopes = measure
            .fit
            .sample_of_slopes(&head(&self.table, 1), variable)?;
        let slopes = Average::of(&slopes, parameters, |row| row.all_predictors().to_vec());
        let mut effects = self.filled(0.0);
        for (predictor, slope) in slopes.iter().enumerate() {
            if !measure.uses_equation[sample.equation_of(predictor)]
                || slope.gradient.iter().all(|&x| x == 0.0)
            {
                continue;
            }
            let averages = self.by_predictor.entry(predictor).or_insert_with(|| {
                Average::of(sample, parameters, |row| {
                    let by = row.all_predictors()[predictor];
                    measure
                        .values(row)
                        .into_iter()
                        .map(|value| derivative(value, value.derivative(by)))
                        .collect()
                })
            });
            for (effect, average) in effects.iter_mut().zip(averages) {
                effect.value += average.value * slope.value;
                add(&mut effect.gradient, slope.value, &average.gradient);
                add(&mut effect.gradient, average.value, &slope.gradient);
            }
        }
        Ok(effects)
    }
}

fn add(sums: &mut [f64], multiple: f64, terms: &[f64]) {
    sums.iter_mut()
        .zip(terms)
        .for_each(|(sum, term)| *sum += multiple * term);
}
