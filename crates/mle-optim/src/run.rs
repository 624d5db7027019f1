//! The bookkeeping that all methods share.

use rand::SeedableRng;
use rand_pcg::Pcg64;

use crate::error::{require, require_dimension};
use crate::linalg::Symmetric;
use crate::noise::rounding;
use crate::objective::all_finite;
use crate::{Bounds, parallel};
use crate::{Curvature, Error, Evaluations, Objective, Outcome, Search, Slope, Step, Stop};

/// A value or coordinate this many times its size at the start has run off to infinity.
const RUNAWAY: f64 = 1e30;

/// A method's iteration limit and tolerance.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub iterations: usize,
    pub tolerance: f64,
}

/// One search in progress. It counts evaluations, keeps the path and knows the common stops.
pub(crate) struct Run<'a> {
    objective: &'a dyn Objective,
    search: &'a Search<'a>,
    pub limits: Limits,
    /// The start, moved inside the bounds.
    pub start: Vec<f64>,
    start_value: f64,
    steps_recorded: usize,
    pub evaluations: Evaluations,
    path: Vec<Step>,
}

impl<'a> Run<'a> {
    /// Checks the search, which may override the method's `defaults`.
    pub fn begin(
        objective: &'a dyn Objective,
        search: &'a Search<'a>,
        defaults: Limits,
    ) -> Result<Self, Error> {
        require_dimension("start", objective.dimension(), search.start.len())?;
        let mut start = search.start.clone();
        if let Some(bounds) = &search.bounds {
            require_dimension("box", start.len(), bounds.lower().len())?;
            bounds.clamp(&mut start);
        }
        require(all_finite(&start), "the start", "finite")?;
        let limits = Limits {
            iterations: search.max_iterations.unwrap_or(defaults.iterations),
            tolerance: search.tolerance.unwrap_or(defaults.tolerance),
        };
        require(limits.tolerance >= 0.0, "the tolerance", "zero or more")?;
        Ok(Self {
            objective,
            search,
            limits,
            start,
            start_value: f64::NAN,
            steps_recorded: 0,
            evaluations: Evaluations::default(),
            path: Vec::new(),
        })
    }

    /// The value at `x`, with minus infinity for every bad point so that values can be compared.
    pub fn value(&mut self, x: &[f64]) -> f64 {
        self.evaluations.values += 1;
        comparable(self.objective.value(x))
    }

    pub fn slope(&mut self, x: &[f64]) -> Slope {
        self.evaluations.slopes += 1;
        self.objective.slope(x)
    }

    pub fn curvature(&mut self, x: &[f64]) -> Curvature<Symmetric> {
        self.evaluations.curvatures += 1;
        self.objective.compact_curvature(x)
    }

    /// The values at many points, in parallel if they are slow.
    pub fn values(&mut self, points: &[Vec<f64>]) -> Vec<f64> {
        self.evaluations.values += points.len();
        parallel::map(points, |x| comparable(self.objective.value(x)))
    }

    pub fn outer_product(&mut self, x: &[f64]) -> Option<Curvature<Symmetric>> {
        self.evaluations.curvatures += 1;
        self.objective.outer_product(x).map(Curvature::convert)
    }

    /// The search's random numbers. Only the calling thread ever draws from them.
    pub fn random(&self) -> Pcg64 {
        Pcg64::seed_from_u64(self.search.seed)
    }

    /// The finite box to explore first.
    pub fn region(&self) -> Bounds {
        Bounds::region(&self.start, self.search.bounds.as_ref())
    }

    /// The widths of the region or of the default box, whichever is less, for sizing local moves.
    pub fn local_widths(&self) -> Vec<f64> {
        let default = Bounds::region(&self.start, None).widths();
        default
            .into_iter()
            .zip(self.region().widths())
            .map(|(a, b)| a.min(b))
            .collect()
    }

    /// The start, followed by points spread over the region, `size` in all.
    pub fn population(&self, size: usize, random: &mut Pcg64) -> Vec<Vec<f64>> {
        let mut points = vec![self.start.clone()];
        points.extend(self.region().scatter(size.saturating_sub(1), random));
        points
    }

