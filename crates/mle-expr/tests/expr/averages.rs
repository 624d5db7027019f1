//! Averages against the same sums written out.

use mle_expr::{Expr, Graph, Input, evaluate};

fn integrand<'g>(u: &[Expr<'g>], x: &[Expr<'g>]) -> Expr<'g> {
    let inner = (u[0] * x[0].pnorm()).qnorm();
    (x[1] - x[2] * inner).pnorm() * (u[1] * x[0]).exp()
}

#[test]
fn an_average_and_its_derivatives_equal_the_sum_written_out() {
    let graph = Graph::new();
    let (a, b) = (graph.input(0), graph.input(1));
    let points = [vec![0.1, 0.45, 0.8], vec![0.7, 0.2, 0.5]];
    // The arguments depend on each other, and the last is the same in every row.
    let arguments = [a * b, (a * b).sin() + a, b.exp()];
    let term = |i: usize| integrand(&[0, 1].map(|k| graph.constant(points[k][i])), &arguments);
    let coordinates = graph.coordinates(points.to_vec());
    let means = [
        integrand(&coordinates, &arguments).average(),
        integrand(&coordinates, &arguments.map(Expr::intermediate)).average(),
        graph.sum((0..3).map(term)) / 3.0,
    ];
    let [plain, split, written] = means.map(|mean| {
        let mut outputs = vec![mean.ln() * a];
        for by in [b, a, a] {
            let last = outputs[outputs.len() - 1];
            outputs.extend([last.derivative(a), last.derivative(b), last.derivative(by)]);
        }
        let column: Vec<_> = (0..300).map(|row| 0.01 * f64::from(row) - 1.5).collect();
        let inputs = [Input::Column(&column), Input::Scalar(0.4)];
        let mut values = evaluate(&outputs, &inputs, column.len()).concat();
        values.push(mean.at(&[0.3, -0.2]));
        values
    });
    for (looped, written) in [plain, split].concat().into_iter().zip(written.repeat(2)) {
        assert!(
            (looped - written).abs() < 1e-11,
            "{looped} against {written}"
        );
    }
}

#[test]
fn a_gradient_in_reverse_equals_that_of_the_sum_written_out() {
    let graph = Graph::new();
    let (a, b) = (graph.input(0), graph.input(1));
    let points = [vec![0.1, 0.45, 0.8], vec![0.7, 0.2, 0.5]];
    let arguments = [a * b, (a * b).sin() + a, b.exp()];
    let term = |i: usize| integrand(&[0, 1].map(|k| graph.constant(points[k][i])), &arguments);
    let looped = integrand(&graph.coordinates(points.to_vec()), &arguments).average();
    let written = graph.sum((0..3).map(term)) / 3.0;
    let gradient = (looped.ln() * a).gradient_in_reverse(&[a, b]);
    for (slope, by) in gradient.into_iter().zip([a, b]) {
        for point in [[0.3, -0.2], [-1.1, 0.4]] {
            let expected = (written.ln() * a).derivative(by).at(&point);
            let found = slope.at(&point);
            assert!(
                (found - expected).abs() < 1e-12,
                "{found} against {expected}"
            );
        }
    }
}
