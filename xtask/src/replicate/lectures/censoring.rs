//! Least squares and tobit on a response that is never recorded below a limit.

use mle_dist::law::pnorm;
use mle_infer::families::{Normal, Tobit};
use mle_infer::{Design, Estimate, Estimator, Likelihood, Role};
use mle_report::{Colour, Figure, Layer, Panel};
use mle_sim::study::{Measures, Study, normals};
use mle_sim::{Density, Histogram};

use crate::replicate::check::Expected::{Below, Theory};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "A latent y* = 5 + 0.5x + e is recorded as y = max(y*, 7.25), with x ~ N(2, sd 2) and a \
     standard Normal e. Four rows in five end up at the limit. Least squares on y tends to the true \
     slope times the share above the limit; tobit, whose likelihood knows of the limit, centres \
     on the truth. There are 1,000 samples of 1,000 rows.",
    "The notes' draws are not available; these are new ones from the same design.",
];

const LIMIT: f64 = 7.25;
const ROWS: usize = 1000;

struct Data {
    x: Vec<f64>,
    errors: Vec<f64>,
    latent: Vec<f64>,
    y: Vec<f64>,
}

fn least_squares(Data { x, y, .. }: &Data) -> std::result::Result<Estimate, mle_sim::Error> {
    let design = Design::intercept().column("x", x);
    let model = Likelihood::of(Normal).response(y).regressors(design);
    Ok(Estimator::new().maximize(&model.build()?)?)
}

fn tobit(Data { x, y, .. }: &Data) -> std::result::Result<Estimate, mle_sim::Error> {
    let design = Design::intercept().column("x", x);
    let model = Likelihood::of(Tobit).response(y).regressors(design);
    Ok(Estimator::new().maximize(&model.column(Role::Left, LIMIT).build()?)?)
}

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let study = Study::new(|rows, rng| {
        let (x, errors) = (normals(rng, rows, 2.0, 2.0), normals(rng, rows, 0.0, 1.0));
        let latent: Vec<_> = x
            .iter()
            .zip(&errors)
            .map(|(x, e)| 5.0 + 0.5 * x + e)
            .collect();
        let y = latent.iter().map(|latent| latent.max(LIMIT)).collect();
        Data {
            x,
            errors,
            latent,
            y,
        }
    })
    .estimator("Least squares", least_squares)
    .estimator("Tobit", tobit)
    .estimator("Counting", |data| {
        let above = data.y.iter().filter(|&&y| y > LIMIT).count();
        Ok(Measures::new().value("above the limit", above as f64 / ROWS as f64))
    })
    .truth("(Intercept)", 5.0)
    .truth("x", 0.5)
    .sizes([ROWS])
    .replicates(1000);
    let results = study.run()?;
    found.check_complete(&results);

    // The latent response is Normal with mean 6 and variance 2.
    let share = pnorm((6.0 - LIMIT) / 2_f64.sqrt());
    let (linear, censored) = (
        results.of("Least squares", "x", ROWS)?,
        results.of("Tobit", "x", ROWS)?,
    );
    let steepest = linear.estimates().into_iter().reduce(f64::max);
    found.check(
        "Share above the limit",
        results.of("Counting", "above the limit", ROWS)?.mean,
        Theory(share),
    );
    found.check(
        "Least squares: mean slope",
        linear.mean,
        Theory(0.5 * share),
    );
    found.check("Least squares: largest slope", steepest, Below(0.25));
    found.check("Tobit: mean slope", censored.mean, Theory(0.5));
    found.check(
        "Tobit: coverage of 95% intervals",
        censored.coverage,
        Theory(0.95),
    );
    found.table("study", mle_report::study(&results));

    draw_sample(&mut found, &study.data(ROWS, 1)?)?;
    let layers = [
        Layer::vertical(0.5).label("True slope"),
        Layer::from(&Density::of(&linear.estimates())).label("Least squares"),
        Layer::from(&Density::of(&censored.estimates()))
            .label("Tobit")
            .solid(),
    ];
    found.figure(
        "slopes",
        Panel::new("Estimated slope", "Density").layers(layers),
        "The slope in 1,000 samples. Least squares is precise, and wrong.",
    );
    Ok(found)
}

fn draw_sample(found: &mut Findings, data: &Data) -> Result<()> {
    let line = |estimate: Estimate| move |x: f64| estimate.values()[0] + estimate.values()[1] * x;
    let (linear, censored) = (line(least_squares(data)?), line(tobit(data)?));
    let bars = |title, values| {
        let bars = Layer::from(&Histogram::between(values, 1.0, 11.0, 40)).colour(Colour::Grey);
        Panel::new(title, "Density").layers([bars, Layer::vertical(LIMIT)])
    };
    let residuals: Vec<_> = (data.x.iter().zip(&data.y))
        .map(|(&x, y)| y - linear(x))
        .collect();
    let panels = [
        bars("Latent y*", &data.latent),
        bars("Recorded y", &data.y),
        Panel::new("x", "Recorded y").layers([
            Layer::points(&data.x, &data.y),
            Layer::curve(-4.0, 8.0, &linear).label("Least squares"),
            Layer::curve(-4.0, 8.0, censored).label("Tobit").solid(),
        ]),
        Panel::new("Error or residual", "Density").layers([
            Layer::from(&Density::of(&residuals)).label("Least squares"),
            Layer::from(&Density::of(&data.errors))
                .label("True errors")
                .colour(Colour::Black)
                .dashed(),
        ]),
    ];
    found.figure(
        "sample",
        Figure::grid(panels, 2),
        "The first sample. Censoring piles the rows at the limit, flattens the least-squares line, \
         and leaves residuals that look nothing like the true errors.",
    );
    Ok(())
}
