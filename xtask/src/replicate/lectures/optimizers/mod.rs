//! The virtues and limits of nine optimizers, measured on the same problems.

mod claims;
mod races;

use mle_optim::Method;
use mle_report::{Axis, Cell, Figure, Panel, Table};
use mle_sim::evenly;
use mle_sim::study::MonteCarlo;

use crate::replicate::exhibits::{TWO_ERRORS, error_band, error_bars};
use crate::replicate::{Findings, Result, Topic};
use races::{DIMENSIONS, METHODS, Races};

pub(super) const TOPIC: Topic = Topic {
    name: "optimizers",
    title: "Nine optimizers compared",
    idea: "Methods that follow derivatives are cheap on one smooth hill, and lost among many peaks \
           or on steps. Some methods that wander at random cope with those, at many times the cost.",
    formulas: &[
        ("A smooth ridge", r"-100 \, (x_2 - x_1^2 - 2 x_1)^2 - x_1^2"),
        (
            "Many peaks",
            r"\sum_j \left(10 \cos(2\pi x_j / 0.7) - 10 - x_j^2\right)",
        ),
        ("Steps", r"-\sum_j \lfloor 2 |x_j| \rfloor"),
        ("A round hill", r"-\sum_j x_j^2 - (x_1 + \dots + x_k)^2"),
    ],
    example: "Each function stands in for a log-likelihood, and has a highest value of zero. A run \
              starts at random in a box placed at random, and succeeds if it ends within 0.01 of \
              that value. Every method keeps its default settings, and pays for derivatives by \
              finite differences.",
    departures: &[
        "The notes' table is in words, and about each kind of method in general. These are \
         measurements of one implementation of each, on four problems of our choosing.",
        "Scaling is judged by cost on the round hill. Among many peaks, success does fall as \
         dimensions are added: a little for annealing and genetic search, and wholly for the swarm.",
        "The notes also say that MCMC's convergence is hard to assess. That is not measured.",
    ],
    recipe: include_str!("../../recipes/optimizers.rs"),
    run,
};

fn name(method: Method) -> &'static str {
    match method {
        Method::Grid => "grid search",
        Method::Gradient => "gradient ascent",
        Method::Newton => "Newton-Raphson",
        Method::NelderMead => "Nelder-Mead",
        Method::Bfgs => "BFGS",
        Method::Genetic => "genetic search",
        Method::Swarm => "particle swarm",
        Method::Mcmc => "MCMC",
        other => other.name(),
    }
}

fn run() -> Result<Findings> {
    let (mut found, races) = (Findings::default(), Races::run()?);
    claims::check(&mut found, &races)?;
    draw_success(&mut found, &races);
    draw_cost(&mut found, &races);
    tabulate(&mut found, &races);
    Ok(found)
}

fn draw_success(found: &mut Findings, races: &Races) {
    let methods = Axis::new("").categories(METHODS.map(name));
    let places = evenly(0.0, (METHODS.len() - 1) as f64, METHODS.len());
    let [ridge, peaks, steps, wide] = races.shapes().map(|(problem, race)| {
        let rates = error_bars(&places, &METHODS.map(|method| race.success(method)));
        let share = Axis::new("Share of runs that succeed").limits(-0.06, 1.06);
        Panel::new(share, methods.clone())
            .title(problem)
            .layer(rates)
    });
    let figure = |panels| Figure::grid(panels, 2).note(TWO_ERRORS);
    found
        .figure("steps", "Who reaches the top", figure([ridge, steps]))
        .caption("There are 100 runs on each. On a step the slope is zero, and points nowhere.")
        .walk();
    found
        .figure("peaks", "Who finds the highest peak", figure([peaks, wide]))
        .caption(
            "There are 100 runs in two dimensions, and 50 in eight, where the grid is refused.",
        )
        .walk();
}

fn draw_cost(found: &mut Findings, races: &Races) {
    let dimensions = DIMENSIONS.map(|dimension| dimension as f64);
    let kinds = [("With derivatives", true), ("With values alone", false)];
    let panels = kinds.map(|(title, derivatives)| {
        let methods = (METHODS.into_iter()).filter(|one| one.uses_derivatives() == derivatives);
        let lines = methods.flat_map(|method| {
            let calls = DIMENSIONS.map(|dimension| races.hill(dimension).calls(method));
            error_band(name(method), &dimensions, &calls)
        });
        let calls = Axis::new("Mean calls").log().include(10.0).include(1e6);
        Panel::new(Axis::new("Dimensions").log().ticks(dimensions), calls)
            .title(title)
            .layers(lines)
    });
    let figure = Figure::grid(panels, 2).note(TWO_ERRORS);
    found
        .figure("dimension", "What the round hill costs", figure)
        .caption(
            "There are 30 runs at each size. MCMC makes a fixed number of proposals, and ends \
             farther from the peak as dimensions are added.",
        )
        .walk();
}

fn tabulate(found: &mut Findings, races: &Races) {
    let mut table = Table::new(["Method", "Success", "Right decimals", "Calls"]);
    let cell = |mean: Option<MonteCarlo>, decimals| {
        Cell::from(mean.map(|mean| Cell::Fixed(mean.value, decimals)))
    };
    let hill = ("The round hill, 16 dimensions", races.hill(16));
    for (problem, race) in races.shapes().into_iter().chain([hill]) {
        table.section(problem);
        for method in METHODS {
            table.row([
                name(method).into(),
                cell(race.success(method), 2),
                cell(race.decimals(method), 1),
                cell(race.calls(method), 0),
            ]);
        }
    }
    found
        .table("measurements", "The measurements", table)
        .caption("Means over the runs. Decimals of the highest value are counted up to ten.")
        .folded()
        .walk();
}
