//! Survival probabilities from Cox's model.
//!
//! The log of the baseline's cumulative hazard at a time is one more parameter for each stratum,
//! with a covariance of its own. A fit that has those needs nothing else for predictions, effects or draws.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use faer::Mat;
use mle_data::{Formula, Intercept, Recipe};
use mle_dist::families::Cox;
use mle_dist::{
    Equation, Expr, Family, Graph, Parameter, Quantity, Regressors, Role, Row, Sample, Shape,
};
use mle_expr::syntax::format_number;
use mle_groups::risk_sets::CumulativeHazard;

use crate::estimate::limit::{Limit, StandIn};
use crate::row_sum::FAR;
use crate::row_sum::relations::Relation;
use crate::variance::root::Root;
use crate::{Error, Fit, Memory, ModelError, Omission, Status, Weighting};

/// The exponential of this underflows, and stands for a hazard of zero.
const NO_HAZARD: f64 = -2000.0;
/// No row survives a cumulative hazard whose log is this, and its square is still finite.
const CERTAIN: f64 = 300.0;

/// A Cox model's baseline hazard, accumulated up to each of some times.
#[derive(Clone, Debug)]
pub struct Baseline<'f> {
    fit: &'f Fit,
    /// In increasing order.
    times: Vec<f64>,
    /// A column for each combination of the strata's values.
    cells: Recipe,
    /// By time and cell. There is none for a cell without rows.
    hazards: Vec<Vec<Option<Hazard>>>,
}

#[derive(Clone, Debug)]
struct Hazard {
    total: CumulativeHazard,
    /// In a limit, the level of the rows that have it. Those above have failed, and those below cannot.
    level: f64,
}

/// Cox's model with an equation for the log of the cumulative hazard at each of some times.
#[derive(Clone, Debug)]
pub(crate) struct AtTimes {
    times: Vec<f64>,
    /// In a limit: its direction, with minus each hazard's level for that hazard's own parameter.
    direction: Option<Vec<f64>>,
}

impl Fit {
    /// The baseline hazard up to each of some times, if this is a Cox model.
    pub fn baseline(&self, times: &[f64]) -> Result<Option<Baseline<'_>>, Error> {
        let Some((sets, model)) = self.cox()? else {
            return Ok(None);
        };
        let (frame, mut times) = (self.frame()?, times.to_vec());
        times.sort_by(f64::total_cmp);
        times.dedup();
        let last = self.last_time()?;
        if let Some(&time) = times.last().filter(|&&time| time > last) {
            let [time, last] = [time, last].map(format_number);
            return Err(ModelError::PastFollowUp { time, last }.into());
        }

        let columns = sets.strata.iter().flat_map(|own| &own.grouping().0);
        let factors = Vec::from_iter(columns.map(|name| format!("factor(`{name}`)")));
        let text = match factors[..] {
            [] => "~ 1".to_owned(),
            _ => format!("~ 0 + {}", factors.join(":")),
        };
        let terms = Formula::parse(&text)?.parts()[0].expand(frame.table.header(), &[])?;
        let cells = terms.learn(&frame.table, Intercept::AsWritten)?;
        let count = cells.names().len();
        Memory::of_numbers(count * (count + times.len() * (self.values.len() + 8)))
            .require(|| format!("the baseline hazards of {count} strata"))?;
        let cell_of_row = {
            let design = crate::model::design(cells.names(), cells.build(&frame.table)?);
            let rows = mle_dist::Likelihood::of(super::Quadratic)
                .regressors(design)
                .rows(frame.table.rows());
            let positions = Vec::from_iter((0..count).map(|own| own as f64));
            rows.sample()?
                .evaluate(&[Graph::new().input(0)], &positions)
                .remove(0)
        };

