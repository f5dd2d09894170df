"""Whether a minimum exists and is the only one. Each question is itself a piecewise problem."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from numeric.routines.checks import ConvergenceError
from numeric.routines.ramps.certificates import confirmed_clash, is_optimal
from numeric.routines.ramps.exchanges import exchanged_guess
from numeric.routines.ramps.face import UNCONFIRMED, Face
from numeric.routines.ramps.flat import has_flat_direction
from numeric.routines.ramps.interior import blind_guess, interior_guesses
from numeric.routines.ramps.pivots import ClashError, minimum_from
from numeric.routines.ramps.problem import Guess, Piecewise, plain_bowl
from numeric.routines.ramps.settle import Settled
from numeric.routines.refinement.stacked_problem import UnboundedError

Meanings = list[tuple[str, int]]  # Of each run of rows, with its length.


def as_constraints(problem: Piecewise, is_below: Any, is_above: Any) -> Piecewise:
    """Rows with no lower limit where the first marks say so, and no upper where the second do. Other limits are 0."""
    lower, upper = [np.where(is_below, -np.inf, 0.0)], [np.where(is_above, np.inf, 0.0)]
    return problem._replace(lower=lower, upper=upper).only(is_below | is_above)


class InfeasibleError(ValueError):
    """No point meets the constraints."""


def infeasibility(meanings: Meanings, rows: Any, hint: str) -> InfeasibleError:
    records = np.unique(np.repeat(np.arange(len(meanings)), [count for _, count in meanings])[rows])
    names = " and ".join(dict.fromkeys(meanings[k][0] for k in records))
    return InfeasibleError(f"the constraints are infeasible: no point meets {names}{hint}")


def hard_constraints(problem: Piecewise) -> tuple[Piecewise, Any]:
    """With no objective, and with the places of their rows."""
    is_below, is_above = (np.isinf(limit[0]) & (problem.softness[0] == 0) for limit in (problem.lower, problem.upper))
    zeros = np.zeros(problem.rows.width)
    constraints = as_constraints(problem, is_below, is_above)._replace(bowl=plain_bowl(zeros, [zeros]))
    return constraints, np.flatnonzero(is_below | is_above)


def reject_clear_clash(problem: Piecewise, meanings: Meanings) -> None:
    """Minimise the squares of the violations. Those that stay are the weights of Farkas's combination."""
    constraints, places = hard_constraints(problem)
    if not places.size:
        return
    squares = constraints._replace(softness=[np.ones(len(places))])
    try:
        found = minimum_from(squares, proposals(squares))[0]
        rows, remark = confirmed_clash(constraints, found.multipliers)
    except (ConvergenceError, UnboundedError, ClashError):
        return
    gross = np.abs(found.guess.z[0]).max() + np.abs(squares.target[0])
    if (np.abs(found.guess.u[0]) > 2.0**-40 * gross).any():  # A closer miss is for the problem itself to decide.
        raise infeasibility(meanings, places[rows], remark)


def require_feasible(problem: Piecewise, meanings: Meanings) -> None:
    """A ray proves nothing without a point to start from. Find the one nearest the origin."""
    constraints, places = hard_constraints(problem)
    if not places.size:
        return
    reject_clear_clash(problem, meanings)
    nearest = constraints._replace(bowl=constraints.bowl.damped(1.0))
    try:
        point = minimum_from(nearest, proposals(nearest))[0].point
    except ClashError as clash:
        raise infeasibility(meanings, places[clash.args[0]], clash.args[1]) from None
    if not is_optimal(constraints, point, np.zeros(len(places))):
        raise ConvergenceError(UNCONFIRMED)


