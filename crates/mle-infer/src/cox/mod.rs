//! Cox's model, as a log-likelihood over risk sets.
//!
//! `basis` conditions its columns, `monotone` finds its limits, `baseline` brings survival
//! probabilities, and `checks` tests that hazards are proportional.

mod baseline;
mod basis;
mod checks;
mod monotone;

use std::ops::Range;
use std::sync::Arc;

use faer::Mat;
use mle_data::{Buffer, GroupedKind, GroupedTerm, Grouping, Groups};
use mle_dist::{
    Design, Equation, Family, Likelihood, Order, Parameter, Role, Row, Sample, Shape, Totals,
    Values,
};
use mle_expr::{BLOCK_ROWS, Expr};
use mle_groups::risk_sets::{PartialLikelihood, Spells, Timeline};
use mle_optim::linalg::{Symmetric, from_root};

pub(crate) use self::baseline::AtTimes;
pub use self::baseline::Baseline;
pub use self::checks::{KaplanMeier, SurvivalStep};
use crate::estimate::basis::Basis;
use crate::estimate::limit::{Clue, Edges, Limit};
use crate::estimate::space::Space;
use crate::likelihood::{LogLikelihood, Modality, Shared, Traits};
use crate::row_sum::RowSum;
use crate::{Error, Frame, Memory, ModelError, Ties, Weighting};

/// Who is at risk when, in the rows of a frame.
#[derive(Clone, Debug)]
pub(crate) struct RiskSets {
    strata: Option<Groups>,
    timeline: Arc<Timeline>,
    ties: Ties,
}

impl RiskSets {
    /// Those of a frame whose formula has these grouped terms. Several `strata()` are crossed.
    pub(crate) fn of(
        frame: &Frame,
        grouped: &[(usize, GroupedTerm)],
        ties: Ties,
    ) -> Result<Self, Error> {
        let mut columns = Vec::new();
        for (_, term) in grouped {
            if term.kind != GroupedKind::Strata {
                let expected =
                    "a plain term or strata(), which gives each group its own baseline hazard";
                return Err(Error::misplaced(&term.syntax, expected));
            }
            let new = term
                .grouping
                .0
                .iter()
                .filter(|name| !columns.contains(*name));
            columns.extend(Vec::from_iter(new.cloned()));
        }
        let strata = (!columns.is_empty()).then(|| Groups::of(&frame.table, &Grouping(columns)));
        let (strata, sample) = (strata.transpose()?, frame.likelihood.sample());
        let codes = strata
            .as_ref()
            .map(|own| (own.codes().clone(), own.count()));
        let timeline = timeline(sample, codes.as_ref());
        if (0..timeline.strata()).all(|own| timeline.failure_times(own).is_empty()) {
            return Err(ModelError::NoFailures.into());
        }
        Ok(Self {
            strata,
            timeline,
            ties,
        })
    }

    pub(crate) fn likelihood(
        &self,
        rows: &Likelihood<'static>,
        weighting: Weighting,
    ) -> Result<CoxLikelihood, Error> {
        let (mut given, mut weight_unit) = (rows.sample().clone(), 1.0);
        let copies = given
            .weights()
            .filter(|_| weighting == Weighting::Frequency)
            .cloned();
        // The scale of sampling weights is arbitrary. With a mean of 1 no threshold can see it.
        if let Some(weights) = given.weights().filter(|_| weighting == Weighting::Sampling) {
            weight_unit = weights.iter().sum::<f64>() / weights.len() as f64;
            given = given.map_weights(|weight| weight / weight_unit);
        }
        let partial = PartialLikelihood::new(
            given.clone(),
            self.timeline.clone(),
            self.ties,
            copies.as_deref(),
        );
        let (count, slots) = (given.parameters(), partial.slots());
        Memory::of_numbers(3 * count * slots + 8 * given.rows())
            .require(|| format!("a Cox model with {count} parameters and {slots} failure times"))?;
        Ok(CoxLikelihood {
            given: rows.over(given),
            whole: partial.clone(),
            partial,
            strata: (self.strata.as_ref()).map(|own| (own.codes().clone(), own.count())),
            ties: self.ties,
            copies,
            weighting,
            weight_unit,
            basis: None,
            direction: None,
        })
    }
}

