//! The range of each setting.

use mle_optim::{
    Annealing, Bounds, Error, Genetic, GradientAscent, Grid, Lbfgs, Metropolis, MultiStart,
    NelderMead, Newton, Optimizer, Search, Swarm, from_fn,
};

#[test]
fn a_setting_is_refused_just_outside_its_range_and_taken_just_inside() {
    fn check<O: Optimizer + std::fmt::Debug>(make: impl Fn(f64) -> O, good: &[f64], bad: &[f64]) {
        let (bowl, search) = (
            from_fn(1, |x| -x[0] * x[0]),
            Search::from(vec![1.0]).max_iterations(1),
        );
        for &value in good.iter().chain(bad) {
            let result = make(value).maximize(&bowl, &search);
            let is_refused = matches!(result, Err(Error::Setting { .. }));
            assert_eq!(is_refused, !good.contains(&value), "{:?}", make(value));
        }
    }
    let not_positive = [0.0, -1.0, f64::INFINITY, f64::NAN];
    check(
        |cooling| Annealing {
            cooling,
            ..Default::default()
        },
        &[0.01, 0.99],
        &[0.0, 1.0],
    );
    check(
        |n| Annealing {
            sweeps: n as usize,
            ..Default::default()
        },
        &[1.0],
        &[0.0],
    );
    check(
        |t| Annealing {
            temperature: Some(t),
            ..Default::default()
        },
        &[1e-9],
        &not_positive,
    );
    check(
        |n| Genetic {
            population: n as usize,
            ..Default::default()
        },
        &[4.0],
        &[3.0],
    );
    check(
        |mutation| Genetic {
            mutation,
            ..Default::default()
        },
        &[0.0, 1.0],
        &[-0.1, 1.1],
    );
    check(
        |n| Swarm {
            particles: n as usize,
            ..Default::default()
        },
        &[3.0],
        &[2.0],
    );
    check(
        |inertia| Swarm {
            inertia,
            ..Default::default()
        },
        &[0.0, 0.99],
        &[-0.1, 1.0],
    );
    check(
        |pull| Swarm {
            pull,
            ..Default::default()
        },
        &[0.01, 4.0],
        &[0.0, 4.1],
    );
    check(
        |temperature| Metropolis {
            temperature,
            warmup: 0,
        },
        &[1e-9],
        &not_positive,
    );
    check(|size| NelderMead { size }, &[0.01, 0.5], &[0.0, 0.6]);
    check(
        |n| Grid {
            points: n as usize,
            ..Default::default()
        },
        &[4.0],
        &[3.0],
    );
    check(|n| Lbfgs { memory: n as usize }, &[1.0], &[0.0]);
    check(
        |rate| GradientAscent { rate: Some(rate) },
        &[1e-9],
        &not_positive,
    );
    check(
        |initial_damping| Newton { initial_damping },
        &[0.0],
        &not_positive[1..],
    );
    check(
        |n| MultiStart::new(Newton::default(), n as usize),
        &[1.0],
        &[0.0],
    );
    for side in [f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
        assert!(Bounds::cube(1, side, side).is_err());
    }
}
