//! Each group's own effects, given the data.

use mle_data::GroupNames;
use mle_groups::random::Posterior;
use serde::{Deserialize, Serialize};

use super::terms::Block;
use crate::{Error, Fit, NoEstimate, RandomError};

/// The effects of a model's groups. It serialises as the JSON of `mle groups`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GroupEffects {
    /// By grouping, then by term, then by level.
    pub groups: Vec<GroupEffect>,
    /// Whether they are absorbed fixed effects, and not random ones.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub absorbed: bool,
}

/// One effect of one group.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GroupEffect {
    /// The grouping.
    pub group: String,
    /// The group, such as `Belgium:1`.
    pub level: String,
    /// The equation that the effect enters.
    pub equation: String,
    /// The term that it multiplies.
    pub term: String,
    /// Its conditional mode. An absorbed effect is infinite if its level separates.
    pub estimate: f64,
    /// Its conditional standard deviation, at the fitted parameters. That of an absorbed effect is
    /// its standard error, or NaN if it has none.
    pub std_error: f64,
}

/// The posterior of a fit's standardised effects, with the names of their groups. A saved model
/// holds it, so that a prediction needs no data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct KnownGroups {
    /// One for each grouping.
    pub(super) names: Vec<GroupNames>,
    dimensions: Vec<usize>,
    #[serde(with = "SavedPosterior")]
    pub(super) posterior: Posterior,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Posterior")]
struct SavedPosterior {
    modes: Vec<f64>,
    tangents: Vec<f64>,
    entries: Vec<[u32; 2]>,
    curvature: Vec<f64>,
}

impl KnownGroups {
    /// The position in the posterior of a group's first effect.
    pub(super) fn first_of(&self, grouping: usize, group: usize) -> usize {
        let earlier = self.names.iter().zip(&self.dimensions).take(grouping);
        earlier
            .map(|(names, own)| names.count() * own)
            .sum::<usize>()
            + group * self.dimensions[grouping]
    }

    /// The covariance of each of some pairs of effects.
    pub(super) fn covariances(&self, pairs: &[[u32; 2]]) -> Result<Vec<f64>, NoEstimate> {
        self.posterior.covariances(pairs).ok_or(NoEstimate::NoModes)
    }

    /// Whether a saved one suits a model with these blocks and so many parameters.
    pub(crate) fn fits(&self, blocks: &[Block], parameters: usize) -> bool {
        let Posterior {
            modes,
            tangents,
            entries,
            curvature,
        } = &self.posterior;
        let holds = |own: &Block| {
            self.dimensions
                .get(own.grouping)
                .is_some_and(|&all| own.first_effect + own.size() <= all)
        };
        let count = self
            .names
            .iter()
            .zip(&self.dimensions)
            .map(|(names, own)| names.count() * own);
        self.names.len() == self.dimensions.len()
            && blocks.iter().all(holds)
            && modes.len() == count.sum::<usize>()
            && tangents.len() == modes.len() * parameters
            && entries.len() == curvature.len()
            && entries
                .iter()
                .flatten()
                .all(|&own| (own as usize) < modes.len())
    }
}

impl Fit {
    /// The posterior of the effects, which is found when it is first asked for.
    pub(crate) fn known_groups(&self) -> Result<&KnownGroups, Error> {
        if let Some(known) = self.known_groups.get() {
            return Ok(known);
        }
        let frame = self.random.as_ref().map(|_| self.frame()).transpose()?;
        let (frame, grouped) =
            (frame.and_then(|own| Some((own, own.random()?)))).ok_or(RandomError::NoGroups)?;
        let model =
            grouped.integrated(&grouped.pooled(frame.likelihood(), self.covariance.weighting)?);
        let limiting = self.limit.as_ref().and_then(|limit| model.in_limit(limit));
        let names = grouped.groups.iter().map(|own| own.names(&grouped.table));
        let known = KnownGroups {
            names: names.collect::<Result<_, _>>()?,
            dimensions: grouped.effects.groupings.iter().map(|own| own.1).collect(),
            posterior: (limiting.unwrap_or(model).integral.posterior(&self.values))
                .ok_or(NoEstimate::NoModes)?,
        };
        Ok(self.known_groups.get_or_init(|| known))
    }

    /// Each group's conditional modes and standard deviations, or its absorbed effects.
    pub fn group_effects(&self) -> Result<GroupEffects, Error> {
        if let Some((effects, fitted)) = self.fitted()? {
            let groups = fitted.group_effects(self, effects)?;
            return Ok(GroupEffects {
                groups,
                absorbed: true,
            });
        }
        let known = self.known_groups()?;
        let blocks = self.random.as_ref().map_or(&[][..], |own| &own.blocks);
        let first =
            |block: &Block, group| known.first_of(block.grouping, group) + block.first_effect;
        let square = |size: usize| (0..size).flat_map(move |a| (0..size).map(move |b| [a, b]));
        let mut pairs = Vec::new();
        for block in blocks {
            for first in (0..known.names[block.grouping].count()).map(|group| first(block, group)) {
                pairs.extend(square(block.size()).map(|pair| pair.map(|own| (first + own) as u32)));
            }
        }
        let (covariances, mut groups) = (known.covariances(&pairs)?, Vec::new());
        let mut rest = &covariances[..];
        for block in blocks {
            let (names, size, own);
            (names, size) = (&known.names[block.grouping], block.size());
            (own, rest) = rest.split_at(names.count() * size * size);
            for (row, term) in block.terms.iter().enumerate() {
                let loading = |column| {
                    if column <= row {
                        self.values[block.entry(row, column)]
                    } else {
                        0.0
                    }
                };
                for (group, covariance) in own.chunks_exact(size * size).enumerate() {
                    let modes = known.posterior.modes[first(block, group)..][..size].iter();
                    let variance = square(size)
                        .zip(covariance)
                        .map(|([a, b], own)| loading(a) * own * loading(b));
                    groups.push(GroupEffect {
                        group: block.group.clone(),
                        level: names.name(group),
                        equation: block.equation.clone(),
                        term: term.clone(),
                        estimate: modes
                            .enumerate()
                            .map(|(column, mode)| loading(column) * mode)
                            .sum::<f64>()
                            + 0.0,
                        std_error: variance.sum::<f64>().max(0.0).sqrt(),
                    });
                }
            }
        }
        Ok(GroupEffects {
            groups,
            absorbed: false,
        })
    }
}
