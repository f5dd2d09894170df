"""Iterative refinement: the factorisation only proposes steps, and the data as given decide where they end.

Each pass computes the residual r, and from it the gradient FᵀWr, in extra precision. That is refinement on the
augmented system [W⁻¹ F; Fᵀ −λI] with r eliminated, so nothing as long as the data is kept between passes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.checks import EPSILON, Array, warn
from numeric.routines.problem import Factor
from numeric.routines.terms import column_dots
from numeric.routines.words import MOST_BITS, Words, add_up, word_count

EXACT_FIT = 2.0**-98  # A residual below this share of the fitted values is the rounding of our own arithmetic.
TINY = 2.0**-1000


class Refined(NamedTuple):
    point: Words
    minimum: Array


def total_descent(terms: Sequence[Any], tilt: Words, x: Words, bits: float) -> tuple[Words, Array]:
    """Pieces of −½ the objective's gradient, and the value of its terms."""
    pieces, value = list(tilt), np.zeros(x[0].shape[1])
    for term in terms:
        words, part = term.descent(x[: word_count(bits)], bits)
        pieces, value = pieces + words, value + part
    return pieces, value


class Goal:
    """When a point is close enough, and how precise a gradient must be to get there. Sizes are in scaled units."""

    def __init__(self, terms: Sequence[Any], factor: Factor, sides: int, wants_minimum: bool) -> None:
        self.factor, self.wants_minimum = factor, wants_minimum
        self.cautious = factor.rate >= 1 or not all(term.separable for term in terms)
        # Each coefficient gets its own digits, down to this share of the largest, unless there are very many.
        work = sides * len(factor.units) * sum(term.height for term in terms)
        self.spread = 2.0**-40 if sides <= 4 or work < 1e7 else 2.0**-4
        # In the dual, the answer is a product with this point, in which the leading digits cancel.
        self.margin = max(factor.inverse_norm / 16, 1.0) if any(term.transposed for term in terms) else 1.0

    def allowed(self, size: Array, residual: Array, levels: Sequence[int]) -> Array:
        """The error to allow in each coefficient. Each level of a staircase is measured against itself."""
        if len(levels) == 1:
            largest = np.maximum(size.max(axis=0), EPSILON * residual)
        else:
            largest = np.repeat(np.maximum.reduceat(size, levels), np.diff([*levels, len(size)]), axis=0)
        return 2 * EPSILON / self.margin * np.maximum(size, self.spread * largest) + TINY

    def bits(self, size: Array, residual: Array, allowed: Array) -> float:
        """Rounding in r reaches the point through the condition number, and rounding in FᵀWr through its square."""
        inverse_norm, largest = self.factor.inverse_norm, size.max(axis=0)
        ratio = EPSILON * (inverse_norm**0.5 * largest + inverse_norm * residual) / allowed.min(axis=0)
        if self.wants_minimum:
            ratio = np.maximum(ratio, 4 * largest / (residual + TINY))
        return min(np.log2(ratio.max() + 1) + 30 * self.cautious, MOST_BITS)


def refine(
    terms: Sequence[Any],
    tilt: Words,
    factor: Factor,
    start: Array,
    residual: Array,
    wants_minimum: bool = False,
    levels: Sequence[int] = (0,),
) -> Refined:
    """Correct `start`, where the residual has about this norm, until each coefficient is right to rounding."""
    goal, units = Goal(terms, factor, start.shape[1], wants_minimum), factor.units
    x, size = [start], np.abs(start / units)
    needed = goal.bits(size, residual, goal.allowed(size, residual, levels))
    bits, best, patience = 0.0, np.full((2, start.shape[1]), np.inf), 3
    for _ in range(60):
        if needed > bits:
            bits, best = needed + 1, np.full_like(best, np.inf)
        pieces, value = total_descent(terms, tilt, x, bits)
        descent = units * add_up(pieces, word_count(bits))[0]
        step = factor.solve(descent)
        fall = np.abs(column_dots(step, descent))  # By how much the step lowers the objective.
        minimum = value - fall - (2 * column_dots(tilt[0], x[0]) if tilt else 0)
        x = add_up([*x, units * step], 3 if goal.cautious else word_count(bits))
        size, residual = np.abs(x[0] / units), np.sqrt(np.abs(value if tilt else minimum))
        allowed = goal.allowed(size, residual, levels)
        error = np.abs(step) if goal.cautious else factor.rate * np.sqrt(factor.inverse_norm * fall)
        excess = (error / allowed).max(axis=0)
        if wants_minimum and not tilt:
            exact = np.sqrt(np.abs(value)) <= EXACT_FIT * size.sum(axis=0)
            doubt = fall * max(min(factor.rate, 1.0), EPSILON) / (EPSILON * np.abs(minimum) + TINY)
            excess, minimum = np.maximum(excess, np.where(exact, 0, doubt)), np.where(exact, 0, np.maximum(minimum, 0))
        needed = goal.bits(size, residual, allowed)
        if needed <= bits and excess.max() <= 1:
            break
        progress = np.array([fall, excess])
        patience = 3 if ((progress < best / 2) & (excess > 1)).any() or needed > bits else patience - 1
        best = np.minimum(best, progress)
        if not patience:
            break
    if excess.max() > 1:
        report_digits((np.abs(step).max(axis=0) / (np.maximum(size.max(axis=0), EPSILON * residual) + TINY)).max())
    # What the last step all but cancelled, far below the other coefficients, is 0.
    vanished = (size <= np.abs(step)) & (size <= allowed)
    return Refined([np.where(vanished, 0.0, word) for word in x], minimum)


def report_digits(error: float) -> None:
    if not error < 0.1:
        raise ValueError("the problem is too ill-conditioned for any digit of its solution to be found in float64")
    if error > 1e-14:
        warn(f"the problem is so ill-conditioned that only about {int(-np.log10(error))} digits of its solution hold")
