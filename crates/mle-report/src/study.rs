//! The tables and the figure of a Monte Carlo study.

use mle_infer::Level;
use mle_sim::study::{MonteCarlo, Performance, Results};

use crate::{Cell, Column, Report, Table};

/// A table for each estimator, then the replicates that gave no estimate.
pub fn study(results: &Results) -> Report {
    let title = Some(results.title.as_str()).filter(|title| !title.is_empty());
    let mut report = Report::new()
        .heading(title.unwrap_or("Monte Carlo study"))
        .paragraph(format!(
            "{} replicates of each size, seed {}.",
            Cell::Count(results.replicates as u64),
            results.seed
        ));
    for estimator in &results.estimators {
        let mut rows: Vec<_> = (results.performance.iter())
            .filter(|row| row.estimator == *estimator)
            .collect();
        let first_seen = rows.clone();
        rows.sort_by_cached_key(|row| {
            first_seen
                .iter()
                .position(|other| other.parameter == row.parameter)
        });
        if !rows.is_empty() {
            report = report.table(performance(&rows, results).title(estimator));
        }
    }
    let losses = losses(results);
    if losses.row_count() > 0 {
        report = report.table(losses);
    }
    report.note(legend(results.level)).csv_table(flat(results))
}

/// A figure's heading, its name in CSV, and whether it is a share.
const FIGURES: [(&str, &str, bool); 7] = [
    ("Mean", "mean", false),
    ("Bias", "bias", false),
    ("Spread", "spread", false),
    ("RMSE", "rmse", false),
    ("Mean s.e.", "mean_std_error", false),
    ("Coverage", "coverage", true),
    ("Rejection", "rejection", true),
];

fn figures(row: &Performance) -> [Option<MonteCarlo>; 7] {
    [
        row.mean,
        row.bias,
        row.spread,
        row.rmse,
        row.mean_std_error,
        row.coverage,
        row.rejection,
    ]
}

fn number(value: Option<f64>) -> Cell {
    value.map(Cell::Number).unwrap_or_default()
}

fn count(count: usize) -> Cell {
    Cell::Count(count as u64)
}

/// A figure that is the same in every replicate has no error but that of rounding.
fn error(figure: MonteCarlo) -> Cell {
    let is_rounding = figure.mc_error < 1e-12 * figure.value.abs();
    Cell::StdError(if is_rounding { 0.0 } else { figure.mc_error })
}

fn performance(rows: &[&Performance], results: &Results) -> Table {
    let has_losses = rows.iter().any(|row| row.used < results.replicates);
    let is_shown = |index: usize| rows.iter().any(|row| figures(row)[index].is_some());
    let shown: Vec<_> = (0..FIGURES.len())
        .filter(|&index| is_shown(index))
        .collect();
    let mut columns = vec![Column::new(""), Column::new("n")];
    columns.extend(has_losses.then(|| Column::new("Used")));
    columns.push(Column::new("Truth").digits(3));
    let before = columns.len();
    columns.extend(shown.iter().map(|&index| match FIGURES[index] {
        (heading, _, true) => Column::new(heading).decimals(3),
        (heading, _, false) => Column::new(heading).digits(2),
    }));
    let (mut table, mut last) = (Table::new(columns), None);
    for row in rows {
        let is_first = last.replace(&row.parameter) != Some(&row.parameter);
        let name = if is_first { row.parameter.as_str() } else { "" };
        let mut cells = vec![name.into(), count(row.size)];
        cells.extend(has_losses.then(|| count(row.used)));
        cells.push(number(row.truth));
        let own = shown.iter().map(|&index| figures(row)[index]);
        table.row(
            cells
                .into_iter()
                .chain(own.clone().map(|figure| number(figure.map(|f| f.value)))),
        );
        if row.mean.is_some() {
            let errors = own.map(|figure| figure.map(error).unwrap_or_default());
            table.row(vec![Cell::Empty; before].into_iter().chain(errors));
        }
    }
    table
}

