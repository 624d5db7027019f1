"""A function for each command, and a method for each that takes a model.

They are made from the command's own declarations, and so is `_commands.pyi`, by `_stubs.py`.
"""

import inspect
from collections.abc import Callable
from typing import Any

from ._declarations import COMMANDS, Argument, Command

__all__ = [command.python_name for command in COMMANDS]


def signature(command: Command, is_method: bool) -> inspect.Signature:
    Parameter = inspect.Parameter

    def parameter(own: Argument) -> inspect.Parameter:
        if own.flag is not None:
            default = False if own.kind == "switch" else None
            return Parameter(own.name, Parameter.KEYWORD_ONLY, default=default)
        if own.is_repeated:
            return Parameter(own.name, Parameter.VAR_POSITIONAL)
        absent = Parameter.empty if own.is_required else None
        return Parameter(own.name, Parameter.POSITIONAL_OR_KEYWORD, default=absent)

    first = [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD)] if is_method else []
    positional = command.positional_of(is_method)
    return inspect.Signature([*first, *map(parameter, positional + command.shown)])


def _function(command: Command, is_method: bool) -> Callable[..., Any]:
    def function(*given: Any, **keywords: Any) -> Any:
        return _call.call(command, given, keywords)

    function.__name__ = command.python_name
    function.__qualname__ = "Fit." * is_method + command.python_name
    function.__module__ = "mle"
    function.__doc__ = command.docstring(is_method)
    function.__signature__ = signature(command, is_method)  # type: ignore[attr-defined]
    return function


class Questions:
    """The commands that take a model."""


for _command in COMMANDS:
    globals()[_command.python_name] = _function(_command, is_method=False)
    if _command.is_method:
        setattr(Questions, _command.python_name, _function(_command, is_method=True))

# It makes instances of `Fit`, which needs `Questions` first.
from . import _call  # noqa: E402
