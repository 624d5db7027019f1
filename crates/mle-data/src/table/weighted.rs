//! Statistics of weighted values, for formulas, conditions and scenarios alike.

/// What each row stands for.
#[derive(Clone, Copy, Debug, Default)]
pub enum Weights<'a> {
    /// One observation.
    #[default]
    Equal,
    /// This many observations, so that a statistic is that of the rows repeated.
    Frequency(&'a [f64]),
    /// This share of a population. The scale of the weights changes nothing.
    Sampling(&'a [f64]),
}

/// Hands over values and their weights, in any number of parts.
type Pass<'a> = Box<dyn Fn(&mut dyn FnMut(&[f64], Weights<'_>)) + 'a>;

/// Values with weights. A missing value, or one without a positive weight, does not count, and a
/// statistic of too few values is NaN.
///
/// ```
/// use mle_data::{Weighted, Weights};
///
/// let x = Weighted::new(&[1.0, 2.0, f64::NAN, 7.0], Weights::Frequency(&[2.0, 1.0, 5.0, 1.0]));
/// assert_eq!((x.mean(), x.median(), x.max()), (2.75, 1.5, 7.0));
/// ```
pub struct Weighted<'a> {
    pass: Pass<'a>,
    /// The number of observations.
    count: f64,
    total_weight: f64,
    total: f64,
    range: (f64, f64),
    are_shares: bool,
}

impl std::fmt::Debug for Weighted<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Weighted")
            .field("count", &self.count)
            .finish_non_exhaustive()
    }
}

impl<'a> Weighted<'a> {
    /// # Panics
    /// If there is not one weight for each value.
    pub fn new(values: &'a [f64], weights: Weights<'a>) -> Self {
        Self::in_parts(move |visit| visit(values, weights))
    }

