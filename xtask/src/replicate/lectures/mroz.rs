//! Hours of work, many of them zero: the trouble with least squares, and five models that avoid it.

use mle_infer::families::{Heckman, Logit, Normal, Probit, Tobit, Truncated};
use mle_infer::{Fit, Model, Role};
use mle_report::{Colour, Figure, Layer, Panel, TableStyle, side_by_side};
use mle_sim::table::Tabulation;
use mle_sim::{Histogram, Predictions};

use crate::replicate::check::Expected::{Above, Printed, Reference, ReferenceWithin};
use crate::replicate::reference::{Case, REGRESSORS, mroz};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "Over a third of the 753 married women in Mroz (1987, Econometrica 55) did no paid work in \
     1975, and least squares predicts negative hours for some. Probit and logit ask only who \
     works. Tobit explains the zeros and the hours by one equation, and truncated regression uses \
     the workers alone. Heckman's model explains the log wage, which is seen only for those who work.",
    "The estimates are held to those of R and of likelihoods written separately in JAX. A gap is \
     the largest difference in any estimate or standard error, counted in standard errors.",
];

fn fitted(fit: &Fit) -> Result<Vec<f64>> {
    let predictions = Predictions::of(fit).run()?;
    Ok(predictions.iter().filter_map(|row| row.estimate).collect())
}

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let data = mroz()?;
    let (works, hours) = (
        format!("inlf ~ {REGRESSORS}"),
        format!("hours ~ {REGRESSORS}"),
    );
    let linear = Model::new(Normal, &hours).fit(&data)?;
    let probit = Model::new(Probit, &works).fit(&data)?;
    let logit = Model::new(Logit, &works).fit(&data)?;
    let tobit = Model::new(Tobit, &hours).with(Role::Left, 0.0).fit(&data)?;
    let truncated = Model::new(Truncated, &hours)
        .with(Role::Left, 0.0)
        .fit(&data)?;
    let heckman = Model::new(Heckman, "lwage ~ educ + exper + I(exper^2)")
        .selection(&works)
        .fit(&data)?;

    let observed = data
        .column("hours")?
        .as_numbers()
        .ok_or("hours are not numbers")?;
    let zeros = observed.iter().filter(|&&hours| hours == 0.0).count();
    let (by_line, by_tobit) = (fitted(&linear)?, fitted(&tobit)?);
    let negative = by_line.iter().filter(|&&hours| hours < 0.0).count();
    found.check("Women", observed.len(), Printed("753"));
    found.check("Women with no hours", zeros, Printed("325"));
    found.check("Least squares: negative predictions", negative, Above(0.0));
    found.check(
        "Tobit: lowest prediction",
        by_tobit.iter().copied().reduce(f64::min),
        Above(0.0),
    );
    for (name, fit, case) in [
        ("Probit", &probit, "probit-mroz"),
        ("Logit", &logit, "logit-mroz"),
        ("Tobit", &tobit, "tobit-left-mroz"),
        ("Truncated", &truncated, "truncated-mroz"),
        ("Heckman", &heckman, "heckman-mroz"),
    ] {
        let case = Case::named(case)?;
        found.check(
            format!("{name}: log-likelihood"),
            fit.loglik(),
            Reference(case.statistic("loglik")),
        );
        found
            .check(
                format!("{name}: largest gap"),
                case.largest_gap(fit),
                ReferenceWithin(0.0, 1e-6),
            )
            .unstable();
    }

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
    found.figure(
        "hours",
        Figure::grid(panels, 3),
        "Observed hours, and those that two models expect of each woman.",
    );

    let tables: [(_, &[_]); 3] = [
        ("participation", &[("(1)", &probit), ("(2)", &logit)]),
        (
            "hours",
            &[("(3)", &linear), ("(4)", &tobit), ("(5)", &truncated)],
        ),
        ("wages", &[("(6)", &heckman)]),
    ];
    for (name, fits) in tables {
        let models = Tabulation::new().of(fits.iter().copied())?;
        found.table(name, side_by_side(&models, TableStyle::default()));
    }

    let links = Panel::new("Probability of working, by probit", "By logit").layers([
        Layer::diagonal(0.0, 1.0),
        Layer::points(fitted(&probit)?, fitted(&logit)?),
    ]);
    let means = Panel::new("Expected hours, by least squares", "By tobit").layers([
        Layer::diagonal(0.0, 1.0),
        Layer::points(&by_line, &by_tobit),
    ]);
    found.figure(
        "predictions",
        Figure::grid([links, means], 2),
        "Probit and logit have different coefficients but nearly the same predictions. Tobit \
         bends away from least squares so as to stay above zero.",
    );
    Ok(found)
}
