use mle_sim::Error;
use mle_sim::bayes::{Belief, NormalUpdate};

/// A firm prior and a diffuse one, each updated by a small sample and by a large one.
pub fn updates() -> Result<[NormalUpdate; 4], Error> {
    let (firm, diffuse) = (Belief::new(10.0, 4.0)?, Belief::new(10.0, 100.0)?);
    let small = Belief::from_sample(&[11.5, 13.5, 13.8, 17.8, 18.0])?;
    let large = Belief::from_summary(14.7, 3.5, 50)?;
    Ok([
        firm.update(small),
        diffuse.update(small),
        firm.update(large),
        diffuse.update(large),
    ])
}
