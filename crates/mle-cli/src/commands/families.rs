use mle_infer::families::Entry;
use serde::Serialize;

use crate::{Failure, Output};

/// List the families, or describe one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mle families
  mle families negbin")]
pub struct Arguments {
    /// The family whose model, equations, options and example to show
    name: Option<String>,
}

#[derive(Serialize)]
struct List<'e> {
    families: &'e [Entry],
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let Some(name) = self.name else {
            let families = &Entry::all();
            return output.print(
                || Ok(List { families }),
                || Ok(mle_report::families(families)),
            );
        };
        let entry = Entry::named(&name).map_err(mle_infer::Error::from)?;
        output.print(|| Ok(&entry), || Ok(mle_report::family(&entry)))
    }
}
