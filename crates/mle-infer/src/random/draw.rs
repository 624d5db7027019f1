//! Random effects that are drawn, as a study's true model needs them.

use faer::Mat;
use mle_dist::{Graph, Likelihood};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::components::Component;
use super::terms::Block;
use crate::{Frame, RandomError};

impl Frame {
    /// The family and columns without any random effects.
    pub fn without_random_effects(&self) -> &Likelihood<'static> {
        self.random().map_or(self.likelihood(), |own| &own.plain)
    }

    fn components(&self) -> Vec<Component> {
        let first = self
            .likelihood()
            .parameters()
            .first()
            .map_or("", |own| &own.equation);
        Component::all(self.random().map_or(&[], |own| &own.effects.blocks), first)
    }

    /// Every spelling of each [variance component](crate::VarianceComponent), its name first.
    pub fn component_names(&self) -> Vec<Vec<String>> {
        self.components()
            .into_iter()
            .map(|own| own.spellings)
            .collect()
    }

    /// The rows [without effects](Self::without_random_effects), with each group's drawn anew as offsets.
    /// There is a value for each [component](Self::component_names).
    pub fn with_drawn_effects(
        &self,
        components: &[f64],
        rng: &mut dyn Rng,
    ) -> Result<Likelihood<'static>, RandomError> {
        let (plain, extended) = (self.without_random_effects(), self.likelihood().sample());
        let Some(grouped) = self.random() else {
            return Ok(plain.clone());
        };
        let mut values = vec![0.0; extended.parameters()];
        for block in &grouped.effects.blocks {
            let own = block.parameters();
            let first = own.start - plain.parameters().len();
            write_factor(block, &components[first..first + own.len()], &mut values)?;
        }
        let draw = |(groups, own): (&mle_data::Groups, &(_, usize))| {
            Vec::<f64>::from_iter(
                (0..groups.count() * own.1).map(|_| rng.sample::<f64, _>(StandardNormal)),
            )
        };
        let effects: Vec<_> = grouped
            .groups
            .iter()
            .zip(&grouped.effects.groupings)
            .map(draw)
            .collect();
        let (graph, mut sample) = (Graph::new(), plain.sample().clone());
        for loading in &grouped.effects.loadings {
            let mut offsets = extended
                .evaluate(&[graph.input(loading.predictor)], &values)
                .remove(0);
            let (codes, size) = (
                grouped.groups[loading.grouping].codes(),
                grouped.effects.groupings[loading.grouping].1,
            );
            for (offset, &group) in offsets.iter_mut().zip(codes.iter()) {
                *offset *= effects[loading.grouping][group as usize * size + loading.effect];
            }
            sample = sample.with_terms(
                loading.target,
                &mle_dist::Design::empty().offset(offsets),
                0,
            );
        }
        Ok(plain.over(sample))
    }
}

/// Writes the Cholesky factor of a block with these deviations and correlations, which may be singular.
fn write_factor(block: &Block, components: &[f64], values: &mut [f64]) -> Result<(), RandomError> {
    const ROUNDING: f64 = 1e-12;
    let given = |row, column| components[block.entry(row, column) - block.first];
    let mut factor = Mat::<f64>::zeros(block.size(), block.size());
    for (row, column) in
        (0..block.size()).flat_map(|row| (0..=row).map(move |column| (row, column)))
    {
        let correlation = if row == column {
            1.0
        } else {
            given(row, column)
        };
        let rest = correlation
            - (0..column)
                .map(|own| factor[(row, own)] * factor[(column, own)])
                .sum::<f64>();
        factor[(row, column)] = match factor[(column, column)] {
            _ if rest.abs() < ROUNDING => 0.0,
            _ if row == column => rest.sqrt(),
            pivot => rest / pivot,
        };
        if !(factor[(row, column)].is_finite() && given(row, row) >= 0.0) {
            return Err(RandomError::NoDistribution {
                group: block.group.clone(),
            });
        }
        values[block.entry(row, column)] = given(row, row) * factor[(row, column)];
    }
    Ok(())
}
