//! The standard deviations and correlations of random effects, which are functions of the entries
//! of their Cholesky factors.

use mle_dist::INTERCEPT;
use mle_expr::{Expr, Graph};
use serde::Serialize;

use super::terms::Block;
use crate::estimate::space::Linear;
use crate::{Estimate, Level};

/// A standard deviation or a correlation of random effects.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct VarianceComponent {
    /// The grouping, such as `school` or `school:class`.
    pub group: String,
    /// The equation that the effects enter.
    pub equation: String,
    /// What it measures.
    pub parameter: ComponentKind,
    /// The term whose coefficient varies, or the two of a correlation.
    pub term: String,
    /// What hypotheses and expressions call it, such as `sd(school)`.
    pub name: String,
    /// Its value. The correlation of an effect that does not vary has none.
    pub estimate: Option<f64>,
    /// Its standard error by the delta method; none if it is fixed, withheld or at a boundary.
    pub std_error: Option<f64>,
    /// The lower end of its interval, which is formed on the log or atanh scale.
    pub conf_low: Option<f64>,
    /// The upper end of its interval.
    pub conf_high: Option<f64>,
    /// Whether it is a variance of zero, or a correlation of ±1 or of such an effect.
    pub boundary: bool,
}

/// What a [`VarianceComponent`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ComponentKind {
    /// A standard deviation.
    Sd,
    /// A correlation.
    Cor,
}

/// One of a block's components: the correlation of two effects, or the deviation of one with itself.
#[derive(Clone, Debug)]
pub(crate) struct Component {
    pub(crate) block: Block,
    pub(crate) earlier: usize,
    pub(crate) later: usize,
    /// Every way to write it, the usual one first.
    pub(crate) spellings: Vec<String>,
}

impl Component {
    /// All those of some blocks, in a model whose first equation is this.
    pub(crate) fn all(blocks: &[Block], first_equation: &str) -> Vec<Self> {
        let mut all = Vec::new();
        for block in blocks {
            for (earlier, later) in
                (0..block.size()).flat_map(|a| (a..block.size()).map(move |b| (a, b)))
            {
                let (group, [a, b]) = (&block.group, [earlier, later].map(|own| &block.terms[own]));
                let lists = match earlier == later {
                    true if a == INTERCEPT => vec![vec![group], vec![group, a]],
                    true => vec![vec![group, a]],
                    false => vec![vec![group, a, b], vec![group, b, a]],
                };
                let function = if earlier == later { "sd" } else { "cor" };
                let spell = |list: &Vec<&String>| {
                    let list: Vec<_> = list.iter().map(|own| own.as_str()).collect();
                    [", ", ","].map(|comma| format!("{function}({})", list.join(comma)))
                };
                all.push(Self {
                    block: block.clone(),
                    earlier,
                    later,
                    spellings: lists.iter().flat_map(spell).collect(),
                });
            }
        }
        // A bare name is the first equation's, or the only one of its kind.
        let bare: Vec<_> = all.iter().map(|own| own.spellings[0].clone()).collect();
        for own in &mut all {
            let is_alone = bare
                .iter()
                .filter(|name| **name == own.spellings[0])
                .count()
                == 1;
            let whole = own
                .spellings
                .iter()
                .map(|name| format!("[{}]{name}", own.block.equation));
            let whole: Vec<_> = whole.collect();
            if !is_alone && own.block.equation != first_equation {
                own.spellings.clear();
            }
            own.spellings.extend(whole);
        }
        all
    }

    pub(crate) fn name(&self) -> &str {
        &self.spellings[0]
    }

    pub(crate) fn kind(&self) -> ComponentKind {
        if self.earlier == self.later {
            ComponentKind::Sd
        } else {
            ComponentKind::Cor
        }
    }

    /// The parameter that it is, if it is the deviation of a block's first effect.
    pub(crate) fn parameter(&self) -> Option<usize> {
        (self.later == 0).then_some(self.block.first)
    }

