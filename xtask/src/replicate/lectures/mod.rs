//! The topics, one file each.

mod bayes;
mod censoring;
mod choice;
mod efficiency;
mod gradient;
mod grid_cost;
mod heteroskedastic;
mod likelihood;
mod local_maxima;
mod mroz;
mod normal;
mod optimizers;
mod precision;
mod profiles;
mod properties;
mod sampling_plans;
mod tests;
mod turnout;

use super::{Findings, Result};

/// One page of the report.
#[derive(Debug)]
pub(super) struct Topic {
    /// Its name on the command line, and that of its folder, its commands and its snapshot.
    pub name: &'static str,
    pub title: &'static str,
    /// The point, in two sentences.
    pub idea: &'static str,
    /// Labelled formulas in LaTeX.
    pub formulas: &'static [(&'static str, &'static str)],
    /// What is computed, and from which data.
    pub example: &'static str,
    /// Where the page cannot follow the notes, or corrects them.
    pub departures: &'static [&'static str],
    /// The source of the file in `recipes` that `run` starts from.
    pub recipe: &'static str,
    /// Computes the findings, and writes nothing.
    pub run: fn() -> Result<Findings>,
}

/// The parts of the report, in order.
pub(super) const PARTS: [(&str, &[Topic]); 4] = [
    (
        "The likelihood",
        &[bayes::TOPIC, likelihood::TOPIC, sampling_plans::TOPIC],
    ),
    (
        "Finding the maximum",
        &[
            turnout::TOPIC,
            grid_cost::TOPIC,
            gradient::TOPIC,
            local_maxima::TOPIC,
            optimizers::TOPIC,
        ],
    ),
    (
        "How far to trust it",
        &[
            precision::TOPIC,
            profiles::TOPIC,
            properties::TOPIC,
            tests::TOPIC,
        ],
    ),
    (
        "Models",
        &[
            normal::TOPIC,
            heteroskedastic::TOPIC,
            efficiency::TOPIC,
            censoring::TOPIC,
            mroz::TOPIC,
            choice::TOPIC,
        ],
    ),
];

pub(super) fn topics() -> impl Iterator<Item = &'static Topic> {
    PARTS.into_iter().flat_map(|(_, topics)| topics)
}
