//! One result, what it should be, where that comes from, and the verdict.

use std::fmt;

use mle_sim::study::MonteCarlo;

/// How many Monte Carlo errors a simulated figure is allowed, as in [`MonteCarlo::agrees_with`].
const ERRORS: f64 = 4.0;
/// The relative distance at which two computed figures count as equal.
const ROUNDING: f64 = 1e-7;

/// Where an expected figure comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Printed,
    Circular,
    TheirDraw,
    Words,
    Theory,
    Python,
    RAndJax,
    Design,
}

impl Source {
    /// Each source, with what its label means.
    pub(super) const ALL: [(Self, &str); 8] = [
        (Self::Printed, "The notes print this number."),
        (
            Self::Circular,
            "The notes print this number, but our data were worked back from it or from figures \
             that imply it. Agreement shows only that the arithmetic is consistent.",
        ),
        (
            Self::TheirDraw,
            "The notes print this number for a random sample that we lack. It must lie within \
             three standard deviations of our own samples' mean.",
        ),
        (
            Self::Words,
            "The notes say this without a number. The measure and the bound are ours.",
        ),
        (Self::Theory, "A formula, worked out here."),
        (Self::Python, "Computed with SciPy, pandas or statsmodels."),
        (
            Self::RAndJax,
            "Estimated by R, and by a likelihood written separately in JAX.",
        ),
        (
            Self::Design,
            "What we require of our own example. The notes make no such claim.",
        ),
    ];

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Printed => "notes, printed",
            Self::Circular => "notes, circular",
            Self::TheirDraw => "notes, their sample",
            Self::Words => "notes, in words",
            Self::Theory => "formula",
            Self::Python => "Python",
            Self::RAndJax => "R and JAX",
            Self::Design => "our example",
        }
    }

    /// This figure as it is printed, to half a unit of its last digit.
    pub(super) fn digits(self, text: &'static str) -> Expected {
        Expected(self, Rule::Digits(text))
    }

    /// This value, to seven digits or four Monte Carlo errors.
    pub(super) fn is(self, value: f64) -> Expected {
        Expected(self, Rule::Is(value))
    }

    /// This value, to this distance.
    pub(super) fn within(self, value: f64, distance: f64) -> Expected {
        Expected(self, Rule::Within(value, distance))
    }

    /// A bound that ours must clear by four Monte Carlo errors.
    pub(super) fn above(self, bound: f64) -> Expected {
        Expected(self, Rule::Above(bound))
    }

    /// The same, from below.
    pub(super) fn below(self, bound: f64) -> Expected {
        Expected(self, Rule::Below(bound))
    }
}

/// What a result should be, and on whose word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Expected(Source, Rule);

#[derive(Clone, Copy, Debug)]
enum Rule {
    Digits(&'static str),
    Is(f64),
    Within(f64, f64),
    Above(f64),
    Below(f64),
}

/// A figure of ours. One that could not be computed is NaN, which fails every check.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Agrees,
    /// Ours contradicts the notes, for this reason.
    Differs(&'static str),
    /// A fault of the crates or of the report.
    Fails,
}

impl Verdict {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Agrees => "agrees",
            Self::Differs(_) => "differs",
            Self::Fails => "FAILS",
        }
    }
}

/// One result beside what it should be.
#[derive(Clone, Debug)]
pub(super) struct Check {
    pub what: String,
    pub ours: MonteCarlo,
    pub source: Source,
    /// Whether ours comes from a walk that one different last bit could send another way.
    pub is_walk: bool,
    rule: Rule,
    difference: Option<&'static str>,
}

impl Check {
    pub(super) fn new(what: String, Ours(ours): Ours, Expected(source, rule): Expected) -> Self {
        Self {
            what,
            ours,
            source,
            is_walk: false,
            rule,
            difference: None,
        }
    }

    pub(super) fn walk(&mut self) -> &mut Self {
        self.is_walk = true;
        self
    }

    /// Says why ours contradicts the notes. The check then fails if it stops doing so.
    pub(super) fn differs_because(&mut self, reason: &'static str) {
        self.difference = Some(reason);
    }

    pub(super) fn verdict(&self) -> Verdict {
        match (self.holds(), self.difference) {
            (true, None) => Verdict::Agrees,
            (false, Some(reason)) if self.ours.value.is_finite() => Verdict::Differs(reason),
            _ => Verdict::Fails,
        }
    }

    fn holds(&self) -> bool {
        let (value, margin) = (self.ours.value, ERRORS * self.ours.mc_error);
        let near = |expected: f64, distance: f64| (value - expected).abs() <= distance;
        match self.rule {
            Rule::Digits(text) => near(parse(text), 0.5 * last_place(text)),
            Rule::Is(expected) => near(expected, margin.max(ROUNDING * expected.abs())),
            Rule::Within(expected, distance) => near(expected, distance),
            Rule::Above(bound) => value - margin > bound,
            Rule::Below(bound) => value + margin < bound,
        }
    }

