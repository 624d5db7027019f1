//! Wald's test: chi-squared, F under a survey's design, or pooled over imputations.

use super::super::chi_squared::{upper_tail, upper_tail_of_f};
use super::hypothesis::Restriction;
use super::metric::Metric;
use super::{Test, TestKind};
use crate::vector::length;
use crate::warning::listed;
use crate::{Estimate, InferenceError};

/// A function's value in each data set, with its gradient times the root of that set's covariance.
type Spreads = Vec<(f64, Vec<f64>)>;

impl Estimate {
    /// The estimate of each imputation, or else this one.
    fn each_set(&self) -> &[Estimate] {
        match self.sets.is_empty() {
            true => std::slice::from_ref(self),
            false => &self.sets,
        }
    }

    pub(super) fn wald_test(
        &self,
        restrictions: &[Restriction<'_>],
    ) -> Result<Test, InferenceError> {
        let count = restrictions.len();
        let fewest = self
            .covariance()
            .clusters
            .iter()
            .map(|&(_, count)| count)
            .min();
        if let Some(clusters) = fewest.filter(|&clusters| clusters <= count) {
            return Err(InferenceError::TooFewClusters { count, clusters });
        }
        let (mut spreads, mut floors) = (vec![Spreads::new(); count], vec![0.0; count]);
        for set in self.each_set() {
            let expand = |own: &Restriction<'_>| set.expand(own.difference, &own.text);
            let expansions: Vec<_> = restrictions.iter().map(expand).collect::<Result<_, _>>()?;
            if set.withholds_jointly(&Vec::from_iter(
                expansions.iter().map(|own| &own.gradient[..]),
            )) {
                return Err(InferenceError::Withheld {
                    restrictions: listed(restrictions.iter().map(|own| &own.text)),
                    why: self.why_withheld(),
                });
            }
            for (at, expansion) in expansions.into_iter().enumerate() {
                spreads[at].push((expansion.value, expansion.spread));
                floors[at] = expansion.floor.max(floors[at]);
            }
        }
        self.test_spreads(spreads, &floors)
            .map_err(|at| InferenceError::LowRank {
                text: restrictions[at].text.clone(),
            })
    }

    /// Wald's test that some functions of the parameters are all zero, given each one's value and
    /// gradient, or those in each imputation. There is none if a standard error is withheld, or if
    /// one function is all but a combination of the others.
    pub fn wald_along(&self, functions: &[Vec<(f64, Vec<f64>)>]) -> Option<Test> {
        const INDEPENDENT: f64 = 1e-3;
        let mut spreads = vec![Spreads::new(); functions.len()];
        for (index, set) in self.each_set().iter().enumerate() {
            let own: Vec<_> = functions
                .iter()
                .map(|each| each.get(index))
                .collect::<Option<_>>()?;
            if set.withholds_jointly(&Vec::from_iter(own.iter().map(|own| &own.1[..]))) {
                return None;
            }
            for (spreads, (value, gradient)) in spreads.iter_mut().zip(own) {
                spreads.push((*value, set.root.spread_along(gradient)));
            }
        }
        let floors = Vec::from_iter(spreads.iter().map(|each| INDEPENDENT * length(&each[0].1)));
        let test = self.test_spreads(spreads, &floors).ok();
        test.filter(|test| test.statistic.is_finite())
    }

    /// The test, or the position of a function that adds less than its floor to the earlier ones.
    fn test_spreads(&self, functions: Vec<Spreads>, floors: &[f64]) -> Result<Test, usize> {
        let (df, sets) = (functions.len(), self.each_set().len() as f64);
        // The mean covariance has the sets' roots side by side as its own.
        let spread = |each: &Spreads| {
            Vec::from_iter(each.iter().flat_map(|own| &own.1).map(|x| x / sets.sqrt()))
        };
        let within = Metric::of(functions.iter().map(spread).collect(), floors)?;
        let squared = |values: &[f64]| within.squared_length(values);
        let of_set = |set: usize| Vec::from_iter(functions.iter().map(|each| each[set].0));
        let (wald, denominator_df) = match self.sets.len() {
            0 => (squared(&of_set(0)), self.covariance.df),
            count => self.pooled_wald(&Vec::from_iter((0..count).map(of_set)), squared),
        };
        let is_f = denominator_df.is_some() || !self.sets.is_empty();
        Ok(Test {
            test: TestKind::Wald,
            statistic: if is_f { wald / df as f64 } else { wald },
            df,
            denominator_df: denominator_df.or(is_f.then_some(f64::INFINITY)),
            p_value: match denominator_df {
                Some(denominator) => upper_tail_of_f(wald, df, denominator),
                None => upper_tail(wald, df),
            },
            information: None,
        })
    }
}
