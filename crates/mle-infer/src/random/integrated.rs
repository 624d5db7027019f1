//! The likelihood with its random effects integrated out, as the estimator sees it.

use std::ops::Range;
use std::sync::Arc;

use faer::Mat;
use mle_dist::{Equation, Order, Parameter, Totals};
use mle_groups::random::{Integral, Rule, Wanted};
use mle_optim::linalg::{Symmetric, add_multiple};

use super::components::Component;
use super::restricted::Restriction;
use super::terms::Block;
use crate::estimate::basis::Basis;
use crate::estimate::limit::{Clue, Edges, Limit};
use crate::estimate::space::{Linear, Space};
use crate::likelihood::{Incumbent, LogLikelihood, Shared, Start, Traits};
use crate::progress::Task;
use crate::row_sum::RowSum;
use crate::{Error, Names};

/// The share of a standard error by which a parameter moves, where a Hessian is a difference.
const STEP: f64 = 1e-3;

/// A family's likelihood with its random effects integrated out.
#[derive(Clone, Debug)]
pub(crate) struct Integrated {
    /// The rows in the order of their groups, under the family with every effect at zero. They
    /// give the basis and the limits, which are the same at any effects.
    pub(super) rows: RowSum<'static>,
    pub(super) integral: Integral<'static>,
    pub(super) blocks: Arc<[Block]>,
    /// The weight of each top group.
    pub(super) weights: Arc<[f64]>,
    pub(super) curvature: Curvature,
    pub(super) restriction: Option<Restriction>,
    /// Where a search begins, in the user's parameters.
    pub(super) start: Arc<[f64]>,
    /// Cheaper rules for the first part of a search from there. No rules are Laplace's.
    pub(super) approach: Option<Vec<Rule>>,
    pub(super) basis: Option<Arc<Basis>>,
    pub(super) task: Option<Arc<Task>>,
}

/// Where a Hessian comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Curvature {
    /// From the integral.
    Own,
    /// From differences of the gradient, since a fixed rule may be too coarse to give its own.
    Differences,
    /// From whatever is quick and near.
    Rough,
}

impl Integrated {
    fn over(&self, rows: RowSum<'static>) -> Self {
        Self {
            integral: self.integral.over(super::unweighted(&rows)),
            rows,
            ..self.clone()
        }
    }

    /// The model in a limit, if that suits it.
    pub(super) fn in_limit(&self, limit: &Limit) -> Option<Self> {
        Some(self.over(self.rows.in_limit(limit)?))
    }

    /// The same by other rules, with a Hessian of its own.
    pub(super) fn by(&self, rules: &[Rule]) -> Self {
        Self {
            integral: self.integral.by(rules),
            curvature: Curvature::Own,
            approach: None,
            ..self.clone()
        }
    }

    fn totals(&self, at: &[f64], wanted: Wanted) -> Totals {
        self.task.iter().for_each(|task| task.advance(1));
        let mut totals = self.integral.evaluate(at, wanted);
        if let Some(restriction) = &self.restriction {
            restriction.add_to(&mut totals, self, at, wanted == Wanted::RoughHessian);
        }
        totals
    }

    fn by_differences(&self, at: &[f64]) -> Totals {
        let mut totals = self.totals(at, Wanted::Hessian);
        let mut halves = Mat::zeros(at.len(), at.len());
        for parameter in (0..at.len()).filter(|&own| totals.hessian[(own, own)] != 0.0) {
            let step = STEP / totals.hessian[(parameter, parameter)].abs().sqrt();
            for sign in [1.0, -1.0] {
                let mut there = at.to_vec();
                there[parameter] += sign * step;
                let gradient = self.totals(&there, Wanted::Gradient).gradient;
                add_multiple(
                    halves.col_as_slice_mut(parameter),
                    0.25 * sign / step,
                    &gradient,
                );
            }
        }
        totals.hessian = &halves + halves.transpose();
        totals
    }
}

impl LogLikelihood for Integrated {
    fn parameters(&self) -> &[Parameter] {
        self.rows.parameters()
    }

    fn names(&self) -> Names {
        let parameters = self.parameters();
        Names::of(parameters).with(Component::all(&self.blocks, &parameters[0].equation))
    }

