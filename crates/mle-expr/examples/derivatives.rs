//! A Gumbel log-density and its first two derivatives in the location, at three observations.

use mle_expr::{Graph, Input, evaluate};

fn main() {
    let graph = Graph::new();
    let (y, location) = (graph.input(0), graph.input(1));
    let log_density = -(y - location) - (location - y).exp();
    let score = log_density.derivative(location);

    let observed = [-1.0, 0.5, 3.0];
    let inputs = [Input::Column(&observed), Input::Scalar(0.5)];
    let results = evaluate(
        &[log_density, score, score.derivative(location)],
        &inputs,
        observed.len(),
    );
    for (name, values) in ["log-density", "score", "curvature"].iter().zip(results) {
        println!("{name:12} {values:8.4?}");
    }
}