    /// Its value as a function of the parameters, whose diagonal entries are not negative.
    pub(crate) fn value<'g>(&self, graph: &'g Graph) -> Expr<'g> {
        let entry = |row, column| graph.input(self.block.entry(row, column));
        let covariance = |a: usize, b| graph.sum((0..=a).map(|own| entry(a, own) * entry(b, own)));
        let deviation = |own| match own {
            0 => entry(0, 0),
            _ => {
                let variance = covariance(own, own);
                variance.select(variance.sqrt(), 0.0)
            }
        };
        let (a, b) = (self.earlier, self.later);
        match self.kind() {
            ComponentKind::Sd => deviation(a),
            ComponentKind::Cor if a == 0 => entry(b, 0) / deviation(b),
            ComponentKind::Cor => covariance(a, b) / (deviation(a) * deviation(b)),
        }
    }

    /// The columns in which an effect's row of the factor is not zero.
    fn columns_of(&self, effect: usize, values: &[f64]) -> Vec<usize> {
        (0..=effect)
            .filter(|&own| values[self.block.entry(effect, own)] != 0.0)
            .collect()
    }

    /// Whether it is the correlation of an effect that does not vary.
    pub(crate) fn is_undefined(&self, values: &[f64]) -> bool {
        let is_still = |own| self.columns_of(own, values).is_empty();
        self.kind() == ComponentKind::Cor && (is_still(self.earlier) || is_still(self.later))
    }

    /// Whether it is at an end of its range, or [undefined](Self::is_undefined).
    pub(crate) fn is_at_boundary(&self, values: &[f64]) -> bool {
        let [a, b] = [self.earlier, self.later].map(|own| self.columns_of(own, values));
        a.is_empty() || b.is_empty() || self.kind() == ComponentKind::Cor && a.len() == 1 && a == b
    }

    /// The restrictions that take away its effect: that effect's row and column of the factor.
    pub(crate) fn removal(&self, count: usize) -> Vec<Linear> {
        let row = (0..self.later).map(|column| self.block.entry(self.later, column));
        let all = row.chain(self.block.column(self.later));
        all.map(|own| Linear::fixing(own, 0.0, count)).collect()
    }
}

impl ComponentKind {
    /// An interval that is symmetric on the log or atanh scale, where `reach` is its linear half-width.
    pub(crate) fn interval(self, estimate: f64, reach: f64) -> [f64; 2] {
        [-reach, reach].map(|reach| match self {
            Self::Sd => estimate * (reach / estimate).exp(),
            Self::Cor => (estimate.atanh() + reach / (1.0 - estimate * estimate)).tanh(),
        })
    }
}

impl Estimate {
    pub(crate) fn components(&self) -> Vec<Component> {
        let blocks = self.random.as_ref().map_or(&[][..], |own| &own.blocks);
        Component::all(
            blocks,
            self.parameters.first().map_or("", |own| &own.equation),
        )
    }

    /// The standard deviations and correlations of the random effects, in the formula's order.
    pub fn variance_components(&self, level: Level) -> Vec<VarianceComponent> {
        let graph = Graph::new();
        let describe = |own: Component| {
            let (function, boundary) = (own.value(&graph), own.is_at_boundary(&self.values));
            let estimate = Some(function.at(&self.values)).filter(|own| own.is_finite());
            let is_undefined = own.is_undefined(&self.values);
            let error = self.std_error_along(&Linear::tangent(function, &self.values).multiples);
            let std_error = Some(error).filter(|&error| error > 0.0 && !boundary);
            let reach = std_error.map(|error| error * level.t(self.covariance.df));
            let interval = (estimate.zip(reach)).map(|(at, reach)| own.kind().interval(at, reach));
            let terms = &own.block.terms;
            VarianceComponent {
                parameter: own.kind(),
                term: match own.kind() {
                    ComponentKind::Sd => terms[own.later].clone(),
                    ComponentKind::Cor => format!("{}, {}", terms[own.earlier], terms[own.later]),
                },
                name: own.name().to_owned(),
                estimate: estimate.filter(|_| !is_undefined),
                std_error,
                conf_low: interval.map(|own| own[0]),
                conf_high: interval.map(|own| own[1]).filter(|own| own.is_finite()),
                boundary,
                group: own.block.group,
                equation: own.block.equation,
            }
        };
        self.components().into_iter().map(describe).collect()
    }
}
