"""Solve for the unknowns themselves, and return to the caller's units."""

from typing import Any, NamedTuple

import numpy as np

from numeric.routines.checks import warn
from numeric.routines.deficient.staircase import least_norm, require_consistent
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import exponent_of, shifted
from numeric.routines.refinement.refine import SPREAD
from numeric.routines.refinement.stacked_problem import Problem
from numeric.routines.routing.routes import minimise


class Answer(NamedTuple):
    point: Array
    minimum: Any
    rank: int | str | None  # Given only if it is not full.


def solve_primal(problem: Problem) -> Answer:
    solution, (rescaled, columns, targets) = minimise(problem)
    exponents = columns[:, None] - targets
    if solution.is_blurred and solution.rank is None:
        warn("columns that are dependent to within rounding were taken to be exactly dependent")
    if rescaled is problem and solution.null is None and problem.constraint is None:  # It kept the caller's units.
        require_resolved(problem, solution.point[0], exponents)
        return Answer(solution.point[0], solution.minimum, solution.rank)
    if solution.null is None:
        point = shifted(solution.point[0], -exponents)
        require_resolved(rescaled, solution.point[0], exponents)
    else:
        point = least_norm(solution.point, solution.null, exponents)
    if problem.constraint is not None:
        require_consistent(problem.constraint, point)
    return Answer(point, never_flushed(shifted(solution.minimum, 2 * targets), solution.minimum), solution.rank)


def require_resolved(problem: Problem, point: Array, exponents: Array) -> None:
    """A coefficient can add too little to the fit to be found, and yet be large because its column is short."""
    sizes = np.sqrt(sum(term.sizes**2 for term in problem.terms))[:, None]
    if not exponents.any() and sizes.max() < 2.0**64 * sizes.min():
        return
    shares = np.abs(point) * sizes
    floor = SPREAD * shares.max(axis=0)
    is_unresolved = (shares < floor) & (problem.terms[0].sizes > 0)[:, None]
    doubt = exponent_of(floor / sizes) - exponents
    if (is_unresolved & (doubt > 8 + (exponent_of(point) - exponents).max(axis=0))).any():
        raise ValueError("the columns differ too much in size for all the coefficients to be found; rescale them")


def never_flushed(minimum: Array, scaled: Array) -> Array:
    """A minimum that underflows stays above 0, lest it pass for an exact fit."""
    return np.where((minimum == 0) & (scaled > 0), np.finfo(float).smallest_subnormal, minimum)
