//! A linear model by least squares and by maximum likelihood, and what the fit implies.

use mle_infer::{Fit, Scores, Tests};
use mle_optim::Mat;
use mle_optim::linalg::{Cholesky, dot};
use mle_report::{Cell, Colour, Layer, Panel, Table};
use mle_sim::study::{MonteCarlo, Study};
use mle_sim::{DEFAULT_DRAWS, Simulated, SimulatedKind, Simulation, evenly};

use super::tests::TESTS;
use crate::replicate::check::Source::{Theory, Words};
use crate::replicate::exhibits::{matrices, matrix_gap};
use crate::replicate::{Findings, Result, Topic, fixtures, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "normal",
    title: "Least squares is maximum likelihood",
    idea: "With normal errors, the line that maximises the likelihood is the one that minimises \
           the sum of squares. The two methods differ only in the variance, where one divides by \
           n and the other by n − k.",
    formulas: &[
        (
            "Log-likelihood",
            r"\ell(\beta, \sigma^2) = -\frac{n}{2} \log \sigma^2 - \frac{1}{2\sigma^2} \sum_i (y_i - x_i\beta)^2",
        ),
        (
            "Its maximum",
            r"\hat\beta = (X'X)^{-1} X'y, \qquad \hat\sigma^2 = \frac{\text{SSR}}{n} = \frac{n - k}{n} \, s^2",
        ),
        (
            "Inverse information",
            r"\operatorname{Var}(\hat\beta) = \hat\sigma^2 (X'X)^{-1}",
        ),
    ],
    example: "One hundred rows are drawn from y = 1 + 2x − 1.5z + e, where e has a standard \
              deviation of 2.",
    departures: &[
        "The notes' sample is not available, so the coefficients and the draw are ours.",
        "ECON 407 at one point calls the information the covariance. The covariance is its inverse.",
    ],
    recipe: include_str!("../recipes/normal.rs"),
    run,
};

const ROWS: usize = 100;
const TERMS: [&str; 3] = ["(Intercept)", "x", "z"];

/// The normal equations, solved without any likelihood.
struct LeastSquares {
    products: Mat<f64>,
    inverse: Mat<f64>,
    slopes: Vec<f64>,
    /// The sums of squares about the line, and about the mean.
    residual: f64,
    total: f64,
}

impl LeastSquares {
    fn of(sample: &mle_infer::Table) -> Result<Self> {
        let column = |name| fixtures::numbers(sample, name);
        let (y, design) = (column("y")?, [&[1.0; ROWS], column("x")?, column("z")?]);
        let products = Mat::from_fn(3, 3, |i, j| dot(design[i], design[j]));
        let factor = Cholesky::new(products.as_ref()).ok_or("the regressors are collinear")?;
        let moments = design.map(|column| dot(column, y));
        let slopes = factor.solve(&moments);
        Ok(Self {
            residual: dot(y, y) - dot(&slopes, &moments),
            total: dot(y, y) - moments[0].powi(2) / ROWS as f64,
            inverse: factor.inverse(),
            products,
            slopes,
        })
    }
}

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let sample = Study::load(fixtures::file("normal.toml"))?.data(ROWS, 1)?;
    let (fit, tests, along) = recipes::normal::analyse(&sample)?;
    let squares = LeastSquares::of(&sample)?;
    compare(&mut found, &fit, &squares)?;
    joint_test(&mut found, &tests, &squares)?;
    draw(&mut found, &along);
    simulate(&mut found, &fit)?;
    Ok(found)
}

fn compare(found: &mut Findings, fit: &Fit, squares: &LeastSquares) -> Result<()> {
    let (n, variance) = (ROWS as f64, fit.values()[3].exp());
    let (biased, unbiased) = (squares.residual / n, squares.residual / (n - 3.0));
    let times = |matrix: &Mat<f64>, factor: f64| Mat::from_fn(3, 3, |i, j| factor * matrix[(i, j)]);
    let (by_squares, covariance) = (times(&squares.inverse, unbiased), fit.vcov());
    let information = Scores::at(&fit.likelihood()?, fit.values())?.observed_information();

    let gaps = (0..3).map(|at| (fit.values()[at] - squares.slopes[at]).abs());
    found.check(
        "Gap between the coefficients",
        gaps.sum::<f64>(),
        Words.within(0.0, 1e-9),
    );
    let ratio = variance / unbiased;
    found.check("Ratio of the variances", ratio, Theory.is((n - 3.0) / n));
    found
        .check(
            "Claim that the two variances are equal (their ratio)",
            ratio,
            Words.is(1.0),
        )
        .differs_because("the likelihood divides the sum of squares by n, and s² by n − k");
    for (what, ours, exact) in [
        (
            "information from X′X/σ²",
            &information,
            times(&squares.products, 1.0 / biased),
        ),
        (
            "covariance from σ²(X′X)⁻¹",
            &covariance,
            times(&squares.inverse, biased),
        ),
    ] {
        let (what, gap) = (format!("Gap of the whole {what}"), matrix_gap(ours, &exact));
        found.check(what, gap, Theory.within(0.0, 1e-7));
    }

    let header = [
        "",
        "Truth",
        "Least squares",
        "Std. error",
        "Max. likelihood",
        "Std. error",
    ];
    let mut table = Table::new(header);
    for (at, (term, truth)) in TERMS.into_iter().zip([1.0, 2.0, -1.5]).enumerate() {
        let (slope, error) = (squares.slopes[at], by_squares[(at, at)].sqrt());
        let numbers = [truth, slope, error, fit.values()[at], fit.std_error(at)];
        table.row([term.into()].into_iter().chain(numbers.map(Cell::from)));
    }
    let variances = [Some(4.0), Some(unbiased), None, Some(variance)];
    table.row(
        ["Variance".into()]
            .into_iter()
            .chain(variances.map(Cell::from)),
    );
    found.table("estimates", "The same coefficients", table).caption(
        "This draw is an unlucky one: its intercept and its slope on x are each over two standard \
         errors from the truth.",
    );
    let both = [
        ("Least squares, s²(X′X)⁻¹", &by_squares, 5),
        ("The inverse of the information", &covariance, 5),
    ];
    found
        .table(
            "covariances",
            "Nearly the same covariance",
            matrices(&TERMS, &both),
        )
        .caption("Every entry of the second is 97% of the first.");
    Ok(())
}

