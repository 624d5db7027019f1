use rand::RngExt;
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use crate::error::require;
use crate::run::{Limits, Run, highest};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// A genetic algorithm on real-valued genes.
///
/// The first generation is the start and points spread over the [box](crate::Bounds). Each member
/// mates with the fitter of two others; their child blends their genes, may mutate, and takes the
/// member's place if it is no worse. An iteration is one generation. It stops when most members are
/// within the tolerance (1e-10) of the best, or after 3,000 generations.
#[derive(Debug, Clone, Copy)]
pub struct Genetic {
    /// The number of members (60).
    pub population: usize,
    /// The chance that a child has one gene mutated (0.3).
    pub mutation: f64,
}

impl Default for Genetic {
    fn default() -> Self {
        Self {
            population: 60,
            mutation: 0.3,
        }
    }
}

impl Genetic {
    fn child(&self, parent: &[f64], mate: &[f64], widths: &[f64], random: &mut Pcg64) -> Vec<f64> {
        // One share for all genes follows a ridge; a share for each mixes traits. Shares reach
        // beyond both parents, or the population could only contract.
        let common = random
            .random_bool(0.5)
            .then(|| random.random_range(-1.0..2.5));
        let blend = |(own, other): (&f64, &f64)| {
            own + (other - own) * common.unwrap_or_else(|| random.random_range(-0.5..1.5))
        };
        let mut child: Vec<f64> = parent.iter().zip(mate).map(blend).collect();
        if !child.is_empty() && random.random_bool(self.mutation) {
            let gene = random.random_range(0..child.len());
            // Mutations come in all sizes: most explore, some refine.
            let size = 0.3 * widths[gene] * random.random::<f64>().powi(4);
            child[gene] += size * random.sample::<f64, _>(StandardNormal);
        }
        child
    }
}

impl Optimizer for Genetic {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        let size = self.population;
        require(size >= 4, "the population", "at least 4")?;
        require(
            (0.0..=1.0).contains(&self.mutation),
            "the chance of mutation",
            "from 0 to 1",
        )?;
        let mut run = Run::begin(
            objective,
            search,
            Limits {
                iterations: 3000,
                tolerance: 1e-10,
            },
        )?;
        let mut random = run.random();
        let widths = run.region().widths();
        let mut members = run.population(size, &mut random);
        let mut fitness = run.values(&members);
        let stop = loop {
            if let Some(stop) = run.record_population(&members, &fitness) {
                break stop;
            }
            let breed = |i: usize| {
                let [a, b] = [(); 2].map(|()| (i + random.random_range(1..size)) % size);
                let mate = if fitness[a] >= fitness[b] { a } else { b };
                run.confine(self.child(&members[i], &members[mate], &widths, &mut random))
            };
            let children: Vec<_> = (0..size).map(breed).collect();
            run.keep_better(&mut members, &mut fitness, &children);
        };
        let best = highest(&fitness);
        run.finish(members.swap_remove(best), fitness[best], stop)
    }
}
