//! How one family lies within another.

/// A family that another one contains, for [`Family::special_cases`](crate::Family::special_cases).
/// Equations that are not mentioned are the same in both.
#[derive(Clone, Debug)]
#[must_use]
pub struct SpecialCase {
    /// The name of the family that is contained.
    pub family: &'static str,
    values: Vec<(&'static str, f64)>,
    multiples: Vec<(&'static str, f64, &'static str)>,
}

impl SpecialCase {
    /// The family of this name is a special case.
    pub fn of(family: &'static str) -> Self {
        Self {
            family,
            values: Vec::new(),
            multiples: Vec::new(),
        }
    }

    /// It arises where an equation has this value, which is infinite at an edge.
    pub fn at(mut self, equation: &'static str, value: f64) -> Self {
        self.values.push((equation, value));
        self
    }

    /// An equation is a multiple of one that the contained family calls `theirs`.
    pub fn scaled(mut self, equation: &'static str, multiple: f64, theirs: &'static str) -> Self {
        self.multiples.push((equation, multiple, theirs));
        self
    }

    /// The value that an equation is held at, if any.
    pub fn value_of(&self, equation: &str) -> Option<f64> {
        let held = self.values.iter().find(|(name, _)| *name == equation);
        held.map(|&(_, value)| value)
    }

    /// The contained family's equation that this one is a multiple of, and that multiple.
    pub fn source_of<'e>(&self, equation: &'e str) -> (&'e str, f64) {
        let scaled = self.multiples.iter().find(|(name, ..)| *name == equation);
        scaled.map_or((equation, 1.0), |&(_, multiple, theirs)| (theirs, multiple))
    }
}
