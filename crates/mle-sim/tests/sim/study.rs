use mle_infer::families::{Logit, Normal};
use mle_infer::{Design, Estimator, Likelihood, NoEstimate};
use mle_sim::study::{Measure, Measures, Part, Shard, Study, normals, uniforms};
use mle_sim::{Density, Histogram};

/// Samples from N(3, 2^2), and their maximum-likelihood fit.
fn normal_study() -> Study<'static, Vec<f64>> {
    Study::new(|rows, rng| normals(rng, rows, 3.0, 2.0))
        .estimator("ml", |y| {
            let estimate =
                Estimator::new().maximize(&Likelihood::of(Normal).response(y).build()?)?;
            Ok(Measures::from(&estimate).value("variance", estimate.values()[1].exp()))
        })
        .truth("(Intercept)", 3.0)
        .truth("variance", 4.0)
        .sizes([5])
}

/// An estimator that fails, omits, forgets and overflows in known shares of the replicates.
fn troubled_study() -> Study<'static, f64> {
    Study::new(|_, rng| uniforms(rng, 1, 0.0, 1.0)[0])
        .estimator("troubled", |&u| match u {
            ..0.1 => Err(NoEstimate::Unbounded.into()),
            ..0.2 => Ok(Measures::new().omitted("u", "separation")),
            ..0.3 => Ok(Measures::new().value("other", u)),
            ..0.4 => Ok(Measures::new().value("u", f64::INFINITY)),
            _ => Ok(Measures::new().with(
                "u",
                Measure::new(u)
                    .interval(u - 0.15, f64::INFINITY)
                    .p_value(1.0 - u),
            )),
        })
        .truth("u", 0.7)
        .sizes([1, 2])
        .replicates(3001)
}

fn shards<D>(study: &Study<'_, D>, count: u32) -> Vec<Shard> {
    let through_text = |number| {
        let shard = study.run_shard(Part::new(number, count).unwrap()).unwrap();
        Shard::from_text(&shard.to_text(), format!("file {number}")).unwrap()
    };
    (1..=count).map(through_text).collect()
}

#[test]
fn bias_spread_and_coverage_match_normal_theory() {
    let results = normal_study().replicates(6000).run().unwrap();
    let (mean, sd) = (
        results.of("ml", "(Intercept)", 5).unwrap(),
        2.0 / 5f64.sqrt(),
    );
    assert!(mean.bias.unwrap().agrees_with(0.0));
    assert!(mean.spread.unwrap().agrees_with(sd) && mean.rmse.unwrap().agrees_with(sd));
    // The ML standard error is sd * chi(4) / sqrt(5), and E chi(4) = 1.879971.
    assert!(
        mean.mean_std_error
            .unwrap()
            .agrees_with(sd * 1.879971 / 5f64.sqrt())
    );
    // So the interval covers when |t(4)| < 1.96 * sqrt(4 / 5).
    let t = 1.959964 * 0.8f64.sqrt();
    let sine = t / (4.0 + t * t).sqrt();
    assert!(
        mean.coverage
            .unwrap()
            .agrees_with(sine * (3.0 - sine * sine) / 2.0)
    );
    let variance = results.of("ml", "variance", 5).unwrap();
    assert!(variance.bias.unwrap().agrees_with(-4.0 / 5.0));
    assert!(
        variance
            .spread
            .unwrap()
            .agrees_with(4.0 * 8f64.sqrt() / 5.0)
    );

    let near = |found: f64, expected: f64| (found / expected - 1.0).abs() < 0.08;
    assert!(near(mean.bias.unwrap().mc_error, sd / 6000f64.sqrt()));
    assert!(near(mean.spread.unwrap().mc_error, sd / 12000f64.sqrt()));
    assert!(near(mean.rmse.unwrap().mc_error, sd / 12000f64.sqrt()));
}

#[test]
fn every_replicate_is_accounted_for() {
    let study = troubled_study();
    let results = study.run().unwrap();
    let below = |limit| {
        (1..=3001)
            .filter(|&replicate| study.data(2, replicate).unwrap() < limit)
            .count()
    };
    let (u, failures) = (
        results.of("troubled", "u", 2).unwrap(),
        &results.failures[1],
    );
    assert_eq!(
        (failures.cause.as_str(), failures.count),
        ("unbounded", below(0.1))
    );
    let omitted: Vec<_> = u
        .omitted
        .iter()
        .map(|o| (o.cause.as_str(), o.count))
        .collect();
    let expected = [
        ("absent", below(0.3) - below(0.2)),
        ("not_finite", below(0.4) - below(0.3)),
        ("separation", below(0.2) - below(0.1)),
    ];
    assert_eq!((omitted, u.used), (expected.to_vec(), 3001 - below(0.4)));
    assert!(u.bias.unwrap().agrees_with(0.0));
    assert!(
        u.coverage.unwrap().agrees_with(0.45 / 0.6) && u.rejection.unwrap().agrees_with(0.05 / 0.6)
    );
    assert_eq!(results.warnings.len(), 2);
}

