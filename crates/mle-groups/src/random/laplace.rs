//! Laplace's approximation with its exact derivatives, and the part of any adaptive rule's gradient
//! that comes from the movement of the modes and of the curvature.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use mle_dist::Order;
use mle_optim::linalg::{add_multiple, dot};

use super::hierarchy::{Batch, pairs};
use super::modes::Modes;
use super::programs::{Output, Pass};
use super::walk::{Gathered, Walk, Wide, sum};
use super::{Share, Wanted};
use crate::sparse::{Definiteness, Factor};

/// The share by which a curvature is changed, to find how its inverse changes.
const NUDGE: f64 = 3e-7;

/// The weight of each top group of a batch, and so of each effect and entry.
pub(super) struct Weights {
    /// A single 1 if there are none.
    pub(super) of_groups: Vec<f64>,
    of_effects: Vec<f64>,
    of_entries: Vec<f64>,
}

impl Weights {
    pub(super) fn new(batch: &Batch, all: Option<&[f64]>) -> Self {
        let (mut of_effects, mut of_entries) = (Vec::new(), Vec::new());
        let top = batch.tiers.len() - 1;
        let of_groups = all.map(|all| {
            let own: Vec<_> = batch.tiers[top]
                .codes
                .iter()
                .map(|&own| all[own as usize])
                .collect();
            (of_effects, of_entries) = (vec![0.0; batch.pattern.size()], vec![0.0; batch.entries]);
            for pair in pairs(batch.tiers.iter().map(|own| own.dimension).sum()) {
                let (effect, entry) = (batch.effect(pair.0), batch.entry(pair));
                for cell in 0..batch.ends.len() {
                    let weight = own[batch.group(top).of(cell)];
                    (of_effects[effect.of(cell)], of_entries[entry.of(cell)]) = (weight, weight);
                }
            }
            own
        });
        Self {
            of_groups: of_groups.unwrap_or_else(|| vec![1.0]),
            of_effects,
            of_entries,
        }
    }

    pub(super) fn of_group(&self, group: usize) -> f64 {
        self.of_groups[group.min(self.of_groups.len() - 1)]
    }

    fn of_effect(&self, effect: usize) -> f64 {
        self.of_effects.get(effect).copied().unwrap_or(1.0)
    }

    fn of_entry(&self, entry: usize) -> f64 {
        self.of_entries.get(entry).copied().unwrap_or(1.0)
    }

    /// Half the weighted log-determinant of a curvature.
    pub(super) fn half_log_determinant(&self, batch: &Batch, factor: &Factor) -> f64 {
        let logs = factor.diagonal(&batch.pattern).map(f64::ln).enumerate();
        logs.map(|(own, log)| self.of_effect(own) * log).sum()
    }
}

/// A batch's share under Laplace's approximation. `values` are those of [`Modes::find`].
pub(super) fn share(
    walk: &mut Walk<'_, '_>,
    modes: &mut Modes,
    values: &[f64],
    weights: &Weights,
    wanted: Wanted,
) -> Share {
    let (batch, mut share) = (walk.batch, Share::new(walk, wanted));
    let of_rows = values
        .iter()
        .enumerate()
        .map(|(own, value)| weights.of_group(own) * value);
    let squares = modes
        .effects
        .iter()
        .enumerate()
        .map(|(own, u)| weights.of_effect(own) * u * u);
    share.value = of_rows.sum::<f64>()
        - 0.5 * squares.sum::<f64>()
        - weights.half_log_determinant(batch, &modes.factor);
    if wanted == Wanted::Value {
        return share;
    }
    let mut of_curvatures = Vec::new();
    if wanted != Wanted::JointHessian {
        let slopes = modes.slopes(walk).iter().enumerate();
        of_curvatures.extend(slopes.map(|(own, slope)| -weights.of_entry(own) * slope));
    }
    let gathered = Gathered {
        effects: &modes.effects,
        own: &weights.of_groups,
        of_curvatures: &of_curvatures,
        of_slopes: &[],
    };
    match wanted.order() {
        Order::Hessian => {
            let tangents = add_hessian(walk, modes, gathered, weights, wanted, &mut share);
            let rows = tangents.values.chunks_exact(tangents.width);
            modes.tangents.clear();
            rows.for_each(|row| {
                modes
                    .tangents
                    .extend(row[..walk.at.len()].iter().map(|&own| own as f32))
            });
        }
        _ => add_gradient(walk, &modes.factor, gathered, &[], &mut share.scores),
    }
    share
}

