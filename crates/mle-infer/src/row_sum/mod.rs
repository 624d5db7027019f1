//! The log-likelihood that is a sum over independent rows: any family, on rows that are anywhere.
//!
//! Everything here reduces [`Rows`], so a streamed fit is the fit in memory.

mod classes;
pub(crate) mod compact;
mod conditioning;
mod ends;
mod firth;
mod held_out;
pub(crate) mod influence;
mod null;
mod other_starts;
mod penalised;
mod recession;
pub(crate) mod regressions;
pub(crate) mod relations;
pub(crate) mod scores;
mod start;
mod two_step;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use faer::Mat;
use mle_dist::{Equation, IntoFamily, Likelihood, Order, Parameter, Rows, Sample, Totals, View};
use mle_expr::Graph;
use mle_optim::linalg::Symmetric;

pub use self::held_out::FoldFailure;
pub use self::recession::FAR;
use crate::estimate::basis::Basis;
use crate::estimate::limit::{Clue, Edges, Limit};
use crate::estimate::space::Space;
use crate::likelihood::{Incumbent, LogLikelihood, Modality, Shared, Start, Traits};
use crate::{Error, Weighting};

/// Rows must be this many times a subsample's size for it to save any time.
const LEAST_SAVING: usize = 8;

/// A family's log-density, summed over rows.
#[derive(Clone, Debug)]
pub struct RowSum<'a> {
    /// The family and its compiled code, over the pattern of the `rows`.
    pub(crate) likelihood: Likelihood<'a>,
    /// In the working basis, and in the limit if this is one.
    pub(crate) rows: Rows<'a>,
    /// The same rows with the user's own columns.
    given: Rows<'a>,
    basis: Option<Arc<Basis>>,
    pub(crate) weighting: Weighting,
    /// What the weights have been divided by.
    weight_unit: f64,
    modality: Modality,
    constant: Arc<OnceLock<f64>>,
}

impl<'a> RowSum<'a> {
    /// A likelihood's sum over some `rows` of its model.
    pub(crate) fn new(
        likelihood: &Likelihood<'a>,
        mut rows: Rows<'a>,
        weighting: Weighting,
    ) -> Result<Self, Error> {
        let mut weight_unit = 1.0;
        // The scale of sampling weights is arbitrary. With a mean of 1 no threshold can see it.
        if weighting == Weighting::Sampling && rows.pattern().weights().is_some() {
            let counted = rows.view(View::Counted);
            let unit = total_weight(&rows)? / total_weight(&counted)?;
            rows = rows.view(View::WeightsOver(unit));
            weight_unit = unit;
        }
        Ok(Self {
            modality: other_starts::modality(likelihood),
            likelihood: likelihood.over(rows.pattern().clone()),
            given: rows.clone(),
            rows,
            basis: None,
            weighting,
            weight_unit,
            constant: Arc::default(),
        })
    }

    /// The likelihood of the rows, if they are in memory.
    pub(crate) fn resident(&self) -> Option<&Likelihood<'a>> {
        self.rows.resident().map(|_| &self.likelihood)
    }

    /// The same rows and parameters under another family with the same predictors.
    fn with_family(&self, family: impl IntoFamily) -> Self {
        Self {
            likelihood: self.likelihood.with_family(family),
            constant: Arc::default(),
            ..self.clone()
        }
    }

    /// The same model over other rows, given with the user's own columns.
    pub(crate) fn over(&self, given: Rows<'a>) -> Self {
        let rows =
            (self.basis.as_ref()).map_or_else(|| given.clone(), |basis| basis.rebase(&given));
        self.over_both(given, rows)
    }

    /// The same model in the working parameters of a basis.
    pub(crate) fn in_basis(&self, basis: &Arc<Basis>) -> Self {
        Self {
            basis: Some(Arc::clone(basis)),
            constant: Arc::clone(&self.constant),
            ..self.over_both(self.given.clone(), basis.rebase(&self.given))
        }
    }

    /// The model in a limit, if that suits it.
    pub(crate) fn in_limit(&self, limit: &Limit) -> Option<Self> {
        (limit.fits(self.pattern())).then(|| self.over(limit.shift_all(&self.given)))
    }

    fn over_both(&self, given: Rows<'a>, rows: Rows<'a>) -> Self {
        Self {
            likelihood: self.likelihood.over(rows.pattern().clone()),
            rows,
            given,
            basis: self.basis.clone(),
            constant: Arc::default(),
            ..*self
        }
    }

    /// The same model over about so many rows in memory, chosen whatever their order.
    fn bounded(&self, size: usize) -> Result<Self, Error> {
        let sample = match self.rows.count() >= LEAST_SAVING * size {
            true => self.given.subsample(size, self.parameters())?.sample,
            false => self.given.thinned(1)?,
        };
        Ok(self.over(sample.into()))
    }

    /// Whether the response is binary, so that Firth's penalty may apply.
    pub(crate) fn is_binary(&self) -> bool {
        self.likelihood.family().response() == mle_dist::ResponseKind::Binary
    }

    fn pattern(&self) -> &Sample<'a> {
        self.rows.pattern()
    }
}

fn total_weight(rows: &Rows<'_>) -> Result<f64, Error> {
    Ok(match rows.pattern().weights() {
        Some(_) => rows.sum(Graph::new().constant(1.0), &[])?,
        None => rows.count() as f64,
    })
}

