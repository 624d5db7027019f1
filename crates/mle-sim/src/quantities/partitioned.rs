//! Average effects over rows that other processes hold. An average and its gradient are weighted
//! means of the partitions' own.

use mle_data::{Level, Table, whole_column_call};
use mle_dist::{PassError, Role};
use mle_expr::Syntax;
use mle_infer::progress::Task;
use mle_infer::{Fit, Model};
use serde::{Deserialize, Serialize};

use super::average::Average;
use super::population::{Others, Over, Population};
use super::scenario::Scenario;
use super::slopes::{Plan, Work};
use super::subject::Subject;
use super::{Effects, QuantityError, Slope, read};
use crate::Error;

/// What begins this module's questions, and no others.
const MARK: &str = "effects ";

#[derive(Serialize, Deserialize)]
struct Question {
    fit: String,
    quantity: Option<String>,
    variables: Vec<String>,
    /// Each variable's in all the rows, of which a partition may lack some.
    levels: Vec<Option<Vec<Level>>>,
}

/// An effect's variable, contrast and outcome.
type Key = (String, String, Option<String>);

/// Numbers are bits, since an average may not exist.
#[derive(Serialize, Deserialize)]
struct Answer {
    weight: f64,
    averages: Vec<(Key, u64, Vec<u64>)>,
}

/// The answers of the partitions that keep any rows.
pub(super) struct Gathered(Vec<Answer>);

fn garbled(error: serde_json::Error) -> Error {
    mle_infer::Error::Pass(PassError(error.into())).into()
}

fn refused<T>(what: &'static str) -> Result<T, Error> {
    Err(QuantityError::Partitioned { what }.into())
}

/// Refuses what is no mean of the partitions' means.
pub(super) fn vet(fit: &Fit, quantity: Option<&str>, is_plain: bool) -> Result<(), Error> {
    let written = quantity.and_then(|text| Syntax::parse(text).ok());
    let is_withheld = (0..fit.parameters().len()).any(|own| fit.withholds_at(own));
    if !is_plain {
        refused("an effect in groups, in a scenario or as an elasticity")
    } else if written.is_some_and(|own| whole_column_call(&own).is_some()) {
        refused("a quantity with a statistic of a column")
    } else if fit.model().given().iter().any(|own| own.0 == Role::Trials) {
        refused("an effect in a model with trials")
    } else if fit.is_limit() {
        refused("an effect where some estimates are infinite")
    } else if is_withheld && !fit.covariance().clusters.is_empty() {
        refused("an effect with terms that are nested in the clusters")
    } else {
        Ok(())
    }
}

impl Gathered {
    /// `subject` is that of the fit's witnesses.
    pub fn of(
        fit: &Fit,
        subject: &Subject<'_>,
        quantity: Option<&str>,
        variables: &[String],
    ) -> Result<Self, Error> {
        let question = Question {
            fit: fit.to_json(),
            quantity: quantity.map(str::to_owned),
            variables: variables.to_vec(),
            levels: (subject.variables.iter().map(|own| own.levels.clone())).collect(),
        };
        let text = MARK.to_owned() + &serde_json::to_string(&question).map_err(garbled)?;
        let answers = fit.ask_partitions(&text)?;
        let answers = answers.iter().filter(|own| !own.is_empty());
        let answers = answers.map(|own| serde_json::from_slice(own).map_err(garbled));
        Ok(Self(answers.collect::<Result<_, _>>()?))
    }

    /// The average over all the rows, of a fit with so many parameters.
    pub fn average(&self, key: &Key, parameters: usize) -> Result<Average, Error> {
        let total: f64 = self.0.iter().map(|own| own.weight).sum();
        let mut all = Average::constant(0.0, parameters);
        for answer in &self.0 {
            let Some((_, value, gradient)) = answer.averages.iter().find(|own| own.0 == *key)
            else {
                return refused("an effect whose contrast depends on a variable's range");
            };
            let mut own = Average::constant(f64::from_bits(*value), parameters);
            own.gradient = gradient.iter().copied().map(f64::from_bits).collect();
            all.add(answer.weight / total, &own);
        }
        Ok(all)
    }
}

impl Effects {
    /// A partition's answer to a question about effects, or to [one of a fit](Model::answer).
    pub fn answer(question: &str, partition: usize, table: Table) -> Result<Vec<u8>, Error> {
        let Some(question) = question.strip_prefix(MARK) else {
            return Ok(Model::answer(question, partition, table)?);
        };
        let question: Question = serde_json::from_str(question).map_err(garbled)?;
        match Fit::from_json(&question.fit)?.over_partition(table)? {
            Some(fit) => serde_json::to_vec(&Answer::of(&fit, question)?).map_err(garbled),
            None => Ok(Vec::new()),
        }
    }
}

impl Answer {
    fn of(fit: &Fit, question: Question) -> Result<Self, Error> {
        let mut subject = Subject::new(fit, question.quantity.as_deref(), None, None, Over::Rows)?;
        for (variable, levels) in subject.variables.iter_mut().zip(question.levels) {
            variable.levels = levels;
        }
        let mut targets = match question.variables.is_empty() {
            true => subject.targets(),
            false => Vec::new(),
        };
        for name in &question.variables {
            targets.push(read::target(&subject, name)?);
        }
        // Whoever asked has the same warnings from the witnesses.
        let (scenario, mut warnings) = (Scenario::default(), Vec::new());
        let rows = subject.complete(&[], &mut warnings)?;
        let weight = (subject.weights(&rows)?).map_or(rows.rows() as f64, |all| all.iter().sum());
        let population = Population::new(&subject, rows, &[], Others::Observed)?;
        let (task, mut averages) = (Task::new("effects", None), Vec::new());
        let plans = (targets.iter()).map(|&own| Plan::of(&subject, own, &mut warnings));
        let plans = Vec::from_iter(plans);
        let mut work = Work::new(&subject, &population, &scenario, Slope::default(), &task)?;
        for (&target, plan) in targets.iter().zip(&plans) {
            for (contrast, outcome, own) in work.effects(target, plan)? {
                let gradient = own.gradient.iter().map(|own| own.to_bits()).collect();
                let key = (target.name(), contrast, outcome);
                averages.push((key, own.value.to_bits(), gradient));
            }
        }
        Ok(Self { weight, averages })
    }
}
