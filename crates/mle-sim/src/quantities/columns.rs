//! Small operations on the columns of a table.

use std::sync::Arc;

use mle_data::{Column, Factor, Table, Values, Wanted};
use mle_dist::{Data, Role};
use mle_infer::Fit;

use crate::Error;

/// A column with the name and labels of `column`, and other values.
pub(super) fn like(column: &Column, values: Values) -> Column {
    Column::new(column.name(), values).with_value_labels(column.value_labels().to_vec())
}

/// A column like `column` that holds these numbers, which are truth values if it holds such.
pub(super) fn with_numbers(column: &Column, numbers: Vec<f64>) -> Column {
    let kind = match column.values() {
        Values::Logical(_) => Values::Logical,
        _ => Values::Numbers,
    };
    like(column, kind(Arc::new(numbers)))
}

/// The first rows, at a cost that does not depend on the others.
pub(super) fn head(table: &Table, rows: usize) -> Table {
    let rows = rows.min(table.rows());
    let shorten = |column: &Column| match column.values() {
        Values::Numbers(all) | Values::Logical(all) => with_numbers(column, all[..rows].to_vec()),
        Values::Text(Factor { codes, levels }) => {
            let (codes, levels) = (Arc::new(codes[..rows].to_vec()), Arc::clone(levels));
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

/// The rows of a fit. A selection model never used the outcome's regressors in the rows that were
/// not selected, so if they are unusable there, as `log(0)` or a new level is, they count as missing.
pub(super) fn fitted_rows(fit: &Fit) -> Result<Table, Error> {
    let (frame, recipes) = (fit.frame()?, Vec::from_iter(fit.layout().recipes()));
    let mut table = frame.table().clone();
    let selected = frame.likelihood().sample().column(&Role::Selected);
    let (Some(selected), Some((selection, outcome))) = (selected, recipes.split_last()) else {
        return Ok(table);
    };
    let unusable = outcome
        .iter()
        .filter(|recipe| recipe.build(frame.table()).is_err());
    for variable in unusable.flat_map(|recipe| recipe.variables()) {
        if selection.usage(&variable.name).any() {
            continue;
        }
        let column = table.categories(&variable.name)?;
        let blanked = match column.values() {
            Values::Numbers(all) | Values::Logical(all) => {
                with_numbers(column, blank(all, selected, f64::NAN))
            }
            Values::Text(Factor { codes, levels }) => {
                let (codes, levels) = (
                    blank(codes, selected, Factor::MISSING).into(),
                    Arc::clone(levels),
                );
                like(column, Values::Text(Factor { codes, levels }))
            }
        };
        table = table.with_column(blanked);
    }
    Ok(table)
}

fn blank<T: Copy>(values: &[T], selected: &Data<'_>, missing: T) -> Vec<T> {
    let kept = |(row, &value)| {
        if selected.at(row) == 0.0 {
            missing
        } else {
            value
        }
    };
    values.iter().enumerate().map(kept).collect()
}

/// The rows of a fit with those of the `names` that are columns of its data but not of the model.
/// They come from `whole`, the table that was fitted, or else from the file.
pub(super) fn with_others(
    rows: &Table,
    names: &[&str],
    whole: Option<&Table>,
) -> Result<Table, Error> {
    let is_loaded = |name: &str| rows.columns().iter().any(|column| column.name() == name);
    let absent = |name: &&str| rows.header().iter().any(|known| known == name) && !is_loaded(name);
    let names: Vec<_> = names.iter().copied().filter(absent).collect();
    let others = match (whole, rows.source()) {
        _ if names.is_empty() => return Ok(rows.clone()),
        (Some(whole), _) => whole.clone().select(&names),
        (None, Some(source)) => source
            .options
            .read(&source.path, &Wanted::named(names.clone()))?,
        (None, None) => return Ok(rows.clone()),
    };
    let mut wanted = (0..rows.rows()).map(|row| rows.row_number(row)).peekable();
    let keep: Vec<_> = (0..others.rows())
        .map(|row| wanted.next_if_eq(&others.row_number(row)).is_some())
        .collect();
    if wanted.peek().is_some() {
        return Err(super::QuantityError::Conflict("the table lacks rows that were fitted").into());
    }
    let others = others.filter(&keep);
    names.iter().try_fold(rows.clone(), |rows, name| {
        Ok(rows.with_column(others.categories(name)?.clone()))
    })
}

/// The file's description of a column, or else its name.
pub(super) fn label_of(table: &Table, name: &str) -> String {
    let label = table.categories(name).ok().and_then(Column::label);
    label.unwrap_or(name).to_owned()
}
