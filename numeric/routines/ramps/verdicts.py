"""Whether a minimum exists and is the only one. Each question is itself a piecewise problem."""

from typing import Any

import numpy as np

from numeric.routines.checks import ConvergenceError
from numeric.routines.ramps.face import Face, Settled
from numeric.routines.ramps.interior import interior_guess
from numeric.routines.ramps.pivots import ClashError, pivoted_minimum
from numeric.routines.ramps.problem import Piecewise, plain_bowl
from numeric.routines.refinement.stacked_problem import UnboundedError

Meanings = list[tuple[str, int]]  # Of each run of rows, with its length.


def as_constraints(problem: Piecewise, is_below: Any, is_above: Any) -> Piecewise:
    """Rows with no lower limit where the first marks say so, and no upper where the second do. Other limits are 0."""
    lower, upper = [np.where(is_below, -np.inf, 0.0)], [np.where(is_above, np.inf, 0.0)]
    return problem._replace(lower=lower, upper=upper).only(is_below | is_above)


def infeasibility(meanings: Meanings, rows: Any, is_close: bool) -> ValueError:
    records = np.unique(np.repeat(np.arange(len(meanings)), [count for _, count in meanings])[rows])
    names = " and ".join(dict.fromkeys(meanings[k][0] for k in records))
    hint = "; they miss only by the rounding of their numbers, so loosen them a little" if is_close else ""
    return ValueError(f"the constraints are infeasible: no point meets {names}{hint}")


def require_feasible(problem: Piecewise, meanings: Meanings) -> None:
    """Minimise the squares of the violations. The rows that stay violated cannot all hold."""
    is_below, is_above = (np.isinf(limit[0]) & (problem.softness[0] == 0) for limit in (problem.lower, problem.upper))
    if not (places := np.flatnonzero(is_below | is_above)).size:
        return
    zeros, constraints = np.zeros(problem.rows.width), as_constraints(problem, is_below, is_above)
    squares = constraints._replace(bowl=plain_bowl(zeros, [zeros]), softness=[np.ones(len(places))])
    try:
        found = pivoted_minimum(squares, interior_guess(squares)[0])[0].guess
    except (ConvergenceError, UnboundedError, ClashError):
        return
    misses, gross = np.abs(found.u[0]), squares.rows.gross(found.z[0]) + np.abs(squares.target[0])
    if (misses > 2.0**-40 * gross).any():  # A closer miss is for the problem itself to decide.
        raise infeasibility(meanings, places[misses > 2.0**-40 * misses.max()], is_close=False)


def checked_minimum(problem: Piecewise, meanings: Meanings) -> tuple[Settled, Face]:
    guess, has_ended = interior_guess(problem)
    if not has_ended:
        require_feasible(problem, meanings)
    try:
        return pivoted_minimum(problem, guess)
    except ClashError as clash:
        raise infeasibility(meanings, *clash.args) from None
    except UnboundedError:
        if has_ended:
            require_feasible(problem, meanings)
        raise


def is_only_minimum(found: Settled, face: Face) -> bool:
    """Another lies along a direction that H and the rows between their limits cannot see.

    A row that is just at a kink may see it too, but only from the side on which its u stays as it is.
    """
    problem, (_, _, sides, margins) = face.problem, found.guess
    at_kink = margins == 0
    is_weak = at_kink.any(axis=0)
    if not (is_weak & face.inside).any() and not face.has_flat_direction():
        return True
    if not is_weak.any() or Face(problem, np.where(is_weak, 0, sides)).has_flat_direction():
        return False
    if problem.bowl.damping[0].all() or not Face(problem, np.where(is_weak, 1, sides)).has_flat_direction():
        return True
    # Reward leaving the kinks. That has no end just if some such direction exists.
    is_held = face.inside & ~is_weak
    reward = problem.rows.back((1.0 * at_kink[1] - at_kink[0]) * face.random.uniform(1, 2, len(sides)))
    cone = problem._replace(bowl=problem.bowl.tilted(reward), target=[np.zeros(len(sides))])
    cone = as_constraints(cone, is_held | at_kink[1], is_held | at_kink[0])
    try:
        pivoted_minimum(cone, interior_guess(cone)[0])
    except UnboundedError:
        return False
    return True
