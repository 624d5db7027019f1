use crate::input::SavedModel;
use crate::options::Confidence;
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

/// Profile-likelihood intervals and curves of a saved model, or the surface of two parameters
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle profile work.json
  mle profile work.json educ kidslt6 --plot profiles.svg
  mle profile work.json exper "I(exper^2)" --surface --plot region.svg"#)]
pub struct Arguments {
    #[command(flatten)]
    saved: SavedModel,

    /// The parameters, such as educ or "[zero]age" [default: all]
    #[arg(value_name = "PARAMETER")]
    parameters: Vec<String>,

    #[command(flatten)]
    confidence: Confidence,

    /// Profile two parameters together, for their joint confidence regions
    #[arg(long)]
    surface: bool,

    /// The number of points on each side of the surface's grid
    #[arg(long, value_name = "N", default_value = "41", requires = "surface")]
    points: usize,

    #[command(flatten)]
    plot: Plot,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let fit = self.saved.load()?;
        let names: Vec<_> = self.parameters.iter().map(String::as_str).collect();
        if self.surface {
            let pair = names
                .try_into()
                .map_err(|_| Failure::usage("--surface needs exactly two parameters"))?;
            let surface = fit.surface(pair, self.points, self.confidence.level)?;
            self.plot
                .draw(|| Ok(mle_report::surface_figure(&surface)))?;
            warn(&surface.warnings);
            output.print(|| Ok(&surface), || Ok(mle_report::surface(&surface)))
        } else {
            let profile = fit.profile(&names, self.confidence.level)?;
            self.plot
                .draw(|| Ok(mle_report::profile_figure(&profile)))?;
            warn(&profile.warnings);
            output.print(|| Ok(&profile), || Ok(mle_report::profile(&profile)))
        }
    }
}
