//! One chooser's derivatives by the coefficients `psi` of the simulator's chain.
//!
//! Link `k` of the simulator's chain has the bound `b_k = psi_k . x`, where `x` is 1 and then minus
//! the earlier draws. So each second derivative by the `psi` is a sum over the points of a factor
//! that belongs to two links, times a product of two entries of `x`: one product of matrices.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use mle_expr::{BLOCK_ROWS, Expr, Graph, Machine, Program};

use crate::families::ghk;

/// The position of a pair in a packed triangle. For a link and an entry of `x`, that of their `psi`.
pub(super) fn pair(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

/// Each later link, earlier draw, and link that moves that draw.
fn triples(links: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..links).flat_map(|k| (0..k).flat_map(move |l| (0..=l).map(move |m| [k, l, m])))
}

/// What each point adds, given the `psi` and then its coordinates: the factors of the pairs of
/// links, those of single links, its weight, the factors of the `triples`, the products of `x`, and `x`.
pub(super) fn of_point(links: usize) -> Program {
    let (graph, count) = (Graph::new(), pair(links, 0));
    let (one, stand_in) = (graph.constant(1.0), graph.input(usize::MAX));
    let psi = |k: usize, entry: usize| graph.input(pair(k, entry));
    // Each link's first two derivatives by its bound: of its log-probability, and of minus its draw.
    let (mut x, mut weight, mut of_logs, mut of_draws) = (vec![one], one, Vec::new(), Vec::new());
    for k in 0..links {
        let bound = graph.sum((0..=k).map(|entry| psi(k, entry) * x[entry]));
        let expand = |f| {
            let slope = Expr::derivative(f, stand_in);
            [f, slope, slope.derivative(stand_in)]
                .map(|own| own.substitute(|input| (input == usize::MAX).then_some(bound)))
        };
        weight = if k == 0 { one } else { weight * bound.pnorm() };
        of_logs.push(expand(stand_in.log_pnorm()));
        of_draws.push(expand(match k + 1 < links {
            true => -ghk::draw(graph.input(count + k), stand_in),
            false => graph.constant(0.0),
        }));
        x.push(of_draws[k][0]);
    }
    // The total slope by each bound, the curvature that arises there, and how each moves the later ones.
    let (mut slopes, mut curvatures) = (vec![one; links], vec![one; links]);
    for k in (0..links).rev() {
        let by_draw = graph.sum((k + 1..links).map(|later| slopes[later] * psi(later, k + 1)));
        [slopes[k], curvatures[k]] =
            [1, 2].map(|order| of_logs[k][order] + by_draw * of_draws[k][order]);
    }
    let mut moves = vec![one; count];
    for (k, m) in (0..links).flat_map(|k| (0..k).map(move |m| (k, m))) {
        moves[pair(k, m)] =
            graph.sum((m..k).map(|l| psi(k, l + 1) * (of_draws[l][1] * moves[pair(l, m)])));
    }
    let pairs = || (0..links).flat_map(|a| (0..=a).map(move |b| (a, b)));
    let of_pairs = pairs().map(|(a, b)| {
        let bends = (a..links).map(|k| (curvatures[k] * moves[pair(k, a)]) * moves[pair(k, b)]);
        weight * (graph.sum(bends) + slopes[a] * slopes[b])
    });
    let of_triples =
        triples(links).map(|[k, l, m]| (weight * slopes[k]) * (of_draws[l][1] * moves[pair(l, m)]));
    let outputs = of_pairs
        .chain(slopes.iter().map(|&slope| weight * slope).chain([weight]))
        .chain(of_triples)
        .chain(pairs().map(|(a, b)| x[a] * x[b]))
        .chain(x[..links].iter().copied());
    Program::compile(&Vec::from_iter(outputs), |input| input < count)
}

/// Runs a machine on some `rows` from `first` on, and copies its outputs to a matrix from its row `top`.
pub(super) fn run(
    machine: &mut Machine<'_>,
    first: usize,
    rows: usize,
    input: impl Fn(usize, usize) -> f64,
    outputs: &mut Mat<f64>,
    top: usize,
) {
    machine
        .columns(|index, block| (0..rows).for_each(|row| block[row] = input(index, first + row)));
    machine.run(rows);
    for column in 0..outputs.ncols() {
        outputs.col_as_slice_mut(column)[top..top + rows]
            .copy_from_slice(&machine.output(column)[..rows]);
    }
}

/// The gradient and Hessian of one row's log-probability by its `psi`, which the machine holds.
pub(super) fn of_row(
    machine: &mut Machine<'_>,
    points: &[Vec<f64>],
    terms: &mut Mat<f64>,
) -> (Vec<f64>, Mat<f64>) {
    let (links, draws) = (points.len() + 1, points[0].len());
    let (count, thirds) = (pair(links, 0), triples(links).count());
    let factors = count + links + 1;
    let (mut of_pairs, mut of_triples) = (
        Mat::<f64>::zeros(factors, count),
        Mat::<f64>::zeros(thirds, links),
    );
    for first in (0..draws).step_by(BLOCK_ROWS) {
        let rows = BLOCK_ROWS.min(draws - first);
        run(
            machine,
            first,
            rows,
            |own, point| points[own - count][point],
            terms,
            0,
        );
        let part = |from: usize, columns: usize| terms.submatrix(0, from, rows, columns);
        let (products, x) = (
            part(factors + thirds, count),
            part(factors + thirds + count, links),
        );
        matmul(
            &mut of_pairs,
            Accum::Add,
            part(0, factors).transpose(),
            products,
            1.0,
            Par::Seq,
        );
        matmul(
            &mut of_triples,
            Accum::Add,
            part(factors, thirds).transpose(),
            x,
            1.0,
            Par::Seq,
        );
    }
    let total = of_pairs[(factors - 1, 0)];
    let psi = Vec::from_iter((0..links).flat_map(|k| (0..=k).map(move |entry| (k, entry))));
    let slope = Vec::from_iter(
        psi.iter()
            .map(|&(k, a)| of_pairs[(count + k, pair(a, 0))] / total),
    );
    let mut curvature = Mat::from_fn(count, count, |i, j| {
        let ((k, a), (m, b)) = (psi[i], psi[j]);
        of_pairs[(pair(k, m), pair(a, b))] / total - slope[i] * slope[j]
    });
    for (third, [k, l, m]) in triples(links).enumerate() {
        for entry in 0..=m {
            let (i, j, term) = (
                pair(k, l + 1),
                pair(m, entry),
                of_triples[(third, entry)] / total,
            );
            curvature[(i, j)] += term;
            curvature[(j, i)] += term;
        }
    }
    (slope, curvature)
}
