//! Boundaries, several maxima, and likelihoods that give no estimate.

use mle_dist::stream;
use mle_infer::{
    Course, Error, Fit, Model, NoEstimate, Omission, Role, Status, Table, WarningCode,
};
use rand::RngExt;
use rand_distr::{Gumbel, StandardNormal};

use crate::common::{assert_close, fixture, table};

const ROWS: usize = 200;

fn normals(index: u64) -> Vec<f64> {
    let mut random = stream(11, index);
    (0..ROWS).map(|_| random.sample(StandardNormal)).collect()
}

/// The columns `x`, a dummy `d` for the first 25 rows, and `y` from those two and a normal error.
fn data(y: impl Fn(f64, bool, f64) -> f64) -> Table {
    let (x, errors) = (normals(0), normals(1));
    let y = (0..ROWS)
        .map(|row| y(x[row], row < 25, errors[row]))
        .collect();
    let d = (0..ROWS).map(|row| f64::from(row < 25)).collect();
    table([("y", y), ("x", x), ("d", d)])
}

fn named(family: &str, formula: &str) -> Model {
    Model::named(family, formula).unwrap()
}

fn custom(log_density: &str, equations: &[&str]) -> Model {
    let equations = equations.iter().copied();
    equations.fold(named("custom", log_density), Model::equation)
}

#[track_caller]
fn why_not(model: Model, data: &Table) -> NoEstimate {
    match model.fit(data) {
        Err(Error::NoEstimate(why)) => why,
        other => panic!("{other:?}"),
    }
}

fn has_warning(fit: &Fit, code: WarningCode) -> bool {
    fit.warnings().iter().any(|warning| warning.code == code)
}

#[test]
fn a_boundary_gives_the_simpler_family() {
    let narrow = data(|x, _, error| 2.0 + f64::from(x > 0.0) + f64::from(error > 0.0));
    for (family, simpler, courses) in [
        ("negbin", "poisson", &[Course::Down][..]),
        ("zip", "poisson", &[Course::Down]),
        ("zinb", "poisson", &[Course::Down; 2]),
        ("student", "normal", &[Course::Up]),
    ] {
        let [limit, plain] =
            [family, simpler].map(|name| named(name, "y ~ x").fit(&narrow).unwrap());
        assert_close(limit.loglik().unwrap(), plain.loglik().unwrap(), 1e-12);
        assert_close(limit.std_error(1), plain.std_error(1), 1e-6);
        assert_eq!(limit.df(), plain.df() + courses.len());
        for (position, &course) in (plain.df()..).zip(courses) {
            assert_eq!(
                limit.status()[position],
                Status::Omitted(Omission::Boundary)
            );
            assert_eq!(limit.course(position), Some(course), "{family}");
        }
    }
}

#[test]
fn one_group_alone_may_be_at_a_boundary() {
    let data = data(|_, d, error| {
        if d {
            3.0 + f64::from(error > 0.0)
        } else {
            (1.0 + error).exp().floor()
        }
    });
    let both = named("negbin", "y ~ d | d").fit(&data).unwrap();
    let part = |family, rows| {
        named(family, "y ~ 1")
            .only_where(rows)
            .fit(&data)
            .unwrap()
            .loglik()
            .unwrap()
    };
    assert_close(
        both.loglik().unwrap(),
        part("negbin", "d == 0") + part("poisson", "d == 1"),
        1e-12,
    );
    assert_eq!([both.course(2), both.course(3)], [None, Some(Course::Down)]);
}

#[test]
fn a_start_far_towards_a_boundary_comes_back() {
    let data = fixture("hard/hard_negbin_tiny_dispersion.csv");
    for start in [-20, -35, -70] {
        let model = named("negbin", "y ~ x")
            .estimated(|how| how.start(format!("log_dispersion = {start}")));
        // The value is from Newton's method in 80 digits.
        assert_close(model.fit(&data).unwrap().values()[2], -9.4664, 2e-5);
    }
}

