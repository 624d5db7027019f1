//! The built-in families, one file each.

use std::sync::Arc;

use mle_expr::syntax::nearest;

use crate::{Error, Family};

mod category;
mod custom;
mod utility;

pub use custom::Custom;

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
    binary: Logit, Probit, Cloglog;
    ordered: Ologit, Oprobit;
    mlogit: Mlogit;
    clogit: Clogit;
    poisson: Poisson;
    tobit: Tobit;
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
                nearest: nearest(name, names).map(str::to_owned),
            }
        })
}
