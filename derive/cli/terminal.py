"""Writing to the terminal. Users' text is shown as text: never as markup, and never as control codes."""

import io
import json
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TextIO

import typer

from derive.report.line import TerminalLine

_COLOURS = {"proved": "green", "refuted": "red", "unknown": "yellow", "carried": "yellow"}
Verbose = Annotated[bool, typer.Option("-v", "--verbose", help="Show the working beneath each step.")]


def prepare_output() -> None:
    """UTF-8 in any locale: few other encodings have ‖ and λ, and printed code must be UTF-8 for Python to read it."""
    if sys.stdout is None:
        raise OSError("standard output is closed")
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Under PYTHONUNBUFFERED, what does not fit on the disk would be dropped with no error.
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), encoding="utf-8", line_buffering=True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _is_styled(stream: TextIO | None) -> bool:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return stream is not None and stream.isatty() and not is_plain


def printable(text: str) -> str:
    return "".join("�" if unicodedata.category(c) in ("Cc", "Cf", "Cs") and c not in "\n\t" else c for c in text)


def say(text: str = "", *, verdict: str = "", bold: bool = False, indent: int = 0, error: bool = False) -> None:
    """Print lines, in the colour of a verdict if one is named."""
    lines = "\n".join(" " * indent + line if line else "" for line in printable(text).split("\n"))
    is_styled = _is_styled(sys.stderr if error else sys.stdout)
    typer.secho(lines, fg=_COLOURS.get(verdict), bold=bold, err=error, color=is_styled)


def show(lines: Iterable[TerminalLine]) -> None:
    for line in lines:
        say(line.text, verdict=line.verdict, bold=line.bold, indent=line.indent)


def say_json(value: Any) -> None:
    """Fractions become strings such as "1/3"."""
    typer.echo(json.dumps(value, indent=2, default=str))


@contextmanager
def progress(text: str, done: int = 0, total: int = 1) -> Iterator[None]:
    """A spinner on standard error, where that is a terminal."""
    if not _is_styled(sys.stderr):
        yield
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(printable(f"[{done + 1}/{total}] {text}" if total > 1 else text))):
        yield
