"""Checking files, folders and texts."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace

from derive.notation import read
from derive.notes.documents.document import Document
from derive.notes.documents.files import documents_in, limit_for, load_macros, open_document, scanned
from derive.notes.documents.source import Source, decoded
from derive.notes.documents.syntax import SYNTAX_BY_SUFFIX
from derive.notes.documents.tokens import spell, tokenize
from derive.notes.finding import LineFinding
from derive.notes.readings.walk import findings
from derive.terms import InputError


class Checker:
    """`given` holds in every document, and `macros` are files whose definitions every document may use."""

    def __init__(self, given: Sequence[str] = (), macros: Iterable[Path] = ()) -> None:
        self.macros = load_macros(macros)
        self.given = [spell(self.macros.expand(tokenize(text))) for text in given]
        read([], self.given)

    def open(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Document] | InputError]:
        """Each document once, or why it cannot be opened. A file that another inputs is checked only there."""
        files: dict[Path, Path] = {}
        for path in dict.fromkeys(paths):
            try:
                for file in documents_in(path, with_code=True) if path.is_dir() else [path]:
                    files.setdefault(_identity(file), file)
            except (InputError, OSError) as error:
                yield InputError(str(error))
        opened = {identity: self._open(file) for identity, file in files.items()}
        inputs = {file for each in opened.values() if isinstance(each, tuple) for file in each[1].inputs}
        yield from (each for identity, each in opened.items() if identity not in inputs)

    def _open(self, path: Path) -> tuple[Path, Document] | InputError:
        try:
            return path, open_document(path, self.macros)
        except InputError as error:
            return error

    def check(self, document: Document) -> list[LineFinding]:
        return findings(document, self.given)


def check(
    text: str, format: str = "md", *, given: str | Sequence[str] = (), macros: Iterable[str | Path] = ()
) -> list[SimpleNamespace]:
    """The findings on a document, each with the fields of `derive check --json` as attributes.

    `format` is a file's suffix, such as md, tex, rst, py or ipynb. Inputs are looked for from the current folder.
    """
    suffix = "." + format.lower().removeprefix(".")
    if suffix not in SYNTAX_BY_SUFFIX:
        raise InputError(f"{format!r} is not a format; use one of {', '.join(each[1:] for each in SYNTAX_BY_SUFFIX)}")
    if not isinstance(text, str):
        raise InputError(f"check takes the text of a document, not a {type(text).__name__}; read the file first")
    checker, path = Checker([given] if isinstance(given, str) else given, map(Path, macros)), Path("<text>")
    source = Source(path, decoded(text.encode(errors="replace"), path, limit_for(suffix)))
    found = checker.check(scanned(source, suffix, checker.macros))
    return [SimpleNamespace(**{"cell": None, "checked": None} | finding.as_json()) for finding in found]


def _identity(file: Path) -> Path:
    return Path(os.path.realpath(file))  # Path.resolve raises on a loop of links.
