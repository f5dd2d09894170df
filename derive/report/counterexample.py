"""Exact values laid out for people: as lines of text, or as LaTeX."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import zip_longest
from unicodedata import combining

from derive.exact import Value
from derive.notation import latex, unicode
from derive.terms import build


def rows_of(value: Value) -> list[list[Value]]:
    return [row if isinstance(row, list) else [row] for row in value]


def _text_block(label: str, value: Value) -> list[str]:
    if not isinstance(value, list):
        return [f"{label} {value}" if isinstance(value, str) else f"{label} = {value}".replace("-", "−")]
    rows = [[str(entry).replace("-", "−") for entry in row] for row in rows_of(value)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    brackets = ["[]"] if len(rows) == 1 else ["⎡⎤", *["⎢⎥"] * (len(rows) - 2), "⎣⎦"]
    margin = " " * (_width(label) + 3)
    return [
        (margin if k else f"{label} = ") + ends[0] + "  ".join(map(str.rjust, row, widths)) + ends[1]
        for k, (row, ends) in enumerate(zip(rows, brackets, strict=True))
    ]


def _width(text: str) -> int:
    return sum(not combining(character) for character in text)


def _side_by_side(blocks: list[list[str]], width: int) -> list[str]:
    lines: list[str] = []
    band: list[str] = []
    for block in blocks:
        start = max(map(_width, band), default=-4) + 4
        if band and start + max(map(_width, block)) > width:
            lines, band, start = lines + band, [], 0
        band = [left + " " * (start - _width(left)) + right for left, right in zip_longest(band, block, fillvalue="")]
    return [line.rstrip() for line in lines + band]


def show_values(values: Mapping[str, Value], sides: Mapping[str, Value], width: int = 90) -> str:
    """The values of the symbols, and below them what differs there."""
    symbols = [_text_block(unicode(build.symbol(name)), value) for name, value in values.items()]
    results = [_text_block(label, value) for label, value in sides.items()]
    return "\n".join(_side_by_side(symbols, width) + _side_by_side(results, width))


def latex_value(value: Value) -> str:
    if isinstance(value, list):
        body = r" \\ ".join(" & ".join(map(latex_value, row)) for row in rows_of(value))
        return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}"
    if isinstance(value, str):
        return rf"{{\approx}}\,\text{{{value.removeprefix('≈ ')}}}"
    return latex(build.number(Fraction(value)))
