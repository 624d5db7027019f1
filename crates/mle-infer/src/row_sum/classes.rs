//! What a finite mixture needs of a search: starts that set its classes apart, an order for the
//! classes, and a way to tell a class that has collapsed.

use mle_dist::families::Mixture;
use mle_dist::{Equation, Family, Role, Row, Sample, Shape, Start as Rule};
use mle_expr::{Expr, Graph};
use mle_optim::Objective;
use mle_optim::linalg::Cholesky;

use super::RowSum;
use crate::estimate::problem::Problem;
use crate::likelihood::{LogLikelihood, Shared, Start};
use crate::vector::unit;
use crate::{Error, Weighting};

/// About the number of rows on which starts are found.
const SORTED_ROWS: usize = 2048;
/// The parameters whose rows disagree most are each used to sort the rows, up to this many.
const MOST_KEYS: usize = 4;
/// The sizes of neighbouring classes in a start, as ratios.
const RATIOS: [f64; 3] = [1.0, 0.2, 5.0];
/// The part of each row that is shared among all classes, so that none is fitted exactly.
const SHARED: f64 = 0.04;
/// A class whose spread is this many times smaller than another's sits on a few rows.
const COLLAPSED: f64 = 1000.0;

/// A mixture in which each row's class is given. If it is not, each class takes all rows.
struct Assigned(Mixture);

fn class_column() -> Role {
    Role::scratch("class", ())
}

impl Family for Assigned {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        self.0.equations(shape)
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let (family, even) = (self.0.family(), 1.0 / self.0.classes() as f64);
        let classes = self.0.rows(row).into_iter().zip(self.0.log_shares(row));
        row.graph()
            .sum(classes.enumerate().map(|(class, (own, share))| {
                let part =
                    |given: Expr<'g>| SHARED * even + (1.0 - SHARED) * given.equals(class as f64);
                let density =
                    (family.rough_log_density(&own)).unwrap_or_else(|| family.log_density(&own));
                row.column(&class_column()).map_or(row.constant(even), part) * (density + share)
            }))
    }

    fn informs<'g>(&self, row: &Row<'g>, predictor: usize) -> Option<Expr<'g>> {
        self.0.informs(row, predictor)
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Rule<'g>> {
        match self.0.family().start(&self.0.rows(row)[0]).is_empty() {
            true => Vec::new(),
            false => self.0.start(row),
        }
    }
}

