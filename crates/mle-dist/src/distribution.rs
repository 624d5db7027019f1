//! A family at given parameters, with no data and no fitting.

use std::sync::Arc;

use mle_expr::setting::worded;
use mle_expr::{Expr, Graph, Input, evaluate};
use rand::Rng;

use crate::law::Law;
use crate::{Error, Family, IntoFamily, Point, ResponseKind, Role, Row, Shape};

/// A plain distribution: one of the usual ones by name, or any family at given parameters.
///
/// Those with a name take R's parameters, on their natural scale.
///
/// ```
/// use mle_dist::Distribution;
///
/// let heads = Distribution::binomial(10, 0.5)?;
/// assert!((heads.density(5.0) - 252.0 / 1024.0).abs() < 1e-15);
/// assert_eq!((heads.mean(), heads.variance()), (Some(5.0), Some(2.5)));
/// assert!(Distribution::poisson(-1.0).is_err());
/// # Ok::<(), mle_dist::Error>(())
/// ```
///
/// A family's parameters are the values of its equations, so they are on those equations' scales.
/// Methods give `None` where the family does not define what they ask for.
///
/// ```
/// use mle_dist::families::{NegBin, Tobit};
/// use mle_dist::{Distribution, Role, stream};
///
/// // A mean of 3 and alpha = 1: the geometric distribution.
/// let counts = Distribution::new(NegBin, &[3.0_f64.ln(), 0.0])?;
/// assert!((counts.log_density(0.0).exp() - 0.25).abs() < 1e-15);
/// assert_eq!(counts.quantile(0.5), Some(2.0));
/// assert!((counts.quantity("variance").unwrap() - 12.0).abs() < 1e-13);
///
/// let hours = Distribution::given(Tobit, &[0.0, 0.0], [(Role::Left, 0.0)])?;
/// assert_eq!(hours.cdf(0.0), Some(0.5));
/// assert!(hours.draw(&mut stream(1, 0)).unwrap() >= 0.0);
/// # Ok::<(), mle_dist::Error>(())
/// ```
#[derive(Clone)]
pub struct Distribution {
    family: Arc<dyn Family>,
    /// Its last role is the response.
    shape: Shape,
    predictors: Vec<f64>,
    columns: Vec<f64>,
    law: Option<Arc<dyn Law>>,
}

impl Distribution {
    /// A family whose equations have these values: a Poisson's is the *log* of its mean.
    ///
    /// Where the outcomes are categories, they are numbered from zero, the first is the base, and
    /// there are as many as the parameters imply.
    pub fn new(family: impl IntoFamily, parameters: &[f64]) -> Result<Self, Error> {
        Self::given(family, parameters, [])
    }

