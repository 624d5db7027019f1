//! Calls of R's density functions.

use super::functions::Standardised;
use super::translate::{Scope, Translated, Translator, misplaced};
use super::{Call, Kind, Node, SyntaxError};
use crate::density::{self, Positive};

pub(super) const DENSITIES: [&str; 9] = [
    "dnorm", "dpois", "dbinom", "dnbinom", "dgamma", "dbeta", "dt", "dexp", "dweibull",
];

/// A call of a density function, with R's arguments.
pub(super) struct Density<'a> {
    x: Node<'a>,
    parameters: Parameters<'a>,
    pub log: bool,
}

type Optional<'a> = Option<Node<'a>>;

enum Parameters<'a> {
    Normal {
        mean: Optional<'a>,
        sd: Optional<'a>,
    },
    Poisson {
        lambda: Node<'a>,
    },
    Binomial {
        size: Node<'a>,
        prob: Node<'a>,
    },
    NegativeBinomial {
        size: Node<'a>,
        prob: Node<'a>,
    },
    NegativeBinomialWithMean {
        size: Node<'a>,
        mu: Node<'a>,
    },
    Gamma {
        shape: Node<'a>,
        rate: Optional<'a>,
    },
    GammaWithScale {
        shape: Node<'a>,
        scale: Node<'a>,
    },
    Beta {
        shape1: Node<'a>,
        shape2: Node<'a>,
    },
    Student {
        df: Node<'a>,
    },
    Exponential {
        rate: Optional<'a>,
    },
    Weibull {
        shape: Node<'a>,
        scale: Optional<'a>,
    },
}

/// `ncp` keeps its place among the arguments, so that those after it mean what they do in R.
fn central(ncp: Optional<'_>) -> Result<(), SyntaxError> {
    match ncp.filter(|ncp| ncp.as_number() != Some(0.0)) {
        Some(ncp) => Err(misplaced(
            ncp,
            "this is `ncp`, which can only be 0; for the log of the density, write `log = TRUE`",
        )),
        None => Ok(()),
    }
}

impl<'a> Density<'a> {
    /// `None` if the call is of another function.
    pub fn of(call: Call<'a>) -> Option<Result<Self, SyntaxError>> {
        DENSITIES.contains(&call.name()).then(|| Self::bind(call))
    }

    /// The node as a well-formed call of a density, not in logs.
    pub fn plain(node: Node<'a>) -> Option<Self> {
        let Kind::Call(call) = node.ungrouped().kind() else {
            return None;
        };
        Self::of(call)?.ok().filter(|density| !density.log)
    }

    fn bind(call: Call<'a>) -> Result<Self, SyntaxError> {
        let (x, parameters, log) = match call.name() {
            "dnorm" => {
                let ([x], [mean, sd, log]) = call.bind(["x"], ["mean", "sd", "log"])?;
                (x, Parameters::Normal { mean, sd }, log)
            }
            "dpois" => {
                let ([x, lambda], [log]) = call.bind(["x", "lambda"], ["log"])?;
                (x, Parameters::Poisson { lambda }, log)
            }
            "dbinom" => {
                let ([x, size, prob], [log]) = call.bind(["x", "size", "prob"], ["log"])?;
                (x, Parameters::Binomial { size, prob }, log)
            }
            "dnbinom" => match call.bind(["x", "size"], ["prob", "mu", "log"])? {
                ([x, size], [Some(prob), None, log]) => {
                    (x, Parameters::NegativeBinomial { size, prob }, log)
                }
                ([x, size], [None, Some(mu), log]) => {
                    (x, Parameters::NegativeBinomialWithMean { size, mu }, log)
                }
                _ => {
                    return Err(misplaced(
                        call.node(),
                        "dnbinom() takes one of `prob` and `mu`",
                    ));
                }
            },
            "dgamma" => match call.bind(["x", "shape"], ["rate", "scale", "log"])? {
                ([x, shape], [rate, None, log]) => (x, Parameters::Gamma { shape, rate }, log),
                ([x, shape], [None, Some(scale), log]) => {
                    (x, Parameters::GammaWithScale { shape, scale }, log)
                }
                _ => {
                    return Err(misplaced(
                        call.node(),
                        "dgamma() takes `rate` or `scale`, not both",
                    ));
                }
            },
            "dbeta" => {
                let ([x, shape1, shape2], [ncp, log]) =
                    call.bind(["x", "shape1", "shape2"], ["ncp", "log"])?;
                central(ncp)?;
                (x, Parameters::Beta { shape1, shape2 }, log)
            }
            "dt" => {
                let ([x, df], [ncp, log]) = call.bind(["x", "df"], ["ncp", "log"])?;
                central(ncp)?;
                (x, Parameters::Student { df }, log)
            }
            "dexp" => {
                let ([x], [rate, log]) = call.bind(["x"], ["rate", "log"])?;
                (x, Parameters::Exponential { rate }, log)
            }
            _ => {
                let ([x, shape], [scale, log]) = call.bind(["x", "shape"], ["scale", "log"])?;
                (x, Parameters::Weibull { shape, scale }, log)
            }
        };
        let log = log.map_or(Ok(false), Node::flag)?;
        Ok(Self { x, parameters, log })
    }
}

