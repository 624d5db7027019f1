use mle_infer::families::{Logit, Normal, Poisson};
use mle_infer::{Column, Design, Estimator, Level, Likelihood, Model, Table, Weighting};
use mle_sim::bayes::{Belief, Marginal, Mixing, Sampler};
use mle_sim::study::normals;

const HOURS: [f64; 5] = [11.5, 13.5, 13.8, 17.8, 18.0];
const DOSE: [f64; 10] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0];
const CURED: [f64; 10] = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 1.0];
const SEPARATED: [f64; 10] = [0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0];

fn logit(cured: &[f64]) -> Likelihood<'_> {
    let design = Design::intercept().column("dose", &DOSE);
    Likelihood::of(Logit)
        .response(cured)
        .regressors(design)
        .build()
        .unwrap()
}

fn table() -> Table {
    let columns = [
        ("dose", DOSE),
        ("twice", DOSE.map(|x| 2.0 * x)),
        ("cured", CURED),
    ];
    Table::new(
        columns
            .map(|(name, x)| Column::numbers(name, x.to_vec()))
            .to_vec(),
    )
    .unwrap()
}

/// The mean and the standard deviation are each within four Monte Carlo errors.
#[track_caller]
fn assert_matches(found: &Marginal, mean: f64, sd: f64) {
    let squares: Vec<_> = found.draws.iter().map(|x| (x - mean).powi(2)).collect();
    let variance_error = Mixing::of(&squares, 4).mc_error;
    assert!(found.mixing.mc_error < 0.04 * sd, "{:?}", found.mixing);
    assert!(
        (found.mean - mean).abs() < 4.0 * found.mixing.mc_error,
        "{} for {mean}",
        found.mean
    );
    assert!(
        (found.sd.powi(2) - sd * sd).abs() < 4.0 * variance_error,
        "{} for {sd}",
        found.sd
    );
}

/// The means and standard deviations of a logit's two parameters, by the midpoint rule over a box.
fn integrate(
    cured: &[f64],
    sides: [(f64, f64); 2],
    prior: impl Fn(f64, f64) -> f64,
) -> [(f64, f64); 2] {
    let [across, up] = sides.map(|(low, high)| {
        (0..500).map(move |i| low + (high - low) * (f64::from(i) + 0.5) / 500.0)
    });
    let mut moments = [[0.0; 3]; 2];
    for (a, b) in across.flat_map(|a| up.clone().map(move |b| (a, b))) {
        let chance = |(x, y): (&f64, &f64)| 1.0 / (1.0 + ((1.0 - 2.0 * y) * (a + b * x)).exp());
        let weight = prior(a, b) * DOSE.iter().zip(cured).map(chance).product::<f64>();
        for (sums, value) in moments.iter_mut().zip([a, b]) {
            *sums = [
                sums[0] + weight,
                sums[1] + weight * value,
                sums[2] + weight * value * value,
            ];
        }
    }
    moments.map(|[all, first, second]| (first / all, (second / all - (first / all).powi(2)).sqrt()))
}

#[test]
fn the_posterior_matches_the_conjugate_answer() {
    let data = Belief::from_sample(&HOURS).unwrap();
    let exact = Belief::new(10.0, 4.0).unwrap().update(data).posterior;
    // Adolph's notes give this interval, from inputs that they print rounded.
    let (low, high) = exact.interval(Level::default());
    assert!((low - 11.38).abs() < 0.03 && (high - 15.60).abs() < 0.03);

    let known =
        Estimator::new().constrain(format!("log_variance = log({})", 5.0 * data.variance()));
    let likelihood = Likelihood::of(Normal).response(&HOURS).build().unwrap();
    let sampler = Sampler::new()
        .prior("(Intercept) ~ normal(10, 2)")
        .draws(3000);
    let posterior = sampler
        .sample_free(known.free_likelihood(&likelihood).unwrap())
        .unwrap();
    let mean = posterior.parameter("(Intercept)").unwrap();
    assert_matches(mean, exact.mean(), exact.sd());
    assert!((mean.cred_low - low).abs() < 0.16 && (mean.cred_high - high).abs() < 0.16);
    assert_eq!(posterior.summary().fixed, ["[log_variance](Intercept)"]);

    let curve = posterior.curves("(Intercept)").unwrap().likelihood;
    assert!((curve.x.iter().zip(&curve.y)).all(|(&x, y)| (y - data.density(x)).abs() < 1e-3));
}

