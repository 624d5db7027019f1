"""Time the event-history, joint, truncated, ordered, nested and mixture models beside a peer, on simulated files.

Each figure is the best of a few runs, in seconds, from a table in memory to estimates with standard errors
(`seconds.fit` for mle; flexmix gives no errors). The slope of x1 must agree with the peer's and lie near the truth.
"""
import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from race import ENV, HERE, HOME
from timing import row, run

BETA = np.array([0.5, -0.3, 0.25, -0.2, 0.2, -0.15, 0.15, -0.1, 0.1, -0.05])
X = " + ".join(f"x{j + 1}" for j in range(len(BETA)))
RHO = 0.5

# name: mle family, formula, flags, peer
WORKLOADS = {
    "gompertz": ("gompertz", f"y ~ {X}", ["--event", "s"], "flexsurv"),
    "weibull-entry": ("weibull", f"y ~ {X}", ["--event", "s", "--entry", "entry"], "flexsurv"),
    "biprobit": ("biprobit", f"y ~ {X}", ["--second", f"s ~ {X} + z"], "gretl"),
    "heckprobit": ("heckprobit", f"y ~ {X}", ["--selection", f"s ~ {X} + z"], None),
    "ivprobit": ("ivprobit", f"y ~ {X} + w", ["--endogenous", f"w ~ {X} + z"], None),
    "ivtobit": ("ivtobit", f"y ~ {X} + w", ["--endogenous", f"w ~ {X} + z", "--left", "0"], None),
    "truncated-poisson": ("truncated-poisson", f"y ~ {X}", [], "VGAM"),
    "truncated-negbin": ("truncated-negbin", f"y ~ {X}", [], "glmmTMB"),
    "ologit-scale": ("ologit", f"y ~ {X} | z", [], "ordinal"),
    "ologit-nominal": ("ologit", f"y ~ {X}", ["--nominal", "z"], "ordinal"),
    "nlogit": ("nlogit", f"y ~ {X} | 0", ["--id", "id", "--alt", "alt", "--nests", "ab: a, b; cd: c, d"], "mlogit"),
    "normal-classes": ("normal", f"y ~ {X}", ["--classes", "2"], "flexmix"),
    "poisson-classes": ("poisson", f"y ~ {X}", ["--classes", "2"], "flexmix"),
    "cox": ("cox", f"y ~ {X}", ["--event", "s"], "survival"),
    "cox-strata": ("cox", f"y ~ {X} + strata(g)", ["--event", "s"], "survival"),
    "cox-spells": ("cox", f"y ~ {X}", ["--event", "s", "--entry", "entry"], "survival"),
}
GRETL = """set verbose off
open "{file}" --quiet
list X = const x*
list Z = X z
set stopwatch
biprobit y s X ; Z --quiet
printf "RESULT biprobit %.6f %.10g\\n", $stopwatch, $coeff[2]
"""


