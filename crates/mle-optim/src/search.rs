use std::fmt;
use std::ops::ControlFlow;

use crate::{Bounds, Error, Objective, Outcome, Step};

/// A method of finding a maximum.
pub trait Optimizer: Sync {
    /// Searches for the maximum of `objective`.
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error>;
}

impl<O: Optimizer + ?Sized> Optimizer for Box<O> {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        (**self).maximize(objective, search)
    }
}

impl<O: Optimizer + ?Sized> Optimizer for &O {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        (**self).maximize(objective, search)
    }
}

/// A function called after each iteration; `Break` ends the search.
pub type Watcher<'a> = &'a (dyn Fn(&Step) -> ControlFlow<()> + Sync);

/// What every method needs to know: where to start, where to stay and when to stop.
#[derive(Clone)]
pub struct Search<'a> {
    pub(crate) start: Vec<f64>,
    pub(crate) bounds: Option<Bounds>,
    pub(crate) max_iterations: Option<usize>,
    pub(crate) tolerance: Option<f64>,
    pub(crate) seed: u64,
    pub(crate) record_path: bool,
    pub(crate) watcher: Option<Watcher<'a>>,
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("start", &self.start)
            .field("bounds", &self.bounds)
            .field("max_iterations", &self.max_iterations)
            .field("tolerance", &self.tolerance)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

impl From<Vec<f64>> for Search<'_> {
    fn from(start: Vec<f64>) -> Self {
        Self {
            start,
            bounds: None,
            max_iterations: None,
            tolerance: None,
            seed: 0,
            record_path: false,
            watcher: None,
        }
    }
}

impl<'a> Search<'a> {
    /// Keeps the search inside a box. A start outside it is moved to its nearest point.
    pub fn within(mut self, bounds: Bounds) -> Self {
        self.bounds = Some(bounds);
        self
    }

    /// Replaces the method's own limit on iterations.
    pub fn max_iterations(mut self, limit: usize) -> Self {
        self.max_iterations = Some(limit);
        self
    }

    /// Replaces the method's own tolerance. It is absolute, in the units of the objective: methods
    /// with derivatives compare it with the decrement, the others with the spread of their values.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = Some(tolerance);
        self
    }

    /// Seeds the random methods. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Whether to keep every iteration in [`Outcome::path`].
    pub fn record_path(mut self, record: bool) -> Self {
        self.record_path = record;
        self
    }

    /// Calls `watcher` after each iteration. `Break` ends the search as
    /// [`Stop::Interrupted`](crate::Stop::Interrupted).
    pub fn watch(mut self, watcher: Watcher<'a>) -> Self {
        self.watcher = Some(watcher);
        self
    }
}
