//! The files of a run: a folder for each replication, and one page that shows them all.

use std::path::{Path, PathBuf};

use mle_report::{Format, Page, Report, Table, write_whole};

use super::findings::Exhibit;
use super::{Findings, Replication, Result};

const CREDIT: &str = "These are the results of two sets of course notes, computed afresh by the \
    mle crates: Christopher Adolph's “Introduction to Maximum Likelihood Estimation” (POLS/CSSS \
    510, University of Washington) and the chapter “Introduction to Maximum Likelihood” of ECON \
    407 (William & Mary). The examples and the printed numbers are theirs; the code, the figures \
    and the words are this project's.";

/// What the verdicts' column `Basis` can say.
const BASES: [(&str, &str); 4] = [
    (
        "notes",
        "printed in the notes; ours must match to the last digit, or to the distance shown",
    ),
    (
        "theory",
        "derived; ours must match to the distance shown, or to four Monte Carlo errors",
    ),
    (
        "claim",
        "said in words, and turned into a bound; ours must clear it by four Monte Carlo errors",
    ),
    (
        "R, JAX",
        "estimated by those programs; ours must match to seven digits, or to the distance shown",
    ),
];

/// A report in the making.
pub(super) struct Publication {
    folder: PathBuf,
    sections: Vec<(Replication, Findings)>,
}

fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)
        .map_err(|error| format!("cannot make the folder {}: {error}", folder.display()).into())
}

impl Publication {
    pub(super) fn in_folder(folder: PathBuf) -> Result<Self> {
        make_folder(&folder)?;
        let sections = Vec::new();
        Ok(Self { folder, sections })
    }

    /// Writes a replication's tables and figures, and keeps them for the page.
    pub(super) fn add(&mut self, replication: Replication, found: Findings) -> Result<()> {
        let folder = self.folder.join(replication.name);
        make_folder(&folder)?;
        let file = |name: &str, extension| folder.join(name).with_extension(extension);
        let verdicts = Report::from(found.verdicts());
        write_whole(file("verdicts", "csv"), verdicts.render(Format::Csv))?;
        for exhibit in &found.exhibits {
            match exhibit {
                Exhibit::Table(name, table) => {
                    write_whole(file(name, "csv"), table.render(Format::Csv))?;
                }
                Exhibit::Figure(name, figure, _) => {
                    write_whole(file(name, "svg"), figure.svg())?;
                    write_whole(file(name, "png"), figure.png()?)?;
                }
            }
        }
        self.sections.push((replication, found));
        Ok(())
    }

    /// Writes the page, and gives its path.
    pub(super) fn finish(self) -> Result<PathBuf> {
        let mut page = Page::new("Two lectures on maximum likelihood, replicated");
        page.report(&self.overview());
        for (replication, found) in &self.sections {
            page.section(replication.title).report(&found.introduction);
            page.report(&found.verdicts().into());
            for exhibit in &found.exhibits {
                match exhibit {
                    Exhibit::Table(_, table) => page.report(table),
                    Exhibit::Figure(_, figure, caption) => page.figure(figure, caption),
                };
            }
        }
        let path = self.folder.join("index.html");
        write_whole(&path, page.render())?;
        Ok(path)
    }

    fn overview(&self) -> Report {
        let mut table = Table::new(["Name", "Subject", "Results", "That agree"]);
        for (Replication { name, title, .. }, found) in &self.sections {
            let all = found.checks();
            let agreeing = all.iter().filter(|check| check.agrees()).count();
            table.row([
                (*name).into(),
                (*title).into(),
                all.len().into(),
                agreeing.into(),
            ]);
        }
        table.footnote("Each name is also a folder beside this page, with the tables as CSV and the figures as SVG and PNG.");
        Report::new()
            .paragraph(CREDIT)
            .table(table)
            .paragraph(
                "Every simulation uses the library's default seed, and its Monte Carlo error \
                 follows it in parentheses. Each result is judged on one of four bases:",
            )
            .facts(BASES)
    }
}
