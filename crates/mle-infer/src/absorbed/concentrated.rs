//! The log-likelihood of the listed coefficients, with the effects at their best for each value.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use faer::Mat;
use mle_dist::{Equation, INTERCEPT, Likelihood, Order, Parameter, Totals};
use mle_groups::absorbed::{
    Absorbed, Concentrated, Freedom, Levels, Point, Replacement, Units, columns_of,
};
use mle_optim::linalg::{Symmetric, product};

use crate::estimate::basis::Basis;
use crate::estimate::limit::{Clue, Edges, Limit};
use crate::estimate::space::Space;
use crate::likelihood::{Incumbent, LogLikelihood, Modality, Shared, Start, Traits};
use crate::progress::Task;
use crate::row_sum::RowSum;
use crate::vector::unit;
use crate::{Error, Estimator, NoEstimate, Weighting};

/// A likelihood whose absorbed effects are concentrated out.
#[derive(Clone, Debug)]
pub struct ConcentratedLikelihood {
    /// The rows with the user's columns, and without the effects.
    pub(super) rows: RowSum<'static>,
    /// In the working columns, and in the limit if this is one.
    pub(super) model: Absorbed,
    /// The same in no limit that involves a coefficient.
    pub(super) unlimited: Absorbed,
    /// The point from which every evaluation starts, so that none depends on another.
    pub(super) anchor: Concentrated,
    pub(super) basis: Arc<Basis>,
    /// Whether its parameters are the working ones, and not the user's.
    pub(super) is_working: bool,
    /// The last evaluation, which a covariance asks for again.
    last: Arc<Mutex<Option<Evaluation>>>,
}

/// Some working parameters, and the best effects for them.
type Evaluation = (Vec<f64>, Concentrated);

pub(super) fn no_effects() -> Error {
    NoEstimate::EffectsNotFound.into()
}

impl ConcentratedLikelihood {
    pub(super) fn new(
        likelihood: &Likelihood<'static>,
        levels: &Arc<Levels>,
        weighting: Weighting,
    ) -> Result<Self, Error> {
        let rows = RowSum::new(likelihood, likelihood.sample().clone().into(), weighting)?;
        rows.rows
            .among_threads(|| Self::climbed(rows.clone(), levels))
    }

    fn climbed(rows: RowSum<'static>, levels: &Arc<Levels>) -> Result<Self, Error> {
        let task = Task::new("steps for the absorbed effects", None);
        let progress = || task.advance(1);
        let (mut basis, count) = (basis_of_other_equations(&rows)?, rows.parameters().len());
        let mut model = Absorbed::new(
            &rows.likelihood.rebased(&basis.zeroed()),
            Arc::clone(levels),
        );
        let start = |model: &Absorbed| {
            let climb = model.climb_from(start(model, rows.weighting)?, &progress);
            climb.ok_or(Error::from(NoEstimate::BadStart))
        };
        let mut climb = start(&model)?;
        if climb.has_weak_columns() {
            drop(climb);
            let replacements;
            (model, replacements) = model.conditioned().ok_or_else(no_effects)?;
            basis.replace(replacements, model.cuts());
            climb = start(&model)?;
        }
        let first = rows.likelihood.sample().parameters_of(0);
        let [all, first] = [(0..count).collect(), first].map(|mut own: Vec<_>| {
            own.retain(|&own| !basis.collinear[own]);
            columns_of(&own, count)
        });
        let freedom = Freedom {
            all: all.as_ref(),
            first: first.as_ref(),
            follows_coefficients: false,
        };
        let (model, anchor) = climb.maximize(freedom).ok_or_else(no_effects)?;
        let (information, observations) = (anchor.totals().hessian, rows.observations()?);
        for own in rows.likelihood.sample().parameters_of(0) {
            let length = information[(own, own)].abs().sqrt();
            if length.is_normal() {
                (basis.lengths[own], basis.sizes[own]) = (length, length / observations.sqrt());
            }
        }
        Ok(Self {
            rows,
            unlimited: model.clone(),
            model,
            anchor,
            is_working: basis.changes.is_empty(),
            basis: Arc::new(basis),
            last: Arc::default(),
        })
    }

