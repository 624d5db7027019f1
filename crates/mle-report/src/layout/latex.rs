//! LaTeX that needs `booktabs` and no other package.
//!
//! A table floats only if it has a caption, so that an author can put any other in a `table`
//! environment of their own. A cell holds its number and nothing for alignment, so it is easy to edit.

use std::io::{self, Write};

use super::Block;
use super::grid::{Grid, Shown};
use super::latex_escape::escape;
use super::prose::{width, wrap};
use super::table::{Align, Cell, Line, Table};

/// A `tabular` cannot break across pages, so a longer table is continued in another.
const LINES_PER_PAGE: usize = 38;
/// A float cannot be continued at all, so a longer table does not float.
const LINES_PER_FLOAT: usize = 44;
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
    writeln!(out, "% Needs \\usepackage{{booktabs}}")?;
    if table.notes().any(|note| note.starts_with('*')) {
        writeln!(out, r"\providecommand{{\sym}}[1]{{\rlap{{$^{{#1}}$}}}}")?;
    }
    let floats = table.is_captioned && table.lines().count() <= LINES_PER_FLOAT;
    let title = escape(&table.title);
    match (floats, title.is_empty()) {
        (true, _) => writeln!(
            out,
            "\\begin{{table}}[htbp]\n\\centering\n\\caption{{{title}}}\\smallskip"
        )?,
        (false, true) => writeln!(out, r"\begin{{center}}")?,
        (false, false) => writeln!(
            out,
            "\\begin{{center}}\n\\textbf{{{title}}}\\par\\nobreak\\smallskip"
        )?,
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
        if lines_on_page >= LINES_PER_PAGE && may_break && !floats {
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
                let cells = Vec::from_iter((0..span).map(|index| cell(grid.cell(row, index))));
                let inner = if table.is_inner(row) { r"\quad " } else { "" };
                let indent = if table.continues_above(row) {
                    ""
                } else {
                    indent
                };
                writeln!(out, r"{indent}{inner}{} \\", cells.join(" & "))?;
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
    let environment = if floats { "table" } else { "center" };
    writeln!(out, "\\end{{tabular}}}}\n\\end{{{environment}}}")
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
            // Stars take no width of their own, so their column leaves room after it.
            Align::Right if column.widest_suffix.contains('*') => r"c@{\qquad}",
            // Estimates stand over their errors, as journals set them.
            Align::Right if !column.widest_suffix.is_empty() => "c",
            Align::Right => "r",
        };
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

fn cell(cell: Shown) -> String {
    match cell {
        Shown::Text(text) => escape(text),
        Shown::Number {
            whole,
            fraction,
            suffix,
        } => {
            let (rest, stars) = suffix.split_at(suffix.find('*').unwrap_or(suffix.len()));
            let number = math(&[whole, fraction, rest].concat());
            if stars.is_empty() {
                number
            } else {
                format!(r"{number}\sym{{{stars}}}")
            }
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
            '<' => text += "{<}",
            ' ' => text += r"\,",
            _ => text.push(c),
        }
    }
    text.replace("Inf", r"\infty").replace("n/a", r"\mbox{n/a}") + "$"
}
