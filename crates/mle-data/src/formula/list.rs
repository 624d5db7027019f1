//! Lists of numbers, as knots and breaks are: `c(1, 2)`, `1:5`, `seq(0, 10, 2)`, `quantile(x, 0:4/4)`.

use mle_expr::syntax::{BinaryOp, Call, Kind, Node};
use mle_expr::{Expr, Graph};

use super::FormulaError;
use super::compute::{Computed, Computer};
use super::transform::{Lesson, forgotten};
use crate::Weighted;

/// The most numbers in a list.
const LONGEST: usize = 1000;

/// A stretch of a list. Its length is known without data.
enum Stretch<'n> {
    Numbers(Vec<f64>),
    /// An expression that is the same in every row, such as `max(x)`.
    Statistic(Node<'n>),
    Quantiles(Call<'n>, usize),
}

/// The number of members of a list.
pub(super) fn length(list: Node<'_>) -> Computed<usize> {
    let length = |stretch: &Stretch<'_>| match stretch {
        Stretch::Numbers(numbers) => numbers.len(),
        Stretch::Statistic(_) => 1,
        Stretch::Quantiles(_, count) => *count,
    };
    Ok(stretches(list)?.iter().map(length).sum())
}

fn stretches(list: Node<'_>) -> Computed<Vec<Stretch<'_>>> {
    let members = list.members()?;
    if members.len() > LONGEST {
        return Err(too_long(list));
    }
    let stretch = |member| match Node::as_call(member, "quantile") {
        Some(call) => Ok(Stretch::Quantiles(call, quantile_arguments(call)?.1.len())),
        None => Ok(written(member)?.map_or(Stretch::Statistic(member), Stretch::Numbers)),
    };
    members.into_iter().map(stretch).collect()
}

/// The numbers that a node stands for, unless they depend on data.
fn written(node: Node<'_>) -> Computed<Option<Vec<f64>>> {
    let numbers = match node.ungrouped().kind() {
        Kind::Call(call) if call.name() == "c" => {
            let members: Computed<Option<Vec<_>>> = call.list()?.into_iter().map(written).collect();
            members?.map(|members| members.concat())
        }
        Kind::Call(call) if call.name() == "seq" => Some(sequence(call)?),
        Kind::Binary(BinaryOp::Colon, from, to) => {
            Some(steps(node, fixed(from)?, fixed(to)?, 1.0)?)
        }
        Kind::Binary(op @ (BinaryOp::Divide | BinaryOp::Multiply), list, by)
            if let Some(by) = by.as_number()
                && !matches!(
                    list.kind(),
                    Kind::Binary(BinaryOp::Divide | BinaryOp::Multiply, ..)
                ) =>
        {
            let apply = |x: f64| {
                if op == BinaryOp::Divide {
                    x / by
                } else {
                    x * by
                }
            };
            written(list)?.map(|numbers| numbers.into_iter().map(apply).collect())
        }
        _ => constant(node).map(|number| vec![number]),
    };
    match numbers {
        Some(numbers) if numbers.len() > LONGEST => Err(too_long(node)),
        numbers => Ok(numbers),
    }
}

fn constant(node: Node<'_>) -> Option<f64> {
    let graph = Graph::new();
    let expr = node.to_syntax().to_expr(&graph, &mut |_| None).ok()?;
    Some(expr.at(&[])).filter(|number| !number.is_nan())
}

fn fixed(node: Node<'_>) -> Computed<f64> {
    let number = constant(node).filter(|number| number.is_finite());
    number.ok_or_else(|| FormulaError::misplaced(node, "this must be a finite number"))
}

/// The whole number that an argument gives, if it is among those `allowed`.
pub(super) fn whole(
    node: Node<'_>,
    allowed: std::ops::RangeInclusive<usize>,
    advice: &'static str,
) -> Computed<usize> {
    let number = node.as_number().filter(|x| x.fract() == 0.0 && *x >= 0.0);
    let number = number.map(|x| x as usize).filter(|x| allowed.contains(x));
    number.ok_or_else(|| FormulaError::misplaced(node, advice))
}

fn sequence(call: Call<'_>) -> Computed<Vec<f64>> {
    let ([from, to], [by, count]) = call.bind(["from", "to"], ["by", "length.out"])?;
    let (from, to) = (fixed(from)?, fixed(to)?);
    let by = match (by, count) {
        (None, None) => 1.0,
        (Some(by), None) => fixed(by)?,
        (None, Some(count)) => {
            let advice = "a list has from 2 to 1000 numbers";
            (to - from) / (whole(count, 2..=LONGEST, advice)? - 1) as f64
        }
        (Some(by), Some(_)) => {
            return Err(FormulaError::misplaced(
                by,
                "give `by` or `length.out`, not both",
            ));
        }
    };
    steps(call.node(), from, to, by)
}

fn steps(node: Node<'_>, from: f64, to: f64, by: f64) -> Computed<Vec<f64>> {
    // As in R, rounding does not lose the last member.
    let count = ((to - from) / by + 1e-10).floor();
    if by <= 0.0 || to < from {
        Err(FormulaError::misplaced(
            node,
            "a sequence rises, by a positive step",
        ))
    } else if count >= LONGEST as f64 {
        Err(too_long(node))
    } else {
        Ok(Vec::from_iter(
            (0..=count as usize).map(|step| (from + step as f64 * by).min(to)),
        ))
    }
}

fn too_long(node: Node<'_>) -> FormulaError {
    FormulaError::misplaced(node, "this list is too long; the limit is 1000 numbers")
}

/// The variable and the shares, which are the quartiles with both ends unless they are given.
fn quantile_arguments(call: Call<'_>) -> Computed<(Node<'_>, Vec<f64>)> {
    // Missing values never count, whatever `na.rm` says.
    let ([x], [probs, _]) = call.bind(["x"], ["probs", "na.rm"])?;
    let Some(probs) = probs else {
        return Ok((x, vec![0.0, 0.25, 0.5, 0.75, 1.0]));
    };
    let shares = written(probs)?.filter(|all| all.iter().all(|own| (0.0..=1.0).contains(own)));
    let advice = "quantile() takes shares from 0 to 1, as in 0.9 or c(0.25, 0.75)";
    Ok((
        x,
        shares.ok_or_else(|| FormulaError::misplaced(probs, advice))?,
    ))
}

impl<'g> Computer<'_, 'g> {
    /// The members of a list, in increasing order.
    pub(super) fn sorted_list(&mut self, list: Node<'_>) -> Computed<Vec<f64>> {
        let mut numbers = Vec::new();
        for stretch in stretches(list)? {
            match stretch {
                Stretch::Numbers(written) => numbers.extend(written),
                Stretch::Quantiles(call, _) => numbers.extend(self.quantiles(call)?),
                Stretch::Statistic(node) => {
                    let expr = self.expr(node)?;
                    let number = expr.inputs().is_empty().then(|| expr.at(&[]));
                    let advice = "this must be one number for all rows, such as 10 or median(x)";
                    let number = number.filter(|number| !number.is_nan());
                    numbers.push(number.ok_or_else(|| FormulaError::misplaced(node, advice))?);
                }
            }
        }
        numbers.sort_by(f64::total_cmp);
        Ok(numbers)
    }

    /// `quantile(x, p)` within an expression.
    pub(super) fn quantile(&mut self, call: Call<'_>) -> Computed<Expr<'g>> {
        let advice = "here quantile() takes one share, as in quantile(x, 0.9)";
        match self.quantiles(call)?[..] {
            [value] => Ok(self.graph.constant(value)),
            _ => Err(FormulaError::misplaced(call.node(), advice)),
        }
    }

    fn quantiles(&mut self, call: Call<'_>) -> Computed<Vec<f64>> {
        let (x, shares) = quantile_arguments(call)?;
        let learn = |sample: &Weighted<'_>| Lesson::Quantiles {
            quantiles: sample.quantiles(&shares),
        };
        match self.lesson(call, x, 1, learn)?.1 {
            Lesson::Quantiles { quantiles } if quantiles.len() == shares.len() => Ok(quantiles),
            _ => Err(forgotten(call)),
        }
    }
}
