use rand::RngExt;

use crate::error::require;
use crate::linalg::difference;
use crate::run::{Limits, Run, highest};
use crate::{Error, Objective, Optimizer, Outcome, Search};

/// Particle swarm: each particle is drawn towards the best point it has seen, and the best that it
/// or its two neighbours in a ring have seen.
///
/// The particles begin at the start and spread over the [box](crate::Bounds). News travels slowly
/// round the ring, which keeps them from all settling on the first peak found. An iteration moves
/// every particle once. It stops when most particles' best values are within the tolerance (1e-10)
/// of the swarm's, or after 3,000 iterations.
#[derive(Debug, Clone, Copy)]
pub struct Swarm {
    /// The number of particles (40).
    pub particles: usize,
    /// The share of its velocity that a particle keeps (0.7).
    pub inertia: f64,
    /// The greatest strength of each of the two pulls (1.5).
    pub pull: f64,
}

impl Default for Swarm {
    fn default() -> Self {
        Self {
            particles: 40,
            inertia: 0.7,
            pull: 1.5,
        }
    }
}

impl Optimizer for Swarm {
    fn maximize(&self, objective: &dyn Objective, search: &Search) -> Result<Outcome, Error> {
        let size = self.particles;
        require(size >= 3, "the number of particles", "at least 3")?;
        require(
            (0.0..1.0).contains(&self.inertia),
            "the inertia",
            "from 0 to below 1",
        )?;
        require(
            self.pull > 0.0 && self.pull <= 4.0,
            "the pull",
            "above 0 and at most 4",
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
        let mut positions = run.population(size, &mut random);
        let aims = run.region().scatter(size, &mut random);
        let mut velocities: Vec<_> = aims
            .iter()
            .zip(&positions)
            .map(|(aim, x)| difference(aim, x))
            .collect();
        let mut bests = positions.clone();
        let mut values = run.values(&bests);
        let stop = loop {
            if let Some(stop) = run.record_population(&bests, &values) {
                break stop;
            }
            for (i, (position, velocity)) in positions.iter_mut().zip(&mut velocities).enumerate() {
                let ring = [i, (i + 1) % size, (i + size - 1) % size];
                let leader = &bests[ring[highest(&ring.map(|k| values[k]))]];
                for (j, speed) in velocity.iter_mut().enumerate() {
                    let mut pull =
                        |target: f64| self.pull * random.random::<f64>() * (target - position[j]);
                    *speed = self.inertia * *speed + pull(bests[i][j]) + pull(leader[j]);
                }
                let moved = run.along(position, velocity, 1.0);
                // A bound absorbs the speed that would have carried the particle through it.
                *velocity = difference(&moved, position);
                *position = moved;
            }
            run.keep_better(&mut bests, &mut values, &positions);
        };
        let best = highest(&values);
        run.finish(bests.swap_remove(best), values[best], stop)
    }
}
