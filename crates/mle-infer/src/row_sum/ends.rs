//! Starts that put an equation near its boundary in all rows but those at one end of a column.
//!
//! Where most rows belong at the boundary, those few can make a maximum of their own.

use mle_expr::Graph;

use super::RowSum;
use mle_dist::View;

use crate::Error;
use crate::likelihood::{Incumbent, Start};

/// The columns whose ends promise most are tried, up to this many.
const MOST_COLUMNS: usize = 4;
/// The distinct values at each end of a column among which the best run of rows is sought.
const END_VALUES: usize = 256;
/// How far from the boundary's side the rows at an end are tried: as far as can be, and part way.
const LEVELS: [f64; 3] = [30.0, 1.0, -1.0];
/// The least gain in log-likelihood for which an end is worth a climb, and more than one can have.
const LEAST_GAIN: f64 = 0.01;
const MOST_GAIN: f64 = 25.0;

/// The rows that share a value of a column: their weight, and what they gain at each of the `LEVELS`.
#[derive(Clone, Copy)]
struct Tie {
    value: f64,
    weight: f64,
    gains: [f64; 3],
}

/// The lowest values of a column, and those of its negative, each in increasing order.
struct Column {
    parameter: usize,
    ends: [Vec<Tie>; 2],
}

/// The run of rows at one end that gains most by one of the `LEVELS`.
struct Run {
    gain: f64,
    level: f64,
    centre: f64,
    /// The first value outside it.
    next: f64,
}

impl RowSum<'_> {
    /// The starts for a predictor whose boundary is on the side of `sign`.
    pub(super) fn at_ends(
        &self,
        predictor: usize,
        sign: f64,
        best: &Incumbent<'_>,
    ) -> Result<Vec<Start<'_>>, Error> {
        let sample = self.given.pattern();
        let (Some(intercept), Some(_)) = (
            sample.intercept_of(predictor),
            sample.regressors_of(predictor).next(),
        ) else {
            return Ok(Vec::new());
        };
        // The boundary is about `0.5 / variance` below the top, which a few rows must make up.
        let variance = (best.variance)(intercept);
        let needed = (0.25 / variance - 1.0).max(LEAST_GAIN);
        if needed >= MOST_GAIN {
            return Ok(Vec::new());
        }
        let columns = self.ends_of(predictor, sign, best.values)?;
        let mut columns: Vec<_> = columns
            .iter()
            .map(|own| (own.parameter, own.runs()))
            .collect();
        let promise = |runs: &[Run]| {
            runs.iter()
                .map(|run| run.gain)
                .fold(f64::NEG_INFINITY, f64::max)
        };
        columns.sort_by(|a, b| promise(&b.1).total_cmp(&promise(&a.1)));

        let (own, mut starts) = (sample.parameters_of(predictor), Vec::new());
        for (parameter, runs) in columns.into_iter().take(MOST_COLUMNS) {
            // From a run's centre to the first row outside it, the odds change 50-fold.
            let line = |run: Run| {
                let slope = 4.0 * sign / (run.next - run.centre);
                [-sign * run.level.min(2.0) - slope * run.centre, slope]
            };
            let mut lines: Vec<_> = runs
                .into_iter()
                .filter(|run| run.gain > needed)
                .map(line)
                .collect();
            if variance > 1.0 {
                let [mean, spread] = self.moments_of(predictor, parameter)?;
                lines.extend([-8.0, -2.0, 2.0, 8.0].map(|steepness: f64| {
                    [
                        2.5 * sign * steepness.abs() - steepness * mean / spread,
                        steepness / spread,
                    ]
                }));
            }
            for line in lines
                .into_iter()
                .filter(|line| line.iter().all(|part| part.is_finite()))
            {
                let mut values = vec![0.0; sample.parameters()];
                [values[intercept], values[parameter]] = line;
                self.basis
                    .iter()
                    .for_each(|basis| basis.to_working(&mut values));
                starts.push(Start::Holding(
                    own.iter().map(|&own| (own, values[own])).collect(),
                ));
            }
        }
        Ok(starts)
    }

    /// Both ends of each of a predictor's columns, with their gains at the working parameters `at`.
    fn ends_of(&self, predictor: usize, sign: f64, at: &[f64]) -> Result<Vec<Column>, Error> {
        let (sample, graph, mut at) = (self.given.pattern(), Graph::new(), at.to_vec());
        self.basis.iter().for_each(|basis| basis.to_user(&mut at));
        let row = sample.row(&graph);
        let log_density = |level: f64| {
            let mut predictors = row.all_predictors().to_vec();
            predictors[predictor] = graph.constant(-sign * level);
            (self.likelihood.family()).log_density(&row.with_predictors(&predictors))
        };
        let gains = LEVELS.map(|level| log_density(level) - log_density(-LEVELS[0]));
        let empty = |(parameter, _)| Column {
            parameter,
            ends: Default::default(),
        };
        let mut columns: Vec<_> = sample.regressors_of(predictor).map(empty).collect();
        self.given.for_each_run(|run| {
            let gains = run.evaluate(&gains, &at);
            for (column, (_, values)) in columns.iter_mut().zip(run.regressors_of(predictor)) {
                for (row, &value) in values.iter().enumerate() {
                    let weight = run.weights().map_or(1.0, |weights| weights[row]);
                    let gains = std::array::from_fn(|level| weight * gains[level][row]);
                    for (end, value) in column.ends.iter_mut().zip([value, -value]) {
                        admit(
                            end,
                            Tie {
                                value,
                                weight,
                                gains,
                            },
                        );
                    }
                }
            }
        })?;
        Ok(columns)
    }

    /// The mean and standard deviation of the user's column for a parameter.
    fn moments_of(&self, predictor: usize, parameter: usize) -> Result<[f64; 2], Error> {
        let (rows, graph) = (self.given.view(View::WithoutOffsets), Graph::new());
        let column = rows.pattern().row(&graph).all_predictors()[predictor];
        let unit = crate::vector::unit(parameter, rows.pattern().parameters());
        let [sum, count] = rows.sum_each([column, graph.constant(1.0)], &unit)?;
        let variance = rows.sum((column - sum / count).square(), &unit)? / count;
        Ok([sum / count, variance.sqrt()])
    }
}

