use std::path::PathBuf;

use mle_infer::{FileKind, Level};
use mle_report::Format;
use mle_sim::bayes::Sampler;

use crate::input::SavedModel;
use crate::output::{protect_inputs, warn};
use crate::plot::Plot;
use crate::{Failure, Output};

const DRAWS: FileKind = FileKind::new("a file of draws", b".chain,.iteration,");

/// Update priors by a model's likelihood, by Hamiltonian Monte Carlo
#[derive(clap::Args)]
#[command(after_help = r#"Priors:
  normal(mean, sd)   student(df, location, scale)   cauchy(location, scale)   uniform(min, max)
  exponential(rate)   gamma(shape, rate)   lognormal(meanlog, sdlog)   beta(a, b)   flat()
  `lower =` and `upper =` truncate a prior, as in normal(0, 1, lower = 0).

Examples:
  mle posterior work.json --prior "educ ~ normal(0, 0.05)" --plot posterior.png
  mle posterior work.json --prior "* ~ cauchy(0, 2.5)" --write-draws draws.csv"#)]
pub struct Arguments {
    #[command(flatten)]
    saved: SavedModel,

    /// A prior for a parameter ("educ ~ normal(0, 1)"), an equation ("[mean]* ~ ...") or all
    /// ("* ~ ..."); may be repeated [default: flat]
    #[arg(long, value_name = "STATEMENT")]
    prior: Vec<String>,

    /// The probability in credible intervals
    #[arg(long, default_value = "0.95")]
    level: Level,

    /// Write every draw to a CSV file
    #[arg(long, value_name = "FILE")]
    write_draws: Option<PathBuf>,

    #[command(flatten)]
    plot: Plot,

    /// A parameter to plot; may be repeated [default: the first twelve]
    #[arg(long, value_name = "NAME", requires = "plot")]
    parameter: Vec<String>,

    /// The number of chains [default: 4]
    #[arg(long, value_name = "N", help_heading = "Sampling")]
    chains: Option<usize>,

    /// The draws that each chain keeps [default: 1000]
    #[arg(long, value_name = "N", help_heading = "Sampling")]
    draws: Option<usize>,

    /// The steps in which each chain tunes itself first [default: 500]
    #[arg(long, value_name = "N", help_heading = "Sampling")]
    warmup: Option<usize>,

    /// The acceptance rate to tune for; a higher one diverges less [default: 0.8]
    #[arg(long, value_name = "RATE", help_heading = "Sampling")]
    acceptance: Option<f64>,

    /// The seed of the chains
    #[arg(long, default_value_t = mle_dist::DEFAULT_SEED, help_heading = "Sampling")]
    seed: u64,
}

impl Arguments {
    fn sampler(&self) -> Sampler {
        let mut sampler = Sampler::new().seed(self.seed).level(self.level);
        sampler = self.prior.iter().fold(sampler, Sampler::prior);
        sampler = self.chains.into_iter().fold(sampler, Sampler::chains);
        sampler = self.draws.into_iter().fold(sampler, Sampler::draws);
        sampler = self.warmup.into_iter().fold(sampler, Sampler::warmup);
        self.acceptance
            .into_iter()
            .fold(sampler, Sampler::acceptance)
    }

    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let fit = self.saved.load()?;
        if let Some(path) = &self.write_draws {
            DRAWS.check(path)?;
            // Only reading the data tells which of their possible places is the input.
            fit.frame()?;
            protect_inputs(path, self.saved.inputs(&fit))?;
        }
        let parameters: Vec<_> = self.parameter.iter().map(String::as_str).collect();
        for name in &parameters {
            mle_infer::Names::of(fit.parameters()).position(name)?;
        }
        let posterior = self.sampler().sample(&fit)?;
        let summary = posterior.summary();
        if let Some(path) = &self.write_draws {
            let draws = mle_report::posterior_draws(summary);
            DRAWS.write(path, |out| draws.write(Format::Csv, out))?;
        }
        let figure = || Ok(mle_report::posterior_figure(&posterior, &parameters)?);
        self.plot.draw(figure)?;
        warn(&summary.warnings);
        output.print(|| Ok(summary), || Ok(mle_report::posterior(summary)))
    }
}