#[test]
fn a_logit_matches_a_numerical_integral() {
    let bell = |z: f64| (-0.5 * z * z).exp();
    type Case<'c> = (
        &'c [f64],
        &'c [&'c str],
        [(f64, f64); 2],
        &'c dyn Fn(f64, f64) -> f64,
    );
    let cases: [Case<'_>; 6] = [
        (
            &CURED,
            &["* ~ uniform(-1e15, 1e15)"],
            [(-30.0, 8.0), (-1.5, 5.0)],
            &|_, _| 1.0,
        ),
        (&CURED, &[], [(-30.0, 8.0), (-1.5, 5.0)], &|_, _| 1.0),
        (
            &CURED,
            &["* ~ normal(0, 3)", "dose ~ cauchy(0, 0.5)"],
            [(-16.0, 8.0), (-1.5, 3.5)],
            &|a, b| bell(a / 3.0) / (0.25 + b * b),
        ),
        (
            &SEPARATED,
            &["dose ~ normal(0, 1)"],
            [(-45.0, 5.0), (-1.0, 7.0)],
            &|_, b| bell(b),
        ),
        (
            &CURED,
            &["(Intercept) ~ uniform(-2, 1)", "dose ~ gamma(2, 3)"],
            [(-2.0, 1.0), (0.0, 2.5)],
            &|_, b| b * (-3.0 * b).exp(),
        ),
        (
            &CURED,
            &["dose ~ normal(0, 1, upper = 0)"],
            [(-6.0, 9.0), (-1.8, 0.0)],
            &|_, b| bell(b),
        ),
    ];
    for (cured, priors, sides, density) in cases {
        let sampler = (priors.iter()).fold(Sampler::new().draws(2500), |sampler, &prior| {
            sampler.prior(prior)
        });
        let posterior = sampler.sample_likelihood(&logit(cured)).unwrap();
        let exact = integrate(cured, sides, density);
        for (found, (mean, sd)) in posterior.summary().parameters.iter().zip(exact) {
            assert_matches(found, mean, sd);
        }
    }
}

#[test]
fn a_custom_likelihood_matches_the_beta_posterior() {
    let model = Model::custom("cured*log(p) + (1 - cured)*log(1 - p)").equation("p ~ 1");
    let fit = model
        .estimated(|how| how.start("p = 0.3"))
        .fit(table())
        .unwrap();
    let posterior = Sampler::new()
        .prior("p ~ beta(0.5, 4)")
        .sample(&fit)
        .unwrap();
    let (a, b) = (5.5, 9.0f64);
    assert_matches(
        posterior.parameter("p").unwrap(),
        a / (a + b),
        (a * b / (a + b + 1.0)).sqrt() / (a + b),
    );
}

#[test]
fn calendar_year_polynomials_mix_as_well_as_anything() {
    let year: Vec<_> = (0..200).map(|row| f64::from(2000 + row % 20)).collect();
    let [square, cube] = [2, 3].map(|power| year.iter().map(|x| x.powi(power)).collect::<Vec<_>>());
    let y = normals(&mut mle_dist::stream(5, 0), 200, 0.0, 1e6);
    let design = Design::intercept()
        .column("year", &year)
        .column("square", &square)
        .column("cube", &cube);
    let likelihood = Likelihood::of(Normal)
        .response(&y)
        .regressors(design)
        .build()
        .unwrap();
    let estimate = Estimator::new().maximize(&likelihood).unwrap();
    let posterior = Sampler::new().sample_likelihood(&likelihood).unwrap();
    // Under flat priors each coefficient is t(n - k) about least squares.
    for (position, found) in posterior.summary().parameters[..4].iter().enumerate() {
        assert_matches(
            found,
            estimate.values()[position],
            estimate.std_error(position) * (200.0f64 / 194.0).sqrt(),
        );
    }
    assert_eq!(posterior.summary().warnings, []);
}

