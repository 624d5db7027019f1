//! A model joined to the rows that it uses.

use std::collections::HashSet;
use std::sync::Arc;

use mle_data::{Constants, ReadNote, Recipe, Table, Terms};
use mle_dist::families::Custom;
use mle_dist::{Builder, Family, Likelihood, Role};
use mle_expr::Graph;
use mle_expr::syntax::{format_number, named_constant};

use super::clusters::{cluster_columns, clusters};
use super::design::Sampled;
use super::memory::{Budget, Footprint};
use super::parsed::{Parsed, Stochastic};
use super::partial::with_stand_ins;
use super::rows::{self, numbers};
use super::structure::Structure;
use super::{Choosers, Dropped, Layout, Model};
use crate::variance::survey::SurveyDesign;
use crate::{Clusters, Error, MemoryError, ModelError};

/// A model joined to the rows that it uses.
#[derive(Clone, Debug)]
pub struct Frame {
    pub(crate) table: Table,
    pub(crate) layout: Layout,
    choosers: Option<Choosers>,
    pub(crate) likelihood: Likelihood<'static>,
    pub(crate) structure: Structure,
    pub(crate) clusters: Vec<Clusters>,
    pub(crate) design: Option<SurveyDesign>,
    pub(crate) dropped: Dropped,
    /// The columns of the data that the likelihood depends on.
    pub(crate) used: Vec<String>,
}

/// The rows of a table that a model can use.
pub(super) struct Usable {
    pub(super) table: Table,
    pub(super) dropped: Dropped,
    pub(super) used: Vec<String>,
    /// Those of them that some rows can do without.
    optional: Vec<String>,
    /// Those of each part of the formula, unless its layout is frozen.
    pub(super) terms: Vec<Terms>,
    /// The whole sample that they are a part of, if it has a design.
    sampled: Option<Sampled>,
}

impl Usable {
    /// The usable rows of a table, from which `parsed` learns unless they are only a part.
    pub(super) fn of(
        parsed: &mut Parsed<'_>,
        table: Table,
        frozen: Option<&Layout>,
    ) -> Result<Self, Error> {
        let weighted = table.notes().iter().find_map(|note| match note {
            ReadNote::Weighted { column } => Some(column.clone()),
            _ => None,
        });
        if let (Some(column), None, None) = (weighted, parsed.model.weight_column(), frozen) {
            return Err(ModelError::WeightedFile { column }.into());
        }
        let means = parsed.pending_means(&table);
        let table = parsed.with_computed(table)?;
        let sampled = Sampled::of(&parsed.model.spec, &table)?;
        let whole = means.inputs(parsed, &table);
        parsed.learn_condition(&table)?;
        let wanted = Self::wanted(parsed, table, frozen)?;
        parsed.learn_outcomes(&wanted.table)?;
        let usable = wanted.observed(parsed)?;
        let table = means.take(parsed, whole, usable.table)?;
        Ok(Self {
            table,
            sampled,
            ..usable
        })
    }

    /// The rows that the model asks for, and that have the values which every row needs.
    pub(super) fn wanted(
        parsed: &Parsed<'_>,
        table: Table,
        frozen: Option<&Layout>,
    ) -> Result<Self, Error> {
        let table = parsed.with_computed(table)?;
        // An unknown column in a grouped term is shown in its place.
        for part in parsed.all_parts().filter(|_| !parsed.grouped.is_empty()) {
            part.expand(table.header(), &[])?;
        }
        let others = other_columns(parsed, &table)?;
        let not_in_dot = Vec::from_iter(others.iter().copied().chain(parsed.arranging_columns()));
        let terms = match frozen {
            Some(_) => Vec::new(),
            None => parsed
                .all_parts()
                .map(|part| part.expand(table.header(), &not_in_dot))
                .collect::<Result<_, _>>()?,
        };
        let regressors: Vec<Vec<&str>> = match frozen {
            Some(layout) => layout
                .fixed_recipes()
                .map(|recipe| variables(recipe).collect())
                .collect(),
            None => terms
                .iter()
                .map(|terms| Terms::variables(terms).into_iter().collect())
                .collect(),
        };
        let mut seen = HashSet::new();
        let used = others.iter().chain(regressors.iter().flatten()).copied();
        let used = used.chain(
            parsed
                .random_slopes()
                .filter(|&own| table.header().iter().any(|name| name == own)),
        );
        let used: Vec<_> = used.filter(|name| seen.insert(*name)).collect();
        let optional = parsed.may_be_missing(&used, &regressors);
        let [used, optional] =
            [used, optional].map(|names| Vec::from_iter(names.into_iter().map(str::to_owned)));
        let (table, dropped) = rows::keep_wanted(parsed, table, &used, &optional)?;
        Ok(Self {
            table,
            dropped,
            used,
            optional,
            terms,
            sampled: None,
        })
    }

