//! What a limit means, in the user's words.

use mle_dist::Parameter;

use super::{Course, Limit};
use crate::error::{courses, rows_moved, separation_advice};
use crate::likelihood::LogLikelihood;
use crate::names::short_name;
use crate::{Estimate, NoEstimate, Omission, Warning, WarningCode};

impl Limit {
    /// The names and courses of the parameters that run off for this reason and pass a test.
    fn terms(
        &self,
        parameters: &[Parameter],
        chosen: impl Fn(Omission, &Parameter) -> bool,
    ) -> Vec<(String, Course)> {
        let runoffs = self.runoffs.iter().zip(parameters).enumerate();
        let terms = runoffs.filter_map(|(position, (runoff, parameter))| {
            let runoff = runoff.filter(|runoff| chosen(runoff.reason, parameter))?;
            Some((short_name(parameters, position), runoff.course))
        });
        terms.collect()
    }

    /// A warning for separation, and one for each equation that has reached its boundary.
    pub(in crate::estimate) fn warnings(&self, likelihood: &dyn LogLikelihood) -> Vec<Warning> {
        let (parameters, mut warnings) = (likelihood.parameters(), Vec::new());
        let separated = self.terms(parameters, |reason, _| reason == Omission::Separation);
        if !separated.is_empty() {
            let rows = self.separated_rows(parameters);
            let message = format!(
                "separation: the likelihood keeps rising as {}, because in {} an outcome can be predicted, or ruled out, with certainty. \
                 The other estimates are those of the limit. {}",
                courses(&separated),
                rows_moved(rows),
                separation_advice(is_binary(likelihood))
            );
            let mut warning = Warning::new(WarningCode::Separation, message);
            warning.facts.count = rows;
            warnings.push(warning.terms(separated.iter().map(|term| &term.0)));
        }
        for equation in likelihood.equations() {
            let terms = self.terms(parameters, |reason, parameter| {
                reason == Omission::Boundary && parameter.equation == equation.name
            });
            let Some(boundary) = equation.boundary.filter(|_| !terms.is_empty()) else {
                continue;
            };
            let own = parameters.iter().filter(|p| p.equation == equation.name);
            let extent = match own.count() {
                1 => "",
                _ => "in some or all rows ",
            };
            let message = format!(
                "the likelihood is highest at a boundary, where {}: {extent}{}. \
                 The other estimates are those of that simpler model",
                courses(&terms),
                boundary.meaning,
            );
            warnings.push(
                Warning::new(WarningCode::Boundary, message)
                    .terms(terms.iter().map(|term| &term.0)),
            );
        }
        warnings
    }

    /// The number of rows that separation predicts, unless a boundary moves rows too.
    fn separated_rows(&self, parameters: &[Parameter]) -> Option<usize> {
        let at_boundary = self.terms(parameters, |reason, _| reason == Omission::Boundary);
        at_boundary.is_empty().then_some(self.rows)
    }

    /// The error for a limit that leaves no term with an estimate.
    pub(in crate::estimate) fn leaves_nothing(&self, likelihood: &dyn LogLikelihood) -> NoEstimate {
        let parameters = likelihood.parameters();
        NoEstimate::Separation {
            terms: self.terms(parameters, |_, _| true),
            rows: self.separated_rows(parameters),
            is_binary: is_binary(likelihood),
        }
    }
}

impl Estimate {
    pub(crate) fn undetermined(&self) -> NoEstimate {
        let positions = (0..self.parameters.len()).filter(|&at| self.course(at).is_some());
        NoEstimate::Undetermined {
            terms: positions
                .map(|position| short_name(&self.parameters, position))
                .collect(),
        }
    }
}

fn is_binary(likelihood: &dyn LogLikelihood) -> bool {
    likelihood.row_sum().is_some_and(|rows| rows.is_binary())
}
