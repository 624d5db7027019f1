//! The log of the bivariate normal distribution function.

use mle_expr::{Graph, Input, InstructionSet, Syntax, evaluate};

/// `tools/bivariate.py` makes the table.
#[test]
fn agrees_with_mpmath_in_every_tail() {
    let lines = include_str!("bivariate.csv").lines().skip(1);
    let rows = Vec::from_iter(
        lines.map(|line| Vec::from_iter(line.split(',').map(|own| own.parse::<f64>().unwrap()))),
    );
    let columns = [0, 1, 2].map(|own| Vec::from_iter(rows.iter().map(|row| row[own])));
    let graph = Graph::new();
    let [h, k, atanh] = [0, 1, 2].map(|own| graph.input(own));
    let log = h.log_pbinorm(k, atanh);
    let outputs = [
        log,
        log.derivative(h),
        log.derivative(k),
        log.derivative(atanh),
    ];
    for set in InstructionSet::available() {
        let inputs = columns.each_ref().map(Input::from);
        let ours = set.install(|| evaluate(&outputs, &inputs, rows.len()));
        for (index, row) in rows.iter().enumerate() {
            // A derivative is the exponential of a difference of logs, and has their absolute error.
            let allowed = 2e-13 * (1.0 + row[3].abs());
            for (part, truth) in row[3..].iter().enumerate() {
                let scale = if part == 0 { 1.0 } else { 1.0 + truth.abs() };
                let ours = ours[part][index];
                assert!(
                    (ours - truth).abs() <= allowed * scale,
                    "{ours} for part {part} of {row:?}"
                );
            }
        }
    }
}

#[test]
fn the_four_quadrants_total_one() {
    let graph = Graph::new();
    let [h, k, atanh] = [0, 1, 2].map(|own| graph.input(own));
    let signs = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)];
    let total = graph.sum(signs.map(|(a, b)| (a * h).log_pbinorm(b * k, a * b * atanh).exp()));
    let spread = |step: f64, size: f64| {
        Vec::from_iter((0..5000).map(|own| size * (f64::from(own) * step).sin().powi(3)))
    };
    let columns = [spread(1.0, 9.0), spread(2.3, 9.0), spread(0.77, 12.0)];
    let totals = evaluate(&[total], &columns.each_ref().map(Input::from), 5000).remove(0);
    assert!(totals.iter().all(|own| (own - 1.0).abs() < 1e-14));
}

#[test]
fn a_text_keeps_the_tail_and_allows_open_bounds() {
    let at = |text: &str| {
        let graph = Graph::new();
        Syntax::parse(text)
            .unwrap()
            .to_expr(&graph, &mut |_| None)
            .unwrap()
            .at(&[])
    };
    let near = |a: &str, b: &str| assert!((at(a) / at(b) - 1.0).abs() < 1e-13, "{a}: {}", at(a));
    near("log(pbinorm(-50, -50, 0))", "2 * log_pnorm(-50)");
    near("log_pbinorm(1 / 0, -3, 0.5)", "log_pnorm(-3)");
    near("pbinorm(0.3, 1, 1)", "pnorm(0.3)");
    near("pbinorm(0.3, 1, -1)", "pnorm(0.3) - pnorm(-1)");
    assert!(at("pbinorm(0, 0, 1.5)").is_nan());
}

#[test]
fn a_bound_that_stands_for_infinity_has_its_own_tail() {
    let graph = Graph::new();
    let [h, k, atanh] = [0, 1, 2].map(|own| graph.input(own));
    for far in [-1e8, -1e12, -1e30_f64] {
        // With a positive correlation the other bound is then certain to be met.
        let log = h.log_pbinorm(k, atanh).at(&[far, 0.6, 0.3]);
        assert!(
            (log / (-0.5 * far * far) - 1.0).abs() < 1e-9,
            "{log} at {far}"
        );
    }
}
