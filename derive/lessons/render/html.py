"""HTML. A page holds its own styles, script, formulas and plots, so it works alone and offline."""

import base64
import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import quote

from jinja2 import Environment
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from derive.lessons.model import Lesson, Plot
from derive.lessons.render import CONTENTS, Adjacent, File, templates
from derive.lessons.render.charts import drawn
from derive.lessons.render.typeset import Typesetter
from derive.report.breaks import NARROW, runs
from derive.report.text import Inline, Math, Text, tidy
from derive.report.working import Working

_FORMULA = re.compile(r"(?<!\S)(\S+(?: [=≠≈<>≤≥+−] \S+)+)")


def lesson_files(lesson: Lesson, around: Adjacent | None) -> list[File]:
    page = _templates().get_template("lesson.html").render(lesson=lesson, around=around, typeset=Typesetter())
    return [(f"{lesson.name}.html", page.encode())]


def contents_file(lessons: Sequence[Lesson]) -> File:
    return f"{CONTENTS}.html", _templates().get_template("contents.html").render(lessons=lessons).encode()


@cache
def _templates() -> Environment:
    environment = templates(autoescape=True, finalize=lambda value: tidy(value) if type(value) is str else value)
    environment.filters |= {"python": _coloured, "picture": _picture, "link": lambda name: f"{quote(name)}.html"}
    environment.filters |= {"with_punctuation": _with_punctuation, "prose": _prose, "runs": runs}
    environment.filters |= {"download": _download, "measures": _measures}
    return environment


def _with_punctuation(parts: Text) -> list[tuple[Inline, str]]:
    """Each part, and for a formula the comma or stop that it takes from the text after it."""
    pairs: list[tuple[Inline, str]] = []
    for part in parts:
        if isinstance(part, str) and part.startswith((",", ".", ";")) and pairs and isinstance(pairs[-1][0], Math):
            pairs[-1], part = (pairs[-1][0], part[0]), part[1:]
        pairs.append((part, ""))
    return pairs


def _prose(text: str) -> Markup:
    """A line does not break within a short formula, such as λ = 0."""
    parts = _FORMULA.split(tidy(text))
    return Markup().join(
        Markup('<span class="whole">{}</span>').format(part) if place % 2 and len(part) <= NARROW else part
        for place, part in enumerate(parts)
    )


def _coloured(source: str) -> Markup:
    """A long call may wrap after a bracket."""
    coloured = highlight(source, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)).rstrip("\n")
    return Markup(coloured.replace("([", "([<wbr>"))


def _measures(run: Working) -> str:
    """The widths by which the style sheet tells whether there is room to align the lines."""
    left, right = (max(map(Typesetter.width, sides)) for sides in zip(*((k.left, k.right) for k in run), strict=True))
    return f"--left:{left + 0.1:.2f}em;--right:{right:.2f}em"


def _download(program: str) -> str:
    return "data:text/x-python;base64," + base64.b64encode(program.encode()).decode()


def _picture(plot: Plot) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(drawn(plot, "svg")).decode()
