//! The table of several models.

use mle_infer::Weighting;
use mle_sim::table::{Block, Entry, ModelSummary, SideBySide};

use crate::fit::omitted_cells;
use crate::{Cell, Column, Report, Table};

pub(crate) const RATIOS: &str = "Ratios are exponentiated coefficients and are tested against 1; \
    an intercept among them is the baseline.";

/// How a table of models shows uncertainty. The default is standard errors, with stars.
#[derive(Clone, Debug)]
pub struct TableStyle {
    /// What goes under each estimate.
    pub beneath: Beneath,
    /// An estimate has a star for each of these levels that its p-value is below.
    pub stars: Vec<f64>,
    /// The fewest significant digits of any estimate or error.
    pub digits: u8,
    /// The decimals of every one, in place of those that the digits need.
    pub decimals: Option<u8>,
    /// The statistics below the estimates, unless they are all that the models have.
    pub statistics: Option<Vec<FitStatistic>>,
    /// The caption.
    pub caption: Option<String>,
}

impl Default for TableStyle {
    fn default() -> Self {
        Self {
            beneath: Beneath::StdError,
            stars: crate::layout::number::STARS.into(),
            digits: 3,
            decimals: None,
            statistics: None,
            caption: None,
        }
    }
}

impl TableStyle {
    /// A column whose rows are in units of their own.
    pub(crate) fn column(&self, header: impl AsRef<str>) -> Column {
        let column = Column::new(header).digits(self.digits).mixed_units();
        self.decimals.into_iter().fold(column, Column::decimals)
    }

    pub(crate) fn captioned(&self, table: Table) -> Table {
        self.caption.iter().fold(table, Table::caption)
    }
}

/// A statistic of a fit as a whole, by its name in CSV: `nobs`, `loglik`, `aic` and so on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FitStatistic(&'static str);

/// A name that belongs to no [`FitStatistic`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{0}` is no statistic of a fit; choose from {all}", all = KEYS.join(", "))]
pub struct UnknownStatistic(pub String);

const KEYS: [&str; 10] = [
    "nobs",
    "groups",
    "counts",
    "df",
    "loglik",
    "r_squared",
    "pseudo_r2",
    "aic",
    "bic",
    "none",
];

impl std::str::FromStr for FitStatistic {
    type Err = UnknownStatistic;

    fn from_str(name: &str) -> Result<Self, UnknownStatistic> {
        let key = match name.trim() {
            "n" | "N" => "nobs",
            "r2" => "r_squared",
            key => key,
        };
        let found = KEYS.into_iter().find(|own| *own == key);
        found
            .map(Self)
            .ok_or_else(|| UnknownStatistic(name.to_owned()))
    }
}

/// Those of the statistics that a style asks for, in its order.
fn chosen<Name: Clone, Key: AsRef<str> + Clone>(
    all: Vec<(Name, Key, Vec<Cell>)>,
    style: &TableStyle,
) -> Vec<(Name, Key, Vec<Cell>)> {
    let Some(wanted) = &style.statistics else {
        return all;
    };
    let kind = |key: &str| match key {
        _ if key.starts_with("absorbed") => "terms",
        _ if key.starts_with("groups") || key.starts_with("clusters") => "groups",
        _ => KEYS.into_iter().find(|own| *own == key).unwrap_or("counts"),
    };
    // Absorbed effects are part of the model, so their rows always stay.
    let wanted = ["terms"].into_iter().chain(wanted.iter().map(|own| own.0));
    let rows = wanted.flat_map(|own| all.iter().filter(move |row| kind(row.1.as_ref()) == own));
    rows.cloned().collect()
}

/// What goes under an estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Beneath {
    /// Its standard error, in parentheses.
    StdError,
    /// Its confidence interval, in brackets.
    Interval,
}

/// Models side by side: a block for each equation, then the statistics of the fits.
pub fn side_by_side(models: &SideBySide, style: TableStyle) -> Report {
    let names_are_families = models.models.iter().all(|model| model.name == model.family);
    let heading = |model: &ModelSummary| {
        let column = style.column(&model.name);
        column.subtitle(if names_are_families {
            ""
        } else {
            &model.family
        })
    };
    let columns = models.models.iter().map(heading);
    let table = Table::new([Column::new("")].into_iter().chain(columns));
    let (mut table, style) = (style.captioned(table).stars(&style.stars), &style);
    for block in &models.blocks {
        if models.blocks.len() > 1 {
            table.section(&block.label);
        }
        if block.ratios.iter().any(Option::is_some) {
            let scales = (0..models.models.len()).map(|model| scale(block, model).into());
            table.row([Cell::Empty].into_iter().chain(scales));
        }
        for term in &block.terms {
            let pairs = term.entries.iter().map(|&entry| cells(entry, style));
            let (upper, lower): (Vec<_>, Vec<_>) = pairs.unzip();
            table.row([term.label.as_str().into()].into_iter().chain(upper));
            table.row([Cell::Empty].into_iter().chain(lower));
        }
    }
    let statistics = chosen(statistics(&models.models), style);
    if !statistics.is_empty() {
        table.rule();
    }
    for (name, _, cells) in statistics {
        table.row([name.into()].into_iter().chain(cells));
    }
    for note in notes(models, style) {
        table.footnote(note);
    }
    Report::new().table(table).csv_table(for_csv(models, style))
}

