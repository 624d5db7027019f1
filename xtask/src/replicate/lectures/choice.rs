//! Firms choose the site of highest utility: their shares, and two models' probabilities.

use mle_dist::{DEFAULT_SEED, stream};
use mle_infer::families::{Clogit, Mprobit};
use mle_infer::{Design, Likelihood};
use mle_report::{Axis, Cell, Figure, Layer, Panel, Table};
use mle_sim::evenly;
use mle_sim::study::{Stream, normals, uniforms};

use crate::replicate::check::Source::{self, Theory};
use crate::replicate::{Findings, Result, Topic, fixtures, recipes};

pub(super) const TOPIC: Topic = Topic {
    name: "choice",
    title: "A choice among three sites",
    idea: "Each firm takes the site that is best for it, partly for reasons that we cannot see. \
           The distribution that we assume for those reasons decides the model, and decides where \
           firms go when a site becomes dearer.",
    formulas: &[
        (
            "Random utility",
            r"U_{ij} = x_{ij}\beta + \varepsilon_{ij}, \qquad \ell = \sum_i \log P(i\text{'s choice})",
        ),
        (
            "Gumbel errors: conditional logit",
            r"P(j) = \frac{\exp(x_{ij}\beta)}{\sum_k \exp(x_{ik}\beta)}",
        ),
        (
            "Normal errors: multinomial probit",
            r"P(j) = P(U_{ij} > U_{ik} \text{ for every other } k), \qquad \varepsilon_i \sim N(0, \Sigma)",
        ),
    ],
    example: "A firm builds on the coast, in the valley or in the hills, and its utility is an \
              error less the cost. The normal errors of the valley and the hills, which are \
              neighbours, have a correlation of 0.8.",
    departures: &[
        "The notes give no numbers for this example, so the sites and costs are invented.",
    ],
    recipe: include_str!("../recipes/choice.rs"),
    run,
};

const SITES: [&str; 3] = ["Coast", "Valley", "Hills"];
const FIRMS: usize = 10_000;
const CORRELATION: f64 = 0.8;

#[derive(Clone, Copy)]
enum Errors {
    Gumbel,
    Normal,
}

impl Errors {
    /// The position of the site that one firm picks.
    fn choose(self, costs: [f64; 3], rng: &mut Stream) -> usize {
        let errors = match self {
            Self::Gumbel => uniforms(rng, 3, 0.0, 1.0)
                .iter()
                .map(|u| -(-u.ln()).ln())
                .collect(),
            Self::Normal => {
                // Variances of a half give differences from the coast a variance of one.
                let e = normals(rng, 3, 0.0, 0.5_f64.sqrt());
                let own = (1.0 - CORRELATION.powi(2)).sqrt();
                vec![e[0], e[1], CORRELATION * e[1] + own * e[2]]
            }
        };
        let utility = |site: usize| errors[site] - costs[site];
        (1..3).fold(0, |best, site| {
            if utility(site) > utility(best) {
                site
            } else {
                best
            }
        })
    }

    /// The coefficient of cost; for the probit, also the root of the differences' covariance.
    fn parameters(self) -> Vec<f64> {
        let covariance = 0.5 * (1.0 + CORRELATION);
        match self {
            Self::Gumbel => vec![-1.0],
            Self::Normal => vec![-1.0, covariance, 0.5 * (1.0 - covariance.powi(2)).ln()],
        }
    }

    /// The library's probability of each site, as the likelihood of a firm that chose it.
    fn probabilities(self, costs: [f64; 3]) -> Result<Vec<f64>> {
        let model = match self {
            Self::Gumbel => Likelihood::of(Clogit),
            Self::Normal => Likelihood::of(Mprobit),
        };
        let attributes = costs.map(|cost| Design::empty().column("cost", vec![cost; 3]));
        let model = model
            .outcomes(SITES, 0)
            .response(vec![0.0, 1.0, 2.0])
            .attributes(attributes.into());
        let each_choice = model.regressors(Design::empty()).build()?;
        let logs = each_choice.row_values(&self.parameters());
        Ok(logs.into_iter().map(f64::exp).collect())
    }
}

const MODELS: [(&str, Errors); 2] = [
    ("Conditional logit", Errors::Gumbel),
    ("Multinomial probit", Errors::Normal),
];

fn run() -> Result<Findings> {
    let mut found = Findings::default();
    let mut panels = Vec::new();
    for (index, (name, errors)) in (0..).zip(MODELS) {
        panels.push(shares(
            &mut found,
            name,
            errors,
            &mut stream(DEFAULT_SEED, index),
        )?);
    }
    let note = "Each point is 10,000 simulated firms, with a Monte Carlo error of at most 0.005.";
    found
        .figure(
            "shares",
            "As the hills grow dearer",
            Figure::grid(panels, 2).note(note),
        )
        .caption(
            "Lines are the models' probabilities. Firms that leave the hills spread in proportion \
             under the logit; under the probit most go to the valley next door.",
        );

    let mut table = Table::new(["Model", "Truth", "Estimate", "Std. error"]);
    let fits = recipes::choice::fits(&fixtures::data("firms.csv")?)?;
    for ((name, _), fit) in MODELS.into_iter().zip(fits) {
        let (cost, error) = (fit.values()[0], fit.std_error(0));
        found.check(
            format!("{name}: fitted cost"),
            cost,
            Theory.within(-1.0, 4.0 * error),
        );
        let cells = [-1.0, cost, error].map(|number| Cell::Fixed(number, 3));
        table.row([name.into()].into_iter().chain(cells));
    }
    found
        .table("estimates", "The coefficient of cost, recovered", table)
        .caption("Each model is fitted to 1,000 simulated firms with costs of their own.");
    Ok(found)
}

/// Simulated shares against the model's probabilities, at seven costs of the hills.
fn shares(found: &mut Findings, name: &str, errors: Errors, rng: &mut Stream) -> Result<Panel> {
    let hills = evenly(0.0, 1.5, 7);
    let (mut shares, mut chances, mut gap) = (Vec::new(), Vec::new(), 0.0_f64);
    for &cost in &hills {
        let (costs, mut counts) = ([0.75, 0.5, cost], [0.0; 3]);
        (0..FIRMS).for_each(|_| counts[errors.choose(costs, rng)] += 1.0);
        let shares = shares.push_mut(counts.map(|count| count / FIRMS as f64));
        for (share, chance) in shares
            .iter()
            .zip(&*chances.push_mut(errors.probabilities(costs)?))
        {
            let error = (chance * (1.0 - chance) / FIRMS as f64).sqrt();
            gap = gap.max((share - chance).abs() / error);
        }
    }
    let what = format!("{name}: largest gap of a share, in Monte Carlo errors");
    found.check(what, gap, Theory.below(4.0));
    // Under the logit, a third site's cost leaves the odds between the other two alone.
    let change = match errors {
        Errors::Gumbel => Theory.is(1.0),
        Errors::Normal => Source::Design.above(2.0),
    };
    let odds = |at: usize| chances[at][1] / chances[at][0];
    let what = format!("{name}: the odds of valley to coast grow by");
    found.check(what, odds(6) / odds(0), change);

    let layers = SITES.into_iter().enumerate().flat_map(|(site, name)| {
        [
            Layer::line(&hills, chances.iter().map(|at| at[site])).label(name),
            Layer::points(&hills, shares.iter().map(|at| at[site])).label(name),
        ]
    });
    let vertical = Axis::new("Share of firms").limits(0.0, 0.8);
    Ok(Panel::new("Cost of the hills", vertical)
        .title(name)
        .layers(layers))
}
