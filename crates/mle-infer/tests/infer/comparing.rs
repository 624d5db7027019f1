//! Which models are nested, and which cannot be compared at all.

use mle_dist::stream;
use mle_infer::{
    Candidate, Column, Comparison, Error, Fit, Model, Reference, Role, Table, TestKind, Vcov,
    Weighting,
};
use rand::RngExt;

use crate::common::{assert_close, fixture, repeated};
use crate::size::negative_binomial;

fn model(text: &str) -> Model {
    let (family, formula) = text.split_once(' ').unwrap();
    Model::named(family, formula).unwrap()
}

fn compare(table: &Table, models: [Model; 2]) -> Result<Comparison, Error> {
    let fits: [Fit; 2] = models.map(|model| model.fit(table).unwrap());
    Comparison::of(&[Candidate::of("a", &fits[0])?, Candidate::of("b", &fits[1])?])
}

/// The degrees of freedom and the distribution of the test, which must not depend on the order.
#[track_caller]
fn verdict(table: &Table, a: Model, b: Model) -> Option<(Option<usize>, Reference)> {
    let verdict = |models| {
        compare(table, models)
            .unwrap()
            .tests
            .first()
            .map(|test| (test.df, test.reference))
    };
    let forward = verdict([a.clone(), b.clone()]);
    assert_eq!(forward, verdict([b, a]));
    forward
}

const VUONG: Option<(Option<usize>, Reference)> = Some((None, Reference::Normal));

fn nested(df: usize) -> Option<(Option<usize>, Reference)> {
    Some((Some(df), Reference::ChiSquared))
}

#[test]
fn nesting_goes_by_span_and_not_by_name() {
    let mroz = fixture("mroz.csv");
    for (a, b, expected) in [
        (
            "probit inlf ~ exper + I(exper^2)",
            "probit inlf ~ poly(exper, 3)",
            nested(1),
        ),
        (
            "logit inlf ~ kidsge6",
            "logit inlf ~ kidsge6 + age | educ",
            nested(2),
        ),
        (
            "normal hours ~ kidslt6",
            "normal hours ~ factor(kidslt6)",
            nested(2),
        ),
        (
            "logit inlf ~ I(educ + age)",
            "logit inlf ~ educ + age",
            nested(1),
        ),
        (
            "logit inlf ~ offset(educ/10)",
            "logit inlf ~ educ",
            nested(1),
        ),
        (
            "ologit kidslt6 ~ age",
            "ologit kidslt6 ~ poly(age, 2)",
            nested(1),
        ),
        ("logit inlf ~ city", "probit inlf ~ city + age", nested(1)),
        ("logit inlf ~ age", "ologit inlf ~ age + educ", nested(1)),
        ("logit inlf ~ offset(educ/10)", "logit inlf ~ age", VUONG),
        ("logit inlf ~ log(age)", "logit inlf ~ poly(age, 4)", VUONG),
        ("logit inlf ~ age", "probit inlf ~ age + educ", VUONG),
        (
            "logit inlf ~ age + educ",
            "logit inlf ~ scale(educ) + I(age - educ)",
            None,
        ),
        ("logit inlf ~ city", "probit inlf ~ city", None),
    ] {
        assert_eq!(
            verdict(&mroz, model(a), model(b)),
            expected,
            "{a} against {b}"
        );
    }
    let held =
        |text: &'static str| model("logit inlf ~ educ + age").estimated(|how| how.constrain(text));
    assert_eq!(
        verdict(&mroz, held("educ = 0.1, age = 0"), held("educ = 0.1")),
        nested(1)
    );
    assert_eq!(
        verdict(&mroz, held("educ = 0.2, age = 0"), held("educ = 0.1")),
        VUONG
    );
    let kids = |terms: &str| model(&format!("mlogit kidslt6 ~ {terms}")).only_where("kidslt6 < 3");
    assert_eq!(
        verdict(&mroz, kids("age"), kids("age + educ").base("1")),
        nested(2)
    );
    let custom = Model::custom("log_dnorm((lwage - mu)/exp(s)) - s")
        .equation("mu ~ educ + age")
        .equation("s ~ educ");
    assert_eq!(
        verdict(&mroz, model("normal lwage ~ educ"), custom),
        nested(2)
    );
}

fn counts() -> Table {
    let mut rng = stream(3, 0);
    let x: Vec<f64> = (0..1500).map(|_| rng.random()).collect();
    let y = x
        .iter()
        .map(|x| {
            negative_binomial((1.0 + x).exp(), 0.4, &mut rng) * f64::from(rng.random::<f64>() > 0.2)
        })
        .collect();
    let z = (0..1500).map(|_| rng.random()).collect();
    Table::new(vec![
        Column::numbers("y", y),
        Column::numbers("x", x),
        Column::numbers("z", z),
    ])
    .unwrap()
}

