"""Writes reference.csv from the textbook formulas, in 150 digits: python reference.py > reference.csv"""
from mpmath import *

mp.dps = 150
lg = loggamma
plogis = lambda x: 1 / (1 + exp(-x))
between = lambda a, b: ncdf(-a) - ncdf(-b) if a > 0 else ncdf(b) - ncdf(a)


def poisson(y, m):
    return y * m - exp(m) - lg(y + 1)


def negbin(y, m, d):
    k, mu = exp(-d), exp(m)
    return lg(y + k) - lg(k) - lg(y + 1) + k * log(k / (k + mu)) + y * log(mu / (k + mu))


def inflated(count):
    return lambda y, m, z, *d: log((y == 0) * plogis(z) + plogis(-z) * exp(count(y, m, *d)))


def hurdle(count):
    return lambda y, m, z, *d: log(plogis(-z)) if y == 0 else log(plogis(z)) + count(y, m, *d) - log(1 - exp(count(0, m, *d)))


def betabinomial(y, m, p, trials):
    a, b = plogis(m) * exp(p), plogis(-m) * exp(p)
    return log(binomial(trials, y)) + lg(a + y) + lg(b + trials - y) - lg(a + b + trials) - lg(a) - lg(b) + lg(a + b)


def beta_(y, m, p):
    a, b = plogis(m) * exp(p), plogis(-m) * exp(p)
    return lg(a + b) - lg(a) - lg(b) + (a - 1) * log(y) + (b - 1) * log(1 - y)


def gamma_(y, m, s):
    a = exp(s)
    return a * (s - m) - lg(a) + (a - 1) * log(y) - a * y / exp(m)


def student(y, m, s, d):
    n = exp(d)
    return lg((n + 1) / 2) - lg(n / 2) - log(n * pi) / 2 - s - (n + 1) / 2 * log(1 + ((y - m) / exp(s)) ** 2 / n)


def normal(y, m, s):
    return log(npdf(y, m, exp(s)))


def truncated(y, m, s, left=-inf, right=inf):
    return normal(y, m, s) - log(between((left - m) / exp(s), (right - m) / exp(s)))


def interval(y, m, s, upper):
    return normal(y, m, s) if y == upper else log(between((y - m) / exp(s), (upper - m) / exp(s)))


def heckman(y, m, s, a, w, selected):
    r = tanh(a)
    return normal(y, m, s) + log(ncdf((w + r * (y - m) / exp(s)) / sqrt(1 - r * r))) if selected else log(ncdf(-w))


def duration(survival, density):
    def f(y, m, s=0, event=1):
        beyond = lambda t: survival((log(t) - m) / exp(s))
        return log(density((log(y) - m) / exp(s)) / (y * exp(s)) if event else beyond(y))
    return f


def link(cdf):
    return lambda y, m, trials=1: log(binomial(trials, y) * cdf(m) ** y * (1 - cdf(m)) ** (trials - y))


