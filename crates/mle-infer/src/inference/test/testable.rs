//! What can be tested of terms that are collinear with others.
//!
//! Without a term, a column that was omitted as collinear may take its place. The model then loses
//! only those combinations of the term's coefficients that no such column can restore.

use crate::estimate::space::{Linear, Space};
use crate::names::short_name;
use crate::vector::unit;
use crate::{Estimate, Omission, Status};

/// A sum of multiples of the parameters at some positions.
pub(super) type Combination = Vec<(usize, f64)>;

impl Estimate {
    /// The combinations that are zero in the model without the parameters at `positions`.
    pub(super) fn testable(&self, positions: &[usize]) -> Vec<Combination> {
        let is_free = |&position: &usize| {
            use {Omission::Collinear, Status::*};
            !matches!(self.status()[position], Fixed | Omitted(Collinear))
        };
        let free: Vec<_> = positions.iter().copied().filter(is_free).collect();
        let mut space = Space::whole(free.len());
        let others = (self.relations.iter()).filter(|own| !positions.contains(&own.omitted));
        for relation in others {
            let mut steps = vec![0.0; self.parameters().len()];
            for &(moved, step) in &relation.steps {
                steps[moved] = step;
            }
            let unmoved = Linear {
                multiples: free.iter().map(|&position| steps[position]).collect(),
                value: 0.0,
            };
            // A relation that moves none of the rest takes nothing away.
            let _ = space.restrict(unmoved, |_| 1.0);
        }
        let count = space.free().len();
        let combination = |index| {
            let multiples = space.direction(&unit(index, count));
            let pairs = free.iter().copied().zip(multiples);
            pairs.filter(|&(_, multiple)| multiple != 0.0).collect()
        };
        (0..count).map(combination).collect()
    }

    /// The names of the omitted terms that are collinear with any of these parameters.
    pub(super) fn collinear_with(&self, positions: &[usize]) -> Vec<String> {
        let related = (self.relations.iter())
            .filter(|own| own.steps.iter().any(|(moved, _)| positions.contains(moved)));
        related
            .map(|relation| short_name(self.parameters(), relation.omitted))
            .collect()
    }

    /// The restriction that a combination is zero, as a user would write it.
    pub(super) fn written(&self, combination: &Combination) -> String {
        let mut text = String::new();
        for &(position, multiple) in combination {
            text += match (text.is_empty(), multiple < 0.0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            let size: f64 = format!("{:.7e}", multiple.abs())
                .parse()
                .unwrap_or(multiple);
            if size != 1.0 {
                text += &format!("{size}*");
            }
            text += &short_name(self.parameters(), position);
        }
        text + " = 0"
    }
}
