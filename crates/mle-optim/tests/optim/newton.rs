use mle_optim::{Bounds, Newton, Objective, Optimizer, Outcome, Search, Stop, from_fn};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::problems::{Exact, assert_near, banana, jitter, two_counts};

fn newton(objective: &dyn Objective, start: &[f64]) -> Outcome {
    Newton::default()
        .maximize(objective, &Search::from(start.to_vec()).record_path(true))
        .unwrap()
}

#[test]
fn an_easy_problem_takes_one_evaluation_per_iteration() {
    let counts = two_counts(20.0, 30.0);
    let outcome = newton(&counts, &[3.2, 0.0]);
    assert_near(&outcome, &[20_f64.ln(), 1.5_f64.ln()], 1e-8, "counts");
    assert_eq!(outcome.stop, Stop::Converged);
    assert!(outcome.iterations <= 5);
    assert_eq!(outcome.evaluations.total(), outcome.iterations + 1);
    assert_eq!(outcome.curvature, Some(counts.curvature(&outcome.point)));
}

#[test]
fn units_do_not_change_the_path() {
    // Powers of two, so that not even the rounding changes.
    let units = [2_f64.powi(-80), 2_f64.powi(60)];
    for start in [[-1.2, 1.0], [0.0, 3.0], [30.0, -7.0]] {
        let plain = newton(&banana(100.0, [1.0; 2]), &start);
        let scaled = newton(
            &banana(100.0, units),
            &[start[0] * units[0], start[1] * units[1]],
        );
        assert_near(&plain, &[1.0, 1.0], 1e-7, "banana");
        let values = |outcome: &Outcome| {
            outcome
                .path
                .iter()
                .map(|step| step.value)
                .collect::<Vec<_>>()
        };
        assert_eq!(values(&plain), values(&scaled));
    }
}

#[test]
fn does_not_creep_along_a_very_narrow_ridge() {
    let outcome = newton(&banana(1e9, [1.0; 2]), &[-1.2, 1.0]);
    assert_near(&outcome, &[1.0, 1.0], 1e-6, "banana");
    assert!(
        outcome.evaluations.total() < 600,
        "{:?}",
        outcome.evaluations
    );
}

#[test]
fn a_ridge_that_trades_one_factor_against_another_is_followed_by_ratios() {
    // The product is held at 1 while the first factor is drawn to e^20.
    let hyperbola = Exact(|[a, b]: [f64; 2]| {
        let (miss, pull) = (1e6 * (1.0 - a * b), 20.0 - a.ln());
        let cross = miss - 1e6 * a * b;
        (
            -0.5 * (1e-6 * miss * miss + pull * pull),
            [miss * b + pull / a, miss * a],
            [
                [-1e6 * b * b - (1.0 + pull) / (a * a), cross],
                [cross, -1e6 * a * a],
            ],
        )
    });
    let outcome = newton(&hyperbola, &[1.0, 1.0]);
    assert!((outcome.point[0].ln() - 20.0).abs() < 1e-6, "{outcome}");
    // The first stride repeats the drift of ten steps, and the second goes twice as far.
    let strides = |axis: usize| {
        let [early, here, first, second] =
            [40, 50, 51, 52].map(|i| outcome.path[i].point[axis].ln());
        [
            (first - here) / (here - early),
            (second - first) / (first - here),
        ]
    };
    let leads = |[first, second]: [f64; 2]| (first - 1.0).abs() + (second - 2.0).abs() < 1e-9;
    assert!(
        leads(strides(0)) || leads(strides(1)),
        "{:?}",
        [0, 1].map(strides)
    );
}

#[test]
fn a_stride_carries_a_coordinate_that_has_just_changed_sign_on_in_a_straight_line() {
    // Rosenbrock's ridge with its origin between the 40th and 50th points of the path.
    let (ridge, start) = (banana(1e7, [1.0; 2]), [-1.2, 1.0]);
    let plain = newton(&ridge, &start).path;
    let origin = [0, 1].map(|axis| 0.3 * plain[40].point[axis] + 0.7 * plain[50].point[axis]);
    let shifted = Exact(|[x, y]: [f64; 2]| {
        let at = ridge.curvature(&[x + origin[0], y + origin[1]]);
        let row = |i| [at.hessian[(i, 0)], at.hessian[(i, 1)]];
        (at.value, [at.gradient[0], at.gradient[1]], [row(0), row(1)])
    });
    let path = newton(&shifted, &[start[0] - origin[0], start[1] - origin[1]]).path;
    let leads = |axis: usize| {
        let [early, here, next] = [40, 50, 51].map(|i| path[i].point[axis]);
        early * here < 0.0 && ((next - here) / (here - early) - 1.0).abs() < 1e-9
    };
    assert!(leads(0) || leads(1), "{:?}", &path[50..52]);
}

#[test]
fn recovers_from_starts_with_next_to_no_curvature() {
    for start in [[-300.0, 0.0], [3.0, -200.0], [-40.0, 60.0], [30.0, 0.0]] {
        let outcome = newton(&two_counts(20.0, 30.0), &start);
        assert_near(
            &outcome,
            &[20_f64.ln(), 1.5_f64.ln()],
            1e-8,
            format!("{start:?}"),
        );
        assert!(
            outcome.evaluations.total() < 150,
            "{start:?} {:?}",
            outcome.evaluations
        );
    }
}

