//! Any rows of a model at the effects of their own groups, or at none.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use faer::{Mat, MatRef};
use mle_data::{Factor, Table};
use mle_dist::{Design, Expr, Family, Graph, Row, Sample};
use mle_expr::BLOCK_ROWS;
use serde::Serialize;

use super::family::Mixed;
use super::groups::KnownGroups;
use super::terms::Effects;
use crate::setting::RANDOM;
use crate::{Error, Fit, Memory, RandomError};

/// What a prediction makes of random effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Random {
    /// It takes each group's conditional modes, and averages over those of a group that is new.
    Conditional,
    /// It averages over their distribution.
    Marginal,
    /// It takes them to be zero.
    Zero,
}

impl FromStr for Random {
    type Err = RandomError;

    fn from_str(text: &str) -> Result<Self, RandomError> {
        match text {
            "conditional" => Ok(Self::Conditional),
            "marginal" => Ok(Self::Marginal),
            "zero" => Ok(Self::Zero),
            _ => Err(RandomError::UnknownMode),
        }
    }
}

/// A fit's random effects as one kind of prediction sees them.
#[derive(Clone, Debug)]
pub struct RandomView<'f> {
    fit: &'f Fit,
    effects: Effects,
    family: Mixed,
    known: Option<&'f KnownGroups>,
}

impl Fit {
    /// The random effects as predictions for a table see them; none if the model has none.
    pub fn random_view(
        &self,
        random: Option<Random>,
        table: &Table,
    ) -> Result<Option<RandomView<'_>>, Error> {
        let inner = self.family_given_effects()?;
        let Some(effects) = self.effects(&*inner)? else {
            return random.map_or(Ok(None), |_| {
                Err(RandomError::NoEffects { option: RANDOM }.into())
            });
        };
        let known = (random == Some(Random::Conditional))
            .then(|| self.known_groups())
            .transpose()?;
        let mut is_averaged = random.is_none_or(|own| own == Random::Marginal);
        for names in known.iter().flat_map(|own| &own.names) {
            if let Some(column) = names
                .grouping()
                .0
                .iter()
                .find(|&own| !table.header().contains(own))
            {
                return Err(RandomError::NoGroupColumn {
                    column: column.clone(),
                }
                .into());
            }
            is_averaged |= names.find(table)?.contains(&Factor::MISSING);
        }
        let family = if is_averaged {
            Mixed::marginal
        } else {
            Mixed::at_zero
        };
        Ok(Some(RandomView {
            fit: self,
            family: family(&inner, &effects),
            effects,
            known,
        }))
    }
}

