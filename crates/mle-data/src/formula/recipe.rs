//! All that is needed to build an equation's design columns again, on any table.

use std::ops::Range;

use mle_expr::Syntax;
use mle_expr::syntax::BinaryOp;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize, Serializer};

use super::terms::label;
use super::transform::{Lessons, width};
use super::{FormulaError, FormulaErrorKind, Level, MAX_COLUMNS, MAX_ORDER};

/// An equation's terms with their levels and transforms frozen. It reloads bit for bit.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Plan")]
pub struct Recipe {
    pub(super) plan: Plan,
    names: Vec<String>,
    /// The design columns of each term.
    pub(super) spans: Vec<Range<usize>>,
}

/// A column of the data that a recipe uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// The column's name.
    pub name: String,
    /// What values it can take.
    #[serde(flatten)]
    pub kind: VariableKind,
}

/// What values a [`Variable`] can take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum VariableKind {
    /// Any number.
    Numeric,
    /// True or false.
    Logical,
    /// Text, or numbers that some term uses as categories.
    Factor {
        /// The levels in the rows of the fit, with the base first.
        levels: Vec<Level>,
    },
}

/// One of the things that a design column is a product of. It displays as in the column's name.
#[derive(Clone, Debug)]
pub struct Piece {
    /// A variable or a function of some, such as `factor(kids)`.
    pub expression: Syntax,
    /// The level of a factor or the degree of a polynomial; otherwise empty.
    pub suffix: String,
    /// The level that a factor's level is compared with, unless the term has a column for every level.
    pub base: Option<String>,
}

impl std::fmt::Display for Piece {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.expression, self.suffix)
    }
}

/// The part of a recipe that is saved. The rest follows from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Plan {
    pub intercept: bool,
    pub variables: Vec<Variable>,
    pub components: Vec<Component>,
    pub terms: Vec<Vec<Member>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offsets: Vec<Syntax>,
    #[serde(default, skip_serializing_if = "Lessons::is_empty")]
    pub constants: Lessons,
    /// The variables that are dates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dates: Vec<String>,
}

/// What terms are products of: `x`, `log(x)`, `factor(g)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Component {
    pub expression: Syntax,
    /// The levels, with the base first, if this is a factor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<Level>>,
}

/// A component as one term uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Member {
    pub component: usize,
    /// Whether a factor's base level has a column too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub with_base: bool,
}

impl Component {
    /// What follows the component's label in the name of each of its columns.
    fn suffixes(&self, with_base: bool) -> Result<Vec<String>, FormulaError> {
        if let Some(levels) = &self.levels {
            let levels = levels.iter().skip(usize::from(!with_base));
            return Ok(levels.map(|level| level.name.clone()).collect());
        }
        Ok(match width(self.expression.root())? {
            1 => vec![String::new()],
            width => (1..=width).map(|column| column.to_string()).collect(),
        })
    }
}

impl Plan {
    pub fn components_of<'a>(&'a self, term: &'a [Member]) -> impl Iterator<Item = &'a Component> {
        term.iter().map(|member| &self.components[member.component])
    }

    pub fn label(&self, term: &[Member]) -> String {
        label(
            self.components_of(term)
                .map(|component| &component.expression),
        )
    }

    /// The pieces of each of a term's columns, if there are no more columns than `room`.
    ///
    /// As in R the first member varies fastest, except that all factors vary faster than `poly()`,
    /// so that each of its columns makes one coded block.
    fn columns(&self, term: &[Member], room: usize) -> Result<Vec<Vec<Piece>>, FormulaError> {
        let components: Vec<_> = self.components_of(term).collect();
        let suffixes = components.iter().zip(term);
        let suffixes = suffixes.map(|(component, member)| component.suffixes(member.with_base));
        let suffixes = suffixes.collect::<Result<Vec<_>, _>>()?;
        let (mut strides, mut width) = (vec![0; term.len()], 1_usize);
        for factors in [true, false] {
            for at in (0..term.len()).filter(|&at| components[at].levels.is_some() == factors) {
                strides[at] = width;
                width = width.saturating_mul(suffixes[at].len());
            }
        }
        if width > room {
            let term = self.label(term);
            let last = components[components.len() - 1].expression.root();
            return Err(FormulaError::at(
                last,
                FormulaErrorKind::TooManyColumns { term },
            ));
        }
        let pieces = |column: usize| {
            let piece = |at: usize| Piece {
                expression: components[at].expression.clone(),
                suffix: suffixes[at][column / strides[at] % suffixes[at].len()].clone(),
                base: (components[at].levels.as_ref())
                    .filter(|_| !term[at].with_base)
                    .map(|levels| levels[0].name.clone()),
            };
            (0..term.len()).map(piece).collect()
        };
        Ok((0..width).map(pieces).collect())
    }