/// What a model's entries in a block are, if it has any.
fn scale(block: &Block, model: usize) -> Option<String> {
    let is_present = block.terms.iter().any(|term| term.entries[model].is_some());
    let ratio = block.ratios[model];
    is_present.then(|| ratio.map_or("coefficient".to_owned(), |ratio| ratio.to_string()))
}

fn cells(entry: Option<Entry>, style: &TableStyle) -> (Cell, Cell) {
    match entry {
        None => (Cell::Empty, Cell::Empty),
        Some(Entry::Estimated {
            estimate,
            std_error,
            p_value,
            conf_low,
            conf_high,
        }) => (
            Cell::Estimate {
                value: estimate,
                p_value: p_value.unwrap_or(f64::NAN),
            },
            match style.beneath {
                _ if std_error.is_nan() => "withheld".into(),
                Beneath::StdError => Cell::StdError(std_error),
                Beneath::Interval => Cell::Interval(conf_low, conf_high),
            },
        ),
        Some(Entry::Fixed { value }) => {
            ("fixed".into(), format!("at {}", Cell::from(value)).into())
        }
        Some(Entry::Omitted {
            reason,
            limit,
            bound,
        }) => {
            let mut cells = omitted_cells(reason, limit);
            if let Some(bound) = bound {
                cells[0] = bound.to_string().as_str().into();
            }
            let mut cells = cells.into_iter();
            (cells.next().into(), cells.next().into())
        }
    }
}

/// Each statistic that some model has: its name for people, its name in CSV, and its cells.
fn statistics(models: &[ModelSummary]) -> Vec<(String, String, Vec<Cell>)> {
    type Statistic = fn(&ModelSummary) -> Option<Cell>;
    let statistics: [(_, _, Statistic); 11] = [
        ("Observations", "nobs", |m| Some(m.nobs.into())),
        ("Selected", "selected", |m| Some(m.tally.selected?.into())),
        ("Left-censored", "left_censored", |m| {
            Some(m.tally.left_censored?.into())
        }),
        ("Failures", "failures", |m| Some(m.tally.failures?.into())),
        ("Right-censored", "right_censored", |m| {
            Some(m.tally.right_censored?.into())
        }),
        ("Free parameters", "df", |m| Some(m.df.into())),
        ("Log-likelihood", "loglik", |m| {
            Some(Cell::Fixed(m.loglik?, 2))
        }),
        ("R²", "r_squared", |m| Some(Cell::Fixed(m.r_squared?, 3))),
        ("McFadden's R²", "pseudo_r2", |m| {
            Some(Cell::Fixed(m.mcfadden_r2?, 3))
        }),
        ("AIC", "aic", |m| Some(Cell::Fixed(m.aic?, 1))),
        ("BIC", "bic", |m| Some(Cell::Fixed(m.bic?, 1))),
    ];
    let mut rows: Vec<(String, String, _)> = statistics
        .into_iter()
        .filter(|(.., of)| models.iter().any(|model| of(model).is_some()))
        .map(|(name, key, of)| {
            (
                name.into(),
                key.into(),
                models.iter().map(|m| of(m).into()).collect(),
            )
        })
        .collect();
    let mut seen = std::collections::HashSet::new();
    let groupings = models
        .iter()
        .flat_map(|model| &model.groupings)
        .map(|own| &own.group);
    let groups = groupings.filter(|&own| seen.insert(own)).map(|group| {
        let count = |model: &ModelSummary| {
            Some(Cell::from(
                model
                    .groupings
                    .iter()
                    .find(|own| own.group == *group)?
                    .levels,
            ))
        };
        (
            format!("Groups: {group}"),
            format!("groups({group})"),
            models.iter().map(|own| count(own).into()).collect(),
        )
    });
    rows.splice(1..1, groups.chain(crate::absorbed::cluster_rows(models)));
    rows.splice(..0, crate::absorbed::effect_rows(models));
    rows
}

fn notes(table: &SideBySide, style: &TableStyle) -> Vec<String> {
    let models = &table.models;
    let beneath = match style.beneath {
        Beneath::StdError => "Standard errors in parentheses".to_owned(),
        Beneath::Interval => format!("{} intervals in brackets", table.level),
    };
    let weights = |model: &ModelSummary| {
        let kind = match model.covariance.weighting {
            Weighting::Frequency => "frequency",
            Weighting::Sampling => "sampling",
        };
        Some(format!("{}, {kind}", model.weights.as_ref()?))
    };
    let has_ratios = |block: &Block| block.ratios.iter().any(Option::is_some);
    let notes = [
        by_model("Response", models, |model| model.response.clone()),
        by_model("Entries", models, |model| {
            model.effects.as_ref().map(crate::quantities::entries)
        }),
        bases(models),
        by_model("Rows", models, |model| model.condition.clone()),
        by_model("Options", models, |model| {
            (!model.given.is_empty()).then(|| model.given.join(", "))
        }),
        by_model("Weights", models, weights),
        by_model("Likelihood", models, |model| {
            model.reml.then(|| "restricted (REML)".to_owned())
        }),
        by_model("Parameters not shown", models, |model| {
            (model.hidden > 0).then(|| model.hidden.to_string())
        }),
        by_model(&beneath, models, |model| Some(model.covariance.to_string())),
        table
            .blocks
            .iter()
            .any(has_ratios)
            .then(|| RATIOS.to_owned()),
    ];
    notes.into_iter().flatten().collect()
}

