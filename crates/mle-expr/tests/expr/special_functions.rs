//! The vector functions against mpmath and the standard library, on every instruction set.

use mle_expr::{Expr, Graph, Input, InstructionSet, evaluate};

type Function = for<'g> fn(Expr<'g>) -> Expr<'g>;

fn values(function: Function, at: &[f64]) -> Vec<f64> {
    let graph = Graph::new();
    evaluate(&[function(graph.input(0))], &[Input::Column(at)], at.len()).remove(0)
}

fn named(name: &str) -> Function {
    match name {
        "pnorm" => |x| x.pnorm(),
        "log_pnorm" => |x| x.log_pnorm(),
        "qnorm" => |x| x.qnorm(),
        "inverse_mills" => |x| x.inverse_mills(),
        "log1pexp" => |x| x.log1pexp(),
        "log1mexp" => |x| x.log1mexp(),
        "lgamma" => |x| x.lgamma(),
        "digamma" => |x| x.digamma(),
        "trigamma" => |x| x.trigamma(),
        other => panic!("no function {other}"),
    }
}

#[test]
fn agree_with_mpmath() {
    let table = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../fixtures/special_functions.csv"
    );
    let table = std::fs::read_to_string(table).unwrap();
    for set in InstructionSet::available() {
        let mut worst = 0.0_f64;
        for line in table.lines().skip(1) {
            let [name, x, truth] = line.split(',').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let (x, truth): (f64, f64) = (x.parse().unwrap(), truth.parse().unwrap());
            let ours = set.install(|| values(named(name), &[x]))[0];
            let beside_a_zero = truth == 0.0 || name == "digamma" && truth.abs() < 0.01;
            let error = (ours - truth).abs() / if beside_a_zero { 1.0 } else { truth.abs() };
            assert!(
                error < 1e-13,
                "{name}({x}) on {}: {ours} against {truth}",
                set.name()
            );
            worst = worst.max(error);
        }
        println!("{}: worst error {worst:.1e}", set.name());
    }
}

#[test]
fn elementary_functions_agree_with_the_standard_library() {
    let sizes = (-3200..3080).map(|tenth| 10f64.powf(f64::from(tenth) / 10.0));
    let mut points: Vec<f64> = sizes
        .chain((0..7500).map(|step| f64::from(step) * 0.1003))
        .collect();
    points.extend([1.0, f64::INFINITY, f64::NAN, f64::MAX, 709.7]);
    points.extend(points.clone().iter().map(|x| -x));
    type Reference = fn(f64) -> f64;
    let pairs: [(Function, Reference); 5] = [
        (|x| x.exp(), f64::exp),
        (|x| x.exp_m1(), f64::exp_m1),
        (|x| x.ln(), f64::ln),
        (|x| x.ln_1p(), f64::ln_1p),
        (|x| x.tanh(), f64::tanh),
    ];
    for set in InstructionSet::available() {
        for (index, (function, reference)) in pairs.iter().enumerate() {
            for (&x, ours) in points
                .iter()
                .zip(set.install(|| values(*function, &points)))
            {
                let truth = reference(x);
                let close = (ours - truth).abs() <= 7e-16 * truth.abs() + 1e-323;
                let same = ours == truth || ours.is_nan() && truth.is_nan();
                assert!(
                    same || close,
                    "function {index} at {x} on {}: {ours} against {truth}",
                    set.name()
                );
            }
        }
    }
}

#[test]
fn limits_at_infinity_are_exact() {
    let ends = [f64::NEG_INFINITY, f64::INFINITY];
    assert_eq!(values(|x| x.pnorm(), &ends), [0.0, 1.0]);
    assert_eq!(values(|x| x.plogis(), &ends), [0.0, 1.0]);
    assert_eq!(values(|x| x.log_pnorm(), &ends), [f64::NEG_INFINITY, 0.0]);
    assert_eq!(values(|x| x.log1pexp(), &ends), [0.0, f64::INFINITY]);
    assert_eq!(values(|x| x.logsumexp(x), &ends[..1]), [f64::NEG_INFINITY]);
    assert_eq!(values(|x| x.qnorm(), &[0.0, 1.0]), ends);
}

#[test]
fn the_probit_curvature_survives_the_far_tail() {
    // The second derivative of log_pnorm(x) is -(1 - 1/x^2 + 6/x^4 - ...) as x falls.
    let curvature = values(|x| x.log_pnorm().derivative(x).derivative(x), &[-1e3, -1e9]);
    assert!((curvature[0] + 1.0 - 1e-6 + 6e-12).abs() < 1e-14);
    assert!((curvature[1] + 1.0).abs() < 1e-14);
}

#[test]
fn the_stirling_error_has_its_known_values() {
    let errors = values(|x| x.stirling_error(), &[1.0, 1e12]);
    assert!((errors[0] - (1.0 - 0.5 * std::f64::consts::TAU.ln())).abs() < 1e-15);
    assert!((errors[1] * 12e12 - 1.0).abs() < 1e-15);
}

#[test]
fn the_probability_of_an_interval_survives_tails_and_narrowness() {
    // From mpmath: the log-probability and its two derivatives by a shift of both ends.
    let cases = [
        (
            -1.0,
            2.0,
            [
                -0.2001662943244626,
                -0.22963717909132897,
                -0.4802374607884661,
            ],
        ),
        (
            40.0,
            41.0,
            [-804.6084420137538, -40.02496884720726, -0.9993773316214086],
        ),
        (
            -40.001,
            -40.0,
            [-807.8466273114135, 40.000496666714, -0.9999999166733359],
        ),
        (
            3.0,
            3.0000000009313226,
            [-26.213353951400016, -3.0000000004656613, -1.0],
        ),
        (
            -0.03,
            0.04,
            [
                -3.578415215027822,
                -0.004997958666790269,
                -0.9995917333597202,
            ],
        ),
        (
            0.5,
            0.6,
            [-3.373064226942796, -0.5495418425102317, -0.9991670703179364],
        ),
        (
            f64::NEG_INFINITY,
            -45.0,
            [-1017.2260942419524, 45.022200328343594, -0.9995076300403486],
        ),
        (
            7.0,
            f64::INFINITY,
            [-27.384307498811076, -7.137545613226504, -0.9817380883033777],
        ),
        (f64::NEG_INFINITY, f64::INFINITY, [0.0; 3]),
    ];
    let graph = Graph::new();
    let [low, high, shift] = [0, 1, 2].map(|index| graph.input(index));
    let log = Expr::log_pnorm_between(low + shift, high + shift);
    let outputs = [
        log,
        log.derivative(shift),
        log.derivative(shift).derivative(shift),
    ];
    for (low, high, truths) in cases {
        let results = evaluate(&outputs, &[low, high, 0.0].map(Input::Scalar), 1);
        for (ours, truth) in results.iter().zip(truths) {
            assert!(
                (ours[0] - truth).abs() <= 1e-11 * truth.abs(),
                "{low} to {high}: {ours:?} against {truth}"
            );
        }
    }
}
