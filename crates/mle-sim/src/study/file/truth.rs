//! The true model of a study's file, which draws the response.

use std::sync::Arc;

use mle_data::{Column, Factor, Formula, Table, Values};
use mle_dist::{
    Equation, Expr, Family, Graph, Point, Regressors, Requirement, ResponseKind, Role, Row, Shape,
    families,
};
use mle_infer::{Frame, Likelihood, Model, listed};

use super::entry::ModelEntry;
use super::response::Response;
use super::schema::{Place, Source};
use super::values;
use crate::Error;
use crate::study::{Stream, StudyError};

pub(super) struct Truth {
    place: Place,
    family: Arc<dyn Family>,
    /// A model with the family's equations, which any response suits.
    skeleton: Model,
    /// Its rows in a rehearsal, which fix the terms whatever levels a replicate lacks.
    frame: Frame,
    response: Response,
    pub(super) values: Vec<f64>,
    /// The standard deviations and correlations of its random effects.
    components: Vec<f64>,
}

/// A family's equations without its demands on the response, so that regressors can be built before the response exists.
struct Skeleton(Arc<dyn Family>);

impl Family for Skeleton {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        self.0.equations(shape)
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        row.constant(0.0)
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let mut support = self.0.support(row);
        support.retain(|rule| matches!(rule.role, Role::Trials | Role::Left | Role::Right));
        support
    }

    fn response(&self) -> ResponseKind {
        self.0.response()
    }

    fn roles(&self) -> Vec<Role> {
        self.0.roles()
    }

    fn is_nested(&self) -> bool {
        self.0.is_nested()
    }

    fn check(&self, shape: &Shape) -> Result<(), mle_dist::Error> {
        self.0.check(shape)
    }
}

/// The rows of a data set before anything is drawn. In long data there are several for each chooser.
pub(super) struct Rows(Option<(String, String, Arc<Vec<String>>)>);

impl Rows {
    pub(super) fn of(truth: Option<&ModelEntry>) -> Result<Self, StudyError> {
        let keys = truth.map(|truth| {
            (
                truth.spec.id.clone(),
                truth.spec.alt.clone(),
                truth.alternatives.clone(),
            )
        });
        match keys.unwrap_or_default() {
            (None, None, None) => Ok(Self(None)),
            (Some(id), Some(alt), Some(mut names))
                if id != alt && (2..=100).contains(&names.len()) =>
            {
                crate::study::plan::check_distinct("alternative", &names)?;
                names.sort();
                Ok(Self(Some((id, alt, Arc::new(names)))))
            }
            _ => Err(StudyError::invalid(
                "long data need `id` and `alt`, to name two new columns, and from 2 to 100 `alternatives`",
            )),
        }
    }

    pub(super) fn per_observation(&self) -> usize {
        self.0.as_ref().map_or(1, |(.., names)| names.len())
    }

    pub(super) fn table(&self, size: usize) -> Table {
        let each = self.per_observation();
        let rows = 0..size * each;
        let mut table = Table::without_columns(rows.len());
        if let Some((id, alt, names)) = &self.0 {
            let choosers = rows.clone().map(|row| (row / each + 1) as f64).collect();
            let alternatives = Factor {
                codes: rows.map(|row| (row % each) as u32).collect(),
                levels: Arc::clone(names),
            };
            table = (table.with_column(Column::numbers(id, choosers)))
                .with_column(Column::new(alt, Values::Text(alternatives)));
        }
        table
    }
}

impl Truth {
    /// `rehearsals` are two independent draws of the regressors.
    pub(super) fn new(
        entry: &ModelEntry,
        place: Place,
        rehearsals: [&Table; 2],
        source: &Source,
    ) -> Result<Self, Error> {
        if let Some(key) = entry.key_of_fit() {
            return Err(place.invalid(format!("`{key}` belongs to a [[fit]], not to the [truth]")));
        }
        let (family, formula) = entry.family_and_formula()?;
        if family == families::Custom::NAME {
            return Err(place.invalid(
                "a custom likelihood does not say how to draw data; write the response under [outcomes], and give the [[fit]] its `targets`",
            ));
        }
        let family = families::by_name(family)?;
        if family.is_partial() {
            return Err(place.invalid(
                "a Cox model does not say how to draw times; let the [truth] be a parametric family, such as gompertz",
            ));
        }
        let response = Response::new(entry, &*family, &Formula::parse(formula)?)?;
        let skeleton = (entry.as_fitted().model()?).with_family(Skeleton(Arc::clone(&family)));
        let family = match entry.spec.classes {
            None | Some(1) => family,
            Some(classes) => Arc::new(families::Mixture::new(family, classes)?),
        };
        let [frame, other] =
            rehearsals.map(|table| Ok::<_, Error>(skeleton.frame(response.placeholder(table)?)?));
        let (frame, other) = (frame?, other?);
        if frame.has_absorbed_levels() {
            return Err(place.invalid(
                "fe() belongs to a [[fit]]; in the [truth], draw the effects as a variable or as random effects",
            ));
        }

        let entries = entry.values.clone().unwrap_or_default();
        let values = values::stated(&entries, &frame, (&[], &[]), source)?;
        let named = values::names(&frame).into_iter().zip(&values);
        let missing = listed(named.filter(|own| own.1.is_none()).map(|own| own.0));
        if !missing.is_empty() {
            return Err(place.invalid(format!("`values` lacks {missing}")));
        }
        let mut values: Vec<_> = values.into_iter().flatten().collect();
        let truth = Self {
            components: values.split_off(frame.without_random_effects().parameters().len()),
            values,
            place,
            family,
            skeleton,
            frame,
            response,
        };
        truth.check(&other)?;
        Ok(truth)
    }

