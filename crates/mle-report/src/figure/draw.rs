//! Turns a panel's layers into shapes.

use std::mem::discriminant;

use super::contour::Surface;
use super::geometry::{Point, Rect, along, distance, is_missing};
use super::labels::{self, Label};
use super::layer::{Layer, Mark, Reference};
use super::panel::Panel;
use super::scale::Scale;
use super::scene::{Paint, Scene, Stroke};
use super::style::{Marker, Style};

pub(super) const MARKER_RADIUS: f64 = 2.6;
/// More points than this are binned.
const MOST_POINTS: usize = 4000;
/// More points on a path than this would hide the line.
const MOST_PATH_MARKERS: usize = 300;
const RUG_HEIGHT: f64 = 6.0;
const BIN_SIDE: f64 = 1.5;
const BIN_SHADES: usize = 6;

/// A panel's place in the figure.
pub(super) struct Frame<'a> {
    pub area: Rect,
    pub scales: &'a [Scale<'a>; 2],
}

impl Frame<'_> {
    pub fn x(&self, value: f64) -> f64 {
        self.area.left + self.scales[0].share(value) * self.area.width()
    }

    pub fn y(&self, value: f64) -> f64 {
        self.area.bottom - self.scales[1].share(value) * self.area.height()
    }

    /// Infinite values lie far outside the panel.
    fn bound(&self, [x, y]: [f64; 2]) -> Point {
        [self.x(x), self.y(y)]
    }

    /// Infinite values are missing.
    fn point(&self, [x, y]: [f64; 2]) -> Point {
        if self.scales[0].can_plot(x) && self.scales[1].can_plot(y) {
            self.bound([x, y])
        } else {
            [f64::NAN; 2]
        }
    }

    fn points(&self, data: &[[f64; 2]]) -> Vec<Point> {
        data.iter().map(|&point| self.point(point)).collect()
    }
}

pub(super) fn layers(panel: &Panel, styles: &[Style], frame: &Frame, scene: &mut Scene) {
    let first_shape = scene.shapes.len();
    let mut painter = Painter {
        frame,
        scene,
        lies_flat: panel.lies_flat(),
        labels: Vec::new(),
    };
    for (index, (layer, &style)) in panel.layers.iter().zip(styles).enumerate() {
        let count_like = |layers: &[Layer]| {
            layers
                .iter()
                .filter(|other| discriminant(&other.mark) == discriminant(&layer.mark))
                .count() as f64
        };
        let dodge = Dodge {
            place: count_like(&panel.layers[..index]),
            of: count_like(&panel.layers),
        };
        painter.layer(layer, style, dodge);
    }
    let rug = panel.observed.iter().filter(|_| panel.shows_rug);
    let (area, stroke) = (frame.area, Stroke::solid(Paint::INK.faded(0.35), 0.6));
    for x in rug
        .map(|&value| frame.x(value))
        .filter(|x| (area.left..=area.right).contains(x))
    {
        painter
            .scene
            .line([[x, area.bottom], [x, area.bottom - RUG_HEIGHT]], stroke);
    }
    // Contours come last because their labels can go almost anywhere.
    painter.labels.sort_by_key(|label| label.inline);
    labels::place(painter.labels, frame.area, first_shape, scene);
}

/// A layer's place among those of its kind that share each position.
#[derive(Clone, Copy)]
struct Dodge {
    place: f64,
    of: f64,
}

impl Dodge {
    /// The middle of the layer's share of -1 to 1.
    fn offset(self) -> f64 {
        (2.0 * self.place + 1.0) / self.of - 1.0
    }
}

struct Painter<'a> {
    frame: &'a Frame<'a>,
    scene: &'a mut Scene,
    lies_flat: bool,
    labels: Vec<Label>,
}

