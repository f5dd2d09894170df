"""Finding the file that a document inputs, within the limits on their number, depth and size."""

import os
from pathlib import Path

from derive.notes.documents.document import Document
from derive.notes.documents.source import MAX_TEXT_BYTES, Place, Source, read_text
from derive.terms import InputError, LimitError

MAX_INPUT_DEPTH = 20
MAX_INPUTS = 1000
OPTIONAL = ("usepackage", "RequirePackage", "InputIfFileExists")
_TEX_SUFFIXES = (".tex", ".sty")
_MARKUP_SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rmd", ".rst", ".inc", ".txt", ".tex")


def locate(name: str, command: str, is_tex: bool, folders: tuple[Path, ...]) -> Path | None:
    """The last folder is that of the file that asks. No file of another kind is read, even through a link."""
    if is_tex:
        names = [f"{name}.sty"] if command.lower().endswith("package") else [f"{name}.tex", name]
        folders = folders[-1:] * command.startswith("sub") + folders
    else:
        names, is_from_root = [name.lstrip("/")], name[0] == "/" or command == "--8<--"
        folders = (folders[-1], *folders, *(folders[-1].resolve().parents if is_from_root else ()))
    paths = filter(os.path.isfile, (folder / each for folder in folders for each in names))
    suffixes = _TEX_SUFFIXES if is_tex else _MARKUP_SUFFIXES
    return next((path for path in paths if path.resolve().suffix.lower() in suffixes), None)


def admit(path: Path, place: Place, parents: tuple[Path, ...], document: Document) -> Source:
    if path.resolve() in (parent.resolve() for parent in parents):
        raise InputError(f"{place}: recursive input: {path} inputs itself")
    text = read_text(path)
    sizes = document.input_sizes
    sizes.append(len(text))
    if len(parents) > MAX_INPUT_DEPTH or len(sizes) > MAX_INPUTS or sum(sizes) > MAX_TEXT_BYTES:
        limits = f"{MAX_INPUTS} files, {MAX_INPUT_DEPTH} deep and {MAX_TEXT_BYTES // 1_000_000} MB"
        raise LimitError(f"{place}: the inputs are past the limit of {limits}")
    document.inputs.add(path.resolve())
    return Source(path, text)
