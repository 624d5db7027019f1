//! Prints a table, and writes a figure with each kind of layer. All the numbers are made up.
//!
//! `cargo run --example gallery -- FOLDER` writes PNG files and `gallery.html`; the default folder
//! is `target/gallery`.

use std::path::PathBuf;

use mle_report::{Axis, Cell, Column, Figure, Layer, Page, Panel, Report, Table, write_whole};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(
        std::env::args_os()
            .nth(1)
            .unwrap_or("target/gallery".into()),
    );
    std::fs::create_dir_all(&folder)?;

    let report = Report::from(table());
    print!("{report}");
    let mut page = Page::new("Gallery");
    page.section("table").report(&report);
    for (name, figure) in [
        ("curves", curves()),
        ("coefficients", coefficients()),
        ("search", search()),
        ("checks", checks()),
    ] {
        write_whole(folder.join(name).with_extension("png"), figure.png()?)?;
        page.section(name).figure(&figure, "");
    }
    write_whole(folder.join("gallery.html"), page.render())?;
    Ok(())
}

fn table() -> Table {
    let mut table = Table::new([
        Column::new(""),
        Column::new("Works").subtitle("probit"),
        Column::new("Hours").subtitle("tobit"),
    ]);
    let estimate = |value, p_value| Cell::Estimate { value, p_value };
    table.section("mean");
    table.row([
        "Education".into(),
        estimate(0.131, 2e-7),
        estimate(80.6, 2e-4),
    ]);
    table.row([Cell::Empty, Cell::StdError(0.0253), Cell::StdError(21.6)]);
    table.row([
        "Other income".into(),
        estimate(-0.012, 0.013),
        estimate(-8.81, 0.048),
    ]);
    table.row([Cell::Empty, Cell::StdError(0.0048), Cell::StdError(4.46)]);
    table.rule();
    table.row([
        "Log-likelihood".into(),
        Cell::Fixed(-401.3, 1),
        Cell::Fixed(-3819.1, 1),
    ]);
    table.footnote("Standard errors in parentheses.");
    table
}

fn between(low: f64, high: f64, steps: u32) -> Vec<f64> {
    (0..=steps)
        .map(|step| low + (high - low) * f64::from(step) / f64::from(steps))
        .collect()
}

fn curves() -> Figure {
    let years = between(8.0, 18.0, 50);
    let mut panel = Panel::new("Years of education", "Probability of working");
    for children in [0.0, 1.0, 2.0] {
        let curve = |z: f64| {
            let index = move |x: &f64| {
                0.25 * (x - 11.0) - 1.3 * children + z * 0.12_f64.hypot(0.04 * (x - 12.0))
            };
            years.iter().map(move |x| 1.0 / (1.0 + (-index(x)).exp()))
        };
        panel = panel
            .layer(Layer::ribbon(&years, curve(-1.96), curve(1.96)).label(children.to_string()))
            .layer(Layer::line(&years, curve(0.0)).label(children.to_string()));
    }
    Figure::new(panel.layer(Layer::vertical(12.0).label("High school")))
        .legend_title("Young children")
        .note("Bands are 95% confidence intervals.")
}

fn coefficients() -> Figure {
    let terms = [
        "Education",
        "Income of the rest of the household, in $1,000 & before tax",
        "kids_lt6",
        "City",
    ];
    let probit = Layer::whiskers(
        [0.13, -0.12, -0.87, 0.3],
        [0.08, -0.21, -1.1, -0.1],
        [0.18, -0.03, -0.64, f64::INFINITY],
    );
    let logit = Layer::whiskers(
        [0.22, -0.21, -1.44],
        [0.14, -0.38, -1.84],
        [0.31, -0.05, -1.04],
    );
    let panel = Panel::new("Coefficient", Axis::new("").categories(terms));
    Figure::new(panel.layers([
        Layer::vertical(0.0),
        probit.label("Probit"),
        logit.label("Logit"),
    ]))
}

fn search() -> Figure {
    let (a, b) = (between(-3.0, 3.0, 60), between(-2.0, 2.0, 60));
    let heights = b
        .iter()
        .flat_map(|b| a.iter().map(move |a| -(a * a + 2.0 * b * b + a * b)));
    let panel = Panel::new("β₀", "β₁").title("Log-likelihood").layers([
        Layer::contours(&a, &b, heights),
        Layer::path(
            [-2.5, -1.2, -0.7, -0.3, -0.1, 0.0],
            [-1.5, 0.6, -0.1, 0.15, 0.0, 0.0],
        )
        .label("Gradient ascent"),
        Layer::path([-2.5, 0.0], [-1.5, 0.0]).label("Newton"),
        Layer::text(0.0, 0.0, "Maximum"),
    ]);
    Figure::new(panel)
}

fn checks() -> Figure {
    let edges = between(-3.0, 3.0, 24);
    let bell = |centre: f64| {
        edges
            .iter()
            .map(move |x| 0.55 * (-(x + 0.125 - centre).powi(2)).exp())
    };
    let histograms = Panel::new("Slope", "Density").title("Histograms").layers([
        Layer::histogram(&edges, bell(-0.8)).label("Observed"),
        Layer::histogram(&edges, bell(0.5)).label("Expected"),
        Layer::vertical(0.5).label("Truth"),
    ]);
    let bars = Panel::new(
        Axis::new("Articles").categories(["0", "1", "2", "3 or more"]),
        "Authors",
    )
    .title("Bars")
    .layers([
        Layer::bars([275.0, 246.0, 178.0, 216.0]).label("Observed"),
        Layer::bars([191.0, 283.0, 222.0, 219.0]).label("Expected"),
    ]);
    let rates = between(0.0, 1.0, 20);
    let roc = Panel::new("False positive rate", "True positive rate")
        .title("Steps")
        .layers([
            Layer::diagonal(0.0, 1.0).label("Chance"),
            Layer::step(&rates, rates.iter().map(|x| x.powf(0.3))),
        ]);
    let sizes = between(1.0, 100_000.0, 99_999);
    let errors = sizes
        .iter()
        .map(|n| 1e-7 * ((n * n).sin() + (1.7 * n * n).sin()).exp() / n.sqrt());
    let scatter = Panel::new(Axis::new("Sample size").log(), Axis::new("Error").log())
        .title("Many points")
        .layer(Layer::points(&sizes, errors));
    Figure::grid([histograms, bars, roc, scatter], 2).title("Four panels")
}
