//! A factor with many levels, against dense algebra on its dummies.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
use mle_dist::stream;
use mle_infer::families::Poisson;
use mle_infer::{Fit, Level, Model, Omission, Status, Table, Vcov};
use rand::RngExt;

use crate::common::{assert_close, table};

const ROWS: usize = 4000;
const LEVELS: usize = 80;
/// The factor stands between two slopes, so that its rows are in the middle of every matrix.
const FORMULA: &str = "y ~ x + factor(g) + z";

fn by_row(value: impl FnMut(usize) -> usize) -> Vec<f64> {
    (0..ROWS).map(value).map(|value| value as f64).collect()
}

fn data() -> Table {
    let mut random = stream(7, 0);
    let mut uniform = || -> Vec<f64> { (0..ROWS).map(|_| random.random()).collect() };
    let (x, z, noise) = (uniform(), uniform(), uniform());
    let y = by_row(|row| (noise[row] * (3.0 + 4.0 * x[row] + (row % LEVELS % 5) as f64)) as usize);
    let lacking = by_row(|row| y[row] as usize * usize::from(row % LEVELS % 20 != 3));
    table([
        ("y", y),
        ("lacking", lacking),
        ("x", x),
        ("z", z),
        ("g", by_row(|row| row % LEVELS)),
        ("of_level", by_row(|row| (row % LEVELS).pow(2) % 11)),
        ("coarse", by_row(|row| row % LEVELS / 2)),
        ("crossed", by_row(|row| row % 37)),
        ("nested", by_row(|row| row % (5 * LEVELS))),
        ("scattered", by_row(|row| row % 301)),
    ])
}

fn column<'t>(data: &'t Table, name: &str) -> &'t [f64] {
    data.column(name).unwrap().as_numbers().unwrap()
}

/// The inverse information, and the scores of each row.
fn dense_parts(data: &Table, values: &[f64]) -> [Mat<f64>; 2] {
    let [roots, scores] = dense_rows(data, values);
    [
        (roots.transpose() * &roots).partial_piv_lu().inverse(),
        scores,
    ]
}

/// A root of each row's information, and its scores.
fn dense_rows(data: &Table, values: &[f64]) -> [Mat<f64>; 2] {
    let [y, x, z] = ["y", "x", "z"].map(|name| column(data, name));
    let design = Mat::from_fn(ROWS, LEVELS + 2, |row, term| match term {
        0 => 1.0,
        1 => x[row],
        _ if term == LEVELS + 1 => z[row],
        _ => f64::from(row % LEVELS == term - 1),
    });
    let index = &design * faer::ColRef::from_slice(values);
    let times = |weight: &dyn Fn(usize) -> f64| {
        Mat::from_fn(ROWS, LEVELS + 2, |row, term| {
            weight(row) * design[(row, term)]
        })
    };
    let scores = times(&|row| y[row] - index[row].exp());
    [times(&|row| (0.5 * index[row]).exp()), scores]
}

fn filling(scores: &Mat<f64>, groups: &[f64]) -> Mat<f64> {
    let count = groups.iter().fold(0.0, |most, &group| group.max(most)) + 1.0;
    let mut sums = Mat::<f64>::zeros(count as usize, scores.ncols());
    for (row, &group) in groups.iter().enumerate() {
        (0..scores.ncols()).for_each(|term| sums[(group as usize, term)] += scores[(row, term)]);
    }
    sums.transpose() * &sums * faer::Scale(count / (count - 1.0))
}

/// Every way of reading the covariance, before and after saving.
fn assert_covariance(fit: &Fit, truth: &Mat<f64>) {
    let size = truth.norm_max();
    let is_true = |ours: Mat<f64>| (ours - truth).norm_max() < 1e-7 * size;
    let (vcov, root) = (fit.vcov(), fit.covariance_root());
    assert!(vcov == vcov.transpose());
    assert!(is_true(vcov) && is_true(root * root.transpose()));
    let gradient: Vec<_> = (0..truth.nrows()).map(|i| (i as f64).sin()).collect();
    let along = faer::ColRef::from_slice(&gradient);
    let variance = along.transpose() * truth * along;
    if !fit.withholds(&gradient) {
        assert_close(fit.std_error_along(&gradient), variance.sqrt(), 1e-7);
    }
    for i in (0..truth.nrows()).filter(|&i| !fit.withholds_at(i)) {
        assert!((fit.std_error(i).powi(2) - truth[(i, i)]).abs() < 1e-7 * size);
    }
    let loaded = Fit::from_json(&fit.to_json()).unwrap();
    assert!(loaded.estimate() == fit.estimate() && loaded.vcov() == fit.vcov());
}

