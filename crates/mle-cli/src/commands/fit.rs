use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use mle_infer::{Fit, Given, Iteration, Method, Spec, Vcov};
use serde::Serialize;

use crate::input::Reading;
use crate::options::Sample;
use crate::presentation::Presentation;
use crate::{Failure, Output};

/// Fit a model by maximum likelihood
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  mle fit probit "inlf ~ educ + exper + I(exper^2) + kidslt6" mroz.csv --save work.json
  mle fit tobit "hours ~ educ + exper" mroz.csv --left 0 --vcov robust
  mle fit custom "log_dnorm((lwage - mu)/exp(ls)) - ls" mroz.csv --eq "mu ~ educ" --eq "ls ~ 1""#)]
pub struct Arguments {
    /// The family; `mle families` lists them
    family: String,

    /// An R formula, with `|` between equations; for `custom`, one row's log-likelihood
    #[arg(allow_hyphen_values = true)]
    formula: String,

    /// The data file, or `-` for standard input
    data: PathBuf,

    /// Save the model for the other commands
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// Stream the file in passes if the fit would need more than this, such as 4G [default: what is free]
    #[arg(long, value_name = "SIZE")]
    memory: Option<mle_infer::Memory>,

    #[command(flatten)]
    presentation: Presentation,

    #[command(flatten)]
    options: FamilyOptions,

    #[command(flatten)]
    rows: Rows,

    #[command(flatten)]
    estimation: Estimation,

    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of some families")]
struct FamilyOptions {
    /// The number of trials behind a binomial count
    #[arg(long, value_name = "COLUMN", value_parser = given)]
    trials: Option<Given>,

    /// The lower limit of censoring or truncation: a number or a column
    #[arg(long, value_name = "VALUE", value_parser = given, allow_hyphen_values = true)]
    left: Option<Given>,

    /// The upper limit of censoring or truncation: a number or a column
    #[arg(long, value_name = "VALUE", value_parser = given, allow_hyphen_values = true)]
    right: Option<Given>,

    /// An ordered response's levels from lowest to highest, as in low,mid,high
    #[arg(
        long,
        value_name = "LEVELS",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    levels: Option<Vec<String>>,

    /// The outcome or alternative that the others are compared with [default: the first]
    #[arg(long, value_name = "LEVEL", allow_hyphen_values = true)]
    base: Option<String>,

    /// In long data, the column that names each row's chooser
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,

    /// In long data, the column that names each row's alternative
    #[arg(long, value_name = "COLUMN")]
    alt: Option<String>,

    /// The data have a row for each chooser, and columns such as cost.bus and cost.car
    #[arg(long)]
    wide: bool,
    /// The number of points that simulate each probability of mprobit [default: 512]
    #[arg(long, value_name = "N")]
    draws: Option<usize>,

    /// The upper bounds of intervals whose lower bounds are the response
    #[arg(long, value_name = "COLUMN")]
    upper: Option<String>,

    /// 1 where a duration ended in failure, 0 where it is censored on the right
    #[arg(long, value_name = "COLUMN")]
    event: Option<String>,

    /// The time from which each row is at risk: late entry, or the start of a spell
    #[arg(long, value_name = "COLUMN")]
    entry: Option<String>,
    /// How cox counts failures at the same time: efron or breslow [default: efron]
    #[arg(long, value_name = "RULE")]
    ties: Option<mle_infer::Ties>,
    /// The other outcome of a biprobit, such as "insured ~ age"
    #[arg(long, value_name = "FORMULA")]
    second: Option<String>,
    /// The endogenous regressor of an ivprobit or ivtobit, such as "income ~ age + instrument"
    #[arg(long, value_name = "FORMULA")]
    endogenous: Option<String>,
    /// Terms on which each cut point of an ordered model has a slope of its own
    #[arg(long, value_name = "TERMS")]
    nominal: Option<String>,
    /// The nests of an nlogit, such as "public: bus, train; own: car"
    #[arg(long, value_name = "NESTS")]
    nests: Option<String>,
    /// Fit a finite mixture of this many classes
    #[arg(long, value_name = "K")]
    classes: Option<usize>,
    /// Terms that the classes' shares depend on
    #[arg(long, value_name = "TERMS")]
    membership: Option<String>,
    /// Heckman's selection equation, such as "works ~ kids + age"
    #[arg(long, value_name = "FORMULA")]
    selection: Option<String>,

