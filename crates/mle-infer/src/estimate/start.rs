//! Starting values, from the family's rule for each predictor.

use mle_dist::{Kernel, Order, Sample, Start};
use mle_expr::{Expr, Graph};
use mle_optim::linalg::{Cholesky, Symmetric};
use mle_optim::{Curvature, Newton, Objective, Search};

use super::compact;
use super::problem::Problem;

/// A family's [rough log-density](mle_dist::Family::rough_log_density), in a problem's coordinates.
struct Rough<'p, 'a> {
    problem: &'p Problem<'a>,
    sample: Sample<'a>,
    kernel: Kernel,
}

impl Objective for Rough<'_, '_> {
    fn dimension(&self) -> usize {
        self.problem.dimension()
    }

    fn value(&self, coordinates: &[f64]) -> f64 {
        self.compact_curvature(coordinates).value
    }

    fn curvature(&self, coordinates: &[f64]) -> Curvature {
        self.compact_curvature(coordinates).convert()
    }

    fn compact_curvature(&self, coordinates: &[f64]) -> Curvature<Symmetric> {
        let at = self.problem.space.point(coordinates);
        self.problem
            .reduce(compact::total(&self.sample, &self.kernel, &at))
    }
}

impl Problem<'_> {
    /// The coordinates of the family's own starting values.
    pub(crate) fn start(&self) -> Vec<f64> {
        let (graph, family) = (Graph::new(), self.working.family());
        let row = self.working.sample().row(&graph);
        let start = self.start_from(&family.start(&row), &graph);
        let refined = family.rough_log_density(&row).and_then(|rough| {
            let sample = self.working.sample().thinned(self.pilot_stride);
            let rough = Rough {
                kernel: sample.kernel(rough, Order::Hessian),
                problem: self,
                sample,
            };
            let search = Search::from(start.clone())
                .tolerance(0.01)
                .max_iterations(8);
            Newton::default().maximize_compact(&rough, &search).ok()
        });
        refined.map_or(start, |outcome| outcome.point)
    }

    /// The coordinates that these rules give, one for each predictor in order.
    pub(crate) fn start_from<'g>(&'g self, rules: &[Start<'g>], graph: &'g Graph) -> Vec<f64> {
        let sample = self.working.sample().thinned(self.pilot_stride);
        let row = self.working.sample().row(graph);
        let mut working = vec![0.0; sample.parameters()];
        for (index, (&rule, &predictor)) in rules.iter().zip(row.all_predictors()).enumerate() {
            let used = self
                .working
                .family()
                .informs(&row, index)
                .unwrap_or(graph.constant(1.0));
            let within = |value| used.select(value, 0.0);
            let average = |value| {
                let [sum, count] = sample.sum_each([within(value), used], &working);
                sum / count
            };
            let is_intercept_alone =
                || sample.intercept_of(index).is_some() && sample.parameters_of(index).len() == 1;
            let mut rule = rule;
            while let Start::Given([first, second], choose) = rule {
                let [first, second, count] =
                    sample.sum_each([within(first), within(second), used], &working);
                rule = choose(&row, [first / count, second / count]);
            }
            let level = match rule {
                Start::Given(..) => unreachable!("the loop has resolved it"),
                Start::Regress(target) if is_intercept_alone() => average(target),
                Start::Regress(target) => {
                    self.regress(&sample, index, within(target - predictor), &mut working);
                    continue;
                }
                Start::Level(value, link) => link(average(value)),
                Start::At(level) => level,
            };
            let level = if level.is_finite() { level } else { 0.0 };
            match (sample.intercept_of(index), sample.offset_of(index)) {
                (Some(intercept), None) => working[intercept] = level,
                (None, None) if level == 0.0 => {}
                (Some(intercept), Some(_)) => working[intercept] = level - average(predictor),
                _ => self.regress(&sample, index, used * (level - predictor), &mut working),
            }
        }
        self.space.coordinates(&working)
    }

    /// Adds to `working` the least-squares fit of `residual` on one predictor's columns.
    fn regress(
        &self,
        sample: &Sample<'_>,
        predictor: usize,
        residual: Expr<'_>,
        working: &mut [f64],
    ) {
        let zero = residual.graph().constant(0.0);
        let kernel = sample.kernel_of_parts(
            zero,
            Order::Gradient,
            |index| if index == predictor { residual } else { zero },
            |_, _| zero,
        );
        let moments = sample.total(&kernel, working).gradient;
        let mut own = sample.parameters_of(predictor);
        own.retain(|&index| !self.basis.collinear[index]);
        if let Some(factor) = Cholesky::of_scaled(&self.basis.gram.select(&own), 1.0) {
            let slopes = factor.solve(&own.iter().map(|&index| moments[index]).collect::<Vec<_>>());
            own.iter()
                .zip(slopes)
                .filter(|(_, slope)| slope.is_finite())
                .for_each(|(&index, slope)| working[index] += slope);
        }
    }
}
