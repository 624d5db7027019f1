//! Coefficients of a choice model that keep one sign, because their logarithms are what is normal.

use std::sync::Arc;

use mle_dist::law::Law;
use mle_dist::{
    Combination, Design, Equation, Error, Expr, Family, Graph, Implied, Manual, Observation, Point,
    Quantity, Regressors, Requirement, ResponseKind, Role, Row, Sample, Shape, Start,
};

use crate::vector::unit;
use crate::{Layout, RandomError};

/// The attributes whose coefficients are lognormal.
///
/// Each leaves the utilities, and follows the family's predictors as the log of its coefficient's
/// size and then its own value for each alternative.
#[derive(Clone, Debug, Default)]
pub(super) struct Lognormals {
    /// Each one's term, its parameter and its sign.
    terms: Vec<(String, usize, f64)>,
    /// The number of the family's own predictors, and of alternatives.
    own: usize,
    alternatives: usize,
}

impl Lognormals {
    /// Those that are written as `time` or `-price`, in a family with so many predictors.
    pub(super) fn of(written: &[String], layout: &Layout, own: usize) -> Result<Self, RandomError> {
        let names = layout.recipes().next().map_or(&[][..], |own| own.names());
        let mut terms: Vec<(String, _, _)> = Vec::new();
        for text in written {
            let (term, sign) = text
                .strip_prefix('-')
                .map_or((&**text, 1.0), |rest| (rest.trim(), -1.0));
            let is_random = |own: &super::RandomTerm| {
                own.part == 0 && own.recipe.names().iter().any(|own| own == term)
            };
            let parameter = (names.iter().position(|own| own == term))
                .filter(|_| {
                    layout.random_terms().iter().any(is_random)
                        && terms.iter().all(|own| own.0 != term)
                })
                .ok_or_else(|| RandomError::NotLognormal {
                    term: term.to_owned(),
                })?;
            terms.push((term.to_owned(), parameter, sign));
        }
        let alternatives = layout.shape().outcomes.len();
        Ok(Self {
            terms,
            own,
            alternatives,
        })
    }

    pub(super) fn are_used(&self) -> bool {
        !self.terms.is_empty()
    }

    /// The number of predictors with theirs.
    pub(super) fn predictors(&self) -> usize {
        self.own + self.terms.len() * (1 + self.alternatives)
    }

    /// The predictor that is the log of a term's coefficient, if that is lognormal.
    pub(super) fn predictor_of(&self, term: &str) -> Option<usize> {
        let index = self.terms.iter().position(|own| own.0 == term)?;
        Some(self.own + index * (1 + self.alternatives))
    }

    /// The alternative whose attribute a predictor is, if it is one of theirs.
    pub(super) fn alternative_of(&self, predictor: usize) -> Option<usize> {
        let own = (self.own..self.predictors()).contains(&predictor);
        own.then(|| ((predictor - self.own) % (1 + self.alternatives)).checked_sub(1))?
    }

    /// Gives their parameters names that say what they are.
    pub(super) fn rename(&self, parameters: &mut [mle_dist::Parameter]) {
        for (term, parameter, sign) in &self.terms {
            let sign = if *sign < 0.0 { "-" } else { "" };
            parameters[*parameter].term = format!("log_coef({sign}{term})");
        }
    }

