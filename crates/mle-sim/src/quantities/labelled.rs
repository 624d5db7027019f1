//! Results for people to read, with the data's value labels in place of codes.

use mle_infer::Fit;

use super::{Effect, Effects, Simulation, Value};

fn outcome(fit: &Fit, outcome: &mut Option<String>) {
    if let Some(label) = outcome
        .as_ref()
        .and_then(|name| fit.layout().outcome_label(name))
    {
        *outcome = Some(label.to_owned());
    }
}

fn value(fit: &Fit, variable: &str, value: &mut Value) {
    if let (Some([zero, one]), Value::Number(number @ (0.0 | 1.0))) =
        (fit.layout().indicator_labels(variable), &*value)
    {
        *value = Value::Text(if *number == 0.0 { zero } else { one }.to_owned());
    }
}

impl Effects {
    /// The same, with value labels for the outcomes and for variables that are 0 or 1.
    #[must_use]
    pub fn labelled(mut self, fit: &Fit) -> Self {
        let lists = [
            &mut self.effects,
            &mut self.effects_over_trials,
            &mut self.differences,
        ];
        for Effect {
            variable,
            contrast,
            compared,
            outcome: own,
            ..
        } in lists.into_iter().flatten()
        {
            outcome(fit, own);
            let is_indicator = compared.as_ref().is_some_and(|own| own == &["1", "0"]);
            if let Some([zero, one]) = fit
                .layout()
                .indicator_labels(variable)
                .filter(|_| is_indicator)
            {
                *contrast = format!("{one} - {zero}");
                *compared = Some([one, zero].map(str::to_owned));
            }
        }
        self
    }
}

impl Simulation {
    /// The same, with value labels for the outcomes and for variables that are 0 or 1.
    #[must_use]
    pub fn labelled(mut self, fit: &Fit) -> Self {
        let mut settings = vec![&mut self.set];
        for result in &mut self.quantities {
            outcome(fit, &mut result.outcome);
            settings.extend([&mut result.at, &mut result.versus, &mut result.across]);
        }
        let settings = settings.into_iter().flat_map(|own| &mut own.0);
        settings.for_each(|(variable, own)| value(fit, variable, own));
        self
    }
}

impl super::slopes::Plan<'_> {
    /// The two values that one of its contrasts compares, with the base last.
    pub fn compared(&self, contrast: &str) -> Option<[String; 2]> {
        let Self::Contrasts(settings) = self else {
            return None;
        };
        let base = settings[0].value().to_string();
        Some([
            contrast
                .strip_suffix(&base)?
                .strip_suffix(" - ")?
                .to_owned(),
            base,
        ])
    }
}
