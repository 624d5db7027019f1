//! Quantities of a fit that is a limit.

use mle_infer::{Column, Fit, Table};
use mle_sim::{Effects, Predictions};

use super::{assert_close, fit};

/// Four treated rows that all have one outcome, and eight others of which three are successes. The
/// model is saturated, so each group's probability is its share of successes.
fn separated(family: &str, outcome: f64) -> Fit {
    let others = [1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0];
    let table = Table::new(vec![
        Column::numbers("y", [&[outcome; 4][..], &others].concat()),
        Column::numbers("treated", [&[1.0; 4][..], &[0.0; 8]].concat()),
    ]);
    fit(family, "y ~ treated", &table.unwrap())
}

const FAMILIES: [&str; 3] = ["logit", "probit", "cloglog"];

#[test]
fn a_separated_dummy_predicts_exactly_zero_or_one() {
    for family in FAMILIES {
        for outcome in [0.0, 1.0] {
            let predictions = Predictions::of(&separated(family, outcome)).run().unwrap();
            let found = Vec::from_iter(predictions.iter().map(|row| row.estimate));
            assert_eq!(found[..4], [Some(outcome); 4], "{family}");
            for &other in &found[4..] {
                assert_close(other, 3.0 / 8.0, 1e-9);
            }
        }
    }
}

#[test]
fn a_separated_dummy_has_the_effect_of_its_limit_and_never_zero() {
    for family in FAMILIES {
        for outcome in [0.0, 1.0] {
            let effects = Effects::of(&separated(family, outcome)).run().unwrap();
            let [effect] = &effects.effects[..] else {
                panic!("{effects:?}");
            };
            assert_close(effect.estimate, outcome - 3.0 / 8.0, 1e-9);
            // The others' share alone would make four rows look like certainty.
            assert_eq!((effect.std_error, effect.p_value), (None, None));
        }
    }
}
