//! Starting values: from the family's rule for each predictor, or by a search if it has none.

use std::sync::Arc;

use mle_dist::{Equation, Family, Order, Row, Shape, Start as Rule};
use mle_expr::{Expr, Graph};
use mle_optim::linalg::Cholesky;

use super::{RowSum, compact};
use crate::Error;
use crate::likelihood::{LogLikelihood, Shared, Start};

/// A start whose log-density is below this in the average row is far from anything.
const HOPELESS: f64 = -1e3;
/// About the number of rows on which constant predictors are compared.
const SEARCHED_ROWS: usize = 256;
/// Levels at which a probability, a scale or a number of degrees of freedom is valid.
const VALID_LEVELS: [f64; 4] = [0.0, 0.5, 1.0, 5.0];

/// A family with its [rough log-density](Family::rough_log_density) in place of its own.
struct Rough(Arc<dyn Family>);

impl Family for Rough {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        self.0.equations(shape)
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        (self.0.rough_log_density(row)).unwrap_or_else(|| self.0.log_density(row))
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        self.0.informs(row, predictor)
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Rule<'g>> {
        self.0.start(row)
    }
}

impl RowSum<'_> {
    pub(super) fn first_start(&self) -> Result<Start<'_>, Error> {
        if let Some(start) = self.starts_of_classes(true)?.pop() {
            return Ok(start);
        }
        let (graph, family) = (Graph::new(), self.likelihood.family());
        let row = self.pattern().row(&graph);
        if family.rough_log_density(&row).is_some() {
            let rough = self.with_family(Rough(Arc::clone(family)));
            return Ok(Start::MaximumOf(Shared::new(rough)));
        }
        let rules = family.start(&row);
        let start = self.by_rules(&rules, &graph)?;
        let is_hopeless = || -> Result<bool, Error> {
            let value = self.evaluate(&start, Order::Value)?.value;
            Ok(!value.is_finite() || value < HOPELESS * self.observations()?)
        };
        let searched = (rules.is_empty() && is_hopeless()?).then(|| self.best_constants());
        Ok(Start::At(searched.transpose()?.flatten().unwrap_or(start)))
    }

    /// The parameters that these rules give, one for each predictor in order.
    fn by_rules<'g>(&'g self, rules: &[Rule<'g>], graph: &'g Graph) -> Result<Vec<f64>, Error> {
        let (sample, row) = (self.pattern(), self.pattern().row(graph));
        let mut values = vec![0.0; sample.parameters()];
        for (index, (&rule, &predictor)) in rules.iter().zip(row.all_predictors()).enumerate() {
            let informs = self.likelihood.family().informs(&row, index);
            let used = informs.unwrap_or(graph.constant(1.0));
            let within = |value| used.select(value, 0.0);
            let average = |value| -> Result<f64, Error> {
                let [sum, count] = self.rows.sum_each([within(value), used], &values)?;
                Ok(sum / count)
            };
            let is_intercept_alone =
                || sample.intercept_of(index).is_some() && sample.parameters_of(index).len() == 1;
            let mut rule = rule;
            while let Rule::Given([first, second], choose) = rule {
                let parts = [within(first), within(second), used];
                let [first, second, count] = self.rows.sum_each(parts, &values)?;
                rule = choose(&row, [first / count, second / count]);
            }
            let level = match rule {
                Rule::Given(..) => unreachable!("the loop has resolved it"),
                Rule::Regress(target) if is_intercept_alone() => average(target)?,
                Rule::Regress(target) => {
                    self.regress(index, target - predictor, used, &mut values)?;
                    continue;
                }
                Rule::Level(value, link) => link(average(value)?),
                Rule::At(level) => level,
            };
            let level = if level.is_finite() { level } else { 0.0 };
            match (sample.intercept_of(index), sample.offset_of(index)) {
                (Some(intercept), None) => values[intercept] = level,
                (None, None) if level == 0.0 => {}
                (Some(intercept), Some(_)) => values[intercept] = level - average(predictor)?,
                _ => self.regress(index, level - predictor, used, &mut values)?,
            }
        }
        Ok(values)
    }

    /// Adds to `values` the least-squares fit of `residual` on a predictor's columns, in the `used` rows.
    fn regress<'g>(
        &self,
        predictor: usize,
        residual: Expr<'g>,
        used: Expr<'g>,
        values: &mut [f64],
    ) -> Result<(), Error> {
        let zero = residual.graph().constant(0.0);
        let own = |index, value| if index == predictor { value } else { zero };
        let kernel = self.pattern().kernel_of_parts(
            zero,
            Order::Hessian,
            |a| own(a, used.select(residual, 0.0)),
            |a, b| own(a, own(b, used)),
        );
        let sums = compact::total_over(&self.rows, &kernel, values)?;
        let mut columns = self.pattern().parameters_of(predictor);
        // A collinear column is all zeros in the working basis.
        columns.retain(|&index| sums.hessian[(index, index)] > 0.0);
        if let Some(factor) = Cholesky::of_scaled(&sums.hessian.select(&columns), 1.0) {
            let moments: Vec<_> = columns.iter().map(|&index| sums.gradient[index]).collect();
            let slopes = columns.iter().zip(factor.solve(&moments));
            for (&index, slope) in slopes.filter(|(_, slope)| slope.is_finite()) {
                values[index] += slope;
            }
        }
        Ok(())
    }

    /// The best start in which each predictor has one value in all rows: a small number, or the
    /// mean or spread of one of the columns. It is found by coordinate search.
    pub(super) fn best_constants(&self) -> Result<Option<Vec<f64>>, Error> {
        let (some, graph) = (self.bounded(SEARCHED_ROWS)?, Graph::new());
        let (levels, count) = (some.plausible_levels()?, self.pattern().predictors());
        let point = |levels: &[f64]| {
            let rules: Vec<_> = levels.iter().copied().map(Rule::At).collect();
            some.by_rules(&rules, &graph)
        };
        let height = |levels: &[f64]| -> Result<f64, Error> {
            let value = some.evaluate(&point(levels)?, Order::Value)?.value;
            Ok(if value.is_finite() {
                value
            } else {
                f64::NEG_INFINITY
            })
        };
        let mut found = Vec::new();
        for level in VALID_LEVELS {
            let mut best = vec![level; count];
            let mut highest = height(&best)?;
            for _ in 0..4 {
                let before = highest;
                for (predictor, &level) in
                    (0..count).flat_map(|p| levels.iter().map(move |l| (p, l)))
                {
                    let kept = std::mem::replace(&mut best[predictor], level);
                    match height(&best)? {
                        value if value > highest => highest = value,
                        _ => best[predictor] = kept,
                    }
                }
                if highest == before {
                    break;
                }
            }
            found.extend(highest.is_finite().then_some((highest, best)));
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, levels) in found {
            let start = point(&levels)?;
            let at = self.evaluate(&start, Order::Gradient)?;
            if at.value.is_finite() && at.gradient.iter().all(|slope| slope.is_finite()) {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    /// The values worth trying for a predictor.
    fn plausible_levels(&self) -> Result<Vec<f64>, Error> {
        let (graph, count) = (Graph::new(), self.observations()?);
        let mut levels = vec![-1.0, -0.1, 0.1, 0.5, 1.0, 2.0, 10.0];
        let (row, roles) = (self.pattern().row(&graph), &self.pattern().shape().roles);
        for column in roles.iter().filter_map(|role| row.column(role)) {
            let mean = self.rows.sum(column, &[])? / count;
            let variance = self.rows.sum((column - mean).square(), &[])? / count;
            for size in [mean, variance.sqrt(), variance] {
                levels.extend([size, size.ln(), size.recip()]);
            }
        }
        levels.retain(|level| level.is_finite());
        Ok(levels)
    }
}
