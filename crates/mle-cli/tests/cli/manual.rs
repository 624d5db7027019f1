//! The commands in the README and the manual, run as they are printed.

use crate::run::{Folder, repository};

/// The arguments of each `mle` command in a page's `sh` blocks.
fn commands(page: &str) -> Vec<String> {
    let blocks = page
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix("sh\n"));
    let script = blocks.collect::<String>().replace("\\\n", " ");
    let arguments = script.lines().filter_map(|line| {
        line.strip_prefix("mle ")
            .or(line.strip_prefix("cargo run --release -- "))
    });
    arguments.map(str::to_owned).collect()
}

#[test]
fn every_command_in_the_manual_succeeds() {
    let pages = repository()
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([repository().join("README.md")])
    {
        let folder = Folder::new();
        for command in commands(&std::fs::read_to_string(&page).unwrap()) {
            match command
                .rsplit_once(" > ")
                .filter(|(_, file)| !file.contains([' ', '"', '\'']))
            {
                Some((command, file)) => drop(folder.write(file, folder.text(command))),
                None => drop(folder.text(&command)),
            }
            count += 1;
        }
    }
    assert!(count > 20, "only {count} commands were found");
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let folder = Folder::new();
    let overview = folder.text("--help");
    let listed = overview
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let names: Vec<_> = listed
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(names.contains(&"fit"));
    for name in names {
        assert!(
            folder
                .text(&format!("{name} --help"))
                .contains(&format!("  mle {name}")),
            "`mle {name} --help` has no example"
        );
    }
}
