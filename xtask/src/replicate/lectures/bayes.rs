//! A normal prior for mean homework hours, updated by a small sample and by a large one.

use mle_infer::{Level, Model, families::Normal};
use mle_report::{Axis, Cell, Figure, Layer, Panel, Table, belief_panel};
use mle_sim::Histogram;
use mle_sim::bayes::{NormalUpdate, Sampler};
use mle_sim::study::MonteCarlo;

use crate::replicate::check::Source::{Printed, Theory};
use crate::replicate::{Findings, Result, Topic, fixtures, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "bayes",
    title: "From prior to posterior",
    idea: "A Bayesian multiplies what was believed beforehand by the likelihood of the data. With \
           a vague prior or a large sample, the likelihood is nearly all that remains.",
    formulas: &[
        (
            "Bayes' rule",
            r"p(\mu \mid y) \propto p(\mu) \, L(\mu \mid y)",
        ),
        (
            "Prior and likelihood",
            r"\mu \sim N(m, v), \qquad \overline{y} \mid \mu \sim N(\mu, s^2/n)",
        ),
        (
            "Posterior",
            r"\mu \mid y \sim N\left(\frac{m/v + n \overline{y}/s^2}{1/v + n/s^2}, \; \frac{1}{1/v + n/s^2}\right)",
        ),
    ],
    example: "How long does homework take, on average? Five students report 11.5, 13.5, 13.8, 17.8 \
              and 18.0 hours; a class of 50 has a mean of 14.7 and a standard deviation of 3.5. \
              The firm prior has a mean of 10 and a variance of 4; the diffuse one has a \
              variance of 100.",
    departures: &["The notes print their data rounded, so their posteriors are matched to 0.03."],
    recipe: include_str!("../recipes/bayes.rs"),
    run,
};

/// Each case, with the posterior mean and interval in the notes, as far as they give them.
const CASES: [(&str, [Option<f64>; 3]); 4] = [
    ("Small sample, firm prior", [None, Some(11.38), Some(15.60)]),
    (
        "Small sample, diffuse prior",
        [Some(14.83), Some(12.35), Some(17.31)],
    ),
    ("Large sample, firm prior", [None; 3]),
    (
        "Large sample, diffuse prior",
        [Some(14.68), Some(13.72), Some(15.63)],
    ),
];

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let updates = recipes::bayes::updates()?;
    let mut table = Table::new(["Case", "Mean", "Std. dev.", "95% interval"]);
    let mut panels = Vec::new();
    for ((name, printed), update) in CASES.into_iter().zip(updates) {
        let (mean, sd) = (update.posterior.mean(), update.posterior.sd());
        let (low, high) = update.posterior.interval(Level::default());
        let ours = [("mean", mean), ("2.5%", low), ("97.5%", high)];
        for ((what, ours), printed) in ours.into_iter().zip(printed) {
            if let Some(printed) = printed {
                let expected = Printed.within(printed, 0.03);
                found.check(format!("{name}: {what}"), ours, expected);
            }
        }
        let interval = Cell::Interval(low, high);
        table.row([name.into(), mean.into(), sd.into(), interval]);

        let hours = Axis::new("Mean hours").limits(4.0, 20.0);
        panels.push(belief_panel(&update.curves("")).x_axis(hours).title(name));
    }
    let (low, high) = updates[1].prior.interval(Level::default());
    found.check("Diffuse prior alone: 2.5%", low, Printed.digits("-9.60"));
    found.check("Diffuse prior alone: 97.5%", high, Printed.digits("29.60"));
    let large = panels.split_off(2);
    found
        .figure("small", "Five students", Figure::grid(panels, 2))
        .caption(
            "The posterior lies between the prior and the likelihood, nearer the more precise. \
             With a diffuse prior it all but covers the likelihood.",
        );
    found
        .figure("large", "Fifty students", Figure::grid(large, 2))
        .caption("With more data, even the firm prior hardly matters.");
    found.table("posteriors", "The posteriors", table);

    confirm_by_mcmc(&mut found, updates[0])?;
    Ok(found)
}

fn confirm_by_mcmc(found: &mut Findings, exact: NormalUpdate) -> Result<()> {
    // The conjugate update takes the sample's variance as known, so the model must too.
    let homework = fixtures::data("homework.csv")?;
    let variance = exact.likelihood.variance() * homework.rows() as f64;
    let fit = Model::new(Normal, "hours ~ 1")
        .estimated(|how| how.constrain(format!("log_variance = log({variance})")))
        .fit(homework)?;
    let (mean, sd) = (exact.prior.mean(), exact.prior.sd());
    let sampler = Sampler::new().prior(format!("[mean](Intercept) ~ normal({mean}, {sd})"));
    let posterior = sampler.draws(10_000).sample(&fit)?;

    let (sampled, exact) = (posterior.parameter("[mean](Intercept)")?, exact.posterior);
    let mean = MonteCarlo {
        value: sampled.mean,
        mc_error: sampled.mixing.mc_error,
    };
    let effective_size = sampled.mixing.ess_bulk.min(sampled.mixing.ess_tail);
    let sd = MonteCarlo {
        value: sampled.sd,
        mc_error: sampled.sd / (2.0 * effective_size).sqrt(),
    };
    for (what, ours, exact) in [("mean", mean, exact.mean()), ("std. dev.", sd, exact.sd())] {
        let what = format!("MCMC: {what}");
        found.check(what, ours, Theory.is(exact)).walk();
    }

    let layers = [
        Layer::from(&Histogram::between(&sampled.draws, 9.0, 18.0, 36)).label("40,000 draws"),
        Layer::curve(9.0, 18.0, |x| exact.density(x))
            .label("The formula")
            .solid(),
    ];
    let panel = Panel::new("Mean hours", "Density").layers(layers);
    let figure =
        Figure::new(panel).note("The tallest bars have a Monte Carlo error of about 0.01.");
    found
        .figure("mcmc", "The first posterior by simulation", figure)
        .caption(
            "Most posteriors have no formula, and are sampled by a Markov chain. Here \
             the formula can confirm the chain.",
        )
        .walk();
    Ok(())
}