/// Adds the gradient of the Lagrangian. `drift` is the inverse curvature times whatever else pulls
/// on the modes.
pub(super) fn add_gradient(
    walk: &mut Walk<'_, '_>,
    factor: &Factor,
    gathered: Gathered<'_>,
    drift: &[f64],
    scores: &mut Wide,
) {
    let (batch, mut pulls) = (walk.batch, vec![0.0; gathered.effects.len()]);
    // The joint density itself has no slope at its mode.
    walk.run(
        Pass::Pulls,
        Gathered {
            own: &[],
            ..gathered
        },
        |output, own, block| {
            if let Output::Pull(effect) = output {
                block.add(own, batch.effect(effect), &mut pulls);
            }
        },
    );
    factor.solve(&batch.pattern, &mut pulls, 1);
    add_multiple(&mut pulls, 1.0, drift);
    let (of_slopes, top) = (&pulls[..], batch.group(batch.tiers.len() - 1));
    walk.run(
        Pass::Totals(Order::Gradient),
        Gathered {
            of_slopes,
            ..gathered
        },
        |output, own, block| {
            if let Output::Gradient(by) = output {
                block.add_columns(own, by, top, scores);
            }
        },
    );
}

/// How the modes move with each parameter, and the multipliers of the slopes.
pub(super) fn tangents(
    walk: &mut Walk<'_, '_>,
    factor: &Factor,
    gathered: Gathered<'_>,
) -> (Wide, Vec<f64>) {
    let (batch, count) = (walk.batch, gathered.effects.len());
    let (mut tangents, mut pulls) = (walk.wide(count), vec![0.0; count]);
    walk.run(
        Pass::Tangents,
        Gathered {
            own: &[],
            ..gathered
        },
        |output, own, block| match output {
            Output::Pull(effect) => block.add(own, batch.effect(effect), &mut pulls),
            Output::SlopeBy(effect, by) => {
                block.add_columns(own, by, batch.effect(effect), &mut tangents)
            }
            _ => {}
        },
    );
    factor.solve(&batch.pattern, &mut pulls, 1);
    factor.solve(&batch.pattern, &mut tangents.values, tangents.width);
    (tangents, pulls)
}

/// The Hessian is the Lagrangian's along the tangents, plus the change in its multipliers `m`.
/// It gives the tangents.
fn add_hessian(
    walk: &mut Walk<'_, '_>,
    modes: &Modes,
    gathered: Gathered<'_>,
    weights: &Weights,
    wanted: Wanted,
    share: &mut Share,
) -> Wide {
    let (batch, count) = (walk.batch, walk.sample.parameters());
    let (tangents, of_slopes) = tangents(walk, &modes.factor, gathered);
    // How the Lagrangian's pull changes, with the part that comes through the tangents halved.
    let (mut pulls, mut changes) = (walk.wide(modes.effects.len()), walk.wide(batch.entries));
    for effect in 0..modes.effects.len() {
        add_multiple(
            pulls.row_mut(effect),
            -0.5 * weights.of_effect(effect),
            tangents.row(effect),
        );
    }
    let (of_slopes, top) = (&of_slopes[..], batch.group(batch.tiers.len() - 1));
    walk.run(
        Pass::Totals(Order::Hessian),
        Gathered {
            of_slopes,
            ..gathered
        },
        |output, own, block| {
            let along = |times: f64,
                         effect: usize,
                         place: super::hierarchy::Place<'_>,
                         table: &mut Wide| {
                let effect = batch.effect(effect);
                for (cell, run) in &block.runs {
                    let tangent = tangents.row(effect.of(*cell));
                    add_multiple(
                        table.row_mut(place.of(*cell)),
                        times * sum(&own[run.clone()]),
                        tangent,
                    );
                }
            };
            match output {
                Output::PullAlong((a, b)) => along(
                    if a == b { 0.5 } else { 1.0 },
                    b,
                    batch.effect(a),
                    &mut pulls,
                ),
                Output::CurvatureAlong(pair, effect) => {
                    along(1.0, effect, batch.entry(pair), &mut changes)
                }
                Output::Gradient(by) => block.add_columns(own, by, top, &mut share.scores),
                Output::Hessian(a, b) => block.add_products(own, a, b, share.halves.as_mut()),
                Output::PullBy(effect, by) => {
                    block.add_columns(own, by, batch.effect(effect), &mut pulls)
                }
                Output::CurvatureBy(pair, by) => {
                    block.add_columns(own, by, batch.entry(pair), &mut changes)
                }
                _ => {}
            }
        },
    );
    let mut add = |a: MatRef<'_, f64>, b: MatRef<'_, f64>, times: f64| {
        matmul(
            share.halves.as_mut(),
            Accum::Add,
            a.transpose(),
            b,
            times,
            Par::Seq,
        );
    };
    add(pulls.matrix(count), tangents.matrix(count), 1.0);
    if wanted == Wanted::JointHessian {
        return tangents;
    }
    let changes = changes.matrix(count);
    if batch.pattern.is_diagonal() || wanted == Wanted::RoughHessian {
        let traces = diagonal_shares(batch, gathered.of_curvatures, changes, weights);
        add(traces.as_ref(), traces.as_ref(), 0.25);
    } else {
        let slopes = change_in_multipliers(batch, modes, gathered.of_curvatures, changes, weights);
        add(slopes.as_ref(), changes, 0.5);
    }
    tangents
}

