//! A hypothesis as it is written, and the independent restrictions that it stands for.

use std::collections::HashSet;

use mle_dist::{Equation, Regressors};
use mle_expr::{Expr, Graph, nearest};

use crate::estimate::space::{Dependent, Linear, Space};
use crate::names::short_name;
use crate::warning::listed;
use crate::{Error, Estimate, InferenceError, Layout, ModelError, Status, Warning, WarningCode};

/// Restrictions to be tested together. Text such as `"a = 0, b = 2*c"` converts into one.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Hypothesis {
    equations: Vec<String>,
    terms: Vec<String>,
}

impl Hypothesis {
    /// That a variable, factor or term has no effect: every coefficient that it enters is zero, in
    /// all equations or, as in `[zero]age`, in one.
    pub fn term(name: impl Into<String>) -> Self {
        Self {
            equations: Vec::new(),
            terms: vec![name.into()],
        }
    }

    pub(super) fn equations(&self) -> &[String] {
        &self.equations
    }

    pub(super) fn has_terms(&self) -> bool {
        !self.terms.is_empty()
    }

    /// This hypothesis and another.
    pub fn and(mut self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.equations.extend(other.equations);
        self.terms.extend(other.terms);
        self
    }
}

impl From<String> for Hypothesis {
    fn from(equations: String) -> Self {
        equations.as_str().into()
    }
}

impl From<&String> for Hypothesis {
    fn from(equations: &String) -> Self {
        equations.as_str().into()
    }
}

impl From<&str> for Hypothesis {
    fn from(equations: &str) -> Self {
        Self {
            equations: vec![equations.to_owned()],
            terms: Vec::new(),
        }
    }
}

/// The restriction that a function of the parameters is zero.
#[derive(Clone, Debug)]
pub(super) struct Restriction<'g> {
    pub(super) text: String,
    /// The left side minus the right.
    pub(super) difference: Expr<'g>,
    /// The same with its denominators cleared. A search for `a/b = 2` could not cross `b = 0`, where
    /// one for `a - 2*b = 0` sees nothing special.
    pub(super) cleared: Expr<'g>,
    /// A parameter in it whose estimate is infinite.
    pub(super) infinite: Option<String>,
}

impl Hypothesis {
    /// The restrictions, if none of them follows from or contradicts the others.
    pub(super) fn restrictions<'g>(
        &self,
        estimate: &Estimate,
        terms: Option<(&Layout, &[Equation])>,
        graph: &'g Graph,
        warnings: &mut Vec<Warning>,
    ) -> Result<Vec<Restriction<'g>>, Error> {
        let (names, parameters) = (estimate.names(), estimate.parameters());
        let mut kept = Independent {
            estimate,
            space: estimate.free_space(),
            restrictions: Vec::new(),
            all_linear: true,
        };
        for equations in &self.equations {
            for (text, difference) in names.equations(equations, graph)? {
                kept.add(text, difference)?;
            }
        }
        let written = kept.restrictions.iter();
        let involved: Vec<_> = written.flat_map(|each| each.difference.inputs()).collect();
        let related = estimate.collinear_with(&involved);
        if !related.is_empty() {
            let message = format!(
                "this tests {} with the collinear {} held at zero, and would mean something else if another term were omitted instead",
                listed(kept.restrictions.iter().map(|each| &each.text)),
                listed(&related)
            );
            warnings.push(Warning::new(WarningCode::Collinear, message).terms(&related));
        }

        let mut positions = Vec::new();
        for name in &self.terms {
            positions.extend(positions_of(name, estimate, terms)?);
        }
        let mut seen = HashSet::new();
        positions.retain(|&position| seen.insert(position));
        let (testable, related) = (
            estimate.testable(&positions),
            estimate.collinear_with(&positions),
        );
        for combination in &testable {
            let parts = (combination.iter()).map(|&(at, multiple)| graph.input(at) * multiple);
            match kept.add(estimate.written(combination), graph.sum(parts)) {
                // Terms may overlap the equations, and constraints may tie their coefficients.
                Err(Error::Inference(InferenceError::Redundant { .. })) => {}
                added => added?,
            }
        }
        let terms = listed(&self.terms);
        if testable.is_empty() && !related.is_empty() {
            let omitted = listed(&related);
            return Err(InferenceError::Absorbed { terms, omitted }.into());
        } else if let (None, Some(&first)) = (testable.first(), positions.first()) {
            estimate.check_estimated(first)?;
        } else if testable.len() < positions.len() {
            let is_fixed = |&&position: &&usize| estimate.status()[position] == Status::Fixed;
            let fixed = positions.iter().filter(is_fixed);
            let causes = Vec::from_iter(fixed.map(|&at| short_name(parameters, at)).chain(related));
            let message = format!(
                "the test of {terms} has {} restrictions for {} coefficients, because of what is fixed or collinear: {}",
                testable.len(),
                positions.len(),
                listed(&causes)
            );
            let warning = Warning::new(WarningCode::Collinear, message).terms(causes);
            warnings.push(warning.share(testable.len(), positions.len()));
        }
        Ok(kept.restrictions)
    }
}

