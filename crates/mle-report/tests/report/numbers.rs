use mle_report::{Cell, Column, Format, Report, Table};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same cases on every run.
pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn rendered(column: Column, values: &[f64], format: Format) -> Vec<String> {
    let mut table = Table::new([column]);
    for &value in values {
        table.row([value.into()]);
    }
    let text = Report::from(table).render(format);
    let header_lines = if format == Format::Csv { 1 } else { 2 };
    text.lines().skip(header_lines).map(str::to_owned).collect()
}

fn any_units() -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(
        (-10.0..10.0, -14..14).prop_map(|(x, power): (f64, i32)| x * 10f64.powi(power)),
        1..8,
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn three_digits_survive_and_points_align(values in any_units()) {
        let lines = rendered(Column::new("x"), &values, Format::Text);
        let point = |line: &String| line.find('.').unwrap_or(line.len());
        for (line, value) in lines.iter().zip(&values) {
            let shown: f64 = line.trim().parse().unwrap();
            prop_assert!((shown - value).abs() <= 0.005 * value.abs(), "{value} as {line}");
            prop_assert_eq!(point(line), point(&lines[0]));
            prop_assert!(line.len() <= 20);
        }
    }

    #[test]
    fn csv_keeps_every_bit(values in prop::collection::vec(any::<f64>(), 1..8)) {
        let lines = rendered(Column::new("x"), &values, Format::Csv);
        prop_assert_eq!(lines.iter().map(|line| line.parse().unwrap()).collect::<Vec<f64>>(), values);
    }

    #[test]
    fn no_format_shows_nan(a in prop::num::f64::ANY, b in prop::num::f64::ANY) {
        let mut table = Table::new(["x"]);
        let estimate = Cell::Estimate { value: a, p_value: b };
        for cell in [a.into(), Cell::Fixed(b, 2), Cell::PValue(a), estimate, Cell::StdError(b), Cell::Interval(a, b)] {
            table.row([cell]);
        }
        let report = Report::from(table);
        for format in Format::ALL {
            prop_assert!(!report.render(format).contains("NaN"));
        }
    }
}

#[test]
fn cells_read_as_people_write_them() {
    for (cell, expected) in [
        (Cell::Number(0.130_905), "0.1309"),
        (Cell::Number(4.56e-8), "4.56e-8"),
        (Cell::Number(-1.234e12), "-1.23e12"),
        (Cell::Number(12.0), "12"),
        (Cell::Number(-0.0), "0"),
        (Cell::Number(f64::NAN), "n/a"),
        (Cell::INFINITY, "+Inf"),
        (Cell::Fixed(-0.0004, 3), "0.000"),
        (Cell::PValue(0.000_999), "<0.001"),
        (Cell::PValue(0.0312), "0.031"),
        (
            Cell::Estimate {
                value: 1.5,
                p_value: 0.05,
            },
            "1.500",
        ),
        (
            Cell::Estimate {
                value: 1.5,
                p_value: 0.009,
            },
            "1.500**",
        ),
        (Cell::Interval(-9.6, 29.6), "[-9.60, 29.60]"),
        (
            Cell::Interval(2000.0012, 2000.0034),
            "[2000.0012, 2000.0034]",
        ),
    ] {
        assert_eq!(cell.to_string(), expected);
    }
}

#[test]
fn close_numbers_are_told_apart() {
    assert_eq!(
        rendered(Column::new("x"), &[-3819.095, -3819.142], Format::Text),
        ["-3819.095", "-3819.142"]
    );
}

#[test]
fn a_column_can_choose_its_precision() {
    assert_eq!(
        rendered(
            Column::new("z").decimals(2),
            &[-0.001, 12.345_6],
            Format::Text
        ),
        [" 0.00", "12.35"]
    );
    assert_eq!(
        rendered(
            Column::new("x").digits(9),
            &[0.799_813_751_14],
            Format::Text
        ),
        ["0.7998137511"]
    );
}
