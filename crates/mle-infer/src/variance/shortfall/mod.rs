//! The part of a variance that the scores cannot estimate.
//!
//! The scores sum to zero at the maximum, so a cluster's score says nothing about a parameter that
//! the cluster alone determines. With `H` the information and `H_g` a cluster's part of it, the
//! sandwich's filling estimates only `H - Σ H_g H⁻¹ H_g`, even if the model is right. A standard
//! error that would recover too small a share of the model's own variance is withheld.

mod absorbed;
mod curvature;
mod loss;

use faer::Mat;
use mle_optim::linalg::{dot, symmetric_eigen};
use serde::{Deserialize, Serialize};

use self::curvature::Parts;
use self::loss::Loss;
use super::AtMaximum;
use super::bread::Bread;
use super::root::Root;
use crate::names::short_name;
use crate::orthonormal::Orthonormal;
use crate::vector::{combination, length, unit};
use crate::{Clusters, Error, Estimate, Status, Warning, WarningCode, Weighting, listed};

/// The least share of a variance that is worth reporting. The standard error is then four fifths
/// of the right one, and a 95% interval covers 88% of the time.
pub(crate) const LEAST_SHARE: f64 = 0.64;

/// What a covariance from the scores loses. There is none if no standard error could be withheld.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shortfall {
    /// A root of the inverse information.
    pub(crate) model: Root,
    pub(crate) ways: Vec<Way>,
}

/// The loss under one clustering, or by rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Way {
    /// The position of the clustering, if there is one.
    pub(crate) clustering: Option<usize>,
    /// The small-sample factor, which wins some of the loss back.
    pub(crate) factor: f64,
    /// A root of the covariance that is lost.
    lost: Root,
}

impl Way {
    fn share(&self, lost_error: f64, model_error: f64) -> f64 {
        self.factor * (1.0 - (lost_error / model_error).powi(2))
    }

    /// The share that is recovered along a gradient with this model-based standard error.
    pub(crate) fn share_along(&self, gradient: &[f64], model_error: f64) -> f64 {
        self.share(length(&self.lost.spread_along(gradient)), model_error)
    }
}

impl Shortfall {
    /// That of a covariance from the scores, whose small-sample `factor` is this function of the
    /// number of clusters or observations. Only a sum over rows can tell.
    pub(crate) fn of(
        at: &AtMaximum<'_, '_>,
        clusters: &[Clusters],
        factor: fn(f64) -> f64,
    ) -> Result<Option<Self>, Error> {
        let (problem, point) = (at.problem(), at.point());
        if let Some(model) = problem.working.concentrated() {
            return Self::with_effects(model, at, clusters, factor);
        }
        let stand_in = problem.working.information_rows(&point)?;
        let Some(model) = (problem.working.row_sum().or(stand_in.as_ref()))
            .filter(|own| {
                (own.likelihood.family()).has_second_derivatives(own.rows.pattern().shape())
            })
            .filter(|_| !problem.space.free().is_empty())
        else {
            return Ok(None);
        };
        let bread = Bread::of(problem, at.information());
        let repeats = clusters.is_empty() && at.weighting == Weighting::Frequency;
        let (parts, mut ways) = (curvature::passes(model, &point, repeats), Vec::new());
        for way in 0..clusters.len().max(1) {
            let clusters = clusters.get(way);
            let mut loss = Loss::new(problem, &model.rows, &bread, clusters);
            let factor = match clusters {
                Some(clusters) => {
                    loss.add(&parts, model.rows.count())?;
                    factor(clusters.count as f64)
                }
                // Rows by themselves need only one pass, and nothing is kept of them.
                None => {
                    parts(&mut |part, rows| {
                        let alone: Parts<'_> = &|visit| {
                            visit(part, 0..rows.len());
                            Ok(())
                        };
                        loss.add(alone, rows.len()).expect("the part is in memory");
                    })?;
                    factor(problem.working.observations()?.round())
                }
            };
            ways.extend(
                loss.root_if_above(1.0 - LEAST_SHARE / factor)?
                    .map(|lost| Way {
                        clustering: clusters.map(|_| way),
                        factor,
                        lost: problem.root_for_user(lost),
                    }),
            );
        }
        Ok((!ways.is_empty()).then(|| Self {
            model: problem.root_for_user(Root::of_inverse(at.information())),
            ways,
        }))
    }

    /// The same for other parameters, given a linear `map` of a root's columns to theirs.
    pub(crate) fn mapped(self, map: impl Fn(&Mat<f64>) -> Mat<f64>) -> Self {
        let mapped = |root: Root| root.mapped(&map, |_| None);
        let way = |way: Way| Way {
            lost: mapped(way.lost),
            ..way
        };
        Self {
            model: mapped(self.model),
            ways: self.ways.into_iter().map(way).collect(),
        }
    }

    /// Whether the parameter at a position loses too much.
    pub(super) fn withholds_at(&self, position: usize) -> bool {
        let model = self.model.std_error(position);
        let mut ways = self.ways.iter();
        ways.any(|way| way.share(way.lost.std_error(position), model) < LEAST_SHARE)
    }

    /// Whether any combination of these gradients does.
    fn withholds_any(&self, gradients: &[&[f64]]) -> bool {
        let (mut factors, mut kept) = (Orthonormal::default(), Vec::new());
        for &gradient in gradients {
            let spread = self.model.spread_along(gradient);
            let error = length(&spread);
            let mut ways = self.ways.iter();
            if ways.any(|way| way.share_along(gradient, error) < LEAST_SHARE) {
                return true;
            } else if factors.push(spread, 1e-10 * error) {
                kept.push(gradient);
            }
        }
        let count = kept.len();
        let inverse: Vec<_> = (0..count)
            .map(|column| factors.standardise(&unit(column, count)))
            .collect();
        let loses = |way: &Way| {
            let lost: Vec<_> = kept.iter().map(|own| way.lost.spread_along(own)).collect();
            let standard =
                |row| combination(&lost, &Vec::from_iter(inverse.iter().map(|own| own[row])));
            let lost: Vec<_> = (0..count).map(standard).collect();
            let products = Mat::from_fn(count, count, |i, j| dot(&lost[i], &lost[j]));
            let greatest = symmetric_eigen(products.as_ref()).and_then(|mut own| own.0.pop());
            greatest.is_some_and(|loss| way.factor * (1.0 - loss) < LEAST_SHARE)
        };
        count > 1 && self.ways.iter().any(loses)
    }

    /// Whether a saved one suits a model with these numbers of parameters and clusterings.
    pub(crate) fn fits(&self, parameters: usize, clusterings: usize) -> bool {
        let fits = |way: &Way| {
            way.lost.fits(parameters) && way.clustering.is_none_or(|own| own < clusterings)
        };
        self.model.fits(parameters) && self.ways.iter().all(fits)
    }
}

