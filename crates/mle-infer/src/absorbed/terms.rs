//! A formula's `fe()` terms, over the rows of a table.

use std::sync::{Arc, OnceLock};

use mle_data::{
    Block, Formula, GroupedKind, GroupedTerm, Grouping, Groups, Intercept, Recipe, Table,
};
use mle_dist::{Likelihood, ResponseKind, Values};
use mle_expr::Syntax;
use mle_groups::absorbed::{Levels, Term};
use rayon::prelude::*;

use super::ConcentratedLikelihood;
use crate::model::columns;
use crate::setting::{FIRTH, TWO_STEP};
use crate::{AbsorbedError, Error, Spec, Weighting};

/// The absorbed effects of a frame.
#[derive(Debug)]
pub(crate) struct Effects {
    pub(super) terms: Vec<Written>,
    /// Each distinct grouping's levels.
    pub(super) groups: Vec<Groups>,
    pub(crate) levels: Arc<Levels>,
    /// The likelihood, once it has been asked for, since making it takes a climb.
    likelihood: OnceLock<ConcentratedLikelihood>,
    /// The effects at the estimate of the fit that holds the frame.
    pub(super) fitted: OnceLock<super::fitted::Fitted>,
}

/// One term of the formula.
#[derive(Clone, Debug)]
pub(super) struct Written {
    pub text: String,
    /// The position of its groups.
    pub groups: usize,
    /// The one column that its coefficients multiply, unless they are intercepts.
    pub slope: Option<Recipe>,
}

impl Effects {
    /// Whether a term gives each level an intercept, so that the formula has none of its own.
    pub(crate) fn replaces_intercept(term: &GroupedTerm) -> bool {
        match &term.kind {
            GroupedKind::Absorbed { slope } => slope.is_empty(),
            kind => *kind == GroupedKind::Strata,
        }
    }

    /// The effects of some grouped terms, each after the position of its part in the formula.
    pub(crate) fn of(
        grouped: &[(usize, GroupedTerm)],
        spec: &Spec,
        table: &Table,
        likelihood: &Likelihood<'_>,
    ) -> Result<Self, Error> {
        refuse_options(spec)?;
        let family = likelihood.family();
        let is_shared = likelihood
            .equations()
            .iter()
            .filter(|own| own.part() == Some(0))
            .count()
            > 1;
        if is_shared
            || matches!(
                family.response(),
                ResponseKind::Choice | ResponseKind::Unordered
            )
        {
            return Err(AbsorbedError::SeveralEquations {
                family: family.name().to_owned(),
            }
            .into());
        }
        let (mut groupings, mut terms) = (Vec::<&Grouping>::new(), Vec::new());
        for (part, term) in grouped {
            let (GroupedKind::Absorbed { slope }, 0) = (&term.kind, part) else {
                let expected = match term.kind {
                    GroupedKind::Absorbed { .. } => {
                        "factor() here, since only the first equation's effects can be absorbed"
                    }
                    _ => {
                        "a plain term or fe(), since absorbed effects go with neither random effects nor strata(); write the smaller grouping with factor()"
                    }
                };
                return Err(Error::misplaced(&term.syntax, expected));
            };
            let groups = groupings.iter().position(|own| **own == term.grouping);
            terms.push(Written {
                text: term.syntax.text().to_owned(),
                groups: groups.unwrap_or(groupings.len()),
                slope: recipe(slope, table)?,
            });
            groupings.extend(groups.is_none().then_some(&term.grouping));
        }
        let groups = groupings.into_par_iter().map(|own| Groups::of(table, own));
        let groups: Vec<_> = groups
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<_, _>>()?;
        let term = |own: &Written| {
            Ok(Term {
                codes: groups[own.groups].codes().clone().into_parts().into(),
                levels: groups[own.groups].count(),
                slope: own.values(table, None)?,
            })
        };
        let given: Vec<_> = terms.iter().map(term).collect::<Result<_, Error>>()?;
        Ok(Self {
            levels: Arc::new(Levels::new(&given)),
            terms,
            groups,
            likelihood: OnceLock::new(),
            fitted: OnceLock::new(),
        })
    }

    /// The same effects, for the same rows under other weights.
    pub(super) fn anew(&self) -> Self {
        Self {
            terms: self.terms.clone(),
            groups: self.groups.clone(),
            levels: Arc::clone(&self.levels),
            likelihood: OnceLock::new(),
            fitted: OnceLock::new(),
        }
    }

    /// The concentrated log-likelihood of the frame's rows.
    pub(crate) fn log_likelihood(
        &self,
        rows: &Likelihood<'static>,
        weighting: Weighting,
    ) -> Result<ConcentratedLikelihood, Error> {
        if let Some(known) = self
            .likelihood
            .get()
            .filter(|own| own.rows.weighting == weighting)
        {
            return Ok(known.clone());
        }
        let likelihood = ConcentratedLikelihood::new(rows, &self.levels, weighting)?;
        let _ = self.likelihood.set(likelihood.clone());
        Ok(likelihood)
    }
}

impl Written {
    /// What its coefficients multiply in each row of a table, or the derivative of that `by` a
    /// variable. There is none for a column of ones.
    pub fn values(
        &self,
        table: &Table,
        by: Option<&str>,
    ) -> Result<Option<Values<'static>>, Error> {
        let zeros = || Some(vec![0.0; table.rows()].into());
        let Some(recipe) = &self.slope else {
            return Ok(by.and_then(|_| zeros()));
        };
        Ok(match columns(recipe, table, by)?.blocks.pop() {
            Some(Block::Numeric(values)) => Some(values.into_parts().into()),
            Some(Block::Intercept) => None,
            _ => zeros(),
        })
    }
}

/// Refuses the estimators that cannot do without a parameter for each level.
fn refuse_options(spec: &Spec) -> Result<(), AbsorbedError> {
    match [(spec.firth, FIRTH), (spec.two_step, TWO_STEP)]
        .into_iter()
        .find(|own| own.0)
    {
        Some((_, option)) => Err(AbsorbedError::Option { option }),
        None => Ok(()),
    }
}

/// The product of some factors, if there are any.
fn recipe(factors: &[Syntax], table: &Table) -> Result<Option<Recipe>, Error> {
    let Some(first) = factors.first() else {
        return Ok(None);
    };
    let texts: Vec<_> = factors.iter().map(Syntax::text).collect();
    let formula = Formula::parse(&format!("~ 0 + {}", texts.join(":")))?;
    let terms = formula.parts()[0].expand(table.header(), &[])?;
    let recipe = terms.learn(table, Intercept::AsWritten)?;
    match recipe.build(table)?.blocks[..] {
        [Block::Numeric(_)] => Ok(Some(recipe)),
        _ => Err(Error::misplaced(
            first,
            "one column of numbers as the slope; write categories inside, as in fe(g:h), and a term for each slope",
        )),
    }
}