/// Each row's stratum, and the number of those.
type Strata = (Buffer<u32>, usize);

fn timeline(sample: &Sample<'_>, strata: Option<&Strata>) -> Arc<Timeline> {
    let spells = Spells::of(sample).expect("a likelihood has a response");
    Arc::new(Timeline::new(
        spells,
        strata.map(|(codes, count)| (&codes[..], *count)),
    ))
}

/// The partial log-likelihood.
#[derive(Clone, Debug)]
pub(crate) struct CoxLikelihood {
    /// The rows, with the user's own columns.
    given: Likelihood<'static>,
    /// In the working basis, and in the limit if this is one.
    partial: PartialLikelihood<'static>,
    /// The same before any limit.
    whole: PartialLikelihood<'static>,
    strata: Option<Strata>,
    ties: Ties,
    /// The number of identical rows that each stands for.
    copies: Option<Values<'static>>,
    weighting: Weighting,
    /// What the weights have been divided by.
    weight_unit: f64,
    basis: Option<Arc<Basis>>,
    /// That of its limit, in the user's parameters.
    direction: Option<Vec<f64>>,
}

impl CoxLikelihood {
    fn working(&self, given: &Sample<'static>) -> Sample<'static> {
        let rebased = (self.basis.as_ref()).map(|basis| basis.rebase(&given.clone().into()));
        rebased.map_or_else(|| given.clone(), |rows| rows.pattern().clone())
    }

    fn partial_over(&self, timeline: &Arc<Timeline>) -> PartialLikelihood<'static> {
        let sample = self.working(self.given.sample());
        PartialLikelihood::new(
            sample,
            Arc::clone(timeline),
            self.ties,
            self.copies.as_deref(),
        )
    }

    /// The rows as a sum, for what concerns their columns alone.
    fn columns(&self, sample: &Sample<'static>) -> Result<RowSum<'static>, Error> {
        RowSum::new(&self.given, sample.clone().into(), Weighting::Frequency)
    }

    /// The log-likelihood with no term but an offset.
    pub(crate) fn null_loglik(&self) -> Result<f64, Error> {
        let zeros = vec![0.0; self.parameters().len()];
        self.loglik(self.whole.evaluate(&zeros, Order::Value).value)
    }
}

/// Half the square of one predictor, downwards.
pub(crate) struct Quadratic;

impl Family for Quadratic {
    fn name(&self) -> &str {
        "quadratic"
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        vec![Equation::mean()]
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        -0.5 * row.all_predictors()[0].square()
    }
}

impl LogLikelihood for CoxLikelihood {
    fn parameters(&self) -> &[Parameter] {
        self.given.parameters()
    }

    fn traits(&self) -> Traits {
        Traits::new(self.given.sample().rows(), Modality::Single)
    }

    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error> {
        let totals = self.partial.evaluate(at, order);
        Ok(Totals {
            value: totals.value,
            gradient: totals.gradient,
            hessian: totals.hessian.into(),
        })
    }

    fn loglik(&self, value: f64) -> Result<f64, Error> {
        Ok(self.weight_unit * (value - self.partial.failures() * self.weight_unit.ln()))
    }

    fn observations(&self) -> Result<f64, Error> {
        let rows = self.given.sample().rows() as f64;
        Ok(self.copies.as_ref().map_or(rows, |own| own.iter().sum()))
    }

    fn equations(&self) -> Vec<Equation> {
        self.given.equations()
    }

    fn scores(
        &self,
        at: &[f64],
        groups: &[u32],
        wanted: Range<usize>,
    ) -> Result<Option<Mat<f64>>, Error> {
        Ok(Some(self.partial.scores(at, groups, wanted, |_| 1.0)))
    }

    fn score_products(&self, at: &[f64]) -> Result<Option<Symmetric>, Error> {
        let rows = self.given.sample().rows();
        Memory::of_numbers(2 * rows * at.len()).require(|| format!("the scores of {rows} rows"))?;
        let multiple = |row: usize| {
            self.copies
                .as_ref()
                .map_or(1.0, |own| own[row].max(1.0).sqrt().recip())
        };
        let scores = (self.partial).scores(at, &Vec::from_iter(0..rows as u32), 0..rows, multiple);
        Ok(Some(from_root(scores.as_ref()).into()))
    }

