//! The front page: a card for each topic, and an account of the checks.

use mle_report::{Format, Report, Table};

use super::html::{document, element, escape};
use crate::replicate::check::{Source, Tally, Verdict};
use crate::replicate::findings::Content;
use crate::replicate::lectures::PARTS;
use crate::replicate::{Findings, Topic};

const TITLE: &str = "Maximum likelihood, worked through";
const IDEA: &str = "Of all the values that a parameter could have, choose the one that makes the \
    data most probable. These pages show how to find it, and how far to trust it.";
const CREDIT: &str = "The examples follow two sets of course notes: Christopher Adolph's \
    “Introduction to Maximum Likelihood Estimation” (POLS/CSSS 510, University of Washington) and \
    the chapter “Introduction to Maximum Likelihood” of ECON 407 (William & Mary). The mle crates \
    computed every figure afresh, and the words are this project's.";

type Done = (&'static Topic, Findings);

pub(super) fn render(done: &[Done]) -> String {
    let mut body = element("h1", TITLE);
    body += &format!("<p class=\"idea\">{IDEA}</p>\n{}", element("p", CREDIT));
    for (part, topics) in PARTS {
        let is_in_part = |(topic, _): &&Done| topics.iter().any(|one| one.name == topic.name);
        let cards: String = done.iter().filter(is_in_part).map(card).collect();
        if !cards.is_empty() {
            body += &format!("<h2>{part}</h2>\n<div class=\"cards\">\n{cards}</div>\n");
        }
    }
    document(TITLE, &(body + &account(done)))
}

fn card((Topic { name, title, .. }, found): &Done) -> String {
    let mut exhibits = found.exhibits.iter();
    let picture = exhibits
        .find(|exhibit| matches!(exhibit.content, Content::Figure(_)))
        .map(|figure| format!("<img src=\"{name}/{}.svg\" alt=\"\">", figure.name));
    let (picture, title) = (picture.unwrap_or_default(), escape(title));
    format!("<a href=\"{name}/index.html\">{picture}{title}</a>\n")
}

fn account(done: &[Done]) -> String {
    let checks = || done.iter().flat_map(|(_, found)| &found.checks);
    let mut table = Table::new(["Source", "What it means", "Agree", "Differ", "Fail"]);
    for (source, meaning) in Source::ALL {
        let tally = Tally::of(checks().filter(|check| check.source == source));
        let counts = [tally.agree, tally.differ, tally.fail].map(Into::into);
        table.row(
            [source.label().into(), meaning.into()]
                .into_iter()
                .chain(counts),
        );
    }
    let mut exceptions = String::new();
    for (Topic { name, title, .. }, found) in done {
        for check in (found.checks.iter()).filter(|check| check.verdict() != Verdict::Agrees) {
            exceptions += &format!(
                "<li>{}: {}. See <a href=\"{name}/index.html#notes\">{}</a></li>\n",
                escape(&check.what),
                check.verdict().word(),
                escape(title),
            );
        }
    }
    format!(
        "<h2 id=\"sources\">How the results are checked</h2>\n\
         <p>In all, {}. Each check names the source of the figure that it expects.</p>\n\
         <div class=\"table checks\">\n{}</div>\n<ul class=\"exceptions\">\n{exceptions}</ul>\n",
        Tally::of(checks()),
        Report::from(table).render(Format::Html),
    )
}