impl<'g, S: Scope<'g>> Translator<'_, 'g, S> {
    pub fn density(&mut self, call: Density<'_>) -> Translated<'g, S> {
        let Density { x, parameters, log } = call;
        let log_density = match parameters {
            Parameters::Normal {
                mean: location,
                sd: scale,
            } => {
                let [z, scale, log_scale] =
                    self.standardise(Standardised { x, location, scale })?;
                if !log {
                    return Ok(z.dnorm() / scale);
                }
                z.log_dnorm() - log_scale
            }
            Parameters::Poisson { lambda } => {
                density::poisson(self.value(x)?, self.positive(lambda)?)
            }
            Parameters::Binomial { size, prob } => {
                density::binomial(self.value(x)?, self.value(size)?, self.chance(prob)?)
            }
            Parameters::NegativeBinomial { size, prob } => {
                density::negative_binomial(self.value(x)?, self.positive(size)?, self.chance(prob)?)
            }
            Parameters::NegativeBinomialWithMean { size, mu } => {
                density::negative_binomial_with_mean(
                    self.value(x)?,
                    self.positive(size)?,
                    self.positive(mu)?,
                )
            }
            Parameters::Gamma { shape, rate } => density::gamma(
                self.value(x)?,
                self.positive(shape)?,
                self.positive_or_one(rate)?.recip(),
            ),
            Parameters::GammaWithScale { shape, scale } => {
                density::gamma(self.value(x)?, self.positive(shape)?, self.positive(scale)?)
            }
            Parameters::Beta { shape1, shape2 } => density::beta(
                self.value(x)?,
                self.positive(shape1)?,
                self.positive(shape2)?,
            ),
            Parameters::Student { df } => density::student(self.value(x)?, self.positive(df)?),
            Parameters::Exponential { rate } => {
                density::exponential(self.value(x)?, self.positive_or_one(rate)?)
            }
            Parameters::Weibull { shape, scale } => density::weibull(
                self.value(x)?,
                self.positive(shape)?,
                self.positive_or_one(scale)?,
            ),
        };
        Ok(if log { log_density } else { log_density.exp() })
    }

    /// By way of its log, so that `exp(mu)` can neither overflow nor underflow.
    fn positive(&mut self, node: Node<'_>) -> Result<Positive<'g>, S::Error> {
        self.log(node).map(Positive::from_log)
    }

    fn positive_or_one(&mut self, node: Optional<'_>) -> Result<Positive<'g>, S::Error> {
        match node {
            Some(node) => self.positive(node),
            None => Ok(self.graph.constant(1.0).into()),
        }
    }
}
