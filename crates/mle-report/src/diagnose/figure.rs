//! The figure of a model's checks.

use mle_sim::diagnose::{
    Calibration, Coverage, CrossValidation, Diagnosis, Discrimination, Frequency, Residuals,
    Survival,
};

use super::{grouping, named_groups};
use crate::quantities::survival::{banded, stepped};
use crate::{Axis, Colour, Figure, Layer, Panel};

/// The most outcomes whose calibration shares a panel, each in its own colour.
const MOST_CURVES: usize = 5;

/// A panel for each check that suits the model.
pub fn diagnosis_figure(found: &Diagnosis) -> Figure {
    let mut panels = Vec::from_iter(found.survival.as_ref().map(survival));
    if let Some(residuals) = &found.residuals {
        panels.extend([quantiles(residuals), against_fitted(residuals)]);
    }
    panels.extend(found.coverage.as_ref().map(coverage));
    if !found.frequencies.is_empty() {
        panels.push(frequencies(&found.frequencies));
    }
    if !found.calibration.is_empty() {
        panels.push(calibration(&found.calibration));
    }
    panels.extend(found.discrimination.as_ref().map(roc));
    // The folds say the least at a glance, so they only fill a gap in the grid.
    if panels.is_empty() || panels.len() % 2 == 1 {
        panels.extend(found.cross_validation.as_ref().map(folds));
    }
    if panels.is_empty() {
        panels.push(Panel::new("", "").title("No check suits this model"));
    }
    let note = "Lines through the residuals are their mean and one standard deviation either side, \
                which should be near 0 and ±1.";
    Figure::grid(panels, 2).note(found.residuals.as_ref().map_or("", |_| note))
}

fn part(points: &[[f64; 2]], axis: usize) -> impl Iterator<Item = f64> {
    points.iter().map(move |point| point[axis])
}

fn survival(found: &Survival) -> Panel {
    let curves = &found.kaplan_meier[..found.kaplan_meier.len().min(MOST_CURVES)];
    let layers = |curve: &mle_infer::KaplanMeier| {
        let steps = curve.steps.iter().map(|own| {
            let [low, high] =
                [own.conf_low, own.conf_high].map(|bound| bound.unwrap_or(own.survival));
            [own.time, own.survival, low, high]
        });
        let start = (curve.steps.first()).map(|own| [own.time.min(0.0), 1.0, 1.0, 1.0]);
        let label = curve.stratum.as_deref().unwrap_or("Kaplan-Meier");
        let [band, line] = banded(&stepped(start.into_iter().chain(steps)), label);
        (band, line)
    };
    let (bands, lines): (Vec<_>, Vec<_>) = curves.iter().map(layers).unzip();
    let fitted = Layer::line(part(&found.fitted, 0), part(&found.fitted, 1)).label("Fitted");
    let title = match found.kaplan_meier.len() {
        all if all > curves.len() => format!("Kaplan-Meier, {} of {all} strata", curves.len()),
        _ => "Kaplan-Meier".to_owned(),
    };
    Panel::new("Time", Axis::new("Survival probability").include(0.0))
        .title(title)
        .layers(bands)
        .layers(lines)
        .layers((!found.fitted.is_empty()).then_some(fitted))
}

fn quantiles(residuals: &Residuals) -> Panel {
    let points = Layer::points(part(&residuals.qq, 0), part(&residuals.qq, 1));
    Panel::new("Normal quantile", "Quantile residual")
        .title("Normal Q-Q")
        .layers([Layer::diagonal(0.0, 1.0), points])
}

fn against_fitted(residuals: &Residuals) -> Panel {
    let groups = &residuals.by_fitted;
    let line = |sds: f64| {
        let heights = groups.iter().map(move |group| group.mean + sds * group.sd);
        Layer::line(groups.iter().map(|group| group.fitted), heights).colour(Colour::Black)
    };
    Panel::new("Fitted value", "Quantile residual")
        .title("Residuals against fitted")
        .layer(Layer::points(
            part(&residuals.points, 0),
            part(&residuals.points, 1),
        ))
        .layer(Layer::horizontal(0.0))
        .layers([line(0.0).solid(), line(-1.0).dashed(), line(1.0).dashed()])
}

/// The shares outside are drawn, since bars of nearly 100% would hide every difference.
fn coverage(coverage: &Coverage) -> Panel {
    let groups = || named_groups(coverage).map(|(_, group)| group);
    let names = named_groups(coverage).map(|(name, _)| name);
    Panel::new(
        Axis::new(grouping(coverage)).categories(names),
        "Per cent outside",
    )
    .title(format!("{} prediction intervals", coverage.level))
    .layer(Layer::bars(groups().map(|group| 100.0 * (1.0 - group.observed))).label("Observed"))
    .layer(Layer::bars(groups().map(|group| 100.0 * (1.0 - group.expected))).label("Expected"))
}

fn frequencies(bins: &[Frequency]) -> Panel {
    let names = bins.iter().map(|bin| &bin.outcome);
    Panel::new(Axis::new("Outcome").categories(names), "Observations")
        .title("Frequencies")
        .layer(Layer::bars(bins.iter().map(|bin| bin.observed)).label("Observed"))
        .layer(Layer::bars(bins.iter().map(|bin| bin.expected)).label("Expected"))
}

fn calibration(curves: &[Calibration]) -> Panel {
    let path = |curve: &Calibration| {
        let expected = curve.groups.iter().map(|group| group.expected);
        let layer = Layer::path(expected, curve.groups.iter().map(|group| group.observed));
        match curves.len() {
            2..=MOST_CURVES => layer.label(format!("Outcome {}", curve.outcome)),
            _ => layer,
        }
    };
    Panel::new(
        Axis::new("Fitted probability").include(0.0),
        Axis::new("Observed share").include(0.0),
    )
    .title("Calibration")
    .layer(Layer::diagonal(0.0, 1.0))
    .layers(curves.iter().map(path))
}

fn roc(found: &Discrimination) -> Panel {
    let axis = |label| Axis::new(label).limits(0.0, 1.0);
    Panel::new(axis("False positive rate"), axis("True positive rate"))
        .title(format!("ROC curve, area {:.3}", found.auc))
        .layer(Layer::diagonal(0.0, 1.0))
        .layer(Layer::line(part(&found.roc, 0), part(&found.roc, 1)))
}

fn folds(found: &CrossValidation) -> Panel {
    let folds = || found.folds.iter();
    let inside = folds().map(|fold| fold.loglik_in_sample / fold.size);
    let outside = folds().map(|fold| fold.loglik.unwrap_or(f64::NAN) / fold.size);
    let title = match found.failed {
        0 => "Mean log-likelihood of each fold".to_owned(),
        failed => format!(
            "Mean log-likelihood ({failed} of {} folds failed)",
            found.folds.len()
        ),
    };
    Panel::new("In sample", "Out of sample")
        .title(title)
        .layers([Layer::diagonal(0.0, 1.0), Layer::points(inside, outside)])
}
