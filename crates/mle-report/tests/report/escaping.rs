use mle_report::{Cell, Format, Report, Table};
use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser};

use crate::numbers::seeded;

/// A report with `text` in each of the nine places that take text.
fn everywhere(text: &str) -> Report {
    let mut table = Table::new([text]).title(text);
    table.section(text).row([text.into()]).footnote(text);
    Report::new()
        .heading(text)
        .paragraph(text)
        .facts([(text, text)])
        .table(table)
}

/// Printable ASCII, rich in punctuation, with no space at either end.
const AWKWARD: &str = "[!-/:-@\\[-`{-~a1é]([ -/:-@\\[-`{-~a1é]{0,8}[!-/:-@\\[-`{-~a1é])?";

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn html_keeps_text_as_text(text in AWKWARD) {
        let html = format!("<div>{}</div>", everywhere(&text).render(Format::Html));
        let document = roxmltree::Document::parse(&html).unwrap();
        prop_assert_eq!(document.descendants().filter(|node| node.is_text() && node.text() == Some(&text)).count(), 9);
    }

    #[test]
    fn markdown_keeps_text_as_text(text in AWKWARD) {
        let markdown = everywhere(&text).render(Format::Markdown);
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
        let read: String = Parser::new_ext(&markdown, options)
            .filter_map(|event| if let Event::Text(text) = event { Some(text.into_string()) } else { None })
            .collect();
        prop_assert_eq!(read, format!("{}: {}", text.repeat(3), text.repeat(6)), "{}", markdown);
    }

    #[test]
    fn csv_keeps_text_but_never_a_formula(text in AWKWARD) {
        let csv = everywhere(&text).render(Format::Csv);
        let record = csv::Reader::from_reader(csv.as_bytes()).records().next().unwrap().unwrap();
        let is_formula = text.starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
        prop_assert_eq!(&record[1], if is_formula { format!("'{text}") } else { text });
    }
}

#[test]
fn csv_leaves_negative_numbers_alone() {
    let mut table = Table::new(["=a", "b", "c", "d"]);
    table.row([
        Cell::Number(-1.5),
        "-2".into(),
        "-2+3".into(),
        "\t=1".into(),
    ]);
    assert_eq!(
        Report::from(table).render(Format::Csv),
        "'=a,b,c,d\n-1.5,-2,'-2+3,'\t=1\n"
    );
}

#[test]
fn control_characters_reach_no_format() {
    for format in Format::ALL {
        let text = everywhere("a\x1b[31m\x07\u{9b}\u{202e}b").render(format);
        assert!(
            !text.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
            "{format}"
        );
    }
}

#[test]
fn latex_escapes_its_special_characters() {
    let latex = everywhere(r"&<>_$%#^~\{}|é").render(Format::Latex);
    let escaped = r"\&\textless{}\textgreater{}\_\$\%\#\textasciicircum{}$\sim$\textbackslash{}\{\}\textbar{}é";
    assert_eq!(latex.matches(escaped).count(), 9);
}

#[test]
fn a_latex_row_never_starts_with_an_argument() {
    let mut table = Table::new(["[a]"]);
    table
        .row(["[zero]age".into()])
        .row([" *b".into()])
        .row([Cell::Interval(0.0, 1.0)]);
    let latex = Report::from(table).render(Format::Latex);
    assert!(
        latex
            .lines()
            .all(|line| !line.trim_start().starts_with(['[', '*'])),
        "{latex}"
    );
}