    /// Whether two values are the same to within the tolerance, or rounding.
    pub fn agree(&self, high: f64, low: f64) -> bool {
        low.is_finite() && high - low <= self.limits.tolerance.max(rounding(high))
    }

    /// Evaluates one challenger for each of `points`, and lets it take the place if it is no worse.
    pub fn keep_better(
        &mut self,
        points: &mut [Vec<f64>],
        values: &mut [f64],
        challengers: &[Vec<f64>],
    ) {
        for (i, value) in self.values(challengers).into_iter().enumerate() {
            if value >= values[i] {
                points[i].clone_from(&challengers[i]);
                values[i] = value;
            }
        }
    }

    /// Records a population's best member, and stops once the better half agree with it.
    pub fn record_population(&mut self, points: &[Vec<f64>], values: &[f64]) -> Option<Stop> {
        let best = highest(values);
        let agreeing = values
            .iter()
            .filter(|&&v| self.agree(values[best], v))
            .count();
        // A young population that agrees may only have landed on a plateau.
        let converged = self.steps_recorded >= 20 && 2 * agreeing > values.len();
        self.record(&points[best], values[best], None, converged)
    }

    /// For a method that never visits the start: its first record is iteration 1.
    pub fn skip_start(&mut self) {
        self.steps_recorded = 1;
    }

    /// Moves `point` inside the bounds.
    pub fn confine(&self, mut point: Vec<f64>) -> Vec<f64> {
        if let Some(bounds) = &self.search.bounds {
            bounds.clamp(&mut point);
        }
        point
    }

    /// `from + length * direction`, kept inside the bounds.
    pub fn along(&self, from: &[f64], direction: &[f64], length: f64) -> Vec<f64> {
        self.confine(
            from.iter()
                .zip(direction)
                .map(|(x, d)| x + length * d)
                .collect(),
        )
    }

    /// The coordinates that a bound stops from following the gradient, in ascending order.
    pub fn held(&self, point: &[f64], gradient: &[f64]) -> Vec<usize> {
        let bounds = self.search.bounds.as_ref();
        bounds.map_or_else(Vec::new, |bounds| bounds.held(point, gradient))
    }

    /// Records the start (on the first call) or an iteration, and says whether to stop there.
    pub fn record(
        &mut self,
        point: &[f64],
        value: f64,
        decrement: Option<f64>,
        converged: bool,
    ) -> Option<Stop> {
        let iteration = self.steps_recorded;
        self.steps_recorded += 1;
        if !self.start_value.is_finite() {
            self.start_value = value;
        }
        let step = || Step {
            iteration,
            point: point.to_vec(),
            value,
            decrement,
        };
        if self.search.record_path {
            self.path.push(step());
        }
        let watcher = self.search.watcher.filter(|_| iteration > 0);
        let ran_away = |now: f64, then: f64| now > RUNAWAY * then.abs().max(1.0);
        if watcher.is_some_and(|watch| watch(&step()).is_break()) {
            Some(Stop::Interrupted)
        } else if converged {
            Some(Stop::Converged)
        } else if ran_away(value, self.start_value)
            || point
                .iter()
                .zip(&self.start)
                .any(|(x, &x0)| ran_away(x.abs(), x0))
        {
            Some(Stop::Unbounded)
        } else {
            (iteration >= self.limits.iterations).then_some(Stop::IterationLimit)
        }
    }

    pub fn finish(self, point: Vec<f64>, value: f64, stop: Stop) -> Result<Outcome, Error> {
        if !value.is_finite() {
            return Err(Error::BadStart);
        }
        Ok(Outcome {
            point,
            value,
            stop,
            iterations: self.steps_recorded.saturating_sub(1),
            evaluations: self.evaluations,
            path: self.path,
            curvature: None,
        })
    }
}

/// Plus infinity is a bad point too: it comes from overflow far more often than from a true pole.
fn comparable(value: f64) -> f64 {
    if value.is_finite() {
        value
    } else {
        f64::NEG_INFINITY
    }
}

/// `vector` with zeros at the `held` coordinates.
pub(crate) fn without(held: &[usize], mut vector: Vec<f64>) -> Vec<f64> {
    held.iter().for_each(|&i| vector[i] = 0.0);
    vector
}

/// The index of the first of the highest values.
pub(crate) fn highest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}
