"""Markdown, for GitHub as it stands and for the cells of a notebook."""

from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from derive.codegen.files import STAMP
from derive.lessons.model import Block, Call, Lesson, Plot, ProofBlock, Table
from derive.lessons.render import (
    BOOK_ABOUT,
    BOOK_TITLE,
    CONTENTS,
    RUNNING,
    Adjacent,
    File,
    figure_path,
    program_files,
    program_path,
)
from derive.lessons.render.charts import drawn
from derive.report.markdown import GITHUB, Markdown, escaped

_END = f"<!-- {STAMP} -->\n"


def lesson_files(lesson: Lesson, around: Adjacent | None) -> list[File]:
    parts = [heading(lesson)]
    for section in lesson.sections:
        parts += [f"## {section.title}", *(part for block in section.blocks for part in _block(block, lesson))]
    page = joined([*parts, navigation(around, "md"), _END])
    figures = [(figure_path(lesson.name, plot, "svg"), drawn(plot, "svg") + _END.encode()) for plot in lesson.plots]
    return [(f"{lesson.name}.md", page.encode()), *figures, *program_files(lesson)]


def contents_file(lessons: Sequence[Lesson]) -> File:
    return f"{CONTENTS}.md", joined([contents(lessons, "md"), _END]).encode()


def _block(block: Block, lesson: Lesson) -> Iterator[str]:
    match block:
        case ProofBlock():
            yield from steps(block, GITHUB)
            for listing in block.listings:
                yield from (f"### {listing.title}", fenced("\n".join(line.text for line in listing.lines)))
                path = program_path(lesson.name, listing)
                yield f"The whole program is [{escaped(path)}]({quote(path)})."
            yield from [RUNNING] if block.listings else []
        case Call():
            yield from (fenced(block.source), "It returns", fenced(block.output, "text"))
        case Plot():
            yield figure(block, figure_path(lesson.name, block, "svg"), GITHUB)
        case Table():
            yield table(block, GITHUB)
        case _:
            yield GITHUB.prose([block])


def heading(lesson: Lesson) -> str:
    return f"# {escaped(lesson.title)}\n\n{escaped(lesson.about)}"


def contents(lessons: Sequence[Lesson], suffix: str) -> str:
    items = (f"{k}. {_link(each.title, each.name, suffix)}. {escaped(each.about)}" for k, each in enumerate(lessons, 1))
    return joined([f"# {BOOK_TITLE}", BOOK_ABOUT, "\n".join(items)])


def navigation(around: Adjacent | None, suffix: str) -> str:
    if around is None:
        return ""
    labelled = zip(("Previous", "Next"), around, strict=True)
    links = [f"{label}: {_link(entry.title, entry.name, suffix)}" for label, entry in labelled if entry]
    return "---\n\n" + " · ".join([_link("Contents", CONTENTS, suffix), *links])


def steps(proof: ProofBlock, markdown: Markdown) -> Iterator[str]:
    """Each with the lines that it justifies."""
    for step in proof.steps:
        lines = [
            text
            for listing in proof.listings
            if (excerpt := listing.excerpt(step.number))
            for text in [f"# {listing.title}", *(line.text for line in excerpt)]
        ]
        yield joined([markdown.passage(step), fenced("\n".join(lines)) if lines else ""])


def figure(plot: Plot, address: str, markdown: Markdown) -> str:
    return f"![{escaped(plot.description)}]({address})\n\n{markdown.text(plot.caption)}"


def table(block: Table, markdown: Markdown) -> str:
    rows = [block.head, ["---"] * len(block.head), *([markdown.text(cell) for cell in row] for row in block.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def fenced(source: str, language: str = "python") -> str:
    """No line of generated code starts with a backtick, so none can end the fence."""
    return f"```{language}\n{source}\n```"


def joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _link(text: str, name: str, suffix: str) -> str:
    return f"[{escaped(text)}]({quote(name)}.{suffix})"
