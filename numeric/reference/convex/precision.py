"""The working precision. Only the middle of each ball is used.

It is so high that ties, flat directions and dependent constraints need no logic of their own. A kink is rounded off,
and a flat direction is given a curvature, each by far less than any float could show.
"""

from collections.abc import Iterable

import numpy as np
from flint import arb, arb_mat
from numpy.typing import NDArray

BITS = 1408


def two_to(exponent: int) -> arb:
    return arb((1, exponent))


ZERO, ONE, NAN = arb(0), arb(1), arb("nan")
SOFTNESS = two_to(-480)  # the width of a kink, for each unit by which the slope jumps
DAMPING = two_to(-380)  # the least curvature
NOTHING = two_to(-300)  # Smaller numbers come from those two, and stand for 0.
UNLIMITED = two_to(2000)  # the slope beyond a constraint


class Undecided(ArithmeticError):
    """The reference found neither a minimum nor that there is none."""


def column(entries: Iterable[arb | float]) -> arb_mat:
    entries = list(entries)
    return arb_mat(len(entries), 1, entries)


def stacked(rows: Iterable[arb_mat], width: int) -> arb_mat:
    entries = [entry for row in rows for entry in row.entries()]
    return arb_mat(len(entries) // width, width, entries)


def diagonal(order: int, value: arb) -> arb_mat:
    return arb_mat(order, order, [value if i == j else ZERO for i in range(order) for j in range(order)])


def dot(first: arb_mat, second: arb_mat) -> arb:
    return (first.transpose() * second)[0, 0].mid()


def largest(matrix: arb_mat) -> arb:
    return max(map(abs, matrix.mid().entries()), default=ZERO)


def solved(matrix: arb_mat, right: arb_mat) -> arb_mat:
    try:
        return matrix.solve(right, algorithm="approx")
    except ZeroDivisionError:
        raise Undecided("the curvature spans too many digits") from None


def floats(matrix: arb_mat) -> NDArray[np.float64]:
    return np.array(list(map(float, matrix.entries()))).reshape(matrix.nrows(), matrix.ncols())
