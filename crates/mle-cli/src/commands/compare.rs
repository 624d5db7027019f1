use std::path::PathBuf;

use mle_infer::{Candidate, Comparison, Fit};

use crate::output::warn;
use crate::{Failure, Output};

/// Compare saved models: AIC, BIC, and a likelihood-ratio or Vuong test for each pair
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mle compare poisson.json negbin.json zip.json")]
pub struct Arguments {
    /// Two or more models of the same response in the same rows
    #[arg(value_name = "MODEL", num_args = 2.., required = true)]
    models: Vec<PathBuf>,

    /// Where the models' data are now, if they have moved
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let load = |path| Fit::load(path).map(|fit| self.data.iter().fold(fit, Fit::with_data_at));
        let fits = self
            .models
            .iter()
            .map(load)
            .collect::<Result<Vec<_>, _>>()?;
        let named = self.models.iter().zip(&fits);
        let candidates = named.map(|(path, fit)| Candidate::of(path.display().to_string(), fit));
        let comparison = Comparison::of(&candidates.collect::<Result<Vec<_>, _>>()?)?;
        warn(&comparison.warnings);
        output.print(
            || Ok(&comparison),
            || Ok(mle_report::comparison(&comparison)),
        )
    }
}
