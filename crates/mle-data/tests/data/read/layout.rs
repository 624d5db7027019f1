//! Delimiters, headers, footers and quotes.

use mle_data::{Place, ReadNote, ReadOptions};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const CLEAN: &str = r#"y: 1 0 1; x: 2.5 -3.25 NA; g: "a b" "c" "a b""#;

#[test]
fn every_way_to_save_a_table_gives_the_same_table() {
    for text in [
        "y,x,g\n1,2.5,a b\n0,-3.25,c\n1,,a b\n",
        "y,x,g\r\n1,2.5,a b\r\n0,-3.25,c\r\n1,,a b",
        "y,x,g\r1,2.5,a b\r0,-3.25,c\r1,NA,a b\r",
        "y,x,g\r\r\n1,2.5,a b\r\r\n0,-3.25,c\r\r\n1,.,a b\r\r\n",
        "\n\ny,x,g\n1,2.5,a b\n  \n\n0,-3.25,c\n1,,a b\n\n,,\n",
        " y , x , g \n 1 , 2.5 , \"a b\" \n0, -3.25,c\0\n1, ,a\u{A0}b\n",
        "\"y\",\"x\",\"g\"\n\"1\",\"2.5\",\"a b\"\n\"0\",\"-3.25\",\"c\"\n\"1\",\"\",\"a b\"\n",
        "y,x,g,\n1,2.5,a b,\n0,-3.25,c,\n1,,a b,\n",
        "y,x,g\n1,2.5,a b,\n0,-3.25,c,\n1,,a b,\n",
        "y,x,g,,\n1,2.5,a b\n0,-3.25,c\n1,,a b\n",
        "y;x;g\n1;2,5;a b\n0;-3,25;c\n1;;a b\n",
        "y;x;g\n1;2.5;a b\n0;\u{2212}3.25;c\n1;#N/A;a b\n",
        "y,x,g\n1,\"2,5\",a b\n0,\"-3,25\",c\n1,,a b\n",
        "y\tx\tg\n1\t2,5\ta b\n0\t-3,25\tc\n1\t\ta b\n",
        "y|x|g\n1|2.5|a b\n0|-3.25|c\n1||a b\n",
        "  y    x  g\n  1  2.5  \"a b\" \n  0 -3.25 c\n  1   NA  \"a b\"\n",
        "y x g\n1 2,5 \"a b\"\n0 -3,25 c\n1 NA \"a b\"\n",
        "sep=;\ny;x;g\n1;2,5;a b\n0;-3,25;c\n1;;a b\n",
        "\"\",\"y\",\"x\",\"g\"\n\"1\",1,2.5,\"a b\"\n\"2\",0,-3.25,\"c\"\n\"3\",1,NA,\"a b\"\n",
    ] {
        let table = read(text);
        assert_eq!(shown(&table), CLEAN, "{text:?}");
        assert_eq!(table.notes(), [], "{text:?}");
    }
}

#[test]
fn what_is_not_data_is_skipped_with_a_note() {
    let (header, rows) = ("y,x,g\n", "1,2.5,a b\n0,-3.25,c\n1,,a b\n");
    for (above, between, below, note) in [
        (
            "Wave 3 of the survey\n",
            "",
            "",
            "took line 2 as the header",
        ),
        ("Survey,,\n,,\n", "", "", "took line 3 as the header"),
        ("Made,2024-01-01,\nBy,me,\n,,\n", "", "", "took line 4"),
        ("Outcome,Inputs,\n", "", "", "took line 2"),
        ("Survey,wave,3\n", "", "", "took line 2"),
        ("# one, two, three\n", "", "", "took line 2"),
        (&"# a long preamble\n".repeat(90), "", "", "took line 91"),
        ("", "0/1,kg,\n", "", "skipped line 2"),
        ("", "-,-,\n", "", "skipped line 2"),
        ("", ",kg,\n", "", "skipped line 2"),
        (
            "",
            "Did you?,How much?,Where?\nQ1,Q2,Q3\n",
            "",
            "skipped line 2",
        ),
        (
            "",
            "",
            "2,-0.75,Total\n",
            "skipped line 5, which holds totals",
        ),
        (
            "",
            "",
            "\nTOTAL:,-0.75,\n",
            "skipped line 6, which holds totals",
        ),
        (
            "",
            "",
            "Mean,1,\nSum,2,\n\nSource: the office\n",
            "skipped line 5",
        ),
        ("", "", "Source: the office,,\n", "a remark"),
        ("```csv\n", "", "```\n", "took line 2"),
    ] {
        let text = [above, header, between, rows, below].concat();
        let table = read(&text);
        assert_eq!(shown(&table), CLEAN, "{text:?}");
        assert_mentions(&table.notes()[0].to_string(), &[note]);
    }
}

