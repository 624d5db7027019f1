//! That each method is the one it claims to be. A broken one can still stumble on a maximum.

use std::sync::Mutex;

use mle_optim::{
    Annealing, Bfgs, Bhhh, Bounds, Evaluations, Genetic, Grid, Method, Metropolis, MultiStart,
    Negated, NelderMead, Newton, Objective, Optimizer, Search, Stop, Swarm, from_fn,
};

use crate::problems::{Exact, NormalSample, assert_near, banana};

/// The points at which a search of one coordinate asks for the value, from a start at 0.
fn trials(optimizer: impl Optimizer, iterations: usize, value: fn(f64) -> f64) -> Vec<f64> {
    let seen = Mutex::new(Vec::new());
    let objective = from_fn(1, |x| {
        seen.lock().unwrap().push(x[0]);
        value(x[0])
    });
    let search = Search::from(vec![0.0]).max_iterations(iterations);
    optimizer.maximize(&objective, &search).unwrap();
    seen.lock().unwrap().clone()
}

/// The mean and the variance.
fn moments(values: &[f64]) -> (f64, f64) {
    let mean =
        |f: &dyn Fn(f64) -> f64| values.iter().map(|&x| f(x)).sum::<f64>() / values.len() as f64;
    let centre = mean(&|x| x);
    (centre, mean(&|x| (x - centre).powi(2)))
}

#[test]
fn a_first_population_has_a_member_in_each_slice_of_the_box() {
    let genetic = Genetic {
        population: 21,
        ..Genetic::default()
    };
    let mut members = trials(genetic, 0, |x| x).split_off(1);
    members.sort_by(f64::total_cmp);
    let slices: Vec<_> = members.iter().map(|x| (2.0 * (x + 5.0)).floor()).collect();
    assert_eq!(slices, Vec::from_iter((0..20).map(f64::from)));
}

#[test]
fn the_default_box_reaches_five_times_the_size_of_the_start() {
    let search = Search::from(vec![-4.0]).max_iterations(1);
    for (side, end) in [(-1.0, -24.0), (1.0, 16.0)] {
        let outcome = Grid::default().maximize(&from_fn(1, |x| side * x[0]), &search);
        assert_eq!(outcome.unwrap().point, [end]);
    }
}

#[test]
fn a_genetic_member_never_mates_with_itself() {
    let genetic = Genetic {
        population: 4,
        mutation: 0.0,
    };
    let tried = trials(genetic, 10, |_| 0.0);
    // On a plateau every child takes its parent's place, and only such a mating would copy it.
    assert!(tried.iter().zip(&tried[4..]).all(|(old, new)| old != new));
}

#[test]
fn genetic_children_take_after_the_fitter_mate() {
    // The fitter of two points on [-5, 5] averages 5/3, and a child goes 5/8 of the way to it.
    let genetic = Genetic {
        population: 4000,
        mutation: 0.0,
    };
    let uphill: [fn(f64) -> f64; 2] = [|x| x, |x| -x];
    for (value, side) in uphill.into_iter().zip([1.0, -1.0]) {
        let (mean, _) = moments(&trials(genetic, 1, value)[4000..]);
        assert!((mean - side * 25.0 / 24.0).abs() < 0.2, "{mean}");
    }
}

#[test]
fn only_mutation_varies_a_population_that_has_settled() {
    let last_generation = |mutation| {
        let genetic = Genetic {
            population: 200,
            mutation,
        };
        let children = trials(genetic, 19, |x| -x * x).split_off(19 * 200);
        let (mean, variance) = moments(&children);
        assert!(mean.abs() < 0.25, "{mean}");
        variance
    };
    // A mutation is 0.3 u^4 box widths times a normal, so its variance is 9 E[u^8] = 1.
    assert!(last_generation(0.0) < 0.01);
    assert!((0.5..2.0).contains(&last_generation(1.0)));
}

#[test]
fn a_swarm_without_inertia_moves_towards_the_best_neighbour() {
    // The best of three points on [-5, 5] averages 5/2, and the mean pull is half the greatest.
    let swarm = Swarm {
        particles: 3000,
        inertia: 0.0,
        pull: 0.8,
    };
    let (mean, _) = moments(&trials(swarm, 1, |x| x)[3000..]);
    assert!((mean - 1.0).abs() < 0.1, "{mean}");
}

