//! Reports: headings, prose, facts and tables, described once and rendered in five formats.
//!
//! All text is plain text. Each format escapes it, so a name from a data file is never markup.

mod csv;
mod grid;
mod html;
mod latex;
mod latex_escape;
mod markdown;
pub(crate) mod number;
mod page;
pub(crate) mod prose;
mod table;
mod text;

use std::fmt;
use std::io::{self, BufWriter, Write};
use std::str::FromStr;

pub use page::Page;
pub use table::{Align, Cell, Column, Table};

/// The ways to render a [`Report`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// For a terminal, within 80 columns where the contents allow.
    #[default]
    Text,
    /// GitHub-flavoured Markdown.
    Markdown,
    /// A fragment for a document that loads `booktabs`.
    Latex,
    /// A fragment that needs no style sheet. [`Page`] makes a whole document.
    Html,
    /// One rectangular table at full precision, without the prose. See [`Report::csv_table`].
    Csv,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 5] = [
        Self::Text,
        Self::Markdown,
        Self::Latex,
        Self::Html,
        Self::Csv,
    ];

    /// The name that [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Markdown => "markdown",
            Self::Latex => "latex",
            Self::Html => "html",
            Self::Csv => "csv",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A name that belongs to no [`Format`].
#[derive(Clone, Debug, thiserror::Error)]
#[error("unknown format {0:?}; use text, markdown, latex, html or csv")]
pub struct UnknownFormat(pub String);

impl FromStr for Format {
    type Err = UnknownFormat;

    fn from_str(name: &str) -> Result<Self, UnknownFormat> {
        let found = Self::ALL
            .into_iter()
            .find(|format| format.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| UnknownFormat(name.to_owned()))
    }
}

#[derive(Clone, Debug)]
enum Block {
    Heading(String),
    Paragraph(String),
    Note(String),
    Facts(Vec<(String, Cell)>),
    Table(Table),
}

/// A sequence of headings, paragraphs, facts and tables.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Report {
    blocks: Vec<Block>,
    csv_table: Option<Table>,
    colour: bool,
    whole_names: bool,
}

impl Report {
    /// An empty report.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a heading.
    pub fn heading(self, text: impl AsRef<str>) -> Self {
        self.with(Block::Heading(prose::clean(text.as_ref()).into_owned()))
    }

    /// Adds a paragraph.
    pub fn paragraph(self, text: impl AsRef<str>) -> Self {
        self.with(Block::Paragraph(prose::clean(text.as_ref()).into_owned()))
    }

    /// Adds a paragraph in small print.
    pub fn note(self, text: impl AsRef<str>) -> Self {
        self.with(Block::Note(prose::clean(text.as_ref()).into_owned()))
    }

    /// Adds a list of named values, each formatted on its own.
    pub fn facts<K: Into<String>, V: Into<Cell>>(
        self,
        facts: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let facts: Vec<_> = facts
            .into_iter()
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        if facts.is_empty() {
            self
        } else {
            self.with(Block::Facts(facts))
        }
    }

    /// Adds a table.
    pub fn table(self, table: Table) -> Self {
        if table.columns.is_empty() {
            self
        } else {
            self.with(Block::Table(table))
        }
    }

    /// Adds everything that `other` shows.
    pub fn append(mut self, other: Report) -> Self {
        self.blocks.extend(other.blocks);
        self.csv_table = self.csv_table.or(other.csv_table);
        self
    }

    /// Gives the table that CSV holds in place of those shown to people.
    ///
    /// Without one, CSV stacks the report's tables, matching columns by name and adding a `table`
    /// column if there are several. A report with no table gives its facts as `name,value`.
    pub fn csv_table(mut self, table: Table) -> Self {
        self.csv_table = Some(table);
        self
    }

    /// Whether [`Format::Text`] uses a terminal's bold and dim type. By default it does not.
    pub fn colour(mut self, colour: bool) -> Self {
        self.colour = colour;
        self
    }

    /// Whether [`Format::Text`] keeps each row's name on one line, however wide that makes a table.
    /// That suits a file or a pipe, where other programs look for the names.
    pub fn whole_names(mut self, whole_names: bool) -> Self {
        self.whole_names = whole_names;
        self
    }

    /// The report as a string.
    pub fn render(&self, format: Format) -> String {
        let mut bytes = Vec::new();
        self.write(format, &mut bytes)
            .expect("writing to memory cannot fail");
        String::from_utf8(bytes).expect("every format writes UTF-8")
    }

    /// Writes the report to `out`, through a buffer of its own.
    pub fn write(&self, format: Format, out: impl Write) -> io::Result<()> {
        let mut buffer = BufWriter::with_capacity(1 << 16, out);
        self.write_buffered(format, &mut buffer)?;
        buffer.flush()
    }

    fn write_buffered(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let write_block: &dyn Fn(&Block, &mut dyn Write) -> io::Result<()> = match format {
            Format::Text => &|block, out| text::write(block, self, out),
            Format::Markdown => &markdown::write,
            Format::Latex => &latex::write,
            Format::Html => &html::write,
            Format::Csv => return csv::write(self, out),
        };
        for (index, block) in self.blocks.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            write_block(block, out)?;
        }
        Ok(())
    }

    fn with(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }
}

impl From<Table> for Report {
    fn from(table: Table) -> Self {
        Self::new().table(table)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(Format::Text))
    }
}
