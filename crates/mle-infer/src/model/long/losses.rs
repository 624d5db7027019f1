//! What becomes of a chooser who loses a row.

use mle_data::Table;
use mle_dist::ResponseKind;

use super::choosers::varies;
use super::groups::Groups;
use super::{is_missing, label};
use crate::model::parsed::Parsed;
use crate::model::rows::Fate;
use crate::{Coding, Error};

/// Extends the fates of single rows to their choosers.
///
/// A missing value drops the whole chooser, since the choice was made from the whole set. A
/// condition removes an alternative from the set, and with it those who chose that alternative.
pub(in crate::model) fn spread_fates(
    parsed: &Parsed<'_>,
    table: &Table,
    fates: &mut [Fate],
) -> Result<(), Error> {
    let is_settled = fates.iter().all(|&fate| fate == Fate::Kept) || !fates.contains(&Fate::Kept);
    let Some(id) = parsed.model.spec.id.as_deref().filter(|_| !is_settled) else {
        return Ok(());
    };
    let id = table.categories(id)?;
    let groups = Groups::of(id);
    if let Some(name) = parsed.model.weight_column()
        && let Some(weights) = table.column(name)?.as_numbers()
    {
        let is_weightless = groups.any(|row| weights[row] == 0.0);
        let is_odd =
            |row: usize| fates[row] == Fate::Kept && is_weightless[groups.of_row[row] as usize];
        if let Some(row) = (0..fates.len()).find(|&row| is_odd(row)) {
            let is_zero = |&other: &usize| {
                groups.of_row[other] == groups.of_row[row] && weights[other] == 0.0
            };
            let zero = (0..fates.len()).find(is_zero).unwrap_or(row);
            return Err(varies(table, id, name, [row.min(zero), row.max(zero)]));
        }
    }
    let chosen = excluded_choices(parsed, table, fates)?;
    let lost_choice = groups.any(|row| chosen[row] && !is_missing(id, row));
    let incomplete = groups.any(|row| fates[row] == Fate::Dropped);
    for (fate, &chooser) in fates.iter_mut().zip(&groups.of_row) {
        if lost_choice[chooser as usize] && *fate == Fate::Kept {
            *fate = Fate::Excluded;
        } else if incomplete[chooser as usize] && *fate == Fate::Kept {
            *fate = Fate::Dropped;
        }
    }
    Ok(())
}

/// Whether each row is excluded although it was its chooser's choice.
fn excluded_choices(
    parsed: &Parsed<'_>,
    table: &Table,
    fates: &[Fate],
) -> Result<Vec<bool>, Error> {
    let is_filtered = parsed.filter.is_some();
    let Some(response) = parsed.outcomes().next().filter(|_| is_filtered) else {
        return Ok(vec![false; fates.len()]);
    };
    let kept: Vec<_> = fates.iter().map(|&fate| fate == Fate::Kept).collect();
    let kept = table.clone().select(&response.names()).filter(&kept);
    let coding = Coding::learn(
        ResponseKind::Binary,
        response,
        &parsed.known.response,
        parsed.model,
        &kept,
    )?;
    let marks = parsed.known.response.evaluate(response, table)?;
    let is_choice = |row: usize| match (&coding, marks.as_numbers()) {
        (Coding::Binary { success, .. }, _) => label(&marks, row) == *success,
        (_, numbers) => numbers.is_some_and(|numbers| numbers[row] == 1.0),
    };
    let excluded = fates.iter().map(|&fate| fate == Fate::Excluded).enumerate();
    Ok(excluded.map(|(row, out)| out && is_choice(row)).collect())
}