    fn information(&self, at: &[f64]) -> Result<Option<Symmetric>, Error> {
        Ok(Some(
            self.evaluate(at, Order::Hessian)?.hessian.scaled(-1.0),
        ))
    }

    fn information_rows(&self, at: &[f64]) -> Result<Option<RowSum<'static>>, Error> {
        let (columns, rows) = (self.partial.information_by_row(at), self.given.sample());
        let terms = self.parameters().iter().zip(columns);
        let design = terms.fold(Design::empty(), |all, (own, column)| {
            all.column(&own.term, column)
        });
        let builder = Likelihood::of(Quadratic)
            .column(Role::Response, 0.0)
            .regressors(design);
        let builder = (rows.weights().cloned().into_iter())
            .fold(builder, |builder, own| builder.weights(own));
        let quadratic = builder.build_from_finite()?;
        RowSum::new(
            &quadratic,
            quadratic.sample().clone().into(),
            self.weighting,
        )
        .map(Some)
    }

    fn frequencies(&self) -> Option<&[f64]> {
        self.copies.as_deref()
    }

    fn reweighted<'s>(&self, multiples: Vec<f64>) -> Option<Shared<'s>> {
        let times = |own: Option<&Values<'_>>| -> Values<'static> {
            let product =
                |(row, multiple): (usize, &f64)| multiple * own.map_or(1.0, |own| own[row]);
            Vec::from_iter(multiples.iter().enumerate().map(product)).into()
        };
        let sample = self.given.sample();
        let mut other = Self {
            given: (self.given).over(sample.clone().with_weights(Some(times(sample.weights())))),
            copies: Some(times(self.copies.as_ref())),
            ..self.clone()
        };
        other.whole = other.partial_over(self.whole.timeline());
        other.partial = match self.direction {
            Some(_) => other.partial_over(self.partial.timeline()),
            None => other.whole.clone(),
        };
        Some(Shared::new(other))
    }

    fn thinned<'s>(&self, stride: usize) -> Result<Option<Shared<'s>>, Error> {
        if self.direction.is_some() {
            return Ok(None);
        }
        let count = self.given.sample().rows();
        let blocks = (0..count).step_by(stride * BLOCK_ROWS);
        let rows = Vec::from_iter(blocks.flat_map(|first| first..count.min(first + BLOCK_ROWS)));
        let sample = self.given.sample().select(&rows);
        let mut some = Self {
            strata: (self.strata.as_ref())
                .map(|(codes, count)| (rows.iter().map(|&row| codes[row]).collect(), *count)),
            copies: self.copies.as_ref().and(sample.weights().cloned()),
            given: self.given.over(sample),
            ..self.clone()
        };
        some.whole = some.partial_over(&timeline(some.given.sample(), some.strata.as_ref()));
        some.partial = some.whole.clone();
        Ok(Some(Shared::new(some)))
    }

    fn basis(&self, pilot: Option<&dyn LogLikelihood>) -> Result<Option<Basis>, Error> {
        // What is collinear among some rows need not be so among all.
        let Some(pilot) = pilot else {
            return self.own_basis().map(Some);
        };
        Ok(pilot
            .basis(None)?
            .filter(|basis| !basis.collinear.contains(&true)))
    }

    fn rebased<'s>(&self, basis: &Arc<Basis>) -> Option<Shared<'s>> {
        Some(Shared::new(self.in_basis(basis)))
    }

    fn units_moved(&self, step: &[f64]) -> Result<f64, Error> {
        self.columns(self.partial.sample())?.units_moved(step)
    }

    fn edges(&self) -> Edges {
        Edges::Separation
    }

    fn limit<'s>(
        &self,
        space: &Space,
        clue: Clue<'_>,
    ) -> Result<Option<(Limit, Shared<'s>)>, Error> {
        let Clue::Climb(at, _) = clue else {
            return Ok(None);
        };
        let found = self.monotone(space, at)?;
        Ok(found.map(|(limit, model)| (limit, Shared::new(model))))
    }

    fn limiting<'s>(&self, limit: &Limit) -> Option<Shared<'s>> {
        let fits = limit.direction.len() == self.parameters().len();
        fits.then(|| Shared::new(self.along(&limit.direction).0))
    }
}
