//! What being in `Method::ALL` promises.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use mle_optim::{
    Bounds, Error, Method, MultiStart, Negated, Objective, Optimizer, Search, Step, Stop, from_fn,
};

use crate::problems::{NormalSample, assert_near};

fn accuracy(method: Method) -> f64 {
    match method {
        Method::Mcmc => 0.05,
        _ if method.uses_derivatives() => 1e-6,
        _ => 1e-3,
    }
}

/// The methods that can search a bare closure.
fn general() -> impl Iterator<Item = Method> {
    Method::ALL
        .into_iter()
        .filter(|&method| method != Method::Bhhh)
}

#[test]
fn finds_a_smooth_maximum_beside_bad_points() {
    for method in Method::ALL {
        for (seed, start) in [[0.0, 1.0], [-4.0, 0.2], [10.0, 25.0]]
            .into_iter()
            .enumerate()
        {
            let search = Search::from(start.to_vec()).seed(seed as u64);
            let outcome = method.optimizer().maximize(&NormalSample, &search).unwrap();
            assert_near(&outcome, &[2.0, 3.0], accuracy(method), method);
            assert_eq!(
                outcome.value,
                NormalSample.value(&outcome.point),
                "{method}"
            );
            assert_eq!(
                outcome.stop.is_converged(),
                method != Method::Mcmc,
                "{method} {}",
                outcome.stop
            );
        }
    }
}

#[test]
fn leaves_the_default_box() {
    let far = from_fn(2, |x| -(x[0] - 40.0).powi(2) - (x[1] + 25.0).powi(2));
    for method in general() {
        let outcome = method
            .optimizer()
            .maximize(&far, &Search::from(vec![0.0; 2]))
            .unwrap();
        assert_near(&outcome, &[40.0, -25.0], accuracy(method), method);
    }
}

#[test]
fn stays_within_bounds_and_finds_a_maximum_on_one() {
    // With the mean held at 6, the variance is 9 + 4^2.
    for upper in [9.0, 6.0] {
        let bounds = Bounds::new(vec![6.0, 0.5], vec![upper, f64::INFINITY]).unwrap();
        for method in Method::ALL {
            let search = Search::from(vec![20.0, 2.0])
                .within(bounds.clone())
                .record_path(true);
            let outcome = method.optimizer().maximize(&NormalSample, &search).unwrap();
            let slack = if method == Method::Mcmc {
                0.2
            } else {
                accuracy(method)
            };
            assert_near(&outcome, &[6.0, 5.0], slack, method);
            for Step { point, .. } in outcome.path {
                assert!(
                    (6.0..=upper).contains(&point[0]) && point[1] >= 0.5,
                    "{method}"
                );
            }
        }
    }
}

#[test]
fn keeps_the_path_and_obeys_the_limit() {
    for method in Method::ALL {
        let search = Search::from(vec![0.0, 1.0])
            .max_iterations(3)
            .record_path(true);
        let outcome = method.optimizer().maximize(&NormalSample, &search).unwrap();
        assert_eq!(
            (outcome.stop, outcome.iterations),
            (Stop::IterationLimit, 3),
            "{method}"
        );
        let numbers: Vec<_> = outcome.path.iter().map(|step| step.iteration).collect();
        assert_eq!(
            numbers,
            [0, 1, 2, 3][usize::from(method == Method::Grid)..],
            "{method}"
        );
        if method != Method::Mcmc {
            assert!(outcome.path.is_sorted_by_key(|step| step.value), "{method}");
            assert_eq!(
                outcome.path.last().unwrap().point,
                outcome.point,
                "{method}"
            );
        }
    }
}

