//! R's density functions, against R.

use mle_expr::{Expr, Graph, Syntax, SyntaxError};

/// An expression in `x`, `a` and `b`, which are the first three inputs.
fn parse<'g>(graph: &'g Graph, text: &str) -> Result<Expr<'g>, SyntaxError> {
    let position = |name: &str| ["x", "a", "b"].iter().position(|known| *known == name);
    Syntax::parse(text)?.to_expr(graph, &mut |name| Some(graph.input(position(name)?)))
}

fn value(text: &str, at: &[f64]) -> f64 {
    parse(&Graph::new(), text).unwrap().at(at)
}

fn agree(found: f64, expected: f64, tolerance: f64) -> bool {
    match expected.is_finite() {
        true => (found - expected).abs() <= tolerance * (1.0 + expected.abs()),
        false => found == expected || found.is_nan() && expected.is_nan(),
    }
}

#[test]
fn values_are_those_of_r_inside_outside_and_at_the_edges_of_the_support() {
    let mut faults = Vec::new();
    for line in include_str!("densities.tsv").lines() {
        let [call, at, expected] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let at: Vec<f64> = at.split(' ').map(|x| x.parse().unwrap()).collect();
        let of_plain = (call.strip_suffix(", log = TRUE)")).map(|call| format!("log({call}))"));
        for call in of_plain.as_deref().into_iter().chain([call]) {
            let found = value(call, &at);
            if !agree(found, expected.parse().unwrap(), 1e-12) {
                faults.push(format!("{call} at {at:?} is {found}, not {expected}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn links_keep_the_tails_that_their_values_would_lose() {
    let ln = f64::ln;
    let cases = [
        ("log(dpois(3, exp(x)))", -800.0, -2400.0 - ln(6.0), 3.0),
        (
            "log(dpois(3, 2*exp(x)))",
            -800.0,
            -2400.0 + ln(8.0 / 6.0),
            3.0,
        ),
        (
            "log(dbinom(1, 3, plogis(x)))",
            800.0,
            ln(3.0) - 1600.0,
            -2.0,
        ),
        (
            "log(dbinom(1, 3, 1 - plogis(x)))",
            800.0,
            ln(3.0) - 800.0,
            -1.0,
        ),
        ("log(dbinom(0, 1, 1/(1 + exp(-x))))", 50.0, -50.0, -1.0),
        ("log(dnbinom(2, 1, mu = exp(x)))", 800.0, -800.0, -1.0),
        ("log(dexp(2, exp(x)))", -800.0, -800.0, 1.0),
        ("log(dgamma(1, 2, scale = exp(x)))", 800.0, -1600.0, -2.0),
        ("log(dweibull(1, 2, exp(x)))", 800.0, ln(2.0) - 1600.0, -2.0),
        (
            "log(0.5*dpois(0, x) + 0.5*dpois(0, 2*x))",
            900.0,
            ln(0.5) - 900.0,
            -1.0,
        ),
        // A row with no exposure, and a density that an indicator switches off.
        ("log(dpois(0, (x < 0)*x*exp(x)))", 1.0, 0.0, 0.0),
        ("log(dpois(0, x))", 0.0, 0.0, -1.0),
        ("log(dexp(-1, x)^(x < 0))", 1.0, 0.0, 0.0),
    ];
    for (text, x, expected, slope) in cases {
        let graph = Graph::new();
        let expression = parse(&graph, text).unwrap();
        let found = [expression, expression.derivative(graph.input(0))].map(|e| e.at(&[x]));
        assert!(
            agree(found[0], expected, 1e-13) && agree(found[1], slope, 1e-13),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn a_huge_size_gives_the_poisson() {
    let poisson = value("log(dpois(7, 3))", &[]);
    for log_size in [40.0, 200.0, 700.0, 800.0] {
        let found = value("log(dnbinom(7, exp(x), mu = 3))", &[log_size]);
        assert!(agree(found, poisson, 1e-12), "{log_size}: {found}");
    }
}

#[test]
fn two_derivatives_are_those_of_the_textbook_forms() {
    let pairs = [
        ("log(dpois(x, a*b))", "x*log(a*b) - a*b"),
        ("log(dbinom(x, 4, b))", "x*log(b) + (4 - x)*log(1 - b)"),
        (
            "log(dnbinom(x, a, b))",
            "lgamma(x + a) - lgamma(a) + a*log(b) + x*log(1 - b)",
        ),
        (
            "log(dnbinom(x, a, mu = b))",
            "lgamma(x + a) - lgamma(a) + a*log(a/(a + b)) + x*log(b/(a + b))",
        ),
        (
            "log(dgamma(x + 1, a, b))",
            "a*log(b) - lgamma(a) + a*log(x + 1) - b*(x + 1)",
        ),
        (
            "log(dbeta(0.3, a, b))",
            "a*log(0.3) + b*log(0.7) + lgamma(a + b) - lgamma(a) - lgamma(b)",
        ),
        (
            "log(dt(x - b, a))",
            "lgamma((a + 1)/2) - lgamma(a/2) - log(a)/2 - (a + 1)/2*log(1 + (x - b)^2/a)",
        ),
        ("log(dexp(x, a))", "log(a) - a*x"),
        (
            "log(dweibull(x + 1, a, b))",
            "log(a) + a*log((x + 1)/b) - ((x + 1)/b)^a",
        ),
        ("lchoose(a + 4, x)", "lgamma(a + 5) - lgamma(a + 5 - x)"),
    ];
    for (own, textbook) in pairs {
        let graph = Graph::new();
        let both = [own, textbook].map(|text| parse(&graph, text).unwrap());
        for by in [&[1][..], &[2], &[1, 1], &[1, 2], &[2, 2]] {
            let derivatives = both.map(|e| by.iter().fold(e, |e, &i| e.derivative(graph.input(i))));
            for at in [
                [0.0, 1.0, 0.5],
                [1.0, 0.5, 0.5],
                [4.0, 2.5, 0.9],
                [2.0, 30.0, 0.1],
            ] {
                let [found, expected] = derivatives.map(|e| e.at(&at));
                assert!(
                    agree(found, expected, 1e-11),
                    "{own} by {by:?} at {at:?}: {found}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn arguments_that_cannot_apply_are_refused() {
    for (text, expected) in [
        ("dt(x, a, TRUE)", "write `log = TRUE`"),
        ("dbeta(x, a, b, ncp = 1)", "can only be 0"),
        ("dnbinom(x, a)", "one of `prob` and `mu`"),
        ("dnbinom(x, a, b, mu = b)", "one of `prob` and `mu`"),
        ("log(dgamma(x, a, b, scale = b))", "not both"),
        ("dpois(x)", "needs the argument `lambda`"),
        ("dpoisson(x, a)", "did you mean `dpois`"),
    ] {
        let message = parse(&Graph::new(), text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
    }
    assert!(value("lchoose(5, x)", &[2.5]).is_nan());
}

#[test]
fn a_whole_power_keeps_the_sign_of_a_negative_base() {
    let graph = Graph::new();
    let x = graph.input(0);
    for power in -3..=6 {
        let slope = f64::from(power) * (-2.0_f64).powi(power - 1);
        assert_eq!(x.powi(power).at(&[-2.0]), (-2.0_f64).powi(power));
        assert_eq!(x.powi(power).derivative(x).at(&[-2.0]), slope);
    }
}
