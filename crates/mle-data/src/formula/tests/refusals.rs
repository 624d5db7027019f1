use super::*;

#[track_caller]
fn assert_refused(text: &str, table: &Table, underlined: &str, message: &str) {
    let built = try_learn(text, table).and_then(|recipe| recipe.build(table));
    let error = built.err().unwrap_or_else(|| panic!("{text} was accepted"));
    let (source, span) = error.location().unwrap();
    assert_eq!(&source[span], underlined, "{text}");
    assert!(error.to_string().contains(message), "{text}: {error}");
}

#[test]
fn mistakes_in_a_formula_are_underlined() {
    let table = sample();
    for (text, underlined, message) in [
        ("y + x", "y + x", "needs `~`"),
        ("y ~ x ~ z", "y ~ x ~ z", "one `~`"),
        ("y ~ x + log(Z)", "Z", "did you mean `z`"),
        ("y ~ . - w", "w", "no column `w`"),
        ("y ~ x + y", "y", "is the response"),
        ("y ~ x + x^2", "x^2", "write I(x^2)"),
        ("y ~ (x + z)^0.5", "0.5", "whole number"),
        ("y ~ z + 1/x", "1/x", "I(1/x)"),
        ("y ~ x/100", "100", "I(x/100)"),
        ("y ~ z + x > 0", "z + x > 0", "I()"),
        ("y ~ x:(1 | g)", "(1 | g)", "only be added"),
        ("y ~ 'x'", "'x'", "backticks"),
        ("y ~ x - offset(z)", "offset(z)", "only be added"),
        ("y ~ x:offset(z)", "x:offset(z)", "only be added"),
        (
            "y ~ x:(g + offset(z))",
            "x:(g + offset(z))",
            "only be added",
        ),
        ("y ~ facter(k)", "facter", "did you mean `factor`"),
        ("y ~ log(g)", "g", "holds text"),
        ("y ~ offset(g)", "g", "holds text"),
        ("y ~ I(2*factor(k))", "factor(k)", "not a number"),
        ("y ~ I(x == 'a')", "'a'", "holds numbers"),
        ("y ~ I(g == 'B')", "'B'", "did you mean \"b\""),
        (
            "y ~ factor(k, ref = 3)",
            "3",
            "the levels are \"-1\", \"2\", \"10\"",
        ),
        (
            "y ~ factor(g, levels = c('a', 'b'))",
            "c('a', 'b')",
            "\"c\"",
        ),
        ("y ~ factor(x > 0)", "factor(x > 0)", "only one level"),
        ("y ~ poly(k, 3)", "poly(k, 3)", "at least 4 distinct"),
        ("y ~ poly(x, 31)", "31", "limit of 30"),
        ("y ~ log(poly(x, 2))", "poly(x, 2)", "several columns"),
        ("y ~ scale(x > 0)", "scale(x > 0)", "at least 2 distinct"),
        ("y ~ I(is.na(x))", "is.na(x)", "`where`"),
        (
            "y ~ log(z - 1)",
            "log(z - 1)",
            "infinite at row 1, where `z` is 1",
        ),
        (
            "y ~ scale(sqrt(k))",
            "sqrt(k)",
            "undefined at row 9, where `k` is -1",
        ),
        ("y ~ I(log(k) > 0)", "I(log(k) > 0)", "undefined at row 9"),
        (
            "y ~ exp(x + 400):exp(z + 400)",
            "exp(x + 400)",
            "infinite at row 1",
        ),
    ] {
        assert_refused(text, &table, underlined, message);
    }
}

#[test]
fn an_infinite_value_is_refused_however_it_is_used() {
    let table = table([Column::numbers("x", vec![1.0, f64::INFINITY, 2.0])]);
    for text in [
        "~ x",
        "~ I(1/x)",
        "~ factor(x)",
        "~ I(x > 1)",
        "~ scale(x)",
        "~ offset(x)",
    ] {
        assert_refused(text, &table, "x", "infinite at row 2");
    }
}

