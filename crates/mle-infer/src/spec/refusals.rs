//! Every refusal that needs no data. An option that would be ignored is refused, since its user
//! expects it to change the result.

use std::ops::RangeInclusive;

use mle_dist::{Equation, Family, ResponseKind, Role, Shape, families};
use mle_optim::Method;

use super::Spec;
use crate::setting::{
    ALT, BASE, CLASSES, CLUSTER, CONSTRAIN, DRAWS, EQ, FIRTH, FPC, ID, LEVELS, LONELY, NESTS,
    NOMINAL, OPTIMIZER, PSU, QUASI, REPLICATES, SAMPLING_WEIGHTS, START, STARTS, STRATA, Setting,
    TRACE, TWO_STEP, VCOV,
};
use crate::{Estimator, SpecError, Vcov, Weighting};

const ALLOWED_REPLICATES: RangeInclusive<usize> = 2..=1_000_000;
const ALLOWED_STARTS: RangeInclusive<usize> = 1..=100_000;

/// The first of the things that hold.
fn first<T>(things: impl IntoIterator<Item = (bool, T)>) -> Option<T> {
    (things.into_iter()).find_map(|(holds, thing)| holds.then_some(thing))
}

fn within(
    option: Setting,
    given: Option<usize>,
    allowed: RangeInclusive<usize>,
) -> Result<(), SpecError> {
    match given {
        Some(count) if !allowed.contains(&count) => Err(SpecError::OutOfRange { option, allowed }),
        _ => Ok(()),
    }
}

impl Spec {
    /// Holds the options against each other, and against a `family` whose formula has this many
    /// `parts`. A custom model has no family yet. Many random effects `may_simulate` an integral.
    pub(crate) fn check(
        &self,
        family: Option<&dyn Family>,
        parts: usize,
        how: &Estimator,
        may_simulate: bool,
    ) -> Result<(), SpecError> {
        let kind = family.map_or(ResponseKind::Absent, Family::response);
        let roles = family.map(Family::roles).unwrap_or_default();
        let (is_long, selects) = (
            kind == ResponseKind::Choice,
            roles.contains(&Role::Selected) && kind == ResponseKind::Numeric,
        );
        let is_simulated = family.is_some_and(Family::is_simulated);

        let given = self.given().into_iter().map(|(role, _)| role);
        let unused_roles = (given.chain(self.second_formulas().map(|(role, _)| role)))
            .filter_map(|role| Some((!roles.contains(&role), role.setting()?)));
        let unused = [
            (self.draws.is_some() && !is_simulated, DRAWS),
            (
                self.quasi && family.and_then(Family::quasi_range).is_none(),
                QUASI,
            ),
            (
                self.ties.is_some() && !family.is_some_and(Family::is_partial),
                crate::setting::TIES,
            ),
            (self.wide && !is_long, crate::setting::WIDE),
            (self.id.is_some() && !is_long, ID),
            (self.alt.is_some() && !is_long, ALT),
            (!self.eq.is_empty() && family.is_some(), EQ),
            (
                self.nominal.is_some() && kind != ResponseKind::Ordered,
                NOMINAL,
            ),
            (
                self.nests.is_some() && !family.is_some_and(Family::is_nested),
                NESTS,
            ),
            (
                self.classes.is_some() && family.is_some_and(Family::is_partial),
                CLASSES,
            ),
            (
                self.levels.is_some() && kind != ResponseKind::Ordered,
                LEVELS,
            ),
            (
                self.base.is_some() && !is_long && kind != ResponseKind::Unordered,
                BASE,
            ),
        ];
        if is_long && self.id.is_none() {
            return Err(SpecError::NoChooser);
        } else if let Some(option) = first(unused.into_iter().chain(unused_roles)) {
            let family = self.family.clone();
            return Err(SpecError::UnusedOption { family, option });
        }

        self.check_design()?;
        if self.precision_weights.is_some() && !family.is_some_and(Family::is_linear) {
            return Err(SpecError::PrecisionFamily);
        }
        let has_both_weights = self.frequency_weights.is_some() && self.sampling_weights.is_some();
        let is_plain_binary =
            kind == ResponseKind::Binary && parts == 1 && !roles.iter().any(Role::has_formula);
        let refusals = [
            (has_both_weights, SpecError::BothWeights),
            (
                self.quasi && matches!(self.vcov, Some(Vcov::Hessian | Vcov::Opg)),
                SpecError::NeedsSandwich { cause: QUASI },
            ),
            (
                self.quasi && (self.trials.is_some() || self.firth || self.is_mixture()),
                SpecError::QuasiExcludes,
            ),
            (
                self.membership.is_some() && !self.is_mixture(),
                SpecError::IdleMembership,
            ),
            (
                self.is_mixture() && (self.two_step || self.firth),
                SpecError::MixtureEstimator,
            ),
            (self.two_step && !selects, SpecError::TwoStepFamily),
            (
                self.firth && !self.two_step && !is_plain_binary,
                SpecError::FirthFamily,
            ),
        ];
        first(refusals).map_or(Ok(()), Err)?;
        how.check(self.cluster.len())?;

        let is_random = || {
            is_simulated
                || self.is_mixture()
                || may_simulate
                || self.vcov == Some(Vcov::Bootstrap)
                || self.optimizer.is_random()
                || self.starts.is_some_and(|starts| starts > 1)
                || (self.start.is_empty() && !self.two_step && may_have_rivals(family, parts))
        };
        match self.seed {
            Some(_) if !is_random() => Err(SpecError::IdleSeed),
            _ => Ok(()),
        }
    }
}

