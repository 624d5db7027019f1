use crate::input::SavedModel;
use crate::options::Confidence;
use crate::plot::Plot;
use crate::{Failure, Output};

/// Give each group's own effects, with a caterpillar plot
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle groups pupils.json --plot schools.svg
  mle groups pupils.json --format csv > schools.csv"#)]
pub struct Arguments {
    #[command(flatten)]
    model: SavedModel,

    #[command(flatten)]
    confidence: Confidence,

    #[command(flatten)]
    plot: Plot,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        let (effects, level) = (self.model.load()?.group_effects()?, self.confidence.level);
        self.plot
            .draw(|| Ok(mle_report::groups_figure(&effects, level)))?;
        output.print(|| Ok(&effects), || Ok(mle_report::groups(&effects, level)))
    }
}
