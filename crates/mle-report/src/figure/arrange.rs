//! Lays a figure out. Margins grow to hold their text, so no label is ever cut off.

use super::draw::{self, Frame};
use super::geometry::Rect;
use super::layer::Mark;
use super::panel::Panel;
use super::scale::Scale;
use super::scene::{Anchor, Paint, Paragraph, Scene, Stroke};
use super::style::{self, Style};
use super::{Figure, legend};

const FIGURE_TITLE_SIZE: f64 = 12.0;
const PANEL_TITLE_SIZE: f64 = 10.0;
const AXIS_LABEL_SIZE: f64 = 9.5;
const TICK_LABEL_SIZE: f64 = 8.5;
const NOTE_SIZE: f64 = 8.0;

const BORDER: f64 = 8.0;
const PANEL_GAP: f64 = 12.0;
const TEXT_GAP: f64 = 5.0;
const TICK_LENGTH: f64 = 3.0;
/// From an axis to its tick labels.
const TICK_ROOM: f64 = TICK_LENGTH + 2.5;
const WIDEST_CATEGORY: f64 = 150.0;

const AXIS: Stroke = Stroke::solid(Paint::opaque(0x404040), 0.7);
const GRID: Stroke = Stroke::solid(Paint::opaque(0xe8e8e8), 0.5);

/// The least width or height of a plotting area in a figure of a given size.
const SMALLEST_PLOT: f64 = 30.0;

pub(super) fn scene(figure: &Figure) -> Scene {
    let mut scene = scene_with(figure, plot_size(figure));
    if let Some([width, height]) = figure.size {
        (scene.width, scene.height) = (width, height);
    }
    scene
}

/// Whether a figure's labels leave its panels room at the size that it is given.
pub(super) fn fits(figure: &Figure) -> bool {
    let (plot, wanted) = (plot_size(figure), figure.size.unwrap_or([f64::INFINITY; 2]));
    let scene = scene_with(figure, plot);
    plot.iter().all(|&own| own > SMALLEST_PLOT)
        && scene.width < wanted[0] + BORDER
        && scene.height < wanted[1] + BORDER
}

/// The size of each plotting area.
fn plot_size(figure: &Figure) -> [f64; 2] {
    // Each choice makes a figure about as wide as a page of text, with type at its true size.
    let usual = match (figure.columns, figure.panels.len()) {
        (1, 1) => [350.0, 225.0],
        (1, _) => [350.0, 140.0],
        (2, _) => [195.0, 145.0],
        _ => [140.0, 115.0],
    };
    let Some(wanted) = figure.size else {
        return usual;
    };
    // Margins change a little as their text wraps anew, so the areas take up the rest a few times.
    let counts = [
        figure.columns,
        figure.panels.len().div_ceil(figure.columns).max(1),
    ];
    (0..6).fold(usual, |plot, _| {
        let scene = scene_with(figure, plot);
        let spare = [wanted[0] - scene.width, wanted[1] - scene.height];
        [0, 1].map(|way| (plot[way] + spare[way] / counts[way] as f64).max(SMALLEST_PLOT))
    })
}

fn scene_with(figure: &Figure, plot_size: [f64; 2]) -> Scene {
    let plans: Vec<Plan> = figure
        .panels
        .iter()
        .map(|panel| Plan::new(panel, plot_size, figure.size.is_some()))
        .collect();
    let styles = style::assign(&figure.panels);
    // The panels of a column share their left edge, and those of a row their top.
    let columns: Vec<Span> = (0..figure.columns)
        .map(|column| {
            Span::covering(
                plans
                    .iter()
                    .skip(column)
                    .step_by(figure.columns)
                    .map(|plan| plan.across),
            )
        })
        .collect();
    let panels_width = columns
        .iter()
        .map(|span| span.total() + PANEL_GAP)
        .sum::<f64>()
        - PANEL_GAP;
    let width = figure
        .size
        .map_or(panels_width.max(plot_size[1]), |_| panels_width);

    let mut scene = Scene {
        width: width + 2.0 * BORDER,
        description: description(figure),
        ..Scene::default()
    };
    let centre = scene.width / 2.0;
    let title = Paragraph::new(&figure.title, FIGURE_TITLE_SIZE, width);
    scene.text(&title, [centre, BORDER], Anchor::MIDDLE);
    let mut top = BORDER + title.height_with(TEXT_GAP);
    for (plans, styles) in plans
        .chunks(figure.columns)
        .zip(styles.chunks(figure.columns))
    {
        let row = Span::covering(plans.iter().map(|plan| plan.down));
        let mut left = BORDER;
        for ((plan, styles), column) in plans.iter().zip(styles).zip(&columns) {
            let area = Rect::new(
                [left + column.before, top + row.before],
                plan.across.length,
                plan.down.length,
            );
            plan.draw(area, styles, &mut scene);
            left += column.total() + PANEL_GAP;
        }
        top += row.total() + PANEL_GAP;
    }
    top -= PANEL_GAP - TEXT_GAP;
    let (first, last) = (columns[0], columns[columns.len() - 1]);
    let below_plots = BORDER + (first.before + panels_width - last.after) / 2.0;
    top += legend::draw(
        figure,
        &styles,
        Rect::new([BORDER, top], width, 0.0),
        below_plots,
        &mut scene,
    );
    let mut note = Paragraph::new(&figure.note, NOTE_SIZE, width);
    note.paint = Paint::opaque(0x555555);
    scene.text(&note, [BORDER, top], Anchor::START);
    scene.height = top + note.height_with(TEXT_GAP) + BORDER - TEXT_GAP;
    scene
}

