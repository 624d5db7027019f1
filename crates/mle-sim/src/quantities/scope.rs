//! What the names and functions in a quantity stand for.

use mle_dist::{Equation, Expr, Family, Regressors, Role, Row};
use mle_expr::syntax::{Call, Kind, Node, Scope, SyntaxErrorKind, format_number};

use super::error::hint;
use super::law_term::LawTerm;
use super::{Curve, QuantityError};
use crate::Error;

/// The name of the default quantity.
pub(super) const EXPECTED: &str = "expected";

pub(super) const FUNCTIONS: [&str; 6] = [
    "prob",
    "cdf",
    "survival",
    "quantile",
    "hazard",
    "cumulative_hazard",
];

/// What a family knows of its response beyond expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Distribution {
    Unknown,
    Categories,
    Counts,
    /// It may still have some probability at a limit.
    Continuous,
}

pub(super) struct Names<'s, 'g> {
    pub family: &'s dyn Family,
    pub equations: &'s [Equation],
    pub distribution: Distribution,
    pub row: &'s Row<'g>,
    /// Whether the quantity is one name, which then means the family's quantity of that name
    /// even if an equation has it too.
    pub is_alone: bool,
    /// The outcome that `expected` and an equation over alternatives refer to.
    pub outcome: usize,
    /// Whether anything so far has depended on that outcome.
    pub is_by_outcome: bool,
    /// What has been asked of the distribution so far.
    pub law_terms: Vec<LawTerm>,
}

/// The name of each predictor, and whether it is one of several that go by outcome.
pub(super) fn predictor_names(
    equations: &[Equation],
    outcomes: usize,
) -> Vec<(&str, Option<usize>)> {
    let mut names = Vec::new();
    for Equation {
        name, regressors, ..
    } in equations
    {
        match regressors {
            Regressors::Scalars(own) | Regressors::CutPoints(own) => {
                names.extend(own.iter().map(|name| (name.as_str(), None)));
            }
            Regressors::Attributes => {
                names.extend((0..outcomes).map(|at| (name.as_str(), Some(at))))
            }
            _ => names.push((name.as_str(), None)),
        }
    }
    names
}

