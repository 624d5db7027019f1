//! The tables and figures of profile likelihoods.

use mle_infer::setting::{FORMAT, JSON, PLOT};
use mle_infer::{Course, Profile, Surface};

use crate::{Cell, Column, Report, Table};

/// Each parameter's profile interval beside its Wald interval.
pub fn profile(profile: &Profile) -> Report {
    let level = profile.level;
    let mut table = Table::new([
        Column::new("").csv_name("term"),
        Column::new("Estimate").csv_name("estimate"),
        Column::new(format!("{level} profile interval")).csv_name("conf"),
        Column::new(format!("{level} Wald interval")).csv_name("wald"),
    ])
    .section_name("equation");
    let mut equation = None;
    for interval in &profile.intervals {
        if equation.replace(&interval.equation) != Some(&interval.equation) {
            table.section(&interval.equation);
        }
        table.row([
            (&interval.term).into(),
            match interval.limit {
                Some(Course::Undetermined) => Course::Undetermined.to_string().into(),
                _ => interval.estimate.into(),
            },
            Cell::Interval(
                interval.conf_low.unwrap_or(f64::NEG_INFINITY),
                interval.conf_high.unwrap_or(f64::INFINITY),
            ),
            match interval.limit {
                Some(_) => Cell::Empty,
                None => Cell::Interval(interval.wald_low, interval.wald_high),
            },
        ]);
    }
    table.footnote(format!(
        "A profile interval ends where the log-likelihood, maximised over the other parameters, has fallen from {} to {}.",
        Cell::Fixed(profile.loglik, 3),
        Cell::Fixed(profile.loglik_cutoff, 3)
    ));
    table.into()
}

/// The heights at which a surface's confidence regions end. As CSV it is the whole grid.
pub fn surface(surface: &Surface) -> Report {
    let Surface { x, y, .. } = surface;
    let mut regions = Table::new([
        Column::new("Joint region"),
        Column::new("Log-likelihood at its edge").decimals(3),
    ]);
    for region in &surface.regions {
        regions.row([region.level.to_string().into(), region.loglik.into()]);
    }
    regions.footnote(format!(
        "Draw the surface with {PLOT}, or list its points with {FORMAT} csv or {JSON}."
    ));
    let mut grid = Table::new([
        Column::new(&x.name),
        Column::new(&y.name),
        Column::new("loglik"),
    ]);
    for (&up, heights) in y.values.iter().zip(&surface.heights) {
        for (&across, height) in x.values.iter().zip(heights) {
            grid.row([
                across.into(),
                up.into(),
                height.map_or(Cell::Empty, Cell::from),
            ]);
        }
    }
    Report::new()
        .heading(format!("Profile likelihood of {} and {}", x.name, y.name))
        .facts([
            (x.name.as_str(), x.estimate.into()),
            (y.name.as_str(), y.estimate.into()),
            ("Log-likelihood", Cell::Fixed(surface.loglik, 3)),
        ])
        .table(regions)
        .csv_table(grid)
}

#[cfg(feature = "plots")]
pub use figures::{profile_figure, surface_figure};

#[cfg(feature = "plots")]
mod figures {
    use mle_infer::{Interval, Profile, ProfilePoint, Surface};

    use crate::{Axis, Figure, Layer, Panel};

    /// The most panels that can still be read.
    const MOST_PANELS: usize = 36;
    const STEPS_BETWEEN_POINTS: u32 = 12;

    /// Each parameter's profile, with the parabola that its Wald interval assumes.
    pub fn profile_figure(profile: &Profile) -> Figure {
        let drawn = profile.intervals.iter().filter(|own| own.curve.len() > 1);
        let drawn: Vec<_> = drawn.collect();
        let (shown, rest) = drawn.split_at(drawn.len().min(MOST_PANELS));
        let columns = (1..)
            .find(|columns| columns * columns >= shown.len())
            .unwrap_or(1);
        let mut note = "The log-likelihood is maximised over the other parameters, and measured from its maximum.".to_owned();
        if !rest.is_empty() {
            note += &format!(" {} more parameters are not shown.", rest.len());
        }
        Figure::grid(
            shown.iter().map(|interval| panel(profile, interval)),
            columns,
        )
        .note(note)
    }

