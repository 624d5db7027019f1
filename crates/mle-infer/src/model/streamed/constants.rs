//! Statistics such as `mean(x)` and `poly(x, 2)` over a streamed file, a few passes for each.

use std::cell::RefCell;

use mle_data::{Constants, FormulaError, Pass, Population, Table, whole_column_call};
use mle_expr::Syntax;

use super::replay::Replay;
use super::survey::Seen;
use crate::model::Coding;
use crate::model::frame::Usable;
use crate::model::known::Known;
use crate::model::parsed::Parsed;
use crate::{Error, ModelError};

/// The rows of a batch that something is learnt from.
type Choice<'a> = &'a dyn Fn(Table) -> Result<Table, Error>;

/// The model as it applies to batches, and the constants of each part of its formulas. Each is
/// learnt from the rows that it is learnt from in memory.
pub(super) fn learn(replay: &Replay) -> Result<(Parsed<'_>, Vec<Constants>), Error> {
    let model = &replay.model;
    let mut parsed = Parsed::of(model)?.for_part_of_data(Known::default());
    parsed.known.condition = replay.constants(parsed.filter.as_ref(), &Ok)?;

    if let Some((indicator, _)) = &parsed.selection {
        let wanted = |batch| Ok(Usable::wanted(&parsed, batch, None)?.table);
        let constants = replay.constants(Some(indicator), &wanted)?;
        let (mut seen, mut witnesses) = (Seen::default(), Vec::new());
        // A number needs no coding, and has too many values to keep one of each.
        let has_levels = parsed.second_kind() == mle_dist::ResponseKind::Binary;
        for table in replay
            .chosen(&wanted)?
            .take(if has_levels { usize::MAX } else { 1 })
        {
            let (table, mut novel) = (table?, Vec::new());
            let values = constants.evaluate(indicator, &table)?;
            seen.novel_rows(&[values], |row| novel.push(row));
            let keep =
                Vec::from_iter((0..table.rows()).map(|row| novel.binary_search(&row).is_ok()));
            witnesses.push(table.select(&indicator.names()).filter(&keep));
        }
        // With no rows at all, the survey says why.
        if !witnesses.is_empty() {
            let rows = Table::stack(&witnesses);
            let coding = Coding::learn(parsed.second_kind(), indicator, &constants, model, &rows)?;
            (parsed.known.indicator, parsed.known.indicator_coding) = (constants, Some(coding));
        }
    }

    let selected = |parsed: &Parsed<'_>, table: Table| {
        Ok((parsed.selected(&table)?.iter()).fold(table, |table, keep| table.filter(keep)))
    };
    parsed.known.response = replay.constants(parsed.response(), &|batch| {
        selected(&parsed, Usable::wanted(&parsed, batch, None)?.table)
    })?;

    let mut parts = Vec::new();
    for (index, part) in parsed.all_parts().enumerate() {
        let usable = |batch| Usable::wanted(&parsed, batch, None)?.observed(&parsed);
        let rows = |batch| match index < parsed.parts.len() {
            true => selected(&parsed, usable(batch)?.table),
            false => Ok(usable(batch)?.table),
        };
        parts.push(match whole_column_call(part.syntax()) {
            Some(_) => replay.learning(&rows, |batch, pass| {
                part.expand(batch.header(), &[])?.constants(batch, pass)
            })?,
            None => Constants::default(),
        });
    }
    Ok((parsed, parts))
}

impl Replay {
    /// The chosen rows of each batch that has some.
    fn chosen(
        &self,
        choice: Choice<'_>,
    ) -> Result<impl Iterator<Item = Result<Table, Error>>, Error> {
        let tables = self.tables()?.map(move |batch| choice(batch?));
        Ok(tables.filter(|table| !matches!(table, Err(Error::Model(ModelError::NoRows(_))))))
    }

    fn constants(&self, syntax: Option<&Syntax>, choice: Choice<'_>) -> Result<Constants, Error> {
        let Some(syntax) = syntax.filter(|syntax| whole_column_call(syntax).is_some()) else {
            return Ok(Constants::default());
        };
        self.learning(choice, |batch, pass| {
            let mut constants = Constants::default();
            constants.learn(syntax, batch, Population::Streamed(pass))?;
            Ok(constants)
        })
    }

    /// Gives `learn` a batch, and the means to pass over them all.
    fn learning(
        &self,
        choice: Choice<'_>,
        learn: impl FnOnce(&Table, Pass<'_>) -> Result<Constants, FormulaError>,
    ) -> Result<Constants, Error> {
        let Some(first) = self.chosen(choice)?.next().transpose()? else {
            return Ok(Constants::default());
        };
        let failure = RefCell::new(None);
        let learnt = learn(&first, &|visit| {
            let outcome = self.chosen(choice).and_then(|mut tables| {
                tables.try_for_each(|table| {
                    table.map(|table| visit(&table, self.model.weights_in(&table)))
                })
            });
            if let Err(error) = outcome {
                failure.replace(Some(error));
            }
        });
        failure.into_inner().map_or_else(|| Ok(learnt?), Err)
    }
}
