//! The likelihood maximised with some linear functions of the parameters held away from their estimates.

use std::sync::Mutex;

use mle_optim::linalg::{Cholesky, Symmetric, add_multiple, dot};
use mle_optim::{Curvature, Newton, Objective, Search};

use super::optimum::Optimum;
use crate::estimate::newton::Maximum;
use crate::estimate::space::{Linear, Space};
use crate::orthonormal::Orthonormal;
use crate::variance::root::Root;
use crate::vector::{length, unit};

/// The last Newton step is added to every result, which leaves an error far below this decrement.
const TOLERANCE: f64 = 1e-8;
const MOST_ITERATIONS: usize = 200;
/// A climb that needs more steps than this has left the neighbourhood of its start.
const FEW_ITERATIONS: usize = 6;
/// How often a walk may have to shorten its stride.
const MOST_SETBACKS: usize = 30;

/// The parallel slices of a likelihood in which some linear functions are constant.
pub(super) struct Slices<'p, 'a> {
    pub(super) optimum: &'p Optimum<'a>,
    /// The changes in the coordinates that stay within a slice.
    within: Space,
    /// For each function, the change that moves it alone by one, and costs a quadratic the least.
    across: Vec<Vec<f64>>,
    /// Each function's standard error.
    pub(super) errors: Vec<f64>,
}

/// The conditional maximum in one slice.
#[derive(Clone, Debug)]
pub(super) struct Conditional {
    /// How far each function is from its estimate.
    pub(super) shifts: Vec<f64>,
    /// How far the log-likelihood is below the optimum.
    pub(super) drop: f64,
    /// The derivative of the drop by each shift.
    pub(super) slopes: Vec<f64>,
    /// The place within the slice, from where a quadratic would have its top.
    place: Vec<f64>,
    /// The derivative of the place by each shift; none if the top is flat.
    drifts: Vec<Vec<f64>>,
    /// Whether it is a strict maximum, found near where it was expected.
    is_settled: bool,
}

impl<'p, 'a> Slices<'p, 'a> {
    /// The slices of the functions with these gradients by the coordinates, if they are independent.
    pub(super) fn new(optimum: &'p Optimum<'a>, gradients: &[Vec<f64>]) -> Option<Self> {
        let information = &optimum.maximum.information;
        let standard: Vec<_> = gradients
            .iter()
            .map(|row| optimum.spread_along(row))
            .collect();
        let errors = standard.iter().map(|row| length(row)).collect();
        let factors = Orthonormal::of(standard, 1e-13)?;
        let across = |index| {
            let alone = unit(index, gradients.len());
            information.unwhiten(&factors.combine(&factors.standardise(&alone)))
        };
        let unchanged = gradients.iter().map(|gradient| Linear {
            multiples: gradient.clone(),
            value: 0.0,
        });
        Some(Self {
            optimum,
            within: steps_under(optimum, unchanged)?,
            across: (0..gradients.len()).map(across).collect(),
            errors,
        })
    }

    /// The slices on the way to some restrictions on a step from the optimum, which a shift of one
    /// meets. However many they are, there is one direction across.
    pub(super) fn towards(
        optimum: &'p Optimum<'a>,
        restrictions: impl Iterator<Item = Linear>,
    ) -> Option<Self> {
        let within = steps_under(optimum, restrictions)?;
        let hessian = (optimum.problem)
            .compact_curvature(&optimum.maximum.coordinates)
            .hessian;
        let pull = hessian.times(&within.point(&vec![0.0; within.free().len()]));
        let place =
            Cholesky::of_scaled(&within.hessian(hessian), -1.0)?.solve(&within.gradient(&pull));
        Some(Self {
            optimum,
            across: vec![within.point(&place)],
            within,
            errors: Vec::new(),
        })
    }

    /// The optimum itself.
    pub(super) fn origin(&self) -> Conditional {
        let (none, place) = (
            vec![0.0; self.across.len()],
            vec![0.0; self.within.free().len()],
        );
        Conditional {
            shifts: none.clone(),
            drop: 0.0,
            slopes: none,
            drifts: vec![place.clone(); self.across.len()],
            place,
            is_settled: true,
        }
    }

    /// The problem's coordinates at a conditional maximum.
    pub(super) fn coordinates(&self, conditional: &Conditional) -> Vec<f64> {
        self.point(&conditional.shifts, &conditional.place)
    }

    fn point(&self, shifts: &[f64], place: &[f64]) -> Vec<f64> {
        let mut point = self.within.direction(place);
        for (across, &shift) in self.across.iter().zip(shifts) {
            add_multiple(&mut point, shift, across);
        }
        add_multiple(&mut point, 1.0, &self.optimum.maximum.coordinates);
        point
    }

