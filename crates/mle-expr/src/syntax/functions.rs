//! The functions that an expression may call.

use std::f64::consts::{LN_2, LN_10};

use super::translate::{Scope, Translated, Translator, misplaced};
use super::{Call, Node, SyntaxError, SyntaxErrorKind, nearest};
use crate::Expr;

type Function = for<'g> fn(Expr<'g>) -> Expr<'g>;

const OF_ONE_ARGUMENT: [(&str, Function); 22] = [
    ("abs", |x| x.abs()),
    ("sqrt", |x| x.sqrt()),
    ("exp", |x| x.exp()),
    ("expm1", |x| x.exp_m1()),
    ("sin", |x| x.sin()),
    ("cos", |x| x.cos()),
    ("tan", |x| x.sin() / x.cos()),
    ("atan", |x| x.atan()),
    ("tanh", |x| x.tanh()),
    ("asinh", asinh),
    ("lgamma", |x| x.lgamma()),
    ("digamma", |x| x.digamma()),
    ("qnorm", |x| x.qnorm()),
    ("qlogis", |x| x.ln() - (-x).ln_1p()),
    ("log_pnorm", |x| x.log_pnorm()),
    ("log_dnorm", |x| x.log_dnorm()),
    ("log1pexp", |x| x.log1pexp()),
    ("log1mexp", |x| x.log1mexp()),
    ("floor", floor),
    ("ceiling", |x| -floor(-x)),
    ("I", |x| x),
    ("as.numeric", |x| x),
];

const OTHERS: &str =
    "log log1p log2 log10 pnorm dnorm plogis ifelse logsumexp min max pmin pmax is.na round";

