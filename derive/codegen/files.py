"""Writing generated files without ever replacing someone's own work."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from derive.terms import InputError

_STAMP = "\n\n# matrix-derive replaces this file only while it is unedited: "


def write_generated(files: Sequence[tuple[Path, str]]) -> None:
    """Write all of the files or none. Each ends in a digest of its text, by which it is known again."""
    if len({path.resolve() for path, _ in files}) < len(files):
        raise InputError(f"{files[0][0]} cannot be both the solver and its tests")
    drafts: dict[Path, Path] = {}
    try:
        for path, text in files:
            _check_replaceable(path)
            draft = path.resolve().with_name(f".{path.name}.{os.getpid()}.tmp")
            drafts[draft] = path.resolve()
            draft.write_text(f"{text}{_STAMP}{_digest(text)}\n", encoding="utf-8")
        for draft, path in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for draft in filter(os.path.exists, drafts):
            draft.unlink()


def _check_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is not a regular file; name a Python file to write")
    text, stamp, digest = path.read_text(encoding="utf-8", errors="replace").rpartition(_STAMP)
    if not stamp:
        raise InputError(f"{path} exists, and derive did not write it; remove it, or choose another name")
    if digest.strip() != _digest(text):
        raise InputError(f"{path} has been edited since derive wrote it; remove it, or choose another name")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
