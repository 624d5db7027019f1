//! The evaluations that a grid search makes, counted as they happen.

use std::sync::Mutex;

use mle_optim::{Bounds, Error, Grid, Optimizer, Search, from_fn};
use mle_report::{Axis, Figure, Layer, Panel, Table};

use crate::replicate::check::Expected::{Printed, Theory};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "A grid with 11 points on each axis evaluates the function 11 times as often for each \
     parameter that is added, at every zoom. Here the function itself counts its calls. With ten \
     parameters the search is refused before it makes one.",
];

/// The points that a search of the unit cube visits, and its refusal if it has one.
fn visits(dimension: usize, zooms: usize) -> Result<(Vec<Vec<f64>>, Option<Error>)> {
    let visited = Mutex::new(Vec::new());
    let hill = from_fn(dimension, |x| {
        visited.lock().expect("no call panics").push(x.to_vec());
        -x.iter().map(|x| (x - 0.63).powi(2)).sum::<f64>()
    });
    let search = Search::from(vec![0.5; dimension])
        .within(Bounds::cube(dimension, 0.0, 1.0)?)
        .max_iterations(zooms);
    let refusal = Grid::default().maximize(&hill, &search).err();
    drop(hill);
    Ok((visited.into_inner()?, refusal))
}

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let (five_zooms, _) = visits(2, 5)?;
    let counted = (1..=4)
        .map(|dimension| Ok(visits(dimension, 1)?.0.len()))
        .collect::<Result<Vec<_>>>()?;
    found.check("2 parameters, one zoom", counted[1], Printed("121"));
    found.check("2 parameters, five zooms", five_zooms.len(), Printed("605"));
    found.check("3 parameters, one zoom", counted[2], Printed("1331"));

    let unlimited = Grid {
        limit: u64::MAX,
        ..Grid::default()
    };
    let needed = (1..=10)
        .map(|dimension| Ok(unlimited.size(dimension)?))
        .collect::<Result<Vec<_>>>()?;
    let (visited, Some(refusal)) = visits(10, 1)? else {
        return Err("a grid in ten dimensions was not refused".into());
    };
    found.check("10 parameters, needed", needed[9], Printed("25937424601"));
    found.check(
        "10 parameters, made before refusing",
        visited.len(),
        Theory(0.0),
    );

    let mut table =
        Table::new(["Parameters", "Needed", "Counted"]).title("Evaluations in one zoom");
    for (index, &needed) in needed.iter().enumerate() {
        table.row([
            (index + 1).into(),
            needed.into(),
            counted.get(index).copied().into(),
        ]);
    }
    table.footnote(format!("The refusal reads: {refusal}."));
    found.table("evaluations", table);

    let zooms = (1..=2)
        .zip(five_zooms.chunks(counted[1]))
        .map(|(zoom, points)| {
            Layer::points(points.iter().map(|x| x[0]), points.iter().map(|x| x[1]))
                .label(format!("Zoom {zoom}"))
        });
    let growth = Layer::path(
        (1..=10).map(f64::from),
        needed.iter().map(|&count| count as f64),
    );
    let limit = Layer::horizontal(Grid::default().limit as f64).label("The limit");
    let panels = [
        Panel::new("First parameter", "Second parameter").layers(zooms),
        Panel::new("Parameters", Axis::new("Evaluations in one zoom").log())
            .layers([limit, growth]),
    ];
    found.figure(
        "cost",
        Figure::grid(panels, 2),
        "The points visited in the first two zooms, and the growth of their number.",
    );
    Ok(found)
}
