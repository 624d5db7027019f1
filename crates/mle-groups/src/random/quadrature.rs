//! Adaptive quadrature over nested groups, with the nodes in the lanes of a vector.
//!
//! The nodes follow the normal distribution that has the joint mode and curvature, so one node is
//! Laplace's approximation. A group is seen at each *path*: a node of its own, and one of each
//! group that holds it. The gradient is the posterior mean of the rows' scores (Fisher) plus what
//! the movement of the nodes adds, and the Hessian is that of Louis.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatRef, Par};
use mle_dist::Order;
use mle_optim::linalg::{add_multiple, dot};

use super::lanes::{Lanes, Sums};
use super::laplace::{Weights, add_gradient};
use super::modes::Modes;
use super::rule::Nodes;
use super::walk::{Gathered, Walk};
use super::{Share, Wanted};

/// About how many paths of the finest groups are worked at once.
const PATHS_AT_ONCE: usize = 2048;
/// A posterior weight below the exponential of this counts for nothing.
const NEGLIGIBLE: f64 = -60.0;

/// One tier's groups, among some top groups, at each of their paths.
struct Tier<'n> {
    sets: &'n [Nodes],
    /// Their positions in the batch.
    groups: Range<usize>,
    /// The position of each one's parent among the next tier's here, or of itself at the top.
    parents: Vec<usize>,
    /// How many effects each has: of its own, and with its ancestors'.
    dimension: usize,
    depth: usize,
    nodes: usize,
    paths: usize,
    /// By group, effect and path.
    effects: Vec<f64>,
    /// By group and path: first the log-density, then its node's probability given the parent's path.
    given_parent: Vec<f64>,
    /// By group and path: the posterior probability, times the top group's weight.
    weights: Vec<f64>,
    /// By group, effect and path: the slope of the joint density, as far as it is not yet solved for.
    slopes: Vec<f64>,
    /// By parameter, group and path: the expected score of its rows.
    scores: Vec<f64>,
}

/// The quadrature of one batch.
struct Quadrature<'q, 'w, 'a> {
    walk: &'q mut Walk<'w, 'a>,
    modes: &'q Modes,
    tiers: Vec<Tier<'q>>,
    share: Share,
    /// The derivatives by the factor's values, and the mean of `L^-1` times the joint slope.
    of_factor: Vec<f64>,
    drift: Vec<f64>,
}

/// A batch's share, with the sets of nodes of each tier.
pub(super) fn share(
    walk: &mut Walk<'_, '_>,
    modes: &Modes,
    sets: &[Vec<Nodes>],
    weights: &Weights,
    wanted: Wanted,
) -> Share {
    let (batch, top) = (walk.batch, sets.len() - 1);
    let tier = |tier: usize| Tier {
        sets: &sets[tier],
        groups: 0..0,
        parents: Vec::new(),
        dimension: batch.tiers[tier].dimension,
        depth: batch.tiers[tier..].iter().map(|own| own.dimension).sum(),
        nodes: sets[tier][0].count(),
        paths: sets[tier..].iter().map(|own| own[0].count()).product(),
        effects: Vec::new(),
        given_parent: Vec::new(),
        weights: Vec::new(),
        slopes: Vec::new(),
        scores: Vec::new(),
    };
    let mut lanes = Lanes::new(walk, wanted.order());
    let mut own = Quadrature {
        share: Share::new(walk, wanted),
        walk,
        modes,
        tiers: (0..sets.len()).map(tier).collect(),
        of_factor: vec![0.0; batch.pattern.stored()],
        drift: vec![0.0; batch.pattern.size()],
    };
    own.share.value = -weights.half_log_determinant(batch, &modes.factor);
    let (mut start, cells) = (0, batch.ends.len());
    while start < cells {
        let is_between = |&cell: &usize| batch.group(top).of(cell) != batch.group(top).of(cell - 1);
        let least = start + PATHS_AT_ONCE.div_ceil(own.tiers[0].paths);
        let end = (least..cells).find(is_between).unwrap_or(cells);
        own.add(&mut lanes, start..end, weights, wanted.order());
        start = end;
    }
    if wanted != Wanted::Value {
        let of_curvatures = modes.factor.pull_back(&batch.pattern, own.of_factor, None);
        modes.factor.backward(&batch.pattern, &mut own.drift, 1);
        let gathered = Gathered {
            effects: &modes.effects,
            of_curvatures: &of_curvatures,
            ..Gathered::default()
        };
        add_gradient(
            own.walk,
            &modes.factor,
            gathered,
            &own.drift,
            &mut own.share.scores,
        );
    }
    own.share
}

