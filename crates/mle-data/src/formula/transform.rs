//! Transforms that depend on the rows of a fit: `scale()`, `poly()`, `mean()` and the like.

use std::cell::RefCell;
use std::collections::BTreeMap;

use mle_expr::syntax::{Call, Node};
use mle_expr::{Expr, Graph};
use serde::{Deserialize, Serialize};

use super::compute::{Computed, Computer, bare};
use super::orthogonal::Orthogonal;
use super::spline::Spline;
use super::{FormulaError, FormulaErrorKind, MAX_ORDER, Population};
use crate::Weighted;

/// What calls such as `scale(x)` learned from the rows of a fit, by the text of the call.
pub(super) type Lessons = BTreeMap<String, Lesson>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Lesson {
    Value(f64),
    /// The codes that a value label names.
    Codes(Vec<f64>),
    /// The levels of a column that are ranked, from the lowest.
    Ranks(Vec<String>),
    Scale {
        center: f64,
        scale: f64,
    },
    Polynomials(Orthogonal),
    /// The knots of a spline or the breaks between bins, with the two ends.
    Knots {
        knots: Vec<f64>,
    },
    Quantiles {
        quantiles: Vec<f64>,
    },
}

/// Whether the table is the one that statistics come from, or new data.
pub(super) enum Memory<'a> {
    Learning {
        lessons: &'a mut Lessons,
        population: Population<'a>,
        scrutiny: Scrutiny,
    },
    Recalling(&'a Lessons),
}

/// Whether what is probably a slip is refused, such as a level that the table lacks. That is right
/// for a new model on all its rows, and not for new data or a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scrutiny {
    Strict,
    Lenient,
}

type Statistic = fn(&Weighted<'_>) -> f64;

const STATISTICS: [(&str, Statistic); 5] = [
    ("mean", |sample| sample.mean()),
    ("sd", |sample| sample.sd()),
    ("median", |sample| sample.median()),
    ("min", |sample| sample.min()),
    ("max", |sample| sample.max()),
];

/// A call in an expression, such as `scale(x)`, whose value in one row depends on the other rows.
pub fn whole_column_call(syntax: &mle_expr::syntax::Syntax) -> Option<String> {
    let learns = |node: &Node<'_>| {
        let mut names = STATISTICS
            .iter()
            .map(|(name, _)| *name)
            .chain(["scale", "poly", "quantile", "ns", "bs", "cut"]);
        names
            .find_map(|name| node.as_call(name))
            .is_some_and(|call| !is_rowwise(call))
    };
    syntax
        .root()
        .descendants()
        .find(learns)
        .map(|node| node.to_string())
}

/// With several arguments, `min` and `max` compare within a row. So does `cut` with several breaks.
fn is_rowwise(call: Call<'_>) -> bool {
    if call.name() == "cut" {
        return call
            .arguments()
            .all(|(_, value)| value.as_number().is_none());
    }
    matches!(call.name(), "min" | "max")
        && call.arguments().filter(|(name, _)| name.is_none()).count() > 1
}