    /// The top of the slice at `shifts`, from the start that a nearby conditional maximum predicts.
    pub(super) fn conditional(&self, from: &Conditional, shifts: &[f64]) -> Option<Conditional> {
        let mut predicted = from.place.clone();
        for ((drift, to), from) in from.drifts.iter().zip(shifts).zip(&from.shifts) {
            add_multiple(&mut predicted, to - from, drift);
        }
        let first = self.climb(shifts, predicted.clone());
        if from.is_settled && first.as_ref().is_some_and(|top| top.is_settled) {
            return first;
        }
        // Some other parameter may have run to an edge, from which no climb comes back.
        let mut starts = vec![predicted, from.place.clone(), self.origin().place];
        starts.dedup();
        let others = starts.into_iter().skip(1);
        let tops = first
            .into_iter()
            .chain(others.filter_map(|start| self.climb(shifts, start)));
        tops.reduce(|best, top| {
            if top.drop < best.drop - TOLERANCE {
                top
            } else {
                best
            }
        })
    }

    /// As [`conditional maximum`](Self::conditional maximum), going in shorter strides if one long one fails.
    pub(super) fn walk(&self, from: &Conditional, shifts: &[f64]) -> Option<Conditional> {
        let (mut here, mut share, mut setbacks) = (from.clone(), 1.0_f64, 0);
        while setbacks < MOST_SETBACKS {
            let pairs = here.shifts.iter().zip(shifts);
            let next: Vec<_> = pairs
                .map(|(from, to)| to - (1.0 - share) * (to - from))
                .collect();
            match self.conditional(&here, &next) {
                Some(top) if share == 1.0 => return Some(top),
                Some(top) => (here, share) = (top, 2.0 * share),
                None => (share, setbacks) = (0.5 * share, setbacks + 1),
            }
        }
        None
    }

    /// A top that lies at infinity or on a flat ridge is accepted, because its height is still right.
    fn climb(&self, shifts: &[f64], start: Vec<f64>) -> Option<Conditional> {
        let slice = Slice {
            slices: self,
            shifts,
            last: Mutex::new(None),
        };
        let search = Search::from(start)
            .tolerance(TOLERANCE)
            .max_iterations(MOST_ITERATIONS);
        let outcome = Newton::default().maximize_compact(&slice, &search).ok()?;
        if !outcome.stop.is_converged() {
            return None;
        }
        let whole = match slice.last.into_inner() {
            Ok(Some((place, whole))) if place == outcome.point => whole,
            _ => self
                .optimum
                .problem
                .compact_curvature(&self.point(shifts, &outcome.point)),
        };
        let mut conditional = Conditional {
            shifts: shifts.to_vec(),
            drop: self.optimum.maximum.value - outcome.value,
            slopes: self
                .across
                .iter()
                .map(|across| -dot(across, &whole.gradient))
                .collect(),
            place: outcome.point.clone(),
            drifts: Vec::new(),
            is_settled: false,
        };
        if let Some(maximum) = Maximum::reached_by(&outcome, TOLERANCE) {
            let mut last_step = maximum.coordinates.clone();
            add_multiple(&mut last_step, -1.0, &outcome.point);
            for (across, slope) in self.across.iter().zip(&mut conditional.slopes) {
                let mixed = self.within.gradient(&whole.hessian.times(across));
                *slope -= dot(&mixed, &last_step);
                conditional.drifts.push(maximum.information.solve(&mixed));
            }
            conditional.drop = self.optimum.maximum.value - maximum.value;
            conditional.place = maximum.coordinates;
            conditional.is_settled = outcome.iterations <= FEW_ITERATIONS;
        }
        Some(conditional)
    }
}

/// The steps in the coordinates that meet some restrictions, if those are independent.
fn steps_under(optimum: &Optimum<'_>, restrictions: impl Iterator<Item = Linear>) -> Option<Space> {
    let (root, count) = (
        Root::of_inverse(&optimum.maximum.information),
        optimum.maximum.coordinates.len(),
    );
    let sharpness: Vec<_> = (0..count).map(|row| 1.0 / root.std_error(row)).collect();
    let mut space = Space::whole(count);
    for restriction in restrictions {
        space.restrict(restriction, |index| sharpness[index]).ok()?;
    }
    Some(space)
}

/// One slice, as a function of the place within it.
struct Slice<'s, 'p, 'a> {
    slices: &'s Slices<'p, 'a>,
    shifts: &'s [f64],
    /// The latest place with the whole problem's derivatives there, kept to save a pass.
    last: Mutex<Option<(Vec<f64>, Curvature<Symmetric>)>>,
}

impl Objective for Slice<'_, '_, '_> {
    fn dimension(&self) -> usize {
        self.slices.within.free().len()
    }

    fn value(&self, place: &[f64]) -> f64 {
        self.slices
            .optimum
            .problem
            .value(&self.slices.point(self.shifts, place))
    }

    fn curvature(&self, place: &[f64]) -> Curvature {
        self.compact_curvature(place).convert()
    }

    fn compact_curvature(&self, place: &[f64]) -> Curvature<Symmetric> {
        let Slices {
            optimum, within, ..
        } = self.slices;
        let whole = optimum
            .problem
            .compact_curvature(&self.slices.point(self.shifts, place));
        let own = Curvature {
            value: whole.value,
            gradient: within.gradient(&whole.gradient),
            hessian: within.hessian(whole.hessian.clone()),
        };
        if let Ok(mut last) = self.last.lock() {
            *last = Some((place.to_vec(), whole));
        }
        own
    }
}
