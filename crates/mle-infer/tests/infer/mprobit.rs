//! Multinomial probit against exact integrals, and against utilities drawn by brute force.

use mle_dist::families::{Mprobit, Probit};
use mle_dist::{Design, Graph, Likelihood, Order, Role, Sample, Simulation, stream};
use mle_infer::{Column, Estimator, Fit, Level, Model, Table};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::common::{assert_close, fixture};

fn commuters() -> Model {
    Model::new(Mprobit, "chosen ~ cost + time | income")
        .id("person")
        .alt("mode")
}

fn probabilities(sample: &Sample<'_>, parameters: &[f64]) -> Vec<Vec<f64>> {
    let graph = Graph::new();
    let shares = mle_infer::Family::probabilities(&Mprobit, &sample.row(&graph));
    sample.evaluate(&shares.unwrap(), parameters)
}

/// The reference integrates the bivariate normal by quadrature, in JAX.
#[test]
fn three_alternatives_in_unequal_sets_agree_with_the_exact_likelihood() {
    let fit = commuters().fit(fixture("commute.csv")).unwrap();
    assert!((fit.loglik().unwrap() + 358.103_917).abs() < 0.02, "{fit}");
    let natural = fit.natural_scales(Level::default()).unwrap();
    assert_eq!(natural[1].name, "cor(car - bus, train - bus)");
    let coefficients = [0, 4, 7].map(|index| (fit.values()[index], fit.std_error(index)));
    let natural = natural
        .iter()
        .map(|scale| (scale.estimate, scale.std_error));
    let exact = [
        (-0.274_968, 0.035_286),
        (0.574_914, 0.235_778),
        (-0.230_879, 0.183_513),
        (1.098_070, 0.160_230),
        (0.690_914, 0.087_668),
    ];
    for (ours, (estimate, std_error)) in coefficients.into_iter().chain(natural).zip(exact) {
        assert!((ours.0 - estimate).abs() < 0.01 * std_error, "{ours:?}");
        assert_close(ours.1, std_error, 0.01);
    }
}

#[test]
fn two_alternatives_are_a_probit_on_the_differences() {
    let (first, second) = ([1.0, 2.0, 0.5, 3.0, 1.0], [2.0, 1.0, 1.5, 1.0, 1.2]);
    let y = [1.0, 0.0, 0.0, 1.0, 1.0];
    let attributes = [&first, &second].map(|x| Design::empty().column("x", x));
    let choice = Likelihood::of(Mprobit).outcomes(["a", "b"], 0).response(&y);
    let choice = choice.attributes(attributes.into()).build().unwrap();
    let leads: Vec<_> = (0..5).map(|row| second[row] - first[row]).collect();
    let design = Design::empty().column("x", leads).constant("b");
    let binary = Likelihood::of(Probit)
        .response(&y)
        .regressors(design)
        .build()
        .unwrap();
    let value = |of: &Likelihood<'_>| of.evaluate(&[0.7, -0.2], Order::Value).value;
    assert_close(value(&choice), value(&binary), 1e-14);
}

/// The slope, three constants and the Cholesky entries.
const TRUTH: [f64; 9] = [-1.0, 0.3, -0.2, 0.1, 0.6, 0.1, -0.3, 0.5, -0.2];

/// The best of the `offered` alternatives, whose attributes are `x`, under [`TRUTH`].
fn choose(x: [f64; 4], offered: [bool; 4], rng: &mut impl Rng) -> usize {
    let [slope, c1, c2, c3, l21, l22, l31, l32, l33] = TRUTH;
    let [e1, e2, e3] = [(); 3].map(|()| rng.sample::<f64, _>(StandardNormal));
    let rest = [
        0.0,
        c1 + e1,
        c2 + l21 * e1 + l22.exp() * e2,
        c3 + l31 * e1 + l32 * e2 + l33.exp() * e3,
    ];
    let utility = |&j: &usize| slope * x[j] + rest[j];
    let set = (0..4).filter(|&j| offered[j]);
    set.max_by(|a, b| utility(a).total_cmp(&utility(b)))
        .unwrap()
}

/// One chooser.
fn chooser(x: [f64; 4], offered: [bool; 4], choice: usize) -> Likelihood<'static> {
    let attributes = x.map(|x| Design::empty().column("x", vec![x]));
    let builder = Likelihood::of(Mprobit).outcomes(["a", "b", "c", "d"], 0);
    let builder = (0..4).fold(builder, |builder, j| {
        builder.column(Role::Available(j), vec![f64::from(offered[j])])
    });
    builder
        .attributes(attributes.into())
        .response(vec![choice as f64])
        .build()
        .unwrap()
}

#[test]
fn probabilities_match_brute_force() {
    const DRAWS: usize = 1_000_000;
    let x = [0.2, 0.9, -0.4, 0.5];
    for offered in [
        [true; 4],
        [false, true, true, true],
        [true, false, true, true],
    ] {
        let (mut counts, mut rng) = ([0.0; 4], stream(3, 0));
        (0..DRAWS).for_each(|_| counts[choose(x, offered, &mut rng)] += 1.0);
        let shares = probabilities(chooser(x, offered, 3).sample(), &TRUTH).concat();
        for j in 0..4 {
            // Four standard errors of the brute force.
            let share = counts[j] / DRAWS as f64;
            let allowed = 4.0 * (share * (1.0 - share) / DRAWS as f64).sqrt();
            assert!(
                (shares[j] - share).abs() <= allowed,
                "{shares:?} against {counts:?}"
            );
            if offered[j] {
                let density = chooser(x, offered, j).row_values(&TRUTH)[0].exp();
                assert!(
                    (density - share).abs() <= allowed,
                    "{density} against {share}"
                );
            }
        }
    }
}

