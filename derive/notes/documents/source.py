"""The text of a file or of a notebook cell, and places in it."""

import io
import re
import sys
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from derive.terms import InputError, LimitError

MAX_TEXT_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 50_000_000  # outputs make notebooks large; their Markdown is held to the limit on text
_RAW_KINDS = {"text/markdown": "markdown", "text/latex": "latex", "text/restructuredtext": "rst"}


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    text: str
    cell: int | None = None

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(k + 1 for k, character in enumerate(self.text) if character == "\n")]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)


@dataclass(frozen=True)
class Place:
    """The characters `source.text[start:end]`."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.line_of(self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def __str__(self) -> str:
        cell = "" if self.source.cell is None else f":cell {self.source.cell}"
        return f"{self.source.path}{cell}:{self.line}"


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """`-` is standard input."""
    try:
        if path == Path("-"):
            content = sys.stdin.buffer.read(limit + 1)
        elif path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file")
        else:
            with path.open("rb") as file:
                content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from None
    return decoded(content, path, limit)


def decoded(content: bytes, path: Path, limit: int) -> str:
    if len(content) > limit:
        raise LimitError(f"{path}: larger than the limit of {limit // 1_000_000} MB; split it into chapters")
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (at byte {error.start}); save it as UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text (it holds NUL bytes); save it as UTF-8")
    return text


def notebook_cells(notebook: Source) -> list[tuple[Source, str]]:
    """The cells that hold text, numbered among all cells. Each is markdown, latex or rst."""
    import nbformat

    path = notebook.path
    try:
        cells = [
            (Source(path, re.sub(r"\r\n?", "\n", cell["source"]), number), kind)
            for number, cell in enumerate(nbformat.convert(nbformat.reader.reads(notebook.text), 4)["cells"], 1)
            if (kind := _kind(cell))
        ]
    except Exception as error:  # nbformat passes on whatever a malformed structure happens to raise
        cause = str(error.__cause__ or error).split("\n")[0][:200]
        raise InputError(f"{path}: not a valid notebook ({cause}); open it in Jupyter and save it again") from None
    if sum(len(cell.text) for cell, _ in cells) > MAX_TEXT_BYTES:
        raise LimitError(f"{path}: its Markdown is larger than the limit of {MAX_TEXT_BYTES // 1_000_000} MB")
    return cells


def _kind(cell: dict[str, Any]) -> str | None:
    if cell["cell_type"] == "code":
        magic = re.match(r"\s*%%(latex|markdown)\b", cell.get("source", ""))
        return magic[1] if magic else None
    if cell["cell_type"] == "raw":
        metadata = cell.get("metadata", {})
        return _RAW_KINDS.get(metadata.get("raw_mimetype") or metadata.get("format"))
    return "markdown"
