//! What every family must do. A family is tested by being in `families::all()`.

use mle_dist::{Expr, Family, Graph, Observation, Order, Point, Role, Row, families, stream};
use mle_expr::{Input, evaluate};
use rand::RngExt;

use crate::trial::{Trial, first, trials};

#[track_caller]
fn assert_near(ours: f64, truth: f64, tolerance: f64, what: impl std::fmt::Display) {
    assert!(
        (ours - truth).abs() <= tolerance * (1.0 + truth.abs()),
        "{what}: {ours} against {truth}"
    );
}

/// The values of some expressions for each of several observations of one row.
fn values(
    at: &Point<'_>,
    observations: &[Observation],
    outputs: impl for<'g> FnOnce(&Row<'g>) -> Vec<Expr<'g>>,
) -> Vec<Vec<f64>> {
    let column = |role| {
        observations
            .iter()
            .map(|seen| seen.column(role).or(at.column(role)).unwrap())
            .collect()
    };
    let (graph, columns): (_, Vec<Vec<f64>>) =
        (Graph::new(), at.shape.roles.iter().map(column).collect());
    let predictors = at.all_predictors.iter().map(|&value| Input::Scalar(value));
    let inputs: Vec<_> = predictors
        .chain(columns.iter().map(|values| Input::Column(values)))
        .collect();
    evaluate(
        &outputs(&Row::new(&graph, at.shape, at.all_predictors.len())),
        &inputs,
        observations.len(),
    )
}

/// The log-density, then its first derivatives, then its second by rows.
pub fn expansion<'g>(family: &dyn Family, row: &Row<'g>) -> Vec<Expr<'g>> {
    let by_each = |f: Expr<'g>| row.all_predictors().iter().map(move |&by| f.derivative(by));
    let value = family.log_density(row);
    [value]
        .into_iter()
        .chain(by_each(value))
        .chain(by_each(value).flat_map(by_each))
        .collect()
}

/// The mean of the response itself, or one of the family's quantities, if it exists.
fn quantity(family: &dyn Family, at: &Point<'_>, name: &str) -> Option<f64> {
    let found = values(at, &[f64::NAN.into()], |row| {
        let named = |name| {
            family
                .quantities(row)
                .iter()
                .find(|quantity| quantity.name == name)
                .map(|q| q.value)
        };
        let mean = || named("count").or(family.mean(row));
        (if name == "mean" { mean() } else { named(name) })
            .into_iter()
            .collect()
    });
    found
        .first()
        .map(|values| values[0])
        .filter(|value| !value.is_nan())
}

/// A simulated probability is only near the true one.
fn accuracy(trial: &Trial, exact: f64) -> f64 {
    if trial.family.is_simulated() {
        0.02
    } else {
        exact
    }
}

#[test]
fn derivatives_match_finite_differences() {
    const STEP: f64 = 1e-5;
    for trial in trials() {
        let (likelihood, (_, truth)) = (trial.data(&first(40)).build().unwrap(), trial.truth(&[0]));
        let exact = likelihood.evaluate(&truth, Order::Hessian);
        for j in 0..truth.len() {
            let [up, down] = [STEP, -STEP].map(|step| {
                let mut moved = truth.clone();
                moved[j] += step;
                likelihood.evaluate(&moved, Order::Gradient)
            });
            assert_near(
                exact.gradient[j],
                (up.value - down.value) / (2.0 * STEP),
                1e-6,
                &trial,
            );
            for i in 0..truth.len() {
                assert_near(
                    exact.hessian[(i, j)],
                    (up.gradient[i] - down.gradient[i]) / (2.0 * STEP),
                    1e-6,
                    &trial,
                );
            }
        }
    }
}

#[test]
fn frequency_weights_equal_repeated_rows() {
    for trial in trials() {
        let (rows, (_, truth)) = (first(30), trial.truth(&[0]));
        let weights: Vec<_> = rows.iter().map(|row| (row % 4) as f64).collect();
        let repeated: Vec<_> = rows.iter().flat_map(|&row| vec![row; row % 4]).collect();
        let [weighted, repeated] = [trial.data(&rows).weights(weights), trial.data(&repeated)]
            .map(|builder| builder.build().unwrap().evaluate(&truth, Order::Hessian));
        assert_near(weighted.value, repeated.value, 1e-12, &trial);
        for j in 0..truth.len() {
            assert_near(weighted.gradient[j], repeated.gradient[j], 1e-12, &trial);
            assert_near(
                (weighted.hessian.col(j) - repeated.hessian.col(j)).norm_max(),
                0.0,
                1e-11,
                &trial,
            );
        }
    }
}