impl Painter<'_> {
    fn layer(&mut self, layer: &Layer, style: Style, dodge: Dodge) {
        let frame = self.frame;
        match &layer.mark {
            Mark::Line(data) => self.line(&frame.points(data), style),
            Mark::Path(data) => {
                let points = frame.points(data);
                self.line(&points, style);
                if points.len() <= MOST_PATH_MARKERS {
                    self.markers(points, style, 0.85 * MARKER_RADIUS);
                }
            }
            Mark::Points(data) => self.scatter(frame.points(data), style),
            Mark::Ribbon(rows) => self.ribbon(rows, style),
            Mark::Histogram(bins) => self.histogram(bins, style),
            Mark::Bars(bars) => {
                let half = 0.8 * layer.mark.half_slot();
                for &[at, height] in bars.iter().filter(|bar| bar[1].is_finite()) {
                    let (middle, half_bar) = (at + half * dodge.offset(), 0.94 * half / dodge.of);
                    let corners = [
                        self.turned(middle - half_bar, 0.0),
                        self.turned(middle + half_bar, height),
                    ];
                    self.block(corners, style.paint);
                }
            }
            Mark::Whiskers(rows) => self.whiskers(rows, layer.mark.half_slot(), style, dodge),
            Mark::Contours(surface) => self.contours(surface, style),
            Mark::Reference(reference) => self.reference(*reference, &layer.label, style),
            Mark::Text(point) => {
                let anchors = [frame.point(*point)]
                    .into_iter()
                    .filter(|&point| frame.area.contains(point))
                    .collect();
                self.labels.push(Label {
                    text: layer.label.clone(),
                    paint: style.paint,
                    anchors,
                    inline: false,
                });
            }
        }
    }

    /// The point at a position along the categories and a value across them.
    fn turned(&self, position: f64, value: f64) -> Point {
        self.frame.bound(if self.lies_flat {
            [value, position]
        } else {
            [position, value]
        })
    }

    fn stroke(&mut self, points: &[Point], stroke: Stroke) {
        for piece in self.frame.area.clip_line(points) {
            self.scene.line(piece, stroke);
        }
    }

    fn markers(&mut self, mut points: Vec<Point>, style: Style, radius: f64) {
        points.retain(|&point| self.frame.area.contains(point));
        self.scene
            .markers(points, style.marker, radius, style.paint);
    }

    fn block(&mut self, [from, to]: [Point; 2], paint: Paint) {
        if !is_missing(from) && !is_missing(to) {
            self.scene.polygon(
                self.frame
                    .area
                    .clip_polygon(&Rect::between(from, to).corners()),
                paint,
            );
        }
    }

    fn line(&mut self, points: &[Point], style: Style) {
        self.stroke(points, style.stroke());
        // A line with no length would otherwise vanish.
        let alone = points
            .split(|&point| is_missing(point))
            .filter(|run| !run.is_empty() && run.iter().all(|point| *point == run[0]));
        self.markers(alone.map(|run| run[0]).collect(), style, 1.6);
    }

    fn scatter(&mut self, mut points: Vec<Point>, style: Style) {
        let area = self.frame.area;
        points.retain(|&point| area.contains(point));
        let (radius, opacity) = match points.len() {
            ..=50 => (MARKER_RADIUS, 1.0),
            51..=500 => (1.9, 0.6),
            501..=MOST_POINTS => (1.4, 0.4),
            _ => return self.binned(&points, style),
        };
        // One shape each, so that overlapping points darken.
        for point in points {
            self.scene.markers(
                vec![point],
                style.marker,
                radius,
                style.paint.faded(opacity),
            );
        }
    }

    /// One dot for each bin that has any points, so that no outlier is lost.
    fn binned(&mut self, points: &[Point], style: Style) {
        let area = self.frame.area;
        let columns = (area.width() / BIN_SIDE) as usize + 2;
        let mut bins =
            vec![(0_usize, [0.0; 2]); columns * ((area.height() / BIN_SIDE) as usize + 2)];
        for &[x, y] in points {
            let (count, sum) = &mut bins[((y - area.top) / BIN_SIDE) as usize * columns
                + ((x - area.left) / BIN_SIDE) as usize];
            (*count, *sum) = (*count + 1, [sum[0] + x, sum[1] + y]);
        }
        let fullest = bins.iter().map(|bin| bin.0).fold(4, usize::max) as f64;
        let mut shades = vec![Vec::new(); BIN_SHADES];
        for (count, sum) in bins.into_iter().filter(|bin| bin.0 > 0) {
            let shade = ((count as f64 / fullest).sqrt() * BIN_SHADES as f64) as usize;
            // Each shade lies on top of the paler ones, so that no seam shows between them.
            for centres in shades.iter_mut().take(shade + 1) {
                centres.push(sum.map(|sum| sum / count as f64));
            }
        }
        for (shade, centres) in shades.into_iter().enumerate() {
            let opacity = if shade == 0 { 0.4 } else { 0.25 };
            self.scene.markers(
                centres,
                Marker::Circle,
                0.72 * BIN_SIDE,
                style.paint.faded(opacity),
            );
        }
    }

    fn ribbon(&mut self, rows: &[[f64; 3]], style: Style) {
        let frame = self.frame;
        for run in rows
            .split(|&[x, low, high]| !frame.scales[0].can_plot(x) || low.is_nan() || high.is_nan())
        {
            if let &[[x, low, high]] = run {
                self.stroke(
                    &[frame.bound([x, low]), frame.bound([x, high])],
                    Stroke::solid(style.ribbon(), 5.0),
                );
                continue;
            }
            let lower = run.iter().map(|&[x, low, _]| frame.bound([x, low]));
            let upper = run.iter().rev().map(|&[x, _, high]| frame.bound([x, high]));
            self.scene.polygon(
                frame
                    .area
                    .clip_polygon(&lower.chain(upper).collect::<Vec<_>>()),
                style.ribbon(),
            );
        }
    }

    /// One outline for all the bins, since separate bars show seams.
    fn histogram(&mut self, bins: &[[f64; 3]], style: Style) {
        for run in bins.split(|bin| !bin.iter().all(|value| value.is_finite())) {
            let (Some(first), Some(last)) = (run.first(), run.last()) else {
                continue;
            };
            let tops = run
                .iter()
                .flat_map(|&[left, right, height]| [[left, height], [right, height]]);
            let corners = [[first[0], 0.0]]
                .into_iter()
                .chain(tops)
                .chain([[last[1], 0.0]]);
            let outline: Vec<Point> = corners.map(|corner| self.frame.bound(corner)).collect();
            self.scene
                .polygon(self.frame.area.clip_polygon(&outline), style.histogram());
            self.stroke(&outline, Stroke::solid(style.paint, 0.7));
        }
    }

    fn whiskers(&mut self, rows: &[[f64; 4]], half_slot: f64, style: Style, dodge: Dodge) {
        let area = self.frame.area;
        let across = usize::from(self.lies_flat);
        for &[at, estimate, low, high] in rows {
            // Neighbours are at most a few markers apart, however wide their slot is.
            let slot = self.turned(at + half_slot, 0.0)[across] - self.turned(at, 0.0)[across];
            let shift = dodge.offset() * (0.75 * slot).min(4.0 * dodge.of);
            let [dot, from, to] = [estimate, low, high].map(|value| {
                let mut point = self.turned(at, value);
                point[across] += shift;
                point
            });
            self.stroke(&[from, dot, to], Stroke::solid(style.paint, 1.2));
            for end in [from, dot, to]
                .into_iter()
                .filter(|&end| !is_missing(end) && !area.contains(end))
            {
                self.arrow(end, across, style.paint);
            }
            self.markers(vec![dot], style, MARKER_RADIUS);
        }
    }

    /// An arrowhead at the panel's edge, pointing along the values at a point beyond it.
    fn arrow(&mut self, beyond: Point, across: usize, paint: Paint) {
        let tip = self.frame.area.nearest(beyond);
        if tip[across] == beyond[across] {
            let base = along(tip, beyond, -5.0 / distance(tip, beyond));
            let [mut one, mut other] = [base; 2];
            one[across] -= 2.5;
            other[across] += 2.5;
            self.scene
                .line([one, tip, other], Stroke::solid(paint, 1.2));
        }
    }

    fn contours(&mut self, surface: &Surface, style: Style) {
        for (level, text) in &surface.levels {
            for line in surface.lines(*level) {
                for piece in self.frame.area.clip_line(&self.frame.points(&line)) {
                    let length: f64 = piece
                        .windows(2)
                        .map(|pair| distance(pair[0], pair[1]))
                        .sum();
                    if length > 50.0 {
                        let anchors = piece
                            .iter()
                            .copied()
                            .step_by(piece.len() / 100 + 1)
                            .collect();
                        self.labels.push(Label {
                            text: text.clone(),
                            paint: style.paint,
                            anchors,
                            inline: true,
                        });
                    }
                    self.scene.line(
                        piece,
                        Stroke {
                            width: 0.8,
                            ..style.stroke()
                        },
                    );
                }
            }
        }
    }

    fn reference(&mut self, reference: Reference, text: &str, style: Style) {
        const STEPS: u32 = 64;
        let frame = self.frame;
        // From the right or the top, where a label is looked for first. A log axis bends a diagonal.
        let shares = (0..=STEPS)
            .rev()
            .map(|step| f64::from(step) / f64::from(STEPS));
        let points: Vec<Point> = shares
            .map(|share| {
                let [across, up] = [0, 1].map(|axis| frame.scales[axis].value(share));
                frame.point(match reference {
                    Reference::Horizontal(y) => [across, y],
                    Reference::Vertical(x) => [x, up],
                    Reference::Diagonal { intercept, slope } => {
                        [across, intercept + slope * across]
                    }
                })
            })
            .collect();
        self.stroke(
            &points,
            Stroke {
                width: 0.8,
                ..style.stroke()
            },
        );
        if !text.is_empty() {
            let anchors = points
                .into_iter()
                .filter(|&point| frame.area.contains(point))
                .collect();
            self.labels.push(Label {
                text: text.to_owned(),
                paint: style.paint,
                anchors,
                inline: false,
            });
        }
    }
}
