//! A variance that grows with x: its recovery, its matrices and its prediction intervals.

use mle_infer::{Column, Fit, Level, Model, Table, Uncertainty, families::Normal};
use mle_optim::Mat;
use mle_report::{Axis, Cell, Colour, Figure, Layer, Panel};
use mle_sim::study::{Measures, Study};
use mle_sim::{Prediction, Predictions, evenly};

use crate::replicate::check::Source::{Design, Printed, TheirDraw, Theory};
use crate::replicate::exhibits::{matrices, matrix_gap, share, simulated};
use crate::replicate::fixtures::{self, numbers};
use crate::replicate::{Findings, Result, Topic, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "heteroskedastic",
    title: "A model of the variance",
    idea: "Any parameter of a distribution can have an equation of its own. Give one to the \
           variance, and the model learns where its predictions are sharp and where they are vague.",
    formulas: &[
        (
            "The model",
            r"y_i \sim N(\mu_i, \sigma_i^2), \qquad \mu_i = \beta_0 + \beta_1 x_i, \qquad \sigma_i^2 = \exp(\gamma_0 + \gamma_1 x_i)",
        ),
        (
            "Log-likelihood",
            r"\ell(\beta, \gamma) = -\frac12 \sum_i \left(\gamma_0 + \gamma_1 x_i + \frac{(y_i - \beta_0 - \beta_1 x_i)^2}{\exp(\gamma_0 + \gamma_1 x_i)}\right)",
        ),
    ],
    example: "1,500 rows are drawn with a mean of 0 + 15x and a variance of exp(1 + 3x), where x \
              is uniform on (0, 1).",
    departures: &[
        "The notes' sample is not available, and we infer the distribution of x from their \
         information matrix. Only the information on γ₀, which is n/2, is the same in every sample.",
    ],
    recipe: include_str!("../recipes/heteroskedastic.rs"),
    run,
};

pub(super) const ROWS: usize = 1500;
const NAMES: [&str; 4] = ["β₀", "β₁", "γ₀", "γ₁"];
const TRUTH: [f64; 4] = [0.0, 15.0, 1.0, 3.0];
/// The notes' figures that depend on their sample.
const PRINTED: [(&str, f64); 9] = [
    ("Estimate of γ₁", 3.247),
    ("Standard error of γ₁", 0.1253),
    ("Information on β₀", 179.3),
    ("Information on β₁", 22.85),
    ("Information on γ₁", 254.0),
    ("Variance of β₀", 0.01320),
    ("Variance of β₁", 0.1036),
    ("Variance of γ₀", 0.005313),
    ("Variance of γ₁", 0.01569),
];

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let design = Study::load(fixtures::file("heteroskedastic.toml"))?;
    let sample = design.data(ROWS, 1)?;
    let (fit, information) = recipes::heteroskedastic::fit(&sample)?;
    predict(&mut found, &sample, &fit)?;
    recover(&mut found, &fit);
    check_matrices(&mut found, &sample, &fit, &information)?;
    place_their_sample(&mut found, design)?;

    let theirs = Uncertainty::new(3.247, 0.1253, Level::default());
    let what = "end of the interval for γ₁, from their estimate and error";
    found.check(
        format!("Upper {what}"),
        theirs.conf_high,
        Theory.digits("3.493"),
    );
    found
        .check(
            format!("Lower {what}"),
            theirs.conf_low,
            Printed.digits("3.007"),
        )
        .differs_because(
            "their printed interval, [3.007, 3.497], is off centre. 3.247 ± 1.96 × 0.1253 is \
             [3.001, 3.493]",
        );
    Ok(found)
}

/// Both models' 95% prediction intervals, and how many rows they cover.
fn predict(found: &mut Findings, sample: &Table, modelled: &Fit) -> Result<()> {
    let (x, y) = (numbers(sample, "x")?, numbers(sample, "y")?);
    let constant = Model::new(Normal, "y ~ x").fit(sample)?;
    let grid = evenly(0.0, 1.0, 51);
    let on_grid = Table::new(vec![Column::numbers("x", grid.clone())])?;
    let thirds = ["Low x", "Middle x", "High x"];
    let (mut panels, mut coverage) = (Vec::new(), Vec::new());
    let wrong = [Some(Design.above(0.95)), None, Some(Design.below(0.95))];
    for (name, fit, claims) in [
        ("One variance", &constant, wrong),
        ("Modelled variance", modelled, [Some(Theory.is(0.95)); 3]),
    ] {
        let (mut rows, mut covered) = ([0.0; 3], [0.0; 3]);
        for (at, row) in Predictions::of(fit).run()?.iter().enumerate() {
            let (third, y) = ((3.0 * x[at]) as usize, Some(y[at]));
            rows[third] += 1.0;
            covered[third] += f64::from(row.pred_low <= y && y <= row.pred_high);
        }
        let shares = [0, 1, 2].map(|third| Some(share(covered[third], rows[third])));
        for ((third, share), claim) in thirds.into_iter().zip(shares).zip(claims) {
            if let Some(claim) = claim {
                found.check(format!("{name} covers: {third}"), share, claim);
            }
        }
        coverage.push((name, shares));

        let curve = Predictions::of(fit).run_on(&on_grid)?;
        let series = |number: fn(Prediction) -> Option<f64>| {
            curve.iter().map(move |row| number(row).unwrap_or(f64::NAN))
        };
        let fitted = [
            Layer::ribbon(
                &grid,
                series(|row| row.pred_low),
                series(|row| row.pred_high),
            ),
            Layer::line(&grid, series(|row| row.estimate)).solid(),
        ];
        let panel = Panel::new("x", Axis::new("y").include(-10.0)).title(name);
        let fitted = fitted.map(|layer| layer.label("Mean and 95% prediction interval"));
        panels.push(panel.layer(Layer::points(x, y)).layers(fitted));
    }
    found
        .figure(
            "intervals",
            "Two models of the same data",
            Figure::grid(panels, 2),
        )
        .caption(
            "With one variance, the band is too wide on the left and too narrow on the right.",
        );
    let table = simulated("Model", thirds, coverage);
    found.table("coverage", "The share of rows inside the band", table);
    Ok(())
}

