//! LaTeX that needs `booktabs` and no other package.
//!
//! Tables do not float, so that an author can put them in a `table` environment of their own.

use std::io::{self, Write};

use super::Block;
use super::grid::{Grid, GridColumn, Shown};
use super::latex_escape::escape;
use super::prose::{width, wrap};
use super::table::{Align, Cell, Line, Table};

/// A `tabular` cannot break across pages, so a longer table is continued in another.
const LINES_PER_PAGE: usize = 38;
/// Text columns wider than this many characters are set as paragraphs.
const WIDEST_TEXT: usize = 40;

pub(super) fn write(block: &Block, out: &mut dyn Write) -> io::Result<()> {
    match block {
        Block::Heading(text) => writeln!(
            out,
            r"\noindent\textbf{{{}}}\par\nobreak\medskip",
            escape(text)
        ),
        Block::Paragraph(text) => writeln!(out, r"\noindent {}\par\medskip", escape(text)),
        Block::Note(text) => writeln!(
            out,
            r"\noindent{{\footnotesize {}\par}}\medskip",
            escape(text)
        ),
        Block::Facts(facts) => write_facts(facts, out),
        Block::Table(table) => write_table(table, out),
    }
}

fn write_facts(facts: &[(String, Cell)], out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        r"\noindent\begin{{tabular}}{{@{{}}lp{{0.6\linewidth}}@{{}}}}"
    )?;
    for (name, value) in facts {
        let text = value.to_string();
        let value = match Shown::new(value, &text) {
            Shown::Text(text) => escape(text),
            _ => math(&text),
        };
        writeln!(out, r"{} & {value} \\", escape(name))?;
    }
    writeln!(out, r"\end{{tabular}}\par\medskip")
}

fn write_table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let grid = Grid::new(table);
    let span = table.columns.len();
    writeln!(out, "% Needs \\usepackage{{booktabs}}\n\\begin{{center}}")?;
    if !table.title.is_empty() {
        writeln!(
            out,
            r"\textbf{{{}}}\par\nobreak\smallskip",
            escape(&table.title)
        )?;
    }
    let table_width = width_in_digits(&grid);
    match table_width {
        ..=70 => {}
        71..=85 => writeln!(out, r"\small")?,
        _ => writeln!(out, r"\footnotesize\setlength{{\tabcolsep}}{{4pt}}")?,
    }
    let opening = opening(&grid);
    write!(out, "{opening}")?;
    let (mut indent, mut lines_on_page, mut after_row) = ("", 0, false);
    for line in table.lines() {
        let may_break = after_row && !matches!(line, Line::Row(row) if table.continues_above(row));
        if lines_on_page >= LINES_PER_PAGE && may_break {
            write!(
                out,
                "\\bottomrule\n\\end{{tabular}}}}\\par\\medskip\n{opening}"
            )?;
            lines_on_page = 0;
        }
        match line {
            Line::Section(title) => {
                indent = r"\quad ";
                if after_row {
                    writeln!(out, r"\addlinespace")?;
                }
                writeln!(
                    out,
                    r"\multicolumn{{{span}}}{{l}}{{\textit{{{}}}}} \\",
                    escape(title)
                )?;
            }
            Line::Rule => {
                indent = "";
                writeln!(out, r"\midrule")?;
            }
            Line::Row(row) => {
                let cells = grid
                    .columns
                    .iter()
                    .enumerate()
                    .map(|(index, column)| cell(grid.cell(row, index), column));
                writeln!(out, r"{indent}{} \\", cells.collect::<Vec<_>>().join(" & "))?;
            }
        }
        lines_on_page += 1;
        after_row = matches!(line, Line::Row(_));
    }
    writeln!(out, r"\bottomrule")?;
    // Notes are broken here, because a long one would stretch the last column.
    for line in table
        .notes()
        .flat_map(|note| wrap(note, table_width.clamp(40, 90)))
    {
        writeln!(
            out,
            r"\multicolumn{{{span}}}{{l}}{{\footnotesize {}}} \\",
            escape(line)
        )?;
    }
    writeln!(out, "\\end{{tabular}}}}\n\\end{{center}}")
}

/// Roughly how wide the table is set. A line of the `article` class holds about 70 digits.
fn width_in_digits(grid: &Grid) -> usize {
    let columns = grid.columns.iter().zip(&grid.table.columns);
    columns
        .map(|(cells, column)| cells.width().min(WIDEST_TEXT).max(width(&column.header)) + 2)
        .sum()
}

/// Everything from `\begin{tabular}` to the rule below the header.
fn opening(grid: &Grid) -> String {
    // The box lets a wide table reach equally into both margins.
    let mut text = String::from("\\makebox[\\linewidth]{%\n\\begin{tabular}{");
    for (index, column) in grid.columns.iter().enumerate() {
        text += match grid.align(index) {
            Align::Left if column.prose > WIDEST_TEXT => r"p{0.4\linewidth}",
            Align::Left => "l",
            Align::Centre => "c",
            Align::Right => "r",
        };
        // Stars, exponents and closing parentheses hang to the right of the column, into this room.
        if !column.widest_suffix.is_empty() {
            text += &format!(
                r"@{{\hphantom{{{}}}\hspace{{\tabcolsep}}}}",
                math(&column.widest_suffix)
            );
        }
    }
    text += "}\n\\toprule\n";
    let header = grid.header();
    for names in &header {
        text += &names
            .iter()
            .map(|name| escape(name))
            .collect::<Vec<_>>()
            .join(" & ");
        text += " \\\\\n";
    }
    if !header.is_empty() {
        text += "\\midrule\n";
    }
    text
}

fn cell(cell: Shown, column: &GridColumn) -> String {
    match cell {
        Shown::Text(text) => escape(text),
        Shown::Number {
            whole,
            fraction,
            suffix,
        } => {
            let mut text = math(&[whole, fraction].concat());
            if !suffix.is_empty() {
                text += &format!(r"\rlap{{{}}}", math(suffix));
            }
            let missing = column.fraction - fraction.len();
            if missing > 0 {
                let point = if fraction.is_empty() { "." } else { "" };
                text += &format!(r"\hphantom{{{point}{}}}", "0".repeat(missing - point.len()));
            }
            text
        }
        Shown::Interval(low, high) => math(&format!("[{low}, {high}]")),
    }
}

/// A formatted number, or a part of one, in math mode.
fn math(number: &str) -> String {
    let mut text = String::from("$");
    let mut rest = number;
    while let Some(c) = rest.chars().next() {
        rest = &rest[1..];
        match c {
            'e' => {
                let length = rest
                    .find(|c: char| c != '-' && !c.is_ascii_digit())
                    .unwrap_or(rest.len());
                text += &format!(r"{{\times}}10^{{{}}}", &rest[..length]);
                rest = &rest[length..];
            }
            '*' => {
                text += &format!("{{}}^{{*{rest}}}");
                rest = "";
            }
            '<' => text += "{<}",
            ' ' => text += r"\,",
            _ => text.push(c),
        }
    }
    text.replace("Inf", r"\infty").replace("n/a", r"\mbox{n/a}") + "$"
}
