//! What a family of distributions tells the engine.

use std::any::Any;
use std::sync::Arc;

use mle_expr::Expr;
use rand::Rng;

use crate::law::Law;
use crate::{Equation, Error, Margin, Natural, Observation, Point, Role, Row, Shape, SpecialCase};

/// The stochastic component of a model.
///
/// A name, the equations and one row's log-density are enough for fitting and testing. A
/// [`mean`](Self::mean) adds predictions and effects, and a [`law`](Self::law) adds simulation.
pub trait Family: Any + Send + Sync {
    /// The name, as in `mle fit NAME`.
    fn name(&self) -> &str;

    /// The equations, whose values are the row's predictors.
    fn equations(&self, shape: &Shape) -> Vec<Equation>;

    /// One row's log-density, with every constant.
    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g>;

    /// The family's entry in the manual.
    fn manual(&self) -> Manual {
        Manual::default()
    }

    /// How the response is to be read.
    fn response(&self) -> ResponseKind {
        ResponseKind::Numeric
    }

    /// The columns that may be given beside the response.
    fn roles(&self) -> Vec<Role> {
        Vec::new()
    }

    /// Whether the log-density is simulated, as the shape's [`simulation`](Shape::simulation) says.
    fn is_simulated(&self) -> bool {
        false
    }

    /// Whether its alternatives fall into the shape's [`nests`](Shape::nests).
    fn is_nested(&self) -> bool {
        false
    }

    /// Whether its likelihood is Cox's partial one, which compares each failure with the rows then
    /// at risk. The first predictor is the log of a hazard ratio, and there is no log-density.
    fn is_partial(&self) -> bool {
        false
    }

    /// Whether it is the linear regression, whose equations are the mean and the log of the variance.
    fn is_linear(&self) -> bool {
        false
    }

    /// Whether a parameter for each of many small groups leaves the other slopes of the mean unbiased.
    fn tolerates_incidental_parameters(&self) -> bool {
        self.is_linear()
    }

    /// The responses that its [pseudo-likelihood](crate::families::Quasi) takes, if it has one.
    fn quasi_range(&self) -> Option<crate::families::QuasiRange> {
        None
    }

    /// Whether it is the logit, in which a stratum's number of successes is sufficient for its intercept.
    fn has_conditional_likelihood(&self) -> bool {
        false
    }

    /// Whether McFadden's R² is worth showing. That of a density depends on the response's units.
    fn has_pseudo_r2(&self) -> bool {
        !matches!(
            self.response(),
            ResponseKind::Numeric | ResponseKind::Absent
        )
    }

    /// Refuses a shape that the family cannot work with, such as one without a column it needs.
    fn check(&self, _shape: &Shape) -> Result<(), Error> {
        Ok(())
    }

