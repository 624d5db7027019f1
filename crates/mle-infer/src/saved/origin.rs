//! Where a fit's data are, and whether they are still what they were.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use mle_data::{Checksum, ReadOptions, Recipe, VariableKind};
use serde::{Deserialize, Serialize};

use crate::model::Elsewhere;
use crate::{Error, Extras, Fit, Frame, SavedError};

/// Where a fit's data came from, and what they were.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// The absolute path.
    path: Option<PathBuf>,
    /// The path from the model's own folder, which still holds if the two are moved together.
    path_from_model: Option<PathBuf>,
    options: ReadOptions,
    rows: usize,
    /// Of each column that is used, over the rows that are used.
    checksums: BTreeMap<String, String>,
    /// The files to try, in order.
    #[serde(skip)]
    places: Vec<PathBuf>,
    /// The rows, while other processes hold them.
    #[serde(skip)]
    elsewhere: Option<Box<Elsewhere>>,
}

impl Origin {
    /// That of a fit's frame, or of each of its imputations.
    pub(crate) fn of(frames: &[Frame]) -> Self {
        let source = frames[0].table.source();
        let checksum = |name: &String| {
            let mut checksum = Checksum::default();
            for frame in frames {
                checksum.add(frame.table.categories(name).ok()?);
            }
            Some((name.clone(), format!("{:016x}", checksum.value())))
        };
        Self {
            path: None,
            path_from_model: None,
            options: source
                .map(|source| source.options.clone())
                .unwrap_or_default(),
            rows: frames.iter().map(|frame| frame.table.rows()).sum(),
            checksums: frames[0].used.iter().filter_map(checksum).collect(),
            places: Vec::from_iter(source.map(|source| source.path.clone())),
            elsewhere: None,
        }
    }

    /// The same, with no file to look in.
    pub(crate) fn nowhere(mut self) -> Self {
        self.places.clear();
        self
    }

    /// Decides where to look for the data of a model that was read from `model`.
    pub(super) fn locate(&mut self, model: Option<&Path>) {
        let beside = model.and_then(|model| {
            folder_of(model)?
                .join(self.path_from_model.as_ref()?)
                .canonicalize()
                .ok()
        });
        self.places = beside.into_iter().chain(self.path.clone()).collect();
        self.places.dedup();
    }

    /// What differs between the data then and `now`, if anything does.
    fn change(&self, now: &Self) -> Option<String> {
        if now.rows != self.rows {
            return Some(format!(
                "{} rows were used then, and {} would be now",
                self.rows, now.rows
            ));
        }
        let differs =
            |(name, checksum): &(&String, &String)| now.checksums.get(*name) != Some(checksum);
        let (name, _) = self.checksums.iter().find(differs)?;
        Some(format!("the column `{name}` differs"))
    }
}

/// The real folder of a file, which need not exist yet.
fn folder_of(file: &Path) -> Option<PathBuf> {
    let file = file
        .canonicalize()
        .or_else(|_| std::path::absolute(file))
        .ok()?;
    file.parent()?.canonicalize().ok()
}

/// The way from a folder to a file, both absolute, if they share a root.
fn way(from: &Path, to: &Path) -> Option<PathBuf> {
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    (shared > 0).then(|| up.chain(to.components().skip(shared)).collect())
}

impl Fit {
    /// This fit without its rows, which stay in their file until they are needed.
    pub(crate) fn left_in(
        self,
        source: &mle_data::Source,
        rows: usize,
        checksums: BTreeMap<String, u64>,
    ) -> Self {
        let origin = Origin {
            path: None,
            path_from_model: None,
            options: source.options.clone(),
            rows,
            checksums: checksums
                .into_iter()
                .map(|(name, checksum)| (name, format!("{checksum:016x}")))
                .collect(),
            places: vec![source.path.clone()],
            elsewhere: None,
        };
        Self {
            origin: Some(origin),
            frame: Default::default(),
            ..self
        }
    }

    /// This fit, whose rows can still be summed where they are.
    pub(crate) fn with_elsewhere(mut self, elsewhere: Elsewhere) -> Self {
        if let Some(origin) = &mut self.origin {
            origin.elsewhere = Some(Box::new(elsewhere));
        }
        self
    }

    pub(crate) fn elsewhere(&self) -> Option<&Elsewhere> {
        self.origin.as_ref()?.elsewhere.as_deref()
    }

