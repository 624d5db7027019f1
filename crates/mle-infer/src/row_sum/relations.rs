//! The dependences among the fitted regressors, and the rows that break them.
//!
//! A term that is omitted as collinear leaves a direction in which the parameters can move without
//! changing any fitted row. A new row that does change along it has no estimate.

use mle_dist::{Equation, Regressors, Role, Sample};
use mle_expr::Graph;
use serde::{Deserialize, Serialize};

use super::recession::Moves;
use crate::estimate::problem::Problem;
use crate::estimate::space::{Linear, Space};
use crate::vector::scatter;
use crate::{Error, Fit};

/// A change in a row that is this small beside its terms is rounding error.
const TOLERANCE: f64 = 1e-9;

/// The direction that one collinear term leaves free, in the user's parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Relation {
    pub(crate) omitted: usize,
    /// The parameters that move, and by how much.
    pub(crate) steps: Vec<(usize, f64)>,
}

impl Relation {
    /// One for each collinear term of a problem that was made with these `constraints`.
    pub(crate) fn all(problem: &Problem<'_>, constraints: &[Linear]) -> Vec<Self> {
        if problem.collinear.is_empty() {
            return Vec::new();
        }
        let mut open = problem.clone();
        open.space = Space::whole(problem.working.parameters().len());
        for constraint in constraints {
            let _ = open.restrict(constraint);
        }
        let relation = |&omitted: &usize| {
            let free = open.space.free().iter();
            let unit: Vec<_> = free.map(|&own| f64::from(own == omitted)).collect();
            let mut direction = open.space.direction(&unit);
            open.basis.to_user(&mut direction);
            // On a common scale, no relation hides another in a mixture of them.
            let size = open.basis.size_of(&direction);
            let scale = if size > 0.0 { size } else { 1.0 };
            let steps = direction.into_iter().map(|step| step / scale).enumerate();
            let steps = steps.filter(|&(_, step)| step != 0.0).collect();
            Self { omitted, steps }
        };
        problem.collinear.iter().map(relation).collect()
    }

    /// Whether it suits a model with this many parameters.
    pub(crate) fn fits(&self, count: usize) -> bool {
        self.omitted < count && self.steps.iter().all(|&(moved, _)| moved < count)
    }
}

impl Fit {
    /// Whether the parameter at a position is omitted as collinear, or helps to explain one that is.
    pub fn is_confounded(&self, position: usize) -> bool {
        let mut steps = self.relations.iter().flat_map(|own| &own.steps);
        steps.any(|&(moved, _)| moved == position)
    }

    /// The predictors of a [sample](Self::sample) that the fit leaves open in some rows, and those
    /// rows. Their regressors break the dependence that made one of the `omitted` parameters
    /// collinear, so their values rest on its placeholder and are no estimates.
    pub fn open_predictors(
        &self,
        sample: &Sample<'_>,
        omitted: &[usize],
    ) -> Result<Vec<(usize, Vec<bool>)>, Error> {
        let Some((_, fitted)) = self.fitted()? else {
            return self.open_among_columns(sample, omitted);
        };
        // Absorbed effects have dependences of their own, and share in those of their equation.
        let (mut open, rows) = (
            self.open_among_columns(sample, omitted)?,
            fitted.open_rows(sample),
        );
        open.retain(|own| own.0 != 0);
        open.extend(rows.contains(&true).then_some((0, rows)));
        Ok(open)
    }

    fn open_among_columns(
        &self,
        sample: &Sample<'_>,
        omitted: &[usize],
    ) -> Result<Vec<(usize, Vec<bool>)>, Error> {
        if omitted.is_empty() {
            return Ok(Vec::new());
        }
        let mut mixture = vec![0.0; sample.parameters()];
        for (relation, share) in self.relations.iter().zip(scatter(self.relations.len(), 4)) {
            if omitted.contains(&relation.omitted) {
                for &(moved, step) in &relation.steps {
                    mixture[moved] += share * step;
                }
            }
        }
        let (family, graph, bare) = (self.family()?, Graph::new(), sample.without_offsets());
        let (equations, row) = (family.equations(bare.shape()), bare.row(&graph));
        let equation = |predictor: usize| -> &Equation { &equations[bare.equation_of(predictor)] };
        let mut functions = row.all_predictors().to_vec();
        // Cut points act as the first equation's intercept, so only its distance from them counts.
        let is_cut = |&own: &usize| matches!(equation(own).regressors, Regressors::CutPoints(_));
        for (rank, cut) in (0..functions.len()).filter(is_cut).enumerate() {
            if rank == 0 {
                functions[0] = functions[0] - functions[cut];
            }
            functions[cut] = graph.constant(0.0);
        }
        // So does a baseline hazard at each time.
        if let [index, baselines @ ..] = &mut functions[..]
            && family.is_partial()
            && !baselines.is_empty()
        {
            baselines.iter_mut().for_each(|own| *own = *own + *index);
            *index = graph.constant(0.0);
        }
        if bare.shape().has(&Role::Available(0)) {
            for (predictor, function) in functions.iter_mut().enumerate() {
                if let Some(is_offered) = family.informs(&row, predictor) {
                    *function = is_offered.select(*function, 0.0);
                }
            }
        }
        let moves = Moves::of(&bare, &functions, &mixture);
        let rows_of = |predictor| {
            let is_open = |row| moves.beyond(TOLERANCE, predictor, row) != 0.0;
            let rows: Vec<_> = (0..bare.rows()).map(is_open).collect();
            rows.contains(&true).then_some((predictor, rows))
        };
        Ok((0..functions.len()).filter_map(rows_of).collect())
    }
}