fn description(figure: &Figure) -> String {
    let panel = figure.panels.first();
    let titles = [Some(&figure.title), panel.map(|panel| &panel.title)];
    let axes = panel
        .into_iter()
        .flat_map(|panel| [panel.y.label.as_str(), &panel.x.label]);
    let axes = axes
        .filter(|label| !label.is_empty())
        .collect::<Vec<_>>()
        .join(" by ");
    titles
        .into_iter()
        .flatten()
        .find(|title| !title.is_empty())
        .cloned()
        .unwrap_or(axes)
}

/// The plotting area's length in one direction, and the margins on either side.
#[derive(Clone, Copy, Default)]
struct Span {
    before: f64,
    length: f64,
    after: f64,
}

impl Span {
    fn covering(spans: impl Iterator<Item = Self>) -> Self {
        spans.fold(Self::default(), |a, b| Self {
            before: a.before.max(b.before),
            length: a.length.max(b.length),
            after: a.after.max(b.after),
        })
    }

    fn total(self) -> f64 {
        self.before + self.length + self.after
    }
}

type Ticks = Vec<(f64, Paragraph)>;
type Measure = fn(&Paragraph) -> f64;

fn ticks(scale: &Scale, count: usize, widest: f64) -> Ticks {
    scale
        .ticks(count)
        .into_iter()
        .map(|(at, text)| (at, Paragraph::new(&text, TICK_LABEL_SIZE, widest)))
        .collect()
}

fn largest(ticks: &Ticks, measure: Measure) -> f64 {
    ticks
        .iter()
        .map(|(_, label)| measure(label))
        .fold(0.0, f64::max)
}

/// A panel with all its text measured.
struct Plan<'a> {
    panel: &'a Panel,
    scales: [Scale<'a>; 2],
    title: Paragraph,
    x_label: Paragraph,
    y_label: Paragraph,
    x_ticks: Ticks,
    y_ticks: Ticks,
    x_ticks_upright: bool,
    across: Span,
    down: Span,
}

impl<'a> Plan<'a> {
    /// The plotting area has about this size, and exactly that if it `is_fixed`.
    fn new(panel: &'a Panel, size: [f64; 2], is_fixed: bool) -> Self {
        let [mut width, mut height] = size;
        if panel.square && !is_fixed {
            width = width.min(260.0);
            height = width;
        }
        let scales = Scale::of(panel);
        let dodged = panel
            .layers
            .iter()
            .filter(|layer| matches!(layer.mark, Mark::Whiskers(_) | Mark::Bars(_)));
        let narrowest_slot = 9.0 + 7.0 * dodged.count() as f64;

        let y_ticks = ticks(
            &scales[1],
            (height / 40.0).round().max(4.0) as usize,
            WIDEST_CATEGORY,
        );
        if panel.lies_flat() && !is_fixed {
            let slot = narrowest_slot.max(largest(&y_ticks, Paragraph::height) + 8.0);
            height = (slot * y_ticks.len() as f64).max(0.4 * height);
            width = width.min(420.0 - largest(&y_ticks, Paragraph::width));
        }
        let (x_ticks, x_ticks_upright) = match &panel.x.categories {
            Some(names) => category_ticks(&scales[0], names, narrowest_slot, &mut width),
            None => (spaced_ticks(&scales[0], width), false),
        };

        let width = if is_fixed { size[0] } else { width };
        let title = Paragraph::new(&panel.title, PANEL_TITLE_SIZE, width);
        let x_label = Paragraph::new(&panel.x.label, AXIS_LABEL_SIZE, width);
        let y_label = Paragraph::new(&panel.y.label, AXIS_LABEL_SIZE, height);
        let (along, away): (Measure, Measure) = if x_ticks_upright {
            (Paragraph::height, Paragraph::width)
        } else {
            (Paragraph::width, Paragraph::height)
        };
        let overhang = |end: f64| {
            let each = x_ticks
                .iter()
                .map(|(at, label)| along(label) / 2.0 - (scales[0].share(*at) - end).abs() * width);
            each.fold(2.0, f64::max)
        };
        let left = y_label.height_with(TEXT_GAP) + largest(&y_ticks, Paragraph::width) + TICK_ROOM;
        let across = Span {
            before: left.max(overhang(0.0)),
            length: width,
            after: overhang(1.0),
        };
        let down = Span {
            before: title.height_with(TEXT_GAP).max(TICK_LABEL_SIZE / 2.0),
            length: height,
            after: TICK_ROOM + largest(&x_ticks, away) + x_label.height_with(TEXT_GAP - 2.0),
        };
        Self {
            panel,
            scales,
            title,
            x_label,
            y_label,
            x_ticks,
            y_ticks,
            x_ticks_upright,
            across,
            down,
        }
    }

