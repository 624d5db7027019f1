//! A frame's rows in their groups, and the checks that the groups allow what is asked.

use std::sync::Arc;

use mle_data::{Groups, Table};
use mle_dist::{Family, Likelihood, ResponseKind, Role};
use mle_groups::random::{Grouping, Hierarchy, Integral};

use super::accuracy::{Integration, MOST_POINTS};
use super::family::Mixed;
use super::integrated::{Curvature, Integrated};
use super::restricted::Restriction;
use super::terms::Effects;
use crate::row_sum::RowSum;
use crate::setting::{CLUSTER, SAMPLING_WEIGHTS, Setting, VCOV};
use crate::{Clusters, Error, Frame, Memory, NoEstimate, RandomError, Spec, Vcov, Weighting};

/// The random effects of a frame.
#[derive(Debug)]
pub(crate) struct Grouped {
    /// The family without them.
    pub(super) family: Arc<dyn Family>,
    /// The frame's likelihood without them.
    pub(super) plain: Likelihood<'static>,
    pub(crate) effects: Effects,
    /// One for each of their groupings, over the rows of the likelihood.
    pub(crate) groups: Vec<Groups>,
    /// For long data, the groupings' columns with a row for each chooser.
    pub(super) table: Table,
    pub(super) hierarchy: Arc<Hierarchy>,
    /// The order of the rows in the hierarchy, unless it is their own.
    order: Option<Vec<u32>>,
    /// How the integral is taken, unless that is left to the fit.
    pub(super) fixed: Option<Integration>,
    is_restricted: bool,
}

impl Grouped {
    /// Those of a frame of independent rows, with the frame's likelihood extended by them.
    pub(crate) fn of(frame: &Frame, spec: &Spec) -> Result<(Self, Likelihood<'static>), Error> {
        let (plain, layout) = (frame.likelihood(), frame.layout());
        let effects = Effects::of(layout, spec, &plain.equations(), plain.parameters().len())?;
        let names = effects.groupings.iter().flat_map(|own| &own.0.0);
        let names: Vec<_> = names.map(String::as_str).collect();
        let table = match frame.choosers() {
            Some(choosers) => choosers.table(frame.table(), &names)?,
            None => frame.table().clone(),
        };
        let groups = effects
            .groupings
            .iter()
            .map(|own| Groups::of(&table, &own.0));
        let groups = groups.collect::<Result<Vec<_>, _>>()?;
        let grouping = |(groups, own): (_, &(_, usize))| Grouping {
            codes: Groups::codes(groups),
            count: groups.count(),
            dimension: own.1,
        };
        let (hierarchy, order) = Hierarchy::new(&Vec::from_iter(
            groups.iter().zip(&effects.groupings).map(grouping),
        ));
        let sample = effects.extend(plain.sample().clone(), layout, frame.table(), None)?;
        let family = Mixed::marginal(plain.family(), &effects);
        let plain = plain.clone().renamed(|own| effects.lognormals.rename(own));
        let likelihood = plain.extended(family, sample, &effects.parameters());
        let unmixed =
            effects
                .lognormals
                .extend(plain.sample().clone(), plain.equations().len(), false);
        let mut grouped = Self {
            family: Arc::clone(plain.family()),
            plain: plain.extended(effects.lognormals.in_family(plain.family()), unmixed, &[]),
            effects,
            groups,
            table,
            hierarchy: Arc::new(hierarchy),
            order: order.map(|order| order.into_iter().map(|own| own as u32).collect()),
            fixed: None,
            is_restricted: spec.reml,
        };
        grouped.fixed = grouped.integration(spec)?;
        Ok((grouped, likelihood))
    }

    pub(super) fn name(&self, grouping: usize) -> String {
        self.groups[grouping].grouping().to_string()
    }

    /// The groups that are independent of each other, unless the groupings are crossed.
    pub(crate) fn top(&self) -> Option<&Groups> {
        Some(&self.groups[self.hierarchy.top()?])
    }

