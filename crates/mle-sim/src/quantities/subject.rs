//! A quantity joined to the rows of its fit, and what those rows say about a scenario.

use mle_data::{Buffer, Level, Table, Values, Weighted, Weights};
use mle_dist::{Regressors, Role};
use mle_expr::Syntax;
use mle_infer::setting::QUANTITY;
use mle_infer::{Extras, Fit, LongForm, Warning, WarningCode, Weighting};

use super::QuantityError;
use super::columns::{complete_rows, fitted_rows, label_of};
use super::error::listed;
use super::measure::{self, Measure};
use super::population::Over;
use super::scenario::{Frozen, Setting, Target, To, Value};
use super::variables::Variable;
use crate::Error;
use crate::memory::Job;

/// A quantity joined to the rows of its fit.
pub(super) struct Subject<'f> {
    pub measure: Measure<'f>,
    pub variables: Vec<Variable>,
    pub table: Table,
    pub long: Option<&'f LongForm>,
    pub over: Over,
}

impl<'f> Subject<'f> {
    /// `by` is a column of groups, to load besides those of the model and the quantity.
    pub fn new(
        fit: &'f Fit,
        quantity: Option<&str>,
        by: Option<&str>,
        whole: Option<&Table>,
        over: Over,
    ) -> Result<Self, Error> {
        let written = measure::parse(quantity)?;
        let names: Vec<_> = written
            .names()
            .into_iter()
            .filter(|_| quantity.is_some())
            .collect();
        let others = Extras {
            names: &names,
            codes: by.as_slice(),
        };
        let has_trials = fit.model().given().iter().any(|own| own.0 == Role::Trials);
        if over == Over::Trials && !has_trials {
            return Err(QuantityError::NoTrials.into());
        }
        Job::Averages.require(fit, fit.frame_with(others)?.table())?;
        let table = fitted_rows(fit, others, whole)?;
        let measure = Measure::new(fit, written, &table)?;
        Ok(Self {
            variables: Variable::all(&measure, &table)?,
            long: fit.layout().long_form(),
            measure,
            table,
            over,
        })
    }

