//! Groups of alternatives that are closer substitutes for one another than for the rest.

use mle_expr::syntax::nearest;

use crate::Error;

/// A group of alternatives in a nested logit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Nest {
    /// The name of its lambda.
    pub name: String,
    /// The names of its alternatives.
    pub alternatives: Vec<String>,
}

/// What is wrong with a list of nests.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum NestError {
    #[error("`{text}` is not a nest; write them as in \"public: bus, train; own: car\"")]
    Malformed { text: String },
    #[error("`{name}` is named twice among the nests")]
    Repeated { name: String },
    #[error("the nest `{nest}` has `{name}`, which is not an alternative in the rows used{}", nearest.as_ref().map(|n| format!(" (did you mean `{n}`?)")).unwrap_or_default())]
    Unknown {
        nest: String,
        name: String,
        nearest: Option<String>,
    },
    #[error("the alternative `{name}` is in no nest; add it to one, or give it a nest of its own")]
    Outside { name: String },
    #[error(
        "these nests make a conditional logit; there must be two or more, and one with two or more alternatives"
    )]
    Trivial,
}

impl Nest {
    /// The nests of a text such as `public: bus, train; own: car`.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, Error> {
        let nest = |text: &str| {
            let (name, members) = text.split_once(':').unwrap_or_default();
            let nest = Self {
                name: name.trim().to_owned(),
                alternatives: members.split(',').map(|own| own.trim().into()).collect(),
            };
            let is_whole = !nest.name.is_empty() && !nest.alternatives.contains(&String::new());
            let text = text.trim().to_owned();
            is_whole
                .then_some(nest)
                .ok_or(NestError::Malformed { text })
        };
        let texts = text.trim().trim_end_matches(';').split(';');
        Ok(texts.map(nest).collect::<Result<_, _>>()?)
    }

    /// Whether there is a choice within it.
    pub fn has_lambda(&self) -> bool {
        self.alternatives.len() > 1
    }

    /// Refuses nests that do not hold each of the `alternatives` once.
    pub(crate) fn check_all(nests: &[Self], alternatives: &[String]) -> Result<(), Error> {
        let mut placed = Vec::new();
        for (index, nest) in nests.iter().enumerate() {
            if nests[..index].iter().any(|other| other.name == nest.name) {
                let name = nest.name.clone();
                return Err(NestError::Repeated { name }.into());
            }
            for name in nest.alternatives.iter().cloned() {
                if !alternatives.contains(&name) {
                    let near = nearest(&name, alternatives.iter().map(String::as_str));
                    return Err(Error::from(NestError::Unknown {
                        nest: nest.name.clone(),
                        nearest: near.map(str::to_owned),
                        name,
                    }));
                } else if placed.contains(&name) {
                    return Err(NestError::Repeated { name }.into());
                }
                placed.push(name);
            }
        }
        match alternatives.iter().find(|name| !placed.contains(name)) {
            Some(name) => Err(NestError::Outside { name: name.clone() }.into()),
            None if nests.len() < 2 || !nests.iter().any(Self::has_lambda) => {
                Err(NestError::Trivial.into())
            }
            None => Ok(()),
        }
    }
}
