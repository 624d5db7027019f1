//! A fit's absorbed effects, found again from its data, and any table's rows with them.

use std::sync::OnceLock;

use faer::Mat;
use mle_data::{Factor, GroupNames, Grouping, Groups, Table, Values};
use mle_dist::{Graph, Likelihood, Sample};
use mle_groups::absorbed::{Absorbed, FAR, Influence, Point, Term, columns_of};
use mle_optim::Objective;
use mle_optim::linalg::Cholesky;

use super::Effects;
use super::concentrated::no_effects;
use crate::likelihood::Shared;
use crate::model::Structure;
use crate::vector::scatter;
use crate::{AbsorbedError, Error, Fit, Omission, Status, Vcov};

/// A change in a row that is this small beside its terms is the solver's error.
const TOLERANCE: f64 = 1e-6;

/// The effects at an estimate, with the user's own columns.
#[derive(Debug)]
pub(crate) struct Fitted {
    pub(super) model: Absorbed,
    /// The coefficients, and then the effects.
    pub(super) values: Vec<f64>,
    pub(super) influence: Influence,
    /// The direction in which effects and coefficients run off, if any do.
    pub(super) drift: Option<Point>,
    /// A random direction that moves no fitted row.
    pub(super) blind: Point,
    /// Draws of the error, which every average shares.
    pub(super) errors: OnceLock<Vec<Point>>,
    names: OnceLock<Vec<GroupNames>>,
}

impl Fitted {
    pub(crate) fn terms(&self) -> &[Term] {
        self.model.levels().columns()
    }

    fn of(fit: &Fit, effects: &Effects) -> Result<Self, Error> {
        let given = fit.frame()?.likelihood();
        let whole = effects.log_likelihood(given, fit.covariance.weighting)?;
        let problem = fit.problem(&Shared::Borrowed(&whole))?;
        let coordinates = problem.coordinates(fit.values());
        let information =
            Cholesky::of_scaled(&problem.compact_curvature(&coordinates).hessian, -1.0);
        let mut bread = problem.directions(&information.ok_or_else(no_effects)?.inverse_root());
        let working = problem.working.concentrated().ok_or_else(no_effects)?;
        let mut at = working
            .at(&problem.space.point(&coordinates))
            .ok_or_else(no_effects)?;
        let (mut model, mut drift) = (working.model.clone(), working.model.drift().cloned());

        if !working.basis.changes.is_empty() {
            let own = model.over(fit.limiting(&whole.rows.likelihood).sample().clone());
            let for_user = |point: &Point| {
                let mut coefficients = point.coefficients.clone();
                working.basis.to_user(&mut coefficients);
                own.matching(
                    coefficients,
                    model.changes(point),
                    columns_of(&[], fit.values().len()).as_ref(),
                )
                .ok_or_else(no_effects)
            };
            drift = drift.as_ref().map(for_user).transpose()?;
            let mut point = for_user(&at.point())?;
            // A replaced column's constant is in the user's cut points, and so joins the effects.
            if let Some(&cut) = own.cuts().first() {
                let shift = point.coefficients[cut] - at.coefficients()[cut];
                let level = own.start(Vec::new(), shift).effects;
                mle_optim::linalg::add_multiple(&mut point.effects, 1.0, &level);
            }
            let settled = own.climb_near(point).and_then(|climb| climb.settle());
            (model, at) = settled.ok_or_else(no_effects)?;
        }
        at = model.sharpened(at.clone()).unwrap_or(at);
        let values = [fit.values(), &at.point().effects].concat();
        if fit.covariance.method == Vcov::Opg {
            at = model.by_outer_product(&at).ok_or_else(no_effects)?;
            bread = fit.covariance_root() * faer::Scale(fit.variance_factor().sqrt().recip());
        }
        Ok(Self {
            blind: blind_direction(fit, &model).ok_or_else(no_effects)?,
            influence: Influence::new(model.clone(), at, bread),
            model,
            values,
            drift,
            errors: OnceLock::new(),
            names: OnceLock::new(),
        })
    }

    /// The number of coefficients.
    pub(super) fn listed(&self) -> usize {
        self.values.len() - self.model.levels().count()
    }

