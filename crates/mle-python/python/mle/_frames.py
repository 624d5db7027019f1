"""Data frames of any library, lent to the native module under a path."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from . import _mle
from ._errors import InputError

if TYPE_CHECKING:
    from . import _dask


class Lent:
    """A frame as it was when it was passed. Its columns are converted when they are first used."""

    def __init__(self, data: Any) -> None:
        #: A Dask frame's part in the calls that use it.
        self.spread: _dask.Spread | None = None
        if hasattr(data, "__dask_graph__"):
            from ._dask import Spread

            self.frame, self.index, self.spread = None, None, Spread(data)
            self.handle, self.path = _mle.lend(self.spread.header, None, self.spread.partitions)
            return
        self.frame, header, rows, column = opened(data)
        self.handle, self.path = _mle.lend(header, rows, fetcher(header, column))
        self.index = self.frame.index if hasattr(self.frame, "iloc") else None

    def require_unchanged(self) -> None:
        if name := _mle.changed_column(self.handle):
            raise InputError(
                f"the column `{name}` has been changed in place since it was read; "
                "fit the model again",
                "data_changed",
            )


def fetcher(header: list[str], column: Callable[[int], Any]) -> Callable[[int], Any]:
    """What the native module calls for the column at a position."""
    # NumPy takes longer to import than the command takes to run.
    from ._columns import convert

    def fetch(position: int) -> Any:
        try:
            return convert(column(position))
        except (ValueError, TypeError, OverflowError) as error:
            raise ValueError(f"column `{header[position]}` {error}") from None

    return fetch


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def opened(data: Any) -> tuple[Any, list[str], int, Callable[[int], Any]]:
    """A shallow copy of a frame, its header, its number of rows, and its column at a position."""
    from ._columns import library_of
    from ._results import Result

    match library_of(data):
        case "pandas" if data.ndim == 2:
            frame = data.copy(deep=False)
            names = frame.columns.tolist()
            # By name is several times quicker than by position.
            if frame.columns.is_unique:
                return frame, list(map(str, names)), len(frame), lambda at: frame[names[at]]
            return frame, list(map(str, names)), len(frame), lambda at: frame.iloc[:, at]
        case "polars" if hasattr(data, "lazy"):
            frame = data.collect() if hasattr(data, "collect") else data.clone()
            return frame, frame.columns, frame.height, frame.to_series
        case "pyarrow" if hasattr(data, "column_names"):
            return data, data.column_names, data.num_rows, data.column
    if isinstance(data, Result):
        data = data.to_columns()
    elif getattr(getattr(data, "dtype", None), "names", None):
        data = {name: data[name] for name in data.dtype.names}
    elif hasattr(data, "__arrow_c_stream__") and library_of(data) in ("", "pyarrow"):
        import pyarrow

        return opened(pyarrow.table(data))
    if not isinstance(data, Mapping):
        raise InputError(
            f"data must be a data frame, a dict of columns or a path, not {type(data).__name__}"
        )
    for name, values in data.items():
        if isinstance(values, str) or not hasattr(values, "__len__"):
            raise InputError(f"column `{name}` must be a sequence, not {type(values).__name__}")
    # Lists can be changed later without a trace.
    frame = {name: list(own) if isinstance(own, list) else own for name, own in data.items()}
    columns = list(frame.values())
    indexes = [own.index for own in columns if hasattr(own, "iloc")]
    if not all(own.equals(indexes[0]) for own in indexes):
        raise InputError("these columns have different indexes; join them in a DataFrame first")
    return frame, list(map(str, frame)), len(columns[0]) if columns else 0, columns.__getitem__
