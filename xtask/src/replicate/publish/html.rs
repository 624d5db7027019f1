//! The markup that the index and the pages share. It needs no network and no script.

use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};

use crate::replicate::Result;

pub(super) fn document(title: &str, body: &str) -> String {
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{body}</body>
</html>
"#,
        escape(title),
        include_str!("style.css"),
    )
}

pub(super) fn escape(text: &str) -> String {
    (text.replace('&', "&amp;").replace('<', "&lt;"))
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

/// An element that holds plain text, or nothing if there is none.
pub(super) fn element(tag: &str, text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!("<{tag}>{}</{tag}>\n", escape(text))
}

/// A formula in LaTeX, as MathML.
pub(super) fn math(latex: &str) -> Result<String> {
    let converter = LatexToMathML::new(MathCoreConfig::default())
        .map_err(|error| format!("cannot set formulas: {error:?}"))?;
    let converted = converter.convert_with_local_state(latex, MathDisplay::Block);
    Ok(converted
        .map_err(|error| format!("cannot set {latex}: {error}"))?
        .mathml)
}

/// Source code, in which the lines that start with `comment` are set apart.
pub(super) fn code(source: &str, comment: &str) -> String {
    let line = |line: &str| {
        let is_comment = line.trim_start().starts_with(comment);
        let class = if is_comment { " class=\"comment\"" } else { "" };
        format!("<span{class}>{}\n</span>", escape(line))
    };
    let lines: String = source.lines().map(line).collect();
    format!("<pre><code>{lines}</code></pre>\n")
}