    fn traits(&self) -> Traits {
        Traits {
            is_streamed: self.integral.follows(),
            has_few_units: true,
            ..Traits::new(self.weights.len(), self.rows.traits().modality)
        }
    }

    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error> {
        let Totals {
            value,
            gradient,
            hessian,
        } = match (order, self.curvature) {
            (Order::Hessian, Curvature::Differences) => self.by_differences(at),
            (Order::Hessian, Curvature::Rough) => self.totals(at, Wanted::RoughHessian),
            _ => self.totals(at, order.into()),
        };
        let hessian = hessian.into();
        Ok(Totals {
            value,
            gradient,
            hessian,
        })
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
        if let Some(rules) = &self.approach {
            let simpler = self.by(rules);
            return Ok(Start::MaximumOf(Shared::new(simpler)));
        }
        let mut start = self.start.to_vec();
        self.basis
            .iter()
            .for_each(|basis| basis.to_working(&mut start));
        Ok(Start::At(start))
    }

    /// Those of the family that do not rest on its rows' being independent.
    fn other_starts(&self, best: &Incumbent<'_>) -> Result<Vec<Start<'_>>, Error> {
        let mut starts = self.rows.other_starts(best)?;
        starts.retain(|own| matches!(own, Start::Holding(_) | Start::Random(_)));
        Ok(starts)
    }

    fn scores(
        &self,
        at: &[f64],
        groups: &[u32],
        wanted: Range<usize>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let has_units = self.integral.hierarchy().is_nested();
        Ok(has_units.then(|| self.integral.scores(at, groups, wanted)))
    }

    fn reweighted<'s>(&self, mut multiples: Vec<f64>) -> Option<Shared<'s>> {
        (multiples.iter_mut().zip(&*self.weights))
            .for_each(|(multiple, weight)| *multiple *= weight);
        let weights = Arc::<[f64]>::from(multiples);
        self.integral.hierarchy().is_nested().then(|| {
            Shared::new(Self {
                integral: self.integral.weighted(Arc::clone(&weights)).following(),
                weights,
                task: None,
                ..self.clone()
            })
        })
    }

    fn with_rough_hessian<'s>(&self) -> Option<Shared<'s>> {
        let is_dear =
            self.integral.hierarchy().has_dear_factor() || self.curvature == Curvature::Differences;
        let curvature = Curvature::Rough;
        is_dear.then(|| {
            Shared::new(Self {
                curvature,
                ..self.clone()
            })
        })
    }

    /// Each column of a Cholesky factor has the sign that makes its diagonal positive.
    fn mirrored(&self, values: &[f64]) -> Option<Vec<f64>> {
        let mut mirrored = values.to_vec();
        for block in self.blocks.iter() {
            let columns = (0..block.size()).map(|own| block.column(own));
            for column in columns.filter(|own| values[own.start] < 0.0) {
                mirrored[column].iter_mut().for_each(|own| *own = -*own);
            }
        }
        (mirrored != values).then_some(mirrored)
    }

    fn basis(&self, _: Option<&dyn LogLikelihood>) -> Result<Option<Basis>, Error> {
        self.rows.basis(None)
    }

    fn rebased<'s>(&self, basis: &Arc<Basis>) -> Option<Shared<'s>> {
        Some(Shared::new(Self {
            basis: Some(Arc::clone(basis)),
            ..self.over(self.rows.in_basis(basis))
        }))
    }

    /// A variance can grow for ever, which has no limiting model.
    fn edges(&self) -> Edges {
        match self.rows.edges() {
            Edges::None => Edges::None,
            _ => Edges::Several,
        }
    }

    fn limit<'s>(
        &self,
        space: &Space,
        clue: Clue<'_>,
    ) -> Result<Option<(Limit, Shared<'s>)>, Error> {
        // With every effect at zero no row depends on the loadings, but the integral does.
        let (mut space, count) = (space.clone(), self.parameters().len());
        for own in self.blocks.iter().flat_map(Block::parameters) {
            let _ = space.restrict(Linear::fixing(own, 0.0, count), |_| 1.0);
        }
        let found = self.rows.recession(&space, clue)?;
        Ok(found.map(|(limit, rows)| (limit, Shared::new(self.over(rows)))))
    }

    fn limiting<'s>(&self, limit: &Limit) -> Option<Shared<'s>> {
        self.in_limit(limit).map(Shared::new)
    }

    fn is_at_limit(&self, limit: &Limit, at: &[f64]) -> Result<bool, Error> {
        self.rows.is_at_limit(limit, at)
    }
}
