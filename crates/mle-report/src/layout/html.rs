//! HTML fragments. Their styles are inline, so that they survive being pasted into a document.

use std::io::{self, Write};

use super::Block;
use super::grid::{Grid, GridColumn, Shown};
use super::prose::escape_xml as escape;
use super::table::{Align, Line, Table};

const TABLE_STYLE: &str = "border-collapse:collapse;font-variant-numeric:tabular-nums";
const RULE: &str = "border-top:1px solid";
/// As wide as a digit.
const FIGURE_SPACE: &str = "\u{2007}";

pub(super) fn write(block: &Block, out: &mut dyn Write) -> io::Result<()> {
    match block {
        Block::Heading(text) => writeln!(out, "<h3>{}</h3>", escape(text)),
        Block::Paragraph(text) => writeln!(out, "<p>{}</p>", escape(text)),
        Block::Note(text) => write_note(text, out),
        Block::Facts(facts) => {
            writeln!(out, r#"<table class="facts" style="{TABLE_STYLE}">"#)?;
            for (name, value) in facts {
                writeln!(
                    out,
                    r#"<tr><th scope="row" style="text-align:left;padding-right:2ch">{}</th><td>{}</td></tr>"#,
                    escape(name),
                    escape(&value.to_string())
                )?;
            }
            writeln!(out, "</table>")
        }
        Block::Table(table) => write_table(table, out),
    }
}

fn write_note(text: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        r#"<p class="note"><small>{}</small></p>"#,
        escape(text)
    )
}

fn write_table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let grid = Grid::new(table);
    // Suffixes hang into the padding on the right, which also makes up for missing decimals.
    let style = |column: usize, missing: f64, indent: usize| {
        let align = match grid.align(column) {
            Align::Left => "left",
            Align::Centre => "center",
            Align::Right => "right",
        };
        let right = 1.0 + grid.columns[column].widest_suffix.len() as f64 + missing;
        let left = 1 + if column == 0 { indent } else { 0 };
        format!("text-align:{align};padding:.15em {right}ch .15em {left}ch")
    };

    writeln!(
        out,
        r#"<table style="{TABLE_STYLE};border-top:2px solid;border-bottom:2px solid">"#
    )?;
    if !table.title.is_empty() {
        writeln!(out, "<caption>{}</caption>", escape(&table.title))?;
    }
    writeln!(out, r#"<thead style="border-bottom:1px solid">"#)?;
    for names in grid.header() {
        write!(out, "<tr>")?;
        for (column, name) in names.iter().enumerate() {
            write!(
                out,
                r#"<th scope="col" style="{}">{}</th>"#,
                style(column, 0.0, 0),
                escape(name)
            )?;
        }
        writeln!(out, "</tr>")?;
    }
    writeln!(out, "</thead>\n<tbody>")?;
    let mut indent = 0;
    for line in table.lines() {
        match line {
            Line::Section(title) => {
                indent = 2;
                writeln!(
                    out,
                    r#"<tr><th colspan="{}" style="text-align:left;padding:.4em 1ch .15em">{}</th></tr>"#,
                    table.columns.len(),
                    escape(title)
                )?;
            }
            Line::Rule => {
                indent = 0;
                writeln!(out, "</tbody>\n<tbody style=\"{RULE}\">")?;
            }
            Line::Row(row) => {
                write!(out, "<tr>")?;
                for (index, column) in grid.columns.iter().enumerate() {
                    let (text, missing) = cell(grid.cell(row, index), column);
                    write!(
                        out,
                        r#"<td style="{}">{text}</td>"#,
                        style(
                            index,
                            missing,
                            indent + 2 * usize::from(table.is_inner(row))
                        )
                    )?;
                }
                writeln!(out, "</tr>")?;
            }
        }
    }
    writeln!(out, "</tbody>\n</table>")?;
    table.notes().try_for_each(|note| write_note(note, out))
}

/// The cell's markup, and by how many digits' widths it falls short of its column's decimals.
fn cell(cell: Shown, column: &GridColumn) -> (String, f64) {
    // A decimal point is about half as wide as a digit.
    let fraction_width = |length: usize| (length as f64 - 0.5).max(0.0);
    match cell {
        Shown::Text(text) => (escape(text), 0.0),
        Shown::Number {
            whole,
            fraction,
            suffix,
        } => {
            let mut text = symbols(whole) + fraction;
            if !suffix.is_empty() {
                text += r#"<span style="display:inline-block;width:0;white-space:nowrap">"#;
                text.extend([suffix, "</span>"]);
            }
            (
                text,
                fraction_width(column.fraction) - fraction_width(fraction.len()),
            )
        }
        Shown::Interval(low, high) => {
            let padded = |bound: &str, room: usize| {
                FIGURE_SPACE.repeat(room - bound.len()) + &symbols(bound)
            };
            (
                format!(
                    "[{},\u{a0}{}]",
                    padded(low, column.low),
                    padded(high, column.high)
                ),
                0.0,
            )
        }
    }
}

fn symbols(number: &str) -> String {
    escape(number)
        .replace('-', "\u{2212}")
        .replace("Inf", "\u{221e}")
}
