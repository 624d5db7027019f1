//! A model's random terms, and the loadings and parameters that they become.

use std::ops::Range;

use mle_data::{
    Block as Columns, DesignColumns, GroupedKind, GroupedTerm, Grouping, Intercept, Recipe, Table,
};
use mle_dist::{Design, Equation, INTERCEPT, Parameter, Regressors, Sample};
use mle_groups::random::Loading;
use serde::{Deserialize, Serialize};

use super::lognormal::Lognormals;
use crate::model::columns;
use crate::{Error, Layout, Model, RandomError, Spec};

/// The equation of the entries of the effects' Cholesky factors.
pub(crate) const LOADINGS: &str = "loadings";
/// The most effects that one row may have. The work on a row grows as the square of it.
const MOST_EFFECTS: usize = 24;

/// A term such as `(1 + x | g)`, frozen at the time of the fit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RandomTerm {
    /// The position of its part of the formula, the selection's last.
    pub(crate) part: usize,
    pub(crate) grouping: Grouping,
    pub(crate) recipe: Recipe,
    pub(crate) are_correlated: bool,
}

impl RandomTerm {
    /// Learns the random ones among a model's grouped terms.
    pub(crate) fn learn(
        terms: &[(usize, GroupedTerm)],
        model: &Model,
        table: &Table,
    ) -> Result<Vec<Self>, Error> {
        let mut learnt = Vec::new();
        for (part, term) in terms {
            let GroupedKind::Random {
                effects,
                are_correlated,
            } = &term.kind
            else {
                continue;
            };
            let effects = effects.expand(table.header(), &[])?;
            // A constant in every alternative's utility changes no choice.
            let intercept = match model.spec.id.is_some() && *part == 0 && effects.has_intercept() {
                true => Intercept::Never,
                false => Intercept::AsWritten,
            };
            learnt.push(Self {
                part: *part,
                grouping: term.grouping.clone(),
                recipe: effects.learn_given(
                    table,
                    intercept,
                    model.weights_in(table),
                    Default::default(),
                )?,
                are_correlated: *are_correlated,
            });
        }
        Ok(learnt)
    }
}

/// Effects that are correlated with each other, and with no others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Block {
    pub(crate) group: String,
    pub(crate) equation: String,
    pub(crate) terms: Vec<String>,
    /// The position of its grouping, and that of its first effect among a group's.
    pub(super) grouping: usize,
    pub(super) first_effect: usize,
    /// The first of its parameters, which are the columns of its Cholesky factor in turn.
    pub(super) first: usize,
}

impl Block {
    pub(crate) fn size(&self) -> usize {
        self.terms.len()
    }

    /// The parameters of one column, from the diagonal down.
    pub(crate) fn column(&self, column: usize) -> Range<usize> {
        let start = self.first + (0..column).map(|own| self.size() - own).sum::<usize>();
        start..start + self.size() - column
    }

    /// The parameter of an entry that is not above the diagonal.
    pub(crate) fn entry(&self, row: usize, column: usize) -> usize {
        self.column(column).start + row - column
    }

    /// All its parameters.
    pub(crate) fn parameters(&self) -> Range<usize> {
        self.first..self.column(self.size() - 1).end
    }
}

/// How a model's random terms extend its predictors and parameters.
#[derive(Clone, Debug)]
pub(crate) struct Effects {
    pub(crate) blocks: Vec<Block>,
    /// Each distinct grouping, with the number of effects in one of its groups.
    pub(super) groupings: Vec<(Grouping, usize)>,
    pub(super) loadings: Vec<Loading>,
    /// For each column of each block: its term, its first column there, the block and the column.
    sources: Vec<[usize; 4]>,
    pub(super) lognormals: Lognormals,
    /// The number of the family's own equations.
    equations: usize,
}

