//! Panels and their axes, as a caller describes them.

use super::layer::{Layer, Values, collect};

/// One axis of a panel. A string converts into a numeric axis with that label.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Axis {
    pub(super) label: String,
    pub(super) limits: [Option<f64>; 2],
    pub(super) included: Vec<f64>,
    pub(super) log: bool,
    pub(super) ticks: Option<Vec<f64>>,
    pub(super) categories: Option<Vec<String>>,
}

impl Axis {
    /// A linear axis that just covers the data.
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..Self::default()
        }
    }

    /// Fixes the ends; `None` leaves one to the data. Whatever lies beyond them is cut off.
    pub fn limits(mut self, low: impl Into<Option<f64>>, high: impl Into<Option<f64>>) -> Self {
        self.limits = [low.into(), high.into()];
        self
    }

    /// Extends the axis to `value`, such as zero, wherever the data lie.
    pub fn include(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    /// Spaces values by their logarithms. Those that are not positive are left out.
    pub fn log(mut self) -> Self {
        self.log = true;
        self
    }

    /// Puts ticks at these values instead of round ones.
    pub fn ticks(mut self, values: impl Values) -> Self {
        self.ticks = Some(collect(values));
        self
    }

    /// Names the positions 0, 1, 2 and so on: left to right, or top to bottom.
    ///
    /// With categories on the vertical axis, bars and whiskers lie flat.
    pub fn categories(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.categories = Some(names.into_iter().map(Into::into).collect());
        self
    }
}

impl<T: Into<String>> From<T> for Axis {
    fn from(label: T) -> Self {
        Self::new(label)
    }
}

/// A pair of axes and the layers drawn on them, the first at the bottom.
#[derive(Clone, Debug)]
#[must_use]
pub struct Panel {
    pub(super) title: String,
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) layers: Vec<Layer>,
    pub(super) square: bool,
    pub(super) observed: Vec<f64>,
    pub(super) shows_rug: bool,
}

impl Panel {
    /// An empty panel.
    pub fn new(x: impl Into<Axis>, y: impl Into<Axis>) -> Self {
        Self {
            title: String::new(),
            x: x.into(),
            y: y.into(),
            layers: Vec::new(),
            square: false,
            observed: Vec::new(),
            shows_rug: false,
        }
    }

    /// A title above the panel.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.title = title.into();
        self
    }

    /// Replaces the horizontal axis, as when ready-made panels are to share their limits.
    pub fn x_axis(mut self, axis: impl Into<Axis>) -> Self {
        self.x = axis.into();
        self
    }

    /// Makes the panel as wide as it is high, as for an ROC curve or a Q-Q plot.
    pub fn square(mut self) -> Self {
        self.square = true;
        self
    }

    /// Says where the data lie along the horizontal axis, for a [rug](super::Finish::rug) to show.
    pub fn observed(mut self, values: impl Values) -> Self {
        self.observed = collect(values);
        self
    }

    /// Adds a layer.
    pub fn layer(self, layer: Layer) -> Self {
        self.layers([layer])
    }

    /// Adds several layers.
    pub fn layers(mut self, layers: impl IntoIterator<Item = Layer>) -> Self {
        self.layers.extend(layers);
        self
    }

    /// Whether bars and whiskers run from left to right.
    pub(super) fn lies_flat(&self) -> bool {
        self.y.categories.is_some()
    }
}
