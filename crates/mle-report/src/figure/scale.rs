//! Axis limits that hug the data, and ticks at round numbers.

use super::layer::Mark;
use super::panel::{Axis, Panel};
use crate::layout::number::{magnitude, write_fixed};

/// The share of the data's range that is left free at each end.
const PADDING: f64 = 0.04;
/// Values beyond this are treated as infinite, so that ranges cannot overflow.
const HUGE: f64 = 1e300;

pub(super) type Tick = (f64, String);

/// What the data ask of one axis.
#[derive(Clone, Copy)]
struct Extent {
    low: f64,
    high: f64,
    all_whole: bool,
    /// Bars stand on zero, so no room is left beyond it.
    has_baseline: bool,
    padding: f64,
}

impl Extent {
    fn include(&mut self, axis: &Axis, value: f64) {
        if is_plottable(axis, value) {
            self.low = self.low.min(value);
            self.high = self.high.max(value);
            self.all_whole &= value.fract() == 0.0;
        }
    }
}

fn is_plottable(axis: &Axis, value: f64) -> bool {
    value.abs() < HUGE && (!axis.log || value > 1.0 / HUGE)
}

/// Maps data to a share of an axis's length.
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    /// The ends, as logarithms on a log axis.
    low: f64,
    high: f64,
    whole_ticks: bool,
}

impl<'a> Scale<'a> {
    /// The panel's horizontal and vertical scales.
    pub fn of(panel: &'a Panel) -> [Self; 2] {
        let axes = [&panel.x, &panel.y];
        let empty = Extent {
            low: f64::INFINITY,
            high: f64::NEG_INFINITY,
            all_whole: true,
            has_baseline: false,
            padding: PADDING,
        };
        let mut extents = [empty; 2];
        let mut bars_at_whole_numbers = false;
        for layer in &panel.layers {
            layer.mark.for_each_point(panel.lies_flat(), |[x, y]| {
                extents[0].include(axes[0], x);
                extents[1].include(axes[1], y);
            });
            match &layer.mark {
                Mark::Histogram(_) => extents[1].has_baseline = true,
                Mark::Bars(bars) => {
                    extents[usize::from(!panel.lies_flat())].has_baseline = true;
                    bars_at_whole_numbers = bars.iter().all(|[at, _]| at.fract() == 0.0);
                }
                Mark::Contours(_) => extents.iter_mut().for_each(|extent| extent.padding = 0.0),
                _ => {}
            }
        }
        extents[usize::from(panel.lies_flat())].all_whole |= bars_at_whole_numbers;
        let mut y = Self::new(axes[1], extents[1]);
        if panel.lies_flat() {
            std::mem::swap(&mut y.low, &mut y.high);
        }
        [Self::new(axes[0], extents[0]), y]
    }

    fn new(axis: &'a Axis, mut extent: Extent) -> Self {
        if let Some(names) = &axis.categories {
            return Self {
                axis,
                low: -0.6,
                high: names.len().max(1) as f64 - 0.4,
                whole_ticks: true,
            };
        }
        let limits = axis
            .limits
            .map(|limit| limit.filter(|&limit| is_plottable(axis, limit)));
        for &value in axis.included.iter().chain(limits.iter().flatten()) {
            extent.include(axis, value);
        }
        let spaced = |value: f64| if axis.log { value.log10() } else { value };
        let ends = [
            limits[0].unwrap_or(extent.low),
            limits[1].unwrap_or(extent.high),
        ]
        .map(spaced);
        let [low, high] = if extent.low > extent.high {
            [0.0, 1.0]
        } else {
            ends
        };
        let size = low.abs().max(high.abs());
        let (low, high) = if (high - low).abs() <= (1e-12 * size).max(1.0 / HUGE) {
            let half = if size < 1e-280 || axis.log {
                1.0
            } else {
                0.1 * size
            };
            (
                if extent.has_baseline && size == 0.0 {
                    low
                } else {
                    low - half
                },
                high + half,
            )
        } else {
            let room = |end: f64, limit: Option<f64>| {
                let stays = limit.is_some() || (extent.has_baseline && end == 0.0 && !axis.log);
                if stays {
                    0.0
                } else {
                    extent.padding * (high - low)
                }
            };
            (low - room(low, limits[0]), high + room(high, limits[1]))
        };
        Self {
            axis,
            low,
            high,
            whole_ticks: extent.all_whole && (high - low).abs() >= 2.0,
        }
    }

    fn is_log(&self) -> bool {
        self.axis.log && self.axis.categories.is_none()
    }

    /// 0 at the left or bottom, 1 at the right or top. Infinities are far away but finite.
    pub fn share(&self, value: f64) -> f64 {
        let spaced = match value {
            ..=0.0 if self.is_log() => f64::NEG_INFINITY,
            _ if self.is_log() => value.log10(),
            _ => value,
        };
        ((spaced - self.low) / (self.high - self.low)).clamp(-1e6, 1e6)
    }

