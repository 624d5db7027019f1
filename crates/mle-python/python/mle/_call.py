"""One call of a command."""

import os
import sys
import warnings
from typing import Any

from . import _mle
from ._declarations import Argument, Command
from ._errors import FitWarning, InputError
from ._fit import Fit
from ._frames import Lent, is_path
from ._results import Live, Result, Text

READING = "Reading the data"


class Inputs:
    """The fits and frames among a call's arguments, which it refers to by name."""

    def __init__(self) -> None:
        self.fits: dict[str, Fit] = {}
        self.data: dict[str, Lent | str] = {}

    def named(self, argument: Argument, value: Any) -> Any:
        if argument.kind != "path" or value is None:
            return value
        if argument.is_model and isinstance(value, Fit):
            self.fits[name := f"model {len(self.fits) + 1}"] = value
            return name
        if argument.name in ("data", "new"):
            own = self.data[argument.name] = os.fsdecode(value) if is_path(value) else Lent(value)
            return own if isinstance(own, str) else own.path
        if is_path(value) or (argument.is_repeated and not argument.is_model):
            return value
        wanted = "a Fit or a path" if argument.is_model else "a path"
        raise InputError(f"`{argument.name}` takes {wanted}, not {type(value).__name__}")

    def lent(self) -> list[Lent]:
        """Those that the call may read, the one whose rows it would report on first."""
        every = [self.data.get("new"), self.data.get("data")]
        every += [fit._data for fit in self.fits.values() if "data" not in self.data]
        return [own for own in every if isinstance(own, Lent)]

    def index(self) -> Any:
        fitted = [fit._data for fit in self.fits.values()]
        rows = self.data.get("new") or self.data.get("data") or next(iter(fitted), None)
        return rows.index if isinstance(rows, Lent) else None


def _positional(
    command: Command, given: tuple[Any, ...], keywords: dict[str, Any]
) -> list[tuple[Argument, Any]]:
    """Each positional argument's values. Those that were passed by name leave `keywords`."""
    pairs, rest = [], list(given)
    for argument in command.positional:
        count = len(rest) if argument.is_repeated else 1
        values, rest = rest[:count], rest[count:]
        if argument.name in keywords:
            if values and not argument.is_repeated:
                raise TypeError(f"{command.python_name}() got `{argument.name}` twice")
            values.append(keywords.pop(argument.name))
        if not values and argument.is_required:
            raise TypeError(f"{command.python_name}() needs `{argument.name}`")
        for value in values:
            is_many = argument.is_repeated and isinstance(value, list | tuple)
            pairs += [(argument, own) for own in (value if is_many else [value]) if own is not None]
    if rest:
        most = len(command.positional)
        raise TypeError(f"{command.python_name}() takes {most} positional arguments, then keywords")
    return pairs


def call(command: Command, given: tuple[Any, ...], keywords: dict[str, Any]) -> Result:
    inputs, options = Inputs(), [command.name]
    operands = [
        text
        for argument, value in _positional(command, given, keywords)
        for text in argument.texts(inputs.named(argument, value))
    ]
    for name, value in keywords.items():
        argument = command.keyword(name)
        options += argument.written(inputs.named(argument, value))
    for own in inputs.data.values():
        if isinstance(own, Lent):
            _refuse_reading(command, keywords, own)
    if "data" in inputs.data:
        # A fit would keep to the rows that it has, and never look at these.
        inputs.fits = {name: fit._without_rows() for name, fit in inputs.fits.items()}
    elif inputs.fits:
        for lent in inputs.lent():
            lent.require_unchanged()
    models = [(name, fit._handle) for name, fit in inputs.fits.items()]
    try:
        handle, notes, is_fit, text = _mle.run([*options, "--", *operands], models)
    finally:
        # The native module hears only the words of a worker's exception, and may work around it.
        for lent in inputs.lent():
            if lent.spread is not None:
                lent.spread.raise_failure()
    for note in notes:
        warnings.warn(note, FitWarning, stacklevel=_caller())
    if text is not None:
        return Result(Text(text))
    forms = Live(handle, keywords.get("format") or "text", inputs.index(), inputs.lent())
    if not is_fit:
        return Result(forms, notes)
    fitted = [fit._data for fit in inputs.fits.values()]
    return Fit(forms, notes, handle, inputs.data.get("data") or next(iter(fitted), None))


def _refuse_reading(command: Command, keywords: dict[str, Any], data: Lent) -> None:
    for name, value in keywords.items():
        argument = command.keywords[name]
        is_for_files = argument.heading == READING or name == "memory"
        if is_for_files and argument.written(value) and (name != "missing" or data.spread):
            raise InputError(f"`{name}` says how to read a file, and these data are a frame")


def _caller() -> int:
    """The stack level of the first frame outside this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
