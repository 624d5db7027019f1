//! One topic's page.

use mle_report::{Format, Table};

use super::html::{code, document, element, escape, math};
use crate::replicate::check::{Tally, Verdict};
use crate::replicate::findings::{Content, Exhibit};
use crate::replicate::{Findings, Result, Topic};

pub(super) struct Page<'a> {
    pub topic: &'a Topic,
    pub found: &'a Findings,
    pub commands: &'a str,
    /// The files that the commands read.
    pub inputs: &'a [&'a str],
    pub previous: Option<&'a Topic>,
    pub next: Option<&'a Topic>,
}

impl Page<'_> {
    pub(super) fn render(&self) -> Result<String> {
        let Topic { title, idea, .. } = self.topic;
        let (folded, open): (Vec<_>, Vec<_>) =
            (self.found.exhibits.iter()).partition(|exhibit| exhibit.is_folded);
        let body = [
            self.navigation(),
            element("h1", title),
            format!("<p class=\"idea\">{}</p>\n", escape(idea)),
            self.formulas()?,
            element("p", self.topic.example),
            open.into_iter().map(exhibit).collect(),
            self.recipes(),
            self.departures(),
            folded.into_iter().map(exhibit).collect(),
            self.checks(),
            self.navigation(),
        ];
        Ok(document(title, &body.concat()))
    }

    fn navigation(&self) -> String {
        let link = |topic: Option<&Topic>, before, after| match topic {
            Some(Topic { name, title, .. }) => {
                let title = escape(title);
                format!("<a href=\"../{name}/index.html\">{before}{title}{after}</a>")
            }
            None => "<span></span>".to_owned(),
        };
        format!(
            "<nav>{}<a href=\"../index.html\">All topics</a>{}</nav>\n",
            link(self.previous, "← ", ""),
            link(self.next, "", " →"),
        )
    }

    fn formulas(&self) -> Result<String> {
        let mut rows = String::new();
        for (label, latex) in self.topic.formulas {
            rows += &format!("{}<dd>{}</dd>\n", element("dt", label), math(latex)?);
        }
        Ok(format!("<dl class=\"formulas\">\n{rows}</dl>\n"))
    }

    fn recipes(&self) -> String {
        let link = |file| format!("<a href=\"{file}\">{file}</a>");
        let inputs = match Vec::from_iter(self.inputs.iter().map(link)).join(" and ") {
            none if none.is_empty() => none,
            links => format!("<p>Work in this page's folder, which has {links}.</p>\n"),
        };
        format!(
            "<section>\n<h2>Reproduce it</h2>\n{inputs}<h3>With the command</h3>\n{}\
             <h3>In Rust</h3>\n{}</section>\n",
            code(self.commands, "#"),
            code(self.topic.recipe, "//"),
        )
    }

    fn departures(&self) -> String {
        let mut items = String::new();
        for check in &self.found.checks {
            let remark = match check.verdict() {
                Verdict::Agrees => continue,
                Verdict::Differs(reason) => format!("differs, because {reason}."),
                Verdict::Fails => "FAILS. This is a fault of ours.".to_owned(),
            };
            let [what, ours, expected, remark] =
                [&check.what, &check.shown(), &check.expected(), &remark].map(|text| escape(text));
            items += &format!(
                "<li><b>{what}.</b> Ours is {ours}, against {expected}. It {remark}</li>\n"
            );
        }
        items.extend(self.topic.departures.iter().map(|one| element("li", one)));
        if items.is_empty() {
            return items;
        }
        format!(
            "<section>\n<h2 id=\"notes\">Beside the notes</h2>\n<ul>\n{items}</ul>\n</section>\n"
        )
    }

    fn checks(&self) -> String {
        let mut table = Table::new(["Result", "Ours", "Expected", "Source", "Verdict"]);
        for check in &self.found.checks {
            table.row([
                (&check.what).into(),
                check.shown().into(),
                check.expected().into(),
                check.source.label().into(),
                check.verdict().word().into(),
            ]);
        }
        format!(
            "<details>\n<summary>{}</summary>\n<div class=\"table checks\">\n{}</div>\n\
             <p class=\"files\">Monte Carlo errors are in parentheses. \
             <a href=\"../index.html#sources\">What the sources mean</a> · \
             <a href=\"checks.csv\">CSV</a></p>\n</details>\n",
            Tally::of(&self.found.checks),
            mle_report::Report::from(table).render(Format::Html),
        )
    }
}

fn exhibit(exhibit: &Exhibit) -> String {
    let (name, heading) = (exhibit.name, escape(exhibit.heading));
    let (content, files) = match &exhibit.content {
        Content::Table(table) => (
            format!(
                "<div class=\"table\">\n{}</div>",
                table.render(Format::Html)
            ),
            format!("<a href=\"{name}.csv\">CSV</a>"),
        ),
        Content::Figure(_) => (
            format!("<img src=\"{name}.svg\" alt=\"{heading}\">"),
            format!("<a href=\"{name}.svg\">SVG</a> · <a href=\"{name}.png\">PNG</a>"),
        ),
    };
    let figure = format!(
        "<figure>\n{content}\n<figcaption>{} <span class=\"files\">{files}</span></figcaption>\n\
         </figure>\n",
        escape(exhibit.caption),
    );
    if exhibit.is_folded {
        format!("<details>\n<summary>{heading}</summary>\n{figure}</details>\n")
    } else {
        format!("<section>\n<h2>{heading}</h2>\n{figure}</section>\n")
    }
}
