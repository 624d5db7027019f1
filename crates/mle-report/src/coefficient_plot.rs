//! Estimates as dots, and their intervals as whiskers.

use mle_sim::table::{Block, BlockKind, Entry, SideBySide, Term};

use crate::layout::prose::capitalised;
use crate::{Axis, Figure, Layer, Panel};

/// The coefficients of one or more models, with a panel for each equation.
///
/// Models share a panel if they have the same response and scale. Intercepts, cut points and
/// scales would dwarf the slopes, so they are drawn only if there is nothing else.
pub fn coefficient_plot(table: &SideBySide) -> Figure {
    let is_slope = |block: &Block, term: &Term| {
        [BlockKind::Coefficients, BlockKind::Effects].contains(&block.kind)
            && term.term != mle_infer::INTERCEPT
    };
    let mut panels = panels_of(table, is_slope);
    if panels.is_empty() {
        panels = panels_of(table, |_, _| true);
    }
    let terms = table.blocks.iter().flat_map(|block| &block.terms);
    let mut entries = terms.flat_map(|term| term.entries.iter().flatten());
    let mut note = format!("Lines are {} confidence intervals.", table.level);
    if entries.any(|entry| !matches!(entry, Entry::Estimated { .. })) {
        note += " Fixed and omitted terms have no mark.";
    }
    if let Some(bases) = crate::side_by_side::bases(&table.models) {
        note = format!("{note} {bases}");
    }
    let terms = table.blocks.iter().flat_map(|block| &block.terms);
    let mut entries = terms.flat_map(|term| term.entries.iter().flatten());
    if entries.any(|own| matches!(own, Entry::Estimated { std_error, .. } if std_error.is_nan())) {
        note += " A dot has no line where its interval is withheld.";
    }
    if panels.is_empty() {
        panels.push(Panel::new("Coefficient", ""));
    }
    Figure::grid(panels, 2).note(note)
}

fn panels_of(table: &SideBySide, is_drawn: impl Fn(&Block, &Term) -> bool) -> Vec<Panel> {
    let models = &table.models;
    let responses_differ = models.iter().any(|m| m.response != models[0].response);
    let mut panels = Vec::new();
    for block in &table.blocks {
        let units = |model: usize| (&models[model].response, block.ratios[model]);
        let firsts = (0..models.len()).filter(|&m| (0..m).all(|other| units(other) != units(m)));
        for (response, ratio) in firsts.map(units) {
            let members = || (0..models.len()).filter(|&m| units(m) == (response, ratio));
            let terms: Vec<_> = (block.terms.iter())
                .filter(|term| is_drawn(block, term))
                .filter(|term| members().any(|model| term.entries[model].is_some()))
                .collect();
            let whiskers = |model: usize| {
                let marks: Vec<_> = terms.iter().map(|term| mark(term.entries[model])).collect();
                let part = |index: usize| marks.iter().map(move |mark| mark[index]);
                let name = (models.len() > 1).then_some(models[model].name.as_str());
                let layer = Layer::whiskers(part(0), part(1), part(2));
                let is_empty = part(0).all(f64::is_nan);
                (!is_empty).then(|| layer.label(name.unwrap_or_default()))
            };
            let layers: Vec<_> = members().filter_map(whiskers).collect();
            if layers.is_empty() {
                continue;
            }
            let (axis, no_effect) = match ratio {
                Some(ratio) => (Axis::new(capitalised(&ratio.to_string())).log(), 1.0),
                None if block.kind == BlockKind::Coefficients => (Axis::new("Coefficient"), 0.0),
                None if block.kind == BlockKind::Effects => (Axis::new("Average effect"), 0.0),
                None => (Axis::new("Estimate"), 0.0),
            };
            let title = match response {
                Some(response) if responses_differ => format!("{response}: {}", block.label),
                _ => block.label.clone(),
            };
            let names = Axis::new("").categories(terms.iter().map(|term| &term.label));
            let panel = Panel::new(axis, names).layer(Layer::vertical(no_effect));
            panels.push((title, panel.layers(layers)));
        }
    }
    let is_alone = panels.len() == 1 && table.blocks.len() == 1;
    let titled =
        |(title, panel): (String, Panel)| if is_alone { panel } else { panel.title(title) };
    panels.into_iter().map(titled).collect()
}

/// The estimate and the ends of its interval; NaN, which is not drawn, where there is none.
fn mark(entry: Option<Entry>) -> [f64; 3] {
    match entry {
        Some(Entry::Estimated {
            estimate,
            conf_low,
            conf_high,
            ..
        }) => [estimate, conf_low, conf_high],
        _ => [f64::NAN; 3],
    }
}
