use proptest::prelude::*;

use super::*;
use crate::{Graph, Input, evaluate};

fn parse(text: &str) -> Syntax {
    Syntax::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// The tree with every operation in brackets.
fn bracketed(node: Node<'_>) -> String {
    match node.kind() {
        Kind::Binary(op, a, b) => format!("({} {} {})", bracketed(a), op.symbol(), bracketed(b)),
        Kind::Unary(op, a) => format!("({}{})", op.symbol(), bracketed(a)),
        Kind::Group(inner) => bracketed(inner),
        _ => node.to_string(),
    }
}

fn try_value(text: &str, x: f64) -> Result<f64, SyntaxError> {
    let graph = Graph::new();
    let mut resolve = |name: &str| (name == "x").then(|| graph.input(0));
    let expr = Syntax::parse(text)?.to_expr(&graph, &mut resolve)?;
    Ok(evaluate(&[expr], &[Input::Scalar(x)], 1)[0][0])
}

fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}

#[test]
fn operators_bind_as_in_r() {
    for (text, tree) in [
        ("-a^2", "(-(a ^ 2))"),
        ("a^b^c", "(a ^ (b ^ c))"),
        ("a^-b*c", "((a ^ (-b)) * c)"),
        ("a - b - c", "((a - b) - c)"),
        ("a/b*c", "((a / b) * c)"),
        ("-a:b", "((-a) : b)"),
        ("a*b %in% c:d", "(a * (b %in% (c : d)))"),
        ("!a == b & c | d", "(((!(a == b)) & c) | d)"),
        ("y ~ a + b | c", "(y ~ ((a + b) | c))"),
        ("a<-1", "(a < (-1))"),
        ("a**2", "(a ^ 2)"),
    ] {
        assert_eq!(bracketed(parse(text).root()), tree);
    }
}

#[test]
fn prints_what_r_deparses() {
    for (text, printed) in [
        ("I( x ^ 2 )", "I(x^2)"),
        ("I(faminc / 10000)", "I(faminc/10000)"),
        ("I(x/100000)", "I(x/1e+05)"),
        ("x/120000+.5*0.0001-1e-3", "x/120000 + 0.5 * 1e-04 - 0.001"),
        ("factor(x,ref='b')", "factor(x, ref = \"b\")"),
        ("`Life Exp`*`ok`>=2.50", "`Life Exp` * ok >= 2.5"),
        ("!(a%in%c(1,2))&größe%%2", "!(a %in% c(1, 2)) & größe%%2"),
        ("`a\\`b`", "`a\\`b`"),
    ] {
        assert_eq!(parse(text).to_string(), printed);
    }
}

#[test]
fn errors_point_at_the_fault() {
    for (text, underlined, message) in [
        ("x + (x", "(", "never closed"),
        ("x + ", "+", "the end of the text"),
        ("x + * 2", "*", "expected a name"),
        ("2x + 1", "2x", "write a product"),
        ("x = 1", "=", "write `==`"),
        ("0 < x < 1", "<", "chained"),
        ("x == 'a", "'", "never closed"),
        ("x + 1e999", "1e999", "too large"),
        ("1 + lgama(x)", "lgama", "did you mean `lgamma`"),
        ("ln(x)", "ln", "did you mean `log`"),
        ("exp(x, 2)", "2", "too many arguments"),
        ("ifelse(x, 1)", "ifelse(x, 1)", "needs the argument `no`"),
        ("x/max(x)", "max(x)", "two or more"),
        ("x + é", "é", "unknown name `é`"),
        ("", "", "the end of the text"),
    ] {
        let error = try_value(text, 1.0).unwrap_err();
        assert_eq!(&error.source_text[error.span.clone()], underlined, "{text}");
        assert!(error.to_string().contains(message), "{text}: {error}");
    }
    let error = try_value("incmoe", 1.0).unwrap_err();
    let message = error.suggest_from(["age", "income"]).to_string();
    assert_eq!(message, "unknown name `incmoe`; did you mean `income`?");
}

