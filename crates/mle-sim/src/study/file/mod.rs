//! Studies that are described in a TOML file.

mod entry;
mod fitted;
mod random;
mod response;
mod schema;
mod truth;
mod values;
mod variables;

use std::path::Path;

use mle_data::Table;
use mle_infer::{Memory, Spec};

use super::plan::{Plan, check_count};
use super::{MAX_REPLICATES, MAX_ROWS, Stream, Study, shard, stream_of};
use crate::Error;
use entry::ModelEntry;
use fitted::Fitted;
use random::Purpose;
use schema::{File, Source};
use truth::{Rows, Truth};
use variables::Variables;

/// The most bytes in a study's file.
const MAX_BYTES: usize = 1_000_000;
/// The most variables in a study's file.
const MAX_VARIABLES: usize = 1_000;
/// The most values of variables in one data set. They take 1.6 GB.
const MAX_CELLS: usize = 200_000_000;
/// The size of the data set on which models are checked and their terms learnt.
const REHEARSAL_SIZE: usize = 2_000;

/// How a file's data sets are drawn.
struct Process {
    rows: Rows,
    regressors: Variables,
    truth: Option<Truth>,
    outcomes: Variables,
}

impl Process {
    fn regressors(&self, size: usize, purpose: Purpose, rng: &mut Stream) -> Result<Table, Error> {
        let rows = size * self.rows.per_observation();
        let cells = rows * (self.regressors.width() + self.outcomes.width());
        check_count("rows", rows, 1..=MAX_ROWS)?;
        check_count("values in a data set", cells, 0..=MAX_CELLS)?;
        // As much again is needed to draw the values and to fit them.
        Memory::of_numbers(2 * cells)
            .require(|| format!("a data set of {rows} rows"))
            .map_err(mle_infer::Error::from)?;
        self.regressors.draw(self.rows.table(size), purpose, rng)
    }

    fn complete(
        &self,
        mut table: Table,
        purpose: Purpose,
        rng: &mut Stream,
    ) -> Result<Table, Error> {
        if let Some(truth) = &self.truth {
            table = truth.draw(table, rng)?;
        }
        self.outcomes.draw(table, purpose, rng)
    }

    /// The process, and a rehearsal of it.
    fn new(file: &File, source: &Source) -> Result<(Self, Table), Error> {
        let truth = file.truth.as_ref();
        let place = source.at(truth.map_or(0..0, |truth| truth.span()));
        let mut process = Self {
            rows: Rows::of(truth.map(|truth| truth.get_ref()))
                .map_err(|error| place.blame(error))?,
            regressors: Variables::new(&file.regressors, source)?,
            truth: None,
            outcomes: Variables::new(&file.outcomes, source)?,
        };
        let width = process.regressors.width() + process.outcomes.width();
        check_count("variables", width, 0..=MAX_VARIABLES)?;
        let rng = &mut stream_of(0, 0, 0);
        let mut rehearse = || process.regressors(REHEARSAL_SIZE, Purpose::Rehearsal, rng);
        let (first, second) = (rehearse()?, rehearse()?);
        let truth = truth
            .map(|truth| Truth::new(truth.get_ref(), place.clone(), [&first, &second], source));
        process.truth = truth.transpose().map_err(|error| place.blame(error))?;
        let rehearsal = process.complete(first, Purpose::Rehearsal, rng)?;
        Ok((process, rehearsal))
    }
}

impl Study<'static, Table> {
    /// The study in a TOML file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = shard::read(path, MAX_BYTES as u64 + 4)?;
        Self::from_toml(&text, &path.display().to_string())
    }

    /// The study that a TOML text describes. Errors call the text `name`.
    ///
    /// ```
    /// let study = mle_sim::study::Study::from_toml(r#"
    ///     sizes = [200]
    ///     replicates = 100
    ///     regressors.x = "uniform(0, 1)"
    ///
    ///     [truth]
    ///     family = "poisson"
    ///     formula = "y ~ x"
    ///     values = { "(Intercept)" = 1, x = 0.5 }
    /// "#, "counts")?;
    /// assert!(study.run()?.of("poisson", "x", 200)?.bias.unwrap().agrees_with(0.0));
    /// # Ok::<(), mle_sim::Error>(())
    /// ```
    pub fn from_toml(text: &str, name: &str) -> Result<Self, Error> {
        check_count("bytes in its file", text.len(), 0..=MAX_BYTES)?;
        let source = Source {
            name: name.into(),
            text: text.into(),
        };
        let file: File = toml::from_str(text).map_err(|error| {
            source
                .at(error.span().unwrap_or(0..0))
                .invalid(error.message())
        })?;
        let (process, rehearsal) = Process::new(&file, &source)?;
        let fits = fits(&file, &process, &rehearsal, &source)?;

        let fixed = file.fixed_regressors;
        let mut study = Self {
            generate: Box::new(move |size, seed, rng| {
                let regressors = match fixed {
                    true => {
                        process.regressors(size, Purpose::Replicate, &mut stream_of(seed, size, 0))
                    }
                    false => process.regressors(size, Purpose::Replicate, rng),
                };
                process.complete(regressors?, Purpose::Replicate, rng)
            }),
            estimators: Vec::new(),
            plan: plan(&file, &source)?,
        };
        for mut fit in fits {
            for (parameter, value) in std::mem::take(&mut fit.targets) {
                study = study.target(&fit.name, parameter, value);
            }
            study.plan.estimators.push(fit.name.clone());
            (study.estimators).push(Box::new(move |data, level| fit.estimate(data, level)));
        }
        Ok(study)
    }
}

fn plan(file: &File, source: &Source) -> Result<Plan, Error> {
    let mut plan = Plan {
        title: file.title.clone(),
        source: Some(shard::digest(&source.text)),
        sizes: file.sizes.get_ref().clone(),
        level: file.level,
        ..Plan::default()
    };
    plan.check_sizes()
        .map_err(|error| source.at(file.sizes.span()).blame(error))?;
    plan.seed = file.seed.unwrap_or(plan.seed);
    if let Some(replicates) = &file.replicates {
        plan.replicates = *replicates.get_ref();
        check_count("replicates", plan.replicates, 2..=MAX_REPLICATES)
            .map_err(|error| source.at(replicates.span()).blame(error))?;
    }
    Ok(plan)
}

/// The file's fits, or else the true model itself.
fn fits(
    file: &File,
    process: &Process,
    rehearsal: &Table,
    source: &Source,
) -> Result<Vec<Fitted>, Error> {
    let mut entries: Vec<_> = (file.fit.iter())
        .map(|fit| (fit.span(), fit.get_ref().clone()))
        .collect();
    let mut inherited = Spec::default();
    if let Some(truth) = &file.truth {
        inherited = truth.get_ref().as_fitted();
        if entries.is_empty() {
            entries.push((truth.span(), ModelEntry::default()));
        }
    } else if entries.is_empty() {
        return Err(source
            .at(0..0)
            .invalid("a study needs a [truth], a [[fit]] or both"));
    }
    check_count("estimators", entries.len(), 1..=100)?;
    let mut fits: Vec<Fitted> = Vec::new();
    for (span, entry) in entries {
        let place = source.at(span);
        let fit = Fitted::new(
            &entry.inheriting(&inherited),
            process.truth.as_ref(),
            rehearsal,
            source,
        )
        .map_err(|error| place.blame(error))?;
        if fits.iter().any(|earlier| earlier.name == fit.name) {
            return Err(place.invalid(format!(
                "an earlier fit is also called `{}`; give this one a `name`",
                fit.name
            )));
        }
        fits.push(fit);
    }
    Ok(fits)
}
