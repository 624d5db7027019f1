//! Pairs of a failure and a row that was at risk beside it.
//!
//! The partial likelihood never falls along a direction that puts no row ahead of such a failure.
//! There are too many pairs to list, but a few imply the rest.

use super::PartialLikelihood;

impl PartialLikelihood<'_> {
    fn counts(&self, row: usize) -> bool {
        self.sample.weights().is_none_or(|own| own[row] > 0.0)
    }

    /// Each row, after the failure with the least `index` among those that it was at risk for.
    pub fn closest_pairs(&self, index: &[f64]) -> Vec<[usize; 2]> {
        let timeline = &*self.timeline;
        let lesser = |a: Option<usize>, b: Option<usize>| match a.zip(b) {
            Some((first, second)) if index[second] < index[first] => b,
            _ => a.or(b),
        };
        // A tree whose leaves are the times, and whose nodes hold the least of their failures.
        let leaves = timeline.times.len();
        let mut tree = vec![None; 2 * leaves];
        let rows = || (0..index.len()).filter(|&row| self.counts(row));
        for row in rows().filter(|&row| timeline.failed[row]) {
            let leaf = &mut tree[leaves + timeline.exits[row] as usize];
            *leaf = lesser(*leaf, Some(row));
        }
        (1..leaves)
            .rev()
            .for_each(|node| tree[node] = lesser(tree[2 * node], tree[2 * node + 1]));
        let least = |first: usize, end: usize| {
            let (mut low, mut high, mut least) = (leaves + first, leaves + end, None);
            while low < high {
                least = lesser(least, tree[low].filter(|_| low & 1 == 1));
                least = lesser(least, tree[high - 1].filter(|_| high & 1 == 1));
                (low, high) = (low.div_ceil(2), high / 2);
            }
            least
        };
        let mut pairs = Vec::new();
        for row in rows() {
            let exit = timeline.exits[row] as usize;
            let first = 1 + match &timeline.entries {
                Some(entries) => entries[row] as usize,
                None => {
                    timeline.strata[timeline.strata.partition_point(|own| own.end <= exit)].start
                }
            };
            // A failure may be the least at its own time, and must still be held against earlier ones.
            let failures = match timeline.failed[row] {
                true => [least(first, exit), least(exit, exit + 1)],
                false => [least(first, exit + 1), None],
            };
            let others = failures.into_iter().flatten().filter(|&own| own != row);
            pairs.extend(others.map(|failure| [failure, row]));
            // Tied failures are each at risk for the other.
            pairs.extend(failures[1].filter(|&own| own != row).map(|own| [row, own]));
        }
        pairs
    }
}
