use mle_infer::families::{Logit, NegBin};
use mle_infer::{Error, Fit, Model, Role, Table};

/// One poll, read under each plan. Pass `Table::read("poll.csv")`.
pub fn fits(poll: &Table) -> Result<[Fit; 2], Error> {
    let fixed = Model::new(Logit, "voted ~ 1").with(Role::Trials, "asked");
    // Stopping at the third non-voter makes the dispersion a third.
    let stopped =
        Model::new(NegBin, "voted ~ 1").estimated(|how| how.constrain("log_dispersion = log(1/3)"));
    Ok([fixed.fit(poll)?, stopped.fit(poll)?])
}