impl Effects {
    /// Those of a layout under a family with these equations, predictors and parameters.
    pub(crate) fn of(
        layout: &Layout,
        spec: &Spec,
        equations: &[Equation],
        parameters: usize,
    ) -> Result<Self, RandomError> {
        let shape = layout.shape();
        let of_predictors: Vec<_> = (equations.iter())
            .flat_map(|own| std::iter::repeat_n(own, own.predictors(&shape)))
            .collect();
        let mut effects = Self {
            blocks: Vec::new(),
            groupings: Vec::new(),
            loadings: Vec::new(),
            sources: Vec::new(),
            lognormals: Lognormals::of(&spec.lognormal, layout, of_predictors.len())?,
            equations: equations.len(),
        };
        for (index, term) in layout.random_terms().iter().enumerate() {
            let (names, group) = (term.recipe.names(), term.grouping.to_string());
            let reads = |own: &&Equation| match own.regressors {
                Regressors::Selection => term.part == shape.parts,
                _ => own.part() == Some(term.part) && term.part < shape.parts,
            };
            if names.is_empty() {
                return Err(RandomError::Empty { group });
            }
            let size = if term.are_correlated { names.len() } else { 1 };
            for equation in equations.iter().filter(reads) {
                let targets = (0..of_predictors.len())
                    .filter(|&own| std::ptr::eq(of_predictors[own], equation));
                let targets: Vec<_> = targets.collect();
                for first in (0..names.len()).step_by(size) {
                    effects.add_block(
                        term,
                        &equation.name,
                        &names[first..first + size],
                        parameters,
                    )?;
                    effects.add_loadings([index, first], &targets);
                }
            }
        }
        Ok(effects)
    }

    fn add_block(
        &mut self,
        term: &RandomTerm,
        equation: &str,
        terms: &[String],
        parameters: usize,
    ) -> Result<(), RandomError> {
        let group = term.grouping.to_string();
        let earlier =
            (self.blocks.iter()).filter(|own| own.group == group && own.equation == equation);
        if let Some(term) = earlier
            .flat_map(|own| &own.terms)
            .find(|own| terms.contains(own))
        {
            let term = term.clone();
            return Err(RandomError::Repeated { group, term });
        }
        let count = terms.len() + self.groupings.iter().map(|own| own.1).sum::<usize>();
        if count > MOST_EFFECTS {
            let limit = MOST_EFFECTS;
            return Err(RandomError::TooMany {
                group,
                count,
                limit,
            });
        }
        let grouping = self
            .groupings
            .iter()
            .take_while(|own| own.0 != term.grouping)
            .count();
        if grouping == self.groupings.len() {
            self.groupings.push((term.grouping.clone(), 0));
        }
        self.blocks.push(Block {
            group,
            equation: equation.to_owned(),
            terms: terms.to_vec(),
            grouping,
            first_effect: self.groupings[grouping].1,
            first: self
                .blocks
                .last()
                .map_or(parameters, |own| own.parameters().end),
        });
        self.groupings[grouping].1 += terms.len();
        Ok(())
    }

    /// Adds those of the last block, which starts at a column of a term.
    fn add_loadings(&mut self, [term, first]: [usize; 2], targets: &[usize]) {
        let index = self.blocks.len() - 1;
        let block = &self.blocks[index];
        for column in 0..block.size() {
            self.sources.push([term, first + column, index, column]);
            let logs = self.logs_in(block, column).into_iter().flatten();
            let is_plain = self.logs_in(block, column).contains(&None);
            for target in targets.iter().copied().filter(|_| is_plain).chain(logs) {
                self.loadings.push(Loading {
                    predictor: self.lognormals.predictors() + self.loadings.len(),
                    target,
                    grouping: block.grouping,
                    effect: block.first_effect + column,
                });
            }
        }
    }

    /// For each entry of a block's column, the log of a coefficient that its effect is added to, if
    /// it is not added to the coefficient itself.
    fn logs_in(&self, block: &Block, column: usize) -> Vec<Option<usize>> {
        let is_attribute = self.blocks[0].equation == block.equation;
        let log = |term: &String| self.lognormals.predictor_of(term).filter(|_| is_attribute);
        block.terms[column..].iter().map(log).collect()
    }

    /// Each loading, with the position of its effect among all of a row's.
    pub(super) fn placed_loadings(&self) -> impl Iterator<Item = (Loading, usize)> {
        let before = |grouping| {
            self.groupings[..grouping]
                .iter()
                .map(|own| own.1)
                .sum::<usize>()
        };
        self.loadings
            .iter()
            .map(move |&own| (own, before(own.grouping) + own.effect))
    }

