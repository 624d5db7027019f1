//! Tables and figures of survival curves.

use mle_sim::{CurvePoint, SurvivalCurves};

use super::scope;
use super::tables::{estimate_columns, interval_column, value_cell};
#[cfg(feature = "plots")]
use crate::{Axis, Figure, Layer, Panel};
use crate::{Cell, Column, Report, Table};

fn note(curves: &SurvivalCurves) -> String {
    let baseline = if curves.is_stepped {
        ", with the baseline's uncertainty"
    } else {
        ""
    };
    let scope = scope(&curves.set, curves.others, None);
    format!("{scope} Intervals are pointwise, by the delta method{baseline}.")
}

/// A row for each scenario and time.
pub fn survival(curves: &SurvivalCurves) -> Report {
    let varied = curves.points.iter().take(1).flat_map(|own| &own.at.0);
    let columns = varied.map(|(name, _)| Column::new(name));
    let columns = columns.chain([Column::new(&curves.time).csv_name("time")]);
    let mut table =
        Table::new((columns.chain(estimate_columns())).chain([interval_column(curves.level)]));
    for own in &curves.points {
        let time = mle_sim::Value::Number(own.time);
        let keys = own
            .at
            .0
            .iter()
            .map(|(_, value)| value)
            .chain([&time])
            .map(value_cell);
        let interval =
            (own.conf_low.zip(own.conf_high)).map(|(low, high)| Cell::Interval(low, high));
        table.row(keys.chain([own.estimate.into(), own.std_error.into(), interval.into()]));
    }
    table.footnote(note(curves));
    Report::new().heading(curves.curve.label()).table(table)
}

/// The corners of a function that holds each value until the next time.
#[cfg(feature = "plots")]
pub(crate) fn stepped(points: impl IntoIterator<Item = [f64; 4]>) -> Vec<[f64; 4]> {
    let mut corners: Vec<[f64; 4]> = Vec::new();
    for point in points {
        corners.extend((corners.last().copied()).map(|[_, a, b, c]| [point[0], a, b, c]));
        corners.push(point);
    }
    corners
}

/// The band and the line through some times, estimates and bounds.
#[cfg(feature = "plots")]
pub(crate) fn banded(points: &[[f64; 4]], label: &str) -> [Layer; 2] {
    let part = |which: usize| points.iter().map(move |point| point[which]);
    [
        Layer::ribbon(part(0), part(2), part(3)),
        Layer::line(part(0), part(1)),
    ]
    .map(|own| own.label(label))
}

/// Each scenario's curve with its band.
#[cfg(feature = "plots")]
pub fn survival_figure(curves: &SurvivalCurves) -> Figure {
    let layers = |scenario: &[CurvePoint]| {
        let point = |own: &CurvePoint| {
            [Some(own.time), own.estimate, own.conf_low, own.conf_high]
                .map(|x| x.unwrap_or(f64::NAN))
        };
        let points = scenario.iter().map(point);
        let points = if curves.is_stepped {
            stepped(points)
        } else {
            points.collect()
        };
        let label = scenario[0].at.0.first().map(|(_, value)| value.to_string());
        let [band, line] = banded(&points, &label.unwrap_or_default());
        (band, line)
    };
    let (bands, lines): (Vec<_>, Vec<_>) = curves
        .points
        .chunk_by(|a, b| a.at == b.at)
        .map(layers)
        .unzip();
    let varied = curves.points.first().and_then(|own| own.at.0.first());
    let panel = Panel::new(&curves.time, Axis::new(curves.curve.label()).include(0.0));
    Figure::new(panel.layers(bands).layers(lines))
        .legend_title(varied.map_or("", |(name, _)| name))
        .note(format!("{} bands. {}", curves.level, note(curves)))
}