impl Spec {
    fn check_design(&self) -> Result<(), SpecError> {
        let given = [(&self.strata, STRATA), (&self.psu, PSU), (&self.fpc, FPC)];
        let part = first(given.map(|(column, option)| (column.is_some(), option)));
        let others = [
            (self.vcov.is_some(), VCOV),
            (!self.cluster.is_empty(), CLUSTER),
            (self.two_step, TWO_STEP),
        ];
        let needs = |option, needed| Err(SpecError::PartOfDesign { option, needed });
        match (part, first(others)) {
            _ if self.lonely.is_some() && self.strata.is_none() => needs(LONELY, STRATA),
            (Some(option), _) if self.sampling_weights.is_none() => needs(option, SAMPLING_WEIGHTS),
            (Some(_), Some(other)) => Err(SpecError::DesignExcludes { other }),
            _ => Ok(()),
        }
    }
}

/// Whether some data could give a likelihood several maxima, which are sought from random starts too.
fn may_have_rivals(family: Option<&dyn Family>, parts: usize) -> bool {
    let Some(family) = family.filter(|&own| families::is_built_in(own)) else {
        return true;
    };
    let mut shape = Shape::default();
    (shape.roles, shape.parts) = (family.roles(), parts);
    shape.outcomes = ["base", "other"].map(str::to_owned).into();
    let has_rivals = |own: &Equation| !own.looks.is_empty() || own.boundary.is_some();
    (parts > 1 && family.response() != ResponseKind::Choice)
        || family.equations(&shape).iter().any(has_rivals)
}

impl Estimator {
    /// Holds the settings against each other, when errors are clustered in this many ways.
    pub(crate) fn check(&self, clusterings: usize) -> Result<(), SpecError> {
        let of_search = [
            (self.optimizer != Method::Newton, OPTIMIZER),
            (self.starts.is_some(), STARTS),
            (self.log.0.is_some(), TRACE),
        ];
        let of_maximum = [
            (self.constraints.is_some(), CONSTRAIN),
            (self.start.is_some(), START),
            (self.firth, FIRTH),
        ];
        if let Some(other) =
            first(of_maximum.into_iter().chain(of_search)).filter(|_| self.two_step)
        {
            return Err(SpecError::TwoStepExcludes { other });
        } else if let Some(other) = first(of_search).filter(|_| self.firth) {
            return Err(SpecError::FirthExcludes { other });
        }

        let is_bootstrap = self.vcov == Some(Vcov::Bootstrap);
        let trusts_model = matches!(self.vcov, Some(Vcov::Hessian | Vcov::Opg));
        let needs_sandwich = |cause| SpecError::NeedsSandwich { cause };
        let refusals = [
            (
                matches!(self.vcov, Some(Vcov::Other | Vcov::Survey)),
                SpecError::NoOwnCovariance,
            ),
            (
                self.two_step && (is_bootstrap || self.vcov == Some(Vcov::Opg)),
                SpecError::TwoStepCovariance,
            ),
            (self.firth && is_bootstrap, SpecError::FirthBootstrap),
            (
                clusterings > 3,
                SpecError::TooManyClusterings { count: clusterings },
            ),
            (trusts_model && clusterings > 0, needs_sandwich(CLUSTER)),
            (
                trusts_model && self.weighting == Weighting::Sampling,
                needs_sandwich(SAMPLING_WEIGHTS),
            ),
            (is_bootstrap && clusterings > 1, SpecError::TwoWayBootstrap),
            (
                !is_bootstrap && self.replicates.is_some(),
                SpecError::IdleReplicates,
            ),
        ];
        first(refusals).map_or(Ok(()), Err)?;
        within(REPLICATES, self.replicates, ALLOWED_REPLICATES)?;
        within(STARTS, self.starts, ALLOWED_STARTS)
    }
}
