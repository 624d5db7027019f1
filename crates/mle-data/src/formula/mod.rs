//! R's formula language, from text to design columns.
//!
//! A [`Formula`] has a response and one [`Part`] for each equation. A part expands to [`Terms`],
//! which learn a [`Recipe`] from the rows of a fit. The recipe then builds the same
//! [`DesignColumns`] from any table, and their derivatives.
//!
//! ```
//! use mle_data::{Block, Column, Formula, Intercept, Table};
//!
//! let table = Table::new(vec![
//!     Column::numbers("wage", vec![9.0, 12.0, 20.0, 16.0]),
//!     Column::numbers("educ", vec![10.0, 12.0, 16.0, 14.0]),
//!     Column::text("gender", ["female", "male", "female", "male"]),
//! ])?;
//! let formula = Formula::parse("log(wage) ~ educ * gender")?;
//! let terms = formula.parts()[0].expand(table.header(), &[])?;
//! let recipe = terms.learn(&table, Intercept::AsWritten)?;
//! assert_eq!(recipe.names(), ["(Intercept)", "educ", "gendermale", "educ:gendermale"]);
//!
//! let design = recipe.build(&table)?;
//! assert!(matches!(design.blocks[2], Block::Coded { width: 1, .. }));
//! assert_eq!(design.row(1), [1.0, 12.0, 1.0, 12.0]);
//! assert_eq!(recipe.derivative(&table, "educ")?.row(1), [0.0, 1.0, 0.0, 1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod algebra;
mod build;
mod compute;
mod constants;
mod cut;
mod dates;
mod derived;
mod design;
mod error;
mod evaluate;
mod factor;
mod footprint;
mod groups;
mod interaction;
mod learn;
mod levels;
mod list;
mod orthogonal;
mod recipe;
mod special;
mod spline;
mod terms;
#[cfg(test)]
mod tests;
mod text;
mod transform;
mod usage;

use std::fmt;

use mle_expr::Syntax;
use mle_expr::syntax::{BinaryOp, Kind, UnaryOp};
use serde::{Deserialize, Serialize};

pub use constants::{Constants, Pass, Population};
pub use derived::{Deriver, Reach, derived_names};
pub use design::{Block, DesignColumns};
pub use error::{FormulaError, FormulaErrorKind};
pub use evaluate::{evaluate, hoist_text, hoist_text_in_new_data};
pub use factor::category_columns;
pub use footprint::DesignSize;
pub use groups::{GroupNames, Groups};
pub use learn::Intercept;
pub use levels::Level;
pub use recipe::{Piece, Recipe, Variable, VariableKind};
pub use special::{GroupedKind, GroupedTerm, Grouping};
pub use terms::Terms;
pub use transform::whole_column_call;
pub use usage::Usage;

/// The most terms, and the most design columns, that one equation may have.
pub const MAX_COLUMNS: usize = 20_000;

/// The most levels that a factor may have.
pub const MAX_LEVELS: usize = 20_000;

/// The most variables in one interaction, and the highest degree of `poly()`.
pub const MAX_ORDER: usize = 30;

/// A parsed formula, such as `y ~ x + z | w`. It prints and is saved as it was typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Formula {
    text: String,
    response: Option<Syntax>,
    parts: Vec<Part>,
}

/// The right-hand side of one equation, not yet expanded.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    syntax: Syntax,
    response: Option<Syntax>,
}

impl Formula {
    /// Parses `response ~ terms | terms ...`. The response may be left out.
    pub fn parse(text: &str) -> Result<Formula, FormulaError> {
        let syntax = Syntax::parse(text)?;
        let (response, right) = match syntax.root().kind() {
            Kind::Binary(BinaryOp::Tilde, left, right) => (Some(left), right),
            Kind::Unary(UnaryOp::Tilde, right) => (None, right),
            _ => {
                let advice = "a formula needs `~` after the response, as in `y ~ x + z`";
                return Err(FormulaError::misplaced(syntax.root(), advice));
            }
        };
        if let Some(left) = response
            && let Kind::Binary(BinaryOp::Tilde, ..) | Kind::Unary(UnaryOp::Tilde, _) = left.kind()
        {
            let advice = "a formula has one `~`; separate further equations with `|`";
            return Err(FormulaError::misplaced(syntax.root(), advice));
        }
        let response = response.map(|left| left.to_syntax());
        let (first, links) = right.chain(|op| op == BinaryOp::Or);
        let sides = [first]
            .into_iter()
            .chain(links.iter().map(|link| link.right));
        let parts = sides.map(|side| Part {
            syntax: side.to_syntax(),
            response: response.clone(),
        });
        Ok(Formula {
            text: text.into(),
            parts: parts.collect(),
            response,
        })
    }

    /// The formula as it was typed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What stands before the `~`.
    pub fn response(&self) -> Option<&Syntax> {
        self.response.as_ref()
    }

    /// The right-hand side, split at each top-level `|`. There is at least one part.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }
}

impl Part {
    /// The part `1`, which stands for an equation that was left out.
    pub fn intercept_only() -> Part {
        Part {
            syntax: Syntax::parse("1").expect("a number parses"),
            response: None,
        }
    }

    /// The part as an expression, which knows its place in the formula.
    pub fn syntax(&self) -> &Syntax {
        &self.syntax
    }

    /// The names in the part, other than `.`. Constants such as `pi` are among them, because a
    /// column of that name would take precedence.
    pub fn names(&self) -> Vec<&str> {
        let mut names = self.syntax.names();
        names.retain(|name| *name != ".");
        names
    }

    /// Whether the part uses `.`, and so needs every column.
    pub fn has_dot(&self) -> bool {
        self.syntax.names().contains(&".")
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::str::FromStr for Formula {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Formula, FormulaError> {
        Formula::parse(text)
    }
}

impl TryFrom<String> for Formula {
    type Error = FormulaError;

    fn try_from(text: String) -> Result<Formula, FormulaError> {
        Formula::parse(&text)
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> String {
        formula.text
    }
}