fn losses(results: &Results) -> Table {
    let mut table = Table::new(["Estimator", "n", "Lost", "Cause", "Replicates"].map(Column::new))
        .title("Replicates that gave no estimate or no interval");
    let mut add = |estimator: &str, size, lost: &str, cause: &str, replicates| {
        let cause = cause.replace('_', " ");
        table.row([
            estimator.into(),
            count(size),
            lost.into(),
            cause.as_str().into(),
            count(replicates),
        ]);
    };
    for failed in &results.failures {
        add(
            &failed.estimator,
            failed.size,
            "the whole fit",
            &failed.cause,
            failed.count,
        );
    }
    for row in &results.performance {
        for omitted in &row.omitted {
            add(
                &row.estimator,
                row.size,
                &row.parameter,
                &omitted.cause,
                omitted.count,
            );
        }
        for withheld in &row.withheld {
            let lost = format!("the interval of {}", row.parameter);
            add(
                &row.estimator,
                row.size,
                &lost,
                &withheld.cause,
                withheld.count,
            );
        }
    }
    let mut explained = Vec::new();
    for failed in &results.failures {
        if !explained.contains(&&failed.cause) {
            explained.push(&failed.cause);
            table.footnote(format!(
                "{}, n = {}, replicate {}: {}.",
                failed.estimator, failed.size, failed.first_replicate, failed.first_message
            ));
        }
    }
    table
}

fn legend(level: Level) -> String {
    format!(
        "Monte Carlo standard errors are in parentheses. Spread is the estimates' standard deviation. \
         Coverage is the share of {level} intervals that hold the truth; rejection, the share that \
         exclude zero, or of tests that reject at that level. A scale has no test of zero."
    )
}

/// One row for each size, estimator and parameter.
fn flat(results: &Results) -> Table {
    let keys = [
        "estimator",
        "parameter",
        "size",
        "used",
        "omitted",
        "failed",
        "truth",
        "median",
    ];
    let names = FIGURES
        .iter()
        .flat_map(|(_, name, _)| [name.to_string(), format!("{name}_mc_error")]);
    let mut table = Table::new(
        keys.map(str::to_owned)
            .into_iter()
            .chain(names)
            .chain(["withheld".to_owned()])
            .map(Column::new),
    );
    for row in &results.performance {
        let omitted: usize = row.omitted.iter().map(|omitted| omitted.count).sum();
        let keys = [
            row.estimator.as_str().into(),
            row.parameter.as_str().into(),
            count(row.size),
            count(row.used),
            count(omitted),
            count(results.replicates.saturating_sub(row.used + omitted)),
            number(row.truth),
            number(row.median),
        ];
        let both = |figure: Option<MonteCarlo>| {
            [figure.map(|f| f.value), figure.map(|f| f.mc_error)].map(number)
        };
        table.row(
            keys.into_iter()
                .chain(figures(row).into_iter().flat_map(both))
                .chain([count(row.withheld.iter().map(|own| own.count).sum())]),
        );
    }
    table
}

/// Every replicate's estimates, one to a row.
pub fn study_estimates(results: &Results) -> Report {
    let names = [
        "estimator",
        "parameter",
        "size",
        "replicate",
        "estimate",
        "std_error",
    ];
    let mut table = Table::new(names.map(Column::new));
    for row in &results.performance {
        for draw in &row.draws {
            table.row([
                row.estimator.as_str().into(),
                row.parameter.as_str().into(),
                count(row.size),
                Cell::Count(draw.replicate.into()),
                draw.estimate.into(),
                number(draw.std_error),
            ]);
        }
    }
    table.into()
}