/// Adds a row to an end of a column, unless its value is too far in.
fn admit(end: &mut Vec<Tie>, row: Tie) {
    if row.weight == 0.0
        || end
            .get(END_VALUES - 1)
            .is_some_and(|last| last.value < row.value)
    {
        return;
    }
    let place = end.partition_point(|tie| tie.value < row.value);
    match end.get_mut(place).filter(|tie| tie.value == row.value) {
        Some(tie) => {
            tie.weight += row.weight;
            (tie.gains.iter_mut().zip(row.gains)).for_each(|(gain, more)| *gain += more);
        }
        None => {
            end.insert(place, row);
            end.truncate(END_VALUES);
        }
    }
}

impl Column {
    /// The best run at each end for each of the `LEVELS`.
    fn runs(&self) -> Vec<Run> {
        let best = |(end, direction): (&Vec<Tie>, f64), index: usize| {
            let (mut gain, mut sum, mut weight) = (0.0, 0.0, 0.0);
            let runs = end.array_windows().map(|[last, next]| {
                gain += last.gains[index];
                (sum, weight) = (sum + last.weight * last.value, weight + last.weight);
                Run {
                    gain,
                    level: LEVELS[index],
                    centre: direction * if index == 0 { last.value } else { sum / weight },
                    next: direction * next.value,
                }
            });
            runs.filter(|run| run.gain.is_finite())
                .max_by(|a, b| a.gain.total_cmp(&b.gain))
        };
        let ends = self.ends.iter().zip([1.0, -1.0]);
        ends.flat_map(|end| (0..LEVELS.len()).filter_map(move |index| best(end, index)))
            .collect()
    }
}
