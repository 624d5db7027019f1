//! The lengths that a line search tries, on curves where they can be worked out by hand.

use std::sync::Mutex;

use mle_optim::linalg::dot;
use mle_optim::{
    Bfgs, Bounds, GradientAscent, Lbfgs, Mat, Objective, Optimizer, Search, Stop, with_gradient,
};

use crate::problems::{Exact, assert_begins, assert_near, banana, jitter, two_counts};

/// A constant in whose rounding every change of value is lost.
const DEAFENING: f64 = 1e18;

/// The points tried in one iteration from 0, when the full step is `step`.
fn trials(step: f64, curve: impl Fn(f64) -> (f64, f64) + Sync, upper: f64) -> Vec<f64> {
    let seen = Mutex::new(Vec::new());
    let objective = with_gradient(1, |x, gradient| {
        seen.lock().unwrap().push(x[0]);
        let (value, slope) = curve(x[0]);
        gradient[0] = slope;
        value
    });
    let search = Search::from(vec![0.0])
        .within(Bounds::cube(1, -upper, upper).unwrap())
        .max_iterations(1);
    Bfgs::from_hessian(Mat::full(1, 1, -curve(0.0).1 / step))
        .maximize(&objective, &search)
        .unwrap();
    seen.lock().unwrap().split_off(1)
}

/// `height - (x - 1)^power / power`, and its slope.
fn hill(height: f64, power: i32) -> impl Fn(f64) -> (f64, f64) {
    move |x| {
        let slope = -(x - 1.0).powi(power - 1);
        (height + slope * (x - 1.0) / f64::from(power), slope)
    }
}

#[test]
fn a_step_that_overshoots_is_cut_to_the_peak_of_a_parabola_but_by_no_more_than_a_tenth() {
    for height in [-7.0, 7.0, DEAFENING] {
        assert_begins(&trials(4.0, hill(height, 2), 99.0), &[4.0, 1.0]);
        assert_begins(&trials(64.0, hill(height, 2), 99.0), &[64.0, 6.4, 1.0]);
    }
}

#[test]
fn the_parabola_goes_through_the_values_unless_they_are_noise() {
    // From 0 to 3 the value falls by 15/4, and the slope from 1 to -8.
    assert_begins(&trials(3.0, hill(7.0, 4), 99.0), &[3.0, 2.0 / 3.0]);
    assert_begins(&trials(3.0, hill(DEAFENING, 4), 99.0), &[3.0, 1.0 / 3.0]);
}

#[test]
fn a_step_across_the_peak_must_gain_a_share_of_its_promise() {
    assert_eq!(trials(1.999, hill(7.0, 2), 99.0).len(), 1);
    assert_begins(&trials(1.9999, hill(7.0, 2), 99.0), &[1.9999, 0.99995]);
}

#[test]
fn a_step_that_ends_on_a_steep_slope_is_lengthened_fourfold() {
    for height in [7.0, DEAFENING] {
        let tried = trials(1.0 / 64.0, hill(height, 2), 99.0);
        assert_eq!(tried, [1.0 / 64.0, 1.0 / 16.0, 0.25]);
    }
    assert_eq!(trials(1.0, |x| (x, 1.0), 9.0), [1.0, 4.0, 9.0]);
}

#[test]
fn the_edge_of_the_good_points_is_found_by_bisection() {
    let ramp = |x: f64| (if x < 2.6 { x } else { f64::NAN }, 1.0);
    let tried = trials(1.0, ramp, 99.0);
    assert_begins(&tried, &[1.0, 4.0, 2.5, 3.25, 2.875]);
    // Seven halvings leave less than 1% of the length in doubt.
    assert_eq!(tried.len(), 2 + 7);
    assert_begins(&trials(40.0, ramp, 99.0), &[40.0, 4.0, 0.4, 1.6, 2.8]);
}

#[test]
fn every_quasi_newton_step_meets_the_wolfe_conditions() {
    let ridge = banana(100.0, [1.0; 2]);
    let methods: [&dyn Optimizer; 2] = [&Bfgs::default(), &Lbfgs::default()];
    for method in methods {
        for start in [[-1.2, 1.0], [0.0, 3.0], [30.0, -7.0]] {
            let search = Search::from(start.to_vec()).record_path(true);
            for pair in method.maximize(&ridge, &search).unwrap().path.windows(2) {
                let step = [0, 1].map(|i| pair[1].point[i] - pair[0].point[i]);
                let [before, after] =
                    [0, 1].map(|end| dot(&ridge.slope(&pair[end].point).gradient, &step));
                assert!(pair[1].value - pair[0].value >= 1e-4 * before && after <= 0.9 * before);
            }
        }
    }
}

#[test]
fn a_slow_climb_goes_on_while_either_the_value_or_the_slope_improves() {
    let climb = |objective: &dyn Objective, start: f64| {
        let outcome = GradientAscent { rate: Some(0.2) }.maximize(objective, &vec![start].into());
        let outcome = outcome.unwrap();
        assert_near(&outcome, &[0.0], 1e-6, "slow climb");
        assert_eq!(outcome.stop, Stop::Converged);
    };
    // No gain shows in the first. The slope of the second steepens for fifty iterations.
    climb(&Exact(|[x]| (DEAFENING, [-x], [[-1.0]])), 1.0);
    climb(&Exact(|[x]| (x.cos() - 2.0, [-x.sin()], [[0.0]])), 3.1414);
}

#[test]
fn a_climb_that_improves_neither_soon_ends() {
    for height in [-500.0, 500.0] {
        let rough = Exact(|[x]| (height - 0.5 * x * x, [1e-7 * jitter(x) - x], [[-1.0]]));
        let search = Search::from(vec![1.0]).tolerance(0.0);
        let outcome = GradientAscent { rate: Some(0.9) }.maximize(&rough, &search);
        let outcome = outcome.unwrap();
        assert_near(&outcome, &[0.0], 1e-6, "rough");
        assert!(
            outcome.stop == Stop::Rounding && outcome.iterations < 100,
            "{outcome}"
        );
    }
}

#[test]
fn a_gradient_that_leads_in_circles_is_given_twelve_steps() {
    let whirl = Exact(|[x, y]| {
        (
            -500.0,
            [-0.5 * x - 0.9 * y, 0.9 * x - 0.5 * y],
            [[0.0; 2]; 2],
        )
    });
    let search = Search::from(vec![1e-7, 0.0]).tolerance(0.0);
    let outcome = GradientAscent { rate: Some(1.0) }.maximize(&whirl, &search);
    let outcome = outcome.unwrap();
    assert_eq!((outcome.stop, outcome.iterations), (Stop::Rounding, 12));
}

#[test]
fn the_last_step_is_taken_as_soon_as_the_decrement_expected_after_it_is_small_enough() {
    let (counts, start) = (two_counts(20.0, 30.0), vec![2.5, 0.0]);
    let bfgs = Bfgs::from_hessian(counts.curvature(&start).hessian).apply_last_step(true);
    for tolerance in [1e-3, 1e-6, 1e-9, 1e-12] {
        let search = Search::from(start.clone()).tolerance(tolerance);
        let outcome = bfgs.maximize(&counts, &search.record_path(true)).unwrap();
        let decrements = Vec::from_iter(outcome.path.iter().map(|step| step.decrement.unwrap()));
        let is_near = |pair: &[f64]| pair[1] * (pair[1] / pair[0]).min(1.0) <= tolerance;
        let first = decrements.windows(2).position(is_near);
        assert_eq!(first, Some(outcome.iterations - 1));
    }
}