    /// As [`new`](Self::new), for a family that also takes limits or a number of trials.
    pub fn given(
        family: impl IntoFamily,
        parameters: &[f64],
        columns: impl IntoIterator<Item = (Role, f64)>,
    ) -> Result<Self, Error> {
        let family = family.into_family();
        let (roles, mut columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        if let Some(role) = roles.iter().find(|role| !family.roles().contains(role)) {
            return Err(Error::UnusedRole {
                family: family.name().to_owned(),
                role: role.clone(),
            });
        } else if parameters.iter().any(|value| !value.is_finite()) {
            return Err(Error::needs(
                family.name(),
                "parameters that are finite numbers",
            ));
        }
        let mut shape = shape_for(&*family, parameters.len())?;
        shape.roles = roles;
        family.check(&shape)?;
        shape.roles.push(Role::Response);
        columns.push(f64::NAN);
        let law = family.law(&Point {
            shape: &shape,
            all_predictors: parameters,
            columns: &columns,
        });
        let distribution = Self {
            family,
            shape,
            predictors: parameters.to_vec(),
            columns,
            law: law.map(Arc::from),
        };
        distribution.check_columns()?;
        Ok(distribution)
    }

    fn check_columns(&self) -> Result<(), Error> {
        let graph = Graph::new();
        for requirement in self.family.support(&self.row(&graph)) {
            let given = &self.shape.roles[..self.columns.len() - 1];
            if given.contains(&requirement.role) && self.value(requirement.holds) == 0.0 {
                let needed = format!(
                    "{} to be {}",
                    requirement.role,
                    worded(requirement.expected)
                );
                return Err(Error::needs(self.family.name(), needed));
            }
        }
        Ok(())
    }

    /// The density at `y`, or its probability.
    pub fn density(&self, y: f64) -> f64 {
        self.log_density(y).exp()
    }

    /// The log of the density at `y`, or of its probability; minus infinity outside the support.
    pub fn log_density(&self, y: f64) -> f64 {
        self.log_densities(&[y])[0]
    }

    /// The [log-density](Self::log_density) at each value. This is far quicker than one at a time.
    pub fn log_densities(&self, values: &[f64]) -> Vec<f64> {
        let graph = Graph::new();
        let (row, within) = (self.row(&graph), |inside, holds| inside & holds);
        let (y, support) = (row.response(), self.family.support(&row));
        let possible = support
            .iter()
            .map(|requirement| requirement.holds)
            .fold(y.abs().lt(f64::INFINITY), within);
        let log_density = possible.select(self.family.log_density(&row), f64::NEG_INFINITY);
        self.over(y.is_nan().select(y, log_density), values)
    }

    /// The log-likelihood of a sample: the sum of its [log-densities](Self::log_densities).
    pub fn log_likelihood(&self, sample: &[f64]) -> f64 {
        self.log_densities(sample).iter().sum()
    }

    /// `P(Y <= y)`.
    pub fn cdf(&self, y: f64) -> Option<f64> {
        Some(self.law.as_ref()?.cdf(y))
    }

    /// The smallest value whose [`cdf`](Self::cdf) is at least `p`, if `p` is a probability.
    pub fn quantile(&self, p: f64) -> Option<f64> {
        Some(
            self.law
                .as_ref()
                .filter(|_| (0.0..=1.0).contains(&p))?
                .quantile(p),
        )
    }

    /// A random value.
    pub fn draw(&self, rng: &mut dyn Rng) -> Option<f64> {
        Some(self.law.as_ref()?.draw(rng))
    }

    /// So many random values.
    pub fn draws(&self, count: usize, rng: &mut dyn Rng) -> Option<Vec<f64>> {
        let law = self.law.as_ref()?;
        Some((0..count).map(|_| law.draw(rng)).collect())
    }

    /// The mean, if it exists. For a family [given](Self::given) trials it is that of one trial, and
    /// the quantity `count` is that of all.
    pub fn mean(&self) -> Option<f64> {
        let graph = Graph::new();
        Some(self.value(self.family.mean(&self.row(&graph))?)).filter(|mean| !mean.is_nan())
    }

    /// The variance, if it exists.
    pub fn variance(&self) -> Option<f64> {
        self.quantity("variance")
    }

    /// One of the family's [quantities](Family::quantities), such as `variance`, if it exists.
    pub fn quantity(&self, name: &str) -> Option<f64> {
        let graph = Graph::new();
        let quantities = self.family.quantities(&self.row(&graph));
        let quantity = quantities.iter().find(|quantity| quantity.name == name)?;
        Some(self.value(quantity.value)).filter(|value| !value.is_nan())
    }

    fn row<'g>(&'g self, graph: &'g Graph) -> Row<'g> {
        Row::new(graph, &self.shape, self.predictors.len())
    }

    fn value(&self, expression: Expr<'_>) -> f64 {
        self.over(expression, &[f64::NAN])[0]
    }

    fn over(&self, expression: Expr<'_>, responses: &[f64]) -> Vec<f64> {
        let fixed = self
            .predictors
            .iter()
            .chain(&self.columns[..self.columns.len() - 1]);
        let inputs: Vec<_> = fixed
            .map(|&value| Input::Scalar(value))
            .chain([Input::Column(responses)])
            .collect();
        evaluate(&[expression], &inputs, responses.len()).remove(0)
    }
}

impl std::fmt::Debug for Distribution {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {:?}", self.family.name(), self.predictors)
    }
}

/// The shape in which a family has this many predictors.
fn shape_for(family: &dyn Family, predictors: usize) -> Result<Shape, Error> {
    let has_outcomes = matches!(
        family.response(),
        ResponseKind::Ordered | ResponseKind::Unordered | ResponseKind::Choice
    );
    let shape = |outcomes: usize| Shape {
        parts: predictors,
        outcomes: (0..outcomes).map(|outcome| outcome.to_string()).collect(),
        ..Shape::default()
    };
    let fits = |shape: &Shape| {
        let equations = family.equations(shape);
        equations
            .iter()
            .map(|equation| equation.predictors(shape))
            .sum::<usize>()
            == predictors
    };
    let outcomes = if has_outcomes {
        2..=predictors + 1
    } else {
        0..=0
    };
    outcomes.map(shape).find(fits).ok_or_else(|| {
        let equations = crate::families::Entry::of(family).equations.into_iter();
        let names: Vec<_> = equations.map(|equation| equation.name).collect();
        Error::needs(
            family.name(),
            format!("values for its equations: {}", names.join(", ")),
        )
    })
}
