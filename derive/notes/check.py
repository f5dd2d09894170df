"""Checking files and folders."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from derive.notation import read
from derive.notes.documents.document import Document
from derive.notes.documents.files import documents_in, load_macros, open_document
from derive.notes.documents.tokens import spell, tokenize
from derive.notes.finding import Finding
from derive.notes.meaning.walk import findings
from derive.terms import InputError


class Checker:
    """`given` holds in every document, and `macros` are files whose definitions every document may use."""

    def __init__(self, given: Sequence[str] = (), macros: Iterable[Path] = ()) -> None:
        self.macros = load_macros(macros)
        self.given = [spell(self.macros.expand(tokenize(text))) for text in given]
        read([], self.given)

    def open(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Document] | InputError]:
        """Each document, or why it cannot be opened. In a folder, a file that another inputs is checked only there."""
        for path in dict.fromkeys(paths):
            try:
                files = documents_in(path) if path.is_dir() else [path]
            except (InputError, OSError) as error:
                yield InputError(str(error))
                continue
            opened = [self._open(file) for file in files]
            inputs = {file for each in opened if isinstance(each, tuple) for file in each[1].inputs}
            yield from (each for each in opened if not (isinstance(each, tuple) and each[0].resolve() in inputs))

    def _open(self, path: Path) -> tuple[Path, Document] | InputError:
        try:
            return path, open_document(path, self.macros)
        except InputError as error:
            return error

    def check(self, document: Document) -> list[Finding]:
        return findings(document, self.given)