/// The weights come from the law and the scores from the log-density, so these identities hold
/// only if the two describe one distribution.
#[test]
fn probabilities_total_one_and_scores_have_the_information_as_their_variance() {
    for trial in trials() {
        trial.each_point(&first(6), |_, at| {
            let Some(possibilities) = trial.family.possibilities(at) else {
                let is_outcome = |role: &Role| *role != Role::Response && role.is_outcome();
                return assert!(at.shape.roles.iter().any(is_outcome), "{trial}");
            };
            let (observations, weights): (Vec<_>, Vec<_>) = possibilities.into_iter().unzip();
            let parts = values(at, &observations, |row| expansion(&*trial.family, row));
            let expected = |f: &dyn Fn(usize) -> f64| {
                (0..weights.len())
                    .map(|node| weights[node] * f(node))
                    .sum::<f64>()
            };
            let (count, tolerance) = (at.all_predictors.len(), accuracy(&trial, 1e-8));
            assert_near(expected(&|_| 1.0), 1.0, 1e-10, &trial);
            for a in 0..count {
                assert_near(expected(&|node| parts[1 + a][node]), 0.0, tolerance, &trial);
                for b in 0..count {
                    let curvature = expected(&|node| -parts[1 + count * (1 + a) + b][node]);
                    assert_near(
                        expected(&|node| parts[1 + a][node] * parts[1 + b][node]),
                        curvature,
                        tolerance,
                        &trial,
                    );
                }
            }
        });
    }
}

#[test]
fn the_density_is_the_jump_or_the_slope_of_the_cdf() {
    // These densities are joint with another outcome, or conditional on entry; reference values cover them.
    for trial in trials().iter().filter(|trial| {
        !(trial.roles.iter()).any(|role| role.has_formula() || *role == Role::Entry)
    }) {
        trial.each_point(&first(8), |row, at| {
            let (law, drawn) = (
                trial.family.law(at).unwrap(),
                trial.family.draw(at, &mut stream(3, row as u64)).unwrap(),
            );
            let y = drawn.response;
            let step = 1e-5 * (law.quantile(law.cdf(y) * 0.999) - y).abs().min(1e-3) / 1e-3;
            let truth = match law.cdf(y) - law.below(y) {
                0.0 => (law.cdf(y + step) - law.cdf(y - step)) / (2.0 * step),
                jump => jump,
            };
            let density = values(at, &[drawn], |row| {
                vec![trial.family.log_density(row).exp()]
            })[0][0];
            assert_near(
                density,
                truth,
                accuracy(trial, 1e-6),
                format!("{trial} at {y}"),
            );
        });
    }
}

#[test]
fn means_variances_and_quantiles_are_those_of_the_law() {
    for trial in trials()
        .iter()
        .filter(|trial| trial.truth(&[0]).0.shape().outcomes.is_empty())
    {
        trial.each_point(&first(8), |_, at| {
            let (family, law) = (&*trial.family, trial.family.law(at).unwrap());
            for p in [1e-6, 0.03, 0.5, 0.8, 0.999] {
                let y = law.quantile(p);
                assert!(
                    law.below(y) - 1e-9 <= p && p <= law.cdf(y) + 1e-9,
                    "{trial}: {y} at {p}"
                );
            }
            if let Some(median) = quantity(family, at, "median") {
                assert_near(median, law.quantile(0.5), 1e-9, trial);
            }
            // A moment that barely exists lies too far out for a quadrature, as its last nodes show.
            let nodes = law.nodes();
            let check = |name, f: &dyn Fn(f64) -> f64| {
                let (last, weight) = nodes[nodes.len() - 1];
                let settled = weight > 1e-10 || (weight * f(last)).abs() < 1e-8;
                if let Some(ours) = quantity(family, at, name).filter(|_| settled) {
                    assert_near(
                        ours,
                        nodes.iter().map(|&(y, weight)| weight * f(y)).sum(),
                        1e-7,
                        format!("{name} of {trial}"),
                    );
                }
            };
            check("mean", &|y| y);
            let mean = quantity(family, at, "mean").unwrap_or(f64::NAN);
            check("variance", &|y| (y - mean).powi(2));
        });
    }
}

#[test]
fn draws_follow_the_law() {
    const DRAWS: usize = 4000;
    for trial in trials() {
        trial.each_point(&first(2), |row, at| {
            let (family, mut rng) = (&*trial.family, stream(5, row as u64));
            let law = family.law(at).unwrap();
            let draws: Vec<_> = (0..DRAWS).map(|_| law.draw(&mut rng)).collect();
            for cut in [0.1, 0.5, 0.9].map(|p| law.quantile(p)) {
                let share = draws.iter().filter(|&&y| y <= cut).count() as f64 / DRAWS as f64;
                assert!(
                    (share - law.cdf(cut)).abs() < 0.03,
                    "{trial}: {share} up to {cut}"
                );
            }
            if let Some((mean, variance)) =
                quantity(family, at, "mean").zip(quantity(family, at, "variance"))
            {
                let error = draws.iter().sum::<f64>() / DRAWS as f64 - mean;
                assert!(
                    error.abs() < 4.5 * (variance / DRAWS as f64).sqrt(),
                    "{trial}: off by {error}"
                );
            }
        });
    }
}

