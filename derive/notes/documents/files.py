"""Which files are documents, and how each is opened."""

import os
from collections.abc import Iterable
from pathlib import Path

from derive.notes.documents.document import Document
from derive.notes.documents.macros import Macros
from derive.notes.documents.scan import Scanner
from derive.notes.documents.source import Source, notebook_cells, read_text
from derive.notes.documents.syntax import MARKDOWN, PLAIN, TEX
from derive.terms import InputError

SYNTAX_BY_SUFFIX = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".qmd", ".rmd", ".ipynb"), MARKDOWN),
    **dict.fromkeys((".txt", ".wiki", ".mediawiki"), PLAIN),
    **dict.fromkeys((".tex", ".ltx"), TEX),
}
_GENERATED_FOLDERS = {"node_modules", "_build", "_site", "_book", "_freeze", "site-packages", "venv"}


def documents_in(folder: Path) -> list[Path]:
    """Hidden and generated folders are left out."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _GENERATED_FOLDERS]
        found += [Path(parent, name) for name in names if Path(name).suffix.lower() in SYNTAX_BY_SUFFIX]
    if not found:
        raise InputError(f"{folder}: the folder holds no documents ({', '.join(SYNTAX_BY_SUFFIX)})")
    return sorted(path for path in found if not path.name.startswith("."))


def open_document(path: Path, macros: Macros) -> Document:
    """A file of an unknown kind is read as plain text. `macros` is not changed."""
    suffix = path.suffix.lower()
    sources = notebook_cells(path) if suffix == ".ipynb" else [Source(path, read_text(path))]
    document, macros = Document(), macros.copy()
    for source in sources:
        Scanner(source, SYNTAX_BY_SUFFIX.get(suffix, PLAIN), document, macros).run()
    return document


def load_macros(paths: Iterable[Path]) -> Macros:
    macros = Macros()
    for path in paths:
        Scanner(Source(path, read_text(path)), TEX, Document(), macros).run()
    return macros
