//! Parameters by name, as users type them in constraints, starts and hypotheses.

use std::collections::HashMap;

use mle_dist::Parameter;
use mle_expr::syntax::Syntax;
use mle_expr::{Expr, Graph};

use crate::Error;
use crate::random::Component;

/// Every spelling of a model's parameters.
///
/// `[equation]term` always works. A bare term means the first equation's, or the only one of that
/// name. An equation's own name means its parameter, if it has just one.
#[derive(Clone, Debug)]
pub struct Names {
    spellings: Vec<String>,
    positions: HashMap<String, usize>,
    components: Vec<Component>,
    /// Spellings that stand for numbers.
    held: HashMap<String, f64>,
    tangents: Vec<Tangent>,
}

/// A parameter on its natural scale, to first order around its estimate.
#[derive(Clone, Debug)]
pub(crate) struct Tangent {
    pub name: String,
    pub position: usize,
    pub at: f64,
    pub value: f64,
    pub slope: f64,
}

impl Names {
    /// The spellings of these parameters.
    pub fn of(parameters: &[Parameter]) -> Self {
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for name in parameters
            .iter()
            .flat_map(|parameter| [&parameter.term, &parameter.equation])
        {
            *uses.entry(name).or_default() += 1;
        }
        let mut names = Self {
            spellings: Vec::new(),
            positions: HashMap::new(),
            components: Vec::new(),
            tangents: Vec::new(),
            held: HashMap::new(),
        };
        for (position, parameter) in parameters.iter().enumerate() {
            names.add(parameter.to_string(), position);
            if parameter.equation == parameters[0].equation || uses[parameter.term.as_str()] == 1 {
                names.add(parameter.term.clone(), position);
            }
            if uses[parameter.equation.as_str()] == 1 {
                names.add(parameter.equation.clone(), position);
            }
        }
        names
    }

    /// The same, with the standard deviations and correlations of random effects.
    pub(crate) fn with(mut self, components: Vec<Component>) -> Self {
        for component in &components {
            for spelling in component.spellings.iter().cloned() {
                match component.parameter() {
                    Some(position) => self.add(spelling, position),
                    None => self.spellings.push(spelling),
                }
            }
        }
        Self { components, ..self }
    }

    /// The same, with natural scales such as `sigma`, unless a parameter has that name. They serve
    /// only the delta method.
    pub(crate) fn with_tangents(mut self, mut tangents: Vec<Tangent>) -> Self {
        tangents.retain(|own| !self.spellings.contains(&own.name));
        self.spellings
            .extend(tangents.iter().map(|own| own.name.clone()));
        Self { tangents, ..self }
    }

    /// The variance components that a text names.
    pub(crate) fn components_in(&self, text: &str) -> Vec<&Component> {
        let sides = Syntax::parse_equations(text, &self.spellings)
            .map(|own| own.into_iter().flat_map(|(a, b)| [a, b]).collect());
        let sides: Vec<_> = sides
            .unwrap_or_else(|_| Vec::from_iter(Syntax::parse_with_names(text, &self.spellings)));
        (sides.iter().flat_map(Syntax::names))
            .filter_map(|name| self.component(name))
            .collect()
    }

    /// The same names, with one component standing for a number.
    pub(crate) fn with_value(&self, component: &Component, value: f64) -> Self {
        let held = component.spellings.iter().map(|own| (own.clone(), value));
        Self {
            held: held.collect(),
            ..self.clone()
        }
    }

    pub(crate) fn component(&self, name: &str) -> Option<&Component> {
        (self.components.iter()).find(|own| own.spellings.iter().any(|own| own == name))
    }

    fn add(&mut self, spelling: String, position: usize) {
        self.positions.insert(spelling.clone(), position);
        self.spellings.push(spelling);
    }

    /// The position of the one parameter that `text` names.
    pub fn position(&self, text: &str) -> Result<usize, Error> {
        self.position_of(&Syntax::parse_with_names(text, &self.spellings)?)
    }

    /// A function of the parameters, whose inputs are their positions.
    pub fn expression<'g>(&self, text: &str, graph: &'g Graph) -> Result<Expr<'g>, Error> {
        self.translate(&Syntax::parse_with_names(text, &self.spellings)?, graph)
    }

    /// Each equation of `a = b, c = 1` as its text and as its left side minus its right.
    pub fn equations<'g>(
        &self,
        text: &str,
        graph: &'g Graph,
    ) -> Result<Vec<(String, Expr<'g>)>, Error> {
        let difference = |(left, right): &(Syntax, Syntax)| {
            Ok((
                format!("{} = {}", left.text(), right.text()),
                self.translate(left, graph)? - self.translate(right, graph)?,
            ))
        };
        Syntax::parse_equations(text, &self.spellings)?
            .iter()
            .map(difference)
            .collect()
    }

    /// Each of `a = 1, b = log(2)` as a position and a number.
    pub(crate) fn assignments(&self, text: &str) -> Result<Vec<(usize, f64)>, Error> {
        let graph = Graph::new();
        let assign = |(left, right): &(Syntax, Syntax)| {
            let value =
                Some(self.translate(right, &graph)?).filter(|value| value.inputs().is_empty());
            let number = value
                .map(|value| value.at(&[]))
                .filter(|number| number.is_finite());
            Ok((
                self.position_of(left)?,
                number.ok_or_else(|| Error::misplaced(right, "a finite number"))?,
            ))
        };
        Syntax::parse_equations(text, &self.spellings)?
            .iter()
            .map(assign)
            .collect()
    }

    fn position_of(&self, syntax: &Syntax) -> Result<usize, Error> {
        self.translate(syntax, &Graph::new())?;
        let position = syntax.as_name().and_then(|name| self.positions.get(name));
        position
            .copied()
            .ok_or_else(|| Error::misplaced(syntax, "the name of one parameter"))
    }

    fn translate<'g>(&self, syntax: &Syntax, graph: &'g Graph) -> Result<Expr<'g>, Error> {
        let translated = syntax.to_expr(graph, &mut |name| {
            if let Some(own) = self.tangents.iter().find(|own| own.name == name) {
                return Some(own.value + own.slope * (graph.input(own.position) - own.at));
            }
            let held = self.held.get(name).map(|&own| graph.constant(own));
            let parameter = held.or_else(|| Some(graph.input(*self.positions.get(name)?)));
            parameter.or_else(|| Some(self.component(name)?.value(graph)))
        });
        Ok(translated.map_err(|error| error.suggest_from(&self.spellings))?)
    }
}

/// The shortest name that means `parameter` whatever the other equations hold.
pub fn short_name(parameters: &[Parameter], position: usize) -> String {
    let parameter = &parameters[position];
    if parameter.equation == parameters[0].equation {
        parameter.term.clone()
    } else {
        parameter.to_string()
    }
}