impl LogLikelihood for RowSum<'_> {
    fn parameters(&self) -> &[Parameter] {
        self.likelihood.parameters()
    }

    fn traits(&self) -> Traits {
        // Nanoseconds for a row on two Zen 5 cores. Only the ratio matters.
        let sample = self.pattern();
        let [dense, factors] = [sample.dense_columns(), sample.coded_factors()].map(|n| n as f64);
        let gradient = 1.3 + 0.16 * dense + 1.2 * factors;
        let products = 1.2 + 0.005 * dense * dense + 0.3 * factors * (dense + factors);
        Traits {
            units: self.rows.count(),
            modality: self.modality,
            hessian_cost: 1.0 + products / gradient,
            is_streamed: self.rows.resident().is_none(),
            has_few_units: false,
        }
    }

    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error> {
        if let Some(totals) = self
            .resident()
            .and_then(|own| own.with_own_hessian(at, order))
        {
            return Ok(Totals {
                value: totals.value,
                gradient: totals.gradient,
                hessian: totals.hessian.into(),
            });
        }
        compact::total_over(&self.rows, self.likelihood.kernel(order), at)
    }

    fn loglik(&self, value: f64) -> Result<f64, Error> {
        let constant = match self.constant.get() {
            Some(&constant) => constant,
            None => self.likelihood.constant_over(&self.rows)?,
        };
        Ok((value + self.constant.get_or_init(|| constant)) * self.weight_unit)
    }

    fn observations(&self) -> Result<f64, Error> {
        total_weight(&self.rows)
    }

    fn equations(&self) -> Vec<Equation> {
        self.likelihood.equations()
    }

    fn start(&self) -> Result<Start<'_>, Error> {
        self.first_start()
    }

    fn other_starts(&self, best: &Incumbent<'_>) -> Result<Vec<Start<'_>>, Error> {
        self.starts_beside(best)
    }

    fn scores(
        &self,
        at: &[f64],
        groups: &[u32],
        wanted: Range<usize>,
    ) -> Result<Option<Mat<f64>>, Error> {
        Ok(Some(self.group_scores(at, groups, wanted, &[])?.others))
    }

    fn score_products(&self, at: &[f64]) -> Result<Option<Symmetric>, Error> {
        self.row_products(at).map(Some)
    }

    fn frequencies(&self) -> Option<&[f64]> {
        let weights = self.rows.resident()?.weights()?;
        (self.weighting == Weighting::Frequency).then_some(weights)
    }

    fn reweighted<'s>(&self, mut multiples: Vec<f64>) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        let (given, rows) = self.given.resident().zip(self.rows.resident())?;
        let own = rows.weights().map_or(&[][..], |weights| weights);
        (multiples.iter_mut().zip(own)).for_each(|(multiple, weight)| *multiple *= weight);
        let weights = Some(multiples.into());
        let [given, rows] = [given, rows].map(|own| own.clone().with_weights(weights.clone()));
        Some(Shared::new(self.over_both(given.into(), rows.into())))
    }

    fn thinned<'s>(&self, stride: usize) -> Result<Option<Shared<'s>>, Error>
    where
        Self: 's,
    {
        let (given, rows) = (self.given.thinned(stride)?, self.rows.thinned(stride)?);
        Ok(Some(Shared::new(self.over_both(given.into(), rows.into()))))
    }

    fn subsample<'s>(&self, units: usize) -> Result<Option<(Shared<'s>, f64)>, Error>
    where
        Self: 's,
    {
        if self.rows.count() < LEAST_SAVING * units {
            return Ok(None);
        }
        let some = self.given.subsample(units, self.parameters())?;
        Ok(Some((
            Shared::new(self.over(some.sample.into())),
            some.share,
        )))
    }

    fn basis(&self, pilot: Option<&dyn LogLikelihood>) -> Result<Option<Basis>, Error> {
        let Some(pilot) = pilot.and_then(LogLikelihood::row_sum) else {
            return conditioning::basis(self, self.rows.count()).map(Some);
        };
        let basis = conditioning::basis(pilot, self.rows.count())?;
        Ok(conditioning::holds_in(&basis, &self.rows)?.then_some(basis))
    }

    fn rebased<'s>(&self, basis: &Arc<Basis>) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        Some(Shared::new(self.in_basis(basis)))
    }

    fn units_moved(&self, step: &[f64]) -> Result<f64, Error> {
        let (rows, graph) = (
            self.rows.view(View::WithoutOffsets).view(View::Unweighted),
            Graph::new(),
        );
        let mut fewest = f64::INFINITY;
        for moved in rows.pattern().row(&graph).all_predictors() {
            let square = moved.square();
            let [second, fourth] = rows.sum_each([square, square.square()], step)?;
            fewest = fewest.min(second.powi(2) / fourth);
        }
        Ok(fewest)
    }

    fn edges(&self) -> Edges {
        recession::edges(&self.likelihood)
    }

    fn limit<'s>(&self, space: &Space, clue: Clue<'_>) -> Result<Option<(Limit, Shared<'s>)>, Error>
    where
        Self: 's,
    {
        let found = self.recession(space, clue)?;
        Ok(found.map(|(limit, model)| (limit, Shared::new(model))))
    }

    fn limiting<'s>(&self, limit: &Limit) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        self.in_limit(limit).map(Shared::new)
    }

    fn is_at_limit(&self, limit: &Limit, at: &[f64]) -> Result<bool, Error> {
        self.stand_ins_hold(limit, at)
    }

    fn row_sum(&self) -> Option<&RowSum<'_>> {
        Some(self)
    }
}
