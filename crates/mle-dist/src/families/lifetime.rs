//! What the families of a duration share: censoring on the right, and late entry.

use rand::distr::Open01;
use rand::{Rng, RngExt};

use crate::law::Law;
use crate::{Expr, Observation, Point, Requirement, Role, Row};

pub(super) fn roles() -> Vec<Role> {
    vec![Role::Event, Role::Entry]
}

pub(super) fn event<'g>(row: &Row<'g>) -> Expr<'g> {
    row.column(&Role::Event).unwrap_or(row.constant(1.0))
}

/// A row's log-density, given that it lasted until its entry. `from_zero` is that of a time and
/// its indicator of failure, for a row that is watched from the start.
pub(super) fn log_density<'g>(
    row: &Row<'g>,
    from_zero: impl Fn(Expr<'g>, Expr<'g>) -> Expr<'g>,
) -> Expr<'g> {
    let whole = from_zero(row.response(), event(row));
    let unwatched = |entry: Expr<'g>| entry.select(from_zero(entry, row.constant(0.0)), 0.0);
    (row.column(&Role::Entry)).map_or(whole, |entry| whole - unwatched(entry))
}

/// What an event and an entry must be, whatever times are allowed.
pub(super) fn spell_support<'g>(row: &Row<'g>) -> Vec<Requirement<'g>> {
    let event = row.column(&Role::Event).map(|event| {
        Requirement::on(
            Role::Event,
            event.equals(0.0) | event.equals(1.0),
            "1 for a failure or 0 for a censored time",
        )
    });
    let entry = row.column(&Role::Entry).map(|entry| {
        Requirement::on(
            Role::Entry,
            entry.lt(row.response()),
            "before the row's time, since a row is at risk from its entry until then; correct it, or leave the row out with {where}",
        )
    });
    event.into_iter().chain(entry).collect()
}

/// The same for a family whose clock starts at zero.
pub(super) fn support<'g>(row: &Row<'g>) -> Vec<Requirement<'g>> {
    let time = Requirement::response(row.response().gt(0.0), "a time above zero");
    let entry = (row.column(&Role::Entry))
        .map(|entry| Requirement::on(Role::Entry, entry.ge(0.0), "a time of zero or more"));
    [time]
        .into_iter()
        .chain(entry)
        .chain(spell_support(row))
        .collect()
}

/// The probability of failing before the row's entry.
fn missed(law: &dyn Law, at: &Point<'_>) -> f64 {
    at.column(&Role::Entry).map_or(0.0, |entry| law.cdf(entry))
}

/// An uncensored time after the row's entry.
pub(super) fn draw(law: &dyn Law, at: &Point<'_>, rng: &mut dyn Rng) -> Observation {
    let (missed, share) = (missed(law, at), rng.sample::<f64, _>(Open01));
    let time = law.quantile(missed + share * (1.0 - missed));
    Observation::with(time, Role::Event, 1.0)
}

pub(super) fn probability_range(law: &dyn Law, at: &Point<'_>) -> Option<[f64; 2]> {
    let missed = missed(law, at);
    let reached = match law.cdf(at.column(&Role::Response)?) {
        // A far node of a random effect may leave no chance of lasting even until the entry.
        1.0 => 1.0,
        whole => (whole - missed) / (1.0 - missed),
    };
    let censored = at.column(&Role::Event) == Some(0.0);
    Some([reached, if censored { 1.0 } else { reached }])
}

/// There are none where the model does not say when rows are watched.
pub(super) fn possibilities(law: &dyn Law, at: &Point<'_>) -> Option<Vec<(Observation, f64)>> {
    let is_whole = !roles().iter().any(|role| at.shape.has(role));
    is_whole.then(|| Observation::weighted(law.nodes()))
}