#[test]
fn a_collinear_term_is_never_averaged() {
    let results = Study::new(|rows, rng| normals(rng, rows, 0.0, 1.0))
        .estimator("logit", |x| {
            let y: Vec<_> = (0..x.len()).map(|row| (row % 2) as f64).collect();
            let design = Design::intercept().column("x", x).column("again", x);
            Ok(Estimator::new().maximize(
                &Likelihood::of(Logit)
                    .response(&y)
                    .regressors(design)
                    .build()?,
            )?)
        })
        .replicates(5)
        .run()
        .unwrap();
    let again = results.of("logit", "again", 100).unwrap();
    assert_eq!(
        (again.used, again.mean, again.omitted[0].cause.as_str()),
        (0, None, "collinear")
    );
}

#[test]
fn digits_depend_on_neither_threads_nor_other_sizes() {
    let run = |threads, sizes: &[usize]| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let results = pool.install(|| normal_study().replicates(100).sizes(sizes.to_vec()).run());
        results.unwrap().of("ml", "variance", 8).unwrap().clone()
    };
    assert_eq!(run(1, &[8]), run(3, &[20, 8]));
}

#[test]
fn shards_merge_to_the_same_digits() {
    let (troubled, normal) = (troubled_study(), normal_study().replicates(10));
    for count in [1, 7, 13] {
        let reversed = shards(&troubled, count).into_iter().rev();
        assert_eq!(troubled.merge(reversed).unwrap(), troubled.run().unwrap());
        assert_eq!(
            normal.merge(shards(&normal, count)).unwrap(),
            normal.run().unwrap()
        );
    }
}

#[test]
fn wrong_shards_are_refused() {
    let study = || normal_study().replicates(12);
    let own = shards(&study(), 6);
    let refusal = |shards: Vec<Shard>| study().merge(shards).unwrap_err().to_string();
    let with = |other: &Shard| refusal([&own[..5], std::slice::from_ref(other)].concat());
    assert_eq!(
        refusal(vec![own[1].clone(), own[4].clone()]),
        "of 6 shards, these are missing: 1,3-4,6"
    );
    assert!(with(&own[2]).contains("3/6 is given twice"));
    assert!(with(&shards(&study().seed(2), 6)[5]).contains("its seed is 2, not 1"));
    assert!(with(&shards(&study().title("other"), 6)[5]).contains("another study"));
    assert!(with(&shards(&study(), 7)[5]).contains("number of shards is 7, not 6"));

    let text = own[0].to_text();
    let read = |text: &str| Shard::from_text(text, "it").unwrap_err().to_string();
    assert!(read(&text.replacen("\"version\":\"", "\"version\":\"9", 1)).contains("another run"));
    for damaged in [
        "",
        &text[..text.len() - 9],
        &text.replace("true", "false"),
        &text.repeat(2),
    ] {
        assert!(read(damaged).contains("damaged"));
    }
}

#[test]
fn bad_settings_are_refused() {
    for (study, expected) in [
        (
            normal_study().truth("varaince", 1.0),
            "did you mean `variance`",
        ),
        (
            normal_study().target("ols", "variance", 1.0),
            "no estimator `ols`",
        ),
        (normal_study().sizes([5, 5]), "`5` is given twice"),
        (normal_study().sizes([usize::MAX]), "10000000 rows"),
        (normal_study().replicates(1), "replicates, not 1"),
        (normal_study().sizes([1]).replicates(3), "every fit failed"),
        (
            normal_study().sizes([5, 6]).replicates(10_000_000),
            "estimates in all",
        ),
    ] {
        let message = study.run().unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn histograms_and_densities_trace_their_distribution() {
    let rng = &mut mle_dist::stream(1, 0);
    let mut values = normals(rng, 40_000, 0.0, 1.0);
    values.push(1e9);
    let bell = |x: f64| (-0.5 * x * x).exp() / std::f64::consts::TAU.sqrt();
    let (histogram, density) = (Histogram::of(&values), Density::of(&values));
    assert_eq!(histogram.outside, 1);
    let mut bars = histogram.edges.windows(2).zip(&histogram.densities);
    assert!(bars.all(|(edges, y)| (y - bell(edges[0].midpoint(edges[1]))).abs() < 0.04));
    assert!((density.x.iter().zip(&density.y)).all(|(&x, y)| (y - bell(x)).abs() < 0.02));
    let flat = Density::within(&uniforms(rng, 40_000, 0.0, 1.0), 0.0, 1.0);
    assert!(flat.y.iter().all(|y| (y - 1.0).abs() < 0.08));
}
