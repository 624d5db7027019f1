//! Finds the recession cone of a sum over rows: the directions along which it never falls.
//!
//! `margins` says what a direction may do to each row, `moves` what it does, and `offsets` gives
//! the rows that it moves numbers that act as infinity. The rows are taken a run at a time, and all
//! that is kept of them is a byte for each margin.

mod limiting;
mod margins;
mod moves;
mod offsets;

use mle_dist::{Likelihood, Rows};
use mle_expr::{Expr, Graph};
use mle_optim::linalg::{Symmetric, add_multiple};

use self::margins::{Freedom, Freedoms, Margins, boundaries};
pub(super) use self::moves::Moves;
use self::moves::Patterns;
pub use self::offsets::FAR;
use super::RowSum;
use crate::estimate::limit::{Clue, Cone, Course, Edges, Limit, Runoff, StandIn, null_space};
use crate::estimate::space::Space;
use crate::likelihood::LogLikelihood;
use crate::vector::{combination, length, scaled, scatter};
use crate::{Error, Omission};

/// A sum this small beside its terms is zero, as far as cross products can tell.
const CANCELLED: f64 = 1e-9;

pub(super) fn edges(likelihood: &Likelihood<'_>) -> Edges {
    let graph = Graph::new();
    let margins = Margins::of(&**likelihood.family(), likelihood.sample().row(&graph));
    let stand_ins = margins.stand_ins(likelihood);
    if stand_ins.iter().all(|&own| own == StandIn::Nowhere) {
        Edges::None
    } else if stand_ins.contains(&StandIn::Nowhere) || stand_ins.contains(&StandIn::Boundary) {
        Edges::Several
    } else {
        Edges::Separation
    }
}

/// A search for directions among a model's rows.
struct Directions<'s, 'a> {
    model: &'s RowSum<'a>,
    space: &'s Space,
    margins: Margins<'s>,
    /// The change in each margin, as a function of the changes in the predictors.
    changes: Vec<Expr<'s>>,
    /// The working rows, without offsets.
    bare: Rows<'a>,
    /// One for each run of rows.
    freedoms: Vec<Freedoms>,
}

impl RowSum<'_> {
    /// The limit that moves as many margins as a clue allows, and the model there.
    pub(crate) fn recession(
        &self,
        space: &Space,
        clue: Clue<'_>,
    ) -> Result<Option<(Limit, Self)>, Error> {
        let graph = Graph::new();
        let margins = Margins::of(&**self.likelihood.family(), self.pattern().row(&graph));
        let mut freedoms = Vec::new();
        match clue {
            Clue::Columns => {
                let direction = margins.unopposed_columns(&self.rows)?;
                if direction.iter().any(|&sign| sign != 0.0) {
                    (self.rows).for_each_run(|run| {
                        freedoms.push(margins.freedoms_along(run, &direction))
                    })?;
                }
            }
            Clue::Climb(at, allowed) => self.rows.for_each_run(|run| {
                freedoms.push(margins.freedoms_at(&self.likelihood, run, at, allowed))
            })?,
        }
        let mut directions = Directions {
            model: self,
            space,
            changes: margins.changes(),
            margins,
            bare: self.rows.map(|sample| sample.without_offsets()),
            freedoms,
        };
        let Some(limit) = directions.limit()? else {
            return Ok(None);
        };
        let shifted = self.over(limit.shift_all(&self.given));
        let model = Self {
            given: self.given.clone(),
            constant: self.constant.clone(),
            ..shifted
        };
        Ok(Some((limit, model)))
    }
}