    /// The same likelihood with another model, and a point of that.
    pub(super) fn with(&self, model: Absorbed, anchor: Concentrated) -> Self {
        Self {
            model,
            anchor,
            last: Arc::default(),
            ..self.clone()
        }
    }

    /// Some of its own parameters as working ones.
    pub(super) fn working(&self, at: &[f64]) -> Vec<f64> {
        let mut at = at.to_vec();
        if !self.is_working {
            self.basis.to_working(&mut at);
        }
        at
    }

    /// The best effects at some of its own parameters.
    pub(super) fn at(&self, at: &[f64]) -> Option<Concentrated> {
        let last = || self.last.lock().expect("nothing panics under the lock");
        let at = self.working(at);
        let known = last().clone().filter(|own| own.0 == at);
        if let Some((_, known)) = known {
            return Some(known);
        }
        let found = self.model.concentrate(&self.anchor, &at)?;
        *last() = Some((at, found.clone()));
        Some(found)
    }

    /// Columns of derivatives by the working parameters, as ones by its own.
    pub(super) fn by_own(&self, columns: Mat<f64>) -> Mat<f64> {
        if self.is_working || columns.nrows() == 0 {
            return columns;
        }
        let count = columns.nrows();
        let steps: Vec<_> = (0..count)
            .map(|own| self.working(&unit(own, count)))
            .collect();
        product(
            Mat::from_fn(count, count, |i, j| steps[i][j]).as_ref(),
            columns.as_ref(),
        )
    }

    /// The same for a square of them.
    fn square_by_own(&self, square: Mat<f64>) -> Symmetric {
        self.by_own(self.by_own(square).transpose().to_owned())
            .into()
    }

    /// The same for a value's derivatives.
    pub(super) fn totals_by_own(&self, totals: Totals) -> Totals<Symmetric> {
        let gradient = Mat::from_fn(totals.gradient.len(), 1, |i, _| totals.gradient[i]);
        Totals {
            value: totals.value,
            gradient: self.by_own(gradient).col_as_slice(0).to_vec(),
            hessian: self.square_by_own(totals.hessian),
        }
    }

    pub(super) fn units(&self) -> Units<'static> {
        match self.rows.weighting {
            Weighting::Frequency => Units::Repeats,
            Weighting::Sampling => Units::Rows,
        }
    }

    /// What the outer product of all the scores, the effects' among them, says of the coefficients.
    pub(crate) fn outer_product(&self, at: &[f64]) -> Result<Symmetric, Error> {
        let found = self.at(at).and_then(|at| self.model.by_outer_product(&at));
        let hessian = found.ok_or(NoEstimate::SingularScores)?.totals().hessian;
        Ok(self.square_by_own(-hessian))
    }

    /// The part of the information that the scores of some clusters or of the rows cannot show,
    /// given a root of its inverse.
    pub(crate) fn lost_products(
        &self,
        at: &[f64],
        root: &Mat<f64>,
        clusters: Option<&crate::Clusters>,
    ) -> Result<Mat<f64>, Error> {
        let units = clusters.map_or(self.units(), |own| Units::Clusters(&own.codes, own.count));
        let at = self.at(at).ok_or_else(no_effects)?;
        Ok(self.model.lost_products(&at, root.as_ref(), units))
    }
}

