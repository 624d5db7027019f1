//! Reads scenarios and grids from text.

use mle_data::Level;
use mle_expr::syntax::{Syntax, format_number};

use super::QuantityError;
use super::error::hint;
use super::scenario::{Scenario, Setting, Target, To, rounded};
use super::subject::Subject;
use super::variables::Variable;
use crate::Error;

/// The most scenarios that the varied variables may make together.
pub const MAX_GRID_POINTS: usize = 1000;

/// The intervals of a range that has no step and is not one of whole numbers.
const DEFAULT_INTERVALS: f64 = 20.0;

/// Reads lists such as `a=1, b=x`.
pub(super) fn scenario<'v>(
    subject: &'v Subject<'_>,
    lists: &[String],
) -> Result<Scenario<'v>, Error> {
    let mut scenario = Scenario::default();
    for list in lists {
        let mut reader = Reader {
            subject,
            whole: list,
            rest: list.trim_start(),
        };
        while !reader.rest.is_empty() {
            let target = reader.target()?;
            reader.expect_equals()?;
            scenario.refuse_repeat(target)?;
            scenario.0.push(reader.setting(target)?);
        }
    }
    Ok(scenario)
}

/// Reads `a`, `a=low:high`, `a=low:high:step` or `a=one,two,three` as a setting for each value.
pub(super) fn grid<'v>(subject: &'v Subject<'_>, text: &str) -> Result<Vec<Setting<'v>>, Error> {
    let mut reader = Reader {
        subject,
        whole: text,
        rest: text.trim(),
    };
    let target = reader.target()?;
    let variable = target.variable;
    let mut settings = Vec::new();
    if reader.rest.is_empty() {
        let (low, high) = variable.range();
        return target
            .at_each_level()
            .map_or_else(|| reader.span(target, low, high, None), Ok);
    }
    reader.expect_equals()?;
    let is_level = variable
        .levels
        .iter()
        .flatten()
        .any(|level| level.name.contains(':'));
    if reader.rest.contains(':') && !is_level {
        let parts = reader
            .rest
            .split(':')
            .map(|part| subject.number(target, part.trim()));
        return match parts.collect::<Option<Vec<_>>>().as_deref() {
            Some(&[low, high]) => reader.span(target, low, high, None),
            Some(&[low, high, step]) => reader.span(target, low, high, Some(step)),
            _ => Err(reader.malformed("a range is low:high or low:high:step")),
        };
    }
    while !reader.rest.is_empty() && settings.len() <= MAX_GRID_POINTS {
        settings.push(reader.setting(target)?);
    }
    match settings.len() {
        0 => Err(reader.malformed("give a range, as in a=0:10, or values, as in a=1,2,5")),
        _ => Ok(settings),
    }
}

/// Reads the name of a variable, or of one alternative's attribute, and nothing else.
pub(super) fn target<'v>(subject: &'v Subject<'_>, text: &str) -> Result<Target<'v>, Error> {
    let mut reader = Reader {
        subject,
        whole: text,
        rest: text.trim(),
    };
    let target = reader.target()?;
    match reader.rest {
        "" => Ok(target),
        _ => Err(reader.malformed("expected a variable's name alone")),
    }
}

/// Names and levels are matched whole, so they may hold spaces, commas and `=` without quotes.
struct Reader<'v, 't> {
    subject: &'v Subject<'v>,
    whole: &'t str,
    rest: &'t str,
}

/// What follows `word` at the start of `text`, if it stands there bare or in quotes.
fn after<'t>(text: &'t str, word: &str) -> impl Iterator<Item = &'t str> {
    ["", "`", "\"", "'"].into_iter().filter_map(move |quote| {
        Some(
            text.strip_prefix(quote)?
                .strip_prefix(word)?
                .strip_prefix(quote)?
                .trim_start(),
        )
    })
}

impl<'v, 't> Reader<'v, 't> {
    fn malformed(&self, expected: &'static str) -> Error {
        QuantityError::Malformed {
            text: self.whole.to_owned(),
            expected,
        }
        .into()
    }

    /// Takes the longest of the `words` that is followed by the end or by one of `ends`.
    fn longest<T: Copy>(
        &mut self,
        words: impl Iterator<Item = (T, &'v str)>,
        ends: &[char],
    ) -> Option<T> {
        let text = self.rest;
        let matches =
            words.flat_map(|(item, word)| after(text, word).map(move |rest| (item, rest)));
        let complete = matches.filter(|(_, rest)| rest.is_empty() || rest.starts_with(ends));
        let (item, rest) = complete.min_by_key(|(_, rest)| rest.len())?;
        self.rest = rest;
        Some(item)
    }

    /// The text before any of `ends`, for a message.
    fn word(&self, ends: &[char]) -> String {
        let word = self.rest.split(ends).next().unwrap_or_default();
        word.trim().trim_matches(['`', '"', '\'']).to_owned()
    }

    fn skip(&mut self, mark: char) -> bool {
        let rest = self.rest.strip_prefix(mark);
        self.rest = rest.unwrap_or(self.rest).trim_start();
        rest.is_some()
    }

    fn expect_equals(&mut self) -> Result<(), Error> {
        self.skip('=')
            .then_some(())
            .ok_or_else(|| self.malformed("expected NAME=VALUE, as in educ=12,region=north"))
    }

    fn target(&mut self) -> Result<Target<'v>, Error> {
        let variables = &self.subject.variables;
        let Some(variable) =
            self.longest(variables.iter().map(|own| (own, own.name())), &['=', '['])
        else {
            Variable::named(variables, &self.word(&['=', '[', ',']))?;
            return Err(self.malformed("expected NAME=VALUE, as in educ=12,region=north"));
        };
        let mut target = Target {
            variable,
            alternative: None,
        };
        if self.skip('[') {
            let names = self
                .subject
                .alternatives_of(variable)
                .iter()
                .map(String::as_str);
            if names.len() == 0 {
                return Err(self.malformed(
                    "only an attribute of a choice model's alternatives takes [alternative]",
                ));
            }
            let numbered = names
                .clone()
                .enumerate()
                .map(|alternative| (alternative, alternative.1));
            target.alternative = Some(self.longest(numbered, &[']']).ok_or_else(|| {
                let level = self.word(&[']']);
                QuantityError::UnknownOutcome {
                    hint: hint(&level, names),
                    name: level,
                }
            })?);
            self.skip(']');
        }
        Ok(target)
    }

