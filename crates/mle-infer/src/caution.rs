//! Estimates that maximise the likelihood and still make no proper model in some rows.

use mle_dist::{Family, Graph, Rows, View};

use crate::setting::worded;
use crate::{Error, Estimate, Warning, WarningCode};

impl Estimate {
    /// Warns of each of a family's [cautions](Family::cautions) that applies to some rows.
    pub(crate) fn heed_cautions(
        &mut self,
        family: &dyn Family,
        rows: &Rows<'_>,
    ) -> Result<(), Error> {
        let (graph, limit) = (Graph::new(), self.limit_for(rows.pattern()).cloned());
        let cautions = family.cautions(&rows.pattern().row(&graph));
        if cautions.is_empty() {
            return Ok(());
        }
        let bare = limit.map_or_else(|| rows.clone(), |limit| limit.shift_all(rows));
        let bare = bare.view(View::Unweighted);
        for caution in cautions {
            let count = bare.sum(caution.applies.select(1.0, 0.0), &self.values)? as usize;
            let (total, meaning) = (rows.count(), worded(caution.meaning));
            let message = match count {
                0 => continue,
                _ if count == total => meaning,
                _ => format!("in {count} of {total} rows {meaning}"),
            };
            (self.warnings)
                .push(Warning::new(WarningCode::ImproperModel, message).share(count, total));
        }
        Ok(())
    }
}
