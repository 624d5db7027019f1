//! The keys of a study's file, and errors that point at them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use mle_dist::{ResponseKind, families};
use mle_infer::{Given, Level, Model, Role, Vcov};
use serde::Deserialize;
use toml::Spanned;

use crate::Error;
use crate::study::StudyError;

/// A table whose keys are the user's own names.
pub(super) type Entries<T> = BTreeMap<Spanned<String>, T>;

/// A table's entries as they were written, since later ones may use earlier ones.
pub(super) fn in_order<T>(entries: &Entries<T>) -> Vec<(&Spanned<String>, &T)> {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(default)]
    pub(super) title: String,
    pub(super) sizes: Spanned<Vec<usize>>,
    pub(super) replicates: Option<Spanned<usize>>,
    pub(super) seed: Option<u64>,
    #[serde(default)]
    pub(super) level: Level,
    #[serde(default)]
    pub(super) fixed_regressors: bool,
    #[serde(default)]
    pub(super) regressors: Entries<VariableEntry>,
    pub(super) truth: Option<Spanned<ModelEntry>>,
    #[serde(default)]
    pub(super) outcomes: Entries<VariableEntry>,
    #[serde(default)]
    pub(super) fit: Vec<Spanned<ModelEntry>>,
}

/// An expression or a number; or for several names, a table of [`Correlated`] normals.
pub(super) type VariableEntry = toml::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Correlated {
    pub(super) mean: Option<Vec<f64>>,
    pub(super) sd: Option<Vec<f64>>,
    pub(super) correlation: Correlation,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "a correlation is a number or a list of rows of numbers"
)]
pub(super) enum Correlation {
    Common(f64),
    Matrix(Vec<Vec<f64>>),
}

#[derive(Clone, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number or a text; a name with a dot or brackets needs quotes"
)]
pub(super) enum NumberOrText {
    Number(f64),
    Text(String),
}

impl From<&NumberOrText> for Given {
    fn from(value: &NumberOrText) -> Self {
        match value {
            NumberOrText::Number(number) => Self::Number(*number),
            NumberOrText::Text(name) => Self::Column(name.clone()),
        }
    }
}

/// The true model or one to fit. Its keys are the options of `mle fit`.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ModelEntry {
    pub(super) family: Option<String>,
    pub(super) formula: Option<String>,
    pub(super) trials: Option<NumberOrText>,
    pub(super) left: Option<NumberOrText>,
    pub(super) right: Option<NumberOrText>,
    pub(super) upper: Option<String>,
    pub(super) event: Option<String>,
    pub(super) selection: Option<String>,
    pub(super) levels: Option<Vec<String>>,
    pub(super) base: Option<String>,
    pub(super) id: Option<String>,
    pub(super) alt: Option<String>,

    // Only for the true model.
    pub(super) values: Option<Entries<NumberOrText>>,
    pub(super) alternatives: Option<Vec<String>>,
    pub(super) censor: Option<NumberOrText>,
    pub(super) breaks: Option<Vec<f64>>,

    // Only for a fit.
    pub(super) name: Option<String>,
    pub(super) targets: Option<Entries<NumberOrText>>,
    eq: Option<Vec<String>>,
    #[serde(rename = "where")]
    condition: Option<String>,
    vcov: Option<Vcov>,
    cluster: Option<String>,
    constrain: Option<String>,
    start: Option<String>,
    firth: Option<bool>,
    two_step: Option<bool>,
}

