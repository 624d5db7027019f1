//! The likelihood of any family with its random effects integrated out.
//!
//! Each group has independent standard normal effects. A [`Loading`] adds one of them, times a
//! predictor, to another predictor. A loading's parameters are a column of the Cholesky factor of
//! the effects' covariance, so a variance of zero is an ordinary point.

mod hierarchy;
mod lanes;
mod laplace;
mod modes;
mod posterior;
mod programs;
mod quadrature;
mod rule;
mod walk;

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};

use faer::Mat;
use mle_dist::{Family, Order, Sample, Totals};
use mle_expr::InstructionSet;
use rayon::prelude::*;

pub use self::hierarchy::{Grouping, Hierarchy};
use self::laplace::Weights;
use self::modes::Modes;
pub use self::posterior::Posterior;
pub use self::programs::Loading;
use self::programs::Programs;
pub use self::rule::{Nodes, Rule};
use self::walk::{Gathered, Walk, Wide};

/// What an evaluation gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// The value alone.
    Value,
    /// Also its exact gradient.
    Gradient,
    /// The gradient of each top group.
    Scores,
    /// Also the Hessian: that of Laplace's approximation, or what a rule makes of the integral's.
    Hessian,
    /// A Hessian that leaves out what is dear under crossed groupings, and is only near it.
    RoughHessian,
    /// The derivatives of the joint density at its modes, which leave out the log-determinant.
    JointHessian,
}

impl From<Order> for Wanted {
    fn from(order: Order) -> Self {
        match order {
            Order::Value => Self::Value,
            Order::Gradient => Self::Gradient,
            Order::Hessian => Self::Hessian,
        }
    }
}

impl Wanted {
    fn order(self) -> Order {
        match self {
            Self::Value => Order::Value,
            Self::Gradient | Self::Scores => Order::Gradient,
            _ => Order::Hessian,
        }
    }
}

/// A family's log-likelihood over grouped rows, with the effects integrated out. It leaves out the
/// terms of the log-density that no parameter enters.
///
/// The search for the modes starts from the same place in every evaluation, unless it is
/// [`following`](Self::following).
#[derive(Clone, Debug)]
pub struct Integral<'a> {
    sample: Sample<'a>,
    hierarchy: Arc<Hierarchy>,
    programs: Arc<Programs>,
    /// The sets of nodes of each tier, or none for Laplace's approximation.
    nodes: Option<Arc<[Vec<Nodes>]>>,
    weights: Option<Arc<[f64]>>,
    modes: Arc<Mutex<Vec<Modes>>>,
    follows: bool,
}

/// What one batch adds.
struct Share {
    value: f64,
    /// The gradient, or that of each top group.
    scores: Wide,
    /// A matrix that makes the Hessian with its transpose.
    halves: Mat<f64>,
}

impl Share {
    fn new(walk: &Walk<'_, '_>, wanted: Wanted) -> Self {
        let tops = walk.batch.tiers.last().map_or(1, |top| top.codes.len());
        let size = if wanted.order() == Order::Hessian {
            walk.sample.parameters()
        } else {
            0
        };
        Self {
            value: 0.0,
            scores: walk.wide(if wanted == Wanted::Scores { tops } else { 1 }),
            halves: Mat::zeros(size, size),
        }
    }
}

impl<'a> Integral<'a> {
    /// By Laplace's approximation. The rows are in the hierarchy's order, and their predictors are
    /// the family's and then one for each loading.
    pub fn new(
        family: Arc<dyn Family>,
        sample: Sample<'a>,
        loadings: &[Loading],
        hierarchy: Arc<Hierarchy>,
    ) -> Self {
        let placed = loadings
            .iter()
            .map(|&own| (own, hierarchy.position(own.grouping, own.effect)));
        Self {
            programs: Arc::new(Programs::new(
                family,
                placed.collect(),
                hierarchy.dimension(),
                &sample,
            )),
            sample,
            hierarchy,
            nodes: None,
            weights: None,
            modes: Arc::default(),
            follows: false,
        }
    }

