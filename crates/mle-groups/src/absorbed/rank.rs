//! The rank of the effects' columns.
//!
//! Two terms lose one dimension for each set of levels that no row links to the rest, which a
//! union-find counts. Further losses show as what least squares leaves of random effects.

use mle_dist::{DEFAULT_SEED, stream};
use mle_optim::linalg::{add_multiple, dot};
use rand::RngExt;

use super::Absorbed;
use super::conjugate::Difficulty;
use super::equations::Equations;
use super::lanes::{LANES, Lanes};
use super::states::State;

/// With more cells than this, and a third grouping with more levels than that, the rank is bounded
/// and not found. Each four dimensions would cost as much as a step of the fit.
const MANY_CELLS: usize = 100_000;
const MANY_LEVELS: usize = 500;
/// The most arithmetic that is spent on telling further losses apart.
const MOST_WORK: usize = 1 << 32;
/// What is left of a vector of ones and minus ones is rounding error below this length.
const NOISE: f64 = 1e-4;

/// The number of independent effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    /// That number, or an upper bound on it.
    pub count: usize,
    /// Whether it is the number itself.
    pub is_exact: bool,
}

/// Sets of effects that rows link.
struct Links(Vec<u32>);

impl Links {
    fn root(&mut self, mut own: usize) -> usize {
        while self.0[own] as usize != own {
            self.0[own] = self.0[self.0[own] as usize];
            own = self.0[own] as usize;
        }
        own
    }

    /// The later effect becomes the root, so that each set's is in the later term.
    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.min(b)] = a.max(b) as u32;
    }
}

impl Absorbed {
    /// For each level of two given terms, the first finite level of the second that rows link it to.
    pub fn references(&self, terms: [usize; 2]) -> [Vec<Option<usize>>; 2] {
        let (levels, order) = (&self.levels, self.levels.in_given_order());
        let (terms, mut links) = (
            terms.map(|own| order[own]),
            Links((0..levels.count() as u32).collect()),
        );
        let mut is_live = vec![false; levels.count()];
        for row in (0..levels.rows()).filter(|&row| self.states[row].is_live()) {
            let [a, b] =
                terms.map(|own| levels.firsts[own] + levels.terms[own].codes[row] as usize);
            links.join(a, b);
            is_live[b] = true;
        }
        let [first, second] = terms.map(|own| levels.firsts[own]..levels.firsts[own + 1]);
        let mut of_roots = vec![None; levels.count()];
        for (level, effect) in second.clone().enumerate().filter(|own| is_live[own.1]) {
            of_roots[links.root(effect)].get_or_insert(level);
        }
        [first, second].map(|own| own.map(|effect| of_roots[links.root(effect)]).collect())
    }

    /// The rank of the effects' columns, in the rows that have a weight and depend on them.
    pub fn rank(&self) -> Rank {
        let (levels, cells) = (&self.levels, &self.levels.cells);
        let mut weights = vec![1.0; cells.count()];
        if self.states.contains(&State::Idle) {
            weights.fill(0.0);
            let rows = cells.of_row.iter().zip(self.states.iter());
            (rows.filter(|own| *own.1 != State::Idle))
                .for_each(|own| weights[*own.0 as usize] = 1.0);
        }
        let used = || cells.all().filter(|&(_, cell)| weights[cell] > 0.0);
        let mut sizes = vec![0.0_f64; levels.count()];
        for (effect, value) in used().flat_map(|(level, cell)| cells.entries(level, cell)) {
            sizes[effect] = sizes[effect].max(value.abs());
        }

        let plain: Vec<_> = (0..levels.terms.len())
            .filter(|&own| levels.terms[own].slope.is_none())
            .collect();
        let mut pins = Vec::new();
        for (position, &term) in plain.iter().enumerate() {
            let sets_with = |&earlier: &usize| {
                let mut links = Links((0..levels.count() as u32).collect());
                for (level, cell) in used() {
                    links.join(
                        cells.effect(level, cell, earlier),
                        cells.effect(level, cell, term),
                    );
                }
                let own = levels.firsts[term]..levels.firsts[term + 1];
                Vec::from_iter(own.filter(|&own| sizes[own] > 0.0 && links.0[own] as usize == own))
            };
            pins.extend(
                plain[..position]
                    .iter()
                    .map(sets_with)
                    .max_by_key(Vec::len)
                    .unwrap_or_default(),
            );
        }
        let count = sizes.iter().filter(|&&size| size > 0.0).count() - pins.len();

        let mut groupings: Vec<_> = levels
            .terms
            .iter()
            .map(|own| (own.codes.as_ptr(), own.levels))
            .collect();
        groupings.dedup();
        let is_settled = plain.len() == levels.terms.len() && plain.len() <= 2;
        let is_large = groupings.get(2).is_some_and(|third| third.1 > MANY_LEVELS);
        if is_settled || is_large && cells.count() > MANY_CELLS {
            let is_exact = is_settled;
            return Rank { count, is_exact };
        }
        pins.iter().for_each(|&pin| sizes[pin] = 0.0);
        let equations = Equations::new(levels, weights, &pins);
        let (lost, is_exact) = equations.map_or((0, false), |own| further_losses(&own, &sizes));
        let count = count - lost;
        Rank { count, is_exact }
    }
}

/// The dimension of the null space among the effects with a size, and whether all of it was found.
fn further_losses(equations: &Equations, sizes: &[f64]) -> (usize, bool) {
    let (sizes, mut random) = (
        &sizes[equations.levels.leading()..],
        stream(DEFAULT_SEED, 0),
    );
    // An effect that the widest term explains is a loss by itself.
    let is_free = |own: usize| equations.scales()[own] > 0.0;
    let explained = (0..sizes.len())
        .filter(|&own| sizes[own] > 0.0 && !is_free(own))
        .count();
    let (mut basis, mut workspace) = (Vec::<Vec<f64>>::new(), equations.workspace());
    let (mut difficulty, mut right) = (
        Difficulty::default(),
        vec![Lanes::ZERO; equations.levels.count()],
    );
    while basis.len().pow(2) * sizes.len() < MOST_WORK {
        let draw = |own: usize| match is_free(own) {
            true => Lanes::from_fn(|_| random.random_range(-1.0..1.0) / sizes[own]),
            false => Lanes::ZERO,
        };
        let probe: Vec<_> = (0..sizes.len()).map(draw).collect();
        equations.multiply(&probe, &mut workspace);
        right[equations.levels.leading()..].copy_from_slice(&workspace[0]);
        let allowed = Lanes::dot(&probe, &workspace[0]) * 1e-22;
        let Some(solved) = equations.solve(&right, None, allowed, difficulty) else {
            break;
        };
        difficulty = solved.difficulty;
        let (before, fitted) = (basis.len(), &solved.effects[equations.levels.leading()..]);
        for lane in 0..LANES {
            let left = |own: usize| (probe[own] - fitted[own]).0[lane] * sizes[own];
            let mut left: Vec<_> = (0..sizes.len()).map(left).collect();
            for known in basis.iter().chain(&basis) {
                let along = dot(known, &left);
                add_multiple(&mut left, -along, known);
            }
            let length = dot(&left, &left).sqrt();
            if length > NOISE {
                basis.push(left.into_iter().map(|own| own / length).collect());
            }
        }
        if basis.len() + 1 < before + LANES {
            return (explained + basis.len(), true);
        }
    }
    (explained + basis.len(), false)
}
