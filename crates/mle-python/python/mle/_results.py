"""Results, in each of their forms."""

from __future__ import annotations

import csv
import html
import json
import os
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Unpack

from . import _mle
from ._declarations import PLOT
from ._errors import InputError

if TYPE_CHECKING:
    import pandas
    import polars

    from ._commands import _Finish
    from ._frames import Lent

FORMATS = ("text", "markdown", "latex", "html", "csv")
NOTEBOOK = "notebook"


class Forms(Protocol):
    """Where a result's forms come from."""

    format: str
    index: Any

    def json(self) -> str: ...
    def render(self, format: str) -> str: ...
    def columns(self) -> dict[str, Any]: ...
    def plot(self, arguments: list[str], is_saved: bool) -> bytes: ...


class Live:
    """Forms that the native module makes when they are asked for."""

    def __init__(
        self, handle: Any, format: str = "text", index: Any = None, lent: Iterable[Lent] = ()
    ) -> None:
        self.handle, self.format, self.index = handle, format, index
        # A loan ends when nothing refers to it.
        self.lent = list(lent)

    def _checked(self) -> Any:
        """The handle. A fit's null model, for one, is found only now."""
        for own in self.lent:
            own.require_unchanged()
        return self.handle

    def json(self) -> str:
        return _mle.json(self._checked())

    def render(self, format: str) -> str:
        # A notebook shows no more of a long table than a terminal does.
        made_for, format = ("text", "html") if format == NOTEBOOK else (format, format)
        return _mle.render(self._checked(), made_for, format)

    def columns(self) -> dict[str, Any]:
        import numpy as np

        columns: dict[str, Any] = {}
        for name, numbers, texts, are_counts in _mle.columns(self._checked()):
            array = np.frombuffer(numbers, dtype=np.float64)
            if texts:
                columns[name] = [None if own != own else f"{own:.17g}" for own in array.tolist()]
                for row, text in texts:
                    columns[name][row] = text
            else:
                columns[name] = array.astype(np.int64) if are_counts else array
        return columns

    def plot(self, arguments: list[str], is_saved: bool) -> bytes:
        return _mle.plot(self._checked(), arguments, is_saved)

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            svg = self.plot(["--plot=figure.svg"], False)
        except InputError:
            svg = None
        reports = {format: self.render(format) for format in (*FORMATS, NOTEBOOK)}
        return Frozen, (self.format, self.index, self.json(), reports, self.columns(), svg)


class Frozen:
    """Forms that have been through a pickle."""

    def __init__(
        self,
        format: str,
        index: Any,
        json: str,
        reports: dict[str, str],
        columns: dict[str, Any],
        svg: bytes | None,
    ) -> None:
        self.format, self.index = format, index
        self._json, self._reports, self._columns, self._svg = json, reports, columns, svg

    def json(self) -> str:
        return self._json

    def render(self, format: str) -> str:
        return self._reports[format]

    def columns(self) -> dict[str, Any]:
        return {name: values.copy() for name, values in self._columns.items()}

    def plot(self, arguments: list[str], is_saved: bool) -> bytes:
        if self._svg is None:
            raise InputError("this result has no plot")
        if is_saved or arguments != ["--plot=figure.svg"]:
            raise InputError(
                "an unpickled result has only the `svg` of its plain figure; "
                "for another, run the command again"
            )
        return self._svg


