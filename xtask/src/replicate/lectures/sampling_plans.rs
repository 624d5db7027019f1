//! The same answers, collected under a fixed sample size and under a stopping rule.

use mle_dist::Order;
use mle_infer::Level;
use mle_report::{Cell, Figure, Layer, Panel, Table};

use super::turnout::log_odds;
use crate::replicate::check::Source::{Theory, Words};
use crate::replicate::{Findings, Result, Topic, fixtures, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "sampling-plans",
    title: "The sampling plan does not matter",
    idea: "Two ways of collecting data can give the same observations different probabilities. If \
           those differ only by a constant factor, the estimate and its standard error are the same.",
    formulas: &[
        (
            "Ask twelve people",
            r"P(\text{9 voters}) = \binom{12}{9} \, \pi^9 (1 - \pi)^3",
        ),
        (
            "Ask until three say no",
            r"P(\text{9 voters}) = \binom{11}{9} \, \pi^9 (1 - \pi)^3",
        ),
        ("Either way", r"L(\pi) \propto \pi^9 (1 - \pi)^3"),
    ],
    example: "A pollster meets nine people who voted and three who did not. She may have planned \
              twelve interviews, which gives a binomial count; or planned to stop at the third \
              non-voter, which gives a negative binomial one.",
    departures: &["The poll is invented here."],
    recipe: include_str!("../recipes/sampling_plans.rs"),
    run,
};

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let [fixed, stopped] = recipes::sampling_plans::fits(&fixtures::data("poll.csv")?)?;
    let mut table = Table::new(["Plan", "Estimate of π", "Std. error", "Log-likelihood"]);
    let (mut curves, mut scaled, mut rates) = (Vec::new(), Vec::new(), Vec::new());
    // The negative binomial's mean is three times the odds.
    for (plan, fit, shift, ways) in [
        ("Twelve interviews", &fixed, 0.0, 220.0),
        ("Until the third no", &stopped, 3_f64.ln(), 55.0),
    ] {
        let rate = fit.derive(&format!("plogis((Intercept) - {shift})"), Level::default())?;
        let (rate, error) = (rate.estimate, rate.uncertainty.std_error);
        let likelihood = fit.likelihood()?;
        let chance = |rate| {
            let mut values = fit.values().to_vec();
            values[0] = log_odds(rate) + shift;
            likelihood.evaluate(&values, Order::Value).value.exp()
        };
        let exact_error = (0.75 * 0.25 / 12_f64).sqrt();
        found.check(format!("{plan}: estimate"), rate, Theory.is(0.75));
        found.check(format!("{plan}: std. error"), error, Theory.is(exact_error));
        found.check(
            format!("{plan}: probability if π is a half"),
            chance(0.5),
            Theory.is(ways / 2_f64.powi(12)),
        );
        let numbers = [rate, error, chance(rate).ln()].map(|number| Cell::Fixed(number, 3));
        table.row([plan.into()].into_iter().chain(numbers));
        curves.push(Layer::curve(0.2, 0.995, chance).label(plan));
        scaled.push(Layer::curve(0.2, 0.995, |at| chance(at) / chance(rate)).label(plan));
        rates.push(rate);
    }
    let gap = rates[0] - rates[1];
    found.check("Gap between the estimates", gap, Words.within(0.0, 1e-7));

    let panels = [
        Panel::new("π", "Probability of the data").layers(curves),
        Panel::new("π", "Likelihood over its maximum").layers(scaled),
    ];
    found
        .figure("plans", "Two plans, one shape", Figure::grid(panels, 2))
        .caption("One curve is four times the other at every π, so scaled they coincide.");
    found.table("estimates", "The estimates", table);
    Ok(found)
}
