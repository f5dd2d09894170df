"""What passes between the stages of a solve."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numeric.routines.checks import EPSILON, Array
from numeric.routines.terms import Term
from numeric.routines.words import Words


class Problem(NamedTuple):
    """Minimise Σ terms − 2 tiltᵀw subject to the constraint, for each right-hand side."""

    terms: list[Term]
    shape: tuple[int, int]  # Of w: unknowns by right-hand sides.
    tilt: Array | None = None
    constraint: Term | None = None
    wants_minimum: bool = False

    @property
    def rounding(self) -> float:
        """How far rounding may move a factorisation, relative to a column's size. Rank is decided at this level."""
        rows = sum(term.height for term in self.terms)
        return 4 * EPSILON * (rows**0.5 + min(rows, self.shape[0], 1000))


class Factor(NamedTuple):
    """An approximate inverse of the Gram matrix G, once its rows and columns are multiplied by `units`."""

    solve: Callable[[Array], Array]
    units: Array  # A column of powers of two that bring G's diagonal near 1.
    inverse_norm: float  # Of the scaled G: about the square of the data's condition number.
    rate: float  # A bound on the share of the error that one correction leaves. 1 where none is known.


class Solution(NamedTuple):
    point: Words
    minimum: Array
    views: list[tuple[Term, Words, int]]  # Each term, the point as that term sees it, and the rank that it adds.
    null: Any = None  # Words: a basis of the directions in which the objective is flat, if it has any.
    rank: int | str | None = None  # Given only if it is not full.


class UnboundedError(ValueError):
    """The objective has no minimum."""