    /// The column of trials, if the model has one.
    fn trials(&self) -> Option<&'f str> {
        let mut given = measure::given_columns(self.measure.fit);
        given.find_map(|(role, name)| (*role == Role::Trials).then_some(name))
    }

    /// Whether an average over trials is not that over rows.
    pub fn trials_differ(&self) -> bool {
        let variable = (self.variables.iter()).find(|own| Some(own.name()) == self.trials());
        variable
            .map(Variable::range)
            .is_some_and(|(low, high)| low < high)
    }

    /// What each of some of the fit's rows counts for in an average, unless all are equal.
    pub fn weights(&self, table: &Table) -> Result<Option<Buffer>, Error> {
        let trials = self.trials().filter(|_| self.over == Over::Trials);
        let mut product: Option<Buffer> = None;
        for name in self
            .measure
            .fit
            .model()
            .weight_column()
            .into_iter()
            .chain(trials)
        {
            if let Values::Numbers(own) | Values::Logical(own) = table.column(name)?.values() {
                product = Some(match product {
                    Some(other) => own.iter().zip(&*other).map(|(a, b)| a * b).collect(),
                    None => own.clone(),
                });
            }
        }
        Ok(product)
    }

    fn meaning<'w>(&self, weights: Option<&'w [f64]>) -> Weights<'w> {
        match (weights, self.measure.fit.covariance().weighting) {
            (None, _) => Weights::Equal,
            (Some(weights), Weighting::Frequency) => Weights::Frequency(weights),
            (Some(weights), Weighting::Sampling) => Weights::Sampling(weights),
        }
    }

    /// An expression with the weighted statistics of the fit's rows.
    pub fn frozen(&self, syntax: Syntax) -> Result<Frozen, Error> {
        let weights = self.weights(&self.table)?;
        Frozen::new(syntax, &self.table, self.meaning(weights.as_deref()))
    }

    /// The alternatives that each have their own value of a variable; none for most variables.
    pub fn alternatives_of(&self, variable: &Variable) -> &'f [String] {
        let layout = self.measure.fit.layout();
        let uses = |is_attribute: bool| {
            let equations = self.measure.equations.iter();
            let equations =
                equations.filter(|own| (own.regressors == Regressors::Attributes) == is_attribute);
            equations
                .filter_map(|own| layout.recipe_of(own))
                .any(|recipe| recipe.usage(variable.name()).any())
        };
        let varies = |long: &&LongForm| {
            long.alt() != Some(variable.name())
                && layout
                    .choosers(&self.table)
                    .ok()
                    .flatten()
                    .is_some_and(|choosers| {
                        choosers.table(&self.table, &[variable.name()]).is_err()
                    })
        };
        let long = self
            .long
            .filter(|_| uses(true) && !uses(false))
            .filter(varies);
        long.map_or(&[], |long| long.outcomes().0)
    }

    /// A value in each bin, if the model uses a variable only through one `cut()`.
    pub fn bins(&self, variable: &Variable) -> Option<Vec<Level>> {
        let (name, usage) = (variable.name(), variable.usage);
        let recipes = self.measure.recipes().filter(|own| own.usage(name).any());
        let mut each = recipes.map(|recipe| recipe.bins(name, &self.table));
        let first = each.next().filter(|_| !usage.plain && !usage.curved)?;
        first.clone().filter(|_| each.all(|other| other == first))
    }

    /// Every variable that can be changed, with an attribute once for each alternative.
    pub fn targets(&self) -> Vec<Target<'_>> {
        let is_alt = |variable: &Variable| {
            self.long
                .is_some_and(|long| long.alt() == Some(variable.name()))
        };
        let is_count = |own: &Variable| {
            let precisions = self.measure.fit.model().spec().precision_weights.as_deref();
            !own.matters && [self.trials(), precisions].contains(&Some(own.name()))
        };
        let variables = (self.variables.iter())
            .filter(|own| !is_alt(own) && !is_count(own) && !own.is_absorbed);
        variables
            .flat_map(|variable| {
                self.each_alternative(Target {
                    variable,
                    alternative: None,
                })
            })
            .collect()
    }

    /// The target itself, or its share for each alternative if it is a whole attribute.
    pub fn each_alternative<'v>(&'v self, target: Target<'v>) -> Vec<Target<'v>> {
        let names = self
            .alternatives_of(target.variable)
            .iter()
            .map(String::as_str);
        match names.len() == 0 || target.alternative.is_some() {
            true => vec![target],
            false => names
                .enumerate()
                .map(|own| Target {
                    alternative: Some(own),
                    ..target
                })
                .collect(),
        }
    }

    /// A weighted statistic of a numeric target in some of the fit's rows.
    pub fn statistic_in<T>(
        &self,
        table: &Table,
        target: Target<'_>,
        statistic: impl FnOnce(&Weighted<'_>) -> T,
    ) -> Result<T, Error> {
        let choosers = self.measure.fit.layout().choosers(table)?;
        let counts = |row| match (&choosers, target.alternative) {
            (None, _) => true,
            (Some(choosers), Some((own, _))) => {
                choosers.row(choosers.of_row(row), own) == Some(row)
            }
            (Some(choosers), None) => choosers.first_row(choosers.of_row(row)) == row,
        };
        let is_attribute =
            target.alternative.is_none() && !self.alternatives_of(target.variable).is_empty();
        let column = table.column(target.variable.name())?;
        let values = column.as_numbers().unwrap_or_default().iter().enumerate();
        let values: Vec<_> = values
            .map(|(row, &x)| {
                if is_attribute || counts(row) {
                    x
                } else {
                    f64::NAN
                }
            })
            .collect();
        let weights = self.weights(table)?.filter(|_| !values.is_empty());
        let weights = self.meaning(weights.as_deref());
        Ok(statistic(&Weighted::new(&values, weights)))
    }

    /// The data's description of a target, or else its name.
    pub fn label(&self, target: Target<'_>) -> String {
        let label = label_of(&self.table, target.variable.name());
        target
            .alternative
            .map_or_else(|| label.clone(), |(_, own)| format!("{label}[{own}]"))
    }

    /// A finite number or a date, written out or as `mean`, `median`, `min`, `max` or a
    /// percentile such as `p25`.
    pub fn number(&self, target: Target<'_>, text: &str) -> Option<f64> {
        super::finite(match text {
            "mean" => self.statistic_in(&self.table, target, |x| x.mean()).ok()?,
            "median" => self
                .statistic_in(&self.table, target, |x| x.median())
                .ok()?,
            _ if let Some(share) = percentile(text) => {
                (self.statistic_in(&self.table, target, |x| x.quantiles(&[share])[0])).ok()?
            }
            "min" => target.variable.range().0,
            "max" => target.variable.range().1,
            _ if target.variable.column.is_date() => {
                mle_data::Date::parse(text.trim_matches(['"', '\'']))?.days
            }
            _ => text.parse().ok()?,
        })
    }

    /// Refuses a setting that the model is silent on, and warns of those that it says little about.
    pub fn vet<'s, 'v: 's>(
        &self,
        settings: impl IntoIterator<Item = &'s Setting<'v>>,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), Error> {
        let mut outside: Vec<(&Variable, (f64, f64), Vec<String>)> = Vec::new();
        let settings = Vec::from_iter(settings);
        for setting in &settings {
            let variable = setting.target.variable;
            // Others may keep the dependence that explains it, as a full set of dummies does.
            let is_partner = |other: &&Setting<'_>| {
                let other = other.target.variable;
                other.is_confounded && other.name() != variable.name()
            };
            if variable.is_left_out() && !settings.iter().any(is_partner) {
                return Err(QuantityError::NotEstimated {
                    variable: variable.name().to_owned(),
                }
                .into());
            }
            let known = outside
                .iter()
                .position(|(own, ..)| own.name() == variable.name());
            let at = known.unwrap_or_else(|| {
                warnings.extend(self.caveat(variable));
                outside.push((variable, variable.range(), Vec::new()));
                outside.len() - 1
            });
            let (_, (low, high), values) = &mut outside[at];
            let is_outside = |x: &f64| x < low || x > high;
            let strays = match &setting.to {
                To::Number(number) => is_outside(number),
                To::Level(_) => false,
                To::Formula(formula) => formula.values(&self.table)?.iter().any(is_outside),
            };
            values.extend(strays.then(|| match &setting.to {
                To::Formula(formula) => format!("{} in some rows", formula.syntax),
                _ => setting.value().to_string(),
            }));
        }
        for (variable, (low, high), values) in outside
            .into_iter()
            .filter(|(.., values)| !values.is_empty())
        {
            let range = [low, high];
            let (name, low, high) = (variable.name(), Value::Number(low), Value::Number(high));
            let message = format!(
                "`{name}` = {} lies outside the data, where it runs from {low} to {high}; the model is extrapolating",
                listed(values).replace('`', "")
            );
            warnings.push(
                Warning::new(WarningCode::OutsideRange, message)
                    .columns([name])
                    .values(&range),
            );
        }
        Ok(())
    }

    /// Why changing a variable may not show what its user expects.
    pub fn caveat(&self, variable: &Variable) -> Option<Warning> {
        let name = variable.name();
        if !variable.matters {
            let message = format!(
                "the quantity does not depend on `{name}`, which acts on another part of the model; {QUANTITY} can show what it does"
            );
            return Some(Warning::new(WarningCode::NoEffect, message).columns([name]));
        }
        let link = match (variable.is_partly_left_out(), variable.is_confounded) {
            (true, _) => "enters",
            (false, true) => "helps to explain",
            (false, false) => return None,
        };
        let message = format!(
            "`{name}` {link} a term that is omitted as collinear, so the data cannot tell all of its effect from that of other terms"
        );
        Some(Warning::new(WarningCode::Collinear, message).columns([name]))
    }

    /// The rows that have every value that the quantity needs, but for those that are `fixed`.
    pub fn complete(&self, fixed: &[&str], warnings: &mut Vec<Warning>) -> Result<Table, Error> {
        let mut gaps = self.measure.needs();
        gaps.retain(|name| {
            !fixed.contains(name)
                && self
                    .table
                    .categories(name)
                    .is_ok_and(|column| column.missing() > 0)
        });
        gaps.sort_unstable();
        gaps.dedup();
        let Some(mut keep) = complete_rows(&self.table, &gaps)? else {
            return Ok(self.table.clone());
        };
        if let Some(long) = self.long {
            long.keep_whole_choosers(&self.table, &mut keep)?;
        }
        let (table, columns) = (self.table.clone().filter(&keep), listed(&gaps));
        if table.rows() == 0 {
            return Err(QuantityError::NoRows { columns }.into());
        }
        let message = format!(
            "{} of the {} rows lack a usable value in {columns}, so the averages are over the other {}",
            keep.len() - table.rows(),
            keep.len(),
            table.rows()
        );
        warnings.push(
            Warning::new(WarningCode::DroppedRows, message)
                .columns(gaps)
                .share(keep.len() - table.rows(), keep.len()),
        );
        Ok(table)
    }
}

/// The share that a text such as `p25` stands for.
fn percentile(text: &str) -> Option<f64> {
    let percent: f64 = text.strip_prefix('p')?.parse().ok()?;
    (0.0..=100.0).contains(&percent).then_some(percent / 100.0)
}
