//! The legend: rows of keys below the panels, where it can cover nothing.

use std::collections::HashMap;

use super::Figure;
use super::draw::MARKER_RADIUS;
use super::geometry::Rect;
use super::layer::Mark;
use super::scene::{Anchor, Paragraph, Scene, Stroke};
use super::style::Style;

const SIZE: f64 = 9.0;
const KEY_WIDTH: f64 = 22.0;
const KEY_GAP: f64 = 5.0;
const ENTRY_GAP: f64 = 14.0;

/// A series' name and each kind of mark that it has, or a title with none.
struct Entry<'a> {
    name: Paragraph,
    marks: Vec<(&'a Mark, Style)>,
}

impl Entry<'_> {
    fn indent(&self) -> f64 {
        if self.marks.is_empty() {
            0.0
        } else {
            KEY_WIDTH + KEY_GAP
        }
    }

    fn width(&self) -> f64 {
        self.indent() + self.name.width()
    }
}

/// Draws the legend downwards from the top of `room`, as near `centre` as fits. Returns its height.
pub(super) fn draw(
    figure: &Figure,
    styles: &[Vec<Style>],
    room: Rect,
    centre: f64,
    scene: &mut Scene,
) -> f64 {
    let (top, width) = (room.top, room.width());
    let mut rows: Vec<Vec<Entry>> = Vec::new();
    let row_width = |row: &[Entry]| {
        row.iter()
            .map(|entry| entry.width() + ENTRY_GAP)
            .sum::<f64>()
            - ENTRY_GAP
    };
    for entry in entries(figure, styles, width - KEY_WIDTH - KEY_GAP) {
        match rows.last_mut() {
            Some(row) if row_width(row) + ENTRY_GAP + entry.width() <= width => row.push(entry),
            _ => rows.push(vec![entry]),
        }
    }
    let mut y = top;
    for row in rows {
        let mut x = (centre - row_width(&row) / 2.0)
            .min(room.right - row_width(&row))
            .max(room.left);
        for entry in &row {
            for &(mark, style) in &entry.marks {
                key(mark, style, Rect::new([x, y + 1.0], KEY_WIDTH, SIZE), scene);
            }
            scene.text(&entry.name, [x + entry.indent(), y], Anchor::START);
            x += entry.width() + ENTRY_GAP;
        }
        y += row
            .iter()
            .map(|entry| entry.name.height())
            .fold(SIZE, f64::max)
            + 4.0;
    }
    y - top
}

fn entries<'a>(figure: &'a Figure, styles: &[Vec<Style>], widest: f64) -> Vec<Entry<'a>> {
    let entry = |name: &str| Entry {
        name: Paragraph::new(name, SIZE, widest),
        marks: Vec::new(),
    };
    let mut entries = Vec::new();
    let mut places = HashMap::new();
    let layers = figure.panels.iter().flat_map(|panel| &panel.layers);
    for (layer, &style) in layers.zip(styles.iter().flatten()) {
        let Some(series) = layer.series() else {
            continue;
        };
        let place = *places.entry(series).or_insert_with(|| {
            entries.push(entry(series));
            entries.len() - 1
        });
        let marks = &mut entries[place].marks;
        if !marks
            .iter()
            .any(|(mark, _)| std::mem::discriminant(*mark) == std::mem::discriminant(&layer.mark))
        {
            marks.push((&layer.mark, style));
        }
    }
    if !entries.is_empty() && !figure.legend_title.is_empty() {
        entries.insert(0, entry(&figure.legend_title));
    }
    entries
}

fn key(mark: &Mark, style: Style, place: Rect, scene: &mut Scene) {
    let centre = place.centre();
    let across = [[place.left, centre[1]], [place.right, centre[1]]];
    match mark {
        Mark::Line(_) | Mark::Path(_) | Mark::Contours(_) => scene.line(across, style.stroke()),
        Mark::Whiskers(_) => scene.line(across, Stroke::solid(style.paint, 1.2)),
        Mark::Ribbon(_) => scene.rectangle(place, style.ribbon()),
        Mark::Histogram(_) => scene.rectangle(place, style.histogram()),
        Mark::Bars(_) => scene.rectangle(place, style.paint),
        Mark::Points(_) | Mark::Reference(_) | Mark::Text(_) => {}
    }
    if matches!(mark, Mark::Path(_) | Mark::Whiskers(_) | Mark::Points(_)) {
        scene.markers(vec![centre], style.marker, MARKER_RADIUS, style.paint);
    }
}
