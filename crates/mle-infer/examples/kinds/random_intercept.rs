//! A normal intercept for each group, integrated out of a family's likelihood.
//!
//! Given the intercept, the rows are an ordinary sum. A group's score is then the posterior mean of
//! theirs (Fisher's identity), and its Hessian adds their posterior variance (Louis's).

use std::ops::Range;

use faer::{Mat, Scale};
use mle_infer::families::Logit;
use mle_infer::{
    Clusters, Column, Design, Error, Likelihood, LogLikelihood, Modality, Order, Parameter, Start,
    Symmetric, Table, Totals, Traits,
};

/// The trapezoid rule converges geometrically against a normal density.
const SPACING: f64 = 0.25;
const NODES_EACH_SIDE: i32 = 28;

pub struct RandomIntercept<'a> {
    /// The weight of each node, and the model in which the standard deviation multiplies its value.
    nodes: Vec<(f64, Likelihood<'a>)>,
    groups: Clusters,
}

/// The log-likelihood, and for each node each group's posterior probability and score.
struct Posterior {
    value: f64,
    chances: Vec<Vec<f64>>,
    scores: Vec<Mat<f64>>,
}

impl<'a> RandomIntercept<'a> {
    pub fn logit(
        table: &'a Table,
        response: &str,
        regressors: &[&str],
        group: &str,
    ) -> Result<Self, Error> {
        let numbers = |name: &str| {
            table
                .column(name)
                .ok()
                .and_then(Column::as_numbers)
                .expect("a column of numbers")
        };
        let mut design = Design::intercept();
        for &name in regressors {
            design = design.column(name, numbers(name));
        }
        let node = |step: i32| -> Result<_, Error> {
            let z = SPACING * f64::from(step);
            let design = design.clone().column("sd", vec![z; table.rows()]);
            let model = Likelihood::of(Logit)
                .response(numbers(response))
                .regressors(design);
            Ok((
                SPACING * (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt(),
                model.build()?,
            ))
        };
        Ok(Self {
            nodes: (-NODES_EACH_SIDE..=NODES_EACH_SIDE)
                .map(node)
                .collect::<Result<_, _>>()?,
            groups: Clusters::new(group, numbers(group).iter().map(|own| own.to_bits())),
        })
    }

    fn posterior(&self, at: &[f64]) -> Posterior {
        let (codes, count) = (self.groups.codes(), self.groups.count());
        let (mut chances, mut scores) = (Vec::new(), Vec::new());
        for (weight, model) in &self.nodes {
            let mut logs = vec![weight.ln(); count];
            (codes.iter().zip(model.row_values(at)))
                .for_each(|(&group, own)| logs[group as usize] += own);
            chances.push(logs);
            scores.push((model.sample()).group_sums(&model.predictor_scores(at), codes, 0..count));
        }
        let mut value = 0.0;
        for group in 0..count {
            let top = chances
                .iter()
                .map(|logs| logs[group])
                .fold(f64::MIN, f64::max);
            let total = top
                + chances
                    .iter()
                    .map(|logs| (logs[group] - top).exp())
                    .sum::<f64>()
                    .ln();
            chances
                .iter_mut()
                .for_each(|logs| logs[group] = (logs[group] - total).exp());
            value += total;
        }
        Posterior {
            value,
            chances,
            scores,
        }
    }
}

impl Posterior {
    /// The groups' scores at one node, each times its probability there.
    fn weighted(&self, node: usize) -> Mat<f64> {
        let scores = &self.scores[node];
        Mat::from_fn(scores.nrows(), scores.ncols(), |i, group| {
            self.chances[node][group] * scores[(i, group)]
        })
    }

    fn mean_scores(&self) -> Mat<f64> {
        (1..self.scores.len()).fold(self.weighted(0), |sum, node| sum + self.weighted(node))
    }
}

impl LogLikelihood for RandomIntercept<'_> {
    fn parameters(&self) -> &[Parameter] {
        self.nodes[0].1.parameters()
    }

    fn traits(&self) -> Traits {
        Traits::new(self.groups.count(), Modality::Single)
    }

    fn start(&self) -> Result<Start<'_>, Error> {
        Ok(Start::Holding(vec![(self.parameters().len() - 1, 0.5)]))
    }

    fn evaluate(&self, at: &[f64], order: Order) -> Result<Totals<Symmetric>, Error> {
        let posterior = self.posterior(at);
        let means = posterior.mean_scores();
        let mut hessian = &means * means.transpose() * Scale(-1.0);
        for (node, (_, model)) in self
            .nodes
            .iter()
            .enumerate()
            .filter(|_| order == Order::Hessian)
        {
            let chance = |&group: &u32| posterior.chances[node][group as usize];
            let weights: Vec<_> = self.groups.codes().iter().map(chance).collect();
            let rows = model.over(model.sample().clone().with_weights(Some(weights.into())));
            hessian += rows.evaluate(at, order).hessian
                + posterior.weighted(node) * posterior.scores[node].transpose();
        }
        Ok(Totals {
            value: posterior.value,
            gradient: means.row_iter().map(|row| row.sum()).collect(),
            hessian: hessian.into(),
        })
    }

    fn scores(
        &self,
        at: &[f64],
        clusters: &[u32],
        wanted: Range<usize>,
    ) -> Result<Option<Mat<f64>>, Error> {
        let (means, mut totals) = (
            self.posterior(at).mean_scores(),
            Mat::zeros(at.len(), wanted.len()),
        );
        for (score, &cluster) in means.col_iter().zip(clusters) {
            if wanted.contains(&(cluster as usize)) {
                let mut total = totals.col_mut(cluster as usize - wanted.start);
                total += score;
            }
        }
        Ok(Some(totals))
    }
}