    /// The likelihood of the coefficients, with the effects as an offset.
    pub(crate) fn likelihood(&self, given: &Likelihood<'static>) -> Likelihood<'static> {
        let model = self.model.over(given.sample().clone());
        model.with_offsets(self.values[self.listed()..].to_vec())
    }

    pub(super) fn names(&self, effects: &Effects, table: &Table) -> Result<&[GroupNames], Error> {
        if self.names.get().is_none() {
            let names = effects.groups.iter().map(|own| own.names(table));
            let _ = self.names.set(names.collect::<Result<_, _>>()?);
        }
        Ok(self.names.get().expect("they were set"))
    }

    /// Each row's level of a grouping. It is the number of levels where a value is missing, or
    /// where the fit saw each of the values but not together.
    fn codes(
        &self,
        effects: &Effects,
        which: usize,
        [fitted, table]: [&Table; 2],
    ) -> Result<mle_dist::Values<'static, u32>, Error> {
        let groups = &effects.groups[which];
        let mut are_same = true;
        for name in &groups.grouping().0 {
            are_same &= is_shared(
                fitted.categories(name)?.values(),
                table.categories(name)?.values(),
            );
        }
        if are_same {
            return Ok(groups.codes().clone().into_parts().into());
        } else if table.rows() == 0 {
            return Ok(Vec::new().into());
        }
        let codes = self.names(effects, fitted)?[which].find(table)?;
        for name in groups
            .grouping()
            .0
            .iter()
            .filter(|_| codes.contains(&Factor::MISSING))
        {
            let (alone, column) = (Grouping(vec![name.clone()]), table.categories(name)?);
            let known = Groups::of(fitted, &alone)?.names(fitted)?.find(table)?;
            let is_new =
                |&row: &usize| known[row] == Factor::MISSING && !is_missing(column.values(), row);
            if let Some(row) = (0..table.rows()).find(is_new) {
                let own = Groups::of(table, &alone)?;
                return Err(AbsorbedError::NewLevel {
                    column: name.clone(),
                    level: own.names(table)?.name(own.codes()[row] as usize),
                    place: table.place(row),
                }
                .into());
            }
        }
        Ok(Vec::from_iter(codes.into_iter().map(|own| own.min(groups.count() as u32))).into())
    }

    /// A sample of a table's rows with a parameter for each effect, or with their slopes `by` a variable.
    fn extend(
        &self,
        fit: &Fit,
        effects: &Effects,
        mut sample: Sample<'static>,
        table: &Table,
        by: Option<&str>,
    ) -> Result<Sample<'static>, Error> {
        let (tables, mut given) = ([fit.frame()?.table(), table], Vec::new());
        let is_flat = by.is_some() && effects.terms.iter().all(|own| own.slope.is_none());
        for term in &effects.terms {
            let levels = effects.groups[term.groups].count();
            given.push(Term {
                codes: match is_flat {
                    true => vec![levels as u32; table.rows()].into(),
                    false => self.codes(effects, term.groups, tables)?,
                },
                levels,
                slope: term.values(table, by)?,
            });
        }
        let columns = self.model.levels().columns_of(&given);
        for own in columns.iter().cloned() {
            sample = sample.with_factor(0, own.levels, own.codes, own.slope);
        }
        let is_unknown = |row| {
            columns
                .iter()
                .any(|own| own.codes[row] as usize == own.levels)
        };
        if by.is_some() || self.drift.is_none() && !(0..table.rows()).any(is_unknown) {
            return Ok(sample);
        }
        let moves = self
            .drift
            .as_ref()
            .map(|drift| first_predictor(&sample, drift));
        let offset = |row: usize| match moves.as_ref().map_or(0.0, |moves| moves[row]) {
            _ if is_unknown(row) => f64::NAN,
            change if change.abs() < 0.5 => sample.offset_of(0).map_or(0.0, |own| own[row]),
            change if self.is_determined(&sample, &columns, row) => FAR.copysign(change),
            _ => f64::NAN,
        };
        let offsets = Vec::from_iter((0..table.rows()).map(offset));
        Ok(sample.with_offset(0, Some(offsets.into())))
    }

    /// Whether a row that the drift moves has that limit whichever way the effects run off. It has
    /// if its levels were seen together, or if each of them that runs off takes it the same way.
    fn is_determined(&self, sample: &Sample<'_>, columns: &[Term], row: usize) -> bool {
        let Some(drift) = &self.drift else {
            return true;
        };
        let entries = sample
            .levels_in(0, row)
            .filter(|own| own.0 >= self.listed());
        let moves: Vec<_> = entries
            .map(|(own, by)| by * drift.effects[own - self.listed()])
            .collect();
        let are_whole = moves.iter().all(|own| (own - own.round()).abs() < 1e-9);
        let agree = |sign: f64| moves.iter().all(|own| own * sign > -1e-9);
        self.model.levels().has_cell_of(columns, row) || are_whole && (agree(1.0) || agree(-1.0))
    }

    /// The rows of a sample whose first predictor is finite and yet has no estimate.
    pub(crate) fn open_rows(&self, sample: &Sample<'_>) -> Vec<bool> {
        let moves = first_predictor(sample, &self.blind);
        let mut shaken = self.blind.clone();
        let shares = scatter(self.values.len(), 1);
        let entries = shaken.coefficients.iter_mut().chain(&mut shaken.effects);
        entries.zip(shares).for_each(|(own, share)| *own *= share);
        let sizes = first_predictor(sample, &shaken);
        let is_finite = |row: usize| {
            sample
                .offset_of(0)
                .is_none_or(|own| own[row].abs() < 0.5 * FAR)
        };
        let is_open =
            |row: usize| is_finite(row) && moves[row].abs() > TOLERANCE * (1.0 + sizes[row].abs());
        (0..sample.rows()).map(is_open).collect()
    }
}

