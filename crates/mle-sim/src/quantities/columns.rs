//! Small operations on the columns of a table.

use std::sync::Arc;

use mle_data::{Column, Deriver, Factor, Reach, Recipe, Table, Values, Wanted};
use mle_dist::Role;
use mle_infer::{Extras, Fit};

use crate::Error;

/// A column with the name and labels of `column`, and other values.
pub(super) fn like(column: &Column, values: Values) -> Column {
    column.with_values(values)
}

/// A column like `column` that holds these numbers, which are truth values if it holds such.
pub(super) fn with_numbers(column: &Column, numbers: Vec<f64>) -> Column {
    let kind = match column.values() {
        Values::Logical(_) => Values::Logical,
        _ => Values::Numbers,
    };
    like(column, kind(numbers.into()))
}

/// The first rows, at a cost that does not depend on the others.
pub(super) fn head(table: &Table, rows: usize) -> Table {
    let rows = rows.min(table.rows());
    let shorten = |column: &Column| match column.values() {
        Values::Numbers(all) | Values::Logical(all) => with_numbers(column, all[..rows].to_vec()),
        Values::Text(Factor { codes, levels }) => {
            let (codes, levels) = (codes[..rows].to_vec().into(), Arc::clone(levels));
            like(column, Values::Text(Factor { codes, levels }))
        }
    };
    Table::new(table.columns().iter().map(shorten).collect()).expect("the columns are equally long")
}

/// Which rows have a value in all of the columns; none if every row does.
pub(super) fn complete_rows(
    table: &Table,
    names: impl IntoIterator<Item: AsRef<str>>,
) -> Result<Option<Vec<bool>>, Error> {
    let mut complete = None;
    for name in names {
        let column = table.categories(name.as_ref())?;
        if column.missing() > 0 {
            let complete = complete.get_or_insert_with(|| vec![true; table.rows()]);
            for (row, complete) in complete.iter_mut().enumerate() {
                *complete &= match column.values() {
                    Values::Numbers(numbers) | Values::Logical(numbers) => !numbers[row].is_nan(),
                    Values::Text(factor) => factor.codes[row] != Factor::MISSING,
                };
            }
        }
    }
    Ok(complete)
}

/// The rows of a fit, [without values that are unusable](without_unusable), and with those of the
/// `others` that are columns of its data. `whole` is the table that was fitted, if it is at hand.
pub(super) fn fitted_rows(
    fit: &Fit,
    others: Extras<'_>,
    whole: Option<&Table>,
) -> Result<Table, Error> {
    let rows = without_unusable(fit, fit.frame_with(others)?.table())?;
    let deriver = fit.model().deriver();
    let is_absent = |name: &&str| rows.categories(name).is_err();
    let absent = Vec::from_iter(others.all().filter(is_absent));
    with_others(&rows, &absent, others.categories(), whole, deriver)
}

/// A selection model does not need the outcome's regressors in every row, so where one is unusable,
/// as `log(0)` or a new level is, it counts as missing. Other models keep the table as it is.
pub(super) fn without_unusable(fit: &Fit, table: &Table) -> Result<Table, Error> {
    let (mut table, recipes) = (table.clone(), Vec::from_iter(fit.layout().recipes()));
    let has_selection = fit.family()?.roles().contains(&Role::Selected);
    let Some((selection, outcome)) = recipes.split_last().filter(|_| has_selection) else {
        return Ok(table);
    };
    for recipe in outcome {
        // A fault that needs no rows to show is not one of values.
        if recipe.build(&table).is_ok() || recipe.build(&head(&table, 0)).is_err() {
            continue;
        }
        let all = Vec::from_iter(recipe.variables().iter().map(|own| own.name.as_str()));
        let mut spare = all.clone();
        spare.retain(|name| !selection.usage(name).any());
        // Each variable answers for its own faults, and then all for those that take several.
        for suspects in spare.chunks(1).chain([&spare[..]]) {
            let mut others = spare.clone();
            others.retain(|name| !suspects.contains(name));
            let alone = blanked(table.clone().select(&all), &others, |_| true)?;
            let mut fails = vec![false; table.rows()];
            mark_failures(recipe, &alone, &mut fails);
            table = blanked(table, suspects, |row| fails[row])?;
        }
    }
    Ok(table)
}

