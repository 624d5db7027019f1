//! A Normal prior for mean homework hours, updated by a small sample and by a large one.

use mle_infer::{Column, Level, Model, Table, families::Normal};
use mle_report::{Axis, Cell, Figure, Layer, Panel, belief_panel};
use mle_sim::Histogram;
use mle_sim::bayes::{Belief, NormalUpdate, Sampler};
use mle_sim::study::MonteCarlo;

use crate::replicate::check::Expected::{Printed, PrintedWithin, Theory};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "How many hours do students spend on homework? A firm prior, N(10, 4), and a diffuse one, \
     N(10, 100), each meet a small sample (11.5, 13.5, 13.8, 17.8, 18.0) and a large one (50 \
     students, mean 14.7, standard deviation 3.5). The likelihood of the mean is Normal with \
     variance s²/n, so the posterior is Normal too. One of the four is then sampled by MCMC.",
    "The notes print their data rounded, so their posteriors can be matched only to 0.03.",
];

const HOURS: [f64; 5] = [11.5, 13.5, 13.8, 17.8, 18.0];

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let (firm, diffuse) = (Belief::new(10.0, 4.0)?, Belief::new(10.0, 100.0)?);
    let small = Belief::from_sample(&HOURS)?;
    let large = Belief::from_summary(14.7, 3.5, 50)?;
    // Each with the posterior mean and interval in the notes, as far as they give them.
    let cases = [
        (
            "Small sample, firm prior",
            firm.update(small),
            [None, Some("11.38"), Some("15.60")],
        ),
        (
            "Small sample, diffuse prior",
            diffuse.update(small),
            ["14.83", "12.35", "17.31"].map(Some),
        ),
        ("Large sample, firm prior", firm.update(large), [None; 3]),
        (
            "Large sample, diffuse prior",
            diffuse.update(large),
            ["14.68", "13.72", "15.63"].map(Some),
        ),
    ];

    let mut table =
        mle_report::Table::new(["Case", "Mean", "Std. dev.", "95% interval"]).title("Posteriors");
    let mut panels = Vec::new();
    for (name, update, printed) in cases {
        let (mean, sd) = (update.posterior.mean(), update.posterior.sd());
        let (low, high) = update.posterior.interval(Level::default());
        let ours = [("mean", mean), ("2.5%", low), ("97.5%", high)];
        for ((what, ours), printed) in ours.into_iter().zip(printed) {
            if let Some(printed) = printed {
                found.check(
                    format!("{name}: {what}"),
                    ours,
                    PrintedWithin(printed, 0.03),
                );
            }
        }
        table.row([
            name.into(),
            mean.into(),
            sd.into(),
            Cell::Interval(low, high),
        ]);

        let hours = Axis::new("Mean hours").limits(4.0, 20.0);
        panels.push(belief_panel(&update.curves("")).x_axis(hours).title(name));
    }
    let (low, high) = diffuse.interval(Level::default());
    found.check("Diffuse prior alone: 2.5%", low, Printed("-9.60"));
    found.check("Diffuse prior alone: 97.5%", high, Printed("29.60"));
    found.table("posteriors", table);
    found.figure(
        "updates",
        Figure::grid(panels, 2),
        "The posterior lies between the prior and the likelihood, nearer the more precise. \
         With a diffuse prior it all but covers the likelihood.",
    );

    confirm_by_mcmc(&mut found, firm.update(small))?;
    Ok(found)
}

fn confirm_by_mcmc(found: &mut Findings, exact: NormalUpdate) -> Result<()> {
    // The conjugate update takes the sample's variance as known, so the model must too.
    let variance = exact.likelihood.variance() * HOURS.len() as f64;
    let known = format!("[log_variance](Intercept) = {}", variance.ln());
    let fit = Model::new(Normal, "hours ~ 1")
        .estimated(|how| how.constrain(known))
        .fit(Table::new(vec![Column::numbers("hours", HOURS.into())])?)?;
    let prior = format!(
        "[mean](Intercept) ~ normal({}, {})",
        exact.prior.mean(),
        exact.prior.sd()
    );
    let posterior = Sampler::new().prior(prior).sample(&fit)?;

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
    found
        .check("MCMC: mean", mean, Theory(exact.mean()))
        .unstable();
    found
        .check("MCMC: standard deviation", sd, Theory(exact.sd()))
        .unstable();

    let layers = [
        Layer::from(&Histogram::of(&sampled.draws)).label("4,000 draws"),
        Layer::curve(9.0, 18.0, |x| exact.density(x))
            .label("Conjugate posterior")
            .solid(),
    ];
    found.figure(
        "mcmc",
        Panel::new("Mean hours", "Density").layers(layers),
        "The small sample under the firm prior, by the No-U-Turn sampler and by the formula.",
    );
    Ok(())
}
