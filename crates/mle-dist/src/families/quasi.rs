//! Pseudo-likelihoods, for responses that a family's mean suits and its law does not.
//!
//! The Poisson and Bernoulli scores have mean zero whenever the mean is right (Gourieroux, Monfort
//! and Trognon, 1984), so the estimates hold for trade flows and shares. There is no distribution.

use std::sync::Arc;

use crate::{Equation, Expr, Family, LN_2PI, Margin, Quantity, Requirement, Row, Shape, Start};

/// The values that a family's [pseudo-likelihood](Family::quasi_range) takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QuasiRange {
    /// Any that is not negative, for a Poisson with a log link.
    NonNegative,
    /// Any from 0 to 1, for a binary family.
    Share,
}

/// A family's pseudo-likelihood.
#[derive(Clone, Debug)]
pub struct Quasi {
    family: Arc<dyn Family>,
    range: QuasiRange,
}

impl Quasi {
    /// That of a family, if it has one.
    pub fn of(family: &Arc<dyn Family>) -> Option<Self> {
        Some(Self {
            range: family.quasi_range()?,
            family: Arc::clone(family),
        })
    }
}

impl Family for Quasi {
    fn name(&self) -> &str {
        self.family.name()
    }

    fn equations(&self, shape: &Shape) -> Vec<Equation> {
        self.family.equations(shape)
    }

    fn tolerates_incidental_parameters(&self) -> bool {
        self.family.tolerates_incidental_parameters()
    }

    fn quasi_range(&self) -> Option<QuasiRange> {
        Some(self.range)
    }

    fn log_density<'g>(&self, row: &Row<'g>) -> Expr<'g> {
        let y = row.response();
        match self.range {
            QuasiRange::NonNegative => {
                // As for counts, the mean is measured against a large response, or the terms cancel.
                let (size, [log_mean]) = (y.max(1.0), row.predictors());
                let log_ratio = log_mean - size.ln();
                let of_large = -0.5 * (LN_2PI + size.ln()) - size.stirling_error();
                let at_size = y.ge(1.0).select(of_large, -1.0 - (y + 1.0).lgamma());
                y * log_ratio - size * log_ratio.exp_m1() + at_size
            }
            QuasiRange::Share => {
                let part = |share: Expr<'g>, outcome| {
                    let certain = row.with_response(row.constant(outcome));
                    share.select(share * self.family.log_density(&certain), 0.0)
                };
                part(y, 1.0) + part(1.0 - y, 0.0)
            }
        }
    }

    fn support<'g>(&self, row: &Row<'g>) -> Vec<Requirement<'g>> {
        let y = row.response();
        vec![match self.range {
            QuasiRange::NonNegative => Requirement::response(y.ge(0.0), "0 or more"),
            QuasiRange::Share => Requirement::response(
                y.ge(0.0) & y.le(1.0),
                "a share from 0 to 1; divide a percentage by 100, as in I(y/100)",
            ),
        }]
    }

    fn margins<'g>(&self, row: &Row<'g>) -> Vec<Margin<'g>> {
        self.family.margins(row)
    }

    fn start<'g>(&self, row: &Row<'g>) -> Vec<Start<'g>> {
        self.family.start(row)
    }

    fn mean<'g>(&self, row: &Row<'g>) -> Option<Expr<'g>> {
        self.family.mean(row)
    }

    fn quantities<'g>(&self, row: &Row<'g>) -> Vec<Quantity<'g>> {
        let mut quantities = self.family.quantities(row);
        quantities.retain(|own| own.name == "latent");
        quantities
    }
}
