//! The record of a topic's checks, tables and figures.
//!
//! Numbers are recorded rounded, and compared to a tolerance wider than that rounding. So a
//! processor that differs in the last bits cannot tip one over an edge.

use std::fmt;
use std::path::PathBuf;

use mle_report::{Figure, Format, Report, write_whole};

use super::check::{Check, rounded};
use super::findings::Content;
use super::{Findings, Result, in_repository, read};

const SEPARATOR: &str = " | ";
/// The changed lines that a message shows.
const MOST_CHANGES: usize = 5;
/// Of a longer series, a figure's snapshot has the mean, the extremes and this many values.
const SAMPLES: usize = 6;

enum Field {
    Text(String),
    Number { value: f64, tolerance: f64 },
}

impl Field {
    /// A number to five digits of `scale`; or, from a walk, to a tenth of itself and 0.05.
    fn number(value: f64, scale: f64, is_walk: bool) -> Self {
        let tolerance = if is_walk {
            0.1 * value.abs() + 0.05
        } else {
            1e-5 * scale.abs() + 1e-12
        };
        if value.is_finite() {
            Self::Number { value, tolerance }
        } else {
            Self::text(value)
        }
    }

    fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    fn matches(&self, recorded: &str) -> bool {
        match self {
            Self::Text(text) => text == recorded,
            Self::Number { value, tolerance } => {
                (recorded.parse()).is_ok_and(|recorded: f64| (recorded - value).abs() <= *tolerance)
            }
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(ref text) => f.write_str(text),
            Self::Number { value, tolerance } if value.abs() < 0.1 * tolerance => f.write_str("0"),
            Self::Number { value, tolerance } => {
                let digits = (value.abs() / tolerance).log10().ceil() + 2.0;
                f.write_str(&rounded(value, digits as usize))
            }
        }
    }
}

struct Line(Vec<Field>);

impl Line {
    fn matches(&self, recorded: &str) -> bool {
        let recorded: Vec<_> = recorded.split(SEPARATOR).collect();
        recorded.len() == self.0.len()
            && (self.0.iter().zip(recorded)).all(|(field, recorded)| field.matches(recorded))
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields: Vec<_> = self.0.iter().map(Field::to_string).collect();
        f.write_str(&fields.join(SEPARATOR))
    }
}

pub(super) struct Snapshot(Vec<Line>);

fn path(name: &str) -> PathBuf {
    in_repository(&format!("xtask/tests/xtask/snapshots/{name}.txt"))
}

impl Snapshot {
    pub(super) fn of(found: &Findings) -> Self {
        let mut lines: Vec<_> = found.checks.iter().map(check_line).collect();
        for exhibit in &found.exhibits {
            let (kind, data) = match &exhibit.content {
                Content::Table(table) => ("table", table_lines(table, exhibit.is_walk)),
                Content::Figure(figure) => ("figure", figure_lines(figure, exhibit.is_walk)),
            };
            lines.push(Line(vec![Field::Text(format!(
                "# {kind} {}",
                exhibit.name
            ))]));
            lines.extend(data);
        }
        Self(lines)
    }

    pub(super) fn record(&self, name: &str) -> Result<()> {
        Ok(write_whole(path(name), self.to_string())?)
    }

    /// How this differs from the record of this name, if it does.
    pub(super) fn drift(&self, name: &str) -> Result<Option<String>> {
        let changes = self.changes(&read(&path(name))?);
        Ok((!changes.is_empty()).then(|| {
            format!(
                "{name} has drifted from its snapshot ({} changed); if that was meant, run \
                 `cargo xtask replicate {name} --record`\n{}",
                changes.len(),
                changes[..changes.len().min(MOST_CHANGES)].join("\n"),
            )
        }))
    }