impl Quadrature<'_, '_, '_> {
    /// Adds some whole top groups.
    fn add(&mut self, lanes: &mut Lanes<'_>, cells: Range<usize>, weights: &Weights, order: Order) {
        let count = self.tiers.len();
        (0..count)
            .rev()
            .for_each(|tier| self.place_nodes(tier, &cells));
        let finest = &mut self.tiers[0];
        lanes.add_values(
            self.walk,
            cells.clone(),
            &finest.effects,
            &mut finest.given_parent,
        );
        (0..count).for_each(|tier| self.integrate(tier, weights));
        if order == Order::Value {
            return;
        }
        let parameters = if order == Order::Hessian {
            self.walk.sample.parameters()
        } else {
            0
        };
        (0..count)
            .rev()
            .for_each(|tier| self.weigh(tier, weights, parameters));
        let finest = &mut self.tiers[0];
        let sums = Sums {
            slopes: &mut finest.slopes,
            scores: &mut finest.scores,
            share: &mut self.share,
        };
        lanes.add_derivatives(self.walk, cells, &finest.effects, &finest.weights, sums);
        for tier in 0..count {
            self.follow_nodes(tier);
            if parameters > 0 {
                self.add_variance(tier, parameters);
            }
        }
    }

    /// The position in the batch of each effect on the way up from a group of a tier.
    fn lineage(&self, tier: usize, mut group: usize, effects: &mut Vec<usize>) {
        effects.clear();
        for (own, of_batch) in self.tiers.iter().zip(&self.walk.batch.tiers).skip(tier) {
            let first = of_batch.first_effect + (own.groups.start + group) * own.dimension;
            effects.extend(first..first + own.dimension);
            group = own.parents[group];
        }
    }

    /// Sets each group's effects at each path, by solving `L' (u - mode) = node`.
    fn place_nodes(&mut self, tier: usize, cells: &Range<usize>) {
        let (batch, count) = (self.walk.batch, self.tiers.len());
        let groups =
            |tier| batch.group(tier).of(cells.start)..batch.group(tier).of(cells.end - 1) + 1;
        let (own, above) = (batch.group(tier), batch.group((tier + 1).min(count - 1)));
        let mut parents = vec![0; groups(tier).len()];
        for cell in cells.clone() {
            parents[own.of(cell) - own.of(cells.start)] = above.of(cell) - above.of(cells.start);
        }
        (self.tiers[tier].groups, self.tiers[tier].parents) = (groups(tier), parents);
        let (mut all, mut lineage) = (std::mem::take(&mut self.tiers[tier].effects), Vec::new());
        let (own, modes) = (&self.tiers[tier], &self.modes.effects);
        all.resize(own.groups.len() * own.depth * own.paths, 0.0);
        for (group, effects) in all.chunks_exact_mut(own.depth * own.paths).enumerate() {
            self.lineage(tier, group, &mut lineage);
            if let Some(above) = self.tiers.get(tier + 1) {
                let inherited = &above.effects[own.parents[group] * above.depth * above.paths..];
                let copies = effects[own.dimension * own.paths..].chunks_exact_mut(own.nodes);
                copies
                    .zip(inherited)
                    .for_each(|(copies, &effect)| copies.fill(effect));
            }
            let nodes = own.nodes_of(batch.tiers[tier].codes[own.groups.start + group]);
            for effect in (0..own.dimension).rev() {
                let column = &self.modes.factor.leading()[batch.pattern.span(lineage[effect])];
                let (target, later) = effects[effect * own.paths..].split_at_mut(own.paths);
                let centres = column
                    .iter()
                    .zip(&lineage[effect..])
                    .map(|(entry, &at)| entry * modes[at]);
                let (centre, scale) = (centres.sum::<f64>(), column[0].recip());
                for target in target.chunks_exact_mut(own.nodes) {
                    let points = target.iter_mut().zip(&nodes.points[effect]);
                    points.for_each(|(target, point)| *target = (centre + point) * scale);
                }
                for (entry, other) in column[1..].iter().zip(later.chunks_exact(own.paths)) {
                    add_multiple(target, -entry * scale, other);
                }
            }
        }
        let own = &mut self.tiers[tier];
        own.effects = all;
        reset(&mut own.given_parent, own.groups.len() * own.paths);
    }

    /// Sums each group's density over its own nodes, into that of its parent or into the value.
    fn integrate(&mut self, tier: usize, weights: &Weights) {
        let (own, above) = self.tiers[tier..].split_first_mut().expect("it is a tier");
        let (codes, sets) = (&self.walk.batch.tiers[tier].codes, own.sets);
        for (group, logs) in own.given_parent.chunks_exact_mut(own.paths).enumerate() {
            let effects =
                &own.effects[group * own.depth * own.paths..][..own.dimension * own.paths];
            for effect in effects.chunks_exact(own.paths) {
                logs.iter_mut()
                    .zip(effect)
                    .for_each(|(log, u)| *log -= 0.5 * u * u);
            }
            let nodes = &sets[codes[own.groups.start + group] as usize % sets.len()];
            for (path, logs) in logs.chunks_exact_mut(own.nodes).enumerate() {
                add_multiple(logs, 1.0, &nodes.log_weights);
                let total = normalise(logs);
                match above.first_mut() {
                    Some(above) => {
                        above.given_parent[own.parents[group] * above.paths + path] += total
                    }
                    None => self.share.value += weights.of_group(own.groups.start + group) * total,
                }
            }
        }
    }

    /// Turns probabilities given the parent's path into those of whole paths.
    fn weigh(&mut self, tier: usize, weights: &Weights, parameters: usize) {
        let (own, above) = self.tiers[tier..].split_first_mut().expect("it is a tier");
        own.weights.clear();
        for (group, given) in own.given_parent.chunks_exact(own.paths).enumerate() {
            for (path, given) in given.chunks_exact(own.nodes).enumerate() {
                let outer = match above.first() {
                    Some(above) => above.weights[own.parents[group] * above.paths + path],
                    None => weights.of_group(own.groups.start + group),
                };
                own.weights.extend(given.iter().map(|own| own * outer));
            }
        }
        reset(&mut own.slopes, own.effects.len());
        reset(&mut own.scores, own.weights.len() * parameters);
    }

    /// Finds how the value depends on the mode and on the factor, through the places of the nodes.
    fn follow_nodes(&mut self, tier: usize) {
        let (pattern, modes, mut lineage) = (&self.walk.batch.pattern, self.modes, Vec::new());
        let mut weighted = vec![0.0; self.tiers[tier].paths];
        for group in 0..self.tiers[tier].groups.len() {
            self.lineage(tier, group, &mut lineage);
            let (own, above) = self.tiers[tier..].split_first_mut().expect("it is a tier");
            let (paths, size) = (own.paths, own.depth * own.paths);
            let (slopes, effects) = (
                &mut own.slopes[group * size..][..size],
                &own.effects[group * size..][..size],
            );
            let weights = &own.weights[group * paths..][..paths];
            for effect in 0..own.dimension {
                let span = pattern.span(lineage[effect]);
                let column = &modes.factor.leading()[span.clone()];
                let ((solved, later), scale) = (
                    slopes[effect * paths..].split_at_mut(paths),
                    column[0].recip(),
                );
                let (mut mean, mut total) = (0.0, 0.0);
                for (path, &u) in effects[effect * paths..][..paths].iter().enumerate() {
                    solved[path] = if weights[path] > 0.0 {
                        (solved[path] - u) * scale
                    } else {
                        0.0
                    };
                    weighted[path] = weights[path] * solved[path];
                    (mean, total) = (mean + weighted[path], total + weights[path]);
                }
                for (entry, other) in column[1..].iter().zip(later.chunks_exact_mut(paths)) {
                    add_multiple(other, -entry, solved);
                }
                self.drift[lineage[effect]] = mean;
                for (at, other) in span.clone().zip(effect..) {
                    let moment = dot(&weighted, &effects[other * paths..][..paths]);
                    self.of_factor[at] = mean * modes.effects[lineage[other]] - moment;
                }
                self.of_factor[span.start] -= total * scale;
            }
            if let Some(above) = above.first_mut() {
                let given = own.given_parent[group * paths..][..paths].chunks_exact(own.nodes);
                let parts = slopes[own.dimension * paths..]
                    .chunks_exact(own.nodes)
                    .zip(given.cycle());
                let means = &mut above.slopes[own.parents[group] * above.depth * above.paths..];
                (means.iter_mut().zip(parts))
                    .for_each(|(mean, (own, given))| *mean += dot(own, given));
            }
        }
    }

    /// Adds the posterior variance of the scores over each group's own nodes.
    fn add_variance(&mut self, tier: usize, parameters: usize) {
        let (own, above) = self.tiers[tier..].split_first_mut().expect("it is a tier");
        let (paths, all) = (own.paths, own.weights.len());
        let roots: Vec<_> = own.weights.iter().map(|own| own.sqrt()).collect();
        for (parameter, scores) in own.scores.chunks_exact_mut(all).enumerate() {
            let factors = own
                .given_parent
                .chunks_exact(own.nodes)
                .zip(roots.chunks_exact(own.nodes));
            for (index, (scores, (given, roots))) in
                scores.chunks_exact_mut(own.nodes).zip(factors).enumerate()
            {
                let mean = dot(scores, given);
                (scores.iter_mut().zip(roots))
                    .for_each(|(score, root)| *score = (*score - mean) * root);
                if let Some(above) = above.first_mut() {
                    let (group, path) = (index * own.nodes / paths, index % above.paths);
                    above.scores[parameter * above.weights.len()
                        + own.parents[group] * above.paths
                        + path] += mean;
                }
            }
        }
        let deviations = MatRef::from_column_major_slice(&own.scores, all, parameters);
        let halves = self.share.halves.as_mut();
        matmul(
            halves,
            Accum::Add,
            deviations.transpose(),
            deviations,
            0.5,
            Par::Seq,
        );
    }
}

impl Tier<'_> {
    fn nodes_of(&self, code: u32) -> &Nodes {
        &self.sets[code as usize % self.sets.len()]
    }
}

fn reset(values: &mut Vec<f64>, count: usize) {
    values.clear();
    values.resize(count, 0.0);
}

/// Turns logs into shares of their total, and gives its log. A node so far out that the family is
/// undefined there has no share.
fn normalise(logs: &mut [f64]) -> f64 {
    let (highest, mut total) = (logs.iter().copied().fold(f64::NEG_INFINITY, f64::max), 0.0);
    for log in logs.iter_mut() {
        *log = if *log - highest > NEGLIGIBLE {
            (*log - highest).exp()
        } else {
            0.0
        };
        total += *log;
    }
    let scale = if total > 0.0 { total.recip() } else { 0.0 };
    logs.iter_mut().for_each(|share| *share *= scale);
    highest + total.ln()
}
