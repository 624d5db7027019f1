//! GitHub-flavoured Markdown, padded so that its source reads as a table too.

use std::io::{self, Write};

use super::Block;
use super::grid::{Grid, Shown};
use super::prose::{clean, width};
use super::table::{Align, Line, Table};
use super::text::{push_aligned, push_cell};

pub(super) fn write(block: &Block, out: &mut dyn Write) -> io::Result<()> {
    match block {
        Block::Heading(text) => writeln!(out, "### {}", escape(text)),
        Block::Paragraph(text) | Block::Note(text) => writeln!(out, "{}", paragraph(text)),
        Block::Facts(facts) => facts.iter().try_for_each(|(name, value)| {
            writeln!(
                out,
                "- {}: {}",
                paragraph(&clean(name)),
                escape(&value.to_string())
            )
        }),
        Block::Table(table) => write_table(table, out),
    }
}

fn write_table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    let grid = Grid::new(table);
    let cell = |row: usize, column: usize| match grid.cell(row, column) {
        Shown::Text(text) => escape(text),
        number => {
            let mut text = String::new();
            push_cell(&mut text, number, &grid.columns[column]);
            // Stars that touch a number on their left cannot open emphasis.
            text
        }
    };
    let header: Vec<String> = table
        .columns
        .iter()
        .map(|column| escape(format!("{} {}", column.header, column.subtitle).trim()))
        .collect();
    let widths: Vec<usize> = (0..header.len())
        .map(|column| {
            let texts = (0..table.row_count()).filter_map(|row| match grid.cell(row, column) {
                Shown::Text(text) => Some(width(&escape(text))),
                _ => None,
            });
            texts.fold(
                grid.columns[column]
                    .number_width()
                    .max(width(&header[column]))
                    .max(3),
                usize::max,
            )
        })
        .collect();
    let write_row = |out: &mut dyn Write, text: &dyn Fn(usize) -> String| {
        let mut line = String::new();
        for (column, &room) in widths.iter().enumerate() {
            line.push_str("| ");
            push_aligned(&mut line, &text(column), room, grid.align(column));
            line.push(' ');
        }
        writeln!(out, "{line}|")
    };

    if !table.title.is_empty() {
        writeln!(out, "{}\n", bold(&table.title))?;
    }
    write_row(out, &|column| header[column].clone())?;
    write_row(out, &|column| {
        let dashes = "-".repeat(widths[column] - 2);
        match grid.align(column) {
            Align::Left => format!(":{dashes}-"),
            Align::Centre => format!(":{dashes}:"),
            Align::Right => format!("-{dashes}:"),
        }
    })?;
    for line in table.lines() {
        write_row(out, &|column| match line {
            Line::Row(row) if column == 0 && table.is_inner(row) => {
                format!("&emsp;{}", cell(row, column))
            }
            Line::Row(row) => cell(row, column),
            Line::Section(title) if column == 0 => bold(title),
            Line::Section(_) | Line::Rule => String::new(),
        })?;
    }
    table
        .notes()
        .try_for_each(|note| writeln!(out, "\n{}", paragraph(note)))
}

fn bold(text: &str) -> String {
    match text.trim() {
        "" => String::new(),
        text => format!("**{}**", escape(text)),
    }
}

/// Escapes text that starts a line, where it could also open a list, a rule or a code block.
fn paragraph(text: &str) -> String {
    let mut escaped = escape(text.trim());
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let markers: &[char] = if digits > 0 {
        &['.', ')']
    } else {
        &['-', '+', '=']
    };
    if escaped[digits..].starts_with(markers) {
        escaped.insert(digits, '\\');
    }
    escaped
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (index, c) in text.char_indices() {
        let inside_word = || {
            text[..index].ends_with(char::is_alphanumeric)
                && text[index + 1..].starts_with(char::is_alphanumeric)
        };
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '_' if inside_word() => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '^' | '$' | '#' | '{' | '}' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}