    fn panel(profile: &Profile, interval: &Interval) -> Panel {
        let cutoff = profile.loglik_cutoff - profile.loglik;
        // An open side was followed much further than is worth drawing.
        let reach = 3.0 * (interval.wald_high - interval.estimate);
        let bound = |end: Option<f64>, sign: f64| match (end, interval.limit) {
            (None, None) => interval.estimate + sign * reach,
            _ => sign * f64::INFINITY,
        };
        let (low, high) = (
            bound(interval.conf_low, -1.0),
            bound(interval.conf_high, 1.0),
        );
        let (values, heights): (Vec<_>, Vec<_>) = interval
            .curve
            .windows(2)
            // The search for the end of an infinite parameter may have begun far below the cutoff.
            .filter(|pair| {
                interval.limit.is_none()
                    || pair[0].loglik.max(pair[1].loglik) > profile.loglik + 1.6 * cutoff
            })
            .flat_map(|pair| between(pair[0], pair[1]))
            .filter(|(value, _)| (low..=high).contains(value))
            .map(|(value, loglik)| (value, loglik - profile.loglik))
            .unzip();
        let parabola = values.iter().map(|&value| interval.wald_height(value));
        let ends: Vec<_> = interval
            .conf_low
            .into_iter()
            .chain(interval.conf_high)
            .collect();
        Panel::new(
            interval.name.as_str(),
            Axis::new("Log-likelihood").limits(1.6 * cutoff, -0.08 * cutoff),
        )
        .layers([
            Layer::horizontal(cutoff).label(format!("{} cutoff", profile.level)),
            Layer::line(&values, heights).label("Profile"),
        ])
        .layers((interval.limit.is_none()).then(|| Layer::line(&values, parabola).label("Wald")))
        .layers([Layer::points(&ends, ends.iter().map(|_| cutoff)).label("Profile")])
    }

    /// The cubic that joins two points with their slopes.
    fn between(from: ProfilePoint, to: ProfilePoint) -> impl Iterator<Item = (f64, f64)> {
        let (width, rise) = (to.value - from.value, to.loglik - from.loglik);
        (0..=STEPS_BETWEEN_POINTS).map(move |step| {
            let t = f64::from(step) / f64::from(STEPS_BETWEEN_POINTS);
            let bow = (1.0 - t) * (from.slope * width - rise) - t * (to.slope * width - rise);
            (
                from.value + t * width,
                from.loglik + t * rise + t * (1.0 - t) * bow,
            )
        })
    }

    /// The edges of two parameters' joint confidence regions.
    pub fn surface_figure(surface: &Surface) -> Figure {
        let Surface { x, y, .. } = surface;
        let row = |heights: &Vec<Option<f64>>| {
            refined(
                &heights
                    .iter()
                    .map(|height| height.unwrap_or(f64::NAN))
                    .collect::<Vec<_>>(),
            )
        };
        let rows: Vec<_> = surface.heights.iter().map(row).collect();
        let (across, up) = (refined(&x.values), refined(&y.values));
        let column = |index: usize| refined(&rows.iter().map(|row| row[index]).collect::<Vec<_>>());
        let columns: Vec<_> = (0..across.len()).map(column).collect();
        let heights =
            (0..up.len()).flat_map(|index| columns.iter().map(move |column| column[index]));
        let edges = surface
            .regions
            .iter()
            .map(|region| (region.loglik, region.level.to_string()));
        let panel = Panel::new(x.name.as_str(), y.name.as_str()).layers([
            Layer::contours_at(&across, &up, heights, edges),
            Layer::points([x.estimate], [y.estimate]),
        ]);
        Figure::new(panel).note(
            "Joint confidence regions from the likelihood, maximised over the other parameters.",
        )
    }

    /// Evenly spaced values with more between them, on cubics that reproduce any parabola. A narrow
    /// region would otherwise show the grid's corners.
    fn refined(values: &[f64]) -> Vec<f64> {
        let steps = (200 / values.len()).max(1);
        let bend = |index: usize| {
            let index = index.clamp(1, values.len() - 2);
            let second = values[index - 1] - 2.0 * values[index] + values[index + 1];
            if second.is_nan() { 0.0 } else { second }
        };
        let between = |index: usize| {
            (0..steps).map(move |step| {
                let t = step as f64 / steps as f64;
                let bow = (1.0 - t) * bend(index) + t * bend(index + 1);
                values[index] + t * (values[index + 1] - values[index]) - 0.5 * t * (1.0 - t) * bow
            })
        };
        (0..values.len() - 1)
            .flat_map(between)
            .chain(values.last().copied())
            .collect()
    }
}
