//! The Taylor-linearised covariance of a stratified sample of clusters.

use std::fmt;

use faer::Mat;
use mle_optim::linalg::{add_multiple, product};

use super::bread::batches;
use super::sandwich::{around, small_sample_factor};
use super::shortfall::Shortfall;
use super::{AtMaximum, Clusters, Covariance, Spread, Variance, Vcov, Weighting};
use crate::estimate::estimator::require_matrices;
use crate::{DesignError, Error, Estimate, Estimator, Lonely, ModelError, Shared, Spec};

/// A stratum of the whole sample.
#[derive(Clone, Debug)]
pub(crate) struct Stratum {
    /// None if the sample is not stratified.
    pub name: Option<String>,
    /// The number of its PSUs, with or without rows in the fit.
    pub psus: usize,
    /// The finite population correction.
    pub unsampled: f64,
}

impl fmt::Display for Stratum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "the stratum `{name}`"),
            None => f.write_str("the sample"),
        }
    }
}

/// The variation of the PSUs' total scores within strata, as the filling of a sandwich.
#[derive(Clone, Debug)]
pub(crate) struct SurveyDesign {
    name: String,
    /// Those that have rows in the fit. The others have a score of zero.
    psus: Clusters,
    stratum_of_psu: Vec<u32>,
    strata: Vec<Stratum>,
    is_clustered: bool,
    lonely: Option<Lonely>,
}

impl SurveyDesign {
    pub(crate) fn new(
        spec: &Spec,
        psus: Clusters,
        stratum_of_psu: Vec<u32>,
        strata: Vec<Stratum>,
    ) -> Self {
        let sampled = strata.iter().filter(|own| own.psus > 0).count();
        let parts = [
            spec.strata.as_ref().map(|_| format!("{sampled} strata")),
            Some(format!(
                "{} PSUs",
                strata.iter().map(|own| own.psus).sum::<usize>()
            )),
            spec.fpc.as_ref().map(|_| "finite population".to_owned()),
        ];
        Self {
            name: format!(
                "survey design ({})",
                Vec::from_iter(parts.into_iter().flatten()).join(", ")
            ),
            psus,
            stratum_of_psu,
            strata,
            is_clustered: spec.psu.is_some(),
            lonely: spec.lonely,
        }
    }

    /// The PSUs, unless each unit is one.
    pub(crate) fn clusters(&self) -> &[Clusters] {
        &std::slice::from_ref(&self.psus)[..usize::from(self.is_clustered)]
    }

    /// The same over the top-level groups of random effects, given its PSUs as clusters of those.
    pub(crate) fn over_groups(&self, psus: &[Clusters]) -> Result<Self, DesignError> {
        let psus = psus
            .first()
            .filter(|_| self.is_clustered)
            .ok_or(DesignError::GroupsNeedPsus)?
            .clone();
        Ok(Self {
            psus,
            ..self.clone()
        })
    }

    /// The maximum of a likelihood, with this covariance.
    pub(crate) fn estimate(
        &self,
        how: &Estimator,
        likelihood: &Shared<'_>,
    ) -> Result<Estimate, Error> {
        how.estimate(
            likelihood,
            self,
            self.covariance(likelihood.traits().units)?,
        )
    }

    fn df(&self) -> usize {
        self.strata
            .iter()
            .map(|own| own.psus.saturating_sub(1))
            .sum()
    }

    /// The record of it, if it can give a covariance to a likelihood of so many units.
    pub(crate) fn covariance(&self, units: usize) -> Result<Covariance, Error> {
        let used = self
            .stratum_of_psu
            .iter()
            .map(|&own| &self.strata[own as usize]);
        let lonely = Vec::from_iter(used.filter(|own| own.psus == 1 && own.unsampled > 0.0));
        if self.df() == 0 || self.psus.count < 2 {
            return Err(DesignError::NoVariation.into());
        } else if let (Some(first), None) = (lonely.first(), self.lonely) {
            let (stratum, others) = (first.to_string(), lonely.len() - 1);
            return Err(DesignError::LonelyPsu { stratum, others }.into());
        } else if self.psus.codes.len() != units {
            let (column, found) = (self.psus.name.clone(), self.psus.codes.len());
            return Err(ModelError::ClusterLength {
                column,
                found,
                expected: units,
            }
            .into());
        }
        Ok(Covariance {
            method: Vcov::Survey,
            clusters: (self
                .clusters()
                .iter()
                .map(|own| (own.name.clone(), own.count)))
            .collect(),
            ..Covariance::named(&self.name, Weighting::Sampling)
        })
    }

