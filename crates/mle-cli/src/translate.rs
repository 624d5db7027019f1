//! What Stata's and R's names are here. The manual's page is the one table of them.

use clap::error::{ContextKind, ContextValue, ErrorKind};

const PAGE: &str = include_str!("../data/stata-and-r.md");

/// What a message says of a name or a sign that has no meaning here.
const UNKNOWN: [&str; 3] = ["unknown function", "have no column", "found `#`"];

/// The most rows that are offered for one name.
const MOST: usize = 4;

/// A table of the page, by its heading.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Models,
    Formulas,
    Options,
    Commands,
}

impl Section {
    fn of(heading: &str) -> Option<Self> {
        match heading {
            "Models" => Some(Self::Models),
            "Formulas" => Some(Self::Formulas),
            "Options" => Some(Self::Options),
            "Later commands" => Some(Self::Commands),
            _ => None,
        }
    }

    /// The names in a piece of another program's code that a user may try here.
    fn names(self, code: &str) -> Vec<&str> {
        let code = code.rsplit_once("::").map_or(code, |own| own.1);
        let words = code.split(|letter: char| !letter.is_alphanumeric() && !"._#".contains(letter));
        let words = words.filter(|word| !word.is_empty());
        words
            .take(if self == Self::Options { usize::MAX } else { 1 })
            .collect()
    }
}

/// Each row of the page's tables: its cells for Stata, for R and for `mle`.
fn rows() -> impl Iterator<Item = (Section, [String; 3])> {
    PAGE.split("\n## ").flat_map(|part| {
        let section = part.lines().next().and_then(Section::of);
        part.lines().filter_map(move |line| {
            let cells = line
                .strip_prefix("| ")?
                .strip_suffix(" |")?
                .replace("\\|", "\0");
            let cells = Vec::from_iter(cells.split('|').map(|cell| cell.trim().replace('\0', "|")));
            Some((section?, cells.try_into().ok()?))
        })
    })
}

/// A line for each row of these sections that has a name which `is_meant`.
fn advice(sections: &[Section], is_meant: impl Fn(&str) -> bool) -> Option<String> {
    let mut lines = Vec::new();
    for (section, [stata, r, own]) in rows().filter(|row| sections.contains(&row.0)) {
        let found = [("Stata", &stata), ("R", &r)]
            .into_iter()
            .find_map(|(program, cell)| {
                let mut pieces = cell.split('`').skip(1).step_by(2);
                let code = pieces.find(|code| section.names(code).into_iter().any(&is_meant))?;
                Some((program, code))
            });
        let own = match (section, own.strip_prefix('`')) {
            (Section::Models, Some(rest)) => format!("`mle fit {rest}"),
            (Section::Commands, Some(rest)) => format!("`mle {rest}"),
            _ => own.clone(),
        };
        lines.extend(found.map(|(program, code)| format!("{program}'s `{code}` is {own}")));
    }
    lines.truncate(MOST);
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// What to write for the model that another program calls so.
fn family(name: &str) -> Option<String> {
    advice(&[Section::Models], |own| own.eq_ignore_ascii_case(name))
}

/// What to write for a function, or for a term such as `i.x` or `a#b`, that a formula cannot have.
fn term(text: &str) -> Option<String> {
    let operator = |word: &str| {
        Some(
            word.split_once('.')?
                .0
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .to_lowercase(),
        )
    };
    advice(&[Section::Formulas], |own| match text {
        "#" => own.contains('#'),
        _ => own == text || own.ends_with(".x") && operator(own) == operator(text),
    })
}

/// An error's message. What it faults may be another program's name, and then no misspelling.
pub fn message(error: &mle_infer::Error) -> String {
    let message = error.to_string();
    let (fault, _) = message
        .split_once("; did you mean")
        .unwrap_or((&message, ""));
    let advice = match (error, error.location()) {
        (mle_infer::Error::Family(mle_dist::Error::UnknownFamily { name, .. }), _) => family(name),
        (_, Some((text, span))) if UNKNOWN.iter().any(|words| fault.contains(words)) => {
            text.get(span).and_then(term)
        }
        _ => None,
    };
    advice.map_or_else(|| message.clone(), |advice| format!("{fault}\n{advice}"))
}

/// What to write for `y ~ x | firm`, which in fixest has fixed effects.
pub fn fixed_effects(formula: &str) -> Option<String> {
    let formula = mle_data::Formula::parse(formula).ok()?;
    let second = formula.parts().get(1)?;
    let names = second.names();
    let effects = Vec::from_iter(names.iter().map(|name| format!("fe({name})"))).join(" + ");
    (second.syntax().to_string() == names.join(" + "))
        .then(|| format!("here `|` starts another equation; for fixed effects, as in fixest, write + {effects} instead"))
}

/// What to type for a command or a flag that `mle` lacks.
pub fn usage(error: &clap::Error) -> Option<String> {
    let text = |kind| match error.get(kind) {
        Some(ContextValue::String(text)) => Some(text.as_str()),
        _ => None,
    };
    let (what, name, advice) = match error.kind() {
        ErrorKind::InvalidSubcommand => {
            let name = text(ContextKind::InvalidSubcommand)?;
            let is_meant = |own: &str| own.eq_ignore_ascii_case(name);
            let is_misspelt = error.get(ContextKind::SuggestedSubcommand).is_some();
            let advice = match mle_dist::families::by_name(name) {
                Ok(_) => Some(format!("that model is `mle fit {name}`")),
                Err(mle_dist::Error::UnknownFamily { nearest, .. }) => {
                    let family = nearest.filter(|_| !is_misspelt);
                    let guess = family.map(|own| format!("did you mean `mle fit {own}`?"));
                    advice(&[Section::Commands, Section::Models], is_meant).or(guess)
                }
                Err(_) => None,
            };
            ("command", name, advice)
        }
        ErrorKind::UnknownArgument => {
            let flag = text(ContextKind::InvalidArg)?;
            let name = flag.strip_prefix("--")?.split('=').next()?;
            (
                "option",
                flag,
                advice(&[Section::Options], |own| own.eq_ignore_ascii_case(name)),
            )
        }
        _ => return None,
    };
    Some(format!("there is no {what} `{name}`\n{}", advice?))
}