    /// An equation of a custom likelihood, such as "mu ~ x" or "s ~ 1"; may be repeated
    #[arg(long = "eq", value_name = "FORMULA")]
    equations: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rows and weights")]
struct Rows {
    #[command(flatten)]
    sample: Sample,

    /// For normal: each row's variance is sigma^2 over this, as with R's lm(weights =)
    #[arg(long, value_name = "COLUMN")]
    precision_weights: Option<String>,

    /// For lag(), lead() and diff(): the column that names each row's unit
    #[arg(long, value_name = "COLUMN")]
    panel: Option<String>,

    /// For lag(), lead() and diff(): the column that numbers the periods
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,

    /// A survey's strata
    #[arg(long, value_name = "COLUMN")]
    strata: Option<String>,

    /// A survey's primary sampling units, numbered within strata [default: each row]
    #[arg(long, value_name = "COLUMN")]
    psu: Option<String>,

    /// Each stratum's number of PSUs in the population, or the fraction that was sampled
    #[arg(long, value_name = "COLUMN")]
    fpc: Option<String>,

    /// What to do with a stratum that has one PSU: `center` or `certainty`
    #[arg(long, value_name = "HOW")]
    lonely: Option<mle_infer::Lonely>,

    /// Fit each of the completed data sets that this column numbers, and pool them
    #[arg(long, value_name = "COLUMN")]
    imputation: Option<String>,

    #[arg(long, alias = "weight", hide = true, num_args = 0..=1)]
    weights: Option<Option<String>>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Estimation")]
struct Estimation {
    /// The covariance: hessian, opg, robust or bootstrap [default: hessian]
    #[arg(long, value_name = "KIND")]
    vcov: Option<Vcov>,

    /// The number of bootstrap replicates [default: 1000]
    #[arg(long, value_name = "N")]
    replicates: Option<usize>,

    /// The seed of whatever is random [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Cluster standard errors by a column or by a:b, in up to three ways
    #[arg(long, value_name = "COLUMN")]
    cluster: Vec<String>,

    /// Let poisson take any response from 0 up, and logit, probit or cloglog any share; implies robust errors
    #[arg(long)]
    quasi: bool,

    /// For heckman: a probit and then least squares, in place of maximum likelihood
    #[arg(long)]
    two_step: bool,

    /// Penalise a binary model by Firth's method, which gives finite estimates under separation
    #[arg(long)]
    firth: bool,

    /// Nodes for each random effect; 1 is Laplace's approximation [default: until nothing moves]
    #[arg(long, value_name = "N")]
    nodes: Option<usize>,

    /// Restricted maximum likelihood, for `normal` with random effects
    #[arg(long)]
    reml: bool,

    /// A mixed logit's random coefficients that are lognormal; write -price for a negative one
    #[arg(
        long,
        value_name = "TERMS",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    lognormal: Vec<String>,

    /// Fix or tie parameters, as in "a = b, c = 1"
    #[arg(long, value_name = "EQUATIONS", allow_hyphen_values = true)]
    constrain: Vec<String>,

    /// Climb from here only, as in "[mu](Intercept) = 1, z = 0"
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    start: Vec<String>,

    /// The method of search: newton, bfgs, lbfgs, bhhh, gradient, nelder-mead, grid, annealing,
    /// genetic, swarm or mcmc
    #[arg(long, value_name = "METHOD", default_value = "newton")]
    optimizer: Method,

    /// Search from this many starts, and report the highest maximum
    #[arg(long, value_name = "N")]
    starts: Option<usize>,

