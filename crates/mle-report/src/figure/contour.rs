//! Contour lines by marching squares, on grids that may be uneven and have holes.

use std::collections::BTreeMap;

use super::geometry::{Point, along};
use super::scale::{Tick, round_ticks};

#[derive(Clone, Debug)]
pub(super) struct Surface {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    z: Vec<f64>,
    pub levels: Vec<Tick>,
}

/// A side of a cell, as the indices of its two ends, the smaller first.
type Edge = (usize, usize);

impl Surface {
    pub fn new(x: Vec<f64>, y: Vec<f64>, z: Vec<f64>, levels: Option<Vec<Tick>>) -> Self {
        let levels = levels.unwrap_or_else(|| {
            let heights = || z.iter().copied().filter(|height| height.is_finite());
            let (low, high) = (
                heights().fold(f64::INFINITY, f64::min),
                heights().fold(f64::NEG_INFINITY, f64::max),
            );
            round_ticks(low, high, 9, false)
        });
        Self { x, y, z, levels }
    }

    /// The lines at height `level`. A closed one ends where it starts.
    pub fn lines(&self, level: f64) -> Vec<Vec<Point>> {
        let mut next = self.segments(level);
        let mut open_starts = next.clone();
        for end in next.values() {
            open_starts.remove(end);
        }
        let mut lines = Vec::new();
        while let Some((mut edge, _)) = open_starts
            .pop_first()
            .or_else(|| next.first_key_value().map(|(&a, &b)| (a, b)))
        {
            let mut line = vec![self.crossing(edge, level)];
            while let Some(following) = next.remove(&edge) {
                line.push(self.crossing(following, level));
                edge = following;
            }
            lines.push(line);
        }
        lines
    }

    /// Each piece of contour, directed so that the high ground is always on the same side.
    fn segments(&self, level: f64) -> BTreeMap<Edge, Edge> {
        let width = self.x.len();
        let mut next = BTreeMap::new();
        for (i, j) in (1..self.y.len()).flat_map(|j| (1..width).map(move |i| (i, j))) {
            let last = j * width + i;
            let corners = [last - width - 1, last - width, last, last - 1];
            let heights = corners.map(|corner| self.z.get(corner).copied().unwrap_or(f64::NAN));
            if !heights.iter().all(|height| height.is_finite()) {
                continue;
            }
            let is_high = |corner: usize| heights[corner % 4] >= level;
            let edge = |side: usize| {
                let (from, to) = (corners[side % 4], corners[(side + 1) % 4]);
                (from.min(to), from.max(to))
            };
            // At a saddle, the height of the middle decides which corners are joined.
            let turns = if heights.iter().sum::<f64>() >= 4.0 * level {
                [3, 2, 1]
            } else {
                [1, 2, 3]
            };
            for up in (0..4).filter(|&side| !is_high(side) && is_high(side + 1)) {
                let down = turns
                    .iter()
                    .map(|turn| up + turn)
                    .find(|&side| is_high(side) && !is_high(side + 1));
                next.extend(down.map(|down| (edge(up), edge(down))));
            }
        }
        next
    }

    fn crossing(&self, (from, to): Edge, level: f64) -> Point {
        let node = |index: usize| [self.x[index % self.x.len()], self.y[index / self.x.len()]];
        along(
            node(from),
            node(to),
            (level - self.z[from]) / (self.z[to] - self.z[from]),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn surface(height: impl Fn(f64, f64) -> f64) -> Surface {
        let grid: Vec<f64> = (-20..=20).map(|i| f64::from(i) / 10.0).collect();
        let z = grid
            .iter()
            .flat_map(|&y| grid.iter().map(move |&x| (x, y)))
            .map(|(x, y)| height(x, y))
            .collect();
        Surface::new(grid.clone(), grid, z, None)
    }

    #[test]
    fn a_bowl_has_one_closed_ellipse() {
        let lines = surface(|x, y| x * x + 4.0 * y * y).lines(2.0);
        assert_eq!(lines.len(), 1);
        assert_eq!(lines[0].first(), lines[0].last());
        assert!(
            lines[0]
                .iter()
                .all(|[x, y]| (x * x + 4.0 * y * y - 2.0).abs() < 0.011)
        );
    }

    #[test]
    fn a_saddle_has_two_branches_that_do_not_cross() {
        for level in [-0.001, 0.001] {
            let lines = surface(|x, y| (x - 0.05) * (y - 0.05)).lines(level);
            assert_eq!(lines.len(), 2);
            assert!(lines.iter().all(|line| {
                line.iter()
                    .all(|point| (point[0] > 0.05) == (line[0][0] > 0.05))
            }));
        }
    }

    #[test]
    fn a_hole_breaks_a_line() {
        assert_eq!(
            surface(|x, y| if y == 0.0 { f64::NAN } else { x })
                .lines(0.25)
                .len(),
            2
        );
    }
}
