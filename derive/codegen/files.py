"""Writing generated files without ever replacing someone's own work.

Each file carries a digest of its own bytes, by which it is known again.
"""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from derive.terms import InputError

_NOTICE, _BLANK = b"matrix-derive replaces this file only while it is unedited: ", b"0" * 16
# A file has this near its end, where its format allows a remark. The digest takes the place of the zeros.
STAMP = (_NOTICE + _BLANK).decode()


def write_generated(files: Sequence[tuple[Path, str]]) -> None:
    """Python files, each with the stamp as a last comment."""
    if len({path.resolve() for path, _ in files}) < len(files):
        raise InputError(f"{files[0][0]} cannot be both the solver and its tests")
    write_stamped([(path, f"{text}\n\n# {STAMP}\n".encode()) for path, text in files])


def write_stamped(files: Sequence[tuple[Path, bytes]]) -> None:
    """Write all of the files or none."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files:
            check_replaceable(path)
            draft = path.resolve().with_name(f".{path.name}.{os.getpid()}.tmp")
            with draft.open("xb") as file:
                drafts[draft] = path.resolve()
                file.write(_signed(content))
        for draft, path in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        for draft in filter(os.path.exists, drafts):
            draft.unlink()


def check_replaceable(path: Path) -> None:
    if not os.path.lexists(path):
        return
    if not path.is_file():
        raise InputError(f"{path} is not a regular file; remove it, or choose another name")
    content = path.read_bytes()
    if _NOTICE not in content:
        raise InputError(f"{path} exists, and derive did not write it; remove it, or choose another name")
    if _signed(content) != content:
        raise InputError(f"{path} has been edited since derive wrote it; remove it, or choose another name")


def _signed(content: bytes) -> bytes:
    """With the digest of all else in its place. Git may change the ends of lines, and that is no edit."""
    before, notice, after = content.rpartition(_NOTICE)
    assert notice, "a generated file needs a stamp"
    rest = after[len(_BLANK) :]
    digest = hashlib.sha256((before + rest).replace(b"\r\n", b"\n")).hexdigest()[: len(_BLANK)]
    return before + notice + digest.encode() + rest
