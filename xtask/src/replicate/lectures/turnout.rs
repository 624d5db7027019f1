//! One binomial rate: by formula, by Newton's method, on a grid and by gradient ascent.

use mle_dist::Order;
use mle_infer::{Column, Fit, Level, Model, Scores, Table, Uncertainty, Weighting};
use mle_optim::{Bounds, GradientAscent, Grid, Optimizer, Search, with_gradient};
use mle_report::{Axis, Cell, Colour, Figure, Layer, Panel};

use crate::replicate::check::Expected::{Below, Printed, PrintedWithin, TheoryWithin};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "Every registered voter in Washington's 2004 race for governor is taken to vote with one \
     probability, π. Its estimate has a formula, votes over voters, so the numerical searches \
     have a known answer to find. The variance is the inverse of the information.",
    "The 39 county rows are not published with the notes. Only their totals matter to this model, \
     and those follow from the printed results: 2,805,913 votes from 3,508,208 voters. The totals \
     are used here, and no counties are invented. The notes' 0.799 for the grid is read as cut \
     off after three decimals, since the maximum itself would round to 0.800.",
];

const VOTES: f64 = 2_805_913.0;
const VOTERS: f64 = 3_508_208.0;

/// The fit to an electorate `times` as large.
fn fit(times: f64) -> Result<Fit> {
    let people = vec![times * VOTES, times * (VOTERS - VOTES)];
    let table = Table::new(vec![
        Column::numbers("voted", vec![1.0, 0.0]),
        Column::numbers("people", people),
    ])?;
    let model = Model::custom("voted*log(p) + (1 - voted)*log(1 - p)")
        .equation("p ~ 1")
        .weights(Weighting::Frequency, "people")
        .estimated(|how| how.start("[p](Intercept) = 0.5"));
    Ok(model.fit(table)?)
}

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let fit = fit(1.0)?;
    let rate = Uncertainty::new(fit.values()[0], fit.std_error(0), Level::default());
    let information = Scores::at(&fit.likelihood()?, fit.values())?.observed_information();
    found.check("π by the formula", VOTES / VOTERS, Printed("0.7998137511"));
    found.check(
        "π by Newton's method",
        fit.values()[0],
        Printed("0.7998137511"),
    );
    found.check("Information", information[(0, 0)], Printed("21911001"));
    found.check("Variance", fit.vcov()[(0, 0)], Printed("4.56e-8"));
    found.check("Standard error", rate.std_error, Printed("0.0002136"));
    found.check("95% interval, from", rate.conf_low, Printed("0.7994"));
    found.check("95% interval, to", rate.conf_high, Printed("0.8002"));
    search(&mut found, &fit)?;
    approximate(&mut found, &fit)?;
    Ok(found)
}

fn search(found: &mut Findings, fit: &Fit) -> Result<()> {
    let likelihood = fit.likelihood()?;
    let objective = with_gradient(1, |rate, gradient| {
        let totals = likelihood.evaluate(rate, Order::Gradient);
        gradient.copy_from_slice(&totals.gradient);
        totals.value
    });
    let search = Search::from(vec![0.1])
        .within(Bounds::cube(1, 0.0, 1.0)?)
        .record_path(true);
    let grid = Grid::default().maximize(&objective, &search.clone().max_iterations(5))?;
    let rate = Some(0.025 / VOTERS);
    let ascent = GradientAscent { rate }.maximize(&objective, &search)?;
    found.check(
        "π after five zooms",
        grid.point[0],
        PrintedWithin("0.799", 0.001),
    );
    found
        .check(
            "π by gradient ascent",
            ascent.point[0],
            PrintedWithin("0.7998137511", 1e-6),
        )
        .unstable();

    let mut table = mle_report::Table::new(["Step", "π", "Log-likelihood"])
        .title("The searches")
        .section_name("method");
    let early = ascent.path.iter().take(5).chain(ascent.path.last());
    for (method, steps) in [
        ("Grid of 11 points", Vec::from_iter(&grid.path)),
        ("Gradient ascent", early.collect()),
    ] {
        table.section(method);
        for step in steps {
            table.row([
                step.iteration.into(),
                Cell::Fixed(step.point[0], 6),
                Cell::Fixed(step.value, 2),
            ]);
        }
    }
    found.table("searches", table);

    let millions = |rate: f64| likelihood.evaluate(&[rate], Order::Value).value / 1e6;
    let panel = |title, rates: Vec<f64>, mark: fn(Vec<f64>, Vec<f64>) -> Layer| {
        let heights = rates.iter().copied().map(millions).collect();
        Panel::new("π", "Log-likelihood (millions)")
            .title(title)
            .layer(Layer::curve(0.07, 0.99, millions).colour(Colour::Grey))
            .layer(mark(rates, heights).colour(Colour::Vermilion))
    };
    let nodes = (1..10).map(|node| f64::from(node) / 10.0).collect();
    let path = ascent.path.iter().map(|step| step.point[0]).collect();
    let panels = [
        panel("The first grid", nodes, Layer::points),
        panel("Gradient ascent from 0.1", path, Layer::path),
    ];
    found.figure(
        "searches",
        Figure::grid(panels, 2),
        "The grid's ends, 0 and 1, have no likelihood; each zoom lays a new grid between the \
         neighbours of the best point. Gradient ascent shortens its steps as the slope flattens.",
    );
    Ok(())
}

/// The log-likelihood beside the parabola that a Normal distribution would have.
fn approximate(found: &mut Findings, actual: &Fit) -> Result<()> {
    let larger = fit(10.0)?;
    let (mut panels, mut gaps) = (Vec::new(), Vec::new());
    for (title, fit, reach) in [
        ("From afar", actual, 0.19),
        ("Near the peak", actual, 6e-4),
        ("Ten times the data", &larger, 6e-4),
    ] {
        let (likelihood, peak, error) = (fit.likelihood()?, fit.values()[0], fit.std_error(0));
        let height = |rate| likelihood.evaluate(&[rate], Order::Value).value;
        let top = height(peak);
        let parabola = |rate: f64| -0.5 * ((rate - peak) / error).powi(2);
        gaps.push((height(peak + 2.0 * error) - top - parabola(peak + 2.0 * error)).abs());

        let (low, high) = (peak - reach, peak + reach);
        let floor = (reach < 0.01).then_some(-4.0);
        let layers = [
            Layer::curve(low, high, |rate| height(rate) - top).label("Log-likelihood"),
            Layer::curve(low, high, parabola).label("Normal approximation"),
        ];
        let vertical = Axis::new("Relative log-likelihood").limits(floor, None);
        panels.push(Panel::new("π", vertical).title(title).layers(layers));
    }
    found.check("Gap from the parabola at 2 s.e.", gaps[1], Below(0.01));
    found.check(
        "Data × 10: gap shrinks by",
        gaps[1] / gaps[2],
        TheoryWithin(10_f64.sqrt(), 0.01),
    );
    found.check(
        "Data × 10: s.e. shrinks by",
        actual.std_error(0) / larger.std_error(0),
        TheoryWithin(10_f64.sqrt(), 1e-9),
    );
    found.figure(
        "approximation",
        Figure::grid(panels, 3),
        "The approximation fails far from the peak, but not where an interval is read. More data \
         make the peak sharper.",
    );
    Ok(())
}
