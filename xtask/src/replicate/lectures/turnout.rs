//! One binomial rate: by formula, by Newton's method and on a grid that zooms in.

use mle_dist::{Order, law::plogis};
use mle_infer::{Derived, Fit, Level, Likelihood, Scores};
use mle_report::{Align, Axis, Cell, Colour, Column, Figure, Layer, Panel, Table};

use crate::replicate::check::Source::{Circular, Printed, Python};
use crate::replicate::check::rounded;
use crate::replicate::fixtures::{self, python};
use crate::replicate::{Findings, Result, Topic, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "turnout",
    title: "One turnout rate",
    idea: "Plot the log-likelihood against its parameter, and the estimate is the top of the \
           curve. A grid that keeps zooming in on its best point finds that top with no calculus.",
    formulas: &[
        (
            "Votes y among M voters",
            r"P(y \mid \pi) = \binom{M}{y} \, \pi^y (1 - \pi)^{M - y}",
        ),
        (
            "Log-likelihood",
            r"\ell(\pi) = y \log \pi + (M - y) \log(1 - \pi)",
        ),
        (
            "Peak and curvature",
            r"\hat\pi = \frac{y}{M}, \qquad I(\hat\pi) = \frac{y}{\hat\pi^2} + \frac{M - y}{(1 - \hat\pi)^2}",
        ),
    ],
    example: "In Washington's 2004 race for governor, every registered voter is taken to vote with \
              the same probability, π. The notes' results imply 2,805,913 votes from \
              3,508,208 voters.",
    departures: &[
        "The notes use 39 counties, whose rows they do not publish. This model needs only the two \
         totals, which we worked back from their printed estimate and information.",
        "The notes give 0.799 after five zooms. We read that as cut off, since the maximum itself \
         rounds to 0.800.",
        "Their second derivative has a term with the wrong sign, but the value that they print is \
         right.",
    ],
    recipe: include_str!("../recipes/turnout.rs"),
    run,
};

pub(super) const VOTES: f64 = 2_805_913.0;
pub(super) const VOTERS: f64 = 3_508_208.0;

pub(super) fn log_odds(rate: f64) -> f64 {
    (rate / (1.0 - rate)).ln()
}

/// The library's binomial log-likelihood at a turnout rate.
pub(super) fn height(binomial: &Likelihood, rate: f64) -> f64 {
    binomial.evaluate(&[log_odds(rate)], Order::Value).value
}

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let (fit, rate) = recipes::turnout::estimate(&fixtures::data("turnout.csv")?)?;
    let binomial = fit.likelihood()?;
    let curve = Layer::curve(0.02, 0.99, |rate| height(&binomial, rate) / 1e6);
    let panel = Panel::new("Turnout rate, π", "Log-likelihood (millions)")
        .layers([Layer::vertical(rate.estimate).label("The estimate"), curve]);
    found
        .figure("profile", "The likelihood's profile", panel)
        .caption("The data are likeliest if four voters in five turn out.");
    zoom(&mut found, &binomial)?;
    estimate(&mut found, &fit, &rate)?;
    Ok(found)
}

fn zoom(found: &mut Findings, binomial: &Likelihood) -> Result<()> {
    let loglik = |rate| height(binomial, rate);
    let visited = recipes::grid_cost::visits(|rate| loglik(rate[0]), 1, 6)?.concat();
    let mut table = Table::new(["Zoom", "From", "To", "Best point", "Log-likelihood"]);
    let (mut panels, mut bests) = (Vec::new(), Vec::new());
    for (zoom, grid) in (1_usize..).zip(visited.chunks(11)) {
        let mut grid = grid.to_vec();
        grid.sort_by(f64::total_cmp);
        let (from, to) = (grid[0], grid[10]);
        grid.retain(|&rate| loglik(rate).is_finite());
        let higher = |a, b| if loglik(a) >= loglik(b) { a } else { b };
        let best = grid.iter().copied().reduce(higher).unwrap_or(f64::NAN);
        bests.push(best);
        let rates = [from, to, best].map(|rate| Cell::Fixed(rate, 5));
        let cells = [zoom.into()].into_iter().chain(rates);
        table.row(cells.chain([Cell::Fixed(loglik(best), 3)]));

        let layers = [
            Layer::curve(from.max(0.05), to.min(0.99), loglik).colour(Colour::Grey),
            Layer::points(&grid, grid.iter().map(|&rate| loglik(rate))).label("The grid"),
            Layer::points([best], [loglik(best)]).label("Its best point"),
        ];
        let rates = Axis::new("π").ticks([from, to]).include(from).include(to);
        let title = format!("Zoom {zoom}: {best:.5}");
        panels.push(
            Panel::new(rates, "Log-likelihood")
                .title(title)
                .layers(layers),
        );
    }
    found.check(
        "π after five zooms, cut off at three decimals",
        (1000.0 * bests[4]).floor() / 1000.0,
        Printed.digits("0.799"),
    );
    found
        .figure("zooms", "A grid zooms in", Figure::grid(panels, 3))
        .caption(
            "Each grid has eleven points, between the neighbours of the last best one. The first \
             four all choose 0.8, which happens to lie close to the peak; the next two add digits.",
        );
    found.table("zooms", "The zooms in numbers", table).folded();
    Ok(())
}

fn estimate(found: &mut Findings, fit: &Fit, rate: &Derived) -> Result<()> {
    let (pi, wald) = (rate.estimate, rate.uncertainty);
    let on_log_odds = Scores::at(&fit.likelihood()?, fit.values())?.observed_information();
    let information = on_log_odds[(0, 0)] / (pi * (1.0 - pi)).powi(2);
    let variance = wald.std_error.powi(2);
    let right = |header| Column::new(header).align(Align::Right);
    let mut table = Table::new(["".into(), right("Ours"), right("In the notes")]);
    for (what, ours, digits, printed) in [
        ("Estimate of π", pi, 10, "0.7998137511"),
        ("Information", information, 8, "21911001"),
        ("Variance", variance, 3, "4.56e-8"),
        ("Standard error", wald.std_error, 4, "0.0002136"),
        ("95% interval, from", wald.conf_low, 4, "0.7994"),
        ("95% interval, to", wald.conf_high, 4, "0.8002"),
    ] {
        found.check(what, ours, Circular.digits(printed));
        table.row([what.into(), rounded(ours, digits).into(), printed.into()]);
    }
    found
        .table("estimate", "The estimate by Newton's method", table)
        .caption("The variance is the inverse of the information.");

    let loglik = Python.is(python("/turnout/loglik")?);
    found.check("Log-likelihood, with its constant", fit.loglik(), loglik);
    let profile = &fit.profile(&[], Level::default())?.intervals[0];
    let ends = [("from", profile.conf_low), ("to", profile.conf_high)];
    for ((end, ours), exact) in ends
        .into_iter()
        .zip(python::<[f64; 2]>("/turnout/interval")?)
    {
        let what = format!("Profile interval, {end}");
        found.check(what, ours.map(plogis), Python.is(exact));
    }
    Ok(())
}
