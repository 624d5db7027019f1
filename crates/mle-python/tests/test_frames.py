"""Frames of each library give the fit of the same data in a file."""

import datetime
import gc
import weakref

import mle
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import assert_agree, read, simulated, terms
from mle import _columns

pytestmark = pytest.mark.filterwarnings("ignore::mle.FitWarning")

FORMS = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "pandas on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype(object),
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "Arrow": pa.Table.from_pandas,
    "chunks": lambda frame: pa.Table.from_batches(pa.Table.from_pandas(frame).to_batches(999)),
    "stream": lambda frame: pa.Table.from_pandas(frame).to_reader(),
    "arrays": lambda frame: {name: frame[name].to_numpy() for name in frame},
    "lists": lambda frame: frame.to_dict("list"),
    "records": lambda frame: frame.to_records(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_column_with_nulls(form, tmp_path):
    frame = simulated(5000)
    frame["flag"] = (frame.z > 1).astype("boolean")
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.school, unit="D")
    frame["count"] = frame["count"].astype("Int64")
    for row, name in enumerate(["x", "group", "flag", "day", "count"]):
        frame.loc[row, name] = None
    frame.to_csv(file := tmp_path / "data.csv", index=False)
    formula = "y ~ x + group + flag + day + count"
    expected = mle.fit("logit", formula, file)
    assert expected["dropped_rows"] == 5
    assert_agree(mle.fit("logit", formula, FORMS[form](frame)).to_dict(), expected.to_dict())


@pytest.mark.parametrize("form", ["pandas", "polars", "Arrow"])
def test_numbers_are_borrowed(form):
    values = np.arange(5000.0)
    column = {"pandas": lambda x: pd.Series(x, copy=False), "polars": pl.Series, "Arrow": pa.array}
    assert np.shares_memory(_columns.convert(column[form](values))[1], values)


def test_a_borrowed_array_is_watched_and_given_back():
    data = {name: simulated(5000)[name].to_numpy().copy() for name in ("y", "x")}
    fit = mle.fit("logit", "y ~ x", data)
    data["x"][17] += 1
    for later in (fit.effects, fit.to_dict):
        with pytest.raises(mle.InputError, match="`x` has been changed in place"):
            later()
    array = weakref.ref(data["x"])
    del data
    assert array() is not None
    del fit, later
    gc.collect()
    assert array() is None


def test_later_assignments_do_not_reach_a_fit():
    frame = simulated(5000)
    fit = mle.fit("logit", "y ~ x", frame)
    before = fit.effects(by="group").to_dict()
    frame["x"], frame["group"] = 0.0, "all"
    assert fit.effects(by="group").to_dict() == before


def test_categories_keep_their_order():
    frame, order = simulated(500), ["west", "unused", "north", "south"]
    ranked = frame.assign(group=pd.Categorical(frame.group, order, ordered=True))
    enum = pl.from_pandas(frame).with_columns(pl.col("group").cast(pl.Enum(order)))
    for data in (ranked, enum, pa.Table.from_pandas(ranked)):
        assert terms(mle.fit("logit", "y ~ group", data))[1:] == ["groupnorth", "groupsouth"]
        assert terms(mle.fit("ologit", "group ~ x", data))[1:] == ["west|north", "north|south"]


def test_predictions_keep_the_index():
    frame = simulated(300).set_index(pd.Index([f"p{own}" for own in range(300)]))
    frame.loc["p3", "x"] = np.nan
    fit = mle.fit("logit", "y ~ x", frame, where="z > -1")
    a, b = fit.to_pandas().estimate
    for rows, found in [
        (frame[frame.z > -1].dropna(), fit.predict()),
        (frame[:-9:-1], fit.predict(new=frame[:-9:-1])),
    ]:
        expected = 1 / (1 + np.exp(-a - b * rows.x))
        pd.testing.assert_series_equal(found.to_pandas().estimate, expected, check_names=False)


def test_long_identifiers_stay_distinct():
    frame = simulated(500)
    expected = mle.fit("logit", "y ~ x", frame, cluster="school")["vcov"]
    for form in ("pandas", "nullable", "polars", "Arrow"):
        data = FORMS[form](frame.assign(school=frame.school + 2**60))
        assert mle.fit("logit", "y ~ x", data, cluster="school")["vcov"] == expected


def test_zoned_times_are_on_the_local_clock():
    times = pd.Series(pd.to_datetime(["2024-03-01 23:30"]).tz_localize("Asia/Tokyo"))
    days = (datetime.date(2024, 3, 1) - datetime.date(1970, 1, 1)).days + 23.5 / 24
    for column in (times, pl.from_pandas(times), pa.array(times)):
        kind, values, _ = _columns.convert(column)
        assert (kind, values[0]) == ("dates", days)


def test_marks_of_missing_values():
    frame = read("mroz.csv")
    assert mle.fit("normal", "hours ~ educ", frame, missing=0)["nobs"] == (frame.hours > 0).sum()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"y": [0, 1, 1], "x": [1, "a", 2]}, "column `x` holds values of type int and str"),
        ({"y": [0, 1, 1], "x": [1, 2]}, "column `x` has 2 values"),
        ({"y": [0, 1], "x": np.eye(2)}, "column `x` has 2 dimensions"),
        ({"y": [0, 1], "x": 3}, "must be a sequence"),
        ({"y": [0, 1, 2], "x": [1, 2, 3]}, "`y`"),
        ({"y": [0, 1, 1], "x": [1, np.inf, 3]}, "row 2"),
        ({"y": pd.Series([0, 1]), "x": pd.Series([0, 1], [1, 0])}, "different indexes"),
        (pd.DataFrame([[0, 1, 2]], columns=["y", "x", "x"]), "`x`"),
        (pd.DataFrame({"y": [], "x": []}), "no rows"),
        (np.eye(3), "not ndarray"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(mle.InputError, match=message):
        mle.fit("logit", "y ~ x", data)


def test_an_odd_column_that_is_not_used_does_no_harm():
    assert mle.fit("logit", "y ~ x", simulated(50).assign(odd=[[]] * 50))["nobs"] == 50
