//! The usual distributions by name, and the number of a likelihood's parameters.

use mle_dist::families::Poisson;
use mle_dist::{Design, Distribution, Error, Likelihood, Natural, Nest, Order, stream};

/// Each with a value, and R's density and distribution function there and its 0.9 quantile.
fn cases() -> impl Iterator<Item = (Distribution, [f64; 4])> {
    #[rustfmt::skip]
    let cases = [
        (Distribution::normal(1.0, 2.0), [2.0, 0.1760326633821, 0.691462461274, 3.563103131089]),
        (Distribution::lognormal(1.0, 0.5), [2.0, 0.3304645659835, 0.2697049307349, 5.159170355623]),
        (Distribution::student(7.0), [2.0, 0.06313533730266, 0.9571903357185, 1.414923927651]),
        (Distribution::chi_squared(3.0), [2.0, 0.2075537487103, 0.4275932955291, 6.25138863117]),
        (Distribution::uniform(-1.0, 3.0), [2.0, 0.25, 0.75, 2.6]),
        (Distribution::exponential(0.4), [2.0, 0.1797315856469, 0.5506710358828, 5.756462732485]),
        (Distribution::gamma(3.0, 2.0), [2.0, 0.2930502222197, 0.7618966944465, 2.661160168917]),
        (Distribution::weibull(1.5, 3.0), [2.0, 0.2368778222829, 0.4197702040253, 5.231164540789]),
        (Distribution::beta(2.0, 5.0), [0.3, 2.1609, 0.579825, 0.5103163065515]),
        (Distribution::bernoulli(0.3), [0.0, 0.7, 0.7, 1.0]),
        (Distribution::binomial(10, 0.3), [2.0, 0.2334744405, 0.3827827864, 5.0]),
        (Distribution::poisson(3.0), [2.0, 0.2240418076554, 0.4231900811268, 5.0]),
        (Distribution::negative_binomial(2.5, 0.4), [2.0, 0.1593787940725, 0.412361006886, 8.0]),
        (Distribution::geometric(0.2), [2.0, 0.128, 0.488, 10.0]),
    ];
    cases
        .into_iter()
        .map(|(made, values)| (made.unwrap(), values))
}

#[test]
fn parameters_mean_what_they_do_in_r() {
    for (distribution, [y, expected @ ..]) in cases() {
        let found = [
            distribution.density(y),
            distribution.cdf(y).unwrap(),
            distribution.quantile(0.9).unwrap(),
        ];
        for (found, expected) in found.into_iter().zip(expected) {
            assert!(
                (found / expected - 1.0).abs() < 1e-11,
                "{distribution:?}: {found}, not {expected}"
            );
        }
    }
}

#[test]
fn draws_have_the_mean_and_the_variance() {
    const DRAWS: usize = 40_000;
    for (distribution, _) in cases() {
        let draws = distribution.draws(DRAWS, &mut stream(1, 0)).unwrap();
        let (mean, sd) = (
            distribution.mean().unwrap(),
            distribution.variance().unwrap().sqrt(),
        );
        let moment = |power| {
            draws
                .iter()
                .map(|y| ((y - mean) / sd).powi(power))
                .sum::<f64>()
                / DRAWS as f64
        };
        assert!(
            moment(1).abs() < 0.02 && (moment(2) - 1.0).abs() < 0.06,
            "{distribution:?}"
        );
        assert!(
            distribution.log_likelihood(&draws).is_finite(),
            "{distribution:?}"
        );
    }
    let cauchy = Distribution::student(1.0).unwrap();
    assert_eq!((cauchy.mean(), cauchy.variance()), (None, None));
}

/// Whole parameters fall exactly where the incomplete beta function changes its method.
#[test]
fn a_distribution_function_is_the_sum_of_the_probabilities_at_whole_parameters() {
    let counts = Vec::from_iter((0..40).map(f64::from));
    for whole in 1..30 {
        let mean = f64::from(whole);
        for made in [
            Distribution::poisson(mean),
            Distribution::binomial(1 << 60, mean / 2.0_f64.powi(60)),
            Distribution::binomial(30, mean / 32.0),
            Distribution::negative_binomial(mean, 0.5),
        ] {
            let (made, mut total) = (made.unwrap(), 0.0);
            for (&y, log) in counts.iter().zip(made.log_densities(&counts)) {
                let before = total;
                total += log.exp();
                assert!(
                    (made.cdf(y).unwrap() / total - 1.0).abs() < 1e-12,
                    "{made:?} at {y}"
                );
                if total - before > 1e-9 {
                    assert_eq!(made.quantile(0.5 * (before + total)), Some(y), "{made:?}");
                }
            }
        }
        // Event number `y + 1` comes after time `mean` if at most `y` come before.
        let poisson = Distribution::poisson(mean).unwrap();
        for &y in &counts {
            let waited = Distribution::gamma(y + 1.0, 1.0)
                .unwrap()
                .cdf(mean)
                .unwrap();
            assert!(
                (waited + poisson.cdf(y).unwrap() - 1.0).abs() < 1e-12,
                "{mean} {y}"
            );
        }
    }
    assert_eq!(Distribution::poisson(3.0).unwrap().quantile(0.5), Some(3.0));
}