#[test]
fn the_longest_known_name_wins() {
    let known = strings(&[
        "exper",
        "exp",
        "I(exper^2)",
        "I(x/1e+05)",
        "[zero](Intercept)",
        "[Liberal Democrat]Europe:x",
        "Low|Medium",
        "-1|0",
        "poly(x, 2)1",
        "a",
        "b",
        "a-b",
        "1",
        "`HS Grad`",
        "factor(g, ref = \"b\")c",
    ]);
    for (text, names) in [
        ("-exper/(2*I(exper ^ 2))", &["exper", "I(exper^2)"][..]),
        ("[zero] (Intercept)+1", &["[zero](Intercept)"]),
        ("[LiberalDemocrat]Europe:x", &["[Liberal Democrat]Europe:x"]),
        ("Low | Medium - -1|0", &["Low|Medium", "-1|0"]),
        ("2*poly(x,2)1", &["poly(x, 2)1"]),
        ("a - b", &["a-b"]),
        ("`a` - b", &["a", "b"]),
        ("a-bc", &["a", "bc"]),
        ("exp(exp)", &["exp"]),
        ("1 + 12 + 1.5", &[]),
        ("HS Grad + `HS Grad`", &["`HS Grad`"]),
        ("I(x/100000)", &["I(x/1e+05)"]),
        ("factor(g,ref='b')c", &["factor(g, ref = \"b\")c"]),
        // None of these is known, and none may be read as arithmetic on names that are.
        ("experience", &["experience"]),
        ("I(exper^3)", &["I(exper^3)"]),
        ("poly(x, 2)12", &["poly(x, 2)12"]),
        ("[zero]exper*2", &["[zero]exper"]),
        ("a:b", &["a:b"]),
    ] {
        let syntax = Syntax::parse_with_names(text, &known).unwrap();
        assert_eq!(syntax.names(), names, "{text}");
        assert_eq!(parse(&syntax.to_string()).names(), names, "{text}");
    }
}

#[test]
fn equations_split_at_commas_and_equals_signs() {
    let known = strings(&["a", "b", "poly(x, 2)1"]);
    let equations = Syntax::parse_equations("a = b = 0, poly(x,2)1 == -2*a", &known).unwrap();
    let typed: Vec<_> = equations
        .iter()
        .map(|(l, r)| (l.text(), r.text()))
        .collect();
    assert_eq!(typed, [("a", "0"), ("b", "0"), ("poly(x,2)1", "-2*a")]);
    for broken in ["a", "a = ", "a > 0", "a = 0 b = 0", "a = 0,", ""] {
        assert!(Syntax::parse_equations(broken, &known).is_err(), "{broken}");
    }
}

#[test]
fn long_chains_need_no_stack() {
    let syntax = parse(&vec!["x"; 50_000].join(" + "));
    assert_eq!(syntax.clone().to_string(), syntax.source_text());
    assert_eq!(try_value(syntax.text(), 2.0), Ok(100_000.0));
    let mixture = format!("log({})", vec!["exp(x)"; 5_000].join(" + "));
    assert!((try_value(&mixture, 900.0).unwrap() - 900.0 - 5000_f64.ln()).abs() < 1e-9);
}

#[test]
fn limits_are_exact() {
    for (open, close) in [("(", ")"), ("abs(", ")"), ("-", ""), ("x^", "")] {
        let nested = |depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(try_value(&nested(MAX_DEPTH), 1.0), Ok(1.0));
        for depth in [MAX_DEPTH + 1, 100_000] {
            let error = Syntax::parse(&nested(depth)).unwrap_err();
            assert_eq!(error.kind, SyntaxErrorKind::TooDeep);
        }
    }
    let error = Syntax::parse(&"é".repeat(MAX_LENGTH)).unwrap_err();
    assert!(matches!(error.kind, SyntaxErrorKind::TooLong { .. }));
}

