//! Newton's damping, on parabolas where each step can be worked out by hand.

use std::sync::Mutex;

use mle_optim::{Error, Newton, Optimizer, Search, Stop};

use crate::problems::{Exact, assert_begins};

/// The distinct points tried from 1 on a parabola that bends `excess` times as much as its Hessian says.
fn trials(initial_damping: f64, excess: f64) -> Vec<f64> {
    let seen = Mutex::new(Vec::new());
    let parabola = Exact(|[x]| {
        seen.lock().unwrap().push(x);
        let bend = 4.0 * excess;
        (-1e6 - 0.5 * bend * x * x, [-bend * x], [[-4.0]])
    });
    let search = Search::from(vec![1.0]).max_iterations(4);
    Newton { initial_damping }
        .maximize(&parabola, &search)
        .unwrap();
    let mut seen = seen.lock().unwrap().split_off(1);
    seen.dedup();
    seen
}

#[test]
fn damping_falls_to_a_fifth_after_a_promise_kept_and_is_dropped_once_it_changes_little() {
    // With damping d, a share d / (1 + d) of the way is left.
    let left = [4.0 / 5.0, 0.8 / 1.8, 0.16 / 1.16];
    let expected = [left[0], left[0] * left[1], left.iter().product(), 0.0];
    assert_begins(&trials(4.0, 1.0), &expected);
}

#[test]
fn damping_rises_by_nielsens_rule_after_a_poor_gain() {
    // The first step gains a quarter of its promise, so the damping becomes 1 + (1/2)^3.
    let first = 1.0 - 3.25 / 2.0;
    assert_begins(&trials(1.0, 3.25), &[first, first * (1.0 - 3.25 / 2.125)]);
}

#[test]
fn each_failure_cuts_the_step_twice_as_deep() {
    let expected = [1.0, 2.0, 8.0, 64.0].map(|cut| 1.0 - 40.0 / cut);
    assert_begins(&trials(0.0, 40.0), &expected);
}

#[test]
fn upward_curvature_is_damped_by_two_to_eight_times_what_would_just_remove_it() {
    for initial_damping in [0.0, 1e-9, 0.7] {
        // With damping d the step is the gradient over (d - 1) times the curvature.
        let tried = Mutex::new(Vec::new());
        let trough = Exact(|[x]| {
            tried.lock().unwrap().push(x);
            (1e6 + 2.0 * x * x, [4.0 * x], [[4.0]])
        });
        let search = Search::from(vec![1.0]).max_iterations(1);
        Newton { initial_damping }
            .maximize(&trough, &search)
            .unwrap();
        let damping = 1.0 + (tried.lock().unwrap()[1] - 1.0).recip();
        assert!((2.0..=8.0).contains(&damping), "{damping}");
    }
}

#[test]
fn a_coordinate_with_no_slope_or_curvature_takes_its_unit_from_its_neighbour() {
    let [plain, skewed] = [[1.0, 1.0], [2_f64.powi(-30), 2_f64.powi(20)]].map(|[u, v]| {
        let twist = Exact(move |[x, y]: [f64; 2]| {
            let (a, b, cross) = (x / u, y / v, 3.0 / (u * v));
            (
                a - a * a + 3.0 * a * b - b.powi(4),
                [
                    (1.0 - 2.0 * a + 3.0 * b) / u,
                    (3.0 * a - 4.0 * b.powi(3)) / v,
                ],
                [[-2.0 / (u * u), cross], [cross, -12.0 * b * b / (v * v)]],
            )
        });
        let search = Search::from(vec![0.0; 2]).max_iterations(1);
        let point = Newton::default().maximize(&twist, &search).unwrap().point;
        [point[0] / u, point[1] / v]
    });
    assert!(plain == skewed && plain[1] > 0.0, "{plain:?} {skewed:?}");
}

#[test]
fn a_loss_that_the_gradient_does_not_explain_is_noise_only_if_it_is_small() {
    // The allowance is a tenth, and nine digits of the value.
    for (height, slight, real) in [(-1.0, 0.05, 0.5), (-1e10, 5.0, 50.0)] {
        let enters = |depth: f64| {
            let crater = Exact(|[x]: [f64; 1]| {
                let fall = if x.abs() < 0.01 { depth } else { 0.0 };
                (height - fall - 0.5 * x * x, [-x], [[-1.0]])
            });
            let search = Search::from(vec![0.1]).max_iterations(1);
            Newton::default().maximize(&crater, &search).unwrap().point == [0.0]
        };
        assert!(enters(slight) && !enters(real), "{height}");
    }
}

#[test]
fn a_step_whose_gain_is_lost_in_rounding_must_at_least_halve_the_decrement() {
    let is_taken = |share_left: f64| {
        let level = Exact(|[x]| (-1e18, [-(1.0 - share_left) * x], [[-1.0]]));
        let search = Search::from(vec![1.0]).max_iterations(1);
        Newton::default().maximize(&level, &search).unwrap().point != [1.0]
    };
    assert!(is_taken(0.7) && !is_taken(0.72));
}

#[test]
fn a_peak_between_two_floats_is_reached_but_a_kink_as_slight_is_not() {
    for unit in [2_f64.powi(-70), 1.0, 2_f64.powi(70)] {
        let stop = |bend: f64, kink: f64| {
            let peak = Exact(|[x]| {
                let off = (x / unit - 1.0) - 1e-17;
                (
                    -kink * off.abs() - 0.5 * bend * off * off,
                    [(-kink * off.signum() - bend * off) / unit],
                    [[-bend / (unit * unit)]],
                )
            });
            let outcome = Newton::default().maximize(&peak, &vec![unit].into());
            outcome.unwrap().stop
        };
        // The decrement is 0.1 in both.
        assert_eq!(stop(1e33, 0.0), Stop::Rounding, "{unit:e}");
        assert_eq!(stop(10.0, 1.0), Stop::Stalled, "{unit:e}");
    }
}

#[test]
fn a_start_is_bad_if_its_value_or_any_derivative_is() {
    for spoilt in 0..3 {
        let part = |k| if k == spoilt { f64::NAN } else { -1.0 };
        let objective = Exact(|[_]| (part(0), [part(1)], [[part(2)]]));
        let result = Newton::default().maximize(&objective, &vec![0.0].into());
        assert!(matches!(result, Err(Error::BadStart)), "{result:?}");
    }
}
