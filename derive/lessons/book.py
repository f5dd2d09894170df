"""The whole route: run the scripts, compose their lessons, render them, and write all of the files or none."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from derive import library
from derive.codegen.files import check_replaceable, write_stamped
from derive.cores import workers
from derive.lessons.model import Lesson
from derive.lessons.render import CONTENTS, Adjacent, File, neighbours
from derive.terms import InputError

_RENDERERS = {"html": "html", "md": "markdown", "tex": "tex", "ipynb": "notebook"}


class Book(NamedTuple):
    lessons: list[Lesson]
    pages: list[Path]  # the contents page last


def build(targets: Sequence[str], folder: Path, formats: Sequence[str]) -> Book:
    """Users' scripts run in this process. The library's lessons, and all rendering, are shared among the cores."""
    scripts = {library.path_of(target).resolve(): target for target in targets}
    entries = [target for target in scripts.values() if not target.endswith(".py")]
    _check_folder(folder, [library.path_of(target).stem for target in scripts.values()], formats)
    composed = {target: lessons_of(target) for target in scripts.values() if target not in entries}
    sizes = [library.path_of(entry).stat().st_size for entry in entries]
    with workers(len(entries) // 2) as cores:
        composed |= dict(zip(entries, cores.map(lessons_of, entries, sizes=sizes), strict=True))
        lessons = [lesson for target in scripts.values() for lesson in composed[target]]
        names = _check_folder(folder, [lesson.name for lesson in lessons], formats)
        jobs = [(suffix, *pair) for suffix in formats for pair in zip(lessons, neighbours(lessons), strict=True)]
        files = [file for rendered in cores.map(_rendered, *zip(*jobs, strict=True)) for file in rendered]
        files += cores.map(_contents, formats, [lessons] * len(formats)) if len(lessons) > 1 else []
    _write(folder, files)
    return Book(lessons, [folder / f"{name}.{suffix}" for suffix in formats for name in names])


def lessons_of(target: str) -> list[Lesson]:
    """A script with several derivations gives a lesson for each of its variables."""
    from derive.lessons.compose import compose

    stem, derivations = library.path_of(target).stem, library.load_all(target)
    if len(derivations) == 1:
        return [compose(stem, *derivations.values())]
    return [compose(stem + "-" + re.sub(r"\W", "_", name), derivation) for name, derivation in derivations.items()]


def _renderer(suffix: str) -> ModuleType:
    return import_module(f"derive.lessons.render.{_RENDERERS[suffix]}")


def _rendered(suffix: str, lesson: Lesson, around: Adjacent | None) -> list[File]:
    return _renderer(suffix).lesson_files(lesson, around)


def _contents(suffix: str, lessons: Sequence[Lesson]) -> File:
    return _renderer(suffix).contents_file(lessons)


def _check_folder(folder: Path, names: Sequence[str], formats: Sequence[str]) -> list[str]:
    """Refuse early what cannot be written. Gives the names of all pages."""
    names = [*names, CONTENTS] if len(names) > 1 else list(names)
    ((name, count),) = Counter(name.casefold() for name in names).most_common(1)
    if count > 1:
        raise InputError(f"two pages would both be called {name}.{formats[0]}; rename a script, or build them apart")
    try:
        if blocking := next((p for p in (folder, *folder.parents) if os.path.lexists(p) and not p.is_dir()), None):
            raise InputError(f"{blocking} is not a folder; name a folder for the lessons")
        for path in (folder / f"{name}.{suffix}" for name in names for suffix in formats):
            check_replaceable(path)
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}") from None
    return names


def _write(folder: Path, files: Sequence[File]) -> None:
    paths = [(folder / name, content) for name, content in dict(files).items()]  # Formats may share a file.
    missing = sorted({parent for path, _ in paths for parent in path.parents if not parent.is_dir()})
    try:
        for parent in missing:
            parent.mkdir(exist_ok=True)
        write_stamped(paths)
    except OSError as error:
        raise InputError(f"cannot make the folder {error.filename}: {error.strerror}") from None
    finally:
        for parent in reversed(missing):
            with suppress(OSError):
                parent.rmdir()  # Only one that is still empty goes.
