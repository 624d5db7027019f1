//! What least squares loses under heteroskedasticity, and how much of it robust errors mend.

use mle_report::{Axis, Figure, Layer, Panel};
use mle_sim::Density;
use mle_sim::study::Performance;

use super::heteroskedastic::ROWS;
use crate::replicate::check::Source::{Theory, Words};
use crate::replicate::exhibits::{TWO_ERRORS, error_bars, simulated};
use crate::replicate::{Findings, Result, Topic, fixtures, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "efficiency",
    title: "Why model the variance?",
    idea: "When the variance changes from row to row, least squares is still unbiased, but it \
           wastes information and misstates its own error. Robust standard errors mend the second \
           fault; a model of the variance mends both.",
    formulas: &[
        (
            "Log-likelihood",
            r"\ell = -\frac12 \sum_i \left(\log \sigma_i^2 + \frac{(y_i - x_i\beta)^2}{\sigma_i^2}\right), \qquad \Sigma = \operatorname{diag}(\sigma_i^2)",
        ),
        ("Least squares reports", r"s^2 (X'X)^{-1}"),
        (
            "It really has, and robust errors estimate",
            r"(X'X)^{-1} \, X' \Sigma X \, (X'X)^{-1}",
        ),
        ("The full likelihood has", r"(X' \Sigma^{-1} X)^{-1}"),
    ],
    example: "The slope of 15 is estimated in 4,000 samples of 1,500 rows, whose variance is \
              exp(1 + 3x).",
    departures: &["The argument is the notes'; the simulation that measures it is ours."],
    recipe: include_str!("../recipes/efficiency.rs"),
    run,
};

const FITS: [&str; 3] = ["Least squares", "Robust errors", "Modelled variance"];

/// The mean of a function of x, which is uniform on (0, 1).
fn mean(function: impl Fn(f64) -> f64) -> f64 {
    let points = (0..1000).map(|at| (f64::from(at) + 0.5) / 1000.0);
    points.map(function).sum::<f64>() / 1000.0
}

/// The slope's large-sample spread under least squares, and under the full likelihood.
fn spreads() -> [f64; 2] {
    let variance = |x: f64| (1.0 + 3.0 * x).exp();
    let sandwich = 144.0 * mean(|x| (x - 0.5).powi(2) * variance(x));
    let moment = |power| mean(|x| x.powi(power) / variance(x));
    let weighted = 1.0 / (moment(2) - moment(1).powi(2) / moment(0));
    [sandwich, weighted].map(|variance| (variance / ROWS as f64).sqrt())
}

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let results = recipes::efficiency::compare(&fixtures::file("heteroskedastic.toml"))?;
    found.check_complete(&results);
    let slope = |fit| results.of(fit, "x", ROWS);
    let slopes @ [plain, robust, modelled] = [slope(FITS[0])?, slope(FITS[1])?, slope(FITS[2])?];
    let [sandwich, weighted] = spreads();
    for (what, ours, expected) in [
        ("Least squares: mean", plain.mean, Words.is(15.0)),
        ("Least squares: spread", plain.spread, Theory.is(sandwich)),
        ("Least squares: coverage", plain.coverage, Words.below(0.95)),
        ("Robust errors: coverage", robust.coverage, Words.is(0.95)),
        (
            "Robust errors: spread",
            robust.spread,
            Words.above(weighted),
        ),
        ("Modelled variance: mean", modelled.mean, Theory.is(15.0)),
        (
            "Modelled variance: spread",
            modelled.spread,
            Theory.is(weighted),
        ),
        (
            "Modelled variance: coverage",
            modelled.coverage,
            Theory.is(0.95),
        ),
    ] {
        found.check(what, ours, expected);
    }

    let density = |slope: &Performance, label| {
        let layer = Layer::from(&Density::of(&slope.estimates()));
        layer.label(label)
    };
    let coverage = error_bars(&[0.0, 1.0, 2.0], &slopes.map(|slope| slope.coverage));
    let panels = [
        Panel::new("Estimated slope", "Density").layers([
            Layer::vertical(15.0),
            density(modelled, "Modelled variance"),
            density(plain, "Least squares, robust or not"),
        ]),
        Panel::new("Coverage of 95% intervals", Axis::new("").categories(FITS))
            .layers([Layer::vertical(0.95), coverage]),
    ];
    let figure = Figure::grid(panels, 2).note(TWO_ERRORS);
    found
        .figure("slopes", "Spread and coverage", figure)
        .caption(
            "Robust errors leave the estimates as they were, and widen the intervals to suit.",
        );
    let figures = |one: &Performance| [one.mean, one.spread, one.mean_std_error, one.coverage];
    let columns = ["Mean", "True spread", "Reported error", "Coverage"];
    let table = simulated("", columns, FITS.into_iter().zip(slopes.map(figures)));
    found.table("slopes", "The slope in numbers", table);
    Ok(found)
}
