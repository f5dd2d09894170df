"""A least-squares problem as a stack of terms, its solution, and the ways in which it can have none."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.primitives.arrays import EPSILON, Array
from numeric.routines.primitives.multiword import Words

NO_MINIMUM = "there is no minimum: the linear term falls without bound where the quadratic is flat"


class Problem(NamedTuple):
    """Minimise Σ terms − 2 tiltᵀw subject to the constraint, for each right-hand side."""

    terms: list[CostTerm]
    shape: tuple[int, int]  # Of w: unknowns by right-hand sides.
    tilt: Words = []  # noqa: RUF012
    constraint: CostTerm | None = None
    wants_minimum: bool = False

    @property
    def rounding(self) -> float:
        """How far rounding may move a factorisation, relative to a column's size. Rank is decided at this level."""
        return self.rounding_within(min(sum(term.height for term in self.terms), self.shape[0], 1000))

    def rounding_within(self, band: int) -> float:
        """The same, where the factorisation's own sums are no longer than this."""
        return 4 * EPSILON * (sum(term.lengths[1] for term in self.terms) ** 0.5 + band)

    @property
    def can_iterate(self) -> bool:
        """Whether a product with the Gram matrix is cheap."""
        return all(term.resident and term.has_mild_weights for term in self.terms)

    def sides(self, chosen: Any) -> "Problem":
        """The problem for the right-hand sides that these booleans mark."""
        terms, tilt = [term.sides(chosen) for term in self.terms], [word[:, chosen] for word in self.tilt]
        return self._replace(terms=terms, shape=(self.shape[0], int(chosen.sum())), tilt=tilt)

    def curvature(self, units: Array, x: Array) -> Array:
        """The scaled Gram matrix times x, in float64, from the data."""
        return units * sum(term.curvature(units * x) for term in self.terms)


class Solution(NamedTuple):
    point: Words
    minimum: Array
    views: list[tuple[CostTerm, Words, int]]  # Each term, the point as that term sees it, and the rank that it adds.
    null: Any = None  # Words: a basis of the directions in which the objective is flat, if it has any.
    rank: int | str | None = None  # Given only if it is not full.
    is_blurred: bool = False  # Whether columns that are dependent only to within rounding were taken to be dependent.
    multipliers: Array | None = None  # Of the constraints, where the route has found them.


def whole_views(problem: Problem, point: Words) -> list[tuple[CostTerm, Words, int]]:
    """Where all terms see the same point. Each adds to the rank the columns that it is the first to touch."""
    reach = itertools.accumulate((term.sizes for term in problem.terms), np.maximum)
    counts = [0, *(int(np.count_nonzero(sizes)) for sizes in reach)]
    return [(term, point, counts[k + 1] - counts[k]) for k, term in enumerate(problem.terms)]


class TooLargeError(ValueError):
    """Only a dense triangle could solve the problem, and that would be too large."""


class UnboundedError(ValueError):
    """The objective has no minimum."""
