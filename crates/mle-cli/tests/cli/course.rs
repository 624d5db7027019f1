//! The commands on the pages of `cargo xtask replicate`, run as they are printed.

use crate::run::{Folder, repository};

#[test]
fn every_command_of_the_course_prints_what_its_page_says() {
    let course = repository().join("fixtures/course");
    let scripts = course.join("commands").read_dir().unwrap();
    let scripts: Vec<_> = scripts.map(|entry| entry.unwrap().path()).collect();
    assert!(scripts.len() > 10);
    for path in scripts {
        let script = std::fs::read_to_string(&path).unwrap();
        let folder = Folder::new();
        for word in script.split_whitespace() {
            if let Ok(input) = std::fs::read(course.join(word)) {
                folder.write(word, input);
            }
        }
        let mut output = String::new();
        for line in script.replace("\\\n", " ").lines() {
            if let Some(numbers) = line.strip_prefix("# prints ") {
                for number in numbers.split(" and ") {
                    assert!(output.contains(number), "{path:?}: no {number} in {output}");
                }
            } else if !line.starts_with('#') {
                let command = line.strip_prefix("mle ").unwrap();
                match command.split_once(" > ") {
                    Some((command, file)) => drop(folder.write(file, folder.text(command))),
                    None => output = folder.text(command),
                }
            }
        }
    }
}
