use std::path::Path;

use mle_sim::Error;
use mle_sim::study::{Results, Study};

/// Pass the path of `heteroskedastic.toml`, which has the truth and the three fits.
pub fn compare(design: &Path) -> Result<Results, Error> {
    Study::load(design)?.run()
}
