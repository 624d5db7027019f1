//! A curve with two peaks, and which methods find the higher one.

use mle_dist::DEFAULT_SEED;
use mle_optim::{
    Bounds, GradientAscent, Method, MultiStart, Newton, Objective, Optimizer, Search, from_fn,
};
use mle_report::{Axis, Cell, Colour, Figure, Layer, Panel, Table};

use crate::replicate::check::Expected::{Above, Below, Theory, TheoryWithin};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "A search that only climbs ends on the peak nearest its start. Many starts, or a method that \
     looks over the whole range, find the highest. The shape of a likelihood also says how much \
     the data know: a sharp peak gives a small standard error, a flat one a large error, and two \
     peaks no single answer.",
    "The notes draw an invented curve and give no numbers. This one is invented to the same \
     description, with a local peak below 1 and the global one near 1.4. The three shapes are \
     Cauchy likelihoods of invented values.",
];

fn two_hills(x: f64) -> f64 {
    let hill = |centre: f64| (-0.5 * ((x - centre) / 0.18).powi(2)).exp();
    0.6 * hill(0.7) + hill(1.4)
}

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let objective = from_fn(1, |x| two_hills(x[0]));
    let search = Search::from(vec![0.5])
        .within(Bounds::cube(1, 0.0, 2.0)?)
        .seed(DEFAULT_SEED);

    let climber = GradientAscent { rate: Some(0.02) };
    let climb = climber.maximize(&objective, &search.clone().record_path(true))?;
    found.check("Hill-climbing from 0.5 ends at", climb.point[0], Below(1.0));
    let survey = MultiStart::new(climber, 10).survey(&objective, &search)?;
    found.check("Ten starts: peaks found", survey.maxima.len(), Theory(2.0));
    found.check(
        "Ten starts: the best ends at",
        survey.best.point[0],
        TheoryWithin(1.4, 0.01),
    );
    for method in [
        Method::Grid,
        Method::Annealing,
        Method::Genetic,
        Method::Swarm,
        Method::Mcmc,
    ] {
        let end = method.optimizer().maximize(&objective, &search)?.point[0];
        found
            .check(
                format!("From 0.5, {method} ends at"),
                end,
                TheoryWithin(1.4, 0.01),
            )
            .unstable();
    }

    let (steps, heights): (Vec<_>, Vec<_>) = climb
        .path
        .iter()
        .map(|step| (step.point[0], step.value))
        .unzip();
    let layers = [
        Layer::curve(0.0, 2.0, two_hills).colour(Colour::Grey),
        Layer::path(steps, heights)
            .label("Hill-climbing from 0.5")
            .colour(Colour::Vermilion),
        Layer::points(&survey.best.point, [survey.best.value])
            .label("Best of ten starts")
            .colour(Colour::Blue),
    ];
    found.figure(
        "peaks",
        Panel::new("Parameter", "Likelihood").layers(layers),
        "Nothing at the lower peak shows that there is a higher one.",
    );
    shapes(&mut found)?;
    Ok(found)
}

fn shapes(found: &mut Findings) -> Result<()> {
    let samples: [(&str, &[f64], f64); 3] = [
        (
            "Peaked",
            &[-0.6, -0.4, -0.3, -0.1, 0.0, 0.1, 0.2, 0.5, 0.7],
            1.0,
        ),
        ("Flat", &[-0.8, 1.0], 1.0),
        ("Two-peaked", &[-3.2, -2.8, 2.5, 3.3], 2.0),
    ];
    let search = Search::from(vec![1.0])
        .within(Bounds::cube(1, -5.0, 5.0)?)
        .seed(DEFAULT_SEED);
    let mut table = Table::new(["Shape", "Peak", "Log-likelihood", "Std. error"])
        .title("Every peak of the three shapes");
    let (mut panels, mut errors) = (Vec::new(), Vec::new());
    for (name, values, peaks) in samples {
        let loglik = |centre: f64| {
            -values
                .iter()
                .map(|y| (y - centre).powi(2).ln_1p())
                .sum::<f64>()
        };
        let objective = from_fn(1, |x| loglik(x[0]));
        let survey = MultiStart::new(Newton::default(), 20).survey(&objective, &search)?;
        found.check(
            format!("{name} likelihood: peaks"),
            survey.maxima.len(),
            Theory(peaks),
        );

        let std_error = |at: &[f64]| (-objective.curvature(at).hessian[(0, 0)]).powf(-0.5);
        errors.push(std_error(&survey.best.point));
        for peak in &survey.maxima {
            table.row([
                name.into(),
                Cell::Fixed(peak.point[0], 3),
                peak.value.into(),
                std_error(&peak.point).into(),
            ]);
        }
        let vertical = Axis::new("Relative log-likelihood").limits(-6.0, 0.3);
        let layer = Layer::curve(-5.0, 5.0, |centre| loglik(centre) - survey.best.value);
        panels.push(Panel::new("Parameter", vertical).title(name).layer(layer));
    }
    found.check(
        "Standard error, flat over peaked",
        errors[1] / errors[0],
        Above(5.0),
    );
    found.table("shapes", table);
    found.figure(
        "shapes",
        Figure::grid(panels, 3),
        "Three likelihoods on the same scale.",
    );
    Ok(())
}
