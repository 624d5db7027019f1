//! Benchmarks. Those that need peers or file writers are scripts in `xtask/peers`.

mod engine;
mod warm;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Time mle beside its peers, and each feature at a small and a large size
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cargo xtask bench\n  cargo xtask bench race logit tobit --seed 2\n  cargo xtask bench suite shapes"
)]
pub struct Arguments {
    /// The part to run [default: all]
    part: Option<Part>,

    /// Arguments for that part's script
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<String>,

    /// Time the race's small fit on this file
    #[arg(long, hide = true, exclusive = true)]
    warm: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// Single passes and whole fits through the crates, by instruction set and threads
    Engine,
    /// Sixteen fits beside the fastest peers
    Race,
    /// Random effects, absorbed effects and Cox's model beside the fastest peers
    Grouped,
    /// Joint, truncated, ordered, nested and mixture families beside R and gretl
    Families,
    /// Profiles, the bootstrap, effects, a study and a whole process beside their peers
    Tasks,
    /// Every family, covariance, command and reader, and untidy data
    Suite,
}

impl Arguments {
    pub fn run(self) -> Result<(), Box<dyn Error>> {
        if let Some(file) = &self.warm {
            return warm::run(file);
        }
        let all = <Part as clap::ValueEnum>::value_variants();
        for part in self.part.as_ref().map_or(all, std::slice::from_ref) {
            match part {
                Part::Engine => engine::run()?,
                Part::Race => self.script("race.py")?,
                Part::Grouped => self.script("grouped.py")?,
                Part::Families => self.script("families.py")?,
                Part::Tasks => self.script("tasks.py")?,
                Part::Suite => self.script("suite.py")?,
            }
        }
        Ok(())
    }

    /// Builds the command, installs the peers if they are absent, and runs a script.
    fn script(&self, name: &str) -> Result<(), Box<dyn Error>> {
        let peers = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers");
        let default_home = || {
            std::env::home_dir()
                .unwrap_or_default()
                .join(".cache/mle-peers")
        };
        let home = std::env::var_os("MLE_PEERS").map_or_else(default_home, PathBuf::from);
        [
            Command::new(env!("CARGO")).args(["build", "--release", "--package", "mle-cli"]),
            Command::new("bash").arg(peers.join("setup")),
            Command::new(home.join("py/bin/python"))
                .arg(peers.join(name))
                .arg("--mle")
                .arg(std::env::current_exe()?.with_file_name("mle"))
                .args(&self.rest),
        ]
        .into_iter()
        .try_for_each(|step| -> Result<(), Box<dyn Error>> {
            let status = step.current_dir(peers.join("../..")).status()?;
            if status.success() {
                Ok(())
            } else {
                Err(format!("{step:?} ended with {status}").into())
            }
        })
    }
}