    /// What the data in each row must satisfy.
    fn support<'g>(&self, _row: &Row<'g>) -> Vec<Requirement<'g>> {
        Vec::new()
    }

    /// Which rows tell anything about a predictor, if not all do.
    fn informs<'g>(&self, _row: &Row<'g>, _predictor: usize) -> Option<Expr<'g>> {
        None
    }

    /// The other families that this one contains, so that comparisons know them to be nested.
    fn special_cases(&self) -> Vec<SpecialCase> {
        Vec::new()
    }

    /// The two columns that are the bounds of an interval, if the response is one. Either may be
    /// missing in a row, which leaves that side open.
    fn bounds(&self) -> Option<[Role; 2]> {
        None
    }

    /// Which rows the model could have produced, where a sample is truncated. A fit drops the
    /// others.
    fn observable<'g>(&self, _row: &Row<'g>) -> Option<Expr<'g>> {
        None
    }

    /// The ways in which a row can be predicted perfectly. With them separation is fitted as a
    /// limit; without them it is an error.
    fn margins<'g>(&self, _row: &Row<'g>) -> Vec<Margin<'g>> {
        Vec::new()
    }

    /// Starting values for the predictors, in order. Any that are left out start at zero.
    fn start<'g>(&self, _row: &Row<'g>) -> Vec<Start<'g>> {
        Vec::new()
    }

    /// A cheap and strictly concave function like the log-density, for a family that is hard to
    /// climb from afar. The search starts from its maximum.
    fn rough_log_density<'g>(&self, _row: &Row<'g>) -> Option<Expr<'g>> {
        None
    }

    /// The Hessian of a sample's log-likelihood, where the family has a quicker way than its expression.
    fn hessian(&self, _sample: &crate::Sample<'_>, _parameters: &[f64]) -> Option<faer::Mat<f64>> {
        None
    }

    /// Whether the log-density's second derivatives are small enough to be written out. If not, the
    /// family must have a [Hessian](Self::hessian) of its own, and nothing else may ask for them.
    fn has_second_derivatives(&self, _shape: &Shape) -> bool {
        true
    }

    /// The expected value of the observed response; NaN in rows where it does not exist.
    fn mean<'g>(&self, _row: &Row<'g>) -> Option<Expr<'g>> {
        None
    }

    /// What the response is checked against: its mean given the row's other outcomes.
    fn fitted<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        self.mean(row)
    }

    /// The log of the probability that a duration outlasts `time`. It brings hazards and survival curves.
    fn log_survival<'g>(&self, _row: &Row<'g>, _time: Expr<'g>) -> Option<Expr<'g>> {
        None
    }

    /// What a reader should be told if it is true of some rows at the estimate.
    fn cautions<'g>(&self, _row: &Row<'g>) -> Vec<Caution<'g>> {
        Vec::new()
    }

    /// Each outcome's probability, where the outcomes are categories.
    fn probabilities<'g>(&self, _row: &Row<'g>) -> Option<Vec<Expr<'g>>> {
        None
    }

    /// Other quantities of interest, such as `variance`.
    fn quantities<'g>(&self, _row: &Row<'g>) -> Vec<Quantity<'g>> {
        Vec::new()
    }

    /// Functions of several of the model's `parameters` that are easier to read than they are.
    fn implied<'g>(&self, _shape: &Shape, _parameters: &[Expr<'g>]) -> Vec<Implied<'g>> {
        Vec::new()
    }

    /// The distribution of the response in one row.
    fn law(&self, _at: &Point<'_>) -> Option<Box<dyn Law>> {
        None
    }

    /// A random observation of a row: the response, and any other column that the model explains.
    /// A duration is drawn uncensored, and an interval as an exact value.
    fn draw(&self, at: &Point<'_>, rng: &mut dyn Rng) -> Option<Observation> {
        Some(self.law(at)?.draw(rng).into())
    }

    /// The probabilities of a response below the observed one, and of one not above it. If the
    /// model is right, a uniform draw between the two is uniform on (0, 1). There is none for a row
    /// whose response was not seen.
    fn probability_range(&self, at: &Point<'_>) -> Option<[f64; 2]> {
        let (law, y) = (self.law(at)?, at.column(&Role::Response)?);
        Some([law.below(y), law.cdf(y)])
    }

    /// The observations that a row could have, with weights that turn a sum over them into an
    /// expectation; see [`Law::nodes`]. There are none where the model does not say how rows come
    /// to be censored, or where the sum could not be accurate.
    fn possibilities(&self, at: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
        let law = self.law(at)?;
        let nodes = match at.shape.outcomes.len() {
            0 => law.nodes(),
            outcomes => (0..outcomes)
                .map(|outcome| outcome as f64)
                .map(|outcome| (outcome, law.cdf(outcome) - law.cdf(outcome - 1.0)))
                .filter(|&(_, probability)| probability > 0.0)
                .collect(),
        };
        Some(Observation::weighted(nodes))
    }
}

/// A family, or one that is already shared.
pub trait IntoFamily {
    /// The family, ready to share between threads and models.
    fn into_family(self) -> Arc<dyn Family>;
}

impl<F: Family> IntoFamily for F {
    fn into_family(self) -> Arc<dyn Family> {
        Arc::new(self)
    }
}

impl IntoFamily for Arc<dyn Family> {
    fn into_family(self) -> Self {
        self
    }
}

