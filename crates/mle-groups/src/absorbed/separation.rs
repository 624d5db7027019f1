//! Rows that the effects, alone or with coefficients, can predict perfectly.
//!
//! Levels that are all zeros are peeled off first. Any other separation shows in a climb, whose
//! steps turn towards it. Such a step is only a suggestion: least squares takes from it all that
//! moves the other rows, and then every row has its say.

use std::sync::Arc;

use faer::MatRef;
use mle_expr::Block;

use super::climb::{Climb, Verdict};
use super::projection::Projection;
use super::states::State;
use super::{Absorbed, Point};

/// The most terms' worth of peeling. What is left, the climb finds.
const MOST_PEELINGS: usize = 24;
/// A row whose score a Newton step takes this much of may be on an asymptote, where it takes all.
const RUNNING: f64 = 0.3;
/// A move this small beside the largest is none.
const ROUNDING: f64 = 1e-9;

/// What the live rows of a cell or a level object to.
const RISE: u8 = 1;
const FALL: u8 = 2;

/// A direction that moves some open rows their own way, each by 1 or more, and no other live row.
pub(super) struct Recession(Point);

impl Absorbed {
    /// Takes each level whose rows may all go one way to its limit, until there is none.
    pub(super) fn peel(&mut self) {
        if self.states.iter().all(|own| own.opening() == 0.0) {
            return;
        }
        let (levels, cells) = (&self.levels, &self.levels.cells);
        let mut objections = vec![0_u8; cells.count()];
        for (&cell, &state) in cells.of_row.iter().zip(self.states.iter()) {
            let is_live = state.is_live();
            objections[cell as usize] |= u8::from(is_live && state != State::MayRise) * RISE
                + u8::from(is_live && state != State::MayFall) * FALL;
        }
        let plain: Vec<_> = (0..levels.terms.len())
            .filter(|&own| levels.terms[own].slope.is_none())
            .collect();
        let (mut peelings, mut unchanged) = (Vec::new(), 0);
        for &term in plain.iter().cycle().take(MOST_PEELINGS) {
            let (first, mut of_levels) =
                (levels.firsts[term], vec![0_u8; levels.terms[term].levels]);
            (cells.all()).for_each(|(level, cell)| {
                of_levels[cells.effect(level, cell, term) - first] |= objections[cell]
            });
            let free = (first..)
                .zip(&of_levels)
                .filter(|(_, own)| [RISE, FALL].contains(own));
            let free: Vec<_> = free
                .map(|(effect, &own)| (effect, if own == RISE { -1.0 } else { 1.0 }))
                .collect();
            unchanged = if free.is_empty() { unchanged + 1 } else { 1 };
            if !free.is_empty() {
                for (level, cell) in cells.all() {
                    if of_levels[cells.effect(level, cell, term) - first] != RISE + FALL {
                        objections[cell] = 0;
                    }
                }
                peelings.push(free);
            }
            if unchanged == plain.len() {
                break;
            }
        }
        if peelings.is_empty() {
            return;
        }
        // Each peeling must outrun all that come after it.
        let mut drift = self.origin();
        for (free, rank) in peelings.iter().rev().zip(0..) {
            free.iter()
                .for_each(|&(effect, sign)| drift.effects[effect] = sign * 2_f64.powi(rank));
        }
        for (state, &cell) in Arc::make_mut(&mut self.states)
            .iter_mut()
            .zip(&cells.of_row)
        {
            if objections[cell as usize] == 0 {
                *state = state.at_limit();
            }
        }
        self.drift = Some(Arc::new(drift));
    }

    /// A direction along which each row at its limit moves by 1 or more, and no live row moves.
    pub fn drift(&self) -> Option<&Point> {
        self.drift.as_deref()
    }

    /// Whether a row has a weight, and is not at its limit.
    pub fn is_live(&self, row: usize) -> bool {
        self.states[row].is_live()
    }

