//! Fits as JSON files, which later commands read.

mod model;
mod origin;

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use mle_dist::families;
use mle_dist::{Family, IntoFamily};
use serde::{Deserialize, Serialize};

use crate::random::KnownGroups;
use crate::setting::{DATA, FIT, SAVE};
use crate::{Dropped, Error, Estimate, FileKind, Fit, Layout, Model, SpecError, WriteError};
pub(crate) use model::StoredModel;
pub(crate) use origin::Origin;

/// The version of the saved-model format that is written. Every earlier one is read too.
pub const FORMAT_VERSION: u32 = 3;

const FORMAT_NAME: &str = "mle-model";
/// The last key of a file. Its value is the checksum of all that comes before it.
const SEAL: &str = "\"checksum\"";

/// Why a model cannot be saved, or a saved one used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum SavedError {
    #[error("cannot read the model `{}`: {source}", path.display())]
    Unreadable {
        path: PathBuf,
        source: std::io::Error,
    },

    #[error(transparent)]
    Unwritable(#[from] WriteError),

    #[error("`{}` holds the model's data and would be overwritten; choose another name", path.display())]
    IsTheData { path: PathBuf },

    #[error(
        "{file} is not a saved model, or it is damaged ({what}); make one with {FIT} and {SAVE}"
    )]
    Damaged { file: String, what: String },

    #[error(
        "{file} was saved in format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade mle"
    )]
    Newer { file: String, version: u64 },

    #[error(
        "{file} needs a family `{family}` that is not built in; load it in Rust with `Fit::load_with` and that family"
    )]
    NeedsFamily { file: String, family: String },

    #[error("the model was not fitted to a file; name its data with {DATA}")]
    NoData,

    #[error("the model's data are not at `{}`; say where they are with {DATA}", path.display())]
    DataMissing { path: PathBuf },

    #[error("the data in `{}` have changed since the fit: {what}; fit the model again", path.display())]
    DataChanged { path: PathBuf, what: String },
}

/// What every version of the format has.
#[derive(Deserialize)]
struct Heading {
    format: String,
    version: u64,
    checksum: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Saved<'f> {
    format: String,
    version: u32,
    /// False for a family that a program defined, even under a built-in one's name.
    built_in: bool,
    model: Cow<'f, Model>,
    data: Origin,
    dropped: Cow<'f, Dropped>,
    layout: Cow<'f, Layout>,
    loglik_null: Option<f64>,
    estimate: Cow<'f, Estimate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    groups: Option<Cow<'f, KnownGroups>>,
}

/// The FNV-1a hash of a text without its white space, so that indenting a file does no harm.
fn checksum(text: &str) -> String {
    let bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{hash:016x}")
}

impl Fit {
    /// The kind of a saved model's file.
    pub const FILE: FileKind = FileKind::new("a saved model", br#"{"format":"mle-model""#);

    /// Writes the model to a file, whole or not at all, and never over a file of another kind.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, real) = (path.as_ref(), |path: &Path| path.canonicalize().ok());
        if path.is_file() && real(path) == self.data_path().and_then(real) {
            return Err(SavedError::IsTheData {
                path: path.to_owned(),
            }
            .into());
        }
        let text = self.text_for(Some(path));
        let written = Self::FILE.write(path, |out| out.write_all(text.as_bytes()));
        Ok(written.map_err(SavedError::from)?)
    }

    /// The fit in the saved-model format.
    pub fn to_json(&self) -> String {
        self.text_for(None)
    }

    fn text_for(&self, path: Option<&Path>) -> String {
        let family = self.model.given_family.as_deref();
        let saved = Saved {
            format: FORMAT_NAME.to_owned(),
            version: FORMAT_VERSION,
            built_in: family.is_none_or(families::is_built_in),
            model: Cow::Borrowed(&self.model),
            data: self.origin_for(path),
            dropped: Cow::Borrowed(&self.dropped),
            layout: Cow::Borrowed(&self.layout),
            loglik_null: self.loglik_null(),
            estimate: Cow::Borrowed(&self.estimate),
            groups: self.known_groups().ok().map(Cow::Borrowed),
        };
        let mut text = serde_json::to_string(&saved).expect("a fit has only text keys");
        text.replace_range(text.len() - 1.., ",");
        text += &format!("{SEAL}:\"{}\"}}\n", checksum(&text));
        text
    }