    /// What a stratum's sum of squares is multiplied by.
    fn factor(&self, stratum: &Stratum) -> f64 {
        stratum.unsampled
            * match stratum.psus {
                0 | 1 => f64::from(self.lonely == Some(Lonely::Center)),
                psus => small_sample_factor(psus as f64),
            }
    }

    /// The variance of the total of some terms, one for each unit.
    pub(crate) fn variance_of(&self, terms: &[f64]) -> f64 {
        let (mut totals, mut sums) = (
            vec![0.0; self.psus.count],
            vec![[0.0; 2]; self.strata.len()],
        );
        (self.psus.codes.iter().zip(terms)).for_each(|(&psu, term)| totals[psu as usize] += term);
        for (&stratum, total) in self.stratum_of_psu.iter().zip(totals) {
            let [sum, squares] = &mut sums[stratum as usize];
            (*sum, *squares) = (*sum + total, *squares + total * total);
        }
        let of_stratum = |(stratum, [sum, squares]): (&Stratum, [f64; 2])| match stratum.psus {
            0 | 1 => self.factor(stratum) * squares,
            psus => self.factor(stratum) * (squares - sum * sum / psus as f64),
        };
        self.strata.iter().zip(sums).map(of_stratum).sum()
    }

    /// The filling in the working parameters. Each PSU is taken about the mean of those before it
    /// in its stratum, as in Welford's method, so one pass serves and no digits cancel.
    fn filling(&self, at: &AtMaximum<'_, '_>) -> Result<Mat<f64>, Error> {
        let (likelihood, point) = (&at.problem().working, at.point());
        let mut filling = Mat::zeros(point.len(), point.len());
        // Each stratum's count of PSUs so far, and their mean score. Those without rows come first.
        let mut counts = Vec::from_iter(self.strata.iter().map(|own| own.psus));
        self.stratum_of_psu
            .iter()
            .for_each(|&own| counts[own as usize] -= 1);
        let mut means = Mat::zeros(point.len(), self.strata.len());
        for psus in batches(self.psus.count, point.len()) {
            let scores = likelihood.scores(&point, &self.psus.codes, psus.clone())?;
            let mut scores = scores.ok_or(ModelError::NoScores)?;
            for (column, &own) in self.stratum_of_psu[psus].iter().enumerate() {
                let (stratum, count) = (&self.strata[own as usize], &mut counts[own as usize]);
                let (score, mean) = (
                    scores.col_as_slice_mut(column),
                    means.col_as_slice_mut(own as usize),
                );
                *count += 1;
                add_multiple(score, -1.0, mean);
                add_multiple(mean, (*count as f64).recip(), score);
                // A lonely PSU is taken about the grand mean, which is zero at the maximum.
                let share = if stratum.psus == 1 {
                    1.0
                } else {
                    1.0 - (*count as f64).recip()
                };
                let unit = (share * self.factor(stratum)).sqrt();
                score.iter_mut().for_each(|x| *x *= unit);
            }
            filling += product(scores.as_ref(), scores.transpose());
        }
        Ok(filling)
    }
}

impl Variance for SurveyDesign {
    fn name(&self) -> &str {
        &self.name
    }

    fn spread(&self, at: &AtMaximum<'_, '_>) -> Result<Spread, Error> {
        require_matrices(at.point().len(), 0)?;
        let filling = at.problem().space.hessian(self.filling(at)?);
        Ok(Spread {
            shortfall: Shortfall::of(at, self.clusters(), small_sample_factor)?,
            ..around(at, filling.as_ref())?.with_df(self.df() as f64)
        })
    }
}
