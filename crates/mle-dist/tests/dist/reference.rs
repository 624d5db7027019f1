//! Families and laws against values from mpmath and SciPy.

use mle_dist::law::{self, Law};
use mle_dist::{Distribution, Graph, Likelihood, Order, Role, Row, Shape, families};
use mle_expr::{Input, evaluate};

use crate::battery::expansion;

fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect()
}

fn column(text: &str) -> (Role, f64) {
    let (name, value) = text.split_once('=').unwrap();
    let roles = [
        Role::Trials,
        Role::Left,
        Role::Right,
        Role::Upper,
        Role::Event,
        Role::Selected,
    ];
    let role = roles
        .into_iter()
        .find(|role| format!("{role:?}").eq_ignore_ascii_case(name));
    (role.unwrap(), value.parse().unwrap())
}

/// `reference.py` makes the table, from the textbook formulas in 150 digits.
#[test]
fn densities_derivatives_cdfs_and_means_agree_with_mpmath() {
    let mut faults = Vec::new();
    for line in include_str!("reference.csv").lines().skip(1) {
        let [name, predictors, given, y, parts, cdf, mean] =
            line.split(',').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let (family, predictors, y) = (
            families::by_name(name).unwrap(),
            numbers(predictors),
            numbers(y)[0],
        );
        let given: Vec<_> = given.split_whitespace().map(column).collect();
        let mut compare = |what: &str, ours: f64, truth: f64, tolerance: f64| {
            let is_near = (ours - truth).abs() <= tolerance * (1.0 + truth.abs());
            faults.extend((!is_near).then(|| {
                format!("{what} of {name} at {predictors:?}, {y}: {ours} against {truth}")
            }));
        };

        let (graph, mut shape) = (Graph::new(), Shape::default());
        let (roles, columns): (_, Vec<_>) =
            given.iter().cloned().chain([(Role::Response, y)]).unzip();
        shape.roles = roles;
        let inputs: Vec<_> = predictors
            .iter()
            .chain(&columns)
            .map(|&value| Input::Scalar(value))
            .collect();
        let ours = evaluate(
            &expansion(&*family, &Row::new(&graph, &shape, predictors.len())),
            &inputs,
            1,
        )
        .concat();
        for (index, (&ours, truth)) in ours.iter().zip(numbers(parts)).enumerate() {
            compare(
                &format!("part {index}"),
                ours,
                truth,
                if index == 0 { 1e-10 } else { 1e-9 },
            );
        }

        if let ([cdf], [mean]) = (&numbers(cdf)[..], &numbers(mean)[..]) {
            let distribution = Distribution::given(family, &predictors, given).unwrap();
            compare(
                "the plain log-density",
                distribution.log_density(y),
                ours[0],
                1e-15,
            );
            compare("the cdf", distribution.cdf(y).unwrap(), *cdf, 1e-11);
            compare("the mean", distribution.mean().unwrap(), *mean, 1e-11);
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn laws_hold_for_huge_and_tiny_shapes() {
    // The probabilities are SciPy's.
    let cases: &[(&dyn Law, f64, f64)] = &[
        (
            &law::Poisson { mean: 1e12 },
            1000002000000.0,
            0.9772498680518298,
        ),
        (&law::Poisson { mean: 5e5 }, 499000.0, 0.07871883426701666),
        (
            &law::Poisson { mean: 900.0 },
            300.0,
            1.2521240708134506e-119,
        ),
        (
            &law::NegativeBinomial {
                mean: 1e9,
                dispersion: 2.0,
            },
            3000000000.0,
            0.9167354833364495,
        ),
        (
            &law::NegativeBinomial {
                mean: 8000.0,
                dispersion: 1e-4,
            },
            8100.0,
            0.7991498741750253,
        ),
        (
            &law::Binomial {
                trials: 1e9,
                probability: 0.3,
            },
            299991000.0,
            0.2672926813562589,
        ),
        (
            &law::Binomial {
                trials: 1e6,
                probability: 2e-6,
            },
            3.0,
            0.8571236409459222,
        ),
        (
            &law::BetaBinomial {
                trials: 1e5,
                probability: law::Beta { a: 0.6, b: 0.8 },
            },
            41234.0,
            0.5198320050196213,
        ),
        (
            &law::Gamma {
                mean: 1.0,
                shape: 1e8,
            },
            1.0002,
            0.9772444692251447,
        ),
        (
            &law::Gamma {
                mean: 1.0,
                shape: 0.01,
            },
            1e-60,
            0.2412521927439536,
        ),
        (
            &law::Gamma {
                mean: 1.0,
                shape: 0.01,
            },
            400.0,
            0.9999613913096468,
        ),
        (&law::Beta { a: 3e6, b: 7e6 }, 0.3001, 0.7549386711358075),
        (&law::Beta { a: 0.05, b: 2e7 }, 1e-09, 0.8439212851511473),
        (
            &law::Student {
                centre: 0.0,
                sigma: 1.0,
                df: 1e7,
            },
            1.96,
            0.9750020909873429,
        ),
        (
            &law::Student {
                centre: 0.0,
                sigma: 1.0,
                df: 0.5,
            },
            -1000000000000.0,
            3.2070097541422293e-07,
        ),
        (
            &law::Student {
                centre: 0.0,
                sigma: 1.0,
                df: 300.0,
            },
            -25.0,
            1.2398213559738387e-75,
        ),
        (
            &law::Truncated {
                latent: law::Normal {
                    mean: -60.0,
                    sd: 1.0,
                },
                left: 0.0,
                right: f64::INFINITY,
            },
            0.02,
            0.6989663098096638,
        ),
    ];
    for (index, &(law, y, p)) in cases.iter().enumerate() {
        assert!(
            (law.cdf(y) / p - 1.0).abs() < 1e-8,
            "case {index}: {} against {p}",
            law.cdf(y)
        );
        let middle = 0.5 * (law.below(y) + law.cdf(y));
        assert!(
            (law.quantile(middle) / y - 1.0).abs() < 1e-9,
            "case {index}: {}",
            law.quantile(middle)
        );
        let nodes = law.nodes();
        let total: f64 = nodes.iter().map(|(_, weight)| weight).sum();
        assert!(
            (total - 1.0).abs() < 1e-9 && nodes.len() < 2000,
            "case {index}: {total} in {}",
            nodes.len()
        );
    }
}

#[test]
fn a_distribution_refuses_nonsense_and_knows_what_does_not_exist() {
    use families::{Gamma, LogLogistic, Logit, Mlogit, Student, Tobit};
    let refusal = |result: Result<Distribution, mle_dist::Error>| result.unwrap_err().to_string();
    assert!(refusal(Distribution::new(Gamma, &[0.0])).contains("mean, log_shape"));
    assert!(refusal(Distribution::new(Gamma, &[0.0, f64::NAN])).contains("finite"));
    assert!(refusal(Distribution::new(Tobit, &[0.0, 0.0])).contains("`left`"));
    assert!(
        refusal(Distribution::given(Logit, &[0.0], [(Role::Trials, -1.0)]))
            .contains("whole number")
    );

    assert_eq!(
        Distribution::new(Gamma, &[0.0, 0.0])
            .unwrap()
            .log_density(-1.0),
        f64::NEG_INFINITY
    );
    assert_eq!(
        Distribution::new(Student, &[0.0, 0.0, 0.0]).unwrap().mean(),
        None
    );
    assert_eq!(
        Distribution::new(LogLogistic, &[0.0, -0.5])
            .unwrap()
            .quantity("variance"),
        None
    );
    assert!(
        (Distribution::new(Mlogit, &[0.0; 3])
            .unwrap()
            .log_density(3.0)
            .exp()
            - 0.25)
            .abs()
            < 1e-15
    );
}

#[test]
fn a_beta_that_crowds_against_one_lists_no_possibilities() {
    use mle_dist::{Family, Point};
    let listed = |all_predictors: &[f64]| {
        families::Beta.possibilities(&Point {
            shape: &Shape::default(),
            all_predictors,
            columns: &[],
        })
    };
    assert!(listed(&[4.0, 1.0]).is_none() && listed(&[-4.0, 1.0]).is_some());
}

/// The values are from mpmath, in 60 digits.
#[test]
fn a_truncated_normal_keeps_its_digits_far_past_a_limit() {
    let inf = f64::INFINITY;
    for ([y, mean, log_sigma, left, right], truth) in [
        (
            [0.5, -1e8, 9.0, 0.0, inf],
            [-0.3408182386210166, -0.477002008589249],
        ),
        (
            [0.5, -1e8, 9.0, 0.0, 1.0],
            [-0.09484458708829882, 0.372422327121803],
        ),
        (
            [0.5, 1e8, 9.0, 0.0, 1.0],
            [-0.0948445852261872, 0.372422319941904],
        ),
        (
            [-2.0, 1e8, 9.0, -inf, 1.0],
            [-4.148313205740396, 7.13798790564951],
        ),
        (
            [0.5, -31.0, 0.0, 0.0, 1.0],
            [-12.189974906025364, 29.2520704198918],
        ),
    ] {
        let likelihood = Likelihood::of(families::Truncated)
            .response(vec![y])
            .column(Role::Left, left)
            .column(Role::Right, right)
            .build()
            .unwrap();
        let at = likelihood.evaluate(&[mean, log_sigma], Order::Gradient);
        let errors = [at.value - truth[0], at.gradient[1] - truth[1]];
        assert!(errors.iter().all(|error| error.abs() < 1e-12), "{errors:?}");
    }
}
