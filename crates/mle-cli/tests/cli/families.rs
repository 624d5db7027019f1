//! `mle families`, the manual's page, and the families' own refusals.

use std::fmt::Write;

use mle_infer::families::Entry;

use crate::run::{Folder, entries, repository};

const GENERATED_FROM: &str =
    "<!-- The rest is generated from the families' own descriptions. -->\n";

fn reference() -> String {
    let (mut page, entries) = ("\n| family | for |\n| --- | --- |\n".to_owned(), entries());
    for Entry { name, summary, .. } in &entries {
        writeln!(page, "| [`{name}`](#{name}) | {summary} |").unwrap();
    }
    for entry in &entries {
        writeln!(
            page,
            "\n### {}\n\n```text\n{}\n```\n",
            entry.name,
            entry.model.replace("; ", "\n")
        )
        .unwrap();
        page.push_str("| | name | meaning |\n| --- | --- | --- |\n");
        for (kind, items) in [
            ("equation", &entry.equations),
            ("option", &entry.options),
            ("quantity", &entry.quantities),
        ] {
            for item in items {
                writeln!(page, "| {kind} | `{}` | {} |", item.name, item.meaning).unwrap();
            }
        }
        writeln!(page, "\n```sh\n{}\n```", entry.example).unwrap();
    }
    page
}

#[test]
fn the_manual_is_current() {
    let path = repository().join("docs/families.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (written, generated) = page.split_once(GENERATED_FROM).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, [written, GENERATED_FROM, &reference()].concat()).unwrap();
    }
    assert!(
        generated == reference(),
        "docs/families.md is stale; run `UPDATE_DOCS=1 cargo test -p mle-cli the_manual_is_current`"
    );
}

#[test]
fn every_example_is_an_ordinary_fit() {
    let folder = Folder::new();
    for Entry { name, example, .. } in entries() {
        let fit = folder.json(example.strip_prefix("mle ").unwrap());
        assert_eq!(fit["family"], name);
        assert_eq!(fit["omitted"], serde_json::json!([]), "{example}");
    }
}

#[test]
fn every_option_that_is_described_exists() {
    let help = Folder::new().text("fit --help");
    for option in entries().iter().flat_map(|entry| &entry.options) {
        assert!(
            help.contains(option.name.split(' ').next().unwrap()),
            "{}",
            option.name
        );
    }
}

#[test]
fn families_are_listed_and_described() {
    let folder = Folder::new();
    assert_eq!(folder.json("families")["families"][0]["name"], "normal");
    assert_eq!(
        folder.json("families zinb")["equations"][2]["name"],
        "log_dispersion"
    );
    assert!(folder.text("families").contains("hurdle-negbin"));
    assert!(folder.text("families heckman").contains("--two-step"));
    assert!(
        folder
            .refusal(2, "families wiebull")
            .contains("did you mean `weibull`")
    );
}

#[test]
fn a_value_outside_the_support_is_named_by_column_and_line() {
    let folder = Folder::new();
    folder.write(
        "d.csv",
        "y,share,n,top,flag\n1,0.5,3,2,1\n2,0.2,3,2,0\n3,1,2,1,2\n0.5,0.4,3,4,1\n0,0.1,3,4,0\n",
    );
    for (arguments, column, line) in [
        ("negbin 'y ~ 1' d.csv", "y", 5),
        ("zip 'y ~ 1' d.csv", "y", 5),
        ("hurdle-negbin 'y ~ 1' d.csv", "y", 5),
        ("gamma 'y ~ 1' d.csv", "y", 6),
        ("lognormal 'y ~ 1' d.csv", "y", 6),
        ("beta 'share ~ 1' d.csv", "share", 4),
        ("betabinomial 'y ~ 1' d.csv --trials n", "y", 4),
        ("weibull 'n ~ 1' d.csv --event flag", "flag", 4),
        ("interval 'y ~ 1' d.csv --upper top", "top", 4),
        ("truncated 'y ~ 1' d.csv --left 1.5 --right top", "top", 4),
        (
            "heckman 'y ~ 1' d.csv --selection 'flag ~ share'",
            "flag",
            4,
        ),
    ] {
        let message = folder.refusal(2, &format!("fit {arguments}"));
        assert!(
            message.contains(&format!("`{column}` is"))
                && message.contains(&format!("line {line}")),
            "{message}"
        );
    }
    for (family, option) in [
        ("interval", "--upper"),
        ("heckman", "--selection"),
        ("truncated", "--left"),
        ("betabinomial", "--trials"),
    ] {
        assert!(
            folder
                .refusal(2, &format!("fit {family} 'n ~ 1' d.csv"))
                .contains(option),
            "{family}"
        );
    }
    assert!(
        folder
            .refusal(2, "fit normal 'y ~ 1' d.csv --two-step")
            .contains("heckman")
    );
}