    /// Those of the wanted rows that the model could have produced.
    pub(super) fn observed(mut self, parsed: &Parsed<'_>) -> Result<Self, Error> {
        self.table = parsed.keep_observed(self.table, &self.optional, &mut self.dropped)?;
        Ok(self)
    }

    /// The layout of these rows and the footprint of a fit by it, given each part's constants.
    pub(super) fn layout(
        self,
        parsed: &Parsed<'_>,
        constants: &[Constants],
    ) -> Result<(Layout, Footprint), Error> {
        let selected = parsed.selected(&self.table)?;
        let (family, table) = family_over(parsed, self.table)?;
        let layout = Layout::learn(
            parsed,
            &*family,
            &self.terms,
            constants,
            &table,
            selected.as_deref(),
        )?;
        let footprint = Footprint::of(parsed.model, &layout, &*family, &table);
        Ok((layout, footprint))
    }
}

impl Model {
    /// The levels and transforms of the rows that a fit would use.
    pub(crate) fn layout_of(&self, table: Table) -> Result<Layout, Error> {
        let mut parsed = Parsed::of(self)?;
        Ok(Usable::of(&mut parsed, table, None)?
            .layout(&parsed, &[])?
            .0)
    }
}

/// The rows of a frame and their layout, before the design is built.
struct Chosen<'m> {
    parsed: Parsed<'m>,
    family: Arc<dyn Family>,
    table: Table,
    layout: Layout,
    choosers: Option<Choosers>,
    selected: Option<Vec<bool>>,
    design: Option<SurveyDesign>,
    dropped: Dropped,
    used: Vec<String>,
}

impl<'m> Chosen<'m> {
    fn of(model: &'m Model, table: Table, frozen: Option<&Layout>) -> Result<Self, Error> {
        let parsed = Parsed::of(model)?;
        let table = parsed.lengthened(table, frozen)?;
        let mut parsed = match frozen {
            Some(layout) => parsed.for_part_of_data(layout.known()),
            None => parsed,
        };
        let Usable {
            table,
            dropped,
            used,
            terms,
            sampled,
            ..
        } = Usable::of(&mut parsed, table, frozen)?;
        let selected = parsed.selected(&table)?;

        let (family, table) = family_over(&parsed, table)?;
        let layout = match frozen {
            Some(layout) => layout.clone(),
            None => Layout::learn(&parsed, &*family, &terms, &[], &table, selected.as_deref())?,
        };
        let choosers = layout.choosers(&table)?;
        let design = sampled.map(|own| own.over(&model.spec, &table, choosers.as_ref()));
        Ok(Self {
            design: design.transpose()?,
            choosers,
            parsed,
            family,
            table,
            layout,
            selected,
            dropped,
            used,
        })
    }

    fn clusters(&self) -> Result<Vec<Clusters>, Error> {
        if let Some(design) = &self.design {
            return Ok(design.clusters().to_vec());
        }
        let of = |name: &String| match &self.choosers {
            Some(choosers) => clusters(
                &choosers.table(&self.table, &cluster_columns(name, self.table.header()))?,
                name,
            ),
            None => clusters(&self.table, name),
        };
        self.parsed.model.spec.cluster.iter().map(of).collect()
    }

