//! `cargo xtask replicate`, run as a user would run it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn replicate(arguments: &[&str], out: &Path) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.arg("replicate").args(arguments);
    command.arg("--out").arg(out).output().unwrap()
}

fn text(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = folder.read_dir().unwrap();
    entries.map(|entry| entry.unwrap().path())
}

/// One test, because the whole report is too dear to make twice.
#[test]
fn the_whole_report_passes_its_checks_and_matches_its_snapshots() {
    let folder = tempfile::tempdir().unwrap();
    let (output, report) = (replicate(&["--check"], folder.path()), folder.path());
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");

    assert_headline_figures(report);
    assert_links_are_local_files(report);
    let topics: Vec<_> = entries(report).filter(|path| path.is_dir()).collect();
    let snapshots = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/xtask/snapshots");
    assert_eq!(topics.len(), entries(&snapshots).count());
    for topic in &topics {
        assert_links_are_local_files(topic);
        assert_commands_print_the_pages_numbers(topic);
        let page = text(topic.join("index.html"));
        for part in ["<math", "<img", "mle ", "pub fn", "<details>"] {
            assert!(page.contains(part), "{} lacks {part}", topic.display());
        }
    }
}

/// These rest neither on the report's own verdicts, nor on its copies of the numbers.
fn assert_headline_figures(report: &Path) {
    #[rustfmt::skip]
    let figures = [
        // Printed in the notes.
        ("bayes", "Small sample, firm prior: 2.5%", 11.38, 0.03),
        ("bayes", "Small sample, diffuse prior: mean", 14.83, 0.03),
        ("bayes", "Large sample, diffuse prior: mean", 14.68, 0.03),
        ("turnout", "Estimate of π", 0.7998137511, 5e-11),
        ("turnout", "Information", 21_911_001.0, 0.5),
        ("turnout", "Standard error", 0.0002136, 5e-8),
        ("grid-cost", "2 parameters, five zooms", 605.0, 0.0),
        ("grid-cost", "10 parameters, one zoom", 25_937_424_601.0, 0.0),
        ("heteroskedastic", "Information on γ₀", 750.0, 1e-6),
        // Exact values, to about three Monte Carlo errors.
        ("censoring", "Least squares: mean slope", 0.0942, 0.001),
        ("censoring", "Tobit: mean slope", 0.5, 0.004),
        ("tests", "Wald: size at n = 30", 0.069, 0.005),
        ("tests", "LR: size at n = 30", 0.061, 0.005),
        ("tests", "LM: size at n = 30", 0.052, 0.005),
    ];
    for (topic, what, figure, distance) in figures {
        let checks = text(report.join(topic).join("checks.csv")).replace('"', "");
        let start = format!("{what},");
        let rest = checks.lines().find_map(|line| line.strip_prefix(&start));
        let ours: f64 = rest.unwrap().split(',').next().unwrap().parse().unwrap();
        assert!((ours - figure).abs() <= distance, "{topic}, {what}: {ours}");
    }
}

/// So the page works offline.
fn assert_links_are_local_files(folder: &Path) {
    let page = text(folder.join("index.html"));
    let targets = [" href=\"", " src=\""].map(|attribute| page.split(attribute).skip(1));
    for target in targets.into_iter().flatten() {
        let file = folder.join(target.split(['"', '#']).next().unwrap());
        assert!(file.is_file(), "{} is missing", file.display());
    }
    assert!(!page.contains("url(") && !page.contains("@import"));
}

/// The command's own tests show that it prints these numbers. Here they are found in the topic's.
fn assert_commands_print_the_pages_numbers(topic: &Path) {
    let tables = entries(topic).filter(|path| path.extension().unwrap() == "csv");
    let tables: String = tables.map(text).collect();
    let ours = || tables.split([',', '\n']).flat_map(str::parse::<f64>);
    let page = text(topic.join("index.html"));
    let promises = page.lines().filter_map(|line| line.split_once("# prints "));
    for printed in promises.flat_map(|(_, numbers)| numbers.split(" and ")) {
        let decimals = printed.split_once('.').map_or(0, |(_, after)| after.len());
        let is_there = ours().any(|number| format!("{number:.decimals$}") == printed);
        assert!(is_there, "{} has no {printed}", topic.display());
    }
}

#[test]
fn a_chosen_topic_is_announced_and_written_alone() {
    let folder = tempfile::tempdir().unwrap();
    let output = replicate(&["grid-cost"], folder.path());
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.starts_with("[ 1/1] grid-cost"), "{printed}");
    assert!(printed.contains("In all, 4 checks agree."), "{printed}");

    let topic = folder.path().join("grid-cost");
    assert!(text(topic.join("evaluations.csv")).contains("3,1331,1331"));
    let png = std::fs::read(topic.join("cost.png")).unwrap();
    assert!(png.starts_with(b"\x89PNG"));
    assert_eq!(entries(folder.path()).count(), 2);
    assert_links_are_local_files(folder.path());
    assert_links_are_local_files(&topic);
}

#[test]
fn an_unknown_name_lists_the_names() {
    let folder = tempfile::tempdir().unwrap();
    let output = replicate(&["turnover"], folder.path());
    assert_eq!(output.status.code(), Some(2));
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("bayes, likelihood"), "{message}");
}
