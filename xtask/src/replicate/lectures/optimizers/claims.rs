//! The notes' table of virtues and limits. Each phrase has one test, whichever method it is said of.

use std::sync::mpsc::channel;

use mle_optim::Method::{self, Annealing, Bfgs, Genetic, Gradient, Grid, Mcmc, Newton, Swarm};
use mle_optim::{Bounds, Search, from_fn};
use mle_sim::study::{Measures, MonteCarlo, Study};
use rand::RngExt;

use super::races::{Race, Races};
use crate::replicate::check::Source::{Design, Words};
use crate::replicate::check::{Expected, Ours};
use crate::replicate::{Findings, Result};

#[derive(Clone, Copy)]
enum Claim {
    Slow,
    Fast,
    FastOnRidge,
    ScalesWell,
    ScalesPoorly,
    LocalMaxima,
    AvoidsLocalMaxima,
    NeedsSmoothness,
    CopesWithJumps,
    FewAssumptions,
    Imprecise,
    MayNotConverge,
    Converges,
}
use Claim::*;

const LARGE_OVERHEAD: &str = "its cost starts high and then grows no faster than that of BFGS, \
    which must take a finite difference in each dimension. It is still far dearer at every size";

/// What the notes say of each method, and why ours differs if it does.
const CLAIMS: [(Method, Claim, Option<&str>); 20] = [
    (Grid, Slow, None),
    (Grid, LocalMaxima, None),
    (Gradient, Fast, None),
    (
        Gradient,
        FastOnRidge,
        Some(
            "steps that go straight uphill zigzag along a narrow ridge. BFGS and Newton-Raphson \
             also follow the gradient, but allow for curvature, and are fast there",
        ),
    ),
    (Gradient, ScalesWell, None),
    (Gradient, LocalMaxima, None),
    (Gradient, NeedsSmoothness, None),
    (Annealing, AvoidsLocalMaxima, None),
    (Annealing, CopesWithJumps, None),
    (
        Annealing,
        Imprecise,
        Some(
            "this annealer narrows its steps as it cools, and goes on until its values agree to \
             eight decimals. It pays for that precision in calls",
        ),
    ),
    (Annealing, ScalesPoorly, Some(LARGE_OVERHEAD)),
    (Genetic, FewAssumptions, None),
    (Genetic, LocalMaxima, None),
    (Genetic, ScalesPoorly, Some(LARGE_OVERHEAD)),
    (Swarm, FewAssumptions, None),
    (Swarm, MayNotConverge, None),
    (Swarm, ScalesPoorly, Some(LARGE_OVERHEAD)),
    (
        Mcmc,
        Converges,
        Some(
            "the guarantee is for a chain that runs for ever. This one makes 20,000 proposals, \
             fits their size to the first peak that it meets, and seldom crosses a valley",
        ),
    ),
    (Mcmc, FewAssumptions, None),
    (Mcmc, Slow, None),
];

/// With the Monte Carlo error that it has if the two are independent.
fn ratio(over: Option<MonteCarlo>, under: Option<MonteCarlo>) -> Option<MonteCarlo> {
    let (over, under) = (over?, under?);
    let value = over.value / under.value;
    let mc_error = value * (over.mc_error / over.value).hypot(under.mc_error / under.value);
    Some(MonteCarlo { value, mc_error })
}

/// A method's calls, over the fewest that any method makes which searches the whole box.
fn over_cheapest(race: Race, method: Method) -> Option<MonteCarlo> {
    let global = [Grid, Annealing, Genetic, Swarm, Mcmc].into_iter();
    let calls = global.filter_map(|method| race.calls(method));
    ratio(
        race.calls(method),
        calls.min_by(|a, b| a.value.total_cmp(&b.value)),
    )
}

