//! The rank of the effects' columns.
//!
//! Two terms lose one dimension for each set of levels that no row links to the rest, which a
//! union-find counts. Further losses show as what least squares leaves of random effects.

use mle_dist::{DEFAULT_SEED, stream};
use mle_optim::linalg::{add_multiple, dot};
use rand::RngExt;
use rayon::prelude::*;

use super::Absorbed;
use super::conjugate::Difficulty;
use super::equations::Equations;
use super::lanes::{LANES, Lanes};
use super::states::State;

/// With many cells, and a third grouping with many levels, only a few further losses are sought.
/// Each four cost as much as a step of the fit.
const MANY_CELLS: usize = 100_000;
const MANY_LEVELS: usize = 500;
const FEW_LOSSES: usize = 24;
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
    fn apart(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    fn root(&mut self, mut own: usize) -> usize {
        while self.0[own] as usize != own {
            self.0[own] = self.0[self.0[own] as usize];
            own = self.0[own] as usize;
        }
        own
    }

    /// Whether they were apart. The later effect becomes the root, so that each set's is in the
    /// later term.
    fn join(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.min(b)] = a.max(b) as u32;
        a != b
    }
}

impl Absorbed {
    /// For each level of two given terms, the first finite level of the second that rows link it to.
    pub fn references(&self, terms: [usize; 2]) -> [Vec<Option<usize>>; 2] {
        let (levels, order) = (&self.levels, self.levels.in_given_order());
        let (terms, mut links) = (terms.map(|own| order[own]), Links::apart(levels.count()));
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
        (used().flat_map(|(level, cell)| cells.entries(level, cell)))
            .for_each(|(effect, value)| sizes[effect] = sizes[effect].max(value.abs()));

        let plain: Vec<_> = (0..levels.terms.len())
            .filter(|&own| levels.terms[own].slope.is_none())
            .collect();
        let mut pins = Vec::new();
        for (position, &term) in plain.iter().enumerate() {
            let own = levels.firsts[term]..levels.firsts[term + 1];
            let own = Vec::from_iter(own.filter(|&own| sizes[own] > 0.0));
            let sets_with = |&earlier: &usize| {
                let mut links = Links::apart(levels.count());
                used().for_each(|(level, cell)| {
                    let [a, b] = [earlier, term].map(|own| cells.effect(level, cell, own));
                    links.join(a, b);
                });
                Vec::from_iter(own.iter().map(|&own| links.root(own) - levels.firsts[term]))
            };
            let sets = plain[..position].par_iter().map(sets_with).collect();
            let spanning = spanning(sets, levels.terms[term].levels);
            pins.extend(spanning.into_iter().map(|at| own[at]));
        }
        let count = sizes.iter().filter(|&&size| size > 0.0).count() - pins.len();

        let mut groupings: Vec<_> = levels
            .terms
            .iter()
            .map(|own| (own.codes.as_ptr(), own.levels))
            .collect();
        groupings.dedup();
        if plain.len() == levels.terms.len() && plain.len() <= 2 {
            let is_exact = true;
            return Rank { count, is_exact };
        }
        let is_large = groupings.get(2).is_some_and(|third| third.1 > MANY_LEVELS);
        let most = match is_large && cells.count() > MANY_CELLS {
            true => FEW_LOSSES,
            false => (MOST_WORK / (levels.count() - levels.leading()).max(1)).isqrt(),
        };
        pins.iter().for_each(|&pin| sizes[pin] = 0.0);
        let equations = Equations::new(levels, weights, &pins);
        let (lost, is_exact) =
            equations.map_or((0, false), |own| further_losses(&own, &sizes, most));
        let count = count - lost;
        Rank { count, is_exact }
    }
}

/// Each list gives every level its set, out of so many. A constant within each set is explained by
/// an earlier term, and these levels are as many as such functions of the two finest lists need.
fn spanning(mut lists: Vec<Vec<usize>>, sets: usize) -> Vec<usize> {
    lists.sort_by_cached_key(|own| {
        let mut is_seen = vec![false; sets];
        own.iter().for_each(|&set| is_seen[set] = true);
        is_seen.into_iter().filter(|&own| own).count()
    });
    let (first, second) = (lists.pop().unwrap_or_default(), lists.pop());
    let mut links = Links::apart(2 * sets);
    let is_new =
        |&at: &usize| links.join(first[at], sets + second.as_ref().map_or(0, |own| own[at]));
    (0..first.len()).filter(is_new).collect()
}

/// The dimension of the null space among the effects with a size, and whether all of it was found
/// before it reached the `most` that is sought.
fn further_losses(equations: &Equations, sizes: &[f64], most: usize) -> (usize, bool) {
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
    while basis.len() < most {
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
