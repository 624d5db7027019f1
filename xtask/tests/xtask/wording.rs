//! The libraries name no flags and no commands: their messages refer to a `Setting`.

use std::fs;
use std::path::{Path, PathBuf};

/// The source files under a path, other than those of tests.
fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        _ if path.file_stem().is_some_and(|stem| stem == "tests") => Vec::new(),
        Ok(entries) => entries
            .flat_map(|entry| sources(entry.unwrap().path()))
            .collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => vec![path],
        Err(_) => Vec::new(),
    }
}

fn speaks_for_the_command(line: &str) -> bool {
    let begins_word = |mark: &str| {
        let mut rests = line.split(mark).skip(1);
        rests.any(|rest| rest.starts_with(|next: char| next.is_ascii_lowercase()))
    };
    !line.trim_start().starts_with("//") && ["--", "`mle ", "\"mle "].into_iter().any(begins_word)
}

#[test]
fn no_library_names_a_flag_or_a_command() {
    assert!(speaks_for_the_command(r#"    "try --start""#));
    let crates = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates")).unwrap();
    let libraries = (crates.map(|entry| entry.unwrap().path().join("src")))
        .filter(|folder| !folder.ends_with("mle-cli/src"));
    let (files, mut found) = (Vec::from_iter(libraries.flat_map(sources)), Vec::new());
    assert!(files.len() > 100);
    for file in files {
        let text = fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = code.lines().filter(|line| speaks_for_the_command(line));
        found.extend(lines.map(|line| format!("{}: {}", file.display(), line.trim())));
    }
    assert!(found.is_empty(), "refer to a `Setting` in {found:#?}");
}
