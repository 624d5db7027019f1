//! The likelihood-ratio, Wald and Lagrange-multiplier tests, and measures of fit.

use mle_dist::Order;
use mle_infer::families::{Logit, Normal, Poisson, Probit};
use mle_infer::{Candidate, Comparison, Design, Estimator, Likelihood, Model, TestKind};
use mle_report::{Axis, Colour, Figure, Layer, Panel};
use mle_sim::study::{Measures, Study, normals};

use crate::replicate::check::Expected::{Above, Reference, Theory, TheoryWithin};
use crate::replicate::reference::{Case, REGRESSORS, mroz};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "Three tests read one restriction off the log-likelihood: LR from the height that it costs, \
     Wald from its distance to the peak, and LM from the slope where it holds. The first example \
     asks whether eight invented counts have a Poisson mean of 1.5. LM is the squared score times \
     the inverse of the information; the ECON 407 notes divide by that variance, which is a slip.",
    "A true restriction, that a slope in a linear model is zero, is then tested 1,000 times at \
     each sample size. Last, probit and logit are compared on Mroz's data.",
];

const TESTS: [(&str, TestKind); 3] = [
    ("LR", TestKind::Lr),
    ("Wald", TestKind::Wald),
    ("LM", TestKind::Lm),
];
const SIZES: [usize; 4] = [10, 30, 100, 500];

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    one_restriction(&mut found)?;
    sizes(&mut found)?;
    measures_of_fit(&mut found)?;
    Ok(found)
}

fn one_restriction(found: &mut Findings) -> Result<()> {
    let counts = [3.0, 1.0, 4.0, 2.0, 5.0, 3.0, 2.0, 4.0];
    let (n, mean, claimed) = (8.0, 3.0, 1.5_f64);
    let likelihood = Likelihood::of(Poisson)
        .response(&counts)
        .regressors(Design::intercept())
        .build()?;
    let estimate = Estimator::new().maximize(&likelihood)?;
    let (peak, null) = (estimate.values()[0], claimed.ln());
    let tests = estimate.test(&likelihood, format!("(Intercept) = {null}").as_str())?;
    let formulas = [
        2.0 * n * (mean * (mean / claimed).ln() - (mean - claimed)),
        n * mean * (mean / claimed).ln().powi(2),
        n * (mean - claimed).powi(2) / claimed,
    ];
    for ((name, kind), formula) in TESTS.into_iter().zip(formulas) {
        let ours = tests.get(kind).map(|test| test.statistic);
        found.check(
            format!("Counts: {name} statistic"),
            ours,
            TheoryWithin(formula, 1e-7),
        );
    }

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
    found.figure(
        "three-tests",
        Panel::new("Log of the mean", "Log-likelihood").layers(layers),
        "If the log-likelihood were a parabola, the three would give the same statistic.",
    );
    Ok(())
}

fn sizes(found: &mut Findings) -> Result<()> {
    let results = Study::new(|rows, rng| [(); 2].map(|()| normals(rng, rows, 0.0, 1.0)))
        .estimator("Tests of a true restriction", |[x, y]| {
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
        })
        .sizes(SIZES)
        .run()?;
    found.check_complete(&results);
    let of = |name, size| results.of(&results.estimators[0], name, size);

    found.check(
        "Wald: size at n = 10",
        of("Wald", 10)?.rejection,
        Above(0.05),
    );
    let sizes = SIZES.map(|size| size as f64);
    let horizontal = Axis::new("n").log().ticks(sizes);
    let mut rates = Panel::new(horizontal.clone(), Axis::new("Share rejected").include(0.0))
        .layer(Layer::horizontal(0.05));
    for (name, _) in TESTS {
        found.check(
            format!("{name}: size at n = 500"),
            of(name, 500)?.rejection,
            Theory(0.05),
        );
        let rate = |size| Some(of(name, size).ok()?.rejection?.value);
        rates = rates.layer(
            Layer::path(sizes, SIZES.map(|size| rate(size).unwrap_or(f64::NAN))).label(name),
        );
    }
    let mut gaps = Vec::new();
    for size in SIZES {
        // Wald is n r²/(1 − r²) and LM is n r², where r² has a beta distribution. LR lies between.
        let (gap, n) = (of("Wald − LM", size)?.mean, size as f64);
        found.check(
            format!("Mean of Wald − LM, n = {n}"),
            gap,
            Theory(n / (n - 4.0) - n / (n - 1.0)),
        );
        gaps.push(gap.map_or(f64::NAN, |gap| gap.value));
    }
    let gaps = Panel::new(horizontal, Axis::new("Mean of Wald − LM").log())
        .layer(Layer::path(sizes, gaps));
    found.table("sizes", mle_report::study(&results));
    found.figure(
        "sizes",
        Figure::grid([rates, gaps], 2),
        "As n grows, each test rejects 5% of true restrictions, and the statistics draw together.",
    );
    Ok(())
}

fn measures_of_fit(found: &mut Findings) -> Result<()> {
    let (data, formula) = (mroz()?, format!("inlf ~ {REGRESSORS}"));
    let probit = Model::new(Probit, &formula).fit(&data)?;
    let logit = Model::new(Logit, &formula).fit(&data)?;
    for (name, fit, case) in [
        ("Probit", &probit, "probit-mroz"),
        ("Logit", &logit, "logit-mroz"),
    ] {
        let case = Case::named(case)?;
        for (what, ours, key) in [
            ("AIC", fit.aic(), "aic"),
            ("BIC", fit.bic(), "bic"),
            ("McFadden's R²", fit.pseudo_r2(), "pseudo_r2"),
        ] {
            found.check(
                format!("{name}: {what}"),
                ours,
                Reference(case.statistic(key)),
            );
        }
    }
    let candidates = [
        Candidate::of("Probit", &probit)?,
        Candidate::of("Logit", &logit)?,
    ];
    found.table(
        "comparison",
        mle_report::comparison(&Comparison::of(&candidates)?),
    );
    Ok(())
}
