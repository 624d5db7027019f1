//! Several fits side by side: their terms lined up, labelled, and shown as ratios on request.
//!
//! ```
//! use mle_infer::{Model, families::{Logit, Poisson}};
//! use mle_sim::table::Tabulation;
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
//! let works = Model::new(Logit, "inlf ~ educ").fit_file("fixtures/mroz.csv")?;
//! let children = Model::new(Poisson, "kidsge6 ~ educ + age").fit_file("fixtures/mroz.csv")?;
//! let table = Tabulation::new()
//!     .ratios(true)
//!     .label("educ=Education")
//!     .of([("Works", &works), ("Children", &children)])?;
//! assert_eq!(table.blocks[0].terms[1].label, "Education");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bases;
mod effects;
mod labels;
mod lines;
mod result;
mod view;

use std::collections::{HashMap, HashSet};

use mle_dist::INTERCEPT;
use mle_expr::syntax::{did_you_mean, nearest};
use mle_infer::setting::{DROP, KEEP, LABEL, Setting};
use mle_infer::{Fit, Level, Warning};

use crate::{Effects, Error};
use labels::Labels;
use lines::Line;

pub use result::{BaseLevel, Block, BlockKind, Entry, ModelSummary, SideBySide, Term};
pub use view::View;

/// Why an option of a table cannot be followed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum TableError {
    #[error(
        "{option} names `{name}`, which is no variable, term or equation of these models{}",
        did_you_mean(nearest)
    )]
    UnknownName {
        option: Setting,
        name: String,
        nearest: Option<String>,
    },

    #[error("a label is written NAME=TEXT, as in educ=Education, and `{0}` has no `=`")]
    NotALabel(String),

    #[error("no equation of these models has coefficients whose exponentials are ratios")]
    NoRatios,

    #[error(
        "a table of average effects has one for each variable: no ratios, groups or varied values"
    )]
    PlainEffects,
}

/// What a table of models is to show. The default is every coefficient, under the data's labels.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Tabulation {
    level: Level,
    ratios: bool,
    ignores_data_labels: bool,
    labels: Vec<String>,
    kept: Vec<String>,
    dropped: Vec<String>,
}

impl Tabulation {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the level of the intervals.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Whether to exponentiate the equations whose family gives that [a meaning](mle_dist::Ratio).
    pub fn ratios(self, ratios: bool) -> Self {
        Self { ratios, ..self }
    }

    /// Whether to use the variable labels of the files that the models were fitted to.
    pub fn data_labels(mut self, used: bool) -> Self {
        self.ignores_data_labels = !used;
        self
    }

    /// Labels a variable wherever it appears, or a term or an equation, as in `"educ=Education"`.
    pub fn label(mut self, assignment: impl Into<String>) -> Self {
        self.labels.push(assignment.into());
        self
    }

    /// Shows only these variables, terms or equations, as in `"educ, exper"`. Calls add up.
    pub fn keep(mut self, names: impl Into<String>) -> Self {
        self.kept.push(names.into());
        self
    }

    /// Hides these variables, terms or equations. Calls add up.
    pub fn drop(mut self, names: impl Into<String>) -> Self {
        self.dropped.push(names.into());
        self
    }

    /// The table of these fits, each with its name. It needs none of their data.
    pub fn of<'f>(
        &self,
        models: impl IntoIterator<Item = (impl Into<String>, &'f Fit)>,
    ) -> Result<SideBySide, Error> {
        let (names, fits): (Vec<String>, Vec<&Fit>) = models
            .into_iter()
            .map(|(name, fit)| (name.into(), fit))
            .unzip();
        self.table(&names, &fits, self.lines(&fits)?)
    }

