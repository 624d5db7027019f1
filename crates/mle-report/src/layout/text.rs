//! Plain text for a terminal.

use std::io::{self, Write};

use super::grid::{Grid, GridColumn, INNER_INDENT, Shown};
use super::prose::{clean, width, wrap};
use super::table::{Align, Cell, Line, Table};
use super::{Block, Report};

const LINE_WIDTH: usize = 80;
const GAP: usize = 2;
/// Text columns are not squeezed below this to make a table fit.
const NARROWEST_TEXT: usize = 14;

#[derive(Clone, Copy)]
enum Weight {
    Plain,
    Bold,
    Dim,
}

struct Terminal<'a> {
    out: &'a mut dyn Write,
    colour: bool,
    whole_names: bool,
}

pub(super) fn write(block: &Block, report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut terminal = Terminal {
        out,
        colour: report.colour,
        whole_names: report.whole_names,
    };
    match block {
        Block::Heading(text) => terminal.wrapped(text, Weight::Bold),
        Block::Paragraph(text) => terminal.wrapped(text, Weight::Plain),
        Block::Note(text) => terminal.wrapped(text, Weight::Dim),
        Block::Facts(facts) => terminal.facts(facts),
        Block::Table(table) => terminal.table(table),
    }
}

impl Terminal<'_> {
    fn line(&mut self, text: &str, weight: Weight) -> io::Result<()> {
        let text = text.trim_end();
        match weight {
            Weight::Bold if self.colour => writeln!(self.out, "\x1b[1m{text}\x1b[0m"),
            Weight::Dim if self.colour => writeln!(self.out, "\x1b[2m{text}\x1b[0m"),
            _ => writeln!(self.out, "{text}"),
        }
    }

    fn wrapped(&mut self, text: &str, weight: Weight) -> io::Result<()> {
        wrap(text, LINE_WIDTH)
            .into_iter()
            .try_for_each(|line| self.line(line, weight))
    }

    fn facts(&mut self, facts: &[(String, Cell)]) -> io::Result<()> {
        let indent = facts
            .iter()
            .map(|(name, _)| width(&clean(name)))
            .max()
            .unwrap_or(0)
            + GAP;
        let room = LINE_WIDTH.saturating_sub(indent).max(NARROWEST_TEXT);
        for (name, value) in facts {
            let mut name = clean(name);
            for part in wrap(&value.to_string(), room) {
                let mut line = String::new();
                push_aligned(&mut line, &std::mem::take(&mut name), indent, Align::Left);
                self.line(&(line + part), Weight::Plain)?;
            }
        }
        Ok(())
    }

    fn table(&mut self, table: &Table) -> io::Result<()> {
        let grid = Grid::new(table);
        let indent = if table.has_sections() { 2 } else { 0 };
        let widths = column_widths(&grid, indent, self.whole_names);
        let rule = "-".repeat(total_width(&widths));
        if !table.title.is_empty() {
            self.wrapped(&table.title, Weight::Bold)?;
        }
        let header = grid.header();
        for names in &header {
            let mut stacks: Vec<_> = names
                .iter()
                .zip(&widths)
                .map(|(name, &room)| wrap(name, room))
                .collect();
            let height = stacks.iter().map(Vec::len).max().unwrap_or(0);
            for stack in &mut stacks {
                stack.splice(..0, vec![""; height - stack.len()]);
            }
            self.stacks(&grid, &stacks, &widths, 0, Weight::Bold)?;
        }
        if !header.is_empty() {
            self.line(&rule, Weight::Dim)?;
        }
        let mut texts = vec![String::new(); widths.len()];
        let mut row_indent = 0;
        for line in table.lines() {
            match line {
                Line::Section(title) => {
                    row_indent = indent;
                    self.wrapped(title, Weight::Bold)?;
                }
                Line::Rule => {
                    row_indent = 0;
                    self.line(&rule, Weight::Dim)?;
                }
                Line::Row(row) => {
                    for (column, text) in texts.iter_mut().enumerate() {
                        text.clear();
                        push_cell(text, grid.cell(row, column), &grid.columns[column]);
                    }
                    self.row(
                        &grid,
                        &texts,
                        &widths,
                        row_indent + INNER_INDENT * usize::from(table.is_inner(row)),
                    )?;
                }
            }
        }
        let mut notes = table.notes().peekable();
        if notes.peek().is_some() {
            self.line(&rule, Weight::Dim)?;
        }
        notes.try_for_each(|note| self.wrapped(note, Weight::Dim))
    }

    fn row(
        &mut self,
        grid: &Grid,
        texts: &[String],
        widths: &[usize],
        indent: usize,
    ) -> io::Result<()> {
        let room = |column: usize| widths[column] - if column == 0 { indent } else { 0 };
        let mut columns = texts.iter().enumerate();
        if columns
            .clone()
            .all(|(column, text)| width(text) <= room(column))
        {
            let line = join(grid, texts.iter().map(String::as_str), widths, indent);
            return self.line(&line, Weight::Plain);
        }
        let mut stacks: Vec<_> = columns
            .by_ref()
            .map(|(column, text)| wrap(text, room(column)))
            .collect();
        // A name that cannot be broken goes above its numbers, so that it can still be copied.
        if stacks[0].iter().any(|part| width(part) > room(0)) {
            self.line(&format!("{:indent$}{}", "", texts[0]), Weight::Plain)?;
            stacks[0].clear();
        }
        self.stacks(grid, &stacks, widths, indent, Weight::Plain)
    }

    /// Writes cells of several lines each, side by side.
    fn stacks(
        &mut self,
        grid: &Grid,
        stacks: &[Vec<&str>],
        widths: &[usize],
        indent: usize,
        weight: Weight,
    ) -> io::Result<()> {
        let height = stacks.iter().map(Vec::len).max().unwrap_or(0);
        (0..height).try_for_each(|level| {
            let parts = stacks
                .iter()
                .map(|stack| stack.get(level).copied().unwrap_or(""));
            self.line(&join(grid, parts, widths, indent), weight)
        })
    }
}

