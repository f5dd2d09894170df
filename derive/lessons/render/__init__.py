"""Four thin renderers of one content model. Each gives files as (path within the folder, bytes)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from derive.codegen.files import STAMP
from derive.lessons.model import Lesson, Listing, Plot

File = tuple[str, bytes]
CONTENTS = "index"
BOOK_TITLE = "Proofs beside code"
BOOK_ABOUT = (
    "Each lesson states a problem, proves its solution a step at a time, and shows the code that was generated from "
    "the proof. The steps were checked by machine, for matrices of all sizes; one that is only cited says so."
)

RUNNING = (
    "As it is printed, the code imports any routines from the package matrix-derive. Its program holds them too, "
    "so that needs only NumPy and SciPy."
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
    environment.globals |= {"running": RUNNING, "program_name": program_name, "program_path": program_path}
    return environment


def figure_path(lesson: str, plot: Plot, suffix: str) -> str:
    return f"figures/{_stem(lesson)}-{plot.name}.{suffix}"


def program_name(lesson: str, listing: Listing) -> str:
    """Never that of the lesson's own script, nor of a library that it imports."""
    return f"{_stem(lesson)}{listing.suffix}.py"


def program_path(lesson: str, listing: Listing) -> str:
    return f"programs/{program_name(lesson, listing)}"


def program_files(lesson: Lesson) -> list[File]:
    """For the formats that cannot hold a download."""
    return [(program_path(lesson.name, each), f"{each.program}\n\n# {STAMP}\n".encode()) for each in lesson.listings]


def _stem(lesson: str) -> str:
    """In characters that mean nothing to TeX or in a link."""
    return "".join(c if c.isascii() and (c.isalnum() or c in "-_") else f"+{ord(c):x}+" for c in lesson)
