"""The proof of each verdict, confirmed row by row and column by column.

The search measures its errors against the largest numbers in the problem. Here a sum counts as 0 only if it is within
the rounding of its own terms, so no choice of units can hide a slope or a violation.
"""

import math
from typing import Any

import numpy as np

from numeric.routines.checks import ConvergenceError
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, entrywise_product, negated
from numeric.routines.ramps.face import UNCONFIRMED
from numeric.routines.ramps.problem import Piecewise, chosen_words

DATA_BLUR, WORD_BLUR = 2.0**-44, 2.0**-75  # The shares of its terms that a sum may owe to rounded data, and to a solve.
UP_TO_ROUNDING = ", if what is dependent to within the rounding of float64 counts as dependent"


def cancels(sums: Array, terms: Array, blur: float = DATA_BLUR) -> Any:
    return np.abs(sums) <= blur * terms


def is_positive_dot(first: Words, second: Words, terms: float) -> bool:
    pieces = np.concatenate(entrywise_product(first, second))
    return bool(np.isfinite(np.abs(pieces).sum())) and math.fsum(pieces) > 32 * WORD_BLUR * terms


def is_optimal(problem: Piecewise, z: Array, u: Array, doubts: tuple[Any, Any] = (0.0, 0.0)) -> bool:
    """No force is left on any unknown, and a row has a gap only where that presses u against a limit.

    z and u may be wrong by these doubts.
    """
    bowl, rows, (target, lower, upper, softness) = *problem[:2], (words[0] for words in problem[2:])
    u = np.clip(u, lower, upper)
    force, gap = problem.residuals([z], [u], 36)
    z_size, u_size = (np.abs(x) + doubt / DATA_BLUR for x, doubt in zip((z, u), doubts, strict=True))
    is_pressed = np.where(gap < 0, u == lower, u == upper)
    is_met = is_pressed | cancels(gap, rows.terms(z_size) + np.abs(target) + softness * u_size)
    return bool(is_met.all() and cancels(force, bowl.own_terms(z_size) + rows.terms_back(u_size)).all())


def is_level(problem: Piecewise, move: Array, u: Array) -> bool:
    """Whether the slope along a move on which H is flat is only the rounding of terms that cancel."""
    tilt, rows = problem.bowl.tilt[0], problem.rows
    return bool(cancels(tilt @ move - u @ rows.times(move), np.abs(tilt) @ np.abs(move) + np.abs(u) @ rows.terms(move)))


def remark_on(sums: Array, terms: Array, is_strict: bool) -> str:
    """What a verdict must admit, if it needs these sums to be 0 and an inequality to be strict."""
    if not (is_strict and cancels(sums, terms).all()):
        raise ConvergenceError(UNCONFIRMED)
    return "" if cancels(sums, terms, WORD_BLUR).all() else UP_TO_ROUNDING


def confirmed_ray(problem: Piecewise, ray: Words) -> str:
    """Along the ray, H is flat, no row heads for an infinite limit, and the objective falls. Gives the remark."""
    bowl, rates, terms = problem.bowl, add_up(problem.rows.precise_times(ray, MOST_BITS)), problem.rows.terms(ray[0])
    slopes = chosen_words(rates[0] < 0, problem.lower, problem.upper)
    is_barred = np.isinf(slopes[0])
    slopes = chosen_words(is_barred, [np.zeros(len(terms))], slopes)
    is_ramp = np.arange(len(terms) + len(ray[0])) < len(terms)
    gains, moves = (
        chosen_words(is_ramp, [np.pad(w, (0, len(ray[0]))) for w in a], [np.pad(w, (len(terms), 0)) for w in b])
        for a, b in ((negated(slopes), bowl.tilt), (rates, ray))
    )
    falls = is_positive_dot(gains, moves, np.abs(slopes[0]) @ terms + np.abs(bowl.tilt[0]) @ np.abs(ray[0]))
    remark = remark_on(rates[0] * is_barred, terms, falls and bowl.is_flat(ray, DATA_BLUR))
    return remark if bowl.is_flat(ray, WORD_BLUR) else UP_TO_ROUNDING


def confirmed_clash(problem: Piecewise, weights: Words) -> tuple[Any, str]:
    """Farkas: the constraints add up to 0 ≤ bᵀy, which is false. Gives those that take part, and the remark."""
    limit = np.where(weights[0] < 0, problem.lower[0], problem.upper[0])
    takes_part = np.isinf(limit) & (problem.softness[0] == 0) & (weights[0] != 0)
    y = [word * takes_part for word in weights]
    is_false = is_positive_dot(negated(problem.target), y, np.abs(problem.target[0]) @ np.abs(y[0]))
    sums = add_up([*problem.rows.precise_back(y, MOST_BITS), np.zeros(problem.rows.width)])[0]
    return takes_part, remark_on(sums, problem.rows.terms_back(y[0]), is_false)