impl Estimate {
    /// Whether the scores cannot estimate the variance of a function of the parameters with this
    /// gradient, as when one cluster or a few rows determine it. Its standard error is then withheld.
    pub fn withholds(&self, gradient: &[f64]) -> bool {
        self.withholds_jointly(&[gradient])
    }

    /// Whether it [withholds](Self::withholds) any linear combination of these functions.
    pub fn withholds_jointly(&self, gradients: &[&[f64]]) -> bool {
        (self.shortfall.as_ref()).is_some_and(|own| own.withholds_any(gradients))
    }

    /// Whether it [withholds](Self::withholds) the standard error of the parameter at a position.
    pub fn withholds_at(&self, position: usize) -> bool {
        self.status[position] == Status::Estimated
            && (self.shortfall.as_ref()).is_some_and(|own| own.withholds_at(position))
    }

    /// Which of many functions it [withholds](Self::withholds), given a way to find their standard
    /// errors from a root of any covariance. The list is empty if none can be withheld.
    pub fn withheld_among(
        &self,
        std_errors: impl Fn(crate::CompactRoot<'_>) -> Vec<f64>,
    ) -> Vec<bool> {
        let Some(Shortfall { model, ways }) = &self.shortfall else {
            return Vec::new();
        };
        let model = std_errors(crate::CompactRoot(model));
        let mut withheld = vec![false; model.len()];
        for way in ways {
            let errors = std_errors(crate::CompactRoot(&way.lost))
                .into_iter()
                .zip(&model);
            for (withheld, (lost, &model)) in withheld.iter_mut().zip(errors) {
                *withheld |= way.share(lost, model) < LEAST_SHARE;
            }
        }
        withheld
    }

    /// Why standard errors are [withheld](Self::withholds), as a clause, and what to do.
    pub fn why_withheld(&self) -> String {
        let ways = self.shortfall.iter().flat_map(|own| &own.ways);
        let mut names: Vec<_> = ways
            .filter_map(|way| Some(&self.covariance.clusters.get(way.clustering?)?.0))
            .collect();
        // Absorbed effects lose their variance where no coefficient does.
        if names.is_empty() && self.absorbed.is_some() {
            names.extend(self.covariance.clusters.iter().map(|own| &own.0));
        }
        match names[..] {
            [] => "the scores cannot estimate a variance that rests on a few rows, as that of a rare dummy does. Merge rare levels, or use the model's own standard errors".to_owned(),
            _ => format!(
                "the scores cannot estimate a variance that rests on one or two clusters of {}, as that of a cluster's own dummy or of one treated cluster does. Ask about what varies in many clusters, or cluster more finely",
                listed(names)
            ),
        }
    }

    /// The warning that standard errors are [withheld](Self::withholds) for `what`.
    pub fn withheld_warning(&self, what: &str) -> Warning {
        let message = format!(
            "standard errors are withheld for {what}: {}",
            self.why_withheld()
        );
        Warning::new(WarningCode::IntervalWithheld, message)
    }

    /// Brings the warning of the withheld coefficients up to date.
    pub(crate) fn warn_of_withheld(&mut self) {
        (self.warnings).retain(|warning| warning.code != WarningCode::IntervalWithheld);
        let withheld = (0..self.coefficient_count()).filter(|&own| self.withholds_at(own));
        let names: Vec<_> = withheld
            .map(|own| short_name(&self.parameters, own))
            .collect();
        if !names.is_empty() {
            self.warnings
                .push(self.withheld_warning(&listed(&names)).terms(names));
        }
    }
}
