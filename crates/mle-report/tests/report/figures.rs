use std::collections::HashSet;

use mle_report::{Axis, Figure, Layer, Page, Panel, PlotError, PlotFormat};
use proptest::prelude::*;
use roxmltree::Document;

use crate::numbers::seeded;

fn texts(figure: impl Into<Figure>) -> Vec<String> {
    let svg = figure.into().svg();
    let document = Document::parse(&svg).unwrap();
    let texts = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().to_owned()).collect()
}

/// The labels of the horizontal axis, for data from `low` to `high`.
fn tick_labels(axis: Axis, low: f64, high: f64) -> String {
    texts(
        Panel::new(axis, Axis::new("").ticks([0.0; 0])).layer(Layer::line([low, high], [0.0, 1.0])),
    )
    .join(" ")
}

/// The corners of each line in the first series' colour.
fn blue_lines(panel: Panel) -> Vec<Vec<Vec<f64>>> {
    let svg = Figure::new(panel).svg();
    let document = Document::parse(&svg).unwrap();
    let lines = document
        .descendants()
        .filter(|node| node.attribute("stroke") == Some("#0072b2"));
    let corner = |pair: &str| {
        pair.split(',')
            .map(|number| number.parse().unwrap())
            .collect()
    };
    lines
        .filter_map(|node| node.attribute("points"))
        .map(|points| points.split(' ').map(corner).collect())
        .collect()
}

fn every_layer(a: &[f64], b: &[f64], c: &[f64]) -> Vec<Layer> {
    let first = |values: &[f64]| values.first().copied().unwrap_or(f64::NAN);
    vec![
        Layer::line(a, b).label("line"),
        Layer::step(a, b),
        Layer::path(a, c).label("path"),
        Layer::points(b, c).label("points"),
        Layer::ribbon(a, b, c).label("line"),
        Layer::histogram(a, b),
        Layer::bars(c),
        Layer::bars_at(a, c),
        Layer::whiskers(a, b, c),
        Layer::whiskers_at(c, a, b, c),
        Layer::contours(a, b, c.iter().cycle().take(a.len() * b.len())),
        Layer::horizontal(first(a)).label("horizontal"),
        Layer::vertical(first(b)).label("vertical"),
        Layer::diagonal(first(a), first(c)).label("diagonal"),
        Layer::text(first(b), first(c), "text"),
    ]
}