#[test]
fn the_lower_of_two_maxima_is_listed_with_a_start_that_reaches_it() {
    let data = fixture("hard/hard_heckman_two_maxima.csv");
    let model = named("heckman", "y ~ x").selection("s ~ x");
    let fit = model.fit(&data).unwrap();
    assert_close(fit.loglik().unwrap(), -386.819_473_986_1, 1e-11);
    assert!(has_warning(&fit, WarningCode::SeveralMaxima));
    let start = &fit.other_maxima()[0].start;
    let lower = model.estimated(|how| how.start(start)).fit(&data).unwrap();
    assert_close(lower.loglik().unwrap(), -388.99, 2e-5);
    assert!(!has_warning(&lower, WarningCode::SeveralMaxima));
}

#[test]
fn an_edge_without_a_limiting_model_is_named() {
    let heckman = named("heckman", "y ~ x").selection("s ~ x + z");
    let why = why_not(heckman, &fixture("hard/hard_heckman_corr_at_one.csv"));
    assert!(why.to_string().contains("(rho = 1)"), "{why}");

    let separated = data(|x, d, error| f64::from(d || x + error > 0.0));
    let narrow = data(|_, _, error| 0.5 * error);
    for (model, data, course) in [
        (
            custom("y*m - log1pexp(m)", &["m ~ x + d"]),
            &separated,
            "`[m]d` goes to +Inf",
        ),
        (
            custom(
                "y*log(plogis(m)) + (1 - y)*log(1 - plogis(m))",
                &["m ~ x + d"],
            ),
            &separated,
            "`[m]d` goes to +Inf",
        ),
        (
            custom(
                "log(plogis(a)*dnorm(y) + plogis(-a)*dnorm(y/9)/9)",
                &["a ~ 1"],
            ),
            &narrow,
            "goes to +Inf",
        ),
        (
            custom("log_dnorm(y/sqrt(1 + exp(v))) - log1pexp(v)/2", &["v ~ 1"]),
            &narrow,
            "goes to -Inf",
        ),
    ] {
        let why = why_not(model, data);
        assert!(
            matches!(&why, NoEstimate::Runaway { terms, .. } if course.ends_with(&terms[terms.len() - 1].1.to_string())),
            "{why}"
        );
    }
}

#[test]
fn flat_directions_are_named() {
    let data = data(|x, _, error| x / 4.0 + error / 2.0);
    let equations = ["a ~ 1", "b ~ 1", "c ~ 1"];
    for (log_density, flat) in [
        (
            "log_dnorm(y - a*b*x - c)",
            "`[a](Intercept)` and `[b](Intercept)`",
        ),
        (
            "log_dnorm(y - c*x - exp(a) + exp(b))",
            "`[a](Intercept)` and `[b](Intercept)`",
        ),
        // The data are narrower than one component, so the two coincide and any weight will do.
        (
            "log(plogis(a)*dnorm(y - b) + plogis(-a)*dnorm(y - c))",
            "`[a](Intercept)`",
        ),
    ] {
        let why = why_not(custom(log_density, &equations), &data);
        assert!(
            matches!(&why, NoEstimate::NotIdentified { terms } if mle_infer::listed(terms) == flat),
            "{log_density}: {why}"
        );
    }
}

#[test]
fn an_exact_fit_is_no_estimate() {
    for (family, formula, data) in [
        ("normal", "y ~ x", data(|_, _, _| 0.0)),
        ("normal", "y ~ x", data(|_, _, _| 3.3)),
        ("normal", "y ~ x", data(|x, _, _| 0.1 + x / 3.0)),
        (
            "normal",
            "y ~ d | d",
            data(|_, d, error| if d { 2.2 } else { error }),
        ),
        ("gamma", "y ~ x", data(|x, _, _| x.exp())),
    ] {
        let why = why_not(named(family, formula), &data);
        assert!(
            matches!(why, NoEstimate::ExactFit { .. }),
            "{formula}: {why}"
        );
    }
    let precise = named("normal", "y ~ x").fit(data(|x, _, error| 1.0 + x + 1e-10 * error));
    assert_close((0.5 * precise.unwrap().values()[2]).exp(), 1e-10, 0.2);
}

