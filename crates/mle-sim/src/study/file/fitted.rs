//! A model that a study's file fits, and the values that it is judged against.

use mle_data::{Table, VariableKind};
use mle_dist::Natural;
use mle_infer::{Course, Fit, Frame, Layout, Level, Model, Status, short_name};

use super::entry::ModelEntry;
use super::schema::Source;
use super::truth::Truth;
use super::values::{self, natural_scales};
use crate::Error;
use crate::study::measures::{WITHHELD, cause};
use crate::study::{Measure, Measures, StudyError};

pub(super) struct Fitted {
    pub(super) name: String,
    /// By the name of a measure.
    pub(super) targets: Vec<(String, f64)>,
    model: Model,
    /// How the rehearsal, which has every level, was coded.
    layout: Layout,
    /// Each natural scale, and the name of its equation.
    scales: Vec<(Natural, String)>,
}

impl Fitted {
    pub(super) fn new(
        entry: &ModelEntry,
        truth: Option<&Truth>,
        rehearsal: &Table,
        source: &Source,
    ) -> Result<Self, Error> {
        if let Some(key) = entry.key_of_truth() {
            let problem = format!(
                "`{key}` belongs to the [truth]; a [[fit]] states other values as `targets`"
            );
            return Err(StudyError::invalid(problem).into());
        }
        let (family, _) = entry.family_and_formula()?;
        let model = entry.spec.clone().model()?;
        let frame = model.frame(rehearsal)?;
        // Mistakes that only estimation finds, such as a constraint's, must not pass for failed fits.
        match model.fit(rehearsal) {
            Ok(_) | Err(mle_infer::Error::NoEstimate(_)) => {}
            Err(error) => return Err(error.into()),
        }

        let (likelihood, entries) = (
            frame.without_random_effects(),
            entry.targets.clone().unwrap_or_default(),
        );
        let known = truth.map(|truth| (truth.likelihood().parameters(), &truth.values[..]));
        let stated = values::stated(&entries, &frame, known.unwrap_or_default(), source)?;
        let parameters = likelihood.parameters();
        let target =
            |position: usize| stated[position].or_else(|| true_value(truth?, &frame, position));
        let mut targets: Vec<_> = (0..parameters.len())
            .filter_map(|position| Some((short_name(parameters, position), target(position)?)))
            .collect();
        for (name, stated) in values::names(&frame)
            .into_iter()
            .zip(&stated)
            .skip(parameters.len())
        {
            let value = stated.or_else(|| truth?.component(&name));
            targets.extend(value.map(|value| (name, value)));
        }
        let mut scales = natural_scales(likelihood);
        scales.retain(|(_, scale)| {
            (0..parameters.len()).all(|other| short_name(parameters, other) != scale.name)
        });
        for &(position, scale) in &scales {
            // A normal's `log_variance` and a tobit's `log_sigma` meet in `sigma`.
            let namesake = truth.and_then(|truth| {
                let mut own = natural_scales(truth.likelihood()).into_iter();
                let (position, own) = own.find(|(_, own)| own.name == scale.name)?;
                Some((own.transform)(truth.values[position]))
            });
            let value = stated[position].map(scale.transform).or(namesake);
            targets.extend(value.map(|value| (scale.name.to_owned(), value)));
        }
        Ok(Self {
            name: entry.name.as_deref().unwrap_or(family).to_owned(),
            targets,
            layout: frame.layout().clone(),
            scales: (scales.iter())
                .map(|(position, scale)| (*scale, parameters[*position].equation.clone()))
                .collect(),
            model,
        })
    }

    pub(super) fn estimate(&self, data: &Table, level: Level) -> Result<Measures, Error> {
        let fit = self.model.fit(data)?;
        self.check_bases(&fit)?;
        let mut measures = Measures::from(fit.estimate());
        for (scale, equation) in &self.scales {
            let mut parameters = fit.parameters().iter();
            if let Some(position) = parameters.position(|own| own.equation == *equation) {
                // A scale's logarithm is zero where the scale is 1, which is no hypothesis either.
                if let Ok(own) = &mut measures.0[position].1 {
                    own.is_tested = has_null(*scale);
                }
                measures = match on_scale(&fit, position, *scale, level) {
                    Ok(measure) => measures.with(scale.name, measure),
                    Err(cause) => measures.omitted(scale.name, cause),
                };
            }
        }
        Ok(measures.components(&fit, level))
    }

