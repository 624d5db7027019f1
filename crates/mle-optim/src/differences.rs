//! Derivatives by finite differences: central where both sides are good points, else one-sided.

use faer::Mat;

use crate::objective::{Curvature, Objective, Slope, all_finite};

/// The cube root of machine epsilon balances rounding against truncation.
const GRADIENT_STEP: f64 = 6e-6;
/// Wider, because the gradients being differenced may be differences themselves.
const HESSIAN_STEP: f64 = 1e-4;

pub(crate) fn slope<O: Objective + ?Sized>(objective: &O, x: &[f64]) -> Slope {
    let value = objective.value(x);
    let mut gradient = vec![f64::NAN; x.len()];
    if value.is_finite() {
        for (i, g) in gradient.iter_mut().enumerate() {
            *g = derivative(|x| [objective.value(x)], x, &[value], i, GRADIENT_STEP)[0];
        }
    }
    Slope { value, gradient }
}

pub(crate) fn curvature<O: Objective + ?Sized>(objective: &O, x: &[f64]) -> Curvature {
    let gradient_at = |x: &[f64]| match objective.slope(x) {
        slope if slope.value.is_finite() => slope.gradient,
        _ => vec![f64::NAN; x.len()],
    };
    let Slope { value, gradient } = objective.slope(x);
    let n = x.len();
    let hessian = if value.is_finite() {
        let column = |j| derivative(gradient_at, x, &gradient, j, HESSIAN_STEP);
        let columns: Vec<_> = (0..n).map(column).collect();
        Mat::from_fn(n, n, |i, j| 0.5 * (columns[i][j] + columns[j][i]))
    } else {
        Mat::full(n, n, f64::NAN)
    };
    Curvature {
        value,
        gradient,
        hessian,
    }
}

/// The derivative along coordinate `i` of a function that equals `centre` at `x`.
fn derivative<V: AsRef<[f64]>>(
    function: impl Fn(&[f64]) -> V,
    x: &[f64],
    centre: &[f64],
    i: usize,
    relative_step: f64,
) -> Vec<f64> {
    // The floor keeps the step above rounding for a coordinate that is merely passing zero.
    let step = (x[i] + relative_step * x[i].abs().max(0.1)) - x[i];
    let at = |offset: f64| {
        let mut moved = x.to_vec();
        moved[i] += offset;
        function(&moved)
    };
    let one_sided = |near: &[f64], step: f64| {
        let far = at(2.0 * step);
        let second_order = |k: usize| 4.0 * (near[k] - centre[k]) - (far.as_ref()[k] - centre[k]);
        (0..centre.len())
            .map(|k| second_order(k) / (2.0 * step))
            .collect()
    };
    let (above, below) = (at(step), at(-step));
    let (above, below) = (above.as_ref(), below.as_ref());
    match (all_finite(above), all_finite(below)) {
        (true, false) => one_sided(above, step),
        (false, true) => one_sided(below, -step),
        _ => above
            .iter()
            .zip(below)
            .map(|(a, b)| (a - b) / (2.0 * step))
            .collect(),
    }
}
