//! A spec is plain data behind the builders, and refuses what cannot apply.

use mle_infer::families::Tobit;
use mle_infer::setting::{LEFT, STARTS};
use mle_infer::{Error, Model, Role, Spec, SpecError, Weighting};
use serde_json::{Value, json};

fn refusal(mut options: Value) -> Option<SpecError> {
    options["formula"] = options.get("formula").cloned().unwrap_or(json!("y ~ x"));
    match serde_json::from_value::<Spec>(options).unwrap().model() {
        Ok(_) => None,
        Err(Error::Spec(why)) => Some(why),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn the_builders_fill_a_spec() {
    let model = Model::new(Tobit, "y ~ x")
        .with(Role::Left, 0.0)
        .weights(Weighting::Frequency, "n")
        .weights(Weighting::Sampling, "w")
        .cluster("a")
        .cluster("b")
        .estimated(|how| how.constrain("x = 1").starts(3));
    let keywords = json!({
        "family": "tobit", "formula": "y ~ x", "left": 0, "sampling_weights": "w",
        "cluster": "a, b", "constrain": "x = 1", "starts": 3,
    });
    assert_eq!(
        *model.spec(),
        serde_json::from_value::<Spec>(keywords).unwrap()
    );
    assert!(serde_json::from_value::<Spec>(json!({"clusters": "a"})).is_err());
}

#[test]
fn a_column_that_no_field_holds_is_stored_too() {
    let model = (Model::new(Tobit, "y ~ x").with(Role::Named("z".into()), "z"))
        .with(Role::Event, 1.0)
        .with(Role::Left, "floor");
    let again: Model = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
    assert_eq!((again.given(), again.given().len()), (model.given(), 3));
}

#[test]
fn a_seed_is_refused_only_where_nothing_can_be_random() {
    for (mut options, is_idle) in [
        (json!({"family": "logit"}), true),
        (json!({"family": "mlogit"}), true),
        (
            json!({"family": "logit", "starts": 1, "optimizer": "bfgs"}),
            true,
        ),
        (json!({"family": "student", "start": "x = 1"}), true),
        (
            json!({"family": "heckman", "selection": "s ~ z", "two_step": true}),
            true,
        ),
        (json!({"family": "logit", "starts": 2}), false),
        (json!({"family": "logit", "optimizer": "annealing"}), false),
        (json!({"family": "logit", "vcov": "bootstrap"}), false),
        (json!({"family": "mprobit", "id": "i", "alt": "a"}), false),
        (json!({"family": "student"}), false),
        (json!({"family": "normal", "formula": "y ~ x | z"}), false),
        (
            json!({"family": "custom", "formula": "-(y - m)^2", "eq": "m ~ 1"}),
            false,
        ),
    ] {
        options["seed"] = json!(7);
        assert_eq!(
            refusal(options.clone()),
            is_idle.then_some(SpecError::IdleSeed),
            "{options}"
        );
    }
}

#[test]
fn a_refusal_holds_its_option_and_names_it_plainly() {
    let why = refusal(json!({"family": "logit", "left": 0})).unwrap();
    assert!(matches!(why, SpecError::UnusedOption { option: LEFT, .. }));
    assert_eq!(why.to_string(), "`logit` does not take `left`");
    let why = refusal(json!({"family": "logit", "firth": true, "starts": 2}));
    assert_eq!(why, Some(SpecError::FirthExcludes { other: STARTS }));
}
