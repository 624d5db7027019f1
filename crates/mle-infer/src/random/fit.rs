//! From the model without random effects to the maximum of an integral that stands still.

use std::ops::Range;
use std::sync::Arc;

use faer::Mat;
use mle_dist::{DEFAULT_SEED, Graph, Order};
use mle_groups::random::Rule;
use mle_optim::linalg::{Cholesky, dot};
use mle_optim::{Method, Objective};

use super::accuracy::Integration;
use super::grouped::Grouped;
use super::integrated::{Curvature, Integrated};
use super::restricted::separated;
use super::{GroupCount, RandomEffects};
use crate::estimate::search::{Found, Log, Solution};
use crate::estimate::space::Linear;
use crate::likelihood::LogLikelihood;
use crate::progress::Task;
use crate::row_sum::RowSum;
use crate::setting::NODES;
use crate::variance::AtMaximum;
use crate::variance::sandwich::small_sample_factor;
use crate::variance::shortfall::Shortfall;
use crate::vector::unit;
use crate::{
    Error, Estimate, Estimator, Frame, Model, NoEstimate, Shared, Vcov, Warning, WarningCode,
    Weighting, listed,
};

/// An entry of a Cholesky factor that is within this many standard errors of zero is zero. A climb
/// ends a thousand times nearer than that to a maximum there.
const AT_ZERO: f64 = 1e-3;

/// The rule that a climb ended with, the likelihood by it, and its maximum.
type Climbed = (Integration, Shared<'static>, Found<'static>);

impl Grouped {
    /// Fits a model to the frame that these are the random effects of.
    pub(crate) fn estimate(&self, model: &Model, frame: &Frame) -> Result<Estimate, Error> {
        let (spec, how) = (model.spec(), model.estimator());
        self.check(frame, spec)?;
        let is_sandwich = how
            .vcov
            .map_or(how.weighting == Weighting::Sampling, |own| {
                own == Vcov::Robust
            });
        let [of_rows, clusters] = self.clusters(frame, is_sandwich)?;
        let rows = self.pooled(frame.likelihood(), how.weighting)?;
        let mut integrated = self.integrated(&rows);
        let design = (frame.design.as_ref().map(|own| own.over_groups(&clusters))).transpose()?;
        let covariance = match &design {
            Some(design) => design.covariance(integrated.weights.len())?,
            None => how.choose_covariance(integrated.weights.len(), &clusters)?,
        };
        let (constraints, fixed) = how.linear_constraints(&integrated)?;

        let pooled = self.pooled_fit(&how, &rows, &constraints);
        let near = match &pooled {
            Ok(found) => found.solution.values_at(NEAR_LIMIT),
            Err(_) => how.given_start(&rows)?,
        };
        integrated.start = self.start(&integrated, near)?.into();
        integrated.task = Some(Arc::new(Task::new("evaluations of the integral", None)));
        if how.optimizer == Method::Newton {
            integrated.integral = integrated.integral.following();
        }
        let (held, (integration, likelihood, mut found)) =
            rows.rows.among_threads(|| {
                match self.climb_on_boundary(&how, &integrated, &constraints) {
                    Some(found) => Ok::<_, Error>(found),
                    None => Ok((Vec::new(), self.climb(&how, integrated, &constraints)?)),
                }
            })?;
        let zeros = self.settle_boundaries(&mut found.solution)?;
        if spec.reml {
            let Solution {
                problem, maximum, ..
            } = &mut found.solution;
            let of_mean = (problem.space.free().iter())
                .filter(|&&own| rows.parameters()[own].equation == rows.parameters()[0].equation);
            let hessian = problem.compact_curvature(&maximum.coordinates).hessian;
            let information = separated(&maximum.information, &hessian, of_mean.count());
            maximum.information = information.ok_or(NoEstimate::SingularScores)?;
        }
        let variance = match design {
            Some(design) => Box::new(design),
            None => covariance.variance(&clusters),
        };
        let mut estimate = how.conclude(
            &likelihood,
            found,
            (constraints, fixed),
            &*variance,
            covariance,
        )?;
        (zeros.iter().chain(&held)).for_each(|&own| estimate.values[own] = 0.0);
        estimate.df += held.len();

        // What the scores cannot estimate is the same with random effects as without.
        if let (Ok(pooled), Vcov::Robust | Vcov::Survey) = (&pooled, estimate.covariance.method) {
            let at = AtMaximum {
                posed: &pooled.problem,
                solution: &pooled.solution,
                weighting: how.weighting,
            };
            estimate.shortfall = Shortfall::of(&at, &of_rows, small_sample_factor)?;
            estimate.warn_of_withheld();
        }
        let pooled = pooled
            .ok()
            .filter(|own| own.problem.dimension() + self.effects.parameters().len() == estimate.df);
        estimate.random = Some(RandomEffects {
            blocks: self.effects.blocks.clone(),
            groups: (0..self.groups.len())
                .map(|own| GroupCount {
                    group: self.name(own),
                    levels: self.groups[own].count(),
                })
                .collect(),
            integration,
            is_restricted: spec.reml,
            pooled_loglik: pooled.and_then(|own| self.pooled_loglik(&own.solution, spec.reml)),
        });
        estimate.warnings.extend(boundary_warning(&estimate));
        Ok(estimate)
    }

