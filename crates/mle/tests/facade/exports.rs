//! Which types the libraries export, read from their source.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The crates that the facade does not export.
const BEHIND_THE_FACADE: [&str; 3] = ["cli", "groups", "python"];

/// Each public struct and enum, by a path such as `sim::study::Study`.
pub fn public_types() -> BTreeSet<String> {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut found = BTreeSet::new();
    for entry in fs::read_dir(&crates).unwrap().map(Result::unwrap) {
        let (name, source) = (entry.file_name(), entry.path().join("src"));
        if let Some(name) = name.to_str().unwrap().strip_prefix("mle-")
            && !BEHIND_THE_FACADE.contains(&name)
        {
            let declared = [
                rust_files(&source),
                rust_files(&crates.join("mle-groups/src")),
            ]
            .concat()
            .iter()
            .flat_map(|file| declarations(&code(file)))
            .collect();
            collect(name, &source.join("lib.rs"), &declared, &mut found);
        }
    }
    found
}

/// Adds the types that a public module declares or takes from its private ones.
fn collect(module: &str, file: &Path, declared: &BTreeSet<String>, found: &mut BTreeSet<String>) {
    let text = code(file);
    let children: Vec<_> = after(&text, "\npub mod ", ";").collect();
    let is_private = |path: &&str| {
        let first = path.split("::").next().unwrap();
        !children.contains(&first) && (first == "mle_groups" || !first.starts_with("mle_"))
    };
    let exported = (after(&text, "\npub use ", ";").filter(is_private))
        .chain(after(&text, "\nfamilies! {", "}"))
        .flat_map(words)
        .filter(|word| declared.contains(*word))
        .map(str::to_owned);
    found.extend(
        exported
            .chain(declarations(&text))
            .map(|name| format!("{module}::{name}")),
    );
    for child in children {
        let folder = file.with_file_name(child);
        let file = match folder.is_dir() {
            true => folder.join("mod.rs"),
            false => folder.with_extension("rs"),
        };
        collect(&format!("{module}::{child}"), &file, declared, found);
    }
}

fn declarations(text: &str) -> Vec<String> {
    (after(text, "\npub struct ", "\n").chain(after(text, "\npub enum ", "\n")))
        .map(|rest| words(rest).next().unwrap().to_owned())
        .collect()
}

/// What lies between each `opening` and the next `closing`.
fn after<'t>(text: &'t str, opening: &'t str, closing: &'t str) -> impl Iterator<Item = &'t str> {
    (text.split(opening).skip(1)).map(move |rest| rest.split(closing).next().unwrap())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}

fn code(file: &Path) -> String {
    fs::read_to_string(file).unwrap()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| rust_files(&entry.unwrap().path()))
            .collect(),
        Err(_) if path.extension().is_some_and(|own| own == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}
