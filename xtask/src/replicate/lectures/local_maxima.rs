//! A curve with two peaks, and which methods find the higher one.

use mle_dist::DEFAULT_SEED;
use mle_optim::Method::{Annealing, Genetic, Grid, Mcmc, Swarm};
use mle_optim::{Bounds, GradientAscent, MultiStart, Objective, Optimizer, Search, from_fn};
use mle_report::{Axis, Cell, Colour, Figure, Layer, Panel, Table};

use crate::replicate::check::Source::{Design, Words};
use crate::replicate::recipes::local_maxima::{loglik, peaks};
use crate::replicate::{Findings, Result, Topic, fixtures};

pub(super) const TOPIC: Topic = Topic {
    name: "local-maxima",
    title: "Local and global maxima",
    idea: "A search that only climbs ends on the peak nearest its start, which need not be the \
           highest. Start from several places, and look at the shape of the likelihood before you \
           trust its top.",
    formulas: &[
        (
            "True at every peak",
            r"\ell'(\theta) = 0, \qquad \ell''(\theta) < 0",
        ),
        (
            "A Cauchy likelihood, which can have several",
            r"\ell(m) = -\sum_i \log\left(1 + (y_i - m)^2\right)",
        ),
    ],
    example: "First an invented curve with two hills; then the Cauchy likelihoods of three small \
              invented samples.",
    departures: &[
        "The notes draw their curve without a formula. Ours is made to its description: a local \
         peak below 1, and the global one near 1.4.",
    ],
    recipe: include_str!("../recipes/local_maxima.rs"),
    run,
};

fn two_hills(x: f64) -> f64 {
    let hill = |centre: f64| (-0.5 * ((x - centre) / 0.18).powi(2)).exp();
    0.6 * hill(0.7) + hill(1.4)
}

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let objective = from_fn(1, |x| two_hills(x[0]));
    let search = Search::from(vec![0.5])
        .within(Bounds::cube(1, 0.0, 2.0)?)
        .seed(DEFAULT_SEED);

    let climber = GradientAscent { rate: Some(0.02) };
    let climb = climber.maximize(&objective, &search.clone().record_path(true))?;
    let survey = MultiStart::new(climber, 10).survey(&objective, &search)?;
    let (low, high, global) = (
        climb.point[0],
        survey.best.point[0],
        Words.within(1.4, 0.01),
    );
    found.check("Hill-climbing from 0.5 ends at", low, Words.below(1.0));
    found.check("Ten starts: peaks", survey.maxima.len(), Design.is(2.0));
    found.check("Ten starts: the best ends at", high, global);
    for method in [Grid, Annealing, Genetic, Swarm, Mcmc] {
        let end = method.optimizer().maximize(&objective, &search)?.point[0];
        let what = format!("From 0.5, {method} ends at");
        found.check(what, end, global).walk();
    }

    let steps = || climb.path.iter().take(12);
    let layers = [
        Layer::curve(0.0, 2.0, two_hills).colour(Colour::Grey),
        Layer::path(steps().map(|at| at.point[0]), steps().map(|at| at.value))
            .label("Hill-climbing from 0.5")
            .colour(Colour::Vermilion),
        Layer::points([high], [survey.best.value])
            .label("Best of ten starts")
            .colour(Colour::Blue),
    ];
    let panel = Panel::new("Parameter", "Likelihood").layers(layers);
    found
        .figure("peaks", "The wrong hill", panel)
        .caption("Nothing at the lower peak shows that there is a higher one.");
    shapes(&mut found)?;
    Ok(found)
}

fn shapes(found: &mut Findings) -> Result<()> {
    let samples = fixtures::data("shapes.csv")?;
    let mut table = Table::new(["Shape", "Peak", "Log-likelihood", "Std. error"]);
    let (mut panels, mut errors) = (Vec::new(), Vec::new());
    for (name, column, count) in [
        ("Peaked", "peaked", 1.0),
        ("Flat", "flat", 1.0),
        ("Two-peaked", "two_peaked", 2.0),
    ] {
        let mut values = fixtures::numbers(&samples, column)?.to_vec();
        values.retain(|value| !value.is_nan());
        let survey = peaks(&values)?;
        let what = format!("{name} likelihood: peaks");
        found.check(what, survey.maxima.len(), Design.is(count));

        let objective = from_fn(1, |centre| loglik(&values, centre[0]));
        let std_error = |at: &[f64]| (-objective.curvature(at).hessian[(0, 0)]).powf(-0.5);
        errors.push(std_error(&survey.best.point));
        for peak in &survey.maxima {
            let numbers = [peak.point[0], peak.value, std_error(&peak.point)];
            let cells = numbers.map(|number| Cell::Fixed(number, 3));
            table.row([name.into()].into_iter().chain(cells));
        }
        let vertical = Axis::new("Relative log-likelihood").limits(-6.0, 0.3);
        let layer = Layer::curve(-5.0, 5.0, |at| loglik(&values, at) - survey.best.value);
        panels.push(Panel::new("m", vertical).title(name).layer(layer));
    }
    let ratio = errors[1] / errors[0];
    found.check("Standard error, flat over peaked", ratio, Design.above(1.0));
    found
        .figure("shapes", "Three profiles", Figure::grid(panels, 3))
        .caption(
            "A sharp peak pins the parameter down, and a flat one leaves it loose. With two peaks, \
             one estimate and its standard error tell only half of the story.",
        );
    found.table("peaks", "Every peak", table);
    Ok(())
}
