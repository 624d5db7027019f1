//! Predictions, effects and simulations of a model that pools imputations: each completed data set
//! gives its own result, and Rubin's rules combine them.

use mle_data::{Partition, Table};
use mle_infer::{Extras, Fit, Pooled, Warning};

use super::columns::fitted_rows;
use super::measure::Range;
use super::{
    Curve, CurvePoint, Effect, Effects, IntervalMethod, QuantityError, Settings, Simulated,
    SimulatedKind, Simulation, SurvivalCurves, Value, finite,
};
use crate::Error;

/// What mice and Stata call the column that says which original row a completed one is.
const IDENTIFIERS: [&str; 2] = [".id", "_mi_id"];

/// A number that is unknown in any set is unknown.
pub(super) fn pooled(
    fit: &Fit,
    each: impl Iterator<Item = (Option<f64>, Option<f64>)> + Clone,
) -> Pooled {
    let known = |(estimate, error): (Option<f64>, Option<f64>)| {
        (estimate.unwrap_or(f64::NAN), error.unwrap_or(f64::NAN))
    };
    Pooled::of(each.map(known), fit.covariance().df)
}

pub(super) fn all_warnings<'w>(each: impl Iterator<Item = &'w Vec<Warning>>) -> Vec<Warning> {
    super::distinct(each.flatten().cloned().collect())
}

/// For each of the first set's results, that of every set. `is_same` says whether two are of one thing.
fn aligned<'r, T>(
    each: &[&'r [T]],
    is_same: impl Fn(&T, &T) -> bool,
) -> Result<Vec<Vec<&'r T>>, QuantityError> {
    let agrees = |own: &&[T]| {
        own.len() == each[0].len() && own.iter().zip(each[0]).all(|(a, b)| is_same(a, b))
    };
    if !each.iter().all(agrees) {
        return Err(QuantityError::ImputationsDiffer);
    }
    Ok(Vec::from_iter(
        (0..each[0].len()).map(|at| each.iter().map(|own| &own[at]).collect()),
    ))
}

/// A value such as `mean` differs a little between the sets, and is shown as its mean.
fn mean_value<'v>(each: impl Iterator<Item = Option<&'v Value>> + Clone) -> Option<Value> {
    let number = |value| match value {
        Some(&Value::Number(number)) => Some((number, 0.0)),
        _ => None,
    };
    match each.clone().map(number).collect::<Option<Vec<_>>>() {
        Some(numbers) => Some(Value::Number(Pooled::of(numbers, None).estimate)),
        None => each.clone().next()?.cloned(),
    }
}

fn mean_settings<'s>(each: impl Iterator<Item = &'s Settings> + Clone) -> Settings {
    let first = each.clone().take(1).flat_map(|own| &own.0);
    let mean = |name: &String| {
        Some((
            name.clone(),
            mean_value(each.clone().map(|own| own.get(name)))?,
        ))
    };
    Settings(first.filter_map(|(name, _)| mean(name)).collect())
}

pub(super) fn effects(fit: &Fit, each: &[Effects]) -> Result<Effects, Error> {
    let first = &each[0];
    let list = |part: fn(&Effects) -> &[Effect]| -> Result<Vec<Effect>, Error> {
        let is_same = |a: &Effect, b: &Effect| {
            (&a.variable, &a.outcome, &a.group) == (&b.variable, &b.outcome, &b.group)
        };
        let lists = aligned(&Vec::from_iter(each.iter().map(part)), is_same)?;
        let effect = |sets: Vec<&Effect>| {
            let pooled = pooled(fit, sets.iter().map(|own| (own.estimate, own.std_error)));
            let at = mean_value(sets.iter().map(|own| own.at.as_ref()));
            Effect {
                at,
                ..sets[0].clone()
            }
            .with(pooled.estimate, pooled.uncertainty(first.level))
        };
        Ok(lists.into_iter().map(effect).collect())
    };
    let mut effects = Effects {
        at: mean_settings(each.iter().map(|own| &own.at)),
        effects: list(|own| &own.effects)?,
        effects_over_trials: list(|own| &own.effects_over_trials)?,
        differences: list(|own| &own.differences)?,
        tests: Vec::new(),
        warnings: all_warnings(each.iter().map(|own| &own.warnings)),
        ..first.clone()
    };
    for (at, test) in first.tests.iter().enumerate() {
        let sets = each.iter().filter_map(|own| own.tests.get(at));
        effects.tests.push(test.pooled(fit, sets));
    }
    Ok(effects)
}

pub(super) fn curves(fit: &Fit, each: &[SurvivalCurves]) -> Result<SurvivalCurves, Error> {
    let first = &each[0];
    let range = match first.curve {
        Curve::Survival | Curve::Cdf => Range::Share,
        Curve::Hazard | Curve::CumulativeHazard => Range::Positive,
    };
    let point = |sets: Vec<&CurvePoint>| {
        let pooled = pooled(fit, sets.iter().map(|own| (own.estimate, own.std_error)));
        let std_error = finite(pooled.std_error);
        let bounds =
            std_error.map(|own| range.interval(pooled.estimate, first.level.t(pooled.df) * own));
        CurvePoint {
            at: mean_settings(sets.iter().map(|own| &own.at)),
            time: sets[0].time,
            estimate: finite(pooled.estimate),
            std_error,
            conf_low: bounds.and_then(|[low, _]| finite(low)),
            conf_high: bounds.and_then(|[_, high]| finite(high)),
        }
    };
    let lists = Vec::from_iter(each.iter().map(|own| &own.points[..]));
    Ok(SurvivalCurves {
        set: mean_settings(each.iter().map(|own| &own.set)),
        points: aligned(&lists, |a, b| a.time == b.time)?
            .into_iter()
            .map(point)
            .collect(),
        warnings: all_warnings(each.iter().map(|own| &own.warnings)),
        ..first.clone()
    })
}

