//! Parquet, Stata, SPSS and Excel. `fixtures/formats/make.py` says what the files hold.

use mle_data::{Place, ReadNote};

use super::*;

fn open(name: &str) -> Table {
    Table::read(fixture(name)).unwrap()
}

fn labels(table: &Table, name: &str) -> Vec<String> {
    let labels = table.column(name).unwrap().value_labels().iter();
    labels
        .map(|label| format!("{} {}", label.value, label.label))
        .collect()
}

#[test]
fn the_survey_is_the_same_in_every_format_whatever_its_name() {
    let expected = open("hard/hard_survey.tsv");
    for ending in [".parquet", ".xlsx", ".sav", "_114.dta", "_118.dta"] {
        let path = fixture(&format!("hard/hard_survey{ending}"));
        let bytes = std::fs::read(&path).unwrap();
        for table in [
            Table::read(&path).unwrap(),
            read(&bytes),
            read(streams::gzip(&bytes)),
        ] {
            for name in expected.header() {
                let column = table.column(name).unwrap();
                let mut found = values(&table, name);
                for label in column.value_labels() {
                    found = found.replace(&label.value.to_string(), &format!("{:?}", label.label));
                }
                assert_eq!(found, values(&expected, name), "{name} in {ending}");
            }
        }
        for (wanted, columns) in [
            (Wanted::named(["age", "absent"]), 1),
            (Wanted::Named(vec![]), 0),
        ] {
            let table = ReadOptions::default().read(&path, &wanted).unwrap();
            assert_eq!(
                (table.rows(), table.columns().len()),
                (90, columns),
                "{ending}"
            );
            assert_eq!(table.header(), expected.header());
        }
    }
}

