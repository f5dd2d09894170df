"""Iterative refinement: the factorisation only proposes steps, and the data as given decide where they end.

Each pass computes the residual r, and from it the gradient FᵀWr, in extra precision. That is refinement on the
augmented system [W⁻¹ F; Fᵀ −λI] with r eliminated, so nothing as long as the data is kept between passes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.factorisations.factor import Factor
from numeric.routines.primitives.arrays import EPSILON, OUT_OF_RANGE, Array, column_dots
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, word_count

EXACT_FIT = 2.0**-98  # A residual below this share of the fitted values is the rounding of our own arithmetic.
SPREAD = 2.0**-80  # Each coefficient gets digits of its own, down to this share of the largest.
CHEAP_WORK = 1e7  # Rows times unknowns times right-hand sides: up to here, a further pass costs nothing.
TINY = 2.0**-1000
MOST_PASSES, PATIENCE = 60, 3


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

    def __init__(
        self, terms: Sequence[Any], factor: Factor, wants_minimum: bool, levels: Sequence[int] = (0,), blur: float = 0.0
    ) -> None:
        """`blur`, where it is known, is how many times full weights can magnify the rounding of a residual."""
        factor = factor._replace(rate=factor.rate * blur**2) if blur else factor
        self.extra_bits = np.log2(max(blur, 1.0))
        self.factor, self.wants_minimum, self.levels = factor, wants_minimum, levels
        # On a subspace, the point is only a move from an origin, and may be 0 while the answer is not.
        origin = getattr(terms[-1], "origin", None)
        self.origin = np.abs(origin[0]) if origin else np.zeros((1, 1))
        self.shortfall: Any = 0.0  # The error that an iteration was allowed to leave in the last step.
        self.height = sum(term.height for term in terms)
        separable = all(term.separable for term in terms)
        # Where no bound on the rate of convergence holds, only a negligible step shows that the end is reached.
        self.cautious = factor.rate >= 1 or len(levels) > 1 or not (separable or blur)
        self.exact_fit = EXACT_FIT if separable else 2.0**-70
        # In the dual, the answer is a product with this point, in which the leading digits cancel.
        self.margin = max(factor.inverse_norm / 16, 1.0) if any(term.transposed for term in terms) else 1.0

    def aim(self, point: Array, residual: Array) -> float:
        """Set the error to allow in each coefficient near this point, and give the extra bits that this takes."""
        self.size = size = point / self.factor.units
        self.largest = np.maximum(np.abs(size, out=size).max(axis=0), EPSILON * residual) + TINY
        self.least_allowed = self.allowed(size).min(axis=0) if len(self.levels) > 1 else self.allowed(size.min(axis=0))
        # Rounding in r reaches the point through the condition number, and rounding in FᵀWr through its square.
        noise = EPSILON * (self.factor.inverse_norm**0.5 * self.largest + self.factor.inverse_norm * residual)
        ratio = noise / self.least_allowed
        if self.wants_minimum:
            ratio = np.maximum(ratio, 4 * self.largest / (residual + TINY))
        return min(np.log2(ratio.max() + 1) + max(30 * self.cautious, self.extra_bits), MOST_BITS)

    def allowed(self, size: Array) -> Array:
        """The error to allow in coefficients of this size. Each level of a staircase is measured against itself."""
        scale = self.level_maxima(size) if len(self.levels) > 1 else self.largest
        measure = np.maximum(size, SPREAD * scale)
        if self.height * self.size.size > CHEAP_WORK:  # The bounds on the error are cautious by more than this.
            measure = np.maximum(measure, np.minimum(2.0**7 * measure, scale / 16))
        return 2 * EPSILON / self.margin * measure + TINY

    def step(self, descent: Array) -> Array:
        if self.factor.iterate is None:
            return self.factor.solve(descent)
        self.shortfall = self.least_allowed / 2
        return self.factor.iterate(descent, self.shortfall)

    def fall(self, step: Array, descent: Array) -> Array:
        """By how much the step lowers the objective."""
        return np.abs(column_dots(step, descent))

    def is_exact_fit(self, value: Array) -> Array:
        return np.sqrt(np.abs(value)) <= self.exact_fit * (self.size.sum(axis=0) + self.origin.sum(axis=0))

    def doubt(self, step: Array, descent: Array) -> Array:
        """The step, and what it may have missed: rounding the gradient hides its part along the flat directions."""
        return np.maximum(np.abs(step), EPSILON * self.factor.inverse_norm * self.level_maxima(np.abs(descent)))

    def level_maxima(self, sizes: Array) -> Array:
        """For each coefficient, the largest size on its level."""
        return np.repeat(np.maximum.reduceat(sizes, self.levels), np.diff([*self.levels, len(sizes)]), axis=0)

    def excess(self, doubt: Array, fall: Array, value: Array, minimum: Array) -> Array:
        """The error that this step has left, over what is allowed, for each right-hand side."""
        rate = 1.0 if self.cautious else self.factor.rate
        if self.cautious:
            excess = (doubt / self.allowed(self.size)).max(axis=0)
        else:
            excess = (rate * np.sqrt(self.factor.inverse_norm * fall) + self.shortfall) / self.least_allowed
        if not self.wants_minimum:
            return excess
        if self.factor.iterate is not None:  # Its shortfall may be all of a small step.
            rate = 1.0
        unsettled = fall * rate / (EPSILON * np.abs(minimum) + TINY)
        return np.maximum(excess, np.where(self.is_exact_fit(value), 0, unsettled))


def refine(terms: Sequence[Any], tilt: Words, goal: Goal, start: Array, residual: Array) -> Refined:
    """Correct `start`, where the residual has about this norm, until the goal is met or the steps stop shrinking."""
    x, units, needed = [start], goal.factor.units, goal.aim(start, residual)
    if goal.factor.rate * goal.factor.inverse_norm > 1:  # One pass cannot be enough, so the first may be rough.
        needed /= 2
    bits, patience, best = -1.0, PATIENCE, np.full((2, start.shape[1]), np.inf)
    for _ in range(MOST_PASSES):
        if np.isnan(needed):
            raise ValueError(OUT_OF_RANGE)
        if needed > bits:
            bits, best = needed + 1, np.full((2, start.shape[1]), np.inf)
        pieces, value = total_descent(terms, tilt, x, bits)
        descent = units * add_up(pieces, word_count(bits))[0]
        step = goal.step(descent)
        fall = goal.fall(step, descent)
        minimum = value - fall - 2 * linear_term(tilt, x)
        x = add_up([*x, units * step], word_count(bits))
        needed = goal.aim(x[0], np.sqrt(np.abs(value if tilt else minimum)))
        doubt = goal.doubt(step, descent) if goal.cautious else np.abs(step)
        excess = goal.excess(doubt, fall, value, minimum)
        progress = np.array([fall, excess])
        patience = PATIENCE if needed > bits or ((progress < best / 2) & (excess > 1)).any() else patience - 1
        best = np.minimum(best, progress)
        if not patience or (needed <= bits and excess.max() <= 1):
            break
    if not excess.max() <= 1:
        require_digits((doubt.max(axis=0) / np.maximum(goal.largest, goal.origin.max(axis=0))).max())
    if not tilt:
        minimum = np.where(goal.is_exact_fit(value), 0, np.maximum(minimum, 0))
    if len(goal.levels) == 1 and (goal.size.min(axis=0) > goal.least_allowed).all():
        return Refined(x, minimum)
    # What the last step all but cancelled, far below the other coefficients, is 0.
    vanished = (goal.size <= np.abs(step)) & (goal.size <= goal.allowed(goal.size))
    return Refined([np.where(vanished, 0.0, word) for word in x], minimum)


def linear_term(tilt: Words, x: Words) -> Any:
    """tiltᵀx for each right-hand side."""
    return column_dots(tilt[0], x[0]) if tilt else 0.0


def require_digits(error: float) -> None:
    if np.isnan(error):
        raise ValueError(OUT_OF_RANGE)
    if error > 1e-13:
        raise ValueError("the problem is too ill-conditioned for all the digits of its solution to be found in float64")
