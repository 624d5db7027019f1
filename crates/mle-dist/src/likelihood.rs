//! A family joined to data: the log-likelihood and its derivatives at any parameter value.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use mle_expr::{Expr, Graph};

use crate::View;
use crate::engine::Signature;
use crate::{
    Builder, Combination, Equation, Error, Family, INTERCEPT, IntoFamily, Kernel, Order, Parameter,
    PassError, Regressors, ResponseKind, Row, Rows, Sample, Start, Totals,
};

/// A family joined to data. It clones cheaply, sharing its columns and compiled code.
#[derive(Clone, Debug)]
pub struct Likelihood<'a> {
    family: Arc<dyn Family>,
    sample: Sample<'a>,
    parameters: Arc<[Parameter]>,
    kernels: Arc<Kernels>,
    /// The sum of the terms that no parameter enters.
    constant: Arc<OnceLock<f64>>,
}

/// Each is compiled when it is first needed.
#[derive(Debug, Default)]
struct Kernels {
    by_order: [OnceLock<Kernel>; 3],
    outer_product: OnceLock<Kernel>,
    constant: OnceLock<Kernel>,
}

impl Kernels {
    /// The kernels of a likelihood that this thread built lately, if one was the same model. A loop
    /// of small fits would otherwise spend a tenth of its time compiling them again.
    fn of(family: &Arc<dyn Family>, sample: &Sample<'_>) -> Arc<Self> {
        const REMEMBERED: usize = 6;
        type Compiled = (Arc<dyn Family>, Signature, Arc<Kernels>);
        thread_local! {
            static RECENT: RefCell<Vec<Compiled>> = const { RefCell::new(Vec::new()) };
        }
        let signature = sample.signature();
        RECENT.with_borrow_mut(|recent| {
            let known = recent
                .iter()
                .position(|(known, of, _)| Arc::ptr_eq(known, family) && *of == signature);
            let entry = known.map_or_else(
                || (Arc::clone(family), signature, Arc::default()),
                |index| recent.remove(index),
            );
            recent.insert(0, entry);
            recent.truncate(REMEMBERED);
            Arc::clone(&recent[0].2)
        })
    }
}

