use mle_infer::{Error, Level, Model, Profile, Surface, Table, families::Normal};

/// Both profiles, and the surface that they trace. Pass `Table::read("homework.csv")`.
pub fn profiles(homework: &Table) -> Result<(Profile, Surface), Error> {
    let fit = Model::new(Normal, "hours ~ 1").fit(homework)?;
    let names = ["[mean](Intercept)", "log_variance"];
    let level = Level::default();
    Ok((fit.profile(&names, level)?, fit.surface(names, 61, level)?))
}