impl RandomView<'_> {
    /// The family of a [sample](Self::sample)'s rows.
    pub fn family(&self) -> Arc<dyn Family> {
        Arc::new(self.family.clone())
    }

    /// The family at given effects.
    pub fn inner_family(&self) -> &dyn Family {
        self.family.inner()
    }

    /// The family's own predictor that one of a [sample](Self::sample)'s is a part of.
    pub fn whole_of(&self, predictor: usize) -> usize {
        let loading = self
            .effects
            .loadings
            .iter()
            .find(|own| own.predictor == predictor);
        let target = loading.map_or(predictor, |own| own.target);
        self.effects
            .lognormals
            .alternative_of(target)
            .unwrap_or(target)
    }

    /// The mean, over the effects that are not given, of a function of the inner family's row.
    pub fn average<'g>(&self, row: &Row<'g>, of: impl Fn(&Row<'g>) -> Expr<'g>) -> Expr<'g> {
        self.family.mean_of(row, of)
    }

    /// The number of parameters that stand for the error of a row's modes, after the fit's own.
    fn errors(&self) -> usize {
        self.known
            .map_or(0, |_| self.effects.groupings.iter().map(|own| own.1).sum())
    }

    /// The values of a [sample](Self::sample)'s parameters.
    pub fn values(&self) -> Vec<f64> {
        [self.fit.values(), &vec![0.0; self.errors()]].concat()
    }

    /// A root of the covariance of the fit's parameters as one of a [sample](Self::sample)'s. The
    /// modes' own errors have this standard deviation.
    pub fn root(&self, root: MatRef<'_, f64>, deviation: f64) -> Mat<f64> {
        let (rows, columns) = root.shape();
        let entry = |i: usize, j: usize| match (i.checked_sub(rows), j.checked_sub(columns)) {
            (None, None) => root[(i, j)],
            (a, b) => deviation * f64::from(a == b),
        };
        Mat::from_fn(rows + self.errors(), columns + self.errors(), entry)
    }

    /// A table's [rows](Fit::sample), with the effects of known groups made a part of the family's
    /// predictors. That part moves with the parameters as the modes do, and holds only near the fit.
    pub fn sample(
        &self,
        mut sample: Sample<'static>,
        table: &Table,
    ) -> Result<Sample<'static>, Error> {
        let Some(known) = self.known else {
            return Ok(sample);
        };
        let (rows, count, errors) = (sample.rows(), self.fit.values().len(), self.errors());
        let mut targets: Vec<_> = self.effects.loadings.iter().map(|own| own.target).collect();
        targets.sort_unstable();
        targets.dedup();
        Memory::of_numbers(rows * (targets.len() * (count + errors) + 2 * errors * errors))
            .require(|| format!("predicting {rows} rows at their groups' effects"))?;
        let places = self.places(known, table)?;
        let roots = roots(known, &places, rows)?;
        let (graph, values) = (Graph::new(), self.fit.values());
        let mut terms = vec![vec![vec![0.0; rows]; count + errors]; targets.len()];
        let mut shifts = vec![vec![0.0; rows]; targets.len()];
        for (loading, effect) in self.effects.placed_loadings() {
            let target = targets.partition_point(|&own| own < loading.target);
            let (terms, shifts, span) = (
                &mut terms[target],
                &mut shifts[target],
                sample.span_of(loading.predictor),
            );
            let sizes = sample
                .evaluate(&[graph.input(loading.predictor)], values)
                .remove(0);
            let mut columns = columns(&sample, loading.predictor);
            for (row, place) in places[effect]
                .iter()
                .enumerate()
                .filter_map(|(row, own)| Some((row, (*own)?)))
            {
                let (mode, tangent) = (
                    known.posterior.modes[place],
                    &known.posterior.tangents[place * count..][..count],
                );
                for (parameter, column) in span.clone().zip(&mut columns) {
                    terms[parameter][row] += std::mem::take(&mut column[row]) * mode;
                }
                for (parameter, slope) in tangent.iter().enumerate() {
                    terms[parameter][row] += sizes[row] * slope;
                    shifts[row] -= sizes[row] * slope * values[parameter];
                }
                for (error, own) in terms[count..].iter_mut().enumerate() {
                    own[row] += sizes[row] * roots[(row * errors + effect) * errors + error];
                }
            }
            // What is left of the loading is in the rows of groups that are new.
            sample = (sample.with_zero(loading.predictor)).with_terms(
                loading.predictor,
                &design(columns),
                span.start,
            );
        }
        for ((target, terms), shifts) in targets.into_iter().zip(terms).zip(shifts) {
            sample = sample.with_terms(target, &design(terms).offset(shifts), 0);
        }
        Ok(sample)
    }

    /// For each of a row's effects, each row's position of it in the posterior, if its group is known.
    fn places(&self, known: &KnownGroups, table: &Table) -> Result<Vec<Vec<Option<usize>>>, Error> {
        let mut places = Vec::new();
        for (grouping, names) in known.names.iter().enumerate() {
            let columns: Vec<_> = names.grouping().0.iter().map(String::as_str).collect();
            let table = match self.fit.layout().choosers(table)? {
                Some(choosers) => Cow::Owned(choosers.table(table, &columns)?),
                None => Cow::Borrowed(table),
            };
            let first = |&own: &u32| {
                (own != Factor::MISSING).then(|| known.first_of(grouping, own as usize))
            };
            let firsts: Vec<_> = names.find(&table)?.iter().map(first).collect();
            for effect in 0..self.effects.groupings[grouping].1 {
                places.push(firsts.iter().map(|own| Some((*own)? + effect)).collect());
            }
        }
        Ok(places)
    }
}

/// For each row, the Cholesky factor of the posterior covariance of its known effects, row by row.
fn roots(
    known: &KnownGroups,
    places: &[Vec<Option<usize>>],
    rows: usize,
) -> Result<Vec<f64>, Error> {
    let size = places.len();
    let lower = move |row| (0..size).flat_map(move |a| (0..=a).map(move |b| (row, a, b)));
    let pair =
        |(row, a, b): (usize, usize, usize)| Some([places[a][row]? as u32, places[b][row]? as u32]);
    let covariances =
        known.covariances(&Vec::from_iter((0..rows).flat_map(lower).filter_map(pair)))?;
    let mut roots = vec![0.0; rows * size * size];
    let entries = (0..rows).flat_map(lower).filter(|&own| pair(own).is_some());
    for ((row, a, b), covariance) in entries.zip(covariances) {
        let root = &mut roots[row * size * size..][..size * size];
        let rest = covariance
            - (0..b)
                .map(|own| root[a * size + own] * root[b * size + own])
                .sum::<f64>();
        root[a * size + b] = if a == b {
            rest.max(f64::MIN_POSITIVE).sqrt()
        } else {
            rest / root[b * size + b]
        };
    }
    Ok(roots)
}

/// A predictor's column for each parameter in its span.
fn columns(sample: &Sample<'_>, predictor: usize) -> Vec<Vec<f64>> {
    let (span, rows, mut reader) = (sample.span_of(predictor), sample.rows(), sample.reader());
    let (mut columns, mut block) = (
        vec![Vec::new(); span.len()],
        vec![0.0; BLOCK_ROWS * span.len()],
    );
    for start in (0..rows).step_by(BLOCK_ROWS).filter(|_| !span.is_empty()) {
        let own = start..rows.min(start + BLOCK_ROWS);
        reader.columns(predictor, own.clone(), (span.start, span.len()), &mut block);
        for (index, column) in columns.iter_mut().enumerate() {
            column.extend(block[index..].iter().step_by(span.len()).take(own.len()));
        }
    }
    columns
}

fn design(columns: Vec<Vec<f64>>) -> Design<'static> {
    let named = columns.into_iter().enumerate();
    named.fold(Design::empty(), |design, (index, column)| {
        design.column(index.to_string(), column)
    })
}
