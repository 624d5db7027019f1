//! A linear model by least squares and by maximum likelihood, and what the fit implies.

use mle_dist::{DEFAULT_SEED, stream};
use mle_infer::{Column, Fit, Model, Table, families::Normal};
use mle_optim::Mat;
use mle_optim::linalg::{Cholesky, dot};
use mle_report::{Colour, Layer, Panel};
use mle_sim::study::{MonteCarlo, normals, uniforms};
use mle_sim::{DEFAULT_DRAWS, Simulated, SimulatedKind, Simulation, evenly};

use crate::replicate::check::Expected::{Theory, TheoryWithin};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "One hundred rows are drawn from y = 1 + 2x − 1.5z + e, where e has standard deviation 2. \
     Least squares, solved here from the normal equations, and maximum likelihood give the same \
     coefficients. Their variances differ: the likelihood divides the sum of squares by n, not by \
     n − k. Draws of the parameters then give expected values, new responses and a first difference.",
    "The notes' own draw is not available, so the coefficients and the sample are this project's.",
];

const ROWS: usize = 100;

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let rng = &mut stream(DEFAULT_SEED, 0);
    let (x, z) = (uniforms(rng, ROWS, 0.0, 4.0), normals(rng, ROWS, 0.0, 1.0));
    let errors = normals(rng, ROWS, 0.0, 2.0);
    let y: Vec<_> = (0..ROWS)
        .map(|i| 1.0 + 2.0 * x[i] - 1.5 * z[i] + errors[i])
        .collect();

    let design = [&vec![1.0; ROWS], &x, &z];
    let products = Mat::from_fn(3, 3, |i, j| dot(design[i], design[j]));
    let products = Cholesky::new(products.as_ref()).ok_or("the regressors are collinear")?;
    let moments = design.map(|column| dot(column, &y));
    let slopes = products.solve(&moments);
    let unbiased = (dot(&y, &y) - dot(&slopes, &moments)) / (ROWS - 3) as f64;
    let slope_error = |at: usize| (unbiased * products.inverse()[(at, at)]).sqrt();

    let columns =
        [("y", y), ("x", x), ("z", z)].map(|(name, values)| Column::numbers(name, values));
    let fit = Model::new(Normal, "y ~ x + z").fit(Table::new(columns.into())?)?;
    let variance = fit.values()[3].exp();

    let gap = (0..3)
        .map(|at| (fit.values()[at] - slopes[at]).abs())
        .sum::<f64>();
    let share = (ROWS - 3) as f64 / ROWS as f64;
    found
        .check(
            "Gaps between the coefficients",
            gap,
            TheoryWithin(0.0, 1e-9),
        )
        .unstable();
    found.check(
        "Ratio of the variances",
        variance / unbiased,
        TheoryWithin(share, 1e-9),
    );
    found.check(
        "Ratio of the standard errors",
        fit.std_error(1) / slope_error(1),
        TheoryWithin(share.sqrt(), 1e-9),
    );

    let mut table = mle_report::Table::new([
        "Term",
        "Truth",
        "Least squares",
        "LS std. error",
        "Max. likelihood",
        "ML std. error",
    ]);
    for (at, (term, truth)) in [("(Intercept)", 1.0), ("x", 2.0), ("z", -1.5)]
        .into_iter()
        .enumerate()
    {
        let numbers = [
            truth,
            slopes[at],
            slope_error(at),
            fit.values()[at],
            fit.std_error(at),
        ];
        table.row([term.into()].into_iter().chain(numbers.map(Into::into)));
    }
    table.row([
        "Variance".into(),
        4.0.into(),
        unbiased.into(),
        "".into(),
        variance.into(),
    ]);
    found.table("estimates", table);
    simulate(&mut found, &fit)?;
    Ok(found)
}

fn of_kind(simulation: &Simulation, kind: SimulatedKind) -> Vec<&Simulated> {
    (simulation.quantities.iter())
        .filter(|row| row.quantity == kind)
        .collect()
}

fn simulate(found: &mut Findings, fit: &Fit) -> Result<()> {
    let at_one = Simulation::of(fit).set("x=1, z=0");
    let (level, change) = (at_one.run()?, at_one.versus("x=3").run()?);
    let expected = fit.std_error_along(&[1.0, 1.0, 0.0, 0.0]);
    // The draws of the log-variance are Normal, so those of the variance are lognormal.
    let variance = (fit.values()[3] + 0.5 * fit.std_error(3).powi(2)).exp();
    for (what, simulation, kind, theory) in [
        (
            "an expected value",
            &level,
            SimulatedKind::Expected,
            expected,
        ),
        (
            "a new response",
            &level,
            SimulatedKind::Predicted,
            expected.hypot(variance.sqrt()),
        ),
        (
            "a first difference",
            &change,
            SimulatedKind::Difference,
            2.0 * fit.std_error(1),
        ),
    ] {
        let spread = of_kind(simulation, kind)
            .first()
            .and_then(|row| row.std_error);
        let spread = spread.map(|value| MonteCarlo {
            value,
            mc_error: value / (2.0 * DEFAULT_DRAWS as f64).sqrt(),
        });
        found.check(format!("Spread of {what}"), spread, Theory(theory));
    }
    found.table("quantities", mle_report::simulation(&change));

    let along = Simulation::of(fit)
        .set("z=0")
        .vary("x=0:4:0.25")
        .draws(10_000)
        .run()?;
    let x = evenly(0.0, 4.0, 17);
    let series = |kind, number: fn(&Simulated) -> Option<f64>| {
        of_kind(&along, kind)
            .into_iter()
            .map(move |row| number(row).unwrap_or(f64::NAN))
    };
    let ribbon = |kind| {
        Layer::ribbon(
            &x,
            series(kind, |row| row.conf_low),
            series(kind, |row| row.conf_high),
        )
    };
    let layers = [
        ribbon(SimulatedKind::Predicted)
            .label("A new response")
            .colour(Colour::Orange),
        ribbon(SimulatedKind::Expected)
            .label("Expected value")
            .colour(Colour::Blue),
        Layer::line(&x, series(SimulatedKind::Expected, |row| row.estimate))
            .label("Expected value")
            .colour(Colour::Blue)
            .solid(),
        Layer::line([0.0, 4.0], [1.0, 9.0])
            .label("Truth")
            .colour(Colour::Black)
            .dashed(),
    ];
    found.figure(
        "quantities",
        Panel::new("x", "y, where z = 0").layers(layers),
        "95% intervals. The expected value is uncertain only through the parameters; a new \
         response has its own error as well. At any one x, the truth lies outside the \
         narrow band in one sample of twenty.",
    );
    Ok(())
}
