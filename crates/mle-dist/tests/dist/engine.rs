//! Passes against sums written out row by row over a dense matrix.

use mle_dist::families::{Logit, Normal};
use mle_dist::{Combination, Design, Error, Likelihood, Order};
use mle_expr::InstructionSet;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

/// A design with every kind of term, and the same columns written out densely.
fn mixed_design(rng: &mut Pcg64, rows: usize, numeric: usize) -> (Design<'static>, Vec<Vec<f64>>) {
    let numbers = |rng: &mut Pcg64| {
        (0..rows)
            .map(|_| rng.random_range(-1.0..1.0))
            .collect::<Vec<f64>>()
    };
    let (mut design, mut dense) = (Design::intercept(), vec![vec![1.0; rows]]);
    for (width, sloped) in [(2, false), (6, false), (3, true), (7, true)] {
        let codes: Vec<u32> = (0..rows).map(|_| rng.random_range(0..=width)).collect();
        let slopes = if sloped {
            numbers(rng)
        } else {
            vec![1.0; rows]
        };
        dense.extend((0..width).map(|level| {
            codes
                .iter()
                .zip(&slopes)
                .map(|(&code, x)| f64::from(code == level) * x)
                .collect()
        }));
        design = design.factor(
            (0..width).map(|level| level.to_string()),
            codes,
            sloped.then(|| slopes.into()),
        );
    }
    for _ in 0..numeric {
        dense.push(numbers(rng));
        design = design.column("x", dense[dense.len() - 1].clone());
    }
    (design, dense)
}

fn assert_close(ours: f64, truth: f64) {
    assert!(
        (ours - truth).abs() < 1e-10 * (1.0 + truth.abs()),
        "{ours} against {truth}"
    );
}

#[test]
fn a_heteroskedastic_normal_matches_its_textbook_derivatives() {
    let mut rng = Pcg64::seed_from_u64(1);
    for (rows, numeric, same_design) in [
        (1, 0, false),
        (7, 1, true),
        (256, 2, false),
        (601, 5, true),
        (5003, 3, false),
    ] {
        let (mean, x) = mixed_design(&mut rng, rows, numeric);
        let (variance, z) = if same_design {
            (mean.clone(), x.clone())
        } else {
            mixed_design(&mut rng, rows, 1)
        };
        let mut numbers = |count| {
            (0..count)
                .map(|_| rng.random_range(0.0..0.3))
                .collect::<Vec<f64>>()
        };
        let (y, weights, offset, theta) = (
            numbers(rows),
            numbers(rows),
            numbers(rows),
            numbers(x.len() + z.len()),
        );
        let columns: Vec<_> = x
            .iter()
            .map(|x| (0, x))
            .chain(z.iter().map(|z| (1, z)))
            .collect();

        let (mut value, mut gradient) = (0.0, vec![0.0; theta.len()]);
        let mut hessian = vec![gradient.clone(); theta.len()];
        let mut group_scores = vec![gradient.clone(); 3];
        for row in 0..rows {
            let mut eta = [offset[row], 0.0];
            columns
                .iter()
                .zip(&theta)
                .for_each(|((equation, column), theta)| eta[*equation] += column[row] * theta);
            let (residual, precision) = (y[row] - eta[0], (-eta[1]).exp());
            let square = residual * residual * precision;
            let first = [residual * precision, 0.5 * (square - 1.0)];
            let second = [-precision, -residual * precision, -0.5 * square];
            value += weights[row] * -0.5 * (std::f64::consts::TAU.ln() + eta[1] + square);
            for (i, (a, left)) in columns.iter().enumerate() {
                gradient[i] += weights[row] * first[*a] * left[row];
                group_scores[row % 3][i] += first[*a] * left[row];
                for (j, (b, right)) in columns.iter().enumerate() {
                    hessian[i][j] += weights[row] * second[a + b] * left[row] * right[row];
                }
            }
        }

        let model = Likelihood::of(Normal)
            .response(&y)
            .weights(&weights)
            .regressors(mean.offset(&offset))
            .regressors(variance);
        let likelihood = model.build().unwrap();
        for set in InstructionSet::available() {
            let totals = set.install(|| likelihood.evaluate(&theta, Order::Hessian));
            assert_close(totals.value, value);
            for (i, truth) in hessian.iter().enumerate() {
                assert_close(totals.gradient[i], gradient[i]);
                truth
                    .iter()
                    .enumerate()
                    .for_each(|(j, &truth)| assert_close(totals.hessian[(i, j)], truth));
            }
        }
        let groups: Vec<u32> = (0..rows as u32).map(|row| row % 3).collect();
        let sums =
            likelihood
                .sample()
                .group_sums(&likelihood.predictor_scores(&theta), &groups, 1..3);
        for (column, truth) in group_scores[1..].iter().enumerate() {
            truth
                .iter()
                .enumerate()
                .for_each(|(i, &truth)| assert_close(sums[(i, column)], truth));
        }
    }
}