    /// The number of rows at their limits.
    pub fn separated_rows(&self) -> usize {
        self.states
            .iter()
            .filter(|own| own.infinity() != 0.0)
            .count()
    }

    /// The model with the rows that a [drift](Self::drift) moves at their limits.
    #[must_use]
    pub fn along(&self, drift: Point) -> Self {
        let mut model = self.clone();
        let changes = self.changes(&drift);
        for (state, change) in Arc::make_mut(&mut model.states).iter_mut().zip(changes) {
            if state.opening() * change > 0.5 {
                *state = state.at_limit();
            }
        }
        model.drift = Some(Arc::new(drift));
        model.choose_pins();
        model
    }
}

impl Climb<'_> {
    /// The separation that the next step points to, if the effects and the columns of `free` have one.
    pub(super) fn recession(&self, free: MatRef<'_, f64>) -> Option<Recession> {
        let (model, (mut direction, _)) = (&self.model, self.system.step(free));
        model.states.iter().find(|own| own.opening() != 0.0)?;
        let mut trial = model.states.to_vec();
        model.write_rows(
            model.functions.information(),
            &self.point,
            &mut trial,
            |walk, rows, states| {
                let [mut own, mut effects] = [const { Block::filled(0.0) }; 2];
                walk.change(0, &direction.coefficients, &mut own);
                model.levels.gather(&direction.effects, &rows, &mut effects);
                for (row, state) in states.iter_mut().enumerate() {
                    let change = state.opening() * (own[row] + effects[row]);
                    let (score, weight) = (walk.output(0)[row].abs(), walk.output(1)[row].abs());
                    if change > 0.0 && change * weight >= RUNNING * score {
                        *state = State::Idle;
                    }
                }
            },
        );
        let is_running = |row: usize, trial: &[State]| trial[row] != model.states[row];
        let moves = |direction: &Point, trial: &[State]| {
            let (changes, mut noise, mut running) = (model.changes(direction), 0.0_f64, Vec::new());
            for (row, change) in changes.into_iter().enumerate() {
                if is_running(row, trial) {
                    running.push((row, change * model.states[row].opening()));
                } else if trial[row].is_live() {
                    noise = noise.max(change.abs());
                }
            }
            let largest = running.iter().fold(0.0, |largest, own| own.1.max(largest));
            (running, largest, noise)
        };
        // An ordinary step moves the other rows as much as these, which spares the least squares.
        let (_, first, noise) = moves(&direction, &trial);
        (first > 2.0 * noise).then_some(())?;
        for _ in 0..8 {
            let projection =
                Projection::new(model, &model.functions.bare(), Arc::new(trial.clone()))?;
            direction = projection.of(direction, free)?.0;
            let (running, largest, noise) = moves(&direction, &trial);
            let floor = (100.0 * noise).max(ROUNDING * largest);
            (largest > 0.01 * first && floor < 1e-6 * largest).then_some(())?;
            if running.iter().all(|own| own.1 > floor) {
                let least = running.iter().fold(largest, |least, own| own.1.min(least));
                return Some(Recession(model.origin().moved(least.recip(), &direction)));
            }
            let stopped = running.into_iter().filter(|own| own.1 <= floor);
            stopped.for_each(|(row, _)| trial[row] = model.states[row]);
        }
        None
    }

    /// Takes the rows that a direction moves to their limits.
    pub(super) fn enter(&mut self, Recession(mut direction): Recession) -> Verdict {
        if let Some(drift) = self.model.drift() {
            let changes = self
                .model
                .changes(&direction)
                .into_iter()
                .zip(self.model.changes(drift));
            let needed = changes
                .zip(self.model.states.iter())
                .map(|((new, old), state)| {
                    let sign = state.infinity();
                    if sign == 0.0 {
                        0.0
                    } else {
                        (1.0 - sign * new) / (sign * old)
                    }
                });
            direction = direction.moved(needed.fold(1.0, f64::max), drift);
        }
        self.model = self.model.along(direction);
        Verdict::Restart
    }
}
