//! A variance that grows with x, fitted with and without an equation for it.

use mle_infer::{
    Column, Design, Estimator, Level, Likelihood, Model, Scores, Table, Uncertainty,
    families::Normal,
};
use mle_report::{Axis, Cell, Colour, Figure, Layer, Panel};
use mle_sim::study::{Measures, MonteCarlo, Study, normals, uniforms};
use mle_sim::{Prediction, Predictions, evenly};

use crate::replicate::check::Expected::{
    Above, Below, Printed, PrintedWithin, Theory, TheoryWithin,
};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "In 1,500 rows the mean is 0 + 15x and the variance exp(1 + 3x). The parameters are β₀ and β₁ \
     for the mean, and γ₀ and γ₁ for the log of the variance. A model with one variance finds the \
     mean well enough, but its prediction intervals are too wide on the left and too narrow on the right.",
    "The notes' draw is not available, and x is taken as uniform on (0, 1), which their information \
     matrix implies. Of their figures only the information on γ₀, n/2, is the same in every draw. \
     Each of the others must lie within three standard deviations of our mean over 1,000 draws. \
     Their interval for γ₁, [3.007, 3.497], is off centre; it is recomputed from their estimate.",
];

const ROWS: usize = 1500;
const NAMES: [&str; 4] = ["β₀", "β₁", "γ₀", "γ₁"];
/// The notes' figures that depend on their draw.
const PRINTED: [(&str, &str); 9] = [
    ("Estimate of γ₁", "3.247"),
    ("Standard error of γ₁", "0.1253"),
    ("Information on β₀", "179.3"),
    ("Information on β₁", "22.85"),
    ("Information on γ₁", "254.0"),
    ("Variance of β₀", "0.01320"),
    ("Variance of β₁", "0.1036"),
    ("Variance of γ₀", "0.005313"),
    ("Variance of γ₁", "0.01569"),
];

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let study = Study::new(|rows, rng| {
        let (x, errors) = (uniforms(rng, rows, 0.0, 1.0), normals(rng, rows, 0.0, 1.0));
        let response = |(x, error): (&f64, f64)| 15.0 * x + (0.5 * (1.0 + 3.0 * x)).exp() * error;
        let y: Vec<_> = x.iter().zip(errors).map(response).collect();
        (x, y)
    })
    .estimator("ML", |(x, y)| {
        let design = Design::intercept().column("x", x);
        let likelihood = Likelihood::of(Normal)
            .response(y)
            .regressors(design.clone())
            .regressors(design)
            .build()?;
        let estimate = Estimator::new().maximize(&likelihood)?;
        let information = Scores::at(&likelihood, estimate.values())?.observed_information();
        let mut measures = Measures::new()
            .value("Estimate of γ₁", estimate.values()[3])
            .value("Standard error of γ₁", estimate.std_error(3));
        for (at, name) in NAMES.iter().enumerate() {
            measures = measures
                .value(format!("Information on {name}"), information[(at, at)])
                .value(
                    format!("Variance of {name}"),
                    estimate.std_error(at).powi(2),
                );
        }
        Ok(measures)
    })
    .sizes([ROWS]);

    let results = study.run()?;
    found.check_complete(&results);
    found.check(
        "Information on γ₀",
        results.of("ML", "Information on γ₀", ROWS)?.median,
        Printed("750.0"),
    );
    let mut panels = Vec::new();
    for (name, printed) in PRINTED {
        let ours = results.of("ML", name, ROWS)?;
        let reach = ours.spread.map_or(f64::NAN, |spread| 3.0 * spread.value);
        found.check(name, ours.mean, PrintedWithin(printed, reach));
        let theirs = Layer::vertical(printed.parse()?)
            .colour(Colour::Vermilion)
            .solid();
        panels.push(Panel::new(name, "Density").layers([Layer::from(&ours.histogram()), theirs]));
    }
    let interval = Uncertainty::new(3.247, 0.1253, Level::default());
    found.check(
        "Their γ₁ − 1.96 s.e.",
        interval.conf_low,
        TheoryWithin(3.001, 5e-4),
    );
    found.check(
        "Their γ₁ + 1.96 s.e.",
        interval.conf_high,
        TheoryWithin(3.493, 5e-4),
    );

    let (x, y) = study.data(ROWS, 1)?;
    predict(&mut found, &x, &y)?;
    found.figure(
        "spread",
        Figure::grid(panels, 3),
        "Our 1,000 draws, with a line at the figure in the notes.",
    );
    Ok(found)
}

/// Both models' 95% prediction intervals in one sample, and how many rows they cover.
fn predict(found: &mut Findings, x: &[f64], y: &[f64]) -> Result<()> {
    let data = Table::new(vec![
        Column::numbers("x", x.into()),
        Column::numbers("y", y.into()),
    ])?;
    let grid = evenly(0.0, 1.0, 51);
    let on_grid = Table::new(vec![Column::numbers("x", grid.clone())])?;
    let thirds = ["low x", "middle x", "high x"];
    let mut table = mle_report::Table::new(["Model"].into_iter().chain(thirds))
        .title("Share of rows inside the 95% prediction interval");
    let mut panels = Vec::new();
    for (name, formula, claims) in [
        (
            "One variance",
            "y ~ x",
            [Some(Above(0.95)), None, Some(Below(0.95))],
        ),
        ("Modelled variance", "y ~ x | x", [Some(Theory(0.95)); 3]),
    ] {
        let fit = Model::new(Normal, formula).fit(&data)?;
        let (mut rows, mut covered) = ([0.0; 3], [0.0; 3]);
        for (at, row) in Predictions::of(&fit).run()?.iter().enumerate() {
            let (third, y) = ((3.0 * x[at]) as usize, Some(y[at]));
            rows[third] += 1.0;
            covered[third] += f64::from(row.pred_low <= y && y <= row.pred_high);
        }
        let shares = [0, 1, 2].map(|third| covered[third] / rows[third]);
        for (third, claim) in claims.into_iter().enumerate() {
            let (value, what) = (shares[third], format!("{name} covers {}", thirds[third]));
            let mc_error = (value * (1.0 - value) / rows[third]).sqrt();
            if let Some(claim) = claim {
                found.check(what, MonteCarlo { value, mc_error }, claim);
            }
        }
        table.row(
            [name.into()]
                .into_iter()
                .chain(shares.map(|share| Cell::Fixed(share, 3))),
        );

        let curve = Predictions::of(&fit).run_on(&on_grid)?;
        let series = |number: fn(Prediction) -> Option<f64>| {
            curve.iter().map(move |row| number(row).unwrap_or(f64::NAN))
        };
        let layers = [
            Layer::points(x, y),
            Layer::ribbon(
                &grid,
                series(|row| row.pred_low),
                series(|row| row.pred_high),
            )
            .label(name),
            Layer::line(&grid, series(|row| row.estimate))
                .label(name)
                .solid(),
        ];
        panels.push(
            Panel::new("x", Axis::new("y").include(-10.0))
                .title(name)
                .layers(layers),
        );
    }
    found.table("coverage", table);
    found.figure(
        "intervals",
        Figure::grid(panels, 2),
        "Fitted means and 95% prediction intervals in the first draw.",
    );
    Ok(())
}
