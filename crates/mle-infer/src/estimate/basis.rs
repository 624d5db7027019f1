//! A well-conditioned basis for the regressors, and the verdict on collinearity.
//!
//! Newton's method does not mind units, but it squares the condition number of the design. So a
//! column that earlier ones nearly explain is replaced by what they leave of it. Cross products
//! can only suggest that combination; it is then formed from the data in twice the precision and
//! refined, which tells a relative pivot of 1e-10 from one of zero.

use mle_dist::{Combination, Likelihood, Order, Regressors, Sample};
use mle_expr::Graph;
use mle_optim::linalg::{Cholesky, Symmetric};

use super::compact;
use super::regressions::Regressions;
use crate::vector::unit;
use crate::{Error, NoEstimate};

/// A combination this small beside its parts is their rounding error: the columns are collinear.
const ROUNDING: f64 = 1e-13;
/// A squared pivot below this is lost in the rounding of the cross products.
const UNRESOLVED: f64 = 1e-10;
/// Each round gains at least five digits on the first unsettled column.
const MOST_ROUNDS: usize = 100;

/// The map from working parameters, in which the model is fitted, to the user's.
#[derive(Clone, Debug)]
pub(crate) struct Basis {
    /// The replaced columns, in order of parameter.
    changes: Vec<Combination>,
    /// The cut points, which take up the constant part of a replaced column.
    cuts: Vec<usize>,
    /// Whether each working column is zero, because earlier columns explain its own.
    pub(crate) collinear: Vec<bool>,
    /// The lengths of the user's columns.
    lengths: Vec<f64>,
    /// The cross products of the working columns.
    pub(crate) gram: Symmetric,
}

impl Basis {
    /// The basis for a likelihood's columns.
    pub(crate) fn of(likelihood: &Likelihood<'_>) -> Result<Self, Error> {
        let (sample, equations) = (likelihood.sample(), likelihood.equations());
        let is_cut = |&predictor: &usize| {
            matches!(
                equations[sample.equation_of(predictor)].regressors,
                Regressors::CutPoints(_)
            )
        };
        let cuts: Vec<_> = (0..sample.predictors())
            .filter(is_cut)
            .filter_map(|predictor| sample.intercept_of(predictor))
            .collect();
        let count = sample.parameters();
        // Cut points act as an intercept of the first equation, so the search is given one.
        let (searched, order) = if cuts.is_empty() {
            (sample.clone(), (0..count).collect())
        } else {
            (
                sample.clone().with_intercept(0),
                [count].into_iter().chain(0..count).collect(),
            )
        };
        // Replacing a column costs time on every pass, so large data settle for 11 digits.
        let is_large = sample.rows() > 10_000;
        let least_pivot = if is_large { 1e-5 } else { 1e-3 };
        let mut search = Search::new(likelihood, searched, order, least_pivot)?;
        for _ in 0..MOST_ROUNDS {
            if !search.refine() {
                break;
            }
            search.measure();
        }
        if is_large && search.prune() {
            search.measure();
        }

        let changes = search
            .columns
            .iter()
            .enumerate()
            .filter_map(|(parameter, column)| {
                let column = column.as_ref()?;
                Some(Combination {
                    parameter,
                    multiples: Some(column[..count].into()),
                    shift: column.get(count).copied().unwrap_or(0.0),
                })
            });
        Ok(Self {
            changes: changes.collect(),
            cuts,
            collinear: search.collinear[..count].to_vec(),
            lengths: search.lengths,
            gram: search.gram,
        })
    }

    /// Whether the columns that are collinear in a pilot, from which this basis came, are so in all
    /// the rows. One pass over a mixture of their relations tells.
    pub(crate) fn holds_in(&self, all: &Sample<'_>) -> bool {
        let relations: Vec<_> = self
            .changes
            .iter()
            .filter(|change| self.collinear[change.parameter])
            .collect();
        let count = self
            .collinear
            .iter()
            .filter(|&&collinear| collinear)
            .count();
        // A column that is empty in the pilot is most likely just rare.
        if count == 0 || relations.len() < count || !self.cuts.is_empty() {
            return count == 0;
        }
        let mut mixture = vec![0.0; all.parameters()];
        for (relation, share) in relations.iter().zip(super::scatter(count, 0)) {
            let parts = || {
                relation
                    .multiples
                    .iter()
                    .flat_map(|multiples| multiples.iter())
            };
            let size = self.size_of(relation.multiples.as_deref().unwrap_or_default());
            mixture
                .iter_mut()
                .zip(parts())
                .for_each(|(sum, multiple)| *sum += (2.0 + share) * multiple / size);
        }
        let (graph, all) = (Graph::new(), all.without_offsets());
        let squares = graph.sum(
            all.row(&graph)
                .all_predictors()
                .iter()
                .map(|predictor| predictor.square()),
        );
        all.sum(squares, &mixture).sqrt() <= ROUNDING
    }

