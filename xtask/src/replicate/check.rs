//! One result, what it should be, and the verdict.

use std::fmt;

use mle_sim::study::MonteCarlo;

/// How many Monte Carlo errors a simulated figure is allowed, as in [`MonteCarlo::agrees_with`].
const ERRORS: f64 = 4.0;
/// The relative distance allowed from another program's estimate.
const REFERENCE_TOLERANCE: f64 = 1e-7;

/// What a result should be.
#[derive(Clone, Copy, Debug)]
pub(super) enum Expected {
    /// The lecture's figure as it is printed, to half a unit of its last digit.
    Printed(&'static str),
    /// The lecture's figure, to this distance.
    PrintedWithin(&'static str, f64),
    /// Another program's figure.
    Reference(f64),
    /// Another program's figure, to this distance.
    ReferenceWithin(f64, f64),
    /// A value from theory, to four Monte Carlo errors; exactly, if ours is not simulated.
    Theory(f64),
    /// A value from theory, to this distance.
    TheoryWithin(f64, f64),
    /// A claim in words, as a bound that ours clears by four Monte Carlo errors.
    Above(f64),
    /// The same, from below.
    Below(f64),
}

/// A figure of ours. One that could not be computed is NaN, which agrees with nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ours(MonteCarlo);

impl From<MonteCarlo> for Ours {
    fn from(figure: MonteCarlo) -> Self {
        Self(figure)
    }
}

impl From<f64> for Ours {
    fn from(value: f64) -> Self {
        let mc_error = 0.0;
        Self(MonteCarlo { value, mc_error })
    }
}

impl From<usize> for Ours {
    fn from(count: usize) -> Self {
        Self::from(count as f64)
    }
}

impl<T: Into<Ours>> From<Option<T>> for Ours {
    fn from(figure: Option<T>) -> Self {
        figure.map_or(Self::from(f64::NAN), Into::into)
    }
}

/// One result beside what it should be. It displays as a line of a snapshot.
#[derive(Clone, Debug)]
pub struct Check {
    what: String,
    ours: MonteCarlo,
    expected: Expected,
    is_stable: bool,
}

impl Check {
    pub(super) fn new(what: String, Ours(ours): Ours, expected: Expected) -> Self {
        Self {
            what,
            ours,
            expected,
            is_stable: true,
        }
    }

    /// Keeps only the verdict in the snapshot: the digits are rounding error, or come from a walk
    /// that one different last bit would send another way.
    pub(super) fn unstable(&mut self) {
        self.is_stable = false;
    }

    /// What was computed.
    pub fn what(&self) -> &str {
        &self.what
    }

    /// Our figure, unrounded.
    pub fn value(&self) -> f64 {
        self.ours.value
    }

    /// The verdict.
    pub fn agrees(&self) -> bool {
        let (value, margin) = (self.ours.value, ERRORS * self.ours.mc_error);
        let near = |expected: f64, distance: f64| (value - expected).abs() <= distance;
        match self.expected {
            Expected::Printed(text) => near(parse(text), 0.5 * last_place(text)),
            Expected::PrintedWithin(text, distance) => near(parse(text), distance),
            Expected::Reference(other) => near(other, REFERENCE_TOLERANCE * other.abs()),
            Expected::Theory(expected) => near(expected, margin),
            Expected::TheoryWithin(expected, distance)
            | Expected::ReferenceWithin(expected, distance) => near(expected, distance),
            Expected::Above(bound) => value - margin > bound,
            Expected::Below(bound) => value + margin < bound,
        }
    }

    /// What was computed, where the expectation comes from, the expectation, ours, and the verdict.
    pub(super) fn columns(&self) -> [String; 5] {
        let shown = |value| rounded(value, self.digits());
        let within = |value: &str, distance| format!("{value} ± {}", rounded(distance, 2));
        let (basis, expected) = match self.expected {
            Expected::Printed(text) => ("notes", text.to_owned()),
            Expected::PrintedWithin(text, distance) => ("notes", within(text, distance)),
            Expected::Reference(value) => ("R, JAX", shown(value)),
            Expected::ReferenceWithin(value, distance) => {
                ("R, JAX", within(&shown(value), distance))
            }
            Expected::Theory(value) => ("theory", shown(value)),
            Expected::TheoryWithin(value, distance) => ("theory", within(&shown(value), distance)),
            Expected::Above(bound) => ("claim", format!("> {}", shown(bound))),
            Expected::Below(bound) => ("claim", format!("< {}", shown(bound))),
        };
        let ours = match self.ours.mc_error {
            0.0 => shown(self.ours.value),
            error => format!("{} ({})", shown(self.ours.value), rounded(error, 2)),
        };
        let verdict = if self.agrees() { "agrees" } else { "DISAGREES" };
        [&self.what, basis, &expected, &ours, verdict].map(str::to_owned)
    }

    /// Significant digits: one more than the lecture prints, and few enough to be the same everywhere.
    fn digits(&self) -> usize {
        match self.expected {
            Expected::Printed(text) | Expected::PrintedWithin(text, _) => {
                ((parse(text).abs() / last_place(text)).log10() as usize + 2).max(5)
            }
            Expected::Reference(_) => 7,
            _ => 4,
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [what, basis, expected, ours, verdict] = self.columns();
        if self.is_stable || !self.agrees() {
            write!(f, "{what}: {ours}, against {expected} ({basis}): {verdict}")
        } else {
            write!(f, "{what}: against {expected} ({basis}): {verdict}")
        }
    }
}

fn parse(text: &str) -> f64 {
    text.parse().unwrap_or(f64::NAN)
}

/// One unit in the last digit of a printed number: 1e-10 for `4.56e-8`.
fn last_place(text: &str) -> f64 {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let decimals = digits.split_once('.').map_or(0, |(_, after)| after.len());
    10_f64.powf(parse(exponent) - decimals as f64)
}

fn rounded(value: f64, digits: usize) -> String {
    match parse(&format!("{value:.*e}", digits - 1)) {
        0.0 => "0".to_owned(),
        small if small.abs() < 1e-4 => format!("{small:e}"),
        value => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::Expected::*;
    use super::*;

    fn agrees(ours: impl Into<Ours>, expected: Expected) -> bool {
        Check::new(String::new(), ours.into(), expected).agrees()
    }

    #[test]
    fn a_printed_figure_holds_to_its_last_digit() {
        assert!(agrees(4.564e-8, Printed("4.56e-8")) && !agrees(4.566e-8, Printed("4.56e-8")));
        assert!(agrees(750.04, Printed("750.0")) && !agrees(750.06, Printed("750.0")));
        assert!(agrees(121_usize, Printed("121")) && !agrees(122_usize, Printed("121")));
    }

    #[test]
    fn a_simulated_figure_gets_four_errors_and_must_clear_a_bound_by_as_many() {
        let (value, mc_error) = (1.0, 0.1);
        let figure = MonteCarlo { value, mc_error };
        assert!(agrees(figure, Theory(1.39)) && !agrees(figure, Theory(1.41)));
        assert!(agrees(figure, Above(0.59)) && !agrees(figure, Above(0.61)));
        assert!(agrees(figure, Below(1.41)) && !agrees(figure, Below(1.39)));
    }

    #[test]
    fn a_missing_figure_agrees_with_nothing() {
        let all = [
            Printed("0"),
            Reference(0.0),
            Theory(0.0),
            Above(0.0),
            Below(0.0),
        ];
        assert!(
            !all.into_iter()
                .any(|expected| agrees(None::<f64>, expected))
        );
    }
}
