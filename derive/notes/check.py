"""Checking files and folders."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path

from derive.notation import read
from derive.notes.documents.document import Document
from derive.notes.documents.files import documents_in, load_macros, open_document
from derive.notes.documents.tokens import spell, tokenize
from derive.notes.finding import LineFinding
from derive.notes.readings.walk import findings
from derive.terms import InputError


class Checker:
    """`given` holds in every document, and `macros` are files whose definitions every document may use."""

    def __init__(self, given: Sequence[str] = (), macros: Iterable[Path] = ()) -> None:
        self.macros = load_macros(macros)
        self.given = [spell(self.macros.expand(tokenize(text))) for text in given]
        self.reported: set[Hashable] = set()
        read([], self.given)

    def open(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Document] | InputError]:
        """Each document once, or why it cannot be opened. A file that another inputs is checked only there."""
        files: dict[Path, Path] = {}
        for path in dict.fromkeys(paths):
            try:
                for file in documents_in(path) if path.is_dir() else [path]:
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
        """Where documents share a chapter, a verdict on it that has been given is not given again."""
        found = [finding for finding in findings(document, self.given) if _key(finding) not in self.reported]
        self.reported.update(map(_key, found))
        return found


def _identity(file: Path) -> Path:
    return Path(os.path.realpath(file))  # Path.resolve raises on a loop of links.


def _key(finding: LineFinding) -> Hashable:
    source = finding.place.source
    return _identity(source.path), source.cell, finding.place.start, finding.verdict
