//! The sparse factor against a dense one.

use faer::Mat;
use mle_optim::linalg::Cholesky;
use rand::RngExt;

use super::{Definiteness, Factor, Ordering, Pattern};

#[test]
fn solutions_and_the_inverse_are_those_of_the_dense_matrix() {
    // From one with no tail to one whose tail is shared among threads.
    for (size, links) in [(12, 15), (150, 500), (700, 4000)] {
        let mut rng = mle_dist::stream(size as u64, 0);
        let mut entries = Vec::from_iter((0..size).map(|own| ([own, own], 1.0)));
        for _ in 0..links {
            let (a, b) = (
                rng.random_range(0..size / 2),
                rng.random_range(size / 2..size),
            );
            let weight = rng.random::<f64>();
            entries.extend([[a, a], [b, b], [b, a]].map(|pair| (pair, weight)));
        }
        let (pairs, values): (Vec<[u32; 2]>, Vec<_>) = entries.into_iter().unzip();
        let (size, mut dense) = (
            size as usize,
            Mat::<f64>::zeros(size as usize, size as usize),
        );
        for (pair, value) in pairs.iter().zip(&values) {
            let [a, b] = pair.map(|own| own as usize);
            dense[(a, b)] += value;
            dense[(b, a)] += f64::from(a != b) * value;
        }
        let inverse = Cholesky::new(dense.as_ref()).unwrap().inverse();
        for ordering in [Ordering::Given, Ordering::MinimumDegree] {
            let (pattern, mut factor) = (Pattern::new(size, &pairs, ordering), Factor::default());
            assert_eq!(factor.compute(&pattern, &values), Definiteness::Positive);
            let mut solutions = vec![0.0; 2 * size];
            (solutions[0], solutions[3]) = (1.0, 1.0);
            factor.solve(&pattern, &mut solutions, 2);
            assert!(
                (0..2 * size).all(|at| (solutions[at] - inverse[(at / 2, at % 2)]).abs() < 1e-12)
            );
            for (&[a, b], slope) in pairs.iter().zip(factor.log_determinant_slopes(&pattern)) {
                let entry = if a == b { 2.0 * slope } else { slope };
                assert!((entry - inverse[(a as usize, b as usize)]).abs() < 1e-12);
            }
        }
    }
}