    /// Show each step of the search on standard error, and under `trace` in the JSON
    #[arg(long)]
    trace: bool,
}

fn given(text: &str) -> Result<Given, &'static str> {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number.into()),
        _ if text.is_empty() => Err("expected a number or a column"),
        _ => Ok(text.into()),
    }
}

fn spec(
    family: String,
    formula: String,
    options: FamilyOptions,
    rows: Rows,
    how: Estimation,
) -> Spec {
    Spec {
        family,
        formula,
        trials: options.trials,
        left: options.left,
        right: options.right,
        upper: options.upper,
        event: options.event,
        levels: options.levels,
        base: options.base,
        id: options.id,
        alt: options.alt,
        wide: options.wide,
        draws: options.draws,
        selection: options.selection,
        entry: options.entry,
        ties: options.ties,
        second: options.second,
        endogenous: options.endogenous,
        nominal: options.nominal,
        nests: options.nests,
        classes: options.classes,
        membership: options.membership,
        eq: options.equations,
        r#where: rows.sample.condition,
        frequency_weights: rows.sample.frequency_weights,
        sampling_weights: rows.sample.sampling_weights,
        precision_weights: rows.precision_weights,
        panel: rows.panel,
        time: rows.time,
        strata: rows.strata,
        psu: rows.psu,
        fpc: rows.fpc,
        lonely: rows.lonely,
        imputation: rows.imputation,
        vcov: how.vcov,
        replicates: how.replicates,
        seed: how.seed,
        cluster: crate::options::items(&how.cluster),
        quasi: how.quasi,
        two_step: how.two_step,
        firth: how.firth,
        nodes: how.nodes,
        reml: how.reml,
        lognormal: how.lognormal,
        constrain: how.constrain,
        start: how.start,
        optimizer: how.optimizer,
        starts: how.starts,
    }
}

/// A second part that the family cannot take, or cannot estimate, may be meant as fixed effects.
fn with_hint(error: mle_infer::Error, formula: &str) -> Failure {
    use mle_infer::Error::{Family, NoEstimate};
    let is_of_parts = matches!(
        error,
        Family(mle_dist::Error::TooManyParts { .. }) | NoEstimate(_)
    );
    let hint = crate::translate::fixed_effects(formula).filter(|_| is_of_parts);
    let mut failure = Failure::from(error);
    failure.message.extend(hint.map(|hint| format!("\n{hint}")));
    failure
}

/// The steps of the search so far.
type Trace = Arc<Mutex<Vec<Iteration>>>;

fn show_step(trace: &Trace, step: &Iteration) {
    let Iteration {
        method,
        iteration,
        loglik,
        ..
    } = step;
    let decrement = step
        .decrement
        .map(|decrement| format!("  decrement {decrement:<8.1e}"));
    let values = step
        .values
        .iter()
        .take(6)
        .map(|value| format!(" {value:>11.4e}"));
    // A closed standard error is no reason to give up the fit.
    let _ = writeln!(
        io::stderr(),
        "{method} {iteration:>4}  loglik {loglik:<16.8}{} at{}{}",
        decrement.unwrap_or_default(),
        values.collect::<String>(),
        if step.values.len() > 6 { " ..." } else { "" }
    );
    trace.lock().expect("no step panics").push(step.clone());
}

#[derive(Serialize)]
struct Timed {
    seconds: Seconds,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    trace: Vec<Iteration>,
}

#[derive(Serialize)]
struct Seconds {
    read: f64,
    fit: f64,
}

impl Arguments {
    pub fn run(self, output: &Output) -> Result<(), Failure> {
        if self.rows.weights.is_some() {
            return Err(Failure::usage(
                "say which kind of weights, since the wrong kind gives wrong standard errors: \
                 --frequency-weights for counts of identical rows, --sampling-weights for a survey, \
                 or --precision-weights for inverse variances",
            ));
        }
        let (trace, is_traced) = (Trace::default(), self.estimation.trace);
        let mut model = spec(
            self.family,
            self.formula,
            self.options,
            self.rows,
            self.estimation,
        )
        .model()?;
        if is_traced {
            let trace = Arc::clone(&trace);
            model = model.estimated(|how| how.trace(move |step| show_step(&trace, step)));
        }
        if let Some(path) = &self.save {
            Fit::FILE.check(path)?;
        }

        let began = Instant::now();
        crate::threads::prepare_for(&self.data);
        let rows = model.open(&self.data, &self.reading.into(), self.memory)?;
        let read = began.elapsed();
        let fit = model
            .fit_rows(rows)
            .map_err(|error| with_hint(error, model.formula()))?;
        if let Some(path) = &self.save {
            fit.save(path)?;
        }
        let timed = Timed {
            trace: std::mem::take(&mut trace.lock().expect("no step panics")),
            seconds: Seconds {
                read: read.as_secs_f64(),
                fit: (began.elapsed() - read).as_secs_f64(),
            },
        };
        self.presentation.show(fit, output, timed)
    }
}
