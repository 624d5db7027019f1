//! A well-conditioned basis for the regressors, and the verdict on collinearity.
//!
//! Newton's method does not mind units, but it squares the condition number of the design. So a
//! column that earlier ones nearly explain is replaced by what they leave of it. Cross products
//! can only suggest that combination; it is then formed from the data in twice the precision and
//! refined, which tells a relative pivot of 1e-10 from one of zero.

use mle_dist::{Combination, Likelihood, Order, Regressors, Rows, View};
use mle_expr::Graph;
use mle_optim::linalg::{Cholesky, Symmetric, add_multiple};

use super::regressions::Regressions;
use super::{RowSum, compact};
use crate::estimate::basis::Basis;
use crate::likelihood::LogLikelihood;
use crate::vector::{scatter, unit};
use crate::{Error, NoEstimate};

/// A combination this small beside its parts is their rounding error: the columns are collinear.
const ROUNDING: f64 = 1e-13;
/// A squared pivot below this is lost in the rounding of the cross products.
const UNRESOLVED: f64 = 1e-10;
/// Each round gains at least five digits on the first unsettled column.
const MOST_ROUNDS: usize = 100;

/// Replacing a column costs time on every pass, so from this many rows on 11 digits must do.
const MANY_ROWS: usize = 100_000;

/// The basis for a model's columns, to be used on so many rows.
pub(super) fn basis(model: &RowSum<'_>, used_on: usize) -> Result<Basis, Error> {
    let (sample, equations) = (model.pattern(), model.equations());
    // In a mixture these are the first class's.
    let of_cuts =
        (equations.iter()).position(|own| matches!(own.regressors, Regressors::CutPoints(_)));
    let is_cut = |&predictor: &usize| Some(sample.equation_of(predictor)) == of_cuts;
    let cuts: Vec<_> = (0..sample.predictors())
        .filter(is_cut)
        .filter_map(|predictor| sample.intercept_of(predictor))
        .collect();
    let count = sample.parameters();
    // Cut points or a baseline hazard act as an intercept of the first equation, so the search is given one.
    let (rows, order) = if cuts.is_empty() && !model.likelihood.family().is_partial() {
        (model.rows.clone(), (0..count).collect())
    } else {
        let rows = model.rows.view(View::WithIntercept(0));
        (rows, [count].into_iter().chain(0..count).collect())
    };
    let least_pivot = if used_on > MANY_ROWS { 1e-5 } else { 1e-3 };
    let mut refinement = Refinement::new(&model.likelihood, rows, order, least_pivot)?;
    for _ in 0..MOST_ROUNDS {
        if !refinement.refine() {
            break;
        }
        refinement.measure()?;
    }
    if used_on > MANY_ROWS && refinement.prune() {
        refinement.measure()?;
    }

    let change = |(parameter, column): (usize, &Option<Vec<f64>>)| {
        let column = column.as_ref()?;
        Some(Combination {
            parameter,
            multiples: Some(column[..count].into()),
            shift: column.get(count).copied().unwrap_or(0.0),
        })
    };
    let (gram, observations) = (&refinement.gram, model.observations()?);
    Ok(Basis {
        changes: refinement
            .columns
            .iter()
            .enumerate()
            .filter_map(change)
            .collect(),
        cuts,
        collinear: refinement.collinear[..count].to_vec(),
        sizes: (0..count)
            .map(|own| (gram[(own, own)] / observations).sqrt())
            .collect(),
        lengths: refinement.lengths,
    })
}

/// Whether the columns that are collinear in a pilot, from which a basis came, are so in all the
/// rows. One pass over a mixture of their relations tells.
pub(super) fn holds_in(basis: &Basis, all: &Rows<'_>) -> Result<bool, Error> {
    let relations: Vec<_> = (basis.changes.iter())
        .filter(|change| basis.collinear[change.parameter])
        .filter_map(|change| change.multiples.as_deref())
        .collect();
    let count = basis
        .collinear
        .iter()
        .filter(|&&collinear| collinear)
        .count();
    // A column that is empty in the pilot is most likely just rare.
    if count == 0 || relations.len() < count || !basis.cuts.is_empty() {
        return Ok(count == 0);
    }
    let mut mixture = vec![0.0; basis.collinear.len()];
    for (relation, share) in relations.into_iter().zip(scatter(count, 0)) {
        add_multiple(
            &mut mixture,
            (2.0 + share) / basis.size_of(relation),
            relation,
        );
    }
    let (graph, all) = (Graph::new(), all.view(View::WithoutOffsets));
    let row = all.pattern().row(&graph);
    let squares = graph.sum(row.all_predictors().iter().map(|own| own.square()));
    Ok(all.sum(squares, &mixture)?.sqrt() <= ROUNDING)
}

/// The state of the rounds of refinement.
struct Refinement<'l, 'a> {
    likelihood: &'l Likelihood<'a>,
    rows: Rows<'a>,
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

impl<'l, 'a> Refinement<'l, 'a> {
    fn new(
        likelihood: &'l Likelihood<'a>,
        rows: Rows<'a>,
        order: Vec<usize>,
        least_pivot: f64,
    ) -> Result<Self, Error> {
        let (gram, count) = (cross_products(likelihood, &rows)?, order.len());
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
            rows,
            order,
            least_pivot,
            lengths,
            columns: vec![None; count],
            collinear: vec![false; count],
            gram,
        })
    }

    /// Takes the cross products of the present working columns.
    fn measure(&mut self) -> Result<(), Error> {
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
        let changes: Vec<_> = changes.collect();
        let rows = self.rows.view(View::Rebased(changes));
        self.gram = cross_products(self.likelihood, &rows)?;
        Ok(())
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
fn cross_products(likelihood: &Likelihood<'_>, rows: &Rows<'_>) -> Result<Symmetric, Error> {
    let (sample, graph) = (rows.pattern(), Graph::new());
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
    Ok(compact::total_over(rows, &kernel, &vec![0.0; sample.parameters()])?.hessian)
}
