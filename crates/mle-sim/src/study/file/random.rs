//! Expressions that draw random numbers, such as `0.5*x + normal(0, 1)`.

use std::collections::HashMap;
use std::sync::Arc;

use mle_data::{Buffer, Column, Factor, FormulaError, FormulaErrorKind, Table, Values, evaluate};
use mle_dist::law::{self, Law};
use mle_expr::syntax::{
    Call, Kind, Node, Syntax, SyntaxError, SyntaxErrorKind, format_number, nearest,
};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand_distr::{Exp1, Gamma, StandardNormal, StudentT};

use crate::Error;
use crate::study::Stream;

const NAMES: [&str; 9] = [
    "normal",
    "uniform",
    "bernoulli",
    "categorical",
    "student",
    "exponential",
    "gamma",
    "poisson",
    "groups",
];

/// What a data set is drawn for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Replicate,
    /// To learn the models' terms. Categories are equally likely, so that each one occurs.
    Rehearsal,
}

/// An expression in which each call of a distribution has become the name of a column.
pub(super) struct Random {
    syntax: Syntax,
    calls: Vec<RandomCall>,
}

struct RandomCall {
    /// The name of its column.
    name: String,
    whole: Syntax,
    kind: Distribution,
    /// Rows that share a value of this share one draw.
    by: Option<Syntax>,
}

enum Distribution {
    Numeric {
        arguments: Vec<Random>,
        /// What the arguments must be.
        rule: &'static str,
        /// A value for a row, unless the arguments break the rule.
        draw: Draw,
    },
    Categorical {
        levels: Arc<Vec<String>>,
        weights: WeightedIndex<f64>,
    },
}

impl Random {
    pub(super) fn new(syntax: &Syntax) -> Result<Self, SyntaxError> {
        let (mut calls, mut replacements) = (Vec::new(), Vec::<(Node<'_>, String)>::new());
        for node in syntax.root().descendants() {
            let is_argument = (replacements.last())
                .is_some_and(|(call, _)| call.span().contains(&node.span().start));
            if let Kind::Call(call) = node.kind()
                && NAMES.contains(&call.name())
                && !is_argument
            {
                // No variable's name has a comma, which separates names.
                let name = format!("{}, draw {}", call.name(), calls.len() + 1);
                replacements.push((node, name.clone()));
                calls.push(RandomCall::new(call, name)?);
            }
        }
        Ok(Self {
            syntax: syntax.with_names_for(&replacements),
            calls,
        })
    }

    /// Its values in the rows of a table.
    pub(super) fn draw(
        &self,
        table: &Table,
        purpose: Purpose,
        rng: &mut Stream,
    ) -> Result<Column, Error> {
        let mut extended = table.clone();
        for call in &self.calls {
            extended =
                extended.with_column(Column::new(&call.name, call.draw(table, purpose, rng)?));
        }
        evaluate(&self.syntax, &extended).map_err(suggest_distribution)
    }
}

/// Formulas know nothing of distributions, so they cannot suggest one for a misspelt function.
fn suggest_distribution(error: FormulaError) -> Error {
    if let FormulaErrorKind::Syntax(SyntaxErrorKind::UnknownFunction { name, .. }) = error.kind()
        && let Some(nearest) = nearest(name, NAMES)
        && let Some((text, span)) = error.location()
    {
        let (name, nearest) = (name.clone(), Some(nearest.to_owned()));
        let kind = SyntaxErrorKind::UnknownFunction { name, nearest };
        return SyntaxError {
            source_text: text.to_owned(),
            span,
            kind,
        }
        .into();
    }
    error.into()
}

type Draw = fn([f64; 2], usize, &mut Stream) -> Option<f64>;

fn numeric<'c, const N: usize>(
    call: Call<'c>,
    names: [&str; N],
    rule: &'static str,
    draw: Draw,
) -> Result<(Distribution, Option<Node<'c>>), SyntaxError> {
    let (arguments, [by]) = call.bind(names, ["by"])?;
    if let Some((_, extra)) = call.arguments().filter(|(name, _)| name.is_none()).nth(N) {
        let advice = "this argument is one too many; groups that share a draw are written `by = g`";
        return Err(extra.error(SyntaxErrorKind::Misplaced(advice)));
    }
    let arguments = arguments.iter().map(|node| Random::new(&node.to_syntax()));
    let arguments = arguments.collect::<Result<_, _>>()?;
    Ok((
        Distribution::Numeric {
            arguments,
            rule,
            draw,
        },
        by,
    ))
}

fn categorical(call: Call<'_>) -> Result<(Distribution, Option<Node<'_>>), SyntaxError> {
    let misuse = |node: Node<'_>| {
        let advice = "categorical() takes distinct levels with probabilities that sum to 1, as in categorical(north = 0.3, south = 0.7)";
        node.error(SyntaxErrorKind::Misplaced(advice))
    };
    let (mut chances, mut by) = (Vec::new(), None);
    for (name, node) in call.arguments() {
        if name == Some("by") {
            by = Some(node);
            continue;
        }
        let graph = mle_expr::Graph::new();
        let chance = node.to_syntax().to_expr(&graph, &mut |_| None)?.at(&[]);
        chances.push((
            name.filter(|_| chance > 0.0).ok_or_else(|| misuse(node))?,
            chance,
        ));
    }
    chances.sort_by_key(|&(level, _)| level);
    let is_valid = chances.is_sorted_by(|a, b| a.0 < b.0)
        && (chances.iter().map(|(_, chance)| chance).sum::<f64>() - 1.0).abs() < 1e-6;
    let weights = WeightedIndex::new(chances.iter().map(|(_, chance)| chance)).ok();
    let distribution = Distribution::Categorical {
        levels: Arc::new(chances.iter().map(|&(level, _)| level.to_owned()).collect()),
        weights: weights
            .filter(|_| is_valid)
            .ok_or_else(|| misuse(call.node()))?,
    };
    Ok((distribution, by))
}