#[test]
fn families_know_what_they_contain() {
    let (counts, mroz) = (counts(), fixture("mroz.csv"));
    let edge = |df, reference| Some((Some(df), reference));
    for (a, b, expected) in [
        (
            "poisson y ~ x",
            "negbin y ~ x + z",
            edge(2, Reference::Mixture),
        ),
        ("poisson y ~ x", "zip y ~ x", edge(1, Reference::Mixture)),
        (
            "poisson y ~ x",
            "zip y ~ x | z",
            edge(2, Reference::Unknown),
        ),
        (
            "poisson y ~ x",
            "zinb y ~ x",
            edge(2, Reference::MixtureBound),
        ),
        ("negbin y ~ x", "zinb y ~ x", edge(1, Reference::Mixture)),
        (
            "zip y ~ x | z",
            "zinb y ~ x | z",
            edge(1, Reference::Mixture),
        ),
        (
            "hurdle-poisson y ~ x",
            "hurdle-negbin y ~ x",
            edge(1, Reference::Mixture),
        ),
        ("poisson y ~ z", "negbin y ~ x", VUONG),
        ("negbin y ~ x", "zip y ~ x | z", VUONG),
    ] {
        assert_eq!(
            verdict(&counts, model(a), model(b)),
            expected,
            "{a} against {b}"
        );
    }
    for (a, b, expected) in [
        (
            "exponential faminc ~ educ",
            "weibull faminc ~ educ",
            nested(1),
        ),
        (
            "exponential faminc ~ educ",
            "gamma faminc ~ educ | age",
            nested(2),
        ),
        (
            "normal lwage ~ educ | age",
            "student lwage ~ educ | age",
            edge(1, Reference::Mixture),
        ),
        ("lognormal faminc ~ educ", "weibull faminc ~ educ", VUONG),
    ] {
        assert_eq!(
            verdict(&mroz, model(a), model(b)),
            expected,
            "{a} against {b}"
        );
    }
    let of_50 = |text| model(text).with(Role::Trials, 50.0);
    assert_eq!(
        verdict(
            &mroz,
            of_50("logit exper ~ age"),
            of_50("betabinomial exper ~ age")
        ),
        edge(1, Reference::Mixture)
    );

    let halved = compare(
        &mroz,
        [model("poisson kidsge6 ~ 1"), model("negbin kidsge6 ~ 1")],
    )
    .unwrap()
    .tests
    .remove(0);
    assert_close(
        halved.p_value.unwrap(),
        mle_dist::law::pnorm(-halved.statistic.sqrt()),
        1e-9,
    );
}

#[test]
fn vuong_counts_observations_and_not_rows() {
    let (y, x, counts) = (
        [0.0, 3.0, 2.0, 7.0, 4.0],
        [1.0, 2.0, 3.0, 4.0, 6.0],
        [2, 1, 3, 1, 4],
    );
    let repeat = |values| repeated(values, counts);
    let long = Table::new(vec![
        Column::numbers("y", repeat(y)),
        Column::numbers("x", repeat(x)),
    ])
    .unwrap();
    let short = [("y", y), ("x", x), ("n", counts.map(|count| count as f64))];
    let short = Table::new(
        short
            .map(|(name, values)| Column::numbers(name, values.to_vec()))
            .into(),
    )
    .unwrap();
    let models = [model("poisson y ~ x"), model("poisson y ~ log(x)")];
    let repeated = compare(&long, models.clone()).unwrap().tests.remove(0);
    let weighted = compare(
        &short,
        models.map(|model| model.weights(Weighting::Frequency, "n")),
    )
    .unwrap();
    assert_eq!(repeated.test, TestKind::Vuong);
    assert!(repeated.statistic < 0.0);
    assert_close(weighted.tests[0].statistic, repeated.statistic, 1e-7);
}

#[test]
fn likelihoods_of_different_things_are_refused() {
    let mroz = fixture("mroz.csv");
    let work = || model("logit inlf ~ educ");
    for (a, b, reason) in [
        (work(), work().only_where("age < 50"), "rows"),
        (
            work(),
            work().weights(Weighting::Frequency, "age"),
            "weight",
        ),
        (work(), model("logit city ~ educ"), "responses"),
        (
            model("normal wage ~ educ"),
            model("normal log(wage) ~ educ"),
            "responses",
        ),
        (work(), model("normal inlf ~ educ"), "kinds"),
        (
            model("poisson exper ~ age"),
            model("normal exper ~ age"),
            "kinds",
        ),
        (
            model("tobit hours ~ age").with(Role::Left, 0.0),
            model("normal hours ~ age"),
            "censor",
        ),
    ] {
        let message = compare(&mroz, [a, b]).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
    let robust = compare(
        &mroz,
        [work(), model("logit inlf ~ educ + age").vcov(Vcov::Robust)],
    )
    .unwrap();
    assert!(robust.tests.is_empty() && robust.warnings[0].message.contains("robust"));
}