impl<'g> Computer<'_, 'g> {
    /// The call's value, if it is a statistic of a whole column.
    pub(super) fn statistic(&mut self, call: Call<'_>) -> Computed<Option<Expr<'g>>> {
        let Some((_, statistic)) = STATISTICS.iter().find(|(name, _)| *name == call.name()) else {
            return Ok(None);
        };
        if is_rowwise(call) {
            return Ok(None);
        }
        // Missing values never count, whatever `na.rm` says.
        let ([x], [_]) = call.bind(["x"], ["na.rm"])?;
        match self.lesson(call, x, 1, |sample| Lesson::Value(statistic(sample)))? {
            (_, Lesson::Value(value)) => Ok(Some(self.graph.constant(value))),
            _ => Err(forgotten(call)),
        }
    }

    pub(super) fn scale(&mut self, call: Call<'_>) -> Computed<Expr<'g>> {
        let ([x], [center, scale]) = call.bind(["x"], ["center", "scale"])?;
        // Each is a number, TRUE to take it from the data, or FALSE to leave it out.
        let given = |option: Option<Node<'_>>, neutral: f64| match option {
            Some(node) if node.as_number().is_some() => Computed::Ok(node.as_number()),
            Some(node) => Ok((!node.flag()?).then_some(neutral)),
            None => Ok(None),
        };
        let (center, scale) = (given(center, 0.0)?, given(scale, 1.0)?);
        let needed = if center.is_none() && scale.is_none() {
            2
        } else {
            1
        };
        let learn = |sample: &Weighted<'_>| {
            let center = center.unwrap_or_else(|| sample.mean());
            let scale = scale.unwrap_or_else(|| sample.spread(center));
            Lesson::Scale { center, scale }
        };
        match self.lesson(call, x, needed, learn)? {
            (x, Lesson::Scale { center, scale }) => Ok((x - center) / scale),
            _ => Err(forgotten(call)),
        }
    }

    pub(super) fn polynomials(&mut self, call: Call<'_>) -> Computed<Vec<Expr<'g>>> {
        let (x, degree, raw) = poly_arguments(call)?;
        if raw {
            let x = self.expr(x)?;
            return Ok((1..=degree).map(|power| x.pow(power as f64)).collect());
        }
        let learn = |sample: &Weighted<'_>| Lesson::Polynomials(Orthogonal::learn(sample, degree));
        match self.lesson(call, x, degree + 1, learn)? {
            (x, Lesson::Polynomials(basis)) if basis.is_sound(degree) => Ok(basis.at(x)),
            _ => Err(forgotten(call)),
        }
    }

    /// `x` translated, and what `call` has learned or now learns from it, for which it must have
    /// `needed` distinct values.
    pub(super) fn lesson(
        &mut self,
        call: Call<'_>,
        x: Node<'_>,
        needed: usize,
        learn: impl FnOnce(&Weighted<'_>) -> Lesson,
    ) -> Computed<(Expr<'g>, Lesson)> {
        let expr = self.expr(x)?;
        let term = call.node().to_string();
        if let Some(lesson) = self.memory.recall(&term) {
            return Ok((expr, lesson.clone()));
        }
        let Memory::Learning { population, .. } = self.memory else {
            return Err(forgotten(call));
        };
        let failure = RefCell::new(None);
        let values;
        let sample = match population {
            Population::Table(weights) => {
                values = self.checked(x, expr)?;
                Weighted::new(&values, weights)
            }
            Population::Streamed(pass) => {
                let (lessons, failure) = (self.memory.lessons(), &failure);
                Weighted::in_parts(move |visit| {
                    pass(&mut |batch, weights| {
                        let graph = Graph::new();
                        match Computer::new(batch, &graph, Memory::Recalling(lessons)).values(x) {
                            Ok(values) => visit(&values, weights),
                            Err(error) => _ = failure.borrow_mut().get_or_insert(error),
                        }
                    });
                })
            }
        };
        failure.take().map_or(Ok(()), Err)?;
        let found = sample.distinct(needed);
        if found < needed {
            let kind = FormulaErrorKind::TooFewValues {
                term,
                needed,
                found,
            };
            return Err(FormulaError::at(call.node(), kind));
        }
        let lesson = learn(&sample);
        drop(sample);
        let is_sound = match &lesson {
            Lesson::Value(value) => value.is_finite(),
            Lesson::Codes(_) | Lesson::Ranks(_) => true,
            Lesson::Scale { center, scale } => center.is_finite() && scale.is_normal(),
            Lesson::Polynomials(basis) => basis.is_sound(needed - 1),
            Lesson::Knots { knots: all } | Lesson::Quantiles { quantiles: all } => {
                all.iter().all(|value| value.is_finite())
            }
        };
        if !is_sound {
            let advice = "this cannot be computed: the values are too few, too large or too small";
            return Err(FormulaError::misplaced(call.node(), advice));
        }
        self.memory.keep(term, lesson.clone());
        Ok((expr, lesson))
    }
}

impl<'a> Memory<'a> {
    /// That of a table whose rows count equally.
    pub fn learning(lessons: &'a mut Lessons, scrutiny: Scrutiny) -> Self {
        Memory::Learning {
            lessons,
            population: Population::Table(crate::Weights::Equal),
            scrutiny,
        }
    }

    fn lessons(&self) -> &Lessons {
        match self {
            Memory::Learning { lessons, .. } => lessons,
            Memory::Recalling(lessons) => lessons,
        }
    }

    pub fn recall(&self, key: &str) -> Option<&Lesson> {
        self.lessons().get(key)
    }

    pub fn scrutiny(&self) -> Scrutiny {
        match self {
            Memory::Learning { scrutiny, .. } => *scrutiny,
            Memory::Recalling(_) => Scrutiny::Lenient,
        }
    }

    pub fn keep(&mut self, key: String, lesson: Lesson) {
        if let Memory::Learning { lessons, .. } = self {
            lessons.insert(key, lesson);
        }
    }
}

pub(super) fn forgotten(call: Call<'_>) -> FormulaError {
    let kind = FormulaErrorKind::Damaged("the constants of this transform are not in it");
    FormulaError::at(call.node(), kind)
}

/// The number of columns of a numeric component: several for `poly()` and splines, otherwise one.
pub(super) fn width(node: Node<'_>) -> Computed<usize> {
    match bare(node).as_call("poly") {
        Some(call) => Ok(poly_arguments(call)?.1),
        None => Ok(Spline::of(node)?.map_or(1, |spline| spline.width())),
    }
}

/// The variable, the degree, and whether plain powers are wanted.
pub(super) fn poly_arguments(call: Call<'_>) -> Computed<(Node<'_>, usize, bool)> {
    let ([x], [degree, raw]) = call.bind(["x"], ["degree", "raw"])?;
    let raw = raw.map_or(Ok(false), Node::flag)?;
    let Some(degree) = degree else {
        return Ok((x, 1, raw));
    };
    match (1..=MAX_ORDER).find(|&whole| degree.as_number() == Some(whole as f64)) {
        Some(degree) => Ok((x, degree, raw)),
        None => Err(FormulaError::at(degree, FormulaErrorKind::Degree)),
    }
}
