//! The part of one fit that is shown.

use std::collections::HashMap;

use mle_dist::Ratio;
use mle_infer::Fit;

use super::{BlockKind, Tabulation};
use crate::Error;

/// Which of a fit's parameters are shown, and which of those as ratios.
#[derive(Clone, Debug)]
pub struct View {
    /// Each parameter that a table can list, by its position: whether it is shown, and as what.
    shown: HashMap<usize, Option<Option<Ratio>>>,
    shows_others: bool,
}

impl View {
    /// Whether the parameter at a position is shown.
    pub fn shows(&self, position: usize) -> bool {
        self.shown
            .get(&position)
            .map_or(self.shows_others, Option::is_some)
    }

    /// The ratio that its exponential is, if that is what is shown.
    pub fn ratio(&self, position: usize) -> Option<Ratio> {
        *self.shown.get(&position)?.as_ref()?
    }
}

impl Tabulation {
    /// What these settings keep of one fit's own table.
    pub fn view(&self, fit: &Fit) -> Result<View, Error> {
        let mut lines = self.lines(&[fit])?;
        let mut shown = HashMap::from_iter(lines[0].iter().map(|line| (line.position, None)));
        self.choose(&mut lines)?;
        for line in &lines[0] {
            let ratio = line.ratio.filter(|_| line.kind != BlockKind::NaturalScale);
            shown.insert(line.position, Some(ratio));
        }
        Ok(View {
            shown,
            shows_others: self.kept.is_empty(),
        })
    }
}
