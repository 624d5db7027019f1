//! A model as a user specifies it, and the way from there to a likelihood.
//!
//! A [`Model`] is text. `parsed` reads the text, `rows` picks the rows, `layout` learns how they
//! become regressors and a response, and `frame` holds the result.

mod frame;
mod known;
mod layout;
mod long;
mod parsed;
mod partial;
mod response;
mod rows;
mod streamed;

use std::path::Path;
use std::sync::Arc;

use mle_data::{ReadOptions, Table};
use mle_dist::families::{self, Custom};
use mle_dist::{Family, IntoFamily, Role};
use serde::{Deserialize, Serialize};

use crate::{Error, Estimator, Fit, Vcov, Weighting};
use parsed::{Parsed, Stochastic};

pub use frame::Frame;
pub use layout::Layout;
pub(crate) use layout::columns;
pub use long::{Choosers, LongForm};
pub use response::Coding;
pub use rows::Dropped;
pub use streamed::{Memory, Rows};

/// A family, a formula and options: everything about a fit but the data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[must_use]
pub struct Model {
    family: String,
    /// The family itself, unless it is made from the text below or the model was loaded.
    #[serde(skip)]
    pub(crate) given_family: Option<Arc<dyn Family>>,
    /// For `custom`, the log-density.
    formula: String,
    equations: Vec<String>,
    selection: Option<String>,
    columns: Vec<(Role, Given)>,
    levels: Option<Vec<String>>,
    base: Option<String>,
    id: Option<String>,
    alt: Option<String>,
    draws: Option<usize>,
    filter: Option<String>,
    weights: Option<String>,
    clusters: Vec<String>,
    pub(crate) estimator: Estimator,
}

/// A column by name, or one number for every row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Given {
    /// The same in every row.
    Number(f64),
    /// The name of a column.
    Column(String),
}

impl From<f64> for Given {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Given {
    fn from(name: &str) -> Self {
        Self::Column(name.to_owned())
    }
}

impl Model {
    /// A model of this family. A top-level `|` in the formula separates its equations.
    pub fn new(family: impl IntoFamily, formula: impl Into<String>) -> Self {
        let family = family.into_family();
        Self {
            family: family.name().to_owned(),
            given_family: Some(family),
            formula: formula.into(),
            ..Self::default()
        }
    }

    /// A model whose log-density is an expression over columns and [equations](Self::equation).
    pub fn custom(log_density: impl Into<String>) -> Self {
        Self {
            family: Custom::NAME.to_owned(),
            formula: log_density.into(),
            ..Self::default()
        }
    }

    /// A model of the built-in family with this name. For `custom`, `formula` is the log-density.
    pub fn named(family: &str, formula: impl Into<String>) -> Result<Self, Error> {
        Ok(if family == Custom::NAME {
            Self::custom(formula)
        } else {
            Self::new(families::by_name(family)?, formula)
        })
    }

    /// Adds an equation to a custom model, as in `"mu ~ x"`, or `"a ~ 1"` for a scalar.
    pub fn equation(mut self, formula: impl Into<String>) -> Self {
        self.equations.push(formula.into());
        self
    }

    /// Gives the formula of the selection equation, as in `"works ~ kids + age"`.
    pub fn selection(self, formula: impl Into<String>) -> Self {
        Self {
            selection: Some(formula.into()),
            ..self
        }
    }

    /// Gives a column or a number that the family needs, as in `.with(Role::Left, 0.0)`.
    pub fn with(mut self, role: Role, given: impl Into<Given>) -> Self {
        self.columns.retain(|(earlier, _)| *earlier != role);
        self.columns.push((role, given.into()));
        self
    }

