//! The four steps from a probability model to a log-likelihood, each computed.

use std::f64::consts::TAU;

use mle_dist::Order;
use mle_infer::{Design, Likelihood, families::Normal};
use mle_report::{Cell, Figure, Layer, Panel, Table};

use crate::replicate::check::Source::Theory;
use crate::replicate::{Findings, Result, Topic, fixtures, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "likelihood",
    title: "Deriving a likelihood",
    idea: "A likelihood is the probability of the data, read as a function of the parameters. \
           Taking logs and dropping constants make it easier to handle, and leave its peak where \
           it was.",
    formulas: &[
        (
            "1. Write the joint density",
            r"p(y \mid \mu, \sigma^2) = \prod_{i=1}^n \frac{1}{\sqrt{2\pi\sigma^2}} \exp\left(-\frac{(y_i - \mu_i)^2}{2\sigma^2}\right)",
        ),
        (
            "2. Hold the data fixed",
            r"L(\mu, \sigma^2 \mid y) \propto p(y \mid \mu, \sigma^2)",
        ),
        (
            "3. Take logs, drop constants",
            r"\ell = -\frac12 \sum_i \left(\log \sigma^2 + \frac{(y_i - \mu_i)^2}{\sigma^2}\right)",
        ),
        (
            "4. Put in a model of the mean",
            r"\ell(\beta, \sigma^2) = -\frac12 \sum_i \left(\log \sigma^2 + \frac{(y_i - x_i\beta)^2}{\sigma^2}\right)",
        ),
        (
            "Or of the variance too",
            r"\ell(\beta, \gamma) = -\frac12 \sum_i \left(z_i\gamma + \frac{(y_i - x_i\beta)^2}{\exp(z_i\gamma)}\right)",
        ),
    ],
    example: "The five students' homework hours are taken to be independent and normal, with one \
              mean. The curves vary that mean, and hold the variance at its estimate.",
    departures: &["The four steps are the notes'; their illustration with these data is ours."],
    recipe: include_str!("../recipes/likelihood.rs"),
    run,
};

fn density(y: f64, mean: f64, variance: f64) -> f64 {
    (-0.5 * (y - mean).powi(2) / variance).exp() / (TAU * variance).sqrt()
}

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let homework = fixtures::data("homework.csv")?;
    let [whole, kernel] = recipes::likelihood::fits(&homework)?;
    let y = fixtures::numbers(&homework, "hours")?;
    let n = y.len() as f64;
    let mean = y.iter().sum::<f64>() / n;
    let variance = y.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / n;
    let joint: f64 = y.iter().map(|&y| density(y, mean, variance)).product();

    let mut table = Table::new(["Log-likelihood", "Mean", "Variance", "Height of the peak"]);
    for (name, fit, height) in [
        ("With the constant", &whole, joint.ln()),
        ("Without it", &kernel, -0.5 * n * (variance.ln() + 1.0)),
    ] {
        let ours = [
            ("mean", Some(fit.values()[0]), mean),
            ("variance", Some(fit.values()[1].exp()), variance),
            ("height", fit.loglik(), height),
        ];
        for (what, ours, exact) in ours {
            found.check(format!("{name}: {what}"), ours, Theory.is(exact));
        }
        let cells = ours.map(|(_, ours, _)| Cell::from(ours.map(|ours| Cell::Fixed(ours, 3))));
        table.row([name.into()].into_iter().chain(cells));
    }
    check_last_step(&mut found, y)?;

    let (whole, kernel) = (whole.likelihood()?, kernel.likelihood()?);
    let height = |of: &Likelihood, mean| of.evaluate(&[mean, variance.ln()], Order::Value).value;
    let panel = |title, vertical, curve: &dyn Fn(f64) -> f64| {
        let layers = [Layer::vertical(mean), Layer::curve(11.0, 19.0, curve)];
        Panel::new("Mean hours", vertical)
            .title(title)
            .layers(layers)
    };
    let panels = [
        panel("The likelihood", "Density × 10⁶", &|mean| {
            1e6 * height(&whole, mean).exp()
        }),
        panel("Its logarithm", "Log-likelihood", &|mean| {
            height(&whole, mean)
        }),
        panel("Without the constant", "Log-likelihood", &|mean| {
            height(&kernel, mean)
        }),
    ];
    found
        .figure("steps", "Three curves, one peak", Figure::grid(panels, 3))
        .caption("Each is highest at the sample's mean.");
    found
        .table("peaks", "What the constant changes", table)
        .caption(
            "Only the height moves. Keep the constant if you will compare heights between models.",
        );
    Ok(found)
}

/// The library's heteroskedastic normal against the product of densities, away from any maximum.
fn check_last_step(found: &mut Findings, y: &[f64]) -> Result<()> {
    let x = [0.0, 1.0, 2.0, 3.0, 4.0];
    let design = Design::intercept().column("x", &x);
    let normal = Likelihood::of(Normal).response(y);
    let likelihood = normal
        .regressors(design.clone())
        .regressors(design)
        .build()?;
    let ours = likelihood.evaluate(&[11.0, 2.0, 0.5, 0.3], Order::Value);
    let row = |(x, &y): (f64, &f64)| density(y, 11.0 + 2.0 * x, (0.5 + 0.3 * x).exp());
    let joint: f64 = x.into_iter().zip(y).map(row).product();
    let what = "Height with models of the mean and the variance";
    found.check(what, ours.value, Theory.is(joint.ln()));
    Ok(())
}