    /// Whether a parameter's column is not the user's own.
    pub(crate) fn is_replaced(&self, parameter: usize) -> bool {
        let own = |change: &Combination| change.parameter;
        self.changes.binary_search_by_key(&parameter, own).is_ok()
    }

    /// The total length of these multiples of the user's columns.
    pub(crate) fn size_of(&self, multiples: &[f64]) -> f64 {
        let parts = multiples.iter().zip(&self.lengths);
        parts
            .map(|(multiple, length)| multiple.abs() * length)
            .sum()
    }

    /// The same model in the working parameters.
    pub(crate) fn rebase<'a>(&self, likelihood: &Likelihood<'a>) -> Likelihood<'a> {
        if self.changes.is_empty() {
            return likelihood.clone();
        }
        let zeroed = |change: &Combination| Combination {
            multiples: change
                .multiples
                .clone()
                .filter(|_| !self.collinear[change.parameter]),
            ..change.clone()
        };
        likelihood.rebased(&self.changes.iter().map(zeroed).collect::<Vec<_>>())
    }

    /// What one unit of a replaced working parameter adds to the user's other parameters.
    fn spill<'b>(&'b self, change: &'b Combination) -> impl Iterator<Item = (usize, f64)> + 'b {
        let multiples = change
            .multiples
            .iter()
            .flat_map(|multiples| multiples.iter().copied().enumerate());
        let cuts = self.cuts.iter().map(|&cut| (cut, -change.shift));
        multiples
            .chain(cuts)
            .filter(|&(other, multiple)| other != change.parameter && multiple != 0.0)
    }

    /// Turns working parameters, or a direction in them, into the user's.
    pub(crate) fn to_user(&self, values: &mut [f64]) {
        for change in &self.changes {
            let amount = values[change.parameter];
            self.spill(change).for_each(|(other, multiple)| {
                values[other] = amount.mul_add(multiple, values[other])
            });
        }
    }

    /// The inverse of [`to_user`](Self::to_user).
    pub(crate) fn to_working(&self, values: &mut [f64]) {
        for change in self.changes.iter().rev() {
            let amount = -values[change.parameter];
            self.spill(change).for_each(|(other, multiple)| {
                values[other] = amount.mul_add(multiple, values[other])
            });
        }
    }

    /// Turns the multiples of a linear function of the user's parameters into those of the working ones.
    pub(crate) fn function_to_working(&self, multiples: &mut [f64]) {
        for change in self.changes.iter().rev() {
            let own = multiples[change.parameter];
            let terms = self
                .spill(change)
                .map(|(other, multiple)| multiple * multiples[other])
                .chain([own]);
            let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term: f64| {
                (sum + term, size + term.abs())
            });
            let cancelled = self.collinear[change.parameter] && sum.abs() < UNRESOLVED * size;
            multiples[change.parameter] = if cancelled { 0.0 } else { sum };
        }
    }
}

/// The state of the rounds of refinement.
struct Search<'l, 'a> {
    likelihood: &'l Likelihood<'a>,
    sample: Sample<'a>,
    /// The parameters, earliest column first.
    order: Vec<usize>,
    least_pivot: f64,
    /// The lengths of the user's columns.
    lengths: Vec<f64>,
    /// Each replaced column, as multiples of the user's.
    columns: Vec<Option<Vec<f64>>>,
    collinear: Vec<bool>,
    gram: Symmetric,
}

impl<'l, 'a> Search<'l, 'a> {
    fn new(
        likelihood: &'l Likelihood<'a>,
        sample: Sample<'a>,
        order: Vec<usize>,
        least_pivot: f64,
    ) -> Result<Self, Error> {
        let (gram, count) = (cross_products(likelihood, &sample), sample.parameters());
        let lengths: Vec<_> = (0..count)
            .map(|index| gram[(index, index)].sqrt())
            .collect();
        if let Some(index) = lengths.iter().position(|length| !length.is_finite()) {
            return Err(NoEstimate::Overflow {
                term: crate::names::short_name(likelihood.parameters(), index),
            }
            .into());
        }
        Ok(Self {
            likelihood,
            sample,
            order,
            least_pivot,
            lengths,
            columns: vec![None; count],
            collinear: vec![false; count],
            gram,
        })
    }

