"""The working as plain text: each chain aligned at its relations, with the reasons in a column beside it."""

import textwrap
from collections.abc import Iterator
from unicodedata import combining

from derive.report.text import plain
from derive.report.working import Working

_LONGEST_LEFT, _HANGING, _GAP = 24, 4, 3


def columns(working: Working, width: int) -> Iterator[str]:
    """A reason that does not fit beside its formula goes beneath it."""
    formulas = list(_aligned(working))
    ends = (_cells(formula) + _GAP for *_, formula in formulas)
    column = max((end for end in ends if end <= width * 2 // 3), default=width // 2)
    for (*above, formula), line in zip(formulas, working, strict=True):
        yield from textwrap.wrap(plain(line.heading), width)
        yield from above
        reason = [" " * column + text for text in textwrap.wrap(line.reason, max(width - column, 20))]
        if reason and _cells(formula) + _GAP <= column:
            formula += reason.pop(0)[_cells(formula) :]
        yield from (formula, *reason)


def _aligned(working: Working) -> Iterator[list[str]]:
    margin = 0
    for line, following in zip(working, (*working[1:], None), strict=False):
        left, right = line.left.text, f"{line.right.text}  {line.label}".rstrip()
        starts_a_chain = left and following and not following.left.text
        if starts_a_chain and _cells(left) > _LONGEST_LEFT:
            margin = _HANGING
            yield [left, " " * margin + right]
        elif left or not line.is_move:
            margin = _cells(left) + 1
            yield [f"{left} {right}".lstrip()]
        else:
            yield [" " * margin + right]


def _cells(text: str) -> int:
    return sum(not combining(character) for character in text)
