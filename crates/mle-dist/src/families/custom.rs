use mle_expr::Graph;
use mle_expr::syntax::{Syntax, SyntaxError};

use crate::{Equation, Error, Expr, Family, Manual, Regressors, ResponseKind, Role, Row, Shape};

/// A log-density given as text, over named equations and [named columns](Role::Named).
#[derive(Clone, Debug)]
pub struct Custom {
    log_density: Syntax,
    equations: Vec<String>,
}

impl Custom {
    /// The family's name.
    pub const NAME: &str = "custom";

    /// The family's entry in the manual.
    pub const MANUAL: Manual = Manual {
        summary: "any likelihood that you can write down",
        model: "one row's log-likelihood, as an expression over columns and the equations named by {eq}",
        example: r#""log_dnorm((lwage - mu)/exp(ls)) - ls" fixtures/mroz.csv {eq} "mu ~ educ" {eq} "ls ~ 1""#,
    };

    /// A family whose `equations` take the sets of regressors in order. Every other name in
    /// `log_density` is a column.
    pub fn new(
        log_density: Syntax,
        equations: impl IntoIterator<Item: Into<String>>,
    ) -> Result<Self, Error> {
        let equations: Vec<String> = equations.into_iter().map(Into::into).collect();
        if equations.is_empty() {
            return Err(Error::NoEquations);
        }
        for (index, name) in equations.iter().enumerate() {
            let refuse = |problem| {
                Err(Error::BadEquation {
                    name: name.clone(),
                    problem,
                })
            };
            if equations[..index].contains(name) {
                return refuse("is given twice");
            } else if !log_density.names().contains(&name.as_str()) {
                return refuse("does not appear in the log-likelihood");
            }
        }
        Ok(Self {
            log_density,
            equations,
        })
    }

    fn translate<'g>(&self, row: &Row<'g>) -> Result<Expr<'g>, SyntaxError> {
        self.log_density.to_expr(row.graph(), &mut |name| match self
            .equations
            .iter()
            .position(|equation| equation == name)
        {
            Some(index) => Some(row.all_predictors()[index]),
            None => row.column(&Role::Named(name.to_owned())),
        })
    }
}

impl Family for Custom {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn manual(&self) -> Manual {
        Self::MANUAL
    }

    fn response(&self) -> ResponseKind {
        ResponseKind::Absent
    }

    fn roles(&self) -> Vec<Role> {
        let names = self.log_density.names().into_iter().map(str::to_owned);
        names
            .filter(|name| !self.equations.contains(name))
            .map(Role::Named)
            .collect()
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        let graph = Graph::new();
        self.translate(&Row::new(&graph, shape, self.equations.len()))?;
        Ok(())
    }

    fn equations(&self, _: &Shape) -> Vec<Equation> {
        self.equations
            .iter()
            .enumerate()
            .map(|(part, name)| Equation::new(name, Regressors::Part(part)))
            .collect()
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        self.translate(row).unwrap_or(row.constant(f64::NAN))
    }
}