#[test]
fn a_hopeless_alternative_is_as_good_as_absent() {
    for hopeless in [0, 1, 3] {
        let (mut x, mut offered) = ([0.2, 0.9, -0.4, 0.5], [true; 4]);
        x[hopeless] = 1e6;
        let far = chooser(x, offered, 2);
        offered[hopeless] = false;
        let [pushed, absent] =
            [&far, &chooser(x, offered, 2)].map(|l| l.evaluate(&TRUTH, Order::Hessian));
        assert_close(pushed.value, absent.value, 0.003);
        assert!((pushed.hessian - &absent.hessian).norm_l2() < 0.02 * absent.hessian.norm_l2());

        let graph = Graph::new();
        let shares = far
            .family()
            .probabilities(&far.sample().row(&graph))
            .unwrap();
        let kernel = far.sample().kernel(shares[hopeless], Order::Hessian);
        let totals = far.sample().total(&kernel, &TRUTH);
        assert_eq!((totals.value, totals.hessian.norm_l1()), (0.0, 0.0));
    }
}

#[test]
fn four_alternatives_recover_their_parameters() {
    const CHOOSERS: usize = 3000;
    let mut rng = stream(4, 0);
    let mut columns = [const { Vec::new() }; 4];
    for id in 0..CHOOSERS {
        let x = [(); 4].map(|()| rng.sample(StandardNormal));
        let choice = choose(x, [true; 4], &mut rng);
        for (j, x) in x.into_iter().enumerate() {
            let row = [id as f64, j as f64, x, f64::from(j == choice)];
            columns
                .iter_mut()
                .zip(row)
                .for_each(|(column, value)| column.push(value));
        }
    }
    let columns = ["id", "alt", "x", "y"].into_iter().zip(columns);
    let table = Table::new(columns.map(|(name, x)| Column::numbers(name, x)).collect()).unwrap();
    let model = Model::new(Mprobit, "y ~ x").id("id").alt("alt").draws(128);
    let fit = model.fit(table).unwrap();
    for (index, truth) in TRUTH.into_iter().enumerate() {
        let error = fit.std_error(index);
        assert!(
            error < 0.2 && (fit.values()[index] - truth).abs() < 3.0 * error,
            "{fit}"
        );
    }
}

#[test]
fn a_saved_model_keeps_its_draws_and_seed() {
    let table = fixture("commute.csv");
    let seeded = |seed| {
        commuters()
            .draws(32)
            .estimated(|how: Estimator| how.seed(seed))
    };
    let fit = seeded(7).fit(&table).unwrap();
    let loaded = Fit::from_json(&fit.to_json()).unwrap();
    let sample = loaded.sample(&table).unwrap();
    assert_eq!(sample.shape().simulation, Simulation { draws: 32, seed: 7 });
    assert_eq!(
        probabilities(&sample, loaded.values()),
        probabilities(fit.likelihood().unwrap().sample(), fit.values())
    );
    assert_ne!(seeded(8).fit(&table).unwrap().loglik(), fit.loglik());
    for draws in [0, Simulation::MAX_DRAWS + 1] {
        let refusal = commuters().draws(draws).fit(&table).unwrap_err();
        assert!(refusal.to_string().contains("`draws` from 1 to 65536"));
    }
}

/// From six alternatives on the Hessian is not that of the expression, and past ten neither is the gradient.
#[test]
fn many_alternatives_have_the_derivatives_of_their_likelihood() {
    for count in [6, 12] {
        let (rows, mut rng) = (14, stream(2, count as u64));
        let mut column =
            |draw: &dyn Fn(f64) -> f64| Vec::from_iter((0..rows).map(|_| draw(rng.random())));
        let attributes = (0..count).map(|_| Design::empty().column("x", column(&|u| u)));
        let mut model = Likelihood::of(Mprobit)
            .attributes(attributes.collect())
            .outcomes((0..count).map(|own| own.to_string()), 1)
            .response(column(&|u| (3.0 * u).floor()))
            .weights(column(&|u| (3.0 * u).floor()))
            .simulation(Simulation {
                draws: 300,
                seed: 1,
            });
        for absent in [3, 5] {
            model = model.column(Role::Available(absent), column(&|u| f64::from(u < 0.7)));
        }
        let model = model.build().unwrap();
        let at = Vec::from_iter(
            model
                .parameters()
                .iter()
                .map(|_| rng.random_range(-0.3..0.3)),
        );
        let exact = model.evaluate(&at, Order::Hessian);
        for j in (0..at.len()).step_by(count / 6 * 2 - 1) {
            let [up, down] = [1e-5, -1e-5].map(|step| {
                let mut moved = at.clone();
                moved[j] += step;
                model.evaluate(&moved, Order::Gradient)
            });
            let is_near =
                |ours: f64, change: f64| (ours - change / 2e-5).abs() < 1e-6 * (1.0 + ours.abs());
            assert!(
                is_near(exact.gradient[j], up.value - down.value),
                "{count}: {j}"
            );
            for i in 0..at.len() {
                let change = up.gradient[i] - down.gradient[i];
                assert!(is_near(exact.hessian[(i, j)], change), "{count}: {i}, {j}");
            }
        }
    }
}
