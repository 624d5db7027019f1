//! Models with random effects that cannot be fitted or used as asked.

use crate::setting::{CLUSTER, LOGNORMAL, NODES, RANDOM, REML, SAMPLING_WEIGHTS, Setting};

/// Why a model with random effects is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum RandomError {
    #[error("{option} is for models with random effects, such as `y ~ x + (1 | g)`")]
    NoEffects { option: Setting },

    #[error("the model has no groups; random effects such as `(1 | g)` would give it some")]
    NoGroups,

    #[error("{option} does not go with random effects; leave out one of them")]
    Excluded { option: Setting },

    #[error(
        "`{term}` cannot be used together with random effects; write factor() for fixed effects"
    )]
    Mixed { term: String },

    #[error("`{family}` cannot have random effects")]
    Family { family: String },

    #[error(
        "`{group}` has only one level in the rows used, so its effects have no variance to estimate; drop the term"
    )]
    OneLevel { group: String },

    #[error(
        "the term for `{group}` has no effects that the model can use; write `(1 | {group})` for intercepts, or in a choice model `(0 + x | {group})` for an attribute's coefficient"
    )]
    Empty { group: String },

    #[error(
        "`{group}` has a random effect of `{term}` twice; write `0 +` in a term that should have no intercept"
    )]
    Repeated { group: String, term: String },

    #[error(
        "a row has {count} random effects, most of them for `{group}`, and the limit is {limit}; a factor with many levels is better written as a grouping, as in `(1 | {group}:level)`"
    )]
    TooMany {
        group: String,
        count: usize,
        limit: usize,
    },

    #[error(
        "`{first}` and `{second}` are crossed, so the data form one dependent whole; {option} needs independent groups"
    )]
    Crossed {
        first: String,
        second: String,
        option: Setting,
    },

    #[error(
        "`{first}` and `{second}` are crossed, so the integral is Laplace's approximation; {NODES} can only be 1"
    )]
    CrossedNodes { first: String, second: String },

    #[error(
        "{NODES} {nodes} makes more than {limit} points for the effects of `{group}`; give fewer, or leave it out"
    )]
    TooManyNodes {
        group: String,
        nodes: usize,
        limit: usize,
    },

    #[error(
        "{CLUSTER} `{column}` divides a group of `{group}`, as at {place}; clusters must hold whole groups"
    )]
    ClusterAcross {
        column: String,
        group: String,
        place: String,
    },

    #[error(
        "{SAMPLING_WEIGHTS} weigh whole groups of `{group}`, and `{column}` varies within one, as at {place}; give each group one weight"
    )]
    WeightAcross {
        column: String,
        group: String,
        place: String,
    },

    #[error(
        "{LOGNORMAL} names `{term}`, which must be named once, and be both a term and a random coefficient, as in `x + (0 + x | g)`"
    )]
    NotLognormal { term: String },

    #[error("{REML} is for `normal` with random effects in `mean` only")]
    RemlFamily,

    #[error("{REML} does not go with {option}; leave out one of them")]
    RemlExcludes { option: Setting },

    #[error(
        "`{first}` and `{second}` cannot be compared: under {REML} both must be fitted that way, with the same terms in `mean`; fit them again without it"
    )]
    RemlComparison { first: String, second: String },

    #[error(
        "`{restriction}` holds nowhere inside the range of that variance or correlation; a profile says how near an end the data allow"
    )]
    OutOfRange { restriction: String },

    #[error(
        "{restrictions} concern the edge of a variance's range, where only linear restrictions and variances of zero can be tested; test the others apart, or use a profile"
    )]
    CurvedOnEdge { restrictions: String },

    #[error(
        "Wald's test does not hold on the edge of a variance's range, so {restrictions} need the data for a likelihood ratio"
    )]
    NoWaldOnEdge { restrictions: String },

    #[error(
        "a prediction at each group's effects needs the column `{column}`; without it, choose {RANDOM} marginal or zero"
    )]
    NoGroupColumn { column: String },

    #[error(
        "no distribution of the effects of `{group}` has these standard deviations and correlations"
    )]
    NoDistribution { group: String },

    #[error("{RANDOM} is one of conditional, marginal and zero")]
    UnknownMode,

    #[error("{what} cannot be had for a model with random effects, because {why}")]
    Unsupported {
        what: &'static str,
        why: &'static str,
    },
}
