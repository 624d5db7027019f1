//! Random streams that belong to a piece of work, never to a thread.

use rand::SeedableRng;
use rand_pcg::Pcg64;

/// The seed of all random work for which none is given.
pub const DEFAULT_SEED: u64 = 1;

/// The generator for replicate, draw or chain number `index` under a seed.
pub fn stream(seed: u64, index: u64) -> Pcg64 {
    // Both numbers are scrambled, because PCG streams that start close together are correlated.
    let scramble = |number| rand::Rng::next_u64(&mut Pcg64::seed_from_u64(number));
    let (seed, index) = (u128::from(scramble(seed)), u128::from(scramble(!index)));
    Pcg64::new(seed << 64 | index, index << 64 | seed)
}
