"""Time every feature of the `mle` command at a small and a large size, in seconds."""
import gzip
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl

from race import simulate
from timing import REPOSITORY, main, peak_megabytes, row, run

REGRESSORS = [f"x{j}" for j in range(1, 20)]
FORMULA = "y ~ " + " + ".join(REGRESSORS)


def logit_data(rows):
    return simulate("logit", rows, 19, 1).with_columns(g=pl.Series(np.random.default_rng(2).integers(max(rows // 10, 2), size=rows)))


def fit_seconds(args, *arguments):
    """`seconds.fit`, which is the time that the crates take from a table to a summary."""
    return min(run([args.mle, "fit", *arguments, "--json"], 1).json["seconds"]["fit"] for _ in range(3))


def families(args):
    """Each family's example in the manual, its rows resampled (fit alone: small, large)"""
    for family, example in re.findall(r"^mle fit (\S+) (.*)$", (REPOSITORY / "docs/families.md").read_text(), re.M):
        formula, fixture, *flags = shlex.split(example)
        table, seconds = pl.read_csv(REPOSITORY / fixture, infer_schema=False), []
        for rows in (args.small, args.large // 50 if family == "mprobit" else args.large):
            if "--id" in flags:
                chooser = flags[flags.index("--id") + 1]
                copies = [table.with_columns(pl.col(chooser) + f"-{copy}") for copy in range(-(-rows // len(table)))]
                pl.concat(copies).write_csv("d.csv")
            else:
                table.sample(rows, with_replacement=True, seed=1).write_csv("d.csv")
            seconds.append(fit_seconds(args, family, formula, "d.csv", *flags))
        row(family + (" (large / 50)" if family == "mprobit" else ""), *seconds)


def covariances(args):
    """A logit with 20 parameters under each covariance (fit alone: small, large)"""
    for rows in (args.small, args.large):
        logit_data(rows).with_columns(h=pl.col("g") % 47).write_parquet(f"{rows}.parquet")
    for flags in ["--vcov hessian", "--vcov opg", "--vcov robust", "--cluster h", "--cluster g", "--cluster g,h", "--vcov bootstrap --replicates 20"]:
        row(flags[:30], *(fit_seconds(args, "logit", FORMULA, f"{rows}.parquet", *flags.split()) for rows in (args.small, args.large)))


def commands(args):
    """Commands on a saved logit with 20 parameters (whole process: small, large / 10, large)"""
    sizes = (args.small, args.large // 10, args.large)
    for rows in sizes:
        logit_data(rows).write_csv(f"{rows}.csv")
        run([args.mle, "fit", "logit", FORMULA, f"{rows}.csv", "--save", f"{rows}.json"], 1)
        run([args.mle, "fit", "logit", "y ~ x1", f"{rows}.csv", "--save", f"short{rows}.json"], 1)
    for command in [
        f"fit logit '{FORMULA}' N.csv", "test N.json 'x1 = x3'", "derive N.json x1/x2", "profile N.json x1", "compare N.json shortN.json",
        "predict N.json --format csv", "effects N.json", "sim N.json --set x1=0 --versus x1=1 --draws 100", "diagnose N.json", "table N.json",
        "describe N.csv",
    ]:
        row(command.split()[0], *(run([args.mle, *shlex.split(command.replace("N.", f"{rows}."))]).seconds for rows in sizes))
    row("posterior", run([args.mle, "posterior", f"{args.small}.json", "--prior", "* ~ normal(0, 5)"]).seconds)


def readers(args):
    """Reading 20 columns (small, large; then the large fit's peak MB and its budget)"""
    import pyreadstat

    writers = {
        "csv": pl.DataFrame.write_csv,
        "csv.gz": lambda table, path: Path(path).write_bytes(gzip.compress(table.write_csv().encode(), 1)),
        "parquet": pl.DataFrame.write_parquet,
        "dta": lambda table, path: table.to_pandas().to_stata(path, write_index=False, version=118),
        "sav": lambda table, path: pyreadstat.write_sav(table.to_pandas(), path),
        "xlsx": pl.DataFrame.write_excel,
    }
    for extension, write in writers.items():
        seconds = []
        for rows in (args.small, args.large // 50 if extension == "xlsx" else args.large):
            write(simulate("logit", rows, 19, 1), f"d.{extension}")
            fit = [args.mle, "fit", "logit", FORMULA, f"d.{extension}", "--json"]
            seconds.append(run(fit).json["seconds"]["read"])
        row(extension + (" (large / 50)" if extension == "xlsx" else ""), *seconds, peak_megabytes(fit), 1.5 * rows * 160 / 2**20 + 50)


def shapes(args):
    """Large logits on untidy data (fit alone, peak MB, budget)"""
    rng, rows, tidy = np.random.default_rng(3), args.large, logit_data(args.large)
    x1, draw = pl.col("x1"), lambda count: pl.Series(rng.integers(count, size=rows))
    rare = pl.Series(np.arange(rows) % (rows // 10) == 300).cast(int)
    variants = {
        "tidy": (tidy, ""),
        "correlated, badly scaled": (tidy.with_columns((x1 + 0.03 * pl.col(name)).alias(name) * 10.0 ** (j - 9) for j, name in enumerate(REGRESSORS[1:])), ""),
        "calendar-year cubic": (tidy.with_columns(t=1990 + draw(30)), " + t + I(t^2) + I(t^3)"),
        "a collinear term": (tidy.with_columns(t=x1 - pl.col("x2")), " + t"),
        "rare outcome (0.1%)": (tidy.with_columns(y=pl.col("y") * (draw(500) == 0)), ""),
        "sorted by the response": (tidy.sort("y"), ""),
        "rare outcome, sorted": (tidy.with_columns(y=pl.col("y") * (draw(500) == 0)).sort("y"), ""),
        "rare dummy": (tidy.with_columns(t=rare), " + t"),
        "rare dummy, separated": (tidy.with_columns(t=rare * pl.col("y")), " + t"),
        "missing values": (tidy.with_columns(pl.when(draw(100) > 0).then(pl.col(name)).alias(name) for name in REGRESSORS[:5]), ""),
        "weights": (tidy.with_columns(t=1 + draw(5)), "", "--frequency-weights", "t"),
        "100,000 clusters": (tidy, "", "--cluster", "g"),
        "factors with interactions": (tidy.with_columns(t=draw(12), u=draw(7), v=draw(3)), " + factor(t)*factor(u) + factor(v)*x1 + factor(t):x2"),
        "factor of 5,000 levels": (tidy.with_columns(t=draw(5000)), " + factor(t)"),
        "the same, clustered": (tidy.with_columns(t=draw(5000)), " + factor(t)", "--cluster", "t"),
        "the same, 100 separated": (tidy.with_columns(t=draw(5000)).with_columns(y=pl.col("y") * (pl.col("t") % 50 != 7)), " + factor(t)"),
        "a few wild rows": (tidy.with_columns(t=draw(5) + 99_999 * rare), " + t"),
    }
    for name, (table, more, *flags) in variants.items():
        table.write_parquet("d.parquet", compression="uncompressed")
        fit = ["logit", FORMULA + more, "d.parquet", *flags]
        columns = len(table.columns) - ("g" not in flags)
        row(name, fit_seconds(args, *fit), peak_megabytes([args.mle, "fit", *fit]), 1.5 * rows * columns * 8 / 2**20 + 50)


if __name__ == "__main__":
    main({group.__name__: group for group in (families, covariances, commands, readers, shapes)}, __doc__)
