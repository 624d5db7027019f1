//! A table of models, as plain data.

use mle_dist::Ratio;
use mle_infer::{Covariance, Fit, Level, Omission, Warning};
use serde::Serialize;

/// Several fits side by side. It serialises as the JSON of `mle table`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SideBySide {
    /// The level of the intervals.
    pub level: Level,
    /// The columns.
    pub models: Vec<ModelSummary>,
    /// The rows, by equation.
    pub blocks: Vec<Block>,
    /// The fits' warnings, each under its model's name.
    pub warnings: Vec<Warning>,
}

/// What a table says about a model as a whole.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ModelSummary {
    /// The heading of its column.
    pub name: String,
    /// Its family.
    pub family: String,
    /// Its response, labelled, unless the family has none.
    pub response: Option<String>,
    /// The outcome or alternative that the others are compared with, where that has a name.
    pub base: Option<String>,
    /// The base level of each factor whose contrasts are shown.
    pub base_levels: Vec<BaseLevel>,
    /// The column of weights, if there is one.
    pub weights: Option<String>,
    /// The condition that its rows meet, if there is one.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// Its limits of censoring or truncation and its other columns, as in `left = 0`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<String>,
    /// How many observations are censored or selected.
    #[serde(flatten)]
    pub tally: mle_infer::Tally,
    /// What its entries are average effects on and over, if they are not coefficients.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<crate::Effects>,
    /// How its covariance was found.
    pub covariance: Covariance,
    /// The number of observations.
    pub nobs: u64,
    /// The size of each grouping of its random effects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groupings: Vec<mle_infer::GroupCount>,
    /// Whether its likelihood is the restricted one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reml: bool,
    /// What each of its `fe()` terms absorbs, labelled, as in `State × Year fixed effects`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed_effects: Vec<String>,
    /// The number of free parameters.
    pub df: usize,
    /// The log-likelihood; none for a two-step estimate.
    pub loglik: Option<f64>,
    /// McFadden's pseudo R-squared.
    pub pseudo_r2: Option<f64>,
    /// That where it [applies](Fit::mcfadden_r2), which is what tables show.
    #[serde(skip)]
    pub mcfadden_r2: Option<f64>,
    /// The ordinary R-squared of a linear regression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r_squared: Option<f64>,
    /// Akaike's information criterion.
    pub aic: Option<f64>,
    /// The Bayesian information criterion.
    pub bic: Option<f64>,
    /// How many of its parameters the table leaves out on request.
    pub hidden: usize,
}

/// The level that a factor's other levels are compared with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BaseLevel {
    /// The factor, labelled.
    pub factor: String,
    /// The level.
    pub level: String,
}

impl ModelSummary {
    pub(super) fn of(
        name: String,
        fit: &Fit,
        response: Option<String>,
        base_levels: Vec<BaseLevel>,
        fixed_effects: Vec<String>,
        hidden: usize,
    ) -> Self {
        Self {
            name,
            family: fit.model().family_name().to_owned(),
            response,
            base: super::bases::outcome(fit).map(|own| fit.layout().with_outcome_labels(&own)),
            base_levels,
            weights: fit.model().weight_column().map(str::to_owned),
            condition: fit.model().condition().map(str::to_owned),
            given: fit.model().given_in_words().collect(),
            tally: fit.tally(),
            effects: None,
            covariance: fit.covariance().clone(),
            nobs: fit.nobs(),
            groupings: fit
                .random_effects()
                .map(|own| own.groupings().to_vec())
                .unwrap_or_default(),
            reml: fit.random_effects().is_some_and(|own| own.is_restricted()),
            fixed_effects,
            df: fit.df(),
            loglik: fit.loglik(),
            pseudo_r2: fit.pseudo_r2(),
            mcfadden_r2: fit.mcfadden_r2(),
            r_squared: fit.r_squared(),
            aic: fit.aic(),
            bic: fit.bic(),
            hidden,
        }
    }
}

/// The terms of the equations that share a name.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Block {
    /// The equations' name.
    pub equation: String,
    /// Its label, or else the name.
    pub label: String,
    /// The outcome that it is compared with, if another block has the same equation against another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// What the block holds.
    pub kind: BlockKind,
    /// For each model, the ratio that its entries are; none where they are plain coefficients.
    pub ratios: Vec<Option<Ratio>>,
    /// The rows.
    pub terms: Vec<Term>,
}

/// What a [`Block`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BlockKind {
    /// The coefficients of an equation.
    Coefficients,
    /// The cut points of an ordered response.
    CutPoints,
    /// Sigma, rho and the like, where their equations are an intercept alone.
    NaturalScale,
    /// Average effects on a quantity, or on one outcome's probability.
    Effects,
}

/// One row of a table of models.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Term {
    /// Its name in the models.
    pub term: String,
    /// Its label, or else the name.
    pub label: String,
    /// The levels that it is compared with, if another row has the same term against others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// One for each model; none where the model lacks the term.
    pub entries: Vec<Option<Entry>>,
}

/// What became of a term in one model, on the scale that the table shows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Entry {
    /// It was estimated.
    Estimated {
        /// The estimate.
        estimate: f64,
        /// Its standard error, by the delta method if the scale is not the coefficient's.
        std_error: f64,
        /// Against no effect: a coefficient of 0, or a ratio of 1. A scale or a cut point has none.
        p_value: Option<f64>,
        /// The lower end of the coefficient's interval, transformed.
        conf_low: f64,
        /// The upper end of the coefficient's interval, transformed.
        conf_high: f64,
    },
    /// A constraint gave it its value.
    Fixed {
        /// That value.
        value: f64,
    },
    /// It has no estimate.
    Omitted {
        /// Why not.
        reason: Omission,
        /// Where it runs off to, unless that is a finite `bound` on this scale.
        limit: Option<mle_infer::Course>,
        /// The end of this scale that it reaches, such as 0 for a ratio.
        #[serde(skip_serializing_if = "Option::is_none")]
        bound: Option<f64>,
    },
}