    /// The record of the data for a file that is written to `model`.
    pub(super) fn origin_for(&self, model: Option<&Path>) -> Origin {
        let known = self
            .origin
            .clone()
            .or_else(|| self.frame.get().map(std::slice::from_ref).map(Origin::of));
        let mut origin = known.expect("a fit has its rows or their origin");
        // A pipe cannot be read again, and JSON cannot hold a path that is not text.
        let is_text = |path: &PathBuf| path.to_str().is_some();
        let data = self.data_path().filter(|path| {
            (path.is_file() || path.is_dir())
                && !path.starts_with("/dev")
                && *path != Path::new("-")
        });
        let data = data.and_then(|path| {
            Some(
                std::path::absolute(path)
                    .ok()?
                    .parent()?
                    .canonicalize()
                    .ok()?
                    .join(path.file_name()?),
            )
        });
        if let Some(data) = data {
            origin.path_from_model = model
                .and_then(|model| way(&folder_of(model)?, &data))
                .filter(is_text);
            origin.path = Some(data).filter(is_text);
        }
        origin
    }

    /// Says where a loaded model's data are now. They may be in another format.
    #[must_use]
    pub fn with_data_at(mut self, path: impl Into<PathBuf>) -> Self {
        if let Some(origin) = &mut self.origin {
            (origin.places, origin.elsewhere) = (vec![path.into()], None);
        }
        self
    }

    /// The file that the data are read from, if there is one.
    pub fn data_path(&self) -> Option<&Path> {
        match self.frame.get() {
            Some(frame) => Some(&frame.table.source()?.path),
            None => self.origin.as_ref()?.places.first().map(PathBuf::as_path),
        }
    }

    /// The options that the data were read with.
    pub fn read_options(&self) -> ReadOptions {
        let source = || Some(&self.frame.get()?.table.source()?.options);
        let options = self.origin.as_ref().map(|origin| &origin.options);
        options.or_else(source).cloned().unwrap_or_default()
    }

    /// The options for reading new data at `path`. Whatever `given` leaves open is read as the
    /// model's own data were, as far as that applies to this file.
    pub fn options_for(&self, path: &Path, given: &ReadOptions) -> ReadOptions {
        let mut own = self.read_options();
        // A delimiter or a sheet means nothing in another kind of file.
        if self
            .data_path()
            .is_some_and(|data| data.extension() != path.extension())
        {
            own = own.for_any_format();
        }
        own.text
            .extend(self.layout.coded_columns().map(str::to_owned));
        own.unweighted = true;
        // The fit has settled which levels are distinct.
        let variables = self.layout.recipes().flat_map(Recipe::variables);
        let is_text = |kind: &VariableKind| matches!(kind, VariableKind::Factor { levels } if levels.iter().all(|level| level.value.is_none()));
        own.categories = variables
            .filter(|own| is_text(&own.kind))
            .map(|own| own.name.clone())
            .collect();
        given.clone().or(own)
    }

    /// The rows of a loaded model, or of each of its imputations, if they are still what they were.
    pub(crate) fn reread(&self, others: Extras<'_>) -> Result<Vec<Frame>, Error> {
        let origin = self.origin.as_ref().ok_or(SavedError::NoData)?;
        if (origin.places.iter()).any(|path| mle_data::Loan::is_partitioned(path)) {
            return Err(crate::MemoryError::Partitioned.into());
        }
        // The layout of one format says nothing about that of a copy in another.
        let plain = origin.options.for_any_format();
        let mut options = vec![&origin.options, &plain];
        options.dedup();
        let ways = origin.places.iter().flat_map(|path| {
            // A pipe gives its data once, and opening it again would wait for ever.
            let is_repeatable = path.is_file() || path.is_dir();
            let tried = if is_repeatable {
                &options[..]
            } else {
                &options[..1]
            };
            tried.iter().map(move |options| (path, options))
        });
        let mut attempts =
            ways.map(|(path, options)| self.read_again(origin, path, options, others));
        let first = attempts.next().ok_or(SavedError::NoData)?;
        first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))
    }

    fn read_again(
        &self,
        then: &Origin,
        path: &Path,
        options: &ReadOptions,
        others: Extras<'_>,
    ) -> Result<Vec<Frame>, Error> {
        if !path.exists() && path != Path::new("-") && !mle_data::Loan::is_at(path) {
            return Err(SavedError::DataMissing {
                path: path.to_owned(),
            }
            .into());
        }
        let changed = |what| SavedError::DataChanged {
            path: path.to_owned(),
            what,
        };
        let was_used = |name: &str| then.checksums.contains_key(name);
        let table = self.model.read_with(path, options, others, was_used)?;
        let frames = self
            .model
            .frames(table, &self.layout)
            .map_err(|error| match error {
                Error::Memory(_) => error,
                _ => changed(error.to_string()).into(),
            })?;
        match then.change(&Origin::of(&frames)) {
            Some(what) => Err(changed(what).into()),
            None => Ok(frames),
        }
    }
}
