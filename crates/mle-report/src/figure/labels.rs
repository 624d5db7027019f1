//! Puts labels inside a panel where they hide least.

use super::geometry::{Point, Rect, along, distance};
use super::scene::{Anchor, Paint, Paragraph, Scene, Shape};

const SIZE: f64 = 8.0;
/// The side of the squares in which ink is recorded.
const CELL: f64 = 2.0;
/// What it costs to cover a square of a line or marker, and of another label.
const MARK_COST: u8 = 1;
const LABEL_COST: u8 = 50;

/// Text that belongs near any one of some points.
pub(super) struct Label {
    pub text: String,
    pub paint: Paint,
    /// In order of preference.
    pub anchors: Vec<Point>,
    /// Whether it interrupts its line, as on a contour, rather than standing beside it.
    pub inline: bool,
}

/// Writes the labels, keeping clear of each other and of the shapes from `first_shape` on.
pub(super) fn place(labels: Vec<Label>, area: Rect, first_shape: usize, scene: &mut Scene) {
    if labels.is_empty() {
        return;
    }
    let mut ink = Ink::new(area, &scene.shapes[first_shape..]);
    for label in labels {
        let mut paragraph = Paragraph::new(&label.text, SIZE, 0.6 * area.width());
        paragraph.paint = label.paint;
        let (width, height) = (paragraph.width() + 2.0, paragraph.height());
        let sides: &[Point] = if label.inline {
            &[[0.0, 0.0]]
        } else {
            &[
                [1.0, -1.0],
                [-1.0, -1.0],
                [1.0, 1.0],
                [-1.0, 1.0],
                [0.0, -1.0],
                [0.0, 1.0],
                [1.0, 0.0],
                [-1.0, 0.0],
            ]
        };
        // A box is pushed inside the panel if need be, and pays for the distance that it moves.
        let inner = area.grown(-1.5);
        let corners = Rect {
            right: inner.right - width,
            bottom: inner.bottom - height,
            ..inner
        };
        let candidates = label.anchors.iter().flat_map(|[x, y]| {
            sides.iter().map(move |[dx, dy]| {
                let wanted = [
                    x + dx * (width / 2.0 + 3.0) - width / 2.0,
                    y + dy * (height / 2.0 + 3.0) - height / 2.0,
                ];
                let corner = corners.nearest(wanted);
                (Rect::new(corner, width, height), distance(wanted, corner))
            })
        });
        let costs =
            candidates.map(|(place, moved)| (place, ink.cost(place) + (3.0 * moved) as usize));
        let Some((place, cost)) = costs.min_by_key(|&(_, cost)| cost) else {
            continue;
        };
        // A crowded contour does better without its label.
        if width <= 2.0 || label.inline && cost >= 2 * usize::from(LABEL_COST) {
            continue;
        }
        ink.cover(place.grown(2.0), LABEL_COST);
        scene.rectangle(
            place,
            Paint::WHITE.faded(if label.inline { 1.0 } else { 0.7 }),
        );
        scene.text(&paragraph, [place.centre()[0], place.top], Anchor::MIDDLE);
    }
}

/// A coarse map of what has been drawn.
struct Ink {
    area: Rect,
    columns: usize,
    costs: Vec<u8>,
}

impl Ink {
    fn new(area: Rect, shapes: &[Shape]) -> Self {
        let columns = (area.width() / CELL) as usize + 2;
        let mut ink = Self {
            area,
            columns,
            costs: vec![0; columns * ((area.height() / CELL) as usize + 2)],
        };
        for shape in shapes {
            match shape {
                Shape::Line(points, _) | Shape::Polygon(points, _) => {
                    for pair in points.windows(2) {
                        let steps = (distance(pair[0], pair[1]) / CELL) as usize + 1;
                        for step in 0..=steps {
                            let point = along(pair[0], pair[1], step as f64 / steps as f64);
                            ink.cover(Rect::between(point, point), MARK_COST);
                        }
                    }
                }
                Shape::Dots {
                    centres, radius, ..
                } => {
                    centres.iter().for_each(|&centre| {
                        ink.cover(Rect::between(centre, centre).grown(*radius), MARK_COST)
                    });
                }
                Shape::Text(_) => {}
            }
        }
        ink
    }

    fn cells(&self, rect: Rect) -> impl Iterator<Item = usize> + use<> {
        let cell = |point: Point| {
            let [x, y] = self.area.nearest(point);
            [
                ((x - self.area.left) / CELL) as usize,
                ((y - self.area.top) / CELL) as usize,
            ]
        };
        let ([left, top], [right, bottom], columns) = (
            cell([rect.left, rect.top]),
            cell([rect.right, rect.bottom]),
            self.columns,
        );
        (top..=bottom).flat_map(move |row| row * columns + left..=row * columns + right)
    }

    fn cover(&mut self, rect: Rect, cost: u8) {
        self.cells(rect)
            .for_each(|cell| self.costs[cell] = self.costs[cell].max(cost));
    }

    fn cost(&self, rect: Rect) -> usize {
        self.cells(rect)
            .map(|cell| usize::from(self.costs[cell]))
            .sum()
    }
}