#[test]
fn constraints_and_collinear_terms_are_respected() {
    let fit = Model::new(Logit, "cured ~ dose + twice")
        .fit(table())
        .unwrap();
    let posterior = Sampler::new()
        .prior("* ~ normal(0, 3)")
        .sample(&fit)
        .unwrap();
    assert_eq!(posterior.summary().collinear, ["twice"]);
    let refusal = Sampler::new()
        .prior("twice ~ normal(0, 3)")
        .sample(&fit)
        .unwrap_err();
    assert!(refusal.to_string().contains("collinear"));

    let tied =
        Model::new(Logit, "cured ~ dose").estimated(|how| how.constrain("(Intercept) = -5*dose"));
    let posterior = Sampler::new()
        .prior("dose ~ exponential(1)")
        .sample(&tied.fit(table()).unwrap())
        .unwrap();
    let [intercept, slope] =
        ["(Intercept)", "dose"].map(|name| &posterior.parameter(name).unwrap().draws);
    assert!((intercept.iter().zip(slope)).all(|(a, b)| (a + 5.0 * b).abs() < 1e-12 && *b > 0.0));
}

#[test]
fn priors_replace_firths_penalty() {
    let model = Model::new(Logit, "I(dose > 5) ~ dose").estimated(Estimator::firth);
    let fit = model.fit(table()).unwrap();
    assert_eq!(
        Sampler::new().sample(&fit).unwrap_err().code(),
        "improper_posterior"
    );
    let sampler = Sampler::new().prior("dose ~ normal(0, 1)");
    let [_, (mean, sd)] = integrate(&SEPARATED, [(-45.0, 5.0), (-1.0, 7.0)], |_, b| {
        (-0.5 * b * b).exp()
    });
    assert_matches(
        sampler.sample(&fit).unwrap().parameter("dose").unwrap(),
        mean,
        sd,
    );
    let robust = model.vcov(mle_infer::Vcov::Robust).fit(table());
    assert!(!robust.is_ok_and(|fit| sampler.sample(&fit).is_ok()));
}

#[test]
fn improper_posteriors_are_refused() {
    let code = |likelihood: &Likelihood<'_>, prior: &str| {
        let refusal = Sampler::new()
            .prior(prior)
            .sample_likelihood(likelihood)
            .unwrap_err();
        (refusal.code(), refusal.is_no_estimate())
    };
    assert_eq!(
        code(&logit(&SEPARATED), "* ~ flat()"),
        ("improper_posterior", true)
    );
    // One cell has no events, and the prior is on the wrong parameter.
    let (counts, cell) = ([2.0, 1.0, 3.0, 0.0, 0.0], [0.0, 0.0, 0.0, 1.0, 1.0]);
    let design = Design::intercept().column("cell", &cell);
    let empty = Likelihood::of(Poisson)
        .response(&counts)
        .regressors(design)
        .build()
        .unwrap();
    assert_eq!(
        code(&empty, "(Intercept) ~ normal(0, 1)").0,
        "improper_posterior"
    );
    // The maximum is an ordinary one, but the likelihood stays positive as the extra variance vanishes.
    let model =
        Model::custom("-0.5*log(3 + exp(v)) - 0.5*(dose - 5.5)^2/(3 + exp(v))").equation("v ~ 1");
    assert_eq!(
        code(model.frame(table()).unwrap().likelihood(), "v ~ flat").0,
        "improper_posterior"
    );
}