#[test]
fn the_metropolis_chain_spreads_with_its_temperature_and_accepts_a_quarter() {
    let chain = Metropolis {
        temperature: 9.0,
        warmup: 1000,
    };
    let search = Search::from(vec![0.0])
        .max_iterations(11_000)
        .record_path(true);
    let path = chain
        .maximize(&from_fn(1, |x| -0.5 * x[0] * x[0]), &search)
        .unwrap()
        .path;
    let draws: Vec<_> = path[1001..].iter().map(|step| step.point[0]).collect();
    let moves = draws.windows(2).filter(|pair| pair[0] != pair[1]).count();
    assert!(
        (moments(&draws).1 - 9.0).abs() < 1.0 && (2000..3000).contains(&moves),
        "{moves}"
    );
}

#[test]
fn the_metropolis_proposal_changes_only_during_the_warmup() {
    // On a plateau every proposal is taken, so the chain's steps are the proposal's draws.
    let spread = |warmup| {
        let chain = Metropolis {
            temperature: 1.0,
            warmup,
        };
        let draws = trials(chain, 4000, |_| 0.0).split_off(warmup);
        moments(&Vec::from_iter(draws.windows(2).map(|x| x[1] - x[0]))).1
    };
    // It begins as a twentieth of the box. The variance then grows by 3/4 of Vihola's rate.
    let growth = |i: usize| 1.0 + 0.75 * (4.0 * (i as f64).powf(-2.0 / 3.0)).min(1.0);
    for warmup in [0, 3, 40] {
        let expected = 0.25 * (1..=warmup).map(growth).product::<f64>();
        assert!((spread(warmup) / expected - 1.0).abs() < 0.08, "{warmup}");
    }
}

#[test]
fn annealing_freezes_when_the_temperature_has_fallen_to_the_tolerance() {
    let bowl = from_fn(1, |x| -x[0] * x[0]);
    for (temperature, cooling) in [(1.0_f64, 0.5_f64), (1e6, 0.5), (1.0, 0.8)] {
        let annealing = Annealing {
            temperature: Some(temperature),
            cooling,
            sweeps: 40,
        };
        let outcome = annealing.maximize(&bowl, &vec![3.0].into()).unwrap();
        let last = temperature * cooling.powi(outcome.iterations as i32);
        assert!((1e-10..1e-8).contains(&last), "{last:e}");
        assert_eq!(outcome.evaluations.values, 30 + 40 * outcome.iterations);
    }
}

#[test]
fn annealing_takes_its_first_temperature_from_the_objective() {
    let walk = |value| trials(Annealing::default(), 5, value);
    assert_eq!(
        walk(|x| -(x - 1.0).abs()),
        walk(|x| -1024.0 * (x - 1.0).abs())
    );
}

#[test]
fn the_simplex_takes_the_steps_of_scipy() {
    fn ridge(x: &[f64]) -> f64 {
        x.windows(2)
            .map(|x| -100.0 * (x[1] - x[0] * x[0]).powi(2) - (1.0 - x[0]).powi(2))
            .sum()
    }
    fn spike(x: &[f64]) -> f64 {
        (1..)
            .zip(x)
            .map(|(i, x)| -(x - 0.1 * f64::from(i)).abs().sqrt())
            .sum()
    }
    let check = |value: fn(&[f64]) -> f64, start: &[f64], end: &[f64], evaluations| {
        let search = Search::from(start.to_vec()).max_iterations(40);
        let outcome = NelderMead::default()
            .maximize(&from_fn(start.len(), value), &search)
            .unwrap();
        assert_near(&outcome, end, 1e-9, "simplex");
        assert_eq!(outcome.evaluations.values, evaluations);
    };
    // `minimize(method="Nelder-Mead")` with `adaptive`, `maxiter=40` and a first simplex of edge 0.5.
    check(ridge, &[-0.9, 0.7], &[0.666491446733, 0.43510154124], 76);
    let end = [
        -0.0605877754962,
        0.00910970670906,
        0.0289248355749,
        0.00580491756951,
    ];
    check(ridge, &[-0.9, 0.7, 0.2, -0.4], &end, 74);
    check(
        spike,
        &[-0.9, 0.7, 0.25],
        &[0.101139553909, 0.203256613127, 0.303661271373],
        71,
    );
}

