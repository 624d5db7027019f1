"""Fits on a real cluster of processes, against the same fits in memory."""

import os
import signal

import dask.dataframe as dd
import mle
import numpy as np
import pandas as pd
import pytest
from conftest import assert_agree, simulated
from distributed import Client, LocalCluster
from mle import _dask

pytestmark = pytest.mark.filterwarnings("ignore::mle.FitWarning")

ROWS = 60_000
# How a search got there is no part of the answer.
ROUTE = ("seconds", "streamed", "iterations", "evaluations", "convergence", "gradient_norm")


@pytest.fixture(scope="module")
def client():
    here = "127.0.0.1"
    options = {"dashboard_address": f"{here}:0", "worker_dashboard_address": f"{here}:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, host=here, **options) as cluster:
        with Client(cluster) as client:
            yield client


@pytest.fixture(scope="module")
def frame():
    frame = simulated(ROWS)
    # One level is in the last partition alone, and the second has no `z` at all.
    frame.loc[ROWS - 500 :, "group"] = "east"
    frame.loc[ROWS // 5 : 2 * ROWS // 5 - 1, "z"] = np.nan
    frame["sure"] = (frame.school == 7) & (frame.y == 1)
    return frame


@pytest.fixture(scope="module")
def spread(client, frame):
    return dd.from_pandas(frame, npartitions=5).persist()


@pytest.fixture
def brought(monkeypatch):
    """The numbers of rows that come to the client."""
    counts, rows = [], _dask.Partitions.rows

    def counted(self, picks):
        parts = rows(self, picks)
        counts.extend(count for _, count, _ in parts)
        return parts

    monkeypatch.setattr(_dask.Partitions, "rows", counted)
    return counts


@pytest.mark.parametrize(
    ("family", "formula", "keywords"),
    [
        ("logit", "y ~ x + z + group", {}),
        ("poisson", "count ~ x + group", {"frequency_weights": "weight", "where": "x < 2"}),
        ("probit", "y ~ x + z", {"sampling_weights": "weight"}),
        ("normal", "level ~ x | z", {"cluster": ["school", "group:weight"]}),
        ("oprobit", "weight ~ poly(x, 2)", {}),
        ("logit", "y ~ x + sure", {}),
        ("custom", "log_dnorm((level - m)/exp(s)) - s", {"eq": {"m": "x", "s": 1}}),
    ],
)
def test_a_fit_agrees_with_that_in_memory(frame, spread, family, formula, keywords):
    expected = mle.fit(family, formula, frame, **keywords).to_dict()
    assert_agree(mle.fit(family, formula, spread, **keywords).to_dict(), expected, 1e-9, ROUTE)


def test_tests_refit_on_the_workers(frame, spread, brought):
    fits = [mle.fit("logit", "y ~ x + group", data) for data in (spread, frame)]
    brought.clear()
    found, expected = (fit.test(term="group").to_dict() for fit in fits)
    assert [own["test"] for own in found["tests"]] == ["wald", "lr", "lm"]
    assert_agree(found, expected, 1e-9)
    assert sum(brought) < ROWS / 2


@pytest.mark.parametrize("keywords", [{}, {"sampling_weights": "weight", "cluster": "school"}])
def test_effects_are_averaged_on_the_workers(frame, spread, brought, keywords):
    formula = "y ~ x * group + I(x^2) + z"
    fits = [mle.fit("probit", formula, data, **keywords) for data in (spread, frame)]
    brought.clear()
    assert_agree(*(fit.effects().to_dict() for fit in fits), 1e-9)
    assert not brought


def test_most_rows_stay_on_the_workers(client, brought):
    data = dd.from_map(lambda seed: simulated(100_000, seed), range(6))
    assert mle.fit("poisson", "count ~ x + z + group", data)["nobs"] == 600_000
    assert sum(brought) < 120_000


def test_what_needs_all_rows_is_refused_before_any_work(frame, spread, monkeypatch):
    fit = mle.fit("logit", "y ~ x", spread)
    assert len(fit.predict(new=frame[:3]).to_pandas()) == 3
    monkeypatch.delattr(_dask.Spread, "compute")
    for call, reason in [
        (lambda: mle.fit("logit", "y ~ x + (1 | school)", spread), "act together in groups"),
        (lambda: mle.fit("logit", "y ~ x", spread, vcov="bootstrap"), "bootstrap"),
        (lambda: mle.fit("heckman", "level ~ x", spread, selection="y ~ z"), "selection model"),
        (lambda: mle.describe(spread), "all the rows at once"),
        (fit.predict, "all the rows at once"),
        (lambda: fit.effects(by="group"), "in groups"),
        (fit.diagnose, "all the rows at once"),
    ]:
        with pytest.raises(mle.InputError, match=reason):
            call()


def test_a_workers_error_names_the_row_in_the_whole(client, frame):
    bad = frame.assign(count=frame["count"].where(frame.index != 50_000, -1))
    with pytest.raises(mle.InputError, match="row 50001"):
        mle.fit("poisson", "count ~ x", dd.from_pandas(bad, npartitions=5))


def test_partitions_must_agree_on_a_ranking(client):
    def part(order):
        return simulated(100).astype({"group": pd.CategoricalDtype(order, ordered=True)})

    data = dd.from_map(part, [("north", "south", "west"), ("west", "south", "north")])
    with pytest.raises(mle.InputError, match="differ between partitions"):
        mle.fit("ologit", "group ~ x", data)


def test_no_digit_depends_on_the_workers_or_on_losing_one(client, monkeypatch):
    data = dd.from_map(lambda seed: simulated(20_000, seed), range(6))
    expected = mle.fit("logit", "y ~ x + group", data).to_dict()
    ask, asked = _dask.Partitions.ask, []

    def ask_and_kill(self, partitions, question):
        asked.append(question)
        if len(asked) == 4:
            os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)
        return ask(self, partitions, question)

    monkeypatch.setattr(_dask.Partitions, "ask", ask_and_kill)
    assert_agree(mle.fit("logit", "y ~ x + group", data).to_dict(), expected)
    assert len(asked) > 4
    client.wait_for_workers(2)
    client.cluster.scale(1)
    client.cluster.sync(client.cluster._correct_state)
    assert len(client.nthreads()) == 1
    assert_agree(mle.fit("logit", "y ~ x + group", data).to_dict(), expected)


def test_a_score_test_of_counts_uses_the_same_information(frame, spread):
    found, expected = (
        mle.fit("negbin", "count ~ x + z", data).test("z = 0").to_dict() for data in (spread, frame)
    )
    assert_agree(found, expected, 1e-8)


def test_columns_that_were_spilled_to_disk_give_the_same_answer(client, spread):
    def spill(dask_worker):
        while dask_worker.data.fast:
            dask_worker.data.evict()
        return len(dask_worker.data.slow)

    fit = mle.fit("logit", "y ~ x + z + group", spread)
    expected = fit.effects().to_dict()
    assert sum(client.run(spill).values()) >= 5
    assert_agree(fit.effects().to_dict(), expected)
