"""Exceptions and warnings."""


class Error(Exception):
    """Why a call has no result.

    `code` names the fault for programs. `location`, if there is one, is the text at fault with
    the start and end of the faulty part.
    """

    def __init__(
        self, message: str, code: str = "usage", location: tuple[str, int, int] | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.location = location

    def __str__(self) -> str:
        if self.location is None:
            return super().__str__()
        text, start, end = self.location
        line = text.replace("\n", " ")
        return f"{super().__str__()}\n    {line}\n    {' ' * start}{'^' * max(end - start, 1)}"


class InputError(Error, ValueError):
    """The arguments or the data are at fault. The command would exit with status 2."""


class NoEstimate(Error):
    """The data have no estimate. The command would exit with status 3."""


class InternalError(Error, RuntimeError):
    """A fault in mle itself. Other fits and results are unharmed."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "internal")


class FitWarning(UserWarning):
    """Something to know before relying on a result."""