#[test]
fn a_grid_narrows_to_its_best_cell_and_widens_at_an_open_edge() {
    let second_grid = |value| {
        let mut nodes = trials(Grid::default(), 2, value).split_off(11);
        nodes.sort_by(f64::total_cmp);
        [nodes[0], nodes[10]]
    };
    assert_eq!(second_grid(|x| -(x - 2.2).abs()), [1.0, 3.0]);
    assert_eq!(second_grid(|x| x), [-5.0, 15.0]);
    assert_eq!(second_grid(|x| -x), [-15.0, 5.0]);
}

#[test]
fn a_grid_stops_at_a_cliff_when_it_has_narrowed_by_fourteen_digits() {
    let cliff = from_fn(1, |x| if x[0] < 0.3 { x[0] } else { -9.0 });
    let outcome = Grid::default().maximize(&cliff, &vec![0.0].into()).unwrap();
    // Each zoom is fivefold, and 5^21 is the first power above 1e14.
    assert_eq!((outcome.stop, outcome.iterations), (Stop::Converged, 22));
}

#[test]
fn a_simplex_that_finds_nothing_better_shrinks_towards_its_best_point() {
    // Two vertices, a reflection and a contraction come first.
    let tried = trials(NelderMead::default(), 2, |x| f64::from(x == 0.0));
    assert_eq!(tried, [0.0, 0.5, -0.5, 0.25, 0.25]);
}

#[test]
fn differences_and_negation_give_the_true_derivatives() {
    let exact = banana(100.0, [1.0, 3.0]);
    let upside_down = Negated(from_fn(2, |x| -exact.value(x)));
    assert_eq!(upside_down.dimension(), 2);
    for at in [[-1.2, 1.0], [0.0, 0.0], [30.0, -7.0]] {
        let (found, expected) = (upside_down.curvature(&at), exact.curvature(&at));
        let slope = upside_down.slope(&at);
        assert_eq!([found.value, slope.value], [expected.value; 2]);
        assert_eq!(slope.gradient, found.gradient);
        assert!(
            (&found.hessian - &expected.hessian).norm_max() < 1e-5 * expected.hessian.norm_max()
        );
        for (found, expected) in found.gradient.iter().zip(expected.gradient) {
            assert!((found - expected).abs() < 1e-7 * (1.0 + expected.abs()));
        }
    }
}

#[test]
fn methods_with_derivatives_count_each_call_and_need_few() {
    struct Counted<O>(O, Mutex<Evaluations>);
    impl<O: Objective> Objective for Counted<O> {
        fn dimension(&self) -> usize {
            self.0.dimension()
        }
        fn value(&self, x: &[f64]) -> f64 {
            self.1.lock().unwrap().values += 1;
            self.0.value(x)
        }
        fn slope(&self, x: &[f64]) -> mle_optim::Slope {
            self.1.lock().unwrap().slopes += 1;
            self.0.slope(x)
        }
        fn curvature(&self, x: &[f64]) -> mle_optim::Curvature {
            self.1.lock().unwrap().curvatures += 1;
            self.0.curvature(x)
        }
    }
    // Textbook codes climb Rosenbrock's ridge in about 25 Hessians or 45 gradients.
    for (method, most) in [
        (Method::Newton, 50),
        (Method::Bfgs, 70),
        (Method::Lbfgs, 70),
    ] {
        for starts in [1, 3] {
            let counted = Counted(banana(100.0, [1.0; 2]), Mutex::default());
            let search = MultiStart::new(method.optimizer(), starts);
            let outcome = search.maximize(&counted, &vec![-1.2, 1.0].into()).unwrap();
            let calls = *counted.1.lock().unwrap();
            assert_eq!(outcome.evaluations, calls, "{method}");
            assert_eq!(
                calls.total(),
                calls.values + calls.slopes + calls.curvatures
            );
            assert!(starts > 1 || calls.total() <= most, "{method}: {calls:?}");
        }
    }
}

#[test]
fn bhhh_counts_an_outer_product_at_each_point_of_its_path() {
    let outcome = Bhhh.maximize(&NormalSample, &vec![0.0, 1.0].into());
    let outcome = outcome.unwrap();
    assert_eq!(outcome.evaluations.curvatures, outcome.iterations + 1);
}

