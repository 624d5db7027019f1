"""A Dask frame as partitions that answer questions where they are.

Every task is a pure function of a partition, so scheduling, spilling and the loss of a worker are
all Dask's concern.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.base import get_scheduler

from . import _mle
from ._columns import MISSING, Column
from ._errors import InputError
from ._frames import fetcher

TEXTS = ("text", "ranked")


class Shape(NamedTuple):
    """A column's kind in one partition, and its levels if their order has a meaning."""

    kind: str
    levels: list[str]


def _converted(names: list[str], frame: Any) -> tuple[int, list[Column]]:
    fetch = fetcher(names, lambda at: frame.iloc[:, at])
    try:
        return len(frame), [fetch(at) for at in range(len(names))]
    except ValueError as error:
        raise InputError(str(error), "bad_column") from None


def _shapes(converted: tuple[int, list[Column]]) -> tuple[int, list[Shape | None]]:
    """The number of rows, and the shape of each column that has any value."""

    def shape(kind: str, array: Any, levels: list[str]) -> Shape | None:
        is_blank = (array == MISSING if kind in TEXTS else np.isnan(array)).all()
        return None if is_blank else Shape(kind, levels if kind == "ranked" else [])

    return converted[0], [shape(*column) for column in converted[1]]


def _common(name: str, shapes: Iterable[Shape | None]) -> Shape:
    first, *others = [own for own in shapes if own is not None] or [Shape("numbers", [])]
    for other in others:
        if other.kind != first.kind:
            raise InputError(
                f"column `{name}` holds {first.kind} in one partition and {other.kind} in another; "
                "give it one type with astype()",
                "bad_column",
            )
        if other != first:
            raise InputError(
                f"the ordered categories of `{name}` differ between partitions; "
                "give them all one CategoricalDtype",
                "bad_column",
            )
    return first


def _part(
    columns: list[tuple[str, Shape]],
    before: int,
    positions: Any,
    converted: tuple[int, list[Column]],
) -> tuple[list[tuple[str, Column]], int, int]:
    """Some or all of a partition's rows, as the native module takes them."""
    rows = converted[0] if positions is None else len(positions)

    def column(shape: Shape, kind: str, array: Any, levels: list[str]) -> Column:
        if kind == shape.kind:
            # What Dask reads back from disk or a socket may begin at any byte.
            array = np.require(array if positions is None else array[positions], requirements="A")
            return kind, array, shape.levels or levels
        # With no value here, its type could not be told.
        blank = np.uint32(MISSING) if shape.kind in TEXTS else np.nan
        return shape.kind, np.full(rows, blank), shape.levels

    pairs = zip(columns, converted[1], strict=True)
    return [(name, column(shape, *own)) for (name, shape), own in pairs], rows, before


def _answer(
    question: str, partition: int, header: list[str], part: Callable[[Any], Any], converted: Any
) -> bytes:
    return _mle.answer(question, partition, header, part(converted))


class Spread:
    """A Dask frame, with the scheduler that was current when it was passed."""

    def __init__(self, frame: Any) -> None:
        if getattr(frame, "ndim", None) != 2 or not hasattr(frame, "columns"):
            raise InputError(f"data must be a Dask DataFrame, not {type(frame).__name__}")
        self.frame = frame.copy()
        self.header = list(map(str, frame.columns))
        self.scheduler = get_scheduler(collections=[frame])
        self.failure: BaseException | None = None

    def compute(self, tasks: Iterable[Any]) -> list[Any]:
        try:
            return list(dask.compute(*tasks, scheduler=self.scheduler))
        except Exception as error:
            self.failure = self.failure or error
            raise

    def raise_failure(self) -> None:
        failure, self.failure = self.failure, None
        if failure is not None:
            raise failure from None

    def partitions(self, positions: list[int]) -> "Partitions":
        return Partitions(self, positions)


class Partitions:
    """The columns that a model uses. The workers keep them for as long as the fit is kept."""

    def __init__(self, spread: Spread, positions: list[int]) -> None:
        self.spread = spread
        names = [spread.header[at] for at in positions]
        frames = spread.frame.iloc[:, positions].to_delayed()
        convert = dask.delayed(partial(_converted, names), name="mle-columns", pure=False)
        self.converted = dask.persist(*map(convert, frames), scheduler=spread.scheduler)
        found = spread.compute(map(dask.delayed(_shapes), self.converted))
        self.lengths = [rows for rows, _ in found]
        self.before = list(accumulate(self.lengths, initial=0))
        self.columns = [
            (name, _common(name, (shapes[at] for _, shapes in found)))
            for at, name in enumerate(names)
        ]

    def _task(self, name: str, work: Callable[[Any], Any], partition: int) -> Any:
        return dask.delayed(work, name=name, pure=False)(self.converted[partition])

    def _part(self, partition: int, positions: list[int] | None = None) -> Callable[[Any], Any]:
        chosen = None if positions is None else np.array(positions)
        return partial(_part, self.columns, self.before[partition], chosen)

    def ask(self, partitions: list[int], question: str) -> list[bytes]:
        def task(own: int) -> Any:
            work = partial(_answer, question, own, self.spread.header, self._part(own))
            return self._task("mle-answer", work, own)

        return self.spread.compute(map(task, partitions))

    def rows(self, picks: list[tuple[int, list[int] | None]]) -> list[Any]:
        return self.spread.compute(
            self._task("mle-rows", self._part(own, positions), own) for own, positions in picks
        )
