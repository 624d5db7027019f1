//! What an expression learns from the rows of a fit, kept so that any other rows get the same.

use mle_expr::{Graph, Syntax};
use serde::{Deserialize, Serialize};

use super::compute::{Computer, column_name};
use super::evaluate::evaluate_by;
use super::factor::FactorCall;
use super::transform::{Lessons, Memory, Scrutiny};
use super::{FormulaError, Terms, dates};
use crate::{Column, Table, Weights};

/// Hands over a file's rows and their weights, a batch at a time, and the same at every call.
pub type Pass<'a> = &'a dyn Fn(&mut dyn FnMut(&Table, Weights<'_>));

/// The rows that statistics such as `mean(x)` are taken over.
#[derive(Clone, Copy)]
pub enum Population<'a> {
    /// Those of the table at hand, with these weights.
    Table(Weights<'a>),
    /// Those of a file, of which the table at hand is one batch.
    Streamed(Pass<'a>),
}

impl std::fmt::Debug for Population<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Population").finish_non_exhaustive()
    }
}

/// The values of the statistics in some expressions, such as `mean(x)` and `scale(y)`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Constants(pub(super) Lessons);

impl Constants {
    /// Learns those of an expression that are not yet known. Unless the rows are streamed, it also
    /// refuses what is probably a slip, such as a level that the table lacks.
    pub fn learn(
        &mut self,
        syntax: &Syntax,
        table: &Table,
        population: Population<'_>,
    ) -> Result<(), FormulaError> {
        let scrutiny = match population {
            Population::Table(_) => Scrutiny::Strict,
            Population::Streamed(_) => Scrutiny::Lenient,
        };
        let memory = Memory::Learning {
            lessons: &mut self.0,
            population,
            scrutiny,
        };
        let (graph, call) = (Graph::new(), FactorCall::of(syntax.root())?);
        let mut computer = Computer::new(table, &graph, memory);
        if scrutiny == Scrutiny::Strict {
            dates::check(table, syntax.root())?;
            if let Some(call) = call {
                return call
                    .levels(&*call.column(&mut computer)?, scrutiny)
                    .map(drop);
            }
        }
        let values = call.map_or(syntax.root(), |call| call.values);
        match column_name(table, values) {
            Some(_) => Ok(()),
            None if call.is_some_and(FactorCall::is_made) => computer.column(values).map(drop),
            None => computer.exprs(values).map(drop),
        }
    }

    /// As [`evaluate`](super::evaluate), for any rows. A statistic that was not learnt is taken
    /// over the table, without weights.
    pub fn evaluate(&self, syntax: &Syntax, table: &Table) -> Result<Column, FormulaError> {
        evaluate_by(syntax, table, &mut self.0.clone(), Scrutiny::Lenient)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Terms {
    /// The constants of the terms and offsets over a file, of which `batch` is a part.
    pub fn constants(&self, batch: &Table, pass: Pass<'_>) -> Result<Constants, FormulaError> {
        let mut constants = Constants::default();
        for syntax in self.components.iter().chain(&self.offsets) {
            constants.learn(syntax, batch, Population::Streamed(pass))?;
        }
        Ok(constants)
    }

    /// The values of each factor that is computed, as `factor(age %/% 10)` is.
    pub fn computed_factors(
        &self,
        table: &Table,
        constants: &Constants,
    ) -> Result<Vec<Column>, FormulaError> {
        let mut columns = Vec::new();
        for syntax in &self.components {
            let values = FactorCall::of(syntax.root())?.map(|call| call.values);
            if let Some(values) = values.filter(|&values| column_name(table, values).is_none()) {
                columns.push(constants.evaluate(&values.to_syntax(), table)?);
            }
        }
        Ok(columns)
    }
}