    /// Whether ours is a gap that should be zero, so that its digits are rounding error.
    pub(super) fn is_rounding_error(&self) -> bool {
        matches!(self.rule, Rule::Within(0.0, _)) && self.holds()
    }

    pub(super) fn expected(&self) -> String {
        let shown = |value| rounded(value, self.digits());
        match self.rule {
            Rule::Digits(text) => text.to_owned(),
            Rule::Is(value) => shown(value),
            Rule::Within(value, distance) => format!("{} ± {}", shown(value), rounded(distance, 2)),
            Rule::Above(bound) => format!("> {}", shown(bound)),
            Rule::Below(bound) => format!("< {}", shown(bound)),
        }
    }

    /// Our figure, with any Monte Carlo error in parentheses.
    pub(super) fn shown(&self) -> String {
        let value = rounded(self.ours.value, self.digits());
        match self.ours.mc_error {
            0.0 => value,
            error => format!("{value} ({})", rounded(error, 2)),
        }
    }

    /// The significant digits that the comparison needs.
    fn digits(&self) -> usize {
        let reaching = |value: f64, place: f64| (value.abs() / place).log10() as usize + 2;
        match self.rule {
            Rule::Digits(text) => reaching(parse(text), last_place(text)).max(5),
            Rule::Within(value, distance) => reaching(value, distance).clamp(4, 10),
            Rule::Is(_) if self.ours.mc_error == 0.0 => 7,
            _ => 4,
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, source) = (&self.what, self.source.label());
        let (ours, expected) = (self.shown(), self.expected());
        write!(f, "{what}: {ours}, against {expected} ({source})")?;
        if self.difference.is_some() && self.holds() {
            write!(f, ", though the report says that it differs")?;
        }
        Ok(())
    }
}

/// How many checks have each verdict.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    pub agree: usize,
    pub differ: usize,
    pub fail: usize,
}

impl Tally {
    pub(super) fn of<'a>(checks: impl IntoIterator<Item = &'a Check>) -> Self {
        let mut tally = Self::default();
        for check in checks {
            match check.verdict() {
                Verdict::Agrees => tally.agree += 1,
                Verdict::Differs(_) => tally.differ += 1,
                Verdict::Fails => tally.fail += 1,
            }
        }
        tally
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let s = |count| if count == 1 { "s" } else { "" };
        let noun = if self.agree == 1 { "check" } else { "checks" };
        write!(f, "{} {noun} agree{}", self.agree, s(self.agree))?;
        if self.differ > 0 {
            let count = self.differ;
            write!(f, ", {count} differ{} from the notes", s(count))?;
        }
        if self.fail > 0 {
            write!(f, ", {} fail{}", self.fail, s(self.fail))?;
        }
        Ok(())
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

/// A number to this many significant digits.
pub(super) fn rounded(value: f64, digits: usize) -> String {
    match parse(&format!("{value:.*e}", digits - 1)) {
        0.0 => "0".to_owned(),
        small if small.abs() < 1e-4 => format!("{small:e}"),
        value => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::Source::*;
    use super::*;

    fn agrees(ours: impl Into<Ours>, expected: Expected) -> bool {
        Check::new(String::new(), ours.into(), expected).verdict() == Verdict::Agrees
    }

    #[test]
    fn a_printed_figure_holds_to_its_last_digit() {
        for (text, near, far) in [
            ("4.56e-8", 4.564e-8, 4.566e-8),
            ("750.0", 750.04, 750.06),
            ("121", 121.0, 122.0),
        ] {
            assert!(agrees(near, Printed.digits(text)) && !agrees(far, Printed.digits(text)));
        }
    }

    #[test]
    fn a_simulated_figure_gets_four_errors_and_must_clear_a_bound_by_as_many() {
        let (value, mc_error) = (1.0, 0.1);
        let figure = MonteCarlo { value, mc_error };
        assert!(agrees(figure, Theory.is(1.39)) && !agrees(figure, Theory.is(1.41)));
        assert!(agrees(figure, Words.above(0.59)) && !agrees(figure, Words.above(0.61)));
        assert!(agrees(figure, Words.below(1.41)) && !agrees(figure, Words.below(1.39)));
    }

    #[test]
    fn a_missing_figure_agrees_with_nothing() {
        for expected in [
            Printed.digits("0"),
            Theory.is(0.0),
            Theory.within(0.0, 1.0),
            Words.above(0.0),
            Words.below(0.0),
        ] {
            assert!(!agrees(None::<f64>, expected));
        }
    }

    #[test]
    fn a_reason_excuses_only_a_measured_difference() {
        let verdict = |ours: f64| {
            let mut check = Check::new(String::new(), ours.into(), Words.above(1.0));
            check.differs_because("of this");
            check.verdict()
        };
        assert_eq!(verdict(0.5), Verdict::Differs("of this"));
        assert_eq!([verdict(2.0), verdict(f64::NAN)], [Verdict::Fails; 2]);
    }
}
