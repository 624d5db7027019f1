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
    ] {
        let [held, streamed] = ["", "--memory 1M --save m.json"].map(|options| {
            let mut fit = folder.json(&format!("fit {model} {options}"));
            fit["seconds"].take();
            fit
        });
        assert_eq!(streamed, held, "{model}");
    }
    assert!(folder.json("test m.json '[1]x = 0'")["tests"][0]["statistic"].is_number());
    folder.json("effects m.json");

    for (model, cause) in [
        ("logit 'y ~ x' d.csv --cluster year", "--cluster"),
        ("logit 'count ~ x' d.csv", "at line"),
        ("logit 'y ~ x' d.csv --where 'region != \"wets\"'", "wets"),
    ] {
        let message = folder.refusal(2, &format!("fit {model} --memory 1M"));
        assert!(message.contains(cause), "{message}");
    }
}
