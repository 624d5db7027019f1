//! The methods that use values alone, and multi-start.

use mle_optim::{
    Bounds, Grid, Method, Metropolis, MultiStart, NelderMead, Newton, Optimizer, Search, from_fn,
};

use crate::problems::{assert_near, banana, bananas, egg_box};

const RANDOM: [Method; 3] = [Method::Annealing, Method::Genetic, Method::Swarm];

fn boxed(start: [f64; 2], seed: u64) -> Search<'static> {
    Search::from(start.to_vec())
        .within(Bounds::cube(2, -5.0, 5.0).unwrap())
        .seed(seed)
}

#[test]
fn random_methods_find_the_highest_of_a_hundred_peaks() {
    for method in RANDOM {
        for seed in 0..10 {
            let outcome = method
                .optimizer()
                .maximize(&egg_box([1.3, -2.1]), &boxed([-3.7, 3.9], seed));
            assert_near(&outcome.unwrap(), &[1.3, -2.1], 1e-3, method);
        }
    }
}

#[test]
fn random_methods_follow_a_curved_ridge() {
    for method in RANDOM {
        for seed in 0..5 {
            let outcome = method
                .optimizer()
                .maximize(&banana(100.0, [1.0; 2]), &boxed([-1.2, 1.0], seed));
            assert_near(&outcome.unwrap(), &[1.0, 1.0], 0.02, method);
        }
    }
}

#[test]
fn a_staircase_is_climbed_to_its_top_step() {
    let stairs = from_fn(2, |x| {
        -(3.0 * (x[0] - 1.4)).round().abs() - (3.0 * (x[1] + 2.6)).round().abs()
    });
    for method in RANDOM.into_iter().chain([Method::Grid, Method::Mcmc]) {
        let outcome = method
            .optimizer()
            .maximize(&stairs, &boxed([-4.0, 4.0], 1))
            .unwrap();
        assert_eq!(outcome.value, 0.0, "{method}");
    }
}

#[test]
fn a_maximum_at_a_kink_and_a_cliff_is_found() {
    let cliff = from_fn(
        2,
        |x| if x[0] > 1.234 { -20.0 } else { x[0] } - (x[1] - 0.567).abs(),
    );
    for method in RANDOM.into_iter().chain([Method::Grid, Method::NelderMead]) {
        let outcome = method
            .optimizer()
            .maximize(&cliff, &boxed([-4.0, 4.0], 1))
            .unwrap();
        assert_near(&outcome, &[1.234, 0.567], 1e-5, method);
        assert!(outcome.stop.is_converged(), "{method}");
    }
}

#[test]
fn nelder_mead_solves_rosenbrock_in_six_dimensions() {
    let outcome = NelderMead::default().maximize(&bananas(6), &[-1.2, 1.0].repeat(3).into());
    assert_near(&outcome.unwrap(), &[1.0; 6], 1e-4, "simplex");
}

#[test]
fn a_grid_zooms_in_on_a_binomial_rate() {
    let (votes, voters) = (2_805_913.0, 3_508_208.0);
    let turnout = from_fn(1, |p| {
        votes * p[0].ln() + (voters - votes) * (1.0 - p[0]).ln()
    });
    let search = Search::from(vec![0.5]).within(Bounds::cube(1, 0.0, 1.0).unwrap());
    let outcome = Grid::default()
        .maximize(&turnout, &search.max_iterations(5))
        .unwrap();
    // The fifth grid has a spacing of 0.1 / 5^4.
    assert_near(&outcome, &[votes / voters], 0.00008, "grid");
    assert_eq!(outcome.evaluations.values, 55);
}

#[test]
fn a_grid_costs_a_power_of_eleven_or_is_refused() {
    let zoom = |dimension, zooms| {
        let bowl = from_fn(dimension, |x| {
            -x.iter().map(|x| (x - 0.3).powi(2)).sum::<f64>()
        });
        Grid::default().maximize(
            &bowl,
            &Search::from(vec![0.0; dimension]).max_iterations(zooms),
        )
    };
    assert_eq!(zoom(2, 5).unwrap().evaluations.values, 605);
    assert_eq!(zoom(3, 1).unwrap().evaluations.values, 1331);
    assert_near(&zoom(4, 3).unwrap(), &[0.3; 4], 0.021, "several batches");
    for (dimension, size) in [
        (9, "11^9 = 2,357,947,691 "),
        (10, "25,937,424,601"),
        (500, "11^500 "),
    ] {
        let message = zoom(dimension, 1).unwrap_err().to_string();
        assert!(message.contains(size), "{message}");
    }
}

#[test]
fn the_metropolis_chain_has_the_moments_of_its_target() {
    // Standard deviations 0.01 and 10, correlation 0.9.
    let standardise = |x: &[f64]| (x[0] / 0.01, x[1] / 10.0);
    let normal = from_fn(2, |x| {
        let (a, b) = standardise(x);
        -0.5 * (a * a - 1.8 * a * b + b * b) / 0.19
    });
    let search = Search::from(vec![0.5, 0.5])
        .max_iterations(45_000)
        .record_path(true);
    let outcome = Metropolis::default().maximize(&normal, &search).unwrap();
    let draws: Vec<_> = outcome.path[5001..]
        .iter()
        .map(|step| standardise(&step.point))
        .collect();
    let mean = |f: fn(&(f64, f64)) -> f64| draws.iter().map(f).sum::<f64>() / draws.len() as f64;
    let moments = [
        mean(|d| d.0),
        mean(|d| d.0 * d.0),
        mean(|d| d.1 * d.1),
        mean(|d| d.0 * d.1),
    ];
    for (found, expected) in moments.into_iter().zip([0.0, 1.0, 1.0, 0.9]) {
        assert!((found - expected).abs() < 0.07, "{moments:?}");
    }
}

#[test]
fn multi_start_lists_each_peak_with_a_start_that_reaches_it() {
    // The derivative is -(x + 2)(x - 1)(x - 3).
    let two_peaks = from_fn(1, |x| {
        -x[0].powi(4) / 4.0 + 2.0 * x[0].powi(3) / 3.0 + 2.5 * x[0].powi(2) - 6.0 * x[0]
    });
    let search = Search::from(vec![2.5]).within(Bounds::cube(1, -5.0, 5.0).unwrap());
    let survey = MultiStart::<Newton>::default()
        .survey(&two_peaks, &search)
        .unwrap();
    assert_near(&survey.best, &[-2.0], 1e-6, "best");
    assert_eq!((survey.maxima.len(), survey.unconverged), (2, 0));
    assert_eq!(survey.maxima[1].start, [2.5]);
    for (maximum, peak) in survey.maxima.iter().zip([-2.0, 3.0]) {
        let again = Newton::default()
            .maximize(&two_peaks, &maximum.start.clone().into())
            .unwrap();
        assert_near(&again, &[peak], 1e-6, "again");
    }
}

#[test]
fn multi_start_tells_peaks_of_equal_height_apart() {
    let waves = from_fn(1, |x| x[0].cos());
    let starts = [0.3, -6.0, 6.0, -0.2].map(|x| vec![x]).to_vec();
    let survey = MultiStart::<Newton>::default().survey_from(&waves, &vec![0.0].into(), starts);
    let hits: Vec<_> = survey
        .unwrap()
        .maxima
        .iter()
        .map(|maximum| maximum.hits)
        .collect();
    assert_eq!(hits, [2, 1, 1]);
}