impl<'g> Names<'_, 'g> {
    fn name(&mut self, name: &str) -> Option<Expr<'g>> {
        let row = self.row;
        if name == EXPECTED
            && let Some(expected) = self.expected()
        {
            return Some(expected);
        }
        let offered = self
            .family
            .quantities(row)
            .into_iter()
            .find(|own| own.name == name);
        let predictors = predictor_names(self.equations, row.shape().outcomes.len());
        let is_meant = |&(own, outcome): &(&str, Option<usize>)| {
            own == name && outcome.is_none_or(|outcome| outcome == self.outcome)
        };
        if let Some(index) = predictors.iter().position(is_meant)
            && !(self.is_alone && offered.is_some())
        {
            self.is_by_outcome |= predictors[index].1.is_some();
            return Some(row.all_predictors()[index]);
        }
        let column = || row.column(&Role::Named(name.to_owned()));
        offered
            .map(|quantity| quantity.value)
            .or_else(column)
            .or_else(|| {
                let has_median = matches!(
                    self.distribution,
                    Distribution::Counts | Distribution::Continuous
                );
                (name == "median" && has_median).then(|| self.ask(LawTerm::Quantile(0.5)))
            })
    }

    fn expected(&mut self) -> Option<Expr<'g>> {
        let Some(probabilities) = self.family.probabilities(self.row) else {
            return self.family.mean(self.row);
        };
        self.is_by_outcome = true;
        Some(probabilities[self.outcome])
    }

    fn ask(&mut self, term: LawTerm) -> Expr<'g> {
        if !self.law_terms.contains(&term) {
            self.law_terms.push(term);
        }
        term.polynomial(self.row)
    }

    /// A duration's curve at a time, if the family has an expression for it.
    fn at_time(&self, curve: Curve, time: f64) -> Option<Expr<'g>> {
        let (row, time) = (self.row, self.row.constant(time));
        let log = self.family.log_survival(row, time)?;
        Some(match curve {
            Curve::Survival => log.exp(),
            Curve::Cdf => -log.exp_m1(),
            Curve::CumulativeHazard => -log,
            Curve::Hazard => {
                // An input that no row has stands in for the time.
                let moving = row.graph().input(usize::MAX);
                let slope = self.family.log_survival(row, moving)?.derivative(moving);
                let hazard = -slope.substitute(|input| (input == usize::MAX).then_some(time));
                time.gt(0.0).select(hazard, f64::NAN)
            }
        })
    }

    fn call(&mut self, call: Call<'_>) -> Result<Expr<'g>, Error> {
        let (argument, row) = (call.only_argument()?, self.row);
        let refuse = |problem: &str| {
            let (function, problem) = (call.name().to_owned(), problem.to_owned());
            Err(call
                .node()
                .error(SyntaxErrorKind::Arguments { function, problem })
                .into())
        };
        let curve = call.name().parse::<Curve>().ok();
        if let Some(value) = curve
            .zip(argument.as_number())
            .and_then(|(curve, time)| self.at_time(curve, time))
        {
            return Ok(value);
        } else if self.family.is_partial() {
            return refuse(
                "is not offered by a Cox model, whose baseline is a step function; it has survival(t), cdf(t) and cumulative_hazard(t), for a number t",
            );
        } else if matches!(curve, Some(Curve::Hazard | Curve::CumulativeHazard)) {
            return refuse("is for a model of durations, and takes one number");
        } else if self.distribution == Distribution::Unknown {
            return refuse(
                "needs the response's distribution, which this model does not define; write the quantity in its equations",
            );
        } else if let Some(probabilities) = self.family.probabilities(row) {
            let is_ordered = self.family.response() == mle_dist::ResponseKind::Ordered;
            let at = self.outcome_named(argument)?;
            let chosen = match call.name() {
                "prob" => at..at + 1,
                "cdf" if is_ordered => 0..at + 1,
                "survival" if is_ordered => at + 1..probabilities.len(),
                _ => return refuse("has no meaning for these categories; try prob(\"level\")"),
            };
            return Ok(row.graph().sum(probabilities[chosen].iter().copied()));
        }
        let Some(x) = argument.as_number() else {
            return refuse("takes one number");
        };
        Ok(match call.name() {
            "prob" if self.distribution == Distribution::Counts => {
                let most = row.column(&Role::Trials).unwrap_or(row.constant(
                    match self.family.response() {
                        mle_dist::ResponseKind::Binary => 1.0,
                        _ => f64::INFINITY,
                    },
                ));
                if x < 0.0 || x.fract() != 0.0 {
                    return refuse("takes a count here: 0, 1, 2 and so on");
                }
                let log_probability = self.family.log_density(&row.with_response(row.constant(x)));
                most.ge(x).select(log_probability.exp(), 0.0)
            }
            "prob"
                if row
                    .column(&Role::Left)
                    .or(row.column(&Role::Right))
                    .is_none() =>
            {
                return refuse(
                    "is zero for every value of a continuous response; try cdf() or survival()",
                );
            }
            "prob" => self.ask(LawTerm::Probability(x)),
            "cdf" => self.ask(LawTerm::Cdf(x)),
            "survival" => self.ask(LawTerm::Survival(x)),
            _ if x > 0.0 && x < 1.0 => self.ask(LawTerm::Quantile(x)),
            _ => return refuse("takes a probability between 0 and 1"),
        })
    }

    fn outcome_named(&self, argument: Node<'_>) -> Result<usize, QuantityError> {
        let level = match (argument.kind(), argument.as_number()) {
            (Kind::Text(text) | Kind::Name(text), _) => text.to_owned(),
            (_, Some(number)) => format_number(number),
            _ => argument.to_string(),
        };
        let outcomes = self.row.shape().outcomes.iter().map(String::as_str);
        outcomes
            .clone()
            .position(|outcome| outcome == level)
            .ok_or_else(|| QuantityError::UnknownOutcome {
                hint: hint(&level, outcomes),
                name: level,
            })
    }
}

impl<'g> Scope<'g> for Names<'_, 'g> {
    type Error = Error;

    fn resolve(&mut self, node: Node<'_>) -> Result<Option<Expr<'g>>, Error> {
        Ok(match node.kind() {
            Kind::Name(name) => self.name(name),
            Kind::Call(call) if FUNCTIONS.contains(&call.name()) => Some(self.call(call)?),
            _ => None,
        })
    }

    fn functions(&self) -> &[&str] {
        &FUNCTIONS
    }
}
