//! A model as a user specifies it, and the way from there to a likelihood.
//!
//! A [`Model`] is text. `parsed` reads the text, `rows` picks the rows, `layout` learns how they
//! become regressors and a response, and `frame` holds the result.

mod beside;
mod clusters;
mod derived;
mod design;
mod extras;
mod frame;
mod known;
mod layout;
mod long;
mod memory;
mod parsed;
mod partial;
mod response;
mod rows;
mod slips;
mod streamed;
mod structure;

use std::path::Path;
use std::sync::Arc;

use mle_data::{ReadOptions, Table};
use mle_dist::families::{self, Custom};
use mle_dist::{Family, IntoFamily, Role};
use serde::{Deserialize, Serialize};

use crate::estimate::search::Log;
use crate::saved::StoredModel;
use crate::{Error, Estimator, Fit, Spec, Vcov, Weighting};
use parsed::{Parsed, Stochastic};

pub use design::Lonely;
pub use extras::Extras;
pub use frame::Frame;
pub use layout::Layout;
pub(crate) use layout::{columns, design};
pub use long::{Choosers, LongForm};
pub(crate) use memory::Footprint;
pub use memory::{Memory, read_within_memory};
pub use response::Coding;
pub use rows::Dropped;
pub(crate) use streamed::Elsewhere;
pub use streamed::Opened;
pub(crate) use structure::Structure;

/// A [`Spec`] with what only a program can give: a family of its own, or a trace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "StoredModel", into = "StoredModel")]
#[must_use]
pub struct Model {
    pub(crate) spec: Spec,
    /// The family itself, unless it is known by its name or made from the spec's text.
    pub(crate) given_family: Option<Arc<dyn Family>>,
    /// The spec's columns by role, and any that it has no field for.
    columns: Vec<(Role, Given)>,
    log: Log,
    no_pilot: bool,
}

