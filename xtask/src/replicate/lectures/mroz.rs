//! Hours of work, many of them zero: the trouble with least squares, and five models that avoid it.

use mle_infer::{Fit, TestKind};
use mle_report::{Cell, Colour, Figure, Layer, Panel, Table, TableStyle, side_by_side};
use mle_sim::table::Tabulation;
use mle_sim::{Histogram, Predictions};

use crate::replicate::check::Source::{Python, RAndJax, Theory, Words};
use crate::replicate::fixtures::{self, Case, python};
use crate::replicate::{Findings, Result, Topic, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "mroz",
    title: "Married women's hours of work",
    idea: "Many women work no hours at all, and a straight line through such data predicts \
           negative hours for some. A likelihood can describe the zeros, and which one to use \
           depends on the question.",
    formulas: &[
        (
            "Who works? Probit or logit",
            r"\ell = \sum_{\text{work}} \log F(x_i\beta) + \sum_{\text{others}} \log\left(1 - F(x_i\beta)\right)",
        ),
        (
            "How much? Tobit",
            r"\ell = \sum_{\text{work}} \log f_i + \sum_{\text{others}} \log \Phi\left(-\frac{x_i\beta}{\sigma}\right), \qquad f_i = \frac{1}{\sigma} \phi\left(\frac{y_i - x_i\beta}{\sigma}\right)",
        ),
        (
            "Workers alone: truncated",
            r"\ell = \sum_{\text{work}} \left(\log f_i - \log \Phi\left(\frac{x_i\beta}{\sigma}\right)\right)",
        ),
        (
            "At what wage? Heckman",
            r"\ell = \sum_{\text{work}} \log f_i \, \Phi\left(\frac{z_i\gamma + \rho (y_i - x_i\beta)/\sigma}{\sqrt{1 - \rho^2}}\right) + \sum_{\text{others}} \log \Phi(-z_i\gamma)",
        ),
    ],
    example: "The data are 753 married women in 1975, from Mroz (1987, Econometrica 55). Of these, \
              325 did no paid work, and so have no wage either.",
    departures: &[
        "Of these data, ECON 407 says only that over a third work no hours. The counts and the \
         estimates are ours, and are checked against other programs.",
    ],
    recipe: include_str!("../recipes/mroz.rs"),
    run,
};

fn fitted(fit: &Fit) -> Result<Vec<f64>> {
    let predictions = Predictions::of(fit).run()?;
    Ok(predictions.iter().filter_map(|row| row.estimate).collect())
}

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let data = fixtures::mroz()?;
    let [probit, logit, linear, tobit, truncated, heckman] = &recipes::mroz::fits(&data)?;
    hours(
        &mut found,
        fixtures::numbers(&data, "hours")?,
        linear,
        tobit,
    )?;
    participation(&mut found, probit, logit)?;
    for (name, fit, case) in [
        ("Probit", probit, "probit-mroz"),
        ("Logit", logit, "logit-mroz"),
        ("Tobit", tobit, "tobit-left-mroz"),
        ("Truncated", truncated, "truncated-mroz"),
        ("Heckman", heckman, "heckman-mroz"),
    ] {
        let case = Case::named(case)?;
        let loglik = RAndJax.is(case.statistic("loglik"));
        found.check(format!("{name}: log-likelihood"), fit.loglik(), loglik);
        let what = format!("{name}: largest gap of an estimate or error, in errors");
        found.check(what, case.largest_gap(fit), RAndJax.within(0.0, 1e-6));
    }

    let tables: [(_, _, &[_]); 3] = [
        (
            "participation",
            "The estimates of who works",
            &[("(1)", probit), ("(2)", logit)],
        ),
        (
            "hours",
            "The estimates of hours",
            &[("(3)", linear), ("(4)", tobit), ("(5)", truncated)],
        ),
        ("wages", "The estimates of wages", &[("(6)", heckman)]),
    ];
    for (name, heading, fits) in tables {
        let models = Tabulation::new().of(fits.iter().copied())?;
        let table = side_by_side(&models, TableStyle::default());
        found.table(name, heading, table).folded();
    }
    Ok(found)
}

