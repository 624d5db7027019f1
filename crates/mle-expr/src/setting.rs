//! The options and commands that messages refer to.
//!
//! A library does not know how its user writes an option: as a field, a flag or a keyword. So a
//! message names a [`Setting`], and the program says once how to [spell](spell_with) them all.
//!
//! ```
//! use mle_expr::setting::{TWO_STEP, worded};
//!
//! assert_eq!(format!("leave out {TWO_STEP}"), "leave out `two_step`");
//! assert_eq!(worded("leave out {two_step}"), "leave out `two_step`");
//! ```

use std::fmt;
use std::sync::OnceLock;

/// An option or a command. It displays as its name in backticks, or without them under `{:#}`,
/// unless the program has [its own spelling](spell_with).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    name: &'static str,
    is_command: bool,
}

macro_rules! settings {
    ($(is_command: $is_command:literal => { $($constant:ident = $name:literal,)* })*) => {
        $($(
            #[doc = concat!("`", $name, "`")]
            pub const $constant: Setting = Setting { name: $name, is_command: $is_command };
        )*)*

        impl Setting {
            /// Every setting that a message may refer to.
            pub const KNOWN: &[Self] = &[$($($constant),*),*];
        }
    };
}

settings! {
    is_command: false => {
        // Of a fit.
        TRIALS = "trials", LEFT = "left", RIGHT = "right", LEVELS = "levels", BASE = "base",
        ID = "id", ALT = "alt", DRAWS = "draws", UPPER = "upper", EVENT = "event",
        SELECTION = "selection", EQ = "eq", WHERE = "where",
        FREQUENCY_WEIGHTS = "frequency_weights", SAMPLING_WEIGHTS = "sampling_weights",
        VCOV = "vcov", REPLICATES = "replicates", SEED = "seed", CLUSTER = "cluster",
        TWO_STEP = "two_step", FIRTH = "firth", CONSTRAIN = "constrain", START = "start",
        OPTIMIZER = "optimizer", STARTS = "starts", TRACE = "trace",
        ENTRY = "entry", TIES = "ties", SECOND = "second", ENDOGENOUS = "endogenous",
        NOMINAL = "nominal", NESTS = "nests", CLASSES = "classes", MEMBERSHIP = "membership",
        WIDE = "wide", TIMES = "times", ELASTICITY = "elasticity",
        QUASI = "quasi", NODES = "nodes", REML = "reml", RANDOM = "random", LOGNORMAL = "lognormal",
        PANEL = "panel", TIME = "time", STRATA = "strata", PSU = "psu", FPC = "fpc",
        LONELY = "lonely", IMPUTATION = "imputation", PRECISION_WEIGHTS = "precision_weights",
        BY = "by", DIFFERENCES = "differences", NEW = "new",
        // Of files.
        DELIMITER = "delimiter", DECIMAL = "decimal", MISSING = "missing", SKIP = "skip",
        SHEET = "sheet", ENCODING = "encoding", DATES = "dates", TEXT = "text",
        UNWEIGHTED = "unweighted", MEMORY = "memory", SAVE = "save", DATA = "data",
        // Of what follows a fit.
        QUANTITY = "quantity", SET = "set", VERSUS = "versus", VARY = "vary",
        ACROSS = "across", EACH = "each", OTHERS = "others", ALL = "all", FOLDS = "folds",
        KEEP = "keep", DROP = "drop", LABEL = "label", PRIOR = "prior", WARMUP = "warmup",
        ACCEPTANCE = "acceptance", PLOT = "plot", FORMAT = "format", JSON = "json",
    }
    is_command: true => {
        FIT = "fit", FAMILIES = "families", TEST = "test", SIM = "sim",
    }
}

impl Setting {
    /// Its name, in snake case.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether it is something to do, and not an option.
    pub fn is_command(self) -> bool {
        self.is_command
    }
}

/// Writes a setting as a program's users write it.
pub type Spelling = fn(Setting, &mut fmt::Formatter<'_>) -> fmt::Result;

static SPELLING: OnceLock<Spelling> = OnceLock::new();

/// Says how every later message of this process spells its settings. Only the first call counts.
pub fn spell_with(spelling: Spelling) {
    SPELLING.get_or_init(|| spelling);
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match SPELLING.get() {
            Some(spelling) => spelling(*self, f),
            None if f.alternate() => f.write_str(self.name),
            None => write!(f, "`{}`", self.name),
        }
    }
}

/// A fixed text with each setting that it names in braces spelled out. It takes nothing that a
/// user typed, so their own braces are safe.
pub fn worded(text: &'static str) -> String {
    Setting::KNOWN
        .iter()
        .fold(text.to_owned(), |text, setting| {
            text.replace(&format!("{{{}}}", setting.name), &setting.to_string())
        })
}