    /// Whether the plan is one that learning could have made. A file may have been edited.
    fn is_coherent(&self) -> bool {
        let exists = |member: &Member| member.component < self.components.len();
        let is_term =
            |term: &Vec<_>| (1..=MAX_ORDER).contains(&term.len()) && term.iter().all(exists);
        let varies = |c: &Component| c.levels.as_ref().is_none_or(|levels| levels.len() > 1);
        self.terms.iter().all(is_term) && self.components.iter().all(varies)
    }
}

impl TryFrom<Plan> for Recipe {
    type Error = FormulaError;

    fn try_from(plan: Plan) -> Result<Recipe, FormulaError> {
        if !plan.is_coherent() {
            return Err(FormulaErrorKind::Damaged("its terms do not match its components").into());
        }
        let mut names = Vec::from_iter(plan.intercept.then(|| "(Intercept)".to_string()));
        let mut spans = Vec::with_capacity(plan.terms.len());
        for term in &plan.terms {
            let start = names.len();
            names.extend(
                plan.columns(term, MAX_COLUMNS - start)?
                    .iter()
                    .map(|pieces| {
                        let pieces: Vec<_> = pieces.iter().map(Piece::to_string).collect();
                        pieces.join(":")
                    }),
            );
            spans.push(start..names.len());
        }
        let mut seen = FxHashSet::with_capacity_and_hasher(names.len(), Default::default());
        if let Some(name) = names.iter().find(|name| !seen.insert(*name)).cloned() {
            return Err(FormulaErrorKind::NameClash { name }.into());
        }
        Ok(Recipe { plan, names, spans })
    }
}

impl Serialize for Recipe {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.plan.serialize(serializer)
    }
}

impl Recipe {
    /// The name of each design column, as R gives it.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The pieces of each design column. The intercept has none.
    pub fn pieces(&self) -> Vec<Vec<Piece>> {
        let terms = self.plan.terms.iter();
        let columns = terms.flat_map(|term| {
            let columns = self.plan.columns(term, MAX_COLUMNS);
            columns.expect("the recipe was named from these")
        });
        let intercept = self.plan.intercept.then(Vec::new);
        intercept.into_iter().chain(columns).collect()
    }

    /// Whether the first design column is the intercept.
    pub fn has_intercept(&self) -> bool {
        self.plan.intercept
    }

    /// Whether there is an `offset()`.
    pub fn has_offset(&self) -> bool {
        !self.plan.offsets.is_empty()
    }

    /// The columns of the data that the terms and offsets use, in order of appearance.
    pub fn variables(&self) -> &[Variable] {
        &self.plan.variables
    }

    /// Each term's label, such as `educ:gender`, and its design columns. The intercept is no term.
    pub fn terms(&self) -> impl Iterator<Item = (String, Range<usize>)> {
        let labels = self.plan.terms.iter().map(|term| self.plan.label(term));
        labels.zip(self.spans.iter().cloned())
    }

    /// The design columns of every term that a variable enters, or else of the term with this
    /// label, in which spaces and the order of an interaction do not matter. Empty if it is neither.
    pub fn columns_of(&self, name: &str) -> Vec<usize> {
        let columns = |wanted: &dyn Fn(Vec<&Syntax>) -> bool| -> Vec<usize> {
            let expressions = |term| {
                self.plan
                    .components_of(term)
                    .map(|c| &c.expression)
                    .collect()
            };
            let terms = self.plan.terms.iter().zip(&self.spans);
            let terms = terms.filter(|(term, _)| wanted(expressions(term)));
            terms.flat_map(|(_, span)| span.clone()).collect()
        };
        let parsed = Syntax::parse(name).ok();
        let variable = parsed.as_ref().and_then(Syntax::as_name).unwrap_or(name);
        if self
            .plan
            .variables
            .iter()
            .any(|known| known.name == variable)
        {
            return columns(&|term| term.iter().any(|x| x.names().contains(&variable)));
        }
        let Some(parsed) = parsed else {
            return Vec::new();
        };
        let (first, links) = parsed.root().chain(|op| op == BinaryOp::Colon);
        let written = [first]
            .into_iter()
            .chain(links.iter().map(|link| link.right));
        let written: FxHashSet<_> = written.map(|node| node.ungrouped().to_string()).collect();
        columns(&|term| written == term.iter().map(|x| x.to_string()).collect())
    }
}