#[test]
fn every_covariance_agrees_with_the_dummies() {
    let (data, model) = (data(), Model::new(Poisson, FORMULA));
    let fit = |model: Model| model.fit(&data).unwrap();
    let plain = fit(model.clone());
    let [bread, scores] = dense_parts(&data, plain.values());
    assert!(scores.col_iter().all(|term| term.sum().abs() < 1e-8));
    assert_covariance(&plain, &bread);

    let outer = (scores.transpose() * &scores).partial_piv_lu().inverse();
    assert_covariance(&fit(model.clone().vcov(Vcov::Opg)), &outer);
    let sandwich = |groups: &[f64]| &bread * filling(&scores, groups) * &bread;
    let robust = fit(model.clone().vcov(Vcov::Robust));
    assert_covariance(&robust, &sandwich(&by_row(|row| row)));
    for name in ["g", "coarse", "crossed", "nested", "scattered"] {
        let clustered = fit(model.clone().cluster(name));
        assert_eq!(
            clustered.warnings().is_empty(),
            !matches!(name, "g" | "coarse")
        );
        assert_covariance(&clustered, &sandwich(column(&data, name)));
    }
}

#[test]
fn the_share_at_which_an_error_is_withheld_agrees_with_the_dummies() {
    let (data, count) = (data(), LEVELS + 2);
    for name in ["g", "coarse"] {
        let fit = Model::new(Poisson, FORMULA)
            .cluster(name)
            .fit(&data)
            .unwrap();
        let [bread, _] = dense_parts(&data, fit.values());
        let ([roots, _], groups) = (dense_rows(&data, fit.values()), column(&data, name));
        let (mut lost, clusters) = (
            Mat::<f64>::zeros(count, count),
            fit.covariance().clusters[0].1,
        );
        for cluster in 0..clusters {
            let rows = Vec::from_iter((0..ROWS).filter(|&row| groups[row] == cluster as f64));
            let own = Mat::from_fn(rows.len(), count, |i, j| roots[(rows[i], j)]);
            let part = &bread * own.transpose() * &own;
            lost += &part * &bread * part.transpose();
        }
        // From a level's dummy, which loses everything, to a slope, which loses next to nothing.
        let mut verdicts = Vec::new();
        for step in 0..40 {
            let mut gradient = vec![0.0; count];
            (gradient[7], gradient[1]) = (1.0, 0.25 * f64::from(step));
            let along = faer::ColRef::from_slice(&gradient);
            let loss = (along.transpose() * &lost * along) / (along.transpose() * &bread * along);
            let share = (1.0 - loss) * clusters as f64 / (clusters - 1) as f64;
            if (share - 0.64).abs() > 0.021 {
                assert_eq!(fit.withholds(&gradient), share < 0.64, "{name}: {share}");
                verdicts.push(share < 0.64);
            }
        }
        assert!(verdicts.contains(&true) && verdicts.contains(&false));
    }
}

#[test]
fn the_bootstrap_of_levels_agrees_with_the_sandwich() {
    let (data, model) = (data(), Model::new(Poisson, FORMULA));
    let robust = model.clone().vcov(Vcov::Robust).fit(&data).unwrap();
    let model = model.estimated(|how| how.vcov(Vcov::Bootstrap).replicates(400));
    let bootstrap = model.fit(&data).unwrap();
    // Simulation error has a standard deviation of 3.5%.
    for position in 0..LEVELS + 2 {
        assert_close(
            bootstrap.std_error(position),
            robust.std_error(position),
            0.15,
        );
    }
}

