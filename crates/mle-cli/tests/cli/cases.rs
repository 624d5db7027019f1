//! The reference cases in `fixtures/cases`, whose format `fixtures/README.md` describes.

use serde_json::Value;

use crate::run::{Ended, Folder, repository};

#[derive(Clone, Copy)]
struct Tolerance {
    relative: f64,
    absolute: f64,
}

impl Tolerance {
    fn overridden_by(self, object: &Value) -> Self {
        Self {
            relative: object["rtol"].as_f64().unwrap_or(self.relative),
            absolute: object["atol"].as_f64().unwrap_or(self.absolute),
        }
    }
}

/// Whether `found` holds all that `expected` does, or else the first place where it does not.
fn holds(found: &Value, expected: &Value, tolerance: Tolerance) -> Result<(), String> {
    match (expected, found) {
        (Value::Object(fields), _) => fields.iter().try_for_each(|(key, value)| {
            let spread = expected["std_error"]
                .as_f64()
                .filter(|_| ["estimate", "conf_low", "conf_high"].contains(&key.as_str()));
            let absolute = tolerance.absolute + tolerance.relative * spread.unwrap_or(0.0);
            let inner = found.get(key).ok_or(format!("no `{key}`"))?;
            holds(
                inner,
                value,
                Tolerance {
                    absolute,
                    ..tolerance
                },
            )
            .map_err(|fault| format!("{key}: {fault}"))
        }),
        (Value::Array(wanted), Value::Array(rows)) if !wanted.is_empty() => {
            wanted.iter().try_for_each(|row| {
                let present = rows
                    .iter()
                    .any(|candidate| holds(candidate, row, tolerance).is_ok());
                present.then_some(()).ok_or(format!("nothing like {row}"))
            })
        }
        _ => {
            let close = |(a, b): (f64, f64)| {
                (a - b).abs() <= tolerance.absolute + tolerance.relative * a.abs()
            };
            let agree = expected
                .as_f64()
                .zip(found.as_f64())
                .map_or(expected == found, close);
            agree
                .then_some(())
                .ok_or(format!("{found} in place of {expected}"))
        }
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn ends_as(ended: &Ended, outcome: &Value, tolerance: Tolerance) -> Result<(), String> {
    let message = ended.stderr.to_lowercase();
    let says = |word: &Value| message.contains(&word.as_str().unwrap().to_lowercase());
    if i64::from(ended.status) != outcome["status"].as_i64().unwrap_or(0)
        || !list(&outcome["stderr"]).all(says)
    {
        return Err(format!("status {}: {}", ended.status, ended.stderr));
    }
    match outcome.get("expect") {
        Some(expected) => holds(
            &serde_json::from_str(&ended.stdout).unwrap(),
            expected,
            tolerance.overridden_by(outcome),
        ),
        None => Ok(()),
    }
}

fn run_case(case: &Value) -> Result<(), String> {
    let folder = Folder::new();
    let commands: Vec<_> = list(&case["steps"])
        .map(|step| shlex::try_join(list(step).filter_map(Value::as_str)).unwrap())
        .collect();
    let (last, earlier) = commands.split_last().unwrap();
    earlier
        .iter()
        .for_each(|command| drop(folder.text(command)));
    let ended = folder.run(&format!("{last} --json"));
    let tolerance = Tolerance {
        relative: 1e-6,
        absolute: 1e-9,
    }
    .overridden_by(case);
    let outcomes: Vec<_> = if case.get("any_of").is_some() {
        list(&case["any_of"]).collect()
    } else {
        vec![case]
    };
    outcomes
        .into_iter()
        .map(|outcome| ends_as(&ended, outcome, tolerance))
        .reduce(Result::or)
        .unwrap()
}

#[test]
fn every_reference_case_passes() {
    let (mut count, mut faults) = (0, Vec::new());
    for file in repository().join("fixtures/cases").read_dir().unwrap() {
        let cases: Value =
            serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        for case in list(&cases) {
            count += 1;
            faults.extend(
                run_case(case)
                    .err()
                    .map(|fault| format!("{}: {fault}", case["name"])),
            );
        }
    }
    assert!(
        count > 100 && faults.is_empty(),
        "of {count} cases:\n{}",
        faults.join("\n")
    );
}
