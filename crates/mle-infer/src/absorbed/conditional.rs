//! The logit with `strata()`, which conditions each stratum's intercept away.
//!
//! The logit with those intercepts absorbed has the same collinear columns and the same
//! separation, so it finds both.

use std::ops::Range;
use std::sync::Arc;

use faer::Mat;
use mle_data::{GroupedKind, GroupedTerm};
use mle_dist::{Equation, Likelihood, Order, Parameter, Role, Totals};
use mle_groups::absorbed::Point;
use mle_groups::conditional::{Strata, Trials};
use mle_optim::linalg::{Symmetric, add_multiple};

use super::{ConcentratedLikelihood, Effects};
use crate::estimate::basis::Basis;
use crate::estimate::limit::{Clue, Edges, Limit};
use crate::estimate::space::Space;
use crate::likelihood::{LogLikelihood, Modality, Shared, Traits};
use crate::setting::{CLUSTER, SAMPLING_WEIGHTS};
use crate::vector::unit;
use crate::{AbsorbedError, Clusters, Error, Estimate, Estimator, Frame, Spec, Vcov, Weighting};

/// The most trials in a stratum. The work grows with their number to the power 1.5.
const MOST_TRIALS: u64 = 200_000;

/// The strata of a frame.
#[derive(Debug)]
pub(crate) struct Stratified(pub(crate) Effects);

/// The conditional log-likelihood, whose units are the strata.
#[derive(Clone)]
struct Conditional {
    absorbed: ConcentratedLikelihood,
    strata: Arc<Strata>,
    /// One for each stratum.
    weights: Arc<[f64]>,
}

impl Stratified {
    /// Those of a formula whose first grouped term is `strata()`.
    pub(crate) fn of(
        grouped: &[(usize, GroupedTerm)],
        spec: &Spec,
        frame: &Frame,
    ) -> Result<Self, Error> {
        let (likelihood, mut all) = (frame.likelihood(), grouped[0].1.clone());
        if !likelihood.family().has_conditional_likelihood() || likelihood.sample().predictors() > 1
        {
            let expected = "fe(), since strata() is for `cox`, and for `logit` with one equation and whole counts";
            return Err(Error::misplaced(&all.syntax, expected));
        }
        for (_, term) in &grouped[1..] {
            if term.kind != GroupedKind::Strata {
                let expected =
                    "a plain term beside strata(); write the smaller grouping with factor()";
                return Err(Error::misplaced(&term.syntax, expected));
            }
            all.grouping.0.extend(term.grouping.0.iter().cloned());
        }
        all.kind = GroupedKind::Absorbed { slope: Vec::new() };
        Effects::of(&[(0, all)], spec, frame.table(), likelihood).map(Self)
    }

    /// The conditional log-likelihood of the frame's rows.
    pub(crate) fn log_likelihood(
        &self,
        rows: &Likelihood<'static>,
        weighting: Weighting,
    ) -> Result<Shared<'static>, Error> {
        let (absorbed, groups) = (self.0.log_likelihood(rows, weighting)?, &self.0.groups[0]);
        let weights = absorbed.rows.likelihood.sample().weights();
        let weights = weights.filter(|_| weighting == Weighting::Sampling);
        let weight = |own| weights.map_or(1.0, |weights| weights[groups.row_of(own)]);
        let weights = (0..groups.count()).map(weight).collect();
        Ok(Shared::new(Conditional::new(absorbed, weights)))
    }

    /// The estimate, with any sandwich taken over whole strata.
    pub(crate) fn estimate(
        &self,
        estimator: &Estimator,
        spec: &Spec,
        frame: &Frame,
    ) -> Result<Estimate, Error> {
        let (groups, sample) = (&self.0.groups[0], frame.likelihood().sample());
        let across = |option, column: &str, row: usize| AbsorbedError::AcrossStrata {
            option,
            column: column.to_owned(),
            strata: groups.grouping().to_string(),
            place: frame.table().place(row),
        };
        if let (Some(column), Some(weights)) = (&spec.sampling_weights, sample.weights())
            && let Some(row) = groups.first_row_across(weights)
        {
            return Err(across(SAMPLING_WEIGHTS, column, row).into());
        }
        let (trials, mut sizes) = (
            trials(frame.likelihood(), estimator.weighting),
            vec![0; groups.count()],
        );
        (groups.codes().iter().zip(&trials))
            .for_each(|(&own, row)| sizes[own as usize] += u64::from(row.count));
        let (strata, varying) = (
            groups.grouping().to_string(),
            Strata::varying(groups.codes(), groups.count(), &trials),
        );
        match sizes.into_iter().zip(varying).filter(|own| own.1).max() {
            None => return Err(crate::NoEstimate::NoVaryingStrata { strata }.into()),
            Some((count, _)) if count > MOST_TRIALS => {
                let limit = MOST_TRIALS;
                return Err(AbsorbedError::LargeStratum {
                    strata,
                    count,
                    limit,
                }
                .into());
            }
            Some(_) => {}
        }
        let of_strata = |own: &Clusters| match groups.first_row_across(own.codes()) {
            Some(row) => Err(across(CLUSTER, &own.name, row)),
            None => Ok(Clusters {
                codes: (0..groups.count())
                    .map(|at| own.codes[groups.row_of(at)])
                    .collect(),
                ..own.clone()
            }),
        };
        let mut clusters: Vec<_> = frame
            .clusters()
            .iter()
            .map(of_strata)
            .collect::<Result<_, _>>()?;
        let likelihood = self.log_likelihood(frame.likelihood(), estimator.weighting)?;
        if let Some(design) = &frame.design {
            let design = design.over_groups(&clusters);
            return design
                .map_err(|_| AbsorbedError::StrataNeedPsus { strata })?
                .estimate(estimator, &likelihood);
        }
        let is_sandwich = estimator.vcov == Some(Vcov::Robust)
            || estimator.vcov.is_none() && estimator.weighting == Weighting::Sampling;
        if is_sandwich && clusters.is_empty() {
            clusters.push(Clusters::new(strata, 0..groups.count()));
        }
        estimator.maximize_clustered(&likelihood, &clusters)
    }

    /// The log-likelihood with no terms.
    pub(crate) fn null_loglik(
        &self,
        rows: &Likelihood<'static>,
        weighting: Weighting,
    ) -> Option<f64> {
        let likelihood = self.log_likelihood(rows, weighting).ok()?;
        let totals = likelihood.evaluate(&vec![0.0; rows.parameters().len()], Order::Value);
        likelihood.loglik(totals.ok()?.value).ok()
    }
}