impl<'a> Likelihood<'a> {
    /// Starts to build a likelihood of this family.
    pub fn of(family: impl IntoFamily) -> Builder<'a> {
        Builder::new(family.into_family())
    }

    /// The likelihood, if every row is in the family's support.
    pub(crate) fn checked(
        family: Arc<dyn Family>,
        sample: Sample<'a>,
        parameters: Vec<Parameter>,
    ) -> Result<Self, Error> {
        let graph = Graph::new();
        let support = family.support(&sample.row(&graph));
        let failures: Vec<_> = support
            .iter()
            .map(|requirement| !requirement.holds)
            .collect();
        if let Some((failed, row)) = sample.first_row_where(&failures, &[]) {
            let (role, expected) = (support[failed].role.clone(), support[failed].expected);
            let value = sample.column(&role).map_or(f64::NAN, |data| data.at(row));
            return Err(Error::OutsideSupport {
                family: family.name().to_owned(),
                role,
                row,
                value,
                expected,
            });
        }
        Ok(Self {
            kernels: Kernels::of(&family, &sample),
            family,
            sample,
            parameters: parameters.into(),
            constant: Arc::default(),
        })
    }

    /// The family.
    pub fn family(&self) -> &Arc<dyn Family> {
        &self.family
    }

    /// The rows.
    pub fn sample(&self) -> &Sample<'a> {
        &self.sample
    }

    /// The names of the parameters, in the order of every vector and matrix.
    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// The model's equations.
    pub fn equations(&self) -> Vec<Equation> {
        self.family.equations(self.sample.shape())
    }

    /// The same model over a changed [`sample`](Self::sample): other weights, offsets or basis,
    /// or some of the rows. Its values are not checked again.
    pub fn over(&self, sample: Sample<'a>) -> Self {
        let kernels = if sample.runs_kernels_of(&self.sample) {
            Arc::clone(&self.kernels)
        } else {
            Arc::default()
        };
        Self {
            family: Arc::clone(&self.family),
            parameters: Arc::clone(&self.parameters),
            sample,
            kernels,
            constant: Arc::default(),
        }
    }

    /// The same rows and parameters under another family with the same predictors. The values are
    /// not checked again.
    pub fn with_family(&self, family: impl IntoFamily) -> Self {
        Self {
            family: family.into_family(),
            kernels: Arc::default(),
            constant: Arc::default(),
            ..self.clone()
        }
    }

    /// A model of more predictors, and so of `more` parameters, whose rows are these. The values
    /// are not checked again.
    pub fn extended(
        &self,
        family: impl IntoFamily,
        sample: Sample<'a>,
        more: &[Parameter],
    ) -> Self {
        Self {
            sample,
            parameters: [&self.parameters, more].concat().into(),
            ..self.with_family(family)
        }
    }

    /// The same model with its parameters' names changed.
    pub fn renamed(mut self, change: impl FnOnce(&mut [Parameter])) -> Self {
        change(Arc::make_mut(&mut self.parameters));
        self
    }

    /// The null model: each equation that has terms is reduced to an intercept and its offset,
    /// or to the offset alone where the family allows it no intercept. The covariance of a choice
    /// model stays at its start, since constants alone cannot identify it.
    pub fn null_model(&self) -> Self {
        self.null_model_over(&self.sample.clone().into()).0
    }

    /// The [null model](Self::null_model) of some rows of this model, and those rows under it.
    pub fn null_model_over(&self, rows: &Rows<'a>) -> (Self, Rows<'a>) {
        let equations = self.equations();
        let (mut kept, mut parameters, mut held) = (Vec::new(), Vec::new(), Vec::new());
        for predictor in 0..self.sample.predictors() {
            let equation = &equations[self.sample.equation_of(predictor)];
            let Some(&first) = self.sample.parameters_of(predictor).first() else {
                continue;
            };
            let term = match equation.regressors {
                Regressors::PartWithoutIntercept(_) | Regressors::Attributes => continue,
                Regressors::Scalars(_) if self.family.response() == ResponseKind::Choice => {
                    held.push(predictor);
                    continue;
                }
                Regressors::Part(_)
                | Regressors::Selection
                | Regressors::Membership
                | Regressors::Constant => INTERCEPT,
                Regressors::Scalars(_) | Regressors::CutPoints(_) => &self.parameters[first].term,
            };
            kept.push(predictor);
            parameters.push(Parameter {
                equation: equation.name.clone(),
                term: term.to_owned(),
            });
        }
        let graph = Graph::new();
        let rules = self.family.start(&self.sample.row(&graph));
        let held: Vec<_> = (held.into_iter())
            .filter_map(|predictor| match rules.get(predictor) {
                Some(&Start::At(level)) => Some((predictor, level)),
                _ => None,
            })
            .collect();
        let rows = (held.into_iter()).fold(
            rows.view(View::WithoutSlopes(kept)),
            |rows, (predictor, level)| rows.view(View::Offset(predictor, level)),
        );
        let sample = rows.pattern().clone();
        let null = Self {
            family: Arc::clone(&self.family),
            kernels: Kernels::of(&self.family, &sample),
            sample,
            parameters: parameters.into(),
            constant: Arc::default(),
        };
        (null, rows)
    }

    /// The same model with some parameters' columns [replaced](Sample::rebased).
    pub fn rebased(&self, changes: &[Combination]) -> Self {
        Self {
            constant: Arc::clone(&self.constant),
            ..self.over(self.sample.rebased(changes))
        }
    }

    /// The log-likelihood, with its derivatives up to `order`, in one pass over the rows.
    ///
    /// # Panics
    /// Like every method that takes parameters, unless there is one value for each of the model's.
    /// [`try_evaluate`](Self::try_evaluate) returns an error instead.
    #[track_caller]
    pub fn evaluate(&self, parameters: &[f64], order: Order) -> Totals {
        let mut totals = self.evaluate_without_constant(parameters, order);
        totals.value += self.constant();
        totals
    }

    /// As [`evaluate`](Self::evaluate), for parameters whose number may be wrong.
    pub fn try_evaluate(&self, parameters: &[f64], order: Order) -> Result<Totals, Error> {
        Ok(self.evaluate(self.counted(parameters)?, order))
    }

    /// The values, if there is one for each parameter.
    fn counted<'p>(&self, parameters: &'p [f64]) -> Result<&'p [f64], Error> {
        match (self.sample.parameters(), parameters.len()) {
            (expected, found) if expected != found => {
                Err(Error::ParameterCount { expected, found })
            }
            _ => Ok(parameters),
        }
    }

    #[track_caller]
    fn assert_count(&self, parameters: &[f64]) {
        if let Err(error) = self.counted(parameters) {
            panic!("{error}");
        }
    }

    /// As [`evaluate`](Self::evaluate), but leaving out the [`constant`](Self::constant).
    #[track_caller]
    pub fn evaluate_without_constant(&self, parameters: &[f64], order: Order) -> Totals {
        self.assert_count(parameters);
        let own = self.with_own_hessian(parameters, order);
        own.unwrap_or_else(|| self.sample.total(self.kernel(order), parameters))
    }

    /// The totals without the constant, if a Hessian is asked for and the family has [its own](Family::hessian).
    pub fn with_own_hessian(&self, parameters: &[f64], order: Order) -> Option<Totals> {
        let hessian =
            (order == Order::Hessian).then(|| self.family.hessian(&self.sample, parameters))??;
        let totals = self.sample.total(self.kernel(Order::Gradient), parameters);
        Some(Totals { hessian, ..totals })
    }

    /// The compiled log-density without its [`constant`](Self::constant), for a total over the sample.
    pub fn kernel(&self, order: Order) -> &Kernel {
        self.kernels.by_order[order as usize]
            .get_or_init(|| self.compile(|_, varying, _| self.sample.kernel(varying, order)))
    }

    /// The sum of the terms that no parameter enters, such as `-lgamma(y + 1)`. It is computed once.
    pub fn constant(&self) -> f64 {
        *self.constant.get_or_init(|| {
            let constant = self.constant_over(&self.sample.clone().into());
            constant.expect("a pass in memory cannot fail")
        })
    }

    /// The [`constant`](Self::constant) of any rows that run this likelihood's kernels.
    pub fn constant_over(&self, rows: &Rows<'_>) -> Result<f64, PassError> {
        let kernel = (self.kernels.constant)
            .get_or_init(|| self.compile(|_, _, fixed| self.sample.kernel(fixed, Order::Value)));
        let plain = || (rows.view(View::WithoutSlopes(Vec::new()))).view(View::WithoutOffsets);
        if !kernel.is_constant()
            && let Some(tallied) = plain().tallied()?
        {
            return Ok(self.compile(|_, _, fixed| tallied.sum(fixed, &[])));
        }
        Ok(rows.total::<faer::Mat<f64>>(kernel, &[])?.value)
    }

    /// The value without its constant and the gradient, with the weighted sum of the rows' outer
    /// products of scores in place of the Hessian.
    #[track_caller]
    pub fn outer_product(&self, parameters: &[f64]) -> Totals {
        self.assert_count(parameters);
        self.sample.total(self.outer_product_kernel(), parameters)
    }

    /// The kernel whose total is the [`outer_product`](Self::outer_product).
    pub fn outer_product_kernel(&self) -> &Kernel {
        self.kernels.outer_product.get_or_init(|| {
            self.compile(|row, varying, _| {
                let scores = varying.gradient(row.all_predictors());
                let score = |predictor: usize| scores[predictor];
                self.sample
                    .kernel_of_parts(varying, Order::Hessian, score, |a, b| score(a) * score(b))
            })
        })
    }

    /// Each row's log-density, unweighted.
    #[track_caller]
    pub fn row_values(&self, parameters: &[f64]) -> Vec<f64> {
        self.assert_count(parameters);
        let graph = Graph::new();
        self.sample
            .evaluate(
                &[self.family.log_density(&self.sample.row(&graph))],
                parameters,
            )
            .remove(0)
    }

    /// For each predictor, each row's unweighted derivative of the log-density by it.
    #[track_caller]
    pub fn predictor_scores(&self, parameters: &[f64]) -> Vec<Vec<f64>> {
        self.assert_count(parameters);
        self.compile(|row, varying, _| {
            let scores = varying.gradient(row.all_predictors());
            self.sample.evaluate(&scores, parameters)
        })
    }

    /// Calls `make` with the row and the log-density's terms with and without parameters.
    fn compile<T>(&self, make: impl for<'g> FnOnce(&Row<'g>, Expr<'g>, Expr<'g>) -> T) -> T {
        let graph = Graph::new();
        let row = self.sample.row(&graph);
        let predictors = row.all_predictors().len();
        let (varying, fixed) = self
            .family
            .log_density(&row)
            .partition_terms(|input| input < predictors);
        make(&row, varying, fixed)
    }
}