def outcomes(name, eta, rng):
    """The columns of a workload other than its regressors, given their linear predictor."""
    n = len(eta)
    z, u, wait = rng.uniform(-1, 1, n).round(5), rng.normal(size=n), rng.exponential(size=n)
    e = RHO * u + np.sqrt(1 - RHO**2) * rng.normal(size=n)

    def censored(time, limit):
        return {"y": np.minimum(time, limit), "s": (time <= limit).astype(int)}

    match name:
        case "gompertz":
            return censored(np.log1p(0.5 * wait / np.exp(eta)) / 0.5, rng.uniform(0, 3, n))
        case "weibull-entry":
            # Entries are early enough to be survived: flexsurv subtracts the distribution function from 1 there.
            entry = rng.uniform(0, 1, n) * np.exp(eta)
            return {"entry": entry} | censored((entry**1.5 + wait * np.exp(1.5 * eta)) ** (1 / 1.5), entry + rng.uniform(0, 3, n))
        case "biprobit" | "heckprobit":
            s = (0.5 + 0.5 * eta + 2 * z + u > 0).astype(int)
            return {"y": (eta + e > 0) * (s if name == "heckprobit" else 1), "s": s, "z": z}
        case "ivprobit" | "ivtobit":
            w = 0.5 * eta + 2 * z + u
            latent = eta - 0.5 * w + e
            return {"y": (latent > 0).astype(int) if name == "ivprobit" else np.maximum(latent, 0), "w": w, "z": z}
        case "truncated-poisson" | "truncated-negbin":
            y = np.zeros(n, dtype=int)
            while (zero := np.flatnonzero(y == 0)).size:
                y[zero] = rng.poisson(np.exp(0.5 + eta[zero]) * (rng.gamma(2, 0.5, zero.size) if name == "truncated-negbin" else 1))
            return {"y": y}
        case "ologit-scale" | "ologit-nominal":
            scale, shift = (np.exp(0.4 * z), 0) if name == "ologit-scale" else (1, np.outer(z, [0.1, 0.3, 0.2, 0.4]))
            latent = eta + scale * rng.logistic(size=n)
            return {"y": 1 + (latent[:, None] > np.array([-1.5, -0.5, 0.5, 1.5]) + shift).sum(1), "z": z}
        case "nlogit":
            odds = np.exp(eta.reshape(-1, 2, 2) / 0.6)
            nests = odds.sum(2, keepdims=True)
            chosen = (np.log(odds * nests ** (0.6 - 1)).reshape(-1, 4) + rng.gumbel(size=(n // 4, 4))).argmax(1)
            return {"y": np.eye(4, dtype=int)[chosen].ravel(), "id": np.arange(n) // 4, "alt": np.resize(list("abcd"), n)}
        case "normal-classes" | "poisson-classes":
            mean = np.where(rng.random(n) < 0.7, eta, 2 - 0.5 * eta)
            return {"y": mean + 0.7 * e if name == "normal-classes" else rng.poisson(np.exp(mean))}
        case "cox" | "cox-strata":
            g = rng.integers(min(1000, n // 20), size=n)
            return {"g": g} | censored(wait / np.exp(eta + (name == "cox-strata") * np.sin(g)), rng.uniform(0, 3, n))
        case "cox-spells":
            # Four spells a subject, each of which ends at a failure or at a change of the regressors.
            spells = censored(1e-4 + wait / np.exp(eta - 1), rng.uniform(0.1, 1, n))
            ends = np.pad(spells["y"].reshape(-1, 4).cumsum(1), ((0, 0), (1, 0)))
            return spells | {"entry": ends[:, :-1].ravel(), "y": ends[:, 1:].ravel()}


def simulate(name, n):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(n - n % 4, len(BETA))).round(5)
    return pl.DataFrame(outcomes(name, x @ BETA, rng) | {f"x{j + 1}": column for j, column in enumerate(x.T)})


def race(name, peer, file, timeout):
    """A peer's seconds and slope, or why there are none."""
    command = [HOME / "r/bin/Rscript", HERE / "families.R", name, peer, file]
    if peer == "gretl":
        command = ["gretlcli", "-b", file.with_suffix(".inp")]
        command[-1].write_text(GRETL.format(file=file))
    try:
        done = subprocess.run(command, capture_output=True, text=True, env=ENV, timeout=timeout)
    except subprocess.TimeoutExpired:
        return f"over {timeout:g} s", None
    for line in done.stdout.splitlines():
        if line.startswith("RESULT"):
            return tuple(map(float, line.split()[2:]))
    print(done.stderr.strip()[-300:], file=sys.stderr)
    return "failed", None


def measure(name, n, file, args):
    """Prints one row, and returns whether the slopes agree."""
    family, formula, flags, peer = WORKLOADS[name]
    simulate(name, n).write_csv(file)
    fit = run([args.mle, "fit", family, formula, file, *flags, "--json"]).json
    slope = next(entry for entry in fit["coefficients"] if entry["term"] == "x1")
    ours, estimate, error = fit["seconds"]["fit"], slope["estimate"], slope["std_error"]
    theirs, value = race(name, peer, file, args.timeout) if peer else ("", None)
    row(name, n, ours, peer or "none", theirs, *(("", estimate) if value is None else (f"{theirs / ours:.1f}x", estimate, value)))
    return abs(estimate - BETA[0]) < 5 * error and theirs != "failed" and (value is None or abs(estimate - value) < 0.1 * error)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="of: " + " ".join(WORKLOADS))
    parser.add_argument("--mle", type=lambda path: Path(path).resolve(), default="target/release/mle")
    parser.add_argument("--small", type=int, default=1000, help="rows of the small size")
    parser.add_argument("--large", type=int, default=1_000_000, help="rows of the large size")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for a peer's whole process")
    args = parser.parse_args()
    if unknown := [name for name in args.workloads if name not in WORKLOADS]:
        parser.error(f"no such workload: {' '.join(unknown)}")
    row("workload", "rows", "mle", "peer", "its seconds", "ratio", "our slope", "its slope")
    with tempfile.TemporaryDirectory() as folder:
        cases = [(name, n) for name in args.workloads or WORKLOADS for n in (args.small, args.large)]
        wrong = [f"{name} at {n} rows" for name, n in cases if not measure(name, n, Path(folder) / "d.csv", args)]
    if wrong:
        sys.exit(f"a peer failed or the slopes disagree: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
