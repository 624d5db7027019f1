//! What can be wrong with an expression, and where.

use std::ops::Range;

use super::{MAX_DEPTH, MAX_LENGTH};
use crate::setting::EQ;

/// A fault at one place in an expression. It displays as the message alone.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{kind}")]
pub struct SyntaxError {
    /// The text that was parsed.
    pub source_text: String,
    /// The bytes of `source_text` to underline.
    pub span: Range<usize>,
    /// What is wrong.
    pub kind: SyntaxErrorKind,
}

/// What is wrong with an expression.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SyntaxErrorKind {
    /// The text is longer than [`MAX_LENGTH`].
    #[error("the expression has {length} bytes; the limit on length is {MAX_LENGTH}")]
    TooLong {
        /// Its length in bytes.
        length: usize,
    },
    /// The text nests deeper than [`MAX_DEPTH`].
    #[error("the expression is nested too deeply; the limit on depth is {MAX_DEPTH} levels")]
    TooDeep,
    /// The grammar allows something else here.
    #[error("expected {expected}, found {found}")]
    Unexpected {
        /// What could stand here.
        expected: &'static str,
        /// What does.
        found: String,
    },
    /// A bracket, quote or backtick has no partner.
    #[error("this {0} is never closed")]
    Unclosed(&'static str),
    /// Something that has no meaning where it stands, and the advice for it.
    #[error("{}", crate::setting::worded(.0))]
    Misplaced(&'static str),
    /// A name that stands for nothing.
    #[error("unknown name `{name}`{}", did_you_mean(nearest))]
    UnknownName {
        /// The name.
        name: String,
        /// A known name that is spelt much like it.
        nearest: Option<String>,
    },
    /// A name in a log-likelihood that stands for neither data nor a parameter.
    #[error(
        "`{name}` is neither a column nor a declared equation{}\nIf it is a parameter, declare it with {EQ} \"{name} ~ 1\".",
        did_you_mean(nearest)
    )]
    UndeclaredName {
        /// The name.
        name: String,
        /// A column or equation that is spelt much like it.
        nearest: Option<String>,
    },
    /// A function that does not exist.
    #[error("unknown function `{name}`{}", did_you_mean(nearest))]
    UnknownFunction {
        /// The function's name.
        name: String,
        /// A function that is spelt much like it.
        nearest: Option<String>,
    },
    /// A function is given the wrong arguments.
    #[error("{function}() {problem}")]
    Arguments {
        /// The function's name.
        function: String,
        /// What is wrong, and the right usage.
        problem: String,
    },
}

impl SyntaxError {
    pub(super) fn new(source_text: &str, span: Range<usize>, kind: SyntaxErrorKind) -> Self {
        SyntaxError {
            source_text: source_text.into(),
            span,
            kind,
        }
    }

    /// Adds the nearest of `names` to an unknown-name error. Other errors are unchanged.
    #[must_use]
    pub fn suggest_from(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        if let SyntaxErrorKind::UnknownName {
            name,
            nearest: hint,
        } = &mut self.kind
        {
            let names: Vec<_> = names.into_iter().collect();
            if let Some(found) = nearest(name, names.iter().map(AsRef::as_ref)) {
                *hint = Some(found.into());
            }
        }
        self
    }

    /// Says of an unknown name that an equation could declare it. Other errors are unchanged.
    #[must_use]
    pub fn undeclared(mut self) -> Self {
        if let SyntaxErrorKind::UnknownName { name, nearest } = self.kind {
            self.kind = SyntaxErrorKind::UndeclaredName { name, nearest };
        }
        self
    }
}

/// The end of a message that suggests the [`nearest`] name, if there is one.
pub fn did_you_mean(nearest: &Option<String>) -> String {
    match nearest {
        Some(name) => format!("; did you mean `{name}`?"),
        None => String::new(),
    }
}

/// The candidate that `name` is most likely a misspelling or a shortening of, if any is close.
///
/// ```
/// use mle_expr::syntax::nearest;
///
/// assert_eq!(nearest("incmoe", ["age", "income"]), Some("income"));
/// assert_eq!(nearest("region", ["age", "income"]), None);
/// ```
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and no one mistypes a name longer than this.
    const LONGEST: usize = 200;
    let name = name.to_lowercase();
    let length = name.chars().count();
    if length > LONGEST {
        return None;
    }
    let allowed = (length + 1) / 3;
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let other = candidate.chars().count();
        let gap = other.abs_diff(length);
        if gap <= allowed {
            let edits = strsim::osa_distance(&name, &candidate);
            if edits <= allowed {
                return Some(edits);
            }
        }
        let overlaps = candidate.contains(&name) || name.starts_with(&candidate);
        (overlaps && length.min(other) >= 3).then_some(allowed + gap)
    };
    let scored = candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(candidate)?, candidate)));
    scored.min_by_key(|(edits, _)| *edits).map(|(_, name)| name)
}
