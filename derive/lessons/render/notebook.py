"""A notebook. Its cells define each form of the code, run the worked example, and check the answer."""

import base64
from collections.abc import Iterator, Sequence

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from derive.codegen.files import STAMP
from derive.lessons.model import Block, Call, Lesson, Plot, ProofBlock, Table
from derive.lessons.render import CONTENTS, Adjacent, File, markdown
from derive.lessons.render.charts import drawn
from derive.report.markdown import JUPYTER

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def lesson_files(lesson: Lesson, around: Adjacent | None) -> list[File]:
    cells = [new_markdown_cell(markdown.heading(lesson))]
    for section in lesson.sections:
        prose = [f"## {section.title}"]
        for part in (part for block in section.blocks for part in _parts(block)):
            if isinstance(part, str):
                prose.append(part)
            else:
                cells, prose = [*cells, *_gathered(prose), part], []
        cells += _gathered(prose)
    return [_file(lesson.name, [*cells, *_gathered([markdown.navigation(around, "ipynb")])])]


def contents_file(lessons: Sequence[Lesson]) -> File:
    return _file(CONTENTS, [new_markdown_cell(markdown.contents(lessons, "ipynb"))])


def _parts(block: Block) -> Iterator[str | NotebookNode]:
    """Prose, which runs on in one cell, and cells of their own."""
    match block:
        case ProofBlock():
            yield from map(new_markdown_cell, markdown.steps(block, JUPYTER))
            for listing in block.listings:
                yield from (f"### {listing.title}", new_code_cell(listing.module.rstrip()))
        case Call():
            yield new_code_cell(f"import numpy as np\n\nresult = {block.source}\n{block.assertion}\nresult")
            yield f"It returns\n\n{markdown.fenced(block.output, 'text')}"
        case Plot():
            name, picture = f"{block.name}.png", {"image/png": base64.b64encode(drawn(block, "png")).decode()}
            yield new_markdown_cell(markdown.figure(block, f"attachment:{name}", JUPYTER), attachments={name: picture})
        case Table():
            yield markdown.table(block, JUPYTER)
        case _:
            yield JUPYTER.prose([block])


def _gathered(prose: Sequence[str]) -> list[NotebookNode]:
    return [new_markdown_cell(text)] if (text := markdown.joined(prose)) else []


def _file(name: str, cells: list[NotebookNode]) -> File:
    for place, cell in enumerate(cells):
        cell.id = f"cell-{place}"  # in place of a random one, so that a rebuild changes nothing
    metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}, "matrix_derive": STAMP}
    return f"{name}.ipynb", (nbformat.writes(new_notebook(cells=cells, metadata=metadata)) + "\n").encode()
