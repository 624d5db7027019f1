//! The functions that an expression may call.

use std::f64::consts::{LN_2, LN_10};

use super::densities::{DENSITIES, Density};
use super::translate::{Scope, Translated, Translator, misplaced};
use super::{Call, Node, SyntaxError, SyntaxErrorKind, nearest};
use crate::Expr;
use crate::density::Chance;

type Function = for<'g> fn(Expr<'g>) -> Expr<'g>;

const OF_ONE_ARGUMENT: [(&str, Function); 23] = [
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
    ("lfactorial", |x| (x + 1.0).lgamma()),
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

const OTHERS: &str = "log log1p log2 log10 lbeta lchoose pnorm plogis pbinorm log_pbinorm ifelse logsumexp min max pmin pmax is.na round";

pub(super) fn floor(x: Expr<'_>) -> Expr<'_> {
    x.round() - x.round().gt(x)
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
#[derive(Clone, Copy)]
pub(super) struct Standardised<'a> {
    pub x: Node<'a>,
    pub location: Option<Node<'a>>,
    pub scale: Option<Node<'a>>,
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

impl<'g, S: Scope<'g>> Translator<'_, 'g, S> {
    pub fn call(&mut self, call: Call<'_>) -> Translated<'g, S> {
        let name = call.name();
        if let Some((_, function)) = OF_ONE_ARGUMENT.iter().find(|(known, _)| *known == name) {
            return Ok(function(self.value(call.only_argument()?)?));
        }
        if let Some(probability) = Probability::of(call) {
            return self.probability(probability?);
        }
        if let Some(density) = Density::of(call) {
            return self.density(density?);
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
                ([x], [None]) => Ok(self.value(x)?.round()),
                ([x], [Some(digits)]) => {
                    let unit = self.graph.constant(10.0).pow(self.value(digits)?);
                    Ok((self.value(x)? * unit).round() / unit)
                }
            },
            "lbeta" => {
                let ([a, b], []) = call.bind(["a", "b"], [])?;
                Ok(self.value(a)?.lbeta(self.value(b)?))
            }
            "lchoose" => {
                let ([n, k], []) = call.bind(["n", "k"], [])?;
                Ok(self.value(n)?.lchoose(self.value(k)?))
            }
            "pbinorm" => Ok(self.log_pbinorm(call)?.exp()),
            "log_pbinorm" => self.log_pbinorm(call),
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

    /// The log of `pbinorm(a, b, rho)`. A `rho` that is written as `tanh(x)` keeps its digits near 1.
    pub fn log_pbinorm(&mut self, call: Call<'_>) -> Translated<'g, S> {
        let ([a, b, rho], []) = call.bind(["a", "b", "rho"], [])?;
        let atanh = match rho.as_call("tanh") {
            Some(tanh) => self.value(tanh.only_argument()?)?,
            None => {
                let rho = self.value(rho)?;
                0.5 * (rho.ln_1p() - (-rho).ln_1p())
            }
        };
        Ok(self.value(a)?.log_pbinorm(self.value(b)?, atanh))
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
        if call.log {
            return Ok(self.tails(call)?.log_success);
        }
        let z = self.deviate(&call)?;
        Ok(if call.normal { z.pnorm() } else { z.plogis() })
    }

    /// The logs of the probability and of its complement.
    pub fn tails(&mut self, call: Probability<'_>) -> Result<Chance<'g>, S::Error> {
        let z = self.deviate(&call)?;
        Ok(match call.normal {
            true => Chance {
                log_success: z.log_pnorm(),
                log_failure: (-z).log_pnorm(),
            },
            false => Chance::from_logit(z),
        })
    }

    /// The standardised value below which the probability lies.
    fn deviate(&mut self, call: &Probability<'_>) -> Translated<'g, S> {
        let [z, ..] = self.standardise(call.at)?;
        Ok(if call.lower_tail { z } else { -z })
    }

    /// The standardised value, the scale and its log. As in R, a negative scale gives NaN.
    pub fn standardise(&mut self, at: Standardised<'_>) -> Result<[Expr<'g>; 3], S::Error> {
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
            .chain(DENSITIES)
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
