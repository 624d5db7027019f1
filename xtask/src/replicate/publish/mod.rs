//! The report: an index, and a folder for each topic with its page, figures, tables and data.

mod html;
mod index;
mod page;

use std::path::{Path, PathBuf};

use mle_report::{Format, Report, Table, write_whole};

use super::check::Tally;
use super::findings::Content;
use super::{Findings, Result, Topic, fixtures, read};

/// A report in the making.
pub(super) struct Site<'a> {
    folder: PathBuf,
    /// The topics that it will have, which link to each other.
    topics: &'a [&'static Topic],
    done: Vec<(&'static Topic, Findings)>,
}

fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)
        .map_err(|error| format!("cannot make the folder {}: {error}", folder.display()).into())
}

impl<'a> Site<'a> {
    pub(super) fn new(folder: PathBuf, topics: &'a [&'static Topic]) -> Result<Self> {
        make_folder(&folder)?;
        Ok(Self {
            folder,
            topics,
            done: Vec::new(),
        })
    }

    /// Writes the next topic's folder.
    pub(super) fn add(&mut self, topic: &'static Topic, found: Findings) -> Result<()> {
        let folder = self.folder.join(topic.name);
        make_folder(&folder)?;
        let file = |name: &str, extension| folder.join(name).with_extension(extension);
        write_whole(file("checks", "csv"), checks(&found).render(Format::Csv))?;
        for exhibit in &found.exhibits {
            match &exhibit.content {
                Content::Table(table) => {
                    write_whole(file(exhibit.name, "csv"), table.render(Format::Csv))?;
                }
                Content::Figure(figure) => {
                    write_whole(file(exhibit.name, "svg"), figure.svg())?;
                    write_whole(file(exhibit.name, "png"), figure.png()?)?;
                }
            }
        }

        // The files that the commands name go beside the page, so that they run there.
        let commands = read(&fixtures::file(&format!("commands/{}.sh", topic.name)))?;
        let mut inputs: Vec<_> = commands.split_whitespace().collect();
        inputs.retain(|word| !word.starts_with('/') && fixtures::file(word).is_file());
        inputs.sort_unstable();
        inputs.dedup();
        for input in &inputs {
            write_whole(folder.join(input), read(&fixtures::file(input))?)?;
        }

        let position = self.done.len();
        let page = page::Page {
            topic,
            found: &found,
            commands: &commands,
            inputs: &inputs,
            previous: self.topics[..position].last().copied(),
            next: self.topics.get(position + 1).copied(),
        };
        write_whole(file("index", "html"), page.render()?)?;
        self.done.push((topic, found));
        Ok(())
    }

    pub(super) fn tally(&self) -> Tally {
        Tally::of(self.done.iter().flat_map(|(_, found)| &found.checks))
    }

    /// Writes the index, and gives its path.
    pub(super) fn finish(self) -> Result<PathBuf> {
        let path = self.folder.join("index.html");
        write_whole(&path, index::render(&self.done))?;
        Ok(path)
    }
}

/// The checks at full precision, for other programs.
fn checks(found: &Findings) -> Report {
    let mut table = Table::new([
        "result", "ours", "mc_error", "expected", "source", "verdict",
    ]);
    for check in &found.checks {
        table.row([
            (&check.what).into(),
            check.ours.value.into(),
            check.ours.mc_error.into(),
            check.expected().into(),
            check.source.label().into(),
            check.verdict().word().into(),
        ]);
    }
    table.into()
}
