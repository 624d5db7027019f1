//! A study in parts, for many machines, and their merger.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::hash::Hasher;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use mle_expr::InstructionSet;
use mle_infer::{FileKind, Warning, WarningCode, listed};
use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::record::Record;
use super::{Results, Study, StudyError};
use crate::Error;

const FORMAT: &str = "mle-shard";
/// More than the largest study's estimates take.
const MAX_BYTES: u64 = 150 * super::MAX_ESTIMATES as u64;
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One of several equal shares of the replicates. It is written `3/20`, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Part {
    number: u32,
    count: u32,
}

impl Part {
    /// Share `number` of `count`, counting from 1.
    pub fn new(number: u32, count: u32) -> Result<Self, StudyError> {
        let part = (1..=count)
            .contains(&number)
            .then_some(Self { number, count });
        part.ok_or(StudyError::BadPart)
    }

    fn share_of(self, replicates: usize) -> Range<usize> {
        let end = |number: u32| {
            (replicates as u128 * u128::from(number) / u128::from(self.count)) as usize + 1
        };
        end(self.number - 1)..end(self.number)
    }
}

impl FromStr for Part {
    type Err = StudyError;

    fn from_str(text: &str) -> Result<Self, StudyError> {
        let numbers = text.split_once('/').map(|(i, n)| (i.parse(), n.parse()));
        match numbers {
            Some((Ok(number), Ok(count))) => Self::new(number, count),
            _ => Err(StudyError::BadPart),
        }
    }
}

impl TryFrom<String> for Part {
    type Error = StudyError;

    fn try_from(text: String) -> Result<Self, StudyError> {
        text.parse()
    }
}

impl From<Part> for String {
    fn from(part: Part) -> Self {
        part.to_string()
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

/// The estimates from one [`Part`] of a study's replicates.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shard {
    /// What messages call it.
    #[serde(skip)]
    name: String,
    part: Part,
    plan: Plan,
    /// The vector instructions that it ran on, which decide the last digits of a sum.
    instructions: String,
    records: Vec<Record>,
}

/// The first line of a shard's file. The second is the shard.
#[derive(Serialize, Deserialize)]
struct Heading {
    format: String,
    version: String,
    checksum: String,
}

impl Shard {
    /// The kind of a shard's file.
    pub const FILE: FileKind = FileKind::new("a shard", br#"{"format":"mle-shard""#);

    /// The replicates that it holds, counted from 1.
    pub fn replicates(&self) -> Range<usize> {
        self.part.share_of(self.plan.replicates)
    }

    /// The contents of its file: two lines of JSON, of which the first holds the second's checksum.
    pub fn to_text(&self) -> String {
        let body = serde_json::to_string(self).expect("a shard has only text keys");
        let heading = Heading {
            format: FORMAT.to_owned(),
            version: VERSION.to_owned(),
            checksum: digest(&body),
        };
        format!("{}\n{body}\n", serde_json::json!(heading))
    }

    /// Reads a shard's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_text(&read(path, MAX_BYTES)?, format!("`{}`", path.display()))
    }

    /// A shard from the contents of its file, and what messages should call it.
    pub fn from_text(text: &str, name: impl Into<String>) -> Result<Self, Error> {
        let name = name.into();
        let damaged = |why: &dyn fmt::Display| StudyError::DamagedShard {
            name: name.clone(),
            why: why.to_string(),
        };
        let mut lines = text.lines();
        let heading = (lines.next())
            .and_then(|line| serde_json::from_str::<Heading>(line).ok())
            .filter(|heading| heading.format == FORMAT)
            .ok_or_else(|| damaged(&"it lacks a shard's first line"))?;
        if heading.version != VERSION {
            let difference = format!("mle {} made it, and this is {VERSION}", heading.version);
            return Err(StudyError::ForeignShard { name, difference }.into());
        }
        let body = (lines.next())
            .filter(|body| digest(body) == heading.checksum && lines.next().is_none())
            .ok_or_else(|| damaged(&"its checksum does not match"))?;
        let shard = serde_json::from_str(body).map_err(|error| damaged(&error))?;
        Ok(Self { name, ..shard })
    }