/// The basis of the equations that have no effects.
fn basis_of_other_equations(rows: &RowSum<'_>) -> Result<Basis, Error> {
    let sample = rows.likelihood.sample();
    let has_slopes =
        |own| sample.parameters_of(own).len() > usize::from(sample.intercept_of(own).is_some());
    let found = (1..sample.predictors())
        .any(has_slopes)
        .then(|| rows.basis(None))
        .transpose()?;
    let mut basis = found
        .flatten()
        .unwrap_or_else(|| Basis::identity(sample.parameters()));
    let first = sample.parameters_of(0);
    basis.changes.retain(|own| !first.contains(&own.parameter));
    first
        .into_iter()
        .for_each(|own| basis.collinear[own] = false);
    Ok(basis)
}

impl Basis {
    /// Adds the replacements of the first equation's columns.
    pub(super) fn replace(&mut self, replacements: Vec<Replacement>, cuts: Vec<usize>) {
        for Replacement {
            combination,
            is_collinear,
        } in replacements
        {
            self.collinear[combination.parameter] = is_collinear;
            self.changes.push(combination);
        }
        self.changes.sort_by_key(|own| own.parameter);
        self.cuts = cuts;
    }

    /// The changes, with zeros for the collinear columns.
    fn zeroed(&self) -> Vec<mle_dist::Combination> {
        let mut changes = self.changes.clone();
        changes
            .iter_mut()
            .for_each(|own| drop(own.multiples.take_if(|_| self.collinear[own.parameter])));
        changes
    }
}

/// The likelihood with an intercept in place of the effects, unless it has one or cut points.
pub(super) fn pooled(model: &Absorbed) -> Likelihood<'static> {
    let (likelihood, sample) = (model.likelihood(), model.likelihood().sample());
    if sample.intercept_of(0).is_some() || !model.cuts().is_empty() {
        return likelihood.clone();
    }
    let intercept = Parameter {
        equation: likelihood.equations()[0].name.clone(),
        term: INTERCEPT.to_owned(),
    };
    let sample = sample.clone().with_intercept(0);
    likelihood.extended(Arc::clone(likelihood.family()), sample, &[intercept])
}

/// The start of the model with an intercept in place of the effects. With a scale or a shape to
/// get right it is that model's maximum, and least squares needs none.
fn start(model: &Absorbed, weighting: Weighting) -> Result<Point, Error> {
    let (count, pooled) = (model.likelihood().parameters().len(), pooled(model));
    if pooled.family().is_linear() {
        return Ok(model.start(vec![0.0; count], 0.0));
    }
    let rows = RowSum::new(&pooled, pooled.sample().clone().into(), weighting)?;
    let is_simple = pooled.sample().predictors() == 1 && rows.traits().modality == Modality::Single;
    let mut values = match rows.start()? {
        Start::At(values) if is_simple => values,
        start => match (
            Estimator::new().search(&Shared::Borrowed(&rows), &[]),
            start,
        ) {
            (Ok(found), _) => found.solution.values_at(2.0),
            (_, Start::At(values)) => values,
            _ => vec![0.0; pooled.parameters().len()],
        },
    };
    let level = values.drain(count..).sum();
    Ok(model.start(values, level))
}

impl LogLikelihood for ConcentratedLikelihood {
    fn parameters(&self) -> &[Parameter] {
        self.rows.parameters()
    }

    fn traits(&self) -> Traits {
        let of_rows = self.rows.traits();
        Traits::new(of_rows.units, of_rows.modality)
    }

    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error> {
        let size = |least| if order >= least { at.len() } else { 0 };
        let undefined = |value| Totals {
            value,
            gradient: vec![f64::NAN; size(Order::Gradient)],
            hessian: Mat::full(size(Order::Hessian), size(Order::Hessian), f64::NAN).into(),
        };
        if order == Order::Value {
            let value = self.model.value(&self.anchor, &self.working(at));
            return Ok(undefined(value.unwrap_or(f64::NAN)));
        }
        let Some(totals) = self.at(at).map(|own| own.totals()) else {
            return Ok(undefined(f64::NAN));
        };
        Ok(self.totals_by_own(totals))
    }

    fn loglik(&self, value: f64) -> Result<f64, Error> {
        self.rows.loglik(value)
    }