    /// A fit from the saved-model format.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        Self::parse(text, None, None)
    }

    /// Reads a saved model. Its data are read when they are first needed.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&read(path.as_ref())?, Some(path.as_ref()), None)
    }

    /// Reads a saved model of a family of your own.
    pub fn load_with(path: impl AsRef<Path>, family: impl IntoFamily) -> Result<Self, Error> {
        Self::parse(
            &read(path.as_ref())?,
            Some(path.as_ref()),
            Some(family.into_family()),
        )
    }

    fn parse(
        text: &str,
        path: Option<&Path>,
        family: Option<Arc<dyn Family>>,
    ) -> Result<Self, Error> {
        let file = path.map_or("the text".to_owned(), |path| {
            format!("`{}`", path.display())
        });
        let damaged = |what: &dyn ToString| SavedError::Damaged {
            file: file.clone(),
            what: what.to_string(),
        };
        let heading: Heading = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        if heading.format != FORMAT_NAME {
            return Err(damaged(&format!("its format is not `{FORMAT_NAME}`")).into());
        } else if heading.version > FORMAT_VERSION.into() {
            return Err(SavedError::Newer {
                file,
                version: heading.version,
            }
            .into());
        } else if heading.checksum != Some(checksum(&text[..text.rfind(SEAL).unwrap_or(0)])) {
            return Err(damaged(&"its checksum shows that it has been altered").into());
        }
        let saved: Saved<'_> = serde_json::from_str(text).map_err(|error| damaged(&error))?;
        let blocks = saved
            .estimate
            .random
            .as_ref()
            .map_or(&[][..], |own| &own.blocks);
        let has_groups = |own: &KnownGroups| own.fits(blocks, saved.estimate.parameters.len());
        if !saved.estimate.is_coherent() || !saved.groups.as_deref().is_none_or(has_groups) {
            return Err(damaged(&"its lists differ in length").into());
        }
        let (mut model, mut origin) = (saved.model.into_owned(), saved.data);
        match family {
            Some(family) if family.name() == model.family_name() => {
                model.given_family = Some(family)
            }
            None if saved.built_in => {}
            _ => {
                return Err(SavedError::NeedsFamily {
                    file,
                    family: model.family_name().to_owned(),
                }
                .into());
            }
        }
        // Formats 1 and 2 were written by a release that passed over a seed that it had no use for.
        if saved.version < 3 && matches!(model.check(), Err(Error::Spec(SpecError::IdleSeed))) {
            model.spec.seed = None;
        }
        origin.locate(path);
        Ok(Self {
            model,
            layout: saved.layout.into_owned(),
            estimate: saved.estimate.into_owned(),
            loglik_null: saved.loglik_null.into(),
            known_groups: (saved.groups).map_or_else(OnceLock::new, |own| own.into_owned().into()),
            dropped: saved.dropped.into_owned(),
            is_streamed: false,
            origin: Some(origin),
            frame: OnceLock::new(),
            imputations: OnceLock::new(),
        })
    }
}

/// A file's text. One that does not begin as JSON, such as a data file given by mistake, is
/// refused before the rest is read.
fn read(path: &Path) -> Result<String, SavedError> {
    let unreadable = |source| SavedError::Unreadable {
        path: path.to_owned(),
        source,
    };
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    if !file
        .fill_buf()
        .map_err(unreadable)?
        .trim_ascii_start()
        .starts_with(b"{")
    {
        return Err(SavedError::Damaged {
            file: format!("`{}`", path.display()),
            what: "it is not a JSON object".to_owned(),
        });
    }
    let mut text = String::new();
    file.read_to_string(&mut text).map_err(unreadable)?;
    Ok(text)
}

impl Estimate {
    fn is_coherent(&self) -> bool {
        let lengths = [self.values.len(), self.status.len()].into_iter();
        let constraints = self
            .constraints
            .iter()
            .map(|constraint| constraint.multiples.len());
        lengths
            .chain(constraints)
            .all(|length| length == self.parameters.len())
            && self.sets.len() != 1
            && (self.sets.iter()).all(|set| set.parameters == self.parameters && set.is_coherent())
            && self.root.fits(self.parameters.len())
            && (self.random.iter()).all(|own| own.fits(self.parameters.len()))
            && (self.incidental as u64) < self.nobs.max(1)
            && (self.shortfall.iter())
                .all(|own| own.fits(self.parameters.len(), self.covariance.clusters.len()))
            && self
                .relations
                .iter()
                .all(|own| own.fits(self.parameters.len()))
    }
}