impl Directions<'_, '_> {
    fn limit(&mut self) -> Result<Option<Limit>, Error> {
        let lengths = self.lengths()?;
        let (span, cone, inside) = loop {
            if self
                .freedoms
                .iter()
                .flatten()
                .flatten()
                .all(|freedom| freedom.sign() == 0.0)
            {
                return Ok(None);
            }
            let span = self.unheld(&lengths)?;
            if span.is_empty() {
                return Ok(None);
            }
            let mut patterns = Patterns::new(&span, CANCELLED);
            self.hold(&mut patterns, |_| false)?;
            let cone = Cone {
                walls: std::mem::take(&mut patterns.distinct),
            };
            let (inside, clear) = cone.interior(span.len());
            match (clear.contains(&true), clear.contains(&false)) {
                (false, _) => return Ok(None),
                (true, false) => break (span, cone, inside),
                (true, true) => self.hold(&mut patterns, |wall| !clear[wall])?,
            }
        };

        // Cross products only suggest the direction. Every row has its say on it.
        let working = combination(&span, &inside);
        let span: Vec<_> = span.iter().map(|vector| self.to_user(vector)).collect();
        let direction = combination(&span, &inside);
        let mut check = self.check(&self.bare, &working)?;
        if check.is_some() && direction != working {
            check = self.check(
                &self.model.given.map(|rows| rows.without_offsets()),
                &direction,
            )?;
        }
        let Some(check) = check else {
            return Ok(None);
        };
        let mut limit = Limit {
            direction: scaled(&direction, 1.0 / check.least_move),
            pins: pins(&span, &lengths),
            cone: cone.pruned(&inside),
            span,
            stand_ins: self.margins.stand_ins(&self.model.likelihood),
            tolerance: (check.noise * check.weakest)
                .sqrt()
                .min(CANCELLED)
                .max(10.0 * check.noise),
            margins: check.margins,
            rows: check.rows,
            runoffs: Vec::new(),
            effects: Vec::new(),
        };
        limit.runoffs = self.runoffs(&limit)?;
        Ok(Some(limit))
    }

    /// Holds each margin that no direction moves, or whose pattern `is_blocked`.
    fn hold(
        &mut self,
        patterns: &mut Patterns<'_>,
        is_blocked: impl Fn(usize) -> bool,
    ) -> Result<(), Error> {
        let mut runs = self.freedoms.iter_mut();
        Ok(self.bare.for_each_run(|run| {
            let Some(freedoms) = runs.next() else { return };
            let walls = patterns.classify(run, &self.changes, |margin, row| {
                freedoms[margin][row].sign()
            });
            for (freedom, wall) in freedoms.iter_mut().flatten().zip(walls.iter().flatten()) {
                if freedom.sign() != 0.0 && wall.is_none_or(|wall| is_blocked(wall as usize)) {
                    *freedom = Freedom::Held;
                }
            }
        })?)
    }

    /// The length of each working column, or 1 for one that has vanished.
    fn lengths(&self) -> Result<Vec<f64>, Error> {
        let root = self.model.observations()?.sqrt();
        let length = |own: usize| match &self.model.basis {
            Some(basis) if !basis.collinear[own] => basis.size(own) * root,
            _ => 1.0,
        };
        Ok((0..self.model.parameters().len()).map(length).collect())
    }

