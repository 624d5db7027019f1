//! Draws of an average from its expansion to second order in the parameters.
//!
//! Where the data pin the parameters down, an average hardly bends over the range of their draws.
//! One pass for its Hessian then does the work of a pass for each draw.

use mle_dist::{Graph, Order, Sample};
use mle_optim::linalg::dot;

use super::average::total_weight;
use super::draws::Drawn;
use super::measure::Measure;
use crate::statistics::standard_deviation;

/// The error that is allowed, in standard errors, times the root of the number of draws. It is under
/// a tenth of the simulation error of a 95% bound.
const TOLERANCE: f64 = 0.25;

/// Each outcome's average at all the `vectors`, if that agrees with the first few `exact` draws.
pub(super) fn draws(
    measure: &Measure<'_>,
    sample: &Sample<'_>,
    vectors: &[Vec<f64>],
    exact: &[Drawn],
) -> Option<Vec<Vec<f64>>> {
    let is_smooth = !(measure.is_numerical() || measure.jumps() || measure.family.is_simulated());
    let checked = exact.first()?.draws.len();
    if !is_smooth || sample.rows() == 1 || vectors.len() == checked {
        return None;
    }
    let (graph, centre, weight) = (Graph::new(), measure.sample_values, total_weight(sample));
    let of_outcome = |(value, exact): (_, &Drawn)| {
        let kernel = sample.kernel(value, Order::Hessian);
        let sums = mle_infer::compact_total(sample, &kernel, centre);
        let at = |vector: &Vec<f64>| {
            let step = Vec::from_iter(vector.iter().zip(centre).map(|(own, centre)| own - centre));
            let bend = 0.5 * sums.hessian.quadratic_form(&step);
            (sums.value + dot(&sums.gradient, &step) + bend) / weight
        };
        let pairs = vectors.iter().zip(&exact.draws);
        let squares: f64 = pairs.map(|(own, exact)| (at(own) - exact).powi(2)).sum();
        let allowed = TOLERANCE * standard_deviation(&exact.draws) / (vectors.len() as f64).sqrt();
        ((squares / checked as f64).sqrt() < allowed).then(|| vectors.iter().map(at).collect())
    };
    let values = measure.values(&sample.row(&graph));
    values.into_iter().zip(exact).map(of_outcome).collect()
}
