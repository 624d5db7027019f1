//! Profile likelihoods of a normal mean and variance, in a sample too small for a parabola.

use mle_infer::Surface;
use mle_report::{Colour, Layer, Panel};

use crate::replicate::check::Source::{Python, Theory};
use crate::replicate::fixtures::{self, python};
use crate::replicate::{Findings, Result, Topic, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "profiles",
    title: "Profile likelihoods",
    idea: "To see one parameter among several, fix it at each value in turn and maximise over the \
           rest. The values at which this profile stays near its top form an interval that need \
           not be symmetric.",
    formulas: &[
        (
            "The profile of a mean",
            r"\ell_p(\mu) = \max_{\sigma^2} \ell(\mu, \sigma^2)",
        ),
        (
            "In a normal sample",
            r"\ell_p(\mu) - \ell_p(\hat\mu) = -\frac{n}{2} \log\left(1 + \frac{(\mu - \overline{y})^2}{\hat\sigma^2}\right)",
        ),
        (
            "A 95% interval",
            r"\text{every } \mu \text{ with } \ell_p(\mu) \geq \ell_p(\hat\mu) - 1.92",
        ),
    ],
    example: "The five students' homework hours have two parameters: a mean, and the logarithm of \
              a variance.",
    departures: &[
        "The notes profile the turnout likelihood, which has one parameter and its own page. This \
         example with two is ours.",
        "With five observations even the profile intervals are too short: the 1.92 is a \
         large-sample figure.",
    ],
    recipe: include_str!("../recipes/profiles.rs"),
    run,
};

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let homework = fixtures::data("homework.csv")?;
    let (mut profile, surface) = recipes::profiles::profiles(&homework)?;
    let names = [
        ("Mean hours", "mean"),
        ("Log of the variance", "log_variance"),
    ];
    for (interval, (name, key)) in profile.intervals.iter_mut().zip(names) {
        interval.name = name.to_owned();
        let exact: [f64; 2] = python(&format!("/homework/{key}"))?;
        let ends = [("from", interval.conf_low), ("to", interval.conf_high)];
        for ((end, ours), exact) in ends.into_iter().zip(exact) {
            found.check(format!("{name}: {end}"), ours, Python.within(exact, 1e-5));
        }
    }
    let (n, mean) = (homework.rows() as f64, &profile.intervals[0]);
    let variance = profile.intervals[1].estimate.exp();
    let gaps = mean.curve.iter().map(|point| {
        let exact = -0.5 * n * ((point.value - mean.estimate).powi(2) / variance).ln_1p();
        (point.loglik - profile.loglik - exact).abs()
    });
    let what = "Largest gap of the mean's profile from its formula";
    found.check(what, gaps.reduce(f64::max), Theory.within(0.0, 1e-6));

    draw_surface(&mut found, &surface);
    found
        .figure(
            "profiles",
            "The two profiles",
            mle_report::profile_figure(&profile),
        )
        .caption(
            "Wald's interval assumes the parabola. The mean's profile falls more slowly than \
             that, and the variance's leans towards high values.",
        );
    found.table("intervals", "The intervals", mle_report::profile(&profile));
    Ok(found)
}

fn draw_surface(found: &mut Findings, surface: &Surface) {
    let Surface { x, y, .. } = surface;
    let heights = surface.heights.iter().flatten();
    let heights = heights.map(|height| height.unwrap_or(f64::NAN));
    let edges = (surface.regions.iter()).map(|region| (region.loglik, region.level.to_string()));
    let best_variance = |at: f64| (y.estimate.exp() + (at - x.estimate).powi(2)).ln();
    let layers = [
        Layer::contours_at(&x.values, &y.values, heights, edges).colour(Colour::Grey),
        Layer::curve(8.0, 22.0, best_variance)
            .label("The best variance for each mean")
            .solid(),
        Layer::points([x.estimate], [y.estimate]).label("The maximum"),
    ];
    let panel = Panel::new("Mean hours", "Log of the variance").layers(layers);
    found
        .figure("surface", "The surface, from above", panel)
        .caption(
            "The contours bound joint confidence regions. A mean far from the data needs a larger \
             variance, and the mean's profile is the height along that path.",
        );
}
