//! Random effects, against integrals, derivatives and closed forms that are worked out here.

use mle_infer::families::{Logit, NegBin, Normal, Poisson};
use mle_infer::{
    Column, Error, Fit, Integration, Level, Model, NoEstimate, Order, Table, TestKind, Vcov,
    WarningCode, Weighting,
};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::common::{assert_close, fixture, table};

/// Rows in groups `g` within groups `top`, crossed with `h`, under several responses.
fn simulated(rows: usize, seed: u64) -> Table {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(seed);
    let mut normals =
        |count: usize| Vec::from_iter((0..count).map(|_| rng.sample::<f64, _>(StandardNormal)));
    let (x, noise, effects, slopes) = (normals(rows), normals(rows), normals(rows), normals(rows));
    let each = |of: &dyn Fn(usize) -> f64| Vec::from_iter((0..rows).map(of));
    let (g, h) = (|row: usize| row % (rows / 6), |row: usize| row / 7 % 40);
    let index = |row| {
        let levels = effects[g(row)]
            + 0.7 * effects[rows - 1 - g(row) / 4]
            + 0.6 * slopes[rows - 1 - h(row)];
        0.2 + levels + (0.5 + 0.6 * slopes[g(row)]) * x[row]
    };
    table([
        ("g", each(&|row| g(row) as f64)),
        ("top", each(&|row| (g(row) / 4) as f64)),
        ("h", each(&|row| h(row) as f64)),
        ("y", each(&|row| index(row) + noise[row])),
        (
            "binary",
            each(&|row| f64::from(index(row) + 1.6 * noise[row] > 0.0)),
        ),
        (
            "count",
            each(&|row| (0.5 * index(row) + 0.7 * noise[row]).exp().floor()),
        ),
        ("repeats", each(&|row| (1 + row % 3) as f64)),
        ("weight", each(&|row| 0.5 + (g(row) / 4 % 5) as f64)),
        ("x", x.clone()),
    ])
}

fn numbers<'t>(table: &'t Table, name: &str) -> &'t [f64] {
    table.column(name).unwrap().as_numbers().unwrap()
}

fn rows_at(table: &Table, rows: &[usize]) -> Table {
    let picked = |own: &Column| {
        let values = rows.iter().map(|&row| own.as_numbers().unwrap()[row]);
        Column::numbers(own.name(), values.collect())
    };
    Table::new(table.columns().iter().map(picked).collect()).unwrap()
}

/// The log-likelihood, and each coefficient and component with its standard error.
fn results(fit: &Fit) -> Vec<f64> {
    let coefficients =
        (0..fit.coefficient_count()).flat_map(|own| [fit.values()[own], fit.std_error(own)]);
    let components = fit.variance_components(Level::default()).into_iter();
    let components = components
        .flat_map(|own| [own.estimate, own.std_error])
        .flatten();
    fit.loglik()
        .into_iter()
        .chain(coefficients)
        .chain(components)
        .collect()
}

#[track_caller]
fn assert_all_close(ours: &[f64], truth: &[f64], tolerance: f64) {
    assert_eq!(ours.len(), truth.len());
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * (0.1 + b.abs());
    assert!(
        ours.iter().zip(truth).all(is_close),
        "{ours:?} against {truth:?}"
    );
}

#[test]
fn derivatives_are_those_of_the_value_under_every_integral() {
    let data = simulated(480, 1);
    let weighted = |model: Model| model.weights(Weighting::Sampling, "weight");
    let models = [
        Model::new(Logit, "binary ~ x + (1 | g)").nodes(1),
        Model::new(Logit, "binary ~ x + (1 + x | g)").nodes(2),
        Model::new(Logit, "binary ~ x + (1 + x | g) + (1 | h)"),
        weighted(Model::new(Poisson, "count ~ x + (1 + x | g) + (1 | top)").nodes(1)),
        weighted(Model::new(Logit, "binary ~ x + (1 + x || g) + (1 | top)").nodes(3)),
        weighted(Model::new(Logit, "binary ~ x + (1 | g) + (1 | top)")),
        Model::new(Normal, "y ~ x + (1 | g) | x + (1 | g)").nodes(1),
        Model::new(Normal, "y ~ x + (1 + x | g) + (1 | h)").reml(),
    ];
    for model in models {
        let fit = model.fit(&data).unwrap();
        let likelihood = fit.log_likelihood().unwrap();
        let at: Vec<_> = fit.values().iter().map(|own| 0.9 * own + 0.1).collect();
        let totals = likelihood.evaluate(&at, Order::Hessian).unwrap();
        for own in 0..at.len() {
            let [ahead, behind] = [1e-4, -1e-4].map(|step| {
                let mut there = at.clone();
                there[own] += step;
                likelihood.evaluate(&there, Order::Gradient).unwrap()
            });
            assert_all_close(
                &[totals.gradient[own]],
                &[(ahead.value - behind.value) / 2e-4],
                1e-5,
            );
            let changes = ahead
                .gradient
                .iter()
                .zip(&behind.gradient)
                .map(|(a, b)| (a - b) / 2e-4);
            let column = (0..at.len()).map(|other| totals.hessian[(other, own)]);
            assert_all_close(&Vec::from_iter(column), &Vec::from_iter(changes), 1e-3);
        }
    }
}

