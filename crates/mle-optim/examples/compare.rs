//! Every method on one smooth ridge and one field of many peaks, both of height 0.
//!
//! Run with `cargo run -p mle-optim --example compare`.

use std::f64::consts::TAU;

use mle_optim::{Bounds, Error, Method, Objective, Search, from_fn};

fn main() -> Result<(), Error> {
    let ridge = from_fn(2, |x| {
        -100.0 * (x[1] - x[0] * x[0]).powi(2) - (1.0 - x[0]).powi(2)
    });
    let ripple = |x: f64| 10.0 * ((TAU * x).cos() - 1.0) - x * x;
    let peaks = from_fn(2, |x| ripple(x[0] - 1.3) + ripple(x[1] + 2.1));
    let search = Search::from(vec![-1.6, 1.0])
        .within(Bounds::cube(2, -5.0, 5.0)?)
        .seed(1);

    let problems: [(&str, &dyn Objective); 2] = [("Rosenbrock", &ridge), ("Rastrigin", &peaks)];
    for (name, objective) in problems {
        println!("\n{name:<12} {:>9} {:>12}", "value", "evaluations");
        // BHHH needs a sum of terms, which a bare closure is not.
        for method in Method::ALL
            .into_iter()
            .filter(|&method| method != Method::Bhhh)
        {
            let outcome = method.optimizer().maximize(objective, &search)?;
            let evaluations = outcome.evaluations.total();
            println!(
                "{method:<12} {:>9.1e} {evaluations:>12}  {}",
                outcome.value, outcome.stop
            );
        }
    }
    Ok(())
}
