//! A model in a study's file: a [`Spec`], and the keys that only a study has.

use std::fmt;

use mle_dist::{ResponseKind, families};
use mle_infer::Spec;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor};

use super::schema::{Entries, NumberOrText};
use crate::study::StudyError;

const ONLY_OF_TRUTH: [&str; 4] = ["values", "alternatives", "censor", "breaks"];
const ONLY_OF_FITS: [&str; 2] = ["name", "targets"];
/// The keys of a spec that say how data come about. The others are about estimation.
const OF_PROCESS: [&str; 17] = [
    "family",
    "formula",
    "trials",
    "left",
    "right",
    "upper",
    "event",
    "selection",
    "second",
    "endogenous",
    "nominal",
    "nests",
    "classes",
    "levels",
    "base",
    "id",
    "alt",
];

/// The true model or one to fit.
#[derive(Clone, Default)]
pub(super) struct ModelEntry {
    pub(super) spec: Spec,
    /// The keys that were written.
    keys: Vec<String>,

    pub(super) values: Option<Entries<NumberOrText>>,
    pub(super) alternatives: Option<Vec<String>>,
    pub(super) censor: Option<NumberOrText>,
    pub(super) breaks: Option<Vec<f64>>,

    pub(super) name: Option<String>,
    pub(super) targets: Option<Entries<NumberOrText>>,
}

impl ModelEntry {
    /// A key that is given, and that only the true model may have.
    pub(super) fn key_of_truth(&self) -> Option<&str> {
        let mut keys = self.keys.iter().map(String::as_str);
        keys.find(|key| ONLY_OF_TRUTH.contains(key))
    }

    /// A key that is given, and that only a fit may have.
    pub(super) fn key_of_fit(&self) -> Option<&str> {
        let mut keys = self.keys.iter().map(String::as_str);
        keys.find(|key| !ONLY_OF_TRUTH.contains(key) && !OF_PROCESS.contains(key))
    }

    /// A fit that names no family is the true model with changes. One that does shares only the formula.
    pub(super) fn inheriting(mut self, truth: &Spec) -> Self {
        let spec = &mut self.spec;
        macro_rules! inherit {
            ($($key:ident),*) => {{ $(spec.$key = spec.$key.take().or_else(|| truth.$key.clone());)* }};
        }
        if spec.formula.is_empty() {
            spec.formula.clone_from(&truth.formula);
        }
        if spec.family.is_empty() {
            spec.family.clone_from(&truth.family);
            inherit!(
                trials, left, right, upper, event, selection, levels, base, id, alt
            );
            inherit!(second, endogenous, nominal, nests, classes);
        }
        self
    }

    /// The true model as it is fitted, which needs no list of an unordered response's levels.
    pub(super) fn as_fitted(&self) -> Spec {
        let (mut spec, family) = (self.spec.clone(), families::by_name(&self.spec.family));
        if family.is_ok_and(|family| family.response() == ResponseKind::Unordered) {
            spec.levels = None;
        }
        spec
    }

    pub(super) fn family_and_formula(&self) -> Result<(&str, &str), StudyError> {
        match (self.spec.family.as_str(), self.spec.formula.as_str()) {
            ("", _) => Err(StudyError::invalid("`family` is missing")),
            (_, "") => Err(StudyError::invalid("`formula` is missing")),
            both => Ok(both),
        }
    }
}

// Serde's `flatten` would lose the places of errors in the file, and let unknown keys pass.
impl<'de> Deserialize<'de> for ModelEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for ModelEntry {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table that describes a model")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, table: A) -> Result<Self, A::Error> {
        let entry = &mut self;
        self.spec = Spec::deserialize(MapAccessDeserializer::new(KeysOfSpec { table, entry }))?;
        Ok(self)
    }
}

/// A table as a spec sees it. The study's own keys go to `entry` on the way.
struct KeysOfSpec<'e, A> {
    table: A,
    entry: &'e mut ModelEntry,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for KeysOfSpec<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let Self { table, entry } = self;
        while let Some(Key(key)) = table.next_key()? {
            entry.keys.push(key.clone());
            match key.as_str() {
                "values" => entry.values = Some(table.next_value()?),
                "alternatives" => entry.alternatives = Some(table.next_value()?),
                "censor" => entry.censor = Some(table.next_value()?),
                "breaks" => entry.breaks = Some(table.next_value()?),
                "name" => entry.name = Some(table.next_value()?),
                "targets" => entry.targets = Some(table.next_value()?),
                _ => return seed.deserialize(key.into_deserializer()).map(Some),
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.table.next_value_seed(seed)
    }
}

/// A key of a spec or of a study.
struct Key(String);

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (key, of_spec) = (String::deserialize(deserializer)?, Spec::keys());
        let own = ONLY_OF_FITS.into_iter().chain(ONLY_OF_TRUTH);
        let known = own.chain(of_spec.iter().map(String::as_str));
        if known.clone().any(|known| known == key) {
            return Ok(Self(key));
        }
        let hint = match mle_expr::nearest(&key, known.clone()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!("the keys are {}", Vec::from_iter(known).join(", ")),
        };
        Err(de::Error::custom(format!("unknown field `{key}`; {hint}")))
    }
}
