//! The built-in families, one file each.

use std::any::Any;
use std::sync::Arc;

use crate::{Error, Family};

mod category;
mod count;
mod custom;
mod entry;
mod ghk;
mod ghk_hessian;
mod lifetime;
mod limits;
mod mixture;
mod quasi;
mod series;
mod synonyms;
mod utility;

pub use custom::Custom;
pub use duration::Duration;
pub use entry::{Entry, Item};
pub use hurdle::Hurdle;
pub use instrumented::Instrumented;
pub use mixture::Mixture;
pub use quasi::{Quasi, QuasiRange};
pub use zero_inflated::ZeroInflated;
pub use zero_truncated::ZeroTruncated;

/// Declares each file, exports its families, and lists them in [`all`].
macro_rules! families {
    ($($file:ident: $($family:ident),+;)*) => {
        $(mod $file; pub use $file::{$($family),+};)*

        /// Every built-in family but [`Custom`], in the manual's order.
        pub fn all() -> Vec<Arc<dyn Family>> {
            vec![$($(Arc::new($family)),+),*]
        }
    };
}

families! {
    normal: Normal;
    student: Student;
    binary: Logit, Probit, Cloglog;
    biprobit: Biprobit, Heckprobit;
    ordered: Ologit, Oprobit;
    mlogit: Mlogit;
    clogit: Clogit;
    nlogit: Nlogit;
    mprobit: Mprobit;
    betabinomial: BetaBinomial;
    poisson: Poisson;
    negbin: NegBin;
    zero_inflated: Zip, Zinb;
    hurdle: HurdlePoisson, HurdleNegBin;
    zero_truncated: TruncatedPoisson, TruncatedNegBin;
    gamma: Gamma;
    beta: Beta;
    gumbel: Gumbel;
    tobit: Tobit;
    truncated: Truncated;
    interval: Interval;
    heckman: Heckman;
    instrumented: IvProbit, IvTobit;
    duration: Exponential, Weibull, LogNormal, LogLogistic;
    gompertz: Gompertz;
    cox: Cox;
}

/// Whether this is one of [`all`], and not a program's own family under the same name.
pub fn is_built_in(family: &dyn Family) -> bool {
    let type_of = |family: &dyn Family| (family as &dyn Any).type_id();
    all().iter().any(|own| type_of(&**own) == type_of(family))
}

/// The built-in family with this name.
pub fn by_name(name: &str) -> Result<Arc<dyn Family>, Error> {
    let all = all();
    all.iter()
        .find(|family| family.name() == name)
        .cloned()
        .ok_or_else(|| {
            let names = all.iter().map(|family| family.name()).chain([Custom::NAME]);
            Error::UnknownFamily {
                name: name.to_owned(),
                nearest: synonyms::meant_by(name, names).map(str::to_owned),
            }
        })
}
