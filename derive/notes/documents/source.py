"""The text of a file or of a notebook cell, and places in it."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from derive.terms import InputError, LimitError

MAX_TEXT_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 50_000_000  # outputs make notebooks large; their Markdown is held to the limit on text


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
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file")
        if path.stat().st_size > limit:
            raise LimitError(f"{path}: larger than the limit of {limit // 1_000_000} MB; split it into chapters")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (at byte {error.start}); save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text (it holds NUL bytes); save it as UTF-8")
    return text


def notebook_cells(path: Path) -> list[Source]:
    """The Markdown cells, numbered among all cells."""
    import nbformat

    text = read_text(path, MAX_NOTEBOOK_BYTES)
    try:
        notebook = nbformat.convert(nbformat.reader.reads(text), 4)
        cells = [
            Source(path, cell["source"].replace("\r\n", "\n"), number)
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "markdown"
        ]
    except Exception as error:  # nbformat passes on whatever a malformed structure happens to raise
        cause = str(error.__cause__ or error).split("\n")[0][:200]
        raise InputError(f"{path}: not a valid notebook ({cause}); open it in Jupyter and save it again") from None
    if sum(len(cell.text) for cell in cells) > MAX_TEXT_BYTES:
        raise LimitError(f"{path}: its Markdown is larger than the limit of {MAX_TEXT_BYTES // 1_000_000} MB")
    return cells