#[test]
fn chains_in_different_modes_are_refused() {
    // Deep moats on both sides of the mode keep each chain where it starts.
    let moats = Model::custom("0*dose - 0.05*a^2 - 50*pnorm(20*(0.8 - abs(a^2 - 1.7)))");
    let frame = moats.equation("a ~ 1").frame(table()).unwrap();
    let refusal = Sampler::new()
        .chains(8)
        .sample_likelihood(frame.likelihood())
        .unwrap_err();
    assert_eq!(
        (refusal.code(), refusal.is_no_estimate()),
        ("not_mixed", true),
        "{refusal}"
    );
}

#[test]
fn bad_priors_and_weighted_fits_are_refused() {
    for (prior, expected) in [
        ("dose", "is not a prior"),
        ("does ~ normal(0, 1)", "did you mean `dose`"),
        ("dose ~ nromal(0, 1)", "did you mean `normal`"),
        ("dose ~ normal(0, 0)", "above zero"),
        ("dose ~ normal(3, 0.5, 1)", "one too many"),
        ("dose ~ normal(0)", "needs the argument `sd`"),
        ("dose ~ uniform(2, 1)", "allows no values"),
        ("[zero]* ~ normal(0, 1)", "no equation `zero`"),
        ("[mean]* ~ normal(0, 1)", "two priors"),
    ] {
        let sampler = Sampler::new().prior("[mean]* ~ normal(0, 5)").prior(prior);
        let message = sampler
            .sample_likelihood(&logit(&CURED))
            .unwrap_err()
            .to_string();
        assert!(message.contains(expected), "{prior}: {message}");
    }
    let weighted = Model::new(Logit, "cured ~ dose").weights(Weighting::Sampling, "twice");
    assert_eq!(
        Sampler::new()
            .sample(&weighted.fit(table()).unwrap())
            .unwrap_err()
            .code(),
        "no_likelihood"
    );
}

#[test]
fn draws_depend_on_the_seed_and_not_on_threads() {
    let run = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let posterior = pool.install(|| {
            Sampler::new()
                .seed(seed)
                .draws(300)
                .sample_likelihood(&logit(&CURED))
        });
        posterior.unwrap().summary().parameters.clone()
    };
    assert_eq!(run(1, 7), run(3, 7));
    assert_ne!(run(1, 7), run(1, 8));
}

/// The expected values are those of arviz-stats 0.8.0 on the same autoregressive chains.
#[test]
fn diagnostics_match_arviz() {
    for (memory, shift, length, expected) in [
        (
            0.0,
            0.0,
            500,
            [
                0.9992122385718,
                2096.250048331,
                1979.275094418,
                0.001079025658299,
            ],
        ),
        (
            0.9,
            0.0,
            501,
            [
                1.019598459591,
                120.0419926719,
                136.9369429107,
                0.009871129413479,
            ],
        ),
        (
            -0.6,
            0.0,
            200,
            [
                1.003011793765,
                2322.471989594,
                698.7675206214,
                0.001174097068280,
            ],
        ),
        (
            0.5,
            0.03,
            300,
            [
                1.163621140965,
                18.24844946359,
                344.8746012109,
                0.01465108007457,
            ],
        ),
    ] {
        let (mut state, mut draws) = (1u64, Vec::new());
        for chain in 0..4 {
            let mut x = 0.0;
            for _ in 0..length {
                state = state * 48271 % 2147483647;
                x = memory * x + (state as f64 / 2147483647.0 - 0.5).powi(3);
                draws.push(x + shift * f64::from(chain));
            }
        }
        let found = Mixing::of(&draws, 4);
        for (found, expected) in [found.r_hat, found.ess_bulk, found.ess_tail, found.mc_error]
            .iter()
            .zip(expected)
        {
            assert!(
                (found / expected - 1.0).abs() < 1e-9,
                "{found} for {expected} at {memory}"
            );
        }
    }
}
