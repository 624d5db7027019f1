//! Tables and figures of predictions, effects and simulated quantities.

#[cfg(feature = "plots")]
mod figures;
mod tables;

#[cfg(feature = "plots")]
pub use figures::{effects_figure, predictions_figure, simulation_figure};
pub use tables::{effects, predictions, simulation};

use mle_sim::{Others, Settings, Simulated};

/// Says over which rows a result holds.
fn scope(set: &Settings, others: Others) -> String {
    let rest = match others {
        Others::Observed => "Averaged over the rows of the fit",
        Others::Mean => "Other variables are at their means, and factors at their shares",
    };
    match set.is_empty() {
        true => format!("{rest}."),
        false => format!("With {set}. {rest}."),
    }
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
