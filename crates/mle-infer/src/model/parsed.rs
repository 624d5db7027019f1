//! A model's texts, parsed.

use std::sync::Arc;

use mle_data::{
    Formula, GroupedKind, GroupedTerm, Part, ReadOptions, Table, Wanted, category_columns,
};
use mle_dist::families::{self, Custom};
use mle_dist::{Family, ResponseKind};
use mle_expr::syntax::Syntax;

use super::clusters::cluster_columns;
use super::known::Known;
use super::{Given, Model, beside};
use crate::{Error, ModelError};

pub(super) struct Parsed<'m> {
    pub(super) model: &'m Model,
    pub(super) stochastic: Stochastic,
    pub(super) parts: Vec<Part>,
    pub(super) nominal: Option<Part>,
    pub(super) membership: Option<Part>,
    /// The two sides of the second formula: the indicator of selection, another outcome, or an
    /// endogenous regressor, and its regressors.
    pub(super) selection: Option<(Syntax, Part)>,
    /// Each grouped term, after the position of its part among [all](Self::all_parts).
    pub(super) grouped: Vec<(usize, GroupedTerm)>,
    pub(super) filter: Option<Syntax>,
    /// Whether a table may lack a level that an expression names.
    pub(super) is_for_part: bool,
    pub(super) known: Known,
}

/// Where the log-density comes from.
pub(super) enum Stochastic {
    Family {
        family: Arc<dyn Family>,
        response: Option<Syntax>,
    },
    Custom {
        log_density: Syntax,
        equations: Vec<String>,
    },
}

impl<'m> Parsed<'m> {
    pub(super) fn of(model: &'m Model) -> Result<Self, Error> {
        let (mut stochastic, parts) =
            if model.given_family.is_none() && model.spec.family == Custom::NAME {
                let (mut equations, mut parts) = (Vec::new(), Vec::new());
                for text in &model.spec.eq {
                    let (left, part) = one_part(text, "the equation's name")?;
                    equations.push(
                        left.as_name()
                            .ok_or_else(|| Error::misplaced(&left, "a name for the equation"))?
                            .to_owned(),
                    );
                    parts.push(part);
                }
                (
                    Stochastic::Custom {
                        log_density: Syntax::parse(&model.spec.formula)?,
                        equations,
                    },
                    parts,
                )
            } else {
                let family = model
                    .given_family
                    .clone()
                    .map_or_else(|| families::by_name(&model.spec.family), Ok)?;
                let formula = with_precision(Formula::parse(&model.spec.formula)?, model)?;
                let response = formula.response().cloned();
                if response.is_none() && family.response() != ResponseKind::Absent {
                    return Err(ModelError::NoLeftSide {
                        formula: model.spec.formula.clone(),
                        what: "the response",
                    }
                    .into());
                }
                (
                    Stochastic::Family { family, response },
                    formula.parts().to_vec(),
                )
            };
        let selection = (model.spec.second_formulas().next())
            .map(|(_, text)| one_part(text, "what it explains"))
            .transpose()?;
        let nominal = beside::terms(model.spec.nominal.as_deref())?;
        let membership = beside::terms(model.spec.membership.as_deref())?;
        let filter = model
            .spec
            .r#where
            .as_deref()
            .map(Syntax::parse)
            .transpose()?;
        let family = match &stochastic {
            Stochastic::Family { family, .. } => Some(&**family),
            Stochastic::Custom { .. } => None,
        };
        let is_random = |own: &GroupedTerm| matches!(own.kind, GroupedKind::Random { .. });
        let has_effects = |part: &Part| {
            part.grouped_terms()
                .is_ok_and(|own| own.iter().any(is_random))
        };
        let may_simulate = model.spec.nodes.is_none() && parts.iter().any(has_effects);
        (model.spec).check(family, parts.len(), &model.estimator(), may_simulate)?;
        let is_partial = family.is_some_and(Family::is_partial);
        model.spec.parsed_nests()?;
        if let Stochastic::Family { family, .. } = &mut stochastic {
            if let Some(quasi) = families::Quasi::of(family).filter(|_| model.spec.quasi) {
                *family = Arc::new(quasi);
            }
            *family = model.of_classes(Arc::clone(family))?;
        }
        let mut grouped = Vec::new();
        let all_parts = parts
            .iter()
            .chain(&nominal)
            .chain(&membership)
            .chain(selection.as_ref().map(|(_, part)| part));
        for (index, part) in all_parts.enumerate() {
            grouped.extend(part.grouped_terms()?.into_iter().map(|term| (index, term)));
        }
        if let Some((_, term)) = grouped
            .first()
            .filter(|_| model.spec.is_mixture() || nominal.is_some())
        {
            let expected = "a plain term, as all must be in a mixture or beside nominal terms";
            return Err(Error::misplaced(&term.syntax, expected));
        }
        crate::random::check(&model.spec, &grouped, is_partial)?;
        let parsed = Self {
            nominal,
            membership,
            model,
            grouped,
            stochastic,
            parts,
            selection,
            filter,
            is_for_part: false,
            known: Known::default(),
        };
        parsed.check_time()?;
        Ok(parsed)
    }

    /// The same, for tables that hold only some of the data.
    pub(super) fn for_part_of_data(self, known: Known) -> Self {
        Self {
            known,
            is_for_part: true,
            ..self
        }
    }

    /// An expression with its comparisons with text made into columns of the table.
    pub(super) fn hoist_text(
        &self,
        syntax: &Syntax,
        table: Table,
    ) -> Result<(Syntax, Table), Error> {
        let hoist = if self.is_for_part {
            mle_data::hoist_text_in_new_data
        } else {
            mle_data::hoist_text
        };
        let (numeric, columns) = hoist(syntax, &table)?;
        Ok((numeric, columns.into_iter().fold(table, Table::with_column)))
    }