    /// Takes the cross products of the present working columns.
    fn measure(&mut self) {
        let changes = self
            .columns
            .iter()
            .enumerate()
            .filter_map(|(parameter, column)| {
                let multiples =
                    Some(column.as_deref()?.into()).filter(|_| !self.collinear[parameter]);
                Some(Combination {
                    parameter,
                    multiples,
                    shift: 0.0,
                })
            });
        self.gram = cross_products(
            self.likelihood,
            &self.sample.rebased(&changes.collect::<Vec<_>>()),
        );
    }

    /// Marks the columns that have vanished, and takes from each weak one what the earlier columns
    /// explain. Returns whether any column changed.
    fn refine(&mut self) -> bool {
        let count = self.order.len();
        (0..count).for_each(|index| self.mark_if_vanished(index));
        let live: Vec<_> = self
            .order
            .iter()
            .copied()
            .filter(|&index| !self.collinear[index])
            .collect();
        if Cholesky::of_scaled(&self.gram.select(&live), 1.0)
            .is_some_and(|factor| factor.smallest_pivot() >= self.least_pivot)
        {
            return false;
        }

        let before = self.columns.clone();
        let mut trusted = Regressions::new(&self.gram);
        for index in live {
            let (regression, square) = (trusted.of(index), self.gram[(index, index)]);
            let unexplained = regression.unexplained;
            if unexplained < self.least_pivot * square {
                let column = self.columns[index].get_or_insert_with(|| unit(index, count));
                for (other, slope) in trusted.slopes(&regression) {
                    match &before[other] {
                        Some(parts) => column
                            .iter_mut()
                            .zip(parts)
                            .for_each(|(multiple, part)| *multiple -= slope * part),
                        None => column[other] -= slope,
                    }
                }
            }
            if unexplained > UNRESOLVED * square {
                trusted.take(regression);
            }
        }
        self.columns != before
    }

    /// Leaves out of each replaced column the parts that hardly change it, since each costs time on
    /// every pass. Returns whether there were any.
    fn prune(&mut self) -> bool {
        let mut has_pruned = false;
        for (index, column) in self.columns.iter_mut().enumerate() {
            let Some(column) = column.as_mut().filter(|_| !self.collinear[index]) else {
                continue;
            };
            let size = |other: usize, column: &[f64]| column[other].abs() * self.lengths[other];
            let mut parts: Vec<_> = (0..column.len())
                .filter(|&other| other != index && column[other] != 0.0)
                .collect();
            parts.sort_by(|&a, &b| size(a, column).total_cmp(&size(b, column)));
            let mut allowed = 0.5 * self.gram[(index, index)].sqrt();
            for other in parts {
                allowed -= size(other, column);
                if allowed < 0.0 {
                    break;
                }
                (column[other], has_pruned) = (0.0, true);
            }
        }
        has_pruned
    }

    fn mark_if_vanished(&mut self, index: usize) {
        let parts = self.columns[index].iter().flatten().zip(&self.lengths);
        let size: f64 = parts
            .map(|(multiple, length)| multiple.abs() * length)
            .sum();
        if self.collinear[index] || self.gram[(index, index)].sqrt() > ROUNDING * size {
            return;
        }
        self.collinear[index] = true;
        // What is left is the relation itself, once columns that play no part in it are cleared.
        for (other, (multiple, length)) in self.columns[index]
            .iter_mut()
            .flatten()
            .zip(&self.lengths)
            .enumerate()
        {
            if other != index && multiple.abs() * length < UNRESOLVED * size {
                *multiple = 0.0;
            }
        }
    }
}

/// The weighted cross products within each predictor, over the rows that inform it.
fn cross_products(likelihood: &Likelihood<'_>, sample: &Sample<'_>) -> Symmetric {
    let graph = Graph::new();
    let (row, zero) = (sample.row(&graph), graph.constant(0.0));
    let within = |a, b| {
        if a == b {
            likelihood
                .family()
                .informs(&row, a)
                .unwrap_or(graph.constant(1.0))
        } else {
            zero
        }
    };
    let kernel = sample.kernel_of_parts(zero, Order::Hessian, |_| zero, within);
    compact::total(sample, &kernel, &vec![0.0; sample.parameters()]).hessian
}
