"""Prints src/simd/coefficients.rs: Chebyshev fits in 60-digit arithmetic. Needs mpmath."""
import mpmath as mp

mp.mp.dps = 60
PIVOT = 3


def mills_excess(u):
    t = PIVOT * (1 + u) / (1 - u)
    return (mp.npdf(t) / mp.ncdf(-t) - t) * (t + PIVOT)


def table(doc, name, function, interval, terms):
    coefficients, error = mp.chebyfit(function, interval, terms, error=True)
    assert error < 5e-17, (name, error)
    print(f"\n/// {doc}\npub(super) const {name}: [f64; {terms}] = [")
    print("".join(f"    {float(c)!r},\n" for c in reversed(coefficients)) + "];")


print("//! Polynomial coefficients, constant term first. Written by `tools/coefficients.py`.\n")
print(f"/// The `t` that [`MILLS_EXCESS`] maps to zero.\npub(super) const MILLS_PIVOT: f64 = {PIVOT}.0;")
table("`(dnorm(t) / pnorm(-t) - t) (t + pivot)` in `(t - pivot) / (t + pivot)`, for `t >= 0`.",
      "MILLS_EXCESS", mills_excess, [-1, 1 - mp.mpf(10) ** -12], 30)
table("`lgamma(2 + f) / f` for `|f| <= 1/2`.",
      "LGAMMA_NEAR_TWO", lambda f: mp.loggamma(2 + f) / f if abs(f) > 1e-30 else 1 - mp.euler, [-0.5, 0.5], 18)