#[test]
fn the_number_of_threads_changes_no_digit() {
    let mut rng = Pcg64::seed_from_u64(2);
    let (design, dense) = mixed_design(&mut rng, 70_001, 6);
    let y: Vec<f64> = dense[dense.len() - 1]
        .iter()
        .map(|x| f64::from(*x > rng.random_range(-1.0..1.0)))
        .collect();
    let likelihood = Likelihood::of(Logit)
        .response(&y)
        .regressors(design)
        .build()
        .unwrap();
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let totals = pool.install(|| likelihood.evaluate(&vec![0.1; dense.len()], Order::Hessian));
        (totals.value, totals.gradient, totals.hessian)
    };
    assert_eq!(on(1), on(3));
}

#[test]
fn a_rebased_sample_is_the_same_model_in_other_parameters() {
    let mut rng = Pcg64::seed_from_u64(3);
    let (design, dense) = mixed_design(&mut rng, 300, 2);
    let likelihood = Likelihood::of(Normal)
        .response(&dense[20])
        .regressors(design)
        .build()
        .unwrap();
    let count = likelihood.parameters().len();
    let mut multiples: Vec<f64> = (0..count).map(|_| rng.random_range(-1.0..1.0)).collect();
    multiples[count - 1] = 0.0;
    let changes = [
        Combination {
            parameter: 4,
            multiples: Some(multiples.clone().into()),
            shift: 0.5,
        },
        Combination {
            parameter: 19,
            multiples: None,
            shift: 0.0,
        },
    ];
    let working = vec![0.2; count];
    let mut raw = working.clone();
    (raw[4], raw[19]) = (0.0, 0.0);
    raw.iter_mut()
        .zip(multiples)
        .for_each(|(raw, multiple)| *raw += 0.2 * multiple);
    raw[0] += 0.2 * 0.5;
    let rebased = likelihood.over(likelihood.sample().rebased(&changes));
    assert_close(
        rebased.evaluate(&working, Order::Value).value,
        likelihood.evaluate(&raw, Order::Value).value,
    );
}

#[test]
fn bad_columns_are_refused_with_their_place() {
    let logit = |y: &'static [f64], x: &'static [f64]| {
        Likelihood::of(Logit)
            .response(y)
            .regressors(Design::intercept().column("x", x))
            .build()
            .unwrap_err()
    };
    assert!(matches!(
        logit(&[0.0, 2.0], &[1.0, 2.0]),
        Error::OutsideSupport {
            row: 1,
            value: 2.0,
            ..
        }
    ));
    assert!(matches!(
        logit(&[0.0, 1.0], &[f64::NAN, 2.0]),
        Error::BadValue { row: 0, .. }
    ));
    assert!(matches!(
        logit(&[0.0, 1.0], &[2.0]),
        Error::Length {
            found: 1,
            expected: 2,
            ..
        }
    ));
    assert!(matches!(logit(&[], &[]), Error::NoRows));
}
