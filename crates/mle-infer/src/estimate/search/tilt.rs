//! Starts that put an equation near its boundary in all rows but those at one end of a column.
//!
//! Where most rows belong at the boundary, those few can make a maximum of their own.

use mle_expr::Graph;

use super::elsewhere::Hold;
use crate::estimate::problem::Problem;

/// The most columns of an equation whose two ends are looked at.
const MOST_TILTED: usize = 4;
/// Past this many rows, a dozen more climbs cost too much for what a few rows could add.
const MOST_ROWS: usize = 200_000;
/// How far from the boundary's side the rows at an end are tried: as far as can be, and part way.
const LEVELS: [f64; 3] = [30.0, 1.0, -1.0];
/// The least gain in log-likelihood for which an end is worth a climb, and more than one can have.
const LEAST_GAIN: f64 = 0.01;
const MOST_GAIN: f64 = 25.0;

impl Problem<'_> {
    /// The tilts of a predictor whose boundary is on the side of `sign`, near the working
    /// parameters `at`, where its intercept has this `variance`.
    pub(super) fn tilts(
        &self,
        predictor: usize,
        sign: f64,
        at: &[f64],
        variance: f64,
    ) -> Vec<Hold> {
        // The boundary is about `0.5 / variance` below the top, which a few rows must make up.
        let needed = (0.25 / variance - 1.0).max(LEAST_GAIN);
        let (sample, gram) = (self.working.sample(), &self.basis.gram);
        let Some(ones) = sample
            .intercept_of(predictor)
            .filter(|_| needed < MOST_GAIN && sample.rows() <= MOST_ROWS)
        else {
            return Vec::new();
        };
        let (own, mut holds) = (sample.parameters_of(predictor), Vec::new());
        for column in self.slopes_of(predictor).into_iter().take(MOST_TILTED) {
            let [mean, square] =
                [ones, column].map(|other| gram[(other, column)] / gram[(ones, ones)]);
            let by_moments = [-8.0, -2.0, 2.0, 8.0].map(|steepness: f64| {
                let slope = steepness / (square - mean * mean).sqrt();
                [2.5 * sign * steepness.abs() - slope * mean, slope]
            });
            let lines = (by_moments.into_iter().filter(|_| variance > 1.0)).chain(self.best_ends(
                [predictor, column],
                sign,
                at,
                needed,
            ));
            for [intercept, slope] in lines.filter(|line| line.iter().all(|part| part.is_finite()))
            {
                let value = |parameter| match parameter {
                    _ if parameter == ones => intercept,
                    _ => slope * f64::from(parameter == column),
                };
                holds.push(own.iter().map(|&own| (own, value(own))).collect());
            }
        }
        holds
    }

    /// For each end of a column and each of the `LEVELS`, the intercept and slope that bring there
    /// the run of rows that gains most by it, if that is more than `needed`.
    fn best_ends(
        &self,
        [predictor, column]: [usize; 2],
        sign: f64,
        at: &[f64],
        needed: f64,
    ) -> Vec<[f64; 2]> {
        let (sample, graph) = (self.working.sample(), Graph::new());
        if sample.is_streamed() {
            return Vec::new();
        }
        let row = sample.row(&graph);
        let places = self.column_of(predictor, column);
        let log_density = |level: f64| {
            let mut predictors = row.all_predictors().to_vec();
            predictors[predictor] = graph.constant(-sign * level);
            (self.working.family()).log_density(&row.with_predictors(&predictors))
        };
        let gains = LEVELS.map(|level| log_density(level) - log_density(-LEVELS[0]));
        let weight = |row: usize| sample.weights().map_or(1.0, |weights| weights[row]);
        let mut order: Vec<_> = (0..places.len()).filter(|&row| weight(row) > 0.0).collect();
        order.sort_unstable_by(|&a, &b| places[a].total_cmp(&places[b]));

        let mut lines = Vec::new();
        for (level, gains) in LEVELS.into_iter().zip(sample.evaluate(&gains, at)) {
            for _ in ["lowest first", "highest first"] {
                let (mut gain, mut sum, mut best) = (0.0, 0.0, (needed, None));
                for (count, &[inner, outer]) in (1..).zip(order.array_windows()) {
                    (gain, sum) = (gain + weight(inner) * gains[inner], sum + places[inner]);
                    if gain > best.0 && places[inner] != places[outer] {
                        let centre = if level == LEVELS[0] {
                            places[inner]
                        } else {
                            sum / f64::from(count)
                        };
                        best = (gain, Some((centre, places[outer])));
                    }
                }
                // From the run's centre to the first row outside it, the odds change 50-fold.
                lines.extend(best.1.map(|(centre, outside)| {
                    let slope = 4.0 * sign / (outside - centre);
                    [-sign * level.min(2.0) - slope * centre, slope]
                }));
                order.reverse();
            }
        }
        lines
    }
}
