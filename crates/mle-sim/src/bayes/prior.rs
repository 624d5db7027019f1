//! One parameter's prior distribution.

use mle_expr::Graph;
use mle_expr::syntax::{Call, Kind, Node, Syntax, SyntaxError, SyntaxErrorKind, nearest};
use statrs::distribution::{self as exact, Continuous, ContinuousCDF};

const NAMES: [&str; 9] = [
    "normal",
    "student",
    "cauchy",
    "uniform",
    "exponential",
    "gamma",
    "lognormal",
    "beta",
    "flat",
];

/// A proper prior: a shape between two bounds, which may be infinite.
#[derive(Clone, Debug)]
pub(super) struct Prior {
    pub(super) text: String,
    pub(super) shape: Shape,
    pub(super) lower: f64,
    pub(super) upper: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    Normal { mean: f64, sd: f64 },
    Student { df: f64, location: f64, scale: f64 },
    Uniform { min: f64, max: f64 },
    Gamma { shape: f64, rate: f64 },
    LogNormal { mean: f64, sd: f64 },
    Beta { a: f64, b: f64 },
}

impl Shape {
    /// The log-density without its constant, and its first two derivatives.
    pub(super) fn log_density(self, x: f64) -> [f64; 3] {
        // A power of zero must not turn a value that has rounded to its bound into NaN.
        let power = |exponent: f64, x: f64| match exponent {
            0.0 => [0.0; 3],
            _ => [x.ln(), 1.0 / x, -1.0 / (x * x)].map(|part| exponent * part),
        };
        match self {
            Self::Normal { mean, sd } => {
                let z = (x - mean) / sd;
                [-0.5 * z * z, -z / sd, -1.0 / (sd * sd)]
            }
            Self::Student {
                df,
                location,
                scale,
            } => {
                let z = (x - location) / scale;
                let weight = (df + 1.0) / (df + z * z);
                [
                    -0.5 * (df + 1.0) * (z * z / df).ln_1p(),
                    -weight * z / scale,
                    -weight * (df - z * z) / (df + z * z) / (scale * scale),
                ]
            }
            Self::Uniform { .. } => [0.0; 3],
            Self::Gamma { shape, rate } => {
                let [value, slope, bend] = power(shape - 1.0, x);
                [value - rate * x, slope - rate, bend]
            }
            Self::LogNormal { mean, sd } => {
                let [value, slope, bend] = Self::Normal { mean, sd }.log_density(x.ln());
                let slope = slope - 1.0;
                [value - x.ln(), slope / x, (bend - slope) / (x * x)]
            }
            Self::Beta { a, b } => {
                let (left, right) = (power(a - 1.0, x), power(b - 1.0, 1.0 - x));
                [left[0] + right[0], left[1] - right[1], left[2] + right[2]]
            }
        }
    }

    /// A typical value and a typical distance from it.
    pub(super) fn centre_and_scale(self) -> (f64, f64) {
        match self {
            Self::Normal { mean, sd } => (mean, sd),
            Self::Student {
                location, scale, ..
            } => (location, scale),
            Self::Uniform { min, max } => (min.midpoint(max), (max - min) / 12f64.sqrt()),
            Self::Gamma { shape, rate } => (shape / rate, shape.sqrt() / rate),
            Self::LogNormal { mean, sd } => (mean.exp(), mean.exp() * sd.sinh()),
            Self::Beta { a, b } => (a / (a + b), (a * b / (a + b + 1.0)).sqrt() / (a + b)),
        }
    }

    /// A like shape that is smooth on the whole line.
    pub(super) fn stand_in(self) -> Self {
        let (mean, sd) = self.centre_and_scale();
        match self {
            Self::Student { .. } => self,
            _ => Self::Normal { mean, sd },
        }
    }

    fn support(self) -> (f64, f64) {
        match self {
            Self::Normal { .. } | Self::Student { .. } => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Uniform { min, max } => (min, max),
            Self::Gamma { .. } | Self::LogNormal { .. } => (0.0, f64::INFINITY),
            Self::Beta { .. } => (0.0, 1.0),
        }
    }
}

impl Prior {
    /// Reads a distribution such as `normal(0, 1, lower = 0)`. `flat()` is none.
    pub(super) fn parse(text: &str) -> Result<Option<Self>, SyntaxError> {
        let syntax = Syntax::parse(text)?;
        let call = match syntax.root().kind() {
            Kind::Call(call) => call,
            Kind::Name("flat") => return Ok(None),
            _ => {
                return Err(expected(
                    syntax.root(),
                    "a distribution, such as normal(0, 1)",
                ));
            }
        };
        let (shape, bounds) = match call.name() {
            "flat" => return call.bind([], []).map(|_| None),
            "normal" => shape(call, ["mean", "sd"], 1, |[mean, sd]| Shape::Normal { mean, sd }),
            "student" => {
                let ([df, ..], _) = call.bind(["df", "location", "scale"], BOUNDS)?;
                positive(df)?;
                shape(call, ["df", "location", "scale"], 2, student)
            }
            "cauchy" => shape(call, ["location", "scale"], 1, |[m, s]| student([1.0, m, s])),
            "uniform" => shape(call, ["min", "max"], 2, |[min, max]| Shape::Uniform { min, max }),
            "exponential" => shape(call, ["rate"], 0, |[rate]| Shape::Gamma { shape: 1.0, rate }),
            "gamma" => shape(call, ["shape", "rate"], 0, |[shape, rate]| Shape::Gamma { shape, rate }),
            "lognormal" => shape(call, ["meanlog", "sdlog"], 1, |[mean, sd]| Shape::LogNormal { mean, sd }),
            "beta" => shape(call, ["a", "b"], 0, |[a, b]| Shape::Beta { a, b }),
            name => Err(call.node().error(match nearest(name, NAMES) {
                None => SyntaxErrorKind::Misplaced(
                    "a prior is normal, student, cauchy, uniform, exponential, gamma, lognormal, beta or flat",
                ),
                nearest => SyntaxErrorKind::UnknownFunction {
                    name: name.to_owned(),
                    nearest: nearest.map(str::to_owned),
                },
            })),
        }?;
        let (least, most) = shape.support();
        let (lower, upper) = (bounds[0].unwrap_or(least), bounds[1].unwrap_or(most));
        let prior = Self {
            text: syntax.to_string(),
            shape,
            lower: lower.max(least),
            upper: upper.min(most),
        };
        if prior.lower >= prior.upper {
            let advice = "this prior allows no values: its lower bound must be below its upper";
            return Err(call.node().error(SyntaxErrorKind::Misplaced(advice)));
        }
        Ok(Some(prior))
    }

