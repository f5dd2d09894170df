"""LaTeX for pdflatex. Each lesson is a document, and the contents file is the whole book."""

from collections.abc import Iterable, Sequence
from functools import cache, partial

from jinja2 import Environment

from derive.lessons.model import Lesson
from derive.lessons.render import CONTENTS, Adjacent, File, figure_path, program_files, templates
from derive.lessons.render.charts import drawn
from derive.lessons.render.tex_text import escaped, typewritten
from derive.report import breaks
from derive.report.text import Display, Inline, Math, Reference, Verbatim

_CHAIN = 56  # glyphs across a working


def lesson_files(lesson: Lesson, around: Adjacent | None) -> list[File]:
    figures = [(figure_path(lesson.name, plot, "pdf"), drawn(plot, "pdf")) for plot in lesson.plots]
    return [_document(lesson.name, [lesson]), *figures, *program_files(lesson)]


def contents_file(lessons: Sequence[Lesson]) -> File:
    return _document(CONTENTS, lessons)


def _document(name: str, lessons: Sequence[Lesson]) -> File:
    return f"{name}.tex", _templates().get_template("lessons.tex").render(lessons=lessons).encode()


@cache
def _templates() -> Environment:
    marks = {
        "block_start_string": "<%",
        "block_end_string": "%>",
        "comment_start_string": "<#",
        "comment_end_string": "#>",
    }
    environment = templates(variable_start_string="<<", variable_end_string=">>", **marks)
    environment.filters |= {"tex": escaped, "code": typewritten, "text": _text, "display": _display}
    environment.filters |= {"runs": breaks.runs, "broken": _broken}
    environment.globals |= {"figure_path": figure_path, "is_aligned": partial(breaks.is_aligned, room=_CHAIN)}
    return environment


def _text(parts: Iterable[Inline]) -> str:
    return "".join(map(_inline, parts))


def _inline(part: Inline) -> str:
    match part:
        case Math(latex):
            return "$" + latex.replace(r"} \text{", r"} \allowbreak \text{") + "$"  # Names can be long.
        case Verbatim(text):
            return rf"\texttt{{{typewritten(text)}}}"
        case Reference(number):
            return f"({number})"
    return escaped(part)


def _display(display: Display) -> str:
    return ",\\apart\n".join(map(_broken, display.formulas))


def _broken(formula: Math) -> str:
    """TeX breaks the line between links if it can, and else between the pieces of one."""

    def pieces(link: str) -> str:
        return r"\worse".join(rf"\piece{{{breaks.continued(piece)}}}" for piece in breaks.pieces(link))

    return "\\better\n".join(map(pieces, breaks.links(formula.latex)))