    /// The table of these fits' average effects, in place of their coefficients.
    pub fn of_effects<'f>(
        &self,
        models: impl IntoIterator<Item = (impl Into<String>, &'f Fit, &'f Effects)>,
    ) -> Result<SideBySide, Error> {
        let (names, fits, all): (Vec<String>, Vec<&Fit>, Vec<&Effects>) = (models
            .into_iter()
            .map(|(name, fit, effects)| (name.into(), fit, effects)))
        .collect();
        if self.ratios
            || all
                .iter()
                .any(|own| own.by.is_some() || own.varied.is_some())
        {
            return Err(TableError::PlainEffects.into());
        }
        let mut table = self.table(
            &names,
            &fits,
            all.iter().map(|own| effects::lines(own)).collect(),
        )?;
        for (model, effects) in table.models.iter_mut().zip(all) {
            table
                .warnings
                .extend(effects.warnings.iter().map(|own| named(own, &model.name)));
            (model.hidden, model.base) = (0, None);
            model.effects = Some(Effects {
                effects: Vec::new(),
                effects_over_trials: Vec::new(),
                ..effects.clone()
            });
        }
        Ok(table)
    }

    fn lines(&self, fits: &[&Fit]) -> Result<Vec<Vec<Line>>, Error> {
        let lines = lines::of(fits, self.level, self.ratios)?;
        if self.ratios && lines.iter().flatten().all(|line| line.ratio.is_none()) {
            return Err(TableError::NoRatios.into());
        }
        Ok(lines)
    }

    /// Leaves the lines that are kept and not dropped.
    fn choose(&self, lines: &mut [Vec<Line>]) -> Result<(), TableError> {
        let known = Known::of(lines.iter().flatten().flat_map(|line| line.names.clone()));
        let (kept, dropped) = (
            known.listed(KEEP, &self.kept)?,
            known.listed(DROP, &self.dropped)?,
        );
        for lines in lines {
            lines.retain(|line| {
                let is_in = |set: &HashSet<_>| line.names.iter().any(|x| set.contains(&key(x)));
                (kept.is_empty() || is_in(&kept)) && !is_in(&dropped)
            });
        }
        Ok(())
    }

    fn table(
        &self,
        names: &[String],
        fits: &[&Fit],
        mut lines: Vec<Vec<Line>>,
    ) -> Result<SideBySide, Error> {
        for (fit, lines) in fits
            .iter()
            .zip(&mut lines)
            .filter(|_| !self.ignores_data_labels)
        {
            lines::name_indicators(fit, lines);
        }
        lines::align_interactions(&mut lines);
        let labels = self.labels_for(fits, &lines)?;
        self.choose(&mut lines)?;
        let mut models = Vec::new();
        for ((name, fit), lines) in distinct(names).into_iter().zip(fits).zip(&lines) {
            let shown = HashSet::<_>::from_iter(lines.iter().map(|line| line.position));
            let hidden = fit.parameters().len().saturating_sub(shown.len());
            let response = fit.layout().response();
            let response = response.map(|(syntax, _)| labels.expression(syntax));
            let bases = bases::levels(lines, &labels);
            let terms = fit.absorbed().into_iter().flat_map(|own| &own.terms);
            let absorbed = terms.map(|own| labels.absorbed(own)).collect();
            models.push(ModelSummary::of(
                name, fit, response, bases, absorbed, hidden,
            ));
        }
        let different_bases = bases::set_apart(fits, &mut lines);
        let warnings = (models.iter().zip(fits))
            .flat_map(|(model, fit)| fit.warnings().iter().map(|own| named(own, &model.name)));
        Ok(SideBySide {
            level: self.level,
            warnings: warnings.chain(different_bases).collect(),
            blocks: blocks(&lines, &labels),
            models,
        })
    }

    fn labels_for(&self, fits: &[&Fit], lines: &[Vec<Line>]) -> Result<Labels, TableError> {
        let mut labels = Labels::default();
        for fit in fits.iter().rev().filter(|_| !self.ignores_data_labels) {
            for (name, text) in fit.layout().labels() {
                labels.set(name, text);
            }
        }
        for (fit, lines) in fits.iter().zip(lines).filter(|_| !self.ignores_data_labels) {
            for name in lines.iter().flat_map(|line| [&line.equation, &line.term]) {
                let labelled = fit.layout().with_outcome_labels(name);
                if labelled != *name {
                    labels.set(name, &labelled);
                }
            }
        }
        let responses = fits.iter().filter_map(|fit| fit.layout().response());
        let absorbed = fits.iter().filter_map(|fit| fit.absorbed());
        let absorbed = absorbed.flat_map(|own| &own.terms);
        let known = Known::of(
            (lines.iter().flatten().flat_map(Line::labellable))
                .chain(absorbed.flat_map(|own| own.columns.iter().chain(&own.slope).cloned()))
                .chain(responses.flat_map(|(syntax, _)| labels::names_in(syntax))),
        );
        for assignment in &self.labels {
            // Names and texts may both hold `=`, so the longest known name decides.
            let cuts = || assignment.rmatch_indices('=').map(|(at, _)| at);
            match (
                cuts().find(|&at| known.has(&assignment[..at])),
                cuts().next(),
            ) {
                (Some(at), _) => labels.set(&assignment[..at], assignment[at + 1..].trim()),
                (None, Some(at)) => return Err(known.refusal(LABEL, &assignment[..at])),
                (None, None) => return Err(TableError::NotALabel(assignment.clone())),
            }
        }
        Ok(labels)
    }
}

/// A warning under its model's name.
fn named(warning: &Warning, model: &str) -> Warning {
    let message = format!("{model}: {warning}");
    Warning {
        message,
        ..warning.clone()
    }
    .models([model])
}