    /// The maximum with every variance at zero, under those constraints that allow it.
    fn pooled_fit(
        &self,
        how: &Estimator,
        rows: &RowSum<'static>,
        constraints: &[Linear],
    ) -> Result<Found<'static>, Error> {
        let (count, first) = (rows.parameters().len(), self.effects.blocks[0].first);
        let zeros = (first..count).map(|own| Linear::fixing(own, 0.0, count));
        let all: Vec<_> = zeros.chain(constraints.iter().cloned()).collect();
        let plain = Estimator {
            start: how.start.clone(),
            seed: how.seed,
            no_pilot: how.no_pilot,
            ..Estimator::new()
        };
        rows.rows
            .among_threads(|| plain.search(&Shared::new(rows.clone()), &all))
    }

    fn pooled_loglik(&self, pooled: &Solution<'_>, is_restricted: bool) -> Option<f64> {
        let Solution {
            problem, maximum, ..
        } = pooled;
        let loglik = problem.loglik(maximum.value);
        if !is_restricted {
            return Some(loglik);
        }
        // With one variance, the restricted maximum follows from the ordinary one.
        let is_of_mean = |&&own: &&usize| {
            problem.working.parameters()[own].equation == problem.working.parameters()[0].equation
        };
        let (count, rows) = (
            problem.space.free().iter().filter(is_of_mean).count(),
            problem.working.observations().ok()?,
        );
        let hessian = problem.curvature(&maximum.coordinates).hessian;
        let factor = Cholesky::of_negated(hessian.submatrix(0, 0, count, count))?;
        let (count, ratio) = (count as f64, rows / (rows - count as f64));
        let gain = count * (1.0 + mle_dist::LN_2PI)
            - (rows - count) * ratio.ln()
            - factor.log_determinant();
        (problem.dimension() == count as usize + 1).then_some(loglik + 0.5 * gain)
    }

    /// Some coefficients, with variances by the moments of the groups' scores there.
    pub(super) fn start(
        &self,
        integrated: &Integrated,
        mut values: Vec<f64>,
    ) -> Result<Vec<f64>, Error> {
        let (sample, graph) = (integrated.rows.rows.pattern(), Graph::new());
        let row = sample.row(&graph);
        let loadings = self
            .effects
            .loadings
            .iter()
            .map(|own| row.all_predictors()[own.predictor].square());
        let kernel = sample.kernel(0.5 * graph.sum(loadings), Order::Hessian);
        let products = sample.total(&kernel, &values).hessian / integrated.observations()?;
        // First, effects that are alike in the directions in which their columns are orthonormal.
        for block in &self.effects.blocks {
            let (first, size) = (block.first, block.size());
            let root = whitening(products.submatrix(first, first, size, size).to_owned());
            let root = root.ok_or_else(|| NoEstimate::IdleEffects {
                group: block.group.clone(),
                terms: block.terms.clone(),
            })?;
            for (row, column) in
                (0..size).flat_map(|row| (0..=row).map(move |column| (row, column)))
            {
                values[block.entry(row, column)] = root[(row, column)];
            }
        }
        let moments = integrated.integral.moments(&values);
        for block in &self.effects.blocks {
            for column in 0..block.size() {
                let [slopes, curvature, squares] =
                    moments[block.grouping][block.first_effect + column];
                // Never so small that it is lost beside a group's own information.
                let variance = (slopes - curvature).max(0.1 * curvature) / squares;
                let deviation = Some(variance.sqrt())
                    .filter(|own| own.is_normal())
                    .unwrap_or(1.0);
                values[block.column(column)]
                    .iter_mut()
                    .for_each(|own| *own *= deviation);
            }
        }
        Ok(values)
    }

    fn first_rule(&self, how: &Estimator) -> Integration {
        let seed = how.seed.unwrap_or(DEFAULT_SEED);
        (self.fixed).unwrap_or_else(|| Integration::first(self.hierarchy.dimensions(), seed))
    }

    /// The maximum of a simulated integral whose covariance is singular, with the parameters that
    /// are held at zero. Simulation's noise would keep a vanishing column of a Cholesky factor
    /// wandering near zero, so Laplace's approximation finds those columns, and the integral's
    /// curvature along them must then agree.
    fn climb_on_boundary(
        &self,
        how: &Estimator,
        laplace: &Integrated,
        constraints: &[Linear],
    ) -> Option<(Vec<usize>, Climbed)> {
        let (blocks, count) = (&self.effects.blocks, laplace.parameters().len());
        let is_simulated = matches!(self.first_rule(how), Integration::Simulation { .. });
        (is_simulated && blocks.iter().any(|own| own.size() > 1)).then_some(())?;
        let quiet = Estimator {
            log: Log::default(),
            ..how.clone()
        };
        let mut near = (quiet.search(&Shared::new(laplace.clone()), constraints))
            .ok()?
            .solution;
        let held = Some(self.settle_boundaries(&mut near).ok()?).filter(|own| !own.is_empty())?;
        let zeros = held.iter().map(|&own| Linear::fixing(own, 0.0, count));
        let from = Integrated {
            start: near.values_at(NEAR_LIMIT).into(),
            curvature: Curvature::Differences,
            ..laplace.clone()
        };
        let climbed = self
            .climb(
                how,
                from,
                &Vec::from_iter(constraints.iter().cloned().chain(zeros)),
            )
            .ok()?;
        let Solution {
            problem, maximum, ..
        } = &climbed.2.solution;
        let at = problem.space.point(&maximum.coordinates);
        let hessian = problem.working.evaluate(&at, Order::Hessian).ok()?.hessian;
        let falls = |column: Range<usize>| {
            !held.contains(&column.start)
                || Cholesky::of_scaled(&hessian.select(&Vec::from_iter(column)), -1.0).is_some()
        };
        let mut columns = blocks
            .iter()
            .flat_map(|own| (0..own.size()).map(|at| own.column(at)));
        columns.all(falls).then_some((held, climbed))
    }

    /// The maximum by the fixed rule, or by ever finer ones until it stands still.
    fn climb(
        &self,
        how: &Estimator,
        laplace: Integrated,
        constraints: &[Linear],
    ) -> Result<Climbed, Error> {
        let (dimensions, count) = (self.hierarchy.dimensions(), laplace.parameters().len());
        let mut integration = self.first_rule(how);
        self.require_memory(integration, count)?;
        let mut model = self.by(&laplace, integration);
        model.approach = match integration {
            Integration::Quadrature { .. } => Some(Vec::new()),
            Integration::Simulation { seed, .. } => {
                Some(Integration::Simulation { draws: 64, seed }.rules(dimensions))
            }
            _ => None,
        };
        let mut found = how.search(&Shared::new(model.clone()), constraints);
        while self.fixed.is_none() {
            let Some(next) = integration.finer(dimensions) else {
                let mut found = found?;
                found.warnings.push(unsettled_warning(integration));
                return Ok((integration, Shared::new(model), found));
            };
            self.require_memory(next, count)?;
            let mut finer = self.by(&laplace, next);
            match &found {
                Ok(found) if stands_still(&found.solution, &finer, integration) => break,
                Ok(found) => finer.start = found.solution.values_at(NEAR_LIMIT).into(),
                // A coarse rule can make a maximum vanish, but a second failure is the data's.
                Err(Error::NoEstimate(_)) if model.approach.is_some() => {}
                Err(_) => break,
            }
            let again = match found {
                Ok(earlier) => how.search_near(&Shared::new(finer.clone()), constraints, earlier),
                Err(_) => how.search(&Shared::new(finer.clone()), constraints),
            };
            (integration, model, found) = (next, finer, again);
        }
        Ok((integration, Shared::new(model), found?))
    }

    pub(super) fn by(&self, laplace: &Integrated, integration: Integration) -> Integrated {
        let rules: Vec<Rule> = integration.rules(self.hierarchy.dimensions());
        let is_coarse = self.fixed.is_some() || laplace.curvature == Curvature::Differences;
        Integrated {
            curvature: if is_coarse && !rules.is_empty() {
                Curvature::Differences
            } else {
                Curvature::Own
            },
            ..laplace.by(&rules)
        }
    }

    /// Holds each column of a Cholesky factor that has vanished at zero, and gives their parameters.
    fn settle_boundaries(&self, solution: &mut Solution<'static>) -> Result<Vec<usize>, Error> {
        let Solution {
            problem, maximum, ..
        } = solution;
        let values = problem.parameters(&maximum.coordinates);
        let is_zero = |own: usize| {
            let mut gradient = unit(own, values.len());
            problem.basis.function_to_working(&mut gradient);
            let spread = maximum
                .information
                .spread_along(&problem.space.gradient(&gradient));
            values[own].powi(2) < AT_ZERO.powi(2) * dot(&spread, &spread)
        };
        let columns = (self.effects.blocks.iter())
            .flat_map(|own| (0..own.size()).map(|column| own.column(column)));
        let zeros: Vec<_> = columns
            .filter(|own| own.clone().all(is_zero))
            .flatten()
            .collect();
        if !zeros.is_empty() {
            for &own in &zeros {
                let _ = problem.restrict(&Linear::fixing(own, 0.0, values.len()));
            }
            let iterations = maximum.iterations;
            *maximum = problem.local_maximum(problem.coordinates(&values))?;
            maximum.iterations += iterations;
        }
        Ok(zeros)
    }
}

