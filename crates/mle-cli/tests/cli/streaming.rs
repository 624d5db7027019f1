//! A fit that streams its file must print what the fit in memory prints.

use std::fmt::Write;

use mle_dist::stream;
use rand::RngExt;

use crate::run::Folder;

/// Rows enough for several runs and a pilot. One level first appears late, and some values are missing.
fn folder() -> Folder {
    let (mut rng, mut text) = (
        stream(1, 0),
        "y,count,x,year,region,w,unused1,unused2\n".to_owned(),
    );
    for row in 0..330_000 {
        let x: f64 = rng.random_range(-1.0..1.0);
        let y = u8::from(rng.random::<f64>() < 0.5 + 0.3 * x);
        let region = if row > 320_000 {
            "east"
        } else {
            ["north", "south", "west"][rng.random_range(0..3)]
        };
        let x = if row % 97 == 0 {
            "NA".to_owned()
        } else {
            format!("{x:.4}")
        };
        let (count, year, weight) = (
            y + rng.random_range(0..3),
            rng.random_range(1990..2010),
            rng.random_range(0..4),
        );
        writeln!(text, "{y},{count},{x},{year},{region},{weight},0,0").unwrap();
    }
    let folder = Folder::new();
    folder.write("d.csv", text);
    folder
}

#[test]
fn streaming_changes_no_digit_and_refuses_what_it_cannot_do() {
    let folder = folder();
    for model in [
        "logit 'y ~ x + year + I(year^2)' d.csv --sampling-weights w",
        "poisson 'count ~ x*region + factor(year)' d.csv --frequency-weights w --where 'region != \"west\"'",
        "mlogit 'count ~ x + I(2*x)' d.csv --vcov robust",
        "poisson 'count ~ x' d.csv --cluster year,region",
        "mlogit 'count ~ x' d.csv --cluster x --frequency-weights w",
    ] {
        let [held, streamed] = ["", "--memory 1M --save m.json"].map(|options| {
            let mut fit = folder.json(&format!("fit {model} {options}"));
            fit["seconds"].take();
            let streamed = fit.as_object_mut().unwrap().remove("streamed");
            assert_eq!(streamed, (!options.is_empty()).then_some(true.into()));
            fit
        });
        assert_eq!(streamed, held, "{model}");
    }
    assert!(folder.json("test m.json '[1]x = 0'")["tests"][0]["statistic"].is_number());
    folder.json("effects m.json");

    for (model, cause) in [
        (
            "logit 'y ~ x' d.csv --firth",
            "Firth's penalty cannot be streamed",
        ),
        (
            "logit 'y ~ x' d.csv --vcov bootstrap",
            "but only 1 MB is available",
        ),
        ("logit 'count ~ x' d.csv", "at line"),
        ("logit 'y ~ x' d.csv --where 'region != \"wets\"'", "wets"),
    ] {
        let message = folder.refusal(2, &format!("fit {model} --memory 1M"));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_budget_counts_the_design() {
    let folder = folder();
    let streams = |model: &str| {
        let table = folder.text(&format!("fit logit {model} d.csv --memory 80M"));
        table.contains("The file was streamed")
    };
    assert!(!streams("'y ~ x + year + w'"));
    assert!(streams("'y ~ poly(x, 3) * poly(year, 2) * w'"));
}

#[test]
fn a_file_that_is_read_whole_is_refused_past_the_budget() {
    let message = Folder::new().refusal(
        2,
        "fit normal 'income ~ age' fixtures/hard/hard_survey_118.dta --memory 1K",
    );
    assert!(
        message.contains("a Stata file cannot be streamed"),
        "{message}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn under_a_limit_a_command_gives_its_result_or_says_what_it_needs() {
    let folder = folder();
    let limited = |megabytes: u64, arguments: &str| {
        let script = format!("ulimit -v {} && exec \"$0\" {arguments}", megabytes << 10);
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_mle")]);
        shell.current_dir(folder.path("")).output().unwrap()
    };
    // The program's own size depends on how it was built.
    let starts = |&megabytes: &u64| limited(megabytes, "--version").status.success();
    let least = (16..1024).step_by(8).find(starts).unwrap();
    for command in [
        "fit logit 'y ~ x * year + region' d.csv --cluster year --format csv",
        "fit logit 'y ~ x * year + region' d.csv --save m.json --format csv",
        "predict m.json",
        "effects m.json",
        "sim m.json --set x=0 --versus x=1 --draws 20",
        "test m.json 'x * year = 0.001'",
        "diagnose m.json --folds 2",
    ] {
        let (expected, mut statuses) = (folder.text(command), Vec::new());
        for more in [8, 48, 80, 200] {
            let ended = limited(least + more, command);
            let message = String::from_utf8_lossy(&ended.stderr);
            match ended.status.code() {
                Some(0) => assert_eq!(ended.stdout, expected.as_bytes(), "{command}"),
                Some(2) => assert!(message.contains("MB of memory"), "{command}: {message}"),
                _ => panic!("{command}, with {more} MB to spare: {message}"),
            }
            statuses.push(ended.status.success());
        }
        assert_eq!([statuses[0], statuses[3]], [false, true], "{command}");
    }
}
