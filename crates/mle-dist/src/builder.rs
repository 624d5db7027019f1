//! Joins a family to its data, checking that they fit together.

use std::sync::Arc;

use crate::engine::Predictor;
use crate::{
    Data, Design, Equation, Error, Family, Likelihood, Parameter, Regressors, ResponseKind, Role,
    Sample, Shape, Simulation, Values,
};

/// Gathers a model's data. [`Likelihood::of`] starts one.
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder<'a> {
    family: Arc<dyn Family>,
    shape: Shape,
    columns: Vec<Data<'a>>,
    /// One design for each part, or one for each alternative where the part holds attributes.
    parts: Vec<Vec<Design<'a>>>,
    selection: Option<Design<'a>>,
    nominal: Option<Design<'a>>,
    membership: Option<Design<'a>>,
    weights: Option<Values<'a>>,
    rows: Option<usize>,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(family: Arc<dyn Family>) -> Self {
        Self {
            family,
            shape: Shape::default(),
            columns: Vec::new(),
            parts: Vec::new(),
            selection: None,
            nominal: None,
            membership: None,
            weights: None,
            rows: None,
        }
    }

    /// Gives the response. A category is its position among the [`outcomes`](Self::outcomes).
    pub fn response(self, values: impl Into<Values<'a>>) -> Self {
        self.column(Role::Response, values.into())
    }

    /// Gives a column, or one number for all rows, in some role.
    pub fn column(mut self, role: Role, data: impl Into<Data<'a>>) -> Self {
        match self.shape.roles.iter().position(|given| *given == role) {
            Some(index) => self.columns[index] = data.into(),
            None => {
                self.shape.roles.push(role);
                self.columns.push(data.into());
            }
        }
        self
    }

    /// Gives the next set of regressors, as the next part of a formula would.
    pub fn regressors(self, design: Design<'a>) -> Self {
        self.attributes(vec![design])
    }

    /// Gives the next set of regressors as the same terms for each alternative.
    pub fn attributes(mut self, designs: Vec<Design<'a>>) -> Self {
        self.parts.push(designs);
        self.shape.parts += 1;
        self
    }

    /// Gives the regressors of a second formula, such as that of selection.
    pub fn selection(self, design: Design<'a>) -> Self {
        Self {
            selection: Some(design),
            ..self
        }
    }

    /// Gives regressors on which each cut point of an ordered model has slopes of its own. The
    /// first is the intercept.
    pub fn nominal(mut self, design: Design<'a>) -> Self {
        (self.nominal, self.shape.nominal) = (Some(design), true);
        self
    }

    /// Gives the regressors of a mixture's shares.
    pub fn membership(mut self, design: Design<'a>) -> Self {
        self.membership = Some(design);
        self
    }

    /// Groups the alternatives of a nested choice.
    pub fn nests(mut self, nests: Vec<crate::Nest>) -> Self {
        self.shape.nests = nests;
        self
    }

    /// Names the categories or alternatives, and gives the position of the base among them.
    pub fn outcomes(mut self, names: impl IntoIterator<Item: Into<String>>, base: usize) -> Self {
        self.shape.outcomes = names.into_iter().map(Into::into).collect();
        self.shape.base = base;
        self
    }

    /// Says that some regressors are [stand-ins](Shape::stand_ins).
    pub fn with_stand_ins(mut self) -> Self {
        self.shape.stand_ins = true;
        self
    }

    /// Says how to simulate probabilities, for a family that must.
    pub fn simulation(mut self, simulation: Simulation) -> Self {
        self.shape.simulation = simulation;
        self
    }

    /// Multiplies each row's log-density.
    pub fn weights(self, weights: impl Into<Values<'a>>) -> Self {
        Self {
            weights: Some(weights.into()),
            ..self
        }
    }

    /// States the number of rows, for a model in which no column does.
    pub fn rows(self, rows: usize) -> Self {
        Self {
            rows: Some(rows),
            ..self
        }
    }

    /// The likelihood, once every value has been checked.
    pub fn build(self) -> Result<Likelihood<'a>, Error> {
        self.check_numbers()?;
        self.build_from_finite()
    }

    /// The likelihood, for a caller who knows that the regressors are finite and the weights are
    /// not negative. It saves one reading of them.
    pub fn build_from_finite(self) -> Result<Likelihood<'a>, Error> {
        let family = Arc::clone(&self.family);
        if family.response() != ResponseKind::Absent && !self.shape.has(&Role::Response) {
            return Err(Error::needs(family.name(), "a response"));
        }
        if family.response() == ResponseKind::Absent {
            family.check(&self.shape)?;
        }
        let (sample, parameters) = self.assemble()?;
        if sample.rows() == 0 {
            return Err(Error::NoRows);
        }
        Likelihood::checked(family, sample, parameters)
    }

    /// The rows alone, with no need for a response and no check of values, as for prediction.
    pub fn sample(self) -> Result<Sample<'a>, Error> {
        Ok(self.assemble()?.0)
    }

    fn designs(&self) -> impl Iterator<Item = &Design<'a>> {
        let others = [&self.selection, &self.nominal, &self.membership];
        self.parts
            .iter()
            .flatten()
            .chain(others.into_iter().flatten())
    }

    fn check_numbers(&self) -> Result<(), Error> {
        let refuse = |what: &str, row: Option<usize>, expected| match row {
            Some(row) => Err(Error::BadValue {
                what: format!("`{what}`"),
                row,
                expected,
            }),
            None => Ok(()),
        };
        for (name, values) in self.designs().flat_map(Design::numbers) {
            refuse(
                name,
                first_where(values, |value| !value.is_finite()),
                "a finite number",
            )?;
        }
        for (name, factor) in self.designs().flat_map(Design::factors) {
            refuse(
                name,
                first_where(&factor.codes, |code| code as usize > factor.width),
                "a code of the factor",
            )?;
        }
        let weights = self.weights.as_deref().unwrap_or_default();
        refuse(
            "weights",
            first_where(weights, |weight| !(weight >= 0.0 && weight.is_finite())),
            "zero or more",
        )
    }

    /// The one length that all columns have.
    fn common_length(&self) -> Result<usize, Error> {
        let columns = self
            .shape
            .roles
            .iter()
            .zip(&self.columns)
            .filter_map(|(role, data)| match data {
                Data::Column(values) => Some((role as &dyn std::fmt::Display, values.len())),
                Data::Scalar(_) => None,
            });
        let numbers = self
            .designs()
            .flat_map(Design::numbers)
            .map(|(name, values)| (name, values.len()));
        let factors = self
            .designs()
            .flat_map(Design::factors)
            .map(|(name, factor)| (name, factor.codes.len()));
        let named: Vec<_> = numbers
            .chain(factors)
            .chain(self.weights.iter().map(|w| ("weights", w.len())))
            .collect();
        let mut rows = self.rows;
        for (what, found) in columns.chain(named.iter().map(|(name, length)| (name as _, *length)))
        {
            let expected = *rows.get_or_insert(found);
            if found != expected {
                return Err(Error::Length {
                    what: what.to_string(),
                    found,
                    expected,
                });
            }
        }
        Ok(rows.unwrap_or(0))
    }

    fn check_shape(&self) -> Result<Vec<Equation>, Error> {
        let (family, accepted) = (self.family.name(), self.family.roles());
        let is_choice = self.family.response() == ResponseKind::Choice;
        let unused = self.shape.roles.iter().find(|role| match role {
            Role::Response => false,
            Role::Available(_) => !is_choice,
            _ => !accepted.contains(role),
        });
        if let Some(role) = unused {
            return Err(Error::UnusedRole {
                family: family.to_owned(),
                role: role.clone(),
            });
        }
        // A log-density that names its own columns needs them for a likelihood, not for prediction.
        if self.family.response() != ResponseKind::Absent {
            self.family.check(&self.shape)?;
        }
        let equations = self.family.equations(&self.shape);
        let most = equations
            .iter()
            .filter_map(Equation::part)
            .max()
            .map_or(0, |last| last + 1);
        if self.shape.parts > most {
            return Err(Error::TooManyParts {
                family: family.to_owned(),
                given: self.shape.parts,
                most,
            });
        }
        Ok(equations)
    }

    /// The designs of an equation, one for each of its predictors.
    fn designs_of(&self, equation: &Equation) -> Result<Vec<Design<'a>>, Error> {
        let written = equation
            .part()
            .and_then(|part| self.parts.get(part))
            .cloned();
        let needs = |needed: &str| Error::needs(self.family.name(), needed);
        Ok(match &equation.regressors {
            Regressors::CutPoints(cuts) if let Some(nominal) = &self.nominal => {
                let design = |cut: &String| {
                    let mut design = nominal.clone();
                    for name in &mut design.names {
                        *name = match name.as_str() {
                            crate::INTERCEPT => cut.clone(),
                            term => format!("{cut}:{term}"),
                        };
                    }
                    design
                };
                cuts.iter().map(design).collect()
            }
            Regressors::Membership => {
                vec![self.membership.clone().unwrap_or_else(Design::intercept)]
            }
            Regressors::Constant => vec![Design::intercept()],
            Regressors::Scalars(names) | Regressors::CutPoints(names) => names
                .iter()
                .map(|name| Design::empty().constant(name))
                .collect(),
            Regressors::Selection => {
                vec![
                    self.selection
                        .clone()
                        .ok_or_else(|| needs("the regressors of its second formula"))?,
                ]
            }
            Regressors::Attributes => written
                .filter(|designs| designs.len() == self.shape.outcomes.len())
                .filter(|designs| {
                    designs
                        .iter()
                        .all(|design| design.names == designs[0].names)
                })
                .ok_or_else(|| needs("the same attributes for each alternative"))?,
            _ if written.as_ref().is_some_and(|designs| designs.len() != 1) => {
                return Err(needs("one design for each part"));
            }
            Regressors::Part(_) => written.unwrap_or_else(|| vec![Design::intercept()]),
            Regressors::PartWithoutIntercept(_) => written.unwrap_or_else(|| vec![Design::empty()]),
        })
    }

    fn assemble(self) -> Result<(Sample<'a>, Vec<Parameter>), Error> {
        let rows = self.common_length()?;
        let (mut predictors, mut parameters) = (Vec::new(), Vec::new());
        for (index, equation) in self.check_shape()?.iter().enumerate() {
            let first = parameters.len();
            for design in self.designs_of(equation)? {
                if equation.regressors == Regressors::Attributes {
                    parameters.truncate(first);
                }
                predictors.push(Predictor::new(&design, index, parameters.len()));
                parameters.extend(design.names.into_iter().map(|term| Parameter {
                    equation: equation.name.clone(),
                    term,
                }));
            }
        }
        let sample = Sample::new(self.shape, rows, predictors, parameters.len(), self.columns);
        Ok((sample.with_weights(self.weights), parameters))
    }
}

/// The first position that is `bad`. Whole stretches are tested at once, which vectorises.
fn first_where<T: Copy>(values: &[T], bad: impl Fn(T) -> bool) -> Option<usize> {
    let any = values
        .chunks(512)
        .any(|stretch| stretch.iter().fold(false, |any, &value| any | bad(value)));
    any.then(|| values.iter().position(|&value| bad(value)))?
}
