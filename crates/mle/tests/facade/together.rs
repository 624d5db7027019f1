//! Types of one crate at work in another.

use mle::families::Poisson;
use mle::optim::{Newton, Optimizer, Search, from_fn};
use mle::{Column, Distribution, Effects, Estimator, Function, Level, Model, Study, Table, stream};

#[test]
fn a_distribution_draws_the_data_of_a_study_of_a_closure() {
    let truth = Distribution::exponential(2.0).unwrap();
    let results = Study::new(|rows, rng| truth.draws(rows, rng).unwrap())
        .estimator("ML", |waits| {
            let model = Function::sum_over(["rate"], waits, |at, t| at[0].ln() - at[0] * t);
            Ok(Estimator::new().maximize(&model.starting_at([1.0]))?)
        })
        .truth("rate", 2.0)
        .sizes([5])
        .replicates(300)
        .run()
        .unwrap();
    // The estimate's mean is n / (n - 1) times the rate.
    let rate = results.of("ML", "rate", 5).unwrap();
    assert!(
        rate.used == 300 && rate.bias.unwrap().agrees_with(0.5),
        "{results}"
    );
}

#[test]
fn a_distribution_can_be_an_objective() {
    let gamma = Distribution::gamma(3.0, 4.0).unwrap();
    let density = from_fn(1, move |x| gamma.log_density(x[0]));
    let mode = Newton::default()
        .maximize(&density, &Search::from(vec![2.0]))
        .unwrap();
    assert!((mode.point[0] - 0.5).abs() < 1e-7, "{mode}");

    let sample = Distribution::poisson(3.0)
        .unwrap()
        .draws(50, &mut stream(1, 0))
        .unwrap();
    let loglik = from_fn(1, |at| {
        Distribution::poisson(at[0]).map_or(f64::NAN, |own| own.log_likelihood(&sample))
    });
    let top = Newton::default()
        .maximize(&loglik, &Search::from(vec![1.0]))
        .unwrap();
    assert!(
        (top.point[0] - sample.iter().sum::<f64>() / 50.0).abs() < 1e-7,
        "{top}"
    );
}

#[test]
fn results_print_and_serialise_their_numbers() {
    let table = Table::new(vec![
        Column::numbers("y", vec![1.0, 3.0, 2.0, 5.0, 7.0, 6.0]),
        Column::numbers("x", vec![0.0, 0.0, 0.0, 1.0, 1.0, 1.0]),
    ]);
    let table = table.unwrap();
    let fit = Model::new(Poisson, "y ~ x").fit(&table).unwrap();
    // The means are 2 and 6, and the log of their ratio has variance 1/6 + 1/18.
    for (text, expected) in [
        (fit.test("x = 0").unwrap().to_string(), "5.431270"),
        (
            fit.derive("x/2", Level::default()).unwrap().to_string(),
            "0.549306       0.235702",
        ),
        (
            fit.profile(&["x"], Level::default()).unwrap().to_string(),
            "1.098612       0.471405",
        ),
        (Effects::of(&fit).run().unwrap().to_string(), "1.632993"),
        (
            serde_json::to_string(&fit).unwrap(),
            "\"estimate\":1.098612",
        ),
    ] {
        assert!(text.contains(expected), "{text}");
    }

    let custom = Model::custom("dpois(y, exp(mu), log = TRUE)").equation("mu ~ x");
    let custom = custom.fit(&table).unwrap();
    assert!((custom.loglik().unwrap() - fit.loglik().unwrap()).abs() < 1e-12);
    assert!((custom.std_error(1) - fit.std_error(1)).abs() < 1e-7);
}
