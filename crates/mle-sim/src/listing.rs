//! Plain listings of results, for a quick look. `mle-report` makes proper tables.

use std::fmt::{self, Display, Formatter};

use mle_infer::listing::{write, write_estimates};

use crate::bayes::Posterior;
use crate::diagnose::Diagnosis;
use crate::study::Results;
use crate::{Effects, Predictions, SimulatedKind, Simulation};

/// The parts that are present, with commas between.
fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

impl Display for Effects {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let over_trials = self
            .effects_over_trials
            .iter()
            .map(|own| (own, Some("over trials")));
        let rows = (self
            .effects
            .iter()
            .map(|own| (own, None))
            .chain(over_trials))
        .map(|(own, over)| {
            let name = joined([
                Some(format!("{} ({})", own.variable, own.contrast)),
                own.outcome.clone(),
                own.group.as_ref().map(ToString::to_string),
                over.map(str::to_owned),
            ]);
            (
                name,
                [own.estimate, own.std_error, own.conf_low, own.conf_high],
            )
        });
        write_estimates(f, (&self.label, self.level), rows, &self.warnings)
    }
}

impl Display for Predictions {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = self.iter().map(|own| {
            let name = joined([Some(own.row.to_string()), own.outcome.map(str::to_owned)]);
            (
                name,
                [own.estimate, own.std_error, own.conf_low, own.conf_high],
            )
        });
        write_estimates(f, (&self.label, self.level), rows, &self.warnings)
    }
}

impl Display for Simulation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = self.quantities.iter().map(|own| {
            let kind = match own.quantity {
                SimulatedKind::Expected => "expected",
                SimulatedKind::Predicted => "predicted",
                SimulatedKind::Difference => "difference",
                SimulatedKind::Ratio => "ratio",
                SimulatedKind::SecondDifference => "second difference",
            };
            let settings = [
                ("at", &own.at),
                ("versus", &own.versus),
                ("across", &own.across),
            ]
            .map(|(word, values)| (!values.is_empty()).then(|| format!("{word} {values}")));
            let name = joined(
                [Some(kind.to_owned()), own.outcome.clone()]
                    .into_iter()
                    .chain(settings),
            );
            (
                name,
                [own.estimate, own.std_error, own.conf_low, own.conf_high],
            )
        });
        write_estimates(f, (&self.label, self.level), rows, &self.warnings)
    }
}

impl Display for Results {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let rows = self.performance.iter().map(|own| {
            let name = format!("{}: {}, n = {}", own.estimator, own.parameter, own.size);
            let [mean, bias, spread, coverage] = [&own.mean, &own.bias, &own.spread, &own.coverage]
                .map(|own| own.as_ref().map(|own| own.value));
            (name, [Some(own.used as f64), mean, bias, spread, coverage])
        });
        let columns = ["replicates", "mean", "bias", "spread", "coverage"];
        write(f, (&self.title, columns), rows, &self.warnings)
    }
}

impl Display for Diagnosis {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let moments = self.residuals.as_ref().map(|own| &own.moments);
        let held_out = self.cross_validation.as_ref().and_then(|own| own.loglik);
        let figures = [
            ("residuals' mean", moments.map(|own| own.mean)),
            ("residuals' sd", moments.map(|own| own.sd)),
            ("residuals' skewness", moments.map(|own| own.skewness)),
            (
                "residuals' excess kurtosis",
                moments.map(|own| own.excess_kurtosis),
            ),
            (
                "area under the ROC curve",
                self.discrimination.as_ref().map(|own| own.auc),
            ),
            (
                "share predicted correctly",
                self.classification.as_ref().map(|own| own.correct),
            ),
            ("held-out log-likelihood", held_out),
        ];
        let rows = (figures.into_iter())
            .filter_map(|(name, value)| Some((name.to_owned(), [Some(value?)])));
        write(f, (&self.family, ["value"]), rows, &self.warnings)
    }
}

impl Display for Posterior<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let summary = self.summary();
        let rows = summary
            .parameters
            .iter()
            .chain(&summary.natural)
            .map(|own| {
                let values = [
                    own.mean,
                    own.sd,
                    own.cred_low,
                    own.cred_high,
                    own.mixing.r_hat,
                ];
                (own.name.clone(), values.map(Some))
            });
        let [low, high] = ["low", "high"].map(|end| format!("{} {end}", summary.level));
        write(
            f,
            ("posterior", ["mean", "sd", &low, &high, "R-hat"]),
            rows,
            &summary.warnings,
        )
    }
}

/// As its [summary](Posterior::summary).
impl serde::Serialize for Posterior<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.summary().serialize(serializer)
    }
}