#[test]
fn constraints_on_levels_give_the_restricted_covariance() {
    let data = data();
    let tied = "`factor(g)5` = `factor(g)9`, `factor(g)12` = 0.1";
    let model = Model::new(Poisson, FORMULA).estimated(|how| how.constrain(tied));
    let fit = model.fit(&data).unwrap();
    let [free, scores] = dense_parts(&data, fit.values());
    let rules = Mat::from_fn(2, LEVELS + 2, |rule, term| match (rule, term) {
        (0, 6) | (1, 13) => 1.0,
        (0, 10) => -1.0,
        _ => 0.0,
    });
    let half = &rules * &free;
    let middle = (&half * rules.transpose()).partial_piv_lu().inverse();
    let bread = &free - half.transpose() * middle * &half;
    assert_covariance(&fit, &bread);
    let sandwich = |groups: &[f64]| &bread * filling(&scores, groups) * &bread;
    let robust = model.clone().vcov(Vcov::Robust).fit(&data).unwrap();
    assert_covariance(&robust, &sandwich(&by_row(|row| row)));
    let clustered = model.cluster("crossed").fit(&data).unwrap();
    assert_covariance(&clustered, &sandwich(column(&data, "crossed")));
}

fn omitted(fit: &Fit, why: Omission) -> Vec<&str> {
    let terms = fit.parameters().iter().zip(fit.status());
    let omitted = terms.filter(|(_, status)| **status == Status::Omitted(why));
    omitted.map(|(parameter, _)| &*parameter.term).collect()
}

fn assert_same_slopes(fit: &Fit, other: &Fit) {
    assert_close(fit.loglik().unwrap(), other.loglik().unwrap(), 1e-12);
    for name in ["x", "z"] {
        let [a, b] = [fit, other].map(|fit| fit.coefficient(name).unwrap());
        assert_close(a.estimate, b.estimate, 1e-8);
        let [a, b] = [a, b].map(|slope| slope.uncertainty.unwrap().std_error);
        assert_close(a, b, 1e-7);
    }
}

#[test]
fn the_later_of_a_factor_and_a_property_of_its_levels_is_omitted() {
    let data = data();
    let fit = |formula| {
        Model::new(Poisson, formula)
            .cluster("nested")
            .fit(&data)
            .unwrap()
    };
    for (formula, lost) in [
        ("y ~ x + of_level + factor(g) + z", "factor(g)79"),
        ("y ~ x + factor(g) + of_level + z", "of_level"),
    ] {
        let collinear = fit(formula);
        assert_eq!(omitted(&collinear, Omission::Collinear), [lost]);
        assert_same_slopes(&collinear, &fit(FORMULA));
    }
}

#[test]
fn levels_with_only_zeros_leave_the_fit_of_the_other_rows() {
    let (data, model) = (data(), Model::new(Poisson, "lacking ~ x + factor(g) + z"));
    let fit = model.fit(&data).unwrap();
    let lost = [3, 23, 43, 63].map(|level| format!("factor(g){level}"));
    assert_eq!(omitted(&fit, Omission::Separation), lost);
    let rest = model.only_where("g != 3 & g != 23 & g != 43 & g != 63");
    assert_same_slopes(&fit, &rest.fit(&data).unwrap());
}

#[test]
fn a_covariance_too_large_to_hold_is_serialised_the_same() {
    let y = by_row(|row| 1 + row * row % 7);
    let data = table([("y", y), ("g", by_row(|row| row % 1010))]);
    let fit = Model::new(Poisson, "y ~ factor(g)").fit(&data).unwrap();
    let level = Level::default();
    let whole = serde_json::to_vec(&fit.summary(level).unwrap()).unwrap();
    assert!(whole == serde_json::to_vec(&fit.summary_by_rows(level).unwrap()).unwrap());
}

/// Numeric dummies take the dense way through every later step.
#[test]
fn tests_agree_with_those_of_numeric_dummies() {
    let data = data();
    let dummies: Vec<_> = (1..LEVELS)
        .map(|level| format!("I(1*(g == {level}))"))
        .collect();
    let formulas = [
        FORMULA.to_owned(),
        format!("y ~ x + {} + z", dummies.join(" + ")),
    ];
    let [coded, numeric] = formulas.map(|formula| Model::new(Poisson, formula).fit(&data).unwrap());
    for hypothesis in ["x = 2*z + 0.7", "x*z = 0.01"] {
        let [a, b] = [&coded, &numeric].map(|fit| fit.test(hypothesis).unwrap().tests);
        assert_eq!(a.len(), 3);
        (a.iter().zip(&b)).for_each(|(a, b)| assert_close(a.statistic, b.statistic, 1e-7));
    }
}
