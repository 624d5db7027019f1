"""The commands and options that the native module declares, and keywords as their arguments."""

import datetime
import difflib
import json
import keyword
import os
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _mle
from ._errors import InputError


class Argument(NamedTuple):
    name: str
    flag: str | None
    kind: str
    value_name: str | None
    help: str | None
    heading: str | None
    default: str | None
    delimiter: str | None
    is_required: bool
    is_repeated: bool
    is_hidden: bool

    @property
    def is_model(self) -> bool:
        return self.flag is None and self.name in ("model", "models")

    def written(self, value: Any) -> list[str]:
        """A keyword's value as it would be typed."""
        if value is None:
            return []
        if self.kind == "switch":
            if _plain(value) not in (True, False):
                raise InputError(f"`{self.name}` takes True or False, not {value!r}")
            return [f"--{self.flag}"] if value else []
        return [f"--{self.flag}={text}" for text in self.texts(value)]

    def texts(self, value: Any) -> list[str]:
        if isinstance(value, str):
            return value.split(self.delimiter) if self.delimiter else [value]
        if isinstance(value, Mapping):
            items = [self._pair(name, own) for name, own in value.items()]
        elif _is_list(value) and self.value_name == "COLUMN" and hasattr(value, "dtype"):
            raise InputError(f"`{self.name}` takes the name of a column, not its values")
        elif _is_list(value):
            items = [_text(own) for own in value]
        else:
            return [_text(value)]
        joint = {"NESTS": "; ", "TERMS": " + "}.get(self.value_name or "", ",")
        return items if self.is_repeated else [joint.join(items)]

    def _pair(self, name: str, value: Any) -> str:
        if value is None:
            return name
        joint = {"FORMULA": " ~ ", "STATEMENT": " ~ ", "NESTS": ": "}.get(
            self.value_name or "", "="
        )
        if isinstance(value, range) and len(value) > 1 and value.step > 0:
            return f"{name}{joint}{value[0]}:{value[-1]}:{value.step}"
        return f"{name}{joint}{','.join(map(_text, value if _is_list(value) else [value]))}"


def _plain(value: Any) -> Any:
    """A NumPy scalar as Python's own."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(_plain(value), str | int | float)


def _text(value: Any) -> str:
    match _plain(value):
        case None:
            return ""
        case bool(truth):
            return "TRUE" if truth else "FALSE"
        case float(number):
            return repr(number).removesuffix(".0")
        case os.PathLike() as path:
            return os.fsdecode(path)
        case datetime.datetime() as moment:
            return f"{moment:%Y-%m-%d %H:%M:%S}"
        case other:
            return str(other)


def _arguments(declared: list[dict[str, Any]]) -> list[Argument]:
    every = (Argument(**own) for own in declared)
    return [own._replace(name=own.name + "_" * keyword.iskeyword(own.name)) for own in every]


class Command:
    def __init__(self, name: str, about: str, arguments: list[dict[str, Any]]) -> None:
        self.name, self.about = name, about
        self.python_name = name.replace("-", "_")
        every = _arguments(arguments)
        self.positional = [own for own in every if own.flag is None]
        self.keywords = {own.name: own for own in every if own.flag is not None}
        self.shown = [own for own in self.keywords.values() if not own.is_hidden]
        self.is_method = any(own.is_model for own in self.positional[:1])

    def positional_of(self, is_method: bool) -> list[Argument]:
        """A method's model is `self`, though others may follow it."""
        return self.positional[is_method and not self.positional[0].is_repeated :]

    def keyword(self, name: str) -> Argument:
        if name in self.keywords:
            return self.keywords[name]
        near = difflib.get_close_matches(name, [own.name for own in self.shown], n=1)
        hint = f"; did you mean `{near[0]}`?" if near else ""
        raise InputError(f"`{self.python_name}` has no keyword `{name}`{hint}")

    def docstring(self, is_method: bool) -> str:
        lines = [f"{self.about}.", "", "Parameters", "----------"]
        for own in self.positional_of(is_method) + self.shown:
            text = "A `Fit`, or the path of a saved one" if own.is_model else own.help or ""
            if own.kind == "path" and own.name in ("data", "new"):
                text = f"A data frame, a dict of columns or a path. {text}"
            if own.default is not None:
                text += f" [default: {own.default}]"
            lines += [own.name, *textwrap.wrap(text, 88, **_INDENTED)]
        return "\n".join(lines)


_INDENTED: dict[str, Any] = {"initial_indent": "    ", "subsequent_indent": "    "}
_DECLARED = json.loads(_mle.declarations())
COMMANDS = [Command(**own) for own in _DECLARED["commands"]]
PLOT = Command("plot", "Finish the figure", _DECLARED["plot"])
