use crate::error::require;
use crate::linalg::{add_multiple, difference};
use crate::run::{Limits, Run};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// The Nelder-Mead simplex: the worst of `dimension + 1` points is reflected through the others.
///
/// It needs no derivatives and tolerates kinks, but slows sharply beyond some ten dimensions. A
/// simplex can collapse away from any maximum, so a new one is built round the best point until
/// that brings no gain. The tolerance (1e-12) is on the spread of the simplex's values; the limit is
/// 2,000 iterations per dimension.
#[derive(Debug, Clone, Copy)]
pub struct NelderMead {
    /// The edges of a new simplex, as a share of the [box](crate::Bounds) (0.05), and at most that
    /// share of the default box.
    pub size: f64,
}

impl Default for NelderMead {
    fn default() -> Self {
        Self { size: 0.05 }
    }
}

#[derive(Clone)]
struct Vertex {
    point: Vec<f64>,
    value: f64,
}

impl Optimizer for NelderMead {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        require(
            self.size > 0.0 && self.size <= 0.5,
            "the size of the simplex",
            "above 0 and at most 0.5",
        )?;
        let n = objective.dimension();
        let mut run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 2000 * n,
                tolerance: 1e-12,
            },
        )?;
        let edges: Vec<f64> = run
            .local_widths()
            .iter()
            .map(|width| self.size * width)
            .collect();
        let point = run.start.clone();
        let mut simplex = vec![Vertex {
            value: run.value(&point),
            point,
        }];
        let mut built_at = f64::NEG_INFINITY;
        let stop = loop {
            let (best, worst) = (&simplex[0], &simplex[simplex.len() - 1]);
            let collapsed = run.agree(best.value, worst.value) || is_speck(&simplex, &edges);
            let converged = collapsed && run.agree(best.value, built_at);
            if let Some(stop) = run.record(&best.point, best.value, None, converged) {
                break stop;
            }
            if collapsed {
                built_at = best.value;
                rebuild(&mut run, &mut simplex, &edges);
            } else {
                transform(&mut run, &mut simplex);
            }
            simplex.sort_by(|a, b| b.value.total_cmp(&a.value));
            if !simplex[0].value.is_finite() {
                return Err(Error::BadStart);
            }
        };
        let best = simplex.swap_remove(0);
        run.finish(best.point, best.value, stop)
    }
}

/// Whether the vertices differ by no more than rounding.
fn is_speck(simplex: &[Vertex], edges: &[f64]) -> bool {
    let best = &simplex[0].point;
    let is_near =
        |point: &[f64], i: usize| (point[i] - best[i]).abs() <= 1e-15 * (best[i].abs() + edges[i]);
    simplex
        .iter()
        .all(|vertex| (0..best.len()).all(|i| is_near(&vertex.point, i)))
}

/// Keeps the best vertex and sets one more along each axis, on the side with room for it.
fn rebuild(run: &mut Run, simplex: &mut Vec<Vertex>, edges: &[f64]) {
    simplex.truncate(1);
    let best = simplex[0].point.clone();
    let (below, above) = (run.along(&best, edges, -1.0), run.along(&best, edges, 1.0));
    let corner = |i: usize| {
        let mut point = best.clone();
        point[i] = if above[i] == best[i] + edges[i] {
            above[i]
        } else {
            below[i]
        };
        point
    };
    extend(run, simplex, (0..best.len()).map(corner).collect());
}

fn extend(run: &mut Run, simplex: &mut Vec<Vertex>, points: Vec<Vec<f64>>) {
    let values = run.values(&points);
    simplex.extend(
        points
            .into_iter()
            .zip(values)
            .map(|(point, value)| Vertex { point, value }),
    );
}

/// One reflection, expansion, contraction or shrinkage of a simplex sorted from best to worst.
fn transform(run: &mut Run, simplex: &mut Vec<Vertex>) {
    let n = simplex.len() - 1;
    // The classic 2, 1/2 and 1/2 in two dimensions; gentler in more, as Gao and Han advise.
    let gentleness = 1.0 / n.max(2) as f64;
    let (expansion, contraction, shrinkage) = (
        1.0 + 2.0 * gentleness,
        0.75 - 0.5 * gentleness,
        1.0 - gentleness,
    );

    let mut centre = vec![0.0; n];
    for vertex in &simplex[..n] {
        add_multiple(&mut centre, 1.0 / n as f64, &vertex.point);
    }
    let away = difference(&centre, &simplex[n].point);
    let mut probe = |length: f64| {
        let point = run.along(&centre, &away, length);
        Vertex {
            value: run.value(&point),
            point,
        }
    };
    let reflected = probe(1.0);
    let replacement = if reflected.value > simplex[0].value {
        let expanded = probe(expansion);
        Some(if expanded.value > reflected.value {
            expanded
        } else {
            reflected
        })
    } else if reflected.value > simplex[n - 1].value {
        Some(reflected)
    } else if reflected.value > simplex[n].value {
        Some(probe(contraction)).filter(|outside| outside.value >= reflected.value)
    } else {
        Some(probe(-contraction)).filter(|inside| inside.value > simplex[n].value)
    };
    if let Some(vertex) = replacement {
        simplex[n] = vertex;
    } else {
        let best = &simplex[0].point;
        let drawn_in =
            |vertex: &Vertex| run.along(best, &difference(&vertex.point, best), shrinkage);
        let points = simplex[1..].iter().map(drawn_in).collect();
        simplex.truncate(1);
        extend(run, simplex, points);
    }
}