pub(super) fn simulation(fit: &Fit, each: &[Simulation]) -> Result<Simulation, Error> {
    let first = &each[0];
    let is_same = |a: &Simulated, b: &Simulated| {
        (a.quantity, &a.outcome, &a.variable) == (b.quantity, &b.outcome, &b.variable)
    };
    let lists = aligned(
        &Vec::from_iter(each.iter().map(|own| &own.quantities[..])),
        is_same,
    )?;
    let result = |sets: Vec<&Simulated>| {
        let pooled = pooled(fit, sets.iter().map(|own| (own.estimate, own.std_error)));
        let (method, [conf_low, conf_high]) = match sets[0].quantity {
            // A new response has no normal distribution, so its draws themselves are pooled.
            SimulatedKind::Predicted => {
                let draws = Vec::from_iter(sets.iter().flat_map(|own| &own.responses).copied());
                (
                    IntervalMethod::Draws,
                    super::draws::bounds(&draws, first.level.tail()),
                )
            }
            _ => {
                let reach = first.level.t(pooled.df) * pooled.std_error;
                (
                    IntervalMethod::Pooled,
                    sets[0].range.interval(pooled.estimate, reach),
                )
            }
        };
        let is_given = sets.iter().all(|own| own.method.is_some());
        let given = |number| finite(number).filter(|_| is_given);
        Simulated {
            at: mean_settings(sets.iter().map(|own| &own.at)),
            versus: mean_settings(sets.iter().map(|own| &own.versus)),
            across: mean_settings(sets.iter().map(|own| &own.across)),
            estimate: finite(pooled.estimate),
            std_error: given(pooled.std_error),
            conf_low: given(conf_low),
            conf_high: given(conf_high),
            method: is_given.then_some(method),
            responses: Vec::new(),
            ..sets[0].clone()
        }
    };
    let mut varied = first.varied.clone();
    for (which, grid) in varied.iter_mut().enumerate() {
        let value = |at: usize| mean_value(each.iter().map(|own| own.varied[which].values.get(at)));
        grid.values = (0..grid.values.len()).filter_map(value).collect();
    }
    Ok(Simulation {
        set: mean_settings(each.iter().map(|own| &own.set)),
        varied,
        quantities: lists.into_iter().map(result).collect(),
        warnings: all_warnings(each.iter().map(|own| &own.warnings)),
        ..first.clone()
    })
}

/// The rows of each set's fit, with the `others` among their columns.
pub(super) fn rows_of_sets(
    fit: &Fit,
    others: Extras<'_>,
    whole: Option<&Table>,
) -> Result<Vec<Table>, Error> {
    let names = [others.names, &IDENTIFIERS].concat();
    let others = Extras {
        names: &names,
        ..others
    };
    let sets = fit.imputations(others)?.iter();
    sets.map(|set| fitted_rows(set, others, whole)).collect()
}

/// For each set, its row for each of the first set's: the one with the same identifier, or else in
/// the same place.
pub(super) fn matched_rows(tables: &[Table]) -> Result<Vec<Vec<usize>>, Error> {
    let identifier = IDENTIFIERS
        .iter()
        .find(|name| tables[0].categories(name).is_ok());
    let Some(name) = identifier else {
        // Some column was not imputed, and shows whether the sets are in one order.
        let is_shared = |column: &mle_data::Column| {
            let is_same = |table: &Table| {
                table
                    .categories(column.name())
                    .is_ok_and(|own| own.checksum() == column.checksum())
            };
            Partition::of([column]).count() > 1 && tables.iter().all(is_same)
        };
        return match tables[0].columns().iter().any(is_shared) {
            true => Ok(vec![(0..tables[0].rows()).collect(); tables.len()]),
            false => Err(QuantityError::UnmatchedRows.into()),
        };
    };
    let keyed = |table: &Table| {
        let column = table.categories(name)?;
        let rows = Partition::of([column]);
        let keys = Vec::from_iter(
            rows.first_rows()
                .iter()
                .map(|&row| mle_data::Level::at(column, row)),
        );
        Ok::<_, Error>((rows, keys))
    };
    let (first, first_keys) = keyed(&tables[0])?;
    let matched = |table: &Table| match keyed(table)? {
        (rows, keys) if keys == first_keys && keys.len() == table.rows() => Ok(first
            .codes()
            .iter()
            .map(|&own| rows.first_rows()[own as usize])
            .collect()),
        _ => Err(QuantityError::UnmatchedRows.into()),
    };
    tables.iter().map(matched).collect()
}
