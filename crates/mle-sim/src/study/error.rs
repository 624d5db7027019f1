//! Why a study cannot be run or merged.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::sync::Arc;

use mle_expr::syntax::nearest;

use super::Part;

/// Why a study cannot be run or merged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum StudyError {
    #[error(
        "a study takes {} {what}, not {count}",
        crate::error::in_words(allowed)
    )]
    Count {
        what: &'static str,
        count: usize,
        allowed: RangeInclusive<usize>,
    },

    #[error("the {what} `{name}` is given twice")]
    Repeated { what: &'static str, name: String },

    #[error("there is no {what} `{name}`; {hint}")]
    Unknown {
        what: &'static str,
        name: String,
        hint: String,
    },

    #[error("the true value of `{0}` must be a finite number")]
    TruthNotFinite(String),

    /// `span` is the bytes of `text`, the file's contents, that are at fault.
    #[error("{file}, line {line}: {cause}")]
    InFile {
        file: String,
        line: usize,
        text: Arc<str>,
        span: Range<usize>,
        cause: Box<crate::Error>,
    },

    #[error("{0}")]
    Invalid(String),

    #[error("the data set lacks {0}, which changes what the terms mean")]
    AbsentLevel(String),

    #[error("every fit failed; in the first replicate, {0}")]
    EveryFitFailed(String),

    #[error("cannot read `{}`: {source}", path.display())]
    Unreadable {
        path: PathBuf,
        source: std::io::Error,
    },

    #[error("a shard is written I/N, with I from 1 to N, such as 3/20")]
    BadPart,

    #[error("{name} is not a shard, or it is damaged ({why}); run that shard again")]
    DamagedShard { name: String, why: String },

    #[error("{name} belongs to another run: {difference}")]
    ForeignShard { name: String, difference: String },

    #[error("shard {part} is given twice, as {first} and as {second}")]
    RepeatedShard {
        part: Part,
        first: String,
        second: String,
    },

    #[error("of {count} shards, these are missing: {missing}")]
    MissingShards { count: usize, missing: String },

    #[error("there are no shards to merge")]
    NoShards,
}

impl StudyError {
    pub(super) fn invalid(problem: impl Into<String>) -> Self {
        Self::Invalid(problem.into())
    }

    /// The expression that is at fault, or else the place in the study's file.
    pub(crate) fn location(&self) -> Option<(&str, Range<usize>)> {
        match self {
            Self::InFile {
                text, span, cause, ..
            } => cause
                .location()
                .or_else(|| (!span.is_empty()).then(|| (&**text, span.clone()))),
            _ => None,
        }
    }

    /// `name` is none of the `known` ones.
    pub(super) fn unknown(
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item: ToString>,
    ) -> Self {
        let known: Vec<_> = known.into_iter().map(|name| name.to_string()).collect();
        let hint = match nearest(name, known.iter().map(String::as_str)) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if known.is_empty() => "there are none".to_owned(),
            None => format!("there are {}", mle_infer::listed(&known)),
        };
        Self::Unknown {
            what,
            name: name.to_owned(),
            hint,
        }
    }

    pub(crate) fn code(&self) -> &'static str {
        match self {
            Self::EveryFitFailed(_) => "every_fit_failed",
            Self::AbsentLevel(_) => "absent_level",
            Self::Unreadable { .. } => "unreadable_file",
            Self::BadPart
            | Self::DamagedShard { .. }
            | Self::ForeignShard { .. }
            | Self::RepeatedShard { .. }
            | Self::MissingShards { .. }
            | Self::NoShards => "bad_shard",
            _ => "bad_study",
        }
    }
}