#[test]
fn the_nested_integral_is_that_of_a_plain_grid() {
    let data = simulated(240, 2);
    let fit = Model::new(Logit, "binary ~ x + (1 | top) + (1 | g)")
        .fit(&data)
        .unwrap();
    let (&[intercept, slope, outer, inner], [y, x]) =
        (fit.values(), ["binary", "x"].map(|own| numbers(&data, own)))
    else {
        panic!("there are four parameters");
    };
    let average = |of: &dyn Fn(f64) -> f64| -> f64 {
        let points = (-40..=40).map(|own| 0.2 * f64::from(own));
        points
            .map(|u| 0.2 * (-0.5 * u * u).exp() / std::f64::consts::TAU.sqrt() * of(u))
            .sum()
    };
    let of_group = |group: usize, shift: f64| {
        let chance = |row: usize, u: f64| {
            let index = intercept + slope * x[row] + shift + inner * u;
            1.0 / (1.0 + ((1.0 - 2.0 * y[row]) * index).exp())
        };
        average(&|u| (group..240).step_by(40).map(|row| chance(row, u)).product())
    };
    let of_top = |top: usize| {
        average(&|u| {
            (4 * top..4 * top + 4)
                .map(|own| of_group(own, outer * u))
                .product()
        })
    };
    let loglik: f64 = (0..10).map(|top| of_top(top).ln()).sum();
    assert!((fit.loglik().unwrap() - loglik).abs() < 5e-3);
}

#[test]
fn a_balanced_layout_has_the_variances_of_the_analysis_of_variance() {
    let (data, groups, size) = (simulated(180, 3), 30, 6.0);
    let y = numbers(&data, "y");
    let means: Vec<_> = (0..groups)
        .map(|own| y[own..].iter().step_by(groups).sum::<f64>() / size)
        .collect();
    let grand = means.iter().sum::<f64>() / 30.0;
    let within = (0..180)
        .map(|row| (y[row] - means[row % groups]).powi(2))
        .sum::<f64>()
        / 150.0;
    let between = size * means.iter().map(|own| (own - grand).powi(2)).sum::<f64>();
    let model = Model::new(Normal, "y ~ 1 + (1 | g)");
    for (model, df) in [(model.clone(), 30.0), (model.reml(), 29.0)] {
        let fit = model.fit(&data).unwrap();
        let variance = (between / df - within) / size;
        assert_all_close(fit.values(), &[grand, within.ln(), variance.sqrt()], 1e-7);
        assert_close(fit.std_error(0), (between / df / 180.0).sqrt(), 1e-6);
        let shrinkage = variance / (variance + within / size);
        let first = &fit.group_effects().unwrap().groups[0];
        assert_close(first.estimate, shrinkage * (means[0] - grand), 1e-6);
        assert_close(first.std_error, (variance * (1.0 - shrinkage)).sqrt(), 1e-6);
    }
}

#[test]
fn the_order_of_rows_and_the_number_of_threads_change_nothing() {
    let data = simulated(6000, 4);
    let shuffled = rows_at(
        &data,
        &Vec::from_iter((0..6000).map(|row| row * 1237 % 6000)),
    );
    for formula in ["binary ~ x + (1 | g)", "binary ~ x + (1 | h) + (1 | top)"] {
        let on = |threads, data: &Table| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| results(&Model::new(Logit, formula).fit(data).unwrap()))
        };
        assert_eq!(on(1, &data), on(3, &data));
        assert_all_close(&on(2, &shuffled), &on(2, &data), 1e-6);
    }
}