#[test]
fn stata_has_labels_and_long_strings_in_any_encoding() {
    for name in [
        "long_strings_117",
        "long_strings_118_big_endian",
        "long_strings_119",
        "utf8_in_114",
    ] {
        let table = open(&format!("formats/{name}.dta"));
        assert_eq!(values(&table, "score"), "1.5 NA -2.25 4", "{name}");
        assert_eq!(
            values(&table, "town"),
            r#""Zürich" NA "Genève" "Zürich""#,
            "{name}"
        );
        assert_eq!(
            labels(&table, "answer"),
            ["1 très bien", "2 mal", "9 refusé"]
        );
        assert_eq!(table.column("score").unwrap().label(), Some("Résultat"));
        if name.starts_with("long") {
            let essays = format!(r#""{}" "short" NA "short""#, "é".repeat(3000));
            assert!(values(&table, "essay") == essays, "{name}");
        }
    }
}

#[test]
fn spss_applies_its_declared_missing_values() {
    for name in [
        "formats/declared_missing.sav",
        "formats/declared_missing.zsav",
    ] {
        let table = open(name);
        assert_eq!(values(&table, "score"), "1.5 NA -2.25 NA");
        assert_eq!(values(&table, "answer"), "1 2 NA 1");
        assert_eq!(values(&table, "town"), r#""Zürich" NA NA "Zürich""#);
        assert_eq!(values(&table, "day"), "2024-02-29 NA 1969-12-31 2000-01-01");
        assert_eq!(
            values(&table, "essay"),
            format!(r#""{}" "short" NA "skip""#, "é".repeat(300))
        );
        assert_eq!(labels(&table, "answer"), ["1 très bien", "2 mal"]);
        assert_eq!(table.column("score").unwrap().label(), Some("Résultat"));
    }
}

#[test]
fn the_users_missing_values_apply_to_binary_formats() {
    let options = ReadOptions {
        missing: vec!["9".into(), "Genève".into()],
        ..ReadOptions::default()
    };
    let table = options
        .read(fixture("formats/utf8_in_114.dta"), &Wanted::All)
        .unwrap();
    assert_eq!(values(&table, "answer"), "1 2 NA 1");
    assert_eq!(values(&table, "town"), r#""Zürich" NA NA "Zürich""#);
}

#[test]
fn parquet_types_are_understood() {
    let table = open("formats/types.parquet");
    for (name, expected) in [
        ("single", "0.5 NA NA"),
        ("small", "-1 2 NA"),
        ("unsigned", "4000000000 0 1"),
        ("money", "-12.34 NA 0.07"),
        ("flag", "true NA false"),
        ("day", "2024-02-29 NA 1969-12-31"),
        ("moment", "2009-02-13 23:31:30 NA NA"),
        ("digits", r#""01" "2" NA"#),
        ("last", "1 2 3"),
    ] {
        assert_eq!(values(&table, name), expected);
    }
    assert_eq!(table.header()[8..], ["id", "list", "record", "last"]);
    assert_mentions(&values(&table, "list"), &["lists"]);
    assert_mentions(&values(&table, "record"), &["records"]);
    assert_eq!(
        *table.categories("id").unwrap().as_factor().unwrap().codes,
        [0, 1, 0]
    );
}

#[test]
fn parquet_timestamps_of_the_first_kind_are_moments() {
    use parquet::data_type::Int64Type;
    use parquet::file::writer::SerializedFileWriter;
    use parquet::schema::parser::parse_message_type;

    for (unit, in_a_second) in [("MILLIS", 1000), ("MICROS", 1_000_000)] {
        let schema = format!("message m {{ required int64 t (TIMESTAMP_{unit}); }}");
        let schema = parse_message_type(&schema).unwrap().into();
        let mut file = SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
        let mut group = file.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        let moments = [1_234_567_890 * in_a_second];
        (column
            .typed::<Int64Type>()
            .write_batch(&moments, None, None))
        .unwrap();
        column.close().unwrap();
        group.close().unwrap();
        let table = super::read(file.into_inner().unwrap());
        assert_eq!(values(&table, "t"), "2009-02-13 23:31:30");
    }
}

#[test]
fn parquet_batches_cross_row_groups_in_every_codec() {
    let batches =
        ReadOptions::default().batches(fixture("formats/codecs.parquet"), &Wanted::All, 450);
    let batches: Vec<Table> = batches.unwrap().map(Result::unwrap).collect();
    assert_eq!(
        batches.iter().map(Table::rows).collect::<Vec<_>>(),
        [450, 450, 100]
    );
    assert_eq!(batches[2].place(0), Place::Row(901));
    for codec in ["none", "snappy", "gzip", "zstd", "lz4"] {
        let numbers = batches
            .iter()
            .flat_map(|batch| batch.column(codec).unwrap().as_numbers().unwrap());
        for (row, number) in (0..).zip(numbers) {
            let expected = (row % 7 != 0).then(|| f64::from(row % 50) / 4.0);
            assert_eq!(Some(*number).filter(|number| !number.is_nan()), expected);
        }
    }
}

#[test]
fn parquet_expands_only_so_far() {
    let error = Table::read(fixture("formats/expands.parquet")).unwrap_err();
    assert_mentions(&error.to_string(), &["limit on decompressed size"]);
}

#[test]
fn a_sheet_is_read_as_a_person_would_read_it() {
    let table = open("formats/sheets.xlsx");
    assert_eq!(values(&table, "name"), r#""Ann \"A\"" "Bo Li" "Cy""#);
    assert_eq!(values(&table, "ratio"), "1.234 2.345 NA");
    assert_eq!(values(&table, "day"), "2024-02-29 2009-02-13 23:31:30 NA");
    assert_eq!(values(&table, "member"), "true false NA");
    assert_mentions(&values(&table, "broken"), &["row 5", "#DIV/0!"]);
    assert_eq!(
        table.notes(),
        [
            ReadNote::LaterSheet {
                sheet: "Survey".into()
            },
            ReadNote::SkippedTitle {
                header: Place::Row(3),
                text: "Survey of 2024".into()
            },
            ReadNote::SkippedTotals {
                place: Place::Row(7)
            },
        ]
    );
}

#[test]
fn a_sheet_is_chosen_by_name_or_position() {
    let sheet = |sheet: &str| {
        let options = ReadOptions {
            sheet: Some(sheet.into()),
            decimal: Some(','),
            ..ReadOptions::default()
        };
        options.read(fixture("formats/sheets.xlsx"), &Wanted::All)
    };
    let other = sheet("other").unwrap();
    assert_eq!(
        other.column("x").unwrap().as_numbers().unwrap(),
        [1e-20, 3.0]
    );
    assert_eq!(values(&sheet("2").unwrap(), "ratio"), "1.234 2.345 NA");
    assert_mentions(
        &sheet("4").unwrap_err().to_string(),
        &["Notes", "Survey", "Other"],
    );
}

#[test]
fn a_workbook_expands_only_so_far() {
    use std::io::{Read, copy, repeat};
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file("xl/workbook.xml", zip::write::SimpleFileOptions::default())
        .unwrap();
    copy(&mut repeat(b' ').take(128 << 20), &mut archive).unwrap();
    assert_mentions(
        &refusal(archive.finish().unwrap().into_inner()),
        &["limit on decompressed size"],
    );
}

#[test]
fn stata_lengths_are_checked_before_memory_is_taken() {
    let whole = std::fs::read(fixture("hard/hard_survey_114.dta")).unwrap();
    // The bytes from 1106 on close the characteristics: a kind, then a length.
    for (damage, cause) in [
        ([1, 0, 0, 0, 0x7F], "claims more"),
        ([9, 0, 0, 0, 0], "no known kind"),
    ] {
        let mut bytes = whole.clone();
        bytes[1106..1111].copy_from_slice(&damage);
        assert_mentions(&refusal(bytes), &["damaged", cause]);
    }
}

const SAMPLES: [&str; 9] = [
    "hard/hard_survey.parquet",
    "hard/hard_survey.sav",
    "hard/hard_survey_114.dta",
    "hard/hard_survey_118.dta",
    "formats/long_strings_117.dta",
    "formats/declared_missing.sav",
    "formats/declared_missing.zsav",
    "formats/types.parquet",
    "formats/sheets.xlsx",
];

#[test]
fn a_truncated_file_never_loses_values_silently() {
    for name in SAMPLES {
        let bytes = std::fs::read(fixture(name)).unwrap();
        let whole = shown(&read(&bytes));
        for length in (16..bytes.len()).step_by(7) {
            // Old Stata files may end after any set of labels, and SPSS pads its last block.
            if let Ok(table) = read_with(&ReadOptions::default(), &bytes[..length]) {
                assert!(
                    name.ends_with("114.dta") || name.ends_with(".sav"),
                    "{name} at {length}"
                );
                assert_eq!(shown(&table), whole, "{name} at {length}");
            }
        }
    }
}

#[test]
fn a_corrupted_file_gives_an_error_or_a_consistent_table() {
    for name in SAMPLES {
        let bytes = std::fs::read(fixture(name)).unwrap();
        let mut refused = 0;
        for (at, damage) in (8..bytes.len())
            .step_by(11)
            .zip([0xFF, 0x7F, 0].into_iter().cycle())
        {
            let mut bytes = bytes.clone();
            bytes[at] = damage;
            match read_with(&ReadOptions::default(), bytes) {
                Ok(table) => assert!(
                    table
                        .columns()
                        .iter()
                        .all(|column| column.len() == table.rows())
                ),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 0, "{name}");
    }
}
