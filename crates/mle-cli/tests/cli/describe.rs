//! `mle describe`, `mle example` and `mle completions`.

use serde_json::json;

use crate::run::{Folder, repository};

#[test]
fn a_description_shows_types_notes_and_problems() {
    let folder = Folder::new();
    let rows = "1,5;north;1\n2,25;south;2\n;north;3\n4;north;4\n3;south;5\n2;south;n.k.\n";
    folder.write(
        "survey.csv",
        format!("Survey of 2020\npay;region;kids\n{rows}"),
    );
    let described = folder.json("describe survey.csv");
    assert_eq!(described["rows"], 6);
    let [pay, region, kids] = [0, 1, 2].map(|column| &described["columns"][column]);
    assert_eq!(
        (&pay["missing"], &pay["range"]),
        (&json!(1), &json!([1.5, 4.0]))
    );
    assert_eq!(
        region["levels"][1],
        json!({"level": "south", "code": null, "rows": 3})
    );
    assert_eq!(kids["problem"]["code"], "stray_text");
    assert_eq!(described["warnings"][0]["code"], "file_layout");

    let text = folder.text("describe survey.csv");
    for expected in [
        "north (3), south (3)",
        "Survey of 2020",
        "(!) column `kids`",
    ] {
        assert!(text.contains(expected), "{text}");
    }
    let settled = folder.json("describe survey.csv --missing n.k.");
    assert_eq!(settled["columns"][2]["range"], json!([1.0, 5.0]));
    assert!(
        folder
            .refusal(2, "describe absent.csv")
            .contains("absent.csv")
    );
}

#[test]
fn the_example_is_the_fixture_and_has_its_credit() {
    let folder = Folder::new();
    let fixture = std::fs::read_to_string(repository().join("fixtures/mroz.csv")).unwrap();
    assert!(folder.text("example mroz") == fixture);
    assert!(folder.text("example --help").contains("Econometrica"));
    assert!(folder.refusal(2, "example iris").contains("mroz"));
}

#[test]
fn every_shell_completes_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Folder::new().text(&format!("completions {shell}"));
        assert!(script.contains("frequency-weights"), "{shell}");
    }
}
