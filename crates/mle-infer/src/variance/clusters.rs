//! Groups of units that may be correlated within.

use std::collections::HashMap;
use std::hash::Hash;

use crate::{Warning, WarningCode};

/// A division of the rows into groups that may be correlated within.
#[derive(Clone, Debug)]
pub struct Clusters {
    pub(crate) name: String,
    /// Each row's cluster, numbered in order of appearance.
    pub(crate) codes: Vec<u32>,
    pub(crate) count: usize,
}

impl Clusters {
    /// The clusters of the rows that share a key.
    pub fn new<K: Hash + Eq>(name: impl Into<String>, keys: impl IntoIterator<Item = K>) -> Self {
        let mut seen = HashMap::with_hasher(foldhash::fast::FixedState::default());
        let codes = keys.into_iter().map(|key| {
            let next = seen.len() as u32;
            *seen.entry(key).or_insert(next)
        });
        Self {
            name: name.into(),
            codes: codes.collect(),
            count: seen.len(),
        }
    }

    /// As [`new`](Self::new) for keys below `limit`, which need no hashing.
    pub(crate) fn of_codes(name: &str, keys: &[u32], limit: usize) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let (mut seen, mut count) = (vec![UNSEEN; limit + 1], 0);
        let codes = keys.iter().map(|&key| {
            let code = &mut seen[limit.min(key as usize)];
            if *code == UNSEEN {
                (*code, count) = (count, count + 1);
            }
            *code
        });
        Self {
            name: name.to_owned(),
            codes: codes.collect(),
            count: count as usize,
        }
    }

    /// The clusters of the rows that share one both here and in `other`.
    pub(crate) fn crossed(&self, other: &Self) -> Self {
        Self::new(
            "",
            self.codes.iter().zip(&other.codes).map(|(&a, &b)| [a, b]),
        )
    }

    /// What the rows are clustered by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Each row's cluster, numbered from zero in order of appearance.
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The number of clusters.
    pub fn count(&self) -> usize {
        self.count
    }
}

/// Below this many clusters the sandwich is known to understate.
const FEW_CLUSTERS: usize = 30;

pub(super) fn few_clusters(clusters: &[Clusters]) -> Option<Warning> {
    let fewest = clusters.iter().min_by_key(|clusters| clusters.count)?;
    let message = format!(
        "`{}` has only {} clusters; clustered standard errors tend to be too small with fewer than {FEW_CLUSTERS}",
        fewest.name, fewest.count
    );
    (fewest.count < FEW_CLUSTERS).then(|| {
        Warning::new(WarningCode::FewClusters, message)
            .columns([&fewest.name])
            .count(fewest.count)
    })
}

/// The clusterings whose sums of squares make up a multiway sandwich, each after its sign: every
/// one that is given, less the crossing of each two, plus that of three (Cameron, Gelbach and Miller).
pub(crate) fn crossings(clusters: &[Clusters]) -> Vec<(f64, Clusters)> {
    let mut all: Vec<(usize, Clusters)> = Vec::new();
    for own in clusters {
        let crossed = all
            .iter()
            .map(|(ways, other)| (ways + 1, other.crossed(own)));
        all.extend(crossed.chain([(1, own.clone())]).collect::<Vec<_>>());
    }
    all.sort_by_key(|own| own.0);
    let sign = |ways: usize| if ways % 2 == 1 { 1.0 } else { -1.0 };
    all.into_iter()
        .map(|(ways, own)| (sign(ways), own))
        .collect()
}
