"""derive lesson: the proof beside the code, as pages to teach from."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from derive.cli.exits import status_of
from derive.cli.terminal import progress, say


class Format(StrEnum):
    HTML = "html"
    MARKDOWN = "md"
    LATEX = "tex"
    NOTEBOOK = "ipynb"


def lesson(
    targets: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME | SCRIPT.py]...", help="The whole library if left out.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Write the lessons here.")] = Path(
        "site"
    ),
    formats: Annotated[
        list[Format] | None,
        typer.Option(
            "--format", metavar="html|md|tex|ipynb", help="HTML if left out. Repeat it to build several at once."
        ),
    ] = None,
    exercises: Annotated[
        bool, typer.Option("--exercises", help="Add NAME-exercises.ipynb, in which a student supplies each formula.")
    ] = False,
) -> None:
    """Build lessons: the proof beside the code, a worked example, a slip, the tests and plots."""
    from derive import library
    from derive.codegen.files import write_stamped
    from derive.exercises.notebook import notebooks
    from derive.lessons.book import build

    suffixes = [chosen.value for chosen in dict.fromkeys(formats or [Format.HTML])]
    with progress("checking each step, testing the code and typesetting"):
        targets = targets or library.names()
        sheets = notebooks(targets, output) if exercises else []
        book = build(targets, output, suffixes)
        write_stamped(sheets)
    for page in (*book.pages, *(path for path, _ in sheets)):
        say(f"wrote {page}")
    failures = [(verdict, f"{each.name}: {says}") for each in book.lessons for verdict, says in each.failures]
    for verdict, says in failures:
        say(says, verdict=verdict, error=True)
    raise typer.Exit(status_of([verdict for verdict, _ in failures]))