class Text:
    """The forms of a data set that is printed as CSV."""

    format, index = "text", None

    def __init__(self, text: str) -> None:
        self.text = text

    def _cells(self) -> dict[str, list[float | str | None]]:
        def cell(text: str) -> float | str | None:
            try:
                return None if text in ("", "NA") else float(text)
            except ValueError:
                return text

        columns = zip(*csv.reader(self.text.splitlines()), strict=True)
        return {name: list(map(cell, cells)) for name, *cells in columns}

    def json(self) -> str:
        return json.dumps(self._cells())

    def render(self, format: str) -> str:
        lines = self.text.splitlines()
        start = "\n".join([*lines[:6], f"... {len(lines) - 1} rows in all"])
        if format in ("markdown", "latex", "html"):
            raise InputError("a data set has no report; convert it with `to_pandas`")
        return {"csv": self.text, "text": start, NOTEBOOK: f"<pre>{html.escape(start)}</pre>"}[
            format
        ]

    def columns(self) -> dict[str, Any]:
        import numpy as np

        return {
            name: cells if str in map(type, cells) else np.array(cells, dtype=np.float64)
            for name, cells in self._cells().items()
        }

    def plot(self, arguments: list[str], is_saved: bool) -> bytes:
        raise InputError("this result has no plot")


class Figure:
    """A plot. A notebook shows it, and `save` writes it."""

    def __init__(self, forms: Forms, finish: list[str]) -> None:
        self._forms, self._finish = forms, finish
        self.svg: str = self._drawn("figure.svg", is_saved=False).decode()

    def _drawn(self, name: str, is_saved: bool) -> bytes:
        return self._forms.plot([f"--plot={name}", *self._finish], is_saved)

    @property
    def png(self) -> bytes:
        """The bytes of a PNG file."""
        return self._drawn("figure.png", is_saved=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .svg, .png or .pdf file, but never over a file of another kind."""
        self._drawn(os.fsdecode(path), is_saved=True)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<mle.Figure: a notebook shows it, and save(path) writes it>"


class Result:
    """What a command found. It prints as the command does, and `result[key]` reads its JSON."""

    def __init__(self, forms: Forms, warnings: Iterable[str] = ()) -> None:
        self._forms = forms
        #: The warnings that the command gave, in words.
        self.warnings: list[str] = list(warnings)

    @cached_property
    def _json(self) -> str:
        return self._forms.json()

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON."""
        found: dict[str, Any] = json.loads(self._json)
        return found

    def __getitem__(self, key: str) -> Any:
        return self.to_dict()[key]

    def __contains__(self, key: str) -> bool:
        return key in self.to_dict()

    def to_columns(self) -> dict[str, Any]:
        """The command's CSV table, as NumPy arrays and lists of text."""
        return self._forms.columns()

    def to_pandas(self) -> pandas.DataFrame:
        """The command's CSV table. Results for the rows of a pandas frame keep its index."""
        import pandas

        columns, index = self.to_columns(), self._forms.index
        rows = columns.get("row")
        if index is None or rows is None or getattr(rows, "dtype", None) != "int64":
            return pandas.DataFrame(columns)
        return pandas.DataFrame(columns, index=index.take(rows - 1))

    def to_polars(self) -> polars.DataFrame:
        """The command's CSV table, with nulls where a number does not exist."""
        import polars

        return polars.DataFrame(self.to_columns(), nan_to_null=True)

    def to_markdown(self) -> str:
        """The report in Markdown."""
        return self._forms.render("markdown")

    def to_latex(self) -> str:
        """The report for a LaTeX document that loads `booktabs`."""
        return self._forms.render("latex")

    def to_html(self) -> str:
        """The report as a fragment of HTML."""
        return self._forms.render("html")

    def to_csv(self) -> str:
        """The table as CSV, at full precision."""
        return self._forms.render("csv")

    def plot(self, path: str | os.PathLike[str] | None = None, **finish: Unpack[_Finish]) -> Figure:
        """The result's figure, which is also saved if there is a `path`.

        The keywords finish it, as in `title="Work"`, `xlim=(0, 20)` or `plot_size=(6.5, 4)`.
        """
        written = [text for name, own in finish.items() for text in PLOT.keyword(name).written(own)]
        figure = Figure(self._forms, written)
        if path is not None:
            figure.save(path)
        return figure

    def __repr__(self) -> str:
        return self._forms.render(self._forms.format).rstrip("\n")

    def _repr_html_(self) -> str | None:
        return self._forms.render(NOTEBOOK) if self._forms.format in ("text", "html") else None
