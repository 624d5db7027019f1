//! The `[regressors]` and `[outcomes]` of a study's file.

use faer::{Mat, Side};
use mle_data::{Column, Table};
use mle_expr::syntax::Syntax;
use toml::Value;

use super::random::{Purpose, Random};
use super::schema::{Correlated, Correlation, Entries, Place, Source, VariableEntry, in_order};
use crate::Error;
use crate::study::{Stream, StudyError, normals};

/// Columns that are drawn one after another, each from those before it.
pub(super) struct Variables(Vec<Variable>);

struct Variable {
    place: Place,
    names: Vec<String>,
    rule: Rule,
}

enum Rule {
    Expression(Random),
    /// The means, plus a root of the covariance times independent normals.
    Normals {
        means: Vec<f64>,
        root: Mat<f64>,
    },
}

impl Variables {
    pub(super) fn new(entries: &Entries<VariableEntry>, source: &Source) -> Result<Self, Error> {
        let variables = in_order(entries).into_iter().map(|(key, value)| {
            let place = source.at(key.span());
            let names: Vec<_> = key
                .get_ref()
                .split(',')
                .map(|name| name.trim().to_owned())
                .collect();
            let rule = Rule::new(&names, value).map_err(|error| place.blame(error))?;
            Ok::<_, Error>(Variable { place, names, rule })
        });
        Ok(Self(variables.collect::<Result<_, _>>()?))
    }

    /// The number of columns.
    pub(super) fn width(&self) -> usize {
        self.0.iter().map(|variable| variable.names.len()).sum()
    }

    /// The table with these columns added.
    pub(super) fn draw(
        &self,
        mut table: Table,
        purpose: Purpose,
        rng: &mut Stream,
    ) -> Result<Table, Error> {
        for Variable { place, names, rule } in &self.0 {
            let columns = rule.draw(names, &table, purpose, rng);
            let extended =
                columns.and_then(|columns| Ok(columns.into_iter().try_fold(table, add)?));
            table = extended.map_err(|error| place.blame(error))?;
        }
        Ok(table)
    }
}

/// The table with one more column, whose name must be new.
pub(super) fn add(table: Table, column: Column) -> Result<Table, StudyError> {
    if table.header().iter().any(|name| name == column.name()) {
        return Err(StudyError::Repeated {
            what: "column",
            name: column.name().to_owned(),
        });
    }
    Ok(table.with_column(column))
}

impl Rule {
    fn new(names: &[String], value: &Value) -> Result<Self, Error> {
        let expression = |text: &str| Ok(Self::Expression(Random::new(&Syntax::parse(text)?)?));
        match (value, names.len()) {
            _ if names.iter().any(String::is_empty) => Err(StudyError::invalid("a name is empty").into()),
            (Value::String(text), 1) => expression(text),
            (Value::Integer(number), 1) => expression(&number.to_string()),
            (Value::Float(number), 1) => expression(&format!("{number:e}")),
            (Value::Table(_), 2..) => {
                let read = value.clone().try_into();
                let entry = read.map_err(|error: toml::de::Error| StudyError::invalid(error.message()))?;
                Ok(Self::normals(entry, names.len())?)
            }
            _ => Err(StudyError::invalid(
                r#"a variable is written x = "normal(0, 1)", and correlated normals "a, b" = { correlation = 0.5 }"#,
            )
            .into()),
        }
    }

    fn normals(entry: Correlated, count: usize) -> Result<Self, StudyError> {
        let means = entry.mean.unwrap_or_else(|| vec![0.0; count]);
        let sds = entry.sd.unwrap_or_else(|| vec![1.0; count]);
        if means.len() != count || !means.iter().all(|mean| mean.is_finite()) {
            return Err(StudyError::invalid(format!(
                "`mean` needs {count} finite numbers"
            )));
        } else if sds.len() != count || !sds.iter().all(|&sd| sd > 0.0 && sd.is_finite()) {
            return Err(StudyError::invalid(format!(
                "`sd` needs {count} numbers above zero"
            )));
        }
        let correlation = match entry.correlation {
            Correlation::Common(common) => {
                Mat::from_fn(count, count, |i, j| if i == j { 1.0 } else { common })
            }
            Correlation::Matrix(rows)
                if rows.len() == count && rows.iter().all(|row| row.len() == count) =>
            {
                Mat::from_fn(count, count, |i, j| rows[i][j])
            }
            Correlation::Matrix(_) => {
                return Err(StudyError::invalid(format!(
                    "`correlation` needs {count} rows of {count} numbers"
                )));
            }
        };
        let is_symmetric = correlation == correlation.transpose()
            && (0..count).all(|i| correlation[(i, i)] == 1.0);
        let factor = correlation.llt(Side::Lower).ok().filter(|_| is_symmetric).ok_or_else(|| {
            StudyError::invalid("`correlation` must be symmetric and positive definite, with ones on its diagonal")
        })?;
        let root = Mat::from_fn(count, count, |i, j| {
            if j <= i {
                sds[i] * factor.L()[(i, j)]
            } else {
                0.0
            }
        });
        Ok(Self::Normals { means, root })
    }

    fn draw(
        &self,
        names: &[String],
        table: &Table,
        purpose: Purpose,
        rng: &mut Stream,
    ) -> Result<Vec<Column>, Error> {
        Ok(match self {
            Self::Expression(random) => {
                vec![Column::new(
                    &names[0],
                    random.draw(table, purpose, rng)?.values().clone(),
                )]
            }
            Self::Normals { means, root } => {
                let mut columns: Vec<_> =
                    means.iter().map(|&mean| vec![mean; table.rows()]).collect();
                for j in 0..means.len() {
                    let shocks = normals(rng, table.rows(), 0.0, 1.0);
                    for (i, column) in columns.iter_mut().enumerate().skip(j) {
                        let multiple = root[(i, j)];
                        (column.iter_mut().zip(&shocks))
                            .for_each(|(x, shock)| *x += multiple * shock);
                    }
                }
                (names.iter().zip(columns))
                    .map(|(name, values)| Column::numbers(name, values))
                    .collect()
            }
        })
    }
}