#[test]
fn a_watcher_can_interrupt() {
    let watcher = |step: &Step| match step.iteration {
        1 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    for method in Method::ALL {
        let search = Search::from(vec![0.0, 1.0]).watch(&watcher);
        let outcome = method.optimizer().maximize(&NormalSample, &search).unwrap();
        assert_eq!(
            (outcome.stop, outcome.iterations),
            (Stop::Interrupted, 2),
            "{method}"
        );
    }
}

#[test]
fn counts_every_value() {
    for method in general().filter(|method| !method.uses_derivatives()) {
        let calls = AtomicUsize::new(0);
        let counted = from_fn(2, |x| {
            calls.fetch_add(1, Ordering::Relaxed);
            NormalSample.value(x)
        });
        let search = Search::from(vec![0.0, 1.0]).max_iterations(20);
        let outcome = MultiStart::new(method.optimizer(), 1)
            .maximize(&counted, &search)
            .unwrap();
        assert_eq!(
            outcome.evaluations.values,
            calls.load(Ordering::Relaxed),
            "{method}"
        );
        assert_eq!(
            outcome.evaluations.total(),
            outcome.evaluations.values,
            "{method}"
        );
    }
}

#[test]
fn depends_on_the_seed_but_not_on_threads() {
    // Slow enough to be shared among threads.
    let slow = from_fn(2, |x| {
        (0..500)
            .map(|_| NormalSample.value(std::hint::black_box(x)))
            .sum()
    });
    for method in general() {
        let run = |threads, seed, starts| {
            let search = Search::from(vec![0.0, 1.0])
                .seed(seed)
                .max_iterations(3)
                .record_path(true);
            let search = if method == Method::Mcmc {
                search.max_iterations(100)
            } else {
                search
            };
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                MultiStart::new(method.optimizer(), starts)
                    .survey(&slow, &search)
                    .unwrap()
            })
        };
        assert_eq!(run(1, 7, 3), run(3, 7, 3), "{method}");
        assert_eq!(
            run(1, 7, 1).best != run(1, 8, 1).best,
            method.is_random(),
            "{method}"
        );
    }
}

#[test]
fn does_not_claim_a_maximum_of_an_unbounded_function() {
    let plane = from_fn(2, |x| x[0] + 2.0 * x[1]);
    let overflowing = from_fn(2, |x| (x[0] + x[1]).exp() + (x[0] - 2.0 * x[1]).exp());
    for objective in [&plane as &dyn Objective, &overflowing] {
        for method in general() {
            let outcome = method
                .optimizer()
                .maximize(objective, &vec![0.0; 2].into())
                .unwrap();
            if method.uses_derivatives() {
                assert_eq!(outcome.stop, Stop::Unbounded, "{method}");
            }
            assert!(!outcome.stop.is_converged(), "{method} {}", outcome.stop);
        }
    }
}

#[test]
fn minimises_a_negated_objective() {
    let bowl = Negated(from_fn(1, |x| (x[0] - 1.5).cosh()));
    for method in general() {
        let outcome = method
            .optimizer()
            .maximize(&bowl, &Search::from(vec![0.0]))
            .unwrap();
        assert_near(&outcome, &[1.5], accuracy(method), method);
    }
}

#[test]
fn accepts_no_coordinates_at_all() {
    for method in general() {
        let outcome = method
            .optimizer()
            .maximize(&from_fn(0, |_| 4.0), &Search::from(vec![]));
        assert_eq!(outcome.unwrap().value, 4.0, "{method}");
    }
}

#[test]
fn refuses_bad_input() {
    for method in Method::ALL {
        let error = |search: Search| {
            method
                .optimizer()
                .maximize(&NormalSample, &search)
                .unwrap_err()
        };
        let start = || Search::from(vec![0.0, 1.0]);
        assert!(matches!(error(vec![0.0].into()), Error::Dimension { .. }));
        assert!(matches!(
            error(start().within(Bounds::cube(3, 0.0, 1.0).unwrap())),
            Error::Dimension { .. }
        ));
        assert!(matches!(
            error(vec![f64::NAN, 1.0].into()),
            Error::Setting { .. }
        ));
        assert!(matches!(
            error(start().tolerance(f64::NAN)),
            Error::Setting { .. }
        ));
        let all_bad = Bounds::cube(2, -2.0, -1.0).unwrap();
        assert_eq!(error(start().within(all_bad)), Error::BadStart, "{method}");
    }
    assert!(matches!(
        Bounds::cube(1, 1.0, 0.0),
        Err(Error::EmptyBounds { .. })
    ));
    let outcome = Method::Bhhh
        .optimizer()
        .maximize(&from_fn(1, |x| -x[0].powi(2)), &vec![1.0].into());
    assert_eq!(outcome, Err(Error::NoOuterProduct));
}

#[test]
fn names_agree_everywhere() {
    for method in Method::ALL {
        assert_eq!(method.to_string().parse(), Ok(method));
        assert_eq!(serde_json::to_value(method).unwrap(), method.name());
    }
    assert_eq!(
        "simplex".parse::<Method>().unwrap_err().to_string(),
        "there is no optimizer called `simplex`; choose from newton, bfgs, lbfgs, bhhh, gradient, \
         nelder-mead, grid, annealing, genetic, swarm, mcmc"
    );
}