/// The direction also moves each omitted coefficient of the first equation, as far as the
/// constraints allow. Cut points stay, so it keeps the effects' level.
fn blind_direction(fit: &Fit, model: &Absorbed) -> Option<Point> {
    let (sample, count) = (model.likelihood().sample(), fit.values().len());
    let pins = fit.limit.as_ref().map_or(&[][..], |limit| &limit.pins);
    let (mut given, mut free, graph) = (vec![0.0; count], Vec::new(), Graph::new());
    let (bare, shares) = (
        sample.without_offsets().with_weights(None),
        scatter(count, 0),
    );
    for own in sample.parameters_of(0) {
        if fit.status[own] == Status::Omitted(Omission::Collinear) || pins.contains(&own) {
            let square = bare.row(&graph).all_predictors()[0].square();
            let size =
                (bare.sum(square, &crate::vector::unit(own, count)) / bare.rows() as f64).sqrt();
            given[own] = shares[own] / if size > 0.0 { size } else { 1.0 };
        } else if fit
            .constraints
            .iter()
            .all(|linear| linear.multiples[own] == 0.0)
        {
            free.push(own);
        }
    }
    let free: Mat<f64> = columns_of(&free, count);
    model.blind_direction(given, free.as_ref())
}

/// The change in a sample's first predictor along a direction.
fn first_predictor(sample: &Sample<'_>, direction: &Point) -> Vec<f64> {
    let (bare, graph) = (sample.without_offsets(), Graph::new());
    let direction = [&direction.coefficients[..], &direction.effects].concat();
    bare.evaluate(&bare.row(&graph).all_predictors()[..1], &direction)
        .remove(0)
}

/// Whether two columns are one in memory.
fn is_shared(a: &Values, b: &Values) -> bool {
    match (a, b) {
        (Values::Text(a), Values::Text(b)) => std::ptr::eq::<[u32]>(&*a.codes, &*b.codes),
        (Values::Numbers(a) | Values::Logical(a), Values::Numbers(b) | Values::Logical(b)) => {
            std::ptr::eq::<[f64]>(&**a, &**b)
        }
        _ => false,
    }
}

fn is_missing(values: &Values, row: usize) -> bool {
    match values {
        Values::Text(factor) => factor.codes[row] == Factor::MISSING,
        Values::Numbers(all) | Values::Logical(all) => all[row].is_nan(),
    }
}

impl Fit {
    /// The absorbed terms and their effects, if there are any. A loaded model reads its data.
    pub(crate) fn fitted(&self) -> Result<Option<(&Effects, &Fitted)>, Error> {
        if self.absorbed.is_none() {
            return Ok(None);
        }
        let Structure::Absorbed(effects) = &self.frame()?.structure else {
            return Ok(None);
        };
        if effects.fitted.get().is_none() {
            let _ = effects.fitted.set(Fitted::of(self, effects)?);
        }
        Ok(effects.fitted.get().map(|own| (&**effects, own)))
    }

    /// The parameters of a [sample](Self::sample): the [values](crate::Estimate::values), and then
    /// any absorbed effects.
    pub fn sample_values(&self) -> Result<&[f64], Error> {
        Ok(self.fitted()?.map_or(self.values(), |own| &own.1.values))
    }

    /// A sample of a table's rows, or of their slopes `by` a variable, with the absorbed effects and
    /// in their limit. There is none if the model has no such effects.
    pub(crate) fn sample_with_effects(
        &self,
        table: &Table,
        by: Option<&str>,
    ) -> Result<Option<Sample<'static>>, Error> {
        if self.model.is_conditional() {
            return Err(AbsorbedError::NoIntercepts.into());
        }
        let Some((effects, fitted)) = self.fitted()? else {
            return Ok(None);
        };
        let mut sample = self.sample_by(table, by)?;
        if let Some(limit) = self.limit_for(&sample).filter(|_| by.is_none()) {
            sample = limit.shift_all(&sample.into()).pattern().clone();
        }
        fitted.extend(self, effects, sample, table, by).map(Some)
    }
}
