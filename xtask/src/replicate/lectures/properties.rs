//! What theory promises of maximum likelihood, seen in a normal sample of growing size.

use std::f64::consts::{FRAC_PI_2, TAU};

use mle_dist::law::pnorm;
use mle_infer::{Column, Design, Likelihood, Model, Scores, Table, families::Normal};
use mle_report::{Axis, Figure, Layer, Panel};
use mle_sim::Histogram;
use mle_sim::study::{Measures, MonteCarlo, Performance, Results};

use crate::replicate::check::Source::{Python, Theory};
use crate::replicate::exhibits::{TWO_ERRORS, error_band};
use crate::replicate::fixtures::python;
use crate::replicate::{Findings, Result, Topic, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "properties",
    title: "What large samples bring",
    idea: "As the sample grows, a maximum-likelihood estimate closes in on the truth, becomes \
           normal, and varies as little as an unbiased estimate can. In a small sample it may be \
           biased and skewed, with intervals that are too short.",
    formulas: &[
        (
            "A normal sample",
            r"\ell(\mu, \sigma^2) = -\frac{n}{2} \log \sigma^2 - \frac{1}{2\sigma^2} \sum_i (y_i - \mu)^2",
        ),
        (
            "In large samples",
            r"\hat\theta \approx N\left(\theta, \, I(\theta)^{-1}\right), \qquad I(\theta) = \operatorname{Var}(\ell') = -\operatorname{E}(\ell'')",
        ),
        (
            "In small ones",
            r"\operatorname{E}(\hat\sigma^2) = \frac{n - 1}{n} \, \sigma^2",
        ),
    ],
    example: "A mean of 5 and a variance of 4 are estimated in 10,000 samples of each of four sizes.",
    departures: &[
        "The notes state these properties without numbers. In this model each has an exact value, \
         and the checks use those.",
    ],
    recipe: include_str!("../recipes/properties.rs"),
    run,
};

const MEAN: f64 = 5.0;
const VARIANCE: f64 = 4.0;

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let study = recipes::properties::study()
        .estimator("the median", |y| Ok(Measures::new().value("μ", median(y))))
        .estimator("Score² over the information", |y| {
            let normal = Likelihood::of(Normal).response(y);
            let likelihood = normal.regressors(Design::intercept()).build()?;
            let score = Scores::at(&likelihood, &[MEAN, VARIANCE.ln()])?.total();
            let n = y.len() as f64;
            Ok(Measures::new()
                .value("mean", score[0].powi(2) / (n / VARIANCE))
                .value("log-variance", score[1].powi(2) / (0.5 * n)))
        });
    let results = study.run()?;
    found.check_complete(&results);
    for size in [10, 1000] {
        check_at(&mut found, &results, size)?;
    }
    for (estimator, ratio) in [("ML", 1.0), ("the median", FRAC_PI_2)] {
        let ours = over_bound(results.of(estimator, "μ", 1000)?);
        let what = format!("Variance of {estimator} over the Cramér-Rao bound");
        found.check(what, ours, Theory.is(ratio));
    }
    for name in ["mean", "log-variance"] {
        let ours = results.of("Score² over the information", name, 10)?.mean;
        let what = format!("Variance of the score over the information, {name}");
        found.check(what, ours, Theory.is(1.0));
    }

    // Invariance: a likelihood written in σ itself peaks at the root of the estimate of σ².
    let sigma = Model::custom("log_dnorm((y - mu)/sigma) - log(sigma)")
        .equation("mu ~ 1")
        .equation("sigma ~ 1")
        .estimated(|how| how.start("[mu](Intercept) = 4, [sigma](Intercept) = 1"))
        .fit(Table::new(vec![Column::numbers("y", study.data(10, 1)?)])?)?
        .values()[1];
    let root = results.of("ML", "σ²", 10)?.draws[0].estimate.sqrt();
    found.check("Invariance: σ fitted directly", sigma, Theory.is(root));

    draw_normality(&mut found, &results)?;
    draw_growth(&mut found, &results);
    let table = mle_report::study(&results);
    found.table("study", "The study in numbers", table).folded();
    Ok(found)
}

/// Of an even number of values.
fn median(values: &[f64]) -> f64 {
    let (half, mut values) = (values.len() / 2, values.to_vec());
    let (below, &mut above, _) = values.select_nth_unstable_by(half, f64::total_cmp);
    below
        .iter()
        .copied()
        .fold(f64::MIN, f64::max)
        .midpoint(above)
}

