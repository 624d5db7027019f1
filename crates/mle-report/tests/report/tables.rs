use mle_report::{Cell, Column, Format, Page, Report, Table};

fn estimate(value: f64, p_value: f64) -> Cell {
    Cell::Estimate { value, p_value }
}

fn two_models() -> Report {
    let columns = [
        Column::new("").csv_name("term"),
        Column::new("A").subtitle("probit"),
        Column::new("B"),
    ];
    let mut table = Table::new(columns).section_name("equation");
    table.section("mean");
    table.row([
        "educ".into(),
        estimate(0.13124, 0.0002),
        estimate(-80.5, 0.03),
    ]);
    table.row([Cell::Empty, Cell::StdError(0.025), Cell::StdError(21.5)]);
    table.row(["city".into(), Cell::NEG_INFINITY]);
    table.rule();
    table.row(["N".into(), Cell::Count(753), Cell::Count(428)]);
    Report::new().heading("Work").table(table)
}

#[test]
fn text_aligns_decimal_points() {
    let text = two_models().render(Format::Text);
    let column = |needle: &str| text.lines().find_map(|line| line.find(needle)).unwrap();
    assert_eq!(column(".1312***"), column(".0250)"));
    assert_eq!(column(".1312***"), column("753") + 3);
    assert_eq!(column(".50*"), column(".50)"));
    assert!(text.ends_with("* p < 0.05, ** p < 0.01, *** p < 0.001\n"));
}

#[test]
fn csv_joins_standard_errors_to_their_estimates() {
    assert_eq!(
        two_models().render(Format::Csv),
        "equation,term,A,A_std_error,A_p_value,B,B_std_error,B_p_value\n\
         mean,educ,0.13124,0.025,0.0002,-80.5,21.5,0.03\n\
         mean,city,-Inf,,,,,\n\
         ,N,753,,,428,,\n"
    );
}

#[test]
fn csv_stacks_tables_and_keeps_names_distinct() {
    let mut first = Table::new(["x", "x", "conf"]).title("first");
    first.row([1.0.into(), 2.0.into(), Cell::Interval(-1.0, f64::INFINITY)]);
    let mut second = Table::new(["y", "x"]);
    second.row([f64::NAN.into(), 100.0.into()]);
    let report = Report::new()
        .paragraph("left out")
        .table(first)
        .table(second.clone());
    assert_eq!(
        report.render(Format::Csv),
        "table,x,x_2,conf_low,conf_high,y\nfirst,1,2,-1,Inf,\n2,100,,,,\n"
    );
    assert_eq!(report.csv_table(second).render(Format::Csv), "y,x\n,100\n");
    assert_eq!(
        Report::new().facts([("AIC", 1.5)]).render(Format::Csv),
        "name,value\nAIC,1.5\n"
    );
}

#[test]
fn long_text_is_wrapped_to_fit_and_names_stay_whole() {
    let name = "a_very_long_name:".repeat(4);
    let mut table = Table::new(["Term", "Estimate", "Remark"]);
    table.row([
        name.as_str().into(),
        1.5.into(),
        "some words ".repeat(12).into(),
    ]);
    table.footnote("a long note ".repeat(20));
    let text = Report::from(table).render(Format::Text);
    assert!(text.lines().all(|line| line.len() <= 80), "{text}");
    assert!(text.contains(&name));
    assert_eq!(text.matches("words").count(), 12);
}

#[test]
fn wide_characters_take_two_columns() {
    let mut table = Table::new(["k", "n"]);
    table
        .row(["東京".into(), Cell::Count(1)])
        .row(["é".into(), Cell::Count(2)]);
    assert_eq!(
        Report::from(table).render(Format::Text),
        "k     n\n-------\n東京  1\né     2\n"
    );
}

#[test]
fn colour_is_used_only_on_request() {
    assert!(!two_models().render(Format::Text).contains('\x1b'));
    assert!(
        two_models()
            .colour(true)
            .render(Format::Text)
            .starts_with("\x1b[1mWork\x1b[0m")
    );
}

#[test]
fn empty_tables_render() {
    for format in Format::ALL {
        let report = Report::new()
            .table(Table::new([""; 0]))
            .table(Table::new(["only"]));
        assert!(report.render(format).contains("only"));
        assert_eq!(format.name().parse::<Format>().unwrap(), format);
    }
}

#[test]
fn a_page_links_to_its_sections() {
    let html = Page::new("A & B")
        .section("<one>")
        .report(&two_models())
        .section("two")
        .render();
    let page = roxmltree::Document::parse(html.strip_prefix("<!DOCTYPE html>").unwrap()).unwrap();
    let link = page
        .descendants()
        .find(|node| node.has_tag_name("a"))
        .unwrap();
    let id = link.attribute("href").unwrap().strip_prefix('#');
    let target = page
        .descendants()
        .find(|node| node.attribute("id") == id)
        .unwrap();
    assert_eq!(target.text(), Some("<one>"));
}

#[test]
fn a_long_latex_table_continues_without_parting_an_estimate_from_its_error() {
    let mut table = Table::new(["Term", "A"]);
    table.section("mean");
    for _ in 0..50 {
        table
            .row(["x".into(), 1.5.into()])
            .row([Cell::Empty, Cell::StdError(0.5)]);
    }
    let latex = Report::from(table).render(Format::Latex);
    let pages: Vec<&str> = latex.split(r"\begin{tabular}").skip(1).collect();
    assert_eq!(pages.len(), 3);
    for page in pages {
        assert!(page.contains("Term & A"));
        assert_eq!(page.matches("1.5").count(), page.matches("0.5").count());
    }
}
