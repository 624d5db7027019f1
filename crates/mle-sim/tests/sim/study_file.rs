use mle_dist::families;
use mle_infer::{Model, Table};
use mle_sim::study::Study;

const REGRESSORS: &str = r#"
sizes = [800]
replicates = 20
[regressors]
x = "normal(0, 1)"
w = "uniform(-1, 1)"
"#;

fn study(text: &str) -> Study<'static, Table> {
    Study::from_toml(text, "it.toml").unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn numbers<'t>(table: &'t Table, name: &str) -> &'t [f64] {
    table.column(name).unwrap().as_numbers().unwrap()
}

/// The keys of a true model of a family, after `family`.
fn truth_of(family: &str) -> String {
    let usual = |keys: &str, values: &str| {
        format!("formula = 'y ~ x'\n{keys}\nvalues = {{ '(Intercept)' = 0.5, x = 0.4, {values} }}")
    };
    let choice = |values: &str| {
        format!(
            "formula = 'y ~ x'\nid = 'id'\nalt = 'mode'\nalternatives = ['car', 'bus', 'air']\n\
             values = {{ x = 1, bus = 0.3, car = -0.2, {values} }}"
        )
    };
    let instrumented = |keys: &str, values: &str| {
        format!(
            "formula = 'y ~ e'\nendogenous = 'e ~ w'\n{keys}\nvalues = {{ '[mean](Intercept)' = 0.5, e = 0.4, \
             '[first](Intercept)' = 0, w = 1.5, first_sigma = 1, rho = 0.5, {values} }}"
        )
    };
    let censored = "event = 'failed'\ncensor = 3";
    match family {
        "normal" => usual("", "sigma = 2"),
        "probit" => usual("trials = 4", ""),
        "student" => usual("", "sigma = 2, df = 4"),
        "betabinomial" => usual("trials = 9", "precision = 3"),
        "beta" => usual("", "precision = 5"),
        "gamma" => usual("", "shape = 2"),
        "negbin" => usual("", "log_dispersion = -0.5"),
        "zip" => usual("", "zero = -0.5"),
        "zinb" => usual("", "zero = -0.2, log_dispersion = -1"),
        "hurdle-poisson" => usual("", "positive = 0.5"),
        "hurdle-negbin" => usual("", "positive = 0.5, log_dispersion = -1"),
        "tobit" | "truncated" => usual("left = -0.5\nright = 2.5", "sigma = 1"),
        "interval" => usual("upper = 'top'\nbreaks = [-1, 0, 1.5]", "sigma = 1"),
        "exponential" => usual(censored, ""),
        "weibull" | "lognormal" | "loglogistic" => usual(censored, "sigma = 0.7"),
        "heckman" => usual(
            "selection = 's ~ w'",
            "sigma = 1, rho = 0.5, '[selection](Intercept)' = 0.2, w = 1.5",
        ),
        "heckprobit" => usual(
            "selection = 's ~ w'",
            "rho = 0.5, '[selection](Intercept)' = 0.2, w = 1.5",
        ),
        "biprobit" => usual(
            "second = 's ~ w'",
            "rho = 0.5, '[second](Intercept)' = 0.2, w = 1",
        ),
        "ivprobit" => instrumented("", ""),
        "ivtobit" => instrumented("left = 0", "sigma = 2"),
        "nlogit" => choice("'[lambda]road' = 0.6") + "\nnests = 'road: car, bus; sky: air'",
        "ologit" | "oprobit" => "formula = 'y ~ x'\nlevels = ['low', 'mid', 'high']\n\
             values = { x = 1, 'low|mid' = -0.5, 'mid|high' = 1 }"
            .to_owned(),
        "mlogit" => "formula = 'y ~ x'\nlevels = ['c', 'a', 'b']\nbase = 'b'\n\
             values = { '[a](Intercept)' = 0, '[a]x' = 1, '[c](Intercept)' = 0.5, '[c]x' = -1 }"
            .to_owned(),
        "clogit" => choice(""),
        "mprobit" => choice("'[cholesky]car:bus' = 0.5, '[cholesky]log(car:car)' = 0"),
        // A family without options needs no entry: each later equation is an intercept.
        other => {
            let equations = families::by_name(other)
                .unwrap()
                .equations(&Default::default());
            let values: Vec<_> = equations[1..]
                .iter()
                .map(|equation| format!("{} = 0.3", equation.name))
                .collect();
            usual("", &values.join(", "))
        }
    }
}

/// True models whose options change the family's equations.
const VARIANTS: [(&str, &str); 2] = [
    (
        "poisson",
        "formula = 'y ~ x'\nclasses = 2\nvalues = { '[mean.1](Intercept)' = 0, '[mean.1]x' = 0.4, \
         '[mean.2](Intercept)' = 2, '[mean.2]x' = 0.2, 'class.2' = -0.5 }",
    ),
    (
        "ologit",
        "formula = 'y ~ x'\nnominal = 'w'\nlevels = ['a', 'b', 'c']\n\
         values = { x = 1, 'a|b' = -1, 'a|b:w' = 0.3, 'b|c' = 1, 'b|c:w' = -0.3 }",
    ),
];