/// A column by name, or one number for every row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number or the name of a column")]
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
    /// The model of a spec, whose options are checked when it is used.
    pub(crate) fn of(spec: Spec) -> Self {
        Self {
            columns: spec.given(),
            spec: spec.with_long_names(),
            ..Self::default()
        }
    }

    fn of_texts(family: &str, formula: String) -> Self {
        Self::of(Spec {
            family: family.to_owned(),
            formula,
            ..Spec::default()
        })
    }

    /// A model of this family. A top-level `|` in the formula separates its equations.
    pub fn new(family: impl IntoFamily, formula: impl Into<String>) -> Self {
        let family = family.into_family();
        Self::of_texts(family.name(), formula.into()).with_family(family)
    }

    /// The same options for another family, such as one of your own.
    pub fn with_family(mut self, family: impl IntoFamily) -> Self {
        let family = family.into_family();
        self.spec.family = family.name().to_owned();
        self.given_family = Some(family);
        self
    }

    /// A model whose log-density is an expression over columns and [equations](Self::equation).
    pub fn custom(log_density: impl Into<String>) -> Self {
        Self::of_texts(Custom::NAME, log_density.into())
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
        self.spec.eq.push(formula.into());
        self
    }

    /// Gives the formula of the selection equation, as in `"works ~ kids + age"`.
    pub fn selection(mut self, formula: impl Into<String>) -> Self {
        self.spec.selection = Some(formula.into());
        self
    }

    /// Gives a column or a number that the family needs, as in `.with(Role::Left, 0.0)`.
    pub fn with(mut self, role: Role, given: impl Into<Given>) -> Self {
        let given = given.into();
        self.spec.give(&role, &given);
        self.columns.retain(|(earlier, _)| *earlier != role);
        self.columns.push((role, given));
        self.columns.sort_by(|a, b| a.0.cmp(&b.0));
        self
    }

    /// Lists an ordered response's levels from lowest to highest.
    pub fn levels(mut self, levels: impl IntoIterator<Item: Into<String>>) -> Self {
        self.spec.levels = Some(levels.into_iter().map(Into::into).collect());
        self
    }

    /// Names the outcome or alternative that the others are compared with.
    pub fn base(mut self, level: impl Into<String>) -> Self {
        self.spec.base = Some(level.into());
        self
    }

    /// Names the column that says which chooser each row of long data belongs to.
    pub fn id(mut self, column: impl Into<String>) -> Self {
        self.spec.id = Some(column.into());
        self
    }

    /// Names the column that says which alternative each row of long data describes.
    pub fn alt(mut self, column: impl Into<String>) -> Self {
        self.spec.alt = Some(column.into());
        self
    }

    /// Sets the number of points over which a probability is simulated. The estimator's
    /// [seed](Estimator::seed) scrambles them.
    pub fn draws(mut self, draws: usize) -> Self {
        self.spec.draws = Some(draws);
        self
    }

    /// Fixes the nodes for each random effect, of which 1 is Laplace's approximation.
    pub fn nodes(mut self, nodes: usize) -> Self {
        self.spec.nodes = Some(nodes);
        self
    }

    /// Maximises a linear mixed model's restricted likelihood.
    pub fn reml(mut self) -> Self {
        self.spec.reml = true;
        self
    }

    /// Uses only the rows where a condition holds, as in `"age >= 25 & sex == 'female'"`.
    pub fn only_where(mut self, condition: impl Into<String>) -> Self {
        self.spec.r#where = Some(condition.into());
        self
    }

    /// Weights the rows by a column. Sampling weights imply robust standard errors.
    pub fn weights(mut self, weighting: Weighting, column: impl Into<String>) -> Self {
        (self.spec.frequency_weights, self.spec.sampling_weights) = match weighting {
            Weighting::Frequency => (Some(column.into()), None),
            Weighting::Sampling => (None, Some(column.into())),
        };
        self
    }

    /// Clusters the standard errors by a column, or by `a:b`. Further calls cluster in two or three ways.
    pub fn cluster(mut self, column: impl Into<String>) -> Self {
        self.spec.cluster.push(column.into());
        self
    }

    /// Names the columns of units and periods that `lag()`, `lead()` and `diff()` go by. One
    /// series has no units.
    pub fn panel(mut self, units: Option<&str>, periods: impl Into<String>) -> Self {
        (self.spec.panel, self.spec.time) = (units.map(str::to_owned), Some(periods.into()));
        self
    }

    /// Names the columns of a survey's strata and primary sampling units, where it has such.
    pub fn survey(mut self, strata: Option<&str>, psu: Option<&str>) -> Self {
        (self.spec.strata, self.spec.psu) = (strata.map(str::to_owned), psu.map(str::to_owned));
        self
    }

    /// Names the column that numbers completed data sets, which are each fitted and then pooled.
    pub fn imputation(mut self, column: impl Into<String>) -> Self {
        self.spec.imputation = Some(column.into());
        self
    }

    /// Maximises the pseudo-likelihood of a response that is not whole, with robust standard errors.
    pub fn quasi(mut self) -> Self {
        self.spec.quasi = true;
        self
    }

    /// Chooses the covariance.
    pub fn vcov(self, vcov: Vcov) -> Self {
        self.estimated(|estimator| estimator.vcov(vcov))
    }

    /// Changes how the model is estimated, as in `.estimated(|how| how.constrain("a = b"))`.
    pub fn estimated(self, change: impl FnOnce(Estimator) -> Estimator) -> Self {
        let how = change(self.estimator());
        Self {
            log: how.log.clone(),
            no_pilot: how.no_pilot,
            spec: self.spec.estimated_by(how),
            ..self
        }
    }

    pub(crate) fn estimator(&self) -> Estimator {
        Estimator {
            log: self.log.clone(),
            no_pilot: self.no_pilot,
            ..self.spec.estimator()
        }
    }

    /// Its options, as plain data.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Makes every refusal that needs no data. A fit does so too.
    pub fn check(&self) -> Result<(), Error> {
        Parsed::of(self).map(drop)
    }

    /// Whether it is a logit that is conditional on each stratum's successes.
    pub fn is_conditional(&self) -> bool {
        Parsed::of(self).is_ok_and(|parsed| parsed.is_conditional())
    }

    /// The family's name.
    pub fn family_name(&self) -> &str {
        &self.spec.family
    }

    /// The family, as far as it is known without data.
    pub(crate) fn family(&self) -> Result<Arc<dyn Family>, Error> {
        Ok(match Parsed::of(self)?.stochastic {
            Stochastic::Family { family, .. } => family,
            Stochastic::Custom {
                log_density,
                equations,
            } => self.of_classes(Arc::new(Custom::new(log_density, equations)?))?,
        })
    }

    /// The formula as it was given; for `custom`, the log-density.
    pub fn formula(&self) -> &str {
        &self.spec.formula
    }

    /// The other formulas: a custom model's equations, or a second formula such as that of selection.
    pub fn other_formulas(&self) -> impl Iterator<Item = &str> {
        let second = self.spec.second_formulas().map(|(_, text)| text);
        self.spec.eq.iter().map(String::as_str).chain(second)
    }

    /// The columns and numbers that were given to the family.
    pub fn given(&self) -> &[(Role, Given)] {
        &self.columns
    }

    /// The condition that rows must meet, if there is one.
    pub fn condition(&self) -> Option<&str> {
        self.spec.r#where.as_deref()
    }

    /// The column of weights, if there is one.
    pub fn weight_column(&self) -> Option<&str> {
        let spec = &self.spec;
        spec.frequency_weights
            .as_deref()
            .or(spec.sampling_weights.as_deref())
    }

    /// Reads the columns of a file that this model uses.
    pub fn read(&self, path: impl AsRef<Path>, options: &ReadOptions) -> Result<Table, Error> {
        self.read_with(path.as_ref(), options, Extras::default(), |_| false)
    }

    /// As [`read`](Self::read), with any `others` among the file's columns. Those that the
    /// model names, or that it `was_fitted_to` through a dot, are read as they are for a fit.
    pub(crate) fn read_with(
        &self,
        path: &Path,
        options: &ReadOptions,
        others: Extras<'_>,
        was_fitted_to: impl Fn(&str) -> bool,
    ) -> Result<Table, Error> {
        let parsed = Parsed::of(self)?;
        let mut wanted = parsed.wanted();
        if let mle_data::Wanted::Named(names) = &mut wanted {
            names.extend(self.deriver().inputs(others.all()));
        }
        let (mut options, mut categories) = (parsed.reading(options), others.categories());
        categories.retain(|name| !was_fitted_to(name) && parsed.names().all(|own| own != *name));
        options.categories.extend(categories);
        read_within_memory(path, &options, &wanted)
    }

    /// Fits the model to a file, which is streamed if it does not fit in memory.
    pub fn fit_file(&self, path: impl AsRef<Path>) -> Result<Fit, Error> {
        self.fit_rows(self.open(path, &ReadOptions::default(), None)?)
    }

    /// Fits the model to a table. If rows must be dropped, a table passed by value saves a copy.
    pub fn fit(&self, table: impl Into<Table>) -> Result<Fit, Error> {
        match &self.spec.imputation {
            Some(column) => self.fit_imputed(table.into(), column),
            None => Fit::in_memory(self, self.frame(table)?),
        }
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