#[test]
fn leaves_a_saddle_with_zero_gradient_and_zero_diagonal() {
    let product = Exact(|[a, b]: [f64; 2]| {
        let miss = 4.0 - a * b;
        (
            -0.5 * miss * miss - 0.25 * (a * a - b * b).powi(2),
            [
                miss * b - a * (a * a - b * b),
                miss * a + b * (a * a - b * b),
            ],
            [[-3.0 * a * a, miss + a * b], [miss + a * b, -3.0 * b * b]],
        )
    });
    let outcome = newton(&product, &[0.0, 0.0]);
    assert_near(
        &outcome,
        &[2_f64.copysign(outcome.point[0]); 2],
        1e-8,
        "product",
    );
}

#[test]
fn leaves_a_line_of_symmetry_that_leads_to_a_saddle() {
    let wells = Exact(|[x, y]: [f64; 2]| {
        (
            -x * x - (y * y - 1.0).powi(2),
            [-2.0 * x, -4.0 * y * (y * y - 1.0)],
            [[-2.0, 0.0], [0.0, 4.0 - 12.0 * y * y]],
        )
    });
    assert_eq!(newton(&wells, &[3.0, 0.0]).stop, Stop::Converged);
    for side in [-1.0_f64, 1.0] {
        let half = Bounds::new(
            vec![-9.0, (9.0 * side).min(0.0)],
            vec![9.0, (9.0 * side).max(0.0)],
        );
        let outcome =
            Newton::default().maximize(&wells, &Search::from(vec![3.0, 0.0]).within(half.unwrap()));
        assert_near(&outcome.unwrap(), &[0.0, side], 1e-8, "wells");
    }
}

#[test]
fn noise_in_the_value_does_not_cost_digits() {
    let mut random = Pcg64::seed_from_u64(1);
    for _ in 0..200 {
        let [first, second] = [(); 2].map(|()| 10_f64.powf(random.random_range(9.0..12.0)));
        let best = [first.ln(), (second / first).ln()];
        let outcome = newton(
            &two_counts(first, second),
            &best.map(|x| x + random.random_range(-0.3..0.3)),
        );
        assert_near(&outcome, &best, 1e-12, "huge counts");
        assert!(outcome.stop.is_converged(), "{}", outcome.stop);
        assert!(
            outcome.evaluations.total() <= 20,
            "{:?}",
            outcome.evaluations
        );
    }
}

#[test]
fn noise_in_the_gradient_has_its_own_stop() {
    let rough = Exact(|[x]: [f64; 1]| {
        (
            -500.0 - (x - 1.0).cosh(),
            [1e-5 * jitter(x) - (x - 1.0).sinh()],
            [[-(x - 1.0).cosh()]],
        )
    });
    let outcome = newton(&rough, &[3.0]);
    assert_near(&outcome, &[1.0], 1e-5, "rough");
    assert_eq!(outcome.stop, Stop::Rounding);
    assert!(
        outcome.evaluations.total() <= 20,
        "{:?}",
        outcome.evaluations
    );
}

#[test]
fn a_small_real_loss_is_not_taken_for_noise() {
    let ripples = from_fn(1, |x| 1e-3 * (x[0].cos() - 0.01 * x[0] * x[0]));
    for start in 0..400 {
        let outcome = newton(&ripples, &[0.025 * f64::from(start)]);
        assert!(
            outcome
                .path
                .windows(2)
                .all(|pair| pair[1].value > pair[0].value - 1e-15),
            "{start}"
        );
    }
}

#[test]
fn unbounded_objectives_stop_promptly() {
    let line = Exact(|[x, y]: [f64; 2]| (x - y * y, [1.0, -2.0 * y], [[0.0, 0.0], [0.0, -2.0]]));
    let bowl = Exact(|[x]: [f64; 1]| (x * x, [2.0 * x], [[2.0]]));
    let logarithm = Exact(|[x]: [f64; 1]| (x.ln(), [1.0 / x], [[-1.0 / (x * x)]]));
    for outcome in [
        newton(&line, &[0.0, 1.0]),
        newton(&bowl, &[0.0]),
        newton(&logarithm, &[1.0]),
    ] {
        assert_eq!(outcome.stop, Stop::Unbounded);
        assert!(
            outcome.evaluations.total() <= 120,
            "{:?}",
            outcome.evaluations
        );
    }
}

#[test]
fn a_variance_that_collapses_is_not_a_maximum() {
    // A normal log-likelihood that fits its one observation exactly.
    let perfect = Exact(|[mean, log_variance]: [f64; 2]| {
        let (miss, precision) = (2.0 - mean, (-log_variance).exp());
        let (pull, half) = (miss * precision, 0.5 * miss * miss * precision);
        (
            -0.5 * log_variance - half,
            [pull, half - 0.5],
            [[-precision, -pull], [-pull, -half]],
        )
    });
    let outcome = newton(&perfect, &[0.0, 0.0]);
    assert_eq!(outcome.stop, Stop::Unbounded);
    assert!(
        outcome.evaluations.total() <= 200,
        "{:?}",
        outcome.evaluations
    );
}

#[test]
fn a_level_ridge_is_flat_and_a_kink_stalls() {
    let sum = Exact(|[a, b]: [f64; 2]| {
        (
            -0.5 * (a + b - 3.0).powi(2),
            [3.0 - a - b; 2],
            [[-1.0; 2]; 2],
        )
    });
    let outcome = newton(&sum, &[0.0, 0.0]);
    assert_eq!(outcome.stop, Stop::Flat);
    assert_near(&outcome, &[1.5, 1.5], 1e-3, "sum");

    let kink = Exact(|[x]: [f64; 1]| {
        (
            -5.0 * (x - 0.3).abs() - x * x,
            [-5.0 * (x - 0.3).signum() - 2.0 * x],
            [[-2.0]],
        )
    });
    let outcome = newton(&kink, &[2.0]);
    assert_eq!(outcome.stop, Stop::Stalled);
    assert_near(&outcome, &[0.3], 1e-9, "kink");
}