    fn check(&self, other: &Frame) -> Result<(), Error> {
        let frozen = self.skeleton.frame_like(other.table(), &self.frame)?;
        let ones = vec![1.0; frozen.likelihood().parameters().len()];
        if other.likelihood().parameters() != self.frame.likelihood().parameters()
            || inputs(other.likelihood(), &ones) != inputs(frozen.likelihood(), &ones)
        {
            return Err(self.place.invalid(
                "the true model's terms depend on the sample, as poly() and scale() do; write them out, as in x + I(x^2)",
            ));
        }
        for equation in self.likelihood().equations() {
            let own = (self.likelihood().parameters().iter().zip(&self.values))
                .filter(|(parameter, _)| parameter.equation == equation.name);
            if matches!(equation.regressors, Regressors::CutPoints(_))
                && !self.likelihood().sample().shape().nominal
                && !own.is_sorted_by(|a, b| a.1 < b.1)
            {
                return Err(self.place.invalid("the cut points must increase"));
            }
        }
        Ok(())
    }

    /// The true model over the rehearsal, for its parameters and equations.
    pub(super) fn likelihood(&self) -> &Likelihood<'static> {
        self.frame.without_random_effects()
    }

    /// The value of a variance component, by its name.
    pub(super) fn component(&self, name: &String) -> Option<f64> {
        let position = self
            .frame
            .component_names()
            .iter()
            .position(|own| own.contains(name));
        Some(self.components[position?])
    }

    /// The regressors with the response added, and any column that goes with it.
    pub(super) fn draw(&self, regressors: Table, rng: &mut Stream) -> Result<Table, Error> {
        self.try_draw(regressors, rng)
            .map_err(|error| self.place.blame(error))
    }

    fn try_draw(&self, regressors: Table, rng: &mut Stream) -> Result<Table, Error> {
        let mut table = self.response.placeholder(&regressors)?;
        // One outcome may be a regressor of the other. The same random numbers draw it again as it was.
        if self.response.is_paired() {
            table = self.draw_given(table, regressors.clone(), &mut rng.clone())?;
        }
        self.draw_given(table, regressors, rng)
    }

    /// Draws the response at the predictors of a `table`, which has values in its place.
    fn draw_given(
        &self,
        table: Table,
        regressors: Table,
        rng: &mut Stream,
    ) -> Result<Table, Error> {
        let frame = self.skeleton.frame_like(table, &self.frame)?;
        if frame.table().rows() != regressors.rows()
            || frame.likelihood().sample().shape().stand_ins
        {
            return Err(StudyError::invalid(
                "the true model's regressors are missing or undefined in some rows",
            )
            .into());
        }
        let likelihood =
            (frame.with_drawn_effects(&self.components, rng)).map_err(mle_infer::Error::from)?;
        let (sample, columns) = (likelihood.sample(), inputs(&likelihood, &self.values));
        let mut numbers = vec![0.0; columns.len()];
        let observations = (0..sample.rows()).map(|row| {
            (numbers.iter_mut().zip(&columns)).for_each(|(number, column)| *number = column[row]);
            let (all_predictors, columns) = numbers.split_at(sample.predictors());
            let point = Point {
                shape: sample.shape(),
                all_predictors,
                columns,
            };
            let drawn = (all_predictors.iter().all(|x| x.is_finite()))
                .then(|| self.family.draw(&point, rng));
            drawn.flatten().filter(|seen| {
                let is_endless = seen.response == f64::INFINITY && self.response.has_limit();
                seen.response.is_finite()
                    || is_endless
                    || seen.companion == Some((Role::Selected, 0.0))
            })
        });
        let observations = observations.collect::<Option<Vec<_>>>().ok_or_else(|| {
            StudyError::invalid(
                "the true model gives no finite response in some rows; check its `values`",
            )
        })?;
        Ok(self
            .response
            .record(regressors, &observations, &sample.shape().outcomes)?)
    }
}

/// Each row's predictors, then its other columns.
fn inputs(likelihood: &Likelihood<'_>, parameters: &[f64]) -> Vec<Vec<f64>> {
    let (graph, sample) = (Graph::new(), likelihood.sample());
    let row = sample.row(&graph);
    let columns = sample
        .shape()
        .roles
        .iter()
        .filter_map(|role| row.column(role));
    let all: Vec<_> = row
        .all_predictors()
        .iter()
        .copied()
        .chain(columns)
        .collect();
    sample.evaluate(&all, parameters)
}
