//! The replications match their snapshots and, separately, the lectures.

use std::path::Path;
use std::process::{Command, Output};
use std::sync::OnceLock;

use xtask::replicate::{ALL, Findings, drift, snapshot};

/// Each replication runs once, however many tests read it.
fn findings(name: &str) -> &'static Findings {
    static FOUND: [OnceLock<Findings>; ALL.len()] = [const { OnceLock::new() }; ALL.len()];
    let position = ALL.iter().position(|one| one.name == name).unwrap();
    FOUND[position].get_or_init(|| (ALL[position].run)().unwrap())
}

macro_rules! replications {
    ($($module:ident: $name:literal,)*) => {
        $(mod $module {
            #[test]
            fn matches_its_snapshot() {
                super::assert_unchanged($name);
            }

            #[test]
            fn agrees_with_the_lecture() {
                super::assert_agrees($name);
            }
        })*

        #[test]
        fn every_replication_is_tested() {
            assert_eq!(ALL.map(|one| one.name), [$($name),*]);
        }
    };
}

replications! {
    bayes: "bayes",
    turnout: "turnout",
    grid_cost: "grid-cost",
    local_maxima: "local-maxima",
    optimizers: "optimizers",
    normal: "normal",
    heteroskedastic: "heteroskedastic",
    properties: "properties",
    censoring: "censoring",
    mroz: "mroz",
    tests: "tests",
    choice: "choice",
}

fn assert_unchanged(name: &str) {
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, snapshot(findings(name)));
    });
}

fn assert_agrees(name: &str) {
    let checks = findings(name).checks();
    assert!(!checks.is_empty());
    for check in checks {
        assert!(check.agrees(), "{check}");
    }
}

/// These do not rest on the replications' own verdicts, nor on their copies of the numbers.
#[test]
fn the_headline_figures_are_those_in_the_notes() {
    #[rustfmt::skip]
    let published = [
        ("bayes", "Small sample, firm prior: 2.5%", 11.38, 0.03),
        ("bayes", "Small sample, diffuse prior: mean", 14.83, 0.03),
        ("bayes", "Large sample, diffuse prior: mean", 14.68, 0.03),
        ("turnout", "π by Newton's method", 0.7998137511, 5e-11),
        ("turnout", "Information", 21_911_001.0, 0.5),
        ("turnout", "Standard error", 0.0002136, 5e-8),
        ("grid-cost", "2 parameters, five zooms", 605.0, 0.0),
        ("grid-cost", "10 parameters, needed", 25_937_424_601.0, 0.0),
        ("heteroskedastic", "Information on γ₀", 750.0, 1e-6),
        // About three Monte Carlo errors of a mean of 1,000 slopes.
        ("censoring", "Least squares: mean slope", 0.0942, 0.001),
        ("censoring", "Tobit: mean slope", 0.5, 0.004),
        ("mroz", "Women with no hours", 325.0, 0.0),
    ];
    for (name, what, figure, distance) in published {
        let mut checks = findings(name).checks().iter();
        let ours = checks.find(|check| check.what() == what).unwrap().value();
        assert!((ours - figure).abs() <= distance, "{name}, {what}: {ours}");
    }
}

#[test]
fn drift_shows_the_lines_that_differ() {
    assert_eq!(drift("grid-cost", findings("grid-cost")).unwrap(), None);
    let message = drift("grid-cost", findings("turnout")).unwrap().unwrap();
    assert!(
        message.contains("- 2 parameters, one zoom: 121"),
        "{message}"
    );
    assert!(message.contains("+ Information: 21911001"), "{message}");
    assert!(drift("unrecorded", findings("turnout")).is_err());
}

fn replicate(arguments: &[&str], out: &Path) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command
        .arg("replicate")
        .args(arguments)
        .arg("--out")
        .arg(out);
    command.output().unwrap()
}

#[test]
fn the_command_prints_verdicts_and_writes_every_kind_of_file() {
    let folder = tempfile::tempdir().unwrap();
    let output = replicate(&["grid-cost", "--check"], folder.path());
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.contains("5 of 5 results agree"), "{printed}");

    let read = |file| std::fs::read(folder.path().join(file)).unwrap();
    let text = |file| String::from_utf8(read(file)).unwrap();
    assert!(text("grid-cost/verdicts.csv").contains("notes,605,605,agrees"));
    assert!(text("grid-cost/evaluations.csv").contains("3,1331,1331"));
    assert!(text("grid-cost/cost.svg").contains("<svg"));
    assert!(read("grid-cost/cost.png").starts_with(b"\x89PNG"));
    assert!(text("index.html").contains("Adolph") && text("index.html").contains("<svg"));
    assert!(!folder.path().join("bayes").exists());
}

#[test]
fn an_unknown_name_lists_the_names() {
    let folder = tempfile::tempdir().unwrap();
    let output = replicate(&["turnover"], folder.path());
    assert_eq!(output.status.code(), Some(2));
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        ALL.iter().all(|one| message.contains(one.name)),
        "{message}"
    );
}
