//! Rectangles, and cutting lines and polygons down to what can be seen.

pub(super) type Point = [f64; 2];

/// Detail narrower than this is one pixel in print.
const RESOLUTION: f64 = 0.25;

#[derive(Clone, Copy)]
pub(super) struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn new([left, top]: Point, width: f64, height: f64) -> Self {
        Self {
            left,
            top,
            right: left + width,
            bottom: top + height,
        }
    }

    pub fn between([x0, y0]: Point, [x1, y1]: Point) -> Self {
        Self {
            left: x0.min(x1),
            top: y0.min(y1),
            right: x0.max(x1),
            bottom: y0.max(y1),
        }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn centre(self) -> Point {
        [
            self.left.midpoint(self.right),
            self.top.midpoint(self.bottom),
        ]
    }

    pub fn corners(self) -> [Point; 4] {
        [
            [self.left, self.top],
            [self.right, self.top],
            [self.right, self.bottom],
            [self.left, self.bottom],
        ]
    }

    pub fn grown(self, margin: f64) -> Self {
        Self {
            left: self.left - margin,
            top: self.top - margin,
            right: self.right + margin,
            bottom: self.bottom + margin,
        }
    }

    pub fn contains(self, point: Point) -> bool {
        self.sides().iter().all(|side| side.keeps(point))
    }

    /// The point of the rectangle that is nearest to `point`.
    pub fn nearest(self, [x, y]: Point) -> Point {
        [
            x.min(self.right).max(self.left),
            y.min(self.bottom).max(self.top),
        ]
    }

    fn sides(self) -> [Side; 4] {
        let side = |coordinate, at, inward| Side {
            coordinate,
            at,
            inward,
        };
        [
            side(0, self.left, 1.0),
            side(0, self.right, -1.0),
            side(1, self.top, 1.0),
            side(1, self.bottom, -1.0),
        ]
    }

    /// The pieces of a line that lie inside. NaN breaks the line.
    pub fn clip_line(self, points: &[Point]) -> Vec<Vec<Point>> {
        let mut pieces: Vec<Vec<Point>> = Vec::new();
        for run in points.split(|point| is_missing(*point)) {
            for pair in thinned(run).windows(2) {
                let inside = self
                    .sides()
                    .iter()
                    .try_fold([pair[0], pair[1]], |segment, side| side.clip(segment));
                let Some([from, to]) = inside else { continue };
                match pieces.last_mut() {
                    Some(piece) if piece.last() == Some(&from) => piece.push(to),
                    _ => pieces.push(vec![from, to]),
                }
            }
        }
        pieces
    }

    /// The part of a polygon that lies inside, by Sutherland and Hodgman's method.
    pub fn clip_polygon(self, corners: &[Point]) -> Vec<Point> {
        self.sides().iter().fold(thinned(corners), |corners, side| {
            let edges = corners.iter().zip(corners.iter().cycle().skip(1));
            let mut kept: Vec<Point> = edges
                .filter_map(|(&from, &to)| side.clip([from, to]))
                .flatten()
                .collect();
            kept.dedup();
            kept
        })
    }
}

struct Side {
    coordinate: usize,
    at: f64,
    inward: f64,
}

impl Side {
    /// How far inside the point is. The slack keeps data that lie exactly on a limit.
    fn depth(&self, point: Point) -> f64 {
        (point[self.coordinate] - self.at) * self.inward + 1e-6
    }

    fn keeps(&self, point: Point) -> bool {
        self.depth(point) >= 0.0
    }

    fn clip(&self, [from, to]: [Point; 2]) -> Option<[Point; 2]> {
        let crossing = || {
            along(
                from,
                to,
                self.depth(from) / (self.depth(from) - self.depth(to)),
            )
        };
        match (self.keeps(from), self.keeps(to)) {
            (true, true) => Some([from, to]),
            (true, false) => Some([from, crossing()]),
            (false, true) => Some([crossing(), to]),
            (false, false) => None,
        }
    }
}

pub(super) fn is_missing([x, y]: Point) -> bool {
    x.is_nan() || y.is_nan()
}

/// The point a `share` of the way from one point to another.
pub(super) fn along(from: Point, to: Point, share: f64) -> Point {
    [
        from[0] + share * (to[0] - from[0]),
        from[1] + share * (to[1] - from[1]),
    ]
}

pub(super) fn distance(from: Point, to: Point) -> f64 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

/// Of consecutive points in one column of pixels, keeps the first, the last and the two extremes.
fn thinned(points: &[Point]) -> Vec<Point> {
    let column = |point: &Point| (point[0] / RESOLUTION) as i64;
    let mut kept = Vec::new();
    for run in points.chunk_by(|a, b| column(a) == column(b)) {
        if run.len() <= 4 {
            kept.extend(run);
            continue;
        }
        let by_height = |a: &usize, b: &usize| run[*a][1].total_cmp(&run[*b][1]);
        let (top, bottom) = (
            (0..run.len()).min_by(by_height),
            (0..run.len()).max_by(by_height),
        );
        let mut indices = [Some(0), top, bottom, Some(run.len() - 1)];
        indices.sort();
        kept.extend(indices.into_iter().flatten().map(|index| run[index]));
    }
    kept
}
