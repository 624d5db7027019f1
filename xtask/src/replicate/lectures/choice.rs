//! Firms choose the site of highest utility: their shares, and two models' probabilities.

use mle_dist::{DEFAULT_SEED, stream};
use mle_infer::families::{Clogit, Mprobit};
use mle_infer::{Design, Estimator, Likelihood};
use mle_report::{Axis, Cell, Figure, Layer, Panel, Table};
use mle_sim::evenly;
use mle_sim::study::{MonteCarlo, Stream, normals, uniforms};

use crate::replicate::check::Expected::{Above, Below, Theory, TheoryWithin};
use crate::replicate::{Findings, Result};

const ABOUT: &[&str] = &[
    "A firm builds on the coast, in the valley or in the hills, wherever an unobserved error less \
     the cost is highest. Independent Gumbel errors give the conditional logit. Normal errors give \
     the multinomial probit, and may be correlated: here by 0.8 between the valley and the hills, \
     which are neighbours. At each of seven costs of the hills, 10,000 simulated firms choose, and \
     their shares are set against each model's probabilities. Then each model is fitted to 2,000 \
     firms with costs of their own.",
    "The notes give no numbers for this example, so the sites and costs are invented. A gap is the \
     largest distance between a share and its probability, in Monte Carlo errors. The odds are \
     those of the valley against the coast, as the hills go from cheapest to dearest.",
];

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

    /// The likelihood of these firms' choices, under the model that the errors imply.
    fn likelihood(self, costs: &[[f64; 3]], chosen: Vec<f64>) -> Result<Likelihood<'static>> {
        let model = match self {
            Self::Gumbel => Likelihood::of(Clogit),
            Self::Normal => Likelihood::of(Mprobit),
        };
        let attributes = |site: usize| {
            Design::empty().column("cost", Vec::from_iter(costs.iter().map(|firm| firm[site])))
        };
        let model = model
            .outcomes(SITES, 0)
            .response(chosen)
            .attributes((0..3).map(attributes).collect());
        Ok(model.regressors(Design::empty()).build()?)
    }

    fn probabilities(self, costs: [f64; 3]) -> Result<Vec<f64>> {
        let each_choice = self.likelihood(&[costs; 3], vec![0.0, 1.0, 2.0])?;
        Ok(each_choice
            .row_values(&self.parameters())
            .into_iter()
            .map(f64::exp)
            .collect())
    }
}

pub(super) fn run() -> Result<Findings> {
    let mut found = Findings::about(ABOUT);
    let mut table =
        Table::new(["Cost of the hills", "Site", "Share", "Probability"]).section_name("model");
    let (hills, mut panels) = (evenly(0.0, 1.5, 7), Vec::new());
    // Under the logit, a third site's cost leaves the odds between the other two alone.
    for (index, (name, errors, change_in_odds)) in (0..).zip([
        ("Conditional logit", Errors::Gumbel, TheoryWithin(1.0, 1e-9)),
        ("Multinomial probit", Errors::Normal, Above(2.0)),
    ]) {
        let rng = &mut stream(DEFAULT_SEED, index);
        let (mut shares, mut chances, mut gap) = (Vec::new(), Vec::new(), 0.0_f64);
        table.section(name);
        for (at, &cost) in hills.iter().enumerate() {
            let (costs, mut counts) = ([0.75, 0.5, cost], [0.0; 3]);
            (0..FIRMS).for_each(|_| counts[errors.choose(costs, rng)] += 1.0);
            shares.push(counts.map(|count| count / FIRMS as f64));
            chances.push(errors.probabilities(costs)?);
            for (site, (share, &chance)) in
                SITES.iter().zip(shares[at].into_iter().zip(&chances[at]))
            {
                gap = gap
                    .max((share - chance).abs() / (chance * (1.0 - chance) / FIRMS as f64).sqrt());
                if at % 3 == 0 {
                    table.row([
                        cost.into(),
                        (*site).into(),
                        Cell::Fixed(share, 4),
                        Cell::Fixed(chance, 4),
                    ]);
                }
            }
        }
        let odds = |at: usize| chances[at][1] / chances[at][0];
        found.check(format!("{name}: gap"), gap, Below(4.0));
        found.check(
            format!("{name}: odds grow by"),
            odds(6) / odds(0),
            change_in_odds,
        );
        found.check(
            format!("{name}: fitted cost"),
            fitted_cost(errors, rng)?,
            Theory(-1.0),
        );

        let layers = SITES.into_iter().enumerate().flat_map(|(site, name)| {
            [
                Layer::line(&hills, chances.iter().map(|at| at[site])).label(name),
                Layer::points(&hills, shares.iter().map(|at| at[site])).label(name),
            ]
        });
        let vertical = Axis::new("Share of firms").limits(0.0, 0.8);
        panels.push(
            Panel::new("Cost of the hills", vertical)
                .title(name)
                .layers(layers),
        );
    }
    found.figure(
        "shares",
        Figure::grid(panels, 2),
        "Points are simulated shares and lines are probabilities. Firms that leave the hills spread \
         in proportion under the logit; under the probit most go to the valley next door.",
    );
    found.table("shares", table);
    Ok(found)
}

/// The estimated coefficient of cost, with its standard error.
fn fitted_cost(errors: Errors, rng: &mut Stream) -> Result<MonteCarlo> {
    let costs = uniforms(rng, 3 * 2000, 0.0, 2.0);
    let (costs, _) = costs.as_chunks();
    let chosen = costs
        .iter()
        .map(|&firm| errors.choose(firm, rng) as f64)
        .collect();
    let estimate = Estimator::new().maximize(&errors.likelihood(costs, chosen)?)?;
    Ok(MonteCarlo {
        value: estimate.values()[0],
        mc_error: estimate.std_error(0),
    })
}