impl RowSum<'_> {
    pub(crate) fn mixture(&self) -> Option<&Mixture> {
        Mixture::behind(&**self.likelihood.family())
    }

    /// A mixture's first start, or else all the others. Each sorts the rows by how they pull on the
    /// model of one class, cuts them into classes, and fits each class to its own.
    pub(super) fn starts_of_classes(&self, first: bool) -> Result<Vec<Start<'_>>, Error> {
        let Some(mixture) = self.mixture() else {
            return Ok(Vec::new());
        };
        let some = self.bounded(SORTED_ROWS)?;
        let sample = some.given.pattern();
        let assigned = self.likelihood.with_family(Assigned(mixture.clone()));
        let alike = RowSum::new(&assigned, some.given.clone(), Weighting::Frequency)?;
        let pooled = Problem::new(&Shared::new(alike.clone()), &[])?;
        let origin = pooled.start();
        let origin = pooled
            .rough_climb(origin.clone())
            .map_or(origin, |end| end.point);

        let with = |classes: Vec<f64>| sample.clone().with_column(class_column(), classes);
        let sorted = assigned.over(with(Vec::new()));
        let keys = keys(mixture, &alike, &pooled, &origin, first);
        let splits = keys.iter().flat_map(|key| RATIOS.map(|ratio| (key, ratio)));
        let mut starts = Vec::new();
        for (key, ratio) in
            splits
                .skip(usize::from(!first))
                .take(if first { 1 } else { usize::MAX })
        {
            let rows = with(cut(key, sample, mixture.classes(), ratio)).into();
            let model = RowSum::new(&sorted, rows, Weighting::Frequency)?;
            let problem = pooled.over(model.rebased(&pooled.basis).expect("rows have a basis"));
            let end = problem.climb_to(0.1, origin.clone());
            let mut values = pooled.parameters(end.as_ref().map_or(&origin, |end| &end.point));
            (self.basis.iter()).for_each(|basis| basis.to_working(&mut values));
            starts.push(Start::At(values));
        }
        pooled.check()?;
        Ok(starts)
    }

    /// Whether some class of a mixture has shrunk onto a few rows, at the user's `values`.
    pub(crate) fn has_collapsed(&self, values: &[f64]) -> Result<bool, Error> {
        let Some(mixture) = self.mixture() else {
            return Ok(false);
        };
        let (graph, sample, equations) = (Graph::new(), self.given.pattern(), self.equations());
        let (each, count) = (
            mixture.predictors_of_class(sample.shape()),
            self.observations()?,
        );
        for predictor in 0..each {
            let Some(multiple) = equations[sample.equation_of(predictor)].spread else {
                continue;
            };
            let (mut least, mut most) = (f64::INFINITY, f64::NEG_INFINITY);
            for class in 0..mixture.classes() {
                let log = multiple
                    * self
                        .given
                        .sum(graph.input(class * each + predictor), values)?
                    / count;
                (least, most) = (least.min(log), most.max(log));
            }
            if most - least > COLLAPSED.ln() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same mixture with its classes in order of falling share, unless they are in it already.
    pub(crate) fn classes_in_order(&self, values: &[f64]) -> Result<Option<Vec<f64>>, Error> {
        let Some(mixture) = self.mixture() else {
            return Ok(None);
        };
        let (graph, sample, classes) = (Graph::new(), self.given.pattern(), mixture.classes());
        let shares = mixture.log_shares(&sample.row(&graph)).into_iter();
        let shares = shares.map(|log| self.given.sum(log.exp(), values));
        let shares = shares.collect::<Result<Vec<_>, _>>()?;
        let mut order = Vec::from_iter(0..classes);
        order.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        if order.is_sorted() {
            return Ok(None);
        }
        let slopes = sample.parameters_of(sample.predictors() - 1).len();
        let (own, odds) = values.split_at(values.len() - (classes - 1) * slopes);
        let odds = [&vec![0.0; slopes], odds].concat();
        let each = own.len() / classes;
        let own = order.iter().flat_map(|class| &own[class * each..][..each]);
        let against_first =
            |class: usize, j: usize| odds[class * slopes + j] - odds[order[0] * slopes + j];
        let odds = (order[1..].iter())
            .flat_map(|&class| (0..slopes).map(move |j| against_first(class, j)));
        Ok(Some(own.copied().chain(odds).collect()))
    }
}

/// Ways to sort the rows: by the score of the first predictor, by its size, and by their influence on
/// the parameters whose scores vary most beyond what one class allows.
fn keys(
    mixture: &Mixture,
    alike: &RowSum<'_>,
    pooled: &Problem<'_>,
    at: &[f64],
    first_only: bool,
) -> Vec<Vec<f64>> {
    let (sample, graph) = (alike.pattern(), Graph::new());
    let mut scores = alike.likelihood.predictor_scores(&pooled.parameters(at));
    scores.truncate(mixture.predictors_of_class(sample.shape()));
    let mut keys = Vec::new();
    // Among categories the first predictor's score only tells the outcome.
    if sample.shape().outcomes.is_empty() {
        keys.extend([
            scores[0].clone(),
            scores[0].iter().map(|own| own.abs()).collect(),
        ]);
    }
    let information = Cholesky::new((-pooled.curvature(at).hessian).as_ref());
    let Some(information) = information.filter(|_| keys.is_empty() || !first_only) else {
        keys.extend(keys.is_empty().then(|| scores[0].clone()));
        return keys;
    };
    let (bare, free) = (sample.without_offsets(), pooled.space.free());
    let predictors = Vec::from_iter((0..scores.len()).map(|own| graph.input(own)));
    let parameters = Vec::from_iter((0..scores.len()).flat_map(|own| sample.parameters_of(own)));
    let mut influences = Vec::new();
    for coordinate in (0..free.len()).filter(|&own| parameters.contains(&free[own])) {
        let step = information.solve(&unit(coordinate, free.len()));
        let moves = bare.evaluate(&predictors, &pooled.parameters(&step));
        let of_row = |row| {
            (moves.iter().zip(&scores))
                .map(|(a, b)| a[row] * b[row])
                .sum()
        };
        let influence: Vec<f64> = (0..sample.rows()).map(of_row).collect();
        let squares = influence
            .iter()
            .enumerate()
            .map(|(row, own)| weight(sample, row) * own * own);
        influences.push((squares.sum::<f64>() / step[coordinate], influence));
    }
    influences.sort_by(|a, b| b.0.total_cmp(&a.0));
    keys.extend(influences.into_iter().take(MOST_KEYS).map(|own| own.1));
    keys.extend(keys.is_empty().then(|| scores[0].clone()));
    keys
}

fn weight(sample: &Sample<'_>, row: usize) -> f64 {
    sample.weights().map_or(1.0, |weights| weights[row])
}

/// Each row's class, where each class is `ratio` times the one before and takes the next of the
/// sorted rows. Tied rows stay together, so that their order does not matter.
fn cut(key: &[f64], sample: &Sample<'_>, classes: usize, ratio: f64) -> Vec<f64> {
    let mut rows = Vec::from_iter(0..key.len());
    rows.sort_unstable_by(|&a, &b| key[a].total_cmp(&key[b]));
    let ratio = ratio.powf(1.0 / (classes - 1) as f64);
    let size = |class: usize| ratio.powi(class as i32);
    let total: f64 = rows.iter().map(|&row| weight(sample, row)).sum();
    let unit = total / (0..classes).map(size).sum::<f64>();
    let (mut assigned, mut class, mut room) = (vec![0.0; key.len()], 0, unit);
    for tied in rows.chunk_by(|&a, &b| key[a] == key[b]) {
        let own: f64 = tied.iter().map(|&row| weight(sample, row)).sum();
        if room < 0.5 * own && class + 1 < classes {
            class += 1;
            room += unit * size(class);
        }
        room -= own;
        tied.iter().for_each(|&row| assigned[row] = class as f64);
    }
    assigned
}
