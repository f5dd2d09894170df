"""Solve for the unknowns themselves, and return to the caller's units."""

from typing import Any, NamedTuple

from numeric.routines.checks import Array
from numeric.routines.problem import Problem
from numeric.routines.routes import minimise
from numeric.routines.staircase import least_norm, require_consistent
from numeric.routines.words import shifted


class Answer(NamedTuple):
    point: Array
    minimum: Any
    rank: int | str | None  # Given only if it is not full.


def solve_primal(problem: Problem) -> Answer:
    solution, (_, columns, targets) = minimise(problem)
    exponents = columns[:, None] - targets
    if solution.null is None:
        point = shifted(solution.point[0], -exponents)
    else:
        point = least_norm(solution.point, solution.null, exponents)
    if problem.constraint is not None:
        require_consistent(problem.constraint, point)
    return Answer(point, shifted(solution.minimum, 2 * targets), solution.rank)