/// The diagonal of the inverse curvature times each of its `changes`, for each effect. Half the sum
/// of their products is the Hessian of the log-determinant where the curvature is diagonal, and near it elsewhere.
fn diagonal_shares(
    batch: &Batch,
    of_curvatures: &[f64],
    changes: MatRef<'_, f64>,
    weights: &Weights,
) -> Mat<f64> {
    let mut shares = Mat::zeros(batch.pattern.size(), changes.ncols());
    for (entry, effects) in batch.effects_of_entries().into_iter().enumerate() {
        let weight = weights.of_entry(entry);
        let times = if weight > 0.0 {
            of_curvatures[entry] / weight.sqrt()
        } else {
            0.0
        };
        for parameter in 0..changes.ncols() {
            let change = times * changes[(entry, parameter)];
            effects
                .into_iter()
                .for_each(|own| shares[(own as usize, parameter)] += change);
        }
    }
    shares
}

/// How the multipliers of the curvature change along each of its `changes`, by a difference. An
/// exact tangent of the inverse would cost more, and this is good to six digits.
fn change_in_multipliers(
    batch: &Batch,
    modes: &Modes,
    of_curvatures: &[f64],
    changes: MatRef<'_, f64>,
    weights: &Weights,
) -> Mat<f64> {
    let (mut slopes, mut factor) = (
        Mat::zeros(changes.nrows(), changes.ncols()),
        modes.factor.sibling(),
    );
    let diagonal = batch.diagonal();
    let unit = |[a, b]: [u32; 2]| {
        (modes.curvature[diagonal[a as usize]] * modes.curvature[diagonal[b as usize]])
            .sqrt()
            .recip()
    };
    let units: Vec<_> = batch.effects_of_entries().into_iter().map(unit).collect();
    // Orthogonal changes, each with the multipliers' own. One that these span needs no factor.
    let mut known: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    for parameter in 0..changes.ncols() {
        let in_units = changes
            .col(parameter)
            .iter()
            .zip(&units)
            .map(|(own, unit)| own * unit);
        let (mut rest, slope): (Vec<_>, _) =
            (in_units.collect(), slopes.col_as_slice_mut(parameter));
        let whole = dot(&rest, &rest);
        for (change, known) in &known {
            let share = dot(change, &rest) / dot(change, change);
            add_multiple(&mut rest, -share, change);
            add_multiple(slope, share, known);
        }
        if dot(&rest, &rest) <= 1e-18 * whole {
            continue;
        }
        let step = NUDGE / rest.iter().fold(0.0, |size, own| own.abs().max(size));
        let nudged = modes.curvature.iter().zip(&rest).zip(&units);
        let nudged: Vec<_> = nudged
            .map(|((own, change), unit)| own + step * change / unit)
            .collect();
        if factor.compute(&batch.pattern, &nudged) != Definiteness::Positive {
            slopes.fill(f64::NAN);
            break;
        }
        let mut own = factor.log_determinant_slopes(&batch.pattern);
        for (entry, own) in own.iter_mut().enumerate() {
            *own = (-weights.of_entry(entry) * *own - of_curvatures[entry]) / step;
        }
        add_multiple(slope, 1.0, &own);
        known.push((rest, own));
    }
    slopes
}
