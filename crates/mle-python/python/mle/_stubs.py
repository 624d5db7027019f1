"""Writes `_commands.pyi` from the command's declarations: `python -m mle._stubs > FILE`."""

import textwrap

from ._declarations import COMMANDS, PLOT, Argument, Command

HEAD = """\
# Written by `python -m mle._stubs`. Do not edit.
# fmt: off
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypedDict

from ._fit import Fit
from ._results import Result

_Path = str | PathLike[str]
_Text = str | float | Iterable[Any] | Mapping[str, Any]
"""
TYPES = {"switch": "bool", "integer": "int", "number": "float", "path": "_Path", "text": "_Text"}


def _type(own: Argument) -> str:
    if own.is_model:
        return "Fit | _Path | Iterable[Fit | _Path]" if own.is_repeated else "Fit | _Path"
    if own.kind == "path" and own.name in ("data", "new"):
        return "Any"
    one = TYPES[own.kind]
    return f"{one} | Iterable[{one}]" if own.is_repeated and own.kind != "text" else one


def _parameter(own: Argument) -> str:
    if own.flag is None and (own.is_repeated or own.is_required):
        return f"{'*' * own.is_repeated}{own.name}: {_type(own)}"
    default = "= False" if own.kind == "switch" else "| None = None"
    return f"{own.name}: {_type(own)} {default}"


def _definition(command: Command, is_method: bool) -> str:
    positional = command.positional_of(is_method)
    star = [] if any(own.is_repeated for own in positional) else ["*"]
    parameters = ["self"] * is_method + [*map(_parameter, positional), *star]
    parameters += map(_parameter, command.shown)
    docstring = command.docstring(is_method).replace("\\", "\\\\")
    # The methods would only repeat the functions' pages.
    docstring = f"{command.about}." if is_method else docstring + "\n"
    listed = textwrap.fill(", ".join(own.replace(" ", "\0") for own in parameters), 92)
    result = "Fit" if command.name == "fit" else "Result"
    body = textwrap.indent(listed.replace("\0", " "), "    ")
    docstring = textwrap.indent(f'"""{docstring}"""', "    ")
    return f"def {command.python_name}(\n{body}\n) -> {result}:\n{docstring}\n"


def stubs() -> str:
    names = [command.python_name for command in COMMANDS]
    finish = [f"    {own.name}: {_type(own)}\n" for own in PLOT.shown if own.name != "plot"]
    methods = [_definition(own, is_method=True) for own in COMMANDS if own.is_method]
    return "\n".join(
        [
            HEAD,
            f"__all__ = {names}\n",
            "class _Finish(TypedDict, total=False):\n" + "".join(finish),
            "class Questions:\n" + textwrap.indent("\n".join(methods), "    "),
            *(_definition(own, is_method=False) for own in COMMANDS),
        ]
    )


if __name__ == "__main__":
    print(stubs(), end="")
