use mle_optim::linalg::dot;
use mle_optim::{
    Bfgs, Bounds, GradientAscent, Lbfgs, Mat, Method, Objective, Optimizer, Search, from_fn,
    with_gradient,
};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::problems::{assert_near, bananas, two_counts};

#[test]
fn rosenbrock_in_many_dimensions() {
    let cases: [(&dyn Optimizer, usize); 3] = [
        (&Bfgs::default(), 2),
        (&Bfgs::default(), 20),
        (&Lbfgs::default(), 2000),
    ];
    for (optimizer, n) in cases {
        let outcome = optimizer
            .maximize(&bananas(n), &[-1.2, 1.0].repeat(n / 2).into())
            .unwrap();
        assert_near(&outcome, &vec![1.0; n], 1e-6, n);
        assert!(
            outcome.evaluations.total() < 200,
            "{:?}",
            outcome.evaluations
        );
    }
}

#[test]
fn each_direction_is_that_of_the_textbook_update_of_the_inverse_hessian() {
    let (ridges, start) = (bananas(4), vec![-1.2, 1.0, 0.3, 2.0]);
    let search = Search::from(start).max_iterations(12).record_path(true);
    let methods: [(&dyn Optimizer, _); 2] =
        [(&Bfgs::default(), None), (&Lbfgs { memory: 3 }, Some(3))];
    for (method, memory) in methods {
        let path = method.maximize(&ridges, &search).unwrap().path;
        let column = |entries: &[f64]| Mat::from_fn(4, 1, |i, _| entries[i]);
        let inner = |a: &Mat<f64>, b: &Mat<f64>| dot(a.col_as_slice(0), b.col_as_slice(0));
        let gradient = |k: usize| column(&ridges.slope(&path[k].point).gradient);
        let step = |k: usize| column(&path[k + 1].point) - column(&path[k].point);
        let fall = |k: usize| gradient(k) - gradient(k + 1);
        // Nothing gives the first step a scale, so it has no decrement.
        assert_eq!(path[0].decrement, None);
        for (now, point) in (1_usize..).zip(&path[1..12]) {
            // Nocedal and Wright, equations 6.17, 6.20 and 7.20.
            let (oldest, fitted) = memory.map_or((0, 0), |m| (now.saturating_sub(m), now - 1));
            let (s, y) = (step(fitted), fall(fitted));
            let mut inverse = inner(&s, &y) / inner(&y, &y) * Mat::<f64>::identity(4, 4);
            for (s, y) in (oldest..now).map(|k| (step(k), fall(k))) {
                let rho = inner(&s, &y).recip();
                let turn = Mat::<f64>::identity(4, 4) - rho * (&s * y.transpose());
                inverse = &turn * inverse * turn.transpose() + rho * (&s * s.transpose());
            }
            let (expected, taken) = (inverse * gradient(now), step(now));
            let cosine = inner(&expected, &taken) / (expected.norm_l2() * taken.norm_l2());
            let decrement = inner(&expected, &gradient(now));
            assert!(cosine > 1.0 - 1e-12, "{now}: {cosine}");
            assert!((point.decrement.unwrap() / decrement - 1.0).abs() < 1e-8);
        }
    }
}

#[test]
fn a_good_hessian_makes_each_iteration_one_gradient() {
    let counts = two_counts(2e9, 3e9);
    let best = [2e9_f64.ln(), 1.5_f64.ln()];
    let rough = counts.curvature(&[best[0] + 0.03, best[1] - 0.05]).hessian;
    let search = Search::from(vec![best[0] + 1e-3, best[1] + 1e-3]).tolerance(1e-10);
    let checked = Bfgs::from_hessian(rough.clone())
        .maximize(&counts, &search)
        .unwrap();
    assert_near(&checked, &best, 1e-9, "checked");
    assert!(checked.iterations <= 5);

    let leapt = Bfgs::from_hessian(rough)
        .apply_last_step(true)
        .maximize(&counts, &search)
        .unwrap();
    assert_near(&leapt, &best, 1e-9, "leapt");
    assert!(leapt.evaluations.total() < checked.evaluations.total());

    let small = two_counts(20.0, 30.0);
    let start = vec![3.05, 0.3];
    let outcome = Bfgs::from_hessian(small.curvature(&start).hessian)
        .maximize(&small, &start.into())
        .unwrap();
    assert_eq!(outcome.evaluations.total(), outcome.iterations + 1);
}

