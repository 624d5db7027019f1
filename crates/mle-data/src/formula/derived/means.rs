//! `ave(x, g)`: the mean of `x` in each row's group, as in Mundlak's model.

use mle_expr::syntax::Call;

use super::super::FormulaError;
use super::super::compute::{Computed, column_name, numbers_of};
use super::{Work, plain};
use crate::{Column, Partition};

impl Work<'_> {
    /// A row that lacks `x` adds nothing to its group's mean, and has none.
    pub(super) fn group_means(&mut self, call: Call<'_>) -> Computed<Column> {
        let is_plain = call.arguments().all(|(name, _)| name.is_none());
        let nodes: Vec<_> = call.arguments().map(|(_, node)| node).collect();
        let Some((&x, groups)) = nodes.split_first().filter(|_| is_plain && nodes.len() > 1) else {
            let advice = "write ave(x, g) for the mean of x in each group of g";
            return Err(FormulaError::misplaced(call.node(), advice));
        };
        let deriver = self.deriver;
        let mut keys = Vec::from_iter(deriver.set.map(|name| self.option(name)).transpose()?);
        for &node in groups {
            keys.push(match column_name(&self.table, node) {
                Some(_) => self.value(node)?,
                None => self.argument(node)?,
            });
        }
        let weights = deriver
            .frequencies
            .map(|name| self.option(name))
            .transpose()?;
        let weights = weights.as_ref().and_then(Column::as_numbers);
        let (column, groups) = (self.argument(x)?, Partition::of(&keys));
        let values = numbers_of(&column, x)?;
        // The second pass corrects the rounding of the first, so equal values are their own mean.
        let mut means = vec![0.0; groups.count()];
        for _ in 0..2 {
            let mut sums = vec![[0.0; 2]; groups.count()];
            for (row, (&code, value)) in groups.codes().iter().zip(values.iter()).enumerate() {
                let weight = weights.map_or(1.0, |weights| weights[row]);
                if code != Partition::NONE && value.is_finite() && weight > 0.0 {
                    let [sum, total] = &mut sums[code as usize];
                    (*sum, *total) = (
                        *sum + weight * (value - means[code as usize]),
                        *total + weight,
                    );
                }
            }
            means
                .iter_mut()
                .zip(sums)
                .for_each(|(mean, [sum, total])| *mean += sum / total);
        }
        let mean = |(&code, &value): (&u32, &f64)| match means.get(code as usize) {
            None => f64::NAN,
            Some(&mean) if value.is_finite() => mean,
            Some(_) => value,
        };
        Ok(plain(
            groups.codes().iter().zip(values.iter()).map(mean).collect(),
        ))
    }
}
