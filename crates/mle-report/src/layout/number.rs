//! Numbers for people: enough digits in any units, and the same decimals down a column.

use std::fmt::Write;
use std::ops::Range;

use super::prose::clean;
use super::table::{Cell, Column};

/// The p-values below which an estimate has one, two and three stars, unless a table has its own.
pub(crate) const STARS: [f64; 3] = [0.05, 0.01, 0.001];

/// Magnitudes outside this range get an exponent.
const PLAIN: Range<f64> = 1e-4..1e9;

/// How many more digits than it needs a large number may show, to match its small neighbours.
const SPARE_DIGITS: i32 = 4;

/// The digits that one column's numbers are shown with.
#[derive(Clone, Copy)]
pub(super) enum Precision {
    Decimals(u8),
    Significant { digits: i32, decimals: i32 },
}

impl Precision {
    /// Gives the smallest number the column's significant digits, and the largest one more.
    pub fn of<'a>(column: &Column, cells: impl Iterator<Item = &'a Cell>) -> Self {
        if let Some(decimals) = column.decimals {
            return Self::Decimals(decimals);
        }
        let (mut smallest, mut largest, mut all_whole) = (f64::INFINITY, 0.0_f64, true);
        let (mut lowest, mut highest) = (f64::INFINITY, f64::NEG_INFINITY);
        let mut include = |value: f64| {
            if PLAIN.contains(&value.abs()) {
                smallest = smallest.min(value.abs());
                largest = largest.max(value.abs());
                (lowest, highest) = (lowest.min(value), highest.max(value));
                all_whole &= value.fract() == 0.0;
            }
        };
        for cell in cells {
            match *cell {
                Cell::Number(value) | Cell::Estimate { value, .. } | Cell::StdError(value) => {
                    include(value)
                }
                Cell::Interval(low, high) => [low, high].into_iter().for_each(&mut include),
                _ => {}
            }
        }
        let mut digits = i32::from(column.digits);
        if all_whole {
            return Self::Significant {
                digits,
                decimals: 0,
            };
        }
        // Numbers that share their leading digits must still be told apart, rounding error aside.
        if highest - lowest > 1e-9 * largest {
            digits = digits.max(magnitude(largest) - magnitude(highest - lowest) + 1);
        }
        let decimals = (digits - 1 - magnitude(smallest)).max(digits - magnitude(largest));
        Self::Significant { digits, decimals }
    }

    /// Adds the digits that it takes to see how wide an interval is.
    fn separating(self, low: f64, high: f64) -> Self {
        let (size, gap) = (low.abs().max(high.abs()), (high - low).abs());
        match self {
            Self::Significant { digits, decimals } if gap.is_finite() && gap > 1e-12 * size => {
                let whole = low.fract() == 0.0 && high.fract() == 0.0;
                Self::Significant {
                    digits: digits.max(magnitude(size) - magnitude(gap) + 1),
                    decimals: if whole {
                        decimals
                    } else {
                        decimals.max(1 - magnitude(gap))
                    },
                }
            }
            _ => self,
        }
    }

    fn write(self, value: f64, out: &mut String) {
        if value.is_nan() {
            return out.push_str("n/a");
        }
        if value.is_infinite() {
            return out.push_str(if value > 0.0 { "+Inf" } else { "-Inf" });
        }
        match self {
            Self::Decimals(decimals) if value.abs() < 1e15 => {
                write_fixed(value, decimals.into(), out)
            }
            Self::Decimals(_) => write_scientific(value, 4, out),
            Self::Significant { decimals, .. } if value == 0.0 => write_fixed(0.0, decimals, out),
            Self::Significant { digits, decimals } if PLAIN.contains(&value.abs()) => {
                let most = digits + SPARE_DIGITS - 1 - magnitude(value);
                write_fixed(value, decimals.min(most), out);
            }
            Self::Significant { digits, .. } => write_scientific(value, digits, out),
        }
    }
}

/// The power of ten of the leading digit.
pub(crate) fn magnitude(value: f64) -> i32 {
    value.abs().log10().floor() as i32
}

/// Never writes a minus sign before a zero.
pub(crate) fn write_fixed(value: f64, decimals: i32, out: &mut String) {
    let start = out.len();
    let _ = write!(out, "{value:.*}", decimals.max(0) as usize);
    if value.is_sign_negative()
        && out[start + 1..]
            .bytes()
            .all(|byte| matches!(byte, b'0' | b'.'))
    {
        out.remove(start);
    }
}

fn write_scientific(value: f64, digits: i32, out: &mut String) {
    let _ = write!(out, "{value:.*e}", digits as usize - 1);
}

/// Appends the cell as plain text. The other formats dress this up.
pub(super) fn write_cell(cell: &Cell, precision: Precision, stars: &[f64], out: &mut String) {
    match *cell {
        Cell::Empty => {}
        Cell::Text(ref text) => out.push_str(&clean(text)),
        Cell::Count(count) => {
            let _ = write!(out, "{count}");
        }
        Cell::Number(value) => precision.write(value, out),
        Cell::Fixed(value, decimals) => Precision::Decimals(decimals).write(value, out),
        Cell::PValue(p) if p < 0.001 => out.push_str("<0.001"),
        Cell::PValue(p) => Precision::Decimals(3).write(p, out),
        Cell::Estimate { value, p_value } => {
            precision.write(value, out);
            let passed = stars
                .iter()
                .filter(|&&level| value.is_finite() && p_value < level);
            out.extend(passed.map(|_| '*'));
        }
        Cell::StdError(value) => {
            out.push('(');
            precision.write(value, out);
            out.push(')');
        }
        Cell::Interval(low, high) if low.is_nan() && high.is_nan() => out.push_str("n/a"),
        Cell::Interval(low, high) => {
            let precision = precision.separating(low, high);
            out.push('[');
            precision.write(low, out);
            out.push_str(", ");
            precision.write(high, out);
            out.push(']');
        }
    }
}
