//! Gradient ascent on the turnout likelihood: its tangents, and a step that overshoots.

use mle_dist::Order;
use mle_optim::Step;
use mle_report::{Cell, Colour, Figure, Layer, Panel, Table};

use super::turnout::{VOTERS, VOTES, height, log_odds};
use crate::replicate::check::Source::{Circular, Design, Theory};
use crate::replicate::{Findings, Result, Topic, fixtures, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "gradient",
    title: "Following the slope",
    idea: "The slope of the log-likelihood says which way is up, so step that way until the ground \
           is level. Short steps are slow, and long ones jump over the peak.",
    formulas: &[
        (
            "Log-likelihood per voter",
            r"\ell(\pi) = \overline{y} \log \pi + (1 - \overline{y}) \log(1 - \pi)",
        ),
        (
            "Its slope",
            r"\ell'(\pi) = \frac{\overline{y}}{\pi} - \frac{1 - \overline{y}}{1 - \pi}",
        ),
        (
            "One step, at the rate r",
            r"\pi_{t+1} = \pi_t + r \, \ell'(\pi_t)",
        ),
    ],
    example: "The Washington turnout again, climbed from 0.1 at a rate of 0.025, and from 0.65 at a \
              rate of 0.27.",
    departures: &[
        "The notes' climb takes about 50 steps. That count depends on the start, the rate and the \
         rule for stopping, and ours are our own, so it is not compared.",
        "The library shortens a step that would end lower than it began.",
    ],
    recipe: include_str!("../recipes/gradient.rs"),
    run,
};

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let (fit, _) = recipes::turnout::estimate(&fixtures::data("turnout.csv")?)?;
    let (binomial, peak) = (fit.likelihood()?, VOTES / VOTERS);
    let slope = |rate: f64| {
        let totals = binomial.evaluate(&[log_odds(rate)], Order::Gradient);
        totals.gradient[0] / (rate * (1.0 - rate) * VOTERS)
    };
    // Without its constant, the log-likelihood per voter is -log 2 at a half.
    let loglik = |rate| (height(&binomial, rate) - height(&binomial, 0.5)) / VOTERS - 2_f64.ln();

    let short = recipes::gradient::climb(peak, 0.1, 0.025)?;
    let long = recipes::gradient::climb(peak, 0.65, 0.27)?;
    for (name, climb) in [("Short steps", &short), ("Long steps", &long)] {
        let expected = Circular.within(0.7998137511, 1e-6);
        found.check(format!("{name} end at"), climb.point[0], expected);
    }
    // A climb that has ended stays where it is.
    let [short, long] = [short, long].map(|climb| {
        let at = |step| {
            climb
                .path
                .get(step)
                .map_or(climb.point[0], |step: &Step| step.point[0])
        };
        Vec::from_iter((0..=30).map(at))
    });
    let exact = peak / 0.1 - (1.0 - peak) / 0.9;
    found.check("The binomial's slope at 0.1", slope(0.1), Theory.is(exact));
    found.check(
        "The first short step",
        short[1],
        Theory.is(0.1 + 0.025 * exact),
    );
    found.check("The first long step", long[1], Design.above(peak));

    let steps = |rates: &[f64]| {
        (
            rates.to_vec(),
            Vec::from_iter(rates.iter().map(|&rate| loglik(rate))),
        )
    };
    let tangent = |at: f64| {
        let ends = [at - 0.1, at + 0.1];
        Layer::line(ends, ends.map(|rate| loglik(at) + slope(at) * (rate - at)))
            .label("Tangents")
            .colour(Colour::Blue)
            .solid()
    };
    let panel = |title, from, to| {
        let curve = Layer::curve(from, to, loglik).colour(Colour::Grey);
        let panel = Panel::new("π", "Log-likelihood per voter").title(title);
        panel.layers([Layer::vertical(peak), curve])
    };
    let marked = |layer: Layer| layer.label("Steps").colour(Colour::Vermilion).solid();
    let ((short_x, short_y), (long_x, long_y)) = (steps(&short), steps(&long[..=6]));
    let panels = [
        panel("Short steps", 0.03, 0.98)
            .layers([0, 1, 6, 30].map(|step| tangent(short[step])))
            .layer(marked(Layer::points(short_x, short_y))),
        panel("Long steps", 0.63, 0.88).layer(marked(Layer::path(long_x, long_y))),
    ];
    found
        .figure("climbs", "Two climbs", Figure::grid(panels, 2))
        .caption(
            "Steps shorten as the tangent flattens. At the higher rate the first step overshoots, \
             and the search swings from side to side as it closes in.",
        );

    let mut table = Table::new(["Step", "π, short steps", "Slope", "π, long steps", "Slope"]);
    for step in (0..5).chain([10, 20, 30]) {
        let at = |rates: &[f64]| [rates[step], slope(rates[step])].map(|x| Cell::Fixed(x, 4));
        table.row([step.into()].into_iter().chain(at(&short)).chain(at(&long)));
    }
    found.table("steps", "Step by step", table);
    Ok(found)
}
