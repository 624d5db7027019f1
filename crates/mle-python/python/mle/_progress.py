"""One line of progress on standard error, for a terminal or a notebook."""

import sys

WIDTH = 60


def _write(line: str) -> None:
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    if sys.stderr is not None and (is_notebook or sys.stderr.isatty()):
        print(f"\r{line:<{WIDTH}}\r", end="", file=sys.stderr, flush=True)


def show(label: str, done: int, steps: int | None, seconds: float) -> None:
    share = f" {min(done / steps, 1):.0%}" if steps else f" {done:,}" if done else ""
    _write(f"{label or 'working'}{share}, {seconds:.0f} s")


def clear() -> None:
    _write("")