fn hours(found: &mut Findings, observed: &[f64], linear: &Fit, tobit: &Fit) -> Result<()> {
    let (by_line, by_tobit) = (fitted(linear)?, fitted(tobit)?);
    let zeros = observed.iter().filter(|&&hours| hours == 0.0).count();
    let negative = by_line.iter().filter(|&&hours| hours < 0.0).count();
    let share = zeros as f64 / observed.len() as f64;
    found.check("Share with no hours", share, Words.above(1.0 / 3.0));
    for (what, ours, key) in [
        ("Women", observed.len(), "women"),
        ("Women with no hours", zeros, "zeros"),
        ("Least squares: negative predictions", negative, "negative"),
    ] {
        found.check(what, ours, Python.is(python(&format!("/mroz/{key}"))?));
    }
    let lowest = by_tobit.iter().copied().reduce(f64::min);
    found.check("Tobit: lowest prediction", lowest, Theory.above(0.0));

    let bars = |title, hours, most: f64| {
        let count = (most + 1000.0) as usize / 125;
        let bars = Layer::from(&Histogram::between(hours, -1000.0, most, count));
        let zero = Layer::vertical(0.0).colour(Colour::Vermilion);
        Panel::new("Hours in 1975", "Density")
            .title(title)
            .layers([bars, zero])
    };
    let panels = [
        bars("Observed", observed, 5000.0),
        bars("Least squares", &by_line, 2250.0),
        bars("Tobit", &by_tobit, 2250.0),
    ];
    found
        .figure(
            "hours",
            "Observed and expected hours",
            Figure::grid(panels, 3),
        )
        .caption("Least squares expects negative hours of 39 women. Tobit stays above zero.");
    Ok(())
}

fn participation(found: &mut Findings, probit: &Fit, logit: &Fit) -> Result<()> {
    let mut table = Table::new(["", "Log-likelihood", "AIC", "BIC", "McFadden's R²"]);
    for (name, fit, case) in [
        ("Probit", probit, "probit-mroz"),
        ("Logit", logit, "logit-mroz"),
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
                RAndJax.is(case.statistic(key)),
            );
        }
        let measures = [fit.loglik(), fit.aic(), fit.bic(), fit.pseudo_r2()];
        let cells = measures.map(|measure| measure.map(|value| Cell::Fixed(value, 3)).into());
        table.row([name.into()].into_iter().chain(cells));
    }
    let slopes = probit.parameters()[1..].iter();
    let zeros: Vec<_> = slopes.map(|slope| format!("{} = 0", slope.term)).collect();
    let tests = probit.test(zeros.join(", ").as_str())?;
    for (name, kind) in [("LR", TestKind::Lr), ("Wald", TestKind::Wald)] {
        let test = tests.get(kind).ok_or("a test was withheld")?;
        let theirs = |key| python::<f64>(&format!("/mroz/{name}/{key}"));
        let (statistic, log_p) = (
            Python.is(theirs("statistic")?),
            Python.is(theirs("p")?.ln()),
        );
        let what = format!("Probit with no slopes, {name}");
        found.check(format!("{what}: statistic"), test.statistic, statistic);
        found.check(
            format!("{what}: log of the p-value"),
            test.p_value.ln(),
            log_p,
        );
    }

    let panel = Panel::new("Probability of working, by probit", "By logit").layers([
        Layer::diagonal(0.0, 1.0),
        Layer::points(fitted(probit)?, fitted(logit)?),
    ]);
    found.figure("links", "Probit or logit?", panel).caption(
        "Their coefficients are on different scales, but their predictions hardly differ.",
    );
    found
        .table("comparison", "Measures of fit", table)
        .caption("Lower AIC and BIC are better. A gap of less than one is no ground for a choice.");
    Ok(())
}
