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

SHIFT, SPLIT = 6, 28


def quantile_ratio(shrink):
    w = 1 / shrink**2 - SHIFT
    spread = mp.sqrt(-mp.expm1(-w))
    log_p = -w - mp.log(2 * (1 + spread))
    z = mp.findroot(lambda z: mp.log(mp.ncdf(z)) - log_p, -mp.sqrt(2 * w))
    return -z / spread * shrink


print(f"\n/// With `w = -ln(4 p (1 - p))`, the quantile tables are in `s = 1 / sqrt(w + shift)`.\npub(super) const QUANTILE_SHIFT: f64 = {SHIFT}.0;")
print(f"/// The `w` at which they meet.\npub(super) const QUANTILE_SPLIT: f64 = {SPLIT}.0;")
for name, ends, terms in [("QUANTILE_BODY", (SPLIT, 0), 38), ("QUANTILE_TAIL", (745, SPLIT), 26)]:
    low, high = (1 / mp.sqrt(w + SHIFT) for w in ends)
    scale, offset = float(2 / (high - low)), float((low + high) / (low - high))
    print(f"\n/// The slope and intercept that take `s` to the variable of [`{name}`].\npub(super) const {name}_MAP: [f64; 2] = [{scale!r}, {offset!r}];")
    table(f"`s qnorm(p) / (2 p - 1)` for `w` from {ends[1]} to {ends[0]}.",
          name, lambda u: quantile_ratio((u - offset) / scale), [-1, 1 - mp.mpf(10) ** -12], terms)