#[test]
fn a_hessian_of_the_wrong_sign_is_ignored() {
    let outcome =
        Bfgs::from_hessian(Mat::identity(2, 2)).maximize(&bananas(2), &vec![0.0; 2].into());
    assert_near(&outcome.unwrap(), &[1.0, 1.0], 1e-6, "wrong sign");
}

#[test]
fn a_fixed_rate_takes_the_textbook_steps() {
    let parabola = from_fn(1, |x| -x[0] * x[0]);
    let search = Search::from(vec![1.0]).max_iterations(5).record_path(true);
    let outcome = GradientAscent { rate: Some(0.01) }
        .maximize(&parabola, &search)
        .unwrap();
    assert_near(&outcome, &[0.98_f64.powi(5)], 1e-9, "fixed rate");
}

#[test]
fn random_bounded_quadratics_reach_their_planted_maximum() {
    let mut random = Pcg64::seed_from_u64(2);
    for _ in 0..100 {
        let n = random.random_range(1..9);
        let mut vector = |reach: f64| {
            (0..n)
                .map(|_| random.random_range(-reach..reach))
                .collect::<Vec<_>>()
        };
        let rows: Vec<_> = (0..n + 2).map(|_| vector(1.0)).collect();
        let (free, start) = (vector(2.0), vector(1.0));
        // At `best` the gradient is `push`: zero inside the box and outwards on its faces.
        let best: Vec<_> = free.iter().map(|x| x.clamp(-1.0, 1.0)).collect();
        let push: Vec<_> = free.iter().zip(&best).map(|(x, b)| x - b).collect();
        let quadratic = with_gradient(n, |x, gradient| {
            let offset: Vec<_> = x.iter().zip(&best).map(|(x, b)| x - b).collect();
            gradient.copy_from_slice(&push);
            let mut value = dot(&push, &offset);
            for row in &rows {
                let along = dot(row, &offset);
                value -= 0.5 * along * along;
                gradient
                    .iter_mut()
                    .zip(row)
                    .for_each(|(g, r)| *g -= along * r);
            }
            value
        });
        let search = Search::from(start).within(Bounds::cube(n, -1.0, 1.0).unwrap());
        for method in [
            Method::Newton,
            Method::Bfgs,
            Method::Lbfgs,
            Method::Gradient,
        ] {
            let outcome = method.optimizer().maximize(&quadratic, &search).unwrap();
            assert_near(&outcome, &best, 1e-5, method);
            assert!(outcome.stop.is_converged(), "{method} {}", outcome.stop);
        }
    }
}

#[test]
fn differences_turn_one_sided_at_the_edge_of_the_good_points() {
    for side in [-1.0, 1.0] {
        let half = from_fn(2, |x| {
            if side * x[0] < 0.0 {
                f64::NAN
            } else {
                (x[0] + 2.0 * x[1]).exp()
            }
        });
        let found = half.curvature(&[0.0, 0.0]);
        for (i, a) in [1.0, 2.0].into_iter().enumerate() {
            assert!((found.gradient[i] - a).abs() < 1e-8);
            for (j, b) in [1.0, 2.0].into_iter().enumerate() {
                assert!((found.hessian[(i, j)] - a * b).abs() < 1e-3);
            }
        }
    }
}

#[test]
fn a_gradient_at_a_bad_point_is_not_differenced() {
    let half = with_gradient(1, |x, gradient| {
        if x[0] < 0.0 {
            return f64::NAN;
        }
        gradient[0] = 1.0 - 3.0 * x[0];
        x[0] - 1.5 * x[0] * x[0]
    });
    assert!((half.curvature(&[0.0]).hessian[(0, 0)] + 3.0).abs() < 1e-9);
}
