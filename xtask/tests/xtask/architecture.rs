//! Every type, method and path that `docs/architecture.md` names is in the code.

use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The text of each Rust file under a folder.
fn sources(folder: &Path) -> Vec<String> {
    let entries = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let texts = entries.flat_map(|path| match path.extension() {
        _ if path.is_dir() => sources(&path),
        Some(extension) if extension == "rs" => vec![std::fs::read_to_string(path).unwrap()],
        _ => Vec::new(),
    });
    texts.collect()
}

/// Whether `text` has one of the `keywords` followed by exactly this name.
fn has(text: &str, keywords: &[&str], name: &str) -> bool {
    keywords.iter().any(|keyword| {
        let declaration = format!("{keyword} {name}");
        let mut rests = text.split(&declaration).skip(1);
        rests.any(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'))
    })
}

#[test]
fn the_page_names_only_what_exists() {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let crates = root().join("crates").read_dir().unwrap();
    let files: Vec<_> = crates
        .flat_map(|own| sources(&own.unwrap().path().join("src")))
        .collect();
    let (mut checked, mut missing) = (0, Vec::new());
    for name in page.split('`').skip(1).step_by(2) {
        let is_type = |name: &str| {
            name.len() > 1 && name.starts_with(char::is_uppercase) && !name.contains(' ')
        };
        let exists = match name.split_once("::") {
            _ if name.contains('/') => [root(), root().join("crates/mle-infer/src")]
                .iter()
                .any(|base| base.join(name).exists()),
            Some((owner, method)) if is_type(owner) => files.iter().any(|text| {
                let owns = has(text, &["trait", "impl", "impl<'a>", "impl<'g>"], owner);
                owns && has(text, &["fn"], method)
            }),
            Some((_, function)) => files.iter().any(|text| has(text, &["pub fn"], function)),
            None if is_type(name) => files
                .iter()
                .any(|text| has(text, &["struct", "enum", "trait"], name)),
            None => continue,
        };
        checked += 1;
        missing.extend((!exists).then_some(name));
    }
    assert!(checked > 40, "only {checked} names were found");
    assert_eq!(missing, Vec::<&str>::new());
}
