//! How one fit is shown, whether it is new or saved.

use std::sync::Arc;

use mle_infer::{Fit, Summary, VcovRows};
use mle_sim::table::{Block, Tabulation};
use serde::Serialize;

use crate::embedded::session;
use crate::options::{Confidence, Terms};
use crate::output::warn;
use crate::plot::Plot;
use crate::{Failure, Output};

#[derive(clap::Args)]
pub struct Presentation {
    #[command(flatten)]
    confidence: Confidence,

    #[command(flatten)]
    terms: Terms,

    #[command(flatten)]
    plot: Plot,
}

#[derive(Serialize)]
struct Shown<'f, More> {
    #[serde(flatten)]
    summary: Summary<VcovRows<'f>>,
    /// The chosen terms, as `mle table` gives them. The summary stays whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Vec<Block>>,
    #[serde(flatten)]
    more: More,
}

impl Presentation {
    /// The JSON has the keys of `more` too.
    pub fn show(
        self,
        fit: Fit,
        output: &Output,
        more: impl Serialize + Send + Sync + 'static,
    ) -> Result<(), Failure> {
        let level = self.confidence.level;
        let settings = self.terms.of(Tabulation::new().level(level));
        let view = self
            .terms
            .is_given()
            .then(|| settings.view(&fit))
            .transpose()?;
        warn(fit.warnings());
        let fit = Arc::new(fit);
        session::with(|session| session.fit = Some(Arc::clone(&fit)));
        output.show(move |output| {
            let (fit, more) = (&*fit, &more);
            let table = || settings.of([("", fit)]);
            self.plot
                .draw(|| Ok(mle_report::coefficient_plot(&table()?)))?;
            output.print(
                || {
                    Ok(Shown {
                        summary: fit.summary_by_rows(level)?,
                        blocks: view
                            .as_ref()
                            .map(|_| table())
                            .transpose()?
                            .map(|own| own.blocks),
                        more,
                    })
                },
                || Ok(mle_report::fit_in_view(fit, level, view.as_ref())?),
            )
        })
    }
}
