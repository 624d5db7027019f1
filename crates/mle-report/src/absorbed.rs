//! What tables say of absorbed effects, strata, clusters and pseudo-likelihoods.

use mle_infer::Fit;
use mle_sim::table::ModelSummary;

use crate::Cell;

/// The sentences under a fit's table.
pub(crate) fn notes(fit: &Fit) -> Vec<String> {
    let absorbed = fit.absorbed().map(|absorbed| {
        let terms = absorbed.terms.iter();
        let terms: Vec<_> = terms
            .map(|own| format!("{} with {} levels", own.term, own.levels))
            .collect();
        let bound = if absorbed.is_exact { "" } else { "at most " };
        format!(
            "Absorbed: {}; {bound}{} independent effects.",
            terms.join(", "),
            absorbed.rank
        )
    });
    let others = [
        (
            fit.model().is_conditional(),
            "The likelihood is conditional on each stratum's number of successes.",
        ),
        (
            fit.model().spec().quasi,
            "The likelihood is a pseudo-likelihood: only the mean is modelled.",
        ),
    ];
    let others = others
        .into_iter()
        .filter(|own| own.0)
        .map(|own| own.1.to_owned());
    absorbed.into_iter().chain(others).collect()
}

/// A row of a table of models: its name for people, its name in CSV, and its cells.
type Row = (String, String, Vec<Cell>);

/// The names in order of appearance, each once.
fn distinct<'n>(names: impl Iterator<Item = &'n String>) -> impl Iterator<Item = &'n String> {
    let mut seen = std::collections::HashSet::new();
    names.filter(move |&own| seen.insert(own))
}

/// A row of Yes and No for each term that some model absorbs.
pub(crate) fn effect_rows(models: &[ModelSummary]) -> impl Iterator<Item = Row> {
    distinct(models.iter().flat_map(|model| &model.fixed_effects)).map(|name| {
        let answer = |model: &ModelSummary| {
            if model.fixed_effects.contains(name) {
                "Yes"
            } else {
                "No"
            }
        };
        (
            name.clone(),
            format!("absorbed({name})"),
            models.iter().map(|own| answer(own).into()).collect(),
        )
    })
}

/// A row with the number of clusters for each clustering that some model has.
pub(crate) fn cluster_rows(models: &[ModelSummary]) -> impl Iterator<Item = Row> {
    let names = models
        .iter()
        .flat_map(|model| &model.covariance.clusters)
        .map(|own| &own.0);
    distinct(names).map(|name| {
        let count = |model: &ModelSummary| {
            let own = model.covariance.clusters.iter().find(|own| own.0 == *name);
            Cell::from(own.map(|own| Cell::from(own.1)))
        };
        (
            format!("Clusters: {name}"),
            format!("clusters({name})"),
            models.iter().map(count).collect(),
        )
    })
}