fn joint_test(found: &mut Findings, tests: &Tests, squares: &LeastSquares) -> Result<()> {
    let (n, left) = (ROWS as f64, squares.residual / squares.total);
    let formulas = [-n * left.ln(), n * (1.0 - left) / left, n * (1.0 - left)];
    for ((name, kind), formula) in TESTS.into_iter().zip(formulas) {
        let test = tests.get(kind).ok_or("a test was withheld")?;
        let what = format!("No slopes, {name}");
        found.check(
            format!("{what}: statistic"),
            test.statistic,
            Theory.is(formula),
        );
        // With two degrees of freedom, the tail of chi-squared is exp(-x/2).
        let log_p = Theory.is(-0.5 * formula);
        found.check(
            format!("{what}: log of the p-value"),
            test.p_value.ln(),
            log_p,
        );
    }
    found
        .table(
            "no-slopes",
            "Are all the slopes zero?",
            mle_report::tests(tests),
        )
        .caption("Two restrictions are tested at once, so there are two degrees of freedom.");
    Ok(())
}

fn of_kind(simulation: &Simulation, kind: SimulatedKind) -> impl Iterator<Item = &Simulated> {
    (simulation.quantities.iter()).filter(move |row| row.quantity == kind)
}

fn draw(found: &mut Findings, along: &Simulation) {
    use SimulatedKind::{Expected, Predicted};
    let x = evenly(0.0, 4.0, 17);
    let series = |kind, number: fn(&Simulated) -> Option<f64>| {
        of_kind(along, kind).map(move |row| number(row).unwrap_or(f64::NAN))
    };
    let ribbon = |kind| {
        let (low, high) = (
            series(kind, |row| row.conf_low),
            series(kind, |row| row.conf_high),
        );
        Layer::ribbon(&x, low, high)
    };
    let expected = |layer: Layer| layer.label("Expected value").colour(Colour::Blue).solid();
    let layers = [
        ribbon(Predicted)
            .label("A new response")
            .colour(Colour::Orange),
        expected(ribbon(Expected)),
        expected(Layer::line(&x, series(Expected, |row| row.estimate))),
        Layer::line([0.0, 4.0], [1.0, 9.0])
            .label("Truth")
            .colour(Colour::Black)
            .dashed(),
    ];
    let panel = Panel::new("x", "y, where z = 0").layers(layers);
    found.figure("quantities", "What the fit implies", panel).caption(
        "95% intervals from 10,000 draws of the parameters. An expected value is uncertain only \
         through them; a new response has its own error as well.",
    );
}

fn simulate(found: &mut Findings, fit: &Fit) -> Result<()> {
    use SimulatedKind::{Difference, Expected, Predicted};
    let at_one = Simulation::of(fit).set("x=1, z=0");
    let (level, change) = (at_one.run()?, at_one.versus("x=3").run()?);
    let expected = fit.std_error_along(&[1.0, 1.0, 0.0, 0.0]);
    // The draws of the log-variance are normal, so those of the variance are lognormal.
    let variance = (fit.values()[3] + 0.5 * fit.std_error(3).powi(2)).exp();
    for (what, simulation, kind, theory) in [
        ("an expected value", &level, Expected, expected),
        (
            "a new response",
            &level,
            Predicted,
            expected.hypot(variance.sqrt()),
        ),
        (
            "a first difference",
            &change,
            Difference,
            2.0 * fit.std_error(1),
        ),
    ] {
        let spread = of_kind(simulation, kind).find_map(|row| row.std_error);
        let spread = spread.map(|value| MonteCarlo {
            value,
            mc_error: value / (2.0 * DEFAULT_DRAWS as f64).sqrt(),
        });
        found.check(format!("Spread of {what}"), spread, Theory.is(theory));
    }
    let table = mle_report::simulation(&change);
    found
        .table("difference", "A first difference", table)
        .folded();
    Ok(())
}