    /// Two groupings of which neither lies within the other.
    fn crossed(&self) -> [String; 2] {
        let is_across = |a: usize, b: usize| {
            self.groups[a]
                .first_row_across(self.groups[b].codes())
                .is_some()
        };
        let mut pairs = (0..self.groups.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
        let pair = pairs.find(|&[a, b]| is_across(a, b) && is_across(b, a));
        pair.unwrap_or_default().map(|own| self.name(own))
    }

    /// The refusal of an option that needs independent groups.
    pub(crate) fn needs_top(&self, option: Setting) -> RandomError {
        let [first, second] = self.crossed();
        RandomError::Crossed {
            first,
            second,
            option,
        }
    }

    fn integration(&self, spec: &Spec) -> Result<Option<Integration>, RandomError> {
        let is_exact =
            self.family.is_linear() && self.effects.loadings.iter().all(|own| own.target == 0);
        Ok(Some(match spec.nodes {
            _ if spec.reml && !is_exact => return Err(RandomError::RemlFamily),
            // Every rule gives the same, and so does what was asked.
            _ if is_exact => Integration::Exact,
            Some(1) => Integration::Laplace,
            None if self.top().is_none() => Integration::Laplace,
            None => return Ok(None),
            Some(_) if self.top().is_none() => {
                let [first, second] = self.crossed();
                return Err(RandomError::CrossedNodes { first, second });
            }
            Some(nodes)
                if (Integration::Quadrature { nodes }).points(self.hierarchy.dimensions())
                    > MOST_POINTS =>
            {
                let (group, limit) = (self.name(0), MOST_POINTS);
                return Err(RandomError::TooManyNodes {
                    group,
                    nodes,
                    limit,
                });
            }
            Some(nodes) => Integration::Quadrature { nodes },
        }))
    }

    /// Refuses groups that can give no estimate, or not the one that is asked for.
    pub(super) fn check(&self, frame: &Frame, spec: &Spec) -> Result<(), Error> {
        if let Some(single) = self.groups.iter().position(|own| own.count() < 2) {
            let group = self.name(single);
            return Err(RandomError::OneLevel { group }.into());
        }
        let needing = [
            (spec.vcov.is_some_and(|own| own != Vcov::Hessian), VCOV),
            (!spec.cluster.is_empty(), CLUSTER),
            (spec.sampling_weights.is_some(), SAMPLING_WEIGHTS),
        ];
        if let (None, Some((_, option))) = (self.top(), needing.into_iter().find(|own| own.0)) {
            return Err(self.needs_top(option).into());
        }
        let sample = frame.likelihood().sample();
        if let (Some(top), Some(column), Some(weights)) =
            (self.top(), &spec.sampling_weights, sample.weights())
            && let Some(row) = top.first_row_across(weights)
        {
            return Err(RandomError::WeightAcross {
                column: column.clone(),
                group: top.grouping().to_string(),
                place: frame.table().place(frame.table_row(row)).to_string(),
            }
            .into());
        }
        // One more normal error in each row is the same as a larger scale.
        let has_free_scale = self.family.is_linear()
            || matches!(
                self.family.response(),
                ResponseKind::Binary | ResponseKind::Ordered
            ) && sample.column(&Role::Trials).is_none();
        let is_repeated = spec.frequency_weights.is_some()
            && sample
                .weights()
                .is_some_and(|own| own.iter().any(|&own| own > 1.0));
        let first = &frame.likelihood().equations()[0].name;
        let is_lost = |&own: &usize| {
            self.groups[own].count() == sample.rows()
                && self.effects.intercept(own, first).is_some()
        };
        if let Some(lost) = (0..self.groups.len())
            .find(is_lost)
            .filter(|_| has_free_scale && !is_repeated)
        {
            let group = self.name(lost);
            return Err(NoEstimate::OneRowGroups { group }.into());
        }
        Ok(())
    }

    /// Refuses an integral whose working memory is not to be had.
    pub(super) fn require_memory(
        &self,
        integration: Integration,
        parameters: usize,
    ) -> Result<(), Error> {
        let hierarchy = &self.hierarchy;
        let for_each_cell = match integration.points(hierarchy.dimensions()) {
            1 => (hierarchy.dimension() + 1).pow(2) * parameters,
            points => points * (2 * hierarchy.dimension() + 2 + parameters),
        };
        let cells = hierarchy.most_linked_cells();
        let widest = (0..self.groups.len()).max_by_key(|&own| self.groups[own].count());
        let job = || format!("the random effects of `{}`", self.name(widest.unwrap_or(0)));
        Ok(
            Memory::of_numbers(6 * hierarchy.largest_factor() + cells * for_each_cell)
                .require(job)?,
        )
    }

    /// The frame's clusters as clusters of top groups, or those groups themselves for a sandwich.
    pub(super) fn clusters(
        &self,
        frame: &Frame,
        is_sandwich: bool,
    ) -> Result<[Vec<Clusters>; 2], Error> {
        let Some(top) = self.top() else {
            return Ok(Default::default());
        };
        let mut of_rows = frame.clusters().to_vec();
        if is_sandwich && of_rows.is_empty() {
            of_rows.push(Clusters::of_codes(
                &top.grouping().to_string(),
                top.codes(),
                top.count(),
            ));
        }
        let of_groups = |own: &Clusters| match top.first_row_across(own.codes()) {
            Some(row) => Err(RandomError::ClusterAcross {
                column: own.name.clone(),
                group: top.grouping().to_string(),
                place: frame.table().place(frame.table_row(row)).to_string(),
            }),
            None => Ok(Clusters {
                name: own.name.clone(),
                codes: (0..top.count())
                    .map(|group| own.codes[top.row_of(group)])
                    .collect(),
                count: own.count,
            }),
        };
        let of_groups = of_rows.iter().map(of_groups).collect::<Result<_, _>>()?;
        Ok([of_rows, of_groups])
    }

    /// The extended likelihood with every effect at zero.
    pub(super) fn pooled(
        &self,
        extended: &Likelihood<'static>,
        weighting: Weighting,
    ) -> Result<RowSum<'static>, Error> {
        let at_zero = extended.with_family(Mixed::at_zero(&self.family, &self.effects));
        RowSum::new(&at_zero, extended.sample().clone().into(), weighting)
    }

