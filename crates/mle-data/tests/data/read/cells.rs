//! What cells mean: numbers, missing values, truth values and levels.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// The column `x` of a tab-separated file.
fn column_with(options: &ReadOptions, cells: &[&str]) -> Table {
    let rows: String = cells.iter().map(|cell| format!("7\t{cell}\n")).collect();
    read_with(options, format!("n\tx\n{rows}")).unwrap()
}

fn column(cells: &[&str]) -> String {
    values(&column_with(&ReadOptions::default(), cells), "x")
}

#[test]
fn numbers_are_read_as_people_write_them() {
    for (cells, expected) in [
        (
            &["+1", "-.5", "5.", "1e3", "1E-2", "007"][..],
            "1 -0.5 5 1000 0.01 7",
        ),
        (&["1,234.5", "1,234", "12,34,567"], "1234.5 1234 1234567"),
        (&["1.234,5", "1.234", "1,5e2"], "1234.5 1234 150"),
        (&["1,234,567", "2,345"], "1234567 2345"),
        (
            &["1 234,5", "2\u{202F}345", "3\u{A0}456"],
            "1234.5 2345 3456",
        ),
        (&["1'234.5", "12"], "1234.5 12"),
        (&["0,123", "1,234"], "0.123 1.234"),
        (&["1.234", "2.345"], "1.234 2.345"),
        (&["$1,200.50", "-$3.00", "$-4.00", "0"], "1200.5 -3 -4 0"),
        (&["12,50 €", "3 €"], "12.5 3"),
        (&["12.5%", "7%"], "0.125 0.07"),
        (&["1", "Inf", "-infinity"], "1 inf -inf"),
        (
            &["1", "NA", "N/A", "#N/A", "NaN", "null", ".", "", "na", ".a"],
            "1 NA NA NA NA NA NA NA NA NA",
        ),
        (&["TRUE", "false", "True", "NA"], "true false true NA"),
        (&["Yes", "No", "NA", "Na"], r#""Yes" "No" NA "Na""#),
        (&["01", "A", "B", "B"], r#""01" "A" "B" "B""#),
    ] {
        assert_eq!(column(cells), expected);
    }
}

#[test]
fn a_doubtful_column_names_the_cell_and_the_fix() {
    for (cells, parts) in [
        (
            &["1", "2O.5", "3"][..],
            &["`x`", "line 3", "\"2O.5\"", "`missing`"][..],
        ),
        (&["1", "#DIV/0!", "3"], &["#DIV/0!"]),
        (&["1", "(2.5)", "(3.5)", "(4.5)"], &["line 3", "(2.5)"]),
        (
            &[
                "1", "2", "3", "4", "5", "6", "?", "?", "?", "?", "?", "?", "?",
            ],
            &["line 8", "\"?\""],
        ),
        (&["0.5", "12%"], &["line 3", "12%"]),
        (&["$5", "€5"], &["line 3", "€5"]),
        (&["12", "1,234"], &["line 3", "1,234", "`decimal`"]),
        (&["950", "1.234"], &["line 3", "1.234", "`decimal`"]),
        (&["1.5", "2.5", "3,5"], &["line 4", "3,5", "`decimal`"]),
        (
            &["male", "female", "Male"],
            &["\"Male\" (line 4)", "\"male\" (line 2)"],
        ),
        (&["no", "no."], &["\"no.\" (line 3)"]),
        (&["no", "ｎｏ"], &["letter case"]),
        (&["a b", "a  b"], &["spacing"]),
        (
            &["9007199254740992", "9007199254740993"],
            &["9007199254740993", "factor()"],
        ),
    ] {
        assert_mentions(&column(cells), parts);
    }
}

#[test]
fn other_columns_settle_the_decimal_mark() {
    assert_eq!(values(&read("a;x\n2,5;1.234\n"), "x"), "1234");
    assert_eq!(values(&read("a;x\n2.5;1.234\n"), "x"), "1.234");
    assert_eq!(values(&read("a,x\n2.5,\"1,234\"\n"), "x"), "1234");
    assert_mentions(&values(&read("a;x\n2;1.234\n"), "x"), &["`decimal`"]);
    assert_mentions(&values(&read("a,x\n2.5,\"1,2\"\n"), "x"), &["\"1,2\""]);
}

#[test]
fn a_decimal_mark_may_first_appear_late() {
    let start = format!("a;x\n{}", "1;2\n".repeat(2000));
    for (end, expected) in [
        ("1;1.234\n1;0,5\n", " 1234 0.5"),
        ("1;1.234\n1;0.5\n", " 1.234 0.5"),
    ] {
        assert!(values(&read(start.clone() + end), "x").ends_with(expected));
    }
}

#[test]
fn options_settle_what_cells_mean() {
    let with = |decimal, missing: &[&str], cells| {
        let missing = missing.iter().map(|&mark| mark.to_owned()).collect();
        let options = ReadOptions {
            decimal,
            missing,
            ..ReadOptions::default()
        };
        values(&column_with(&options, cells), "x")
    };
    assert_eq!(with(Some(','), &[], &["1,234", "1.234"]), "1.234 1234");
    assert_eq!(with(Some('.'), &[], &["1,234", "1.234"]), "1234 1.234");
    assert_eq!(
        with(None, &["-99", "?"], &["1", "-99.0", "?", "-99"]),
        "1 NA NA NA"
    );
    assert_eq!(with(None, &["?"], &["a", "?"]), r#""a" NA"#);
}

#[test]
fn padding_and_separate_accents_make_no_new_level() {
    assert_eq!(column(&["é", " e\u{301} ", "é\u{A0}"]), r#""é" "é" "é""#);
}

#[test]
fn a_mix_of_numbers_and_text_still_gives_categories() {
    let table = column_with(&ReadOptions::default(), &["1", "2", "3+"]);
    assert!(table.column("x").is_err());
    assert_eq!(
        *table.categories("x").unwrap().as_factor().unwrap().levels,
        ["1", "2", "3+"]
    );
}

#[test]
fn a_fault_in_one_column_leaves_the_others_usable() {
    let table = read("y,x,d,d\n1,2,3,4\n0,oops,5,6\n1,4,7,9\n");
    assert_eq!(values(&table, "y"), "1 0 1");
    assert_mentions(&values(&table, "d"), &["2 columns", "`d`"]);
}

#[test]
fn missing_and_infinite_values_are_counted() {
    let table = column_with(&ReadOptions::default(), &["1", "", "1e999", "NA"]);
    let column = table.column("x").unwrap();
    assert_eq!((column.missing(), column.first_infinite()), (2, Some(2)));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn numbers_round_as_the_standard_library_rounds_them(
        texts in prop::collection::vec("-?[0-9]{1,4}(\\.[0-9]{0,5})?|-?[0-9]{0,9}\\.[0-9]{1,20}(e-?[0-9]{1,2})?|[0-9]{1,15}", 100),
        decimal in prop::sample::select(&['.', ','][..]),
    ) {
        let cells: Vec<String> = texts.iter().map(|text| text.replace('.', &decimal.to_string())).collect();
        let options = ReadOptions { decimal: Some(decimal), ..ReadOptions::default() };
        let table = column_with(&options, &cells.iter().map(String::as_str).collect::<Vec<_>>());
        let numbers = table.column("x").unwrap().as_numbers().unwrap();
        prop_assert_eq!(numbers.len(), texts.len());
        for (text, number) in texts.iter().zip(numbers) {
            prop_assert_eq!(number.to_bits(), text.parse::<f64>().unwrap().to_bits(), "{}", text);
        }
    }

    #[test]
    fn nothing_else_passes_for_a_number(text in "[-+./:0-9eE]{1,9}") {
        let options = ReadOptions { decimal: Some('.'), ..ReadOptions::default() };
        // So far down, the cell meets the fast path.
        let table = column_with(&options, &[vec!["1"; 800], vec![&text, "1"]].concat());
        let number = table.column("x").ok().map(|column| column.as_numbers().unwrap()[800]);
        prop_assert_eq!(number.filter(|number| !number.is_nan()), text.parse().ok());
    }
}
