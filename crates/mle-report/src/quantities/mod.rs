//! Tables and figures of predictions, effects and simulated quantities.

mod effects;
#[cfg(feature = "plots")]
mod figures;
pub(crate) mod survival;
mod tables;

pub use effects::effects;
#[cfg(feature = "plots")]
pub use figures::{effects_figure, predictions_figure, simulation_figure};
pub use survival::survival;
#[cfg(feature = "plots")]
pub use survival::survival_figure;
pub use tables::{predictions, simulation};

use mle_sim::{IntervalMethod, Others, Over, Settings, Simulated, Simulation};

/// Says what the entries of a table of average effects are.
pub(crate) fn entries(all: &mle_sim::Effects) -> String {
    let others = match all.others {
        Others::Observed => "",
        Others::Mean => ", with the other variables at their means",
        Others::Median => ", with the other variables at their medians",
    };
    let at = if all.at.is_empty() {
        String::new()
    } else {
        format!(", at {}", all.at)
    };
    let trials = if all.over == Some(Over::Trials) {
        ", over trials"
    } else {
        ""
    };
    let title = effects::title(all).replacen('A', "a", 1);
    let units = (all.slope != mle_sim::Slope::Dydx).then(|| format!(" ({})", all.slope.name()));
    format!("{title}{}{at}{others}{trials}", units.unwrap_or_default())
}

/// Says over which rows a result holds.
fn scope(set: &Settings, others: Others, over: Option<Over>) -> String {
    let rest = match (others, over) {
        (Others::Observed, None) => "Averaged over the rows of the fit",
        (Others::Observed, Some(Over::Rows)) => {
            "Averaged over the rows of the fit, whatever their trials"
        }
        (Others::Observed, Some(Over::Trials)) => "Averaged over the trials of the fit",
        (Others::Mean, Some(Over::Trials)) => {
            "Other variables are at their means over trials, and factors at their shares"
        }
        (Others::Median, _) => "Other variables are at their medians, and factors at their shares",
        (Others::Mean, _) => "Other variables are at their means, and factors at their shares",
    };
    match set.is_empty() {
        true => format!("{rest}."),
        false => format!("With {set}. {rest}."),
    }
}

const UNCONDITIONAL: &str = "Where dummies absorb the clusters' scores, an error includes the variation between clusters (unconditional).";

/// Says how a simulation's intervals were found.
fn methods(simulation: &Simulation) -> String {
    let (results, Simulation { draws, seed, .. }) = (&simulation.quantities, simulation);
    let count = |method| {
        results
            .iter()
            .filter(|own| own.method == Some(method))
            .count()
    };
    let (drawn, delta) = (count(IntervalMethod::Draws), count(IntervalMethod::Delta));
    let unconditional = count(IntervalMethod::Unconditional);
    let pooled = count(IntervalMethod::Pooled);
    let others = if delta + unconditional + pooled > 0 {
        "Other intervals"
    } else {
        "Intervals"
    };
    let some = |count| match count {
        1 => "1 interval is".to_owned(),
        _ => format!("{count} intervals are"),
    };
    let sentences = [
        (delta > 0).then(|| {
            format!(
                "{} by the delta method, as with absorbed effects, or draws that are off centre or too few in the tails.",
                some(delta)
            )
        }),
        (unconditional > 0).then(|| {
            format!(
                "{} by the delta method. {UNCONDITIONAL}",
                some(unconditional)
            )
        }),
        (pooled > 0).then(|| format!("Each imputation has {draws} draws of its parameters, and Rubin's rules pool them.")),
        (drawn > 0).then(|| {
            format!("{others} are percentiles of {draws} draws of the parameters (seed {seed}).")
        }),
        (drawn + delta + unconditional + pooled == 0).then(|| "Intervals are withheld.".to_owned()),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}

/// What a comparison changes, as in `kids: 0 to 1`.
fn change(result: &Simulated) -> String {
    let items = result.versus.0.iter().map(|(name, to)| {
        let shown = result.variable_label.as_ref().unwrap_or(name);
        match result.at.get(name) {
            Some(from) => format!("{shown}: {} to {}", brief(from), brief(to)),
            None => format!("{shown}: as observed to {}", brief(to)),
        }
    });
    items.collect::<Vec<_>>().join(", ")
}

/// A value with no more digits than a label needs.
fn brief(value: &mle_sim::Value) -> String {
    let full = value.to_string();
    match value {
        mle_sim::Value::Number(number) if full.len() > 5 => {
            crate::Cell::Number(*number).to_string()
        }
        _ => full,
    }
}
