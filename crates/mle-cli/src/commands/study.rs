use std::path::{Path, PathBuf};

use mle_infer::{FileKind, Table};
use mle_report::{Cell, Format, Report};
use mle_sim::study::{Part, Shard, Study};
use serde_json::json;

use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

const ESTIMATES: FileKind = FileKind::new(
    "a study's estimates",
    b"estimator,parameter,size,replicate,",
);

/// Run a Monte Carlo study: draw data from a true model, and see how estimators do
#[derive(clap::Args)]
#[command(after_help = r#"A study's file:
  sizes = [50, 500]
  regressors.x = "normal(0, 1)"

  [truth]
  family = "probit"
  formula = "y ~ x"
  values = { "(Intercept)" = 0, x = 1 }

Examples:
  mle study probit.toml --plot probit.png
  mle study probit.toml --write-data sample.csv --size 500
  mle study probit.toml --shard 3/20 --save part-3.shard
  mle study probit.toml --merge part-*.shard"#)]
pub struct Arguments {
    /// The study, as a TOML file
    file: PathBuf,

    /// The number of data sets of each size, in place of the file's
    #[arg(long, value_name = "N")]
    replicates: Option<usize>,

    /// The seed, in place of the file's
    #[arg(long)]
    seed: Option<u64>,

    /// Write every replicate's estimates to a CSV file
    #[arg(long, value_name = "FILE")]
    write_estimates: Option<PathBuf>,

    #[command(flatten)]
    plot: Plot,

    /// A parameter to plot; may be repeated [default: the first six]
    #[arg(long, value_name = "NAME", requires = "plot")]
    parameter: Vec<String>,

    /// Write one simulated data set to a CSV file, and fit nothing
    #[arg(long, value_name = "FILE", help_heading = "One data set")]
    #[arg(conflicts_with_all = ["shard", "merge", "plot", "write_estimates", "replicates"])]
    write_data: Option<PathBuf>,

    /// Its size [default: the study's first]
    #[arg(
        long,
        value_name = "N",
        requires = "write_data",
        help_heading = "One data set"
    )]
    size: Option<usize>,

    /// Its replicate [default: 1]
    #[arg(
        long,
        value_name = "I",
        requires = "write_data",
        help_heading = "One data set"
    )]
    replicate: Option<usize>,

    /// Run only part I of N of the replicates
    #[arg(long, value_name = "I/N", requires = "save", help_heading = "Shards")]
    #[arg(conflicts_with_all = ["merge", "plot", "write_estimates"])]
    shard: Option<Part>,

    /// The file for that shard
    #[arg(long, value_name = "FILE", requires = "shard", help_heading = "Shards")]
    save: Option<PathBuf>,

    /// Report on all the shards, with the digits of a whole run
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "Shards")]
    merge: Vec<PathBuf>,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let mut study = Study::load(&self.file)?;
        study = self.replicates.into_iter().fold(study, Study::replicates);
        study = self.seed.into_iter().fold(study, Study::seed);
        if let Some(path) = &self.write_estimates {
            ESTIMATES.check(path)?;
        }
        let prints_table = self.write_data.is_none() && self.shard.is_none();
        if !prints_table && !matches!(output.format(), Format::Text | Format::Csv) {
            return Err(Failure::usage(
                "--write-data and --shard print no table; leave out --format",
            ));
        }
        match (&self.write_data, self.shard.zip(self.save.as_ref())) {
            (Some(path), _) => self.write_data(&study, path, output),
            (_, Some((part, path))) => run_shard(&study, part, path, output),
            _ => self.report(&study, output),
        }
    }

    fn report(&self, study: &Study<'_, Table>, output: &Output) -> Result<(), Failure> {
        let results = if self.merge.is_empty() {
            study.run()?
        } else {
            study.merge(
                self.merge
                    .iter()
                    .map(Shard::load)
                    .collect::<Result<Vec<_>, _>>()?,
            )?
        };
        warn(&results.warnings);
        // A file that cannot be written should not cost the table of a long run.
        let written = self.write_files(&results);
        if written.is_ok() || !output.json {
            output.print(|| Ok(&results), || Ok(mle_report::study(&results)))?;
        }
        written
    }

    fn write_files(&self, results: &mle_sim::study::Results) -> Result<(), Failure> {
        if let Some(path) = &self.write_estimates {
            let estimates = mle_report::study_estimates(results);
            ESTIMATES.write(path, |out| estimates.write(Format::Csv, out))?;
        }
        let parameters: Vec<_> = self.parameter.iter().map(String::as_str).collect();
        self.plot
            .draw(|| Ok(mle_report::study_figure(results, &parameters)?))
    }

    fn write_data(
        &self,
        study: &Study<'_, Table>,
        path: &Path,
        output: &Output,
    ) -> Result<(), Failure> {
        let (size, replicate) = (
            self.size.unwrap_or(study.sample_sizes()[0]),
            self.replicate.unwrap_or(1),
        );
        let data = study.data(size, replicate)?;
        let text = mle_report::data_set(&data).render(Format::Csv);
        FileKind::headed_like("a data set with this study's columns", &text)
            .write(path, |out| out.write_all(text.as_bytes()))?;
        let rows = data.rows();
        let facts = json!({"file": path.display().to_string(), "size": size, "replicate": replicate, "rows": rows});
        confirm(
            output,
            facts,
            format!(
                "wrote the {} rows of replicate {replicate}",
                Cell::Count(rows as u64)
            ),
            path,
        )
    }
}

fn run_shard(
    study: &Study<'_, Table>,
    part: Part,
    path: &Path,
    output: &Output,
) -> Result<(), Failure> {
    Shard::FILE.check(path)?;
    let shard = study.run_shard(part)?;
    Shard::FILE.write(path, |out| out.write_all(shard.to_text().as_bytes()))?;
    let replicates = shard.replicates().len();
    let facts =
        json!({"file": path.display().to_string(), "shard": part, "replicates": replicates});
    confirm(
        output,
        facts,
        format!("wrote the {replicates} replicates of shard {part}"),
        path,
    )
}

/// Says what was written. For people that goes to stderr, since the file itself may be stdout.
fn confirm(
    output: &Output,
    facts: serde_json::Value,
    what: String,
    path: &Path,
) -> Result<(), Failure> {
    if output.json {
        return output.print(|| Ok(facts), || Ok(Report::new()));
    }
    let _ = std::io::Write::write_fmt(
        &mut std::io::stderr(),
        format_args!("{what} to {}\n", path.display()),
    );
    Ok(())
}