    /// A basis, in the working parameters, for the steps that move no held margin.
    fn unheld(&self, lengths: &[f64]) -> Result<Vec<Vec<f64>>, Error> {
        let (mut runs, mut sum) = (self.freedoms.iter(), None::<Symmetric>);
        self.bare.for_each_run(|run| {
            let products = runs
                .next()
                .map(|freedoms| self.margins.held_products(run, freedoms));
            sum = sum.take().into_iter().chain(products).reduce(|a, b| a + b);
        })?;
        let Some(products) = sum.map(|sum| self.space.hessian(sum)) else {
            return Ok(Vec::new());
        };
        let lengths = self.space.coordinates(lengths);
        // A column that cancels between two predictors must not be scaled up to its rounding error.
        let unit = |i: usize| (products[(i, i)].abs() + 1e-3 * lengths[i].powi(2)).sqrt();
        let units: Vec<_> = (0..lengths.len()).map(unit).collect();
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
                self.space.direction(step)
            })
        };
        Ok(null_space(&products, &units)
            .into_iter()
            .map(vector)
            .collect())
    }

    fn to_user(&self, working: &[f64]) -> Vec<f64> {
        without_cancelled(working, |working| {
            let mut values = working.to_vec();
            self.model
                .basis
                .iter()
                .for_each(|basis| basis.to_user(&mut values));
            values
        })
    }

    /// The verdict of some rows without offsets on a direction, unless one of them objects.
    fn check(&self, rows: &Rows<'_>, direction: &[f64]) -> Result<Option<Check>, Error> {
        let mut check = Check {
            noise: 1e-15,
            weakest: 1.0,
            least_move: f64::INFINITY,
            margins: 0,
            rows: 0,
        };
        let mut runs = self.freedoms.iter();
        rows.for_each_run(|run| {
            let Some(freedoms) = runs.next() else { return };
            check.add(
                &Moves::of(run, &self.changes, direction),
                freedoms,
                run.rows(),
            );
        })?;
        Ok((check.noise < CANCELLED && check.weakest > 100.0 * check.noise).then_some(check))
    }

    /// What becomes of each parameter that the limit's directions move.
    fn runoffs(&self, limit: &Limit) -> Result<Vec<Option<Runoff>>, Error> {
        let (sample, boundaries) = (self.model.pattern(), boundaries(&self.model.likelihood));
        // For each predictor, whether any row goes to its boundary, and whether any goes away from it.
        let mut courses = vec![[false; 2]; boundaries.len()];
        if boundaries.iter().any(Option::is_some) {
            self.model.given.for_each_run(|run| {
                let offsets = limit.offsets(run, &limit.direction);
                for ((offsets, boundary), [to, away]) in
                    offsets.iter().zip(&boundaries).zip(&mut courses)
                {
                    let sign = boundary.map_or(0.0, |boundary| boundary.sign);
                    *to |= offsets.iter().flatten().any(|offset| offset * sign > 0.0);
                    *away |= offsets.iter().flatten().any(|offset| offset * sign < 0.0);
                }
            })?;
        }
        let mut reasons = vec![Omission::Separation; sample.parameters()];
        for predictor in (0..courses.len()).filter(|&own| courses[own] == [true, false]) {
            for parameter in sample.parameters_of(predictor) {
                reasons[parameter] = Omission::Boundary;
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
        Ok(reasons.into_iter().enumerate().map(runoff).collect())
    }
}

/// The rows' verdict on a direction.
struct Check {
    /// The largest change in a held margin beside its terms, which is rounding error.
    noise: f64,
    /// The least change in any other, beside its terms and by itself.
    weakest: f64,
    least_move: f64,
    /// How many margins move, and in how many rows.
    margins: usize,
    rows: usize,
}

impl Check {
    fn add(&mut self, moves: &Moves, freedoms: &Freedoms, rows: usize) {
        let mut moved = vec![false; rows];
        for (margin, freedoms) in freedoms.iter().enumerate() {
            for (row, &freedom) in freedoms.iter().enumerate() {
                let value = moves.values[margin][row];
                let share = || value / moves.size(margin, row).max(f64::MIN_POSITIVE);
                match freedom {
                    Freedom::Held if value != 0.0 => self.noise = self.noise.max(share().abs()),
                    Freedom::Held | Freedom::Idle => {}
                    Freedom::Up | Freedom::Down => {
                        self.weakest = self.weakest.min(freedom.sign() * share());
                        self.least_move = self.least_move.min(value.abs());
                        (self.margins, moved[row]) = (self.margins + 1, true);
                    }
                }
            }
        }
        self.rows += moved.into_iter().filter(|&moved| moved).count();
    }
}

/// A linear map of a vector, with exact zeros where its terms cancel.
fn without_cancelled(vector: &[f64], map: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let mut image = map(vector);
    let shaken = [0, 1].map(|salt| {
        let multiples = scatter(vector.len(), salt);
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