    /// The response, unless the model is a custom one or has none.
    pub(super) fn response(&self) -> Option<&Syntax> {
        match &self.stochastic {
            Stochastic::Family { response, .. } => response.as_ref(),
            Stochastic::Custom { .. } => None,
        }
    }

    /// The expressions that are evaluated in every row that is used, other than regressors.
    pub(super) fn outcomes(&self) -> impl Iterator<Item = &Syntax> {
        let main = match &self.stochastic {
            Stochastic::Family { response, .. } => response.as_ref(),
            Stochastic::Custom { log_density, .. } => Some(log_density),
        };
        main.into_iter()
            .chain(self.selection.as_ref().map(|(indicator, _)| indicator))
    }

    /// The names of a custom model's equations.
    pub(super) fn equation_names(&self) -> &[String] {
        if let Stochastic::Custom { equations, .. } = &self.stochastic {
            equations
        } else {
            &[]
        }
    }

    /// The names in [`outcomes`](Self::outcomes) that are not those of equations.
    pub(super) fn outcome_names(&self) -> impl Iterator<Item = &str> {
        self.outcomes().flat_map(Syntax::names).filter(|name| {
            !self
                .equation_names()
                .iter()
                .any(|equation| equation == name)
        })
    }

    /// Whether it is a logit with `strata()`.
    pub(super) fn is_conditional(&self) -> bool {
        let is_logit = matches!(&self.stochastic, Stochastic::Family { family, .. } if family.has_conditional_likelihood());
        is_logit
            && self
                .grouped
                .iter()
                .any(|(_, term)| term.kind == GroupedKind::Strata)
    }

    /// Every name that a clustering may stand for, before the data's header is known.
    pub(super) fn cluster_names(&self) -> impl Iterator<Item = &str> {
        let ways = self.model.spec.cluster.iter();
        ways.flat_map(|way| [way.as_str()].into_iter().chain(cluster_columns(way, &[])))
    }

    /// The columns that options name, but for the clusters.
    pub(super) fn option_columns(&self) -> impl Iterator<Item = &str> {
        let model = self.model;
        let given = model.columns.iter().filter_map(|(_, given)| {
            if let Given::Column(name) = given {
                Some(name)
            } else {
                None
            }
        });
        given
            .chain(&model.spec.id)
            .chain(&model.spec.alt)
            .chain(
                [
                    &model.spec.strata,
                    &model.spec.psu,
                    &model.spec.precision_weights,
                ]
                .into_iter()
                .flatten(),
            )
            .map(String::as_str)
            .chain(model.weight_column())
            .chain(self.grouped_columns())
    }

    /// Every part of every formula, the selection's last.
    pub(super) fn all_parts(&self) -> impl Iterator<Item = &Part> {
        self.parts
            .iter()
            .chain(&self.nominal)
            .chain(&self.membership)
            .chain(self.selection.as_ref().map(|(_, part)| part))
    }

    /// The options, with what the model knows of how its columns are used.
    pub(super) fn reading(&self, options: &ReadOptions) -> ReadOptions {
        let (model, mut options) = (self.model, options.clone());
        let expressions = (self.all_parts().map(Part::syntax))
            .chain(self.outcomes())
            .chain(&self.filter);
        let groups = (model.spec.id.iter())
            .chain(&model.spec.alt)
            .chain(
                [&model.spec.strata, &model.spec.psu, &model.spec.panel]
                    .into_iter()
                    .flatten(),
            )
            .chain(self.grouped.iter().flat_map(|(_, term)| &term.grouping.0));
        let names = expressions
            .flat_map(category_columns)
            .chain(self.cluster_names())
            .map(str::to_owned);
        options.categories.extend(names.chain(groups.cloned()));
        options.unweighted |= model.weight_column().is_some();
        options
    }

    /// The columns to read.
    pub(super) fn wanted(&self) -> Wanted {
        match self.model.spec.wide || self.all_parts().any(Part::has_dot) {
            true => Wanted::All,
            false => Wanted::Named(self.names().collect()),
        }
    }

    /// Every name in the model's texts and options that may be a column's.
    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        let names = self
            .all_parts()
            .flat_map(Part::names)
            .chain(self.outcome_names())
            .chain(self.filter.iter().flat_map(Syntax::names));
        names
            .chain(self.option_columns())
            .chain(self.cluster_names())
            .chain(self.model.spec.imputation.as_deref())
            .map(str::to_owned)
            .chain(self.inputs())
    }
}

/// A precision weight divides the variance, so it is an offset in the equation of its logarithm.
fn with_precision(formula: Formula, model: &Model) -> Result<Formula, Error> {
    let Some(weights) = &model.spec.precision_weights else {
        return Ok(formula);
    };
    let join = if formula.parts().len() == 1 { '|' } else { '+' };
    let weights = Syntax::variable(weights);
    Ok(Formula::parse(&format!(
        "{formula} {join} offset(-log({weights}))"
    ))?)
}

/// The two sides of a formula that has no `|`.
fn one_part(text: &str, left: &'static str) -> Result<(Syntax, Part), Error> {
    let formula = Formula::parse(text)?;
    match (formula.response(), formula.parts()) {
        (Some(left), [part]) => Ok((left.clone(), part.clone())),
        (None, _) => Err(ModelError::NoLeftSide {
            formula: text.to_owned(),
            what: left,
        }
        .into()),
        _ => Err(ModelError::OnePartOnly {
            formula: text.to_owned(),
        }
        .into()),
    }
}
