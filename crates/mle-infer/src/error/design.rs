//! Survey designs and imputed data that give no covariance.

use mle_data::Place;

use crate::setting::{CLASSES, FPC, IMPUTATION, LONELY, PSU, WHERE};

/// Why a survey's design, or a stack of imputed data sets, cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum DesignError {
    #[error(
        "{stratum} has one PSU{}, which shows no variance; merge it with a similar stratum, or pass {LONELY} center. To fit a subpopulation, use {WHERE} on the whole file",
        match others { 0 => String::new(), _ => format!(", as {others} more have") }
    )]
    LonelyPsu { stratum: String, others: usize },

    #[error(
        "a lonely PSU is taken about the grand mean with `center`, or adds nothing with `certainty`"
    )]
    UnknownLonely,

    #[error(
        "with random effects a design needs {PSU}: the top-level groups, or units that hold them"
    )]
    GroupsNeedPsus,

    #[error("the design has no two PSUs to compare, so it gives no variance; check {PSU}")]
    NoVariation,

    #[error("`{column}` differs within {stratum}, at {} and {}; {FPC} is the stratum's number of PSUs in the population", places[0], places[1])]
    PopulationVaries {
        column: String,
        stratum: String,
        places: [Place; 2],
    },

    #[error(
        "`{column}` does not give {stratum} a population of at least the {psus} PSUs that were sampled, as {FPC} must"
    )]
    SmallPopulation {
        column: String,
        stratum: String,
        psus: usize,
    },

    #[error(
        "`{column}` numbers {count} completed data sets, but {IMPUTATION} takes from 2 to {most}, stacked in one file"
    )]
    SetCount {
        column: String,
        count: usize,
        most: usize,
    },

    #[error(
        "`{column}` is missing at {place}, so that row is in no imputation; number the incomplete original 0"
    )]
    NoSet { column: String, place: Place },

    #[error(
        "imputation {} has {} rows to fit and imputation {} has {}, so there is no one sample to pool over; choose rows only by columns that were not imputed",
        sets[0], rows[0], sets[1], rows[1]
    )]
    UnequalSets { sets: [String; 2], rows: [usize; 2] },

    #[error(
        "`{term}` is omitted as collinear in some imputations and not in others, so their coefficients differ in meaning; merge rare levels, or remove it"
    )]
    CollinearInSome { term: String },

    #[error(
        "{CLASSES} does not go with {IMPUTATION}, because a class need not keep its number from one set to the next"
    )]
    PooledClasses,

    #[error(
        "this needs one data set and its likelihood, but the model pools {count} imputations; fit one of them, as with {WHERE} \"{column} == 1\" in place of {IMPUTATION}"
    )]
    Pooled { column: String, count: usize },
}