    /// Reads one value, and the comma after it.
    fn setting(&mut self, target: Target<'v>) -> Result<Setting<'v>, Error> {
        let levels = target.variable.levels.as_deref().unwrap_or_default();
        let labels = target
            .variable
            .column
            .value_labels()
            .iter()
            .filter(|_| levels.is_empty());
        let setting = if let Some(level) =
            self.longest(levels.iter().map(|own| (own, &*own.name)), &[','])
        {
            target.at_level(level)
        } else if let Some(code) = self.longest(labels.map(|own| (own.value, &*own.label)), &[','])
        {
            target.at(code)
        } else {
            let text = self.up_to_comma();
            match self.subject.number(target, text) {
                Some(number) => self.numbered(target, number, text)?,
                None if !levels.is_empty() => self.numbered(target, f64::NAN, text)?,
                None if text.is_empty() => return Err(self.malformed("a value is missing")),
                None => {
                    let syntax = Syntax::parse(text)?;
                    if syntax
                        .names()
                        .iter()
                        .any(|name| Variable::named(&self.subject.variables, name).is_err())
                    {
                        return Err(self.malformed("a numeric variable takes a number, mean, median, min, max, a percentile such as p25, or an expression in the model's variables"));
                    }
                    match syntax.names()[..] {
                        [] if target.variable.column.is_date() => {
                            return Err(self.malformed("a date is written as in 2024-02-29"));
                        }
                        [] => target.at(syntax
                            .to_expr(&mle_dist::Graph::new(), &mut |_| None)?
                            .at(&[])),
                        _ => Setting {
                            target,
                            to: To::Formula(Box::new(self.subject.frozen(syntax)?)),
                        },
                    }
                }
            }
        };
        if matches!(setting.to, To::Number(number) if !number.is_finite()) {
            return Err(self.malformed("a value must be finite"));
        }
        self.skip(',');
        Ok(setting)
    }

    /// Takes the text before the first comma that is outside brackets.
    fn up_to_comma(&mut self) -> &'t str {
        let mut depth = 0;
        let end = self.rest.find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            letter == ',' && depth <= 0
        });
        let (text, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        text.trim()
    }

    /// The setting for a number, which must be a level's if the variable has levels.
    fn numbered(&self, target: Target<'v>, number: f64, typed: &str) -> Result<Setting<'v>, Error> {
        let Some(levels) = &target.variable.levels else {
            return Ok(target.at(number));
        };
        let is_truth = |level: &Level| {
            matches!(&*level.name, "TRUE" | "FALSE") && level.name.eq_ignore_ascii_case(typed)
        };
        let found = levels
            .iter()
            .find(|level| level.value == Some(number) || is_truth(level));
        let level = typed.trim_matches(['"', '\'']);
        Ok(
            target.at_level(found.ok_or_else(|| QuantityError::UnknownLevel {
                variable: target.name(),
                level: level.to_owned(),
                hint: hint(level, levels.iter().map(|level| &*level.name)),
            })?),
        )
    }

    fn span(
        &self,
        target: Target<'v>,
        low: f64,
        high: f64,
        step: Option<f64>,
    ) -> Result<Vec<Setting<'v>>, Error> {
        let width = high - low;
        let is_whole = low.fract() == 0.0
            && high.fract() == 0.0
            && width <= 100.0
            && target.variable.is_whole();
        let step = step.unwrap_or(if is_whole || width == 0.0 {
            1.0
        } else {
            width / DEFAULT_INTERVALS
        });
        if !(width >= 0.0 && step > 0.0) {
            return Err(self.malformed("a range runs from low to high by a positive step"));
        }
        // Rounding must neither lose the last point of 0:0.3:0.1 nor show in the values.
        let intervals = (width / step + 1e-9).floor();
        if intervals.is_nan() || intervals >= MAX_GRID_POINTS as f64 {
            return Err(QuantityError::GridTooLarge.into());
        }
        let point = |index: usize| {
            let exact = low + index as f64 * step;
            let near = [low, high, 0.0, rounded(exact, 12)].into_iter();
            let number = near
                .into_iter()
                .find(|x| (x - exact).abs() <= 1e-9 * step)
                .unwrap_or(exact);
            self.numbered(target, number, &format_number(number))
        };
        (0..=intervals as usize).map(point).collect()
    }
}
