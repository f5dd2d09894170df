"""A printed part of a formula, and how tightly it holds together."""

from enum import IntEnum
from typing import NamedTuple

from derive import operators as ops
from derive.operators.written import Written
from derive.terms import Term


class Level(IntEnum):
    """How tightly a piece holds together."""

    OPTIMUM = 0  # takes all that follows it
    SUM = 1
    OPERATOR = 2  # takes the product that follows it: ∑, ∇
    QUOTIENT = 3  # with a slash
    PRODUCT = 4
    SCRIPTED = 5  # has a superscript, or could be thought to share one: tr(A)
    ATOM = 6


class Piece(NamedTuple):
    text: str
    level: Level
    is_call: bool = False  # such as log(x), and unlike the product p(1 − p)


def notation_of(term: Term) -> Written | None:
    return term.op.written if isinstance(term.op, ops.Operator) else None
