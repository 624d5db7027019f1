"""A column of NumPy, pandas, polars or Arrow, as the native module takes it.

That is its kind, an array, and its levels. Numbers are float64 with NaN for missing, and such an
array is passed on as it is. Text is a uint32 code for each row.
"""

import datetime
import decimal
import numbers
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

Column = tuple[str, Any, list[str]]

MISSING = 2**32 - 1
LARGEST_EXACT = 2**53
MICROSECONDS_IN_A_DAY = 86_400_000_000


def library_of(value: object) -> str:
    """The library that defines a value's class, or one of its bases."""
    names = (own.__module__.partition(".")[0] for own in type(value).__mro__)
    known = ("pandas", "polars", "pyarrow")
    return next((name for name in names if name in known), "")


def convert(values: Any) -> Column:
    if not isinstance(values, np.ndarray):
        match library_of(values):
            case "pandas":
                return _of_pandas(values)
            case "polars":
                return _of_polars(values)
            case "pyarrow":
                return _of_arrow(values)
    if isinstance(values, list | tuple):
        # NumPy would turn a mixture of numbers and texts into texts.
        return _of_objects(values)
    return _of_numpy(np.asanyarray(values))


def _floats(kind: str, array: Any) -> Column:
    array = np.ascontiguousarray(array, dtype=np.float64)
    return kind, array if array.flags.aligned else array.copy(), []


def _of_numpy(array: Any) -> Column:
    if array.ndim != 1:
        raise ValueError(f"has {array.ndim} dimensions, and a column needs one")
    if np.ma.isMaskedArray(array) and array.dtype.kind != "f":
        return _of_objects(array.tolist())
    match array.dtype.kind:
        case "f":
            return _floats("numbers", np.ma.filled(array, np.nan))
        case "b":
            return _floats("logical", array)
        case "i" | "u" if _is_exact(array.min(initial=0), array.max(initial=0)):
            return _floats("numbers", array)
        case "M":
            days, rest = np.divmod(array.astype("M8[us]").view("i8"), MICROSECONDS_IN_A_DAY)
            days = days + rest / MICROSECONDS_IN_A_DAY
            return _floats("dates", np.where(np.isnat(array), np.nan, days))
        case "m":
            return _floats("numbers", array / np.timedelta64(1, "D"))
    return _of_objects(array.tolist())


def _is_exact(low: Any, high: Any) -> bool:
    return -LARGEST_EXACT <= int(low) and int(high) <= LARGEST_EXACT


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or bool(value != value)


def _of_objects(values: Sequence[Any]) -> Column:
    values = [own if type(own) is str or not _is_missing(own) else None for own in values]
    types = set(map(type, values)) - {type(None)}

    def all_are(*bases: type) -> bool:
        return all(issubclass(own, bases) for own in types)

    if types and all_are(bool, np.bool_):
        return _floats("logical", np.array(values, dtype=np.float64))
    if types and all_are(numbers.Integral):
        present = [own for own in values if own is not None]
        if not _is_exact(min(present), max(present)):
            # Such numbers are identifiers, and rounding would merge some.
            return _of_objects([None if own is None else str(own) for own in values])
    if all_are(numbers.Real, decimal.Decimal, np.bool_):
        return _floats("numbers", np.array(values, dtype=np.float64))
    if all_are(datetime.date):
        local = [o.replace(tzinfo=None) if isinstance(o, datetime.datetime) else o for o in values]
        return _of_numpy(np.array(local, dtype="M8[us]"))
    if all_are(str):
        seen: dict[str, int] = {}
        codes = [-1 if own is None else seen.setdefault(own, len(seen)) for own in values]
        return _sorted(np.array(codes, dtype=np.int64), list(seen))
    names = " and ".join(sorted(own.__name__ for own in types))
    raise ValueError(f"holds values of type {names}; make it all numbers, all text or all dates")