impl Claim {
    /// The claim, how it is measured, the measurement, and the bound that bears the claim out.
    fn test(self, method: Method, races: &Races) -> (&str, &str, Ours, Expected) {
        let [(_, ridge), (_, peaks), (_, steps), (_, wide)] = races.shapes();
        let cost = |method| races.hill(4).calls(method);
        let growth = |method| ratio(races.hill(16).calls(method), races.hill(2).calls(method));
        let missed = [peaks, wide]
            .into_iter()
            .filter_map(|race| race.failures(method));
        let missed = missed.sum::<usize>().into();
        let (among_peaks, on_steps) = (peaks.success(method).into(), steps.success(method).into());
        let (mostly, ever) = (Words.above(0.5), Words.above(0.0));
        let (peaks, steps, misses) = (
            "success among many peaks",
            "success on steps",
            "runs among many peaks that miss the highest",
        );
        match self {
            Slow => (
                "is slow",
                "calls in 4 dimensions, over those of BFGS",
                ratio(cost(method), cost(Bfgs)).into(),
                Words.above(10.0),
            ),
            Fast => (
                "is fast",
                "calls in 4 dimensions, over the cheapest global method's",
                over_cheapest(races.hill(4), method).into(),
                Words.below(0.1),
            ),
            FastOnRidge => (
                "is fast",
                "calls on the ridge, over the cheapest global method's",
                over_cheapest(ridge, method).into(),
                Words.below(0.1),
            ),
            // The square of the growth in dimensions.
            ScalesWell => (
                "scales well",
                "growth of calls from 2 to 16 dimensions",
                growth(method).into(),
                Words.below(64.0),
            ),
            ScalesPoorly => (
                "scales poorly",
                "growth of calls from 2 to 16 dimensions, over that of BFGS",
                ratio(growth(method), growth(Bfgs)).into(),
                Words.above(1.0),
            ),
            LocalMaxima => ("can stop on a local maximum", misses, missed, ever),
            MayNotConverge => ("may not converge", misses, missed, ever),
            AvoidsLocalMaxima => ("avoids local maxima", peaks, among_peaks, mostly),
            Converges => ("converges", peaks, among_peaks, mostly),
            NeedsSmoothness => ("needs smoothness", steps, on_steps, Words.below(0.5)),
            CopesWithJumps => ("copes with jumps", steps, on_steps, mostly),
            FewAssumptions => ("assumes little", steps, on_steps, mostly),
            Imprecise => (
                "is imprecise",
                "right decimals on the ridge",
                ridge.decimals(method).into(),
                Words.below(6.0),
            ),
        }
    }
}

pub(super) fn check(found: &mut Findings, races: &Races) -> Result<()> {
    for (method, claim, difference) in CLAIMS {
        let (phrase, measure, ours, expected) = claim.test(method, races);
        let what = format!("Claim that {} {phrase} ({measure})", super::name(method));
        let check = found.check(what, ours, expected).walk();
        if let Some(reason) = difference {
            check.differs_because(reason);
        }
    }
    let [(_, ridge), ..] = races.shapes();
    for method in [Newton, Bfgs, Method::NelderMead] {
        let what = format!("Success of {} on the ridge", super::name(method));
        found
            .check(what, ridge.success(method), Design.above(0.9))
            .walk();
    }
    let what = "Genetic search: children's fitness less their parents'";
    found.check(what, selection()?, Design.above(0.0));
    Ok(())
}

/// The mean gain in one generation, before any child is discarded. The search keeps only children
/// who improve, so it would reach a peak in the end even if it chose the worse mates.
fn selection() -> Result<Option<MonteCarlo>> {
    let (size, bounds) = (
        mle_optim::Genetic::default().population,
        Bounds::cube(1, 0.0, 1.0)?,
    );
    let study = Study::new(|_, rng| rng.random::<u64>()).estimator("genetic", |&seed| {
        let (log, calls) = channel();
        let slope = from_fn(1, |x| {
            log.send(x[0]).ok();
            x[0]
        });
        let search = Search::from(vec![0.5]).within(bounds.clone()).seed(seed);
        let outcome = Genetic
            .optimizer()
            .maximize(&slope, &search.max_iterations(1));
        let fitness: Vec<f64> = calls.try_iter().collect();
        let mut generations = fitness.rchunks(size).map(|all| all.iter().sum::<f64>());
        let gain = (outcome.ok().and(generations.next()).zip(generations.next()))
            .map(|(children, parents)| (children - parents) / size as f64);
        Ok(Measures::new().value("gain", gain.unwrap_or(f64::NAN)))
    });
    let results = study.sizes([1]).replicates(200).run()?;
    Ok(results.of("genetic", "gain", 1)?.mean)
}
