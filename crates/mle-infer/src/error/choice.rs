//! Long data that do not form choice sets.

use mle_data::Place;

use crate::setting::{ALT, ID, WIDE};

/// Why the rows of long data do not form choice sets.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ChoiceError {
    #[error(
        "wide data need a column such as `{attribute}.{alternative}` for each attribute and alternative, and lack that one; add it, with 0 if it does not apply"
    )]
    NoAttribute {
        attribute: String,
        alternative: String,
    },

    #[error(
        "with {WIDE}, {ALT} names a new column for the alternatives, and the data have `{column}` already"
    )]
    AlternativeExists { column: String },

    #[error(
        "in wide data `{column}` names the alternative chosen, so it must have from 2 to {most} values"
    )]
    AlternativeCount { column: String, most: usize },

    #[error(
        "`{column}` marks no choice for {chooser}, whose rows start at {place}; each chooser needs exactly one"
    )]
    NoChoice {
        chooser: String,
        column: String,
        place: Place,
    },

    #[error(
        "`{column}` marks two choices for {chooser}, at {} and {}; each chooser needs exactly one, so repeated choices need an {ID} each",
        places[0], places[1]
    )]
    TwoChoices {
        chooser: String,
        column: String,
        places: [Place; 2],
    },

    #[error(
        "`{column}` is `{alternative}` twice for {chooser}, at {} and {}; {ID} must name one choice set, with each alternative once",
        places[0], places[1]
    )]
    RepeatedAlternative {
        chooser: String,
        column: String,
        alternative: String,
        places: [Place; 2],
    },

    #[error(
        "`{column}` differs between {} and {}, which both belong to {chooser}; weights, clusters and variables after `|` describe the chooser, and attributes of alternatives go before `|`",
        places[0], places[1]
    )]
    VariesWithinChooser {
        chooser: String,
        column: String,
        places: [Place; 2],
    },

    #[error("{chooser} has one alternative too many at {place}: this model takes at most {most}")]
    SetTooLarge {
        chooser: String,
        place: Place,
        most: usize,
    },

    #[error("`{column}` is missing at {place}, so that row has no place in a choice set")]
    Unplaced { column: String, place: Place },
}
