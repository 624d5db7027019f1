//! What an author changes in a figure that is otherwise ready.

use super::layer::Mark;
use super::{Axis, Figure, Layer, PlotError, arrange};

/// The most inches that a figure may be wide or high.
const LARGEST: f64 = 100.0;
const POINTS_PER_INCH: f64 = 72.0;

/// An author's changes to a figure. The default changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Finish {
    /// A title above all the panels.
    pub title: Option<String>,
    /// The small print at the bottom. An empty text removes it.
    pub note: Option<String>,
    /// The width and the height, in inches. Type keeps its size.
    pub size: Option<[f64; 2]>,
    /// The horizontal and the vertical axis of every panel.
    pub axes: [AxisFinish; 2],
    /// Whether to mark where the data lie along the horizontal axis.
    pub rug: bool,
}

/// An author's changes to an axis.
#[derive(Clone, Debug, Default)]
pub struct AxisFinish {
    /// Its label.
    pub label: Option<String>,
    /// Its ends; `None` leaves one as it is.
    pub limits: [Option<f64>; 2],
    /// Whether to space values by their logarithms.
    pub log: bool,
}

impl Figure {
    /// The figure with an author's changes, unless one of them cannot apply to it.
    pub fn finish(mut self, finish: &Finish) -> Result<Self, PlotError> {
        self.title = finish.title.clone().unwrap_or(self.title);
        self.note = finish.note.clone().unwrap_or(self.note);
        if finish.rug && self.panels.iter().all(|panel| panel.observed.is_empty()) {
            return Err(PlotError::NoRug);
        }
        for panel in &mut self.panels {
            let lies_flat = panel.lies_flat();
            for (which, axis) in [&mut panel.x, &mut panel.y].into_iter().enumerate() {
                finish.axes[which].apply(
                    axis,
                    ["x", "y"][which],
                    range(&panel.layers, lies_flat, which),
                )?;
            }
            panel.shows_rug = finish.rug;
        }
        if let Some(inches) = finish.size {
            self.size = Some(inches.map(|length| length * POINTS_PER_INCH));
            if !inches.iter().all(|&own| own > 0.0 && own <= LARGEST) || !arrange::fits(&self) {
                return Err(PlotError::BadSize { most: LARGEST });
            }
        }
        Ok(self)
    }
}

/// The least and the greatest value that some layers put along an axis, reference lines aside.
fn range(layers: &[Layer], lies_flat: bool, axis: usize) -> [f64; 2] {
    let mut range = [f64::NAN; 2];
    for layer in layers
        .iter()
        .filter(|own| !matches!(own.mark, Mark::Reference(_)))
    {
        layer.mark.for_each_point(lies_flat, |point| {
            range = [range[0].min(point[axis]), range[1].max(point[axis])];
        });
    }
    range
}

impl AxisFinish {
    fn apply(
        &self,
        axis: &mut Axis,
        name: &'static str,
        [least, greatest]: [f64; 2],
    ) -> Result<(), PlotError> {
        let [low, high] = self.limits;
        if axis.categories.is_some() && (self.log || low.or(high).is_some()) {
            return Err(PlotError::Categories { axis: name });
        }
        let is_finite = self.limits.iter().flatten().all(|end| end.is_finite());
        if low.or(high).is_some()
            && (!is_finite || low.unwrap_or(least) >= high.unwrap_or(greatest))
        {
            return Err(PlotError::BadLimits { axis: name });
        }
        axis.log |= self.log;
        if (self.log || axis.log && low.is_some()) && low.unwrap_or(least) <= 0.0 {
            return Err(PlotError::NotPositive { axis: name });
        }
        axis.limits = [low.or(axis.limits[0]), high.or(axis.limits[1])];
        axis.label = self
            .label
            .clone()
            .unwrap_or(std::mem::take(&mut axis.label));
        Ok(())
    }
}