        let (model, tiers) = match &self.limit {
            Some(limit) => {
                let (model, tiers) = model.along(&limit.direction);
                (
                    model,
                    Vec::from_iter(tiers.iter().map(|own| (own.stratum, own.level))),
                )
            }
            None => (
                model,
                (0..sets.timeline.strata()).map(|own| (own, 0.0)).collect(),
            ),
        };
        // Centred columns keep the hazard of a typical row in range, whatever that of a row of zeros is.
        let mut basis = model.own_basis()?;
        // A collinear column is a constant that the hazard absorbs, so the hazard has a slope by it.
        basis.collinear.fill(false);
        let basis = Arc::new(basis);
        let mut at = self.values.clone();
        basis.to_working(&mut at);
        let partial = model.in_basis(&basis).partial;
        let all = partial.cumulative_hazards(
            &at,
            &times,
            self.covariance.weighting == Weighting::Sampling,
        );
        let mut shifts = vec![0.0; at.len()];
        (basis.changes.iter()).for_each(|own| shifts[own.parameter] = own.shift);
        let of_time = |totals: Vec<CumulativeHazard>| {
            let mut hazards = vec![None; count];
            // The tiers of a stratum rise, and the lowest in which any row has failed is the one at stake.
            for (&(stratum, level), mut total) in tiers.iter().zip(totals) {
                let row = sets.strata.as_ref().map_or(0, |own| own.row_of(stratum));
                let hazard: &mut Option<Hazard> = &mut hazards[cell_of_row[row] as usize];
                if hazard
                    .as_ref()
                    .is_none_or(|lower| lower.total.value == NO_HAZARD)
                {
                    let level = if total.value > 0.0 { level } else { f64::MAX };
                    in_logs(&mut total, &shifts, &at, &basis);
                    *hazard = Some(Hazard { total, level });
                }
            }
            hazards
        };
        Ok(Some(Baseline {
            fit: self,
            hazards: all.into_iter().map(of_time).collect(),
            times,
            cells,
        }))
    }
}

/// Turns a hazard in the working parameters `at` into the log of one in the user's.
fn in_logs(
    total: &mut CumulativeHazard,
    shifts: &[f64],
    at: &[f64],
    basis: &crate::estimate::basis::Basis,
) {
    if total.value == 0.0 {
        return total.value = NO_HAZARD;
    }
    total.variance /= total.value * total.value;
    let slopes = total
        .gradient
        .iter()
        .zip(shifts)
        .map(|(slope, shift)| slope / total.value + shift);
    let slopes = Vec::from_iter(slopes);
    for (parameter, slope) in total.gradient.iter_mut().enumerate() {
        let mut step = crate::vector::unit(parameter, at.len());
        basis.to_working(&mut step);
        *slope = mle_optim::linalg::dot(&slopes, &step);
    }
    total.value = total.value.ln() + mle_optim::linalg::dot(shifts, at);
}

