"""Writes tests/expr/bivariate.csv: the log of the bivariate normal cdf and its derivatives, by mpmath.

The cdf is the integral over x < h of dnorm(x) pnorm((k - rho x) / sqrt(1 - rho^2)), which shares
nothing with the method under test. The derivatives are by h, k and atanh(rho).
"""
import pathlib
import random

import mpmath as mp

mp.mp.dps = 40


def row(h, k, t):
    h, k, t = map(mp.mpf, (h, k, t))
    given = lambda x, other: other * mp.cosh(t) - x * mp.sinh(t)
    log = lambda x: -x * x / 2 + mp.log(mp.ncdf(given(x, k)))
    # The integrand is log-concave. Panels double in width away from its peak and from its bend.
    low, high = min(h, -abs(k)) - 50, h
    for _ in range(200):
        a, b = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (a, high) if log(a) < log(b) else (low, b)
    top, centres = log(low), [low] + ([k / mp.tanh(t)] if t else [])
    cuts = {c + side * mp.mpf(2) ** p for c in centres for side in (-1, 1) for p in range(-30, 6)}
    cuts = sorted(x for x in cuts if low - 40 < x < h) + [h]
    area = mp.quad(lambda x: mp.exp(log(x) - top), cuts, method="gauss-legendre", maxdegree=4)
    value = top + mp.log(area) - mp.log(2 * mp.pi) / 2
    by = lambda own, other: mp.npdf(own) * mp.ncdf(given(own, other)) / mp.exp(value)
    by_t = mp.npdf(h) * mp.npdf(given(h, k)) / mp.cosh(t) / mp.exp(value)
    return [value, by(h, k), by(k, h), by_t]


random.seed(1)
points = [(0, 0, 0), (0, 0, -9), (1.5, -1.5, -7), (2, 2, 8), (-40, -40, 3), (-40, 45, -2), (-300, 1, 0.3)]
for size, most in [(2, 1), (2, 4), (6, 2), (6, 7), (30, 3)]:
    draw = lambda limit: round(random.uniform(-limit, limit), 3)
    points += [(draw(size), draw(size), draw(most)) for _ in range(24)]
lines = [",".join([*map(str, point), *(repr(float(x)) for x in row(*point))]) for point in points]
path = pathlib.Path(__file__).parent.parent / "tests/expr/bivariate.csv"
path.write_text("\n".join(["h,k,atanh_rho,log,by_h,by_k,by_atanh_rho", *lines]) + "\n")
