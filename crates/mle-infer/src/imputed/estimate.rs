//! The pooled estimate, and its pooled tests.

use faer::Mat;

use super::Pooled;
use super::rubin::{mean, within_complete};
use crate::names::short_name;
use crate::variance::root::Root;
use crate::{Covariance, Derived, DesignError, Error, Estimate, Omission, Status};

impl Estimate {
    /// Pools the estimates of two or more completed data sets, and keeps them.
    pub(super) fn pooled(sets: Vec<Estimate>) -> Result<Self, Error> {
        let (first, count) = (&sets[0], sets.len() as f64);
        let positions = 0..first.values.len();
        let values = Vec::from_iter(
            positions
                .clone()
                .map(|at| mean(sets.iter().map(|set| set.values[at]))),
        );
        let status = positions
            .map(|at| pooled_status(&sets, at))
            .collect::<Result<Vec<_>, _>>()?;

        // A root of W + (1 + 1/m) B has the sets' roots and their deviations side by side.
        let between = ((1.0 + count.recip()) / (count - 1.0)).sqrt();
        let mut root = Mat::from_fn(values.len(), sets.len(), |at, set| {
            between * (sets[set].values[at] - values[at])
        });
        for set in &sets {
            let wider =
                Root::Dense(root).beside(&(set.root.whole() * faer::Scale(count.sqrt().recip())));
            root = wider
                .whole()
                .transpose()
                .qr()
                .thin_R()
                .transpose()
                .to_owned();
        }
        let mut warnings = Vec::from_iter(sets.iter().flat_map(|set| set.warnings.clone()));
        let mut seen = std::collections::HashSet::new();
        warnings.retain(|own| seen.insert(own.message.clone()));
        let mut pooled = Self {
            values,
            status,
            root: Root::Dense(root),
            covariance: Covariance {
                imputations: Some(sets.len()),
                ..first.covariance.clone()
            },
            shortfall: sets.iter().find_map(|set| set.shortfall.clone()),
            r_squared: None,
            loglik: None,
            iterations: sets.iter().map(|set| set.iterations).sum(),
            warnings,
            limit: None,
            searched: None,
            other_maxima: Vec::new(),
            ..first.clone()
        };
        pooled.sets = sets;
        pooled.warn_of_withheld();
        Ok(pooled)
    }

    /// Pools a quantity's estimate and standard error in each imputation, if there are such.
    pub fn pool(&self, each: impl Fn(&Estimate) -> (f64, f64)) -> Option<Pooled> {
        let each = Vec::from_iter(self.sets.iter().map(each));
        (!each.is_empty()).then(|| Pooled::of(each, self.covariance.df))
    }

    /// A function of the parameters, from its value in each imputation.
    pub(crate) fn pooled_derived(&self, each: Vec<Derived>) -> Derived {
        let pairs = each
            .iter()
            .map(|own| (own.estimate, own.uncertainty.std_error));
        let pooled = Pooled::of(pairs, self.covariance.df);
        let warned = each
            .iter()
            .find(|own| !own.warnings.is_empty())
            .unwrap_or(&each[0]);
        Derived {
            estimate: pooled.estimate,
            uncertainty: pooled.uncertainty(warned.level),
            ..warned.clone()
        }
    }

    /// Li, Raghunathan and Rubin's (1991) test that some functions are zero, from their `values`
    /// in each set: Wald's statistic, and the denominator's degrees of freedom unless those are
    /// all but infinite. `squared` is the quadratic form in the inverse of their mean covariance.
    pub(crate) fn pooled_wald(
        &self,
        values: &[Vec<f64>],
        squared: impl Fn(&[f64]) -> f64,
    ) -> (f64, Option<f64>) {
        let (sets, count) = (values.len() as f64, values[0].len() as f64);
        let means =
            Vec::from_iter((0..values[0].len()).map(|at| mean(values.iter().map(|set| set[at]))));
        let deviation = |set: &Vec<f64>| {
            squared(&Vec::from_iter(
                set.iter().zip(&means).map(|(x, mean)| x - mean),
            ))
        };
        let between = values.iter().map(deviation).sum::<f64>() / (sets - 1.0);
        let (increase, t) = ((1.0 + sets.recip()) * between / count, count * (sets - 1.0));
        let df = match t > 4.0 {
            true => 4.0 + (t - 4.0) * (1.0 + (1.0 - 2.0 / t) / increase).powi(2),
            false => 0.5 * t * (1.0 + count.recip()) * (1.0 + increase.recip()).powi(2),
        };
        let df = within_complete(df, increase / (1.0 + increase), self.covariance.df);
        (
            squared(&means) / (1.0 + increase),
            Some(df).filter(|&df| df < 1e8),
        )
    }
}

/// A parameter that is infinite in any set has no pooled estimate.
fn pooled_status(sets: &[Estimate], position: usize) -> Result<Status, DesignError> {
    let mut each = sets.iter().map(|set| set.status[position]);
    let collinear = each
        .clone()
        .filter(|&own| own == Status::Omitted(Omission::Collinear));
    if (1..sets.len()).contains(&collinear.count()) {
        let term = short_name(&sets[0].parameters, position);
        return Err(DesignError::CollinearInSome { term });
    }
    Ok(each
        .find(|&own| own != Status::Estimated)
        .unwrap_or(Status::Estimated))
}