impl Baseline<'_> {
    /// The times, in increasing order.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The fit with a [survival probability](Family::log_survival) at the times in these positions.
    /// It serves for predictions, effects and simulations, and for nothing else.
    pub fn fit_at(&self, positions: Range<usize>) -> Result<Fit, Error> {
        let (times, hazards) = (&self.times[positions.clone()], &self.hazards[positions]);
        let (mut fit, first, cells) = (self.fit.clone(), self.fit.values.len(), self.cells.names());
        let all = Vec::from_iter(hazards.iter().flatten().map(Option::as_ref));
        let levels = all.iter().map(|own| own.map_or(0.0, |own| -own.level));
        let family = AtTimes {
            times: times.to_vec(),
            direction: (self.fit.limit.as_ref())
                .map(|own| own.direction.iter().copied().chain(levels).collect()),
        };

        let estimate = &mut fit.estimate;
        for equation in &family.equations(&Shape::default())[1..] {
            estimate
                .parameters
                .extend(cells.iter().map(|term| Parameter {
                    equation: equation.name.clone(),
                    term: term.clone(),
                }));
        }
        for relation in &mut estimate.relations {
            let steps = relation.steps.clone();
            let along = |own: &Hazard| {
                steps
                    .iter()
                    .map(|&(moved, step)| own.total.gradient[moved] * step)
                    .sum()
            };
            let moves = (first..)
                .zip(&all)
                .filter_map(|(at, own)| Some((at, along((*own)?))));
            relation.steps.extend(moves);
        }
        for (omitted, hazard) in (first..).zip(&all) {
            estimate
                .values
                .push(hazard.map_or(0.0, |own| own.total.value));
            estimate.status.push(match hazard {
                Some(_) => Status::Estimated,
                None => Status::Omitted(Omission::Collinear),
            });
            let steps = vec![(omitted, 1.0)];
            estimate
                .relations
                .extend(hazard.is_none().then_some(Relation { omitted, steps }));
        }
        let count = estimate.values.len();
        let extended = |root: &Mat<f64>, more: usize| {
            let of_hazard = |own: &Hazard, column| {
                (0..first)
                    .map(|j| own.total.gradient[j] * root[(j, column)])
                    .sum()
            };
            Mat::from_fn(count, root.ncols() + more, |row, column| {
                match row.checked_sub(first) {
                    _ if column >= root.ncols() => 0.0,
                    None => root[(row, column)],
                    Some(own) => all[own].map_or(0.0, |own| of_hazard(own, column)),
                }
            })
        };
        let mut root = extended(&self.fit.covariance_root().to_owned(), all.len());
        let own = root.ncols() - all.len();
        // A cumulative hazard shares its earlier jumps with those of earlier times.
        for (position, hazard) in all.iter().enumerate() {
            let (Some(hazard), mut known) = (hazard, 0.0) else {
                continue;
            };
            for earlier in (position % cells.len()..=position).step_by(cells.len()) {
                let Some(part) = all[earlier].filter(|part| part.level == hazard.level) else {
                    continue;
                };
                let variance =
                    part.total.variance * (2.0 * (part.total.value - hazard.total.value)).exp();
                root[(first + position, own + earlier)] = (variance - known).max(0.0).sqrt();
                known = variance;
            }
        }
        estimate.root = Root::Dense(root);
        estimate.shortfall =
            (estimate.shortfall.take()).map(|own| own.mapped(|root| extended(root, 0)));
        estimate.constraints.clear();
        // The rows get their infinities from `AtTimes`. This says how to tell them, and which are open.
        estimate.limit = estimate.limit.take().map(|mut limit| {
            limit.runoffs.resize(count, None);
            (limit.span.iter_mut()).for_each(|vector| vector.resize(count, 0.0));
            Limit {
                direction: vec![0.0; count],
                stand_ins: vec![StandIn::Alone; 1 + times.len()],
                ..limit
            }
        });

        times
            .iter()
            .for_each(|_| fit.layout.add_part(self.cells.clone()));
        let mut frame = self.fit.frame()?.clone();
        frame.likelihood = frame.likelihood.with_family(family);
        fit.frame = frame.into();
        Ok(fit)
    }
}

impl AtTimes {
    /// Any rows of a family as they are in its limit, if it is one of these.
    pub(crate) fn limiting(family: &dyn Family, mut sample: Sample<'static>) -> Sample<'static> {
        let own = (family as &dyn Any).downcast_ref::<Self>();
        let Some(direction) = own.and_then(|own| own.direction.as_ref()) else {
            return sample;
        };
        let graph = Graph::new();
        let offset = |predictor: usize| {
            let (own, level) = (graph.input(0), -graph.input(predictor));
            let is_level = (own - level).abs().le(1e-9 * (1.0 + own.abs()));
            is_level.select(0.0, own.gt(level).select(FAR, -FAR))
        };
        let offsets = Vec::from_iter((1..sample.predictors()).map(offset));
        for (predictor, offset) in (1..).zip(sample.without_offsets().evaluate(&offsets, direction))
        {
            sample = sample.with_offset(predictor, Some(offset.into()));
        }
        sample
    }
}

impl Family for AtTimes {
    fn name(&self) -> &str {
        Cox.name()
    }

    fn roles(&self) -> Vec<Role> {
        Cox.roles()
    }

    fn is_partial(&self) -> bool {
        true
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        let baselines = (1..).zip(&self.times).map(|(part, time)| {
            Equation::new(
                format!("baseline({})", format_number(*time)),
                Regressors::Part(part),
            )
        });
        Cox.equations(shape).into_iter().chain(baselines).collect()
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        Cox.log_density(row)
    }

    fn log_survival<'g>(&self, row: &Row<'g>, time: Expr<'g>) -> Option<Expr<'g>> {
        let position = (self.times.iter()).position(|&own| time.as_constant() == Some(own))?;
        let log_hazard = row.all_predictors()[0] + row.all_predictors()[1 + position];
        Some(-log_hazard.min(CERTAIN).exp())
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        Cox.mean(row)
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        Cox.quantities(row)
    }
}