/// A data set, such as a simulated one. As CSV it reads back with every digit.
pub fn data_set(data: &mle_infer::Table) -> Report {
    let mut table = Table::new(
        data.columns()
            .iter()
            .map(|column| Column::new(column.name())),
    );
    for row in 0..data.rows() {
        table.row(
            data.columns()
                .iter()
                .map(|column| match column.as_factor() {
                    Some(factor) => factor.get(row).map(Cell::from).unwrap_or_default(),
                    None => number(column.as_numbers().map(|numbers| numbers[row])),
                }),
        );
    }
    table.into()
}

#[cfg(feature = "plots")]
pub use plot::study_figure;

#[cfg(feature = "plots")]
mod plot {
    use mle_sim::study::{Performance, Results};

    use crate::{Axis, Colour, Figure, Layer, Panel};

    /// The most parameters that are drawn unless some are named.
    const MOST_PARAMETERS: usize = 6;

    /// The sampling distributions of the named parameters, or else of the first few: a panel for
    /// each parameter and size, with a histogram for each estimator.
    pub fn study_figure(results: &Results, parameters: &[&str]) -> Result<Figure, mle_sim::Error> {
        let (mut names, mut notes) = (parameters.to_vec(), Vec::new());
        if names.is_empty() {
            names = results.parameters();
            if names.len() > MOST_PARAMETERS {
                notes.push(format!(
                    "The first {MOST_PARAMETERS} of {} parameters.",
                    names.len()
                ));
                names.truncate(MOST_PARAMETERS);
            }
        }
        let (mut panels, mut outside) = (Vec::new(), 0);
        for name in &names {
            let rows = results.of_parameter(name)?;
            let histograms: Vec<_> = rows.iter().map(|row| row.histogram()).collect();
            outside += histograms
                .iter()
                .map(|histogram| histogram.outside)
                .sum::<usize>();
            // One axis for all sizes shows how the distribution narrows.
            let ends = histograms
                .iter()
                .flat_map(|bars| bars.edges.first().into_iter().chain(bars.edges.last()));
            let ends = ends.copied().chain(rows.iter().filter_map(|row| row.truth));
            let axis = [ends.clone().reduce(f64::min), ends.reduce(f64::max)]
                .into_iter()
                .flatten();
            let axis = axis.fold(Axis::new(*name), Axis::include);
            for &size in &results.sizes {
                let mut panel = Panel::new(axis.clone(), "Density").title(format!("n = {size}"));
                let own = rows
                    .iter()
                    .zip(&histograms)
                    .filter(|(row, _)| row.size == size && row.used > 0);
                for (row, bars) in own.clone() {
                    let layer = Layer::from(bars);
                    panel = panel.layer(layer.label(&row.estimator).colour(colour(results, row)));
                }
                panels.push(panel.layers(truths(results, own.map(|(row, _)| *row).collect())));
            }
        }
        if outside > 0 {
            notes.push(format!(
                "Far outliers are not drawn: {outside} estimates in all."
            ));
        }
        let columns = match results.sizes.len() {
            1 if names.len() == 4 => 2,
            1 => names.len().min(3),
            sizes => sizes.min(4),
        };
        Ok(Figure::grid(panels, columns)
            .title(&results.title)
            .note(notes.join(" ")))
    }

    fn colour(results: &Results, row: &Performance) -> Colour {
        Colour::series(
            results
                .estimators
                .iter()
                .position(|name| *name == row.estimator)
                .unwrap_or(0),
        )
    }

    /// One line for a truth that the estimators share, or else one for each in its colour.
    fn truths(results: &Results, rows: Vec<&Performance>) -> Vec<Layer> {
        let stated: Vec<_> = rows
            .iter()
            .filter_map(|row| Some((row.truth?, colour(results, row))))
            .collect();
        match stated.first() {
            Some(&(first, _)) if stated.iter().all(|&(truth, _)| truth == first) => {
                vec![Layer::vertical(first).label("Truth")]
            }
            _ => stated
                .into_iter()
                .map(|(truth, colour)| Layer::vertical(truth).colour(colour))
                .collect(),
        }
    }
}