/// A name as it is compared: spaces and backticks do not matter.
fn key(name: &str) -> String {
    name.replace([' ', '`'], "")
}

/// The names that an option may use.
struct Known {
    names: Vec<String>,
    keys: HashSet<String>,
}

impl Known {
    fn of(names: impl Iterator<Item = String>) -> Self {
        let mut keys = HashSet::new();
        let names = names.filter(|name| keys.insert(key(name))).collect();
        Self { names, keys }
    }

    fn has(&self, name: &str) -> bool {
        self.keys.contains(&key(name))
    }

    fn refusal(&self, option: Setting, name: &str) -> TableError {
        let name = name.trim();
        TableError::UnknownName {
            option,
            name: name.to_owned(),
            nearest: nearest(name, self.names.iter().map(String::as_str)).map(str::to_owned),
        }
    }

    /// The keys in lists such as `educ, poly(age, 2)`, where the longest known name comes first.
    fn listed(&self, option: Setting, lists: &[String]) -> Result<HashSet<String>, TableError> {
        let mut keys = HashSet::new();
        for list in lists {
            let mut rest = Some(list.as_str());
            while let Some(text) = rest {
                let ends = text.match_indices(',').map(|(at, _)| at);
                let ends: Vec<_> = ends.chain([text.len()]).collect();
                let end = ends.iter().rfind(|&&end| self.has(&text[..end]));
                let end = *end.ok_or_else(|| self.refusal(option, &text[..ends[0]]))?;
                keys.insert(key(&text[..end]));
                rest = text.get(end + 1..);
            }
        }
        Ok(keys)
    }
}

/// The names, with their positions added to any that are alike.
fn distinct(names: &[String]) -> Vec<String> {
    let numbered = |(index, name): (usize, &String)| {
        if names.iter().filter(|&other| other == name).count() > 1 {
            format!("{name} ({})", index + 1)
        } else {
            name.clone()
        }
    };
    names.iter().enumerate().map(numbered).collect()
}

/// Joins the models' lines by equation and term.
fn blocks(lines: &[Vec<Line>], labels: &Labels) -> Vec<Block> {
    let mut places = merged(lines.iter().map(|own| own.iter().map(Line::block)));
    places.sort_by_key(|&(kind, ..)| kind == BlockKind::NaturalScale);
    let block = |place @ (kind, equation, base): (BlockKind, &str, Option<&str>)| {
        let inside: Vec<Vec<&Line>> = lines
            .iter()
            .map(|own| own.iter().filter(|line| line.block() == place).collect())
            .collect();
        let order = inside.iter().map(|own| own.iter().map(|line| line.row()));
        let mut order = merged(order);
        order.sort_by_key(|&(term, _)| term != INTERCEPT);
        let by_term: Vec<HashMap<_, &Line>> = inside
            .iter()
            .map(|own| own.iter().map(|&line| (line.row(), line)).collect())
            .collect();
        let term = |row @ (term, base): (&str, Option<&str>)| {
            let found = || by_term.iter().map(|own| own.get(&row));
            let pieces = found().flatten().next().map(|line| &line.pieces[..]);
            Term {
                term: term.to_owned(),
                label: bases::against(labels.term(term, pieces.unwrap_or_default()), base),
                base: base.map(str::to_owned),
                entries: found().map(|line| Some(line?.entry)).collect(),
            }
        };
        Block {
            equation: equation.to_owned(),
            label: bases::against(labels.term(equation, &[]), base),
            base: base.map(str::to_owned),
            kind,
            ratios: inside.iter().map(|own| own.first()?.ratio).collect(),
            terms: order.into_iter().map(term).collect(),
        }
    };
    places.into_iter().map(block).collect()
}

/// One order for several lists. A new item goes before the next of its own list that has a place
/// already, or else at the end.
fn merged<T: Copy + Eq + std::hash::Hash>(
    lists: impl Iterator<Item: Iterator<Item = T>>,
) -> Vec<T> {
    let mut order = Vec::new();
    for list in lists {
        let placed: HashSet<T> = order.iter().copied().collect();
        let (mut seen, mut waiting, mut before) = (HashSet::new(), Vec::new(), HashMap::new());
        for item in list.filter(|&item| seen.insert(item)) {
            if placed.contains(&item) {
                before.insert(item, std::mem::take(&mut waiting));
            } else {
                waiting.push(item);
            }
        }
        let with_new = |item| before.remove(&item).into_iter().flatten().chain([item]);
        order = order
            .into_iter()
            .flat_map(with_new)
            .chain(waiting)
            .collect();
    }
    order
}
