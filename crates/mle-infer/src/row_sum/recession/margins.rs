//! Every margin of a model's rows, and what a direction to infinity may do to each.

use mle_dist::{Boundary, Family, Likelihood, Margin, Order, Regressors, Row, Rows, Sample};
use mle_expr::Expr;
use mle_optim::linalg::Symmetric;

use crate::Error;
use crate::estimate::limit::{Boundaries, StandIn};
use crate::row_sum::compact;

/// A row this near its log-density at a boundary has as good as reached it.
const AT_BOUNDARY: f64 = 1e-6;
/// A margin with a slope below this may be one that has run off.
const NO_PULL: f64 = 1e-9;
/// A row whose slope and curvature along a margin are both below this does not depend on it.
const NO_INFLUENCE: f64 = 1e-30;

/// What a direction may do to one margin of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Freedom {
    /// Anything, for the row does not depend on it.
    Idle,
    Held,
    Up,
    Down,
}

impl Freedom {
    const IDLE: f64 = 2.0;
    const HELD: f64 = 0.0;

    fn from_code(code: f64) -> Self {
        match code {
            1.0 => Self::Up,
            -1.0 => Self::Down,
            Self::IDLE => Self::Idle,
            _ => Self::Held,
        }
    }

    /// The way that the margin may move, or zero.
    pub(super) fn sign(self) -> f64 {
        match self {
            Self::Up => 1.0,
            Self::Down => -1.0,
            Self::Idle | Self::Held => 0.0,
        }
    }
}

/// For each margin, each row's freedom.
pub(super) type Freedoms = Vec<Vec<Freedom>>;

/// The family's margins, then one that is closed for each predictor that is in none of them.
pub(super) struct Margins<'g> {
    row: Row<'g>,
    list: Vec<Margin<'g>>,
    declared: usize,
    /// For each margin, the predictors in it with their multiples.
    terms: Vec<Vec<(usize, Expr<'g>)>>,
}