/// Restrictions that are independent of each other and of the model's constraints. They are checked
/// by elimination, which compares each multiple only with its own parts and so does not mind units.
struct Independent<'e, 'g> {
    estimate: &'e Estimate,
    space: Space,
    restrictions: Vec<Restriction<'g>>,
    all_linear: bool,
}

impl<'g> Independent<'_, 'g> {
    fn add(&mut self, text: String, difference: Expr<'g>) -> Result<(), Error> {
        let values = self.estimate.values();
        let mut infinite = None;
        for position in difference.inputs() {
            self.estimate.check_free(position)?;
            if self.estimate.course(position).is_some() {
                infinite = Some(short_name(self.estimate.parameters(), position));
            }
        }
        let earlier = self.restrictions.iter().map(|each| &each.infinite);
        if let Some(term) = earlier.chain([&infinite]).flatten().next()
            && !(self.all_linear && difference.is_linear())
        {
            return Err(InferenceError::Infinite { term: term.clone() }.into());
        }
        self.estimate.expand(difference, &text)?;
        let slopes = Linear::tangent(difference, values).multiples;
        if slopes.iter().all(|&slope| slope == 0.0) {
            return Err(InferenceError::Constant { text }.into());
        }
        let cleared = difference.numerator();
        let linear = Linear::exactly(cleared, values.len());
        self.all_linear &= linear.is_some();
        let tangent = linear.unwrap_or_else(|| Linear::tangent(cleared, values));
        match self.space.restrict(tangent, |_| 1.0) {
            Ok(()) => self.restrictions.push(Restriction {
                text,
                difference,
                cleared,
                infinite,
            }),
            Err(_) if cleared.inputs().is_empty() => {
                return Err(InferenceError::Unattainable {
                    restrictions: listed([text]),
                }
                .into());
            }
            Err(Dependent::Redundant) => {
                return Err(InferenceError::Redundant { restriction: text }.into());
            }
            Err(_) if self.all_linear => {
                return Err(ModelError::Contradiction { constraint: text }.into());
            }
            Err(_) => return Err(InferenceError::Overlapping { restriction: text }.into()),
        }
        Ok(())
    }
}

/// The parameters, at least one, that a variable or term enters.
fn positions_of(
    written: &str,
    estimate: &Estimate,
    terms: Option<(&Layout, &[Equation])>,
) -> Result<Vec<usize>, InferenceError> {
    let parameters = estimate.parameters();
    let qualified = parameters.iter().find_map(|parameter| {
        let rest = written
            .trim()
            .strip_prefix('[')?
            .strip_prefix(&parameter.equation)?;
        Some((Some(parameter.equation.as_str()), rest.strip_prefix(']')?))
    });
    let (only, name) = qualified.unwrap_or((None, written));
    let name = name.trim();

    let (mut entered, mut known) = (HashSet::new(), Vec::new());
    if let Some((layout, equations)) = terms {
        for equation in equations {
            let Some(recipe) = layout.recipe_of(equation) else {
                continue;
            };
            let columns = recipe.columns_of(name).into_iter();
            for term in columns.map(|column| &recipe.names()[column]) {
                entered.insert((&equation.name, term.clone()));
                if let Regressors::CutPoints(cuts) = &equation.regressors {
                    let slopes = cuts.iter().map(|cut| format!("{cut}:{term}"));
                    entered.extend(slopes.map(|own| (&equation.name, own)));
                }
            }
            known.extend(
                recipe
                    .variables()
                    .iter()
                    .map(|variable| variable.name.as_str()),
            );
        }
    }
    let positions: Vec<_> = (0..parameters.len())
        .filter(|&position| {
            let (equation, term) = (&parameters[position].equation, &parameters[position].term);
            only.is_none_or(|only| only == equation)
                && (term == name || entered.contains(&(equation, term.clone())))
        })
        .collect();
    if positions.is_empty() {
        known.extend(parameters.iter().map(|parameter| parameter.term.as_str()));
        return Err(InferenceError::UnknownTerm {
            name: written.to_owned(),
            nearest: nearest(name, known)
                .filter(|&near| near != name)
                .map(str::to_owned),
        });
    }
    Ok(positions)
}
