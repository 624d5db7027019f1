//! The curvature of a log-likelihood: what it measures, and what sharpens it.

use mle_dist::Order;
use mle_infer::{Column, Fit, Model, Table, families::Normal};
use mle_report::{Axis, Cell, Figure, Layer, Panel};

use super::turnout::{VOTERS, VOTES, height};
use crate::replicate::check::Source::{Theory, Words};
use crate::replicate::{Findings, Result, Topic, fixtures, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "precision",
    title: "Curvature is precision",
    idea: "The faster the log-likelihood falls away from its peak, the more the data say against \
           other values. Near the peak it is close to a parabola, whose curvature gives the \
           standard error.",
    formulas: &[
        (
            "Near the peak",
            r"\ell(\theta) \approx \ell(\hat\theta) - \tfrac12 \, I \, (\theta - \hat\theta)^2",
        ),
        (
            "Information and error",
            r"I = -\ell''(\hat\theta), \qquad \operatorname{se}(\hat\theta) = 1 / \sqrt{I}",
        ),
        (
            "For a binomial rate, and for a normal mean",
            r"I = \frac{M}{\hat\pi (1 - \hat\pi)}, \qquad I = \frac{n}{\hat\sigma^2}",
        ),
    ],
    example: "The Washington turnout again. The normal likelihood needs a row for each county, so \
              the state's totals are dealt at random among 39 simulated counties.",
    departures: &[
        "The notes' normal likelihood also peaks a little too high. That is a matter of their own \
         counties, which are not published. With simulated ones it can fall on either side.",
    ],
    recipe: include_str!("../recipes/precision.rs"),
    run,
};

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let counties = fixtures::data("counties.csv")?;
    let [binomial, normal] = recipes::precision::fits(&counties)?;
    let binomial_error = approximate(&mut found)?;
    sharpen(&mut found, &normal, fixtures::numbers(&counties, "share")?)?;

    let (peak, counts) = (VOTES / VOTERS, binomial.likelihood()?);
    let (centre, error) = (normal.values()[0], normal.std_error(0));
    found
        .check(
            "Claim that the normal likelihood is too steep (its curvature over the binomial's)",
            (binomial_error / error).powi(2),
            Words.above(1.0),
        )
        .differs_because(
            "our normal likelihood counts every county alike and estimates one variance for all. \
             The small, noisy counties then make it too flat. We lack the notes' counties, and so \
             cannot fit their version",
        );
    let by_counts = |rate| height(&counts, rate) - height(&counts, peak);
    let layers = [
        Layer::curve(0.798, 0.8012, by_counts).label("Binomial"),
        normal_curve(&normal)?.label("Normal"),
    ];
    found
        .figure("families", "The wrong likelihood", panel("", layers))
        .caption(
            "A normal likelihood for the counties' shares is another model, and not an \
             approximation of the binomial. It has its own peak and its own curvature.",
        );
    let mut table = mle_report::Table::new(["Likelihood", "Estimate of π", "Std. error"]);
    for (name, peak, error) in [
        ("Binomial", peak, binomial_error),
        ("Normal", centre, error),
    ] {
        table.row([name.into(), Cell::Fixed(peak, 5), Cell::Fixed(error, 6)]);
    }
    found
        .table("families", "The two likelihoods in numbers", table)
        .folded();
    Ok(found)
}

fn panel(title: &str, layers: [Layer; 2]) -> Panel {
    let vertical = Axis::new("Relative log-likelihood").limits(-4.0, 0.2);
    Panel::new("π", vertical).title(title).layers(layers)
}

/// The binomial log-likelihood beside its parabola. Gives the standard error.
fn approximate(found: &mut Findings) -> Result<f64> {
    let (mut panels, mut gaps, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for times in [1.0, 10.0] {
        let (fit, rate) = recipes::turnout::estimate(&Table::new(vec![
            Column::numbers("votes", vec![times * VOTES]),
            Column::numbers("voters", vec![times * VOTERS]),
        ])?)?;
        let (binomial, peak, error) =
            (fit.likelihood()?, rate.estimate, rate.uncertainty.std_error);
        let loglik = |rate| height(&binomial, rate) - height(&binomial, peak);
        let parabola = |rate: f64| -0.5 * ((rate - peak) / error).powi(2);
        gaps.push(parabola(peak + 2.0 * error) - loglik(peak + 2.0 * error));
        errors.push(error);

        let curves = |reach: f64, unit: f64| {
            let (low, high) = (peak - reach, peak + reach);
            [
                Layer::curve(low, high, |rate| loglik(rate) / unit).label("Log-likelihood"),
                Layer::curve(low, high, |rate| parabola(rate) / unit).label("Parabola"),
            ]
        };
        if panels.is_empty() {
            let afar = Panel::new("π", "Relative log-likelihood (thousands)").title("From afar");
            panels.push(afar.layers(curves(0.19, 1e3)));
            panels.push(panel("Near the peak", curves(6e-4, 1.0)));
        }
    }
    // The next term of the Taylor series, at two standard errors.
    let peak = VOTES / VOTERS;
    let cubic = 8.0 / 3.0 * (2.0 * peak - 1.0) / (VOTERS * peak * (1.0 - peak)).sqrt();
    let gap = "Gap from the parabola at two errors";
    found.check(gap, gaps[0], Theory.within(cubic, 1e-5));
    found.check(
        "Ten times the voters: the error shrinks by",
        errors[0] / errors[1],
        Theory.is(10_f64.sqrt()),
    );
    found
        .figure(
            "parabola",
            "The normal approximation",
            Figure::grid(panels, 2),
        )
        .caption("The parabola fails far from the peak, but not where an interval is read.");
    Ok(errors[0])
}

/// A normal log-likelihood along its mean, measured from the peak.
fn normal_curve(fit: &Fit) -> Result<Layer> {
    let (likelihood, values) = (fit.likelihood()?, fit.values());
    let loglik = |mean| likelihood.evaluate(&[mean, values[1]], Order::Value).value;
    Ok(Layer::curve(0.798, 0.8012, |mean| {
        loglik(mean) - loglik(values[0])
    }))
}

fn sharpen(found: &mut Findings, actual: &Fit, shares: &[f64]) -> Result<()> {
    let mean = actual.values()[0];
    let calmer = shares.iter().map(|y| mean + (y - mean) / 10_f64.sqrt());
    let mut panels = Vec::new();
    for (title, shares) in [
        ("Ten times the data", shares.repeat(10)),
        ("A tenth of the variance", calmer.collect()),
    ] {
        let data = Table::new(vec![Column::numbers("share", shares)])?;
        let fit = Model::new(Normal, "share ~ 1").fit(data)?;
        found.check(
            format!("{title}: the normal's error shrinks by"),
            actual.std_error(0) / fit.std_error(0),
            Theory.is(10_f64.sqrt()),
        );
        let layers = [
            normal_curve(&fit)?.label("After the change"),
            normal_curve(actual)?.label("The 39 counties"),
        ];
        panels.push(panel(title, layers));
    }
    found
        .figure(
            "sharper",
            "Two ways to a sharper peak",
            Figure::grid(panels, 2),
        )
        .caption(
            "The normal likelihood of the counties' shares. More data and less noise each \
             multiply the curvature by ten, and divide the standard error by 3.16.",
        );
    Ok(())
}
