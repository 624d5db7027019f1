//! A sparse Cholesky factor of the reduced equations, for levels that are weakly linked.

use super::equations::Equations;
use super::lanes::{LANES, Lanes};
use super::levels::Levels;
use crate::sparse::{self, Definiteness, Pattern};

/// The share of its diagonal that is added to make a singular matrix definite.
const RIDGE: f64 = 1e-9;
/// The most numbers in the equations or their factor, for each cell and in any case.
const MOST_STORED: (usize, usize) = (6, 1 << 22);

/// Where the reduced equations and their factor have entries. The weights do not change that.
#[derive(Debug)]
pub(super) struct Layout {
    /// The column and the row of each entry of the lower triangle, in order.
    entries: Vec<[u32; 2]>,
    /// The position among them of each column's diagonal, and then their number.
    starts: Vec<usize>,
    pattern: Pattern,
}

/// A factor of a matrix close to the reduced equations.
#[derive(Debug)]
pub(super) struct Factor(sparse::Factor);

/// The distinct effects of other terms that a level of the widest one reaches.
fn reached(levels: &Levels, level: usize, effects: &mut Vec<u32>) {
    let (cells, own) = (&levels.cells, levels.cells.of_level(level));
    effects.clear();
    effects.extend(&cells.others[own.start * cells.width..own.end * cells.width]);
    effects.sort_unstable();
    effects.dedup();
}

impl Layout {
    /// That of some levels, unless it would be large.
    fn of(levels: &Levels) -> Option<Self> {
        let size = levels.count() - levels.leading();
        let most = MOST_STORED.0 * levels.cells.count() + MOST_STORED.1;
        let mut entries: Vec<_> = (0..size as u32).map(|own| [own, own]).collect();
        let (mut effects, mut work) = (Vec::new(), 0);
        for level in 0..levels.leading() {
            reached(levels, level, &mut effects);
            work += effects.len().pow(2) / 2;
            (work <= 8 * most && effects.len().pow(2) <= most).then_some(())?;
            for (position, &column) in effects.iter().enumerate() {
                entries.extend(effects[position + 1..].iter().map(|&row| [column, row]));
            }
            if entries.len() > most || level + 1 == levels.leading() {
                entries.sort_unstable();
                entries.dedup();
                (entries.len() <= most / 2 + size).then_some(())?;
            }
        }
        let start = |column| entries.partition_point(|own| own[0] < column);
        Some(Self {
            starts: (0..=size as u32).map(start).collect(),
            pattern: Pattern::within(size, &entries, most)?,
            entries,
        })
    }

    fn position(&self, column: u32, row: u32) -> usize {
        let (start, end) = (
            self.starts[column as usize],
            self.starts[column as usize + 1],
        );
        start + self.entries[start..end].partition_point(|own| own[1] < row)
    }
}

impl Equations {
    fn layout(&self) -> Option<&Layout> {
        let levels = &self.levels;
        levels.layout.get_or_init(|| Layout::of(levels)).as_ref()
    }

    /// The factor, if it is sparse. Threads that ask at once each make their own, since one that
    /// waited could hold up the work that the other has shared out.
    pub fn factor(&self) -> Option<&Factor> {
        if self.factor.get().is_none() {
            let _ = self.factor.set(self.factorise());
        }
        self.factor.get()?.as_ref()
    }

    fn factorise(&self) -> Option<Factor> {
        let (layout, cells, scales) = (self.layout()?, &self.levels.cells, self.scales());
        let mut values = vec![0.0; layout.entries.len()];
        let (mut effects, mut links) = (Vec::new(), vec![0.0; scales.len()]);
        for &level in self.linking() {
            for cell in cells.of_level(level as usize) {
                let own = &cells.others[cell * cells.width..][..cells.width];
                for (term, &column) in (1..).zip(own) {
                    let amount = self.weights[cell] * cells.value(cell, term);
                    links[column as usize] += amount * cells.value(cell, 0);
                    for (other, &row) in (1..).zip(own).skip(term) {
                        values[layout.position(column, row)] += amount * cells.value(cell, other);
                    }
                }
            }
            reached(&self.levels, level as usize, &mut effects);
            for (position, &column) in effects.iter().enumerate() {
                let share =
                    std::mem::take(&mut links[column as usize]) * self.inverse[level as usize];
                for &row in &effects[position + 1..] {
                    values[layout.position(column, row)] -= share * links[row as usize];
                }
            }
        }
        // On a unit diagonal, an effect that stays at zero is linked to no other.
        for (value, &[column, row]) in values.iter_mut().zip(&layout.entries) {
            *value = match column == row {
                true => 1.0 + RIDGE,
                false => *value * scales[column as usize].sqrt() * scales[row as usize].sqrt(),
            };
        }
        let mut factor = sparse::Factor::default();
        (factor.compute(&layout.pattern, &values) != Definiteness::Failed).then_some(Factor(factor))
    }

    /// Writes a factor's solution for a residual.
    pub fn precondition(&self, Factor(factor): &Factor, residual: &[Lanes], target: &mut [Lanes]) {
        let roots = || self.scales().iter().map(|scale| scale.sqrt());
        let scaled = residual
            .iter()
            .zip(roots())
            .map(|(&own, root)| (own * root).0);
        let mut scaled: Vec<_> = scaled.collect();
        let layout = self.layout().expect("the factor has it");
        factor.solve(&layout.pattern, scaled.as_flattened_mut(), LANES);
        for ((target, own), root) in target.iter_mut().zip(scaled).zip(roots()) {
            *target = Lanes(own) * root;
        }
    }
}