    pub(super) fn is_bounded(&self) -> bool {
        self.lower.is_finite() || self.upper.is_finite()
    }

    /// The density, with its constant.
    pub(super) fn density(&self, x: f64) -> f64 {
        if !(self.lower..=self.upper).contains(&x) {
            return 0.0;
        }
        match self.shape {
            Shape::Normal { mean, sd } => self.truncate(exact::Normal::new(mean, sd), x),
            Shape::Student {
                df,
                location,
                scale,
            } => self.truncate(exact::StudentsT::new(location, scale, df), x),
            Shape::Uniform { min, max } => self.truncate(exact::Uniform::new(min, max), x),
            Shape::Gamma { shape, rate } => self.truncate(exact::Gamma::new(shape, rate), x),
            Shape::LogNormal { mean, sd } => self.truncate(exact::LogNormal::new(mean, sd), x),
            Shape::Beta { a, b } => self.truncate(exact::Beta::new(a, b), x),
        }
    }

    fn truncate<D, E>(&self, whole: Result<D, E>, x: f64) -> f64
    where
        D: Continuous<f64, f64> + ContinuousCDF<f64, f64>,
    {
        whole.map_or(f64::NAN, |whole| {
            whole.ln_pdf(x).exp() / (whole.sf(self.lower) - whole.sf(self.upper))
        })
    }
}

const BOUNDS: [&str; 2] = ["lower", "upper"];

fn student([df, location, scale]: [f64; 3]) -> Shape {
    Shape::Student {
        df,
        location,
        scale,
    }
}

/// A shape and its bounds from a call whose arguments are positive from `first_positive` on.
fn shape<const N: usize>(
    call: Call<'_>,
    names: [&str; N],
    first_positive: usize,
    make: impl Fn([f64; N]) -> Shape,
) -> Result<(Shape, [Option<f64>; 2]), SyntaxError> {
    let (arguments, [lower, upper]) = call.bind(names, BOUNDS)?;
    // Otherwise `normal(3, 0, 1)`, a slip for `student`, would quietly be a truncated prior.
    if let Some((_, extra)) = call.arguments().filter(|(name, _)| name.is_none()).nth(N) {
        let advice = "this argument is one too many; a bound is written `lower = 0` or `upper = 1`";
        return Err(extra.error(SyntaxErrorKind::Misplaced(advice)));
    }
    let mut values = [0.0; N];
    for (index, argument) in arguments.into_iter().enumerate() {
        values[index] = if index < first_positive {
            number(argument)?
        } else {
            positive(argument)?
        };
    }
    let bounds = [
        lower.map(number).transpose()?,
        upper.map(number).transpose()?,
    ];
    Ok((make(values), bounds))
}

fn number(node: Node<'_>) -> Result<f64, SyntaxError> {
    let graph = Graph::new();
    let value = node.to_syntax().to_expr(&graph, &mut |_| None)?.at(&[]);
    (value.is_finite().then_some(value)).ok_or_else(|| expected(node, "a finite number"))
}

fn positive(node: Node<'_>) -> Result<f64, SyntaxError> {
    let value = number(node)?;
    ((value > 0.0).then_some(value)).ok_or_else(|| expected(node, "a number above zero"))
}

fn expected(node: Node<'_>, expected: &'static str) -> SyntaxError {
    let found = format!("`{}`", node.to_syntax().text());
    node.error(SyntaxErrorKind::Unexpected { expected, found })
}

#[cfg(test)]
mod tests {
    use super::Prior;

    #[test]
    fn every_shape_agrees_with_its_density_and_its_differences() {
        for text in [
            "normal(1, 2)",
            "normal(1, 2, lower = 0.2)",
            "student(3, -1, 2)",
            "cauchy(0, 0.5, upper = 1)",
            "uniform(0, 3)",
            "exponential(2)",
            "gamma(3, 2)",
            "lognormal(0.5, 0.7)",
            "beta(2, 5)",
        ] {
            let prior = Prior::parse(text).unwrap().unwrap();
            let [low, middle, high] =
                [0.3 - 1e-5, 0.3, 0.3 + 1e-5].map(|x| prior.shape.log_density(x));
            for order in [0, 1] {
                let difference = (high[order] - low[order]) / 2e-5;
                assert!((difference - middle[order + 1]).abs() < 1e-6, "{text}");
            }
            let ratio = (prior.density(0.8) / prior.density(0.3)).ln();
            assert!(
                (prior.shape.log_density(0.8)[0] - middle[0] - ratio).abs() < 1e-12,
                "{text}"
            );
            let steps = (-200_000..200_000).map(|step| (f64::from(step) + 0.5) * 2e-3);
            let area: f64 = steps.map(|x| prior.density(x) * 2e-3).sum();
            assert!((area - 1.0).abs() < 1e-3, "{text} has area {area}");
        }
    }
}