    /// The value at a share of the axis.
    pub fn value(&self, share: f64) -> f64 {
        let spaced = self.low + share * (self.high - self.low);
        if self.is_log() {
            10_f64.powf(spaced.clamp(-305.0, 305.0))
        } else {
            spaced
        }
    }

    pub fn can_plot(&self, value: f64) -> bool {
        self.axis.categories.is_some() && value.is_finite() || is_plottable(self.axis, value)
    }

    /// Labelled ticks: about `count`, unless the axis has its own.
    pub fn ticks(&self, count: usize) -> Vec<Tick> {
        if let Some(names) = &self.axis.categories {
            return (0_u32..)
                .map(f64::from)
                .zip(names.iter().cloned())
                .collect();
        }
        let is_visible = |value: &f64| (-1e-9..=1.0 + 1e-9).contains(&self.share(*value));
        let each_as_needed = |values: Vec<f64>| {
            let visible: Vec<f64> = values.into_iter().filter(is_visible).collect();
            let scientific = needs_exponent(&visible);
            visible
                .into_iter()
                .map(|value| (value, label(value, None, scientific)))
                .collect::<Vec<_>>()
        };
        if let Some(values) = &self.axis.ticks {
            return each_as_needed(values.clone());
        }
        let (low, high) = (
            self.value(0.0).min(self.value(1.0)),
            self.value(0.0).max(self.value(1.0)),
        );
        if self.is_log() && high > 3.0 * low {
            let decades = (self.high - self.low).abs();
            let multiples: &[f64] = match count as f64 / decades {
                5.4.. => &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0],
                2.2.. => &[1.0, 2.0, 5.0],
                1.6.. => &[1.0, 3.0],
                _ => &[1.0],
            };
            let stride = (decades / (count + 1) as f64).ceil() as i32;
            let powers = (magnitude(low)..=magnitude(high) + 1).filter(|power| power % stride == 0);
            return each_as_needed(
                powers
                    .flat_map(|power| multiples.iter().map(move |m| m * 10_f64.powi(power)))
                    .collect(),
            );
        }
        round_ticks(low, high, count, self.whole_ticks)
    }
}

/// About `count` multiples of 1, 2 or 5 times a power of ten, between `low` and `high`.
pub(super) fn round_ticks(low: f64, high: f64, count: usize, whole: bool) -> Vec<Tick> {
    let rough = ((high - low) / count as f64).max(if whole { 1.0 } else { 0.0 });
    if !rough.is_normal() || rough < 1e-14 * low.abs().max(high.abs()) {
        return Vec::new();
    }
    let unit = 10_f64.powi(magnitude(rough));
    let multiple = match rough / unit {
        ..1.5 => 1.0,
        ..3.2 => 2.0,
        ..7.5 => 5.0,
        _ => 10.0,
    };
    let step = multiple * unit;
    let indices = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
    let values: Vec<f64> = indices.map(|index| index as f64 * step).collect();
    let (last_place, scientific) = (magnitude(step * 1.01), needs_exponent(&values));
    values
        .into_iter()
        .map(|value| (value, label(value, Some(last_place), scientific)))
        .collect()
}

fn needs_exponent(values: &[f64]) -> bool {
    values
        .iter()
        .any(|&value| value != 0.0 && !(0.99e-4..0.99e7).contains(&value.abs()))
}

/// `value` down to the digit for ten to the power `last_place`, or with the digits that it has.
fn label(value: f64, last_place: Option<i32>, scientific: bool) -> String {
    let leading_place = if value == 0.0 {
        0
    } else {
        magnitude(value * (1.0 + 1e-14))
    };
    let places = last_place.unwrap_or(leading_place - 5);
    let digits = |value: f64, decimals: i32, trim: bool| {
        let mut text = String::new();
        write_fixed(value, decimals, &mut text);
        if trim && text.contains('.') {
            text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
        }
        text.replace('-', "\u{2212}")
    };
    if !scientific {
        return digits(value, -places, last_place.is_none());
    }
    let superscript = |c: char| {
        "⁰¹²³⁴⁵⁶⁷⁸⁹"
            .chars()
            .nth(c.to_digit(10).unwrap_or(10) as usize)
            .unwrap_or('⁻')
    };
    let exponent: String = leading_place.to_string().chars().map(superscript).collect();
    match digits(
        value / 10_f64.powi(leading_place),
        leading_place - places,
        true,
    )
    .as_str()
    {
        "0" => "0".to_owned(),
        "1" if last_place.is_none() => format!("10{exponent}"),
        mantissa => format!("{mantissa}×10{exponent}"),
    }
}