    /// How the rows are grouped.
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.hierarchy
    }

    /// The same by a rule for each of the hierarchy's [dimensions](Hierarchy::dimensions). With no
    /// rules it is by Laplace's approximation.
    ///
    /// # Panics
    /// If there are rules, and the groupings are crossed.
    #[must_use]
    pub fn by(&self, rules: &[Rule]) -> Self {
        let Hierarchy {
            dimensions, counts, ..
        } = &*self.hierarchy;
        assert!(
            rules.is_empty() || self.hierarchy.is_nested(),
            "crossed groupings have no rule"
        );
        let sets =
            |(tier, rule): (usize, &Rule)| rule.sets(dimensions[tier], counts[tier], tier == 0);
        Self {
            nodes: (!rules.is_empty()).then(|| rules.iter().enumerate().map(sets).collect()),
            ..self.clone()
        }
    }

    /// The same over the same rows in another basis, or with other offsets.
    #[must_use]
    pub fn over(&self, sample: Sample<'a>) -> Self {
        let programs =
            match sample.runs_kernels_of(&self.sample) && self.sample.runs_kernels_of(&sample) {
                true => Arc::clone(&self.programs),
                false => Arc::new(self.programs.for_rows(&sample)),
            };
        // The way that the modes move is by the parameters of the old basis.
        self.kept().iter_mut().for_each(|own| own.tangents.clear());
        Self {
            sample,
            programs,
            ..self.clone()
        }
    }

    /// The same with a weight for each top group.
    #[must_use]
    pub fn weighted(&self, weights: Arc<[f64]>) -> Self {
        let weights = Some(weights);
        Self {
            weights,
            ..self.clone()
        }
    }

    /// The same, with each evaluation starting from the modes of the last, here or in a clone. That
    /// is quicker, but the last digits are reproducible only if no two run at once.
    #[must_use]
    pub fn following(&self) -> Self {
        let follows = true;
        Self {
            follows,
            ..self.settled()
        }
    }

    /// The same, with every evaluation starting from the present modes.
    #[must_use]
    pub fn settled(&self) -> Self {
        let modes = self.kept().clone();
        Self {
            modes: Arc::new(Mutex::new(modes)),
            follows: false,
            ..self.clone()
        }
    }

    /// Whether it is [`following`](Self::following).
    pub fn follows(&self) -> bool {
        self.follows
    }

    /// For each effect of each grouping, the sums over groups of the squared slope, the curvature
    /// and its square, all where the effects are zero. They give a moment estimate of its variance.
    pub fn moments(&self, at: &[f64]) -> Vec<Vec<[f64; 3]>> {
        let Hierarchy {
            given,
            dimensions,
            batches,
            ..
        } = &*self.hierarchy;
        let mut moments = vec![Vec::new(); given.len()];
        (given.iter().zip(dimensions))
            .for_each(|(&own, &size)| moments[own] = vec![[0.0; 3]; size]);
        let of_batch = |batch: usize, _: &mut Modes| {
            let mut walk = Walk::new(&batches[batch], &self.sample, &self.programs, at);
            let diagonal = batches[batch].diagonal();
            let (_, slopes, curvature) =
                modes::joint(&mut walk, &vec![0.0; diagonal.len()], &diagonal);
            Vec::from_iter(
                slopes
                    .into_iter()
                    .zip(diagonal.into_iter().map(|own| curvature[own] - 1.0)),
            )
        };
        self.in_turn(of_batch, |batch, effects| {
            for (tier, &grouping) in batches[batch].tiers.iter().zip(given) {
                let own = &effects[tier.first_effect..][..tier.codes.len() * tier.dimension];
                for (effect, &(slope, curvature)) in (0..tier.dimension).cycle().zip(own) {
                    let terms = [slope * slope, curvature.abs(), curvature * curvature];
                    mle_optim::linalg::add_multiple(&mut moments[grouping][effect], 1.0, &terms);
                }
            }
        });
        moments
    }

    /// The value and its derivatives. All are NaN if some group's density has no maximum.
    pub fn evaluate(&self, at: &[f64], wanted: Wanted) -> Totals {
        let count = at.len();
        let sized = |order| if wanted.order() >= order { count } else { 0 };
        let add = |mut a: Share, b: Share| {
            mle_optim::linalg::add_multiple(&mut a.scores.values, 1.0, &b.scores.values);
            (a.value, a.halves) = (a.value + b.value, a.halves + b.halves);
            a
        };
        let total = self.with_modes(|modes| {
            in_fixed_order(
                0..modes.len(),
                modes,
                &|batch, modes| self.share(batch, modes, at, wanted),
                &add,
            )
        });
        let entry = |own: fn(&Share, usize, usize) -> f64, i, j| {
            total.as_ref().map_or(f64::NAN, |total| own(total, i, j))
        };
        let size = sized(Order::Hessian);
        Totals {
            value: entry(|own, _, _| own.value, 0, 0),
            gradient: (0..sized(Order::Gradient))
                .map(|i| entry(|own, i, _| own.scores.values[i], i, 0))
                .collect(),
            hessian: Mat::from_fn(size, size, |i, j| {
                entry(|own, i, j| own.halves[(i, j)] + own.halves[(j, i)], i, j)
            }),
        }
    }

    /// For each cluster in `wanted`, as a column, the total score of its top groups.
    pub fn scores(&self, at: &[f64], clusters: &[u32], wanted: Range<usize>) -> Mat<f64> {
        let mut totals = Mat::zeros(at.len(), wanted.len());
        self.in_turn(
            |batch, modes| self.share(batch, modes, at, Wanted::Scores),
            |batch, share| {
                let tops = self.hierarchy.batches[batch]
                    .tiers
                    .last()
                    .map_or(&[][..], |top| &top.codes);
                for (index, cluster) in tops
                    .iter()
                    .map(|&own| clusters[own as usize] as usize)
                    .enumerate()
                {
                    let Some(column) = wanted
                        .contains(&cluster)
                        .then(|| totals.col_as_slice_mut(cluster - wanted.start))
                    else {
                        continue;
                    };
                    match &share {
                        Some(share) => {
                            mle_optim::linalg::add_multiple(column, 1.0, share.scores.row(index))
                        }
                        None => column.fill(f64::NAN),
                    }
                }
            },
        );
        totals
    }

    /// The posterior of the effects at some parameters, unless some group's has no maximum.
    pub fn posterior(&self, at: &[f64]) -> Option<Posterior> {
        let effects = self
            .hierarchy
            .batches
            .iter()
            .map(|own| own.pattern.size())
            .sum();
        let mut posterior = Some(Posterior {
            modes: vec![0.0; effects],
            tangents: vec![0.0; effects * at.len()],
            ..Posterior::default()
        });
        let of_batch = |batch: usize, modes: &mut Modes| {
            let mut walk = Walk::new(
                &self.hierarchy.batches[batch],
                &self.sample,
                &self.programs,
                at,
            );
            modes.find(&mut walk)?;
            let gathered = Gathered {
                effects: &modes.effects,
                ..Gathered::default()
            };
            let (tangents, _) = laplace::tangents(&mut walk, &modes.factor, gathered);
            Some((modes.effects.clone(), modes.curvature.clone(), tangents))
        };
        self.in_turn(of_batch, |batch, found| {
            posterior =
                posterior
                    .take()
                    .zip(found)
                    .map(|(mut all, (modes, curvature, tangents))| {
                        let positions = self.hierarchy.positions(batch);
                        for (own, position) in positions.iter().map(|&own| own as usize).enumerate()
                        {
                            all.modes[position] = modes[own];
                            all.tangents[position * at.len()..][..at.len()]
                                .copy_from_slice(&tangents.row(own)[..at.len()]);
                        }
                        let entries = self.hierarchy.batches[batch]
                            .effects_of_entries()
                            .into_iter();
                        all.entries
                            .extend(entries.map(|pair| pair.map(|own| positions[own as usize])));
                        all.curvature.extend(curvature);
                        all
                    });
        });
        posterior
    }

    fn share(&self, batch: usize, modes: &mut Modes, at: &[f64], wanted: Wanted) -> Option<Share> {
        let batch = &self.hierarchy.batches[batch];
        let mut walk = Walk::new(batch, &self.sample, &self.programs, at);
        let (values, weights) = (
            modes.find(&mut walk)?,
            Weights::new(batch, self.weights.as_deref()),
        );
        let share = match &self.nodes {
            Some(nodes) if wanted != Wanted::JointHessian => {
                quadrature::share(&mut walk, modes, nodes, &weights, wanted)
            }
            _ => laplace::share(&mut walk, modes, &values, &weights, wanted),
        };
        if !batch.is_dear() {
            modes.lighten();
        }
        Some(share)
    }

    fn kept(&self) -> MutexGuard<'_, Vec<Modes>> {
        self.modes.lock().expect("nothing panics under the lock")
    }

    /// The modes are taken out while they are used, since a thread that waits may begin other work.
    fn with_modes<T>(&self, work: impl FnOnce(&mut [Modes]) -> T) -> T {
        let mut modes = match self.follows {
            true => std::mem::take(&mut *self.kept()),
            false => self.kept().clone(),
        };
        modes.resize_with(self.hierarchy.batches.len(), Modes::default);
        let result = work(&mut modes);
        if self.follows {
            *self.kept() = modes;
        }
        result
    }

    /// Works a few batches at a time on all cores, and passes on their results in order.
    fn in_turn<T: Send>(
        &self,
        work: impl Fn(usize, &mut Modes) -> T + Sync,
        mut take: impl FnMut(usize, T),
    ) {
        const AT_ONCE: usize = 64;
        let instructions = InstructionSet::current();
        self.with_modes(|modes| {
            for (first, modes) in (0..).step_by(AT_ONCE).zip(modes.chunks_mut(AT_ONCE)) {
                let work = |(own, modes)| instructions.install(|| work(first + own, modes));
                let results: Vec<_> = modes.par_iter_mut().enumerate().map(work).collect();
                (first..)
                    .zip(results)
                    .for_each(|(batch, result)| take(batch, result));
            }
        });
    }
}

/// Adds the batches' shares pairwise, in a tree that only their number shapes.
fn in_fixed_order(
    batches: Range<usize>,
    modes: &mut [Modes],
    share: &(impl Fn(usize, &mut Modes) -> Option<Share> + Sync),
    add: &(impl Fn(Share, Share) -> Share + Sync),
) -> Option<Share> {
    if let [only] = modes {
        return share(batches.start, only);
    }
    let ((first, second), instructions) = (
        modes.split_at_mut(modes.len() / 2),
        InstructionSet::current(),
    );
    let middle = batches.start + first.len();
    let half = |batches, modes| {
        move || instructions.install(|| in_fixed_order(batches, modes, share, add))
    };
    let (first, second) = rayon::join(
        half(batches.start..middle, first),
        half(middle..batches.end, second),
    );
    Some(add(first?, second?))
}