    fn build(self, clusters: Vec<Clusters>) -> Result<Frame, Error> {
        let Self {
            parsed,
            family,
            table,
            layout,
            choosers,
            selected,
            design,
            dropped,
            used,
        } = self;
        let likelihood = match &choosers {
            Some(choosers) => choosers.likelihood(parsed.model, &layout, &family, &table)?,
            None => likelihood(&parsed, &layout, &family, &table, selected.as_deref())?,
        };
        let mut frame = Frame {
            table,
            layout,
            choosers,
            likelihood,
            structure: Structure::Independent,
            clusters,
            design,
            dropped,
            used,
        };
        frame.structure = Structure::of(&parsed, &mut frame)?;
        Ok(frame)
    }
}

impl Frame {
    /// Picks the rows and builds their likelihood, by a `frozen` layout or one learnt from them.
    pub(crate) fn new(model: &Model, table: Table, frozen: Option<&Layout>) -> Result<Self, Error> {
        Self::within(Budget::default(), model, table, frozen)
    }

    /// The same, if the budget has room for the design and, unless that is `frozen`, for its fit.
    pub(super) fn within(
        budget: Budget,
        model: &Model,
        table: Table,
        frozen: Option<&Layout>,
    ) -> Result<Self, Error> {
        let chosen = Chosen::of(model, table, frozen)?;
        let (rows, clusters) = (chosen.table.rows(), chosen.clusters()?);
        let footprint = Footprint::of(model, &chosen.layout, &*chosen.family, &chosen.table);
        let more = match frozen {
            Some(_) => footprint.of_search(rows),
            None => footprint.of_fit(rows, &clusters),
        };
        (budget.admit(footprint.held(rows, &clusters), more)).map_err(|shortage| {
            let job = format!("a model of {rows} rows");
            MemoryError::Short { job, shortage }
        })?;
        chosen.build(clusters)
    }

    /// That of one batch of a stream, whose clusters and memory are the whole stream's concern.
    pub(super) fn of_batch(model: &Model, table: Table, layout: &Layout) -> Result<Self, Error> {
        Chosen::of(model, table, Some(layout))?.build(Vec::new())
    }

    /// The levels and transforms by which the rows are read.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The rows that are used.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// For long data, the table's rows by chooser. Each chooser is one row of the likelihood.
    pub fn choosers(&self) -> Option<&Choosers> {
        self.choosers.as_ref()
    }

    /// The table's row behind a row of the likelihood; for a chooser, the first of them.
    pub fn table_row(&self, row: usize) -> usize {
        (self.choosers.as_ref()).map_or(row, |choosers| choosers.first_row(row))
    }

    /// Their family and columns. Its sum over the rows is the model's
    /// [log-likelihood](Self::log_likelihood) only if they are [independent](Self::has_independent_rows).
    pub fn likelihood(&self) -> &Likelihood<'static> {
        &self.likelihood
    }

    /// Their clusters.
    pub fn clusters(&self) -> &[Clusters] {
        &self.clusters
    }
}

/// The columns that play a part other than as regressors.
fn other_columns<'p>(parsed: &'p Parsed<'_>, table: &Table) -> Result<Vec<&'p str>, Error> {
    let in_table = |name: &str| table.header().iter().any(|column| column == name);
    let names: Vec<_> = parsed
        .outcome_names()
        .filter(|name| in_table(name) || named_constant(name).is_none())
        .collect();
    if let Some(unknown) = names.iter().find(|name| !in_table(name)) {
        let place = parsed
            .outcomes()
            .flat_map(|syntax| syntax.root().descendants())
            .find(|node| node.as_name() == Some(unknown));
        if let Some(Err(error)) = place.map(|node| {
            node.to_syntax()
                .to_expr(&Graph::new(), &mut |_| None)
                .map(drop)
        }) {
            let error = error.suggest_from(table.header().iter().chain(parsed.equation_names()));
            return Err(match parsed.stochastic {
                Stochastic::Custom { .. } => error.undeclared().into(),
                Stochastic::Family { .. } => error.into(),
            });
        }
    }
    let ways = parsed.model.spec.cluster.iter();
    let clusters = ways.flat_map(|way| cluster_columns(way, table.header()));
    Ok(names
        .into_iter()
        .chain(parsed.option_columns())
        .chain(clusters)
        .collect())
}

