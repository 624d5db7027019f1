//! What a limit means, in the user's words.

use mle_dist::Parameter;

use super::{Course, Limit};
use crate::likelihood::LogLikelihood;
use crate::names::short_name;
use crate::warning::listed;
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
            let message = format!(
                "separation: the likelihood keeps rising as {}, because in {} an outcome can be predicted, or ruled out, with certainty. \
                 The other estimates are those of the limit. {}",
                courses(&separated),
                self.rows_moved(parameters),
                advice(likelihood),
            );
            warnings.push(Warning::new(WarningCode::Separation, message));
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
            warnings.push(Warning::new(WarningCode::Boundary, message));
        }
        warnings
    }

    fn rows_moved(&self, parameters: &[Parameter]) -> String {
        let at_boundary = self.terms(parameters, |reason, _| reason == Omission::Boundary);
        match self.rows {
            _ if !at_boundary.is_empty() => "some rows".to_owned(),
            1 => "1 row".to_owned(),
            rows => format!("{rows} rows"),
        }
    }

    /// The error for a limit that leaves no term with an estimate.
    pub(in crate::estimate) fn leaves_nothing(&self, likelihood: &dyn LogLikelihood) -> NoEstimate {
        let parameters = likelihood.parameters();
        NoEstimate::Separation {
            courses: courses(&self.terms(parameters, |_, _| true)),
            rows: self.rows_moved(parameters),
            advice: advice(likelihood),
        }
    }
}

impl Estimate {
    pub(crate) fn undetermined(&self) -> NoEstimate {
        let positions = (0..self.parameters.len()).filter(|&at| self.course(at).is_some());
        NoEstimate::Undetermined {
            terms: listed(positions.map(|position| short_name(&self.parameters, position))),
        }
    }
}

/// A clause such as "`a` goes to +Inf and `b` and `c` go to -Inf".
pub(in crate::estimate) fn courses(terms: &[(String, Course)]) -> String {
    let clause = |course| {
        let own = terms.iter().filter(|term| term.1 == course);
        let names: Vec<_> = own.map(|term| &term.0).collect();
        let verb = match (course, names.len()) {
            (_, 0) => return None,
            (Course::Undetermined, 1) => "is left",
            (Course::Undetermined, _) => "are left",
            (_, 1) => "goes to",
            _ => "go to",
        };
        Some(format!("{} {verb} {course}", listed(names)))
    };
    let clauses = [Course::Up, Course::Down, Course::Undetermined].map(clause);
    let clauses: Vec<_> = clauses.into_iter().flatten().collect();
    clauses.join(" and ")
}

fn advice(likelihood: &dyn LogLikelihood) -> &'static str {
    match likelihood.row_sum().is_some_and(|rows| rows.is_binary()) {
        true => {
            "Check that the response varies; drop a term, merge rare levels, or use --firth for finite estimates"
        }
        false => {
            "Check that the response varies; drop a term or merge rare levels (binary models also have --firth)"
        }
    }
}
