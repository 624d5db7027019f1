//! A model's options as they are stored.

use mle_dist::Role;
use serde::{Deserialize, Serialize, Serializer};

use crate::{Estimator, Given, Model, Spec};

#[derive(Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "the model's options are not of any known format"
)]
pub(crate) enum StoredModel {
    Present {
        #[serde(serialize_with = "stated")]
        spec: Box<Spec>,
        /// Those that the spec has no field for.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        columns: Vec<(Role, Given)>,
    },
    #[serde(skip_serializing)]
    Earlier(Box<Earlier>),
}

/// The options in formats 1 and 2.
#[derive(Deserialize)]
pub(crate) struct Earlier {
    family: String,
    formula: String,
    equations: Vec<String>,
    selection: Option<String>,
    columns: Vec<(Role, Given)>,
    levels: Option<Vec<String>>,
    base: Option<String>,
    id: Option<String>,
    alt: Option<String>,
    draws: Option<usize>,
    filter: Option<String>,
    weights: Option<String>,
    clusters: Vec<String>,
    estimator: Estimator,
}

/// Defaults are left out, so a new option changes only the files that use it.
fn stated<S: Serializer>(spec: &Spec, serializer: S) -> Result<S::Ok, S::Error> {
    spec.stated().serialize(serializer)
}

impl From<Model> for StoredModel {
    fn from(model: Model) -> Self {
        let (mut columns, in_spec) = (model.given().to_vec(), model.spec.given());
        columns.retain(|column| !in_spec.contains(column));
        let spec = Box::new(model.spec);
        Self::Present { spec, columns }
    }
}

impl From<StoredModel> for Model {
    fn from(stored: StoredModel) -> Self {
        let (model, columns) = match stored {
            StoredModel::Present { spec, columns } => (Self::of(*spec), columns),
            StoredModel::Earlier(old) => {
                let weighting = old.estimator.weighting;
                let spec = Spec {
                    family: old.family,
                    formula: old.formula,
                    eq: old.equations,
                    selection: old.selection,
                    levels: old.levels,
                    base: old.base,
                    id: old.id,
                    alt: old.alt,
                    draws: old.draws,
                    r#where: old.filter,
                    cluster: old.clusters,
                    ..Spec::default()
                };
                let model = Self::of(spec.estimated_by(old.estimator));
                let weigh = |model: Self, column| model.weights(weighting, column);
                (old.weights.into_iter().fold(model, weigh), old.columns)
            }
        };
        (columns.into_iter()).fold(model, |model, (role, given)| model.with(role, given))
    }
}
