"""Which files are documents, and how each is opened."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from derive.notes.documents.docstrings import docstrings
from derive.notes.documents.document import Document, Heading
from derive.notes.documents.macros import Macros
from derive.notes.documents.scan import Scanner
from derive.notes.documents.source import MAX_NOTEBOOK_BYTES, MAX_TEXT_BYTES, Place, Source, notebook_cells, read_text
from derive.notes.documents.syntax import MARKDOWN, PLAIN, RST, SYNTAX_BY_SUFFIX, TEX
from derive.terms import InputError

_GENERATED_FOLDERS = {"node_modules", "_build", "_site", "_book", "_freeze", "site-packages", "venv"}
_MATH_IN_CODE = re.compile(rb"(?::|\.\. +|```)math|\\begin *\{(?:equation|align)|\$[^$=]{1,200}=[^$]{1,2000}\$")


def documents_in(folder: Path, with_code: bool = False) -> list[Path]:
    """Hidden and generated folders are left out, and so is code that shows no sign of mathematics."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _GENERATED_FOLDERS]
        paths = (Path(parent, name) for name in names if Path(name).suffix.lower() in SYNTAX_BY_SUFFIX)
        found += [path for path in paths if path.suffix.lower() != ".py" or (with_code and _shows_math(path))]
    if not found:
        raise InputError(f"{folder}: the folder holds no documents ({', '.join(SYNTAX_BY_SUFFIX)})")
    return sorted(path for path in found if not path.name.startswith("."))


def _shows_math(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_MATH_IN_CODE.search(file.read(MAX_NOTEBOOK_BYTES)))


def open_document(path: Path, macros: Macros) -> Document:
    """A file of an unknown kind is read as plain text, and `-` is Markdown on standard input."""
    suffix = ".md" if path == Path("-") else path.suffix.lower()
    return scanned(Source(path, read_text(path, limit_for(suffix))), suffix, macros)


def limit_for(suffix: str) -> int:
    return MAX_NOTEBOOK_BYTES if suffix == ".ipynb" else MAX_TEXT_BYTES


def scanned(source: Source, suffix: str, macros: Macros) -> Document:
    """`macros` is not changed."""
    document, macros = Document(), macros.copy()
    if suffix == ".ipynb":
        for cell, kind in notebook_cells(source):
            Scanner(cell, {"markdown": MARKDOWN, "latex": PLAIN, "rst": RST}[kind], document, macros).run()
    elif suffix == ".py":
        scanner = Scanner(source, RST, document, macros)
        scanner.text, spans = docstrings(source)
        for start, scanner.end in spans:
            document.add(Heading(Place(source, start, start), starts_afresh=True))
            scanner.run(start)
    else:
        Scanner(source, SYNTAX_BY_SUFFIX.get(suffix, PLAIN), document, macros).run()
    return document


def load_macros(paths: Iterable[Path]) -> Macros:
    macros = Macros()
    for path in paths:
        Scanner(Source(path, read_text(path)), TEX, Document(), macros).run()
    return macros
