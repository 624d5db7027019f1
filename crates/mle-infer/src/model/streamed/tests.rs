//! Streamed fits against those in memory, with batches of a few hundred rows.

use std::fmt::Write;

use mle_data::ReadOptions;
use mle_dist::stream;
use rand::RngExt;

use crate::{Memory, Model, Weighting};

/// Some levels, the proof of the dates' order and every selected row come late.
fn text(seed: u64) -> String {
    let (mut rng, mut text) = (stream(seed, 0), "y,x,z,s,w,code,day,padding\n".to_owned());
    for row in 0..900 {
        let [x, z, u, e]: [f64; 4] = rng.random();
        let (is_selected, y) = (row > 350 && z + u > 0.8, x + e + 0.3 * u);
        let y = if is_selected {
            format!("{y:.3}")
        } else {
            "NA".into()
        };
        let (pick, is_late) = (rng.random_range(0..2), usize::from(row > 700));
        let code = ["250.1", "250.10", "V10"][pick + is_late];
        let day = ["01/02/2020", "03/01/2020", "25/01/2020"][rng.random_range(0..2) + is_late];
        let (s, w) = (
            ["no", "yes"][usize::from(is_selected)],
            rng.random_range(0..4),
        );
        writeln!(
            text,
            "{y},{x:.3},{z:.3},{s},{w},{code},{day},{}",
            "x".repeat(900)
        )
        .unwrap();
    }
    text
}

#[test]
fn a_streamed_fit_has_the_digits_and_warnings_of_one_in_memory() {
    let normal = |formula| Model::named("normal", formula).unwrap();
    let heckman = |formula| {
        Model::named("heckman", formula)
            .unwrap()
            .selection("s ~ z + x")
    };
    let models = [
        normal("y ~ factor(code) + day + factor(floor(3*x + z))"),
        normal("scale(y) ~ poly(x, 3) + I(scale(z)^2)")
            .weights(Weighting::Frequency, "w")
            .only_where("x > mean(x) - sd(x) & day < '2020-02-01'"),
        normal("y ~ factor(x > median(x))").weights(Weighting::Sampling, "w"),
        heckman("y ~ scale(x) + factor(code)"),
        heckman("y ~ x").cluster("z"),
        normal("y ~ x").cluster("code").cluster("w"),
        normal("y ~ x").cluster("day").only_where("z > 0.3"),
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    for seed in 0..2 {
        std::fs::write(&file, text(seed)).unwrap();
        for model in &models {
            let [held, streamed] = [None, Some(Memory(64))].map(|memory| {
                let rows = model.open(&file, &ReadOptions::default(), memory).unwrap();
                let fit = model.fit_rows(rows).unwrap();
                assert_eq!(fit.is_streamed(), memory.is_some());
                fit.frame().expect("the checksums are those of the rows");
                let warnings = format!("{:?}", fit.estimate().warnings);
                let errors = format!("{:?} {}", fit.vcov(), fit.covariance());
                (
                    fit.values().to_vec(),
                    errors,
                    fit.dropped().clone(),
                    warnings,
                )
            });
            assert_eq!(streamed, held, "{}", model.formula());
        }
    }
}