impl<'g> Margins<'g> {
    pub(super) fn of(family: &dyn Family, row: Row<'g>) -> Self {
        let predictors = row.all_predictors();
        let terms_of = |margin: &Margin<'g>| -> Vec<_> {
            let multiples = predictors.iter().map(|&p| margin.value.derivative(p));
            let terms = multiples.enumerate();
            terms.filter(|(_, multiple)| !multiple.is_zero()).collect()
        };
        let mut list = family.margins(&row);
        let declared = list.len();
        let used: Vec<_> = list.iter().flat_map(terms_of).map(|term| term.0).collect();
        for index in (0..predictors.len()).filter(|index| !used.contains(index)) {
            let informs = family.informs(&row, index).unwrap_or(row.constant(1.0));
            let value = informs.select(predictors[index], 0.0);
            list.push(Margin::open_where(row.constant(0.0), value));
        }
        Self {
            terms: list.iter().map(terms_of).collect(),
            row,
            list,
            declared,
        }
    }

    /// The change in each margin, as a function of the changes in the predictors.
    pub(super) fn changes(&self) -> Vec<Expr<'g>> {
        let predictors = self.row.all_predictors();
        (0..self.list.len())
            .map(|margin| self.along(margin, |index| predictors[index]))
            .collect()
    }

    /// The changes in the family's own margins that compare predictors with one another.
    pub(super) fn comparisons(&self, stand_ins: &[StandIn]) -> Vec<Expr<'g>> {
        let compares = |terms: &[(usize, Expr<'g>)]| {
            terms
                .iter()
                .any(|term| stand_ins[term.0] == StandIn::Compared)
        };
        let changes = self.changes().into_iter().zip(&self.terms[..self.declared]);
        changes
            .filter_map(|(change, terms)| compares(terms).then_some(change))
            .collect()
    }

    /// The sum over a margin's predictors of the multiple times `part`.
    fn along(&self, margin: usize, part: impl Fn(usize) -> Expr<'g>) -> Expr<'g> {
        let terms = self.terms[margin].iter();
        let products = terms.map(|&(index, multiple)| multiple.select(multiple * part(index), 0.0));
        self.row.graph().sum(products)
    }

    /// How each predictor stands in for infinity.
    pub(super) fn stand_ins(&self, likelihood: &Likelihood<'_>) -> Vec<StandIn> {
        let (sample, equations) = (likelihood.sample(), likelihood.equations());
        let alternative_of = |index: usize| {
            let equation = &equations[sample.equation_of(index)];
            let is_own = equations[0].regressors == Regressors::Attributes
                && equation.regressors == Regressors::Part(1);
            let mut names = sample.shape().outcomes.iter();
            names.position(|name| is_own && *name == equation.name)
        };
        let stand_in = |(index, boundary): (usize, &Option<Boundary>)| {
            let mut own = self.terms[..self.declared]
                .iter()
                .filter(|terms| terms.iter().any(|term| term.0 == index));
            match own.clone().count() {
                _ if boundary.is_some() => StandIn::Boundary,
                0 => StandIn::Nowhere,
                _ if own.any(|terms| terms.len() > 1) => {
                    alternative_of(index).map_or(StandIn::Compared, StandIn::AddedTo)
                }
                _ => StandIn::Alone,
            }
        };
        boundaries(likelihood)
            .iter()
            .enumerate()
            .map(stand_in)
            .collect()
    }

    /// The freedoms that a climb to the working parameters `at` suggests.
    ///
    /// A margin that runs off is positive by then, so the negative ones are held. That leaves the
    /// programme few dimensions. If the climb had not got that far, a later round makes up for it.
    pub(super) fn freedoms_at(
        &self,
        likelihood: &Likelihood<'_>,
        sample: &Sample<'_>,
        at: &[f64],
        allowed: Boundaries<'_>,
    ) -> Freedoms {
        let (family, predictors) = (likelihood.family(), self.row.all_predictors());
        let (log_density, boundaries) = (family.log_density(&self.row), boundaries(likelihood));
        let mut sample = sample.clone();
        let code = |(index, margin): (usize, &Margin<'g>)| {
            let by = |of: Expr<'g>| self.along(index, |p| of.derivative(predictors[p]));
            let slope = by(log_density);
            let rises = margin.open & (margin.value.gt(0.0) | slope.abs().lt(NO_PULL));
            let is_dead = slope.abs().lt(NO_INFLUENCE) & by(slope).abs().lt(NO_INFLUENCE);
            let mut code = rises.select(1.0, is_dead.select(Freedom::IDLE, Freedom::HELD));
            if let [(p, multiple)] = self.terms[index][..]
                && let Some(Boundary { sign, .. }) = boundaries[p]
            {
                let mut there = predictors.to_vec();
                there[p] = self.row.constant(sign * StandIn::TO_BOUNDARY);
                let gap = family.log_density(&self.row.with_predictors(&there)) - log_density;
                let mut goes = (sign * predictors[p]).gt(0.5 * StandIn::TO_BOUNDARY);
                if !matches!(allowed, Boundaries::Kept) {
                    // A row that is certain for other reasons keeps the freedom that it has.
                    let runs_off = margin.open & (sign * multiple).lt(0.0) & margin.value.gt(0.0);
                    goes = goes | (gap.abs().lt(AT_BOUNDARY) & !runs_off);
                }
                if let Boundaries::Approached(step) = allowed {
                    let moves = sample.without_offsets().evaluate(&[predictors[p]], step);
                    let column = sample.add_scratch(self.row.graph(), moves.concat());
                    goes = goes | (sign * column).gt(0.3);
                }
                code = goes.select(multiple.gt(0.0).select(sign, -sign), code);
            }
            self.where_it_applies(index, code)
        };
        let codes: Vec<_> = self.list.iter().enumerate().map(code).collect();
        freedoms(&sample, &codes, at)
    }

    /// The freedoms under which only the open margins that `direction` raises may move.
    pub(super) fn freedoms_along(&self, sample: &Sample<'_>, direction: &[f64]) -> Freedoms {
        let code = |(index, change): (usize, Expr<'g>)| {
            let rises = self.list[index].open & change.gt(0.0);
            self.where_it_applies(index, rises.select(1.0, Freedom::HELD))
        };
        let codes: Vec<_> = self.changes().into_iter().enumerate().map(code).collect();
        freedoms(&sample.without_offsets(), &codes, direction)
    }

    fn where_it_applies(&self, margin: usize, code: Expr<'g>) -> Expr<'g> {
        let sizes = self.terms[margin].iter().map(|term| term.1.abs());
        self.row.graph().sum(sizes).select(code, Freedom::IDLE)
    }

    /// For each column, the sign of a move that no row objects to, or zero. The answer is right
    /// for columns of one sign, such as dummies, and only a guess for the others.
    pub(super) fn unopposed_columns(&self, rows: &Rows<'_>) -> Result<Vec<f64>, Error> {
        let (sample, graph, zero) = (rows.pattern(), self.row.graph(), self.row.constant(0.0));
        let against = |sign: f64| {
            let objections = |predictor| {
                let margins = self.list.iter().zip(&self.terms);
                graph.sum(margins.flat_map(|(margin, terms)| {
                    let own = terms.iter().filter(move |term| term.0 == predictor);
                    own.map(move |&(_, by)| margin.open.select((sign * by).lt(0.0), by.abs()))
                }))
            };
            let kernel = sample.kernel_of_parts(zero, Order::Gradient, objections, |_, _| zero);
            let nowhere = vec![0.0; sample.parameters()];
            compact::total_over(rows, &kernel, &nowhere).map(|totals| totals.gradient)
        };
        let (up, down) = (against(1.0)?, against(-1.0)?);
        let sign = |(&up, &down): (&f64, &f64)| match (up == 0.0, down == 0.0) {
            (true, false) => down.signum(),
            (false, true) => -up.signum(),
            _ => 0.0,
        };
        Ok(up.iter().zip(&down).map(sign).collect())
    }

    /// The cross products of the held margins, as functions of the parameters.
    pub(super) fn held_products(&self, sample: &Sample<'_>, freedoms: &Freedoms) -> Symmetric {
        let mut sample = sample.clone();
        let is_held = |freedom: &Freedom| f64::from(*freedom == Freedom::Held);
        let masks: Vec<_> = freedoms
            .iter()
            .map(|freedoms| {
                sample.add_scratch(
                    self.row.graph(),
                    freedoms.iter().map(is_held).collect::<Vec<_>>(),
                )
            })
            .collect();
        let product = |a, b| {
            let margins = self.terms.iter().zip(&masks);
            self.row.graph().sum(margins.filter_map(|(terms, &mask)| {
                let multiple = |of| terms.iter().find(|term| term.0 == of).map(|term| term.1);
                Some(mask * multiple(a)? * multiple(b)?)
            }))
        };
        let zero = self.row.constant(0.0);
        let kernel = sample.kernel_of_parts(zero, Order::Hessian, |_| zero, product);
        let nowhere = vec![0.0; sample.parameters()];
        compact::total(&sample, &kernel, &nowhere).hessian
    }
}

fn freedoms(sample: &Sample<'_>, codes: &[Expr<'_>], at: &[f64]) -> Freedoms {
    let weights = sample.weights();
    let freedom = |(row, code)| match weights {
        Some(weights) if weights[row] == 0.0 => Freedom::Idle,
        _ => Freedom::from_code(code),
    };
    let margins = sample.evaluate(codes, at).into_iter();
    margins
        .map(|codes| codes.into_iter().enumerate().map(freedom).collect())
        .collect()
}

/// Each predictor's boundary, if it has one.
pub(super) fn boundaries(likelihood: &Likelihood<'_>) -> Vec<Option<Boundary>> {
    let (sample, equations) = (likelihood.sample(), likelihood.equations());
    (0..sample.predictors())
        .map(|predictor| equations[sample.equation_of(predictor)].boundary)
        .collect()
}
