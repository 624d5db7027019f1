//! A draw from one of several distributions.

use rand::Rng;

use super::{Categorical, Law};

/// A finite mixture of distributions.
pub(crate) struct Mixed {
    pub(crate) shares: Categorical,
    pub(crate) classes: Vec<Box<dyn Law>>,
}

/// The distribution of a draw from one of several, each with its probability.
pub fn mixture(classes: Vec<(Box<dyn Law>, f64)>) -> Box<dyn Law> {
    let (classes, probabilities) = classes.into_iter().unzip();
    let shares = Categorical { probabilities };
    Box::new(Mixed { shares, classes })
}

impl Mixed {
    fn average(&self, of: impl Fn(&dyn Law) -> f64) -> f64 {
        let classes = self.shares.probabilities.iter().zip(&self.classes);
        let terms = classes.map(|(share, class)| share * of(&**class));
        terms.sum::<f64>().min(1.0)
    }
}

impl Law for Mixed {
    fn cdf(&self, y: f64) -> f64 {
        self.average(|class| class.cdf(y))
    }

    fn below(&self, y: f64) -> f64 {
        self.average(|class| class.below(y))
    }

    /// It lies between the classes' own, and a search that tries whole numbers ends on an atom exactly.
    fn quantile(&self, p: f64) -> f64 {
        let own = self.classes.iter().map(|class| class.quantile(p));
        let range = |[low, high]: [f64; 2], y: f64| [low.min(y), high.max(y)];
        let [mut low, mut high] = own.fold([f64::INFINITY, f64::NEG_INFINITY], range);
        let mut short = p - self.cdf(low);
        if short <= 0.0 {
            return low;
        } else if high == f64::INFINITY && self.below(high) >= p {
            high = f64::MAX;
        }
        let (mut excess, mut was_high) = (self.cdf(high) - p, None);
        let mut is_atom = self.below(high) < p;
        for step in 1.. {
            let middle = match low + (high - low) * (short / (short + excess)) {
                secant if step % 4 != 0 && low < secant && secant < high => secant,
                _ => 0.5 * low + 0.5 * high,
            };
            let middle = match middle.round() {
                whole if low < whole && whole < high => whole,
                _ => middle,
            };
            if is_atom || !(low < middle && middle < high) {
                break;
            }
            let miss = self.cdf(middle) - p;
            // The Illinois rule: an end that is kept twice counts for half.
            let is_high = miss >= 0.0;
            let kept = if was_high.replace(is_high) == Some(is_high) {
                0.5
            } else {
                1.0
            };
            if is_high {
                (high, excess, short) = (middle, miss, short * kept);
                is_atom = self.below(high) < p;
            } else {
                (low, short, excess) = (middle, -miss, excess * kept);
            }
        }
        high
    }

    fn draw(&self, rng: &mut dyn Rng) -> f64 {
        let class = self.classes.get(self.shares.draw(rng) as usize);
        class.map_or(f64::NAN, |class| class.draw(rng))
    }

    fn nodes(&self) -> Vec<(f64, f64)> {
        let classes = self.shares.probabilities.iter().zip(&self.classes);
        let nodes = classes.flat_map(|(share, class)| {
            let own = class.nodes().into_iter();
            own.map(move |(y, weight)| (y, share * weight))
        });
        let mut nodes: Vec<_> = nodes.collect();
        nodes.sort_by(|a, b| a.0.total_cmp(&b.0));
        nodes
    }
}