#[test]
fn every_family_recovers_its_true_values() {
    let drawn = families::all().into_iter().filter(|own| !own.is_partial());
    let plain = drawn.map(|own| (own.name().to_owned(), truth_of(own.name())));
    for (name, truth) in plain.chain(VARIANTS.map(|(name, truth)| (name.into(), truth.into()))) {
        let text = format!("{REGRESSORS}[truth]\nfamily = '{name}'\n{truth}");
        let results = study(&text).run().unwrap();
        assert_eq!(results.failures, [], "{name}");
        for row in &results.performance {
            assert!(
                row.bias.unwrap().agrees_with(0.0),
                "{name} {}: {:?}",
                row.parameter,
                row.bias
            );
        }
    }
}

#[test]
fn misspecified_fits_reach_their_known_limits() {
    let text = r#"
        sizes = [1000]
        replicates = 100
        regressors.x = "normal(2, 2)"
        regressors.noise = "normal(0, 1)"
        outcomes.above = "y > 7.25"
        truth = { family = "tobit", formula = "y ~ x", left = 7.25, values = { "(Intercept)" = 5, x = 0.5, sigma = 1 } }
        fit = [
            { family = "normal", targets = { x = "x * pnorm(-1.25 / sqrt(2))" } },
            { family = "probit", formula = "above ~ x + noise", targets = { "(Intercept)" = "(Intercept) - 7.25" } },
            { name = "other", formula = "y ~ noise" },
        ]"#;
    let results = study(text).run().unwrap();
    let row = |fit, parameter| results.of(fit, parameter, 1000).unwrap();
    assert!((row("normal", "x").truth.unwrap() - 0.0942).abs() < 1e-4);
    for (fit, parameter) in [
        ("normal", "x"),
        ("probit", "(Intercept)"),
        ("probit", "x"),
        ("probit", "noise"),
    ] {
        assert!(
            row(fit, parameter).bias.unwrap().agrees_with(0.0),
            "{fit} {parameter}"
        );
    }
    assert_eq!(
        (row("normal", "sigma").truth, row("other", "noise").truth),
        (Some(1.0), None)
    );
}

#[test]
fn regressors_have_the_distributions_asked_for() {
    let text = r#"
        sizes = [40000]
        fit = [{ family = "normal", formula = "a ~ b" }]
        [regressors]
        "b, a" = { mean = [1, 2], sd = [3, 0.5], correlation = [[1, -0.6], [-0.6, 1]] }
        product = "(a - 2) * (b - 1)"
        region = "categorical(south = 0.75, north = 1/4)"
        north = "region == 'north'"
        mixed = "normal(uniform(0, 4), 0.1) + bernoulli(plogis(b - 1))"
        sum = "exponential(4) + gamma(3, 2) + poisson(2) + student(9)"
        family = "groups(2)"
        shared = "normal(0, 1, by = family)"
    "#;
    let data = study(text).data(40_000, 1).unwrap();
    for (name, expected) in [
        ("b", 1.0),
        ("a", 2.0),
        ("product", -0.9),
        ("north", 0.25),
        ("mixed", 2.5),
        ("sum", 3.75),
    ] {
        let mean = |of: &dyn Fn(f64) -> f64| {
            numbers(&data, name).iter().map(|&x| of(x)).sum::<f64>() / 4e4
        };
        let error = (mean(&|x| (x - expected).powi(2)) / 4e4).sqrt();
        assert!((mean(&|x| x) - expected).abs() < 4.0 * error, "{name}");
    }
    let shared = numbers(&data, "shared");
    assert!(shared.chunks(2).all(|pair| pair[0] == pair[1]) && shared[1] != shared[2]);
}

#[test]
fn fixed_regressors_are_drawn_once_and_a_replicate_can_be_refitted() {
    let truth = format!(
        "{REGRESSORS}[truth]\nfamily = 'poisson'\n{}",
        truth_of("poisson")
    );
    for fixed in [false, true] {
        let study = study(&format!("fixed_regressors = {fixed}\n{truth}"));
        let [first, second] = [1, 2].map(|replicate| study.data(800, replicate).unwrap());
        assert_eq!(numbers(&first, "x") == numbers(&second, "x"), fixed);
        assert_ne!(numbers(&first, "y"), numbers(&second, "y"));
        let refit = Model::new(families::Poisson, "y ~ x").fit(second).unwrap();
        assert_eq!(
            study.run().unwrap().of("poisson", "x", 800).unwrap().draws[1].estimate,
            refit.values()[1]
        );
    }
}