    /// Lists an ordered response's levels from lowest to highest.
    pub fn levels(self, levels: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            levels: Some(levels.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Names the outcome or alternative that the others are compared with.
    pub fn base(self, level: impl Into<String>) -> Self {
        Self {
            base: Some(level.into()),
            ..self
        }
    }

    /// Names the column that says which chooser each row of long data belongs to.
    pub fn id(self, column: impl Into<String>) -> Self {
        Self {
            id: Some(column.into()),
            ..self
        }
    }

    /// Names the column that says which alternative each row of long data describes.
    pub fn alt(self, column: impl Into<String>) -> Self {
        Self {
            alt: Some(column.into()),
            ..self
        }
    }

    /// Sets the number of points over which a probability is simulated. The estimator's
    /// [seed](Estimator::seed) scrambles them.
    pub fn draws(self, draws: usize) -> Self {
        Self {
            draws: Some(draws),
            ..self
        }
    }

    /// Uses only the rows where a condition holds, as in `"age >= 25 & sex == 'female'"`.
    pub fn only_where(self, condition: impl Into<String>) -> Self {
        Self {
            filter: Some(condition.into()),
            ..self
        }
    }

    /// Weights the rows by a column. Sampling weights imply robust standard errors.
    pub fn weights(self, weighting: Weighting, column: impl Into<String>) -> Self {
        Self {
            weights: Some(column.into()),
            estimator: self.estimator.weighting(weighting),
            ..self
        }
    }

    /// Clusters the standard errors by a column. A second call clusters in two ways.
    pub fn cluster(mut self, column: impl Into<String>) -> Self {
        self.clusters.push(column.into());
        self
    }

    /// Chooses the covariance.
    pub fn vcov(self, vcov: Vcov) -> Self {
        self.estimated(|estimator| estimator.vcov(vcov))
    }

    /// Changes how the model is estimated, as in `.estimated(|how| how.constrain("a = b"))`.
    pub fn estimated(self, change: impl FnOnce(Estimator) -> Estimator) -> Self {
        // What the weights stand for belongs to their column, even if the settings are replaced.
        let weighting = self.estimator.weighting;
        Self {
            estimator: change(self.estimator).weighting(weighting),
            ..self
        }
    }

    /// The family's name.
    pub fn family_name(&self) -> &str {
        &self.family
    }

    /// The family, as far as it is known without data.
    pub(crate) fn family(&self) -> Result<Arc<dyn Family>, Error> {
        Ok(match Parsed::of(self)?.stochastic {
            Stochastic::Family { family, .. } => family,
            Stochastic::Custom {
                log_density,
                equations,
            } => Arc::new(Custom::new(log_density, equations)?),
        })
    }

    /// The formula as it was given; for `custom`, the log-density.
    pub fn formula(&self) -> &str {
        &self.formula
    }

    /// The other formulas: a custom model's equations, or the selection equation.
    pub fn other_formulas(&self) -> impl Iterator<Item = &str> {
        self.equations
            .iter()
            .chain(&self.selection)
            .map(String::as_str)
    }

    /// The columns and numbers that were given to the family.
    pub fn given(&self) -> &[(Role, Given)] {
        &self.columns
    }

    /// The condition that rows must meet, if there is one.
    pub fn condition(&self) -> Option<&str> {
        self.filter.as_deref()
    }

    /// The column of weights, if there is one.
    pub fn weight_column(&self) -> Option<&str> {
        self.weights.as_deref()
    }

    /// Reads the columns of a file that this model uses.
    pub fn read(&self, path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table, Error> {
        self.read_with(path.as_ref(), options, &[])
    }

    /// As [`read`](Self::read), with any `others` among the file's columns.
    pub(crate) fn read_with(
        &self,
        path: &Path,
        options: &ReadOptions,
        others: &[&str],
    ) -> Result<Table, Error> {
        let parsed = Parsed::of(self)?;
        let mut wanted = parsed.wanted();
        if let mle_data::Wanted::Named(names) = &mut wanted {
            names.extend(others.iter().map(|&name| name.to_owned()));
        }
        Ok(parsed.reading(options).read(path, &wanted)?)
    }

    /// Fits the model to a file, which is streamed if it does not fit in memory.
    pub fn fit_file(&self, path: impl AsRef<Path>) -> Result<Fit, Error> {
        self.fit_rows(self.open(path, &ReadOptions::default(), None)?)
    }

    /// Fits the model to a table. If rows must be dropped, a table passed by value saves a copy.
    pub fn fit(&self, table: impl Into<Table>) -> Result<Fit, Error> {
        let frame = self.frame(table)?;
        let rows = frame.likelihood.sample().clone().into();
        Fit::new(self, frame, &rows)
    }

    /// The rows that a fit would use, and their likelihood.
    pub fn frame(&self, table: impl Into<Table>) -> Result<Frame, Error> {
        Frame::new(self, table.into(), None)
    }

    /// As [`frame`](Self::frame), with the levels and transforms of another frame of this model.
    pub fn frame_like(&self, table: impl Into<Table>, other: &Frame) -> Result<Frame, Error> {
        Frame::new(self, table.into(), Some(&other.layout))
    }
}