fn check_at(found: &mut Findings, results: &Results, size: usize) -> Result<()> {
    let (variance, n) = (results.of("ML", "σ²", size)?, size as f64);
    let (rmse, bias) = (VARIANCE * (2.0 * n - 1.0).sqrt() / n, -VARIANCE / n);
    found.check(
        format!("RMSE of σ², n = {n}"),
        variance.rmse,
        Theory.is(rmse),
    );
    found.check(
        format!("Bias of σ², n = {n}"),
        variance.bias,
        Theory.is(bias),
    );

    let exact = |key| python(&format!("/normal_sample/{size}/{key}"));
    // Chance moves Kolmogorov's distance by less than this in 999 studies of 1,000.
    let chance = 1.95 / (results.replicates as f64).sqrt();
    found.check(
        format!("Kolmogorov's distance of σ² from the normal, n = {n}"),
        distance_from_normal(variance),
        Python.within(exact("gap")?, chance),
    );
    for name in ["μ", "σ²"] {
        let (what, ours) = (
            format!("Coverage of {name}, n = {n}"),
            results.of("ML", name, size)?,
        );
        found.check(what, ours.coverage, Python.is(exact(name)?));
    }
    Ok(())
}

/// The estimates of σ², less the truth, in asymptotic standard deviations.
fn standardised(variance: &Performance) -> Vec<f64> {
    let sd = VARIANCE * (2.0 / variance.size as f64).sqrt();
    (variance.draws.iter())
        .map(|draw| (draw.estimate - VARIANCE) / sd)
        .collect()
}

fn distance_from_normal(variance: &Performance) -> f64 {
    let mut z = standardised(variance);
    z.sort_by(f64::total_cmp);
    let step = 1.0 / z.len() as f64;
    let gap =
        |(rank, &z): (usize, &f64)| (pnorm(z) - step * (rank as f64 + 0.5)).abs() + 0.5 * step;
    z.iter().enumerate().map(gap).fold(0.0, f64::max)
}

/// The variance of an estimator of μ, over the least that an unbiased one can have.
fn over_bound(mean: &Performance) -> Option<MonteCarlo> {
    let (spread, bound) = (mean.spread?, VARIANCE / mean.size as f64);
    Some(MonteCarlo {
        value: spread.value.powi(2) / bound,
        mc_error: 2.0 * spread.value * spread.mc_error / bound,
    })
}

fn draw_normality(found: &mut Findings, results: &Results) -> Result<()> {
    let mut panels = Vec::new();
    for size in [10, 40, 1000] {
        let z = standardised(results.of("ML", "σ²", size)?);
        let layers = [
            Layer::from(&Histogram::between(&z, -4.0, 4.0, 32)).label("Estimates of σ²"),
            Layer::curve(-4.0, 4.0, |z| (-0.5 * z * z).exp() / TAU.sqrt())
                .label("Normal limit")
                .solid(),
        ];
        let panel = Panel::new("Standardised estimate", Axis::new("Density").include(0.5));
        panels.push(panel.title(format!("n = {size}")).layers(layers));
    }
    let figure = Figure::grid(panels, 3).note("A bar's Monte Carlo error is at most 0.013.");
    found
        .figure("normality", "Towards the normal", figure)
        .caption("The skew and the bias of the variance's estimate fade as the sample grows.");
    Ok(())
}

fn draw_growth(found: &mut Findings, results: &Results) {
    let sizes = Vec::from_iter(results.sizes.iter().map(|&size| size as f64));
    let path = |estimator, parameter, figure: fn(&Performance) -> Option<MonteCarlo>| {
        let at = |&size| figure(results.of(estimator, parameter, size).ok()?);
        let figures = Vec::from_iter(results.sizes.iter().map(at));
        error_band(&format!("{parameter} by {estimator}"), &sizes, &figures)
    };
    let both = |figure| [path("ML", "μ", figure), path("ML", "σ²", figure)].concat();
    let panel = |title, vertical: Axis| {
        Panel::new(Axis::new("n").log().ticks(&sizes), vertical).title(title)
    };
    let centre = [
        panel("Consistency", Axis::new("RMSE").include(0.0)).layers(both(|row| row.rmse)),
        panel("Bias", "Mean less truth".into())
            .layer(Layer::horizontal(0.0))
            .layers(both(|row| row.bias)),
    ];
    let spread = [
        panel("Efficiency", "Variance over the bound".into())
            .layer(Layer::horizontal(1.0))
            .layers(path("ML", "μ", over_bound))
            .layers(path("the median", "μ", over_bound)),
        panel("Coverage", "Share of 95% intervals".into())
            .layer(Layer::horizontal(0.95))
            .layers(both(|row| row.coverage)),
    ];
    let [centre, spread] = [centre, spread].map(|panels| Figure::grid(panels, 2).note(TWO_ERRORS));
    found
        .figure("centre", "Towards the truth", centre)
        .caption("Both estimates close in. That of the variance is too low in small samples.");
    found.figure("spread", "Towards the best possible", spread).caption(
        "Maximum likelihood reaches the Cramér-Rao bound, and the median does not. Its intervals \
         cover as they should only once the sample is large.",
    );
}