/// Each row's trials, of which a frequency weight makes more.
fn trials(likelihood: &Likelihood<'_>, weighting: Weighting) -> Vec<Trials> {
    let sample = likelihood.sample();
    let column = |role| {
        let data = sample.column(&role);
        move |row| data.map_or(1.0, |data| data.at(row))
    };
    let (successes, count) = (column(Role::Response), column(Role::Trials));
    let of_row = |row: usize| {
        let weight = sample
            .weights()
            .filter(|_| weighting == Weighting::Frequency);
        let weight = weight.map_or(1.0, |weights| weights[row]);
        Trials {
            count: (weight * count(row)) as u32,
            successes: (weight * successes(row)) as u32,
            offset: sample.offset_of(0).map_or(0.0, |offset| offset[row]),
        }
    };
    (0..sample.rows()).map(of_row).collect()
}

impl Conditional {
    /// That of the rows that are not at a limit.
    fn new(absorbed: ConcentratedLikelihood, weights: Arc<[f64]>) -> Self {
        let (model, count) = (&absorbed.model, absorbed.parameters().len());
        let mut rows = trials(model.likelihood(), absorbed.rows.weighting);
        for (_, own) in rows
            .iter_mut()
            .enumerate()
            .filter(|own| !model.is_live(own.0))
        {
            (own.count, own.successes) = (0, 0);
        }
        let column = |own| model.changes(&Point::new(unit(own, count), vec![0.0; weights.len()]));
        let codes = &model.levels().columns()[0].codes;
        Self {
            strata: Arc::new(Strata::new(codes, weights.len(), &rows, count, column)),
            absorbed,
            weights,
        }
    }
}

impl LogLikelihood for Conditional {
    fn parameters(&self) -> &[Parameter] {
        self.absorbed.parameters()
    }

    fn traits(&self) -> Traits {
        Traits::new(self.weights.len(), Modality::Single)
    }

    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error> {
        let totals = (self.strata).evaluate(&self.absorbed.working(at), order, Some(&self.weights));
        Ok(self.absorbed.totals_by_own(totals))
    }

    fn loglik(&self, value: f64) -> Result<f64, Error> {
        self.absorbed.loglik(value)
    }

    fn observations(&self) -> Result<f64, Error> {
        self.absorbed.observations()
    }

    fn equations(&self) -> Vec<Equation> {
        self.absorbed.equations()
    }

    fn scores(
        &self,
        at: &[f64],
        groups: &[u32],
        wanted: Range<usize>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let mut totals = Mat::zeros(at.len(), wanted.len());
        for (stratum, score) in self.strata.scores(&self.absorbed.working(at)) {
            let group = groups[stratum] as usize;
            if wanted.contains(&group) {
                add_multiple(
                    totals.col_as_slice_mut(group - wanted.start),
                    self.weights[stratum],
                    &score,
                );
            }
        }
        Ok(Some(self.absorbed.by_own(totals)))
    }

    fn information(&self, at: &[f64]) -> Result<Option<Symmetric>, Error> {
        Ok(Some(
            self.evaluate(at, Order::Hessian)?.hessian.scaled(-1.0),
        ))
    }

    fn reweighted<'s>(&self, mut multiples: Vec<f64>) -> Option<Shared<'s>> {
        (multiples.iter_mut().zip(&*self.weights))
            .for_each(|(multiple, weight)| *multiple *= weight);
        let weights = multiples.into();
        Some(Shared::new(Self {
            weights,
            ..self.clone()
        }))
    }

    fn basis(&self, pilot: Option<&dyn LogLikelihood>) -> Result<Option<Basis>, Error> {
        self.absorbed.basis(pilot)
    }

    fn rebased<'s>(&self, _: &Arc<Basis>) -> Option<Shared<'s>> {
        let mut working = self.clone();
        working.absorbed.is_working = true;
        Some(Shared::new(working))
    }

    fn edges(&self) -> Edges {
        Edges::Several
    }

    fn limit<'s>(
        &self,
        space: &Space,
        clue: Clue<'_>,
    ) -> Result<Option<(Limit, Shared<'s>)>, Error> {
        let found = self.absorbed.recession(space, clue)?;
        Ok(found.map(|(limit, own)| {
            (
                limit,
                Shared::new(Self::new(own, Arc::clone(&self.weights))),
            )
        }))
    }

    fn limiting<'s>(&self, limit: &Limit) -> Option<Shared<'s>> {
        let own = self.absorbed.in_limit(limit)?;
        Some(Shared::new(Self::new(own, Arc::clone(&self.weights))))
    }
}
