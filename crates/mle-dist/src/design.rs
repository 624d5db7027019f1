//! The terms of an equation, over columns that are borrowed or shared and never copied.

use std::ops::Deref;
use std::sync::Arc;

use crate::INTERCEPT;

/// A column that is borrowed or shared.
#[derive(Clone, Debug)]
pub enum Values<'a, T = f64> {
    /// The caller's own slice.
    Borrowed(&'a [T]),
    /// A share of a table's column, whose values start at this position of the vector.
    Shared(Arc<Vec<T>>, usize),
}

impl<T> Values<'_, T> {
    pub(crate) fn same_as(&self, other: &Self) -> bool {
        std::ptr::eq::<[T]>(&**self, &**other)
    }
}

impl<T> Deref for Values<'_, T> {
    type Target = [T];
    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(values) => values,
            Self::Shared(values, start) => &values[*start..],
        }
    }
}

impl<'a, T, S: AsRef<[T]> + ?Sized> From<&'a S> for Values<'a, T> {
    fn from(values: &'a S) -> Self {
        Self::Borrowed(values.as_ref())
    }
}

impl<T> From<Arc<Vec<T>>> for Values<'_, T> {
    fn from(values: Arc<Vec<T>>) -> Self {
        Self::Shared(values, 0)
    }
}

impl<T> From<(Arc<Vec<T>>, usize)> for Values<'_, T> {
    fn from((values, start): (Arc<Vec<T>>, usize)) -> Self {
        Self::Shared(values, start)
    }
}

impl<T> From<Vec<T>> for Values<'_, T> {
    fn from(values: Vec<T>) -> Self {
        Arc::new(values).into()
    }
}

/// A column, or one number that stands for every row.
#[derive(Clone, Debug)]
pub enum Data<'a> {
    /// One number for all rows.
    Scalar(f64),
    /// A number for each row.
    Column(Values<'a>),
}

impl Data<'_> {
    /// The value in a row.
    pub fn at(&self, row: usize) -> f64 {
        match self {
            Self::Scalar(value) => *value,
            Self::Column(values) => values[row],
        }
    }
}

impl From<f64> for Data<'_> {
    fn from(value: f64) -> Self {
        Self::Scalar(value)
    }
}

impl<'a, V: Into<Values<'a>>> From<V> for Data<'a> {
    fn from(values: V) -> Self {
        Self::Column(values.into())
    }
}

/// The terms of an equation, each with its name.
#[derive(Clone, Debug, Default)]
pub struct Design<'a> {
    pub(crate) names: Vec<String>,
    /// Each term with the position of its first column.
    pub(crate) terms: Vec<(usize, Term<'a>)>,
    pub(crate) offset: Option<Values<'a>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Term<'a> {
    Intercept,
    Numeric(Values<'a>),
    Coded(Coded<'a>),
}

/// Columns of which each row has at most one that is not zero.
#[derive(Clone, Debug)]
pub(crate) struct Coded<'a> {
    /// The column of each row; `width` for none.
    pub(crate) codes: Values<'a, u32>,
    pub(crate) width: usize,
    /// The row's value in that column, if not 1.
    pub(crate) values: Option<Values<'a>>,
}

impl<'a> Design<'a> {
    /// A design with no terms, not even an intercept.
    pub fn empty() -> Self {
        Self::default()
    }

    /// A design that starts with an intercept.
    pub fn intercept() -> Self {
        Self::empty().constant(INTERCEPT)
    }

    /// Adds a column of ones.
    pub fn constant(self, name: impl Into<String>) -> Self {
        self.push([name], Some(Term::Intercept))
    }

    /// Adds a numeric regressor.
    pub fn column(self, name: impl Into<String>, values: impl Into<Values<'a>>) -> Self {
        self.push([name], Some(Term::Numeric(values.into())))
    }

    /// Adds a factor, with one name for each of its columns. A row's code is the position of its
    /// column, or the number of names for the base level. `slopes` replaces the ones, as in an
    /// interaction with a number.
    pub fn factor(
        self,
        names: impl IntoIterator<Item: Into<String>, IntoIter: ExactSizeIterator>,
        codes: impl Into<Values<'a, u32>>,
        slopes: Option<Values<'a>>,
    ) -> Self {
        let names = names.into_iter();
        let coded = Coded {
            codes: codes.into(),
            width: names.len(),
            values: slopes,
        };
        self.push(names, Some(Term::Coded(coded)))
    }

    /// Adds `values` to the columns of the factor that was added last, at these `codes`. A row
    /// can then be the difference of two levels.
    ///
    /// # Panics
    /// If the last term is not a factor.
    pub fn add_to_factor(
        mut self,
        codes: impl Into<Values<'a, u32>>,
        values: impl Into<Values<'a>>,
    ) -> Self {
        let Some(&(first, Term::Coded(Coded { width, .. }))) = self.terms.last() else {
            panic!("the last term must be a factor");
        };
        let coded = Coded {
            codes: codes.into(),
            width,
            values: Some(values.into()),
        };
        self.terms.push((first, Term::Coded(coded)));
        self
    }

    /// Adds columns of zeros, which keep their parameters' places.
    pub fn zeros(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.push(names, None)
    }

    /// Sets a term whose coefficient is fixed at one.
    pub fn offset(self, values: impl Into<Values<'a>>) -> Self {
        Self {
            offset: Some(values.into()),
            ..self
        }
    }

    /// The name of each column.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    fn push(
        mut self,
        names: impl IntoIterator<Item: Into<String>>,
        term: Option<Term<'a>>,
    ) -> Self {
        self.terms.extend(term.map(|term| (self.names.len(), term)));
        self.names.extend(names.into_iter().map(Into::into));
        self
    }

    /// Each numeric column in use, with its name.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = (&str, &[f64])> {
        let terms = self.terms.iter().filter_map(|(first, term)| match term {
            Term::Numeric(values)
            | Term::Coded(Coded {
                values: Some(values),
                ..
            }) => Some((self.names.get(*first)?.as_str(), &**values)),
            _ => None,
        });
        terms.chain(self.offset.as_deref().map(|offset| ("the offset", offset)))
    }

    /// Each factor, with the name of its first column.
    pub(crate) fn factors(&self) -> impl Iterator<Item = (&str, &Coded<'a>)> {
        self.terms.iter().filter_map(|(first, term)| match term {
            Term::Coded(coded) => Some((self.names.get(*first)?.as_str(), coded)),
            _ => None,
        })
    }
}
