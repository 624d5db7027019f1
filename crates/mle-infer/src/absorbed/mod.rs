//! Models with `fe()` terms, whose effects are estimated but are not among the parameters.
//!
//! `terms` reads the effects from a table, `concentrated` is the likelihood that the estimator
//! sees, `limit` finds its limits, `record` completes an estimate, and `fitted` recovers the
//! effects for predictions.

mod concentrated;
mod conditional;
mod errors;
mod fitted;
mod groups;
mod held_out;
mod limit;
mod record;
mod terms;

pub(crate) use self::concentrated::ConcentratedLikelihood;
pub(crate) use self::conditional::Stratified;
pub use self::errors::EffectsError;
pub(crate) use self::fitted::Fitted;
pub use self::record::{AbsorbedEffects, AbsorbedTerm};
pub(crate) use self::terms::Effects;
