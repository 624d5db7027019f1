//! Why a climb found no maximum, and which parameters are to blame.

use faer::Mat;
use mle_dist::INTERCEPT;
use mle_optim::linalg::{Symmetric, add_multiple, dot, symmetric_eigen};
use mle_optim::{Objective, Step, Stop};

use super::limit::{Course, null_space};
use super::newton::{Maximum, Outcome};
use super::problem::Problem;
use crate::error::aside;
use crate::likelihood::Modality;
use crate::names::short_name;
use crate::setting::CONSTRAIN;
use crate::vector::scatter;
use crate::{NaturalEnd, NoEstimate, Warning, WarningCode};

/// A climb that gains less than this from some point on is level from there.
const LEVEL: f64 = 1e-4;
/// A climb that gains this much in its second half is nowhere near a limit.
const SOARING: f64 = 20.0;
/// A share of the coordinates' own curvature below which a direction is flat.
const FLAT: f64 = 1e-7;
/// With more coordinates than this, eigenvectors would take minutes.
const MOST_DECOMPOSED: usize = 1000;

impl Problem<'_> {
    /// The reason why a climb that kept its path did not end at an ordinary maximum.
    pub(super) fn diagnose(&self, outcome: &Outcome) -> NoEstimate {
        if self.fits_exactly(outcome) {
            return self.exact_fit();
        }
        let (path, height) = (&outcome.path, outcome.value);
        let second_half = &path[path.len().saturating_sub(1) / 2..];
        let late_gain = second_half.first().map_or(0.0, |step| height - step.value);
        let soars = late_gain > SOARING && outcome.stop != Stop::IterationLimit;
        let runs_off = |terms: Vec<(String, Course)>| {
            terms.first()?;
            let edge = self.natural_edge(&terms);
            // A built-in likelihood is bounded unless a scale vanishes; other leaps are rounding error.
            Some(match soars && (self.is_unknown() || edge.is_some()) {
                true => NoEstimate::Soaring { terms, edge },
                false => NoEstimate::Runaway { terms, edge },
            })
        };
        let level = path.iter().position(|step| height - step.value < LEVEL);
        let not_identified = || {
            let terms = Some(self.flat_terms(outcome)).filter(|terms| !terms.is_empty());
            terms.map(|terms| NoEstimate::NotIdentified { terms })
        };
        let is_at_rest = outcome.stop.is_converged();

        runs_off(self.at_walls(&outcome.point))
            .or_else(|| (!soars && self.is_at_kink(outcome)).then_some(NoEstimate::Kink))
            .or_else(|| runs_off(self.running(&path[level.unwrap_or(0)..])))
            .or_else(|| is_at_rest.then(not_identified)?)
            .or_else(|| runs_off(self.running(second_half)))
            .unwrap_or_else(|| match outcome.stop {
                Stop::Unbounded if self.is_unknown() => NoEstimate::Unbounded,
                Stop::Unbounded => self.exact_fit(),
                Stop::Stalled => NoEstimate::Kink,
                _ => NoEstimate::NotConverged {
                    iterations: outcome.iterations,
                },
            })
    }

    fn is_unknown(&self) -> bool {
        self.traits.modality == Modality::Unknown
    }

    /// A custom likelihood's equations are all of a rank, so there each name says which it is in.
    fn name(&self, position: usize) -> String {
        match self.is_unknown() && !self.working.equations().is_empty() {
            true => self.working.parameters()[position].to_string(),
            false => short_name(self.working.parameters(), position),
        }
    }

    /// Whether a slope that matters is lost within a step far too short for smooth curvature to
    /// have taken it away. The built-in families are smooth.
    fn is_at_kink(&self, outcome: &Outcome) -> bool {
        let Some(at) = outcome.curvature.as_ref().filter(|_| self.is_unknown()) else {
            return false;
        };
        let products = self.score_products(&outcome.point);
        let scores = |i: usize| products.as_ref().map_or(0.0, |products| products[(i, i)]);
        // Rows that pull on a parameter without any curvature are made of straight pieces.
        let is_straight = |i: usize| at.hessian[(i, i)] == 0.0 && scores(i) > 1e-20;
        if outcome.stop != Stop::Unbounded && (0..at.gradient.len()).any(is_straight) {
            return true;
        }
        let part = |(i, slope): (usize, &f64)| {
            slope / (at.hessian[(i, i)].abs() + scores(i).abs() + f64::MIN_POSITIVE)
        };
        let step: Vec<_> = at.gradient.iter().enumerate().map(part).collect();
        let mut point = outcome.point.clone();
        add_multiple(&mut point, 1e-2 / step.len() as f64, &step);
        let (before, there) = (dot(&at.gradient, &step), self.slope(&point));
        before > 1e-6 && (!there.value.is_finite() || dot(&there.gradient, &step) < 0.8 * before)
    }

    fn exact_fit(&self) -> NoEstimate {
        let equations = self.working.equations().into_iter();
        let mut scales = equations.filter(|equation| equation.natural.is_some());
        NoEstimate::ExactFit {
            scale: scales.next().map(|equation| equation.name),
        }
    }

    /// The parameters that kept growing, with no sign of settling, over a stretch of a climb.
    fn running(&self, stretch: &[Step]) -> Vec<(String, Course)> {
        if stretch.len() < 3 {
            return Vec::new();
        }
        let [first, middle, last] = [0, (stretch.len() - 1) / 2, stretch.len() - 1]
            .map(|index| self.parameters(&stretch[index].point));
        let runs = |&position: &usize| {
            let sign = last[position].signum();
            let early = sign * (middle[position] - first[position]);
            let late = sign * (last[position] - middle[position]);
            early > 0.0 && late > 0.1 * early && early + late > 0.05 * last[position].abs()
        };
        let term = |position| (self.name(position), course_of(last[position]));
        (0..last.len()).filter(runs).map(term).collect()
    }

    /// A warning for a maximum so near the end of a range that a few rows must have made it.
    pub(super) fn near_wall(&self, maximum: &Maximum) -> Option<Warning> {
        let terms = self.at_walls(&maximum.coordinates);
        let message = format!(
            "`{}` is all but at the end of its range{}. A maximum so near it rests on a few rows, \
             so do not trust the standard errors; check the model, or fix the parameter with {CONSTRAIN}",
            terms.first()?.0,
            aside(self.natural_edge(&terms))
        );
        Some(Warning::new(WarningCode::Boundary, message).terms([&terms[0].0]))
    }

    /// The parameters, such as a correlation, that have all but reached an end of a finite range.
    fn at_walls(&self, coordinates: &[f64]) -> Vec<(String, Course)> {
        let values = self.parameters(coordinates);
        let at_wall = |&position: &usize| {
            self.natural_scale(position).is_some_and(|(_, transform)| {
                let [low, high] = [f64::NEG_INFINITY, f64::INFINITY].map(transform);
                let value = transform(values[position]);
                (high - low).is_finite() && (high - value).min(value - low) < 1e-5 * (high - low)
            })
        };
        let term = |position| (self.name(position), course_of(values[position]));
        (0..values.len())
            .filter(|&position| self.space.fixed().all(|fixed| fixed.0 != position))
            .filter(at_wall)
            .map(term)
            .collect()
    }

    /// The natural scale of a parameter that is the intercept of an equation with one.
    #[allow(clippy::type_complexity)]
    fn natural_scale(&self, position: usize) -> Option<(&'static str, fn(f64) -> f64)> {
        let parameter = &self.working.parameters()[position];
        let mut equations = self.working.equations().into_iter();
        let equation = equations.find(|equation| equation.name == parameter.equation)?;
        let natural = equation.natural.filter(|_| parameter.term == INTERCEPT)?;
        Some((natural.name, natural.transform))
    }

    /// Where the first of the terms that has a natural scale ends on it.
    fn natural_edge(&self, terms: &[(String, Course)]) -> Option<NaturalEnd> {
        (0..self.working.parameters().len()).find_map(|position| {
            let (_, course) = terms.iter().find(|term| term.0 == self.name(position))?;
            let (name, transform) = self.natural_scale(position)?;
            let value = transform(match course {
                Course::Up => f64::INFINITY,
                _ => f64::NEG_INFINITY,
            });
            value.is_finite().then_some(NaturalEnd { name, value })
        })
    }

    /// The parameters that change along a direction in which the likelihood does not curve down.
    fn flat_terms(&self, outcome: &Outcome) -> Vec<String> {
        let Some(hessian) = outcome.curvature.as_ref().map(|at| &at.hessian) else {
            return Vec::new();
        };
        let count = outcome.point.len();
        let is_lost = self.lost_curvatures(outcome, hessian);
        let unit = |i: usize| match is_lost[i] {
            true => 1.0,
            false => hessian[(i, i)].abs().sqrt().recip(),
        };
        if count > MOST_DECOMPOSED {
            let sizes: Vec<_> = (0..count).map(|i| unit(i).recip()).collect();
            let unseen = null_space(&hessian.clone().scaled(-1.0), &sizes).into_iter();
            return unseen
                .map(|(own, _)| self.name(self.space.free()[own]))
                .collect();
        }
        let information = Mat::from_fn(count, count, |i, j| match is_lost[i] || is_lost[j] {
            true => 0.0,
            false => -hessian[(i, j)] * unit(i) * unit(j),
        });
        let Some((values, vectors)) = symmetric_eigen(information.as_ref()) else {
            return Vec::new();
        };
        let flat = values.iter().take_while(|&&value| value < FLAT).count();
        let steps = self.directions(&Mat::from_fn(count, count, |i, j| {
            vectors[(i, j)] * unit(i)
        }));
        let is_moved = |&position: &usize| {
            let row = steps.row(position);
            row.subcols(0, flat).norm_l2() > 1e-2 * row.norm_l2()
        };
        let moved = (0..steps.nrows()).filter(is_moved);
        moved.map(|position| self.name(position)).collect()
    }

    /// Whether each coordinate's own curvature is zero, or so faint that it changes at a touch.
    fn lost_curvatures(&self, outcome: &Outcome, hessian: &Symmetric) -> Vec<bool> {
        let own = |i: usize| hessian[(i, i)].abs();
        let count = outcome.point.len();
        let next = Maximum::reached_by(outcome, f64::INFINITY).map(|maximum| maximum.coordinates);
        let multiples = scatter(count, 4);
        let touched = |which: &dyn Fn(usize) -> bool| {
            let entry = |i: usize| match which(i) && own(i) > 0.0 {
                true => {
                    next.as_ref().unwrap_or(&outcome.point)[i] + 1e-6 * multiples[i] / own(i).sqrt()
                }
                false => outcome.point[i],
            };
            self.compact_curvature(&(0..count).map(entry).collect::<Vec<_>>())
                .hessian
        };
        let changes =
            |near: &Symmetric, i: usize| !(0.8..1.2).contains(&(near[(i, i)].abs() / own(i)));
        // One lost coordinate can unsettle the others, so in a small model each suspect is tried alone.
        let together = touched(&|_| true);
        let is_lost =
            |i: usize| changes(&together, i) && (count > 50 || changes(&touched(&|j| j == i), i));
        (0..count).map(is_lost).collect()
    }
}

fn course_of(value: f64) -> Course {
    if value > 0.0 {
        Course::Up
    } else {
        Course::Down
    }
}
