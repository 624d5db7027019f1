//! Tables made in memory.

use mle_data::{Column, ColumnError, ColumnKind, Date, Partition, Place, Table, ValueLabel};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const NAN: f64 = f64::NAN;

fn table() -> Table {
    Table::new(vec![
        Column::numbers("income", vec![1.0, NAN, f64::INFINITY, 4.0]),
        Column::text("city", [Some("b"), Some("a"), None, Some("É")]),
        Column::logical("member", [true, false, true, true]),
    ])
    .unwrap()
}

#[test]
fn columns_must_be_of_equal_length() {
    let columns = vec![
        Column::numbers("a", vec![1.0]),
        Column::numbers("b", vec![]),
    ];
    let message = Table::new(columns).unwrap_err().to_string();
    assert_eq!(message, "column `b` has 0 rows, but `a` has 1");
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    let nearest = |name| match table().column(name) {
        Err(ColumnError::Unknown { nearest, .. }) => nearest,
        other => panic!("{other:?}"),
    };
    assert_eq!(nearest("incmoe").as_deref(), Some("income"));
    assert_eq!(nearest("CITY").as_deref(), Some("city"));
    assert_eq!(nearest("weight"), None);
}

#[test]
fn levels_sort_by_code_point() {
    let table = table();
    let city = table.column("city").unwrap().as_factor().unwrap();
    assert_eq!(*city.levels, ["a", "b", "É"]);
    assert_eq!(*city.codes, [1, 0, u32::MAX, 2]);
}

#[test]
fn a_filter_recounts_and_leaves_clones_alone() {
    let whole = table();
    let part = whole.clone().filter(&[false, false, true, true]);
    let census = |table: &Table| {
        let income = table.column("income").unwrap();
        (income.len(), income.missing(), income.first_infinite())
    };
    assert_eq!(census(&whole), (4, 1, Some(2)));
    assert_eq!(census(&part), (2, 0, Some(0)));
    assert_eq!(part.place(1), Place::Row(4));
}

#[test]
fn columns_are_replaced_added_and_freed() {
    let table = table()
        .with_column(Column::numbers("city", vec![0.0; 4]))
        .with_column(Column::numbers("age", vec![1.0; 4]))
        .select(&["age", "city"]);
    assert_eq!(table.header(), ["income", "city", "member", "age"]);
    assert_eq!(
        table.column("city").unwrap().as_numbers().unwrap(),
        [0.0; 4]
    );
    assert!(matches!(
        table.column("income"),
        Err(ColumnError::NotLoaded { .. })
    ));
}

#[test]
fn the_checksum_sees_values_only_and_never_changes() {
    let numbers = |values: &[f64]| Column::numbers("x", values.to_vec()).checksum();
    assert_eq!(numbers(&[0.0, NAN]), numbers(&[-0.0, -NAN]));
    assert_ne!(numbers(&[1.0, 2.0]), numbers(&[2.0, 1.0]));
    assert_ne!(numbers(&[1.0; 16]), numbers(&[-1.0; 16]));
    let filtered = table().filter(&[true, false, false, true]);
    let text = Column::text("y", ["b", "É"]).checksum();
    assert_eq!(filtered.column("city").unwrap().checksum(), text);
    // Saved models hold checksums, so these two pin the algorithm.
    assert_eq!(
        numbers(&(0..11).map(f64::from).collect::<Vec<_>>()),
        0xC428_2197_7837_9217
    );
    assert_eq!(text, 0x2B9F_6503_966D_ED29);
}

#[test]
fn a_description_has_kinds_ranges_and_counts() {
    let label = |value, label: &str| ValueLabel {
        value,
        label: label.to_owned(),
    };
    let answer = Column::numbers("answer", vec![2.0, 1.0, 2.0, 7.0]).with_value_labels(vec![
        label(2.0, "no"),
        label(1.0, "yes"),
        label(3.0, "unused"),
    ]);
    let [income, city, member, answer] = &table().with_column(answer).describe()[..] else {
        panic!("four columns");
    };
    let counts = |description: &mle_data::Description| -> Vec<String> {
        (description.levels.iter())
            .map(|l| format!("{} {}", l.level, l.rows))
            .collect()
    };
    assert_eq!(
        (income.missing, income.range),
        (1, Some((1.0, f64::INFINITY)))
    );
    assert_eq!(counts(city), ["a 1", "b 1", "É 1"]);
    assert_eq!(counts(member), ["FALSE 1", "TRUE 3"]);
    assert_eq!(answer.kind, ColumnKind::Labelled);
    assert_eq!(counts(answer), ["yes 1", "no 2"]);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn groups_are_the_distinct_pairs_in_order(pairs in prop::collection::vec((-4..5i32, 0..6i32), 1..80)) {
        let outer = Column::numbers("a", pairs.iter().map(|pair| f64::from(pair.0) / 10.0).collect());
        let inner = Column::numbers("b", pairs.iter().map(|pair| f64::from(pair.1)).collect());
        let distinct = std::collections::BTreeSet::from_iter(&pairs);
        let rank = |pair| distinct.iter().position(|&own| own == pair).unwrap() as u32;
        let groups = Partition::of([&outer, &inner]);
        prop_assert_eq!(groups.codes(), pairs.iter().map(rank).collect::<Vec<_>>());
    }

    #[test]
    fn a_moment_is_shown_as_it_was_written(year in 1800..2200, day in 1..29, hour in 0..24, second in 1..60) {
        let written = format!("{year}-02-{day:02} {hour:02}:30:{second:02}");
        prop_assert_eq!(Date::parse(&written).unwrap().to_string(), written);
    }

    #[test]
    fn row_numbers_survive_filters(rows in 0..300usize, keeps in prop::collection::vec(any::<bool>(), 900)) {
        let numbers = (1..=rows).map(|number| number as f64).collect();
        let mut table = Table::new(vec![Column::numbers("n", numbers)]).unwrap();
        let mut expected: Vec<usize> = (1..=rows).collect();
        for keep in keeps.chunks(300) {
            table = table.filter(&keep[..expected.len()]);
            let mut keep = keep.iter();
            expected.retain(|_| *keep.next().unwrap());
            let numbers = table.column("n").unwrap().as_numbers().unwrap();
            prop_assert_eq!(numbers.iter().map(|&n| n as usize).collect::<Vec<_>>(), &expected[..]);
            prop_assert_eq!((0..table.rows()).map(|row| table.row_number(row)).collect::<Vec<_>>(), &expected[..]);
        }
    }
}
