//! Finds the directions along which a likelihood never falls, and the problem that is left.

use mle_dist::Likelihood;
use mle_expr::{Expr, Graph};
use mle_optim::Objective;
use mle_optim::linalg::{Symmetric, add_multiple};

use super::cone::Cone;
use super::margins::{Boundaries, Margins, Stance, Stances, boundaries};
use super::moves::{Moves, Patterns};
use super::offsets::{Offsets, Reach, shifted};
use super::unseen::unseen_steps;
use super::{Course, Limit, Runoff};
use crate::Omission;
use crate::estimate::problem::Problem;
use crate::vector::{combination, length, scaled};

/// A sum this small beside its terms is zero, as far as cross products can tell.
const CANCELLED: f64 = 1e-9;

/// A likelihood with its problem: where every search for a limit begins.
#[derive(Clone, Copy)]
pub(in crate::estimate) struct Base<'p, 'a> {
    pub(in crate::estimate) likelihood: &'p Likelihood<'a>,
    pub(in crate::estimate) problem: &'p Problem<'a>,
}

/// A limit, and the problem of maximising the likelihood there.
pub(in crate::estimate) type Found<'a> = (Limit, Problem<'a>);

impl<'a> Base<'_, 'a> {
    /// The limit that a climb of `current` to these coordinates is heading for, if any.
    pub(in crate::estimate) fn limit_beyond(
        &self,
        current: &Problem<'_>,
        coordinates: &[f64],
        allowed: Boundaries<'_>,
    ) -> Option<Found<'a>> {
        let (graph, at) = (Graph::new(), current.space.point(coordinates));
        let margins = self.margins(&graph);
        self.limit_under(&margins, margins.stances_at(&current.working, &at, allowed))
    }

    /// The limit in which single columns run off, as for a level without any success. It needs no climb.
    pub(in crate::estimate) fn limit_of_columns(&self) -> Option<Found<'a>> {
        let (graph, sample) = (Graph::new(), self.problem.working.sample());
        let margins = self.margins(&graph);
        let direction = margins.unopposed_columns(sample);
        direction.iter().find(|&&sign| sign != 0.0)?;
        self.limit_under(&margins, margins.stances_along(sample, &direction))
    }

    /// Whether the family has margins or boundaries.
    pub(in crate::estimate) fn has_edges(&self) -> bool {
        let (graph, likelihood) = (Graph::new(), self.likelihood);
        let row = likelihood.sample().row(&graph);
        !likelihood.family().margins(&row).is_empty()
            || boundaries(likelihood).iter().any(Option::is_some)
    }

    /// A limit needs an offset for each row, so streamed rows get the diagnosis alone.
    pub(in crate::estimate) fn may_have_limit(&self) -> bool {
        self.has_edges() && !self.likelihood.sample().is_streamed()
    }

    /// Whether separation is the only way to run off: every predictor is in a margin, and none has
    /// a boundary.
    pub(in crate::estimate) fn only_separates(&self) -> bool {
        let reaches = self.margins(&Graph::new()).reaches(self.likelihood);
        !reaches.contains(&Reach::Nowhere) && !reaches.contains(&Reach::Boundary)
    }

    fn margins<'g>(&'g self, graph: &'g Graph) -> Margins<'g> {
        let row = self.likelihood.sample().row(graph);
        Margins::of(&**self.likelihood.family(), row)
    }

    /// The limit that moves as many margins as these stances allow.
    fn limit_under(&self, margins: &Margins<'_>, mut stances: Stances) -> Option<Found<'a>> {
        let (problem, changes) = (self.problem, margins.changes());
        let bare = problem.working.sample().without_offsets();
        let (span, cone, inside) = loop {
            stances
                .iter()
                .flatten()
                .find(|stance| stance.sign() != 0.0)?;
            let products = problem
                .space
                .hessian(margins.held_products(&bare, &stances));
            let span = self.null_space(&products);
            span.first()?;
            let sign = |margin: usize, row: usize| stances[margin][row].sign();
            let Patterns { distinct, of_rows } =
                Patterns::of(&bare, &changes, &span, CANCELLED, sign);
            let cone = Cone { walls: distinct };
            let (inside, clear) = cone.interior(span.len());
            clear.iter().find(|&&clear| clear)?;
            for (stance, wall) in stances.iter_mut().flatten().zip(of_rows.iter().flatten()) {
                if stance.sign() != 0.0 && !wall.is_some_and(|wall| clear[wall as usize]) {
                    *stance = Stance::Held;
                }
            }
            if !clear.contains(&false) {
                break (span, cone, inside);
            }
        };

        // Cross products only suggest the direction. Every row has its say on it.
        let working = combination(&span, &inside);
        let mut check = Check::of(&Moves::of(&bare, &changes, &working), &stances)?;
        let span: Vec<_> = span.iter().map(|vector| self.to_user(vector)).collect();
        let direction = combination(&span, &inside);
        if direction != working {
            check = self.check_for_user(&changes, &direction, &stances)?;
        }
        let mut limit = Limit {
            direction: scaled(&direction, 1.0 / check.least_move),
            pins: pins(&span, &self.scales()),
            cone: cone.pruned(&inside),
            span,
            reaches: margins.reaches(self.likelihood),
            tolerance: check.tolerance,
            margins: check.margins,
            rows: check.rows,
            runoffs: Vec::new(),
        };
        let offsets = limit.offsets(self.likelihood.sample(), &limit.direction);
        limit.runoffs = self.runoffs(&limit, &offsets);
        let problem = limit.pinned(problem.over(shifted(problem.working.sample(), offsets)));
        Some((limit, problem))
    }

    fn check_for_user(
        &self,
        changes: &[Expr<'_>],
        direction: &[f64],
        stances: &Stances,
    ) -> Option<Check> {
        let bare = self.likelihood.sample().without_offsets();
        Check::of(&Moves::of(&bare, changes, direction), stances)
    }

    /// The length of each working column, or 1 for one that has vanished.
    fn scales(&self) -> Vec<f64> {
        let basis = &self.problem.basis;
        let scale = |(index, &gone): (usize, &bool)| match gone {
            true => 1.0,
            false => basis.gram[(index, index)].sqrt(),
        };
        basis.collinear.iter().enumerate().map(scale).collect()
    }

    /// A basis, in the working parameters, for the steps that these cross products of the
    /// coordinates do not see.
    fn null_space(&self, products: &Symmetric) -> Vec<Vec<f64>> {
        let (space, count) = (&self.problem.space, self.problem.dimension());
        let lengths = space.coordinates(&self.scales());
        // A column that cancels between two predictors must not be scaled up to its rounding error.
        let unit = |i: usize| (products[(i, i)].abs() + 1e-3 * lengths[i].powi(2)).sqrt();
        let units: Vec<_> = (0..count).map(unit).collect();
        let vector = |(own, mut step): (usize, Vec<f64>)| {
            let noise = CANCELLED * length(&step);
            for (entry, unit) in step.iter_mut().zip(&units) {
                *entry = if entry.abs() > noise {
                    *entry / unit
                } else {
                    0.0
                };
            }
            // One entry of exactly 1 keeps whole numbers whole, and the rest of a like size.
            let size = 2_f64.powi(lengths[own].log2().round() as i32);
            without_cancelled(&scaled(&step, units[own] / size), |step| {
                space.direction(step)
            })
        };
        unseen_steps(products, &units)
            .into_iter()
            .map(vector)
            .collect()
    }

    fn to_user(self, working: &[f64]) -> Vec<f64> {
        without_cancelled(working, |working| {
            let mut values = working.to_vec();
            self.problem.basis.to_user(&mut values);
            values
        })
    }

    /// What becomes of each parameter that the limit's directions move.
    fn runoffs(&self, limit: &Limit, offsets: &Offsets) -> Vec<Option<Runoff>> {
        let sample = self.likelihood.sample();
        let mut reasons = vec![Omission::Separation; sample.parameters()];
        for (predictor, boundary) in boundaries(self.likelihood).into_iter().enumerate() {
            if let (Some(boundary), Some(offsets)) = (boundary, &offsets[predictor])
                && offsets.iter().all(|offset| offset * boundary.sign >= 0.0)
            {
                for parameter in sample.parameters_of(predictor) {
                    reasons[parameter] = Omission::Boundary;
                }
            }
        }
        let runoff = |(parameter, reason): (usize, Omission)| {
            let moves: Vec<_> = limit.span.iter().map(|vector| vector[parameter]).collect();
            moves.iter().find(|&&entry| entry != 0.0)?;
            let course = match limit.cone.sign_of(&moves) {
                Some(1.0) => Course::Up,
                Some(_) => Course::Down,
                None => Course::Undetermined,
            };
            Some(Runoff { reason, course })
        };
        reasons.into_iter().enumerate().map(runoff).collect()
    }
}

/// The rows' verdict on a direction.
struct Check {
    /// Parts the changes in held margins, which are rounding error, from the real ones.
    tolerance: f64,
    least_move: f64,
    margins: usize,
    rows: usize,
}

impl Check {
    fn of(moves: &Moves, stances: &Stances) -> Option<Self> {
        let (mut noise, mut weakest, mut least_move) = (1e-15_f64, 1.0_f64, f64::INFINITY);
        let (mut margins, mut moved) = (0, vec![false; stances.first()?.len()]);
        for (margin, stances) in stances.iter().enumerate() {
            for (row, &stance) in stances.iter().enumerate() {
                let value = moves.values[margin][row];
                let share = || value / moves.size(margin, row).max(f64::MIN_POSITIVE);
                match stance {
                    Stance::Held if value != 0.0 => noise = noise.max(share().abs()),
                    Stance::Held | Stance::Idle => {}
                    Stance::Up | Stance::Down => {
                        weakest = weakest.min(stance.sign() * share());
                        least_move = least_move.min(value.abs());
                        (margins, moved[row]) = (margins + 1, true);
                    }
                }
            }
        }
        (noise < CANCELLED && weakest > 100.0 * noise).then(|| Self {
            tolerance: (noise * weakest).sqrt().min(CANCELLED).max(10.0 * noise),
            least_move,
            margins,
            rows: moved.into_iter().filter(|&moved| moved).count(),
        })
    }
}

/// A linear map of a vector, with exact zeros where its terms cancel.
fn without_cancelled(vector: &[f64], map: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let mut image = map(vector);
    let shaken = [0, 1].map(|salt| {
        let multiples = crate::estimate::scatter(vector.len(), salt);
        let products = vector.iter().zip(multiples).map(|(a, b)| a * b);
        map(&products.collect::<Vec<_>>())
    });
    for (index, entry) in image.iter_mut().enumerate() {
        if entry.abs() < 1e-2 * CANCELLED * (shaken[0][index].abs() + shaken[1][index].abs()) {
            *entry = 0.0;
        }
    }
    image
}

/// One parameter for each direction, such that holding these leaves none of the directions free.
fn pins(span: &[Vec<f64>], scales: &[f64]) -> Vec<usize> {
    let mut vectors = span.to_vec();
    let (mut pins, mut is_pinned) = (Vec::new(), vec![false; scales.len()]);
    for index in 0..vectors.len() {
        let (vector, later) = vectors[index..].split_first_mut().expect("it is in range");
        let size = |&i: &usize| (vector[i] * scales[i]).abs();
        let free = (0..vector.len()).filter(|&i| !is_pinned[i]);
        let Some(pin) = free.max_by(|a, b| size(a).total_cmp(&size(b))) else {
            break;
        };
        for other in later {
            let multiple = other[pin] / vector[pin];
            if multiple != 0.0 {
                add_multiple(other, -multiple, vector);
            }
        }
        pins.push(pin);
        is_pinned[pin] = true;
    }
    pins
}