    fn observations(&self) -> Result<f64, Error> {
        self.rows.observations()
    }

    fn equations(&self) -> Vec<Equation> {
        self.rows.equations()
    }

    fn start(&self) -> Result<Start<'_>, Error> {
        let mut values = self.anchor.coefficients();
        if !self.is_working {
            self.basis.to_user(&mut values);
        }
        Ok(Start::At(values))
    }

    /// Those of the rows that hold a scale or a shape at another level. The rest know no effects.
    fn other_starts(&self, best: &Incumbent<'_>) -> Result<Vec<Start<'_>>, Error> {
        let sample = self.model.likelihood().sample();
        let (equations, mut starts) = (self.equations(), Vec::new());
        for predictor in 1..sample.predictors() {
            let (own, intercept) = (
                sample.parameters_of(predictor),
                sample.intercept_of(predictor),
            );
            // The likelihood cannot rise again so many standard errors from its maximum.
            let is_near = |&&level: &&f64| {
                intercept.is_none_or(|at| {
                    (level - best.values[at]).powi(2) < 400.0 * (best.variance)(at)
                })
            };
            for level in equations[sample.equation_of(predictor)]
                .looks
                .iter()
                .filter(is_near)
            {
                let value = |at| match intercept {
                    Some(intercept) => level * f64::from(at == intercept),
                    None => level / self.basis.size(at) / own.len() as f64,
                };
                starts.push(Start::Holding(
                    own.iter().map(|&at| (at, value(at))).collect(),
                ));
            }
        }
        Ok(starts)
    }

    fn scores(
        &self,
        at: &[f64],
        groups: &[u32],
        wanted: Range<usize>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let at = self.at(at).ok_or_else(no_effects)?;
        Ok(Some(self.by_own(self.model.scores(&at, groups, wanted))))
    }

    fn score_products(&self, at: &[f64]) -> Result<Option<Symmetric>, Error> {
        let at = self.at(at).ok_or_else(no_effects)?;
        Ok(Some(self.square_by_own(
            self.model.score_products(&at, self.units()),
        )))
    }

    fn information(&self, at: &[f64]) -> Result<Option<Symmetric>, Error> {
        let at = self.at(at).ok_or_else(no_effects)?;
        let likelihood = self.model.with_offsets(at.point().effects);
        let by_rows = crate::inference::expected_by_rows(&likelihood, &at.coefficients());
        let expected = by_rows.and_then(|by_rows| self.model.with_information(&at, by_rows));
        Ok(expected.map(|own| self.square_by_own(own)))
    }

    fn frequencies(&self) -> Option<&[f64]> {
        self.rows.frequencies()
    }

    fn reweighted<'s>(&self, mut multiples: Vec<f64>) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        let sample = self.model.likelihood().sample();
        let own = sample.weights().map_or(&[][..], |weights| weights);
        (multiples.iter_mut().zip(own)).for_each(|(multiple, weight)| *multiple *= weight);
        let model = self.model.reweighted(multiples.into());
        let (model, anchor) = model.climb_from(self.anchor.point(), &|| ())?.settle()?;
        Some(Shared::new(Self {
            unlimited: model.clone(),
            ..self.with(model, anchor)
        }))
    }

    fn basis(&self, _: Option<&dyn LogLikelihood>) -> Result<Option<Basis>, Error> {
        Ok(Some(Basis::clone(&self.basis)))
    }

    fn rebased<'s>(&self, _: &Arc<Basis>) -> Option<Shared<'s>>
    where
        Self: 's,
    {
        Some(Shared::new(Self {
            is_working: true,
            ..self.clone()
        }))
    }

    fn edges(&self) -> Edges {
        match self.rows.edges() {
            Edges::None => Edges::None,
            _ => Edges::Several,
        }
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

    fn concentrated(&self) -> Option<&Self> {
        Some(self)
    }
}
