//! The result of a pass, and the part of its Hessian that is known to be diagonal.

use faer::Mat;

use super::Sample;

/// A factor with fewer columns than this is not worth setting apart.
const FEWEST_APART: usize = 64;

/// A function summed over rows, with its derivatives by the parameters.
#[derive(Clone, Debug)]
pub struct Totals<Matrix = Mat<f64>> {
    /// The sum.
    pub value: f64,
    /// Its gradient; empty if not asked for.
    pub gradient: Vec<f64>,
    /// Its Hessian, in full; empty if not asked for.
    pub hessian: Matrix,
}

/// A form of matrix in which a Hessian can be put together.
pub trait Assemble {
    /// A square matrix of zeros. No entry between two of the rows `apart` will be added to.
    fn zeros(size: usize, apart: &[usize]) -> Self;

    /// Adds to one entry. Its mirror image gets a call of its own.
    fn add(&mut self, row: usize, column: usize, value: f64);
}

impl Assemble for Mat<f64> {
    fn zeros(size: usize, _: &[usize]) -> Self {
        Mat::zeros(size, size)
    }

    fn add(&mut self, row: usize, column: usize, value: f64) {
        self[(row, column)] += value;
    }
}

impl Sample<'_> {
    /// Parameters of which no row depends on more than one, in increasing order: the levels of the
    /// widest factor, if it is wide. Their block of any Hessian is diagonal.
    pub fn levels_apart(&self) -> Vec<usize> {
        let factors = || self.predictors.iter().flat_map(|own| &own.coded);
        let alone = factors().filter(|(first, factor)| {
            let mut sharing = factors().filter(|(other, _)| other == first);
            factor.width >= FEWEST_APART
                && sharing.all(|(_, other)| other.codes.same_as(&factor.codes))
        });
        let Some((first, widest)) = alone.max_by_key(|(_, factor)| factor.width) else {
            return Vec::new();
        };
        // A level whose column has been replaced is no longer one.
        let mut is_dense = vec![false; self.parameters()];
        for (parameter, _) in self.predictors.iter().flat_map(|own| &own.dense) {
            is_dense[*parameter] = true;
        }
        let levels = *first..first + widest.width;
        levels.filter(|&level| !is_dense[level]).collect()
    }
}
