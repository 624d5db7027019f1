//! The derivatives and contrasts that make up one variable's effects.

use std::collections::HashMap;

use mle_data::Table;
use mle_dist::{Expr, Order, Regressors, Role, Row, Sample};
use mle_infer::progress::Task;
use mle_infer::setting::SIM;
use mle_infer::{Warning, WarningCode};
use mle_optim::linalg::add_multiple;

use super::Slope;
use super::average::Average;
use super::columns::{head, with_numbers};
use super::population::Population;
use super::scenario::{Scenario, Setting, Target};
use super::subject::Subject;
use crate::Error;

/// The functions whose slope changes at a point.
const KINKED: [&str; 6] = ["abs", "bs", "max", "min", "pmax", "pmin"];

/// What an effect of one variable is.
pub(super) enum Plan<'v> {
    Derivative,
    /// Each later setting against the first.
    Contrasts(Vec<Setting<'v>>),
    /// There is no answer for these contrasts, and a warning says why. A derivative has no name yet.
    Unknown(Vec<Option<String>>),
}

pub(super) fn contrast(base: &Setting<'_>, other: &Setting<'_>) -> String {
    format!("{} - {}", other.value(), base.value())
}

impl<'v> Plan<'v> {
    pub fn of(subject: &Subject<'_>, target: Target<'v>, warnings: &mut Vec<Warning>) -> Self {
        let (variable, measure) = (target.variable, &subject.measure);
        let (name, usage) = (variable.name(), variable.usage);
        warnings.extend(subject.caveat(variable));
        let mut warn = |message: String| {
            warnings.push(Warning::new(WarningCode::NoDerivative, message).columns([name]))
        };
        if measure.jumps() {
            warn(format!(
                "a quantile of counts moves in jumps, so it has no derivatives or standard errors; {SIM} gives its differences with intervals"
            ));
        }
        let plan = match target.at_each_level() {
            Some(levels) => Self::Contrasts(levels),
            None if let Some(bins) = subject.bins(variable) => {
                Self::Contrasts(bins.iter().map(|bin| target.at_level(bin)).collect())
            }
            None if usage.stepped && !usage.plain && !usage.curved => {
                let (low, high) = variable.range();
                warn(format!(
                    "`{name}` acts only in steps, which have no derivative, so its greatest value is compared with its least; {SIM} compares any others"
                ));
                Self::Contrasts(vec![target.at(low), target.at(high)])
            }
            None if measure.jumps() => Self::Unknown(vec![None]),
            None if variable.is_at_limit()
                || (measure.is_numerical()
                    && super::measure::given_columns(measure.fit)
                        .any(|(_, given)| given == name)) =>
            {
                warn(format!(
                    "the quantity has no derivative by `{name}` that can be given; {SIM} compares any two of its values"
                ));
                Self::Unknown(vec![None])
            }
            None => {
                if usage.stepped {
                    warn(format!(
                        "`{name}` also acts in steps, which its derivative leaves out; {SIM} compares two values with the steps included"
                    ));
                }
                Self::Derivative
            }
        };
        match plan {
            Self::Derivative if variable.is_left_out() => Self::Unknown(vec![None]),
            Self::Contrasts(levels) if variable.is_left_out() => Self::Unknown(
                levels
                    .iter()
                    .skip(1)
                    .map(|other| Some(contrast(&levels[0], other)))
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
    slope: Slope,
    task: &'w Task,
    table: Table,
    /// Whether averages over that table rest on a separated term.
    is_separated: bool,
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
        slope: Slope,
        task: &'w Task,
    ) -> Result<Self, Error> {
        let table = population.under(scenario)?;
        Ok(Self {
            subject,
            population,
            scenario,
            slope,
            task,
            is_separated: population.is_separated(&table)?,
            table,
            sample: None,
            by_predictor: HashMap::new(),
        })
    }

    /// The contrast, the outcome and the average of each of a variable's effects.
    pub fn effects(
        &mut self,
        target: Target<'w>,
        plan: &Plan<'w>,
    ) -> Result<Vec<(String, Option<String>, Average)>, Error> {
        let mut effects = Vec::new();
        for (contrast, averages) in self.contrasts(target, plan)? {
            let outcomes = self
                .subject
                .measure
                .outcome_names()
                .into_iter()
                .zip(averages);
            effects.extend(outcomes.map(|(outcome, average)| (contrast.clone(), outcome, average)));
        }
        Ok(effects)
    }

    /// The quantity for each outcome, or its logarithm.
    fn values<'g>(&self, row: &Row<'g>) -> Vec<Expr<'g>> {
        let values = self.subject.measure.values(row).into_iter();
        values
            .map(|own| {
                if self.slope.logs_quantity() {
                    own.ln()
                } else {
                    own
                }
            })
            .collect()
    }

    /// Each contrast's name, and its average for each outcome.
    fn contrasts(
        &mut self,
        target: Target<'w>,
        plan: &Plan<'w>,
    ) -> Result<Vec<(String, Vec<Average>)>, Error> {
        let Plan::Contrasts(settings) = plan else {
            let slope = self.slope;
            let name = || slope.name().to_owned();
            self.task.advance(1);
            return Ok(match plan {
                Plan::Unknown(contrasts) => contrasts
                    .iter()
                    .map(|own| (own.clone().unwrap_or_else(name), self.filled(f64::NAN)))
                    .collect(),
                _ => {
                    let mut slopes = self.derivatives(target)?;
                    (slopes.iter_mut()).for_each(|own| own.is_separated = self.is_separated);
                    vec![(name(), slopes)]
                }
            });
        };
        let base = self.average_at(&settings[0])?;
        let against_base = |other| {
            let mut averages = self.average_at(other)?;
            for (average, base) in averages.iter_mut().zip(&base) {
                average.add(-1.0, base);
            }
            Ok((contrast(&settings[0], other), averages))
        };
        settings[1..].iter().map(against_base).collect()
    }

