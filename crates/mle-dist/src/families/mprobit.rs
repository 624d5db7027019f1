use std::iter::repeat_n;
use std::sync::OnceLock;

use mle_expr::setting::DRAWS;
use mle_expr::{Input, evaluate};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::category::{all_but_base, pick, with_base};
use super::ghk::{self, Condition};
use super::{Clogit, utility};
use crate::law::{Categorical, Law};
use crate::{
    Equation, Error, Expr, Family, Graph, Implied, Manual, Natural, Point, Regressors, Requirement,
    ResponseKind, Row, Sample, Shape, Simulation, Start,
};

/// Multinomial probit: the alternative of highest utility is chosen, where the utilities' errors
/// are normal and may be correlated.
///
/// A row is one chooser. The errors' differences from the base's have the covariance `L L'`, where
/// `L` is lower triangular and starts with a one. The equation `cholesky` holds its other entries
/// by rows, those on the diagonal as logs. Probabilities are simulated as the shape says.
#[derive(Clone, Copy, Debug)]
pub struct Mprobit;

impl Mprobit {
    /// The most alternatives. Their covariance then has 189 parameters.
    pub const MAX_ALTERNATIVES: usize = 20;
}

/// The row and column of each entry of `L` that is a parameter.
fn free_entries(shape: &Shape) -> impl Iterator<Item = (usize, usize)> + use<> {
    (1..shape.outcomes.len().saturating_sub(1)).flat_map(|i| (0..=i).map(move |j| (i, j)))
}

/// The parameters of `L` for errors that are independent and alike, whose differences have
/// correlations of a half.
fn independent_errors(shape: &Shape) -> impl Iterator<Item = f64> {
    free_entries(shape).map(|(i, j)| match (j + 1) as f64 {
        k if i == j => 0.5 * (0.5 + 0.5 / k).ln(),
        k => (2.0 * k * (k + 1.0)).sqrt().recip(),
    })
}

/// The rows of `L`, from a list that ends with its parameters.
fn root<'g>(graph: &'g Graph, shape: &Shape, values: &[Expr<'g>]) -> Vec<Vec<Expr<'g>>> {
    let size = shape.outcomes.len() - 1;
    let mut root = vec![vec![graph.constant(0.0); size]; size];
    root[0][0] = graph.constant(1.0);
    let own = &values[values.len() - free_entries(shape).count()..];
    for ((i, j), &value) in free_entries(shape).zip(own) {
        root[i][j] = if i == j { value.exp() } else { value };
    }
    root
}

/// For each independent normal, its multiple in each alternative's error.
fn loadings<'g>(row: &Row<'g>) -> Vec<Vec<Expr<'g>>> {
    let shape = row.shape();
    let count = utility::predictors(shape) + free_entries(shape).count();
    let root = root(row.graph(), shape, &row.all_predictors()[..count]);
    let column = |j| root.iter().map(|entries| entries[j]).collect::<Vec<_>>();
    (0..root.len())
        .map(|j| with_base(shape, &column(j), row.constant(0.0)))
        .collect()
}