#[test]
fn units_and_origins_change_only_the_scale() {
    let data = simulated(600, 5);
    let fit = |formula: &str| Model::new(Normal, formula).fit(&data).unwrap();
    let (plain, wild) = (
        fit("y ~ x + (x | g)"),
        fit("I(1e6 * y) ~ I(2000 + x / 10) + (I(2000 + x / 10) | g)"),
    );
    assert_close(
        wild.loglik().unwrap() + 600.0 * 1e6_f64.ln(),
        plain.loglik().unwrap(),
        1e-9,
    );
    let [plain, wild] =
        [plain, wild].map(|own| own.variance_components(Level::default()).remove(2));
    assert_close(wild.estimate.unwrap(), 1e7 * plain.estimate.unwrap(), 1e-5);
    assert_close(
        wild.std_error.unwrap(),
        1e7 * plain.std_error.unwrap(),
        1e-4,
    );
}

#[test]
fn weights_repeat_rows_or_groups() {
    let data = simulated(480, 6);
    let model = Model::new(Logit, "binary ~ x + (1 | g)").nodes(15);
    let copies = (0..480).flat_map(|row| vec![row; 1 + row % 3]);
    let weighted = model
        .clone()
        .weights(Weighting::Frequency, "repeats")
        .fit(&data)
        .unwrap();
    let repeated = model.fit(rows_at(&data, &Vec::from_iter(copies))).unwrap();
    assert_all_close(&results(&weighted), &results(&repeated), 1e-6);

    // A group of twice the weight is two groups.
    let twice: Vec<_> = numbers(&data, "g")
        .iter()
        .map(|own| if *own < 30.0 { 14.0 } else { 7.0 })
        .collect();
    let rows: Vec<_> = (0..480)
        .chain((0..480).filter(|&row| twice[row] == 14.0))
        .collect();
    let renamed = rows
        .iter()
        .enumerate()
        .map(|(at, &row)| numbers(&data, "g")[row] + f64::from(at >= 480) * 100.0);
    let doubled = rows_at(&data, &rows).with_column(Column::numbers("g", renamed.collect()));
    let weighted = model.clone().weights(Weighting::Sampling, "twice");
    let weighted = weighted
        .fit(data.with_column(Column::numbers("twice", twice)))
        .unwrap();
    let doubled = model.fit(doubled).unwrap();
    assert_all_close(weighted.values(), doubled.values(), 1e-6);
    assert_close(
        weighted.loglik().unwrap(),
        7.0 * doubled.loglik().unwrap(),
        1e-9,
    );
}

#[test]
fn a_custom_likelihood_takes_them_as_its_family_does() {
    let data = simulated(480, 7);
    let family = Model::new(Poisson, "count ~ x + (1 | g)")
        .fit(&data)
        .unwrap();
    let custom =
        Model::custom("count * eta - exp(eta) - lgamma(count + 1)").equation("eta ~ x + (1 | g)");
    assert_all_close(
        &results(&custom.fit(&data).unwrap()),
        &results(&family),
        1e-6,
    );
}

#[test]
fn separation_and_a_familys_own_boundary_are_limits() {
    let data = simulated(480, 8);
    let is_rare = |row: usize| row < 60 && numbers(&data, "binary")[row] == 1.0;
    let rare: Vec<_> = (0..480).map(|row| f64::from(is_rare(row))).collect();
    let data = data.clone().with_column(Column::numbers("rare", rare));
    let limit = Model::new(Logit, "binary ~ x + rare + (1 | g)")
        .nodes(15)
        .fit(&data)
        .unwrap();
    let without = Model::new(Logit, "binary ~ x + (1 | g)")
        .nodes(15)
        .only_where("rare == 0");
    assert!(limit.is_limit());
    assert_close(
        limit.loglik().unwrap(),
        without.fit(&data).unwrap().loglik().unwrap(),
        1e-9,
    );

    // Counts that vary only between groups leave a negative binomial nothing to add.
    let steady: Vec<_> = (0..480)
        .map(|row| (row % 80 % 9 + row / 240) as f64)
        .collect();
    let data = data.with_column(Column::numbers("steady", steady));
    let limit = Model::new(NegBin, "steady ~ x + (1 | g)")
        .fit(&data)
        .unwrap();
    let poisson = Model::new(Poisson, "steady ~ x + (1 | g)")
        .fit(&data)
        .unwrap();
    assert!(
        limit
            .warnings()
            .iter()
            .any(|own| own.code == WarningCode::Boundary)
    );
    assert!((limit.loglik().unwrap() - poisson.loglik().unwrap()).abs() < 0.01);
}

