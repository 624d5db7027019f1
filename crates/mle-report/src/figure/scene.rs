//! A finished drawing as a list of simple shapes, from which both SVG and PNG are made.
//!
//! Lengths are in points, from the top left corner.

use super::font;
use super::geometry::{Point, Rect};
use super::style::{Dash, Marker};

#[derive(Clone, Copy)]
pub(super) struct Paint {
    pub rgb: u32,
    pub opacity: f32,
}

impl Paint {
    pub const INK: Self = Self::opaque(0x1a1a1a);
    pub const WHITE: Self = Self::opaque(0xffffff);

    pub const fn opaque(rgb: u32) -> Self {
        Self { rgb, opacity: 1.0 }
    }

    pub fn faded(self, opacity: f32) -> Self {
        Self { opacity, ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Stroke {
    pub paint: Paint,
    pub width: f32,
    pub dash: Dash,
}

impl Stroke {
    pub const fn solid(paint: Paint, width: f32) -> Self {
        Self {
            paint,
            width,
            dash: Dash::SOLID,
        }
    }
}

/// One line of text.
pub(super) struct Text {
    pub text: String,
    /// The start of the baseline.
    pub origin: Point,
    pub size: f64,
    pub paint: Paint,
    /// Reads from bottom to top.
    pub upright: bool,
}

pub(super) enum Shape {
    Line(Vec<Point>, Stroke),
    Polygon(Vec<Point>, Paint),
    Dots {
        centres: Vec<Point>,
        radius: f64,
        paint: Paint,
    },
    Text(Text),
}

/// Which part of a line of text is at its given position, as a share of its length.
#[derive(Clone, Copy)]
pub(super) struct Anchor(f64);

impl Anchor {
    pub const START: Self = Self(0.0);
    pub const MIDDLE: Self = Self(0.5);
    pub const END: Self = Self(1.0);
}

/// Text broken into lines.
pub(super) struct Paragraph {
    lines: Vec<String>,
    size: f64,
    pub paint: Paint,
}

impl Paragraph {
    pub fn new(text: &str, size: f64, widest: f64) -> Self {
        Self {
            lines: font::wrap(text, size, widest),
            size,
            paint: Paint::INK,
        }
    }

    pub fn width(&self) -> f64 {
        self.lines
            .iter()
            .map(|line| font::width(line, self.size))
            .fold(0.0, f64::max)
    }

    pub fn height(&self) -> f64 {
        self.lines.len() as f64 * self.line_height()
    }

    /// The height with a gap added, unless there is no text to set apart.
    pub fn height_with(&self, gap: f64) -> f64 {
        if self.lines.is_empty() {
            0.0
        } else {
            self.height() + gap
        }
    }

    fn line_height(&self) -> f64 {
        1.25 * self.size
    }
}

#[derive(Default)]
pub(super) struct Scene {
    pub width: f64,
    pub height: f64,
    /// For readers who cannot see the picture.
    pub description: String,
    pub shapes: Vec<Shape>,
}

impl Scene {
    pub fn line(&mut self, points: impl Into<Vec<Point>>, stroke: Stroke) {
        self.shapes.push(Shape::Line(points.into(), stroke));
    }

    pub fn polygon(&mut self, points: Vec<Point>, paint: Paint) {
        if points.len() > 2 {
            self.shapes.push(Shape::Polygon(points, paint));
        }
    }

    pub fn rectangle(&mut self, rect: Rect, paint: Paint) {
        self.polygon(rect.corners().to_vec(), paint);
    }

    /// Markers of about the area of a circle with this radius.
    pub fn markers(&mut self, centres: Vec<Point>, marker: Marker, radius: f64, paint: Paint) {
        let corners: &[Point] = match marker {
            Marker::Circle => {
                return self.shapes.push(Shape::Dots {
                    centres,
                    radius,
                    paint,
                });
            }
            Marker::Triangle => &[[0.0, -1.35], [1.25, 0.85], [-1.25, 0.85]],
            Marker::Square => &[[-0.88, -0.88], [0.88, -0.88], [0.88, 0.88], [-0.88, 0.88]],
            Marker::Diamond => &[[0.0, -1.25], [1.25, 0.0], [0.0, 1.25], [-1.25, 0.0]],
            Marker::Nabla => &[[0.0, 1.35], [1.25, -0.85], [-1.25, -0.85]],
        };
        for [x, y] in centres {
            self.polygon(
                corners
                    .iter()
                    .map(|[dx, dy]| [x + radius * dx, y + radius * dy])
                    .collect(),
                paint,
            );
        }
    }

    /// Writes a paragraph downwards from `top`.
    pub fn text(&mut self, paragraph: &Paragraph, [x, top]: Point, anchor: Anchor) {
        self.lines(paragraph, anchor, false, |along, down| {
            [x + along, top + down]
        });
    }

    /// Writes a paragraph turned to read upwards, rightwards from `left`.
    pub fn upright_text(&mut self, paragraph: &Paragraph, [left, y]: Point, anchor: Anchor) {
        self.lines(paragraph, anchor, true, |along, down| {
            [left + down, y - along]
        });
    }

    fn lines(
        &mut self,
        paragraph: &Paragraph,
        anchor: Anchor,
        upright: bool,
        place: impl Fn(f64, f64) -> Point,
    ) {
        let &Paragraph { size, paint, .. } = paragraph;
        for (index, line) in paragraph.lines.iter().enumerate() {
            // This baseline puts the middle of a digit in the middle of the line.
            let baseline = (index as f64 + 0.5) * paragraph.line_height() + 0.36 * size;
            let origin = place(-anchor.0 * font::width(line, size), baseline);
            self.shapes.push(Shape::Text(Text {
                text: line.clone(),
                origin,
                size,
                paint,
                upright,
            }));
        }
    }
}
