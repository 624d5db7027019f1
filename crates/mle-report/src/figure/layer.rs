//! The things that can be drawn in a panel.

use std::borrow::Borrow;

use mle_sim::{Density, Histogram, evenly};

use super::contour::Surface;
use super::style::{Colour, Dash};

const CURVE_POINTS: usize = 401;

/// Numbers: a slice, an array, a vector or an iterator.
pub trait Values: IntoIterator<Item: Borrow<f64>> {}

impl<T: IntoIterator<Item: Borrow<f64>>> Values for T {}

fn numbers(values: impl Values) -> impl Iterator<Item = f64> {
    values.into_iter().map(|value| *value.borrow())
}

pub(super) fn collect(values: impl Values) -> Vec<f64> {
    numbers(values).collect()
}

fn pairs(x: impl Values, y: impl Values) -> Vec<[f64; 2]> {
    numbers(x).zip(numbers(y)).map(Into::into).collect()
}

fn category_positions() -> impl Values {
    (0_u32..).map(f64::from)
}

#[derive(Clone, Debug)]
pub(super) enum Mark {
    Line(Vec<[f64; 2]>),
    Path(Vec<[f64; 2]>),
    Points(Vec<[f64; 2]>),
    /// x, lower and upper bound.
    Ribbon(Vec<[f64; 3]>),
    /// Left edge, right edge and height.
    Histogram(Vec<[f64; 3]>),
    /// Position and height.
    Bars(Vec<[f64; 2]>),
    /// Position, estimate, lower and upper bound.
    Whiskers(Vec<[f64; 4]>),
    Contours(Surface),
    Reference(Reference),
    Text([f64; 2]),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Reference {
    Horizontal(f64),
    Vertical(f64),
    Diagonal { intercept: f64, slope: f64 },
}

/// One set of marks in a [`Panel`](super::Panel).
///
/// Arguments are paired in order, up to the length of the shortest.
#[derive(Clone, Debug)]
#[must_use]
pub struct Layer {
    pub(super) mark: Mark,
    pub(super) label: String,
    pub(super) colour: Option<Colour>,
    pub(super) dash: Option<Dash>,
}

impl Layer {
    fn new(mark: Mark) -> Self {
        Self {
            mark,
            label: String::new(),
            colour: None,
            dash: None,
        }
    }

    /// A line through the points in order.
    pub fn line(x: impl Values, y: impl Values) -> Self {
        Self::new(Mark::Line(pairs(x, y)))
    }

    /// The graph of a function from `low` to `high`.
    pub fn curve(low: f64, high: f64, function: impl Fn(f64) -> f64) -> Self {
        let x = evenly(low, high, CURVE_POINTS);
        Self::line(&x, x.iter().map(|&x| function(x)))
    }

    /// A line that stays at each `y` until the next `x`.
    pub fn step(x: impl Values, y: impl Values) -> Self {
        let points = pairs(x, y);
        let corners = points
            .windows(2)
            .flat_map(|pair| [pair[0], [pair[1][0], pair[0][1]]]);
        Self::new(Mark::Line(corners.chain(points.last().copied()).collect()))
    }

    /// A line with a marker at each point, such as an optimizer's steps.
    pub fn path(x: impl Values, y: impl Values) -> Self {
        Self::new(Mark::Path(pairs(x, y)))
    }

    /// A scatter. Thousands of points are binned, and shaded by how many each bin holds.
    pub fn points(x: impl Values, y: impl Values) -> Self {
        Self::new(Mark::Points(pairs(x, y)))
    }

    /// A translucent band. An infinite bound runs to the panel's edge.
    pub fn ribbon(x: impl Values, low: impl Values, high: impl Values) -> Self {
        let rows = numbers(x).zip(numbers(low)).zip(numbers(high));
        Self::new(Mark::Ribbon(
            rows.map(|((x, low), high)| [x, low, high]).collect(),
        ))
    }

    /// Adjoining bars, with one more edge than heights. Several histograms overlap translucently.
    pub fn histogram(edges: impl Values, heights: impl Values) -> Self {
        let edges = collect(edges);
        let bins = edges.windows(2).zip(numbers(heights));
        Self::new(Mark::Histogram(
            bins.map(|(edges, height)| [edges[0], edges[1], height])
                .collect(),
        ))
    }

    /// A bar for each of an axis's [categories](super::Axis::categories).
    /// Several layers of bars stand side by side.
    pub fn bars(heights: impl Values) -> Self {
        Self::bars_at(category_positions(), heights)
    }

    /// [`bars`](Self::bars) at positions on a numeric axis.
    pub fn bars_at(positions: impl Values, heights: impl Values) -> Self {
        Self::new(Mark::Bars(pairs(positions, heights)))
    }

    /// A dot and an interval for each of an axis's [categories](super::Axis::categories).
    ///
    /// Several such layers are set apart from each other. NaN leaves a category out, and a bound
    /// beyond the panel's edge ends in an arrow.
    pub fn whiskers(estimates: impl Values, low: impl Values, high: impl Values) -> Self {
        Self::whiskers_at(category_positions(), estimates, low, high)
    }

    /// [`whiskers`](Self::whiskers) at positions on a numeric axis.
    pub fn whiskers_at(
        positions: impl Values,
        estimates: impl Values,
        low: impl Values,
        high: impl Values,
    ) -> Self {
        let rows = pairs(positions, estimates)
            .into_iter()
            .zip(pairs(low, high));
        Self::new(Mark::Whiskers(
            rows.map(|([at, estimate], [low, high])| [at, estimate, low, high])
                .collect(),
        ))
    }

