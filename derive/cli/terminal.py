"""Writing to the terminal. Users' text is shown as text: never as markup, and never as control codes."""

import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

_COLOURS = {"proved": "green", "refuted": "red", "unknown": "yellow", "carried": "yellow"}
_MARKS = {"proved": "✓", "refuted": "✗", "unknown": "?"}


def printable(text: str) -> str:
    return "".join("�" if unicodedata.category(c) in ("Cc", "Cf", "Cs") and c not in "\n\t" else c for c in text)


def say(text: str = "", *, verdict: str = "", bold: bool = False, indent: int = 0, error: bool = False) -> None:
    """Print lines, in the colour of a verdict if one is named."""
    lines = "\n".join(" " * indent + line if line else "" for line in printable(text).split("\n"))
    typer.secho(lines, fg=_COLOURS.get(verdict), bold=bold, err=error)


def mark(verdict: str) -> str:
    return _MARKS.get(verdict, "·")


def say_json(value: Any) -> None:
    """Fractions become strings such as "1/3"."""
    typer.echo(json.dumps(value, indent=2, default=str))


@contextmanager
def progress(text: str) -> Iterator[None]:
    """A spinner on standard error, where that is a terminal."""
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(printable(text))):
        yield
