//! Average effects as the lines of a table.

use mle_data::Piece;
use mle_expr::Syntax;

use super::lines::Line;
use super::{BlockKind, Entry};
use crate::{Effect, Effects};

/// The heading of the block, where the quantity has no value for each outcome.
const AVERAGE_EFFECTS: &str = "average effects";

/// A block for each outcome, and a line for each effect that has an estimate.
pub(super) fn lines(effects: &Effects) -> Vec<Line> {
    effects
        .effects
        .iter()
        .enumerate()
        .filter_map(line)
        .collect()
}

fn line((position, effect): (usize, &Effect)) -> Option<Line> {
    // A variable such as `lag(x)` is written as it was in the formula.
    let written = Syntax::parse(&effect.variable).ok();
    let written = written.filter(|own| own.as_name() == Some(&effect.variable));
    let (level, base) = effect
        .compared
        .clone()
        .filter(|own| own != &["1", "0"])
        .map(Into::into)
        .unzip();
    let piece = Piece {
        expression: written.unwrap_or_else(|| Syntax::variable(&effect.variable)),
        suffix: level.unwrap_or_default(),
        base,
    };
    let term = match piece.base {
        Some(_) => format!("{}: {}", effect.variable, piece.suffix),
        None => effect.variable.clone(),
    };
    let equation = effect
        .outcome
        .clone()
        .unwrap_or_else(|| AVERAGE_EFFECTS.to_owned());
    let known = |number: Option<f64>| number.unwrap_or(f64::NAN);
    Some(Line {
        position,
        kind: BlockKind::Effects,
        names: vec![term.clone(), effect.variable.clone(), equation.clone()],
        equation,
        term,
        pieces: vec![piece],
        ratio: None,
        entry: Entry::Estimated {
            estimate: effect.estimate?,
            std_error: known(effect.std_error),
            p_value: effect.p_value,
            conf_low: known(effect.conf_low),
            conf_high: known(effect.conf_high),
        },
        base_outcome: None,
        base_levels: None,
    })
}