    /// Contour lines at round heights, where `z[j * x.len() + i]` is the height at `x[i]`, `y[j]`.
    pub fn contours(x: impl Values, y: impl Values, z: impl Values) -> Self {
        Self::new(Mark::Contours(Surface::new(
            collect(x),
            collect(y),
            collect(z),
            None,
        )))
    }

    /// [`contours`](Self::contours) at given heights, each with its label, such as `95%`.
    pub fn contours_at(
        x: impl Values,
        y: impl Values,
        z: impl Values,
        levels: impl IntoIterator<Item = (f64, impl Into<String>)>,
    ) -> Self {
        let levels = levels
            .into_iter()
            .map(|(height, label)| (height, label.into()))
            .collect();
        Self::new(Mark::Contours(Surface::new(
            collect(x),
            collect(y),
            collect(z),
            Some(levels),
        )))
    }

    /// A reference line across the panel. The axis extends to it.
    pub fn horizontal(y: f64) -> Self {
        Self::new(Mark::Reference(Reference::Horizontal(y)))
    }

    /// A reference line up the panel. The axis extends to it.
    pub fn vertical(x: f64) -> Self {
        Self::new(Mark::Reference(Reference::Vertical(x)))
    }

    /// The reference line `y = intercept + slope * x`.
    pub fn diagonal(intercept: f64, slope: f64) -> Self {
        Self::new(Mark::Reference(Reference::Diagonal { intercept, slope }))
    }

    /// Text beside a point, on the side where it hides least.
    pub fn text(x: f64, y: f64, text: impl Into<String>) -> Self {
        Self::new(Mark::Text([x, y])).label(text)
    }

    /// Names the layer's series in the legend. A reference line's label is written beside it.
    ///
    /// Unlabelled layers are blue, or grey in a figure that also has labelled ones.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }

    /// Overrides the colour.
    pub fn colour(mut self, colour: Colour) -> Self {
        self.colour = Some(colour);
        self
    }

    /// Draws a dashed line. By default each series has its own pattern, the first solid.
    pub fn dashed(mut self) -> Self {
        self.dash = Some(Dash::DASHED);
        self
    }

    /// Draws an unbroken line.
    pub fn solid(mut self) -> Self {
        self.dash = Some(Dash::SOLID);
        self
    }

    /// The series that the layer belongs to, if it has a place in the legend.
    pub(super) fn series(&self) -> Option<&str> {
        let is_data = !matches!(self.mark, Mark::Reference(_) | Mark::Text(_));
        (is_data && !self.label.is_empty()).then_some(&self.label)
    }
}

impl Mark {
    /// Half the distance between the closest positions of bars or whiskers.
    pub fn half_slot(&self) -> f64 {
        let mut positions: Vec<f64> = match self {
            Self::Bars(bars) => bars.iter().map(|bar| bar[0]).collect(),
            Self::Whiskers(whiskers) => whiskers.iter().map(|whisker| whisker[0]).collect(),
            _ => Vec::new(),
        };
        positions.sort_by(f64::total_cmp);
        let gaps = positions.windows(2).map(|pair| pair[1] - pair[0]);
        gaps.filter(|&gap| gap > 0.0 && gap.is_finite())
            .reduce(f64::min)
            .unwrap_or(1.0)
            / 2.0
    }

    /// Visits every point that the axes must cover. NaN stands for any value.
    pub fn for_each_point(&self, lies_flat: bool, mut visit: impl FnMut([f64; 2])) {
        let turned = |position, value| {
            if lies_flat {
                [value, position]
            } else {
                [position, value]
            }
        };
        match self {
            Self::Line(points) | Self::Path(points) | Self::Points(points) => {
                points
                    .iter()
                    .copied()
                    .filter(|[x, y]| x.is_finite() && y.is_finite())
                    .for_each(visit);
            }
            Self::Ribbon(rows) => rows
                .iter()
                .flat_map(|&[x, low, high]| [[x, low], [x, high]])
                .for_each(visit),
            Self::Histogram(bins) => {
                bins.iter()
                    .flat_map(|&[left, right, height]| [[left, 0.0], [right, height]])
                    .for_each(visit);
            }
            Self::Bars(bars) => {
                let half = self.half_slot();
                bars.iter()
                    .flat_map(|&[at, height]| [turned(at - half, 0.0), turned(at + half, height)])
                    .for_each(visit);
            }
            Self::Whiskers(rows) => {
                for &[at, estimate, low, high] in rows {
                    [estimate, low, high]
                        .into_iter()
                        .for_each(|value| visit(turned(at, value)));
                }
            }
            Self::Contours(surface) => {
                surface.x.iter().for_each(|&x| visit([x, f64::NAN]));
                surface.y.iter().for_each(|&y| visit([f64::NAN, y]));
            }
            &Self::Reference(Reference::Horizontal(y)) => visit([f64::NAN, y]),
            &Self::Reference(Reference::Vertical(x)) => visit([x, f64::NAN]),
            Self::Reference(Reference::Diagonal { .. }) => {}
            &Self::Text(point) => visit(point),
        }
    }
}

impl From<&Histogram> for Layer {
    fn from(bars: &Histogram) -> Self {
        Self::histogram(&bars.edges, &bars.densities)
    }
}

impl From<&Density> for Layer {
    fn from(density: &Density) -> Self {
        Self::line(&density.x, &density.y)
    }
}
