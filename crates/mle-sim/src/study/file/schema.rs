//! The keys of a study's file, and errors that point at them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use mle_infer::Level;
use serde::Deserialize;
use toml::Spanned;

use super::entry::ModelEntry;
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
