//! Least squares and tobit on a response that is never recorded below a limit.

use mle_dist::law::pnorm;
use mle_infer::{Fit, Table};
use mle_report::{Colour, Figure, Layer, Panel};
use mle_sim::study::{Measures, Performance, Study};
use mle_sim::{Density, Histogram};

use crate::replicate::check::Source::{Theory, Words};
use crate::replicate::exhibits::simulated;
use crate::replicate::fixtures::{self, numbers};
use crate::replicate::{Findings, Result, Topic, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "censoring",
    title: "Censoring: least squares and tobit",
    idea: "If low values are all recorded as one limit, least squares takes them at face value and \
           flattens the slope. The tobit likelihood counts such a row only as being at or below \
           the limit, and finds the truth.",
    formulas: &[
        (
            "What is recorded",
            r"y_i = \max(y_i^*, c), \qquad y_i^* \sim N(x_i\beta, \sigma^2)",
        ),
        (
            "Tobit's log-likelihood",
            r"\ell = \sum_{y_i > c} \log \frac{1}{\sigma} \phi\left(\frac{y_i - x_i\beta}{\sigma}\right) + \sum_{y_i = c} \log \Phi\left(\frac{c - x_i\beta}{\sigma}\right)",
        ),
    ],
    example: "The latent response is 5 + 0.5x + e and the limit is 7.25, which catches four rows \
              in five. Here x is normal with a mean and a standard deviation of 2, and e is \
              standard normal. There are 1,000 samples of 1,000 rows.",
    departures: &[
        "The notes' samples are not available; these are new ones from their design.",
        "The limit of the least-squares slope, 0.0942, is derived here and is not in the notes.",
    ],
    recipe: include_str!("../recipes/censoring.rs"),
    run,
};

const LIMIT: f64 = 7.25;
const ROWS: usize = 1000;

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let study = Study::load(fixtures::file("censoring.toml"))?.estimator("Counting", |sample| {
        let y = numbers(sample, "y").unwrap_or_default();
        let above = y.iter().filter(|&&y| y > LIMIT).count();
        Ok(Measures::new().value("above", above as f64 / ROWS as f64))
    });
    let results = study.run()?;
    found.check_complete(&results);

    // The latent response is normal with mean 6 and variance 2.
    let share = pnorm((6.0 - LIMIT) / 2_f64.sqrt());
    let above = results.of("Counting", "above", ROWS)?.mean;
    let linear = results.of("Least squares", "x", ROWS)?;
    let tobit = results.of("Tobit", "x", ROWS)?;
    let steepest = linear.estimates().into_iter().reduce(f64::max);
    found.check("Share above the limit", above, Theory.is(share));
    found.check(
        "Least squares: mean slope",
        linear.mean,
        Theory.is(0.5 * share),
    );
    found.check("Least squares: largest slope", steepest, Words.below(0.25));
    found.check("Tobit: mean slope", tobit.mean, Words.is(0.5));
    found.check("Tobit: coverage", tobit.coverage, Theory.is(0.95));

    draw_sample(&mut found, &study.data(ROWS, 1)?)?;
    let slopes = [("Least squares", linear), ("Tobit", tobit)];
    let densities = slopes.map(|(name, slope)| {
        let layer = Layer::from(&Density::of(&slope.estimates()));
        layer.label(name).solid()
    });
    let panel = Panel::new("Estimated slope", "Density")
        .layer(Layer::vertical(0.5).label("True slope"))
        .layers(densities);
    found
        .figure("slopes", "A thousand samples", panel)
        .caption("Least squares is precise, and wrong.");
    let figures = |one: &Performance| [one.mean, one.spread, one.coverage];
    let rows = slopes.map(|(name, slope)| (name, figures(slope)));
    let table = simulated("", ["Mean", "Spread", "Coverage"], rows);
    found
        .table("slopes", "The slope in numbers", table)
        .caption("Least squares tends to the true slope times the share above the limit.");
    Ok(found)
}

fn draw_sample(found: &mut Findings, sample: &Table) -> Result<()> {
    let line = |fit: Fit| move |x: f64| fit.values()[0] + fit.values()[1] * x;
    let [linear, tobit] = recipes::censoring::fits(sample)?.map(line);
    let (x, y) = (numbers(sample, "x")?, numbers(sample, "y")?);
    let bars = |title, values| {
        let bars = Layer::from(&Histogram::between(values, 1.0, 11.0, 40)).colour(Colour::Grey);
        Panel::new(title, "Density").layers([bars, Layer::vertical(LIMIT)])
    };
    let residuals: Vec<_> = x.iter().zip(y).map(|(&x, y)| y - linear(x)).collect();
    let responses = [
        bars("Latent y*", numbers(sample, "latent")?),
        bars("Recorded y", y),
    ];
    found
        .figure(
            "responses",
            "What censoring does",
            Figure::grid(responses, 2),
        )
        .caption("In the first sample, everything to the left of the line is piled up on it.");
    let panels = [
        Panel::new("x", "Recorded y").layers([
            Layer::points(x, y),
            Layer::curve(-4.0, 8.0, &linear).label("Least squares"),
            Layer::curve(-4.0, 8.0, tobit).label("Tobit").solid(),
        ]),
        Panel::new("Error or residual", "Density").layers([
            Layer::from(&Density::of(&residuals)).label("Least squares"),
            Layer::from(&Density::of(numbers(sample, "error")?))
                .label("True errors")
                .colour(Colour::Black)
                .dashed(),
        ]),
    ];
    found
        .figure(
            "lines",
            "Two lines through one sample",
            Figure::grid(panels, 2),
        )
        .caption(
            "The pile flattens the least-squares line, and leaves residuals that look nothing like \
             the true errors.",
        );
    Ok(())
}
