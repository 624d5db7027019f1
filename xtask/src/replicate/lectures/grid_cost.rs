//! The evaluations that a grid search makes, counted as they happen.

use mle_optim::{Error, Grid};
use mle_report::{Axis, Figure, Layer, Panel, Table};

use crate::replicate::check::Source::Printed;
use crate::replicate::recipes::grid_cost::visits;
use crate::replicate::{Findings, Result, Topic};

pub(super) const TOPIC: Topic = Topic {
    name: "grid-cost",
    title: "What a grid search costs",
    idea: "A grid must try every combination of its parameters' values. Each new parameter \
           multiplies the work by eleven, so ten parameters are out of reach.",
    formulas: &[
        (
            "The grid's estimate",
            r"\hat\theta = \operatorname*{arg\,max}_{\theta \in G} \ell(\theta)",
        ),
        ("Its cost, with k parameters", r"\text{zooms} \times 11^k"),
    ],
    example: "A smooth hill stands in for the log-likelihood, and counts how often it is called.",
    departures: &[
        "The cost of ten parameters is computed. The library refuses to run that search.",
    ],
    recipe: include_str!("../recipes/grid_cost.rs"),
    run,
};

fn hill(x: &[f64]) -> f64 {
    -x.iter().map(|x| (x - 0.63).powi(2)).sum::<f64>()
}

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let five_zooms = visits(hill, 2, 5)?;
    let counted = (1..=4)
        .map(|dimension| Ok(visits(hill, dimension, 1)?.len()))
        .collect::<Result<Vec<_>>>()?;
    let unlimited = Grid {
        limit: u64::MAX,
        ..Grid::default()
    };
    let needed = (1..=10)
        .map(|dimension| Ok(unlimited.size(dimension)?))
        .collect::<Result<Vec<_>>>()?;
    if !matches!(visits(hill, 10, 1), Err(Error::GridTooLarge { .. })) {
        return Err("a grid in ten dimensions was not refused".into());
    }
    for (what, ours, printed) in [
        ("2 parameters, one zoom", counted[1], "121"),
        ("2 parameters, five zooms", five_zooms.len(), "605"),
        ("3 parameters, one zoom", counted[2], "1331"),
        ("10 parameters, one zoom", needed[9], "25937424601"),
    ] {
        found.check(what, ours, Printed.digits(printed));
    }

    let zooms = (1..=2).zip(five_zooms.chunks(counted[1]));
    let zooms = zooms.map(|(zoom, points)| {
        // Threads may call the hill in any order.
        let mut points = points.to_vec();
        points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
        Layer::points(points.iter().map(|x| x[0]), points.iter().map(|x| x[1]))
            .label(format!("Zoom {zoom}"))
    });
    let growth = Layer::path(
        (1..=10).map(f64::from),
        needed.iter().map(|&count| count as f64),
    );
    let limit = Layer::horizontal(Grid::default().limit as f64).label("The library's limit");
    let panels = [
        Panel::new("First parameter", "Second parameter").layers(zooms),
        Panel::new("Parameters", Axis::new("Evaluations in one zoom").log())
            .layers([limit, growth]),
    ];
    found
        .figure("cost", "Two parameters, then ten", Figure::grid(panels, 2))
        .caption("The points of the first two zooms, and how their number grows.");

    let mut table = Table::new(["Parameters", "Needed", "Counted"]);
    for (index, &needed) in needed.iter().enumerate() {
        let counted = counted.get(index).copied();
        table.row([(index + 1).into(), needed.into(), counted.into()]);
    }
    found.table("evaluations", "Evaluations in one zoom", table);
    Ok(found)
}