    /// For values that are too many to hold. `pass` must hand over the same ones at every call.
    /// No digit depends on how they are cut into parts.
    pub fn in_parts(pass: impl Fn(&mut dyn FnMut(&[f64], Weights<'_>)) + 'a) -> Self {
        let (mut weight, mut total) = (Sum::default(), Sum::default());
        let (mut rows, mut are_shares, mut range) = (0.0, false, (f64::NAN, f64::NAN));
        pass(&mut |values, weights| {
            are_shares = matches!(weights, Weights::Sampling(_));
            each_present(values, weights, |x, w| {
                rows += 1.0;
                weight.add(w);
                total.add(w * x);
                range = (range.0.min(x), range.1.max(x));
            });
        });
        Self {
            pass: Box::new(pass),
            count: if are_shares { rows } else { weight.value() },
            total_weight: weight.value(),
            total: total.value(),
            range,
            are_shares,
        }
    }

    /// The number of observations: the sum of frequency weights, and otherwise the rows.
    pub fn count(&self) -> f64 {
        self.count
    }

    /// The least value.
    pub fn min(&self) -> f64 {
        self.range.0
    }

    /// The greatest value.
    pub fn max(&self) -> f64 {
        self.range.1
    }

    /// The mean.
    pub fn mean(&self) -> f64 {
        let rough = self.total / self.total_weight;
        rough + self.sum(|x| x - rough) / self.count
    }

    /// The standard deviation, with one less than the [count](Self::count) as divisor.
    pub fn sd(&self) -> f64 {
        self.spread(self.mean())
    }

    /// As [`sd`](Self::sd), about any center.
    pub fn spread(&self, center: f64) -> f64 {
        (self.sum(|x| (x - center).powi(2)) / (self.count - 1.0)).sqrt()
    }

    /// The median.
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The value at which the cumulative share of the weight passes `share`, or the midpoint of two
    /// values if it is exactly `share` between them. This is Stata's rule, and type 2 of R's.
    pub fn quantile(&self, share: f64) -> f64 {
        // Weights in fixed point add up exactly, whatever the order of the rows.
        const WHOLE: f64 = (1_u128 << 100) as f64;
        const ROUNDING: f64 = 1e-13;
        const BITS: u32 = 16;
        if !(0.0..=1.0).contains(&share) || self.count == 0.0 {
            return f64::NAN;
        }
        // The two ends of a tie, each found some bits at a time, so that nothing is held or sorted.
        let mut ends = [share - ROUNDING, share + ROUNDING].map(|share| (0, share.max(0.0)));
        for shift in (0..u64::BITS).step_by(BITS as usize).rev() {
            let mut bins = [(); 2].map(|()| vec![0_u128; 1 << BITS]);
            self.each(|x, w| {
                let key = sortable(x) >> shift;
                for (bins, (prefix, _)) in bins.iter_mut().zip(ends) {
                    if key >> BITS == prefix {
                        bins[usize::from(key as u16)] += (w / self.total_weight * WHOLE) as u128;
                    }
                }
            });
            for (bins, (prefix, left)) in bins.iter().zip(&mut ends) {
                let (mut below, mut found) = (0, (0, 0));
                for (bin, &weight) in (0..).zip(bins).filter(|(_, weight)| **weight > 0) {
                    if below as f64 > *left * WHOLE {
                        break;
                    }
                    found = (bin, below);
                    below += weight;
                }
                *prefix = *prefix << BITS | found.0;
                *left = (*left - found.1 as f64 / WHOLE).max(0.0);
            }
        }
        let [low, high] = ends.map(|(key, _)| from_sortable(key));
        low.midpoint(high)
    }

    /// The sum of `term` over the observations.
    pub(crate) fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        let mut sum = Sum::default();
        self.each(|x, w| sum.add(w * term(x)));
        sum.value() * (self.count / self.total_weight)
    }

    /// How many distinct values there are, counting no further than `enough`.
    pub(crate) fn distinct(&self, enough: usize) -> usize {
        let mut seen = Vec::new();
        let mut see = |x: f64| {
            if seen.len() < enough && !x.is_nan() && !seen.contains(&x) {
                seen.push(x);
            }
        };
        see(self.min());
        see(self.max());
        if enough > 2 {
            self.each(|x, _| see(x));
        }
        seen.len()
    }

    /// Whether the weights are shares of a population, and not counts.
    pub(super) fn has_shares(&self) -> bool {
        self.are_shares
    }

    pub(super) fn each(&self, mut visit: impl FnMut(f64, f64)) {
        (self.pass)(&mut |values, weights| each_present(values, weights, &mut visit));
    }
}

fn each_present(values: &[f64], weights: Weights<'_>, mut visit: impl FnMut(f64, f64)) {
    match weights {
        Weights::Equal => (values.iter().filter(|x| !x.is_nan())).for_each(|&x| visit(x, 1.0)),
        Weights::Frequency(weights) | Weights::Sampling(weights) => {
            assert_eq!(values.len(), weights.len(), "each value needs a weight");
            let rows = values.iter().zip(weights);
            (rows.filter(|(x, w)| !x.is_nan() && **w > 0.0)).for_each(|(&x, &w)| visit(x, w));
        }
    }
}

/// Bits that sort as the numbers do.
pub(super) fn sortable(x: f64) -> u64 {
    let bits = (x + 0.0).to_bits();
    if x < 0.0 { !bits } else { bits | 1 << 63 }
}

pub(super) fn from_sortable(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 1 { key ^ 1 << 63 } else { !key })
}

/// A sum that is taken in blocks, so that rounding does not pile up.
#[derive(Default)]
struct Sum {
    blocks: f64,
    block: f64,
    terms: usize,
}

impl Sum {
    #[inline]
    fn add(&mut self, term: f64) {
        self.block += term;
        self.terms += 1;
        if self.terms.is_multiple_of(512) {
            self.blocks += std::mem::take(&mut self.block);
        }
    }

    fn value(&self) -> f64 {
        self.blocks + self.block
    }
}
