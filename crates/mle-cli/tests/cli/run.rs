//! Runs the binary in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use mle_infer::families::Entry;
use serde_json::Value;
use tempfile::TempDir;

/// The top of the repository.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The manual's entries, in the command's words.
pub fn entries() -> Vec<Entry> {
    mle_infer::setting::spell_with(crate::spelling::as_typed);
    Entry::all()
}

/// The arguments that fit a family's example.
pub fn example(family: &str) -> String {
    let entry = entries().into_iter().find(|entry| entry.name == family);
    entry.unwrap().example.replacen("mle ", "", 1)
}

/// A scratch folder to run commands in. An argument that starts with `fixtures/` names the repository's file.
pub struct Folder(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Ended {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Runs `mle` with arguments quoted as in a shell.
    pub fn run(&self, arguments: &str) -> Ended {
        let arguments = shlex::split(arguments)
            .expect("balanced quotes")
            .into_iter();
        let arguments = arguments.map(|argument| {
            if argument.starts_with("fixtures/") {
                repository().join(argument)
            } else {
                argument.into()
            }
        });
        let output = Command::new(env!("CARGO_BIN_EXE_mle"))
            .args(arguments)
            .current_dir(self.0.path())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended {
            status: output.status.code().expect("no signal"),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// The output of a command that must succeed.
    pub fn text(&self, arguments: &str) -> String {
        let ended = self.run(arguments);
        assert_eq!(ended.status, 0, "mle {arguments}: {}", ended.stderr);
        ended.stdout
    }

    /// The JSON of a command that must succeed.
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"))).unwrap()
    }

    /// The message of a command that must end with this status and print no result.
    pub fn refusal(&self, status: i32, arguments: &str) -> String {
        let ended = self.run(arguments);
        assert_eq!(
            (ended.status, ended.stdout.as_str()),
            (status, ""),
            "mle {arguments}: {}",
            ended.stderr
        );
        ended.stderr
    }
}