def proposals(problem: Piecewise, meanings: Meanings | None = None) -> Iterator[Guess]:
    """The quickest first. If the path fails, check the constraints where they are named, and look farther out."""
    if (guess := exchanged_guess(problem)) is not None:
        yield guess
    has_ended = False
    for guess in interior_guesses(problem, 1.0):
        yield guess
        if meanings and not has_ended:
            reject_clear_clash(problem, meanings)
        has_ended = True
    if meanings and not has_ended:
        reject_clear_clash(problem, meanings)
    for guess in () if has_ended else interior_guesses(problem, largest_distance(problem)):
        yield guess
        has_ended = True
    if has_ended:
        return
    # With faint damping there is a minimum. It lies far along the steepest ray, if there is one.
    damped = next(interior_guesses(problem._replace(bowl=problem.bowl.damped(2.0**-24)), 2.0**24), None)
    guess = blind_guess(problem) if damped is None else damped
    yield guess._replace(z=[0 * guess.z[0]], u=[0 * guess.u[0]])


def largest_distance(problem: Piecewise) -> float:
    return float(np.clip(np.abs(problem.target[0]).max(initial=0), 2.0**12, 2.0**90))


def checked_minimum(problem: Piecewise, meanings: Meanings) -> tuple[Settled, Face]:
    try:
        return minimum_from(problem, proposals(problem, meanings))
    except ClashError as clash:
        raise infeasibility(meanings, *clash.args) from None
    except UnboundedError:
        require_feasible(problem, meanings)
        raise


def require_visible_slopes(face: Face, found: Settled) -> None:
    """Along a flat direction the faintest slope decides, so none may be lost in the rounding of the others."""
    tilt, z, u = np.abs(face.problem.bowl.tilt[0]), found.guess.z[0], found.guess.u[0]
    if tilt.any() and (tilt.max() < 2.0**-90 * face.gross(z, u, with_data=True)[0][tilt > 0]).all():
        raise ConvergenceError(UNCONFIRMED)


def has_own_digits(face: Face, found: Settled, is_unique: bool) -> bool:
    """Confirm the minimum. Where curvature decides, as in a smoother, z and u may fade away into their errors."""
    problem, z, u = face.problem, found.guess.z[0], found.guess.u[0]
    point, multipliers = found.point, np.where(face.inside, found.multipliers[0], u)
    if is_optimal(problem, point, multipliers):
        return bool((found.error <= 2.0**-48 * np.abs(point))[point != 0].all())
    is_held = ~face.inside | (u < problem.lower[0]) | (u > problem.upper[0])
    doubts = np.minimum(np.abs(z), found.error), np.minimum(np.abs(u), found.u_error) * ~is_held
    is_curved = problem.bowl.diagonal.any() or problem.softness[0].any()
    if not (is_unique and face.is_regular and is_curved and is_optimal(problem, point, multipliers, doubts)):
        raise ConvergenceError(UNCONFIRMED)
    return False


def modest_minimum(problem: Piecewise, found: Settled) -> Settled:
    """Among minimisers without end, the path may have run far out. Come in from the origin instead."""
    if np.abs(found.guess.z[0]).max() > 2.0**10:
        with suppress(ValueError):
            return minimum_from(problem, [found.guess._replace(z=[np.zeros(problem.rows.width)])])[0]
    return found


def is_only_minimum(found: Settled, face: Face) -> bool:
    """Another lies along a direction that H and the rows between their limits cannot see.

    A row that is just at a kink may see it too, but only from the side on which its u stays as it is.
    """
    problem, (_, _, sides, margins) = face.problem, found.guess
    at_kink = margins == 0
    is_weak = at_kink.any(axis=0)
    if not (is_weak & face.inside).any() and not has_flat_direction(face):
        return True
    if not is_weak.any() or has_flat_direction(Face(problem, np.where(is_weak, 0, sides))):
        return False
    if problem.bowl.damping[0].all() or not has_flat_direction(Face(problem, np.where(is_weak, 1, sides))):
        return True
    # Reward leaving the kinks. That has no end just if some such direction exists.
    is_held = face.inside & ~is_weak
    reward = problem.rows.back((1.0 * at_kink[1] - at_kink[0]) * face.random.uniform(1, 2, len(sides)))
    cone = problem._replace(bowl=problem.bowl.tilted(reward), target=[np.zeros(len(sides))])
    cone = as_constraints(cone, is_held | at_kink[1], is_held | at_kink[0])
    try:
        minimum_from(cone, proposals(cone))
    except UnboundedError:
        return False
    return True
