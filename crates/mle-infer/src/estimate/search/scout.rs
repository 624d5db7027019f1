//! Starting values for a family that has no rule for them.

use mle_dist::Start;
use mle_expr::Graph;
use mle_optim::Objective;

use crate::estimate::problem::Problem;

/// About the number of rows on which starts are compared.
const ROWS: usize = 1024;
/// Levels at which a probability, a scale or a number of degrees of freedom is valid.
const BASES: [f64; 4] = [0.0, 0.5, 1.0, 5.0];
/// A start whose log-density is below this in the average row is far from anything.
const HOPELESS: f64 = -1e3;

impl Problem<'_> {
    /// Whether the family leaves every starting value at zero.
    pub(in crate::estimate) fn lacks_start(&self) -> bool {
        let graph = Graph::new();
        let row = self.working.sample().row(&graph);
        self.working.family().start(&row).is_empty()
    }

    /// About this many of the rows.
    pub(super) fn thinned_to(&self, rows: usize) -> Self {
        let sample = self.working.sample();
        Self {
            pilot_stride: 1,
            ..self.over(sample.thinned(sample.rows() / rows))
        }
    }

    /// Whether there is no sense in climbing from a point.
    pub(super) fn is_hopeless(&self, point: &[f64]) -> bool {
        let (some, graph) = (self.thinned_to(ROWS), Graph::new());
        let sample = some.working.sample();
        let count = match sample.weights() {
            Some(_) => sample.sum(graph.constant(1.0), &[]),
            None => sample.rows() as f64,
        };
        let value = some.value(point);
        !value.is_finite() || value < HOPELESS * count
    }

    /// The best start in which each equation has one value in all rows: a small number, or the
    /// mean or spread of one of the columns. The equations take turns to choose.
    pub(super) fn scout(&self) -> Option<Vec<f64>> {
        let (some, graph) = (self.thinned_to(ROWS), Graph::new());
        let (levels, count) = (some.levels(), self.working.sample().predictors());
        let point = |levels: &[f64]| {
            let rules: Vec<_> = levels.iter().copied().map(Start::At).collect();
            self.start_from(&rules, &graph)
        };
        let height = |levels: &[f64]| {
            let value = some.value(&point(levels));
            if value.is_finite() {
                value
            } else {
                f64::NEG_INFINITY
            }
        };
        let improve = |base: f64| {
            let mut best = vec![base; count];
            let mut highest = height(&best);
            for _ in 0..4 {
                let before = highest;
                for (predictor, &level) in
                    (0..count).flat_map(|p| levels.iter().map(move |l| (p, l)))
                {
                    let kept = std::mem::replace(&mut best[predictor], level);
                    match height(&best) {
                        value if value > highest => highest = value,
                        _ => best[predictor] = kept,
                    }
                }
                if highest == before {
                    break;
                }
            }
            (highest, best)
        };
        let mut found = BASES.map(improve);
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let starts = found.iter().filter(|(value, _)| value.is_finite());
        starts.map(|(_, levels)| point(levels)).find(|start| {
            let at = self.slope(start);
            at.value.is_finite() && at.gradient.iter().all(|slope| slope.is_finite())
        })
    }

    /// The values worth trying for an equation.
    fn levels(&self) -> Vec<f64> {
        let (sample, graph) = (self.working.sample(), Graph::new());
        let mut levels = vec![-1.0, -0.1, 0.1, 0.5, 1.0, 2.0, 10.0];
        let (row, count) = (sample.row(&graph), sample.sum(graph.constant(1.0), &[]));
        for column in sample
            .shape()
            .roles
            .iter()
            .filter_map(|role| row.column(role))
        {
            let mean = sample.sum(column, &[]) / count;
            let variance = sample.sum((column - mean).square(), &[]) / count;
            for size in [mean, variance.sqrt(), variance] {
                levels.extend([size, size.ln(), size.recip()]);
            }
        }
        levels.retain(|level| level.is_finite());
        levels
    }
}