    /// The names of the parameters that they add.
    pub(super) fn parameters(&self) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for block in &self.blocks {
            for (column, by) in block.terms.iter().enumerate() {
                parameters.extend(block.terms[column..].iter().map(|own| Parameter {
                    equation: LOADINGS.to_owned(),
                    term: format!("{}({}: {own}, {by})", block.group, block.equation),
                }));
            }
        }
        parameters
    }

    /// A table's rows with a predictor for each loading, or with its derivative `by` a variable.
    pub(crate) fn extend(
        &self,
        mut sample: Sample<'static>,
        layout: &Layout,
        table: &Table,
        by: Option<&str>,
    ) -> Result<Sample<'static>, Error> {
        let (choosers, base) = (
            layout.choosers(table)?,
            by.is_none().then(|| layout.shape().base),
        );
        let mut built = Vec::new();
        for term in layout.random_terms() {
            let names: Vec<_> = term
                .recipe
                .variables()
                .iter()
                .map(|own| own.name.as_str())
                .collect();
            built.push(match choosers.as_ref().filter(|_| term.part > 0) {
                Some(choosers) => columns(&term.recipe, &choosers.table(table, &names)?, by)?,
                None => columns(&term.recipe, table, by)?,
            });
        }
        sample = self.lognormals.extend(sample, self.equations, by.is_some());
        let equation = self.equations + usize::from(self.lognormals.are_used());
        for &[index, first, block, column] in &self.sources {
            let (term, block) = (&layout.random_terms()[index], &self.blocks[block]);
            let (positions, logs) = (block.column(column), self.logs_in(block, column));
            let wanted = first..first + positions.len();
            let (names, mut own) = (
                &term.recipe.names()[wanted.clone()],
                some_of(&built[index], wanted),
            );
            for (column, _) in own
                .blocks
                .iter_mut()
                .zip(&logs)
                .filter(|own| own.1.is_some())
            {
                *column = Columns::Zero { width: 1 };
            }
            let designs: Vec<Design<'static>> = match choosers.as_ref().filter(|_| term.part == 0) {
                _ if !logs.contains(&None) => Vec::new(),
                Some(choosers) => choosers.attribute_designs(base, names, &own),
                None => vec![crate::model::design(names, own)],
            };
            for design in &designs {
                sample = sample.with_predictor(equation, design, positions.start);
            }
            for ((position, name), _) in
                positions.zip(names).zip(logs).filter(|own| own.1.is_some())
            {
                let design = by.map_or_else(
                    || Design::empty().constant(name),
                    |_| Design::empty().zeros(std::slice::from_ref(name)),
                );
                sample = sample.with_predictor(equation, &design, position);
            }
        }
        Ok(sample)
    }

    /// The block of the random intercept of a grouping's first equation, if there is one.
    pub(super) fn intercept(&self, grouping: usize, equation: &str) -> Option<&Block> {
        (self.blocks.iter()).find(|own| {
            own.grouping == grouping && own.equation == equation && own.terms[0] == INTERCEPT
        })
    }
}

/// Some neighbouring columns, each by itself.
fn some_of(all: &DesignColumns, wanted: Range<usize>) -> DesignColumns {
    let each = all
        .blocks
        .iter()
        .flat_map(|block| (0..block.width()).map(move |own| (block, own)));
    let single = |(block, level): (&Columns, usize)| match block {
        Columns::Coded { codes, values, .. } => {
            let value = |(row, &code): (usize, &u32)| match code as usize == level {
                true => values.as_ref().map_or(1.0, |values| values[row]),
                false => 0.0,
            };
            Columns::Numeric(codes.iter().enumerate().map(value).collect())
        }
        Columns::Zero { .. } => Columns::Zero { width: 1 },
        other => other.clone(),
    };
    DesignColumns {
        blocks: each
            .skip(wanted.start)
            .take(wanted.len())
            .map(single)
            .collect(),
        offset: None,
    }
}
