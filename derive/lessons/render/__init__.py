"""Four thin renderers of one content model. Each gives files as (path within the folder, bytes)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from derive.codegen.files import STAMP
from derive.lessons.model import Lesson, Plot

File = tuple[str, bytes]
CONTENTS = "index"
BOOK_TITLE = "Proofs beside code"
BOOK_ABOUT = (
    "Each lesson states a problem, proves its solution a step at a time, and shows the code that was generated from "
    "the proof. The steps were checked by machine, for matrices of all sizes; one that is only cited says so."
)


class ContentsEntry(NamedTuple):
    name: str
    title: str


class Adjacent(NamedTuple):
    """The lessons before and after one in a book."""

    before: ContentsEntry | None
    after: ContentsEntry | None


def neighbours(lessons: Sequence[Lesson]) -> list[Adjacent | None]:
    """None for a lesson that stands alone."""
    entries = [None, *(ContentsEntry(lesson.name, lesson.title) for lesson in lessons), None]
    return [*map(Adjacent, entries, entries[2:])] if len(lessons) > 1 else [None]


def templates(**options: Any) -> Environment:
    environment = Environment(
        loader=PackageLoader("derive.lessons"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
    environment.filters["kind"] = lambda item: type(item).__name__
    environment.globals |= {"stamp": STAMP, "contents": CONTENTS, "book_title": BOOK_TITLE, "book_about": BOOK_ABOUT}
    return environment


def figure_path(lesson: str, plot: Plot, suffix: str) -> str:
    """In characters that mean nothing to TeX or in a link."""
    stem = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else f"+{ord(c):x}+" for c in lesson)
    return f"figures/{stem}-{plot.name}.{suffix}"