/// The sentences that say what the models' contrasts are measured against, if they have any.
pub(crate) fn bases(models: &[ModelSummary]) -> Option<String> {
    let outcomes = by_model("Base outcome", models, |model| model.base.clone());
    let levels = by_model("Base levels", models, base_levels);
    outcomes
        .into_iter()
        .chain(levels)
        .reduce(|a, b| format!("{a} {b}"))
}

fn base_levels(model: &ModelSummary) -> Option<String> {
    let bases = model.base_levels.iter();
    let bases: Vec<_> = bases
        .map(|base| format!("{} = {}", base.factor, base.level))
        .collect();
    (!bases.is_empty()).then(|| bases.join(", "))
}

/// A sentence that gives a fact about each model, naming the models only if they differ.
fn by_model(
    subject: &str,
    models: &[ModelSummary],
    fact: impl Fn(&ModelSummary) -> Option<String>,
) -> Option<String> {
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    for (model, fact) in models
        .iter()
        .filter_map(|model| Some((model, fact(model)?)))
    {
        match groups.iter_mut().find(|(known, _)| *known == fact) {
            Some((_, names)) => names.push(&model.name),
            None => groups.push((fact, vec![&model.name])),
        }
    }
    let clause = |(fact, names): (String, Vec<&str>)| match names.len() {
        all if all == models.len() => fact,
        _ => format!("{fact} ({})", names.join(", ")),
    };
    let clauses: Vec<_> = groups.into_iter().map(clause).collect();
    (!clauses.is_empty()).then(|| format!("{subject}: {}.", clauses.join("; ")))
}

/// One row for each term, with every number and nothing but numbers in the numeric columns.
fn for_csv(models: &SideBySide, style: &TableStyle) -> Table {
    const PARTS: [&str; 6] = [
        "",
        "_std_error",
        "_p_value",
        "_conf_low",
        "_conf_high",
        "_note",
    ];
    let names = models.models.iter().map(|model| &model.name);
    let own = names.flat_map(|name| PARTS.map(|part| format!("{name}{part}")));
    let shared = ["equation", "term", "label"].map(str::to_owned);
    let mut table = Table::new(shared.into_iter().chain(own));
    let spread = |numbers: [Cell; 5], note: Cell| numbers.into_iter().chain([note]);
    for block in &models.blocks {
        let equation = match &block.base {
            Some(base) => format!("{} (vs {base})", block.equation),
            None => block.equation.clone(),
        };
        for term in &block.terms {
            let entries = term.entries.iter().enumerate();
            let cells = entries.flat_map(|(model, &entry)| match entry {
                Some(Entry::Estimated {
                    estimate,
                    std_error,
                    p_value,
                    conf_low,
                    conf_high,
                }) => spread(
                    [
                        Some(estimate),
                        Some(std_error),
                        p_value,
                        Some(conf_low),
                        Some(conf_high),
                    ]
                    .map(Cell::from),
                    block.ratios[model].map(|ratio| ratio.to_string()).into(),
                ),
                Some(Entry::Fixed { value }) => {
                    spread(Default::default(), format!("fixed at {value}").into())
                }
                Some(Entry::Omitted { reason, limit, .. }) => {
                    let why = omitted_cells(reason, limit).pop().unwrap_or_default();
                    spread(Default::default(), format!("omitted: {why}").into())
                }
                None => spread(Default::default(), Cell::Empty),
            });
            let names = [&equation, &term.term, &term.label].map(Cell::from);
            table.row(names.into_iter().chain(cells));
        }
    }
    for (name, key, cells) in chosen(statistics(&models.models), style) {
        let padded = |cell| [cell].into_iter().chain(vec![Cell::Empty; PARTS.len() - 1]);
        let names = [Cell::Empty, key.into(), name.into()];
        table.row(names.into_iter().chain(cells.into_iter().flat_map(padded)));
    }
    type Base = fn(&ModelSummary) -> Option<String>;
    let bases: [(_, _, Base); 2] = [
        ("Base outcome", "base", |model| model.base.clone()),
        ("Base levels", "base_levels", base_levels),
    ];
    for (name, key, of) in bases {
        let notes = || models.models.iter().map(of);
        if notes().any(|note| note.is_some()) {
            let cells = notes().flat_map(|note| spread(Default::default(), note.into()));
            table.row(
                [Cell::Empty, key.into(), name.into()]
                    .into_iter()
                    .chain(cells),
            );
        }
    }
    table
}
