//! What the manual says about each family.

use mle_expr::setting::{EQ, FIT, MEMBERSHIP, SELECTION, worded};

use super::Custom;
use crate::{Error, Family, Graph, Manual, Regressors, ResponseKind, Role, Row, Shape};

/// A family's page in the manual. All but its [`Manual`] is read off the family itself.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Entry {
    /// The name, as in `mle fit NAME`.
    pub name: String,
    /// What it is for.
    pub summary: &'static str,
    /// The model, in a formula or two.
    pub model: String,
    /// The equations, each with the source of its terms.
    pub equations: Vec<Item>,
    /// The options that belong to this family.
    pub options: Vec<Item>,
    /// What it offers to `--quantity`.
    pub quantities: Vec<Item>,
    /// A command that fits it.
    pub example: String,
}

/// An equation, option or quantity in an [`Entry`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Item {
    /// How it is written.
    pub name: String,
    /// What it is.
    pub meaning: String,
}

fn item(name: &str, meaning: impl Into<String>) -> Item {
    Item {
        name: name.to_owned(),
        meaning: meaning.into(),
    }
}

impl Entry {
    /// The entry of every built-in family, and last that of `custom`.
    pub fn all() -> Vec<Self> {
        let custom = Self {
            options: vec![item(
                &format!("{EQ} FORMULA"),
                "an equation, such as \"mu ~ x\" or \"s ~ 1\"; may be repeated",
            )],
            ..Self::bare(Custom::NAME, Custom::MANUAL)
        };
        super::all()
            .iter()
            .map(|family| Self::of(&**family))
            .chain([custom])
            .collect()
    }

    /// The entry of the built-in family with this name.
    pub fn named(name: &str) -> Result<Self, Error> {
        match Self::all().into_iter().find(|entry| entry.name == name) {
            Some(entry) => Ok(entry),
            None => Ok(Self::of(&*super::by_name(name)?)),
        }
    }

    /// The entry of any family.
    pub fn of(family: &dyn Family) -> Self {
        // Generous enough that every optional equation and quantity appears.
        const PARTS: usize = 8;
        let shape = Shape {
            roles: family.roles(),
            parts: PARTS,
            outcomes: vec!["BASE".to_owned(), "OUTCOME".to_owned()],
            ..Shape::default()
        };
        let (graph, equations) = (Graph::new(), family.equations(&shape));
        let predictors = equations
            .iter()
            .map(|equation| equation.predictors(&shape))
            .sum();
        let quantities = family.quantities(&Row::new(&graph, &shape, predictors));
        let equations = equations.iter().map(|equation| {
            let each = if equation.name == "OUTCOME" {
                "; one for each outcome but the base"
            } else {
                ""
            };
            let shown = equation
                .natural
                .map(|natural| format!("; a constant is also shown as {}", natural.name));
            item(
                &equation.name,
                source(family, &equation.regressors) + each + &shown.unwrap_or_default(),
            )
        });
        Self {
            equations: equations.collect(),
            options: options(family),
            quantities: quantities
                .iter()
                .map(|quantity| item(quantity.name, quantity.meaning))
                .collect(),
            ..Self::bare(family.name(), family.manual())
        }
    }

    fn bare(name: &str, manual: Manual) -> Self {
        Self {
            name: name.to_owned(),
            summary: manual.summary,
            model: worded(manual.model),
            equations: Vec::new(),
            options: Vec::new(),
            quantities: Vec::new(),
            example: format!("{FIT:#} {name} {}", worded(manual.example)),
        }
    }
}

fn source(family: &dyn Family, regressors: &Regressors) -> String {
    match regressors {
        Regressors::Part(part) => format!("part {} of the formula", part + 1),
        Regressors::PartWithoutIntercept(part) => {
            format!("part {} of the formula, with no intercept", part + 1)
        }
        Regressors::Selection => {
            let role = family.roles().into_iter().find(Role::has_formula);
            let option = role.and_then(|role| role.setting()).unwrap_or(SELECTION);
            format!("the formula of {option}")
        }
        Regressors::Membership => format!("the terms of {MEMBERSHIP}"),
        Regressors::Constant => "a constant".to_owned(),
        Regressors::Attributes => {
            "part 1 of the formula, which varies by alternative and has no intercept".to_owned()
        }
        Regressors::Scalars(_) => "constants".to_owned(),
        Regressors::CutPoints(_) => {
            "a constant between each two neighbouring categories".to_owned()
        }
    }
}

fn options(family: &dyn Family) -> Vec<Item> {
    let of_role = |role: Role| -> &[_] {
        match role {
            Role::Trials => &[(
                "{trials} COLUMN",
                "the number of trials, of which the response counts the successes",
            )],
            Role::Left => &[("{left} VALUE", "the lower limit: a number or a column")],
            Role::Right => &[("{right} VALUE", "the upper limit: a number or a column")],
            Role::Upper => &[(
                "{upper} COLUMN",
                "the upper bound; the response is the lower",
            )],
            Role::Event => &[(
                "{event} COLUMN",
                "1 for a failure, 0 for a time censored on the right",
            )],
            Role::Entry => &[(
                "{entry} COLUMN",
                "the time from which a row is at risk: late entry, or the start of a spell",
            )],
            Role::Second => &[("{second} FORMULA", "the other outcome and its regressors")],
            Role::Endogenous => &[(
                "{endogenous} FORMULA",
                "the endogenous regressor, on the other regressors and the instruments",
            )],
            Role::Selected if family.response() == ResponseKind::Binary => &[(
                "{selection} FORMULA",
                "which rows are seen, and why, as in \"works ~ kids + age\"",
            )],
            Role::Selected => &[
                (
                    "{selection} FORMULA",
                    "which rows are seen, and why, as in \"works ~ kids + age\"",
                ),
                (
                    "{two_step}",
                    "Heckman's two-step estimator, with corrected standard errors",
                ),
            ],
            _ => &[],
        }
    };
    let of_response: &[_] = match family.response() {
        ResponseKind::Binary if !family.roles().iter().any(Role::has_formula) => &[(
            "{firth}",
            "penalise the likelihood, so that estimates are finite under separation",
        )],
        ResponseKind::Ordered => &[
            (
                "{levels} LOW,...,HIGH",
                "the order of a text response's categories",
            ),
            (
                "{nominal} TERMS",
                "terms on which each cut point has a slope of its own",
            ),
        ],
        ResponseKind::Unordered => &[(
            "{base} LEVEL",
            "the outcome that the others are compared with",
        )],
        ResponseKind::Choice => &[
            ("{id} COLUMN", "each row's chooser"),
            ("{alt} COLUMN", "each row's alternative"),
            (
                "{base} LEVEL",
                "the alternative that the others are compared with",
            ),
        ],
        _ => &[],
    };
    let draws = family
        .is_simulated()
        .then_some(&("{draws} N", "the number of points in the simulation"));
    let nests = (family.is_nested()).then_some(&(
        "{nests} NESTS",
        "the nests and their alternatives, as in \"public: bus, train; own: car\"",
    ));
    let ties = (family.is_partial()).then_some(&(
        "{ties} RULE",
        "how failures at the same time count: efron (the default) or breslow",
    ));
    let all = family
        .roles()
        .into_iter()
        .flat_map(of_role)
        .chain(of_response)
        .chain(draws)
        .chain(nests)
        .chain(ties);
    all.map(|&(name, meaning)| item(&worded(name), meaning))
        .collect()
}