#[test]
fn a_derivative_that_does_not_exist_is_refused() {
    let table = sample();
    let error = learn("y ~ sqrt(z - 1)", &table)
        .derivative(&table, "z")
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`d(sqrt(z - 1))/d(z)` is infinite at row 1"),
        "{error}"
    );
}

#[test]
fn an_id_is_a_factor_only_when_asked() {
    let ids: Vec<_> = (0..30).map(|row| format!("p{}", row.min(26))).collect();
    let table = table([Column::text("id", ids.iter().map(String::as_str))]);
    assert_refused("~ id", &table, "id", "27 levels in 30 rows");
    assert_eq!(learn("~ factor(id)", &table).names().len(), 27);
}

#[test]
fn columns_cannot_share_a_name() {
    let table = sample().with_column(Column::numbers("gb", vec![0.0; 48]));
    let error = try_learn("y ~ g + gb", &table).unwrap_err();
    assert!(matches!(error.kind(), FormulaErrorKind::NameClash { name } if name == "gb"));
}

#[test]
fn expansion_has_limits() {
    let names: Vec<_> = (0..5000).map(|k| format!("x{k}")).collect();
    let count = |text: String| {
        let terms = Formula::parse(&text)?.parts()[0].expand(&names, &[]);
        terms.map(|terms| terms.labels().len())
    };
    let refusal = |text| count(text).unwrap_err().kind().clone();
    let joined = |count: usize, operator| names[..count].join(operator);
    assert_eq!(count(format!("~ {}", joined(5000, " + "))), Ok(5000));
    assert_eq!(count(format!("~ . - {}", joined(4999, " - "))), Ok(1));
    assert_eq!(count(format!("~ ({})^20", joined(14, " + "))), Ok(16383));
    assert_eq!(
        refusal(format!("~ ({})^20", joined(26, " + "))),
        FormulaErrorKind::TooManyTerms
    );
    assert_eq!(
        refusal(format!("~ {}", joined(26, " * "))),
        FormulaErrorKind::TooManyTerms
    );
    assert_eq!(
        refusal(format!("~ {}", joined(31, ":"))),
        FormulaErrorKind::InteractionTooLong
    );
    let square = format!("~ ({0}):({0})", joined(12, " * "));
    assert_eq!(refusal(square), FormulaErrorKind::TooManySteps);
}

#[test]
fn levels_and_columns_have_limits() {
    let cycle = |name, length: usize| {
        Column::numbers(
            name,
            (0..=MAX_LEVELS).map(|row| (row % length) as f64).collect(),
        )
    };
    let table = table([
        cycle("a", 200),
        cycle("b", MAX_LEVELS),
        cycle("c", MAX_LEVELS + 1),
    ]);
    assert_eq!(learn("~ factor(b)", &table).names().len(), MAX_COLUMNS);
    assert_refused("~ factor(c)", &table, "factor(c)", "too many levels");
    assert_refused(
        "~ factor(a):factor(b)",
        &table,
        "factor(b)",
        "too many columns",
    );
}

#[test]
fn long_and_deep_expressions_fit_the_stack() {
    let table = sample();
    let depth = mle_expr::syntax::MAX_DEPTH - 2;
    let nested = |open: &str| format!("{}x{}", open.repeat(depth), ")".repeat(depth));
    let chain = |operand, operator| format!("I({})", vec![operand; 5000].join(operator));
    let texts = [nested("("), nested("scale("), nested("I("), nested("abs(")];
    for text in texts
        .into_iter()
        .chain([chain("x", " + "), chain("g == 'a'", " | ")])
    {
        let recipe = learn(&format!("y ~ {text}"), &table);
        assert_eq!(recipe.build(&table).unwrap().width(), 2);
        assert_eq!(recipe.derivative(&table, "x").unwrap().width(), 2);
    }
}
