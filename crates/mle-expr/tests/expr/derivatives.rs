//! Symbolic derivatives against finite differences.

use mle_expr::{Expr, Graph};

#[test]
fn every_rule_agrees_with_finite_differences_to_third_order() {
    let graph = Graph::new();
    let (x, y) = (graph.input(0), graph.input(1));
    let (real, positive) = (x * y - 1.0, x * x + y.abs());
    #[rustfmt::skip]
    let functions: &[Expr<'_>] = &[
        real.abs(), real.exp(), real.exp_m1(), real.sin(), real.cos(), real.atan(), real.tanh(), real.plogis(),
        real.log1pexp(), real.dnorm(), real.pnorm(), real.log_pnorm(), real.inverse_mills(), real.log_dnorm(),
        real.pow(5.0), real.logsumexp(y), real.max(y), real / positive, real.plogis().qnorm(), positive.sqrt(),
        positive.ln(), positive.ln_1p(), (-positive).log1mexp(), positive.lgamma(), positive.digamma(),
        positive.stirling_error(), (20.0 * positive).stirling_error(), positive.pow(real), positive.pow(-1.5),
        (real.intermediate() * (positive + real.intermediate().exp()).intermediate().ln() + x).sin(),
    ];
    for (index, &function) in functions.iter().enumerate() {
        let mut current = function;
        for by in [0, 1, 0] {
            let derivative = current.derivative(graph.input(by));
            for point in [[0.3, 0.9], [-1.2, 0.4], [1.7, 1.1]] {
                let moved = |step: f64| {
                    let mut point = point;
                    point[by] += step;
                    current.at(&point)
                };
                let (numeric, exact) = ((moved(1e-5) - moved(-1e-5)) / 2e-5, derivative.at(&point));
                assert!(
                    (numeric - exact).abs() < 1e-7 * (1.0 + exact.abs()),
                    "function {index}: {exact} against {numeric}"
                );
            }
            current = derivative;
        }
    }
}

#[test]
fn a_nan_stays_in_the_branch_not_taken() {
    let graph = Graph::new();
    let x = graph.input(0);
    let guarded = x.gt(0.0).select(x.sqrt(), x * x);
    assert_eq!(guarded.derivative(x).at(&[-3.0]), -6.0);
    assert_eq!(guarded.derivative(x).derivative(x).at(&[-3.0]), 2.0);
}

#[test]
fn a_power_of_zero_has_a_derivative_in_its_exponent() {
    let graph = Graph::new();
    let (dose, shape) = (graph.input(0), graph.input(1));
    let slope = dose.pow(shape).derivative(shape);
    assert_eq!(
        (
            slope.at(&[0.0, 0.5]),
            slope.derivative(shape).at(&[0.0, 0.5])
        ),
        (0.0, 0.0)
    );
}

#[test]
fn a_very_long_sum_needs_no_deep_stack() {
    let graph = Graph::new();
    let x = graph.input(0);
    let sum = graph.sum((1..=50_000).map(|k| f64::from(k) * x));
    assert_eq!(sum.derivative(x).at(&[1.0]), 50_000.0 * 50_001.0 / 2.0);
    assert_eq!(sum.at(&[2.0]), 50_000.0 * 50_001.0);
}