#[test]
fn a_column_without_a_name_is_noted_by_its_position() {
    let table = read("y,x,,g\n1,2.5,7,a b\n0,-3.25,8,c\n1,,9,a b\n");
    assert_eq!(shown(&table), CLEAN);
    assert_eq!(table.notes(), [ReadNote::UnnamedColumn { position: 3 }]);
}

#[test]
fn units_become_labels() {
    let table = read("mass,height\nkg,cm\n70,180\n60,165\n");
    assert_eq!(table.column("height").unwrap().label(), Some("cm"));
}

#[test]
fn a_faulty_first_row_is_not_taken_for_units() {
    for text in ["g,x\nann,refused\nbo,2\ncy,3\n", "x\n1O\n2\n3\n"] {
        assert_mentions(&values(&read(text), "x"), &["holds numbers", "line 2"]);
    }
}

#[test]
fn a_row_of_sums_is_known_without_a_label() {
    let table = read("g,x,y\na,1.5,10\nb,2.5,20\nc,4,5\nAlle,8,35\n");
    assert_eq!(shown(&table), r#"g: "a" "b" "c"; x: 1.5 2.5 4; y: 10 20 5"#);
    assert_eq!(
        table.notes(),
        [ReadNote::SkippedTotals {
            place: Place::Line(5)
        }]
    );
}

#[test]
fn subtotals_are_skipped_only_if_they_are_sums() {
    let table = read("g,n\nEast,1\nEast,2\nEast Total,3\nWest,5\nWest Total,5\nNorth,4\n");
    assert_eq!(values(&table, "n"), "1 2 5 4");
    assert_eq!(
        read("g,n\nknee,1\nknee,2\ntotal knee,7\nsubtotal,4\nknee,2\n").rows(),
        5
    );
}

#[test]
fn a_row_of_missing_values_keeps_its_place() {
    assert_eq!(
        values(&read("x,z\n,\n1,2\n,\n\n3,5\n,\n"), "x"),
        "NA 1 NA 3"
    );
}

#[test]
fn data_that_resemble_totals_are_kept() {
    assert_eq!(read("sex,n\nMale,1\nTotal,3\nMale,2\nTotal,9\n").rows(), 4);
    assert_eq!(read("x,y\n1,5\n2,3\n3,4\n6,1\n").rows(), 4);
    assert_eq!(read("land,x\nPeru,1\nChad,2\nNew Zealand,\n").rows(), 3);
    let doubling: String = (0..12)
        .map(|power| format!("{},{}\n", 1 << power, power % 3))
        .collect();
    assert_eq!(read(format!("dose,y\n1,0\n{doubling}")).rows(), 13);
    // The category is in neither the first rows nor the last few.
    let filler = "good,1\n".repeat(100);
    assert_eq!(
        read(format!("grade,x\n{filler}average,2\n{filler}average,3\n")).rows(),
        202
    );
}

#[test]
fn r_writes_row_names_without_a_header_cell() {
    let table = read("\"y\" \"x\"\n\"1\" 1 2.5\n\"5\" 0 3\n");
    assert_eq!(shown(&table), "y: 1 0; x: 2.5 3");
    assert_eq!(table.notes(), [ReadNote::RowNames]);
}

#[test]
fn other_delimiters_inside_cells_do_not_mislead() {
    for (text, expected) in [
        (
            "\"n\",\"tags\"\n1,\"a|b\"\n2,\"c|d\"\n",
            r#"n: 1 2; tags: "a|b" "c|d""#,
        ),
        ("n,tags\n1,a;b\n2,c;d\n", r#"n: 1 2; tags: "a;b" "c;d""#),
        (
            "pay, net;age\n1,5;30\n2,5;40\n",
            "pay, net: 1.5 2.5; age: 30 40",
        ),
        (
            "my land,2019,2020\nNew Zealand,1,2\nSri Lanka,3,5\n",
            r#"my land: "New Zealand" "Sri Lanka"; 2019: 1 3; 2020: 2 5"#,
        ),
        ("net pay\n1.5\n2\n", "net pay: 1.5 2"),
        ("pay\n3\n1,5\n2,5\n4,5\n", "pay: 3 1.5 2.5 4.5"),
        (
            "city\nNew York\nLos Angeles\n",
            r#"city: "New York" "Los Angeles""#,
        ),
    ] {
        assert_eq!(shown(&read(text)), expected);
    }
}

#[test]
fn quotes_hold_anything_and_inches_are_text() {
    let table = read("n,text\n1,\"a,\"\"b\"\"\r\nc\"\n2,5'10\"\n3,6'1\"\n\n4,\"\"\n");
    assert_eq!(
        values(&table, "text"),
        r#""a,\"b\"\r\nc" "5'10\"" "6'1\"" NA"#
    );
    let places: Vec<Place> = (0..4).map(|row| table.place(row)).collect();
    assert_eq!(places, [2, 4, 5, 7].map(Place::Line));
    let rest = table.filter(&[false, false, false, true]);
    assert_eq!((rest.place(0), rest.row_number(0)), (Place::Line(7), 4));
}

#[test]
fn a_broken_table_is_refused_with_its_line() {
    for (text, parts) in [
        ("", &["empty"][..]),
        (" \n\n", &["empty"]),
        ("1,2\n3,4\n", &["line 1", "column names"]),
        ("a,b\n1,2\n3\n4,5\n", &["line 3 has 1 cell ", "has 2"]),
        ("a,b\n1,2\n3,4\n5", &["line 4 has 1 cell "]),
        (
            "a,b,c\n1,2,3\n1,1,234,\n4,5,6\n7,8,9\n",
            &["line 3 has 4 cells"],
        ),
        ("a,b\n7,5,2\n3,5,3\n9,5,1\n", &["line 2 has 3 cells"]),
        ("a,b,c\n1,2\n3,4\n", &["line 2 has 2 cells"]),
        ("a,b\n1,x\n2,\"y\n3,z\n", &["quote", "line 3"]),
        ("a,b\n1,x\n2,\"y\n3,\"z\"\n4,w\n", &["quote", "line 3"]),
    ] {
        assert_mentions(&refusal(text), parts);
    }
}

#[test]
fn options_settle_the_layout() {
    let options = ReadOptions {
        skip: Some(2),
        delimiter: Some(':'),
        ..ReadOptions::default()
    };
    let table = read_with(&options, "a:\"b\r\nc:d\r\n2019:2020\r\n1:2\r\n").unwrap();
    assert_eq!(shown(&table), "2019: 1; 2020: 2");
    assert_eq!(table.place(0), Place::Line(4));
    assert_eq!(table.source().unwrap().options, options);
}

#[test]
fn an_option_that_cannot_work_is_refused() {
    let default = ReadOptions::default;
    for (options, flag) in [
        (
            ReadOptions {
                delimiter: Some('é'),
                ..default()
            },
            "`delimiter`",
        ),
        (
            ReadOptions {
                decimal: Some(';'),
                ..default()
            },
            "`decimal`",
        ),
        (
            ReadOptions {
                sheet: Some("2".into()),
                ..default()
            },
            "`sheet`",
        ),
    ] {
        assert_mentions(
            &read_with(&options, "a\n1\n").unwrap_err().to_string(),
            &[flag],
        );
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn quoted_cells_come_back_as_they_were_written(
        rows in prop::collection::vec((["[ab,;\t \"\n]{0,40}", "[ab,;\t \"]{0,6}"], any::<bool>()), 1..40),
        delimiter in prop::sample::select(&[',', ';', '\t', ' '][..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let text = |row: usize, inner: &str| format!("<{row}{inner}>");
        let mut file = ["n", "long", "short"].join(&delimiter.to_string()) + line_end;
        for (row, (cells, quote_all)) in rows.iter().enumerate() {
            file += &(row % 2).to_string();
            for cell in cells.iter().map(|inner| text(row, inner)) {
                let needs_quotes = cell.contains([delimiter, '\n']) || delimiter == ' ' && cell.contains('\t');
                file.push(delimiter);
                file += &if *quote_all || needs_quotes { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell };
            }
            file += line_end;
        }
        let options = ReadOptions { delimiter: Some(delimiter), ..ReadOptions::default() };
        let table = read_with(&options, &file).unwrap();
        prop_assert_eq!(table.rows(), rows.len());
        for (at, name) in ["long", "short"].into_iter().enumerate() {
            let factor = table.column(name).unwrap().as_factor().unwrap();
            for (row, (cells, _)) in rows.iter().enumerate() {
                prop_assert_eq!(factor.get(row).unwrap(), text(row, &cells[at]));
            }
        }
    }
}

#[test]
fn another_format_keeps_what_cells_mean_and_drops_the_layout() {
    let meaning = ReadOptions {
        missing: vec!["-99".into()],
        text: vec!["id".into()],
        ..ReadOptions::default()
    };
    let all = ReadOptions {
        delimiter: Some(';'),
        decimal: Some(','),
        skip: Some(2),
        sheet: Some("wave 3".into()),
        encoding: Some("latin1".into()),
        ..meaning.clone()
    };
    assert_eq!(all.for_any_format(), meaning);
}