#[test]
fn an_unevaluated_last_step_predicts_its_value() {
    let bowl = Exact(|[x]: [f64; 1]| (5.0 - 2.0 * (x - 3.0).powi(2), [-4.0 * (x - 3.0)], [[-4.0]]));
    let bfgs = Bfgs::from_hessian(bowl.curvature(&[0.0]).hessian).apply_last_step(true);
    let outcome = bfgs
        .expecting(0.0)
        .maximize(&bowl, &vec![0.0].into())
        .unwrap();
    assert_eq!(
        (
            &outcome.point[..],
            outcome.value,
            outcome.evaluations.total()
        ),
        (&[3.0][..], 5.0, 1)
    );
    assert_eq!(
        format!("{outcome:.1}"),
        "5.0 at [3.0]: converged after 0 iterations"
    );
}

#[test]
fn a_far_or_high_maximum_is_not_taken_for_a_runaway() {
    let far = Exact(|[x]: [f64; 1]| (1e35 - (x - 1e17).powi(2), [-2.0 * (x - 1e17)], [[-2.0]]));
    let search = Search::from(vec![0.0]).max_iterations(0);
    assert_eq!(
        Newton::default().maximize(&far, &search).unwrap().stop,
        Stop::IterationLimit
    );
    assert_near(
        &Newton::default().maximize(&far, &vec![0.0].into()).unwrap(),
        &[1e17],
        100.0,
        "far",
    );
}

#[test]
fn a_runaway_is_judged_by_the_size_of_the_start() {
    let vast = Exact(|[x]: [f64; 1]| {
        let off = x / 1e31 - 4.0;
        (-off.cosh(), [-off.sinh() / 1e31], [[-off.cosh() / 1e62]])
    });
    let outcome = Newton::default().maximize(&vast, &vec![1e31].into());
    assert_near(&outcome.unwrap(), &[4e31], 1e24, "vast");
}

#[test]
fn the_units_of_a_box_change_no_step_of_a_method_without_derivatives() {
    for method in [
        Method::NelderMead,
        Method::Grid,
        Method::Annealing,
        Method::Genetic,
        Method::Swarm,
    ] {
        let [plain, tiny] = [1.0, 0.5_f64.powi(40)].map(|unit| {
            let bowl = from_fn(2, |x| {
                -(x[0] / unit - 0.3).powi(2) - (x[1] / unit + 0.6).powi(2)
            });
            let search = Search::from(vec![0.0; 2]).within(Bounds::cube(2, -unit, unit).unwrap());
            let outcome = method
                .optimizer()
                .maximize(&bowl, &search.max_iterations(15))
                .unwrap();
            (outcome.point[0] / unit, outcome.value, outcome.evaluations)
        });
        assert_eq!(plain, tiny, "{method}");
    }
}

#[test]
fn newton_leaves_a_saddle_by_the_same_step_in_any_units() {
    let [plain, skewed] = [[1.0, 1.0], [1e-6, 1e4]].map(|[u, v]: [f64; 2]| {
        let saddle = Exact(move |[x, y]: [f64; 2]| {
            let (a, b) = (x / u, y / v);
            let (slope, bend) = (-4.0 * (a + b).powi(3), -12.0 * (a + b).powi(2));
            let cross = (bend + 4.0) / (u * v);
            (
                4.0 * a * b - a * a - b * b - (a + b).powi(4),
                [
                    (4.0 * b - 2.0 * a + slope) / u,
                    (4.0 * a - 2.0 * b + slope) / v,
                ],
                [
                    [(bend - 2.0) / (u * u), cross],
                    [cross, (bend - 2.0) / (v * v)],
                ],
            )
        });
        let search = Search::from(vec![0.0; 2]).record_path(true);
        let outcome = Newton::default().maximize(&saddle, &search).unwrap();
        assert!((outcome.value - 1.0 / 16.0).abs() < 1e-12, "{outcome}");
        outcome.path[1].value
    });
    assert!((plain - skewed).abs() < 1e-12);
}

#[test]
fn bfgs_from_the_true_factor_takes_newtons_step() {
    let bowl = Exact(|[x]: [f64; 1]| (-2.0 * (x - 3.0).powi(2), [-4.0 * (x - 3.0)], [[-4.0]]));
    let factor = mle_optim::linalg::Cholesky::of_negated(bowl.curvature(&[0.0]).hessian.as_ref());
    let outcome = Bfgs::from_factor(factor.unwrap())
        .maximize(&bowl, &vec![0.0].into())
        .unwrap();
    assert_eq!((outcome.point[0], outcome.iterations), (3.0, 1));
}
