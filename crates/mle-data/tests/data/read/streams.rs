//! Encodings, gzip, and files that are not tables.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use mle_data::ReadFault;

use super::*;

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_survey_is_the_same_in_every_text_form() {
    let survey = |name| shown(&Table::read(fixture("hard").join(name)).unwrap());
    let expected = survey("hard_survey.tsv");
    assert_mentions(
        &expected,
        &[
            "income: 5.07 5.78 4.83 NA",
            r#"city: "Zürich" "Zürich" "Basel""#,
        ],
    );
    for name in [
        "hard_survey.csv.gz",
        "hard_survey_r.csv",
        "hard_survey_semicolon.csv",
    ] {
        assert_eq!(survey(name), expected, "{name}");
    }
}

#[test]
fn encodings_are_recognised() {
    let text = "größe,ville\n1,Genève\n2,Zürich\n";
    let marked = format!("\u{FEFF}{text}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect();
    for bytes in [
        marked.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        gzip(utf16(u16::to_be_bytes)),
        text.chars().map(|letter| letter as u8).collect(),
    ] {
        assert_eq!(
            shown(&read(bytes)),
            r#"größe: 1 2; ville: "Genève" "Zürich""#
        );
    }
    let cyrillic = encoding_rs::WINDOWS_1251
        .encode("город;n\nМосква;1\nКазань;2\n")
        .0;
    assert_eq!(values(&read(cyrillic), "город"), r#""Москва" "Казань""#);
}

#[test]
fn the_first_accent_may_come_late() {
    let rows = "1,Basel\n".repeat(100_000);
    let end = b"2,Z\xFCrich\n3,Gen\xE8ve\n";
    let table = read([b"n,city\n", rows.as_bytes(), end].concat());
    let city = table.column("city").unwrap().as_factor().unwrap();
    assert_eq!(*city.levels, ["Basel", "Genève", "Zürich"]);
    let mixed = read(["n,city\n1,Köln\n".as_bytes(), rows.as_bytes(), end].concat());
    assert_mentions(&values(&mixed, "city"), &["line 100003", "UTF-8"]);
}

#[test]
fn gzip_may_have_several_members_but_must_be_whole() {
    assert_eq!(
        shown(&read([gzip("x\n1\n"), gzip("2\n")].concat())),
        "x: 1 2"
    );
    let whole = std::fs::read(fixture("hard/hard_survey.csv.gz")).unwrap();
    for length in 2..whole.len() {
        assert_mentions(&refusal(&whole[..length]), &["gzip"]);
    }
}

#[test]
fn gzip_expands_only_so_far() {
    let member = gzip(format!("1,{}\n", " ".repeat(1000)).repeat(1000));
    let bomb = [gzip("x,y\n"), member.repeat(2000)].concat();
    assert_mentions(&refusal(bomb), &["limit on decompressed size"]);
}

#[test]
fn rows_have_limits_on_length_and_width() {
    let endless = std::io::Read::chain(&b"x,y\n1,\""[..], std::io::repeat(b'a'));
    let error = ReadOptions::default()
        .read_stream("-", endless, &Wanted::All)
        .unwrap_err();
    assert_mentions(&error.to_string(), &["standard input", "32 MiB"]);
    assert_mentions(&refusal("a,".repeat(200_001)), &["200000 columns"]);
}

#[test]
fn other_kinds_of_file_are_named() {
    assert_mentions(&refusal(b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), &[".xls"]);
    assert_mentions(&refusal(gzip(b"X\n\0\0\0\x03")), &["R data"]);
    assert_mentions(&refusal(b"x\0,\0y\0\n\0"), &["UTF-16"]);
    assert_eq!(shown(&read("PAR1,x\n1,2\n")), "PAR1: 1; x: 2");
    let absent = Table::read(fixture("absent.csv")).unwrap_err();
    assert!(matches!(absent.fault, ReadFault::Io(_)));
    assert_mentions(&absent.to_string(), &["absent.csv"]);
}

#[test]
#[cfg(not(feature = "stata"))]
fn a_format_that_was_left_out_names_its_feature() {
    let error = Table::read(fixture("hard/hard_survey_118.dta")).unwrap_err();
    assert_mentions(&error.to_string(), &["`stata` feature"]);
}