/// The value of the `k`th alternative other than the `choice`.
pub(super) fn rival<'g>(choice: Expr<'g>, k: usize, values: &[Expr<'g>]) -> Expr<'g> {
    choice.gt(k as f64).select(values[k], values[k + 1])
}

/// The conditions that `choice` beats each rival in the choice set.
pub(super) fn conditions<'g>(row: &Row<'g>, choice: Expr<'g>) -> Vec<Condition<'g>> {
    let utilities: Vec<_> = utility::of(row.shape(), row.all_predictors()).collect();
    let (loadings, offered) = (loadings(row), utility::choice_set(row));
    let condition = |k: usize| {
        let lead = |values: &Vec<Expr<'g>>| rival(choice, k, values) - pick(choice, values);
        Condition {
            loadings: loadings.iter().map(lead).collect(),
            bound: -lead(&utilities),
            applies: rival(choice, k, &offered),
        }
    };
    (0..loadings.len()).map(condition).collect()
}

fn log_probability<'g>(row: &Row<'g>, choice: Expr<'g>) -> Expr<'g> {
    ghk::log_probability(conditions(row, choice), row.shape().simulation)
}

/// Each probability is simulated apart, so they are scaled to sum to one.
fn probabilities<'g>(row: &Row<'g>) -> Vec<Expr<'g>> {
    let simulated = |(j, offered): (usize, Expr<'g>)| {
        let log = log_probability(row, row.constant(j as f64));
        // The log of a probability that has underflowed has no derivative.
        (offered & log.gt(f64::MIN_POSITIVE.ln())).select(log.exp(), 0.0)
    };
    let choice_set = utility::choice_set(row).into_iter().enumerate();
    let simulated: Vec<_> = choice_set.map(simulated).collect();
    let total = row.graph().sum(simulated.iter().copied());
    simulated.into_iter().map(|share| share / total).collect()
}

impl Family for Mprobit {
    fn name(&self) -> &str {
        "mprobit"
    }

    fn manual(&self) -> Manual {
        Manual {
            summary: "a choice among alternatives with correlated errors (multinomial probit)",
            model: "the highest v_j + e_j is chosen, with v as in clogit; the differences e_j - e_base are normal with covariance L L', where L[1, 1] = 1 and `cholesky` holds the rest of L",
            example: r#""chosen ~ cost + time | income" fixtures/commute.csv {id} person {alt} mode"#,
        }
    }

    fn response(&self) -> ResponseKind {
        ResponseKind::Choice
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn check(&self, shape: &Shape) -> Result<(), Error> {
        let (count, most) = (shape.outcomes.len(), Self::MAX_ALTERNATIVES);
        let needed = if count > most {
            format!(
                "at most {most} alternatives, and there are {count}; merge some, or fit `clogit`"
            )
        } else if !(1..=Simulation::MAX_DRAWS).contains(&shape.simulation.draws) {
            format!("{DRAWS} from 1 to {}", Simulation::MAX_DRAWS)
        } else {
            return utility::check(self, shape);
        };
        Err(Error::needs(self.name(), needed))
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        let names: Vec<_> = all_but_base(shape).collect();
        let terms = free_entries(shape).map(|(i, j)| match format!("{}:{}", names[i], names[j]) {
            entry if i == j => format!("log({entry})"),
            entry => entry,
        });
        let mut equations = utility::equations(shape);
        equations.push(Equation::new(
            "cholesky",
            Regressors::Scalars(terms.collect()),
        ));
        equations
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        log_probability(row, row.response())
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        utility::support(row)
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        utility::informs(row, predictor)
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<crate::Margin<'g>> {
        match self.has_second_derivatives(row.shape()) {
            true => utility::margins(row),
            false => Vec::new(),
        }
    }

    fn hessian(&self, sample: &Sample<'_>, parameters: &[f64]) -> Option<faer::Mat<f64>> {
        /// With fewer alternatives the expression is quicker.
        const FEWEST: usize = 6;
        (sample.shape().outcomes.len() >= FEWEST)
            .then(|| super::ghk_hessian::of(sample, parameters))
    }

    fn has_second_derivatives(&self, shape: &Shape) -> bool {
        shape.outcomes.len() <= ghk::MOST_WRITTEN + 1
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        let utilities = repeat_n(0.0, utility::predictors(row.shape()));
        let levels = utilities.chain(independent_errors(row.shape()));
        levels.map(Start::At).collect()
    }

    /// A conditional logit, with the covariance tied to its start. Where the utilities explain
    /// nothing the covariance is not identified, and a climb from there can go anywhere.
    fn rough_log_density<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        /// About the ratio of a logit's coefficients to a probit's.
        const LOGIT_SCALE: f64 = 1.65;
        let (utilities, entries) = row
            .all_predictors()
            .split_at(utility::predictors(row.shape()));
        let scaled: Vec<_> = utilities.iter().map(|&part| LOGIT_SCALE * part).collect();
        let strays = entries.iter().zip(independent_errors(row.shape()));
        let tether = row
            .graph()
            .sum(strays.map(|(&entry, start)| (entry - start).square()));
        Some(Clogit.log_density(&row.with_predictors(&scaled)) - tether)
    }

