//! Any text, as an expression, a hypothesis and a formula. From `crates/mle-data`:
//!
//! `cargo +nightly fuzz run formula -- -dict=fuzz/formula.dict -max_total_time=600`
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use mle_data::{
    Column, DesignColumns, Formula, FormulaError, Intercept, Recipe, Table, ValueLabel, evaluate,
    hoist_text,
};
use mle_expr::{Graph, Syntax, SyntaxError};

/// A column of every kind. Only `m` has missing values.
static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let label = |value, label: &str| ValueLabel {
        value,
        label: label.into(),
    };
    let columns = vec![
        Column::numbers("y", vec![0.0, 1.0, 1.0, 0.0, 1.0, 0.0]),
        Column::numbers("x", vec![0.5, 1.5, 2.0, 7.0, 3.0, 4.5]),
        Column::numbers("z", vec![-2.0, 0.0, 1e9, 3.0, 3.0, 1e-9]),
        Column::numbers("m", vec![1.0, f64::NAN, 2.0, 1.0, 0.0, 2.0]),
        Column::numbers("o n", vec![1.0, 2.0, 3.0, 4.0, 5.0, 7.0]),
        Column::numbers("s", vec![1.0, 2.0, 3.0, 1.0, 2.0, 3.0]).with_value_labels(vec![
            label(1.0, "low"),
            label(2.0, "a"),
            label(3.0, "a"),
        ]),
        Column::text("g", ["a", "b", "c", "a", "b", "c"]),
        Column::text("h", ["a", "a", "é", "é", "", ""]),
        Column::logical("l", [true, false, false, true, true, false]),
    ];
    Table::new(columns).unwrap()
});

static KNOWN: LazyLock<Vec<String>> = LazyLock::new(|| {
    let names = [
        "x",
        "x:gb",
        "I(x^2)",
        "[zero](Intercept)",
        "`o n`",
        "-1|0",
        "hé",
        "",
    ];
    names.map(String::from).into()
});

fuzz_target!(|text: &str| {
    if let Some(syntax) = parsed(Syntax::parse(text)) {
        check_expression(&syntax);
        used(evaluate(&syntax, &TABLE));
        if let Some((rest, _)) = used(hoist_text(&syntax, &TABLE)) {
            check_expression(&rest);
        }
    }
    if let Some(syntax) = parsed(Syntax::parse_with_names(text, &KNOWN)) {
        check_expression(&syntax);
    }
    parsed(Syntax::parse_equations(text, &KNOWN));
    for text in [text, &format!("y~{text}")] {
        used(check_formula(text));
    }
});

/// An error must print, and point at whole characters of its text.
fn used<T>(result: Result<T, FormulaError>) -> Option<T> {
    let check = |error: &FormulaError| {
        assert!(!error.to_string().is_empty());
        assert!(
            error
                .location()
                .is_none_or(|(text, span)| text.get(span).is_some())
        );
    };
    result.inspect_err(check).ok()
}

fn parsed<T>(result: Result<T, SyntaxError>) -> Option<T> {
    used(result.map_err(FormulaError::from))
}

fn check_expression(syntax: &Syntax) {
    let saved = serde_json::to_value(syntax).unwrap();
    let again: Syntax = serde_json::from_value(saved).expect("what is saved loads");
    assert_eq!((&again, again.names()), (syntax, syntax.names()));
    let graph = Graph::new();
    let x = graph.input(0);
    if let Some(expr) = parsed(syntax.to_expr(&graph, &mut |_| Some(x))) {
        expr.derivative(x).derivative(x).at(&[0.5]);
    }
}

fn check_formula(text: &str) -> Result<(), FormulaError> {
    for part in Formula::parse(text)?.parts() {
        let terms = part.expand(TABLE.header(), &[])?;
        let recipe = terms.learn(&TABLE, Intercept::AsWritten)?;
        let saved = serde_json::to_string(&recipe).unwrap();
        assert_eq!(serde_json::from_str::<Recipe>(&saved).unwrap(), recipe);
        let check = |design: DesignColumns| {
            assert_eq!(design.width(), recipe.names().len());
            let complete = !terms.variables().contains(&"m");
            for row in 0..TABLE.rows() {
                let offset = design.offset.as_ref().map(|offset| offset[row]);
                let mut cells = design.row(row).into_iter().chain(offset);
                assert!(cells.all(|cell| cell.is_finite() || (cell.is_nan() && !complete)));
            }
        };
        check(recipe.build(&TABLE)?);
        check(recipe.derivative(&TABLE, "x")?);
    }
    Ok(())
}
