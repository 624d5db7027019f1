//! Fits as JSON files, which later commands read.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use mle_data::ReadOptions;
use serde::{Deserialize, Serialize};

use crate::{Dropped, Error, Estimate, Fit, Frame, Layout, Model};

/// The version of the saved-model format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

const FORMAT_NAME: &str = "mle-model";

/// Why a saved model cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SavedError {
    #[error("cannot read the model `{}`: {source}", path.display())]
    Unreadable {
        path: PathBuf,
        source: std::io::Error,
    },

    #[error(
        "this is not a saved model, or it is damaged ({0}); make one with `mle fit ... --save FILE`"
    )]
    Damaged(String),

    #[error(
        "the model was saved in format version {0}, and this release reads up to {FORMAT_VERSION}; upgrade mle"
    )]
    Newer(u32),

    #[error("the model was not fitted to a file; name its data with --data")]
    NoData,

    #[error("the data in `{}` have changed since the fit: {what}; fit the model again", path.display())]
    DataChanged { path: PathBuf, what: String },
}

/// Where a fit's data came from, and what they were.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    path: Option<PathBuf>,
    options: ReadOptions,
    rows: usize,
    /// Of each column that is used, over the rows that are used.
    checksums: BTreeMap<String, String>,
}

impl Origin {
    fn of(frame: &Frame) -> Self {
        let source = frame.table.source();
        let checksum = |name: &String| {
            Some((
                name.clone(),
                format!("{:016x}", frame.table.categories(name).ok()?.checksum()),
            ))
        };
        Self {
            path: source
                .filter(|source| source.path != Path::new("-"))
                .and_then(|source| std::path::absolute(&source.path).ok()),
            options: source
                .map(|source| source.options.clone())
                .unwrap_or_default(),
            rows: frame.table.rows(),
            checksums: frame.used.iter().filter_map(checksum).collect(),
        }
    }
}

#[derive(Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Saved<'f> {
    format: String,
    version: u32,
    model: Cow<'f, Model>,
    data: Origin,
    dropped: Cow<'f, Dropped>,
    layout: Cow<'f, Layout>,
    loglik_null: Option<f64>,
    estimate: Cow<'f, Estimate>,
}

impl Fit {
    /// The fit in the saved-model format.
    pub fn to_json(&self) -> String {
        let saved = Saved {
            format: FORMAT_NAME.to_owned(),
            version: FORMAT_VERSION,
            model: Cow::Borrowed(&self.model),
            data: self
                .origin
                .clone()
                .or_else(|| self.frame.get().map(Origin::of))
                .expect("a fit has its rows or their origin"),
            dropped: Cow::Borrowed(&self.dropped),
            layout: Cow::Borrowed(&self.layout),
            loglik_null: self.loglik_null,
            estimate: Cow::Borrowed(&self.estimate),
        };
        serde_json::to_string(&saved).expect("a fit has only text keys")
    }

    /// A fit from the saved-model format.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let damaged = |error: serde_json::Error| SavedError::Damaged(error.to_string());
        let heading: Heading = serde_json::from_str(text).map_err(damaged)?;
        if heading.format != FORMAT_NAME {
            return Err(SavedError::Damaged(format!("its format is `{}`", heading.format)).into());
        } else if heading.version > FORMAT_VERSION {
            return Err(SavedError::Newer(heading.version).into());
        }
        let saved: Saved<'_> = serde_json::from_str(text).map_err(damaged)?;
        Ok(Self {
            model: saved.model.into_owned(),
            layout: saved.layout.into_owned(),
            estimate: saved.estimate.into_owned(),
            loglik_null: saved.loglik_null,
            dropped: saved.dropped.into_owned(),
            origin: Some(saved.data),
            frame: OnceLock::new(),
        })
    }

    /// Reads a saved model.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_json(&std::fs::read_to_string(path).map_err(|source| {
            SavedError::Unreadable {
                path: path.to_owned(),
                source,
            }
        })?)
    }

    /// Says where a loaded model's data are now.
    #[must_use]
    pub fn with_data_at(mut self, path: impl Into<PathBuf>) -> Self {
        if let Some(origin) = &mut self.origin {
            origin.path = Some(path.into());
        }
        self
    }

    /// The file that the data are read from, if there is one.
    pub fn data_path(&self) -> Option<&Path> {
        match &self.origin {
            Some(origin) => origin.path.as_deref(),
            None => self
                .frame
                .get()?
                .table
                .source()
                .map(|source| source.path.as_path()),
        }
    }

    /// The rows of a loaded model, if they are still what they were.
    pub(crate) fn reread(&self) -> Result<Frame, Error> {
        let (then, path) = self
            .origin
            .as_ref()
            .zip(self.data_path())
            .ok_or(SavedError::NoData)?;
        let changed = |what| SavedError::DataChanged {
            path: path.to_owned(),
            what,
        };
        let table = self.model.read(path, &then.options)?;
        let frame = Frame::new(&self.model, table, Some(&self.layout))
            .map_err(|error| changed(error.to_string()))?;
        let now = Origin::of(&frame);
        if now.rows != then.rows {
            return Err(changed(format!(
                "{} rows were used then, and {} would be now",
                then.rows, now.rows
            ))
            .into());
        }
        match then
            .checksums
            .iter()
            .find(|(name, checksum)| now.checksums.get(*name) != Some(checksum))
        {
            Some((name, _)) => Err(changed(format!("the column `{name}` differs")).into()),
            None => Ok(frame),
        }
    }
}
