//! Each crate may use only those below it. `docs/architecture.md` says why.

use std::process::Command;

use serde_json::Value;

const BASE: &[&str] = &[
    "mle-expr",
    "mle-optim",
    "mle-data",
    "mle-dist",
    "mle-groups",
];

/// The crates of the workspace that this one may depend on.
fn allowed(name: &str) -> Vec<&'static str> {
    match name {
        "mle-expr" | "mle-optim" => Vec::new(),
        "mle-data" | "mle-dist" => vec!["mle-expr"],
        "mle-groups" => vec!["mle-expr", "mle-optim", "mle-dist"],
        "mle-infer" => BASE.to_vec(),
        "mle-sim" => [BASE, &["mle-infer"]].concat(),
        "mle-report" => [BASE, &["mle-infer", "mle-sim"]].concat(),
        "mle" | "mle-cli" | "xtask" => [BASE, &["mle-infer", "mle-sim", "mle-report"]].concat(),
        "mle-python" => [allowed("mle-cli"), vec!["mle-cli"]].concat(),
        other => panic!("`{other}` has no place among the layers"),
    }
}

#[test]
fn no_crate_reaches_above_its_layer() {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--format-version", "1", "--no-deps"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap();
    assert_eq!(packages.len(), 12);
    for package in packages {
        let name = package["name"].as_str().unwrap();
        for own in package["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|dependency| dependency["path"].is_string())
        {
            let used = own["name"].as_str().unwrap();
            assert!(
                allowed(name).contains(&used),
                "`{name}` may not use `{used}`"
            );
        }
    }
}