    fn probabilities<'g>(&self, row: &Row<'g>) -> Option<Vec<Expr<'g>>> {
        Some(probabilities(row))
    }

    fn implied<'g>(&self, shape: &Shape, parameters: &[Expr<'g>]) -> Vec<Implied<'g>> {
        let Some(graph) = parameters.first().map(|first| first.graph()) else {
            return Vec::new();
        };
        let (root, base) = (root(graph, shape, parameters), &shape.outcomes[shape.base]);
        let names: Vec<_> = all_but_base(shape)
            .map(|name| format!("{name} - {base}"))
            .collect();
        let covariance =
            |i: usize, j: usize| graph.sum(root[i].iter().zip(&root[j]).map(|(&a, &b)| a * b));
        let deviations = (1..root.len()).map(|i| Implied {
            of: names[i].clone(),
            unbounded: 0.5 * covariance(i, i).ln(),
            natural: Natural {
                name: "sd",
                transform: f64::exp,
            },
        });
        let correlations = free_entries(shape).filter(|(i, j)| i != j).map(|(i, j)| {
            let rho = covariance(i, j) / (covariance(i, i) * covariance(j, j)).sqrt();
            Implied {
                of: format!("{}, {}", names[j], names[i]),
                unbounded: 0.5 * (rho.ln_1p() - (-rho).ln_1p()),
                natural: Natural {
                    name: "cor",
                    transform: f64::tanh,
                },
            }
        });
        deviations.chain(correlations).collect()
    }

    fn law(&self, at: &Point<'_>) -> Option<Box<dyn Law>> {
        Some(Box::new(HighestUtility {
            utilities: utility::at(at),
            shape: at.shape.clone(),
            predictors: at.all_predictors.to_vec(),
            columns: at.columns.to_vec(),
            shares: OnceLock::new(),
        }))
    }
}

/// The law of the choice. A draw is exact and cheap, so probabilities are simulated only if asked for.
struct HighestUtility {
    utilities: Vec<f64>,
    shape: Shape,
    predictors: Vec<f64>,
    columns: Vec<f64>,
    shares: OnceLock<Categorical>,
}

impl HighestUtility {
    fn shares(&self) -> &Categorical {
        self.shares.get_or_init(|| {
            let graph = Graph::new();
            let shares = probabilities(&Row::new(&graph, &self.shape, self.predictors.len()));
            let inputs = self.predictors.iter().chain(&self.columns);
            let inputs: Vec<_> = inputs.map(|&value| Input::Scalar(value)).collect();
            Categorical {
                probabilities: evaluate(&shares, &inputs, 1).concat(),
            }
        })
    }
}

impl Law for HighestUtility {
    fn cdf(&self, y: f64) -> f64 {
        self.shares().cdf(y)
    }

    fn below(&self, y: f64) -> f64 {
        self.shares().below(y)
    }

    fn quantile(&self, p: f64) -> f64 {
        self.shares().quantile(p)
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let count = self.utilities.len();
        let normals: Vec<f64> = (1..count).map(|_| rng.sample(StandardNormal)).collect();
        let mut errors = vec![0.0; count - 1];
        errors[0] = normals[0];
        for ((i, j), &value) in
            free_entries(&self.shape).zip(&self.predictors[utility::predictors(&self.shape)..])
        {
            errors[i] += normals[j] * if i == j { value.exp() } else { value };
        }
        errors.insert(self.shape.base, 0.0);
        let utility = |&j: &usize| self.utilities[j] + errors[j];
        let best = (0..count).max_by(|a, b| utility(a).total_cmp(&utility(b)));
        best.map_or(f64::NAN, |best| best as f64)
    }
}