    fn draw(&self, area: Rect, styles: &[Style], scene: &mut Scene) {
        let frame = Frame {
            area,
            scales: &self.scales,
        };
        for (at, label) in &self.x_ticks {
            let x = frame.x(*at);
            if self.panel.x.categories.is_none() {
                scene.line([[x, area.top], [x, area.bottom]], GRID);
            }
            scene.line([[x, area.bottom], [x, area.bottom + TICK_LENGTH]], AXIS);
            if self.x_ticks_upright {
                scene.upright_text(
                    label,
                    [x - label.height() / 2.0, area.bottom + TICK_ROOM],
                    Anchor::END,
                );
            } else {
                scene.text(label, [x, area.bottom + TICK_ROOM - 1.0], Anchor::MIDDLE);
            }
        }
        for (at, label) in &self.y_ticks {
            let y = frame.y(*at);
            scene.line([[area.left, y], [area.right, y]], GRID);
            scene.line([[area.left - TICK_LENGTH, y], [area.left, y]], AXIS);
            scene.text(
                label,
                [area.left - TICK_ROOM, y - label.height() / 2.0],
                Anchor::END,
            );
        }
        draw::layers(self.panel, styles, &frame, scene);
        scene.line(
            [
                [area.left, area.top],
                [area.left, area.bottom],
                [area.right, area.bottom],
            ],
            AXIS,
        );

        let [x, y] = area.centre();
        scene.text(
            &self.title,
            [x, area.top - self.title.height_with(TEXT_GAP)],
            Anchor::MIDDLE,
        );
        scene.text(
            &self.x_label,
            [x, area.bottom + self.down.after - self.x_label.height()],
            Anchor::MIDDLE,
        );
        scene.upright_text(
            &self.y_label,
            [area.left - self.across.before, y],
            Anchor::MIDDLE,
        );
    }
}

/// As many round ticks as have room for their labels side by side.
fn spaced_ticks(scale: &Scale, width: f64) -> Ticks {
    let is_clear = |a: &(f64, Paragraph), b: &(f64, Paragraph)| {
        (scale.share(b.0) - scale.share(a.0)).abs() * width
            >= (a.1.width() + b.1.width()) / 2.0 + TEXT_GAP
    };
    let mut choices = (3..=(width / 55.0).round().max(5.0) as usize)
        .rev()
        .map(|count| ticks(scale, count, f64::INFINITY));
    choices
        .find(|ticks| ticks.windows(2).all(|pair| is_clear(&pair[0], &pair[1])))
        .unwrap_or_else(|| {
            let mut crowded = ticks(scale, 3, f64::INFINITY);
            crowded.dedup_by(|next, kept| !is_clear(kept, next));
            crowded
        })
}

/// Names side by side if their words fit, or else turned upright. Widens the panel if need be.
fn category_ticks(
    scale: &Scale,
    names: &[String],
    narrowest_slot: f64,
    width: &mut f64,
) -> (Ticks, bool) {
    let slots = names.len() as f64 + 0.2;
    *width = width.max(0.75 * narrowest_slot * slots);
    let room = *width / slots - 3.0;
    let mut words = names.iter().flat_map(|name| name.split(' '));
    if words.all(|word| super::font::width(word, TICK_LABEL_SIZE) <= room) {
        return (ticks(scale, 0, room), false);
    }
    let upright = ticks(scale, 0, WIDEST_CATEGORY);
    *width = width.max((largest(&upright, Paragraph::height) + 2.0) * slots);
    (upright, true)
}
