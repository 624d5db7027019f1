//! What theory promises of maximum likelihood, seen in a Normal sample of growing size.

use std::f64::consts::{FRAC_PI_2, TAU};

use mle_dist::law::pnorm;
use mle_infer::{Column, Design, Estimator, Likelihood, Model, Scores, Table, families::Normal};
use mle_report::{Axis, Figure, Layer, Panel};
use mle_sim::Histogram;
use mle_sim::study::{Measures, MonteCarlo, Performance, Results, Study, normals};

use crate::replicate::check::Expected::{Above, Below, Theory, TheoryWithin};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "A Normal mean μ = 5 and variance σ² = 4 are estimated 2,000 times at each of four sample \
     sizes. The notes state the estimator's properties without numbers; in this model each has an \
     exact value to be held to. The estimate of σ² is the hard case: in small samples it is \
     skewed, and too low by a factor of (n − 1)/n.",
    "The gap of σ² from the Normal is Kolmogorov's: the largest distance between two distribution \
     functions. At n = 1,000 theory leaves 0.015 of it, and chance adds up to 0.044 in 999 studies \
     of 1,000.",
];

const MEAN: f64 = 5.0;
const VARIANCE: f64 = 4.0;
const SIZES: [usize; 4] = [10, 40, 200, 1000];

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let study = Study::new(|rows, rng| normals(rng, rows, MEAN, VARIANCE.sqrt()))
        .estimator("ML", |y| {
            let likelihood = Likelihood::of(Normal)
                .response(y)
                .regressors(Design::intercept())
                .build()?;
            let estimate = Estimator::new().maximize(&likelihood)?;
            let (variance, truth) = (estimate.values()[1].exp(), [MEAN, VARIANCE.ln()]);
            let scores = Scores::at(&likelihood, &truth)?;
            let (score, information) = (scores.total(), scores.observed_information());
            Ok(Measures::new()
                .estimate("μ", estimate.values()[0], estimate.std_error(0))
                .estimate("σ²", variance, variance * estimate.std_error(1))
                .value(
                    "Score²/information, μ",
                    score[0].powi(2) / information[(0, 0)],
                )
                .value(
                    "Score²/information, log σ²",
                    score[1].powi(2) / (0.5 * y.len() as f64),
                ))
        })
        .estimator("median", |y| {
            let mut y = y.clone();
            let half = y.len() / 2;
            let (below, &mut above, _) = y.select_nth_unstable_by(half, f64::total_cmp);
            let below = below.iter().copied().fold(f64::MIN, f64::max);
            Ok(Measures::new().value("μ", below.midpoint(above)))
        })
        .truth("μ", MEAN)
        .truth("σ²", VARIANCE)
        .sizes(SIZES)
        .replicates(2000);
    let results = study.run()?;
    found.check_complete(&results);
    let ml = |parameter, size| results.of("ML", parameter, size);

    for size in [10, 1000] {
        let (variance, n) = (ml("σ²", size)?, size as f64);
        let rmse = VARIANCE * (2.0 * n - 1.0).sqrt() / n;
        found.check(format!("RMSE of σ², n = {n}"), variance.rmse, Theory(rmse));
        found.check(
            format!("Bias of σ², n = {n}"),
            variance.bias,
            Theory(-VARIANCE / n),
        );
    }
    found.check(
        "Gap from Normal, n = 10",
        distance_from_normal(ml("σ²", 10)?),
        Above(0.06),
    );
    found.check(
        "Gap from Normal, n = 1000",
        distance_from_normal(ml("σ²", 1000)?),
        Below(0.06),
    );
    let median = results.of("median", "μ", 1000)?;
    found.check(
        "Variance/Cramér-Rao: ML",
        over_bound(ml("μ", 1000)?),
        Theory(1.0),
    );
    found.check(
        "Variance/Cramér-Rao: median",
        over_bound(median),
        Theory(FRAC_PI_2),
    );
    for name in ["Score²/information, μ", "Score²/information, log σ²"] {
        found.check(name, ml(name, 10)?.mean, Theory(1.0));
    }
    for name in ["μ", "σ²"] {
        found.check(
            format!("Coverage of {name}, n = 10"),
            ml(name, 10)?.coverage,
            Below(0.95),
        );
        found.check(
            format!("Coverage of {name}, n = 1000"),
            ml(name, 1000)?.coverage,
            Theory(0.95),
        );
    }

    // Invariance: a likelihood written in σ itself peaks at the root of the estimate of σ².
    let sigma = Model::custom("log_dnorm((y - mu)/sigma) - log(sigma)")
        .equation("mu ~ 1")
        .equation("sigma ~ 1")
        .estimated(|how| how.start("[mu](Intercept) = 4, [sigma](Intercept) = 1"))
        .fit(Table::new(vec![Column::numbers("y", study.data(10, 1)?)])?)?
        .values()[1];
    let root = ml("σ²", 10)?.draws[0].estimate.sqrt();
    found.check(
        "Invariance: σ fitted directly",
        sigma,
        TheoryWithin(root, 1e-7),
    );

    found.table("study", mle_report::study(&results));
    draw(&mut found, &results)?;
    Ok(found)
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

fn draw(found: &mut Findings, results: &Results) -> Result<()> {
    let mut panels = Vec::new();
    for size in SIZES {
        let z = standardised(results.of("ML", "σ²", size)?);
        let layers = [
            Layer::from(&Histogram::between(&z, -4.0, 4.0, 32)).label("Estimates of σ²"),
            Layer::curve(-4.0, 4.0, |z| (-0.5 * z * z).exp() / TAU.sqrt())
                .label("Normal limit")
                .solid(),
        ];
        panels.push(
            Panel::new("Standardised estimate", "Density")
                .title(format!("n = {size}"))
                .layers(layers),
        );
    }
    found.figure(
        "normality",
        Figure::grid(panels, 2),
        "The skew and the bias fade as the sample grows.",
    );

    let sizes = SIZES.map(|size| size as f64);
    let path = |estimator, parameter, figure: fn(&Performance) -> Option<MonteCarlo>| {
        let at = |size| figure(results.of(estimator, parameter, size).ok()?);
        let values = SIZES.map(|size| at(size).map_or(f64::NAN, |figure| figure.value));
        Layer::path(sizes, values).label(format!("{parameter} by {estimator}"))
    };
    let both = |figure| [path("ML", "μ", figure), path("ML", "σ²", figure)];
    let panel = |title, vertical: Axis| {
        Panel::new(Axis::new("n").log().ticks(sizes), vertical).title(title)
    };
    let panels = [
        panel("Consistency", Axis::new("RMSE").include(0.0)).layers(both(|row| row.rmse)),
        panel("Bias", "Mean less truth".into())
            .layer(Layer::horizontal(0.0))
            .layers(both(|row| row.bias)),
        panel("Efficiency", "Variance over the bound".into())
            .layer(Layer::horizontal(1.0))
            .layers([path("ML", "μ", over_bound), path("median", "μ", over_bound)]),
        panel("Coverage", "Share of 95% intervals".into())
            .layer(Layer::horizontal(0.95))
            .layers(both(|row| row.coverage)),
    ];
    found.figure(
        "growth",
        Figure::grid(panels, 2),
        "Maximum likelihood reaches the Cramér-Rao bound, and the median does not. Normal intervals \
         are too short in small samples.",
    );
    Ok(())
}