impl std::fmt::Debug for dyn Family {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// A family's entry in the manual and in `mle families`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Manual {
    /// What it is for, in a few words.
    pub summary: &'static str,
    /// The model, in a formula or two.
    pub model: &'static str,
    /// What follows the family's name in an example, with its options [in braces](mle_expr::setting::worded).
    pub example: &'static str,
}

/// How a family reads its response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResponseKind {
    /// A number.
    Numeric,
    /// 0 or 1, from numbers, logical values or two texts; with trials, a count of successes.
    Binary,
    /// A category from an ordered list.
    Ordered,
    /// A category, one of which is the base.
    Unordered,
    /// The alternative chosen, from data with a row for each chooser and alternative.
    Choice,
    /// The log-density names its own columns.
    Absent,
}

/// A condition that each row's data must meet.
#[derive(Clone, Debug)]
pub struct Requirement<'g> {
    /// The column to blame when it fails.
    pub role: Role,
    /// True where the row is acceptable.
    pub holds: Expr<'g>,
    /// Completes "it must be ...", and may go on to say what to do, with any option
    /// [in braces](mle_expr::setting::worded).
    pub expected: &'static str,
}

impl<'g> Requirement<'g> {
    /// A condition on the column in `role`.
    pub fn on(role: Role, holds: Expr<'g>, expected: &'static str) -> Self {
        Self {
            role,
            holds,
            expected,
        }
    }

    /// A condition on the response.
    pub fn response(holds: Expr<'g>, expected: &'static str) -> Self {
        Self::on(Role::Response, holds, expected)
    }
}

/// A way in which parameters can maximise a likelihood and still make no proper model.
#[derive(Clone, Copy, Debug)]
pub struct Caution<'g> {
    /// True in the rows where they do.
    pub applies: Expr<'g>,
    /// What is wrong and what to do, with any option [in braces](mle_expr::setting::worded).
    pub meaning: &'static str,
}

/// How to find a predictor's starting values. The expressions may use the predictors before it.
#[derive(Clone, Copy, Debug)]
pub enum Start<'g> {
    /// By least squares of this expression on the predictor's terms.
    Regress(Expr<'g>),
    /// As the same value in every row: a function of this expression's average.
    Level(Expr<'g>, fn(f64) -> f64),
    /// By the rule that this function gives for the averages of two expressions.
    Given([Expr<'g>; 2], fn(&Row<'g>, [f64; 2]) -> Start<'g>),
    /// As this value in every row.
    At(f64),
}

/// A function of the parameters that is shown beside them, such as a correlation.
#[derive(Clone, Debug)]
pub struct Implied<'g> {
    /// What it describes. Tables show `NAME(OF)`, with the name of the natural scale.
    pub of: String,
    /// Its value on a scale without bounds, where its interval is formed.
    pub unbounded: Expr<'g>,
    /// The way from there to the scale that is shown.
    pub natural: Natural,
}

/// Something that the model implies for a row, other than the mean.
#[derive(Clone, Copy, Debug)]
pub struct Quantity<'g> {
    /// The name, as in `--quantity NAME`.
    pub name: &'static str,
    /// What it is, in a few words.
    pub meaning: &'static str,
    /// Its value.
    pub value: Expr<'g>,
}

impl<'g> Quantity<'g> {
    /// A quantity with a name and a meaning.
    pub fn new(name: &'static str, meaning: &'static str, value: Expr<'g>) -> Self {
        Self {
            name,
            meaning,
            value,
        }
    }

    /// The variance of the observed response.
    pub fn variance(value: Expr<'g>) -> Self {
        Self::new("variance", "variance of the response", value)
    }

    /// The name of a choice set's [`logsum`](Self::logsum). It is the one quantity that depends on
    /// the utilities' level, and not only on their differences.
    pub const LOGSUM: &'static str = "logsum";

    /// The expected utility of the best alternative, up to a constant.
    pub fn logsum(value: Expr<'g>) -> Self {
        let meaning = "expected utility of the choice set, up to a constant";
        Self::new(Self::LOGSUM, meaning, value)
    }

    /// The median of the observed response.
    pub fn median(value: Expr<'g>) -> Self {
        Self::new("median", "median of the response", value)
    }
}