/// Expected values are R's, from its own tail-safe functions.
#[test]
fn naive_forms_keep_their_tails() {
    let log_tail = -1254.8313611394199; // pnorm(-50, log.p = TRUE)
    let log_density = -1250.9189385332047; // dnorm(50, log = TRUE)
    for (text, x, expected) in [
        ("log(pnorm(x))", -50.0, log_tail),
        ("log(1 - pnorm(x))", 50.0, log_tail),
        ("log1p(-pnorm(x))", 50.0, log_tail),
        ("pnorm(x, 1, 2, lower.tail = F, log.p = T)", 101.0, log_tail),
        ("log(pnorm(x) - pnorm(2*x))", -50.0, log_tail),
        ("log(pnorm(2*x) - pnorm(x))", 10.0, -53.23128515051247),
        ("1 - pnorm(x)", 10.0, 7.619853024160527e-24),
        ("log(dnorm(x))", 50.0, log_density),
        ("log(dnorm(x)/x) + log(x)", 50.0, log_density),
        ("log(0.3*dnorm(x) + 0.7*dnorm(-x))", 50.0, log_density),
        ("log(plogis(x))", -800.0, -800.0),
        ("log(1 - plogis(x))", 800.0, -800.0),
        ("log(1/(1 + exp(x)))", 800.0, -800.0),
        ("log(exp(x) + 1)", 800.0, 800.0),
        ("log(exp(x) - 1)", 800.0, 800.0),
        ("log(-expm1(x))", -50.0, -1.9287498479639178e-22),
        ("log(1 - exp(x))", -1e-20, -46.051701859880914),
        ("exp(x) - 1", 1e-20, 1e-20),
        ("logsumexp(x, x, x)", 800.0, 801.0986122886682),
    ] {
        let value = try_value(text, x).unwrap();
        assert!((value / expected - 1.0).abs() < 1e-13, "{text}: {value}");
    }
}

#[test]
fn functions_have_their_usual_values() {
    let x = 0.3_f64;
    for (text, expected) in [
        ("log(x, 3)", x.log(3.0)),
        ("log2(x) + log10(x)", x.log2() + x.log10()),
        ("asinh(x) + 2*asinh(-x)", -x.asinh()),
        ("tan(x)", x.tan()),
        (
            "dnorm(x, 1, exp(2), TRUE) - log(dnorm(x, 1, exp(2)^1))",
            0.0,
        ),
        ("2*dnorm(x, x, 2)*sqrt(2*pi)", 1.0),
        ("floor(-x) + 10*ceiling(x) + 100*floor(x + 2.6)", 209.0),
        ("round(2.5) + round(-3.5) + round(x*x*x, 2)", -1.97),
        ("-7 %% 3 + 10*(-7 %/% 3)", -28.0),
        ("plogis(qlogis(x)) + pnorm(qnorm(x))", 2.0 * x),
        ("min(1, x, 2) + pmax(x, 0.5)", 0.8),
        ("log((-x)*exp(x)*(-2))", (2.0 * x).ln() + x),
        ("log(plogis(x)^2)", -2.0 * (-x).exp().ln_1p()),
        (
            "ifelse(x > 0 & !(x >= 1), pi, log(-1))",
            std::f64::consts::PI,
        ),
        ("(x %in% c(0.3, 1)) + (x %in% 0:2) + (2 %in% 3:1)", 2.0),
    ] {
        let value = try_value(text, x).unwrap();
        assert!((value - expected).abs() < 1e-14, "{text}: {value}");
    }
}

/// Texts in which the rewritten forms are common. `hide` marks where an `I()` may go.
fn compositions() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(&["x", "1", "1", "0.5", "-x"][..]).prop_map(String::from);
    leaf.prop_recursive(4, 16, 2, |inner| {
        let function = prop::sample::select(&["exp", "pnorm", "plogis", "dnorm", "-expm1"][..]);
        let op = prop::sample::select(&["+", "-", "*", "/"][..]);
        prop_oneof![
            (function, inner.clone()).prop_map(|(f, x)| format!("hide({f}({x}))")),
            (inner.clone(), op, inner).prop_map(|(a, op, b)| format!("hide({a} {op} {b})")),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn rewriting_keeps_the_function(text in compositions(), x in -1.5..1.5_f64) {
        let naive = try_value(&text.replace("hide", "I"), x).unwrap();
        let rewritten = try_value(&format!("log({})", text.replace("hide", "")), x).unwrap();
        if naive.abs() > 1e-4 && naive.abs() < 1e4 {
            let both_undefined = naive < 0.0 && rewritten.is_nan();
            prop_assert!(both_undefined || (rewritten - naive.ln()).abs() < 1e-9);
        }
    }

    #[test]
    fn printing_round_trips(text in r#"([abT1.e]|[-+*/^:~|&!<=,]|[()]|f\(|[`"\\ é]){1,9}"#) {
        match Syntax::parse(&text) {
            Ok(syntax) => {
                let again = parse(&syntax.to_string());
                prop_assert_eq!(bracketed(again.root()), bracketed(syntax.root()));
            }
            Err(error) => prop_assert!(error.source_text.get(error.span).is_some()),
        }
    }
}
