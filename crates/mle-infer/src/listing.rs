//! Plain listings of results, for a quick look. `mle-report` makes proper tables.

use std::fmt::{self, Display, Formatter};

use crate::{Comparison, Derived, Fit, Level, Profile, Surface, TestKind, Tests, Warning};

/// A number with about six digits.
pub(crate) fn number(x: f64) -> String {
    if x == 0.0 || (1e-3..1e6).contains(&x.abs()) {
        format!("{x:.6}")
    } else {
        format!("{x:.4e}")
    }
}

/// Writes named rows of numbers under a heading, and then the warnings. A number that is absent or
/// withheld is a dash.
pub fn write<const N: usize>(
    f: &mut Formatter<'_>,
    (title, columns): (&str, [&str; N]),
    rows: impl IntoIterator<Item = (String, [Option<f64>; N])>,
    warnings: &[Warning],
) -> fmt::Result {
    let cell = |value: Option<f64>| match value {
        Some(value) if value.fract() == 0.0 && value.abs() < 1e15 => value.to_string(),
        Some(value) if !value.is_nan() => number(value),
        _ => "-".to_owned(),
    };
    let rows = (rows.into_iter()).map(|(name, values)| (name, values.map(cell)));
    let heading = (title.to_owned(), columns.map(str::to_owned));
    let lines: Vec<_> = [heading].into_iter().chain(rows).collect();
    let width = lines
        .iter()
        .map(|line| line.0.chars().count())
        .max()
        .unwrap_or(0);
    for (index, (name, cells)) in lines.iter().enumerate() {
        write!(f, "{}{name:width$}", if index > 0 { "\n" } else { "" })?;
        cells.iter().try_for_each(|cell| write!(f, " {cell:>14}"))?;
    }
    (warnings.iter()).try_for_each(|warning| write!(f, "\nwarning: {warning}"))
}

/// The same for estimates with their standard errors and intervals.
pub fn write_estimates(
    f: &mut Formatter<'_>,
    (title, level): (&str, Level),
    rows: impl IntoIterator<Item = (String, [Option<f64>; 4])>,
    warnings: &[Warning],
) -> fmt::Result {
    let [low, high] = ["low", "high"].map(|end| format!("{level} {end}"));
    write(
        f,
        (title, ["estimate", "std. error", &low, &high]),
        rows,
        warnings,
    )
}

impl Display for TestKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Wald => "Wald",
            Self::Lr => "likelihood ratio",
            Self::Lm => "Lagrange multiplier",
            Self::Vuong => "Vuong",
        })
    }
}

impl Display for Tests {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = (self.tests.iter()).map(|own| {
            (
                own.test.to_string(),
                [own.statistic, own.df as f64, own.p_value].map(Some),
            )
        });
        let heading = (&*self.restrictions.join(", "), ["statistic", "df", "p"]);
        write(f, heading, rows, &self.warnings)
    }
}

impl Display for Derived {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let own = &self.uncertainty;
        let values = [self.estimate, own.std_error, own.conf_low, own.conf_high].map(Some);
        write_estimates(
            f,
            ("", self.level),
            [(self.expression.clone(), values)],
            &self.warnings,
        )
    }
}

impl Display for Profile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = self.intervals.iter().map(|own| {
            (
                own.name.clone(),
                [
                    Some(own.estimate),
                    Some(own.std_error),
                    own.conf_low,
                    own.conf_high,
                ],
            )
        });
        write_estimates(f, ("profile", self.level), rows, &self.warnings)
    }
}

impl Display for Surface {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = [&self.x, &self.y].map(|axis| {
            let [first, last] = [axis.values.first(), axis.values.last()].map(|end| end.copied());
            (axis.name.clone(), [Some(axis.estimate), first, last])
        });
        write(
            f,
            ("surface", ["estimate", "from", "to"]),
            rows,
            &self.warnings,
        )
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let models = (self.models.iter()).map(|own| {
            (
                own.file.clone(),
                [Some(own.loglik), Some(own.df as f64), own.aic, own.bic],
            )
        });
        write(f, ("", ["log-likelihood", "df", "AIC", "BIC"]), models, &[])?;
        f.write_str("\n\n")?;
        let tests = self.tests.iter().map(|own| {
            let [first, second] = own.models.map(|model| &self.models[model].file);
            let values = [Some(own.statistic), own.df.map(|df| df as f64), own.p_value];
            (format!("{}: {first}, {second}", own.test), values)
        });
        write(f, ("", ["statistic", "df", "p"]), tests, &self.warnings)
    }
}

/// As its [summary](Fit::summary) with 95% intervals. [`Fit::to_json`] gives what can be loaded again.
impl serde::Serialize for Fit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let summary = self.summary_by_rows(Level::default());
        summary
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}