fn first_given<const N: usize>(keys: [(&'static str, bool); N]) -> Option<&'static str> {
    keys.into_iter()
        .find(|(_, given)| *given)
        .map(|(key, _)| key)
}

impl ModelEntry {
    /// A key that is given, and that only the true model may have.
    pub(super) fn key_of_truth(&self) -> Option<&'static str> {
        first_given([
            ("values", self.values.is_some()),
            ("alternatives", self.alternatives.is_some()),
            ("censor", self.censor.is_some()),
            ("breaks", self.breaks.is_some()),
        ])
    }

    /// A key that is given, and that only a fit may have.
    pub(super) fn key_of_fit(&self) -> Option<&'static str> {
        first_given([
            ("name", self.name.is_some()),
            ("targets", self.targets.is_some()),
            ("eq", self.eq.is_some()),
            ("where", self.condition.is_some()),
            ("vcov", self.vcov.is_some()),
            ("cluster", self.cluster.is_some()),
            ("constrain", self.constrain.is_some()),
            ("start", self.start.is_some()),
            ("firth", self.firth.is_some()),
            ("two_step", self.two_step.is_some()),
        ])
    }

    /// A fit that names no family is the true model with changes. One that does shares only the formula.
    pub(super) fn inheriting(mut self, truth: &Self) -> Self {
        macro_rules! inherit {
            ($($key:ident),*) => {{ $(self.$key = self.$key.or_else(|| truth.$key.clone());)* }};
        }
        inherit!(formula);
        if self.family.is_none() {
            inherit!(
                family, trials, left, right, upper, event, selection, levels, base, id, alt
            );
        }
        self
    }

    /// Only the true model needs to be told an unordered response's levels, and only to draw them.
    pub(super) fn without_unordered_levels(mut self) -> Self {
        let family = self
            .family
            .as_deref()
            .and_then(|name| families::by_name(name).ok());
        if family.is_some_and(|family| family.response() == ResponseKind::Unordered) {
            self.levels = None;
        }
        self
    }

    pub(super) fn family_and_formula(&self) -> Result<(&str, &str), StudyError> {
        let needs = |key| StudyError::invalid(format!("`{key}` is missing"));
        Ok((
            self.family.as_deref().ok_or_else(|| needs("family"))?,
            self.formula.as_deref().ok_or_else(|| needs("formula"))?,
        ))
    }

    /// Gives a model this entry's options.
    pub(super) fn configure(&self, mut model: Model) -> Model {
        let columns = [
            (Role::Trials, self.trials.as_ref().map(Given::from)),
            (Role::Left, self.left.as_ref().map(Given::from)),
            (Role::Right, self.right.as_ref().map(Given::from)),
            (Role::Upper, self.upper.as_deref().map(Given::from)),
            (Role::Event, self.event.as_deref().map(Given::from)),
        ];
        for (role, given) in columns {
            model = (given.into_iter()).fold(model, |model, given| model.with(role.clone(), given));
        }
        model = self.selection.iter().fold(model, Model::selection);
        model = self.levels.iter().fold(model, Model::levels);
        model = self.base.iter().fold(model, Model::base);
        model = self.id.iter().fold(model, Model::id);
        model = self.alt.iter().fold(model, Model::alt);
        model = self.eq.iter().flatten().fold(model, Model::equation);
        model = self.condition.iter().fold(model, Model::only_where);
        model = self.vcov.into_iter().fold(model, Model::vcov);
        let clusters = self.cluster.iter().flat_map(|names| names.split(','));
        model = clusters.map(str::trim).fold(model, Model::cluster);
        model.estimated(|mut how| {
            how = self
                .constrain
                .iter()
                .fold(how, |how, text| how.constrain(text));
            how = self.start.iter().fold(how, |how, text| how.start(text));
            if self.firth == Some(true) {
                how = how.firth();
            }
            if self.two_step == Some(true) {
                how = how.two_step();
            }
            how
        })
    }
}

/// The text of a study's file, and what messages call it.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) name: Arc<str>,
    pub(super) text: Arc<str>,
}

/// A key or table in a study's file.
#[derive(Clone)]
pub(super) struct Place {
    source: Source,
    span: Range<usize>,
}

impl Source {
    pub(super) fn at(&self, span: Range<usize>) -> Place {
        Place {
            source: self.clone(),
            span,
        }
    }
}

impl Place {
    /// An error that says where in the file its cause is.
    pub(super) fn blame(&self, cause: impl Into<Error>) -> Error {
        let cause = match cause.into() {
            placed @ Error::Study(StudyError::InFile { .. }) => return placed,
            cause => Box::new(cause),
        };
        let before = self.source.text.bytes().take(self.span.start);
        Error::Study(StudyError::InFile {
            file: self.source.name.to_string(),
            line: 1 + before.filter(|&byte| byte == b'\n').count(),
            text: Arc::clone(&self.source.text),
            span: self.span.clone(),
            cause,
        })
    }

    pub(super) fn invalid(&self, problem: impl Into<String>) -> Error {
        self.blame(StudyError::invalid(problem))
    }
}