/// The family. A custom one has its comparisons with text made into columns of the table.
fn family_over(parsed: &Parsed<'_>, table: Table) -> Result<(Arc<dyn Family>, Table), Error> {
    Ok(match &parsed.stochastic {
        Stochastic::Family { family, .. } => (Arc::clone(family), table),
        Stochastic::Custom {
            log_density,
            equations,
        } => {
            let (numeric, table) = parsed.hoist_text(log_density, table)?;
            let family = Arc::new(Custom::new(numeric, equations)?);
            (parsed.model.of_classes(family)?, table)
        }
    })
}

fn variables(recipe: &Recipe) -> impl Iterator<Item = &str> {
    recipe
        .variables()
        .iter()
        .map(|variable| variable.name.as_str())
}

/// The regressors and response of a model whose outcome is seen only in the `selected` rows.
///
/// The other rows keep their own regressors if all are usable, since expectations need them.
fn selected_outcome(
    parsed: &Parsed<'_>,
    layout: &Layout,
    family: &Arc<dyn Family>,
    table: &Table,
    selected: &[bool],
) -> Result<Builder<'static>, Error> {
    let is_complete = |name| {
        table
            .categories(name)
            .is_ok_and(|column| column.missing() == 0)
    };
    let spare = layout.known.selected_row.as_ref();
    let own =
        !layout.known.needs_stand_ins && layout.recipes().flat_map(variables).all(is_complete);
    let builder = match own.then(|| layout.regressors(family, table, Recipe::build)) {
        Some(Ok(builder)) => builder,
        _ => {
            let of_outcome = |recipe: &Recipe| {
                layout
                    .recipes()
                    .take(parsed.parts.len())
                    .any(|part| std::ptr::eq(part, recipe))
            };
            let columns = |recipe: &Recipe, table: &Table| {
                recipe.build(&with_stand_ins(
                    table,
                    variables(recipe).filter(|_| of_outcome(recipe)),
                    selected,
                    spare,
                ))
            };
            layout.regressors(family, table, columns)?.with_stand_ins()
        }
    };
    let Some((response, coding)) = layout.response() else {
        return Ok(builder);
    };
    Ok(builder.response(
        coding
            .apply(
                response,
                &layout.known.response,
                &with_stand_ins(table, response.names(), selected, spare),
            )?
            .into_parts(),
    ))
}

fn likelihood(
    parsed: &Parsed<'_>,
    layout: &Layout,
    family: &Arc<dyn Family>,
    table: &Table,
    selected: Option<&[bool]>,
) -> Result<Likelihood<'static>, Error> {
    let (model, bounds) = (parsed.model, parsed.bound_columns(table)?);
    let mut builder = match selected {
        Some(selected) => selected_outcome(parsed, layout, family, table, selected)?,
        None => layout.regressors(family, table, Recipe::build)?,
    };
    let given = model.columns.iter().map(|(role, _)| role.clone());
    let response = selected.is_none().then_some(Role::Response);
    for role in response.into_iter().chain(family.roles()).chain(given) {
        let data = match bounds.iter().find(|(bound, _)| *bound == role) {
            Some((_, data)) => Some(data.clone()),
            None => layout.column(&role, model, table)?,
        };
        if let Some(data) = data {
            builder = builder.column(role, data);
        }
    }
    if let Some(name) = model.weight_column() {
        builder =
            builder.weights(numbers(table.column(name)?, "weights are numbers")?.into_parts());
    }
    builder.build_from_finite().map_err(|error| match error {
        mle_dist::Error::OutsideSupport {
            family,
            role,
            row,
            value,
            expected,
        } => {
            let (column, value, place) = (
                layout.name_of(&role, model),
                format_number(value),
                table.place(row),
            );
            ModelError::OutsideSupport {
                column,
                value,
                place,
                family,
                expected,
            }
            .into()
        }
        other => other.into(),
    })
}
