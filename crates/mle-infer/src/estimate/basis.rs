//! The map between the user's parameters and the well-conditioned ones in which a model is fitted.

use mle_dist::{Combination, Rows, View};

/// A multiple this small beside its terms has cancelled.
const CANCELLED: f64 = 1e-10;

/// The map from working parameters, in which the model is fitted, to the user's.
#[derive(Clone, Debug)]
pub struct Basis {
    /// The replaced columns, in order of parameter.
    pub(crate) changes: Vec<Combination>,
    /// The cut points, which take up the constant part of a replaced column.
    pub(crate) cuts: Vec<usize>,
    /// Whether each working column is zero, because earlier columns explain its own.
    pub(crate) collinear: Vec<bool>,
    /// The lengths of the user's columns.
    pub(crate) lengths: Vec<f64>,
    /// The root mean square of each working column.
    pub(crate) sizes: Vec<f64>,
}

impl Basis {
    /// The user's own parameters, of which nothing is known.
    pub(crate) fn identity(count: usize) -> Self {
        Self {
            changes: Vec::new(),
            cuts: Vec::new(),
            collinear: vec![false; count],
            lengths: vec![1.0; count],
            sizes: vec![1.0; count],
        }
    }

    /// About what one unit of a working parameter does to a row's predictor.
    pub(crate) fn size(&self, parameter: usize) -> f64 {
        self.sizes[parameter]
    }

    /// Whether a parameter's column is not the user's own.
    pub(crate) fn is_replaced(&self, parameter: usize) -> bool {
        let own = |change: &Combination| change.parameter;
        self.changes.binary_search_by_key(&parameter, own).is_ok()
    }

    /// The total length of these multiples of the user's columns.
    pub(crate) fn size_of(&self, multiples: &[f64]) -> f64 {
        let parts = multiples.iter().zip(&self.lengths);
        parts
            .map(|(multiple, length)| multiple.abs() * length)
            .sum()
    }

    /// The same rows with the working columns.
    pub(crate) fn rebase<'a>(&self, rows: &Rows<'a>) -> Rows<'a> {
        if self.changes.is_empty() {
            return rows.clone();
        }
        let zeroed = |change: &Combination| Combination {
            multiples: change
                .multiples
                .clone()
                .filter(|_| !self.collinear[change.parameter]),
            ..change.clone()
        };
        let changes: Vec<_> = self.changes.iter().map(zeroed).collect();
        rows.view(View::Rebased(changes))
    }

    /// What one unit of a replaced working parameter adds to the user's other parameters.
    fn spill<'b>(&'b self, change: &'b Combination) -> impl Iterator<Item = (usize, f64)> + 'b {
        let multiples = change
            .multiples
            .iter()
            .flat_map(|multiples| multiples.iter().copied().enumerate());
        let cuts = self.cuts.iter().map(|&cut| (cut, -change.shift));
        multiples
            .chain(cuts)
            .filter(|&(other, multiple)| other != change.parameter && multiple != 0.0)
    }

    /// Turns working parameters, or a direction in them, into the user's.
    pub(crate) fn to_user(&self, values: &mut [f64]) {
        for change in &self.changes {
            let amount = values[change.parameter];
            self.spill(change).for_each(|(other, multiple)| {
                values[other] = amount.mul_add(multiple, values[other])
            });
        }
    }

    /// The inverse of [`to_user`](Self::to_user).
    pub(crate) fn to_working(&self, values: &mut [f64]) {
        for change in self.changes.iter().rev() {
            let amount = -values[change.parameter];
            self.spill(change).for_each(|(other, multiple)| {
                values[other] = amount.mul_add(multiple, values[other])
            });
        }
    }

    /// Turns the multiples of a linear function of the user's parameters into those of the working ones.
    pub(crate) fn function_to_working(&self, multiples: &mut [f64]) {
        for change in self.changes.iter().rev() {
            let own = multiples[change.parameter];
            let terms = self
                .spill(change)
                .map(|(other, multiple)| multiple * multiples[other])
                .chain([own]);
            let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term: f64| {
                (sum + term, size + term.abs())
            });
            let cancelled = self.collinear[change.parameter] && sum.abs() < CANCELLED * size;
            multiples[change.parameter] = if cancelled { 0.0 } else { sum };
        }
    }
}