#[test]
fn observed_rows_fall_uniformly_in_their_distributions() {
    for trial in trials().iter().filter(|trial| !trial.family.is_simulated()) {
        let (rows, mut places, mut rng) = (first(1500), Vec::new(), stream(9, 0));
        let sample = trial.data(&rows).sample().unwrap();
        trial.each_point(&rows, |row, at| {
            let columns: Vec<_> = at
                .shape
                .roles
                .iter()
                .map(|role| sample.column(role).unwrap().at(row))
                .collect();
            let range = trial.family.probability_range(&Point {
                columns: &columns,
                ..*at
            });
            places.extend(range.map(|[low, high]| low + (high - low) * rng.random::<f64>()));
        });
        places.sort_by(f64::total_cmp);
        let count = places.len() as f64;
        let gaps = places
            .iter()
            .enumerate()
            .map(|(rank, place)| (place - rank as f64 / count).abs());
        // Kolmogorov's statistic passes 2 once in 1,500 samples.
        assert!(
            count > 500.0 && gaps.fold(0.0, f64::max) * count.sqrt() < 2.0,
            "{trial}"
        );
    }
}

#[test]
fn a_family_at_its_limit_is_the_family_that_it_contains() {
    for trial in trials().iter().filter(|trial| !trial.family.is_nested()) {
        for case in trial.family.special_cases() {
            let inner = families::by_name(case.family).unwrap();
            trial.each_point(&first(6), |row, at| {
                let (mut shape, outer) = (at.shape.clone(), trial.family.equations(at.shape));
                shape.parts = 1;
                let own = inner.equations(&shape);
                let position = |name: &str| {
                    own.iter()
                        .position(|equation| equation.name == name)
                        .unwrap()
                };
                let inside = Point {
                    shape: &shape,
                    all_predictors: &at.all_predictors[..own.len()],
                    ..*at
                };
                let drawn = [inner.draw(&inside, &mut stream(4, row as u64)).unwrap()];
                let truth = values(&inside, &drawn, |row| expansion(&*inner, row));
                for far in [45.0, 700.0, 1e6] {
                    let predictors =
                        outer
                            .iter()
                            .map(|equation| match case.value_of(&equation.name) {
                                Some(value) => value.clamp(-far, far),
                                None => {
                                    let (theirs, multiple) = case.source_of(&equation.name);
                                    multiple * inside.all_predictors[position(theirs)]
                                }
                            });
                    let limit = Point {
                        all_predictors: &predictors.collect::<Vec<_>>(),
                        ..*at
                    };
                    let (ours, what) = (
                        values(&limit, &drawn, |row| expansion(&*trial.family, row)),
                        format!("{trial} at {far}"),
                    );
                    assert!(
                        ours.iter().all(|part| part[0].is_finite()),
                        "{what}: {ours:?}"
                    );
                    // The value, and its slope and curvature in the mean.
                    for (our, their) in [(0, 0), (1, 1), (1 + outer.len(), 1 + own.len())] {
                        let sign = if our == 1 {
                            case.source_of("mean").1
                        } else {
                            1.0
                        };
                        assert_near(sign * ours[our][0], truth[their][0], 1e-12, &what);
                    }
                    let [ours, truth] =
                        [trial.family.law(&limit), inner.law(&inside)].map(Option::unwrap);
                    assert_near(
                        ours.cdf(drawn[0].response),
                        truth.cdf(drawn[0].response),
                        1e-11,
                        &what,
                    );
                }
            });
        }
    }
}

/// Separation sends a predictor to infinity in rows whose log-density then has a limit.
#[test]
fn a_log_density_that_levels_off_stays_finite_however_far_out() {
    for trial in trials().iter().filter(|trial| !trial.family.is_simulated()) {
        let rows = first(12);
        let sample = trial.data(&rows).sample().unwrap();
        let equations = trial.family.equations(sample.shape());
        // Equations with a natural scale are spreads and shapes, whose limits are tested above.
        let locations = (0..sample.predictors()).filter(|&predictor| {
            let equation = &equations[sample.equation_of(predictor)];
            equation.natural.is_none()
                && (predictor == 0 || sample.intercept_of(predictor).is_some())
        });
        for (predictor, side) in
            locations.flat_map(|predictor| [(predictor, 1.0), (predictor, -1.0)])
        {
            trial.each_point(&rows, |row, at| {
                let columns: Vec<_> = at
                    .shape
                    .roles
                    .iter()
                    .map(|role| sample.column(role).unwrap().at(row))
                    .collect();
                let [near, farther, farthest] = [150.0, 200.0, 1e6].map(|distance| {
                    let mut moved = at.all_predictors.to_vec();
                    moved[predictor] = side * distance;
                    let at = Point {
                        all_predictors: &moved,
                        columns: &columns,
                        ..*at
                    };
                    values(&at, &[columns[0].into()], |row| {
                        expansion(&*trial.family, row)
                    })
                    .concat()
                });
                if (near[0] - farther[0]).abs() < 1e-11 {
                    let what = format!(
                        "{trial}, predictor {predictor} to {side} with {columns:?}: {farthest:?}"
                    );
                    assert!(farthest.iter().all(|part| part.is_finite()), "{what}");
                    assert_near(farthest[0], near[0], 1e-10, &what);
                    assert_near(farthest[1 + predictor], 0.0, 1e-10, &what);
                }
            });
        }
    }
}