    /// The integral by Laplace's approximation, which starts from the origin.
    pub(super) fn integrated(&self, pooled: &RowSum<'static>) -> Integrated {
        let sample = pooled.rows.pattern();
        let weights: Arc<[f64]> = match (self.top(), sample.weights(), pooled.weighting) {
            (Some(top), Some(weights), Weighting::Sampling) => (0..top.count())
                .map(|own| weights[top.row_of(own)])
                .collect(),
            (top, ..) => vec![1.0; top.map_or(1, Groups::count)].into(),
        };
        let rows = match &self.order {
            Some(order) => pooled.over(
                sample
                    .select_by(order.len(), |at| order[at] as usize)
                    .into(),
            ),
            None => pooled.clone(),
        };
        let (family, hierarchy) = (Arc::clone(self.plain.family()), Arc::clone(&self.hierarchy));
        let integral = Integral::new(
            family,
            super::unweighted(&rows),
            &self.effects.loadings,
            hierarchy,
        );
        let fewest = self.groups.iter().map(Groups::count).min().unwrap_or(1);
        Integrated {
            integral: match pooled.weighting {
                Weighting::Sampling => integral.weighted(Arc::clone(&weights)),
                Weighting::Frequency => integral,
            },
            blocks: self.effects.blocks.clone().into(),
            weights,
            curvature: Curvature::Own,
            restriction: self.is_restricted.then(|| Restriction {
                of_mean: sample.parameters_of(0).len(),
                rows_in_group: sample.rows() as f64 / fewest as f64,
            }),
            start: vec![0.0; sample.parameters()].into(),
            approach: None,
            basis: None,
            task: None,
            rows,
        }
    }
}
