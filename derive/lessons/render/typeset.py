"""Formulas as inline SVG, in pieces between which a line may break. A page holds each glyph's outline once."""

import html
import re
import xml.etree.ElementTree as ET
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import ziamath
from markupsafe import Markup

from derive.report import breaks
from derive.report.text import Math

_EM = 100  # units to an em
_SCALE = 1.08  # of the formulas' font to the text's
_LEAST = 0.72  # A piece shrinks this far to fit before it scrolls.
_ITALIC = {"theta": "𝜃", "epsilon": "𝜖", "phi": "𝜙", "partial": "𝜕"}
# What ziamath would set otherwise than TeX does.
_RESPELLED: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (r"\\mathbf\{1\}", "𝟏"),
    (r"(?<!\\left)\\lVert |(?<!\\right)\\rVert", r"\\text{‖}"),
    (r"(?<!\\left)\\lvert |(?<!\\right)\\rvert", r"\\text{|}"),
    (" & ", r" & \\hspace{0.45em} "),
    (r"\\nabla", r"\\text{∇}"),
    (r"(\\text\{[^}]*\})|-(?=\S)", lambda found: found[1] or r"\text{−}"),
    (r"\\sim\b", r"\\;\\text{∼}\\;"),
    (r"(?<=\)) (?=\\(max|min|log|exp|det)\b)", r" \\, "),
    (r"\\(theta|epsilon|phi|partial)(?![a-z])", lambda found: _ITALIC[found[1]]),
    (r"\^\{\\top\}", r"^{\\mathsf{T}}"),
)


class _Drawing(NamedTuple):
    svg: str
    glyphs: dict[str, str]
    width: float  # in em


class Typesetter:
    """One for each page."""

    def __init__(self) -> None:
        self._glyphs: dict[str, str] = {}

    def __call__(self, formula: Math, is_display: bool = False, then: str = "") -> Markup:
        """`then` is punctuation, which must not be left to start a line."""
        drawn = ["<wbr>".join(self._svg(piece, is_display) for piece in link) for link in _links(formula)]
        drawn[-1] += html.escape(then)
        body = Markup("".join(f'<span class="link">{link}</span>' for link in drawn))
        return Markup('<span class="math" role="img" aria-label="{}">{}</span>').format(formula.text + then, body)

    @staticmethod
    def width(formula: Math) -> float:
        """In em, as a display on one line."""
        return sum(_drawn(breaks.continued(piece), True).width for link in _links(formula) for piece in link)

    def _svg(self, piece: str, is_display: bool) -> str:
        drawing = _drawn(breaks.continued(piece), is_display)
        self._glyphs |= drawing.glyphs
        return drawing.svg

    def outlines(self) -> Markup:
        return Markup(f'<svg class="outlines" aria-hidden="true">{"".join(self._glyphs.values())}</svg>')


def _links(formula: Math) -> list[list[str]]:
    if breaks.width(formula.latex) > breaks.NARROW:
        return [breaks.pieces(link) for link in breaks.links(formula.latex)]
    return [[formula.latex]] if formula.latex else []


@cache
def _drawn(latex: str, is_display: bool) -> _Drawing:
    for pattern, spelling in _RESPELLED:
        latex = re.sub(pattern, spelling, latex)
    svg = ziamath.Latex(latex, size=_EM, inline=not is_display, margin=1).svgxml()
    glyphs = {symbol.attrib["id"]: _markup(symbol) for symbol in svg.findall("symbol")}
    _, top, width, height = (float(number) * _SCALE / _EM for number in svg.attrib["viewBox"].split())
    style = f"width:{width:.3f}em;--least:{width * _LEAST:.2f}em;vertical-align:{-top - height:.3f}em"
    body = "".join(_markup(part) for part in svg if part.tag != "symbol").replace(' fill="black"', "")
    markup = f'<svg viewBox="{svg.attrib["viewBox"]}" style="{style}" aria-hidden="true">{body}</svg>'
    return _Drawing(markup, glyphs, width)


def _markup(element: ET.Element) -> str:
    return ET.tostring(element, encoding="unicode").replace("STIXTwoMathRegular_", "g")
