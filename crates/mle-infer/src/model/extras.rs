//! What a later question needs from the data, beyond the columns of a model.

use mle_data::category_columns;
use mle_expr::Syntax;

/// Columns of the data, or expressions in them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras<'n> {
    /// Those whose values are used.
    pub names: &'n [&'n str],
    /// Those that only tell rows or groups apart.
    pub codes: &'n [&'n str],
}

impl<'n> Extras<'n> {
    /// These, with no codes.
    pub fn named(names: &'n [&'n str]) -> Self {
        Self { names, codes: &[] }
    }

    /// Each column or expression.
    pub fn all(self) -> impl Iterator<Item = &'n str> {
        self.names.iter().chain(self.codes).copied()
    }

    /// The columns to read as [categories](mle_data::ReadOptions::categories).
    pub fn categories(self) -> Vec<String> {
        let mut columns = Vec::from_iter(self.codes.iter().map(|&name| name.to_owned()));
        for syntax in self.all().filter_map(|text| Syntax::parse(text).ok()) {
            columns.extend(category_columns(&syntax).into_iter().map(str::to_owned));
        }
        columns
    }
}