fn awkward_number() -> impl Strategy<Value = f64> {
    let edges = vec![
        0.0,
        1.0,
        1.0 + 1e-15,
        -1.0,
        1e-299,
        5e-324,
        9e299,
        -9e299,
        f64::MAX,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    prop_oneof![prop::sample::select(edges), -5.0..5.0, prop::num::f64::ANY]
}

fn any_axis() -> impl Strategy<Value = Axis> {
    let limit = || prop::option::weighted(0.2, awkward_number());
    (0..5, limit(), limit()).prop_map(|(kind, low, high)| {
        let axis = Axis::new("label").limits(low, high);
        match kind {
            0 => axis.log(),
            1 => axis.categories(["a", "b"]),
            2 => axis.log().categories([""; 0]),
            _ => axis,
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..seeded() })]

    #[test]
    fn any_data_give_well_formed_svg_with_finite_numbers(
        data in prop::array::uniform3(prop::collection::vec(awkward_number(), 0..5)),
        layers in prop::sample::subsequence((0..15).collect::<Vec<usize>>(), 0..6),
        x in any_axis(),
        y in any_axis(),
    ) {
        let all = every_layer(&data[0], &data[1], &data[2]);
        let svg = Figure::new(Panel::new(x, y).layers(layers.iter().map(|&index| all[index].clone()))).svg();
        prop_assert!(Document::parse(&svg).is_ok());
        prop_assert_eq!(svg.lines().find(|line| line.contains("NaN") || line.contains("inf")), None);
    }

    #[test]
    fn an_axis_has_several_distinct_ticks_in_any_units(start in -9.0..9.0, width in -6.0..2.0, power in -20..20) {
        let (unit, width) = (10_f64.powi(power), 10_f64.powf(width));
        let labels = tick_labels(Axis::new(""), start * unit, (start + width) * unit);
        let distinct: HashSet<&str> = labels.split(' ').collect();
        prop_assert!((2..=11).contains(&distinct.len()) && distinct.len() == labels.split(' ').count(), "{labels}");
    }
}

#[test]
fn ticks_are_round_and_limits_tight() {
    assert_eq!(tick_labels(Axis::new(""), 8.0, 18.0), "8 10 12 14 16 18");
    assert_eq!(
        tick_labels(Axis::new(""), -0.21, 0.3),
        "−0.2 −0.1 0.0 0.1 0.2 0.3"
    );
    assert_eq!(tick_labels(Axis::new(""), 1.0, 3.0), "1 2 3");
    assert_eq!(
        tick_labels(Axis::new(""), 0.0, 3e-9),
        "0 5×10⁻¹⁰ 1×10⁻⁹ 1.5×10⁻⁹ 2×10⁻⁹ 2.5×10⁻⁹ 3×10⁻⁹"
    );
    assert_eq!(tick_labels(Axis::new("").log(), 0.6, 1.9), "0.7 1 1.5");
    assert_eq!(
        tick_labels(Axis::new("").log(), 0.1, 1000.0),
        "0.1 1 10 100 1000"
    );
    assert_eq!(
        tick_labels(Axis::new("").log().ticks([25.0, 400.0]), 25.0, 400.0),
        "25 400"
    );
}

#[test]
fn users_text_stays_text() {
    let name = r#"$a_b$ <&> "é" 東京"#;
    let panel = Panel::new(Axis::new(name).categories([name]), name)
        .title(name)
        .layers([
            Layer::bars([1.0]).label(name),
            Layer::horizontal(0.5).label(name),
            Layer::text(0.0, 1.0, name),
        ]);
    let figure = Figure::new(panel)
        .title(name)
        .legend_title(name)
        .note(format!("\x07{name}\u{ffff}"));
    assert_eq!(
        texts(figure).iter().filter(|text| *text == name).count(),
        10
    );
}

#[test]
fn a_missing_value_breaks_a_line_and_limits_cut_it() {
    let broken = Layer::line([1.0, 2.0, 3.0, 4.0, 5.0], [1.0, 2.0, f64::NAN, 4.0, 5.0]);
    assert_eq!(blue_lines(Panel::new("", "").layer(broken)).len(), 2);

    let within = |layer| {
        blue_lines(
            Panel::new(
                Axis::new("").limits(0.0, 1.0),
                Axis::new("").limits(0.0, 1.0),
            )
            .layer(layer),
        )
    };
    assert_eq!(
        within(Layer::line([-1.0, 3.0], [-0.5, 1.5])),
        within(Layer::line([0.0, 1.0], [0.0, 0.5]))
    );
}

#[test]
fn categories_run_downwards_and_models_are_set_apart() {
    let whiskers = || Layer::whiskers([1.0, 2.0], [0.0, 1.0], [2.0, 3.0]);
    let lines = blue_lines(
        Panel::new("", Axis::new("").categories(["a", "b"])).layers([whiskers(), whiskers()]),
    );
    let heights: Vec<f64> = [0, 2, 1, 3].map(|line| lines[line][0][1]).to_vec();
    assert!(
        heights.windows(2).all(|pair| pair[1] > pair[0] + 5.0),
        "{heights:?}"
    );
}

#[test]
fn a_great_many_points_make_a_small_file_that_keeps_the_outlier() {
    let x = || (0..300_000).map(f64::from);
    let y = || x().map(|x| if x == 1234.0 { 9.0 } else { (x * x).sin() });
    assert!(
        Figure::new(Panel::new("", "").layer(Layer::points(x(), y())))
            .svg()
            .len()
            < 400_000
    );
    let line = blue_lines(Panel::new("", "").layer(Layer::line(x(), y()))).remove(0);
    assert!(line.len() < 6000);
    assert_eq!(line.iter().filter(|corner| corner[1] < 100.0).count(), 1);
}

#[test]
fn long_labels_stay_inside_the_png() {
    let long = "Wide words ".repeat(12) + &"W".repeat(70);
    let axis = || Axis::new(&long).categories([&long, &long]);
    let values = [1.0, 3e11, 2.0];
    let panels = [Panel::new(axis(), &long), Panel::new(&long, axis())].map(|panel| {
        panel
            .title(&long)
            .layers(every_layer(&values, &values, &values))
            .layer(Layer::bars(values).label(&long))
    });
    let bytes = Figure::grid(panels, 2)
        .title(&long)
        .note(&long)
        .png()
        .unwrap();

    let mut reader = png::Decoder::new(std::io::Cursor::new(bytes))
        .read_info()
        .unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let line = reader.next_frame(&mut pixels).unwrap().line_size;
    let is_white = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 255);
    assert!(!is_white(&pixels));
    assert!(is_white(&pixels[..8 * line]) && is_white(&pixels[pixels.len() - 8 * line..]));
    assert!(
        pixels
            .chunks(line)
            .all(|row| is_white(&row[..32]) && is_white(&row[line - 32..]))
    );
}

#[test]
fn empty_and_enormous_figures_do_not_panic() {
    assert!(Figure::grid([], 0).png().unwrap().starts_with(b"\x89PNG"));
    let names = (0..20_000).map(|index| index.to_string());
    let figure = Figure::new(Panel::new("", Axis::new("").categories(names)));
    assert!(matches!(figure.png(), Err(PlotError::TooLarge)));
}

#[test]
fn the_extension_chooses_the_format() {
    assert_eq!(
        PlotFormat::from_path("a.b/plot.SVG").unwrap(),
        PlotFormat::Svg
    );
    assert_eq!(PlotFormat::from_path("plot.png").unwrap(), PlotFormat::Png);
    assert!(matches!(
        PlotFormat::from_path("plot.eps"),
        Err(PlotError::UnknownFormat(_))
    ));
}

#[test]
fn figures_on_one_page_share_no_ids() {
    let figure = Figure::new(Panel::new("x", "y"));
    let html = Page::new("")
        .figure(&figure, "one")
        .figure(&figure, "two")
        .render();
    let page = Document::parse(html.strip_prefix("<!DOCTYPE html>").unwrap()).unwrap();
    let ids: Vec<&str> = page
        .descendants()
        .filter_map(|node| node.attribute("id"))
        .collect();
    assert!(!ids.is_empty() && ids.len() == ids.iter().collect::<HashSet<_>>().len());
}