    fn changes(&self, record: &str) -> Vec<String> {
        let recorded: Vec<_> = record.lines().collect();
        let change = |at: usize| match (recorded.get(at), self.0.get(at)) {
            (Some(old), Some(new)) if new.matches(old) => None,
            (Some(old), Some(new)) => Some(format!("  - {old}\n  + {new}")),
            (Some(old), None) => Some(format!("  - {old}")),
            (None, new) => new.map(|new| format!("  + {new}")),
        };
        let longer = recorded.len().max(self.0.len());
        (0..longer).filter_map(change).collect()
    }
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

fn check_line(check: &Check) -> Line {
    let ours = if check.is_rounding_error() {
        Field::text(0)
    } else {
        Field::number(check.ours.value, check.ours.value, check.is_walk)
    };
    Line(vec![
        Field::text(&check.what),
        ours,
        Field::Text(check.expected()),
        Field::text(check.source.label()),
        Field::text(check.verdict().word()),
    ])
}

/// A comma inside a quoted label splits it, which does no harm to a comparison.
fn table_lines(table: &Report, is_walk: bool) -> Vec<Line> {
    let field = |text: &str| match text.parse() {
        Ok(value) => Field::number(value, value, is_walk),
        Err(_) if text.is_empty() => Field::text('.'),
        Err(_) => Field::text(text.trim()),
    };
    let csv = table.render(Format::Csv);
    let line = |record: &str| Line(record.split(',').map(field).collect());
    csv.lines().map(line).collect()
}

/// A line for each coordinate of each layer. A figure shows its data only through `Debug`, and
/// reading them there means that no layer can be left out.
fn figure_lines(figure: &Figure, is_walk: bool) -> Vec<Line> {
    let (text, mut lines) = (format!("{figure:?}"), Vec::new());
    for layer in text.split("Layer { mark: ").skip(1) {
        let (mark, rest) = layer.split_once(", label: ").unwrap_or((layer, ""));
        let kind = mark.split('(').next().unwrap_or_default();
        let label = rest.split('"').nth(1).unwrap_or_default();
        for values in coordinates(mark) {
            let name = Field::text(format!("{kind} {label}").trim());
            let summary = summary(&values, is_walk);
            lines.push(Line([name].into_iter().chain(summary).collect()));
        }
    }
    lines
}

/// The lists of numbers in a mark; for a list of points, the list of each coordinate.
fn coordinates(mark: &str) -> Vec<Vec<f64>> {
    let numbers = |list: &str| {
        let words = list.split(['(', ')', '[', ',', ' ']);
        Vec::from_iter(words.filter_map(|word| word.parse::<f64>().ok()))
    };
    let lists = mark.split(']').map(numbers);
    let lists: Vec<_> = lists.filter(|list| !list.is_empty()).collect();
    if !mark.contains("([[") {
        return lists;
    }
    let coordinate = |at: usize| lists.iter().map(|point| point[at]).collect();
    (0..lists[0].len()).map(coordinate).collect()
}

fn summary(values: &[f64], is_walk: bool) -> Vec<Field> {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let scale = finite().map(f64::abs).fold(0.0, f64::max);
    let number = |value| Field::number(value, scale, is_walk);
    if values.len() <= 2 * SAMPLES {
        return values.iter().copied().map(number).collect();
    }
    let samples = (0..SAMPLES).map(|at| values[at * (values.len() - 1) / (SAMPLES - 1)]);
    let mut fields = Vec::from_iter(samples.map(number));
    for (name, value) in [
        ("count", values.len() as f64),
        ("mean", finite().sum::<f64>() / finite().count() as f64),
        ("least", finite().fold(f64::INFINITY, f64::min)),
        ("most", finite().fold(f64::NEG_INFINITY, f64::max)),
    ] {
        let scale = if name == "count" { 1.0 } else { scale };
        fields.extend([Field::text(name), Field::number(value, scale, is_walk)]);
    }
    fields
}

#[cfg(test)]
mod tests {
    use mle_report::{Layer, Panel, Table};

    use super::*;
    use crate::replicate::check::Source;

    /// The changes when a check, a table's cell and one point inside a long curve move.
    fn changes(moves: [f64; 3]) -> usize {
        let snapshot = |[check, cell, point]: [f64; 3]| {
            let (mut found, mut table) = (Findings::default(), Table::new(["x"]));
            found.check("A result", 1.234565 + check, Source::Design.above(0.0));
            table.row([(0.5 + cell).into()]);
            found.table("table", "", table);
            let heights = (0..100).map(|at| f64::from(at) / 99.0 + f64::from(at == 50) * point);
            let line = Layer::line((0..100).map(f64::from), heights);
            found.figure("figure", "", Panel::new("x", "y").layer(line));
            Snapshot::of(&found)
        };
        let record = snapshot([0.0; 3]).to_string();
        snapshot(moves).changes(&record).len()
    }

    #[test]
    fn last_bits_are_no_drift_but_a_change_anywhere_is() {
        assert_eq!([changes([1e-9; 3]), changes([-1e-9; 3])], [0, 0]);
        for moves in [[1e-4, 0.0, 0.0], [0.0, 1e-4, 0.0], [0.0, 0.0, 1e-2]] {
            assert_eq!(changes(moves), 1);
        }
    }

    #[test]
    fn every_kind_of_layer_gives_its_numbers() {
        let panel = Panel::new("x", "y").layers([
            Layer::ribbon([1.0], [2.0], [3.0]).label("Band"),
            Layer::vertical(4.0),
            Layer::contours_at(
                [0.0, 1.0],
                [2.0, 3.0],
                [4.0, 5.0, 6.0, 7.0],
                [(5.5, "edge")],
            ),
        ]);
        let lines = figure_lines(&panel.into(), false);
        assert_eq!(
            Snapshot(lines).to_string(),
            "Ribbon Band | 1\nRibbon Band | 2\nRibbon Band | 3\nReference | 4\n\
             Contours | 0 | 1\nContours | 2 | 3\nContours | 4 | 5 | 6 | 7\nContours | 5.5\n"
        );
    }

    #[test]
    fn a_line_that_comes_or_goes_is_drift() {
        let one = Snapshot(vec![Line(vec![Field::text("a")])]);
        assert_eq!(one.changes(""), ["  + a"]);
        assert_eq!(one.changes("a\nb\n"), ["  - b"]);
    }
}
