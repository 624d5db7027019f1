//! The likelihood-ratio, Wald and Lagrange-multiplier tests.

use mle_dist::{Order, law::pnorm};
use mle_infer::families::Normal;
use mle_infer::{Design, Estimator, Likelihood, TestKind};
use mle_report::{Axis, Colour, Figure, Layer, Panel};
use mle_sim::study::{Measures, Results, Study, normals};

use crate::replicate::check::Source::{Python, Theory};
use crate::replicate::exhibits::{TWO_ERRORS, error_bars};
use crate::replicate::fixtures::{self, python};
use crate::replicate::{Findings, Result, Topic, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "tests",
    title: "Three tests of one restriction",
    idea: "A restriction can be judged by the height that it costs, by its distance from the peak, \
           or by the slope where it holds. The three tests can disagree in a small sample, and \
           draw together as it grows.",
    formulas: &[
        (
            "Poisson counts",
            r"\ell(\theta) = \sum_i \left(y_i \theta - e^\theta - \log y_i!\right)",
        ),
        (
            "Likelihood ratio (LR)",
            r"2 \left(\ell(\hat\theta) - \ell(\theta_0)\right)",
        ),
        ("Wald", r"(\hat\theta - \theta_0)^2 \, I(\hat\theta)"),
        (
            "Lagrange multiplier (LM)",
            r"\ell'(\theta_0)^2 \, / \, I(\theta_0)",
        ),
    ],
    example: "Could eight invented counts, which average 3, have a mean of 1.5? If so, each \
              statistic is roughly chi-squared with one degree of freedom.",
    departures: &[
        "ECON 407 divides the squared score by the estimate's variance. It must multiply by it, \
         which is to divide by the information; and the score is that of the log-likelihood.",
    ],
    recipe: include_str!("../recipes/tests.rs"),
    run,
};

pub(super) const TESTS: [(&str, TestKind); 3] = [
    ("LR", TestKind::Lr),
    ("Wald", TestKind::Wald),
    ("LM", TestKind::Lm),
];
const SIZES: [usize; 3] = [10, 30, 100];

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    one_restriction(&mut found)?;
    sizes(&mut found)?;
    Ok(found)
}

fn one_restriction(found: &mut Findings) -> Result<()> {
    let (fit, tests) = recipes::tests::test(&fixtures::data("counts.csv")?)?;
    let loglik = Python.is(python("/counts")?);
    found.check("Poisson log-likelihood", fit.loglik(), loglik);
    let (n, mean, claimed) = (8.0, 3.0, 1.5_f64);
    let formulas = [
        2.0 * n * (mean * (mean / claimed).ln() - (mean - claimed)),
        n * mean * (mean / claimed).ln().powi(2),
        n * (mean - claimed).powi(2) / claimed,
    ];
    for ((name, kind), formula) in TESTS.into_iter().zip(formulas) {
        let test = tests.get(kind).ok_or("a test was withheld")?;
        // With one degree of freedom, chi-squared is the square of a standard normal.
        let p_value = 2.0 * pnorm(-formula.sqrt());
        found.check(
            format!("{name}: statistic"),
            test.statistic,
            Theory.is(formula),
        );
        found.check(format!("{name}: p-value"), test.p_value, Theory.is(p_value));
    }

    let (likelihood, peak, null) = (fit.likelihood()?, fit.values()[0], claimed.ln());
    let height = |at: f64| likelihood.evaluate(&[at], Order::Value).value;
    let (top, low) = (height(peak), height(null));
    let score = likelihood.evaluate(&[null], Order::Gradient).gradient[0];
    let layers = [
        Layer::curve(0.15, 1.6, height).colour(Colour::Black),
        Layer::vertical(null).label("Restriction"),
        Layer::path([peak, peak], [low, top])
            .label("LR: the height lost")
            .solid(),
        Layer::path([null, peak], [low, low])
            .label("Wald: the distance")
            .solid(),
        Layer::curve(null - 0.22, null + 0.3, |at| low + score * (at - null))
            .label("LM: the slope")
            .solid(),
    ];
    let panel = Panel::new("Log of the mean, θ", "Log-likelihood").layers(layers);
    found
        .figure("three-tests", "Height, distance and slope", panel)
        .caption("If the log-likelihood were a parabola, the three would give the same statistic.");
    found.table("statistics", "The statistics", mle_report::tests(&tests));
    Ok(())
}

/// The three tests of a slope that is truly zero.
fn study() -> Result<Results> {
    let study = Study::new(|rows, rng| [(); 2].map(|()| normals(rng, rows, 0.0, 1.0)));
    let study = study.estimator("Tests", |[x, y]| {
        let design = Design::intercept().column("x", x);
        let likelihood = Likelihood::of(Normal)
            .response(y)
            .regressors(design)
            .build()?;
        let tests = Estimator::new()
            .maximize(&likelihood)?
            .test(&likelihood, "x = 0")?;
        let mut measures = Measures::new();
        for (name, kind) in TESTS {
            if let Some(test) = tests.get(kind) {
                measures = measures.test(name, test.statistic, test.p_value);
            }
        }
        let statistic = |kind| tests.get(kind).map_or(f64::NAN, |test| test.statistic);
        Ok(measures.value(
            "Wald − LM",
            statistic(TestKind::Wald) - statistic(TestKind::Lm),
        ))
    });
    Ok(study.sizes(SIZES).replicates(20_000).run()?)
}

fn sizes(found: &mut Findings) -> Result<()> {
    let results = study()?;
    found.check_complete(&results);
    let (sizes, grid) = (
        SIZES.map(|size| size as f64),
        python::<Vec<f64>>("/sizes/n")?,
    );
    let mut panels = Vec::new();
    for (name, _) in TESTS {
        let (exact, mut rates) = (python::<Vec<f64>>(&format!("/sizes/{name}"))?, Vec::new());
        for (&n, &exact) in grid.iter().zip(&exact).filter(|(n, _)| sizes.contains(n)) {
            let rate = results.of("Tests", name, n as usize)?.rejection;
            found.check(format!("{name}: size at n = {n}"), rate, Python.is(exact));
            rates.push(rate);
        }
        let horizontal = Axis::new("n").log().ticks([10.0, 30.0, 100.0, 300.0]);
        let panel = Panel::new(horizontal, Axis::new("Share rejected").limits(0.04, 0.13));
        panels.push(panel.title(name).layers([
            Layer::horizontal(0.05),
            Layer::line(&grid, exact).label("Exact"),
            error_bars(&sizes, &rates).label("20,000 samples"),
        ]));
    }
    for size in SIZES {
        // Wald is n r²/(1 − r²) and LM is n r², where r² has a beta distribution. LR lies between.
        let (gap, n) = (results.of("Tests", "Wald − LM", size)?.mean, size as f64);
        let exact = Theory.is(n / (n - 4.0) - n / (n - 1.0));
        found.check(format!("Mean of Wald − LM, n = {n}"), gap, exact);
    }
    let figure = Figure::grid(panels, 3).note(TWO_ERRORS);
    found
        .figure("sizes", "How often a true restriction is rejected", figure)
        .caption(
            "Tests at 5% that a slope in a linear model is zero, when it is. All three reject too \
             often in small samples, and Wald most of all.",
        );
    let table = mle_report::study(&results);
    found.table("sizes", "The study in numbers", table).folded();
    Ok(())
}