impl RandomCall {
    fn new(call: Call<'_>, name: String) -> Result<Self, SyntaxError> {
        let (kind, by) = match call.name() {
            "normal" => numeric(
                call,
                ["mean", "sd"],
                "an sd of zero or more",
                |[mean, sd], _, rng| {
                    (sd >= 0.0).then(|| mean + sd * rng.sample::<f64, _>(StandardNormal))
                },
            ),
            "uniform" => numeric(
                call,
                ["min", "max"],
                "a min below its max",
                |[min, max], _, rng| (min < max).then(|| min + (max - min) * rng.random::<f64>()),
            ),
            "bernoulli" => numeric(
                call,
                ["p"],
                "a probability from 0 to 1",
                |[p, _], _, rng| {
                    (0.0..=1.0)
                        .contains(&p)
                        .then(|| f64::from(rng.random::<f64>() < p))
                },
            ),
            "student" => numeric(call, ["df"], "a df above zero", |[df, _], _, rng| {
                Some(rng.sample(StudentT::new(df).ok()?))
            }),
            "exponential" => numeric(call, ["rate"], "a rate above zero", |[rate, _], _, rng| {
                (rate > 0.0).then(|| rng.sample::<f64, _>(Exp1) / rate)
            }),
            "gamma" => numeric(
                call,
                ["shape", "rate"],
                "a shape and a rate above zero",
                |[shape, rate], _, rng| Some(rng.sample(Gamma::new(shape, 1.0 / rate).ok()?)),
            ),
            "poisson" => numeric(
                call,
                ["mean"],
                "a mean from 0 to 1e15",
                |[mean, _], _, rng| {
                    (0.0..=1e15)
                        .contains(&mean)
                        .then(|| law::Poisson { mean }.draw(rng))
                },
            ),
            "groups" => numeric(
                call,
                ["size"],
                "a whole size of 1 or more",
                |[size, _], row, _| {
                    (size >= 1.0 && size.fract() == 0.0).then(|| (row / size as usize + 1) as f64)
                },
            ),
            _ => categorical(call),
        }?;
        Ok(Self {
            name,
            whole: call.node().to_syntax(),
            kind,
            by: by.map(Node::to_syntax),
        })
    }

    fn draw(&self, table: &Table, purpose: Purpose, rng: &mut Stream) -> Result<Values, Error> {
        let by = self.by.as_ref().map(|by| evaluate(by, table)).transpose()?;
        Ok(match &self.kind {
            Distribution::Categorical { levels, weights } => {
                let code = |_| match purpose {
                    Purpose::Replicate => rng.sample(weights) as u32,
                    Purpose::Rehearsal => rng.random_range(0..levels.len() as u32),
                };
                Values::Text(Factor {
                    codes: share((0..table.rows()).map(code).collect(), by),
                    levels: Arc::clone(levels),
                })
            }
            Distribution::Numeric {
                arguments,
                rule,
                draw,
            } => {
                let columns = arguments
                    .iter()
                    .map(|argument| argument.draw(table, purpose, rng));
                let columns = columns.collect::<Result<Vec<_>, _>>()?;
                let numbers: Option<Vec<_>> = columns.iter().map(Column::as_numbers).collect();
                let numbers =
                    numbers.ok_or_else(|| self.misuse("takes numbers, not text".into()))?;
                let value = |row: usize| {
                    let given =
                        [0, 1].map(|index| numbers.get(index).map_or(0.0, |column| column[row]));
                    let drawn = draw(given, row, rng).filter(|value| value.is_finite());
                    drawn.ok_or_else(|| {
                        let given: Vec<_> = given[..numbers.len()]
                            .iter()
                            .map(|&x| format_number(x))
                            .collect();
                        self.misuse(format!(
                            "needs {rule}, but is given {}",
                            given.join(" and ")
                        ))
                    })
                };
                Values::Numbers(share(
                    (0..table.rows()).map(value).collect::<Result<_, _>>()?,
                    by,
                ))
            }
        })
    }

    fn misuse(&self, problem: String) -> SyntaxError {
        let function = self.name.split(',').take(1).collect();
        self.whole
            .root()
            .error(SyntaxErrorKind::Arguments { function, problem })
    }
}

/// Gives each row the value of the first row of its group.
fn share<T: Copy>(mut values: Vec<T>, groups: Option<Column>) -> Buffer<T> {
    if let Some(groups) = groups {
        let mut firsts = HashMap::new();
        for (row, value) in values.iter_mut().enumerate() {
            let key = match groups.values() {
                Values::Numbers(keys) | Values::Logical(keys) => (keys[row] + 0.0).to_bits(),
                Values::Text(factor) => factor.codes[row].into(),
            };
            *value = *firsts.entry(key).or_insert(*value);
        }
    }
    values.into()
}