    /// Some rows, or their `slopes` by a variable, with these predictors in an equation of their own.
    pub(super) fn extend(
        &self,
        sample: Sample<'static>,
        equation: usize,
        are_slopes: bool,
    ) -> Sample<'static> {
        let (graph, bare) = (Graph::new(), sample.without_offsets());
        let utilities = Vec::from_iter((0..self.alternatives).map(|own| graph.input(own)));
        let removal = |&(_, parameter, _): &(String, usize, f64)| Combination {
            parameter,
            multiples: None,
            shift: 0.0,
        };
        let mut sample = match &self.terms[..] {
            [] => return sample,
            terms => sample.rebased(&Vec::from_iter(terms.iter().map(removal))),
        };
        for (term, parameter, _) in &self.terms {
            let log = if are_slopes {
                Design::empty()
            } else {
                Design::empty().constant(term)
            };
            sample = sample.with_predictor(equation, &log, *parameter);
            for values in bare.evaluate(&utilities, &unit(*parameter, bare.parameters())) {
                sample = sample.with_predictor(equation, &Design::empty().offset(values), 0);
            }
        }
        sample
    }

    /// A family with these coefficients.
    pub(super) fn in_family(&self, family: &Arc<dyn Family>) -> Arc<dyn Family> {
        match self.terms.is_empty() {
            true => Arc::clone(family),
            false => Arc::new(Lognormal {
                inner: Arc::clone(family),
                terms: self.clone(),
            }),
        }
    }

    /// The family's own predictors. `add` gives a utility with a signed attribute times the
    /// exponential of a log.
    fn collapsed<T: Copy>(&self, all: &[T], add: impl Fn(T, f64, T, T) -> T) -> Vec<T> {
        let mut own = all[..self.own].to_vec();
        for ((.., sign), theirs) in self
            .terms
            .iter()
            .zip(all[self.own..].chunks(1 + self.alternatives))
        {
            for (utility, &attribute) in own.iter_mut().zip(&theirs[1..]) {
                *utility = add(*utility, *sign, attribute, theirs[0]);
            }
        }
        own
    }
}

/// A choice model with some lognormal coefficients. It has no margins, since they would not be linear.
struct Lognormal {
    inner: Arc<dyn Family>,
    terms: Lognormals,
}

impl Lognormal {
    fn row<'g>(&self, row: &Row<'g>) -> Row<'g> {
        let add = |utility, sign, attribute, log: Expr<'g>| utility + sign * log.exp() * attribute;
        row.with_predictors(&self.terms.collapsed(row.all_predictors(), add))
    }

    fn at<T>(&self, at: &Point<'_>, visit: impl FnOnce(&Point<'_>) -> T) -> T {
        let add = |utility, sign, attribute, log: f64| utility + sign * log.exp() * attribute;
        let all_predictors = &self.terms.collapsed(at.all_predictors, add);
        visit(&Point {
            all_predictors,
            ..*at
        })
    }
}

impl Family for Lognormal {
    fn name(&self) -> &str {
        self.inner.name()
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        let names = (self.terms.own..self.terms.predictors()).map(|own| format!("lognormal.{own}"));
        let mut equations = self.inner.equations(shape);
        equations.push(Equation::new(
            "lognormal",
            Regressors::Scalars(names.collect()),
        ));
        equations
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        self.inner.log_density(&self.row(row))
    }

    fn manual(&self) -> Manual {
        self.inner.manual()
    }

    fn response(&self) -> ResponseKind {
        self.inner.response()
    }

    fn roles(&self) -> Vec<Role> {
        self.inner.roles()
    }

    fn is_simulated(&self) -> bool {
        self.inner.is_simulated()
    }

    fn is_nested(&self) -> bool {
        self.inner.is_nested()
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        self.inner.check(shape)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        self.inner.support(&self.row(row))
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        (predictor < self.terms.own).then(|| self.inner.informs(&self.row(row), predictor))?
    }

    /// Each coefficient starts where its attribute moves the utilities a little, whatever its units.
    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let Lognormals {
            own, alternatives, ..
        } = self.terms;
        let mut rules = self
            .inner
            .start(&row.with_predictors(&row.all_predictors()[..own]));
        rules.resize(own, Start::At(0.0));
        for theirs in row.all_predictors()[own..].chunks(1 + alternatives) {
            let squares = row.graph().sum(theirs[1..].iter().map(|own| own.square()));
            rules.push(Start::Level(squares, |mean| -0.5 * mean.ln()));
            rules.extend(vec![Start::At(0.0); alternatives]);
        }
        rules
    }

    fn probabilities<'g>(&self, row: &Row<'g>) -> Option<Vec<Expr<'g>>> {
        self.inner.probabilities(&self.row(row))
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        self.inner.quantities(&self.row(row))
    }

    fn implied<'g>(&self, shape: &Shape, parameters: &[Expr<'g>]) -> Vec<Implied<'g>> {
        self.inner.implied(shape, parameters)
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        self.at(at, |at| self.inner.law(at))
    }

    fn draw(&self, at: &Point<'_>, rng: &mut dyn rand::Rng) -> Option<Observation> {
        self.at(at, |at| self.inner.draw(at, rng))
    }
}