#[test]
fn a_kink_is_called_one() {
    let laplace = custom("-abs(y - m)/exp(s) - s", &["m ~ x", "s ~ 1"]);
    let why = why_not(laplace, &data(|x, _, error| x + error));
    assert!(matches!(why, NoEstimate::Kink), "{why}");
}

#[test]
fn a_custom_likelihood_finds_its_own_start() {
    let mut random = stream(12, 0);
    let noise: Vec<f64> = (0..ROWS)
        .map(|_| random.sample(Gumbel::new(0.0, 1.0).unwrap()))
        .collect();
    let gumbel = custom(
        "-s - (y - m)/exp(s) - exp(-(y - m)/exp(s))",
        &["m ~ 1", "s ~ 1"],
    );
    let fit = |centre: f64, scale: f64| {
        let y = noise.iter().map(|noise| centre + scale * noise).collect();
        gumbel.fit(table([("y", y)])).unwrap()
    };
    for (centre, scale) in [(1e5, 10.0), (-1e5, 10.0), (0.0, 1e-6)] {
        let location = (fit(centre, scale).values()[0] - centre) / scale;
        assert_close(location, fit(0.0, 1.0).values()[0], 1e-7);
    }

    let data = data(|x, _, error| 500.0 + x + 40.0 * error);
    let raw = custom("log_dnorm((y - m)/s) - log(s)", &["m ~ x", "s ~ 1"]);
    let plain = named("normal", "y ~ x").fit(&data).unwrap();
    assert_close(
        raw.fit(&data).unwrap().values()[2],
        (0.5 * plain.values()[2]).exp(),
        1e-9,
    );
}

#[test]
fn a_scale_as_large_as_the_stand_in_for_infinity_is_no_separation() {
    let censored = data(|x, _, error| (0.5 + x + error).max(0.0));
    let model = || named("tobit", "y ~ x").with(Role::Left, 0.0);
    let truth = model().fit(&censored).unwrap().loglik().unwrap();
    for log_sigma in [80, 160, 250] {
        let start = format!("[log_sigma](Intercept) = {log_sigma}");
        match model().estimated(|how| how.start(start)).fit(&censored) {
            Ok(fit) => assert_close(fit.loglik().unwrap(), truth, 1e-10),
            Err(error) => assert!(matches!(error, Error::NoEstimate(_))),
        }
    }
}

/// Data more skewed than an exponential have their supremum at that limit, and no maximum.
#[test]
fn rounding_gives_a_truncated_normal_no_false_top() {
    for seed in 0..12 {
        let mut random = stream(seed, 0);
        let y = (0..3000).map(|_| (0.95 * random.sample::<f64, _>(StandardNormal)).exp());
        let model = named("truncated", "y ~ 1").with(Role::Left, 0.0);
        why_not(model, &table([("y", y.collect())]));
    }
}

/// Three zeros lie at one end of `z`. Making them certain beats every finite estimate.
#[test]
fn a_run_of_zeros_at_the_end_of_a_column_is_found() {
    let mut random = stream(5, 0);
    let z: Vec<f64> = (0..400).map(f64::from).collect();
    let count = |&z: &f64| match z {
        ..3.0 => 0.0,
        _ if z % 45.0 == 0.0 => 0.0,
        _ => random.sample(rand_distr::Poisson::new(2.5).unwrap()),
    };
    let mut y: Vec<_> = z.iter().map(count).collect();
    y[3] = 2.0;
    let data = table([("y", y), ("z", z)]);
    let rest = named("poisson", "y ~ 1").only_where("z >= 3").fit(&data);
    let fit = named("zip", "y ~ 1 | z").fit(&data).unwrap();
    assert_close(
        fit.loglik().unwrap(),
        rest.unwrap().loglik().unwrap(),
        1e-10,
    );
}