/// How far towards a limit a search begins. From much further it could not tell the way back.
pub(super) const NEAR_LIMIT: f64 = 4.0;

/// The lower triangular `T` for which columns with these cross products, times `T`, are orthonormal.
fn whitening(products: Mat<f64>) -> Option<Mat<f64>> {
    let size = products.nrows();
    let reversed = Mat::from_fn(size, size, |i, j| products[(size - 1 - i, size - 1 - j)]);
    let factor = Cholesky::new(reversed.as_ref()).filter(|own| own.smallest_pivot() > 1e-14)?;
    let upper = factor.inverse_root();
    Some(Mat::from_fn(size, size, |i, j| {
        upper[(size - 1 - i, size - 1 - j)]
    }))
}

/// Whether a finer rule leaves the maximum, its height and its standard errors where they are.
fn stands_still(solution: &Solution<'_>, finer: &Integrated, by: Integration) -> bool {
    let Solution {
        problem,
        maximum,
        limit,
    } = solution;
    let (mut finer, [distance, height]) = (Shared::new(finer.clone()), by.tolerances());
    if let Some(limiting) = limit.as_ref().and_then(|limit| finer.limiting(limit)) {
        finer = limiting;
    }
    let working = finer.rebased(&problem.basis).unwrap_or(finer);
    let there = problem
        .over(working)
        .compact_curvature(&maximum.coordinates);
    let Some(information) = Cholesky::of_scaled(&there.hessian, -1.0) else {
        return false;
    };
    let (step, variances) = (
        information.solve(&there.gradient),
        [&information, &maximum.information].map(Cholesky::inverse),
    );
    let is_still = |own: usize| {
        let [finer, present] = variances
            .each_ref()
            .map(|variances| variances[(own, own)].sqrt());
        step[own].abs() <= distance * finer && (finer - present).abs() <= distance * finer
    };
    (0..step.len()).all(is_still) && (there.value - maximum.value).abs() <= height
}

fn unsettled_warning(integration: Integration) -> Warning {
    let message = format!(
        "the integral is {integration}, the finest that is tried, and could not be shown to have settled; see whether other {NODES} move the estimates, or use fewer random effects"
    );
    Warning::new(WarningCode::Unchecked, message)
}

fn boundary_warning(estimate: &Estimate) -> Option<Warning> {
    let (components, values) = (estimate.components(), estimate.values());
    let is_singular = |own: &&super::Component| {
        own.earlier == own.later && values[own.block.entry(own.later, own.later)] == 0.0
    };
    let singular = components.iter().find(is_singular)?;
    let names = components
        .iter()
        .filter(|own| own.is_at_boundary(values))
        .map(|own| own.name());
    let names: Vec<_> = names.collect();
    let message = match &names[..] {
        [] => format!(
            "the effects of `{}` vary in fewer directions than they number",
            singular.block.group
        ),
        [_] => format!("{} is at the end of its range", listed(&names)),
        _ => format!("{} are at the ends of their ranges", listed(&names)),
    };
    let message = format!(
        "{message}, so the estimates are those of the simpler model there; a profile says how far from it the data allow"
    );
    Some(Warning::new(WarningCode::Boundary, message).terms(&names))
}