    /// How it differs from a shard of this plan in `count` parts, if it does.
    fn difference(&self, plan: &Plan, count: u32) -> Option<String> {
        let differs = |what: &str, own: u64, wanted: u64| {
            (own != wanted).then(|| format!("its {what} is {own}, not {wanted}"))
        };
        let (own, replicates) = (&self.plan, plan.replicates as u64);
        differs("seed", own.seed, plan.seed)
            .or_else(|| differs("number of replicates", own.replicates as u64, replicates))
            .or_else(|| {
                (own != plan).then(|| "it is of another study, or the study has changed".into())
            })
            .or_else(|| differs("number of shards", self.part.count.into(), count.into()))
    }
}

impl<D> Study<'_, D> {
    /// Runs one part of the replicates, at every size.
    pub fn run_shard(&self, part: Part) -> Result<Shard, Error> {
        Ok(Shard {
            name: format!("shard {part}"),
            part,
            plan: self.plan.clone(),
            instructions: InstructionSet::current().name().to_owned(),
            records: self.record(part.share_of(self.plan.replicates))?,
        })
    }

    /// Exactly what [`run`](Self::run) gives, from all of this study's shards in any order.
    pub fn merge(&self, shards: impl IntoIterator<Item = Shard>) -> Result<Results, Error> {
        self.plan.check()?;
        let mut shards: Vec<_> = shards.into_iter().collect();
        let count = shards.first().ok_or(StudyError::NoShards)?.part.count;
        for shard in &shards {
            if let Some(difference) = shard.difference(&self.plan, count) {
                let name = shard.name.clone();
                return Err(StudyError::ForeignShard { name, difference }.into());
            }
        }
        shards.sort_by_key(|shard| shard.part.number);
        check_complete(&shards, count)?;
        let warning = mixed_instructions(&shards);
        let mut records = vec![Record::default(); self.plan.sizes.len() * self.estimators.len()];
        for shard in shards {
            (records.iter_mut().zip(shard.records)).for_each(|(all, later)| all.append(later));
        }
        let mut results = Results::new(&self.plan, records)?;
        results.warnings.extend(warning);
        Ok(results)
    }
}

fn mixed_instructions(shards: &[Shard]) -> Option<Warning> {
    let sets: BTreeSet<_> = shards.iter().map(|shard| &shard.instructions).collect();
    (sets.len() > 1).then(|| {
        let message = format!(
            "the shards ran on different vector instructions ({}), so the last digits may differ from one machine's; set MLE_INSTRUCTIONS to one that all have",
            listed(sets)
        );
        Warning::new(WarningCode::MixedInstructions, message)
    })
}

/// Whether sorted shards are each of the `count` parts, once.
fn check_complete(shards: &[Shard], count: u32) -> Result<(), StudyError> {
    if let Some(pair) = shards.windows(2).find(|pair| pair[0].part == pair[1].part) {
        return Err(StudyError::RepeatedShard {
            part: pair[0].part,
            first: pair[0].name.clone(),
            second: pair[1].name.clone(),
        });
    }
    let numbers = shards.iter().map(|shard| u64::from(shard.part.number));
    let (mut gaps, mut next) = (Vec::new(), 1);
    for number in numbers.chain([u64::from(count) + 1]) {
        match number - next {
            0 => {}
            1 => gaps.push(next.to_string()),
            _ => gaps.push(format!("{next}-{}", number - 1)),
        }
        next = number + 1;
    }
    if gaps.is_empty() {
        return Ok(());
    }
    // Written as `sbatch --array` takes them.
    Err(StudyError::MissingShards {
        count: count as usize,
        missing: gaps.join(","),
    })
}

/// The text of a file, or its first `most` bytes.
pub(super) fn read(path: &Path, most: u64) -> Result<String, StudyError> {
    let text = File::open(path).and_then(|file| io::read_to_string(file.take(most)));
    text.map_err(|source| StudyError::Unreadable {
        path: path.to_owned(),
        source,
    })
}

/// A digest that is the same on every platform, to notice accidents. It is not cryptographic.
pub(super) fn digest(text: &str) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(text.as_bytes());
    format!("{:016x}", hasher.finish())
}
