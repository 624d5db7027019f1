//! Every option of a fit, as plain data.

mod refusals;

use mle_dist::Role;
use mle_optim::Method;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Estimator, Given, Lonely, Model, Vcov, Weighting};

/// Everything about a fit but the data, under the names that the command and study files use.
///
/// ```
/// let spec: mle_infer::Spec = serde_json::from_str(
///     r#"{"family": "tobit", "formula": "hours ~ educ", "left": 0, "vcov": "robust"}"#,
/// )?;
/// # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
/// let fit = spec.model()?.fit_file("fixtures/mroz.csv")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spec {
    /// The family's name.
    pub family: String,
    /// The formula, with `|` between equations; for `custom`, one row's log-density.
    pub formula: String,

    /// The number of trials behind a binomial count.
    pub trials: Option<Given>,
    /// The lower limit of censoring or truncation.
    pub left: Option<Given>,
    /// The upper limit of censoring or truncation.
    pub right: Option<Given>,
    /// The column of upper bounds, for intervals whose lower bounds are the response.
    pub upper: Option<String>,
    /// The column that is 1 where a duration ended in failure, and 0 where it is censored.
    pub event: Option<String>,
    /// The column of times from which rows are at risk.
    pub entry: Option<String>,
    /// How a Cox model counts failures at the same time.
    pub ties: Option<crate::Ties>,
    /// An ordered response's levels, from lowest to highest.
    pub levels: Option<Vec<String>>,
    /// The outcome or alternative that the others are compared with.
    pub base: Option<String>,
    /// In long data, the column that names each row's chooser.
    pub id: Option<String>,
    /// In long data, the column that names each row's alternative.
    pub alt: Option<String>,
    /// Whether a choice model's data have a row for each chooser, and a column such as `cost.bus` for
    /// each attribute and alternative.
    pub wide: bool,
    /// The number of points over which a probability is simulated.
    pub draws: Option<usize>,
    /// The selection equation, such as `works ~ kids + age`.
    pub selection: Option<String>,
    /// The formula of a second binary outcome, such as `insured ~ age`.
    pub second: Option<String>,
    /// The formula of an endogenous regressor, such as `income ~ age + instrument`.
    pub endogenous: Option<String>,
    /// The terms on which each cut point of an ordered model has a slope of its own.
    pub nominal: Option<String>,
    /// The nests of a nested logit, such as `public: bus, train; own: car`.
    pub nests: Option<String>,
    /// The number of classes in a finite mixture.
    pub classes: Option<usize>,
    /// The terms that the classes' shares depend on.
    pub membership: Option<String>,
    /// The equations of a custom likelihood, such as `mu ~ x`.
    #[serde(deserialize_with = "texts")]
    pub eq: Vec<String>,

    /// The condition that rows must meet.
    pub r#where: Option<String>,
    /// The column that says how many identical observations each row stands for.
    pub frequency_weights: Option<String>,
    /// The column of survey weights, which imply robust standard errors.
    pub sampling_weights: Option<String>,
    /// The column that each row's variance is divided by, in a linear regression.
    pub precision_weights: Option<String>,
    /// The column that names each row's unit, for lags.
    pub panel: Option<String>,
    /// The column that numbers the periods, for lags.
    pub time: Option<String>,
    /// The column of a survey's strata.
    pub strata: Option<String>,
    /// The column of a survey's primary sampling units, which are numbered within strata.
    pub psu: Option<String>,
    /// The column with each stratum's population of primary sampling units.
    pub fpc: Option<String>,
    /// What to do with a stratum that has one primary sampling unit.
    pub lonely: Option<Lonely>,
    /// The column that numbers completed data sets, which are stacked.
    pub imputation: Option<String>,

    /// The covariance.
    pub vcov: Option<Vcov>,
    /// The number of bootstrap replicates.
    pub replicates: Option<usize>,
    /// The seed of whatever is random.
    pub seed: Option<u64>,
    /// The one to three columns that standard errors are clustered by. `a:b` is each pair of values.
    #[serde(deserialize_with = "names")]
    pub cluster: Vec<String>,
    /// Whether to maximise the pseudo-likelihood of a response that is not whole, such as a flow
    /// or a share. It implies robust standard errors.
    pub quasi: bool,
    /// Whether to take Heckman's two steps in place of maximum likelihood.
    pub two_step: bool,
    /// Whether to penalise a binary model by Firth's method.
    pub firth: bool,
    /// The nodes for each random effect, of which 1 is Laplace's approximation. Without a number
    /// they are refined until the estimates stand still.
    pub nodes: Option<usize>,
    /// Whether to maximise a linear mixed model's restricted likelihood.
    pub reml: bool,
    /// A mixed logit's attributes whose coefficients are lognormal, as `time`, or as `-price` for a
    /// negative one.
    #[serde(deserialize_with = "names")]
    pub lognormal: Vec<String>,
    /// Linear equations that fix or tie parameters, such as `a = b, c = 1`.
    #[serde(deserialize_with = "texts")]
    pub constrain: Vec<String>,
    /// The only values to climb from, such as `a = 1, b = 0`.
    #[serde(deserialize_with = "texts")]
    pub start: Vec<String>,
    /// The method of search.
    pub optimizer: Method,
    /// The number of starts to search from.
    pub starts: Option<usize>,
}