def _level(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _coded(codes: Any, levels: Sequence[Any], is_ranked: bool) -> Column:
    """Levels in their own order. A code of -1 is missing."""
    names = [_level(own) for own in levels]
    if len(set(names)) < len(names):
        raise ValueError("has two categories with one name")
    return "ranked" if is_ranked else "text", np.asarray(codes).astype(np.uint32), names


def _sorted(codes: Any, levels: list[str]) -> Column:
    """Levels in the order of their code points, as in a file."""
    order = sorted(range(len(levels)), key=levels.__getitem__)
    renumbered = np.full(len(levels) + 1, MISSING, dtype=np.uint32)
    renumbered[order] = np.arange(len(levels))
    return "text", renumbered[codes], [levels[own] for own in order]


def _of_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _of_numpy(np.asarray(series.values if hasattr(series, "values") else series))
    import pandas

    series = pandas.Series(series)
    if isinstance(dtype, pandas.CategoricalDtype):
        return _coded(series.cat.codes, dtype.categories.tolist(), bool(dtype.ordered))
    if isinstance(dtype, pandas.ArrowDtype):
        return _of_arrow(series.array.__arrow_array__())
    if isinstance(dtype, pandas.DatetimeTZDtype):
        return _of_pandas(series.dt.tz_localize(None))
    if isinstance(dtype, pandas.PeriodDtype):
        return _of_pandas(series.dt.start_time)
    if isinstance(dtype, pandas.StringDtype):
        codes, levels = series.factorize()
        return _sorted(codes, levels.tolist())
    if dtype.kind in "bfiu":
        kind = "logical" if dtype.kind == "b" else "numbers"
        return _unless_long(kind, series.to_numpy(np.float64, na_value=np.nan), dtype.kind, series)
    return _of_objects(series.tolist())


def _unless_long(kind: str, array: Any, type_code: str, values: Any) -> Column:
    """The array, unless it has rounded some of the `values`, which are whole."""
    if type_code in "iu" and (np.abs(array) >= LARGEST_EXACT).any():
        return _of_objects(values.to_pylist() if hasattr(values, "to_pylist") else values.to_list())
    return _floats(kind, array)


def _of_polars(series: Any) -> Column:
    import polars

    dtype = series.dtype
    if dtype == polars.Enum:
        codes = series.to_physical().cast(polars.Int64).fill_null(-1).to_numpy()
        return _coded(codes, list(dtype.categories), is_ranked=True)
    if dtype in (polars.String, polars.Categorical):
        texts = series.cast(polars.String)
        levels = texts.drop_nulls().unique().sort().to_list()
        return ("text", *_of_polars(texts.cast(polars.Enum(levels)))[1:])
    if dtype == polars.Boolean or dtype.is_numeric():
        kind = "logical" if dtype == polars.Boolean else "numbers"
        array = series.cast(polars.Float64).to_numpy()
        return _unless_long(kind, array, "i" if dtype.is_integer() else "f", series)
    if dtype == polars.Datetime:
        return _of_numpy(series.dt.replace_time_zone(None).to_numpy())
    if dtype in (polars.Date, polars.Duration):
        return _of_numpy(series.to_numpy())
    return _of_objects(series.to_list())


def _of_arrow(array: Any) -> Column:
    import pyarrow
    from pyarrow import compute, types

    if isinstance(array, pyarrow.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    dtype = array.type
    if types.is_string(dtype) or types.is_large_string(dtype) or str(dtype) == "string_view":
        array = array.cast(pyarrow.large_string()).dictionary_encode()
        return _sorted(array.indices.fill_null(-1).to_numpy(), array.dictionary.to_pylist())
    if types.is_dictionary(dtype) and array.dictionary.null_count == 0:
        codes = array.indices.cast(pyarrow.int64()).fill_null(-1).to_numpy()
        return _coded(codes, array.dictionary.to_pylist(), dtype.ordered)
    if types.is_boolean(dtype) or types.is_integer(dtype) or types.is_floating(dtype):
        kind = "logical" if types.is_boolean(dtype) else "numbers"
        floats = array.cast(pyarrow.float64(), safe=False).to_numpy(zero_copy_only=False)
        return _unless_long(kind, floats, "i" if types.is_integer(dtype) else "f", array)
    if types.is_timestamp(dtype) and dtype.tz is not None:
        array = compute.local_timestamp(array)
    if types.is_timestamp(dtype) or types.is_date(dtype) or types.is_duration(dtype):
        return _of_numpy(array.to_numpy(zero_copy_only=False))
    return _of_objects(array.to_pylist())
