//! `cut()`: a number in bins, which are named as R names them.

use mle_expr::syntax::{Call, Kind, Node, format_number};

use super::compute::{Computed, Computer};
use super::transform::{Lesson, forgotten};
use super::{FormulaError, FormulaErrorKind, list};
use crate::{Column, Factor, Values, Weighted};

/// The intervals between breaks.
struct Bins {
    breaks: Vec<f64>,
    /// Whether each holds its upper end, and not its lower.
    closes_right: bool,
    /// Whether the outermost break that would be left out is held too.
    holds_both_ends: bool,
}

impl Bins {
    fn count(&self) -> usize {
        self.breaks.len() - 1
    }

    fn of(&self, x: f64) -> Option<usize> {
        let is_below = |&end: &f64| end < x || end == x && !self.closes_right;
        match self.breaks.partition_point(is_below) {
            0 => (self.holds_both_ends && x == self.breaks[0]).then_some(0),
            after if after <= self.count() => Some(after - 1),
            _ => (self.holds_both_ends && x == self.breaks[self.count()]).then(|| self.count() - 1),
        }
    }

    /// With as many more than the `fewest` digits as it takes to tell the breaks apart.
    fn names(&self, fewest: usize) -> Vec<String> {
        let written = |digits| Vec::from_iter(self.breaks.iter().map(|&x| general(x, digits)));
        let mut choices = (fewest..17).map(written);
        let distinct = choices.find(|ends| ends.windows(2).all(|pair| pair[0] != pair[1]));
        let mut ends = distinct.unwrap_or_else(|| written(17));
        // R pads the two infinities to one width.
        if ends[0] == "-Inf" && ends[self.count()] == "Inf" {
            ends[self.count()].insert(0, ' ');
        }
        let name = |bin: usize| {
            let holds_low = !self.closes_right || self.holds_both_ends && bin == 0;
            let holds_high = self.closes_right || self.holds_both_ends && bin + 1 == self.count();
            let (open, close) = (
                if holds_low { '[' } else { '(' },
                if holds_high { ']' } else { ')' },
            );
            format!("{open}{},{}{close}", ends[bin], ends[bin + 1])
        };
        (0..self.count()).map(name).collect()
    }
}

/// A number as C's `%g` writes it.
fn general(x: f64, digits: usize) -> String {
    let scientific = format!("{:.*e}", digits - 1, x + 0.0);
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return if x < 0.0 { "-Inf" } else { "Inf" }.to_owned();
    };
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    match exponent.parse::<i32>().unwrap_or(0) {
        power if power < -4 || power >= digits as i32 => {
            format!("{}e{power:+03}", trimmed(mantissa))
        }
        power => trimmed(&format!(
            "{:.*}",
            (digits as i32 - 1 - power) as usize,
            x + 0.0
        )),
    }
}

/// So many bins of one width. As in R, the outer two reach a thousandth of the range further.
fn even_breaks(sample: &Weighted<'_>, count: usize) -> Vec<f64> {
    let (low, width) = (sample.min(), sample.max() - sample.min());
    let mut breaks = Vec::from_iter((0..=count).map(|at| low + at as f64 * (width / count as f64)));
    (breaks[0], breaks[count]) = (low - width / 1000.0, sample.max() + width / 1000.0);
    breaks
}

fn labels(list: Node<'_>, count: usize) -> Computed<Vec<String>> {
    let label = |node: Node<'_>| match node.kind() {
        Kind::Text(text) => Some(text.to_owned()),
        _ => node.as_number().map(format_number),
    };
    let labels: Option<Vec<_>> = list.members()?.into_iter().map(label).collect();
    let is_sound = |all: &Vec<String>| {
        all.len() == count && (1..count).all(|at| !all[..at].contains(&all[at]))
    };
    let advice = "give each bin a label of its own, as in c(\"low\", \"high\")";
    labels
        .filter(is_sound)
        .ok_or_else(|| FormulaError::misplaced(list, advice))
}

impl Computer<'_, '_> {
    /// Each row's bin. A value that is in none is an error, where R would drop its row.
    pub(super) fn cut(&mut self, call: Call<'_>) -> Computed<Column> {
        let options = ["labels", "include.lowest", "right", "dig.lab"];
        let ([x, breaks], [names, lowest, right, digits]) = call.bind(["x", "breaks"], options)?;
        let bins = Bins {
            breaks: self.breaks(call, x, breaks)?,
            closes_right: right.map_or(Ok(true), Node::flag)?,
            holds_both_ends: lowest.map_or(Ok(false), Node::flag)?,
        };
        let of_digits = |node| list::whole(node, 1..=17, "a break is written with 1 to 17 digits");
        let levels = match names {
            Some(names) => labels(names, bins.count())?,
            None => bins.names(digits.map_or(Ok(3), of_digits)?),
        };
        let values = self.values(x)?;
        let code = |(row, &value): (usize, &f64)| match bins.of(value) {
            _ if value.is_nan() => Ok(Factor::MISSING),
            Some(bin) => Ok(bin as u32),
            None => Err(row),
        };
        let codes: Result<Vec<_>, _> = values.iter().enumerate().map(code).collect();
        let codes = codes.map_err(|row| {
            let kind = FormulaErrorKind::OutsideBreaks {
                column: x.to_string(),
                value: values[row],
                place: self.table.place(row),
                is_on_break: bins.breaks.contains(&values[row]),
            };
            FormulaError::at(breaks, kind)
        })?;
        let (codes, levels) = (codes.into(), levels.into());
        Ok(Column::new(
            call.node().to_string(),
            Values::Text(Factor { codes, levels }),
        )
        .into_ranked())
    }

    fn breaks(&mut self, call: Call<'_>, x: Node<'_>, list: Node<'_>) -> Computed<Vec<f64>> {
        let breaks = if list::length(list)? == 1 {
            let advice = "give two or more breaks, or a number of bins from 2 to 1000";
            let count = list::whole(list, 2..=1000, advice)?;
            let learn = |sample: &Weighted<'_>| Lesson::Knots {
                knots: even_breaks(sample, count),
            };
            match self.lesson(call, x, 2, learn)?.1 {
                Lesson::Knots { knots } if knots.len() == count + 1 => knots,
                _ => return Err(forgotten(call)),
            }
        } else {
            self.sorted_list(list)?
        };
        match breaks.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(FormulaError::at(
                list,
                FormulaErrorKind::RepeatedBreak { value: pair[0] },
            )),
            None => Ok(breaks),
        }
    }
}
