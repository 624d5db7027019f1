"""The figures in docs/python.md: `python bench.py frames` or `python bench.py dask`.

They need a release wheel, statsmodels and dask-glm.
"""

import sys
import time

import mle
import numpy as np
import pandas as pd


def simulated(seed, rows, width):
    random = np.random.default_rng(seed)
    x = random.normal(size=(width, rows))
    slopes = np.resize([0.75, -0.75], width) / np.sqrt(width)
    y = (0.3 + slopes @ x + random.logistic(size=rows) > 0).astype(float)
    return pd.DataFrame({"y": y} | {f"x{at}": own for at, own in enumerate(x)})


def report(name, work, repeats=1):
    """Prints the least time of some calls, by the clock and by this process's threads."""
    times = []
    for _ in range(repeats):
        began = np.array([time.perf_counter(), time.process_time()])
        result = work()
        times.append([time.perf_counter(), time.process_time()] - began)
    clock, processor = 1000 * np.min(times, axis=0)
    print(f"{name:<44}{clock:10.3f} ms {processor:10.3f} ms of CPU", flush=True)
    return result


def race(family, rows, columns, repeats):
    import polars as pl
    import statsmodels.api as sm

    frame = simulated(1, rows, columns)
    formula, peer = "y ~ " + " + ".join(frame.columns[1:]), getattr(sm, family.title())
    y, x = frame.y.to_numpy(), sm.add_constant(frame.to_numpy()[:, 1:])
    print(f"{family}, {rows:,} x {columns + 1}")
    for name, data in [("pandas", frame), ("polars", pl.from_pandas(frame))]:
        report(f"  mle, {name}", lambda data=data: mle.fit(family, formula, data), repeats)
    report("  statsmodels, arrays", lambda: peer(y, x, check_rank=False).fit(disp=0).bse, repeats)
    report(
        "  statsmodels, columns",
        lambda: peer(frame.y, sm.add_constant(frame.iloc[:, 1:])).fit(disp=0).bse,
        repeats,
    )
    report(
        "  statsmodels, formula", lambda: peer.from_formula(formula, frame).fit(disp=0).bse, repeats
    )


def on_dask(workers, partitions, memory, has_peer):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster, wait
    from mle._dask import Partitions

    traffic, ask = [], Partitions.ask

    def counted(self, some, question):
        answers = ask(self, some, question)
        traffic.append((len(question), max(map(len, answers))))
        return answers

    Partitions.ask = counted
    here = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", memory_limit=memory, **here
    )
    with cluster, Client(cluster):
        data = dd.from_map(
            simulated, range(partitions), args=[250_000, 19], meta=simulated(0, 1, 19)
        )
        print(
            f"{250_000 * partitions:,} rows in {40 * partitions} MB, {workers} workers of {memory}"
        )
        if has_peer:
            wait(data := data.persist())
        mle.fit("logit", "y ~ x0", data.partitions[:workers])
        traffic.clear()
        fit = report("  mle", lambda: mle.fit("logit", "y ~ .", data))
        print(f"  loglik {fit['loglik']!r}; bytes to and from a partition: {traffic}")
        if has_peer:
            from dask_glm.algorithms import newton

            x = data.assign(y=1.0).to_dask_array(lengths=True).persist()
            y = data.y.to_dask_array(lengths=True).persist()
            wait([x, y])
            found = report("  dask-glm, Newton", lambda: newton(x, y))
            print("  greatest difference", abs(found - fit.to_pandas().estimate).max())
    Partitions.ask = ask


if __name__ == "__main__":
    if sys.argv[1:] == ["dask"]:
        on_dask(1, 16, "4GB", has_peer=True)
        on_dask(2, 16, "4GB", has_peer=True)
        on_dask(2, 48, "700MB", has_peer=False)
    else:
        race("logit", 1_000_000, 19, 5)
        race("probit", 1000, 5, 500)