    fn filled(&self, value: f64) -> Vec<Average> {
        let outcomes = self.subject.measure.outcome_names().len();
        vec![Average::constant(value, self.parameters().len()); outcomes]
    }

    fn parameters(&self) -> &'w [f64] {
        self.subject.measure.sample_values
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
        let mut averages = self.population.averages(&sample, |row| self.values(row));
        let is_separated = self.population.is_separated(&table)?;
        (averages.iter_mut()).for_each(|own| own.is_separated = is_separated);
        Ok(averages)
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
        if self.slope == Slope::Dydx && !target.variable.usage.curved && self.subject.long.is_none()
        {
            return self.constant_slopes(&sample, name);
        }
        if !self.has_kinks(target) {
            return self.varying_slopes(&sample, &self.table, target);
        }
        // A row at a kink has a slope on either side, and gets their mean.
        let mut effects = self.filled(0.0);
        for side in [-1.0, 1.0] {
            let slopes = self.varying_slopes(&sample, &self.nudged(target, side)?, target)?;
            (effects.iter_mut().zip(&slopes)).for_each(|(sum, slope)| sum.add(0.5, slope));
        }
        Ok(effects)
    }

    /// Whether a variable is inside a function such as `pmax`, whose slope changes at a point.
    fn has_kinks(&self, target: Target<'_>) -> bool {
        let (name, usage) = (target.variable.name(), target.variable.usage);
        let recipes = self.subject.measure.recipes();
        let mut labels = recipes.flat_map(|recipe| recipe.terms().map(|(label, _)| label));
        let is_kinked = |label: String| {
            mle_expr::Syntax::parse(&label).is_ok_and(|term| {
                let mut nodes = term.root().descendants();
                nodes.any(|node| {
                    KINKED
                        .iter()
                        .any(|function| node.as_call(function).is_some())
                        && node.descendants().any(|own| own.as_name() == Some(name))
                })
            })
        };
        usage.curved && !usage.stepped && labels.any(is_kinked)
    }

    /// The table with a variable moved a hair's breadth to one side, but not out of its range.
    fn nudged(&self, target: Target<'_>, side: f64) -> Result<Table, Error> {
        let column = self.table.column(target.variable.name())?;
        let (low, high) = target.variable.range();
        let nudge = |&x: &f64| {
            let step = 1e-12 * x.abs().max(high - low);
            (x + side * step).max(low.min(x)).min(high.max(x))
        };
        let numbers = column.as_numbers().unwrap_or_default().iter().map(nudge);
        let column = with_numbers(column, numbers.collect());
        Ok(self.table.clone().with_column(column))
    }

    /// The average derivatives over a sample, with the predictors' slopes taken in `table`.
    fn varying_slopes(
        &self,
        sample: &Sample<'static>,
        table: &Table,
        target: Target<'_>,
    ) -> Result<Vec<Average>, Error> {
        let (measure, name) = (&self.subject.measure, target.variable.name());
        let count = sample.predictors();
        let is_moved = |&part: &usize| {
            let predictor = (measure.random.as_ref()).map_or(part, |own| own.whole_of(part));
            let is_attribute = measure.equations[sample.equation_of(predictor)].regressors
                == Regressors::Attributes;
            target
                .alternative
                .is_none_or(|(own, _)| is_attribute && predictor == own)
        };
        let mut both = sample.clone().beside(&self.population.slopes(table, name)?);
        let own_value = Role::scratch("elasticity", 0);
        if self.slope.logs_variable() {
            let values = self.population.values_of(table, target)?;
            both = both.with_column(own_value.clone(), values[..sample.rows()].to_vec());
        }
        let averages = self.population.averages(&both, |row: &Row<'_>| {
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
            let values = measure.values(&row.with_predictors(predictors)).into_iter();
            let level = row.column(&own_value);
            let parts = |value| {
                let change = level.map_or(chain(value), |level| chain(value) * level);
                // A proportional change is a ratio of two averages, which skip a quantity of zero.
                match self.slope {
                    Slope::Dydx | Slope::Dyex => vec![change],
                    Slope::Aggregate => vec![change, value],
                    Slope::Eyex | Slope::Eydx => {
                        vec![value.select(change / value, 0.0), value.differs(0.0)]
                    }
                }
            };
            values.flat_map(parts).collect()
        });
        let ratio = |[top, bottom]: &[Average; 2]| {
            let ratio = top.value / bottom.value;
            top.combined(bottom, ratio, [1.0 / bottom.value, -ratio / bottom.value])
        };
        Ok(match self.slope.logs_quantity() {
            true => averages.as_chunks().0.iter().map(ratio).collect(),
            false => averages,
        })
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
        let slopes = Average::of(&slopes, parameters, None, |row| {
            row.all_predictors().to_vec()
        });
        let mut effects = self.filled(0.0);
        for (predictor, slope) in slopes.iter().enumerate() {
            if !measure.uses_equation[sample.equation_of(predictor)]
                || slope.gradient.iter().all(|&x| x == 0.0)
            {
                continue;
            }
            let averages = self.by_predictor.entry(predictor).or_insert_with(|| {
                self.population.averages(sample, |row| {
                    let by = row.all_predictors()[predictor];
                    measure
                        .values(row)
                        .into_iter()
                        .map(|value| derivative(value, value.derivative(by)))
                        .collect()
                })
            });
            for (effect, average) in effects.iter_mut().zip(averages) {
                effect.add(slope.value, average);
                add_multiple(&mut effect.gradient, average.value, &slope.gradient);
            }
        }
        Ok(effects)
    }
}
