"""Fitted models."""

import os
from collections.abc import Iterable
from typing import Any

from . import _mle
from ._commands import Questions
from ._frames import Lent, is_path
from ._results import Forms, Live, Result


class Fit(Result, Questions):
    """A fitted model. Each command that takes a model is one of its methods."""

    def __init__(
        self, forms: Forms, warnings: Iterable[str], handle: Any, data: Lent | str | None
    ) -> None:
        super().__init__(forms, warnings)
        self._handle, self._data = handle, data

    def _saved_text(self) -> str:
        self._require_unchanged()
        return _mle.saved_text(self._handle)

    def _require_unchanged(self) -> None:
        if isinstance(self._data, Lent):
            self._data.require_unchanged()

    def _without_rows(self) -> "Fit":
        return _loaded(None, self._saved_text(), None)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model in the command's own format. That holds no rows of the data."""
        self._require_unchanged()
        _mle.save(self._handle, path)

    def __reduce__(self) -> tuple[Any, ...]:
        # A saved model knows where its file is, but a frame has to go with it.
        frame = self._data.frame if isinstance(self._data, Lent) else None
        return _unpickled, (self._saved_text(), frame, self._forms, self.warnings)


def _loaded(path: str | os.PathLike[str] | None, text: str, data: Any) -> Fit:
    rows = None if data is None else os.fsdecode(data) if is_path(data) else Lent(data)
    handle = _mle.load(path, text, rows.path if isinstance(rows, Lent) else rows)
    return Fit(Live(handle), (), handle, rows)


def _unpickled(text: str, frame: Any, forms: Forms, warnings: list[str]) -> Fit:
    fit = _loaded(None, text, frame)
    return Fit(forms, warnings, fit._handle, fit._data)


def load(path: str | os.PathLike[str], data: Any = None) -> Fit:
    """Read a model that `Fit.save` or the command has saved.

    `data` is its frame, or the place of its file if that has moved. They are read when they are
    first needed, and refused if they have changed.
    """
    return _loaded(path, "", data)
