//! The subcommands, one file each.

mod compare;
mod completions;
mod derive;
mod describe;
mod diagnose;
mod effects;
mod example;
mod families;
mod fit;
mod groups;
mod posterior;
mod predict;
mod profile;
mod show;
mod sim;
mod study;
mod survival;
mod table;
mod test;

use crate::{Failure, Output};

#[derive(clap::Subcommand)]
pub enum Command {
    Describe(describe::Arguments),
    Fit(Box<fit::Arguments>),
    Show(show::Arguments),
    Families(families::Arguments),
    Test(test::Arguments),
    Derive(derive::Arguments),
    Profile(profile::Arguments),
    Compare(compare::Arguments),
    Predict(predict::Arguments),
    Groups(groups::Arguments),
    Effects(effects::Arguments),
    Sim(sim::Arguments),
    Survival(survival::Arguments),
    Diagnose(diagnose::Arguments),
    Table(table::Arguments),
    Posterior(posterior::Arguments),
    Study(study::Arguments),
    Example(example::Arguments),
    Completions(completions::Arguments),
}

impl Command {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        match self {
            Self::Posterior(arguments) => arguments.run(output),
            Self::Study(arguments) => arguments.run(output),
            Self::Fit(arguments) => arguments.run(output),
            Self::Show(arguments) => arguments.run(output),
            Self::Test(arguments) => arguments.run(output),
            Self::Derive(arguments) => arguments.run(output),
            Self::Profile(arguments) => arguments.run(output),
            Self::Compare(arguments) => arguments.run(output),
            Self::Diagnose(arguments) => arguments.run(output),
            Self::Table(arguments) => arguments.run(output),
            Self::Families(arguments) => arguments.run(output),
            Self::Describe(arguments) => arguments.run(output),
            Self::Example(arguments) => arguments.run(output),
            Self::Completions(arguments) => arguments.run(output),
            Self::Predict(arguments) => arguments.run(output),
            Self::Groups(arguments) => arguments.run(output),
            Self::Effects(arguments) => arguments.run(output),
            Self::Survival(arguments) => arguments.run(output),
            Self::Sim(arguments) => arguments.run(output),
        }
    }
}
