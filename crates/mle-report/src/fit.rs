//! The table of one fitted model.

use mle_infer::{
    Coding, Coefficient, Course, Fit, Level, NaturalScale, Omission, Searched, Status, Weighting,
};

use mle_sim::table::View;

use crate::{Cell, Column, Report, Table};

/// A fit's estimates by equation, then the parameters that have a natural scale, then its statistics.
pub fn fit(fit: &Fit, level: Level) -> Result<Report, mle_infer::Error> {
    fit_in_view(fit, level, None)
}

/// As [`fit`], with only the parameters of a view, and those that it has as ratios as such.
pub fn fit_in_view(
    fit: &Fit,
    level: Level,
    view: Option<&View>,
) -> Result<Report, mle_infer::Error> {
    let shows = |position| view.is_none_or(|view| view.shows(position));
    let model = fit.model();
    let mut report = Report::new().heading(format!("{}: {}", model.family_name(), model.formula()));
    for line in specification(fit) {
        report = report.paragraph(line);
    }
    let columns = [
        Column::new("").csv_name("term"),
        Column::new("Estimate").csv_name("estimate"),
        Column::new("Std. error").csv_name("std_error"),
        Column::new(ratio_name(fit.covariance()))
            .csv_name("statistic")
            .decimals(2),
        Column::new("p").csv_name("p_value"),
        Column::new(format!("{level} interval")).csv_name("conf"),
    ];
    let of_pooling = [
        Column::new("df").decimals(0),
        Column::new("Missing info.")
            .csv_name("missing_information")
            .decimals(2),
    ];
    let of_pooling = of_pooling
        .into_iter()
        .filter(|_| fit.covariance().imputations.is_some());
    let mut table = Table::new(columns.into_iter().chain(of_pooling)).section_name("equation");
    let mut equation = None;
    for (position, parameter) in fit.parameters()[..fit.coefficient_count()]
        .iter()
        .enumerate()
    {
        if !shows(position) {
            continue;
        }
        let ratio = view.and_then(|view| view.ratio(position));
        if equation.replace(&parameter.equation) != Some(&parameter.equation) {
            let name = fit.layout().with_outcome_labels(&parameter.equation);
            table.section(ratio.map_or_else(|| name.clone(), |ratio| format!("{name}: {ratio}")));
        }
        let cells = match (fit.status()[position], fit.coefficient_at(position, level)) {
            (Status::Omitted(why), _) => match (
                omitted_cells(why, fit.course(position)),
                fit.course(position),
            ) {
                (cells, Some(Course::Down)) if ratio.is_some() => {
                    vec!["0".into(), cells[1].clone()]
                }
                (cells, _) => cells,
            },
            (_, coefficient) => coefficient
                .map(|own| {
                    if ratio.is_some() {
                        own.exponentiated()
                    } else {
                        own
                    }
                })
                .as_ref()
                .map(coefficient_cells)
                .unwrap_or_default(),
        };
        table.row([term(fit, &parameter.term).into()].into_iter().chain(cells));
    }
    let mut scales = fit.natural_scales(level)?;
    if view.is_some() {
        let equations = fit.family()?.equations(&fit.layout().shape());
        let naturals = equations
            .iter()
            .filter_map(|own| own.natural_parameter(fit.parameters()));
        let hidden = Vec::from_iter(naturals.filter(|own| !shows(own.0)).map(|own| own.1.name));
        scales.retain(|scale| !hidden.contains(&&*scale.name));
    }
    for (index, scale) in scales.into_iter().enumerate() {
        let NaturalScale {
            name,
            estimate,
            std_error,
            conf_low,
            conf_high,
            ..
        } = scale;
        if index == 0 {
            table.section("natural scale");
        }
        table.row([
            name.into(),
            estimate.into(),
            std_error.into(),
            Cell::Empty,
            Cell::Empty,
            Cell::Interval(conf_low, conf_high),
        ]);
    }
    crate::random::add_components(&mut table, fit, level);
    table.footnote(format!("Standard errors: {}.", fit.covariance()));
    let positions = 0..fit.parameters().len();
    if positions
        .clone()
        .any(|own| view.and_then(|view| view.ratio(own)).is_some())
    {
        table.footnote(crate::side_by_side::RATIOS);
    }
    if let hidden @ 1.. = positions.filter(|&own| !shows(own)).count() {
        table.footnote(format!("Parameters not shown: {hidden}."));
    }
    for note in [crate::random::notes(fit), crate::absorbed::notes(fit)].concat() {
        table.footnote(note);
    }
    if fit.variance_factor() > 1.0 {
        table.footnote(format!(
            "Sigma² is multiplied by {:.3}, for the degrees of freedom that many small levels use up.",
            fit.variance_factor()
        ));
    }
    if let Some((searched, loglik)) = fit.searched().zip(fit.loglik()) {
        table.footnote(search_note(searched, loglik));
    }
    if fit.is_streamed() {
        table.footnote("The file was streamed to save memory, which changes no digit.");
    }
    Ok(report.table(table).facts(statistics(fit)))
}

