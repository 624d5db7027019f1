//! Where a family's likelihood can keep rising while parameters run off to infinity.

use mle_expr::Expr;

/// A linear function of a row's predictors that says how well the row is explained.
///
/// Where it is open, the row's log-density must never fall as it rises, and must tend to a finite
/// limit. A direction that raises some open margins, lowers none and leaves the rest alone is
/// separation. A predictor that is in no margin must stay as it is.
#[derive(Clone, Copy, Debug)]
pub struct Margin<'g> {
    /// Linear in the predictors, with multiples and a constant that may depend on the data. It is
    /// positive once the row is near its limit, and has no predictor where it does not apply.
    pub value: Expr<'g>,
    /// True in the rows where it may rise. Elsewhere it must stay as it is.
    pub open: Expr<'g>,
}

impl<'g> Margin<'g> {
    /// A margin that may rise in every row.
    pub fn open(value: Expr<'g>) -> Self {
        Self::open_where(value.graph().constant(1.0), value)
    }

    /// A margin that may rise in some rows, and must stay as it is in the others.
    pub fn open_where(open: Expr<'g>, value: Expr<'g>) -> Self {
        Self { value, open }
    }

    /// The margin of an index that makes `success` more likely and its opposite less so.
    pub fn binary(success: Expr<'g>, index: Expr<'g>) -> Self {
        Self::open(success.select(index, -index))
    }
}

/// An end of an equation's range at which the family becomes a simpler one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Boundary {
    /// The sign of the infinity at which it lies.
    pub sign: f64,
    /// What reaching it says about the data, as a clause.
    pub meaning: &'static str,
}

impl Boundary {
    /// A boundary at minus infinity.
    pub fn below(meaning: &'static str) -> Self {
        let sign = -1.0;
        Self { sign, meaning }
    }

    /// A boundary at plus infinity.
    pub fn above(meaning: &'static str) -> Self {
        let sign = 1.0;
        Self { sign, meaning }
    }
}