#[test]
fn a_parameter_at_its_edge_makes_one_value_certain() {
    for (made, certain) in [
        (Distribution::poisson(0.0), 0.0),
        (Distribution::bernoulli(0.0), 0.0),
        (Distribution::bernoulli(1.0), 1.0),
        (Distribution::binomial(4, 0.0), 0.0),
        (Distribution::binomial(4, 1.0), 4.0),
        (Distribution::binomial(0, 0.5), 0.0),
        (Distribution::geometric(1.0), 0.0),
    ] {
        let made = made.unwrap();
        for y in [0.0, 1.0, 2.0, 4.0, 5.0] {
            assert_eq!(made.density(y), f64::from(y == certain), "{made:?} at {y}");
            assert_eq!(
                made.cdf(y),
                Some(f64::from(y >= certain)),
                "{made:?} at {y}"
            );
        }
        let summaries = [
            made.mean(),
            made.quantile(0.5),
            made.draw(&mut stream(1, 0)),
        ];
        assert_eq!(summaries, [Some(certain); 3], "{made:?}");
    }
}

#[test]
fn an_impossible_parameter_is_refused_by_name() {
    for (made, name) in [
        (Distribution::normal(f64::NAN, 1.0), "mean"),
        (Distribution::normal(0.0, 0.0), "sd"),
        (Distribution::poisson(-1.0), "mean"),
        (Distribution::poisson(f64::INFINITY), "mean"),
        (Distribution::bernoulli(1.5), "probability"),
        (Distribution::geometric(0.0), "probability"),
        (Distribution::uniform(1.0, 1.0), "max"),
        (Distribution::gamma(1.0, -2.0), "rate"),
    ] {
        assert!(
            matches!(made, Err(Error::BadParameter { parameter, .. }) if parameter == name),
            "{name}"
        );
    }
}

fn two_parameters() -> Likelihood<'static> {
    let design = Design::intercept().column("x", &[1.0, 2.0][..]);
    Likelihood::of(Poisson)
        .response(&[0.0, 3.0][..])
        .regressors(design)
        .build()
        .unwrap()
}

#[test]
fn too_few_or_too_many_parameters_are_an_error() {
    for count in 0..4 {
        match two_parameters().try_evaluate(&vec![0.0; count], Order::Gradient) {
            Ok(totals) => assert_eq!((count, totals.gradient), (2, vec![1.0, 3.0])),
            Err(error) => assert!(
                matches!(error, Error::ParameterCount { expected: 2, found } if found == count && count != 2)
            ),
        }
    }
}

#[test]
#[should_panic = "the likelihood has 2 parameters, but was given 3"]
fn evaluate_does_not_ignore_a_parameter() {
    two_parameters().evaluate(&[0.0; 3], Order::Value);
}

#[test]
fn a_natural_scale_has_its_transforms_slope() {
    let slope = |transform, at| {
        Natural {
            name: "",
            transform,
        }
        .slope(at)
    };
    for at in [-3.0_f64, 0.0, 0.7] {
        assert!((slope(f64::exp, at) / at.exp() - 1.0).abs() < 1e-9);
        assert!((slope(f64::tanh, at) * at.cosh().powi(2) - 1.0).abs() < 1e-8);
    }
}

#[test]
fn a_nest_needs_a_name_and_whole_alternatives() {
    let nests = Nest::parse_all(" public: bus , train; own:car; ").unwrap();
    assert_eq!([&*nests[0].name, &*nests[1].name], ["public", "own"]);
    assert_eq!(nests[0].alternatives, ["bus", "train"]);
    for text in [": bus, train", "public: bus,, train", "public:", "bus"] {
        let message = Nest::parse_all(text).unwrap_err().to_string();
        assert!(message.contains("is not a nest"), "{text}: {message}");
    }
}
