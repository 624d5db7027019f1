//! Multiple imputation: a fit to each of several completed data sets, pooled by Rubin's rules.

mod estimate;
mod rubin;

use std::sync::OnceLock;

use mle_data::{Column, Level, Partition, Table};

use crate::progress::Task;
use crate::saved::Origin;
use crate::{DesignError, Error, Estimate, Extras, Fit, Frame, Layout, Model};

pub use rubin::Pooled;

/// The most imputations.
const MAX_SETS: usize = 1000;

/// Completed data sets, stacked in one table.
struct Stack {
    table: Table,
    sets: Partition,
    names: Vec<String>,
}

impl Stack {
    /// Leaves out the set numbered 0, which is the incomplete original.
    fn of(table: Table, column: &str) -> Result<Self, Error> {
        let numbers = table.categories(column)?;
        if let Some(row) = (0..table.rows()).find(|&row| numbers.is_missing(row)) {
            let (column, place) = (column.to_owned(), table.place(row));
            return Err(DesignError::NoSet { column, place }.into());
        }
        let is_completed = |row: usize| match numbers.as_numbers() {
            Some(numbers) => numbers[row] != 0.0,
            None => numbers.as_factor().and_then(|own| own.get(row)) != Some("0"),
        };
        let keep = Vec::from_iter((0..table.rows()).map(is_completed));
        let table = table.filter(&keep);
        let numbers = table.categories(column)?;
        let sets = Partition::of([numbers]);
        if !(2..=MAX_SETS).contains(&sets.count()) {
            let (column, count, most) = (column.to_owned(), sets.count(), MAX_SETS);
            return Err(DesignError::SetCount {
                column,
                count,
                most,
            }
            .into());
        }
        let names = sets
            .first_rows()
            .iter()
            .map(|&row| Level::at(numbers, row).name)
            .collect();
        Ok(Self { table, sets, names })
    }

    /// The levels, knots and scales of all the sets together.
    fn layout(&self, model: &Model) -> Result<Layout, Error> {
        let mut table = self.table.clone();
        // Every set has the same choosers, and must not lend its rows to another's.
        if let (Some(id), Some(set)) = (&model.spec.id, &model.spec.imputation) {
            table = model.deriver().add(table, [id.as_str()])?;
            let choosers = Partition::of([table.categories(set)?, table.categories(id)?]);
            let number = |&own: &u32| {
                if own == Partition::NONE {
                    f64::NAN
                } else {
                    own.into()
                }
            };
            table = table.with_column(Column::numbers(
                id,
                choosers.codes().iter().map(number).collect(),
            ));
        }
        model.layout_of(table)
    }

    fn frames(&self, model: &Model, layout: &Layout) -> Result<Vec<Frame>, Error> {
        let frame = |set| {
            Frame::new(
                model,
                self.table.clone().filter(&self.sets.members(set)),
                Some(layout),
            )
        };
        let frames: Vec<_> = (0..self.sets.count())
            .map(frame)
            .collect::<Result<_, _>>()?;
        let rows = |set: usize| frames[set].table.rows();
        match (1..frames.len()).find(|&set| rows(set) != rows(0)) {
            None => Ok(frames),
            Some(other) => Err(DesignError::UnequalSets {
                sets: [0, other].map(|set| self.names[set].clone()),
                rows: [0, other].map(rows),
            }
            .into()),
        }
    }
}

impl Model {
    /// The frame of each completed data set by a known layout, or else the one frame of the table.
    pub(crate) fn frames(&self, table: Table, layout: &Layout) -> Result<Vec<Frame>, Error> {
        match &self.spec.imputation {
            Some(column) => Stack::of(table, column)?.frames(self, layout),
            None => Ok(vec![Frame::new(self, table, Some(layout))?]),
        }
    }

    /// Fits each of the sets that `column` numbers, and pools them.
    pub(crate) fn fit_imputed(&self, table: Table, column: &str) -> Result<Fit, Error> {
        if self.spec.classes.is_some() {
            return Err(DesignError::PooledClasses.into());
        }
        let stack = Stack::of(table, column)?;
        let frames = stack.frames(self, &stack.layout(self)?)?;
        let (origin, task) = (Origin::of(&frames), Task::new("imputations", frames.len()));
        drop(stack);
        let fit = |frame| Fit::in_memory(self, frame).inspect(|_| task.advance(1));
        let fits: Vec<_> = frames.into_iter().map(fit).collect::<Result<_, _>>()?;
        let first = fits[0].clone();
        Ok(Fit {
            estimate: Estimate::pooled(fits.iter().map(|own| own.estimate.clone()).collect())?,
            loglik_null: None.into(),
            origin: Some(origin),
            frame: OnceLock::new(),
            imputations: fits.into(),
            ..first
        })
    }
}

impl Fit {
    /// The fit to each completed data set, if this one pools several; otherwise none. A loaded
    /// model reads its data, with any `others` among their columns.
    pub fn imputations(&self, others: Extras<'_>) -> Result<&[Fit], Error> {
        if self.estimate.sets.is_empty() || self.imputations.get().is_some() {
            return Ok(self.imputations.get().map_or(&[], Vec::as_slice));
        }
        let sets = self.imputations_for_new_data().into_iter();
        let fits = sets.zip(self.reread(others)?).map(|(fit, frame)| Fit {
            dropped: frame.dropped.clone(),
            frame: frame.into(),
            ..fit
        });
        Ok(self.imputations.get_or_init(|| fits.collect()))
    }

    /// As [`imputations`](Self::imputations), but it reads no data, and so they may lack their rows.
    pub fn imputations_for_new_data(&self) -> Vec<Fit> {
        if let Some(fits) = self.imputations.get() {
            return fits.clone();
        }
        let mut bare = Fit {
            origin: self.origin.clone().map(Origin::nowhere),
            ..self.clone()
        };
        let sets = std::mem::take(&mut bare.estimate.sets).into_iter();
        sets.map(|estimate| Fit {
            estimate,
            ..bare.clone()
        })
        .collect()
    }

    /// Refuses a fit that pools imputations, for what needs one data set.
    pub fn require_one_data_set(&self) -> Result<(), Error> {
        match (&self.model.spec.imputation, self.estimate.sets.len()) {
            (Some(column), count @ 1..) => Err(DesignError::Pooled {
                column: column.clone(),
                count,
            }
            .into()),
            _ => Ok(()),
        }
    }
}