/// Finds by halving the rows of which a recipe cannot make regressors.
fn mark_failures(recipe: &Recipe, table: &Table, fails: &mut [bool]) {
    match fails {
        _ if recipe.build(table).is_ok() => {}
        [] | [_] => fails.fill(true),
        _ => {
            let half = fails.len().div_ceil(2);
            for (side, fails) in fails.chunks_mut(half).enumerate() {
                let keep = Vec::from_iter((0..table.rows()).map(|row| row / half == side));
                mark_failures(recipe, &table.clone().filter(&keep), fails);
            }
        }
    }
}

/// The table with the named columns missing in some rows.
fn blanked(mut table: Table, names: &[&str], rows: impl Fn(usize) -> bool) -> Result<Table, Error> {
    fn blank<T: Copy>(values: &[T], rows: impl Fn(usize) -> bool, missing: T) -> Vec<T> {
        let kept = |(row, &value)| if rows(row) { missing } else { value };
        values.iter().enumerate().map(kept).collect()
    }
    for name in names {
        let column = table.categories(name)?;
        let column = match column.values() {
            Values::Numbers(all) | Values::Logical(all) => {
                with_numbers(column, blank(all, &rows, f64::NAN))
            }
            Values::Text(Factor { codes, levels }) => {
                let codes = blank(codes, &rows, Factor::MISSING).into();
                let levels = Arc::clone(levels);
                like(column, Values::Text(Factor { codes, levels }))
            }
        };
        table = table.with_column(column);
    }
    Ok(table)
}

/// The rows of a fit with those of the `names` that are columns of its data but not of the model.
/// They come from `whole`, the table that was fitted, or else from the file.
fn with_others(
    rows: &Table,
    names: &[&str],
    categories: Vec<String>,
    whole: Option<&Table>,
    deriver: Deriver<'_>,
) -> Result<Table, Error> {
    let is_loaded = |name: &String| rows.columns().iter().any(|column| column.name() == name);
    let mut inputs = deriver.inputs(names.iter().copied());
    inputs.retain(|name| rows.header().contains(name));
    // A lag may reach a row that the fit left out.
    let is_at_hand = inputs.iter().all(is_loaded) && !Reach::of(names.iter().copied()).periods;
    let others = match (whole, rows.source()) {
        _ if is_at_hand => return Ok(deriver.add(rows.clone(), names.iter().copied())?),
        (Some(whole), _) => whole.clone().select(&inputs),
        (None, Some(source)) => {
            let mut options = source.options.clone();
            options.categories.extend(categories);
            mle_infer::read_within_memory(&source.path, &options, &Wanted::Named(inputs))?
        }
        (None, None) => return Ok(rows.clone()),
    };
    let (lags, rest): (Vec<_>, Vec<_>) = names.iter().partition(|&&name| Reach::of([name]).periods);
    let others = deriver.add(others, lags)?;
    let keep = others.marks_of(rows);
    let others = deriver.add(others.filter(&keep), rest)?;
    if others.rows() != rows.rows() {
        return Err(super::QuantityError::MissingRows.into());
    }
    let is_there = |name: &&&str| others.header().iter().any(|own| own == **name);
    names
        .iter()
        .filter(is_there)
        .try_fold(rows.clone(), |rows, name| {
            Ok(rows.with_column(others.categories(name)?.clone()))
        })
}

/// The file's description of a column, or else its name.
pub(super) fn label_of(table: &Table, name: &str) -> String {
    let label = table.categories(name).ok().and_then(Column::label);
    label.unwrap_or(name).to_owned()
}
