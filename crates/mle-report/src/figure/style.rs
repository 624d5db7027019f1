//! Colours, dashes and markers, and which series gets which.

use std::collections::HashMap;

use super::layer::{Layer, Mark};
use super::panel::Panel;
use super::scene::{Paint, Stroke};

/// Okabe and Ito's palette, which readers with any common colour blindness can tell apart, and grey.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Colour {
    Blue,
    Vermilion,
    Green,
    Orange,
    Purple,
    SkyBlue,
    Black,
    Yellow,
    Grey,
}

impl Colour {
    /// The colour that series number `index` gets by default. Yellow is too pale for a line.
    pub fn series(index: usize) -> Self {
        use Colour::*;
        let order = [Blue, Vermilion, Green, Orange, Purple, SkyBlue, Black];
        order[index % order.len()]
    }

    pub(super) fn paint(self) -> Paint {
        Paint::opaque(match self {
            Self::Blue => 0x0072b2,
            Self::Vermilion => 0xd55e00,
            Self::Green => 0x009e73,
            Self::Orange => 0xe69f00,
            Self::Purple => 0xcc79a7,
            Self::SkyBlue => 0x56b4e9,
            Self::Black => 0x000000,
            Self::Yellow => 0xf0e442,
            Self::Grey => 0x707070,
        })
    }
}

/// Lengths of ink and gap in turn, in points.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dash(pub &'static [f32]);

impl Dash {
    pub const SOLID: Self = Self(&[]);
    pub const DASHED: Self = Self(&[5.0, 2.5]);
    const ORDER: [Self; 6] = [
        Self::SOLID,
        Self::DASHED,
        Self(&[1.5, 2.0]),
        Self(&[6.0, 2.0, 1.5, 2.0]),
        Self(&[10.0, 3.0]),
        Self(&[5.0, 1.5, 1.5, 1.5, 1.5, 1.5]),
    ];
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marker {
    Circle,
    Triangle,
    Square,
    Diamond,
    Nabla,
}

impl Marker {
    const ORDER: [Self; 5] = [
        Self::Circle,
        Self::Triangle,
        Self::Square,
        Self::Diamond,
        Self::Nabla,
    ];
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub paint: Paint,
    pub dash: Dash,
    pub marker: Marker,
}

impl Style {
    pub fn stroke(self) -> Stroke {
        Stroke {
            paint: self.paint,
            width: 1.4,
            dash: self.dash,
        }
    }

    pub fn ribbon(self) -> Paint {
        self.paint.faded(0.2)
    }

    pub fn histogram(self) -> Paint {
        self.paint.faded(0.45)
    }
}

/// Numbers series in the order in which they first appear.
#[derive(Default)]
struct Ranks<'a>(HashMap<&'a str, usize>);

impl<'a> Ranks<'a> {
    fn of(&mut self, series: &'a str) -> usize {
        let next = self.0.len();
        *self.0.entry(series).or_insert(next)
    }
}

/// A style for each layer of each panel. A series looks the same in all of them.
pub(super) fn assign(panels: &[Panel]) -> Vec<Vec<Style>> {
    let (mut colours, mut dashes, mut markers) =
        (Ranks::default(), Ranks::default(), Ranks::default());
    let has_series = panels
        .iter()
        .flat_map(|panel| &panel.layers)
        .any(|layer| layer.series().is_some());
    let mut styles = Vec::new();
    for panel in panels {
        let panel_styles = panel.layers.iter().map(|layer| {
            let (mut colour, mut dash, mut marker) = unlabelled(layer, has_series);
            if let Some(series) = layer.series() {
                colour = Colour::series(colours.of(series));
                if matches!(
                    layer.mark,
                    Mark::Line(_) | Mark::Path(_) | Mark::Contours(_)
                ) {
                    dash = Dash::ORDER[dashes.of(series) % Dash::ORDER.len()];
                }
                if matches!(
                    layer.mark,
                    Mark::Points(_) | Mark::Path(_) | Mark::Whiskers(_)
                ) {
                    marker = Marker::ORDER[markers.of(series) % Marker::ORDER.len()];
                }
            }
            Style {
                paint: layer.colour.unwrap_or(colour).paint(),
                dash: layer.dash.unwrap_or(dash),
                marker,
            }
        });
        styles.push(panel_styles.collect());
    }
    styles
}

fn unlabelled(layer: &Layer, beside_series: bool) -> (Colour, Dash, Marker) {
    let (colour, dash) = match layer.mark {
        Mark::Reference(_) => (Colour::Grey, Dash(&[3.0, 2.0])),
        Mark::Text(_) => (Colour::Black, Dash::SOLID),
        Mark::Contours(_) => (Colour::Grey, Dash::SOLID),
        _ if beside_series => (Colour::Grey, Dash::SOLID),
        _ => (Colour::Blue, Dash::SOLID),
    };
    (colour, dash, Marker::Circle)
}