    /// Without its base level or one of its outcomes, a model's terms keep their names but change their meaning.
    fn check_bases(&self, fit: &Fit) -> Result<(), StudyError> {
        let variables = |layout: &'_ Layout| {
            let all = layout.recipes().flat_map(|recipe| recipe.variables());
            let bases = all.map(|variable| match &variable.kind {
                VariableKind::Factor { levels } => (variable.name.clone(), levels.first().cloned()),
                _ => (variable.name.clone(), None),
            });
            bases.collect::<Vec<_>>()
        };
        let mut pairs = variables(&self.layout)
            .into_iter()
            .zip(variables(fit.layout()));
        if let Some(((name, _), _)) = pairs.find(|(wanted, found)| wanted != found) {
            return Err(StudyError::AbsentLevel(format!(
                "the base level of `{name}`"
            )));
        } else if self.layout.shape().outcomes != fit.layout().shape().outcomes {
            return Err(StudyError::AbsentLevel("one of the outcomes".to_owned()));
        }
        Ok(())
    }
}

/// Whether zero is inside the range, as for a correlation, and not at its end, as for a scale.
fn has_null(scale: Natural) -> bool {
    (scale.transform)(0.0) == 0.0
}

/// A parameter on its natural scale, or why it has no finite value there.
fn on_scale(fit: &Fit, position: usize, scale: Natural, level: Level) -> Result<Measure, String> {
    let (value, transform) = (fit.values()[position], scale.transform);
    let measure = Measure::new(transform(value));
    match fit.status()[position] {
        Status::Fixed => Ok(measure),
        // A dispersion of zero is an estimate like any other. Leaving it out would bias the mean.
        Status::Omitted(why) => {
            let end = match fit.course(position) {
                Some(Course::Up) => transform(f64::INFINITY),
                Some(Course::Down) => transform(f64::NEG_INFINITY),
                _ => f64::NAN,
            };
            let measure = Measure::new(end).without_interval("boundary");
            end.is_finite().then_some(measure).ok_or_else(|| cause(why))
        }
        Status::Estimated => {
            let coefficient = fit.coefficient_at(position, level);
            let uncertainty = coefficient.and_then(|own| own.uncertainty);
            let Some(plain) = uncertainty.filter(|own| !own.std_error.is_nan()) else {
                return Ok(measure.without_interval(WITHHELD));
            };
            let measure = measure
                .std_error(scale.slope(value) * plain.std_error)
                .interval(transform(plain.conf_low), transform(plain.conf_high));
            Ok(Measure {
                is_tested: has_null(scale),
                ..measure
            })
        }
    }
}

/// The value of the true parameter of the same name; or zero for a term added to a true equation.
fn true_value(truth: &Truth, frame: &Frame, position: usize) -> Option<f64> {
    let (own, real) = (frame.without_random_effects(), truth.likelihood());
    let parameter = &own.parameters()[position];
    let [own_shape, real_shape] = [own, real].map(|model| model.sample().shape());
    let is_rebased =
        own_shape.outcomes.get(own_shape.base) != real_shape.outcomes.get(real_shape.base);
    // A log hazard ratio and a log time ratio share a name, and not even their sign.
    let ratios = [own, real].map(|model| model.equations()[0].ratio);
    let are_unlike = ratios.contains(&Some(mle_dist::Ratio::Hazard))
        && ratios.contains(&Some(mle_dist::Ratio::Time));
    if are_unlike || is_rebased && own_shape.outcomes.contains(&parameter.equation) {
        return None;
    }
    if let Some(found) = real.parameters().iter().position(|real| real == parameter) {
        return Some(truth.values[found]);
    }
    let mut terms = (real.parameters().iter())
        .filter(|real| real.equation == parameter.equation)
        .peekable();
    (terms.peek().is_some() && terms.all(|real| own.parameters().contains(real))).then_some(0.0)
}