#[test]
fn the_test_of_a_variance_is_the_comparison_with_the_model_without_it() {
    let data = fixture("pupils.csv");
    let fit = |formula: &str| Model::new(Normal, formula).fit(&data).unwrap();
    let (small, large) = (
        fit("score ~ ses + (1 | school)"),
        fit("score ~ ses + (1 + ses | school)"),
    );
    let tests = large.test("sd(school, ses) = 0").unwrap();
    let ratio = 2.0 * (large.loglik().unwrap() - small.loglik().unwrap());
    assert_eq!(
        (tests.tests.len(), tests.tests[0].test, tests.tests[0].df),
        (1, TestKind::Lr, 2)
    );
    assert_close(tests.tests[0].statistic, ratio, 1e-6);
    assert!(large.test("cor(school, (Intercept), ses) = 1").is_err());
    assert!(large.test("sd(school) = -1").is_err());

    let pooled = fit("score ~ ses").loglik().unwrap();
    let shown = small.random_summary().unwrap().pooled_test.unwrap();
    assert_close(
        shown.statistic,
        2.0 * (small.loglik().unwrap() - pooled),
        1e-9,
    );
    let restricted = Model::new(Normal, "score ~ ses + (1 | school)")
        .reml()
        .fit(&data)
        .unwrap();
    let shown = restricted.random_summary().unwrap().pooled_test.unwrap();
    assert_close(
        shown.statistic,
        restricted.test("sd(school) = 0").unwrap().tests[0].statistic,
        1e-6,
    );
    assert_eq!(restricted.test("ses = 0").unwrap().tests.len(), 1);
}

#[test]
fn a_saved_model_knows_its_groups_without_its_data() {
    let fit = Model::new(Logit, "binary ~ x + (1 | g) + (1 | h)")
        .fit(simulated(480, 9))
        .unwrap();
    let loaded = Fit::from_json(&fit.to_json()).unwrap();
    assert_eq!(
        loaded.group_effects().unwrap(),
        fit.group_effects().unwrap()
    );
    assert_eq!(
        loaded.random_summary().unwrap().integration,
        Integration::Laplace
    );
}

#[test]
fn a_variance_that_one_group_decides_is_withheld_from_the_sandwich() {
    let model = Model::new(Logit, "binary ~ x + I(top == 3) + (1 | top)").vcov(Vcov::Robust);
    let fit = model.fit(simulated(960, 10)).unwrap();
    assert!(fit.std_error(1) > 0.0 && fit.std_error(2).is_nan());
}

#[test]
fn what_cannot_be_fitted_is_refused_by_name() {
    let data = simulated(240, 11);
    let logit = |formula: &str| Model::new(Logit, formula);
    let refusals = [
        (
            logit("binary ~ x + (1 | g) + (x | g)"),
            "`g` has a random effect of `(Intercept)` twice",
        ),
        (logit("binary ~ x + (0 | g)"), "`g` has no effects"),
        (
            logit("binary ~ x + (1 | g) + (1 | h)").nodes(5),
            "`g` and `h` are crossed",
        ),
        (
            logit("binary ~ x + (1 | g) + (1 | h)").vcov(Vcov::Robust),
            "crossed",
        ),
        (
            logit("binary ~ x + (1 | top)").cluster("g"),
            "`g` divides a group of `top`",
        ),
        (
            logit("binary ~ x + (1 | g)").weights(Weighting::Sampling, "repeats"),
            "`repeats` varies",
        ),
        (logit("binary ~ x + (factor(h) | g)"), "limit is 24"),
        (logit("binary ~ x + (1 | gg)"), "`gg`"),
        (logit("binary ~ x + (1 | g)").nodes(0), "from 1 to 500"),
        (logit("binary ~ x").nodes(3), "random effects"),
    ];
    for (model, words) in refusals {
        let message = model.fit(&data).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let idle = logit("binary ~ x + (x + I(2 * x) | g)").fit(&data);
    assert!(matches!(
        idle,
        Err(Error::NoEstimate(NoEstimate::IdleEffects { .. }))
    ));
}
