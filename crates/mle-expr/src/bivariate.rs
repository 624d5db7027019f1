//! The bivariate normal distribution function, and its derivatives.

use crate::node::Node;
use crate::{Expr, LN_2PI, Operand};

/// No normal value is further out than this, and its square is still finite.
const BEYOND: f64 = 1e30;

impl<'g> Expr<'g> {
    /// The log of the probability that two standard normals are below this and `other`, where
    /// their correlation is `tanh(atanh_rho)`. It is accurate in every tail, and so are its derivatives.
    ///
    /// ```
    /// let graph = mle_expr::Graph::new();
    /// let both = graph.input(0).log_pbinorm(0.0, 0.5_f64.atanh()).exp();
    /// assert!((both.at(&[0.0]) - 1.0 / 3.0).abs() < 1e-15);
    /// ```
    pub fn log_pbinorm(self, other: impl Operand<'g>, atanh_rho: impl Operand<'g>) -> Self {
        let graph = self.graph;
        let [h, k] = [self, other.into_expr(graph)].map(|bound| bound.min(BEYOND).intermediate());
        let atanh_rho = atanh_rho.into_expr(graph).intermediate();
        graph.insert(Node::LogPbinorm(h.id, k.id, atanh_rho.id))
    }

    /// The log of the hyperbolic cosine, without overflow.
    pub fn log_cosh(self) -> Self {
        (2.0 * self).log1pexp() - self - std::f64::consts::LN_2
    }

    /// `(x + rho z) / sqrt(1 - rho^2)` for `rho = tanh(atanh_rho)`, with no `1 - rho^2` to cancel.
    /// It is a probit's index, given that a normal which is correlated with its error equals `z`.
    pub fn given_correlated(self, z: Self, atanh_rho: Self) -> Self {
        0.5 * ((self + z) * atanh_rho.exp() + (self - z) * (-atanh_rho).exp())
    }
}

/// The derivatives of `log` by its two bounds and by `atanh_rho`, each a ratio taken in logs.
pub(crate) fn slopes<'g>(log: Expr<'g>, [h, k, atanh_rho]: [Expr<'g>; 3]) -> [Expr<'g>; 3] {
    let given = |own: Expr<'g>, other: Expr<'g>| other.given_correlated(-own, atanh_rho);
    let by = |own: Expr<'g>, other| (own.log_dnorm() + given(own, other).log_pnorm() - log).exp();
    let log_density = -0.5 * (h.square() + given(h, k).square()) - LN_2PI;
    let by_correlation = (log_density - atanh_rho.log_cosh() - log).exp();
    [by(h, k), by(k, h), by_correlation]
}