/// What an estimate over its standard error is called.
pub(crate) fn ratio_name(covariance: &mle_infer::Covariance) -> &'static str {
    match covariance.df.is_some() || covariance.imputations.is_some() {
        true => "t",
        false => "z",
    }
}

/// A term's name, with the data's value labels for a cut point's outcomes or a 0/1 variable's 1.
fn term(fit: &Fit, name: &str) -> String {
    match fit.layout().indicator_labels(name) {
        Some([_, one]) => format!("{name} ({one})"),
        None => fit.layout().with_outcome_labels(name),
    }
}

fn coefficient_cells(coefficient: &Coefficient) -> Vec<Cell> {
    let estimate = coefficient.estimate.into();
    match coefficient.uncertainty {
        Some(u) if u.std_error.is_nan() => vec![estimate, "withheld".into()],
        Some(u) => {
            let cells = [
                estimate,
                u.std_error.into(),
                u.statistic.into(),
                Cell::PValue(u.p_value),
                Cell::Interval(u.conf_low, u.conf_high),
            ];
            let pooling = (u.missing_information)
                .map(|share| [u.df.filter(|&df| df < 1e6).into(), share.into()]);
            cells
                .into_iter()
                .chain(pooling.into_iter().flatten())
                .collect()
        }
        None => vec![estimate, "fixed".into()],
    }
}

pub(crate) fn omitted_cells(why: Omission, course: Option<Course>) -> Vec<Cell> {
    let value = course.map_or("omitted".to_owned(), |course| course.to_string());
    let reason = match why {
        Omission::Collinear => "collinear",
        Omission::Separation => "separation",
        Omission::Boundary => "boundary",
        _ => "",
    };
    vec![value.as_str().into(), reason.into()]
}

/// What a method other than Newton's did, and what it left to Newton's.
fn search_note(searched: &Searched, loglik: f64) -> String {
    let Searched {
        method,
        iterations,
        evaluations,
        ..
    } = searched;
    let effort =
        format!("Optimizer: {method}, {iterations} iterations and {evaluations} evaluations");
    let (reached, gap) = (searched.loglik, (loglik - searched.loglik).max(0.0));
    match searched.newton_steps {
        0 => format!("{effort}; it reached the maximum by itself."),
        steps => format!(
            "{effort}; it reached a log-likelihood of {reached:.6}, {gap:.1e} short of the maximum. \
             Newton's method polished that in {steps} {}.",
            if steps == 1 { "step" } else { "steps" }
        ),
    }
}

