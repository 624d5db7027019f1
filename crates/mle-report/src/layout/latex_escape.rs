//! Any text as LaTeX that compiles under pdfLaTeX, XeLaTeX and LuaLaTeX, with no packages.

use super::prose::clean;

/// The names of U+03B1 to U+03C9.
const GREEK: [&str; 25] = [
    "alpha",
    "beta",
    "gamma",
    "delta",
    "epsilon",
    "zeta",
    "eta",
    "theta",
    "iota",
    "kappa",
    "lambda",
    "mu",
    "nu",
    "xi",
    "mathit{o}",
    "pi",
    "rho",
    "varsigma",
    "sigma",
    "tau",
    "upsilon",
    "phi",
    "chi",
    "psi",
    "omega",
];

/// LaTeX knows these, but its default font encoding does not have them.
const ONLY_IN_T1: &str = "«»ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ˛‚„‹›";

pub(super) fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut previous = None;
    for c in clean(text).trim().chars() {
        match c {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => out.extend(['\\', c]),
            '\\' => out += r"\textbackslash{}",
            '^' => out += r"\textasciicircum{}",
            '~' => out += r"$\sim$",
            '<' => out += r"\textless{}",
            '>' => out += r"\textgreater{}",
            '|' => out += r"\textbar{}",
            '`' => out += r"\`{}",
            // After `\\` or a rule, these would be read as an argument.
            '[' | '*' | '(' if previous.is_none() => out.extend(['{', c, '}']),
            // Pairs of these would join into a dash or a quotation mark.
            '-' | '\'' | ',' if previous == Some(c) => out.extend(['{', '}', c]),
            '"' => out += r"\texttt{\char34}",
            'α'..='ω' => out += &format!(r"$\{}$", GREEK[c as usize - 'α' as usize]),
            'Δ' => out += r"$\Delta$",
            'Σ' => out += r"$\Sigma$",
            'Φ' => out += r"$\Phi$",
            '−' => out += "$-$",
            '≤' => out += r"$\leq$",
            '≥' => out += r"$\geq$",
            '≠' => out += r"$\neq$",
            '≈' => out += r"$\approx$",
            '∞' => out += r"$\infty$",
            '²' => out += "$^2$",
            _ if c.is_ascii() => out.push(c),
            _ if ONLY_IN_T1.contains(c) => {
                out +=
                    &format!(r"{{\ifdefined\Umathchar\else\fontencoding{{T1}}\selectfont\fi {c}}}");
            }
            'À'..='ÿ' => out.push(c),
            // pdfLaTeX stops at a character that the document has not set up: show its code instead.
            _ => {
                out += &format!(
                    r"{{\ifdefined\Umathchar {c}\else\ifcsname u8:\detokenize{{{c}}}\endcsname {c}\else[U+{:04X}]\fi\fi}}",
                    u32::from(c)
                );
            }
        }
        previous = Some(c);
    }
    out
}