weibull = duration(lambda z: exp(-exp(z)), lambda z: exp(z - exp(z)))
COUNT, REAL, POSITIVE, SHARE = None, (-inf, inf), (0, inf), (0, 1)
# Each case: the response, the predictors, and any other columns. "hard" ones have no cdf or mean here.
FAMILIES = {
    "normal": (lambda y, m, v: normal(y, m, v / 2), REAL, [(1.5, [.3, .8])]),
    "student": (student, REAL, [(2.5, [.3, -.2, 1.4]), (-3, [0, 0, 12]), (1.7, [0, 0, 30]), (1e8, [0, 0, -1], "hard")]),
    "logit": (link(plogis), COUNT, [(4, [.4], dict(trials=9))]),
    "probit": (link(ncdf), COUNT, [(0, [.4])]),
    "cloglog": (link(lambda x: 1 - exp(-exp(x))), COUNT, [(30, [-1], dict(trials=120))]),
    "betabinomial": (betabinomial, COUNT, [(3, [.4, 1.1], dict(trials=12)), (5, [-.3, 25], dict(trials=9)), (0, [-2, -6], dict(trials=7)),
                                           (400, [-1, 3], dict(trials=1500)), (2, [-230, 1], dict(trials=5), "hard")]),
    "poisson": (poisson, COUNT, [(3, [1.2]), (1000001000, [20.723266], "hard")]),
    "negbin": (negbin, COUNT, [(3, [1.2, -.4]), (0, [.5, 1]), (7, [1.5, -25]), (160, [4, -2]), (8200, [9, -9.5], "hard"),
                               (3e11, [26, -1], "hard"), (2, [25, 2], "hard"), (5000, [-3, 0], "hard")]),
    "zip": (inflated(poisson), COUNT, [(0, [1.2, -.4]), (4, [1.2, .6]), (0, [.5, -30]), (0, [7, -3], "hard")]),
    "zinb": (inflated(negbin), COUNT, [(0, [1.2, -.4, .3]), (6, [1.2, .6, -1])]),
    "hurdle-poisson": (hurdle(poisson), COUNT, [(0, [1.2, -.4]), (4, [.9, .6]), (2, [-20, .6]), (3, [-120, 0], "hard")]),
    "hurdle-negbin": (hurdle(negbin), COUNT, [(5, [.9, .6, .2]), (2, [-12, .6, -20]), (3, [-50, .6, 49.5])]),
    "gamma": (gamma_, POSITIVE, [(2.5, [.7, .9]), (.02, [.7, -.6]), (1.0001, [0, 20], "hard"), (1e-200, [0, -5], "hard")]),
    "beta": (beta_, SHARE, [(.3, [-.4, 1.9]), (.97, [1, 1.2]), (.50001, [0, 22], "hard"), (1e-30, [-6, 0], "hard")]),
    "truncated": (truncated, REAL, [(.7, [.2, .3], dict(left=0)), (.7, [2, .3], dict(left=-1, right=1)), (.03, [-40, 0], dict(left=0)),
                                    (-.01, [45, 0], dict(left=-3, right=0)), (.5, [.2, 9], dict(left=0, right=1))]),
    "interval": (interval, REAL, [(1, [.2, .3], dict(upper=2), "hard"), (1, [.2, .3], dict(upper=1), "hard"), (41, [0, 0], dict(upper=inf), "hard"),
                                  (-inf, [50, .1], dict(upper=3), "hard"), (3, [.2, .3], dict(upper=3 + 1e-9), "hard")]),
    "heckman": (heckman, REAL, [(1, [.2, .3, .6, -.4], dict(selected=1), "hard"), (0, [.2, .3, .6, 40], dict(selected=0), "hard"),
                                (-2, [.2, 0, 5, 1], dict(selected=1), "hard")]),
    "exponential": (weibull, POSITIVE, [(2, [.6]), (2, [.6], dict(event=0), "hard")]),
    "weibull": (weibull, POSITIVE, [(2, [.6, -.5]), (30, [.6, -.5], dict(event=0), "hard")]),
    "lognormal": (duration(lambda z: ncdf(-z), npdf), POSITIVE, [(2, [.6, -.5]), (2, [-40, 0], dict(event=0), "hard")]),
    "loglogistic": (duration(lambda z: plogis(-z), lambda z: plogis(z) * plogis(-z)), POSITIVE, [(2, [.6, -1.2]), (2, [-900, 0], dict(event=0), "hard")]),
}

print("family,predictors,columns,response,log-density and derivatives,cdf,mean")
words = lambda values: " ".join(repr(float(value)) for value in values)
for name, (log_density, support, cases) in FAMILIES.items():
    for y, at, *rest in cases:
        y, at, given = mpf(y), [mpf(x) for x in at], next((r for r in rest if isinstance(r, dict)), {})
        f = lambda *x: log_density(y, *x, **{role: mpf(value) for role, value in given.items()})
        order = lambda *by: diff(f, at, [by.count(k) for k in range(len(at))]) if len(at) > 1 else diff(f, at[0], len(by))
        each = range(len(at))
        parts = [f(*at)] + [order(a) for a in each] + [order(a, b) for a in each for b in each]
        law = []
        if "hard" not in rest:
            with workdps(60):
                density = lambda y: exp(log_density(y, *at, **given))
                if support is COUNT:
                    masses = [density(mpf(k)) for k in range(given.get("trials", 1 if name == "probit" else 2000) + 1)]
                    law = [fsum(masses[:int(y) + 1]), fdot(enumerate(masses)) / given.get("trials", 1)]
                else:
                    low, high = given.get("left", support[0]), given.get("right", 1e3 if log_density is weibull else support[1])
                    law = [quad(density, [low, y]), quad(lambda y: y * density(y), [low, y, high])]
        columns = " ".join(f"{role}={float(value)!r}" for role, value in given.items())
        print(name, words(at), columns, words([y]), words(parts), words(law[:1]), words(law[1:]), sep=",")