#[test]
fn a_data_set_without_the_base_level_is_a_failure() {
    let text = r#"
        sizes = [30]
        replicates = 300
        regressors.g = "categorical(a = 0.04, b = 0.48, c = 0.48)"
        truth = { family = "normal", formula = "y ~ g", values = { "(Intercept)" = 0, gb = 50, gc = 100, sigma = 1 } }
    "#;
    let results = study(text).run().unwrap();
    let (failed, expected) = (&results.failures[0], 300.0 * 0.96f64.powi(30));
    assert!(failed.cause == "absent_level" && (failed.count as f64 - expected).abs() < 32.0);
    assert!(
        results
            .of("normal", "gc", 30)
            .unwrap()
            .bias
            .unwrap()
            .agrees_with(0.0)
    );
}

#[test]
fn mistakes_are_named_with_their_line() {
    let good = "sizes = [50]\n[regressors]\nx = 'normal(0, 1)'\n[truth]\nfamily = 'poisson'\nformula = 'y ~ x'\n\
                [truth.values]\n'(Intercept)' = 0\nx = 1\n[[fit]]\nname = 'one'\n";
    for (from, to, line, expected) in [
        ("sizes", "size", 1, "unknown field `size`"),
        ("[50]", "[50, 0]", 1, "rows, not 0"),
        ("[50]", "[50", 2, ""),
        ("normal(0, 1)", "nromal(0, 1)", 3, "did you mean `normal`"),
        ("normal(0, 1)", "normal(0, -1)", 3, "is given 0 and -1"),
        ("normal(0, 1)", "normal(z, 1)", 3, "`z`"),
        (
            "normal(0, 1)",
            "categorical(a = 0.5, b = 0.6)",
            3,
            "sum to 1",
        ),
        (
            "x = 'normal(0, 1)'",
            "'x, a, b' = { correlation = -0.9 }",
            3,
            "positive definite",
        ),
        ("'poisson'", "'poison'", 4, "did you mean `poisson`"),
        ("'poisson'", "'tobit'", 4, "limit"),
        ("'poisson'", "'logit'\ntrials = 2.5", 4, "2.5"),
        ("y ~ x", "x ~ 1", 4, "`x` is given twice"),
        ("y ~ x", "y ~ x + I(x^2)", 4, "lacks `I(x^2)`"),
        (
            "y ~ x",
            "y ~ x + offset(scale(x))",
            4,
            "depend on the sample",
        ),
        ("x = 1", "x = 1e4", 4, "no finite response"),
        ("x = 1", "z = 1", 9, "no parameter `z`"),
        ("x = 1", "x = nan", 9, "cannot have this value"),
        (
            "name = 'one'",
            "famly = 'logit'",
            11,
            "unknown field `famly`",
        ),
        ("name = 'one'", "family = 'logit'", 10, "must be"),
        ("name = 'one'", "starts = 'many'", 11, "invalid type"),
        (
            "name = 'one'",
            "seed = 2",
            10,
            "`seed` would change nothing",
        ),
        ("name = 'one'", "constrain = 'z = 0'", 10, "`z`"),
        ("name = 'one'", "values = { x = 1 }", 10, "`targets`"),
        ("name = 'one'", "[[fit]]", 11, "also called `poisson`"),
    ] {
        let message = Study::from_toml(&good.replace(from, to), "it.toml")
            .expect_err(to)
            .to_string();
        assert!(
            message.starts_with(&format!("it.toml, line {line}: ")) && message.contains(expected),
            "{to}: {message}"
        );
    }
}

/// A weight of 2 in every row leaves the estimates, and halves their variance.
#[test]
fn a_fit_takes_any_option_of_a_spec() {
    let results = study(&format!(
        "{REGRESSORS}two = 2\n[truth]\nfamily = 'poisson'\n{}\n[[fit]]\n\
         [[fit]]\nname = 'twice'\nfrequency_weights = 'two'\noptimizer = 'bfgs'",
        truth_of("poisson")
    ))
    .run()
    .unwrap();
    let [once, twice] = ["poisson", "twice"].map(|name| results.of(name, "x", 800).unwrap());
    assert!((once.mean.unwrap().value - twice.mean.unwrap().value).abs() < 1e-6);
    let ratio = once.mean_std_error.unwrap().value / twice.mean_std_error.unwrap().value;
    assert!((ratio - 2f64.sqrt()).abs() < 1e-6);
}

#[test]
fn an_estimate_whose_error_is_withheld_still_counts() {
    let results = study(
        "sizes = [50]\nreplicates = 5\n[regressors]\nrow = 'groups(1)'\nfirst = 'I(row == 1) + 0'\n\
         [truth]\nfamily = 'normal'\nformula = 'y ~ first'\n\
         values = { '(Intercept)' = 0, first = 1, sigma = 1 }\n[[fit]]\nvcov = 'robust'",
    )
    .run()
    .unwrap();
    let first = results.of("normal", "first", 50).unwrap();
    assert!(first.omitted.is_empty() && first.bias.is_some() && first.coverage.is_none());
    assert_eq!(first.withheld[0].count, 5);
}
