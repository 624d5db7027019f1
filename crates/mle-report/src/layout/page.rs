//! A whole HTML document that needs no other file.

use super::prose::escape_xml as escape;
use super::{Format, Report};

const STYLE: &str = "\
body{font:16px/1.5 system-ui,sans-serif;color:#1a1a1a;background:#fff;max-width:72rem;margin:2rem auto;padding:0 1rem}
h2{margin-top:3rem;border-bottom:1px solid #ccc}
p,figcaption{max-width:52rem}
a{color:#0072b2}
nav ol{columns:16rem}
.report{overflow-x:auto}
table{margin:1rem 0}
caption{text-align:left;font-weight:600}
.facts th{font-weight:400;color:#555}
.note,figcaption{color:#555;margin:.25rem 0}
figure{margin:1.5rem 0}
figure svg{max-width:100%;height:auto}
";

/// A self-contained HTML page of reports and figures, with links to its sections.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    sections: Vec<String>,
    introduction: String,
    body: String,
}

impl Page {
    /// An empty page.
    pub fn new(title: impl AsRef<str>) -> Self {
        Self {
            title: escape(title.as_ref()),
            sections: Vec::new(),
            introduction: String::new(),
            body: String::new(),
        }
    }

    /// Starts a section. The list of contents comes just before the first.
    pub fn section(&mut self, title: impl AsRef<str>) -> &mut Self {
        let title = escape(title.as_ref());
        self.body += &format!(
            "<h2 id=\"section-{}\">{title}</h2>\n",
            self.sections.len() + 1
        );
        self.sections.push(title);
        self
    }

    /// Adds a report.
    pub fn report(&mut self, report: &Report) -> &mut Self {
        self.push(&format!(
            "<div class=\"report\">\n{}</div>\n",
            report.render(Format::Html)
        ))
    }

    /// Adds a figure as inline SVG, above a caption that may be empty.
    #[cfg(feature = "plots")]
    pub fn figure(&mut self, figure: &crate::Figure, caption: impl AsRef<str>) -> &mut Self {
        // The page only grows, so its length gives each figure's ids a prefix of their own.
        let svg = figure.svg_with_ids(&format!("f{}-", self.introduction.len() + self.body.len()));
        let caption = escape(caption.as_ref());
        self.push(&format!(
            "<figure>\n{svg}<figcaption>{caption}</figcaption>\n</figure>\n"
        ))
    }

    /// The HTML document.
    pub fn render(&self) -> String {
        let Self {
            title,
            introduction,
            body,
            ..
        } = self;
        let links: String = (1..)
            .zip(&self.sections)
            .map(|(number, title)| format!("<li><a href=\"#section-{number}\">{title}</a></li>\n"))
            .collect();
        let contents = if self.sections.len() > 1 {
            format!("<nav><ol>\n{links}</ol></nav>\n")
        } else {
            String::new()
        };
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n\
             <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n\
             <body>\n<h1>{title}</h1>\n{introduction}{contents}{body}</body>\n</html>\n"
        )
    }

    fn push(&mut self, html: &str) -> &mut Self {
        if self.sections.is_empty() {
            &mut self.introduction
        } else {
            &mut self.body
        }
        .push_str(html);
        self
    }
}