/// The nearest whole number, with ties going to the even one as in R. Its derivative is zero.
fn round(x: Expr<'_>) -> Expr<'_> {
    // From 2^52 on doubles have no fraction, so adding it rounds.
    const NO_FRACTION: f64 = 4_503_599_627_370_496.0;
    let shift = x.lt(0.0).select(-NO_FRACTION, NO_FRACTION);
    let rounded = x.abs().lt(NO_FRACTION).select(x + shift - shift, x);
    rounded.frozen()
}

pub(super) fn floor(x: Expr<'_>) -> Expr<'_> {
    round(x) - round(x).gt(x)
}

/// Written so that nothing cancels near zero or for negative `x`, and the slope at zero is 1.
fn asinh(x: Expr<'_>) -> Expr<'_> {
    fn right_half(x: Expr<'_>) -> Expr<'_> {
        (x + x.square() / (1.0 + (1.0 + x.square()).sqrt())).ln_1p()
    }
    x.lt(0.0).select(-right_half(-x), right_half(x))
}

/// A call of `pnorm` or `plogis`, with R's arguments.
pub(super) struct Probability<'a> {
    normal: bool,
    at: Standardised<'a>,
    pub lower_tail: bool,
    pub log: bool,
}

/// `(x - location) / scale`.
pub(super) struct Standardised<'a> {
    x: Node<'a>,
    location: Option<Node<'a>>,
    scale: Option<Node<'a>>,
}

impl<'a> Probability<'a> {
    /// `None` if the call is of another function.
    pub fn of(call: Call<'a>) -> Option<Result<Self, SyntaxError>> {
        let (normal, location, scale) = match call.name() {
            "pnorm" => (true, "mean", "sd"),
            "plogis" => (false, "location", "scale"),
            _ => return None,
        };
        let bound = call.bind(["q"], [location, scale, "lower.tail", "log.p"]);
        Some(bound.and_then(|([x], [location, scale, lower_tail, log])| {
            Ok(Probability {
                normal,
                at: Standardised { x, location, scale },
                lower_tail: lower_tail.map_or(Ok(true), Node::flag)?,
                log: log.map_or(Ok(false), Node::flag)?,
            })
        }))
    }
}

/// The arguments of `dnorm`, and whether it asks for the log.
pub(super) fn density(call: Call<'_>) -> Result<(Standardised<'_>, bool), SyntaxError> {
    let ([x], [location, scale, log]) = call.bind(["x"], ["mean", "sd", "log"])?;
    let log = log.map_or(Ok(false), Node::flag)?;
    Ok((Standardised { x, location, scale }, log))
}

impl<'g, S: Scope<'g>> Translator<'_, 'g, S> {
    pub fn call(&mut self, call: Call<'_>) -> Translated<'g, S> {
        let name = call.name();
        if let Some((_, function)) = OF_ONE_ARGUMENT.iter().find(|(known, _)| *known == name) {
            return Ok(function(self.value(call.only_argument()?)?));
        }
        if let Some(probability) = Probability::of(call) {
            return self.probability(probability?);
        }
        match name {
            "log" => match call.bind(["x"], ["base"])? {
                ([x], [None]) => self.log(x),
                ([x], [Some(base)]) => Ok(self.log(x)? / self.log(base)?),
            },
            "log2" => Ok(self.log(call.only_argument()?)? / LN_2),
            "log10" => Ok(self.log(call.only_argument()?)? / LN_10),
            "log1p" => self.log_of_one_plus(call.only_argument()?),
            "round" => match call.bind(["x"], ["digits"])? {
                ([x], [None]) => Ok(round(self.value(x)?)),
                ([x], [Some(digits)]) => {
                    let unit = self.graph.constant(10.0).pow(self.value(digits)?);
                    Ok(round(self.value(x)? * unit) / unit)
                }
            },
            "dnorm" => {
                let (at, log) = density(call)?;
                self.density(at, log)
            }
            "ifelse" => {
                let ([test, yes, no], []) = call.bind(["test", "yes", "no"], [])?;
                Ok(self.value(test)?.select(self.value(yes)?, self.value(no)?))
            }
            "is.na" => Ok(self.value(call.only_argument()?)?.is_nan()),
            "logsumexp" => self.fold(call, Expr::logsumexp),
            // A NaN in the first operand survives `min` and `max` by itself.
            "min" | "pmin" => self.fold(call, |a, b| b.is_nan().select(b, a.min(b))),
            "max" | "pmax" => self.fold(call, |a, b| b.is_nan().select(b, a.max(b))),
            _ => Err(self.unknown(call).into()),
        }
    }

    fn fold(
        &mut self,
        call: Call<'_>,
        combine: fn(Expr<'g>, Expr<'g>) -> Expr<'g>,
    ) -> Translated<'g, S> {
        let arguments = call.list()?;
        if arguments.len() == 1 {
            let advice = "this function works within each row, so it needs two or more arguments";
            return Err(misplaced(call.node(), advice));
        }
        let mut result = self.value(arguments[0])?;
        for argument in &arguments[1..] {
            result = combine(result, self.value(*argument)?);
        }
        Ok(result)
    }

    pub fn probability(&mut self, call: Probability<'_>) -> Translated<'g, S> {
        let [z, ..] = self.standardise(call.at)?;
        let z = if call.lower_tail { z } else { -z };
        Ok(match (call.normal, call.log) {
            (true, false) => z.pnorm(),
            (true, true) => z.log_pnorm(),
            (false, false) => z.plogis(),
            (false, true) => z.log_plogis(),
        })
    }

    pub fn density(&mut self, at: Standardised<'_>, log: bool) -> Translated<'g, S> {
        let [z, scale, log_scale] = self.standardise(at)?;
        Ok(match log {
            true => z.log_dnorm() - log_scale,
            false => z.dnorm() / scale,
        })
    }

    /// The standardised value, the scale and its log. As in R, a negative scale gives NaN.
    fn standardise(&mut self, at: Standardised<'_>) -> Result<[Expr<'g>; 3], S::Error> {
        let mut x = self.value(at.x)?;
        if let Some(location) = at.location {
            x = x - self.value(location)?;
        }
        if let Some(exp) = at.scale.and_then(|scale| scale.as_call("exp")) {
            let log_scale = self.value(exp.only_argument()?)?;
            return Ok([x / log_scale.exp(), log_scale.exp(), log_scale]);
        }
        let scale = match at.scale {
            Some(scale) => self.value(scale)?,
            None => self.graph.constant(1.0),
        };
        let scale = scale.lt(0.0).select(f64::NAN, scale);
        Ok([x / scale, scale, scale.ln()])
    }

    fn unknown(&self, call: Call<'_>) -> SyntaxError {
        let name = call.name();
        let candidates = (OTHERS.split(' '))
            .chain(OF_ONE_ARGUMENT.iter().map(|(name, _)| *name))
            .chain(self.scope.functions().iter().copied());
        let nearest = match name {
            "ln" => Some("log"),
            _ => nearest(name, candidates),
        };
        let mut error = call.node().error(SyntaxErrorKind::UnknownFunction {
            name: name.into(),
            nearest: nearest.map(String::from),
        });
        error.span.end = error.span.start + name.len();
        error
    }
}