/// What the formula alone does not say: how the response was coded, and which options apply.
fn specification(fit: &Fit) -> Vec<String> {
    let model = fit.model();
    let mut sentences = Vec::new();
    match fit.layout().response() {
        Some((response, Coding::Binary { failure, success })) => sentences.push(format!(
            "{response} is coded 1 for \"{success}\" and 0 for \"{failure}\"."
        )),
        Some((response, Coding::Ordered(levels))) => {
            let labelled = |code: &String| match fit.layout().outcome_label(code) {
                Some(label) => format!("{label} ({code})"),
                None => code.clone(),
            };
            let levels = Vec::from_iter(levels.iter().map(labelled));
            sentences.push(format!("{response} is ordered {}.", levels.join(" < ")))
        }
        Some((_, Coding::Unordered { levels, base })) => sentences.push(format!(
            "Outcomes are compared with \"{}\".",
            fit.layout().with_outcome_labels(&levels[*base])
        )),
        Some((response, _))
            if let Some([zero, one]) = fit.layout().indicator_labels(response.text()) =>
        {
            sentences.push(format!(
                "{response} is 1 for \"{one}\" and 0 for \"{zero}\"."
            ))
        }
        _ => {}
    }
    if let Some(form) = fit.layout().long_form() {
        let unit = if fit.model().spec().wide {
            "row"
        } else {
            form.id()
        };
        sentences.push(format!("An observation is one {unit}."));
        let (alternatives, base) = form.outcomes();
        if fit.parameters()[..fit.coefficient_count()]
            .iter()
            .any(|p| p.equation != "mean")
        {
            let base = &alternatives[base];
            sentences.push(format!("Alternatives are compared with \"{base}\"."));
        }
    }
    sentences.extend(fit.layout().simulation().map(|simulation| {
        let (draws, seed) = (simulation.draws, simulation.seed);
        format!("Probabilities are simulated with {draws} draws (seed {seed}).")
    }));
    if fit.is_penalised() {
        let note = "Estimates maximise Firth's penalised likelihood; the log-likelihood shown has no penalty.";
        sentences.push(note.to_owned());
    }
    sentences.extend(model.given_in_words().map(|own| own + "."));
    sentences.extend(
        model
            .condition()
            .map(|condition| format!("Rows where {condition}.")),
    );
    sentences.extend(
        model
            .weight_column()
            .map(|column| match fit.covariance().weighting {
                Weighting::Frequency => format!("Frequency weights: {column}."),
                Weighting::Sampling => format!("Sampling weights: {column}."),
            }),
    );
    let spec = model.spec();
    let options = [
        ("Precision weights", &spec.precision_weights),
        ("Units", &spec.panel),
        ("Periods", &spec.time),
    ];
    sentences.extend(
        (options.iter())
            .filter_map(|(name, column)| Some(format!("{name}: {}.", column.as_ref()?))),
    );
    let formulas = model.other_formulas().collect::<Vec<_>>().join("; ");
    [formulas, sentences.join(" ")]
        .into_iter()
        .filter(|line| !line.is_empty())
        .collect()
}

fn statistics(fit: &Fit) -> Vec<(&'static str, Cell)> {
    let dropped = fit.dropped().rows as u64;
    let facts = [
        Some(("Observations", Cell::Count(fit.nobs()))),
        (fit.tally().selected).map(|count| ("Selected", count.into())),
        (fit.tally().left_censored).map(|count| ("Left-censored", count.into())),
        (fit.tally().right_censored).map(|count| ("Right-censored", count.into())),
        (fit.tally().failures).map(|count| ("Failures", count.into())),
        (dropped > 0).then_some(("Rows dropped", Cell::Count(dropped))),
        Some(("Free parameters", Cell::Count(fit.df() as u64))),
        fit.loglik()
            .map(|loglik| ("Log-likelihood", Cell::Fixed(loglik, 3))),
        fit.loglik_null()
            .map(|null| ("Null log-likelihood", Cell::Fixed(null, 3))),
        fit.r_squared().map(|share| ("R²", Cell::Fixed(share, 3))),
        fit.mcfadden_r2()
            .map(|share| ("McFadden's R²", Cell::Fixed(share, 3))),
        fit.aic().map(|aic| ("AIC", Cell::Fixed(aic, 2))),
        fit.bic().map(|bic| ("BIC", Cell::Fixed(bic, 2))),
    ];
    facts.into_iter().flatten().collect()
}