fn recover(found: &mut Findings, fit: &Fit) {
    let mut table = mle_report::Table::new(["", "Truth", "Estimate", "Std. error", "95% interval"]);
    for (at, (name, truth)) in NAMES.into_iter().zip(TRUTH).enumerate() {
        let (estimate, error) = (fit.values()[at], fit.std_error(at));
        let what = format!("Estimate of {name} in our sample");
        found.check(what, estimate, Theory.within(truth, 4.0 * error));
        let interval = Uncertainty::new(estimate, error, Level::default());
        table.row([
            name.into(),
            Cell::Fixed(truth, 0),
            Cell::Fixed(estimate, 3),
            Cell::Fixed(error, 4),
            Cell::Interval(interval.conf_low, interval.conf_high),
        ]);
    }
    found.table("recovery", "The truth recovered", table);
}

fn check_matrices(
    found: &mut Findings,
    sample: &Table,
    fit: &Fit,
    information: &Mat<f64>,
) -> Result<()> {
    let (x, y, at) = (numbers(sample, "x")?, numbers(sample, "y")?, fit.values());
    let exact = Mat::from_fn(4, 4, |i, j| {
        let row = |(&x, y): (&f64, &f64)| {
            let residual = y - at[0] - at[1] * x;
            // By both βs, by a β and a γ, and by both γs.
            let second = [1.0, residual, 0.5 * residual.powi(2)][i / 2 + j / 2];
            second * [1.0, x][i % 2] * [1.0, x][j % 2] / (at[2] + at[3] * x).exp()
        };
        x.iter().zip(y).map(row).sum()
    });
    let (covariance, nothing) = (fit.vcov(), Theory.within(0.0, 1e-7));
    let gap = matrix_gap(information, &exact);
    found.check(
        "Gap of the whole information from its formula",
        gap,
        nothing,
    );
    let gap = matrix_gap(&(&covariance * &exact), &Mat::identity(4, 4));
    found.check(
        "Gap of the covariance from that formula's inverse",
        gap,
        nothing,
    );
    found.check(
        "Information on γ₀",
        information[(2, 2)],
        Printed.digits("750.0"),
    );

    let both = [
        ("Information", information, 2),
        ("Covariance", &covariance, 5),
    ];
    found
        .table(
            "matrices",
            "The information and its inverse",
            matrices(&NAMES, &both),
        )
        .caption(
            "The standard errors are the roots of the covariance's diagonal. The estimates of the \
             mean are almost uncorrelated with those of the variance.",
        );
    Ok(())
}

/// Where the notes' figures lie among those of many samples.
fn place_their_sample(found: &mut Findings, design: Study<Table>) -> Result<()> {
    let study = design.replicates(1000).estimator("Matrices", |sample| {
        let (fit, information) = recipes::heteroskedastic::fit(sample)?;
        let mut measures = Measures::new()
            .value("Estimate of γ₁", fit.values()[3])
            .value("Standard error of γ₁", fit.std_error(3));
        for (at, name) in NAMES.iter().enumerate() {
            measures = measures
                .value(format!("Information on {name}"), information[(at, at)])
                .value(format!("Variance of {name}"), fit.std_error(at).powi(2));
        }
        Ok(measures)
    });
    let results = study.run()?;
    found.check_complete(&results);
    let mut panels = Vec::new();
    for (name, printed) in PRINTED {
        let ours = results.of("Matrices", name, ROWS)?;
        let reach = ours.spread.map_or(f64::NAN, |spread| 3.0 * spread.value);
        let what = format!("{name}, mean of 1,000 samples");
        found.check(what, ours.mean, TheirDraw.within(printed, reach));
        let theirs = Layer::vertical(printed).colour(Colour::Vermilion).solid();
        panels.push(Panel::new(name, "Density").layers([Layer::from(&ours.histogram()), theirs]));
    }
    found
        .figure(
            "spread",
            "The notes' sample among ours",
            Figure::grid(panels, 3),
        )
        .caption("Our 1,000 samples, with a line at the figure in the notes.")
        .folded();
    Ok(())
}
