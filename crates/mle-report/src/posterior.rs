//! The tables and figures of posteriors.

use mle_infer::{Level, listed};
use mle_sim::bayes::{Marginal, NormalUpdate, Summary};

use crate::{Cell, Column, Report, Table};

/// Each parameter's prior, posterior and diagnostics, by equation.
pub fn posterior(summary: &Summary) -> Report {
    let mut table = Table::new([
        Column::new("").csv_name("term"),
        Column::new("Prior").csv_name("prior"),
        Column::new("Mean").csv_name("mean"),
        Column::new("SD").csv_name("sd"),
        Column::new(format!("{} credible", summary.level)).csv_name("cred"),
        Column::new("R-hat").csv_name("r_hat").decimals(3),
        Column::new("Bulk").subtitle("ESS").csv_name("ess_bulk"),
        Column::new("Tail").subtitle("ESS").csv_name("ess_tail"),
    ])
    .section_name("equation");
    let mut section = None;
    let own = summary
        .parameters
        .iter()
        .map(|one| (one.equation.as_str(), one));
    for (title, one) in own.chain(summary.natural.iter().map(|one| ("natural scale", one))) {
        if section.replace(title) != Some(title) {
            table.section(title);
        }
        table.row(cells(one));
    }
    if summary
        .parameters
        .iter()
        .any(|one| one.prior.as_deref() == Some("flat"))
    {
        table.footnote("A parameter that was given no prior has a flat one.");
    }
    for (names, why) in [
        (&summary.fixed, "Fixed"),
        (&summary.collinear, "Omitted as collinear"),
    ] {
        if !names.is_empty() {
            table.footnote(format!("{why}: {}.", listed(names).replace('`', "")));
        }
    }
    let heading = (summary.model.as_ref()).map_or("Posterior".to_owned(), |model| {
        format!("Posterior of {model}")
    });
    Report::new().heading(heading).table(table).facts([
        ("Chains", Cell::Count(summary.chains as u64)),
        ("Draws in each", Cell::Count(summary.draws as u64)),
        ("Warm-up steps", Cell::Count(summary.warmup as u64)),
        ("Divergences", Cell::Count(summary.divergences as u64)),
    ])
}

fn cells(one: &Marginal) -> [Cell; 8] {
    [
        one.term.as_str().into(),
        one.prior.as_deref().map(Cell::from).unwrap_or_default(),
        one.mean.into(),
        one.sd.into(),
        Cell::Interval(one.cred_low, one.cred_high),
        one.mixing.r_hat.into(),
        Cell::Count(one.mixing.ess_bulk.round() as u64),
        Cell::Count(one.mixing.ess_tail.round() as u64),
    ]
}

/// Every draw, with a column for each parameter. `.chain` and `.iteration` count from 1.
pub fn posterior_draws(summary: &Summary) -> Report {
    let all = || summary.parameters.iter().chain(&summary.natural);
    let names = [".chain", ".iteration"]
        .into_iter()
        .chain(all().map(|one| one.name.as_str()));
    let mut table = Table::new(names.map(Column::new));
    for draw in 0..summary.chains * summary.draws {
        let place =
            [draw / summary.draws, draw % summary.draws].map(|index| Cell::Count(index as u64 + 1));
        table.row(
            place
                .into_iter()
                .chain(all().map(|one| one.draws[draw].into())),
        );
    }
    table.into()
}

/// The prior, likelihood and posterior of a conjugate update.
pub fn normal_update(update: &NormalUpdate, level: Level) -> Report {
    let mut table = Table::new([
        Column::new("").csv_name("distribution"),
        Column::new("Mean").csv_name("mean"),
        Column::new("SD").csv_name("sd"),
        Column::new(format!("{level} interval")).csv_name("interval"),
    ]);
    for (name, belief) in [
        ("Prior", update.prior),
        ("Likelihood", update.likelihood),
        ("Posterior", update.posterior),
    ] {
        let (low, high) = belief.interval(level);
        table.row([
            name.into(),
            belief.mean().into(),
            belief.sd().into(),
            Cell::Interval(low, high),
        ]);
    }
    table.into()
}

#[cfg(feature = "plots")]
pub use plot::{belief_panel, posterior_figure};

#[cfg(feature = "plots")]
mod plot {
    use mle_sim::Density;
    use mle_sim::bayes::{Curves, Posterior};

    use crate::{Axis, Colour, Figure, Layer, Panel};

    /// The most parameters that are drawn unless some are named.
    const MOST_PARAMETERS: usize = 12;

    /// One parameter's prior, likelihood and posterior, from a sampler or a conjugate update.
    pub fn belief_panel(curves: &Curves) -> Panel {
        let line = |curve: &Density, name, colour| {
            Layer::from(curve)
                .label(name)
                .colour(Colour::series(colour))
        };
        let Density { x, y } = &curves.posterior;
        let shade = Layer::ribbon(x, vec![0.0; x.len()], y)
            .label("Posterior")
            .colour(Colour::series(0));
        Panel::new(curves.parameter.as_str(), Axis::new("Density").include(0.0))
            .layers([shade, line(&curves.posterior, "Posterior", 0).solid()])
            .layer(line(&curves.likelihood, "Likelihood", 1).solid())
            .layers(
                curves
                    .prior
                    .iter()
                    .map(|prior| line(prior, "Prior", 2).dashed()),
            )
    }

    /// A [panel](belief_panel) for each of the named parameters, or else for the first dozen.
    pub fn posterior_figure(
        posterior: &Posterior<'_>,
        parameters: &[&str],
    ) -> Result<Figure, mle_sim::Error> {
        let all = &posterior.summary().parameters;
        let mut names = parameters.to_vec();
        let mut note =
            "The likelihood is profiled, and scaled to an area of one over the range shown."
                .to_owned();
        if names.is_empty() {
            names.extend(
                all.iter()
                    .take(MOST_PARAMETERS)
                    .map(|one| one.name.as_str()),
            );
            if all.len() > MOST_PARAMETERS {
                note += &format!(" The first {MOST_PARAMETERS} of {} parameters.", all.len());
            }
        }
        let curves = names
            .iter()
            .map(|name| posterior.curves(name))
            .collect::<Result<Vec<_>, _>>()?;
        if curves.iter().any(|curves| curves.prior.is_none()) {
            note += " Flat priors are not drawn.";
        }
        let columns = if curves.len() == 4 {
            2
        } else {
            curves.len().min(3)
        };
        Ok(Figure::grid(curves.iter().map(belief_panel), columns).note(note))
    }
}
