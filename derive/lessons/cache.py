"""The library's lessons are kept between builds, so that a second format does not run every test again.

A kept lesson is used only while every source file of the product, and each library that it computes with, is the same.
"""

import hashlib
import os
import pickle
import platform
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from derive.lessons.model import Lesson

_LIBRARIES = ("hypothesis", "numpy", "python-flint", "scipy", "sympy")


def recalled(name: str) -> list[Lesson] | None:
    with suppress(OSError):
        seal, _, content = _path(name).read_bytes().partition(b"\n")
        if seal == _seal(content):
            return pickle.loads(content)
    return None


def keep(name: str, lessons: list[Lesson]) -> None:
    """A failure is not kept. Where nothing can be written, the next build is merely slower."""
    if not any(lesson.failures for lesson in lessons):
        with suppress(OSError):
            _path(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            content = pickle.dumps(lessons)
            _path(name).write_bytes(_seal(content) + b"\n" + content)


def _path(name: str) -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(home, "matrix-derive", f"{name}.lesson")


def _seal(content: bytes) -> bytes:
    """It also covers the content, so that a file cut short is not read."""
    return hashlib.sha256(fingerprint() + content).hexdigest().encode()


@cache
def fingerprint(root: Path = Path(__file__).parents[2]) -> bytes:
    digest = hashlib.sha256(repr([sys.version, platform.node(), *map(version, _LIBRARIES)]).encode())
    for source in sorted(path for package in ("derive", "numeric") for path in (root / package).rglob("*.py")):
        digest.update(source.relative_to(root).as_posix().encode() + source.read_bytes())
    return digest.digest()