fn join<'a>(
    grid: &Grid,
    texts: impl Iterator<Item = &'a str>,
    widths: &[usize],
    indent: usize,
) -> String {
    let mut line = String::with_capacity(LINE_WIDTH + GAP);
    push_spaces(&mut line, indent);
    for (column, text) in texts.enumerate() {
        let room = widths[column] - if column == 0 { indent } else { 0 };
        push_aligned(&mut line, text, room, grid.align(column));
        push_spaces(&mut line, GAP);
    }
    line
}

fn total_width(widths: &[usize]) -> usize {
    widths.iter().sum::<usize>() + GAP * (widths.len() - 1)
}

/// Natural widths if they fit the line; otherwise headers are wrapped, and then text.
fn column_widths(grid: &Grid, indent: usize, whole_names: bool) -> Vec<usize> {
    let header = grid.header();
    let widths_with = |header_width: fn(&str) -> usize,
                       body_width: &dyn Fn(usize, &GridColumn) -> usize| {
        let widths = grid.columns.iter().enumerate().map(|(index, column)| {
            let body = body_width(index, column) + if index == 0 { indent } else { 0 };
            header
                .iter()
                .map(|names| header_width(names[index]))
                .fold(body, usize::max)
        });
        widths.collect::<Vec<_>>()
    };
    let longest_word: fn(&str) -> usize = |text| text.split(' ').map(width).max().unwrap_or(0);
    let natural = widths_with(width, &|_, column| column.width());
    if total_width(&natural) <= LINE_WIDTH {
        return natural;
    }
    let squeezed = |limit: usize| {
        widths_with(longest_word, &|index, column| {
            let unbreakable = match index {
                0 if whole_names => column.prose,
                0 => 0,
                _ => column.longest_word,
            };
            column
                .prose
                .min(limit)
                .max(unbreakable)
                .max(column.number_width())
        })
    };
    let fitting = (NARROWEST_TEXT..=LINE_WIDTH)
        .rev()
        .map(squeezed)
        .find(|widths| total_width(widths) <= LINE_WIDTH);
    fitting.unwrap_or_else(|| squeezed(LINE_WIDTH / 2))
}

/// Appends the cell, padded so that its decimal point lines up with its column's.
pub(super) fn push_cell(out: &mut String, cell: Shown, column: &GridColumn) {
    match cell {
        Shown::Text(text) => out.push_str(text),
        Shown::Number {
            whole,
            fraction,
            suffix,
        } => {
            push_spaces(out, column.whole - whole.len());
            out.extend([whole, fraction, suffix]);
            push_spaces(out, column.tail - fraction.len() - suffix.len());
        }
        Shown::Interval(low, high) => {
            out.push('[');
            push_aligned(out, low, column.low, Align::Right);
            out.push_str(", ");
            push_aligned(out, high, column.high, Align::Right);
            out.push(']');
        }
    }
}

pub(super) fn push_aligned(out: &mut String, text: &str, room: usize, align: Align) {
    let spare = room.saturating_sub(width(text));
    let before = match align {
        Align::Left => 0,
        Align::Centre => spare / 2,
        Align::Right => spare,
    };
    push_spaces(out, before);
    out.push_str(text);
    push_spaces(out, spare - before);
}

fn push_spaces(out: &mut String, count: usize) {
    out.extend(std::iter::repeat_n(' ', count));
}