impl Spec {
    /// The model, unless the options conflict or one of them cannot apply. It needs no data.
    pub fn model(self) -> Result<Model, Error> {
        let model = Model::of(self);
        model.check()?;
        Ok(model)
    }

    /// The name of every field, as it is serialised.
    pub fn keys() -> Vec<String> {
        Self::default()
            .fields()
            .into_iter()
            .map(|(key, _)| key)
            .collect()
    }

    fn fields(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(fields)) => fields,
            _ => unreachable!("a struct is an object"),
        }
    }

    /// The fields that differ from their defaults.
    pub(crate) fn stated(&self) -> Map<String, Value> {
        let (mut fields, defaults) = (self.fields(), Self::default().fields());
        fields.retain(|key, value| defaults.get(key) != Some(value));
        fields
    }

    /// The columns and numbers that are given to the family, in the order of their roles.
    pub(crate) fn given(&self) -> Vec<(Role, Given)> {
        let all = [
            (Role::Trials, self.trials.clone()),
            (Role::Left, self.left.clone()),
            (Role::Right, self.right.clone()),
            (Role::Upper, self.upper.clone().map(Given::Column)),
            (Role::Event, self.event.clone().map(Given::Column)),
            (Role::Entry, self.entry.clone().map(Given::Column)),
        ];
        (all.into_iter())
            .filter_map(|(role, given)| Some((role, given?)))
            .collect()
    }

    /// Fills the field for a role, as far as there is one that can hold `given`.
    pub(crate) fn give(&mut self, role: &Role, given: &Given) {
        let column = match given {
            Given::Column(name) => Some(name.clone()),
            Given::Number(_) => None,
        };
        match role {
            Role::Trials => self.trials = Some(given.clone()),
            Role::Left => self.left = Some(given.clone()),
            Role::Right => self.right = Some(given.clone()),
            Role::Upper => self.upper = column,
            Role::Event => self.event = column,
            Role::Entry => self.entry = column,
            _ => {}
        }
    }

    pub(crate) fn weighting(&self) -> Weighting {
        match self.sampling_weights {
            Some(_) => Weighting::Sampling,
            None => Weighting::Frequency,
        }
    }

    /// The options that concern estimation.
    pub(crate) fn estimator(&self) -> Estimator {
        let joined = |texts: &[String]| (!texts.is_empty()).then(|| texts.join(", "));
        Estimator {
            constraints: joined(&self.constrain),
            start: joined(&self.start),
            vcov: self.vcov.or(self.quasi.then_some(Vcov::Robust)),
            replicates: self.replicates,
            seed: self.seed,
            weighting: self.weighting(),
            two_step: self.two_step,
            firth: self.firth,
            optimizer: self.optimizer,
            starts: self.starts,
            ..Estimator::default()
        }
    }

    /// The same, with an estimator's options. What the weights stand for stays with their column.
    pub(crate) fn estimated_by(self, how: Estimator) -> Self {
        Self {
            constrain: Vec::from_iter(how.constraints),
            start: Vec::from_iter(how.start),
            vcov: how.vcov,
            replicates: how.replicates,
            seed: how.seed,
            two_step: how.two_step,
            firth: how.firth,
            optimizer: how.optimizer,
            starts: how.starts,
            ..self
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
enum Texts {
    One(String),
    Several(Vec<String>),
}

/// A list, or one text.
fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::Several(texts) => texts,
    })
}

/// A list, or one text with commas between the names.
fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(match Texts::deserialize(deserializer)? {
        Texts::One(text) => mle_expr::syntax::split_list(&text)
            .map(str::to_owned)
            .collect(),
        Texts::Several(names) => names,
    })
}
